"""Finds the columns that complete a long table's results: their unit, qualifiers and limit."""

from copy import replace

import numpy as np

from pcadesk.core.arrays import sample_indices
from pcadesk.core.data.arrow import match_pattern
from pcadesk.io.detection.name_patterns import is_unit
from pcadesk.io.detection.pivot.headings import Heading, classify_heading
from pcadesk.io.parsed_table import ParsedColumn, ParsedTable
from pcadesk.io.parsing.pivot.keys import (
    get_columns,
    is_nested,
    list_levels,
    partition_column,
    partition_rows,
    take_text,
)
from pcadesk.io.pivot_plan import PivotPlan

_UNIT_PATTERN = r"(?i)^(?:[pnuµμmck]?(?:g|mol|eq|s|bq|u)/\pL|pp[mb]$|%$|°c$)"
_INSPECTED_ROW_COUNT = 500


def add_companions(table: ParsedTable, plan: PivotPlan) -> PivotPlan:
    """Return `plan` with the columns that complete `plan.values`. Of several, the first after the results is taken."""
    position, row_count = get_columns(table)[plan.values].index, table.numbers.row_count
    columns = sorted(
        (
            column
            for column in table.columns
            if column.name not in (*plan.index, *plan.columns, plan.values)
            and (not column.is_numeric or column.text is not None or column.missing_count < row_count)
        ),
        key=lambda column: (column.index < position, abs(column.index - position)),
    )

    def list_names(heading: Heading) -> list[str]:
        return [column.name for column in columns if classify_heading(column.name) is heading]

    unnamed = [column for column in columns if not classify_heading(column.name) and column.text is not None]
    units = [name for name in list_names(Heading.UNIT) if _may_hold_units(table, name, plan)]
    units = units or [column.name for column in unnamed if _has_cells(table, column, _UNIT_PATTERN, 0.5)]
    signs = [column.name for column in unnamed if _has_cells(table, column, "^[<>=≤≥]=?$", 1)]
    limits = [name for name in list_names(Heading.LIMIT) if get_columns(table)[name].missing_count < row_count]
    limits.sort(key=lambda name: "report" not in name.lower())  # the limit below which a result is not reported
    return replace(
        plan,
        unit=next(iter(units), None),
        qualifiers=(*(name for name in list_names(Heading.QUALIFIER) if _has_text(table, name)), *signs),
        detection_flag=next(iter(list_names(Heading.DETECTION_FLAG)), None),
        limit=next(iter(limits), None),
        limit_unit=next(iter(list_names(Heading.LIMIT_UNIT)), None) if limits else None,
    )


def _has_text(table: ParsedTable, name: str) -> bool:
    """Whether the column has more than numbers. One with only `ND` is numeric, since that is a missing value."""
    column = get_columns(table)[name]
    return column.text is not None and (not column.is_numeric or column.missing_count == table.numbers.row_count)


def _may_hold_units(table: ParsedTable, name: str, plan: PivotPlan) -> bool:
    """A geological or a hospital unit has the same heading, but no cell like `mg/L`, and varies within a variable."""
    if get_columns(table)[name].is_numeric:
        return False
    levels = list_levels(table, name)[:100].to_pylist()
    return any(is_unit(level) for level in levels if len(level) > 1 or not level.isupper()) or is_nested(
        partition_rows(table, plan.columns), partition_column(table, name)
    )


def _has_cells(table: ParsedTable, column: ParsedColumn, pattern: str, min_fraction: float) -> bool:
    """Whether `pattern` matches at least `min_fraction` of some evenly spaced cells that are not empty."""
    cells = take_text(table, column.name, sample_indices(np.arange(table.numbers.row_count), _INSPECTED_ROW_COUNT))
    return bool(match_pattern(cells, pattern).sum() >= max(min_fraction * match_pattern(cells, ".").sum(), 1))
