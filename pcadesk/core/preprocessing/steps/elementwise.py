"""Steps that transform each cell by itself."""

from typing import Annotated, ClassVar

import numpy as np
from msgspec import field

from pcadesk.core.arrays import Bools, Floats
from pcadesk.core.formatting import shorten_text
from pcadesk.core.preprocessing.steps.parameters import Parameter
from pcadesk.core.preprocessing.steps.step import StatelessStep

_CONSTANT_HELP = "log2:C and log10:C add C first, and asinh:C divides by it."


class ElementwiseStep(StatelessStep, frozen=True, kw_only=True, omit_defaults=True):
    """A step that can be limited to one column, as NAME@COLUMN. The chain then passes it that column alone."""

    column: Annotated[
        str | None, Parameter("Variable", "Transform all the variables, or one.", placeholder="All variables")
    ] = field(name="column", default=None)

    is_invertible = True

    def format_formula(self) -> str | None:
        """Return the function with its arguments, or None if it has none."""
        return None

    def format_label(self) -> str:
        label = self.format_formula() or self.label
        return f"{label} of {shorten_text(self.column, 30)}" if self.column else label

    def format_phrase(self) -> str:
        return f"transformed to {formula}" if (formula := self.format_formula()) else self.phrase


class _Logarithm(ElementwiseStep, frozen=True):
    """log(x + constant)."""

    constant: Annotated[
        float | None, Parameter("Constant", "Added to each value first, so that zero has a logarithm.", placeholder="0")
    ] = field(name="constant", default=None)

    help = _CONSTANT_HELP
    alternatives = ("log1p", "asinh")
    is_logarithmic = True
    function: ClassVar[np.ufunc]

    def format_formula(self) -> str | None:
        return f"{self.label}(x + {self.constant:g})" if self.constant else None

    def find_invalid_cells(self, block: Floats) -> Bools:
        return block <= -(self.constant or 0)

    def transform(self, block: Floats) -> Floats:
        return self.function(block + self.constant if self.constant else block)


class Log2(_Logarithm, frozen=True, tag="log2"):
    label = "log₂"
    phrase = "log₂-transformed"
    tooltip = "Turns fold changes into differences, in which 1 is a doubling."
    function = np.log2

    def inverse_transform(self, block: Floats) -> Floats:
        return np.exp2(block) - (self.constant or 0)


class Log10(_Logarithm, frozen=True, tag="log10"):
    label = "log₁₀"
    phrase = "log₁₀-transformed"
    tooltip = "Evens out positive values that span several orders of magnitude."
    function = np.log10

    def inverse_transform(self, block: Floats) -> Floats:
        return 10**block - (self.constant or 0)


class Log1p(ElementwiseStep, frozen=True, tag="log1p"):
    label = "log(1 + x)"
    phrase = "transformed to ln(1 + x)"
    tooltip = "A logarithm for counts, which keeps zero at zero."
    alternatives = ("asinh",)
    is_logarithmic = True

    def find_invalid_cells(self, block: Floats) -> Bools:
        return block <= -1

    def transform(self, block: Floats) -> Floats:
        return np.log1p(block)

    def inverse_transform(self, block: Floats) -> Floats:
        return np.expm1(block)


class SquareRoot(ElementwiseStep, frozen=True, tag="sqrt"):
    label = "Square root"
    phrase = "square-root-transformed"
    tooltip = "Reduces skew less than a logarithm does, and accepts zeros."
    alternatives = ("asinh",)

    def find_invalid_cells(self, block: Floats) -> Bools:
        return block < 0

    def transform(self, block: Floats) -> Floats:
        return np.sqrt(block)

    def inverse_transform(self, block: Floats) -> Floats:
        return np.maximum(block, 0) ** 2


class Asinh(ElementwiseStep, frozen=True, tag="asinh"):
    """asinh(x / constant)."""

    constant: Annotated[
        float | None,
        Parameter("Cofactor", "Divides each value first. Smaller values stay nearly linear.", placeholder="1"),
    ] = field(name="constant", default=None)

    label = "asinh"
    phrase = "asinh-transformed"
    tooltip = "Like a logarithm for large values, and accepts zeros and negative values."
    help = _CONSTANT_HELP
    is_logarithmic = True

    def format_formula(self) -> str | None:
        return f"asinh(x / {self.constant:g})" if self.constant else None

    def transform(self, block: Floats) -> Floats:
        return np.arcsinh(block / self.constant if self.constant else block)

    def inverse_transform(self, block: Floats) -> Floats:
        return np.sinh(block) * (self.constant or 1)


def adapt_to_scale(step: str, values: Floats, logarithm: str = "log10") -> str:
    """Return `step`, or a form with a constant if the median nonzero magnitude of `values` is below 1.

    `step` and the result are values of --transform. Below 1, log1p and asinh are nearly linear, so log1p becomes
    `logarithm` with half the smallest magnitude added, and asinh gets the magnitudes' 10th percentile as its divisor.
    """
    magnitudes = np.abs(values[np.abs(values) > 0])
    if step not in ("log1p", "asinh") or not magnitudes.size or np.median(magnitudes) >= 1:
        return step
    if step == "asinh":  # values on both sides of zero come arbitrarily close to it
        return f"asinh:{np.percentile(magnitudes, 10):.1g}"
    return f"{logarithm}:{magnitudes.min() / 2:.1g}"
