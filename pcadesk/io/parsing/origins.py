"""The annotations that name each row's file and sheet. They are the last columns of a stacked table."""

from copy import replace

import numpy as np

from pcadesk.core.arrays import NO_ROWS
from pcadesk.core.data import arrow
from pcadesk.io.parsed_table import ParsedColumn, ParsedTable


def fill_origin_columns(table: ParsedTable, part_row_counts: list[int]) -> ParsedTable:
    """Set the text of the origin columns, which are parsed as empty so that a sheet named `2024` or `NA` stays text."""
    plan, row_count = table.plan, table.numbers.row_count
    if not (origin_count := len(plan.parts[0].origin)):
        return table
    first_index = len(plan.column_names) - origin_count
    part_indices = np.repeat(np.arange(len(part_row_counts)), part_row_counts)[:row_count]
    columns = [column for column in table.columns if column.index < first_index]
    for index, names in enumerate(zip(*(part.origin for part in plan.parts), strict=True), first_index):
        text = arrow.take_rows(arrow.from_strings(names), part_indices)
        columns.append(
            ParsedColumn(plan.column_names[index], index, False, text, row_count, NO_ROWS, NO_ROWS, (), False)
        )
    return replace(table, columns=columns)
