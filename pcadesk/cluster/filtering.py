"""Applies --where to the parts of a table."""

from copy import replace

import numpy as np
from msgspec import structs

from pcadesk.cluster.parts import build_placeholder_matrix, build_placeholder_rows, link_parts
from pcadesk.core.data.table import Table
from pcadesk.core.edits import remove_items
from pcadesk.core.operations.filter_rows import FilterRows, RowSelection
from pcadesk.core.preprocessing.local_rows import LocalRows
from pcadesk.core.preprocessing.sparse_columns import reassess_sparse_columns
from pcadesk.core.roles import RoleOverrides


def filter_remote_rows(table: Table, operation: FilterRows, overrides: RoleOverrides) -> Table:
    """Return the remote `table` with the rows that `operation` keeps. A part that keeps none is dropped."""
    selection, diagnostics = operation.select_rows(table)
    table = replace(table, diagnostics=(*table.diagnostics, *diagnostics))
    row_counts = selection.map_parts(RowSelection.count_rows)
    if sum(row_counts) == table.row_count:
        return table
    parts = selection.select_parts(np.flatnonzero(row_counts)).transform_parts(RowSelection.to_table)
    columns = tuple(
        structs.replace(column, missing_count=missing_count, below_limit_rows=build_placeholder_rows(censored_count))
        for column, (missing_count, censored_count) in zip(
            table.columns, _sum_cell_counts(table, parts.map_parts(_count_cells)), strict=True
        )
    )
    table = replace(
        table, columns=columns, numbers=build_placeholder_matrix(sum(row_counts), table.numbers.column_count)
    )
    return reassess_sparse_columns(link_parts(table, parts), overrides)


def _count_cells(part: Table) -> dict[str, tuple[int, int]]:
    return {column.name: (column.missing_count, len(column.below_limit_rows)) for column in part.columns}


def _sum_cell_counts(table: Table, part_counts: list[dict[str, tuple[int, int]]]) -> list[list[int]]:
    return list(np.sum([[counts[column.name] for column in table.columns] for counts in part_counts], 0).tolist())


def drop_filtered_labels(labels: tuple[str, ...], before: Table, after: Table) -> tuple[str, ...]:
    """Return the excluded `labels` without those that the filter has removed. An unknown label stays, as an error."""
    absent_before, absent_after = (
        set.intersection(*table.parts.map_parts(_find_absent_labels, labels)) for table in (before, after)
    )
    return remove_items(labels, absent_after - absent_before)


def _find_absent_labels(part: Table, labels: tuple[str, ...]) -> set[str]:
    return LocalRows.from_table(part, [], (), "").find_unknown_labels(labels)
