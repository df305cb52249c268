"""Evidence that each row is a spectrum."""

import re
from collections.abc import Iterator

import numpy as np

from pcadesk.core.arrays import Floats
from pcadesk.core.data.table import FeatureKind, parse_numeric_name
from pcadesk.core.diagnostics.value_sample import ValueSample
from pcadesk.core.evidence import STRONG, WEAK, Observation

_MIN_POINT_COUNT = 30
_LONG_POINT_COUNT = 200
_MAX_PARSED_NAME_COUNT = 200
_SPECTRAL_RANGE = 50, 50_000  # holds the usual wavelengths in nm and wavenumbers in cm⁻¹
_YEAR_RANGE = 1700, 2100
_NAME_PREFIX = re.compile(r"[^\W\d]*[ ._]?")  # such as the `X` that R puts before a number
_TIME_PREFIX = re.compile(r"(t|time|d|day|w|wk|week|month|y|yr|year|h|hour|min|age)[ ._]?", re.IGNORECASE)


def observe_spectra(sample: ValueSample) -> Iterator[Observation]:
    """Observe the axis in the variables' names, and the continuity of the values along it.

    Neither suffices alone: sample IDs can be evenly spaced numbers, and a table in blocks of one unit is continuous.
    """
    if sample.variable_count < _MIN_POINT_COUNT or sample.feature_kind not in (None, FeatureKind.WAVELENGTH):
        return
    is_named = sample.feature_kind is FeatureKind.WAVELENGTH
    positions = _parse_axis(sample.names)
    if positions is None and not is_named:
        return
    rows = sample.rows[:, ~np.isnan(sample.rows).all(axis=0)]
    mean_curve = np.nanmean(rows, axis=0)
    if len(mean_curve) < _MIN_POINT_COUNT or not np.ptp(mean_curve):
        return
    is_smooth = _is_smooth(mean_curve) or _is_smooth(rows[0][~np.isnan(rows[0])])
    if not is_smooth and _compute_rank_autocorrelation(mean_curve) < 0.4:
        return
    continuity = Observation(WEAK, "neighbouring values are alike")
    smoothness = Observation(STRONG, "each sample is a smooth curve")
    if is_named or positions is None:
        yield Observation(STRONG, "the variables are wavelengths")
        yield smoothness if is_smooth else continuity
        return
    low, high = sorted(positions[[0, -1]])
    has_spectral_range = _SPECTRAL_RANGE[0] <= low and high <= _SPECTRAL_RANGE[1]
    is_long, is_serial = len(mean_curve) >= _LONG_POINT_COUNT, bool((np.abs(np.diff(positions[:-1])) == 1).all())
    peak_count = _count_peaks(mean_curve)  # growth curves have none
    if is_smooth and has_spectral_range:
        yield Observation(WEAK, "the variables are numbered like wavelengths")
        yield smoothness
    elif is_smooth and peak_count:
        yield smoothness
        if is_long and peak_count >= 2 and _have_same_shape(rows, mean_curve):
            yield Observation(WEAK, "all have the same peaks")
    elif peak_count >= 3 and (not is_serial or (is_long and has_spectral_range)):
        yield Observation(WEAK, "the variables are evenly spaced positions")
        yield continuity


def _parse_axis(names: list[str]) -> Floats | None:
    """Return the positions of the first `names` and of the last, if they are evenly spaced and not times or years.

    The names may share a prefix. Steps may change gradually, as after a conversion from wavenumbers, and a few may
    jump, as over a removed solvent peak. The masses in a peak table are ordered but irregular.
    """
    prefix = match[0] if (match := _NAME_PREFIX.match(names[0])) else ""
    names = [*names[:-1][:_MAX_PARSED_NAME_COUNT], names[-1]]
    positions = np.array([parse_numeric_name(name.removeprefix(prefix)) for name in names])
    if _TIME_PREFIX.fullmatch(prefix) or np.isnan(positions).mean() > 0.1:
        return None
    positions = positions[~np.isnan(positions)]
    if _YEAR_RANGE[0] <= positions.min() and positions.max() <= _YEAR_RANGE[1] and not (positions % 1).any():
        return None
    steps = np.diff(positions[:-1]) * np.sign(positions[-1] - positions[0])
    is_regular = (steps[1:] > 0) & (steps[1:] < 2.2 * steps[:-1]) & (steps[:-1] < 2.2 * steps[1:])
    return positions if is_regular.mean() > 0.85 and positions.max() <= _SPECTRAL_RANGE[1] else None


def _is_smooth(curve: Floats) -> bool:
    """Whether `curve` mostly keeps its direction, or else has smooth peaks on a noisy baseline.

    Two successive differences have one sign with probability ⅓ in noise, and ½ in a random walk. The norm of the
    differences at lag 1 over that at lag 4 is 1 for noise, ½ for a random walk or steps, and ¼ for smooth peaks.
    """
    differences = np.diff(curve)
    signs = np.sign(differences[differences != 0])
    if len(signs) < _MIN_POINT_COUNT - 1:
        return False
    has_smooth_peaks = np.linalg.norm(differences) < 0.4 * np.linalg.norm(curve[4:] - curve[:-4])
    return bool((signs[1:] == signs[:-1]).mean() > 0.72 or has_smooth_peaks)


def _compute_rank_autocorrelation(curve: Floats) -> float:
    ranks = np.searchsorted(np.sort(curve), curve).astype(float)
    ranks -= ranks.mean()
    return float(ranks[1:] @ ranks[:-1] / (ranks @ ranks))


def _count_peaks(curve: Floats) -> int:
    """Count the maxima and minima of `curve` that stand out by a tenth of its range, in pairs."""
    levels = np.floor(10 * (curve - curve.min()) / np.ptp(curve))
    levels = levels[levels % 2 == 0]  # the odd levels give hysteresis against noise
    directions = np.sign(np.diff(levels))
    return int(np.count_nonzero(np.diff(directions[directions != 0])) + 1) // 2


def _have_same_shape(rows: Floats, mean_curve: Floats) -> bool:
    centred = np.nan_to_num(rows - np.nanmean(rows, axis=1, keepdims=True))
    reference = mean_curve - mean_curve.mean()
    norms = np.linalg.norm(centred, axis=1) * np.linalg.norm(reference)
    return bool((centred @ reference > 0.98 * norms).mean() > 0.5)
