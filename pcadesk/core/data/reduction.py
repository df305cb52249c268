"""The mean, median or sum of each group of a matrix's rows. Missing values are skipped."""

from collections.abc import Callable

import numpy as np

from pcadesk.core.arrays import Floats, Ints
from pcadesk.core.data.chunked_matrix import CELLS_PER_BLOCK, ChunkedMatrix
from pcadesk.core.data.partition import Partition
from pcadesk.core.data.storage import BlockStore
from pcadesk.core.parallel import map_with_progress

Reduction = Callable[[Floats], Floats]  # (columns, rows of a group, groups) -> (columns, groups); may modify its input


def _sum_present_values(values: Floats) -> tuple[Floats, Ints | int]:
    """Return the sum and the count of the values that are not missing. The sum of none is missing."""
    if not np.isnan(sums := values.sum(axis=1)).any():
        return sums, values.shape[1]
    values[is_missing := np.isnan(values)] = 0
    counts = values.shape[1] - is_missing.sum(axis=1)
    return np.where(counts, values.sum(axis=1), np.nan), np.maximum(counts, 1)


def compute_sums(values: Floats) -> Floats:
    return _sum_present_values(values)[0]


def compute_means(values: Floats) -> Floats:
    """Average the differences from each group's largest value, so that the mean of equal values is exactly that."""
    origins = np.fmax.reduce(values, axis=1)
    values -= origins[:, None]
    sums, counts = _sum_present_values(values)
    return np.asarray(origins + sums / counts)


def select_middle_values(values: Floats, counts: Ints) -> tuple[Floats, Floats]:
    """Sort `values` in place along axis 1, and return the lower and the upper median of the `counts` not missing."""
    values.sort(axis=1)  # NaN sorts last
    return np.take_along_axis(values, (counts - 1) // 2, 1), np.take_along_axis(values, counts // 2, 1)


def compute_medians(values: Floats) -> Floats:
    lower, upper = select_middle_values(values, (~np.isnan(values)).sum(axis=1, keepdims=True))
    return np.asarray(lower / 2 + upper / 2)[:, 0]


def reduce_groups(matrix: ChunkedMatrix, partition: Partition, reduce: Reduction) -> Floats:
    """Return the array (groups, columns) of `reduce` over each group. A few columns are in memory at a time."""
    order, sizes = np.argsort(partition.codes, kind="stable"), partition.sizes
    starts, by_size = sizes.cumsum() - sizes, np.argsort(sizes, kind="stable")
    # Groups of one size are reduced together. Each batch is their indices, and their rows as (size, groups).
    batches = [
        (groups, order[starts[groups] + np.arange(sizes[groups[0]])[:, None]])
        for groups in np.split(by_size, np.flatnonzero(np.diff(sizes[by_size])) + 1)
    ]
    result = BlockStore().allocate_array(partition.count, matrix.column_count)
    step = max(CELLS_PER_BLOCK // matrix.row_count, 1)

    def reduce_columns(start: int) -> None:
        values = matrix.select_columns(np.arange(start, min(start + step, matrix.column_count))).to_array().T
        for groups, rows in batches:
            result.T[start : start + step, groups if len(batches) > 1 else slice(None)] = reduce(values.take(rows, 1))

    list(map_with_progress(reduce_columns, range(0, matrix.column_count, step), "Combining the rows"))
    return result
