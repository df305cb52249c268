"""The RowSource of a table on this machine."""

from collections.abc import Callable
from copy import replace
from functools import cached_property, reduce

import numpy as np
import pyarrow.compute as pc
from msgspec import Struct

from pcadesk.core.arrays import Bools, Floats, Ints, sample_indices
from pcadesk.core.data import arrow
from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.data.parts import SinglePart
from pcadesk.core.data.storage import MIN_WIDE_COLUMN_COUNT, memory_budget
from pcadesk.core.data.table import Column, Table
from pcadesk.core.linalg.moments import Moments, compute_moments, select_rows
from pcadesk.core.preprocessing.imputer import Imputer, count_training_rows
from pcadesk.core.preprocessing.imputer_cache import fit_cached_imputer
from pcadesk.core.preprocessing.low_imputer import LowImputer
from pcadesk.core.preprocessing.moments_cache import compute_cached_moments
from pcadesk.core.preprocessing.row_source import BlockTransform, RowSelector, RowSource, RowSummary


class LocalRows(Struct, SinglePart, frozen=True, eq=False, dict=True):
    table: Table
    data: ChunkedMatrix  # a row that has no scores holds NaN
    fitted_mask: Bools  # the rows in the fit
    excluded_mask: Bools  # the rows that the user excluded
    raw_columns: list[Column] | None  # the columns of `table` that `data` holds, or None once their values are changed
    # For each column, a number that the indicators of one categorical variable share. None without indicators.
    variable_codes: Ints | None = None

    @classmethod
    def from_table(cls, table: Table, variables: list[Column], labels: tuple[str, ...], row_ids: str) -> LocalRows:
        """Return the `variables` of `table`, with the rows that have one of `labels` or `row_ids` excluded."""
        excluded_mask = table.find_rows(row_ids)
        if labels and table.label:
            excluded_mask |= _mask_matches(table.get_text(table.label), arrow.from_strings(labels))
        return cls(table, table.select_matrix(variables), ~excluded_mask, excluded_mask, variables)

    @cached_property
    def fitted_indices(self) -> Ints:
        return np.flatnonzero(self.fitted_mask)

    @property
    def fitted_row_count(self) -> int:
        return int(np.count_nonzero(self.fitted_mask))

    def exclude_rows(self, selector: RowSelector) -> LocalRows:
        mask = selector(self.table)
        return replace(self, fitted_mask=self.fitted_mask & ~mask, excluded_mask=self.excluded_mask | mask)

    def select_fitted_rows(self, selector: RowSelector) -> LocalRows:
        return replace(self, fitted_mask=selector(self.table))

    def remove_fitted_rows(self, selector: RowSelector) -> LocalRows:
        return replace(self, fitted_mask=self.fitted_mask & ~selector(self.table))

    def summarize_fitted_rows(self) -> RowSummary:
        return RowSummary.from_mask(self.table, self.fitted_mask)

    def summarize_excluded_rows(self) -> RowSummary:
        return RowSummary.from_mask(self.table, self.excluded_mask)

    def find_unknown_labels(self, labels: tuple[str, ...]) -> set[str]:
        table_labels = self.table.get_text(self.table.label) if self.table.label else arrow.from_strings([])
        is_present = _mask_matches(arrow.from_strings(labels), table_labels)
        return {labels[index] for index in np.flatnonzero(~is_present)}

    def select_columns(self, columns: Ints) -> LocalRows:
        raw_columns = self.raw_columns and [self.raw_columns[index] for index in columns]
        codes = None if self.variable_codes is None else self.variable_codes[columns]
        return replace(self, data=self.data.select_columns(columns), raw_columns=raw_columns, variable_codes=codes)

    def needs_scatter(self, variable_count: int) -> bool:
        """Return true for a tall table, unless it has many columns and fits in memory, where one product is faster."""
        return variable_count <= self.fitted_row_count and (
            variable_count < MIN_WIDE_COLUMN_COUNT
            or not memory_budget.can_allocate(3 * 8 * self.fitted_row_count * variable_count)
        )

    def compute_moments(self, with_scatter: bool) -> Moments:
        if not self.raw_columns:
            return compute_moments(self.data, self.fitted_mask, with_scatter)
        columns = [column.index for column in self.raw_columns if column.index is not None]
        return compute_cached_moments(self.table.numbers, columns, self.fitted_mask, with_scatter)

    def _transform_blocks(self, function: Callable[[Floats, slice], Floats], message: str) -> LocalRows:
        return replace(self, data=self.data.transform_blocks(function, message), raw_columns=None)

    def apply_transform(self, transform: BlockTransform) -> LocalRows:
        return self._transform_blocks(
            lambda block, row_slice: transform(block, self.table, row_slice, self.fitted_mask[row_slice]),
            "Transforming",
        )

    @cached_property
    def _missing_counts(self) -> Ints:
        """The number of missing values in each row."""
        counts = self.data.map_blocks(
            lambda block, _: np.isnan(block).sum(axis=1, dtype=np.int32), "Finding missing values"
        )
        return np.concatenate(list(counts))

    def summarize_empty_rows(self) -> RowSummary:
        is_empty = self._missing_counts == self.data.column_count
        return RowSummary.from_mask(self.table, is_empty & (self.fitted_mask | self.excluded_mask))

    def summarize_incomplete_rows(self) -> RowSummary:
        is_incomplete = (self._missing_counts > 0) & (self._missing_counts < self.data.column_count)
        return RowSummary.from_mask(self.table, is_incomplete)

    def remove_missing_rows(self, remove_incomplete: bool) -> LocalRows:
        is_removed = self._missing_counts > 0 if remove_incomplete else self._missing_counts == self.data.column_count
        if remove_incomplete:
            return self._remove_rows(is_removed)
        return replace(self, fitted_mask=self.fitted_mask & ~is_removed)

    @cached_property
    def _missing_fractions(self) -> Floats:
        """The fraction of the variables that each row lacks. The indicators of one variable count once."""
        if self.variable_codes is None:
            return self._missing_counts / self.data.column_count
        data = self.data.select_columns(np.unique(self.variable_codes, return_index=True)[1])
        return np.concatenate(
            list(data.map_blocks(lambda block, _: np.isnan(block).mean(axis=1), "Finding missing values"))
        )

    def compute_missing_fractions(self) -> Floats:
        return self._missing_fractions[self.fitted_mask]

    def _find_sparse_rows(self, max_fraction: float) -> Bools:
        return self.fitted_mask & (self._missing_fractions > max_fraction) & (self._missing_fractions < 1)

    def summarize_sparse_rows(self, max_fraction: float) -> RowSummary:
        return RowSummary.from_mask(self.table, self._find_sparse_rows(max_fraction))

    def remove_sparse_rows(self, max_fraction: float) -> LocalRows:
        return self._remove_rows(self._find_sparse_rows(max_fraction))

    def _remove_rows(self, is_removed: Bools) -> LocalRows:
        return replace(self, fitted_mask=self.fitted_mask & ~is_removed)._transform_blocks(
            lambda block, row_slice: np.where(is_removed[row_slice, None], np.nan, block), "Leaving out samples"
        )

    def fit_pca_imputer(self, moments: Moments) -> Imputer:
        return fit_cached_imputer(
            self.sample_rows(count_training_rows(self.data.column_count)), moments, self.variable_codes
        )

    def apply_imputer(self, imputer: Imputer | LowImputer) -> LocalRows:
        return self._transform_blocks(lambda block, _: imputer.transform(block), "Imputing missing values")

    def reduce_blocks[R](self, summarize: Callable[[Floats], R], merge: Callable[[R, R], R], message: str) -> R:
        summaries = self.data.map_blocks(
            lambda block, row_slice: summarize(select_rows(block, self.fitted_mask[row_slice])), message
        )
        return reduce(merge, summaries)

    def sample_indices(self, max_count: int) -> Ints:
        return sample_indices(self.fitted_indices, max_count)

    def take_rows(self, indices: Ints) -> Floats:
        return self.data.take_rows(indices)

    def sample_rows(self, max_count: int) -> Floats:
        return self.take_rows(self.sample_indices(max_count))


def get_local_rows(source: RowSource) -> LocalRows:
    """Return `source` for random access to its rows, which a cluster does not offer."""
    if not isinstance(source, LocalRows):
        raise TypeError(f"source is a {type(source).__name__}, expected LocalRows")
    return source


def _mask_matches(labels: arrow.StringArray, candidates: arrow.StringArray) -> Bools:
    """Return a mask of the `labels` that are among `candidates`, ignoring leading and trailing whitespace."""
    return arrow.to_numpy(pc.is_in(pc.utf8_trim_whitespace(labels), pc.utf8_trim_whitespace(candidates)))
