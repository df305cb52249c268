"""Column means, variances and cross-products, accumulated block by block."""

from collections.abc import Iterator, Mapping
from functools import reduce

import numpy as np
from msgspec import Struct

from pcadesk.core.arrays import Bools, Floats, Ints
from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.parallel import map_with_progress


class Moments(Struct, frozen=True, eq=False):
    """Statistics of the non-missing values of p columns. `scatter` has shape (p, p), and the other fields (p,).

    The mean is stored as an offset from the minimum, so that a large common value causes no loss of precision.
    """

    count: Floats
    minimum: Floats
    maximum: Floats
    mean_offset: Floats
    sum_of_squares: Floats  # of the deviations from the mean
    scatter: Floats | None  # centred cross-products; valid for columns with no missing value

    @property
    def mean(self) -> Floats:
        return self.minimum + self.mean_offset

    def compute_sd(self, ddof: int = 1) -> Floats:
        """Return the standard deviations, with the divisor `count - ddof`."""
        return np.sqrt(self.sum_of_squares / np.maximum(self.count - ddof, 1))

    def select_columns(self, columns: Ints) -> Moments:
        scatter = None if self.scatter is None else self.scatter[np.ix_(columns, columns)]
        count, minimum, maximum = self.count[columns], self.minimum[columns], self.maximum[columns]
        return Moments(count, minimum, maximum, self.mean_offset[columns], self.sum_of_squares[columns], scatter)


def compute_moments(data: ChunkedMatrix, row_mask: Bools, with_scatter: bool = False) -> Moments:
    """Compute the moments of the rows of `data` in `row_mask`. A column with no value has a NaN minimum."""
    return reduce(merge_moments, iter_block_moments(data, row_mask, with_scatter, {}))


def iter_block_moments(
    data: ChunkedMatrix, row_mask: Bools, with_scatter: bool, known_moments: Mapping[int, Moments]
) -> Iterator[Moments]:
    """Yield the moments of each block's rows in `row_mask`. `known_moments` replaces those of some, by block index."""

    def measure_block(index: int) -> Moments:
        if index in known_moments:
            return known_moments[index]
        return compute_block_moments(select_rows(data.get_block(index), row_mask[data.row_slices[index]]), with_scatter)

    return map_with_progress(measure_block, range(len(data.row_slices)), "Measuring the columns")


def select_rows(block: Floats, row_mask: Bools) -> Floats:
    """Return the rows of `block` in `row_mask`, in the same memory order. Makes no copy if all are selected."""
    if row_mask.all():
        return block
    is_row_major = block.strides[1] == block.itemsize
    return block[row_mask] if is_row_major else block.T.compress(row_mask, axis=1).T


@np.errstate(over="ignore", invalid="ignore")  # the caller checks for overflow
def compute_block_moments(block: Floats, with_scatter: bool) -> Moments:
    minimum = np.fmin.reduce(block, initial=np.nan)
    maximum = np.fmax.reduce(block, initial=np.nan)
    deviations = block - minimum
    count = np.full(len(minimum), float(len(block)))
    sums = deviations.sum(axis=0)
    missing_mask = np.isnan(deviations) if np.isnan(sums).any() else None
    if missing_mask is not None:
        np.copyto(deviations, 0, where=missing_mask)
        count, sums = count - missing_mask.sum(axis=0), deviations.sum(axis=0)
    mean_offset = sums / np.maximum(count, 1)
    deviations -= mean_offset
    if missing_mask is not None:
        np.copyto(deviations, 0, where=missing_mask)
    scatter = deviations.T @ deviations if with_scatter else None
    sum_of_squares = np.einsum("ij,ij->j", deviations, deviations) if scatter is None else scatter.diagonal()
    return Moments(count, minimum, maximum, mean_offset, sum_of_squares, scatter)


@np.errstate(over="ignore", invalid="ignore")
def merge_moments(a: Moments, b: Moments) -> Moments:
    """Combine the moments of two disjoint sets of rows, by the pairwise update of Chan, Golub and LeVeque."""
    count, minimum = a.count + b.count, np.fmin(a.minimum, b.minimum)
    offset_a, offset_b = (np.where(part.count > 0, part.minimum - minimum + part.mean_offset, 0) for part in (a, b))
    weight_b = b.count / np.maximum(count, 1)
    correction = (offset_b - offset_a) * np.sqrt(a.count * weight_b)
    scatter = None
    if a.scatter is not None and b.scatter is not None:
        scatter = a.scatter + b.scatter + np.outer(correction, correction)
    mean_offset = offset_a + (offset_b - offset_a) * weight_b
    sum_of_squares = a.sum_of_squares + b.sum_of_squares + correction**2
    return Moments(count, minimum, np.fmax(a.maximum, b.maximum), mean_offset, sum_of_squares, scatter)
