"""The centred and scaled matrix Z of the fitted rows, in the forms that the solvers need."""

from functools import cached_property, partial

import numpy as np
from msgspec import Struct

from pcadesk.core.arrays import Bools, Floats
from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.data.storage import BlockStore, StoredBlock, memory_budget
from pcadesk.core.linalg.lanczos import compute_eigenpairs
from pcadesk.core.linalg.moments import Moments, select_rows
from pcadesk.core.parallel import map_with_progress
from pcadesk.core.preprocessing.local_rows import LocalRows, get_local_rows
from pcadesk.core.preprocessing.row_source import RowSource
from pcadesk.core.preprocessing.scaling import Standardiser

# In standard deviations. Values up to this magnitude lose at most 2 of 16 digits if they are centred after multiplying.
_MAX_UNSHIFTED_MAGNITUDE = 100
_CACHED_ROW_COUNT = 64  # so many rows of a wide block are still in the CPU cache for their second product


class ScaledMatrix(Struct, frozen=True, eq=False, dict=True):
    """Z, of shape (n, p), which is materialised only by `array`. `source` and `moments` are unscaled."""

    source: RowSource
    moments: Moments
    standardiser: Standardiser
    category_count: int = 0  # of the categorical variables, each of whose indicators sum to 1

    @property
    def local_rows(self) -> LocalRows:
        return get_local_rows(self.source)

    @property
    def data(self) -> ChunkedMatrix:
        return self.local_rows.data

    @property
    def fitted_mask(self) -> Bools:
        return self.local_rows.fitted_mask

    @cached_property
    def shape(self) -> tuple[int, int]:
        return self.source.fitted_row_count, len(self.moments.count)

    @property
    def dimension_count(self) -> int:
        """The number of columns that are free to vary."""
        return self.shape[1] - self.category_count

    @property
    def max_component_count(self) -> int:
        return min(self.shape[0] - 1, self.dimension_count)

    @cached_property
    def sds(self) -> Floats:
        """The standard deviations (p,) of the columns of Z, with the divisor n − 1."""
        return self.moments.compute_sd() / self.standardiser.scale

    @property
    def total_variance(self) -> float:
        return float(self.sds @ self.sds)

    @cached_property
    def array(self) -> Floats:
        """Z as one array, which is mapped from a temporary file if it exceeds the memory budget."""
        z = BlockStore().allocate_array(*self.shape)

        def scale_block(block: Floats, row_slice: slice) -> None:
            start, stop = np.searchsorted(self.local_rows.fitted_indices, [row_slice.start, row_slice.stop])
            self.standardiser.transform(select_rows(block, self.fitted_mask[row_slice]), out=z[start:stop])

        list(self.data.map_blocks(scale_block, "Scaling"))
        return z

    def sample_rows(self, max_count: int) -> Floats:
        """Return a seeded sample of at most `max_count` rows of Z."""
        return self.standardiser.transform(self.local_rows.sample_rows(max_count))

    @cached_property
    def _is_near_zero(self) -> bool:
        magnitudes = np.maximum(-self.moments.minimum, self.moments.maximum)
        return bool((magnitudes <= _MAX_UNSHIFTED_MAGNITUDE * self.moments.compute_sd()).all())

    def _shift_block(self, block: Floats) -> tuple[Floats, Floats]:
        """Return the unscaled `block` shifted near zero, and the mean (p,) that remains to be subtracted from it.

        A block that is near zero already is not copied.
        """
        if self._is_near_zero:
            return block, self.moments.mean
        return block - self.standardiser.origin, self.standardiser.offset

    def compute_scores(self, vectors: Floats) -> ChunkedMatrix:
        """Return the scores on `vectors` (p, m) of every row of the table, fitted or not."""
        weights, store = vectors.T / self.standardiser.scale, BlockStore()

        def project_block(index: int) -> StoredBlock:
            if self._is_near_zero:
                scores, mean = self.data.multiply_block(index, weights), self.moments.mean
            else:
                shifted, mean = self._shift_block(self.data.get_block(index))
                scores = weights @ shifted.T
            scores -= (weights @ mean)[:, None]
            return store.store_block(scores.T)

        return ChunkedMatrix(list(map_with_progress(project_block, range(len(self.data.row_slices)), "Projecting")))

    def multiply_covariance(self, vectors: Floats) -> Floats:
        """Return `vectors` (m, p) times the covariance matrix of Z, in one pass and without forming that matrix."""
        weights = vectors / self.standardiser.scale

        def multiply_block(block: Floats, row_slice: slice) -> Floats:
            shifted, mean = self._shift_block(select_rows(block, self.fitted_mask[row_slice]))
            product, score_means, score_sums = np.zeros_like(weights), (weights @ mean)[:, None], np.zeros(len(weights))
            for start in range(0, len(shifted), _CACHED_ROW_COUNT):
                rows = shifted[start : start + _CACHED_ROW_COUNT]
                scores = weights @ rows.T - score_means
                product += scores @ rows
                score_sums += scores.sum(axis=1)
            return product - np.outer(score_sums, mean)

        product = np.asarray(sum(self.data.map_blocks(multiply_block, "Decomposing")))
        return product / self.standardiser.scale / (self.shape[0] - 1)

    def compute_covariance(self) -> Floats:
        """Return ZᵀZ / (n − 1), of shape (p, p)."""
        scatter, scale = self.moments.scatter, self.standardiser.scale
        matrix = self.array.T @ self.array if scatter is None else scatter / scale / scale[:, None]
        matrix /= self.shape[0] - 1
        return matrix

    @cached_property
    def gram_eigenpairs(self) -> tuple[Floats, Floats]:
        """The eigenvalues (n,) and eigenvectors (n, n) of ZZᵀ / (n − 1), which has the covariance's eigenvalues."""
        return compute_eigenpairs(self.array @ self.array.T / (self.shape[0] - 1))

    def compute_svd_input(self) -> Floats:
        """Return a matrix with the singular values and right singular vectors of Z.

        If Z is tall, this is the R factor (p, p) of its QR decomposition, merged block by block where the moments have
        a scatter matrix. Otherwise it is Z.
        """
        if self.moments.scatter is not None:
            return self.source.reduce_blocks(partial(_factor_block, self.standardiser), _merge_factors, "Decomposing")
        memory_budget.require_bytes(
            3 * self.array.nbytes, "The SVD of a wide table, which its smallest components take,"
        )
        return _compute_r_factor(self.array) if self.shape[0] > self.shape[1] else self.array


def _compute_r_factor(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.qr(matrix, "r"))


def _factor_block(standardiser: Standardiser, block: Floats) -> Floats:
    return _compute_r_factor(standardiser.transform(block))


def _merge_factors(first: Floats, second: Floats) -> Floats:
    return _compute_r_factor(np.vstack([first, second]))
