"""The clusters of an analysis: Ward's method on its retained scores, as they are written to scores.csv."""

from copy import replace
from typing import Any

import numpy as np
from msgspec import Struct

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import Floats, Ints
from pcadesk.core.caching import cache_by_owner
from pcadesk.core.clustering.distances import compute_centres, find_nearest_targets
from pcadesk.core.clustering.silhouette import compute_mean_silhouettes
from pcadesk.core.clustering.tree import Tree, build_tree, centre_points
from pcadesk.core.data import arrow
from pcadesk.core.data.table import Column, GroupOrigin, Role, Table, make_unique_names
from pcadesk.core.messages import InputError
from pcadesk.core.methods.fit import Fit
from pcadesk.core.settings import AUTOMATIC_CLUSTER_COUNT, build_cluster_edit

CLUSTER_COLUMN_NAME = "Cluster"
_ALTERNATIVE_COLUMN_NAME = "Cluster (Ward)"


class ClusterModel(Struct, frozen=True, eq=False):
    """What assigns a row that was not clustered. `model.json` stores it."""

    column_name: str
    centres: Floats  # (clusters, k), in the final scores

    def assign_rows(self, scores: Floats) -> Ints:
        """Return the index of the nearest centre to each row of `scores`, or -1 for a row without scores."""
        codes, has_scores = np.full(len(scores), -1), ~np.isnan(scores).any(axis=1)
        if has_scores.any():
            origin = np.median(self.centres, axis=0)
            codes[has_scores] = find_nearest_targets(scores[has_scores] - origin, self.centres - origin)
        return codes

    def annotate_table(self, table: Table, codes: Ints) -> Table:
        """Return `table` with an annotation of the cluster numbers, which is empty where `codes` is -1."""
        names = arrow.from_strings(["", *map(str, range(1, len(self.centres) + 1))])
        text = arrow.take_rows(names, codes + 1)
        name = _choose_column_name(table, self.column_name)
        column = Column(name, Role.ANNOTATION, text=text, origin=GroupOrigin.CLUSTERING)
        return replace(table, columns=(*table.columns, column))


class Clusters(Struct, frozen=True, eq=False):
    model: ClusterModel
    codes: Ints  # for each row of the table: its cluster from 0, or -1 if it has no scores
    sizes: Ints  # of the clusters, without the excluded rows
    table: Table  # of the analysis, with `column` appended

    @property
    def count(self) -> int:
        return len(self.sizes)

    @property
    def column(self) -> Column:
        return self.table.columns[-1]


def _choose_column_name(table: Table, name: str) -> str:
    """Return `name`, unless a column of `table` has it. That column keeps its name, to which settings refer."""
    existing_names = list({*table.columns_by_name, *table.display_names.values()})
    return make_unique_names([_ALTERNATIVE_COLUMN_NAME], existing_names)[0] if name in existing_names else name


def is_cluster_name(name: str) -> bool:
    """Return whether the annotation of the clusters can have `name`."""
    return name == CLUSTER_COLUMN_NAME or name.startswith(_ALTERNATIVE_COLUMN_NAME)


def list_clustered_rows(analysis: Analysis) -> Ints:
    """Return the rows that are not excluded and have scores, with those that a robust or kernel fit only projects."""
    return np.flatnonzero(analysis.fit.input_data.fitted_mask)


def _compute_points(analysis: Analysis) -> Floats:
    return centre_points(analysis.compute_scores(range(analysis.retained_count), list_clustered_rows(analysis)))


@cache_by_owner
def _get_score_cache(_fit: Fit, _transform: bytes) -> dict[str, Any]:
    return {}


def _get_cache(analysis: Analysis) -> dict[str, Any]:
    """Return a cache that analyses share if their scores differ only in sign, so that a new cut reuses the tree."""
    transform = analysis.build_score_transform(range(analysis.retained_count))[1]
    return _get_score_cache(analysis.fit, np.abs(transform).tobytes())


def compute_tree(analysis: Analysis) -> Tree:
    """Return the tree whose points are the rows of `list_clustered_rows`. Cached."""
    if "tree" not in (cache := _get_cache(analysis)):
        cache["tree"] = build_tree(_compute_points(analysis))
    return cache["tree"]


def compute_silhouettes(analysis: Analysis) -> dict[int, float]:
    """Return the mean silhouette width by the number of clusters. Cached."""
    if "silhouettes" not in (cache := _get_cache(analysis)):
        cache["silhouettes"] = compute_mean_silhouettes(_compute_points(analysis), compute_tree(analysis))
    return cache["silhouettes"]


@cache_by_owner
def compute_clusters(analysis: Analysis) -> Clusters | None:
    """Return the clusters that the settings ask for, if any. An excluded row gets that of the nearest centre."""
    if (requested := analysis.settings.clusters.count) is None:
        return None
    tree, rows = compute_tree(analysis), list_clustered_rows(analysis)
    if requested == AUTOMATIC_CLUSTER_COUNT:
        silhouettes = compute_silhouettes(analysis)
        count = max(silhouettes, key=silhouettes.__getitem__, default=1)
    else:
        count = min(int(requested), tree.leaf_count)
    scores, codes = analysis.compute_scores(range(analysis.retained_count)), np.full(analysis.table.row_count, -1)
    codes[rows] = tree.compute_cut_codes(count)
    name = _choose_column_name(analysis.table, CLUSTER_COLUMN_NAME)
    model = ClusterModel(name, compute_centres(scores[rows], codes[rows]))
    codes[codes < 0] = model.assign_rows(scores[codes < 0])
    return Clusters(model, codes, np.bincount(codes[rows]), model.annotate_table(analysis.table, codes))


def require_clusters(analysis: Analysis) -> Clusters:
    if not (clusters := compute_clusters(analysis)):
        raise InputError("The samples are not divided into clusters.", build_cluster_edit(AUTOMATIC_CLUSTER_COUNT))
    return clusters


def get_annotated_table(analysis: Analysis) -> Table:
    """Return the analysed table, with the annotation of the clusters if there are any."""
    return clusters.table if (clusters := compute_clusters(analysis)) else analysis.table
