"""Control limits of Hotelling's T² and of the Q residual.

Throughout, `n` is the number of fitted rows, `k` the number of retained components, and `level` the confidence level.
scipy is imported late, because most runs need no limit.
"""

import numpy as np
from msgspec import Struct

from pcadesk.core.arrays import Floats


class Limits(Struct, frozen=True):
    """The upper limits of T² and Q. A limit that is undefined is None."""

    t2: float | None
    q: float | None


def compute_fitted_t2_limit(n: int, k: int, level: float, batch_count: int = 1) -> float | None:
    """Return the T² limit of a fitted row: (n − 1)d / n · Beta(k / 2, (d − k) / 2). None if k ≥ d.

    d = n − `batch_count` is the degrees of freedom that remain after centring, or after removing batches.
    """
    from scipy.special import betaincinv

    dof = n - batch_count
    return float((n - 1) * dof / n * betaincinv(k / 2, (dof - k) / 2, level)) if k < dof else None


def compute_new_t2_limit(n: int, k: int, level: float, batch_count: int = 1) -> float:
    """Return the T² limit of a new row: k(n − 1)(n + B) / (nd) · F(k, d), for B batches and d = n − B − k + 1."""
    from scipy.special import fdtri

    dof = max(n - batch_count - k + 1, 1)
    return float(k * (n - 1) * (n + batch_count) / (n * dof) * fdtri(k, dof, level))


def compute_fitted_q_limit(discarded_variances: Floats, level: float) -> float | None:
    """Return the Q limit of Jackson and Mudholkar (1979), or None if no component was discarded.

    `discarded_variances` are the eigenvalues of the discarded components, in descending order. Falls back to Box's
    limit if the exponent h is not positive.
    """
    from scipy.special import ndtri

    if not len(discarded_variances):
        return None
    scale = discarded_variances[0]
    theta1, theta2, theta3 = (np.sum((discarded_variances / scale) ** power) for power in (1, 2, 3))
    h = 1 - 2 * theta1 * theta3 / (3 * theta2**2)
    if h <= 0:
        return compute_box_q_limit(theta1 * scale, np.sqrt(2 * theta2) * scale, level)
    base = ndtri(level) * np.sqrt(2 * theta2 * h**2) / theta1 + 1 + theta2 * h * (h - 1) / theta1**2
    return float(scale * theta1 * base ** (1 / h))


def compute_wide_q_limit(
    discarded_variances: Floats, n: int, k: int, level: float, batch_count: int = 1
) -> float | None:
    """Return the Q limit for the fitted rows of a wide table, or None if no component was discarded.

    In a wide table, Jackson and Mudholkar's limit is too high for any row to exceed, so this is Box's limit. Its
    variance uses the unbiased estimate of the population's Σλ² from `discarded_variances`, and adds the variance of
    the rows' leverage on the retained components.
    """
    if not len(discarded_variances):
        return None
    dof, total = n - batch_count - k, float(discarded_variances.sum())
    sum_of_squares = max(np.sum((discarded_variances / total) ** 2) - 1 / dof, 0) * dof**2 / ((dof - 1) * (dof + 2))
    return compute_box_q_limit(total * (n - 1) / n, total * np.sqrt(2 * sum_of_squares + 2 * k / (dof * n)), level)


def compute_box_q_limit(mean: float, sd: float, level: float) -> float:
    """Return the `level` quantile of the scaled chi-square distribution with this `mean` and `sd` (Box, 1954)."""
    from scipy.special import chdtri

    if sd <= 1e-9 * mean:
        return float(mean * (1 + 1e-6))
    dof = max(2 * (mean / sd) ** 2, 1e-12)
    return float(mean / dof * chdtri(dof, 1 - level))


def compute_new_q_limit(mean: float, sd: float, row_count: int, level: float) -> float:
    """Return Box's limit as a prediction limit for a new row.

    `mean` and `sd` are estimates from the leave-one-out Q of `row_count` rows.
    """
    from scipy.special import ndtr, stdtrit

    deviate = stdtrit(row_count - 1, level) * np.sqrt(1 + 1 / row_count)
    return compute_box_q_limit(mean, sd, float(ndtr(min(deviate, 8))))


def compute_ellipse_radius(n: int, level: float, is_for_mean: bool) -> float:
    """Return the Mahalanobis radius of an ellipse around `n` points in two dimensions.

    This is Hotelling's confidence region of the mean if `is_for_mean`, and otherwise ggplot2's data ellipse.
    """
    dof = n - 2 if is_for_mean else n - 1
    quantile = dof / 2 * ((1 - level) ** (-2 / dof) - 1)  # of F(2, dof)
    return float(np.sqrt(2 * quantile * ((n - 1) / (n * (n - 2)) if is_for_mean else 1)))
