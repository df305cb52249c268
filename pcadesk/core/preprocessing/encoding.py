"""Turns the annotations that the user chose into categorical variables."""

from collections.abc import Sequence
from copy import replace

import numpy as np
import pyarrow.compute as pc

from pcadesk.core.data import arrow
from pcadesk.core.data.categories import append_indicators, is_identifier, list_levels
from pcadesk.core.data.groups import MAX_GROUP_COUNT, Groups, compute_levels
from pcadesk.core.data.table import Column, Table
from pcadesk.core.edits import Edit, assign, remove_items
from pcadesk.core.formatting import format_count, format_list, format_names, quote_text, select_plural
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.parallel import iter_with_progress
from pcadesk.core.roles import RoleOverrides

MAX_INDICATOR_CELL_COUNT = 1_000_000_000  # rows × levels, which take 8 bytes each in memory or on disk


def build_unuse_edit(used_names: tuple[str, ...], names: Sequence[str]) -> Edit:
    """Return the edit that removes `names` from `used_names`, the value of --use."""
    label = select_plural(len(names), "Leave it out", "Leave them out")
    return Edit(label, assign(RoleOverrides, use=remove_items(used_names, names)))


def encode_categories(table: Table, columns: Sequence[Column], used_names: tuple[str, ...]) -> Table:
    """Return `table` with indicators for `columns`. Raises InputError if one has too many levels, or none."""
    levels = [(column, compute_levels(table, column)) for column in iter_with_progress(columns, "Finding the levels")]
    if identifiers := [column for column, groups in levels if is_identifier(groups)]:
        edit = build_unuse_edit(used_names, [column.name for column in identifiers])
        raise InputError(_describe_identifiers(table, identifiers), edit)
    variables = [(column, groups) for column, groups in levels if groups]
    if names := [column.name for column, groups in variables if not groups.names]:
        predicate = select_plural(
            len(names), "is empty, so it cannot be a variable", "are empty, so they are no variables"
        )
        raise InputError(f"{format_names(names)} {predicate}.", build_unuse_edit(used_names, names))
    if (level_count := sum(len(groups.names) for _, groups in variables)) * table.row_count > MAX_INDICATOR_CELL_COUNT:
        name = max(variables, key=lambda variable: len(variable[1].names))[0].name
        raise InputError(
            f"The categorical variables have {level_count:,} levels, too many for {table.row_count:,} samples: the "
            f"limit is {MAX_INDICATOR_CELL_COUNT // table.row_count:,}. {quote_text(name)} has the most.",
            build_unuse_edit(used_names, [name]),
        )
    encoded = append_indicators(
        table, [(list_levels(table, column, groups), groups.codes) for column, groups in variables]
    )
    # A question about these columns, such as the order of their answers, no longer arises.
    diagnostics = [
        item
        for item in table.diagnostics
        if not (item.edit and item.columns and not item.rows and encoded.category_names.issuperset(item.columns))
    ]
    return replace(encoded, diagnostics=(*diagnostics, *_describe_spellings(table, variables)))


def _describe_identifiers(table: Table, columns: Sequence[Column]) -> str:
    count = pc.count_distinct(table.get_text(columns[0])).as_py()
    cause = "looks like an identifier" if count > table.row_count / 2 else f"is past the limit of {MAX_GROUP_COUNT}"
    text = (
        f"{quote_text(columns[0].name)} has {count:,} different values in {format_count(table.row_count, 'sample')}, "
        f"which {cause}. A categorical variable needs a few levels that several samples share."
    )
    return (
        f"{text} The same holds for {format_names([column.name for column in columns[1:]])}." if columns[1:] else text
    )


def _describe_spellings(table: Table, variables: Sequence[tuple[Column, Groups]]) -> list[Diagnostic]:
    """Return a diagnostic that lists the spellings that were merged into a level of another name, if any were."""
    phrases, names = [], []
    for column, groups in variables:
        if column.text is None:
            continue
        encoded = pc.utf8_trim_whitespace(column.text).dictionary_encode()
        codes = np.empty(len(encoded.dictionary), np.intp)
        codes[arrow.to_numpy(encoded.indices)] = groups.codes
        for spelling, code in zip(encoded.dictionary.to_pylist(), codes.tolist(), strict=True):
            if code >= 0 and spelling != groups.names[code]:
                phrases.append(f"{quote_text(spelling)} as {quote_text(groups.names[code])}")
                names.append(column.name)
    names = list(dict.fromkeys(names))
    text = f"In {format_names(names, 3)}, other spellings count as one level: {format_list(phrases)}."
    return [Diagnostic("merged-levels", text, columns=tuple(names))] if names else []
