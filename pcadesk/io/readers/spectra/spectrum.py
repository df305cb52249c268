"""One spectrum, as each format's module returns it."""

import re
from copy import replace
from dataclasses import dataclass, field

import numpy as np

from pcadesk.core.arrays import Floats

_QUANTITY_PATTERNS = (
    ("absorbance", r"absorban|\babs\b"),
    ("transmittance", r"transmi|% ?T\b|\bT ?%"),
    ("reflectance", r"reflectan|% ?R\b|\bR ?%"),
)
_MAX_TIE_FRACTION = 0.3


class SpectrumError(Exception):
    """A file cannot be read as spectra. The message is a predicate that follows the file's name."""


@dataclass(frozen=True, eq=False)
class Spectrum:
    positions: Floats | None  # None if the file has no axis
    values: Floats
    axis_title: str = ""
    quantity: str = ""  # a result of `find_quantity`
    name: str = ""  # among the spectra of one file
    annotations: dict[str, str] = field(default_factory=dict)  # the heading and the word of each constant column


def find_quantity(text: str) -> str:
    """Return the photometric quantity that `text` names, or an empty string unless it names exactly one."""
    names = [name for name, pattern in _QUANTITY_PATTERNS if re.search(pattern, text, re.IGNORECASE)]
    return names[0] if len(names) == 1 else ""


def is_monotonic(positions: Floats) -> bool:
    """Whether `positions` ascend or descend. Some may repeat, as when they are rounded coarsely."""
    if len(positions) < 2 or not np.isfinite(positions).all():
        return False
    ascent_count = np.count_nonzero(positions[1:] > positions[:-1])
    descent_count = np.count_nonzero(positions[1:] < positions[:-1])
    is_strict_enough = ascent_count + descent_count >= (1 - _MAX_TIE_FRACTION) * (len(positions) - 1)
    return bool(is_strict_enough and not (ascent_count and descent_count))


def is_row_counter(values: Floats) -> bool:
    return values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def normalize_spectrum(spectrum: Spectrum) -> Spectrum:
    """Return `spectrum` with a strictly monotonic axis and NaN for infinity. Repeated positions get their mean."""
    positions, values = spectrum.positions, spectrum.values
    if not (is_finite := np.isfinite(values)).all():
        if not is_finite.any():
            raise SpectrumError("has no values")
        spectrum = replace(spectrum, values=(values := np.where(is_finite, values, np.nan)))
    if positions is None:
        return spectrum
    if not is_monotonic(positions):
        raise SpectrumError("has an axis that neither ascends nor descends")
    if (is_new := positions[1:] != positions[:-1]).all():
        return spectrum
    starts = np.flatnonzero(np.r_[True, is_new])
    means = np.add.reduceat(values, starts) / np.diff(starts, append=len(values))
    return replace(spectrum, positions=positions[starts], values=means)
