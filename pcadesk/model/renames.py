"""Edits of the names of columns and groups, and of the settings that refer to groups by name."""

from collections.abc import Iterable
from copy import replace

from msgspec import structs

from pcadesk.core.data.table import Table
from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import shorten_text
from pcadesk.core.operations.conditions import read_condition
from pcadesk.core.operations.filter_rows import FilterRows
from pcadesk.core.operations.rename import Rename, RenameItems, find_group_rows, list_merged_groups
from pcadesk.core.preprocessing.filters.reference_samples import REFERENCE_KINDS
from pcadesk.model.document import Document
from pcadesk.plots.settings.display import DisplaySettings, StyleKey


def list_renames(document: Document, table: Table) -> list[Rename]:
    """Return the renames of `document`, even if they are switched off, each group's with its column.

    `table` is the one to which they apply.
    """
    disabled = (item for item in document.disabled_operations if isinstance(item, RenameItems))
    resolved = next(disabled, document.get_section(RenameItems)).resolve_renames(table)
    renames = [
        *(Rename(old, new) for old, new in resolved.columns.items()),
        *(Rename(old, new, column) for column, names in resolved.groups.items() for old, new in names.items()),
        *resolved.unmatched,
    ]
    return [item for item in renames if item.old != item.new]


def build_renames_edit(document: Document, table: Table, renames: Iterable[Rename], label: str) -> Edit:
    """Replace all the renames. One with an empty new name is omitted. Raises InputError if they cannot apply.

    A group that others merge into is stored as renamed to itself, so that `update_group_references` knows of it.
    """
    operation = RenameItems(tuple(item for item in renames if item.new and item.new != item.old))
    merge_targets = (
        Rename(new, new, column)
        for column, new_names in operation.resolve_renames(table).groups.items()
        for new, old_names in list_merged_groups(table, column, new_names).items()
        if new in old_names
    )
    old_names = {item.old for item in operation.renames}
    plot_names = {old: new for old, new in document.display.names.items() if old not in old_names}
    return Edit(
        label,
        assign(RenameItems, renames=(*operation.renames, *merge_targets)),
        assign(DisplaySettings, names=plot_names),
    )


def build_column_rename(document: Document, table: Table, column_name: str, new: str) -> Edit:
    """An empty `new` restores the original name."""
    others = [item for item in list_renames(document, table) if item.column or item.old != column_name]
    label = f"Rename {shorten_text(column_name, 30)}"
    return build_renames_edit(document, table, [*others, Rename(column_name, new)], label)


def build_group_rename(document: Document, table: Table, column_name: str, group: str, new: str) -> Edit:
    """Rename `group`, which may itself be a new name. An empty `new` restores the original names."""
    renames = list_renames(document, table)
    is_original = find_group_rows(table, column_name, group)
    for index, item in enumerate(renames):
        if item.column == column_name:
            is_original &= ~find_group_rows(table, column_name, item.old)
            renames[index] = structs.replace(item, new=new) if item.new == group else item
    if is_original.any():
        renames.append(Rename(group, new, column_name))
    return build_renames_edit(document, table, renames, f"Rename {shorten_text(group, 30)}")


def has_group(document: Document, table: Table, column_name: str, group: str) -> bool:
    """Return whether `group` is an original or a new name in an annotation of `table`."""
    if not any(column.name == column_name for column in table.annotations):
        return False
    is_new = any((item.column, item.new) == (column_name, group) for item in list_renames(document, table))
    return is_new or bool(find_group_rows(table, column_name, group).any())


def update_group_references(edited: Document, original: Document) -> Document:
    """Make the conditions and the hidden groups of `edited` refer to the groups that they did in `original`."""
    old_renames, new_renames = (document.get_section(RenameItems).renames for document in (original, edited))
    if old_renames == new_renames:
        return edited

    def convert_names(column_name: str, names: tuple[str, ...]) -> tuple[str, ...]:
        before, after = (
            {item.old: item.new for item in renames if item.column in (column_name, None)}
            for renames in (old_renames, new_renames)
        )
        originals = (old for name in names for old in [old for old, new in before.items() if new == name] or [name])
        return tuple(dict.fromkeys(after.get(old, old) for old in originals))

    def convert_condition(text: str) -> str:
        if not set(text) & set("=≠<>"):  # a pattern of labels
            return text
        condition = read_condition(text)
        values = convert_names(condition.column, condition.values)
        is_changed = condition.operator in ("=", "!=") and values != condition.values
        return replace(condition, values=values).to_text() if is_changed else text

    def convert_filter(operation: FilterRows) -> FilterRows:
        return FilterRows(tuple(map(convert_condition, operation.conditions)))

    disabled = (convert_filter(item) if isinstance(item, FilterRows) else item for item in edited.disabled_operations)
    colour, hidden = edited.display.colour, edited.display.hidden
    return edited.apply(
        assign(Document, disabled_operations=tuple(disabled)),
        convert_filter(edited.get_section(FilterRows)).to_change(),
        *(
            kind.build_selection(tuple(map(convert_condition, kind.get_selectors(edited.settings.preprocessing))))
            for kind in REFERENCE_KINDS
        ),
        assign(DisplaySettings, hidden=convert_names(colour.name, hidden) if isinstance(colour, StyleKey) else hidden),
    )
