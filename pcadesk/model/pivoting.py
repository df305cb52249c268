"""The stage between reading and roles, which turns a long table into a wide one."""

from collections.abc import Sequence
from copy import replace
from typing import NamedTuple

from msgspec import structs

from pcadesk.core.data.table import Role, Table
from pcadesk.core.edits import assign, remove_items
from pcadesk.core.messages import Diagnostic
from pcadesk.core.operations.filter_rows import FilterRows
from pcadesk.io.detection.pivot.planning import detect_new_pivot, detect_pivot
from pcadesk.io.parsed_table import ParsedTable
from pcadesk.io.parsing.pivot.keys import get_columns
from pcadesk.io.parsing.pivot.selection import find_condition_column, select_early_conditions
from pcadesk.io.parsing.roles import build_default_table
from pcadesk.io.pivot_plan import PivotOptions, PivotPlan
from pcadesk.io.role_plan import NewRowsPlan
from pcadesk.model.document import Document


class AppliedPivot(NamedTuple):
    """The decision on one parsed table. If `plan` is None, `after` is `before`."""

    before: ParsedTable
    options: PivotOptions
    plan: PivotPlan | None
    after: ParsedTable

    @classmethod
    def from_plan(cls, table: ParsedTable, document: Document, plan: PivotPlan | None) -> AppliedPivot:
        if not plan:
            return cls(table, document.pivot, None, table)
        from pcadesk.io.parsing.pivot.table import pivot_table  # late, so that an ordinary table does not pay for it

        return cls(table, document.pivot, plan, pivot_table(table, plan, document.get_section(FilterRows).conditions))


def pivot_main_table(document: Document, table: ParsedTable, earlier: Sequence[AppliedPivot | None]) -> AppliedPivot:
    """Reuse a decision in `earlier` that is valid for `table`, or else detect one."""
    known = [item for item in earlier if item and item.before is table and item.options == document.pivot]
    plan = known[0].plan if known else detect_pivot(table, document.pivot, document.read_options)
    if plan:
        conditions = select_early_conditions(table, plan, document.get_section(FilterRows).conditions)
        plan = replace(plan, conditions=conditions)
    if unchanged := next((item for item in known if item.plan == plan), None):
        return unchanged
    applied = AppliedPivot.from_plan(table, document, plan)
    if not plan or known or document.read_options.keep_codes:
        return applied
    from pcadesk.io.detection.pivot.missing_codes import find_pivoted_codes

    if codes := find_pivoted_codes(applied.after):
        return AppliedPivot.from_plan(table, document, replace(plan, missing_codes=(*plan.missing_codes, *codes)))
    return applied


def pivot_new_rows(table: ParsedTable, plan: NewRowsPlan, inputs: Sequence[str]) -> AppliedPivot:
    return AppliedPivot.from_plan(table, Document(), detect_new_pivot(table, plan, inputs))


def build_result_table(applied: AppliedPivot) -> Table | None:
    """Return the columns of the long table on which a condition applies before the pivot, or None without a pivot."""
    if not (plan := applied.plan):
        return None
    table, early_names = build_default_table(applied.before, frozenset()), set(plan.result_columns)
    early_names.update(filter(None, (find_condition_column(applied.before, text) for text in plan.conditions)))
    columns = (
        structs.replace(column, role=Role.ANNOTATION)
        for column in table.columns
        if (column.name in early_names or column.name not in get_columns(applied.after))
        and not (column.is_numeric and column.missing_count == table.row_count)
    )
    return replace(table, columns=tuple(columns))


def remove_early_conditions(document: Document, plan: PivotPlan | None) -> Document:
    """Return `document` without the conditions that `plan` has applied, for the operations on the wide table."""
    if not plan or not plan.conditions:
        return document
    conditions = remove_items(document.get_section(FilterRows).conditions, plan.conditions)
    return document.apply(assign(FilterRows, conditions=conditions))


def demote_pivot_offers(diagnostics: Sequence[Diagnostic], document: Document) -> list[Diagnostic]:
    """Withdraw the offer of a subset once the rows are filtered, and demote that of a pivot once it is declined."""
    if document.get_section(FilterRows).conditions:
        diagnostics = [item for item in diagnostics if item.code != "sparse-pivot"]
    is_declined = document.pivot.pivot is False
    return [
        replace(item, is_prominent=False) if is_declined and item.code == "long-form" else item for item in diagnostics
    ]
