"""The descriptions of the clusters, shortened for the report."""

from copy import replace

import numpy as np

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import find_top_indices
from pcadesk.core.clustering.clusters import compute_clusters
from pcadesk.core.data import arrow
from pcadesk.core.statistics.cluster_description import CLUSTER_LEVELS, CLUSTER_VARIABLES
from pcadesk.model.results.lazy_table import LazyTable
from pcadesk.model.results.tables import TABLES

MAX_ROWS_PER_CLUSTER = 8


def build_cluster_summaries(analysis: Analysis) -> list[LazyTable]:
    """Return the variables and the levels with the largest |v-test| in each cluster, if there are any."""
    names = (CLUSTER_VARIABLES.name, CLUSTER_LEVELS.name) if compute_clusters(analysis) else ()
    tables = (TABLES[name].build(analysis) for name in names)
    return [_select_strongest_rows(table) for table in tables if len(table.row_indices)]


def _select_strongest_rows(table: LazyTable) -> LazyTable:
    cells = dict(zip(table.column_names, table.read_cells(), strict=True))
    numbers, magnitudes = arrow.to_numpy(cells["cluster"].cast("int64")), np.abs(cells["v_test"])
    groups = np.split(table.row_indices, np.flatnonzero(np.diff(numbers)) + 1)
    rows = np.sort(np.concatenate([rows[find_top_indices(magnitudes[rows], MAX_ROWS_PER_CLUSTER)] for rows in groups]))
    suffix = f": the {MAX_ROWS_PER_CLUSTER} strongest of each" * (len(rows) < len(table.row_indices))
    return replace(table, title=table.title + suffix, row_indices=rows)
