"""The axis of a spectrum: its title, its points as column names, and an axis that the user specifies."""

import math
import re
from typing import NamedTuple

import numpy as np

from pcadesk.core.arrays import Floats
from pcadesk.core.data.table import parse_numeric_name

_RECIPROCAL_CM = r"cm\s*\^?\s*[({]?[-−–⁻]\s*[1¹]|\b1\s*/\s*cm\b"
# A pattern of a heading or unit, and its title. The first match applies, so units precede the bare quantities.
_TITLE_PATTERNS = (
    (r"raman[ _]?shift", "Raman shift (cm⁻¹)"),
    (_RECIPROCAL_CM, "Wavenumber (cm⁻¹)"),
    (r"(?<![a-z])nm(?![a-z])|nanomet", "Wavelength (nm)"),
    (r"(?<![a-z])[µμu]m(?![a-z])|micromet|micron", "Wavelength (µm)"),
    (r"\bppm\b", "Chemical shift (ppm)"),
    (r"\bhz\b", "Frequency (Hz)"),
    (r"\bkev\b", "Energy (keV)"),
    (r"\bev\b", "Energy (eV)"),
    (r"\bm/z\b", "m/z"),
    (r"2[ -]?(theta|θ)", "2θ (°)"),
    (r"wave[ _]?number", "Wavenumber (cm⁻¹)"),
    (r"wave[ _]?length", "Wavelength"),
)
_MIN_SIGNIFICANT_DIGITS = 7  # instruments store their axes in single precision


class LinearAxis(NamedTuple):
    start: float
    step: float
    unit: str = ""  # a unit such as `nm`, or any title

    @classmethod
    def from_text(cls, text: str) -> LinearAxis:
        """Parse `START,STEP` or `START,STEP,UNIT`. Raises ValueError unless both are finite and STEP is not 0."""
        start, step, *unit = text.replace("−", "-").split(",", 2)
        axis = cls(float(start), float(step), "".join(unit).strip())
        has_decimal_comma = re.fullmatch(r"-?[\d.]+(,.*)?", axis.unit)
        if not math.isfinite(axis.start + 1e7 * axis.step) or axis.start + axis.step == axis.start or has_decimal_comma:
            raise ValueError(f"axis is {text!r}, expected START,STEP,UNIT with a finite start and a non-zero step")
        return axis

    def to_text(self) -> str:
        return f"{self.start:.15g},{self.step:.15g},{self.unit}".removesuffix(",")

    @property
    def title(self) -> str:
        return standardize_axis_title(self.unit)

    def compute_positions(self, point_count: int) -> Floats:
        return self.start + self.step * np.arange(point_count, dtype=float)


def normalize_axis_text(text: str) -> str:
    return LinearAxis.from_text(text).to_text()


def find_axis_title(text: str) -> str:
    """Return the standard title of the spectral unit or quantity that `text` mentions, or an empty string."""
    return next((title for pattern, title in _TITLE_PATTERNS if re.search(pattern, text, re.IGNORECASE)), "")


def standardize_axis_title(text: str) -> str:
    """Return the standard title if `text` is a bare unit or quantity, and else `text`."""
    return text if " " in text else find_axis_title(text) or text


def parse_position(name: str) -> float:
    """Return the position in a column name such as `450`, `450 nm` or `X450`, or NaN."""
    return parse_numeric_name(re.sub(r"^[^\W\d]{1,3}[ ._]?(?=\d)", "", name))


def format_positions(positions: Floats) -> list[str]:
    """Format distinct `positions` as column names, with the decimals that resolve 1% of the smallest step."""
    decimal_count = _MIN_SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(np.abs(positions).max() or 1))
    if len(positions) > 1:
        decimal_count = max(decimal_count, 2 - math.floor(math.log10(np.abs(np.diff(positions)).min() or 1)))
    rounded = (round(position, max(decimal_count, 0)) + 0.0 for position in positions.tolist())  # -0.0 becomes 0.0
    return [repr(position).removesuffix(".0") for position in rounded]
