"""A Table with other contents in a few cells."""

from collections.abc import Mapping, Sequence
from copy import replace
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from msgspec import structs

from pcadesk.core.data import arrow
from pcadesk.core.data.groups import MISSING_GROUP_NAMES
from pcadesk.core.data.table import Column, Role, RoleReason, Table
from pcadesk.core.data.typed_numbers import parse_number, parse_unambiguous_number
from pcadesk.core.formatting import format_count, quote_text, select_plural
from pcadesk.core.messages import MAX_DIAGNOSTIC_ROW_COUNT, Diagnostic, InputError


class Cell(NamedTuple):
    text: str
    number: float = np.nan
    is_below_limit: bool = False


CellsByColumn = Mapping[str, Mapping[int, Cell]]  # by column name, and then by row index


def read_cell_text(table: Table, column: Column, row: int) -> str:
    if column.text is None and column.values is not None:
        return str(arrow.format_numbers(column.values[row : row + 1])[0].as_py())
    return str(table.get_text(column, np.array([row]))[0].as_py()).strip()


def parse_cell(table: Table, column: Column, text: str) -> Cell:
    """Interpret `text` for `column`. Raises InputError if the column holds measurements, and `text` is none.

    A word that another cell of the column holds, such as `Agree` or `<0.5`, means what it does there.
    """
    if not column.is_numeric or text in MISSING_GROUP_NAMES:
        return Cell(text)
    if (number := parse_unambiguous_number(text)) is not None:
        has_commas = column.text is not None and arrow.match_pattern(column.text[:1000], r"\d,\d").any()
        return Cell(text if has_commas or not column.is_quantity else text.replace(",", "."), number)
    if column.text is not None:
        row = pc.index(pc.utf8_lower(pc.utf8_trim_whitespace(column.text)), pc.utf8_lower(arrow.to_scalar(text)))
        if row.as_py() >= 0 and not np.isnan(value := float(table.get_values(column)[row.as_py()])):
            is_below_limit = row.as_py() in column.below_limit_rows
            return Cell(read_cell_text(table, column, row.as_py()), value, is_below_limit)
    if column.role is Role.LABEL or not column.is_quantity or column.reason is RoleReason.IDENTIFIER:
        return Cell(text)
    raise InputError(
        f"{quote_text(column.name)} holds numbers, and {quote_text(text)} is no number. "
        "Leave the cell empty for a missing value."
    )


def replace_cells(table: Table, cells: CellsByColumn) -> Table:
    """Return `table` with `cells`. It shares every other column's text, and every block of numbers without one."""
    numbers = {
        (row, index): cell.number
        for name, column_cells in cells.items()
        if (index := table.columns_by_name[name].index) is not None
        for row, cell in column_cells.items()
    }
    diagnostics = (_update_diagnostic(diagnostic, table, cells) for diagnostic in table.diagnostics)
    return replace(
        table,
        columns=tuple(
            _replace_column_cells(table, column, cells[column.name]) if column.name in cells else column
            for column in table.columns
        ),
        numbers=table.numbers.replace_cells(numbers) if numbers else table.numbers,
        diagnostics=tuple(filter(None, diagnostics)),
    )


def _replace_column_cells(table: Table, column: Column, cells_by_row: Mapping[int, Cell]) -> Column:
    rows = np.array(sorted(cells_by_row))
    cells = [cells_by_row[row] for row in rows.tolist()]
    if column.text is not None or any(np.isnan(cell.number) and cell.text not in MISSING_GROUP_NAMES for cell in cells):
        mask = np.zeros(table.row_count, bool)
        mask[rows] = True
        texts = arrow.from_strings([cell.text for cell in cells])
        text = pc.replace_with_mask(table.get_text(column), arrow.from_numpy(mask), texts)
        column = structs.replace(column, text=text)
    if not column.is_numeric:
        return column
    numbers = np.array([cell.number for cell in cells])
    if column.values is not None:
        values = column.values.copy()
        values[rows] = numbers
        return structs.replace(column, values=values)
    old_numbers = table.select_matrix([column]).take_rows(rows)
    kept_rows = column.below_limit_rows[~np.isin(column.below_limit_rows, rows)]
    return structs.replace(
        column,
        missing_count=column.missing_count + int(np.isnan(numbers).sum() - np.isnan(old_numbers).sum()),
        below_limit_rows=np.sort(np.append(kept_rows, rows[[cell.is_below_limit for cell in cells]])),
    )


def _update_diagnostic(diagnostic: Diagnostic, table: Table, cells: CellsByColumn) -> Diagnostic | None:
    """Remove the replaced cells from those that `diagnostic` is about. Return None if none is left."""
    names = [name for name in diagnostic.columns if name in table.columns_by_name] if diagnostic.rows else []
    rows = {row for name in names for row in cells.get(name, ())}.intersection(diagnostic.rows)
    resolved_rows, replaced_count = set(), 0
    for row in rows:
        is_replaced = [row in cells.get(name, ()) for name in _list_reported_cells(diagnostic, table, names, row)]
        replaced_count += sum(is_replaced)
        if is_replaced and all(is_replaced):
            resolved_rows.add(row)
    if not replaced_count:
        return diagnostic
    if len(resolved_rows) == len(diagnostic.rows) < MAX_DIAGNOSTIC_ROW_COUNT:
        return None
    subject = format_count(replaced_count, "of these cells", "of these cells")
    return replace(
        diagnostic,
        text=f"{diagnostic.text} {subject} {select_plural(replaced_count, 'has', 'have')} since been corrected.",
        rows=tuple(row for row in diagnostic.rows if row not in resolved_rows),
    )


def _list_reported_cells(diagnostic: Diagnostic, table: Table, names: Sequence[str], row: int) -> list[str]:
    """Return the `names` whose cell in `row` is one that `diagnostic` is about.

    A diagnostic of several rows and several columns is about those of their cells that are no plain numbers.
    """

    def is_irregular(column: Column) -> bool:
        text = "" if column.text is None else read_cell_text(table, column, row)
        return row in column.below_limit_rows or (text not in MISSING_GROUP_NAMES and parse_number(text) is None)

    is_exact = len(names) == 1 or len(diagnostic.rows) == 1
    return [name for name in names if is_exact or is_irregular(table.columns_by_name[name])]
