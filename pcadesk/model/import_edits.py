"""The edits that the import dialog offers for selected lines or columns of the raw grid."""

import re

from pcadesk.core.edits import Change, Edit, append, assign, remove_items
from pcadesk.core.roles import RoleOverrides
from pcadesk.io.options import ReadOptions
from pcadesk.io.preview import Preview
from pcadesk.model.edits import build_annotations_edit, build_label_edit, build_variables_edit
from pcadesk.model.options import OPTIONS

RESET_ROLES = assign(RoleOverrides, ignore=(), use=(), label=None)  # another header line changes the column names


def build_table_changes(number: int) -> list[Change]:
    """Choose table `number`, and forget the corrections that describe another table."""
    return [assign(ReadOptions, table=number, header_line=None, data_line=None, rows=None, class_lines=()), RESET_ROLES]


def parse_missing_codes(text: str) -> tuple[float, ...]:
    """Parse a list such as `-200; 99,9`, in which a comma directly between digits is a decimal mark.

    Raises InputError if an item is no number.
    """
    items = filter(None, re.split(r"[;\s]+|,(?!\d)", text))
    return tuple(dict.fromkeys(OPTIONS["missing-code"].parse_value(item.replace(",", ".")) for item in items))


def format_missing_codes(codes: tuple[float, ...]) -> str:
    return "; ".join(repr(code).removesuffix(".0") for code in codes)


def list_line_edits(options: ReadOptions, preview: Preview, lines: list[int]) -> list[Edit]:
    """Return an edit for each meaning that the selected 1-based `lines` can be given."""
    if not lines:
        return []
    header, first_line = preview.header_layout, min(lines)
    header_line = header.header_line if header else 0
    # None if `lines` start above the data.
    data_rows = header.data_rows if header and first_line >= header.first_line else None
    skip_lines, class_lines = remove_items(options.skip_lines, lines), remove_items(options.class_lines, lines)
    unmark_lines = assign(ReadOptions, skip_lines=skip_lines, class_lines=class_lines)
    move_data_start = (
        []
        if data_rows is not None and class_lines == options.class_lines
        else [assign(ReadOptions, data_line=first_line)]
    )
    remove_header = [assign(ReadOptions, header_line=0), RESET_ROLES] if first_line <= header_line else []
    redetect_header = [assign(ReadOptions, header_line=None), RESET_ROLES] if header_line in lines else []
    row_count = max(sum(row.line <= max(lines) for row in data_rows or ()), 1)
    return [
        Edit("Header", assign(ReadOptions, header_line=first_line, data_line=None), unmark_lines, RESET_ROLES),
        Edit("Data", unmark_lines, *move_data_start, *remove_header),
        *([Edit("Last row of data", assign(ReadOptions, rows=row_count))] if data_rows else []),
        Edit(
            "Classes of the columns",
            assign(ReadOptions, skip_lines=skip_lines),
            append(ReadOptions, class_lines=tuple(lines)),
        ),
        Edit("Skip", append(ReadOptions, skip_lines=tuple(lines)), *redetect_header),
    ]


def list_column_edits(roles: RoleOverrides, preview: Preview, indices: list[int]) -> list[Edit]:
    """Return an edit for each role that the grid columns at `indices` can be given."""
    if not (names := [preview.columns[index][0] for index in dict.fromkeys(indices) if index in preview.columns]):
        return []
    edits = {"Variable": build_variables_edit(roles, names), "Annotation": build_annotations_edit(roles, names)}
    if len(names) == 1:
        edits["Label"] = build_label_edit(roles, names[0])
    return [Edit(role, *edit.changes) for role, edit in edits.items()]
