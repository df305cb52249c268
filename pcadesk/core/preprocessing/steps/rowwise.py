"""Steps that normalise each row x by statistics of its non-missing values."""

from typing import Annotated

import numpy as np
from msgspec import field

from pcadesk.core.arrays import Bools, Floats
from pcadesk.core.preprocessing.steps.parameters import Parameter
from pcadesk.core.preprocessing.steps.row_statistics import compute_row_medians, count_values, sum_rows, sum_squares
from pcadesk.core.preprocessing.steps.step import Category, StatelessStep, Step


def divide_by_positive(block: Floats, divisors: Floats) -> Floats:
    """Return `block` / `divisors` (rows, 1), with NaN in each row whose divisor is not positive."""
    return block / np.where(divisors > 0, divisors, np.nan)


def _centre_rows(values: Floats) -> Floats:
    """Subtract each row's mean in place."""
    values -= sum_rows(values) / count_values(values)
    return values


class RowStep(Step, frozen=True):
    category = Category.NORMALISE

    @property
    def min_variable_count(self) -> int:
        return 2


class LogCountsPerMillion(RowStep, StatelessStep, frozen=True, tag="logcpm"):
    """log₂(1 + 10⁶·x / Σx)."""

    label = "Log counts per million"
    phrase = "transformed to log₂(1 + counts per million)"
    tooltip = "Corrects read counts for library size, and takes their logarithm."
    failure = "which sums to 0"
    alternatives = ("asinh",)
    is_logarithmic = True

    def find_invalid_cells(self, block: Floats) -> Bools:
        return block < 0

    def transform(self, block: Floats) -> Floats:
        result = block * (1e6 / sum_rows(block))
        result += 1
        return np.log2(result, out=result)


class RowSumNormalisation(RowStep, StatelessStep, frozen=True, tag="rowsum"):
    """x / Σx."""

    label = "Normalise to total"
    phrase = "divided by their sample's total"
    tooltip = "Divides each sample by its sum, which gives proportions."
    failure = "which sums to 0"

    def transform(self, block: Floats) -> Floats:
        return block / sum_rows(block)


class MedianNormalisation(RowStep, StatelessStep, frozen=True, tag="median"):
    """x / median(x)."""

    label = "Normalise to median"
    phrase = "divided by their sample's median"
    tooltip = "Divides each sample by its median, which corrects intensities for the amount of sample."
    help = "median, pqn, sizefactor and divideby go before a logarithm. mediancentre, logpqn and subtract go after it."
    failure = "whose median is not positive"
    alternatives = ("rowsum",)
    subtractive_step = "mediancentre"

    def transform(self, block: Floats) -> Floats:
        return divide_by_positive(block, compute_row_medians(block.copy(order="C")))


class MedianCentring(RowStep, StatelessStep, frozen=True, tag="mediancentre"):
    """x − median(x)."""

    label = "Subtract the median"
    phrase = "centred on their sample's median"
    tooltip = "Subtracts each sample's median, which is median normalisation for values that are logarithms."
    category = Category.NORMALISE_LOGARITHMS

    def transform(self, block: Floats) -> Floats:
        return block - compute_row_medians(block.copy(order="C"))


class Hellinger(RowStep, StatelessStep, frozen=True, tag="hellinger"):
    """√(x / Σx). A row of zeros stays zero, as in `vegan::decostand`."""

    label = "Hellinger"
    phrase = "Hellinger-transformed"
    citation = "Legendre and Gallagher, 2001"
    tooltip = "For species abundances: the square root of each value's proportion of its sample."
    alternatives = ("asinh",)

    def find_invalid_cells(self, block: Floats) -> Bools:
        return block < 0

    def transform(self, block: Floats) -> Floats:
        sums = sum_rows(block)
        result = block / np.where(sums == 0, 1, sums)
        return np.sqrt(result, out=result)


class CentredLogRatio(RowStep, StatelessStep, frozen=True, omit_defaults=True, tag="clr"):
    """y − mean(y), where y = ln(x + constant)."""

    constant: Annotated[
        float | None,
        Parameter("Pseudocount", "Added to each value first, so that zero has a logarithm.", placeholder="0"),
    ] = field(name="constant", default=None)

    label = "Centred log-ratio"
    phrase = "transformed to centred log-ratios"
    citation = "Aitchison, 1982"
    tooltip = "For compositions: the logarithm of each part over the sample's geometric mean."
    help = "clr:C adds C first."
    alternatives = ("logcpm", "sqrt", "asinh")
    is_logarithmic = True

    def format_label(self) -> str:
        return f"{self.label} of x + {self.constant:g}" if self.constant else self.label

    def format_phrase(self) -> str:
        return f"{self.phrase} with a pseudocount of {self.constant:g}" if self.constant else self.phrase

    def find_invalid_cells(self, block: Floats) -> Bools:
        return block <= -(self.constant or 0)

    def transform(self, block: Floats) -> Floats:
        return _centre_rows(np.log(block + self.constant if self.constant else block))


class StandardNormalVariate(RowStep, StatelessStep, frozen=True, tag="snv"):
    """(x − mean(x)) / sd(x), with the divisor count − 1."""

    label = "Standard normal variate"
    phrase = "transformed to standard normal variates"
    citation = "Barnes et al., 1989"
    tooltip = "Gives each spectrum a mean of 0 and a standard deviation of 1, which reduces scatter effects."
    category = Category.SPECTRA
    failure = "which is flat"

    def transform(self, block: Floats) -> Floats:
        result = _centre_rows(block - np.fmin.reduce(block, axis=1, keepdims=True))  # a flat row becomes exactly 0
        result /= np.sqrt(sum_squares(result) / (count_values(result) - 1))
        return result


class VectorNormalisation(RowStep, StatelessStep, frozen=True, tag="vectornorm"):
    """x / ‖x‖."""

    label = "Vector normalisation"
    phrase = "divided by their sample's Euclidean norm"
    tooltip = "Scales each spectrum to a length of 1, which removes differences in overall intensity."
    category = Category.SPECTRA
    failure = "which has only zeros"

    def transform(self, block: Floats) -> Floats:
        return block / np.sqrt(sum_squares(block))
