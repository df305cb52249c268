"""What characterises each cluster, as FactoMineR's `catdes` gives it for HCPC.

The clusters were formed from these variables, so the p-values rank them and test nothing.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import Floats, Ints
from pcadesk.core.clustering.clusters import compute_silhouettes, list_clustered_rows, require_clusters
from pcadesk.core.data.groups import Groups, get_groups
from pcadesk.core.data.table import Column, Role, RoleReason
from pcadesk.core.parallel import iter_with_progress
from pcadesk.core.statistics.statistic import Statistic, StatisticTable

MIN_V_TEST = 1.959963984540054  # a two-sided p of 0.05
MAX_ANNOTATION_COUNT = 50
_BOOKKEEPING_REASONS = (RoleReason.COUNTER, RoleReason.IDENTIFIER, RoleReason.BOOKKEEPING, RoleReason.DATE)
_VARIABLE_HEADINGS = ["v_test", "mean_in_cluster", "overall_mean", "sd_in_cluster", "overall_sd"]
_LEVEL_HEADINGS = ["v_test", "percent_of_level", "percent_of_cluster", "percent_overall"]


def _get_codes(analysis: Analysis) -> tuple[Ints, int]:
    """Return the cluster of each row of the table, which is -1 unless it was clustered, and the number of clusters."""
    clusters = require_clusters(analysis)
    return np.where(analysis.fit.input_data.fitted_mask, clusters.codes, -1), clusters.count


def _list_annotations(analysis: Analysis) -> list[Column]:
    """Return every categorical variable, and the first other annotations that describe the samples."""
    table = analysis.table
    others = [
        column
        for column in table.annotations
        if column.role is not Role.LABEL
        and column.reason not in _BOOKKEEPING_REASONS
        and column.name not in table.category_names
    ]
    variables = [column for column in table.annotations if column.name in table.category_names]
    return [*variables, *others[:MAX_ANNOTATION_COUNT]]


def _sum_by_cluster(deviations: Floats, codes: Ints, count: int) -> Floats:
    """Return the counts, sums and sums of squares (3, count, columns) of `deviations`, without NaN and the code -1."""
    sums = np.zeros((3, count, deviations.shape[1]))
    for code in range(count):
        rows = deviations[codes == code]
        is_missing = np.isnan(rows)
        rows[is_missing] = 0
        sums[:, code] = len(rows) - is_missing.sum(axis=0), rows.sum(axis=0), np.einsum("ij,ij->j", rows, rows)
    return sums


def _compare_means(sums: Floats, origin: Floats) -> Floats:
    """Return the _VARIABLE_HEADINGS (clusters, columns, 5) from `_sum_by_cluster` of the deviations from `origin`."""

    def compute_mean_and_sd(sums: Floats) -> tuple[Floats, Floats]:
        mean = sums[1] / sums[0]
        return mean, np.sqrt(np.maximum(sums[2] / sums[0] - mean**2, 0))

    sizes, total = sums[0], sums[0].sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):  # a constant annotation, or one that a cluster lacks
        (mean, sd), (overall_mean, overall_sd) = compute_mean_and_sd(sums), compute_mean_and_sd(sums.sum(axis=1))
        v_test = (mean - overall_mean) / overall_sd / np.sqrt((total - sizes) / (total - 1) / sizes)
    return np.stack(np.broadcast_arrays(v_test, mean + origin, overall_mean + origin, sd, overall_sd), axis=-1)


def _build_table(names: dict[str, list[str]], headings: list[str], values: Floats) -> StatisticTable:
    """Tabulate the entries of `values` (clusters, items, headings) with p ≤ 0.05, by cluster and descending v-test.

    `names` has the text columns, each with a cell for every item.
    """
    codes, items = np.nonzero(np.abs(values[..., 0]) >= MIN_V_TEST)
    order = np.lexsort((-values[codes, items, 0], codes))
    codes, items = codes[order], items[order]
    p_values = [math.erfc(abs(v_test) / math.sqrt(2)) for v_test in values[codes, items, 0].tolist()]
    text_columns = {"cluster": [str(code + 1) for code in codes.tolist()]}
    text_columns |= {heading: [cells[item] for item in items.tolist()] for heading, cells in names.items()}
    values = np.column_stack([values[codes, items], p_values])
    return StatisticTable(text_columns, [*headings, "p"], values, significant_digits=4)


def _build_variable_table(analysis: Analysis) -> StatisticTable:
    """Compare the preprocessed, unscaled variables and the numeric annotations. SDs have the divisor n."""
    (codes, count), data = _get_codes(analysis), analysis.fit.input_data
    numbers, origin = data.data.select_columns(np.arange(data.numeric_count)), data.moments.mean[: data.numeric_count]
    block_sums = numbers.map_blocks(
        lambda block, row_slice: _sum_by_cluster(block - origin, codes[row_slice], count), "Describing clusters"
    )
    parts, names = [_compare_means(sum(block_sums), origin)], data.variable_names[: data.numeric_count]
    for column in iter_with_progress(_list_annotations(analysis), "Describing clusters"):
        if column.is_quantity and column.name not in analysis.table.category_names:
            values = analysis.table.get_values(column)[:, None]
            if len(observed := values[(codes >= 0) & ~np.isnan(values[:, 0])]):
                median = np.median(observed, axis=0)
                parts.append(_compare_means(_sum_by_cluster(values - median, codes, count), median))
                names.append(column.name)
    return _build_table({"variable": names}, _VARIABLE_HEADINGS, np.concatenate(parts, axis=1))


def _compute_level_v_tests(counts: Ints) -> Floats:
    """Return the normal quantile of the hypergeometric mid-p of each cell of the contingency table `counts`."""
    from scipy.special import gammaln, ndtri_exp

    total, v_tests = counts.sum(), np.zeros(counts.shape)
    level_sizes = counts.sum(axis=0)[:, None]

    def compute_log_binomial(n: Any, k: Any) -> Floats:
        return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)  # −∞ unless 0 ≤ k ≤ n

    for code, observed in enumerate(counts[..., None]):
        size = observed.sum()
        direction = np.where(observed * total > level_sizes * size, 1, -1)
        tail = observed + direction * np.arange(50 + 5 * math.isqrt(size))  # over 10 SDs
        log_terms = compute_log_binomial(level_sizes, tail) + compute_log_binomial(total - level_sizes, size - tail)
        log_terms[:, 0] -= math.log(2)
        log_p = np.logaddexp.reduce(log_terms, axis=1) - compute_log_binomial(total, size)
        v_tests[code] = -direction[:, 0] * ndtri_exp(log_p)
    return v_tests


def _iter_groupings(analysis: Analysis) -> Iterator[tuple[str, Groups]]:
    table = analysis.table
    for column in iter_with_progress(_list_annotations(analysis), "Describing clusters"):
        if (not column.is_quantity or column.name in table.category_names) and (groups := get_groups(table, column)):
            yield column.name, groups


def _build_level_table(analysis: Analysis) -> StatisticTable:
    """A missing value counts as a level, which is listed with an empty name."""
    (codes, count), rows = _get_codes(analysis), list_clustered_rows(analysis)
    parts, names = [np.empty((count, 0, len(_LEVEL_HEADINGS)))], {"variable": list[str](), "level": list[str]()}
    for name, groups in _iter_groupings(analysis):
        width = len(groups.sizes)
        counts = np.bincount(codes[rows] * width + groups.codes[rows] + 1, minlength=count * width).reshape(count, -1)
        counts = counts[:, levels := np.flatnonzero(counts.any(axis=0))]
        fractions = counts / counts.sum(axis=0), counts / counts.sum(axis=1)[:, None], counts.sum(axis=0) / len(rows)
        columns = np.broadcast_arrays(_compute_level_v_tests(counts), *(100 * fraction for fraction in fractions))
        parts.append(np.stack(columns, axis=-1))
        names["variable"] += [name] * len(levels)
        names["level"] += [groups.names[level - 1] if level else "" for level in levels.tolist()]
    return _build_table(names, _LEVEL_HEADINGS, np.concatenate(parts, axis=1))


def _build_silhouette_table(analysis: Analysis) -> StatisticTable:
    require_clusters(analysis)
    silhouettes = compute_silhouettes(analysis)
    values = np.array(list(silhouettes.values()))[:, None]
    return StatisticTable({"clusters": list(map(str, silhouettes))}, ["mean_silhouette"], values)


CLUSTER_VARIABLES = Statistic(
    "cluster-variables",
    "Variables by cluster",
    "Cluster means that differ from the overall mean. The clusters come from these data, so p only ranks them.",
    build_table=_build_variable_table,
)
CLUSTER_LEVELS = Statistic(
    "cluster-levels",
    "Categories by cluster",
    "The levels of categorical variables and annotations that are unusually common or rare in a cluster "
    "(|v-test| ≥ 1.96).",
    build_table=_build_level_table,
)
SILHOUETTES = Statistic(
    "silhouettes",
    "Silhouette widths",
    "The mean silhouette width for each number of clusters. Above 0.5 they are distinct; below 0.25 they are not.",
    build_table=_build_silhouette_table,
)
CLUSTER_STATISTICS = (CLUSTER_VARIABLES, CLUSTER_LEVELS, SILHOUETTES)
