"""ParsedTable + RolePlan -> Table."""

from collections.abc import Set
from copy import replace

from msgspec import structs

from pcadesk.core.data import arrow
from pcadesk.core.data.table import Column, Role, RoleReason, Table
from pcadesk.io.parsed_table import ParsedColumn, ParsedTable
from pcadesk.io.parsing.transposition import transpose_table
from pcadesk.io.role_plan import ColumnRoles, RolePlan

# A column with one of these reasons is dropped. With any other reason, it becomes an annotation.
_DROP_REASONS = (RoleReason.EMPTY, RoleReason.MOSTLY_BELOW_LIMIT, RoleReason.MOSTLY_MISSING)


def assign_roles(parsed_table: ParsedTable, plan: RolePlan) -> Table:
    """Build the Table that `plan` specifies, transposing it if `plan.transposed_roles` is set."""
    table = apply_roles(build_default_table(parsed_table, plan.text_variables), plan.column_roles)
    if plan.transposed_roles:
        table = apply_roles(transpose_table(table, parsed_table, plan.sample_labels), plan.transposed_roles)
    return replace(table, diagnostics=plan.diagnostics, feature_kind=plan.feature_kind)


def build_default_table(parsed_table: ParsedTable, text_variables: Set[str]) -> Table:
    """Build a Table in which the numeric columns and `text_variables` are variables, and the rest annotations."""

    def build_column(column: ParsedColumn) -> Column:
        is_variable = column.is_numeric or column.name in text_variables
        role, index = (Role.VARIABLE, column.index) if is_variable else (Role.ANNOTATION, None)
        return Column(column.name, role, index, column.text, None, column.missing_count, column.below_limit_rows)

    descriptions = parsed_table.plan.column_descriptions
    annotations = {"Description": arrow.from_strings(descriptions)} if descriptions else {}
    annotations |= parsed_table.column_annotations
    return Table(
        tuple(map(build_column, parsed_table.columns)),
        parsed_table.numbers,
        variable_axis_title=parsed_table.plan.axis_title or "",
        variable_annotations=annotations,
    )


def apply_roles(table: Table, roles: ColumnRoles) -> Table:
    """Return `table` with new roles for the label column and for the columns in `roles.reasons`."""

    def update_column(column: Column) -> Column:
        reason = roles.reasons.get(column.name, column.reason)
        role = (
            Role.LABEL if column.name == roles.label else Role.DROPPED if reason in _DROP_REASONS else Role.ANNOTATION
        )
        return structs.replace(column, role=role, reason=reason)

    if not (names := {*roles.reasons, *filter(None, [roles.label])}):
        return table
    return replace(
        table, columns=tuple(update_column(column) if column.name in names else column for column in table.columns)
    )
