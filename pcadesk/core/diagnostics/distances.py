"""Hotelling's T² and the Q residual of each row, with their control limits."""

from copy import replace
from functools import cached_property

import numpy as np
from msgspec import Struct

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import NO_ROWS, Bools, Floats, Ints
from pcadesk.core.caching import cache_by_owner
from pcadesk.core.diagnostics.residuals import DistanceName, compute_contributions, compute_t2_and_q
from pcadesk.core.linalg import limits
from pcadesk.core.linalg.limits import Limits
from pcadesk.core.methods.capabilities import HasDistances
from pcadesk.core.methods.classical import LinearModel
from pcadesk.core.preprocessing.local_rows import LocalRows
from pcadesk.core.preprocessing.scaling import Standardiser
from pcadesk.core.projection import ProjectedRows, build_projection


class Distances(Struct, frozen=True, eq=False, dict=True):
    """`t2` and `q` have shape (table rows,), and are NaN for a row without scores."""

    t2: Floats
    q: Floats
    display_limits: Limits  # at `LimitSettings.level`
    outlier_limits: Limits  # at `LimitSettings.outlier_level`
    projected_rows: Ints = NO_ROWS  # rows that have scores but were not fitted
    projected_outlier_limits: Limits | None = None  # the outlier limits of `projected_rows`

    @cached_property
    def limit_ratios(self) -> Floats:
        """For each row, max(T² / T² limit, Q / Q limit) at the outlier level. NaN if the row has no scores."""
        ratios = _compute_limit_ratios(self.t2, self.q, self.outlier_limits)
        if self.projected_outlier_limits:
            rows = self.projected_rows
            ratios[rows] = _compute_limit_ratios(self.t2[rows], self.q[rows], self.projected_outlier_limits)
        return ratios

    @cached_property
    def is_outlier(self) -> Bools:
        return self.limit_ratios > 1

    def find_extreme_row(self, is_candidate: Bools) -> Ints:
        """Return the index of the candidate with the largest limit ratio, or an empty array if none has scores."""
        ratios = np.nan_to_num(np.where(is_candidate, self.limit_ratios, -1), nan=-1)
        return np.array([ratios.argmax()] if ratios.max() >= 0 else [], np.intp)


def _compute_limit_ratios(t2: Floats, q: Floats, upper_limits: Limits) -> Floats:
    return np.maximum(t2 / (upper_limits.t2 or np.inf), q / (upper_limits.q or np.inf))


class DistanceModel(Struct, frozen=True, eq=False):
    """What the distances of the analysed rows follow from. It holds no rows, so a cluster sends it to its workers."""

    standardiser: Standardiser
    vectors: Floats
    variances: Floats
    retains_all_components: bool
    display_limits: Limits
    outlier_limits: Limits

    def measure_rows(self, rows: LocalRows) -> Distances:
        """Return the distances of `rows`, fitted or not, without `projected_outlier_limits`."""
        t2, q = compute_t2_and_q(rows.data, self.standardiser, self.vectors, self.variances)
        if self.retains_all_components:
            q[rows.fitted_mask] = 0  # the residuals of the fitted rows are only rounding error
        projected_rows = np.flatnonzero(~rows.fitted_mask & ~np.isnan(t2))
        return Distances(t2, q, self.display_limits, self.outlier_limits, projected_rows)


@cache_by_owner
def compute_distances(analysis: Analysis) -> Distances:
    """Compute the distances of every row of the analysed table."""
    distances = build_distance_model(analysis).measure_rows(analysis.fit.z.local_rows)
    if not len(distances.projected_rows):
        return distances
    return replace(distances, projected_outlier_limits=compute_projected_outlier_limits(analysis))


def compute_projected_outlier_limits(analysis: Analysis) -> Limits:
    """Return the limits for excluded rows, and rows with zero weight in a robust fit, which are those of new rows."""
    return build_projection(analysis).compute_limits(analysis.settings.limits.outlier_level)


def build_distance_model(analysis: Analysis) -> DistanceModel:
    """`linalg.limits` has the formulas of the limits."""
    analysis.require_capability(HasDistances, "A sample's distance from the components")
    spectrum, settings = analysis.spectrum, analysis.settings.limits
    (n, p), k, batch_count = analysis.fit.z.shape, analysis.retained_count, analysis.preprocessed.batch_count
    discarded_variances, is_wide = analysis.fit.compute_all_variances()[k:], p > n / 2 and k < n - batch_count - 1
    display_limits, outlier_limits = (
        Limits(
            limits.compute_fitted_t2_limit(n, k, level, batch_count),
            limits.compute_wide_q_limit(discarded_variances, n, k, level, batch_count)
            if is_wide
            else limits.compute_fitted_q_limit(discarded_variances, level),
        )
        for level in (settings.level, settings.outlier_level)
    )
    return DistanceModel(
        analysis.fit.z.standardiser,
        spectrum.vectors[:, :k],
        spectrum.variances[:k],
        analysis.retains_all_components,
        display_limits,
        outlier_limits,
    )


@cache_by_owner
def compute_projected_distances(projected: ProjectedRows) -> Distances | None:
    """Compute the distances of new rows, with the limits of new rows. Return None if the method has no distances."""
    projection, model = projected.projection, projected.projection.model
    if not projection.method.supports(HasDistances):
        return None
    assert isinstance(model, LinearModel), f"HasDistances requires a LinearModel, got {type(model).__name__}"
    t2, q = compute_t2_and_q(projected.data, projection.standardiser, model.vectors, projection.variances)
    levels = projection.limit_settings.level, projection.limit_settings.outlier_level
    display_limits, outlier_limits = map(projection.compute_limits, levels)
    return Distances(t2, q, display_limits, outlier_limits)


def compute_projected_contributions(distance: DistanceName, projected: ProjectedRows, rows: Ints) -> Floats:
    """Return each variable's contribution to the `distance` of the new `rows`, shape (rows, p)."""
    projection, model = projected.projection, projected.projection.model
    projection.method.require_capability(HasDistances, "A sample's distance from the components")
    assert isinstance(model, LinearModel), f"HasDistances requires a LinearModel, got {type(model).__name__}"
    z = projection.standardiser.transform(projected.data.take_rows(rows))
    return compute_contributions(distance, z, model.vectors, projection.variances)
