"""Renames columns, and the groups of annotations."""

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import replace
from typing import Annotated, NamedTuple

import numpy as np
import pyarrow.compute as pc
from msgspec import structs

from pcadesk.core.arrays import Bools
from pcadesk.core.data import arrow
from pcadesk.core.data.column_names import match_column_name
from pcadesk.core.data.groups import match_group_name, normalize_group_names
from pcadesk.core.data.table import Column, Role, RoleReason, Table
from pcadesk.core.data.typed_numbers import parse_number
from pcadesk.core.edits import Edit, remove_items
from pcadesk.core.formatting import format_count, format_names, quote_text, select_plural, shorten_text
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.operations.assignments import escape_value, format_assignment, split_assignment, unescape_text
from pcadesk.core.operations.operation import Operation, OperationInputs
from pcadesk.core.options import Option, Settings
from pcadesk.core.parallel import iter_with_progress


class Rename(Settings, frozen=True):
    old: str
    new: str
    column: str | None = None  # of the group `old`; None for a column, or for a group that only one column has

    def __str__(self) -> str:
        return format_assignment(self.old, self.column, escape_value(self.new))


def parse_rename(text: str) -> Rename:
    """Parse OLD=NEW or OLD@COLUMN=NEW. Raises ValueError if a part is empty."""
    old, column, new = split_assignment(text)
    if not old.strip() or not new.strip() or column == "":
        raise ValueError(f"{text!r} has an empty name")
    return Rename(old.strip(), unescape_text(new).strip(), column)


class ResolvedRenames(NamedTuple):
    """The new name for each old one, among those that a table has."""

    columns: dict[str, str]
    groups: dict[str, dict[str, str]]  # by the original name of their column
    unmatched: list[Rename]


class RenameItems(Operation, frozen=True, tag="renames"):
    """A column keeps its `name`, by which settings and models refer to it, and gets an entry in `display_names`.

    A group's cells are replaced, so two groups with one name become one. All the renames take effect at once, and of
    several for one item the last does.
    """

    label = "Renames"

    renames: Annotated[
        tuple[Rename, ...],
        Option(
            "--rename",
            "Renames",
            "Give a column or a group another name in all results, as in “Ca=Calcium” or “S@Season=Summer”. Two groups "
            "with one name are merged.",
            convert=parse_rename,
            metavar="OLD=NEW",
        ),
    ] = ()
    is_for_new_rows: bool = False  # which may lack some of the groups

    def resolve_renames(self, table: Table) -> ResolvedRenames:
        """Raises InputError if two columns would share a name, or if the column of a group is ambiguous."""
        resolved = ResolvedRenames({}, {}, [])
        for item in iter_with_progress(self.renames, "Renaming"):
            is_column = item.column is None and item.old in table.columns_by_name
            if not is_column and (names := _find_group_columns(table, item)):
                if len(names) > 1:
                    example = quote_text(str(structs.replace(item, column=names[0])))
                    message = f"{format_names(names)} each have a group {quote_text(item.old)}. Choose one, as in"
                    raise InputError(f"{message} {example}.", self._build_partial_removal([item]))
                resolved.groups.setdefault(names[0], {})[item.old] = item.new
            elif item.column is None and (name := match_column_name(item.old, table.columns_by_name)):
                resolved.columns[name] = item.new
            else:
                resolved.unmatched.append(item)
        counts = Counter(resolved.columns.get(name, name) for name in table.columns_by_name)
        if duplicate := next((name for name in resolved.columns.values() if counts[name] > 1), None):
            names = [name for name in table.columns_by_name if resolved.columns.get(name, name) == duplicate]
            raise InputError(
                f"The columns {format_names(names)} cannot share the name {quote_text(duplicate)}, since results "
                "could not tell them apart.",
                self._build_partial_removal([item for item in self.renames if item.new == duplicate]),
            )
        return resolved

    def _build_partial_removal(self, renames: Sequence[Rename]) -> Edit:
        label = select_plural(len(renames), "Remove that rename", "Remove those renames")
        return Edit(label, RenameItems(remove_items(self.renames, renames)).to_change())

    def apply(self, table: Table, inputs: OperationInputs) -> Table:
        resolved, diagnostics = self.resolve_renames(table), list[Diagnostic]()
        if not self.is_for_new_rows:
            diagnostics += (Diagnostic("merged-groups", text) for text in _describe_merges(table, resolved, "are"))
        if resolved.unmatched and not self.is_for_new_rows:
            names = format_names([item.old for item in resolved.unmatched])
            text = f"The table has no column or group to rename by the name {names}."
            removal = self._build_partial_removal(resolved.unmatched)
            diagnostics.append(Diagnostic("unmatched-rename", text, removal, is_warning=True))
        columns = (
            _rename_groups(table, column, resolved.groups[column.name]) if column.name in resolved.groups else column
            for column in table.columns
        )
        return replace(
            table,
            columns=tuple(columns),
            display_names=resolved.columns,
            diagnostics=(*table.diagnostics, *diagnostics),
        )

    def describe(self) -> str:
        if len(renames := [item for item in self.renames if item.old != item.new]) == 1:
            return f"Rename {shorten_text(renames[0].old)} to {shorten_text(renames[0].new)}"
        return f"Change {format_count(len(renames), 'name')}"

    def describe_method(self, before: Table, after: Table) -> str:
        return " ".join(_describe_merges(before, self.resolve_renames(before), "were"))


def find_group_rows(table: Table, column_name: str, group: str) -> Bools:
    """Return a mask of the rows in `group`, in any of the spellings that `get_groups` unites, or as a number."""
    column = table.columns_by_name[column_name]
    if column.is_numeric and (number := parse_number(group)) is not None:
        return np.asarray(table.get_values(column) == number)
    encoded = table.get_text(column).dictionary_encode()
    is_equal = match_group_name(normalize_group_names(encoded.dictionary), group)
    return np.asarray(is_equal[arrow.to_numpy(encoded.indices)])


def _find_group_columns(table: Table, rename: Rename) -> list[str]:
    """Return the annotations that have the group `rename.old`. Numbers are searched only if `rename` names them."""
    if rename.column is None:
        names = [column.name for column in table.annotations if not column.is_quantity]
    else:
        names = [*filter(None, [match_column_name(rename.column, [column.name for column in table.annotations])])]
    return [name for name in names if find_group_rows(table, name, rename.old).any()]


def _rename_groups(table: Table, column: Column, new_names: dict[str, str]) -> Column:
    codes = np.full(table.row_count, -1)
    for code, old in enumerate(iter_with_progress(list(new_names), "Renaming")):
        codes[find_group_rows(table, column.name, old)] = code
    new_cells = arrow.take_rows(arrow.from_strings(list(new_names.values())), np.maximum(codes, 0))
    text = pc.if_else(arrow.from_numpy(codes >= 0), new_cells, table.get_text(column))
    is_category = column.is_quantity and column.role is not Role.LABEL  # numbers with names are no magnitudes
    return structs.replace(column, text=text, reason=RoleReason.CATEGORY if is_category else column.reason)


def list_merged_groups(table: Table, column_name: str, new_names: dict[str, str]) -> dict[str, list[str]]:
    """Return the old names of the groups that share each new name, including any group that is not renamed."""
    old_names: dict[str, list[str]] = {}
    for old, new in new_names.items():
        old_names.setdefault(new, []).append(old)
    is_renamed = np.logical_or.reduce([find_group_rows(table, column_name, old) for old in new_names])
    for new, names in old_names.items():
        if (find_group_rows(table, column_name, new) & ~is_renamed).any():
            names.append(new)
    return {new: names for new, names in old_names.items() if len(names) > 1}


def _describe_merges(table: Table, resolved: ResolvedRenames, verb: str) -> Iterator[str]:
    for column_name, new_names in resolved.groups.items():
        for new, old_names in list_merged_groups(table, column_name, new_names).items():
            groups = format_names(old_names, 12)
            yield f"The groups {groups} of {quote_text(column_name)} {verb} merged as {quote_text(new)}."
