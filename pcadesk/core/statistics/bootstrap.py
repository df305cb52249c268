"""Bootstrap confidence intervals of the explained variance ratios and the loadings."""

from functools import partial

import numpy as np
from msgspec import Struct

from pcadesk.core.analysis import Analysis, format_component_name
from pcadesk.core.arrays import Floats, Ints
from pcadesk.core.caching import cache_by_owner
from pcadesk.core.formatting import format_list, format_sentence
from pcadesk.core.linalg.lanczos import compute_eigenpairs
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.methods.capabilities import HasBootstrapIntervals
from pcadesk.core.methods.rotation import ROTATIONS, Rotation
from pcadesk.core.parallel import map_with_progress
from pcadesk.core.preprocessing.scaling import SCALINGS, Dispersion, compute_indicator_scale, compute_robust_sd
from pcadesk.core.statistics.statistic import Statistic, StatisticTable

MIN_ROW_COUNT = 8
MAX_ROW_COUNT = 20_000  # a taller table is subsampled
MAX_COMPONENT_COUNT = 10  # without a rotation


class BootstrapIntervals(Struct, frozen=True, eq=False):
    """95% bootstrap intervals. Index 0 of the first axis is the lower bound, and index 1 the upper."""

    variance_ratios: Floats  # shape (2, components); NaN where the interval is withheld
    loadings: Floats  # shape (2, variables, components)
    resample_count: int

    @property
    def withheld_remark(self) -> str:
        """A clause that names the components whose variance ratio has no interval, or "" if there are none."""
        components = np.flatnonzero(np.isnan(self.variance_ratios[0])).tolist()
        if not components:
            return ""
        names = format_list([format_component_name(component) for component in components], 3)
        return f"no interval is given for the variance explained by {names}, since its bias is too large"


@cache_by_owner
def compute_bootstrap_intervals(analysis: Analysis) -> BootstrapIntervals:
    """Compute 95% percentile bootstrap intervals from 100 to 1000 seeded resamples, by the size of the table.

    Each resample of the preprocessed rows is centred, scaled, decomposed and rotated again. Transforms and imputation
    are not refitted. Above MAX_ROW_COUNT rows, a subsample is resampled, and the intervals are narrowed by the square
    root of the sampling fraction. Raises InputError below MIN_ROW_COUNT rows, or if the method has no bootstrap.
    """
    fit = analysis.fit
    analysis.require_capability(HasBootstrapIntervals, "The bootstrap of loadings")
    if fit.z.shape[0] < MIN_ROW_COUNT:
        raise InputError(f"The bootstrap needs at least {MIN_ROW_COUNT} samples.")
    sample = np.multiply(fit.z.sample_rows(MAX_ROW_COUNT), fit.z.standardiser.scale, order="C")
    (n, p), indicators = sample.shape, slice(analysis.preprocessed.numeric_count, None)
    is_rotated = analysis.rotation is not None
    k = analysis.retained_count if is_rotated else min(analysis.computed_count, MAX_COMPONENT_COUNT, n // 2)
    fitted_loadings, fitted_ratios = analysis.compute_loadings(range(k)), analysis.variance_ratios[:k]

    def fit_resample(seed: int | None) -> Floats:
        """Fit the resample drawn with `seed`, or `sample` itself if `seed` is None.

        Returns shape (1 + p, k): the variance ratios, then the loadings, in the order and with the signs of the fit.
        """
        draw_counts = (
            np.ones(n, int)
            if seed is None
            else np.bincount(np.random.default_rng(seed).integers(n, size=n), minlength=n)
        )
        indices = np.flatnonzero(draw_counts)
        weights, z = draw_counts[indices], sample.take(indices, axis=0)
        origin = z[0].copy()
        z -= origin  # so that a column that is constant in the resample is exactly 0
        z -= (mean_offset := weights @ z / n)
        z *= np.sqrt(weights / (n - 1))[:, None]
        products = z.T @ z if p <= len(z) else None
        column_variances = np.einsum("ij,ij->j", z, z) if products is None else products.diagonal()
        sd = np.sqrt(column_variances * (n - 1) / (n - fit.convention.sd_ddof))
        dispersion = Dispersion(
            sd, lambda: np.ptp(sample[indices], axis=0), lambda: compute_robust_sd(sample.repeat(draw_counts, axis=0))
        )
        scale = SCALINGS[fit.settings.scale].get_divisor(dispersion)
        if fit.z.category_count:
            proportions = (fit.z.moments.mean + origin + mean_offset)[indicators]
            scale = np.append(
                scale[: indicators.start], compute_indicator_scale(proportions, n, fit.convention.sd_ddof)
            )
        factors = 1 / np.where(scale > 0, scale, np.where(sd > 0, sd, np.inf))
        if products is not None:
            products = products * factors * factors[:, None]
        else:
            z *= factors
            products = z @ z.T
        eigenvalues, vectors = compute_eigenpairs(products)
        # Three extra candidates allow for components that change order in the resample.
        candidate_count = min(k if is_rotated else k + 3, len(eigenvalues))
        eigenvalues, vectors = eigenvalues[:candidate_count], vectors[:, :candidate_count]
        loadings = np.zeros((p, max(candidate_count, k)))
        loadings[:, :candidate_count] = vectors * np.sqrt(np.abs(eigenvalues)) if p <= len(z) else z.T @ vectors
        variances = (loadings**2).sum(axis=0)
        if is_rotated:
            rotation = _rotate_resample(analysis, loadings)
            loadings, variances = loadings @ rotation.matrix, rotation.variances
        similarity = fitted_loadings.T @ loadings
        matches = _match_components(np.abs(similarity))
        signs = np.where(similarity[range(k), matches] < 0, -1, 1)
        aligned_loadings = loadings[:, matches] * signs * np.sqrt(analysis.divisor_ratio)
        return np.vstack([variances[matches] / max(products.trace(), 1e-300), aligned_loadings])

    # The two budgets limit the arithmetic operations and the number of stored estimates.
    resample_count = int(np.clip(min(2e10 / (n * p * min(n, p)), 4e7 / (p * k)), 100, 1000))
    estimates = np.array(list(map_with_progress(fit_resample, range(resample_count), "Resampling")))
    bounds, sample_estimate = np.percentile(estimates, [2.5, 97.5], axis=0), fit_resample(None)
    fraction = n / fit.z.shape[0]
    return BootstrapIntervals(
        _correct_ratio_bounds(fitted_ratios, bounds[:, 0], estimates[:, 0].mean(axis=0), sample_estimate[0], fraction),
        fitted_loadings + (bounds - sample_estimate)[:, 1:] * np.sqrt(fraction) if fraction < 1 else bounds[:, 1:],
        resample_count,
    )


def _rotate_resample(analysis: Analysis, loadings: Floats) -> Rotation:
    """Rotate a resample's `loadings` (p, k) by the method of `analysis`, starting from its solution if possible."""
    method, k = ROTATIONS[analysis.settings.components.rotate], analysis.retained_count
    rotate = method.select_function(analysis.fit.convention)
    assert rotate and analysis.rotation
    if method.accepts_start:
        fitted_loadings = analysis.spectrum.vectors[:, :k] * np.sqrt(analysis.spectrum.variances[:k])
        left, _, right = np.linalg.svd(loadings.T @ fitted_loadings)  # orthogonal Procrustes
        rotate = partial(rotate, start=left @ right @ analysis.rotation.matrix)
    return Rotation.from_loadings(loadings, rotate)


def _correct_ratio_bounds(
    fitted_ratios: Floats, percentiles: Floats, resample_means: Floats, sample_ratios: Floats, fraction: float
) -> Floats:
    """Centre `percentiles`, shape (2, k), on the bias-corrected `fitted_ratios`, shape (k,).

    Resampling inflates a variance ratio, from `sample_ratios` to `resample_means`, about as sampling did. The resampled
    rows are a `fraction` of the table; the bias falls with the row count, and the spread with its square root:

        bias = (resample_means − sample_ratios) · fraction
        bounds = fitted_ratios − bias + (percentiles − resample_means) · √fraction

    An interval that then excludes its fitted ratio is NaN.
    """
    bias = (resample_means - sample_ratios) * fraction
    bounds = np.clip(fitted_ratios - bias + (percentiles - resample_means) * np.sqrt(fraction), 0, 1)
    return np.where((bounds[0] <= fitted_ratios + 1e-12) & (fitted_ratios - 1e-12 <= bounds[1]), bounds, np.nan)


def _match_components(similarity: Floats) -> Ints:
    """Assign a distinct column index to each row of `similarity`, greedily from the largest entry.

    `similarity` is non-negative, has shape (fitted components, candidates), and is overwritten.
    """
    matches = np.zeros(len(similarity), np.intp)
    for _ in matches:
        row, column = np.unravel_index(similarity.argmax(), similarity.shape)
        matches[row], similarity[row], similarity[:, column] = column, -1, -1
    return matches


def _build_table(analysis: Analysis) -> StatisticTable:
    intervals = compute_bootstrap_intervals(analysis)
    components = range(intervals.variance_ratios.shape[1])
    names, remark = ["(fraction of variance)", *analysis.preprocessed.variable_names], intervals.withheld_remark
    values = np.vstack([analysis.variance_ratios[components], analysis.compute_loadings(components)])
    lower_bounds, upper_bounds = np.concatenate([intervals.variance_ratios[:, None], intervals.loadings], axis=1)
    return StatisticTable(
        {"variable": names},
        [
            f"{analysis.get_component_name(component)}{suffix}"
            for component in components
            for suffix in ("", " low", " high")
        ],
        np.stack([values, lower_bounds, upper_bounds], axis=2).reshape(len(names), -1),
        [Diagnostic("withheld-intervals", format_sentence(remark))] if remark else [],
        significant_digits=3,
    )


BOOTSTRAP_INTERVALS = Statistic(
    "intervals",
    "Bootstrap intervals",
    "95% intervals from resampled samples. The fraction of variance has none where its bias exceeds its uncertainty.",
    requires=(HasBootstrapIntervals,),
    build_table=_build_table,
)
