"""Baseline correction by asymmetric least squares."""

from typing import Annotated

import numpy as np
from msgspec import field

from pcadesk.core.arrays import Floats
from pcadesk.core.preprocessing.steps.parameters import Parameter
from pcadesk.core.preprocessing.steps.step import Category, StatelessStep

_MAX_ITERATION_COUNT = 51  # as in pybaselines
_CELLS_PER_SYSTEM = 30_000  # so that a system stays in the processor's cache
_COARSE_STRIDE, _MIN_COARSE_COUNT = 8, 16


class AsymmetricBaseline(StatelessStep, frozen=True, tag="baseline"):
    """x − z, where z minimises Σw·(x − z)² + λ·Σ(Δ²z)², with w = p where x > z, and 1 − p elsewhere."""

    smoothness: Annotated[
        float, Parameter("Smoothness λ", "A larger value gives a stiffer baseline. 100 to 1e9 is usual.", maximum=1e13)
    ] = field(name="smoothness", default=1e5)
    asymmetry: Annotated[
        float,
        Parameter("Asymmetry p", "The weight of points above the baseline. Use 0.99 if peaks point down.", maximum=1),
    ] = field(name="asymmetry", default=0.01)

    label = "Baseline correction"
    phrase = "baseline-corrected by asymmetric least squares"
    citation = "Eilers and Boelens, 2005"
    tooltip = "Subtracts a smooth curve that runs below the peaks of each spectrum (asymmetric least squares)."
    category = Category.SPECTRA
    syntax = ":LAMBDA,P"
    failure = "since λ is too large for so small a weight p"
    alternatives = ("baseline",)

    @property
    def min_variable_count(self) -> int:
        return 3

    @property
    def min_segment_length(self) -> int:
        return 3

    def format_label(self) -> str:
        return f"Baseline λ = {self.smoothness:g}, p = {self.asymmetry:g}"

    def format_phrase(self) -> str:
        return f"{self.phrase} with λ = {self.smoothness:g} and p = {self.asymmetry:g}"

    def transform(self, block: Floats) -> Floats:
        result, row_count = np.empty_like(block), -(-_CELLS_PER_SYSTEM // block.shape[1])
        for start in range(0, len(block), row_count):
            rows = block[start : start + row_count]
            result[start : start + row_count] = rows - _fit_baselines(rows, self.smoothness, self.asymmetry)
        return result


def _fit_baselines(rows: Floats, smoothness: float, asymmetry: float) -> Floats:
    """Solve for all unconverged `rows` at once, as one banded system. A missing value has no weight.

    The objective is convex, so the start does not affect the result. A start from a coarser grid halves the work.
    """
    from scipy.linalg.lapack import dpbsv

    positions, is_present = np.arange(rows.shape[1]), ~np.isnan(rows)
    weights = is_present.astype(float)
    if len(coarse_positions := positions[::_COARSE_STRIDE]) >= _MIN_COARSE_COUNT:
        coarse = _fit_baselines(rows[:, coarse_positions], smoothness / _COARSE_STRIDE**4, asymmetry)
        start = np.array([np.interp(positions, coarse_positions, baseline) for baseline in coarse])
        weights *= np.where(rows > start, asymmetry, 1 - asymmetry)
    kernels = [1, 4, 1], [-2, -2, 0], [1, 0, 0]  # give the diagonals of DᵀD, where D takes second differences
    penalty = smoothness * np.column_stack([np.convolve(np.ones(len(positions) - 2), kernel) for kernel in kernels])
    baselines, values = np.array(rows), np.where(is_present, rows, 0)
    active = np.flatnonzero(is_present.sum(axis=1) > 2)  # a line through fewer points leaves no residual
    weights = weights[active]
    for _ in range(_MAX_ITERATION_COUNT):
        if not active.size:
            break
        bands, y = np.tile(penalty, (len(active), 1)), values[active]
        bands[:, 0] += weights.ravel()
        _, solution, status = dpbsv(bands.T, (weights * y).ravel(), lower=1, overwrite_ab=1, overwrite_b=1)
        if status:  # rounding has made the system singular
            return np.full(rows.shape, np.nan)
        baselines[active] = z = solution.reshape(y.shape)
        new_weights = np.where(y > z, asymmetry, 1 - asymmetry) * is_present[active]
        has_changed = (new_weights != weights).any(axis=1)
        active, weights = active[has_changed], new_weights[has_changed]
    return baselines
