"""The interface through which preprocessing and the solvers reach rows, whether in memory or on a cluster."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from msgspec import Struct

from pcadesk.core.arrays import Bools, Floats, Ints
from pcadesk.core.data.parts import Parts
from pcadesk.core.data.table import Table
from pcadesk.core.formatting import format_count, format_list, select_plural
from pcadesk.core.linalg.moments import Moments
from pcadesk.core.messages import Diagnostic, truncate_rows
from pcadesk.core.preprocessing.imputer import Imputer
from pcadesk.core.preprocessing.low_imputer import LowImputer

# Takes a block, its table, its row slice in that table, and a mask of its fitted rows. Returns the new block.
BlockTransform = Callable[[Floats, Table, slice, Bools], Floats]
RowSelector = Callable[[Table], Bools]  # returns a mask of the rows of a table, or of a part of one


class RowSummary(Struct, frozen=True):
    """The count and the first few members of a set of rows, for a Diagnostic."""

    count: int
    titles: list[str]  # of the first five rows
    indices: tuple[int, ...]  # in the table, truncated as a Diagnostic stores them

    @property
    def title_list(self) -> str:
        return format_list(self.titles, total_count=self.count)

    @classmethod
    def from_mask(cls, table: Table, mask: Bools) -> RowSummary:
        rows = np.flatnonzero(mask)
        return cls(len(rows), table.format_row_titles(rows[:5]), truncate_rows(rows))

    def describe_empty_rows(self) -> list[Diagnostic]:
        """Return the diagnostic that these rows have no values and no scores, or none if `count` is 0."""
        verb = select_plural(self.count, "has", "have")
        text = f"{format_count(self.count, 'sample')} {verb} no measurements and so no scores"
        return [Diagnostic("empty-rows", f"{text}: {self.title_list}.", rows=self.indices)] if self.count else []


class RowSource(Parts, Protocol):
    """Immutable rows, whose parts are LocalRows. Each method returns new rows or a small summary."""

    @property
    def fitted_row_count(self) -> int:
        """The number of rows in the fit."""

    def exclude_rows(self, selector: RowSelector) -> RowSource: ...

    def select_fitted_rows(self, selector: RowSelector) -> RowSource:
        """Return the rows with exactly those of `selector` in the fit."""

    def remove_fitted_rows(self, selector: RowSelector) -> RowSource: ...

    def summarize_fitted_rows(self) -> RowSummary: ...

    def summarize_excluded_rows(self) -> RowSummary: ...

    def summarize_empty_rows(self) -> RowSummary:
        """Summarise the rows in which every value is missing."""

    def summarize_incomplete_rows(self) -> RowSummary:
        """Summarise the rows in which some, but not all, values are missing."""

    def summarize_sparse_rows(self, max_fraction: float) -> RowSummary:
        """Summarise the fitted rows that lack more than `max_fraction` of the variables, but not all."""

    def remove_sparse_rows(self, max_fraction: float) -> RowSource:
        """Remove the rows of `summarize_sparse_rows` from the fit. They get no scores."""

    def find_unknown_labels(self, labels: tuple[str, ...]) -> set[str]:
        """Return the `labels` that no row has."""

    def select_columns(self, columns: Ints) -> RowSource: ...

    def remove_missing_rows(self, remove_incomplete: bool) -> RowSource:
        """Remove the empty rows from the fit, and with `remove_incomplete` all rows that have a missing value."""

    def apply_transform(self, transform: BlockTransform) -> RowSource: ...

    def apply_imputer(self, imputer: Imputer | LowImputer) -> RowSource: ...

    def needs_scatter(self, variable_count: int) -> bool:
        """Return whether the moments of `variable_count` variables should include the scatter matrix."""

    def compute_moments(self, with_scatter: bool) -> Moments:
        """Compute the moments of the rows in the fit, including their scatter matrix if `with_scatter`."""

    def reduce_blocks[R](self, summarize: Callable[[Floats], R], merge: Callable[[R, R], R], message: str) -> R:
        """Call `summarize` on the fitted rows of each block, which may be none, and `merge` the results in order."""

    def sample_indices(self, max_count: int) -> Ints:
        """Return the indices in the table of the rows of `sample_rows`."""

    def take_rows(self, indices: Ints) -> Floats:
        """Return the values of a sample of the table's rows, whose `indices` are in ascending order."""

    def sample_rows(self, max_count: int) -> Floats:
        """Return the values of a seeded sample of at most `max_count` fitted rows."""

    def fit_pca_imputer(self, moments: Moments) -> Imputer:
        """Fit iterative PCA imputation to a sample of the fitted rows, whose moments are `moments`."""
