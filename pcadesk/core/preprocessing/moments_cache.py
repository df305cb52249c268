"""Reuses the moments of a table's raw columns between edits of its variables and of its excluded rows."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from pcadesk.core.arrays import Bools
from pcadesk.core.caching import cache_by_owner
from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.linalg.moments import Moments, iter_block_moments, merge_moments

_MAX_ENTRY_COUNT = 3
_MAX_BLOCK_VALUE_COUNT = 2_000_000  # in all the block moments of an entry; a larger entry keeps only their total


class _Entry(NamedTuple):
    row_mask: Bools
    positions: dict[int, int]  # in the moments, by column index
    moments: Moments
    block_moments: list[Moments]


@cache_by_owner
def _get_entries(_: ChunkedMatrix) -> list[_Entry]:
    """Return the matrix's cache, newest first."""
    return []


def compute_cached_moments(numbers: ChunkedMatrix, columns: list[int], row_mask: Bools, with_scatter: bool) -> Moments:
    """Like `compute_moments` for `columns` of `numbers`. Only the blocks whose rows match no entry's are read."""
    entries, data = _get_entries(numbers), numbers.select_columns(np.array(columns))
    known_moments: dict[int, Moments] = {}
    for entry in entries:
        if (entry.moments.scatter is not None) == with_scatter and entry.positions.keys() >= set(columns):
            positions, is_changed = np.array([entry.positions[index] for index in columns]), entry.row_mask != row_mask
            if not is_changed.any():
                return entry.moments.select_columns(positions)
            for index, moments in enumerate(entry.block_moments):
                if index not in known_moments and not is_changed[data.row_slices[index]].any():
                    known_moments[index] = moments.select_columns(positions)
    parts, block_moments = iter_block_moments(data, row_mask, with_scatter, known_moments), []
    if len(data.row_slices) * len(columns) * (5 + with_scatter * len(columns)) <= _MAX_BLOCK_VALUE_COUNT:
        parts = iter(block_moments := list(parts))
    moments = reduce(merge_moments, parts)
    entry = _Entry(row_mask, {index: position for position, index in enumerate(columns)}, moments, block_moments)
    entries[:] = [entry, *entries][:_MAX_ENTRY_COUNT]
    return moments
