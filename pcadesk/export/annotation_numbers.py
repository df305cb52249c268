"""Converts the numbers in annotations, which a Table stores as their source text, to an output's decimal mark."""

from copy import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pcadesk.core.arrays import Ints
from pcadesk.core.data import arrow
from pcadesk.core.data.arrow import match_pattern
from pcadesk.core.data.table import Column, Role, Table
from pcadesk.model.results.lazy_table import Cells, ColumnGroup, LazyTable

_NUMBER_WITH_SEPARATOR = r"^\s*[-+−]?[\d.,'’\pZ]*[.,]\d[\d.,]*(?:[eE][-+]?\d+)?\s*$"
_DECIMAL_LITERAL = r"^[-+]?\d*\.\d+(?:[eE][-+]?\d+)?$"


def format_numeric_annotations(result_table: LazyTable, decimal_mark: str) -> LazyTable:
    """Return `result_table` with `decimal_mark` and no thousands separators in its numeric annotations."""
    if not (table := result_table.source_table):
        return result_table

    def wrap_reader(group: ColumnGroup) -> ColumnGroup:
        def read_cells(rows: Ints, indices: Ints) -> list[Cells]:
            return [
                _format_cells(cells, table, group.source_columns[index], rows, decimal_mark)
                for index, cells in zip(indices, group.read(rows, indices), strict=True)
            ]

        return replace(group, read=read_cells) if group.source_columns else group

    return replace(result_table, column_groups=list(map(wrap_reader, result_table.column_groups)))


def _format_cells(cells: Cells, table: Table, column: Column, rows: Ints, decimal_mark: str) -> Cells:
    """Convert `cells`, the text of `column` at `rows`.

    A number keeps its digits if only the mark differs. Other cells, such as `007` and `<0,5`, are unchanged.
    """
    if isinstance(cells, np.ndarray) or not column.is_quantity or column.role is Role.LABEL:
        return cells
    if column.text is None:  # `cells` were formatted from the values, with decimal points
        return cells if decimal_mark == "." else pc.replace_substring(cells, ".", decimal_mark)
    if not (needs_conversion := match_pattern(cells, _NUMBER_WITH_SEPARATOR).copy()).any():
        return cells
    rows = rows[needs_conversion]
    text = pc.replace_substring(pc.utf8_trim_whitespace(arrow.take_rows(cells, needs_conversion)), ",", ".")
    values = table.select_matrix([column]).take_rows(rows)[:, 0] if column.values is None else column.values[rows]
    is_literal, literal_values = match_pattern(text, _DECIMAL_LITERAL), np.full(len(rows), np.nan)
    literal_values[is_literal] = arrow.to_numpy(arrow.take_rows(text, is_literal).cast(pa.float64()))
    text = pc.if_else(
        arrow.from_numpy((literal_values == values) | np.isnan(values)), text, arrow.format_numbers(values)
    )
    is_number = is_literal | ~np.isnan(values)
    needs_conversion[needs_conversion] = is_number
    text = pc.replace_substring(arrow.take_rows(text, is_number), ".", decimal_mark)
    return pc.replace_with_mask(cells, arrow.from_numpy(needs_conversion), text)
