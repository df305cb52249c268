"""Statistics of the non-missing values in each row of a block. Each has the shape (rows, 1)."""

import numpy as np

from pcadesk.core.arrays import Floats
from pcadesk.core.data.reduction import select_middle_values


def sum_rows(block: Floats) -> Floats:
    sums = block.sum(axis=1, keepdims=True)
    return np.nansum(block, axis=1, keepdims=True) if np.isnan(sums).any() else sums


def sum_squares(block: Floats) -> Floats:
    sums = np.einsum("ij,ij->i", block, block)[:, None]
    return sum_rows(block**2) if np.isnan(sums).any() else sums


def count_values(block: Floats) -> Floats | int:
    is_missing = np.isnan(block)
    return block.shape[1] - is_missing.sum(axis=1, keepdims=True) if is_missing.any() else block.shape[1]


def find_middle_values(values: Floats) -> tuple[Floats, Floats]:
    """Return the lower and the upper median, or NaN for an empty row. Reorders each row of `values` in place."""
    if isinstance(counts := count_values(values), int):
        values.partition(middle := counts // 2)
        upper = values[:, middle, None]
        return upper if counts % 2 else values[:, :middle].max(axis=1, keepdims=True), upper
    return select_middle_values(values, counts)


def compute_row_medians(values: Floats) -> Floats:
    """Reorders each row of `values` in place, which is fastest in C order."""
    lower, upper = find_middle_values(values)
    return (lower + upper) / 2
