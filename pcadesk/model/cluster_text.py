"""The notes, the sentences of the methods paragraph and the entry of `summary.json` about the clusters."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pcadesk.core.analysis import Analysis
from pcadesk.core.clustering.clusters import (
    CLUSTER_COLUMN_NAME,
    Clusters,
    compute_clusters,
    compute_silhouettes,
    compute_tree,
)
from pcadesk.core.clustering.silhouette import MAX_STRATUM_SIZE
from pcadesk.core.clustering.tree import MAX_WARD_ROW_COUNT
from pcadesk.core.edits import Edit
from pcadesk.core.formatting import format_count, format_list, format_subject, quote_text, select_plural
from pcadesk.core.messages import Diagnostic, truncate_rows
from pcadesk.core.preprocessing.exclusion import build_exclusion_change
from pcadesk.core.settings import AUTOMATIC_CLUSTER_COUNT, build_cluster_edit

MAX_WEAK_SILHOUETTE = 0.25  # Kaufman and Rousseeuw's "no substantial structure"
_MIN_OUTLIER_TABLE_SIZE = 20  # among fewer samples, a cluster of one is no surprise
_ASSIGNMENT_PHRASE = "assigned to the cluster with the nearest centre"


def _get_chosen_silhouette(analysis: Analysis, clusters: Clusters) -> float | None:
    """Return the mean silhouette width if it chose the number of clusters."""
    is_automatic = analysis.settings.clusters.count == AUTOMATIC_CLUSTER_COUNT
    return compute_silhouettes(analysis).get(clusters.count) if is_automatic else None


def _format_sizes(clusters: Clusters) -> str:
    sizes = clusters.sizes.tolist()
    text = format_list([f"{size:,}" for size in sizes], 10) if len(sizes) <= 10 else f"{min(sizes):,} to {max(sizes):,}"
    return f"{format_count(clusters.count, 'cluster')} of {text} samples"


def _count_assigned_rows(clusters: Clusters) -> int:
    """Count the excluded rows that have a cluster."""
    return int((clusters.codes >= 0).sum() - clusters.sizes.sum())


def _describe_single_samples(analysis: Analysis, clusters: Clusters) -> Iterator[Diagnostic]:
    """The silhouette favours a cut that isolates an outlier, which can hide the clusters of the other samples."""
    table, is_single = analysis.table, analysis.fit.input_data.fitted_mask & (clusters.sizes == 1)[clusters.codes]
    if count := len(rows := np.flatnonzero(is_single)):
        text = (
            f"{table.format_row_list(rows)} {select_plural(count, 'forms', 'each form')} a cluster of one sample. An "
            "outlier can hide the clusters of the other samples."
        )
        change = build_exclusion_change(table, analysis.settings.preprocessing, rows)
        edit = Edit(f"Exclude {select_plural(count, 'it', 'them')}", change)
        yield Diagnostic("single-sample-cluster", text, edit, rows=truncate_rows(rows), is_warning=True)


def list_cluster_diagnostics(analysis: Analysis) -> Iterator[Diagnostic]:
    if not (clusters := compute_clusters(analysis)):
        return
    tree, requested = compute_tree(analysis), str(analysis.settings.clusters.count)
    sentences = [f"Ward's method divides the kept scores into {_format_sizes(clusters)}."]
    if (silhouette := _get_chosen_silhouette(analysis, clusters)) is not None:
        sentences.append(f"That number has the largest mean silhouette width, {silhouette:.2f}.")
    if count := _count_assigned_rows(clusters):
        sentences.append(f"{format_count(count, 'excluded sample')} {select_plural(count)} {_ASSIGNMENT_PHRASE}.")
    yield Diagnostic("clusters", " ".join(sentences), build_cluster_edit(None))
    if tree.has_k_means_leaves:
        text = (
            f"There are more than {MAX_WARD_ROW_COUNT:,} samples, so they are first reduced to {tree.leaf_count:,} "
            "k-means centres, and Ward's method clusters those, weighted by their sizes."
        )
        yield Diagnostic("k-means", text)
    if silhouette is not None and silhouette <= MAX_WEAK_SILHOUETTE:
        text = (
            f"A mean silhouette width of {MAX_WEAK_SILHOUETTE} or less suggests that the samples form no distinct "
            "clusters. Ward's method divides them regardless."
        )
        yield Diagnostic("weak-clusters", text, is_warning=True)
    if silhouette is not None and clusters.sizes.sum() >= _MIN_OUTLIER_TABLE_SIZE:
        yield from _describe_single_samples(analysis, clusters)
    if requested.isdecimal() and clusters.count < int(requested):
        text = f"The kept scores have only {clusters.count} distinct points, so there cannot be {requested} clusters."
        yield Diagnostic("cluster-count", text, is_warning=True)
    if (name := clusters.column.name) != CLUSTER_COLUMN_NAME:
        text = f"The table has its own {quote_text(CLUSTER_COLUMN_NAME)}, so these clusters are {quote_text(name)}."
        yield Diagnostic("cluster-name", text, is_warning=True)


def describe_clusters(analysis: Analysis) -> Iterator[str]:
    """Yield the sentences of the methods paragraph."""
    if not (clusters := compute_clusters(analysis)):
        return
    tree = compute_tree(analysis)
    kinds = ["rotated"] * bool(analysis.rotation) + ["standardised"] * analysis.fit.convention.has_unit_scores
    scores = f"{', '.join(kinds)} scores".lstrip()
    components = format_count(analysis.retained_count, "kept component")
    yield (
        f"Ward's hierarchical clustering (ward.D2) of the Euclidean distances between the {scores} on the "
        f"{components} gave {_format_sizes(clusters)}."
    )
    if tree.has_k_means_leaves:
        yield (
            f"Because of their number, the samples were first reduced to {tree.leaf_count:,} k-means centres, which "
            "were weighted by their sizes."
        )
    if (silhouette := _get_chosen_silhouette(analysis, clusters)) is not None:
        max_count = max(compute_silhouettes(analysis))
        sample = f", estimated from up to {MAX_STRATUM_SIZE:,} samples of each of {max_count} clusters"
        yield (
            f"Of the numbers of clusters from 2 to {max_count}, this had the largest mean silhouette width "
            f"({silhouette:.2f}{sample * tree.has_k_means_leaves})."
        )
    if count := _count_assigned_rows(clusters):
        yield f"{format_subject(count, 'excluded sample', 'The {} excluded samples')} {_ASSIGNMENT_PHRASE}."


def summarise_clusters(analysis: Analysis) -> dict[str, Any]:
    if not (clusters := compute_clusters(analysis)):
        return {}
    tree = compute_tree(analysis)
    summary = {
        "column": clusters.column.name,
        "count": clusters.count,
        "sizes": clusters.sizes.tolist(),
        "mean_silhouette": _get_chosen_silhouette(analysis, clusters),
        "k_means_centres": tree.leaf_count if tree.has_k_means_leaves else None,
    }
    return {"clusters": summary}
