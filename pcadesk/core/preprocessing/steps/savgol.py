"""The Savitzky–Golay filter."""

import math
from typing import Annotated

import numpy as np
from msgspec import field

from pcadesk.core.arrays import Bools, Floats
from pcadesk.core.preprocessing.steps.parameters import Parameter
from pcadesk.core.preprocessing.steps.step import Category, StatelessStep

_TILE_WIDTH = 32  # the number of columns that one matrix product filters


class SavitzkyGolay(StatelessStep, frozen=True, tag="savgol"):
    window: Annotated[
        int, Parameter("Window", "The number of points that each polynomial is fitted to.", 3, increment=2)
    ] = field(name="window", default=11)
    order: Annotated[int, Parameter("Polynomial order", "A lower order smooths more.")] = field(name="order", default=2)
    derivative: Annotated[int, Parameter("Derivative", "0 smooths, and 1 or 2 takes that derivative.")] = field(
        name="derivative", default=0
    )

    label = "Savitzky–Golay"
    phrase = "Savitzky–Golay filtered"
    citation = "Savitzky and Golay, 1964"
    tooltip = "Smooths each spectrum or takes its derivative, by fitting polynomials in a moving window."
    category = Category.SPECTRA
    syntax = ":WINDOW,ORDER,DERIVATIVE with an odd window"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.derivative <= self.order < self.window:
            raise ValueError("The polynomial order must be less than the window, and at least the derivative.")

    @property
    def min_variable_count(self) -> int:
        return self.window

    @property
    def min_segment_length(self) -> int:
        return self.derivative + 1

    def format_label(self) -> str:
        return f"{self.label} {self.window}, {self.order}, {self.derivative}"

    def format_phrase(self) -> str:
        return f"{self.phrase} with window {self.window}, order {self.order} and derivative {self.derivative}"

    def transform(self, block: Floats) -> Floats:
        """Filter each row, with a spacing of one column, after linear interpolation across its missing values.

        The polynomials of the first and last windows give the ends. If `block` is narrower than the window, one
        polynomial is fitted to all of it.
        """
        window = min(self.window, block.shape[1])
        order, derivative, middle = min(self.order, window - 1), self.derivative, window // 2
        is_missing = np.isnan(block)
        x = _interpolate_missing_values(block, is_missing) if (has_missing := is_missing.any()) else block
        powers, half_width = np.vander(np.linspace(-1, 1, window), order + 1, increasing=True), (window - 1) / 2
        factors = [math.perm(power, derivative) / half_width**derivative for power in range(derivative, order + 1)]
        # Row i of `weights` maps a window's values to the fitted polynomial's derivative at position i.
        weights = (powers[:, : len(factors)] * factors) @ np.linalg.pinv(powers)[derivative:]
        result, interior_count = np.empty_like(block), block.shape[1] - window + 1
        result[:, :middle] = x[:, :window] @ weights[:middle].T
        result[:, middle + interior_count :] = x[:, -window:] @ weights[middle + 1 :].T
        # BLAS multiplies by a banded matrix several times faster than numpy convolves.
        band = np.lib.stride_tricks.sliding_window_view(np.pad(weights[middle], _TILE_WIDTH - 1), _TILE_WIDTH)
        band = band[:, ::-1].copy()
        for start in range(0, interior_count, _TILE_WIDTH):
            width = min(_TILE_WIDTH, interior_count - start)
            span = width + window - 1
            np.matmul(x[:, start : start + span], band[:span, :width], out=result[:, middle + start :][:, :width])
        if has_missing:
            result[is_missing] = np.nan
        return result


def _interpolate_missing_values(block: Floats, is_missing: Bools) -> Floats:
    result = block.copy(order="C")
    for row in np.flatnonzero(is_missing.any(axis=1) & ~is_missing.all(axis=1)):
        missing, observed = np.flatnonzero(is_missing[row]), np.flatnonzero(~is_missing[row])
        result[row, missing] = np.interp(missing, observed, result[row, observed])
    return result
