"""Imputation of missing values by regularised iterative PCA (Josse and Husson, 2012)."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count, islice

import numpy as np

from pcadesk.core.arrays import EPSILON, Bools, Floats, Ints, sample_indices
from pcadesk.core.linalg.moments import Moments
from pcadesk.core.parallel import map_in_parallel, report_progress, single_threaded_blas

CANDIDATE_RANKS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 25, 32, 40)
TRAINING_CELL_COUNT = 2_000_000  # the imputer is fitted to a sample of about this size, and of at least 500 rows

# The rank is selected on a subsample of at most this shape.
MAX_VALIDATION_ROW_COUNT = 2000
MAX_VALIDATION_COLUMN_COUNT = 300

_MAX_ITERATION_COUNT = 50
_MAX_VALIDATION_ITERATION_COUNT = 12  # for each candidate rank
_MIN_PRUNING_CELL_COUNT = 100_000  # of observed cells, from which the search for the rank is pruned
_MAX_PADDING_CELL_COUNT = 1000  # about as costly as the overhead of another batch
_MIN_BLOCK_CELL_COUNT = 150_000
_MAX_BLOCK_COUNT = 8


@dataclass(frozen=True, eq=False)
class Imputer:
    """Imputes each missing value by its expectation given the rest of its row. At rank 0, that is the column's mean.

    With H = factors · factorsᵀ, the missing values of a standardised row z solve z[missing] = (H·z)[missing], which is
    the fixed point of iterative PCA.
    """

    mean: Floats  # (p,)
    scale: Floats  # (p,)
    factors: Floats  # (p, rank): the eigenvectors times √(1 − noise_variance / λ)
    bounds: Floats | None = None  # (2, p): the lowest and the highest value that is imputed

    @classmethod
    def from_components(
        cls, mean: Floats, scale: Floats, vectors: Floats, variances: Floats, noise_variance: float
    ) -> Imputer:
        """Build an imputer from the eigenvectors (p, rank) and eigenvalues (rank,) of (x − `mean`) / `scale`."""
        # A positive noise variance keeps each row's linear system nonsingular.
        noise_variance = max(noise_variance, 1e-9 * variances.max(initial=0), np.finfo(float).tiny)
        return cls(mean, scale, vectors * np.sqrt(1 - noise_variance / np.maximum(variances, noise_variance)))

    @property
    def rank(self) -> int:
        return self.factors.shape[1]

    def transform(self, block: Floats) -> Floats:
        """Return `block` (rows, p) with its NaN values imputed. A row that is all NaN stays so."""
        missing_mask = np.isnan(block)
        if not missing_mask.any():
            return block
        cells, imputed = _MissingCells(missing_mask), block.copy(order="K")
        values = self.mean[cells.columns]
        if self.rank:
            deviations = block - self.mean
            deviations[cells.rows, cells.columns] = 0
            values += (
                cells.solve(self.factors, deviations @ (self.factors / self.scale[:, None])) * self.scale[cells.columns]
            )
        if self.bounds is not None:
            np.clip(values, *self.bounds[:, cells.columns], out=values)
        imputed[cells.rows, cells.columns] = values
        return imputed


class _MissingCells:
    """The indices of the missing cells, outside rows that have no value.

    Rows are sorted by their count of missing cells. Those of similar count are padded to one batch of linear systems.
    """

    def __init__(self, missing_mask: Bools) -> None:
        counts, column_count = np.count_nonzero(missing_mask, axis=1), missing_mask.shape[1]
        rows = np.flatnonzero((counts > 0) & (counts < column_count))
        rows = rows[np.argsort(counts[rows], kind="stable")]
        self.rows, self.columns = rows.repeat(counts[rows]), np.flatnonzero(missing_mask[rows]) % column_count
        self._batches: list[tuple[Ints, Ints, Bools]] = []  # rows, padded column indices, and the mask of real cells
        columns = self.columns
        for batch_rows in np.split(rows, _find_batch_starts(counts[rows])) if len(rows) else ():
            is_cell = np.arange(counts[batch_rows[-1]]) < counts[batch_rows, None]
            padded_columns = np.full(is_cell.shape, column_count)
            padded_columns[is_cell], columns = np.split(columns, [np.count_nonzero(is_cell)])
            self._batches.append((batch_rows, padded_columns, is_cell))

    def solve(self, factors: Floats, observed_scores: Floats) -> Floats:
        """Return each cell's standardised value, from `factors` (p, rank) and `observed_scores` (all rows, rank)."""
        padded_factors = np.zeros((len(factors) + 1, factors.shape[1]))  # a row of zeros changes no solution
        padded_factors[:-1] = factors
        values = [
            _solve_missing_values(padded_factors.take(columns, axis=0), observed_scores[rows])[is_cell]
            for rows, columns, is_cell in self._batches
        ]
        return np.concatenate([np.empty(0), *values])


def _find_batch_starts(sorted_counts: Ints) -> list[int]:
    """Return the indices that split `sorted_counts` into batches with at most _MAX_PADDING_CELL_COUNT of padding."""
    starts, padding_count = [0], 0
    for index in (np.flatnonzero(np.diff(sorted_counts)) + 1).tolist():
        padding_count += (index - starts[-1]) * (sorted_counts[index] - sorted_counts[index - 1])
        if padding_count > _MAX_PADDING_CELL_COUNT:
            starts.append(index)
            padding_count = 0
    return starts[1:]


def _solve_missing_values(factors: Floats, observed_scores: Floats) -> Floats:
    """Return the standardised missing values (rows, count) of rows that each lack at most `count` values.

    For one row, F is its `factors` (count, rank) at the missing variables, and t is its `observed_scores` (rank,). The
    result is (I − FFᵀ)⁻¹F·t = F(I − FᵀF)⁻¹t, computed by the form that has the smaller system.
    """
    missing_count, rank = factors.shape[1:]
    if missing_count <= rank:
        return np.linalg.solve(np.eye(missing_count) - factors @ factors.mT, factors @ observed_scores[..., None])[
            ..., 0
        ]
    return (factors @ np.linalg.solve(np.eye(rank) - factors.mT @ factors, observed_scores[..., None]))[..., 0]


def build_mean_imputer(moments: Moments) -> Imputer:
    return Imputer(moments.mean, moments.compute_sd(), np.empty((len(moments.count), 0)))


def count_training_rows(column_count: int) -> int:
    return max(TRAINING_CELL_COUNT // column_count, 500)


def fit_pca_imputer(sample: Floats, moments: Moments, variable_codes: Ints | None = None) -> Imputer:
    """Fit an imputer to a `sample` of the rows whose moments are `moments`.

    The data are always standardised here, so neither --scale nor --components changes the imputed values. Columns
    that share one of `variable_codes` are indicators, and are scaled as in FAMD (Audigier, Husson and Josse, 2016).
    """
    codes = np.arange(sample.shape[1]) if variable_codes is None else variable_codes
    sds = moments.compute_sd()
    is_indicator = np.bincount(codes)[codes] > 1
    sds[is_indicator] = np.sqrt(moments.mean[is_indicator])
    # Sort the sample by its values, so that the random choices below do not depend on the file's row and column order.
    column_order = np.lexsort((moments.sum_of_squares, moments.maximum, moments.minimum))
    z = sample.take(column_order, axis=1)
    z -= moments.mean[column_order]
    z /= sds[column_order]
    z = z[np.lexsort(z[:, :8].T)]
    validation_rows = sample_indices(np.arange(len(z)), MAX_VALIDATION_ROW_COUNT)
    validation_columns = sample_indices(np.arange(len(codes)), MAX_VALIDATION_COLUMN_COUNT)
    codes = codes[column_order]
    with single_threaded_blas:  # between the passes too, since idle BLAS threads spin on the pool's cores
        if not (rank := _select_rank(z[validation_rows].take(validation_columns, axis=1), codes[validation_columns])):
            return build_mean_imputer(moments)
        iterations = _IterativePca(z, _count_dimensions(codes)).iterate(rank)
        (imputer,) = deque(islice(iterations, _MAX_ITERATION_COUNT), maxlen=1)
    inverse_order = np.argsort(column_order)
    return Imputer(moments.mean + imputer.mean[inverse_order] * sds, sds, imputer.factors[inverse_order])


def _count_dimensions(variable_codes: Ints) -> int:
    """Return the number of columns, less one for each variable that has several, since its indicators sum to 1."""
    return len(variable_codes) - int((np.bincount(variable_codes) > 1).sum())


def _select_rank(z: Floats, variable_codes: Ints) -> int:
    """Return the rank that best imputes a held-out tenth of the observed cells of `z`, or 0 if the mean is as good.

    A small table uses up to ten such folds. The search stops after two successive ranks that fail to reduce the squared
    error by 0.5%. The indicators of one variable are held out together, since each follows from the others.

    In a large table, one iteration gives a rank's error to about 0.2%. The search there skips ranks that are clearly
    too low, and abandons a rank whose error exceeds the best and rises.
    """
    is_observed = ~np.isnan(z)
    folds = np.random.default_rng(0).integers(10, size=z.shape)
    _, first_columns, variable_indices = np.unique(variable_codes, return_index=True, return_inverse=True)
    folds, dimension_count = folds[:, first_columns[variable_indices]], _count_dimensions(variable_codes)
    held_out_masks = [is_observed & (folds == fold) for fold in range(int(np.clip(20_000 // is_observed.sum(), 1, 10)))]
    models = [_IterativePca(np.where(mask, np.nan, z), dimension_count) for mask in held_out_masks]
    held_out_indices = [np.flatnonzero(mask) for mask in held_out_masks]
    held_out_values = [z.take(indices) for indices in held_out_indices]

    def compute_error() -> float:
        return sum(
            float(((model.imputed.take(indices) - values) ** 2).sum())
            for model, indices, values in zip(models, held_out_indices, held_out_values, strict=True)
        )

    ranks = [rank for rank in CANDIDATE_RANKS if rank < min(len(z) - 1, dimension_count)]
    best_rank, min_error, failure_count = 0, compute_error(), 0
    if is_pruned := np.count_nonzero(is_observed) >= _MIN_PRUNING_CELL_COUNT:  # then there is one fold
        ranks = _skip_low_ranks(models[0], ranks, compute_error)
    for rank in ranks:
        if failure_count == 2:
            break
        for model in models:
            previous_error = np.inf
            for _ in islice(model.iterate(rank), _MAX_VALIDATION_ITERATION_COUNT):
                if is_pruned:
                    if (error := compute_error()) > max(previous_error, min_error):
                        break
                    previous_error = error
        if (error := compute_error()) < 0.995 * min_error:
            best_rank, min_error, failure_count = rank, error, 0
        else:
            failure_count += 1
    return best_rank


def _skip_low_ranks(model: _IterativePca, ranks: list[int], compute_error: Callable[[], float]) -> list[int]:
    """Return `ranks` from the last of the leading ones that each reduce the held-out error by 3% in one iteration."""
    previous_error = compute_error()
    for index, rank in enumerate(ranks):
        next(model.iterate(rank))
        if (error := compute_error()) > 0.97 * previous_error:
            return ranks[max(index - 1, 0) :]
        previous_error = error
    return ranks[-1:]


class _ImputedBlock:
    """Consecutive rows of a standardised matrix, whose missing cells are imputed in place, starting from 0."""

    def __init__(self, values: Floats) -> None:
        missing_mask = np.isnan(values)
        self.values, self._flat_values, self._cells = values, values.reshape(-1), _MissingCells(missing_mask)
        self._flat_values[np.flatnonzero(missing_mask)] = 0
        self._flat_indices = self._cells.rows * values.shape[1] + self._cells.columns
        self._estimates = np.zeros(len(self._flat_indices))
        self._update_sums()

    def _update_sums(self) -> None:
        self.column_sums = np.ones(len(self.values)) @ self.values
        self.sum_of_squares = float(self._flat_values @ self._flat_values)

    def impute(self, imputer: Imputer) -> float:
        """Apply `imputer`, which has unit scale. Return the sum of the squared changes."""
        self._flat_values[self._flat_indices] = means = imputer.mean[self._cells.columns]
        observed_scores = self.values @ imputer.factors - imputer.mean @ imputer.factors
        previous, self._estimates = self._estimates, means + self._cells.solve(imputer.factors, observed_scores)
        self._flat_values[self._flat_indices] = self._estimates
        self._update_sums()
        return float(np.sum((self._estimates - previous) ** 2))


class _IterativePca:
    """Alternates PCA and imputation of the standardised matrix `z` (n, p), which has `dimension_count` dimensions.

    Each rank continues from the matrix `imputed` that the last one left, which may overwrite `z`. It is centred
    implicitly, which loses no precision since its means are near 0. Its blocks depend only on its shape, so the core
    count changes no result.
    """

    def __init__(self, z: Floats, dimension_count: int) -> None:
        self.imputed, self._dimension_count = np.ascontiguousarray(z), dimension_count
        self._tolerance = 1e-5 * np.count_nonzero(np.isnan(z))  # of the sum of squared changes in one iteration
        self._block_count = int(np.clip(z.size // _MIN_BLOCK_CELL_COUNT, 1, _MAX_BLOCK_COUNT))
        self._blocks = self._map(_ImputedBlock, np.array_split(self.imputed, self._block_count))

    def _map[T, R](self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        return list((map_in_parallel if self._block_count > 1 else map)(function, items))

    def iterate(self, rank: int) -> Iterator[Imputer]:
        """Update `imputed` and yield its imputer, until it converges.

        Each iteration refines the leading `rank` components by one step of subspace iteration, and the first by three.
        The noise variance is the mean of the remaining eigenvalues.
        """
        n, p = self.imputed.shape
        basis = np.linalg.qr(np.random.default_rng(0).standard_normal((p, min(rank + 6, n, p)))).Q
        for iteration in count():
            report_progress("Imputing missing values")
            mean = sum(block.column_sums for block in self._blocks) / n
            for _ in range(1 if iteration else 3):
                basis, variances = self._refine_basis(basis, mean)
            variances = variances[:rank]
            total_variance = sum(block.sum_of_squares for block in self._blocks) / n - mean @ mean
            noise_variance = (total_variance - variances.sum()) / (min(n - 1, self._dimension_count) - rank)
            imputer = Imputer.from_components(mean, np.ones(p), basis[:, :rank], variances, float(noise_variance))
            squared_change = sum(self._map(partial(_ImputedBlock.impute, imputer=imputer), self._blocks))
            yield imputer
            if squared_change <= self._tolerance:
                return

    def _refine_basis(self, basis: Floats, mean: Floats) -> tuple[Floats, Floats]:
        """Take one step of subspace iteration from the orthonormal `basis` (p, m). Return the new basis and variances.

        This is the shifted Nyström approximation of the covariance matrix (Tropp et al., 2017), which takes one pass.
        """
        product = sum(self._map(lambda block: block.values.T @ (block.values @ basis), self._blocks))
        product = product / len(self.imputed)
        shift = 10 * EPSILON * max(np.linalg.norm(product), EPSILON)  # exceeds the rounding error of the centring
        product += shift * basis - np.outer(mean, mean @ basis)
        eigenvalues, rotation = np.linalg.eigh(basis.T @ product)
        factor = product @ (rotation / np.sqrt(np.maximum(eigenvalues, shift)))
        vectors, singular_values, _ = np.linalg.svd(factor, full_matrices=False)
        return vectors, singular_values**2 - shift
