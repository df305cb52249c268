"""Two-step estimates of polychoric correlations (Olsson, 1979), vectorised over the pairs of variables.

Each ordinal variable is taken to be a standard normal variable cut at thresholds. The thresholds come from its own
frequencies. The correlation ρ of a pair then maximises the likelihood of its contingency table, with no continuity
correction. `codes` (p, n) number each variable's K or fewer categories in order from 0, and are −1 where missing.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from pcadesk.core.arrays import Bools, Floats
from pcadesk.core.data.chunked_matrix import CELLS_PER_BLOCK
from pcadesk.core.parallel import iter_with_progress

Codes: TypeAlias = NDArray[np.int8]

MAX_CORRELATION = 0.9999
_MAX_THRESHOLD = 9.0  # stands for infinity: the normal tail beyond it is below the rounding error
_MIN_PROBABILITY = 1e-14  # of a cell, which is a difference of values near 1
_MIN_EIGENVALUE = 1e-10  # of a smoothed matrix, as in psych's cor.smooth
_MAX_ITERATION_COUNT = 60
_PAIRS_PER_BATCH = 2000
_PROGRESS_MESSAGE = "Estimating polychoric correlations"


def count_pairs(codes: Codes) -> Floats:
    """Return the contingency table of every pair over its complete rows, with shape (p, K, p, K)."""
    (p, n), categories = codes.shape, np.arange(codes.max() + 1, dtype=np.int8)
    column_count = p * len(categories)
    counts, height = np.zeros((column_count, column_count)), max(CELLS_PER_BLOCK // column_count, 1000)
    for start in iter_with_progress(range(0, n, height), _PROGRESS_MESSAGE):
        indicators = codes[:, None, start : start + height] == categories[:, None]
        block = indicators.reshape(column_count, -1).astype(np.float32)  # exact for counts below 2²⁴
        counts += block @ block.T
    return counts.reshape(p, len(categories), p, len(categories))


def estimate_correlations(counts: Floats, tolerance: float = 1e-6) -> Floats:
    """Return the polychoric correlations (p, p) from the result of `count_pairs`. They may not be positive definite.

    As in psych, thresholds come from all of a variable's rows if the variables have equally many categories, and
    otherwise from the rows of each pair.
    """
    frequencies = np.einsum("ikik->ik", counts)
    correlations, pairs = np.eye(len(counts)), np.array(np.triu_indices(len(counts), 1))
    for start in iter_with_progress(range(0, pairs.shape[1], _PAIRS_PER_BATCH), _PROGRESS_MESSAGE):
        first, second = pairs[:, start : start + _PAIRS_PER_BATCH]
        tables = counts[first, :, second]
        margins = (frequencies[first], frequencies[second]) if frequencies.all() else (tables.sum(2), tables.sum(1))
        a, b = map(_compute_thresholds, margins)
        estimates = _maximise_likelihood(tables, a[:, :, None], b[:, None], tolerance)
        correlations[first, second] = correlations[second, first] = estimates
    return correlations


def smooth_correlations(correlations: Floats) -> Floats:
    """Raise the negative eigenvalues to nearly zero and restore the unit diagonal, as psych's cor.smooth does.

    Returns `correlations` itself if it is positive definite.
    """
    if np.linalg.eigvalsh(correlations)[0] > 0:
        return correlations
    eigenvalues, vectors = np.linalg.eigh(correlations)
    matrix = (vectors * np.maximum(eigenvalues, _MIN_EIGENVALUE)) @ vectors.T
    return matrix / np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))


def _compute_thresholds(frequencies: Floats) -> Floats:
    """Return the normal quantiles (m, K − 1) that separate categories with `frequencies` (m, K)."""
    from scipy.special import ndtri

    cumulative = frequencies.cumsum(axis=1)
    thresholds = np.clip(ndtri(cumulative[:, :-1] / np.maximum(cumulative[:, -1:], 1)), -_MAX_THRESHOLD, _MAX_THRESHOLD)
    return np.where(thresholds == 0, 1e-30, thresholds)  # Owen's formula divides by a threshold


def _compute_initial_estimates(tables: Floats) -> tuple[Floats, Bools]:
    """Return an initial ρ for each of `tables` (m, K, K) from Goodman and Kruskal's γ, and whether it is final.

    If no two rows are discordant, or none concordant, the likelihood rises up to the bound of ρ. If neither exist, the
    table says nothing about ρ.
    """
    earlier = tables.cumsum(axis=1) - tables  # in the same column, and in any earlier row
    cumulative = earlier.cumsum(axis=2)
    concordant = np.einsum("mij,mij->m", tables, cumulative - earlier)
    discordant = np.einsum("mij,mij->m", tables, cumulative[:, :, -1:] - cumulative)
    gamma, is_final = (concordant - discordant) / np.maximum(concordant + discordant, 1), concordant * discordant == 0
    return np.where(is_final, MAX_CORRELATION, 0.97) * gamma, is_final


def _maximise_likelihood(tables: Floats, a: Floats, b: Floats, tolerance: float) -> Floats:
    """Return ρ (m,) for `tables` (m, K, K), whose rows and columns have thresholds `a` (m, K−1, 1) and `b` (m, 1, K−1).

    Uses Newton's method, with bisection where a step would leave the interval that is known to hold the maximum.
    """
    estimates, is_final = _compute_initial_estimates(tables)
    lower, upper = np.full(len(tables), -MAX_CORRELATION), np.full(len(tables), MAX_CORRELATION)
    active = np.flatnonzero(~is_final)
    for _ in range(_MAX_ITERATION_COUNT):
        if not len(active):
            break
        rho = estimates[active]
        slope, curvature = _compute_likelihood_derivatives(tables[active], a[active], b[active], rho[:, None, None])
        lower[active] = low = np.where(slope > 0, rho, lower[active])
        upper[active] = high = np.where(slope < 0, rho, upper[active])
        proposal = rho - slope / np.where(curvature < 0, curvature, np.nan)
        estimates[active] = np.where((low <= proposal) & (proposal <= high), proposal, (low + high) / 2)
        active = active[np.abs(estimates[active] - rho) > tolerance * (1 - rho**2)]
    return estimates


def _compute_likelihood_derivatives(tables: Floats, a: Floats, b: Floats, rho: Floats) -> tuple[Floats, Floats]:
    """Return the first and second derivatives (m,) of Σ count · ln π in `rho` (m, 1, 1), for cell probabilities π.

    The bivariate normal distribution function comes from Owen's T (Owen, 1956). Its derivative in ρ is the density.
    """
    from scipy.special import ndtr, owens_t

    variance = 1 - rho**2
    sd, a_probabilities, b_probabilities = np.sqrt(variance), ndtr(a), ndtr(b)
    distribution = (a_probabilities + b_probabilities - (a * b < 0)) / 2
    distribution -= owens_t(a, (b / a - rho) / sd) + owens_t(b, (a / b - rho) / sd)
    distance = (a**2 + b**2 - 2 * rho * a * b) / variance
    density = np.exp(-distance / 2) / (2 * np.pi * sd)
    # The distribution function and its two derivatives at every corner of a cell, from −∞ to ∞.
    corners = np.zeros((3, len(tables), tables.shape[1] + 1, tables.shape[2] + 1))
    corners[:, :, 1:-1, 1:-1] = distribution, density, density * (rho + a * b - rho * distance) / variance
    corners[0, :, 1:-1, -1:], corners[0, :, -1:, 1:-1], corners[0, :, -1, -1] = a_probabilities, b_probabilities, 1
    cells = np.diff(np.diff(corners, axis=2), axis=3)
    first, second = cells[1:] / np.maximum(cells[0], _MIN_PROBABILITY)
    return np.einsum("mij,mij->m", tables, first), np.einsum("mij,mij->m", tables, second - first**2)
