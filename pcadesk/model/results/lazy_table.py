"""A result table whose cells are computed on demand, shared by the window and the exports."""

import math
from collections.abc import Callable, Mapping, Sequence
from copy import replace
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from typing import Any, TypeAlias

import numpy as np
import pyarrow.compute as pc

from pcadesk.core.arrays import Bools, Floats, Ints
from pcadesk.core.data import arrow
from pcadesk.core.data.table import Column, Role, Table, make_unique_names
from pcadesk.core.formatting import format_names, format_number, select_plural
from pcadesk.core.messages import Diagnostic

Cells: TypeAlias = arrow.StringArray | np.ndarray[Any, Any]  # one column: text, numbers or booleans


def format_cells(cells: Cells, significant_digits: int | None = None, decimal_count: int | None = None) -> list[str]:
    """Format one column of `cells` for display. NaN becomes "".

    By default, numbers of moderate magnitude get a fixed number of decimals, so that they align.
    """
    if not isinstance(cells, np.ndarray):
        return list(cells.to_pylist())
    if cells.dtype == bool:
        return ["yes" if cell else "no" for cell in cells]
    if cells.dtype.kind == "i":
        return list(map(str, cells.tolist()))
    magnitude = np.fmax.reduce(np.abs(cells), initial=0)
    if not decimal_count and not significant_digits and 0.05 < magnitude < 1e7:
        decimal_count = 3 if magnitude < 100 else 1
    if decimal_count:
        return ["" if math.isnan(cell) else f"{cell:z.{decimal_count}f}" for cell in cells.tolist()]
    return ["" if math.isnan(cell) else format_number(cell, significant_digits or 4) for cell in cells.tolist()]


def parse_plain_numbers(text: arrow.StringArray) -> Floats | None:
    """Return `text` as numbers, with NaN for an empty cell, or None if any cell would lose meaning, as `007` would."""
    is_number = arrow.match_pattern(text, r"^-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:[eE][-+]\d\d?)?$")
    if not is_number.any() or (~is_number & arrow.match_pattern(text, r"\S")).any():
        return None
    numbers = np.full(len(text), np.nan)
    numbers[is_number] = arrow.to_numpy(arrow.take_rows(text, is_number).cast("float64"))
    return numbers


@dataclass(frozen=True, eq=False)
class ColumnGroup:
    """Adjacent columns of a LazyTable that one function reads."""

    names: list[str]
    read: Callable[[Ints, Ints], Sequence[Cells] | Floats]  # (row indices, column indices) -> one entry per column
    source_columns: Sequence[Column] = ()  # empty unless the columns are copied from the user's table
    labels: Sequence[str] = ()  # the headings on screen, where `names` are fixed by the written files
    is_fraction: bool = False  # on screen, its values are percentages
    # For a printed table:
    decimal_count: int | None = None
    spanner: str = ""  # a heading above `names`, which adjacent groups may share
    is_bold: Bools | None = None  # by row index and column

    def to_display(self) -> ColumnGroup:
        group = replace(self, names=list(self.labels or self.names))
        if not self.is_fraction:
            return group
        return replace(
            group, read=lambda *indices: 100 * np.asarray(self.read(*indices)), decimal_count=1, is_fraction=False
        )


def build_text_column(name: str, cells: Sequence[str] | arrow.StringArray) -> ColumnGroup:
    text = arrow.from_strings(cells) if isinstance(cells, Sequence) else cells
    return ColumnGroup([name], lambda rows, _: [arrow.take_rows(text, rows)])


def build_array_columns(names: list[str], values: Floats | Bools) -> ColumnGroup:
    """Wrap `values`, shape (rows, len(names))."""
    return ColumnGroup(names, lambda rows, columns: list(values[np.ix_(rows, columns)].T))


def build_computed_columns(names: list[str], compute: Callable[[Ints], Floats]) -> ColumnGroup:
    """Wrap `compute`, which maps row indices to an array of shape (rows, len(names))."""
    return ColumnGroup(names, lambda rows, columns: compute(rows)[:, columns].T)


def build_source_text_columns(table: Table, columns: Sequence[Column]) -> ColumnGroup:
    """Read `columns` of `table` as their original text."""
    names = [table.get_display_name(column.name) for column in columns]
    return ColumnGroup(
        names, lambda rows, indices: [table.get_text(columns[index], rows) for index in indices], columns
    )


def build_source_number_columns(table: Table, columns: Sequence[Column]) -> ColumnGroup:
    """Read `columns` of `table` as their parsed numbers."""
    names, matrix = [table.get_display_name(column.name) for column in columns], table.select_matrix(columns)
    return ColumnGroup(names, lambda rows, indices: matrix.select_columns(indices).take_rows(rows).T, columns)


@dataclass(frozen=True, eq=False)
class LazyTable:
    """Column groups, and the row indices to read them at. Sorting and filtering change only the indices."""

    title: str
    row_indices: Ints  # in display order
    column_groups: list[ColumnGroup]
    source_table: Table | None = None  # set if the row indices refer to the user's table
    diagnostics: list[Diagnostic] = field(default_factory=list)
    significant_digits: int | None = None  # on screen; set if a column mixes units
    variable_names: Sequence[str] = ()  # by row index: the variable that the row describes
    fade_thresholds: Floats | None = None  # by row index: smaller magnitudes are faded on screen
    # The file's text of each corrected cell, by source column name and row index. It is marked on screen.
    original_cells: Mapping[str, Mapping[int, str]] = field(default_factory=dict)
    note: str = ""  # printed below the table

    @classmethod
    def from_table(cls, title: str, table: Table, groups: list[ColumnGroup]) -> LazyTable:
        """Build a LazyTable with one row for each row of `table`.

        A source column that has the name of a result column is renamed, with a diagnostic.
        """
        result_names = [name for group in groups if not group.source_columns for name in group.names]
        source_names = [name for group in groups if group.source_columns for name in group.names]
        name_pairs = zip(source_names, make_unique_names(source_names, result_names), strict=True)
        renames = {old_name: new_name for old_name, new_name in name_pairs if old_name != new_name}
        groups = [
            replace(group, names=[renames.get(name, name) for name in group.names]) if group.source_columns else group
            for group in groups
        ]
        text = (
            f"The table's own {format_names(list(renames))} {select_plural(len(renames))} written as "
            f"{format_names(list(renames.values()))}."
        )
        diagnostics = [Diagnostic("renamed-output", text)] if renames else []
        return cls(title, np.arange(table.row_count), groups, table, diagnostics)

    @cached_property
    def column_names(self) -> list[str]:
        return [
            f"{group.spanner}: {name}" if group.spanner else name
            for group in self.column_groups
            for name in group.names
        ]

    @cached_property
    def decimal_counts(self) -> list[int | None]:
        return [group.decimal_count for group in self.column_groups for _ in group.names]

    @cached_property
    def source_columns(self) -> list[Column | None]:
        """For each column, the column of the user's table that it copies, or None for a result column."""
        return [
            source for group in self.column_groups for source in group.source_columns or repeat(None, len(group.names))
        ]

    @cached_property
    def source_indices(self) -> dict[str, int]:
        """The index of each column that copies one of the user's table, by the original name of that column."""
        return {source.name: index for index, source in enumerate(self.source_columns) if source}

    def is_numeric_text(self, column_index: int) -> bool:
        """Return whether the column at `column_index` copies a quantity, so that any text in it represents numbers."""
        source = self.source_columns[column_index]
        return bool(source and source.is_quantity and source.role is not Role.LABEL)

    def read_cells(self, rows: slice = slice(None), columns: slice = slice(None)) -> list[Cells]:
        """Compute the cells at `rows`, in display order. The result has one entry for each of `columns`."""
        column_indices, start = np.arange(len(self.column_names))[columns], 0
        cells: list[Cells] = []
        for group in self.column_groups:
            stop = start + len(group.names)
            local_indices = column_indices[(column_indices >= start) & (column_indices < stop)] - start
            cells += list(group.read(self.row_indices[rows], local_indices)) if len(local_indices) else []
            start = stop
        return cells

    def to_display(self) -> LazyTable:
        """Return the table with the headings and percentages that the window and the report show."""
        return replace(self, column_groups=[group.to_display() for group in self.column_groups])

    def select_rows(self, selection: Bools | None) -> LazyTable:
        """Keep the rows in the mask `selection`. Has no effect if `selection` or `source_table` is None."""
        if not self.source_table or selection is None:
            return self
        return replace(self, row_indices=self.row_indices[selection[self.row_indices]])

    def drop_annotations(self) -> LazyTable:
        """Replace the first column group, which holds the annotations of `source_table`, with the label column."""
        if not self.source_table:
            return self
        label = self.source_table.label
        label_groups = [build_source_text_columns(self.source_table, [label])] if label else []
        return replace(self, column_groups=[*label_groups, *self.column_groups[1:]])

    def sort_rows(self, column_index: int, is_descending: bool) -> LazyTable:
        """Sort the rows by the column at `column_index`, ignoring case. Missing values are last in either direction."""
        source, unsorted = self.source_columns[column_index], replace(self, row_indices=np.sort(self.row_indices))
        if source and self.source_table and source.is_quantity:
            cells: Cells = self.source_table.get_values(source)[unsorted.row_indices]
        else:
            cells = unsorted.read_cells(columns=slice(column_index, column_index + 1))[0]
        if not isinstance(cells, np.ndarray) and (numbers := parse_plain_numbers(cells)) is not None:
            cells = numbers
        sort_keys = arrow.from_numpy(cells) if isinstance(cells, np.ndarray) else pc.utf8_lower(cells)
        order = pc.array_sort_indices(sort_keys, order="descending" if is_descending else "ascending")
        return replace(self, row_indices=unsorted.row_indices[arrow.to_numpy(order)])
