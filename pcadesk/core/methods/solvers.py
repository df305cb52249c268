"""The solvers for the eigenvalues λ and eigenvectors W of ZᵀZ / (n − 1), where Z has shape (n, p).

Each returns the m leading components that it resolves: λ (m,) in descending order, and W (p, m).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from pcadesk.core.arrays import EPSILON, Floats
from pcadesk.core.data.storage import MIN_WIDE_COLUMN_COUNT
from pcadesk.core.linalg.lanczos import compute_eigenpairs, compute_leading_eigenpairs
from pcadesk.core.methods.scaled_matrix import ScaledMatrix
from pcadesk.core.options import Choice

# Forming ZᵀZ leaves each eigenvalue with an error of about ε·λ₁. These thresholds are fractions of λ₁.
MIN_ACCURATE_EIGENVALUE_RATIO = 1e-6  # above this, the eigendecomposition agrees with the SVD to ten digits
MIN_USABLE_EIGENVALUE_RATIO = 1e-10  # above this, it has about six correct digits

LEADING_COMPONENT_COUNT = 10
MAX_SMALL_OPERATION_COUNT = 2e8  # of n·p·min(n, p); below this, computing every component takes negligible time


def solve_eigen(z: ScaledMatrix, min_ratio: float, max_count: int | None = None) -> tuple[Floats, Floats]:
    """Decompose the covariance matrix, or the Gram matrix if p > n.

    Returns at most `max_count` components, whose eigenvalues exceed `min_ratio` times the first. An eigenvector u of
    the Gram matrix gives w = Zᵀu / √((n − 1)·λ).
    """
    n, p = z.shape
    variances, vectors = compute_eigenpairs(z.compute_covariance()) if p <= n else z.gram_eigenpairs
    count = min(int((variances > min_ratio * variances[0]).sum()), max_count or z.max_component_count)
    variances, vectors = variances[:count], vectors[:, :count]
    return variances, vectors if p <= n else ((vectors / np.sqrt(variances * (n - 1))).T @ z.array).T


def solve_leading(z: ScaledMatrix) -> tuple[Floats, Floats]:
    """Compute only the leading components of a large table, and all the accurate ones of a smaller table.

    The largest tables use Lanczos iteration, limited to the steps that cost less than a full decomposition. It returns
    only the components that converged, which may be none.
    """
    n, p = z.shape
    if is_small_matrix(z) or z.moments.scatter is not None or (p <= n and p < 2 * MIN_WIDE_COLUMN_COUNT):
        return solve_eigen(z, MIN_ACCURATE_EIGENVALUE_RATIO)
    if n < min(p, 3 * MIN_WIDE_COLUMN_COUNT):
        return solve_eigen(z, MIN_ACCURATE_EIGENVALUE_RATIO, min(2 * LEADING_COMPONENT_COUNT, n - 1))
    variances, vectors = compute_leading_eigenpairs(
        z.multiply_covariance, p, LEADING_COMPONENT_COUNT, max(min(n, p) // 130, 10)
    )
    count = int((variances > MIN_ACCURATE_EIGENVALUE_RATIO * variances.max(initial=0)).sum())
    return variances[:count], vectors[:, :count]


def is_small_matrix(z: ScaledMatrix) -> bool:
    return z.shape[0] * z.shape[1] * z.max_component_count < MAX_SMALL_OPERATION_COUNT


def solve_svd(z: ScaledMatrix) -> tuple[Floats, Floats]:
    """Decompose by SVD, with λ = σ² / (n − 1). Singular values σ up to max(n, p)·ε·σ₁ count as zero."""
    vectors, singular_values, _ = np.linalg.svd(z.compute_svd_input().T, full_matrices=False)
    rank = min(int((singular_values > max(z.shape) * EPSILON * singular_values[0]).sum()), z.max_component_count)
    return singular_values[:rank] ** 2 / (z.shape[0] - 1), vectors[:, :rank]


@dataclass(frozen=True)
class Solver(Choice):
    """A value of --solver. Each of its `functions` runs only if the earlier ones gave too few components."""

    functions: tuple[Callable[[ScaledMatrix], tuple[Floats, Floats]], ...]


SOLVERS = {
    "auto": Solver(
        "Automatic", "", (solve_leading, partial(solve_eigen, min_ratio=MIN_ACCURATE_EIGENVALUE_RATIO), solve_svd)
    ),
    "eigen": Solver(
        "Eigendecomposition", " by eigendecomposition", (partial(solve_eigen, min_ratio=MIN_USABLE_EIGENVALUE_RATIO),)
    ),
    "svd": Solver("Singular values (SVD)", " by singular value decomposition", (solve_svd,)),
}
