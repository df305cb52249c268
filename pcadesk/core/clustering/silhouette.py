"""The mean silhouette width (Rousseeuw, 1987) of each cut of a tree."""

from itertools import pairwise

import numpy as np

from pcadesk.core.arrays import Floats, Ints, sample_indices
from pcadesk.core.clustering.distances import reduce_distances
from pcadesk.core.clustering.tree import Tree

MAX_AUTOMATIC_COUNT = 10
MAX_STRATUM_SIZE = 1000


def compute_mean_silhouettes(points: Floats, tree: Tree) -> dict[int, float]:
    """Return the mean silhouette width by the number of clusters, from 2 to at most MAX_AUTOMATIC_COUNT.

    The cuts are nested, so one pass sums each point's distances to the clusters of the finest. For a tree of k-means
    centres, those clusters are the strata of a weighted sample, so that a small cluster is not missed.
    """
    max_count = min(MAX_AUTOMATIC_COUNT, tree.leaf_count)
    boundaries = tree.list_boundaries(max_count)
    strata = [tree.order[start:stop] for start, stop in pairwise(boundaries)]
    if tree.has_k_means_leaves:
        strata = [sample_indices(np.sort(stratum), MAX_STRATUM_SIZE) for stratum in strata]
    sample, sample_sizes = points[np.concatenate(strata)], np.array(list(map(len, strata)))
    sample_starts, weights = sample_sizes.cumsum() - sample_sizes, np.diff(boundaries) / sample_sizes

    def sum_distances(block: Floats, row_slice: slice) -> Floats:
        np.fill_diagonal(block[:, row_slice], 0)
        return np.add.reduceat(np.sqrt(np.abs(block, out=block), out=block), sample_starts, axis=1)

    distance_sums, silhouettes = reduce_distances(sample, sample, sum_distances) * weights, {}
    for count in range(2, max_count + 1):
        cut = tree.list_boundaries(count)
        sums = np.add.reduceat(distance_sums, np.searchsorted(boundaries, cut[:-1]), axis=1)
        codes = np.repeat(np.searchsorted(cut, boundaries[:-1], "right") - 1, sample_sizes)
        widths = _compute_widths(sums, np.diff(cut), codes)
        silhouettes[count] = float(np.average(widths, weights=np.repeat(weights, sample_sizes)))
    return silhouettes


def _compute_widths(distance_sums: Floats, sizes: Ints, codes: Ints) -> Floats:
    """Return each point's width from its `distance_sums` (points, clusters). A cluster's only point gets 0."""
    own_cells, means = (np.arange(len(codes)), codes), distance_sums / sizes
    within = distance_sums[own_cells] / np.maximum(sizes[codes] - 1, 1)
    means[own_cells] = np.inf
    between = means.min(axis=1)
    divisors = np.maximum(within, between)
    return np.divide(between - within, divisors, out=np.zeros(len(codes)), where=(sizes[codes] > 1) & (divisors > 0))
