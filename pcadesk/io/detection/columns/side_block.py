"""Detect a separate block of cells to the right of the table."""

from collections.abc import Iterable

import numpy as np

from pcadesk.core.data.table import RoleReason
from pcadesk.io.detection.columns.rule import ColumnEvidence, define_column_rule
from pcadesk.io.parsed_table import ParsedColumn


@define_column_rule(RoleReason.OUTSIDE_TABLE)
def find_side_block(evidence: ColumnEvidence) -> Iterable[ParsedColumn]:
    """Find the numeric columns after the last empty column, such as a few statistics beside the data.

    That block must be empty in the table's last two rows, and at least two columns must precede it.
    """
    columns, numbers = evidence.table.columns, evidence.table.numbers
    starts = (
        position
        for position in reversed(range(2, len(columns)))
        if columns[position].index > columns[position - 1].index + 1
    )
    side_columns = columns[next(starts, len(columns)) :]
    last_rows = numbers.take_rows(np.arange(max(numbers.row_count - 2, 0), numbers.row_count))
    ends_early = all(
        np.isnan(last_rows[:, column.index]).all() and (column.text is None or not column.text[-1].as_py())
        for column in side_columns
    )
    return [column for column in side_columns if column.is_numeric] if ends_early else []
