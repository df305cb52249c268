"""Multiplicative scatter correction."""

import numpy as np

from pcadesk.core.arrays import Floats
from pcadesk.core.messages import InputError
from pcadesk.core.preprocessing.row_source import RowSource
from pcadesk.core.preprocessing.steps.quotients import FittedReference
from pcadesk.core.preprocessing.steps.step import Category, Step

_MIN_RELATIVE_RANGE = 1e-6  # of the mean spectrum to the values; centred variables leave only rounding errors


class FittedScatterCorrection(FittedReference, frozen=True, tag="msc"):
    def transform(self, block: Floats) -> Floats:
        """Fit one line to all the non-missing values of a row, whatever the segments of the axis."""
        level = self.reference.mean()
        centred = self.reference - level
        result = block - np.fmin.reduce(block, axis=1, keepdims=True)  # a flat row gets a slope of exactly 0
        powers = np.vander(centred, 3, increasing=True)
        sums, moments = result @ powers[:, :2], powers.sum(axis=0, keepdims=True)
        if np.isnan(sums).any():
            is_present = ~np.isnan(block)
            sums, moments = np.where(is_present, result, 0) @ powers[:, :2], is_present @ powers
        (sum_y, sum_xy), (count, sum_x, sum_xx) = sums.T, moments.T
        slopes = (count * sum_xy - sum_x * sum_y) / (count * sum_xx - sum_x**2)
        result -= ((sum_y - slopes * sum_x) / count - slopes * level)[:, None]
        result /= slopes[:, None]
        return result


class ScatterCorrection(Step, frozen=True, tag="msc"):
    """(x − a) / b, from the regression x = a + b · reference, where the reference is the mean row."""

    label = "Scatter correction (MSC)"
    phrase = "corrected for multiplicative scatter against the mean spectrum"
    citation = "Geladi et al., 1985"
    tooltip = "Fits each spectrum to the mean spectrum, and removes the offset and the slope of that fit."
    category = Category.SPECTRA
    failure = "which is flat"
    alternatives = ("snv",)
    fitted_type = FittedScatterCorrection

    @property
    def min_variable_count(self) -> int:
        return 3

    def fit(self, rows: RowSource) -> FittedScatterCorrection:
        moments = rows.compute_moments(with_scatter=False)
        if np.ptp(moments.mean) <= _MIN_RELATIVE_RANGE * (moments.maximum - moments.minimum).max():
            raise InputError("needs a mean spectrum that is not flat, but every variable has the same mean.")
        return FittedScatterCorrection(moments.mean)
