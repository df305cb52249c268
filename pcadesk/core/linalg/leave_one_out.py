"""Leave-one-out residuals of a PCA, without a refit for each row."""

import numpy as np

from pcadesk.core.arrays import Floats

_QUADRATURE_STEP = 0.4  # in ln y; the quadrature error is about exp(−π² / step)


def compute_residual_fractions(scores: Floats, variances: Floats, retained_count: int, n: int) -> Floats:
    """Return the fraction of each score that lies in the row's leave-one-out residual, in the shape of `scores`.

    `scores` (rows, m) and `variances` (m,) come from a fit to `n` rows. k is `retained_count`.

    On the principal axes the scatter matrix is a diagonal A, and leaving out a row with scores t makes it
    A′ = A − c·ttᵀ, with c = n / (n − 1). Their eigenvalues interlace, so a = A[k] separates the k leading components of
    A′ from the rest. The residual is therefore c·(t − sign(A′ − a)·t) / 2, where

        sign(A′ − a)·t = 2/π ∫ Re[(A′ − s)⁻¹ t] dy   along s = a + iy,   and
        (A′ − s)⁻¹ t = (A − s)⁻¹ t / (1 − c·tᵀ(A − s)⁻¹ t)   by Sherman and Morrison.
    """
    c = n / (n - 1)
    scatter = variances / variances[0]
    t = scores / np.sqrt((n - 1) * variances[0])
    y = np.exp(np.arange(np.log(1e-10 * max(scatter[retained_count], 1e-32)), np.log(1e12), _QUADRATURE_STEP))
    inverse = 1 / (scatter[:, None] - scatter[retained_count] - 1j * y)
    weights = 2 / np.pi * _QUADRATURE_STEP * y / (1 - c * (t**2 @ inverse))
    return c * (1 - (weights @ inverse.T).real) / 2
