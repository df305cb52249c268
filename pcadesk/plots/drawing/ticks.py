"""Positions and labels of axis ticks."""

import math

MAX_NAMED_CATEGORY_COUNT = 60  # more categories are a scale, such as wavelengths, and need not all be labelled


def round_step(min_step: float) -> float:
    """Return the smallest step of 1, 2 or 5 times a power of ten that is at least `min_step`."""
    power = 10 ** math.floor(math.log10(min_step or 1))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= min_step)


def list_multiples(step: float, low: float, high: float) -> list[float]:
    """Return the multiples of `step` from `low` to `high`, inclusive."""
    return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


def format_ticks(values: list[float], step: float) -> list[str]:
    """Format `values` with as many decimals as `step` needs, and with a typographic minus sign."""
    decimals = max(-math.floor(math.log10(step) + 1e-9), 0)
    magnitude = max(map(abs, values), default=0)
    format_spec = f"z{',' * (magnitude >= 1e4)}.{decimals}f" if decimals < 6 and magnitude < 1e7 else "z.6g"
    return [format(value, format_spec).replace("-", "−", value < 0) for value in values]


def build_ticks(low: float, high: float, max_interval_count: int, is_integer: bool = False) -> dict[float, str]:
    """Return tick labels by position, from `low` to `high`.

    The step is reduced if `max_interval_count` would give fewer than two ticks, since one tick shows no scale.
    """
    step = round_step(max((high - low) / max_interval_count, is_integer))
    if len(values := list_multiples(step, low, high)) < 2:
        values = list_multiples(step := round_step(max(step / 2.6, is_integer)), low, high)
    return dict(zip(values, format_ticks(values, step), strict=True))


def build_log_ticks(low: float, high: float, min_magnitude: float, max_interval_count: int) -> dict[float, str]:
    """Return tick labels by value for a logarithmic scale. No tick but 0 has a magnitude below `min_magnitude`.

    `min_magnitude` can be 0 only if `low` is positive. A range of about one decade or less gets linear ticks.
    """
    first, last = (math.floor(math.log10(value)) for value in (min_magnitude or low, max(-low, high)))

    def list_values(factors: tuple[int, ...], exponent_step: int) -> list[float]:
        magnitudes = [
            float(f"{factor}e{power}") for power in range(last, first - 1, -exponent_step) for factor in factors
        ]
        values = [sign * magnitude for magnitude in magnitudes if magnitude >= min_magnitude for sign in (-1, 1)]
        return sorted(value for value in (0.0, *values) if low <= value <= high)

    if len(values := list_values((1, 2, 5), 1)) < 3:
        return build_ticks(low, high, max_interval_count)
    for factors, exponent_step in [((1, 3), 1), *(((1,), step) for step in range(1, last - first + 1))]:
        if len(values) > max_interval_count + 1 and len(fewer_values := list_values(factors, exponent_step)) > 1:
            values = fewer_values
    return {value: format_ticks([value], abs(value) or 1)[0] for value in values}


def prune_ticks(positions: list[float], min_spacing: float) -> list[float]:
    """Sort `positions`, and drop each that is closer than `min_spacing` to the last one retained."""
    result: list[float] = []
    for position in sorted(positions):
        if not result or position - result[-1] >= min_spacing:
            result.append(position)
    return result
