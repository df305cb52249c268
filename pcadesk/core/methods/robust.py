"""Robust PCA.

The steps of ROBPCA (Hubert, Rousseeuw and Vanden Branden, 2005) find the regular rows, which are those that are not
outliers. Classical PCA of those rows is the reweighted estimate, so its components are nested as classical ones are.
MCD is the minimum covariance determinant estimator.
"""

from collections.abc import Callable
from copy import replace
from functools import partial

import numpy as np
from msgspec import Struct

from pcadesk.core.arrays import Bools, Floats, Ints, sample_indices
from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import format_count, select_plural
from pcadesk.core.linalg.lanczos import compute_eigenpairs, compute_leading_eigenpairs
from pcadesk.core.linalg.leave_one_out import compute_residual_fractions
from pcadesk.core.linalg.limits import Limits, compute_new_q_limit, compute_new_t2_limit
from pcadesk.core.linalg.moments import compute_moments
from pcadesk.core.messages import Diagnostic, InputError, truncate_rows
from pcadesk.core.methods.capabilities import CLASSICAL_CAPABILITIES, HasUnweightedRows
from pcadesk.core.methods.classical import ClassicalFit, LinearModel
from pcadesk.core.methods.fit import MethodDefinition
from pcadesk.core.parallel import report_progress
from pcadesk.core.preprocessing.pipeline import PreprocessedData
from pcadesk.core.preprocessing.scaling import SCALINGS, compute_robust_sd
from pcadesk.core.settings import DecompositionSettings

SUPPORT_FRACTION = 0.75  # of the rows, which are assumed to be regular
DIRECTION_COUNT = 500  # of the projections that measure outlyingness
MCD_START_COUNT = 30
MAX_RANK = 10
MAX_SEARCH_ROW_COUNT = 3000
MIN_ROW_COUNT = 10
MAX_READMISSION_ROUNDS = 10

# Confidence levels.
REWEIGHTING_LEVEL = 0.975
FINAL_LEVEL = 0.999
READMISSION_LEVEL = 0.9999  # high, so that excluding the rows beyond it hardly shrinks the variances

_USE_CLASSICAL_EDIT = Edit("Use classical PCA", assign(DecompositionSettings, method="classical"))


class RobustFit(ClassicalFit):
    def _select_rows(self, preprocessed: PreprocessedData) -> PreprocessedData:
        """Restrict the fit to the regular rows. The search uses a seeded sample, scaled by its median and MAD."""
        if preprocessed.levels:
            message = "Robust PCA cannot take categorical variables: it would treat their smaller levels as outliers."
            raise InputError(message, _USE_CLASSICAL_EDIT)
        sample_rows = sample_indices(preprocessed.local_rows.fitted_indices, MAX_SEARCH_ROW_COUNT)
        if len(sample_rows) < MIN_ROW_COUNT:
            message = f"Robust PCA needs at least {MIN_ROW_COUNT} samples to tell the regular ones from the rest."
            raise InputError(message, _USE_CLASSICAL_EDIT)
        sample = preprocessed.data.take_rows(sample_rows)
        origin, scale = np.median(sample, axis=0), np.ones(sample.shape[1])
        if exponent := SCALINGS[self.settings.scale].exponent:
            robust_sds = compute_robust_sd(sample)
            scale = np.where(robust_sds > 0, robust_sds, preprocessed.moments.compute_sd()) ** exponent

        def scale_rows(block: Floats) -> Floats:
            return (block - origin) / scale

        regular_mask = self._find_regular_rows(preprocessed, sample_rows, scale_rows(sample), scale_rows)
        with_scatter = preprocessed.moments.scatter is not None
        moments = compute_moments(preprocessed.data, regular_mask, with_scatter)
        if regular_mask.sum() < 2 or not moments.sum_of_squares.any():
            raise InputError("Most samples are identical, so robust PCA finds no spread.", _USE_CLASSICAL_EDIT)
        outlier_rows = np.flatnonzero(preprocessed.fitted_mask & ~regular_mask)
        if count := len(outlier_rows):
            text = (
                f"{format_count(count, 'sample')} {select_plural(count, 'lies', 'lie')} far from the rest and "
                f"{select_plural(count, 'has', 'have')} no weight in the robust fit: "
                f"{preprocessed.table.format_row_list(outlier_rows)}."
            )
        else:
            text = "No sample lies far from the rest, so the robust fit is the classical one."
        self.diagnostics.append(Diagnostic("robust", text, rows=truncate_rows(outlier_rows)))
        return preprocessed.restrict_rows(regular_mask, moments)

    def _find_regular_rows(
        self, preprocessed: PreprocessedData, sample_rows: Ints, z: Floats, scale_rows: Callable[[Floats], Floats]
    ) -> Bools:
        """Return a mask of the table's regular rows. `z` is the sample at `sample_rows`, after `scale_rows`."""
        is_regular, sample_mask = _readmit_rows(z, _run_robpca(z)[1])
        block_masks = preprocessed.data.map_blocks(lambda block, _: is_regular(scale_rows(block)), "Screening")
        regular_mask = preprocessed.fitted_mask & np.concatenate(list(block_masks))
        regular_mask[sample_rows[sample_mask]] = True
        return regular_mask


class StrictRobustFit(RobustFit):
    """ROBPCA's cut-offs without `_readmit_rows`. Robust projects from versions up to 0.2.0 open with this fit."""

    def _find_regular_rows(
        self, preprocessed: PreprocessedData, sample_rows: Ints, z: Floats, scale_rows: Callable[[Floats], Floats]
    ) -> Bools:
        from scipy.special import chdtri

        rank, sample_mask = _run_robpca(z)
        subspace = _Subspace.from_rows(z[sample_mask], rank)
        fitted_mask = np.isin(np.arange(preprocessed.data.row_count), sample_rows[sample_mask])
        block_distances = preprocessed.data.map_blocks(
            lambda block, row_slice: subspace.compute_adjusted_distances(scale_rows(block), fitted_mask[row_slice]),
            "Screening",
        )
        t2, q = np.hstack(list(block_distances))
        text = "This is the strict robust fit of earlier versions, which flags clean samples of a small table."
        edit = Edit("Use the present robust PCA", assign(DecompositionSettings, method="robust"))
        self.diagnostics.append(Diagnostic("strict-robust", text, edit))
        t2_cut_off = chdtri(subspace.rank, 1 - FINAL_LEVEL)
        q_cut_off = _compute_q_cut_off(q[preprocessed.fitted_mask], FINAL_LEVEL)
        return preprocessed.fitted_mask & (t2 <= t2_cut_off) & (q <= q_cut_off)


ROBUST_PCA = MethodDefinition(
    "Robust PCA",
    "robust principal component analysis (reweighted ROBPCA, with readmission)",
    name="robust",
    fit_type=RobustFit,
    model_type=LinearModel,
    capabilities=(*CLASSICAL_CAPABILITIES, HasUnweightedRows),
    unfitted_reason="having been found outlying",
    script_name="classical",
    uses_solver=True,
)
STRICT_ROBUST_PCA = replace(
    ROBUST_PCA,
    label="Robust PCA (strict)",
    phrase="robust principal component analysis (reweighted ROBPCA)",
    name="robust-strict",
    fit_type=StrictRobustFit,
    is_listed=False,
)


def _compute_q_cut_off(q: Floats, level: float) -> float:
    """Return ROBPCA's cut-off at `level` for the squared orthogonal distances `q`.

    The cube root of Q is about normal, so the cut-off is (μ + σ·Φ⁻¹(level))³, with μ and σ from the univariate MCD.
    """
    from scipy.special import ndtri

    centre, sd = _compute_univariate_mcd(np.cbrt(q)[:, None])
    return float((centre[0] + sd[0] * ndtri(level)) ** 3)


def _compute_consistency_factor(fraction: float, rank: int) -> float:
    """Return the factor that corrects the covariance of the central `fraction` of a normal sample.

    In `rank` dimensions this is fraction / P(χ²(rank + 2) ≤ c), where c is the `fraction` quantile of χ²(rank).
    """
    from scipy.special import chdtr, chdtri

    return float(fraction / chdtr(rank + 2, chdtri(rank, 1 - fraction))) if fraction < 1 else 1.0


def _compute_univariate_mcd(columns: Floats) -> tuple[Floats, Floats]:
    """Return the reweighted univariate MCD location (m,) and standard deviation (m,) of `columns` (n, m).

    The raw estimate comes from the window of h consecutive sorted values that has the least variance. The result uses
    all the values within the 97.5% limit of that estimate.
    """
    n = len(columns)
    h, sorted_values = _get_support_size(n), np.sort(columns.T, axis=1)
    median = sorted_values[:, n // 2, None]
    sorted_values = sorted_values - median

    def sum_windows(values: Floats) -> Floats:
        """Sum each window of h values, outwards from the median so that extreme values cause no cancellation."""
        lower_sums = np.cumsum(values[:, : n // 2][:, ::-1], axis=1)[:, ::-1]
        return lower_sums[:, : n - h + 1] + np.cumsum(values[:, n // 2 :], axis=1)[:, h - 1 - n // 2 :]

    means = sum_windows(sorted_values) / h
    variances = np.maximum(sum_windows(sorted_values**2) / h - means**2, 0)
    best_windows = variances.argmin(axis=1)[:, None]
    centre = np.take_along_axis(means, best_windows, 1)
    variance = np.take_along_axis(variances, best_windows, 1) * _compute_consistency_factor(h / n, 1)
    is_inlier = (sorted_values - centre) ** 2 <= 5.024 * variance + 1e-300  # the 97.5% quantile of χ²(1)
    is_inlier[:, n // 2] = True
    sd = sorted_values.std(axis=1, where=is_inlier) * np.sqrt(_compute_consistency_factor(REWEIGHTING_LEVEL, 1))
    return sorted_values.mean(axis=1, where=is_inlier) + median[:, 0], sd


def _get_support_size(n: int) -> int:
    """Return h, the number of rows out of `n` that the raw robust estimates use."""
    return max(int(SUPPORT_FRACTION * n), n // 2 + 2)


class _Subspace(Struct, frozen=True, eq=False):
    """A classical PCA model of `row_count` rows, against which other rows are tested."""

    centre: Floats  # (p,)
    vectors: Floats  # (p, m); the first `rank` span the subspace, and the others only refine its Q limit
    variances: Floats  # (m,), with the divisor `row_count`
    rank: int
    row_count: int

    @classmethod
    def from_rows(cls, z: Floats, rank: int | None, rows_per_component: int = 5) -> _Subspace:
        """Fit classical PCA to `z` (n, p).

        If `rank` is None, it is the number of components that explain 90% of the variance, limited to MAX_RANK and to
        n / `rows_per_component`.
        """
        centre = z.mean(axis=0)
        z = z - centre
        wide_matrix = z if len(z) <= z.shape[1] else z.T
        eigenvalues, vectors = np.empty(0), np.empty(0)
        if len(wide_matrix) > 400:
            eigenvalues, vectors = compute_leading_eigenpairs(
                lambda rows: rows @ wide_matrix @ wide_matrix.T, len(wide_matrix), rank or MAX_RANK, 8
            )
        if len(eigenvalues) < (rank or MAX_RANK):
            eigenvalues, vectors = compute_eigenpairs(wide_matrix @ wide_matrix.T)
        rank = rank or min(
            int((eigenvalues.cumsum() < 0.9 * np.vdot(z, z)).sum()) + 1, MAX_RANK, max(len(z) // rows_per_component, 1)
        )
        count = int(np.clip((eigenvalues > 1e-12 * eigenvalues[0]).sum(), 1, 3 * MAX_RANK))
        vectors = np.linalg.qr(z.T @ vectors[:, :count]).Q if wide_matrix is z else vectors[:, :count]
        return cls(centre, vectors, np.maximum(eigenvalues[:count] / len(z), 1e-300), min(rank, count), len(z))

    def compute_distances(self, z: Floats) -> tuple[Floats, Floats]:
        """Return T² and Q of each row of `z`. A Q at rounding level is 0."""
        z = z - self.centre
        scores = z @ self.vectors[:, : self.rank]
        with np.errstate(over="ignore"):
            t2, squared_norms = scores**2 @ (1 / self.variances[: self.rank]), np.einsum("ij,ij->i", z, z)
        q = squared_norms - np.einsum("ij,ij->i", scores, scores)
        return t2, np.where(q > 1e-12 * squared_norms, q, 0)

    def compute_adjusted_distances(self, z: Floats, fitted_mask: Bools) -> Floats:
        """Return T² and the leverage-adjusted Q of the rows of `z`, as an array (2, rows).

        A fitted row lies closer to the subspace than a new one. So Q is divided by 1 − leverage where `fitted_mask` is
        true, and by 1 + leverage elsewhere.
        """
        t2, q = self.compute_distances(z)
        leverage = np.minimum((1 + t2) / self.row_count, min(3 * (1 + self.rank) / self.row_count, 0.5))
        return np.array([t2, q / np.where(fitted_mask, 1 - leverage, 1 + leverage)])

    def mask_regular_rows(self, z: Floats, limits: Limits) -> Bools:
        """Return a mask of the rows of `z` that are within both `limits`."""
        t2, q = self.compute_distances(z)
        return (t2 <= (limits.t2 or np.inf)) & (q <= (limits.q or 0))

    def compute_limits(self, fitted_rows: Floats) -> Limits:
        """Return the prediction limits at READMISSION_LEVEL for rows that are not among `fitted_rows` (n, p)."""
        n = self.row_count
        t2_limit = compute_new_t2_limit(n, self.rank, READMISSION_LEVEL) * n / (n - 1)  # `variances` have the divisor n
        if not self.compute_distances(fitted_rows)[1].any():
            return Limits(t2_limit, None)
        z = fitted_rows - self.centre
        scores = z @ self.vectors
        # The components that were not computed are treated as a single one that has their mean variance.
        remainders = np.maximum(np.einsum("ij,ij->i", z, z) - np.einsum("ij,ij->i", scores, scores), 0)
        remaining_count = max(min(n - 1, z.shape[1]) - len(self.variances), 1)
        variances = np.append(self.variances * n, remainders.sum() / remaining_count) / (n - 1)
        scores = np.column_stack([scores, np.sqrt(remainders)])
        q = ((scores * compute_residual_fractions(scores, variances, self.rank, n)) ** 2).sum(axis=1)
        return Limits(t2_limit, compute_new_q_limit(float(q.mean()), float(q.std(ddof=1)), n, READMISSION_LEVEL))


def _run_robpca(z: Floats) -> tuple[int, Bools]:
    """Run ROBPCA on `z` (n, p). Return the rank of its subspace, and a mask (n,) of the regular rows.

    1. Fit PCA to the h least outlying rows, measured along directions through random pairs of rows.
    2. Refit it to the rows whose Q is within the cut-off.
    3. Accept those of them whose MCD distance within the subspace is within the χ² cut-off.
    """
    from scipy.special import chdtri

    n, rng = len(z), np.random.default_rng(0)
    report_progress("Looking for outliers")
    first_rows = rng.integers(n, size=DIRECTION_COUNT)
    projections = z @ (z[first_rows] - z[(first_rows + rng.integers(1, n, size=DIRECTION_COUNT)) % n]).T
    centre, sd = _compute_univariate_mcd(projections)
    min_sd = 1e-9 * np.abs(projections).max() + 1e-300
    outlyingness = (np.abs(projections - centre) / np.maximum(sd, min_sd)).max(axis=1)
    fitted_mask = np.isin(np.arange(n), np.argsort(outlyingness, kind="stable")[: _get_support_size(n)])
    subspace = _Subspace.from_rows(z[fitted_mask], None)

    report_progress("Looking for outliers")
    q = subspace.compute_adjusted_distances(z, fitted_mask)[1]
    inlier_rows = np.flatnonzero(q <= _compute_q_cut_off(q, REWEIGHTING_LEVEL))
    subspace = _Subspace.from_rows(z[inlier_rows], subspace.rank)
    scores = z[inlier_rows] @ subspace.vectors[:, : subspace.rank]
    t2 = _compute_mcd_distances(scores, min(_get_support_size(n), len(inlier_rows)), outlyingness[inlier_rows], rng)
    return subspace.rank, np.isin(np.arange(n), inlier_rows[t2 <= chdtri(subspace.rank, 1 - FINAL_LEVEL)])


def _readmit_rows(z: Floats, fitted_mask: Bools) -> tuple[Callable[[Floats], Bools], Bools]:
    """Add the rows of `z` within the prediction limits of those in `fitted_mask`, and refit, until few are added.

    ROBPCA's cut-offs are asymptotic, and alone reject up to a fifth of a small clean table. Returns the last round's
    row test, and a mask of the regular rows of `z`.
    """
    for _ in range(MAX_READMISSION_ROUNDS):
        report_progress("Looking for outliers")
        is_regular = _build_row_test(z[fitted_mask])
        previous_mask, fitted_mask = fitted_mask, fitted_mask | is_regular(z)
        if fitted_mask.sum() - previous_mask.sum() <= len(z) // 500:
            break
    return is_regular, fitted_mask


def _build_row_test(fitted_rows: Floats) -> Callable[[Floats], Bools]:
    """Return a function that masks the rows that are within the prediction limits of `fitted_rows`.

    A row must pass at two ranks: T² is most sensitive at a low rank, and Q at a high one that leaves only noise.
    """
    low_rank_subspace = _Subspace.from_rows(fitted_rows, None, rows_per_component=3)
    high_rank = min(max(len(fitted_rows) // 3, 1), MAX_RANK, len(low_rank_subspace.variances))
    subspaces = [replace(low_rank_subspace, rank=rank) for rank in {low_rank_subspace.rank, high_rank}]
    tests = [partial(subspace.mask_regular_rows, limits=subspace.compute_limits(fitted_rows)) for subspace in subspaces]
    return lambda z: np.logical_and.reduce([test(z) for test in tests])


def _compute_mcd_distances(scores: Floats, h: int, outlyingness: Floats, rng: np.random.Generator) -> Floats:
    """Return the squared Mahalanobis distances (n,) of `scores` (n, rank) under the MCD estimate from `h` rows.

    This is FAST-MCD (Rousseeuw and Van Driessen, 1999). It starts from random subsets, and from the `h` rows of least
    `outlyingness`.
    """
    n, rank = scores.shape
    scores = (scores - np.median(scores, axis=0)) / (np.abs(scores - np.median(scores, axis=0)).mean(axis=0) + 1e-300)

    def run_concentration_steps(rows: Ints, step_count: int) -> tuple[float, Ints, Floats]:
        """Return the log-determinant, the subset and the squared distances after `step_count` steps from `rows`."""
        for _ in range(step_count):
            centred = scores - scores[rows].mean(axis=0)
            eigenvalues, vectors = np.linalg.eigh(centred[rows].T @ centred[rows] / len(rows) + 1e-24 * np.eye(rank))
            eigenvalues = np.maximum(eigenvalues, 1e-12 * eigenvalues[-1])
            distances = (centred @ vectors) ** 2 @ (1 / eigenvalues)
            rows = np.argpartition(distances, h - 1)[:h]
        return float(np.log(eigenvalues).sum()), rows, distances

    initial_subsets = [
        np.argsort(outlyingness)[:h],
        *(rng.choice(n, min(rank + 1, n), replace=False) for _ in range(MCD_START_COUNT)),
    ]
    best = min((run_concentration_steps(rows, 3) for rows in initial_subsets), key=lambda result: result[0])
    return run_concentration_steps(best[1], 10)[2] / _compute_consistency_factor(h / n, rank)
