"""Decides which columns are categorical variables, once the table operations have added and removed theirs."""

from collections.abc import Sequence
from copy import replace

from pcadesk.core.caching import cache_by_owner
from pcadesk.core.data.categories import is_categorical
from pcadesk.core.data.table import Role, Table
from pcadesk.core.edits import Edit, append, remove_items
from pcadesk.core.formatting import format_names, quote_text, select_plural
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.operations.column_types import SetColumnTypes
from pcadesk.core.preprocessing.encoding import build_unuse_edit, encode_categories
from pcadesk.core.roles import RoleOverrides
from pcadesk.io.detection.questionnaires.diagnostics import update_answer_notes
from pcadesk.io.detection.roles.column_roles import validate_override_names
from pcadesk.model.document import MAIN_INPUT
from pcadesk.model.state import PipelineState


def add_categorical_variables(state: PipelineState) -> Table:
    """Return `state.table`, with indicators for each of its categorical annotations that --use names."""
    (parsed_table, plan), table = state.role_plans[MAIN_INPUT], state.table
    assert table
    if not plan.allows_categories or not plan.overrides.use:
        return table
    earlier_tables = [applied.before for applied in state.operations]
    known_names = {column.name for column in parsed_table.columns}.union(
        *(other.columns_by_name for other in (table, *earlier_tables))
    )
    validate_override_names(plan.overrides, known_names)
    names = set(plan.overrides.use) - set(plan.overrides.ignore)
    for column in table.annotations:
        if column.name in names and column.values is not None and not is_categorical(column):
            raise InputError(
                f"{quote_text(column.name)} is not in the main table, so it can only be a categorical variable.",
                Edit("Treat it as categorical", append(SetColumnTypes, categorical=(column.name,))),
                build_unuse_edit(plan.overrides.use, [column.name]),
            )
    chosen_names = dict.fromkeys(
        column.name
        for other in (*earlier_tables, table)
        for column in other.annotations
        if column.name in names and is_categorical(column)
    )
    return _encode_table(table, tuple(chosen_names), plan.overrides) if chosen_names else table


@cache_by_owner
def _encode_table(table: Table, names: Sequence[str], overrides: RoleOverrides) -> Table:
    """Encode the columns `names`, and warn of those that combining the rows has removed or made their label."""
    name_set = set(names)
    columns = [
        column
        for column in table.annotations
        if column.name in name_set and not (table.members and column.role is Role.LABEL)
    ]
    encoded = encode_categories(table, columns, overrides.use) if columns else replace(table)
    notes = update_answer_notes(encoded.diagnostics, set(encoded.category_names))
    encoded = replace(encoded, diagnostics=tuple(notes))
    if not (lost_names := remove_items(tuple(names), [column.name for column in columns])):
        return encoded
    text = (
        f"{format_names(lost_names)} {select_plural(len(lost_names))} not analysed. Where rows are combined, a "
        "categorical variable must have one level in each group, and must not be what defines the groups."
    )
    edit = build_unuse_edit(overrides.use, lost_names)
    warning = Diagnostic("lost-categories", text, edit, is_warning=True)
    return replace(encoded, diagnostics=(*encoded.diagnostics, warning))
