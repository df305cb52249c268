"""The leading eigenpairs of a large symmetric matrix, iterated until their residuals are at rounding level."""

from collections.abc import Callable

import numpy as np

from pcadesk.core.arrays import Floats
from pcadesk.core.parallel import report_progress

RESIDUAL_TOLERANCE = 1e-13  # relative to the largest eigenvalue


def compute_eigenpairs(matrix: Floats) -> tuple[Floats, Floats]:
    """Return the eigenvalues of the symmetric `matrix` in descending order, and its eigenvectors as columns."""
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1], vectors[:, ::-1]


def compute_eigenvalues(matrix: Floats) -> Floats:
    """Return the eigenvalues of the symmetric `matrix` in descending order, without stalling the GUI thread.

    numpy holds the GIL unless a call has over 500 results, so a matrix that is slow but smaller is stacked on zeros.
    """
    stack = np.stack([matrix, np.zeros_like(matrix)]) if 250 < len(matrix) <= 500 else matrix[None]
    return np.linalg.eigvalsh(stack)[0, ::-1]


def compute_leading_eigenpairs(
    multiply: Callable[[Floats], Floats], size: int, count: int, max_step_count: int
) -> tuple[Floats, Floats]:
    """Compute the `count` leading eigenpairs of a symmetric matrix by block Lanczos with full reorthogonalisation.

    The matrix has shape (size, size), and `multiply` multiplies a block of row vectors by it. Returns the eigenvalues
    (m,) and eigenvectors (size, m) that converged within `max_step_count` steps. m may be less or greater than `count`.
    """
    block_size = count + max(2, count // 5)
    max_step_count = max(min(max_step_count, size // (2 * block_size)), 1)
    basis, products = np.empty((2, max_step_count * block_size, size))
    projected = np.zeros((max_step_count * block_size,) * 2)
    block, next_check_step = np.random.default_rng(0).standard_normal((block_size, size)), 3
    last_check = 1.0, 0  # the largest relative residual at the last convergence check, and its step
    for step in range(1, max_step_count + 1):
        report_progress("Decomposing")
        start, end = (step - 1) * block_size, step * block_size
        for _ in range(2):  # two orthogonalisation passes suffice, even for a rank-deficient block
            block = np.linalg.qr((block - (block @ basis[:start].T) @ basis[:start]).T).Q.T
        basis[start:end] = block
        products[start:end] = block = multiply(basis[start:end])
        projected[start:end, :end] = block @ basis[:end].T
        if step in (next_check_step, max_step_count):
            values, coefficients = compute_eigenpairs(projected[:end, :end])
            values = values[:block_size]
            coefficients = np.ascontiguousarray(coefficients[:, :block_size].T)
            vectors = coefficients @ basis[:end]
            residuals = np.linalg.norm(coefficients @ products[:end] - values[:, None] * vectors, axis=1)
            converged_count = int(np.logical_and.accumulate(residuals <= RESIDUAL_TOLERANCE * values[0]).sum())
            last_residual, last_step = last_check
            max_residual = min(residuals[:count].max() / (abs(values[0]) or 1), last_residual)
            # Convergence is superlinear, so stop early only if three times the current rate would not suffice.
            exponent = 3 * (max_step_count - step) / (step - last_step)
            is_too_slow = step > 4 and max_residual * (max_residual / last_residual) ** exponent > RESIDUAL_TOLERANCE
            if converged_count >= count or is_too_slow:
                break
            last_check = max_residual, step
            next_check_step += 1 + step // 5
    return values[:converged_count], vectors[:converged_count].T
