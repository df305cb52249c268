"""Rotations of loadings towards simple structure.

A RotationFunction takes the loadings L (p, k). It returns the matrix A (k, k) for which L·A is the rotated pattern, and
whether its iteration converged.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from msgspec import Struct

from pcadesk.core.arrays import Floats
from pcadesk.core.edits import Edit, assign
from pcadesk.core.messages import InputError
from pcadesk.core.methods.conventions import Convention
from pcadesk.core.methods.quartimin import QuartiminPoint, minimise_by_lbfgs, run_gradient_projection
from pcadesk.core.options import Choice
from pcadesk.core.parallel import report_progress, single_threaded_blas
from pcadesk.core.settings import ComponentSettings

RotationFunction = Callable[..., tuple[Floats, bool]]

MAX_ITERATION_COUNT = 10_000
_GRADIENT_STEP_COUNT_RANGE = 50, 1000  # the upper bound is GPArotation's
_GRADIENT_OPERATION_BUDGET = 1.5e9  # limits the steps of gradient projection times p·k²


def _normalise_rows(loadings: Floats) -> Floats:
    """Apply Kaiser normalisation: scale each row of `loadings` to unit length. A row of zeros is unchanged."""
    row_norms = np.linalg.norm(loadings, axis=1, keepdims=True)
    return loadings / np.where(row_norms > 0, row_norms, 1)


def rotate_varimax(loadings: Floats) -> tuple[Floats, bool]:
    """Maximise the variance of the squared loadings within each component, by an orthogonal rotation (Kaiser, 1958).

    Normalises the rows of `loadings`, and starts from the identity. The tolerance is that of R's varimax.
    """
    normalised, matrix, criterion = _normalise_rows(loadings), np.eye(loadings.shape[1]), 0.0
    for _ in range(MAX_ITERATION_COUNT):
        report_progress("Rotating")
        rotated = normalised @ matrix
        squares = rotated**2
        left, singular_values, right = np.linalg.svd(normalised.T @ (rotated * (squares - squares.mean(axis=0))))
        matrix, previous_criterion, criterion = left @ right, criterion, singular_values.sum()
        if criterion <= previous_criterion * (1 + 1e-5):
            return matrix, True
    return matrix, False


def rotate_promax(loadings: Floats, is_normalised: bool = False) -> tuple[Floats, bool]:
    """Fit the varimax loadings to their signed fourth powers by least squares (Hendrickson and White, 1964).

    The columns of the matrix are scaled so that the rotated components have unit variance. With `is_normalised`, the
    powers are those of the normalised rows, as in SPSS.
    """
    varimax_matrix, has_converged = rotate_varimax(loadings)
    varimax_loadings = loadings @ varimax_matrix / np.abs(loadings).max()
    target = _normalise_rows(varimax_loadings) if is_normalised else varimax_loadings
    coefficients = np.linalg.lstsq(varimax_loadings, target * np.abs(target) ** 3)[0]
    return varimax_matrix @ (coefficients * np.linalg.norm(np.linalg.inv(coefficients), axis=1)), has_converged


def rotate_oblimin(loadings: Floats, is_normalised: bool = False, start: Floats | None = None) -> tuple[Floats, bool]:
    """Minimise the direct quartimin criterion. With `is_normalised`, the rows have Kaiser normalisation.

    The criterion has local minima. Gradient projection from the identity selects the one that GPArotation approaches,
    unless the matrix `start` (k, k) selects another. L-BFGS then converges to it.
    """
    loadings = _normalise_rows(loadings) if is_normalised else loadings
    loadings = loadings / np.linalg.norm(loadings, axis=1).max()  # so that the tolerance suits any unit
    p, k = loadings.shape
    if start is None:
        step_count = int(np.clip(_GRADIENT_OPERATION_BUDGET / (p * k * k), *_GRADIENT_STEP_COUNT_RANGE))
        with single_threaded_blas:  # many small products, on which threads cost more than they save
            point = run_gradient_projection(QuartiminPoint(loadings, np.eye(k)), min(step_count, MAX_ITERATION_COUNT))
    else:
        point = QuartiminPoint(loadings, np.linalg.inv(start).T)
    point = minimise_by_lbfgs(point, MAX_ITERATION_COUNT)
    return point.matrix, point.is_stationary(1e-5)  # GPArotation's tolerance


@dataclass(frozen=True)
class RotationMethod(Choice):
    """A value of --rotate."""

    rotate: RotationFunction | None
    rotate_normalised: RotationFunction | None = None  # with Kaiser normalisation
    is_oblique: bool = False
    # Whether the functions take `start`. Varimax stops at R's loose tolerance, so a start would bias it.
    accepts_start: bool = False

    def select_function(self, convention: Convention) -> RotationFunction | None:
        return self.rotate_normalised if convention.has_kaiser_normalisation else self.rotate


ROTATIONS = {
    "none": RotationMethod("None", "", None),
    "varimax": RotationMethod("Varimax", "varimax-rotated", rotate_varimax, rotate_varimax),
    "promax": RotationMethod(
        "Promax (oblique)", "promax-rotated", rotate_promax, partial(rotate_promax, is_normalised=True), is_oblique=True
    ),
    "oblimin": RotationMethod(
        "Oblimin (oblique)",
        "oblimin-rotated",
        rotate_oblimin,
        partial(rotate_oblimin, is_normalised=True),
        is_oblique=True,
        accepts_start=True,
    ),
}


class Rotation(Struct, frozen=True, eq=False):
    matrix: Floats  # (k, k); loadings @ matrix is the pattern
    variances: Floats  # (k,), explained by the rotated components; their sum is that of the retained eigenvalues
    has_converged: bool

    @classmethod
    def from_loadings(cls, loadings: Floats, rotate: RotationFunction, is_ordered_by_pattern: bool = False) -> Rotation:
        """Rotate `loadings` (p, k) with `rotate`. Raises InputError if the result is singular.

        The variances are diag(Φ·PᵀP), for the pattern P and the component correlations Φ. Components are in descending
        order of variance, or of diag(PᵀP) if `is_ordered_by_pattern`.
        """
        try:
            matrix, has_converged = rotate(loadings)
            correlations = np.linalg.inv(matrix.T @ matrix)
            variances = np.einsum("ij,ji->i", correlations, (loadings @ matrix).T @ loadings @ matrix)
        except np.linalg.LinAlgError:
            variances = np.array([np.nan])
        if not (variances > 0).all():
            raise InputError(
                "The rotation collapses these components. Keep fewer.",
                Edit("Use varimax", assign(ComponentSettings, rotate="varimax")),
            )
        sort_keys = ((loadings @ matrix) ** 2).sum(axis=0) if is_ordered_by_pattern else variances
        order = np.argsort(-sort_keys, kind="stable")
        return cls(matrix[:, order], variances[order], has_converged)

    @property
    def correlations(self) -> Floats:
        """The correlations (k, k) between the rotated components: Φ = (AᵀA)⁻¹."""
        return np.linalg.inv(self.matrix.T @ self.matrix)
