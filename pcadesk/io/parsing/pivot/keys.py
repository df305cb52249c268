"""Groups the rows of a long table by the cells of its key columns."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from pcadesk.core.arrays import Floats, Ints
from pcadesk.core.caching import cache_by_owner
from pcadesk.core.data import arrow
from pcadesk.core.data.column_names import require_column_name
from pcadesk.core.data.partition import Partition
from pcadesk.core.parallel import report_progress
from pcadesk.io.parsed_table import ParsedColumn, ParsedTable
from pcadesk.io.pivot_plan import build_pivot_reversal


@cache_by_owner
def get_columns(table: ParsedTable) -> dict[str, ParsedColumn]:
    return {column.name: column for column in table.columns}


def require_column(table: ParsedTable, name: str) -> ParsedColumn:
    columns = get_columns(table)
    return columns[require_column_name(name, columns, build_pivot_reversal())]


def take_numbers(table: ParsedTable, column: ParsedColumn, rows: Ints) -> Floats:
    return table.numbers.select_columns(np.array([column.index])).take_rows(rows)[:, 0]


def take_text(table: ParsedTable, name: str, rows: Ints) -> arrow.StringArray:
    """Return the cells of the column `name` at `rows`, without padding."""
    if (column := require_column(table, name)).text is None:
        return arrow.format_numbers(take_numbers(table, column, rows))
    return pc.utf8_trim_whitespace(arrow.take_rows(column.text, rows))


@cache_by_owner
def partition_column(table: ParsedTable, name: str) -> Partition:
    report_progress("Pivoting")
    if (column := require_column(table, name)).text is not None:
        return Partition.from_text(column.text)
    values = table.numbers.get_column(column.index)
    return Partition.from_keys(np.where(np.isnan(values), np.inf, values + 0.0).view(np.int64))


def list_levels(table: ParsedTable, name: str) -> arrow.StringArray:
    """Return the cell of each group of `partition_column`."""
    return take_text(table, name, partition_column(table, name).first_rows)


def cross_partitions(first: Partition, second: Partition) -> Partition:
    if first.count == 1 or second.count == 1:
        return first if second.count == 1 else second
    return Partition.from_keys(first.codes * second.count + second.codes)


def partition_rows(table: ParsedTable, names: Sequence[str]) -> Partition:
    """Group the rows that agree in all the columns `names`. Without a name, the rows are one group."""
    partition = Partition(np.zeros(table.numbers.row_count, np.intp), 1)
    for name in names:
        partition = cross_partitions(partition, partition_column(table, name))
    return partition


def is_nested(inner: Partition, outer: Partition) -> bool:
    """Whether the rows of each group of `inner` are all in one group of `outer`."""
    return inner.count >= outer.count and bool((outer.codes[inner.first_rows][inner.codes] == outer.codes).all())
