"""Array type aliases, and helpers that select indices."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[Any]  # float64
Ints: TypeAlias = NDArray[np.intp]
Bools: TypeAlias = NDArray[np.bool_]

EPSILON = float(np.finfo(np.float64).eps)
NO_ROWS: Ints = np.empty(0, np.intp)


def sample_indices(indices: Ints, max_count: int) -> Ints:
    """Return a sorted random sample of `max_count` of `indices`, or all of them if there are no more.

    The seed is fixed, so every run gives the same sample.
    """
    if len(indices) <= max_count:
        return indices
    return np.sort(np.random.default_rng(0).choice(indices, max_count, replace=False))


def sort_by_component(loadings: Floats) -> Ints:
    """Return the row indices of `loadings` (p, k), by the column of their largest magnitude, then descending."""
    magnitudes = np.abs(loadings)
    return np.lexsort((-magnitudes.max(axis=1), magnitudes.argmax(axis=1)))


def find_top_indices(values: Floats, count: int) -> Ints:
    """Return the indices of the `count` largest `values`, in descending order of value. NaN sorts last."""
    candidates = np.argpartition(-values, count)[:count] if count < len(values) else np.arange(len(values))
    return candidates[np.lexsort((candidates, -values[candidates]))]
