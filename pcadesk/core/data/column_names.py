"""Finds the column that the user named."""

from collections.abc import Collection

from pcadesk.core.data.table import Column, Table
from pcadesk.core.edits import Edit
from pcadesk.core.formatting import quote_text
from pcadesk.core.messages import InputError


def match_column_name(name: str, column_names: Collection[str]) -> str | None:
    """Return `name` if it is in `column_names`, or else the only one that differs from it in case, spaces or quotes."""
    if name in column_names:
        return name
    key = " ".join(name.strip("\"'`“”").casefold().split())
    matches = [other for other in column_names if " ".join(other.casefold().split()) == key]
    return matches[0] if len(matches) == 1 else None


def require_column_name(name: str, column_names: Collection[str], *edits: Edit) -> str:
    """Like `match_column_name`, but raise InputError with `edits` if there is no match."""
    if match := match_column_name(name, column_names):
        return match
    raise InputError(describe_absent_column(name, column_names), *edits)


def describe_absent_column(name: str, column_names: Collection[str]) -> str:
    """Return the message that `name` is not in `column_names`, which suggests the closest of them."""
    from difflib import get_close_matches

    names_by_lowercase = {column_name.lower(): column_name for column_name in column_names}
    keys = get_close_matches(name.lower(), names_by_lowercase, n=1)
    suggestion = f" Is {quote_text(names_by_lowercase[keys[0]])} meant?" if keys else ""
    return f"The table has no column {quote_text(name)}.{suggestion}"


def find_named_column(table: Table, name: str) -> Column | None:
    """Return the column of `table` whose original or display name is `name`."""
    columns = {new: table.columns_by_name.get(old) for old, new in table.display_names.items()} | table.columns_by_name
    match = match_column_name(name, columns)
    return columns[match] if match else None
