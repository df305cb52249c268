"""Rows that stay on the Dask workers. Each function runs there, and only its result is sent to the client."""

from collections.abc import Callable
from copy import replace
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from pcadesk.cluster.scheduling import RemoteParts
from pcadesk.core.arrays import Floats, Ints, sample_indices
from pcadesk.core.data.table import Column, Table
from pcadesk.core.linalg.moments import Moments, merge_moments
from pcadesk.core.messages import InputError, truncate_rows
from pcadesk.core.preprocessing.imputer import Imputer, count_training_rows, fit_pca_imputer
from pcadesk.core.preprocessing.local_rows import LocalRows
from pcadesk.core.preprocessing.low_imputer import LowImputer
from pcadesk.core.preprocessing.row_source import BlockTransform, RowSelector, RowSummary


@dataclass(frozen=True, eq=False)
class RemoteRows(RemoteParts):
    """The RowSource of the remote `table`."""

    table: Table

    @classmethod
    def from_table(cls, table: Table, variables: list[Column], labels: tuple[str, ...], _: str) -> RemoteRows:
        """A RowSourceFactory. A cluster has no row IDs."""
        parts = table.parts.transform_parts(_select_part_rows, [column.name for column in variables], labels)
        return cls(parts.scheduler, parts.handles, table)

    def _transform_rows(self, function: Callable[..., LocalRows], *arguments: Any) -> RemoteRows:
        return replace(self, handles=self.transform_parts(function, *arguments).handles)

    def _summarize_rows(self, function: Callable[..., RowSummary], *arguments: Any) -> RowSummary:
        counts, part_indices = zip(*self.map_parts(_locate_summary, function, *arguments), strict=True)
        indices = np.concatenate(part_indices)
        titles = self.table.format_row_titles(indices[:5]) if len(indices) else []
        return RowSummary(sum(counts), titles, truncate_rows(indices))

    @cached_property
    def _fitted_offsets(self) -> Ints:
        """The number of fitted rows before each part, and then in all."""
        return np.cumsum([0, *self.map_parts(getattr, "fitted_row_count")])

    @property
    def fitted_row_count(self) -> int:
        return int(self._fitted_offsets[-1])

    def exclude_rows(self, selector: RowSelector) -> RemoteRows:
        return self._transform_rows(LocalRows.exclude_rows, selector)

    def select_fitted_rows(self, selector: RowSelector) -> RemoteRows:
        return self._transform_rows(LocalRows.select_fitted_rows, selector)

    def remove_fitted_rows(self, selector: RowSelector) -> RemoteRows:
        return self._transform_rows(LocalRows.remove_fitted_rows, selector)

    def summarize_fitted_rows(self) -> RowSummary:
        return self._summarize_rows(LocalRows.summarize_fitted_rows)

    def summarize_excluded_rows(self) -> RowSummary:
        return self._summarize_rows(LocalRows.summarize_excluded_rows)

    def summarize_empty_rows(self) -> RowSummary:
        return self._summarize_rows(LocalRows.summarize_empty_rows)

    def summarize_incomplete_rows(self) -> RowSummary:
        return self._summarize_rows(LocalRows.summarize_incomplete_rows)

    def summarize_sparse_rows(self, max_fraction: float) -> RowSummary:
        return self._summarize_rows(LocalRows.summarize_sparse_rows, max_fraction)

    def remove_sparse_rows(self, max_fraction: float) -> RemoteRows:
        return self._transform_rows(LocalRows.remove_sparse_rows, max_fraction)

    def find_unknown_labels(self, labels: tuple[str, ...]) -> set[str]:
        return set.intersection(*self.map_parts(LocalRows.find_unknown_labels, labels))

    def select_columns(self, columns: Ints) -> RemoteRows:
        return self._transform_rows(LocalRows.select_columns, columns)

    def apply_transform(self, transform: BlockTransform) -> RemoteRows:
        return self._transform_rows(LocalRows.apply_transform, transform)

    def remove_missing_rows(self, remove_incomplete: bool) -> RemoteRows:
        return self._transform_rows(LocalRows.remove_missing_rows, remove_incomplete)

    def apply_imputer(self, imputer: Imputer | LowImputer) -> RemoteRows:
        return self._transform_rows(LocalRows.apply_imputer, imputer)

    def needs_scatter(self, variable_count: int) -> bool:
        if variable_count > self.fitted_row_count:
            raise InputError("--scheduler cannot take a table with more variables than rows. Run it on one machine.")
        return True

    def compute_moments(self, with_scatter: bool) -> Moments:
        return reduce(merge_moments, self.map_parts(LocalRows.compute_moments, with_scatter))

    def reduce_blocks[R](self, summarize: Callable[[Floats], R], merge: Callable[[R, R], R], message: str) -> R:
        results: list[R] = self.map_parts(LocalRows.reduce_blocks, summarize, merge, message)
        return reduce(merge, results)

    def sample_indices(self, max_count: int) -> Ints:
        """Return the rows that one machine would sample, so that the results do not depend on the parts."""
        offsets = self._fitted_offsets
        positions = sample_indices(np.arange(offsets[-1]), max_count)
        part_positions = map(
            np.subtract, np.split(positions, np.searchsorted(positions, offsets[1:-1])), offsets[:-1], strict=True
        )
        return np.concatenate(self.zip_parts(_locate_fitted_rows, list(part_positions)))

    def take_rows(self, indices: Ints) -> Floats:
        return np.concatenate(self.map_parts(_take_part_rows, indices))

    def sample_rows(self, max_count: int) -> Floats:
        return self.take_rows(self.sample_indices(max_count))

    def fit_pca_imputer(self, moments: Moments) -> Imputer:
        return fit_pca_imputer(self.sample_rows(count_training_rows(len(moments.count))), moments)


def _select_part_rows(table: Table, variable_names: list[str], excluded_labels: tuple[str, ...]) -> LocalRows:
    return LocalRows.from_table(table, [table.columns_by_name[name] for name in variable_names], excluded_labels, "")


def _locate_summary(rows: LocalRows, function: Callable[..., RowSummary], *arguments: Any) -> tuple[int, Ints]:
    """Return the row count of the summary, and its indices in the whole table."""
    summary = function(rows, *arguments)
    return summary.count, np.array(summary.indices, np.intp) + rows.table.row_offset


def _locate_fitted_rows(rows: LocalRows, positions: Ints) -> Ints:
    return rows.fitted_indices[positions] + rows.table.row_offset


def _take_part_rows(rows: LocalRows, indices: Ints) -> Floats:
    return rows.take_rows(rows.table.locate_rows(indices))
