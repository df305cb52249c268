"""A Table with fewer rows."""

from collections.abc import Iterable
from copy import replace

import numpy as np
from msgspec import structs

from pcadesk.core.arrays import Bools, Ints
from pcadesk.core.data import arrow
from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.data.table import Column, Table
from pcadesk.core.messages import MAX_DIAGNOSTIC_ROW_COUNT, Diagnostic


def select_table_rows(table: Table, mask: Bools) -> Table:
    """Return the rows of `table` that are in `mask`, with their row IDs. `mask` must select at least one."""
    if mask.all():
        return table
    numbers, new_indices = table.numbers.select_rows(mask), np.where(mask, mask.cumsum() - 1, -1)
    arrow_mask = arrow.from_numpy(mask)

    def select_cells(column: Column) -> Column:
        if column.text is None and column.values is None and not len(column.below_limit_rows):
            return column
        below_limit_rows = new_indices[column.below_limit_rows]
        return structs.replace(
            column,
            text=None if column.text is None else column.text.filter(arrow_mask),
            values=None if column.values is None else column.values[mask],
            below_limit_rows=below_limit_rows[below_limit_rows >= 0],
        )

    return replace(
        table,
        columns=recount_missing_values(map(select_cells, table.columns), numbers),
        numbers=numbers,
        diagnostics=remap_diagnostics(table.diagnostics, new_indices),
        row_ids=table.get_row_ids()[mask],
    )


def recount_missing_values(columns: Iterable[Column], numbers: ChunkedMatrix) -> tuple[Column, ...]:
    """Return `columns` with the count of missing values in `numbers`, for each column that had any."""
    columns = tuple(columns)
    if not (indices := [column.index for column in columns if column.missing_count and column.index is not None]):
        return columns
    block_counts = numbers.select_columns(np.array(indices)).map_blocks(
        lambda block, _: np.isnan(block).sum(axis=0), "Counting the missing values"
    )
    counts = dict(zip(indices, np.sum(list(block_counts), axis=0).tolist(), strict=True))
    return tuple(
        structs.replace(column, missing_count=counts[column.index]) if column.index in counts else column
        for column in columns
    )


def remap_diagnostics(diagnostics: Iterable[Diagnostic], new_indices: Ints) -> tuple[Diagnostic, ...]:
    """Point `diagnostics` at each row's new index, or -1 for a removed row. One that loses all its rows is omitted."""
    remapped = []
    for diagnostic in diagnostics:
        rows = np.unique(new_indices[list(diagnostic.rows)])
        rows = rows[rows >= 0]
        if len(rows) or len(diagnostic.rows) in (0, MAX_DIAGNOSTIC_ROW_COUNT):
            remapped.append(replace(diagnostic, rows=tuple(rows.tolist())))
    return tuple(remapped)
