"""Withholds the offered edits that would leave too few variables for a PCA."""

from collections.abc import Iterator, Sequence
from copy import replace

from pcadesk.core.data.table import Column
from pcadesk.core.edits import Edit
from pcadesk.core.messages import Diagnostic
from pcadesk.core.operations.column_types import SetColumnTypes
from pcadesk.core.roles import RoleOverrides

_MIN_VARIABLE_COUNT = 2
_ANNOTATION_FIELDS = {RoleOverrides: "ignore", SetColumnTypes: "categorical"}


def withhold_edits(
    diagnostics: Sequence[Diagnostic], variables: Sequence[Column], reserve_columns: Sequence[Column] = ()
) -> list[Diagnostic]:
    """Return `diagnostics`, without each edit that removes some of `variables` and leaves fewer than two.

    `reserve_columns` are annotations that become variables when an edit's `removed_columns` are no longer read.
    """
    edits = [diagnostic.edit for diagnostic in diagnostics if diagnostic.edit]

    def leaves_too_few(edit: Edit) -> bool:
        # Several rules can share one option, so equal changes remove the columns of them all.
        unread_names = {name for other in edits if other.changes == edit.changes for name in other.removed_columns}
        used_names = {name for change in edit.changes if change.is_append for name in change.values.get("use", ())}
        if not (removed_names := {*unread_names, *_iter_annotation_names(edit)} - used_names):
            return False
        remaining_count = sum(column.name not in removed_names for column in variables)
        reserve_count = sum(column.name not in removed_names for column in reserve_columns) if unread_names else 0
        return remaining_count < len(variables) and remaining_count + reserve_count < _MIN_VARIABLE_COUNT

    return [replace(item, edit=None) if item.edit and leaves_too_few(item.edit) else item for item in diagnostics]


def _iter_annotation_names(edit: Edit) -> Iterator[str]:
    """Yield the names of the columns that `edit` makes annotations."""
    for change in edit.changes:
        if field_name := _ANNOTATION_FIELDS.get(change.section):
            yield from change.values.get(field_name, ())
