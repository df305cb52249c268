"""Ward's minimum-variance linkage, in memory that is linear in the number of points."""

import numpy as np

from pcadesk.core.arrays import Floats, Ints
from pcadesk.core.clustering.distances import reduce_distances


def link_ward(points: Floats, weights: Ints) -> tuple[Ints, Floats]:
    """Return the children (m − 1, 2) and the ascending heights (m − 1,) of the merges of m distinct `points`.

    `weights` are the numbers of samples at the points. Node i is the point i, and node m + j is the merge j. Heights
    are those of R's `ward.D2`: √(2 × the increase in the within-cluster sum of squares).

    Each round merges every pair of reciprocal nearest neighbours. A merge never brings a cluster nearer to another, so
    this gives the tree of the greedy algorithm, and only a cluster whose neighbour has merged needs a new search.
    """
    count = len(points)
    centres, sizes, nodes = np.array(points, order="C"), weights.astype(float), np.arange(count)
    neighbours, is_stale = np.zeros(count, np.intp), np.ones(count, bool)
    children, heights, next_node = np.empty((count - 1, 2), np.intp), np.zeros(2 * count - 1), count
    while len(nodes) > 1:
        indices = np.arange(len(nodes))
        neighbours[is_stale] = _find_neighbours(centres, sizes, indices[is_stale])
        first = indices[(neighbours[neighbours] == indices) & (indices < neighbours)]
        if not len(first):  # tied distances can form a cycle of neighbours
            first = _compute_heights(centres, sizes, indices, neighbours).argmin(keepdims=True)
        second, new_nodes = neighbours[first], np.arange(next_node, next_node + len(first))
        children[new_nodes - count] = pairs = np.column_stack([nodes[first], nodes[second]])
        heights[new_nodes] = np.maximum(_compute_heights(centres, sizes, first, second), heights[pairs].max(axis=1))
        sizes[first] += sizes[second]
        centres[first] += (centres[second] - centres[first]) * (sizes[second] / sizes[first])[:, None]
        nodes[first], next_node = new_nodes, next_node + len(first)
        is_merged, is_kept = np.zeros(len(nodes), bool), np.ones(len(nodes), bool)
        is_merged[first] = is_merged[second] = True
        is_kept[second] = False
        is_stale, neighbours = is_merged[neighbours][is_kept], (is_kept.cumsum() - 1)[neighbours[is_kept]]
        centres, sizes, nodes = centres[is_kept], sizes[is_kept], nodes[is_kept]
    order = np.argsort(heights, kind="stable")
    return np.argsort(order)[children[order[count:] - count]], heights[order[count:]]


def _compute_heights(centres: Floats, sizes: Floats, first: Ints, second: Ints) -> Floats:
    squared_distances = np.square(centres[first] - centres[second]).sum(axis=1)
    return np.sqrt(2 * squared_distances / (1 / sizes[first] + 1 / sizes[second]))


def _find_neighbours(centres: Floats, sizes: Floats, indices: Ints) -> Ints:
    """Return the cluster that each of the clusters at `indices` would merge with at the least height."""
    inverse_sizes, order = 1 / sizes, np.argsort(sizes[indices], kind="stable")
    indices = indices[order]  # so that the rows of most blocks have one size, and share their factors

    def find_block_minima(block: Floats, row_slice: slice) -> Ints:
        rows = indices[row_slice]
        has_one_size = sizes[rows[0]] == sizes[rows[-1]]
        block *= 1 / (inverse_sizes[rows[:1] if has_one_size else rows, None] + inverse_sizes)
        block[np.arange(len(rows)), rows] = np.inf
        return block.argmin(axis=1)

    return reduce_distances(centres[indices], centres, find_block_minima)[np.argsort(order)]
