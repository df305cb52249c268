"""Squared Euclidean distances between two sets of points, in blocks, so that no n × n matrix is held."""

from collections.abc import Callable

import numpy as np

from pcadesk.core.arrays import Floats, Ints
from pcadesk.core.parallel import iter_with_progress, map_in_parallel

_BLOCK_CELL_COUNT = 1 << 16  # fits the processor's cache
_MIN_BLOCK_HEIGHT = 16
_BLOCKS_PER_TASK = 32


def reduce_distances(points: Floats, targets: Floats, reduce: Callable[[Floats, slice], Floats]) -> Floats:
    """Return the concatenated `reduce(block, row_slice)` over the squared distances from `points` to `targets`.

    `block` has shape (rows, len(targets)), and `reduce` may overwrite it. Its rounding error is relative to the squared
    norms, so the origin must lie among the points, and a distance near zero may be negative.
    """
    right = np.vstack([-2 * targets.T, np.ones(len(targets)), np.einsum("ij,ij->i", targets, targets)])
    height = max(_BLOCK_CELL_COUNT // len(targets), _MIN_BLOCK_HEIGHT, points.shape[1] // 2)

    def reduce_task(start: int) -> Floats:
        rows = points[start : start + height * _BLOCKS_PER_TASK]
        left = np.column_stack([rows, np.einsum("ij,ij->i", rows, rows), np.ones(len(rows))])
        buffer, results = np.empty((min(height, len(rows)), len(targets))), []
        for offset in range(0, len(rows), height):
            block = left[offset : offset + height]
            row_slice = slice(start + offset, start + offset + len(block))
            results.append(reduce(np.matmul(block, right, out=buffer[: len(block)]), row_slice))
        return np.concatenate(results)

    starts = range(0, len(points), height * _BLOCKS_PER_TASK)
    # Even a single task goes to the pool, where BLAS has one thread: its threads only slow products this small.
    return np.concatenate(list(map_in_parallel(reduce_task, iter_with_progress(starts, "Clustering"))))


def find_nearest_targets(points: Floats, targets: Floats) -> Ints:
    """Return the index of the nearest of `targets` to each of `points`."""
    return reduce_distances(points, targets, lambda block, _: block.argmin(axis=1))


def compute_centres(points: Floats, codes: Ints) -> Floats:
    """Return the mean of the `points` with each code. No code from 0 to the largest may be unused."""
    return np.column_stack([np.bincount(codes, column) for column in points.T]) / np.bincount(codes)[:, None]
