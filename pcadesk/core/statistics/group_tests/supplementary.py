"""The fit of annotations to the scores, as by `vegan::envfit`: a direction for a number, and centroids for groups."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import Bools, Floats
from pcadesk.core.caching import cache_by_owner
from pcadesk.core.data.table import Column, RoleReason
from pcadesk.core.messages import InputError
from pcadesk.core.parallel import iter_with_progress
from pcadesk.core.statistics.association import MAX_ANNOTATION_COUNT, compute_f_test_p
from pcadesk.core.statistics.group_tests.group_test import build_grouping
from pcadesk.core.statistics.group_tests.permanova import Permanova
from pcadesk.core.statistics.group_tests.permutation import (
    MAX_UNBUNDLED_ROW_COUNT,
    MIN_P_VALUE,
    PERMUTATION_COUNT,
    GroupedRows,
    compute_p_value,
)

MAX_LEVEL_COUNT = 30  # an annotation with more groups is not fitted
# A numeric annotation with one of these reasons is no measurement.
_UNFITTED_REASONS = (
    *(RoleReason.COUNTER, RoleReason.IDENTIFIER, RoleReason.BOOKKEEPING, RoleReason.UNCERTAINTY),
    *(RoleReason.SETTING, RoleReason.OTHER_FAMILY, RoleReason.SUMMARY),
)
_PROGRESS_MESSAGE = "Fitting the annotations"


@dataclass(frozen=True, eq=False)
class SupplementaryFit:
    column: Column
    group_names: list[str]  # empty for a number
    coordinates: Floats  # (groups, m) centroids, or (1, m) for a number: the unit vector along which it rises fastest
    r_squared: float
    p: float


@cache_by_owner
def fit_supplementary_variables(analysis: Analysis, components: tuple[int, ...]) -> list[SupplementaryFit]:
    """Fit each annotation to the scores on the m `components`, in the non-excluded rows in which it has a value."""
    table, is_fitted = analysis.table, analysis.fit.input_data.fitted_mask
    columns = [column for column in table.annotations if column.name not in table.category_names][:MAX_ANNOTATION_COUNT]
    scores, fits = analysis.compute_scores(components), list[SupplementaryFit]()
    numbers: dict[bytes, tuple[Bools, list[Column]]] = {}  # those with the same missing rows share permutations
    for column in iter_with_progress(columns, _PROGRESS_MESSAGE):
        if not column.is_quantity or column.reason is RoleReason.IDENTIFIER:
            with suppress(InputError):  # its groups cannot be tested
                fits += _fit_groups(analysis, column, scores)
        elif column.reason not in _UNFITTED_REASONS:
            mask = is_fitted & np.isfinite(values := table.get_values(column))
            if np.count_nonzero(mask) > len(components) + 1 and np.ptp(values[mask]):
                numbers.setdefault(np.packbits(mask).tobytes(), (mask, []))[1].append(column)
    for mask, number_columns in numbers.values():
        fits += _fit_numbers(analysis, number_columns, mask, scores[mask])
    return sorted(fits, key=lambda fit: columns.index(fit.column))


def _fit_groups(analysis: Analysis, column: Column, scores: Floats) -> Iterator[SupplementaryFit]:
    grouping = build_grouping(analysis, column)
    if len(grouping.names) <= min(MAX_LEVEL_COUNT, 0.7 * len(grouping.rows)):
        permanova = Permanova(GroupedRows.from_array(scores[grouping.rows], grouping.codes))
        if not np.isnan((result := permanova.overall).p):
            yield SupplementaryFit(column, grouping.names, permanova.centroids, result.r_squared, result.p)


def _fit_numbers(analysis: Analysis, columns: list[Column], mask: Bools, scores: Floats) -> Iterator[SupplementaryFit]:
    """Regress the rows in `mask` of each of `columns` on `scores`. Many rows get the F test instead of permutations."""
    basis, singular_values, axes = np.linalg.svd(scores - scores.mean(axis=0), full_matrices=False)
    row_count, component_count = scores.shape
    if singular_values[-1] <= 1e-10 * singular_values[0]:
        return
    permuted_bases = _permute_rows(basis) if row_count <= MAX_UNBUNDLED_ROW_COUNT else None
    for column in iter_with_progress(columns, _PROGRESS_MESSAGE):
        values = analysis.table.get_values(column)[mask]
        values = (values - values[0]) / np.ptp(values)
        values -= values.mean()
        values /= np.linalg.norm(values)
        r_squared = min(float((projection := values @ basis) @ projection), 1)
        if permuted_bases is None:
            p = max(float(compute_f_test_p(np.array(r_squared), component_count, row_count)), MIN_P_VALUE)
        else:
            p = compute_p_value(np.append(((values @ permuted_bases) ** 2).sum(axis=1), r_squared), r_squared)
        slopes = projection / singular_values @ axes
        yield SupplementaryFit(column, [], slopes[None] / (np.linalg.norm(slopes) or 1), r_squared, p)


def _permute_rows(basis: Floats) -> Floats:
    """Return seeded permutations (PERMUTATION_COUNT, n, m) of the rows of `basis`, of shape (n, m)."""
    indices = np.tile(np.arange(len(basis)), (PERMUTATION_COUNT, 1))
    return basis.take(np.random.default_rng(0).permuted(indices, axis=1, out=indices), axis=0)
