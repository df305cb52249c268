"""Numeric columns as annotations that are categorical or continuous, whatever detection decided."""

from collections.abc import Sequence
from copy import replace
from typing import Annotated

from msgspec import structs

from pcadesk.core.data.groups import MAX_GROUP_COUNT, get_groups
from pcadesk.core.data.table import Column, Role, RoleReason, Table
from pcadesk.core.edits import Edit, remove_items
from pcadesk.core.formatting import format_count, format_list, quote_text, select_plural, shorten_text
from pcadesk.core.messages import InputError
from pcadesk.core.operations.operation import Operation, OperationInputs
from pcadesk.core.options import Option


class SetColumnTypes(Operation, frozen=True, tag="column-types"):
    """A name that is in both fields is categorical."""

    label = "Categorical and continuous annotations"
    adds_annotations = True

    categorical: Annotated[
        tuple[str, ...], Option("--categorical", "Categorical", "Make this numeric column an annotation with groups.")
    ] = ()
    continuous: Annotated[
        tuple[str, ...],
        Option("--continuous", "Continuous", "Make this numeric column an annotation with a scale, and no groups."),
    ] = ()

    def apply(self, table: Table, inputs: OperationInputs) -> Table:
        reasons = dict.fromkeys(self.continuous, RoleReason.CONTINUOUS)
        reasons |= dict.fromkeys(self.categorical, RoleReason.CATEGORY)
        if not reasons:
            return table
        converted = {name: self._convert_column(table, name, reason) for name, reason in reasons.items()}
        return replace(
            table,
            columns=tuple(converted.get(column.name, column) for column in table.columns),
            # A diagnostic with an edit offers these columns another role, which the user has now chosen.
            diagnostics=tuple(
                item
                for item in table.diagnostics
                if not (item.edit and item.columns and not item.rows and reasons.keys() >= set(item.columns))
            ),
        )

    def _convert_column(self, table: Table, name: str, reason: RoleReason) -> Column:
        """Return the column `name` of `table` with `reason`. Raises InputError if it is absent or unsuitable."""
        removal = Edit("Forget that column", self.remove_names([name]).to_change())
        if not (column := table.columns_by_name.get(name)):
            raise InputError(f"The table has no column {quote_text(name)}.", removal)
        if not column.is_numeric:
            if reason is RoleReason.CONTINUOUS:
                raise InputError(f"{quote_text(name)} is text, so it cannot be continuous.", removal)
            return column
        column = structs.replace(column, role=Role.LABEL if column is table.label else Role.ANNOTATION, reason=reason)
        if reason is RoleReason.CATEGORY and not get_groups(table, column):
            message = f"{quote_text(name)} has more than {MAX_GROUP_COUNT} different values, too many for categories."
            raise InputError(message, removal)
        return column

    def remove_names(self, names: Sequence[str]) -> SetColumnTypes:
        return SetColumnTypes(remove_items(self.categorical, names), remove_items(self.continuous, names))

    def describe(self) -> str:
        groups = (self.categorical, "categorical"), (self.continuous, "continuous")
        subjects = [
            f"{shorten_text(names[0]) if len(names) == 1 else format_count(len(names), 'column')} as {kind}"
            for names, kind in groups
            if names
        ]
        return f"Treat {format_list(subjects)}"

    def describe_method(self, before: Table, after: Table) -> str:
        groups = (
            (self.categorical, "treated as categorical"),
            (remove_items(self.continuous, self.categorical), "not analysed"),
        )
        return " ".join(
            f"{format_list(list(map(before.get_display_name, names)), 20)} "
            f"{select_plural(len(names), 'was', 'were')} {phrase}."
            for names, phrase in groups
            if names
        )
