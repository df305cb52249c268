"""Extract the column names from a header of one or two lines."""

import re
import unicodedata
from collections import Counter

from pcadesk.core.formatting import quote_text
from pcadesk.core.messages import Diagnostic
from pcadesk.io.detection import name_patterns
from pcadesk.io.grid import Row


def extract_column_names(header: Row, data_rows: list[Row], is_comment: bool, is_typed: bool) -> list[str]:
    """Return the cleaned cells of `header`, aligned with the columns of `data_rows`.

    In a text file, a comment prefix is removed. If the header is one cell short and the first column holds row names,
    as R writes them, an empty name is prepended.
    """
    names = [clean_name(cell) for cell in header.cells]
    if is_typed or not data_rows:
        return names
    width = find_modal_width(data_rows)
    if is_comment and names[0] == "#" and len(names) == width + 1:
        return names[1:]
    if is_comment and names[0] != "#":
        names[0] = names[0].lstrip("#/ ")
    full_rows = [row.cells for row in data_rows if len(row.cells) == width]
    return ["", *names] if len(names) == width - 1 and _has_row_names(full_rows) else names


def _has_row_names(rows: list[list[str]]) -> bool:
    """Whether the first cells are unique and mostly not decimals, and the extra cell is not a trailing delimiter's."""
    filled_last_count = sum(bool(cells[-1].strip()) for cells in rows)
    decimal_first_count = sum(bool(re.fullmatch(r"\s*-?\d*[.,]\d+\s*", cells[0])) for cells in rows)
    are_unique = len({cells[0] for cells in rows}) == len(rows)
    return are_unique and filled_last_count > len(rows) / 2 and decimal_first_count <= len(rows) / 2


def find_modal_width(rows: list[Row]) -> int:
    """Return the most common cell count. Rows of one or two cells, which are often remarks, have less weight."""
    counts = Counter(len(row.cells) for row in rows)
    return max(counts, key=lambda width: (counts[width] * min(width, 3), width), default=0)


def clean_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).strip("\ufeff\0").split())


def resize_row(cells: list[str], width: int) -> list[str]:
    """Pad or truncate `cells` to `width`."""
    return (cells + [""] * width)[:width]


def fill_merged_cells(cells: list[str]) -> list[str]:
    """Forward-fill the empty `cells`, since a heading that is merged over several columns is stored in the first."""
    filled_cells = [cell.strip() for cell in cells]
    for index in range(1, len(filled_cells)):
        filled_cells[index] = filled_cells[index] or filled_cells[index - 1]
    return filled_cells


def merge_header_lines(header: Row, class_row: Row, label_columns: set[int]) -> tuple[list[str], Row, list[Diagnostic]]:
    """Return the column names, the class row and a diagnostic if the adjacent lines form a two-line header.

    Otherwise return the cells of `header`, `class_row` as it is, and no diagnostic.
    """
    upper, lower = sorted((header, Row(class_row.line, list(map(clean_name, class_row.cells)))))
    if not (names := _join_names(upper.cells, lower.cells, label_columns)):
        return header.cells, class_row, []
    group_row = class_row if all(upper.cells[1:]) else upper  # headings that span columns group them
    joined_names = (name for name, *parts in zip(names, upper.cells, lower.cells, strict=True) if name not in parts)
    example = next(joined_names, names[0])
    text = f"Lines {upper.line} and {lower.line} together name the columns, as in {quote_text(example)}."
    return names, Row(class_row.line, group_row.cells), [Diagnostic("two-line-header", text, line=class_row.line)]


def _join_names(upper: list[str], lower: list[str], label_columns: set[int]) -> list[str] | None:
    """Return names such as `pH Mean` and `pH SD`, for `pH,` above `Mean,SD`.

    Return None unless, outside `label_columns`, the joined names are unique and those of neither line alone are.
    """
    indices = [index for index in range(len(upper)) if index not in label_columns and (upper[index] or lower[index])]
    prefixes = dict(zip(indices, fill_merged_cells([upper[index] for index in indices]), strict=True))
    single_line_count = max(len({cells[index] for index in indices} - {""}) for cells in (upper, lower))
    if not single_line_count < len(indices) == len({(prefixes[index], lower[index]) for index in indices}):
        return None
    pairs = ((prefixes.get(index, prefix), name) for index, (prefix, name) in enumerate(zip(upper, lower, strict=True)))
    return [
        name if prefix == name or name_patterns.is_axis_heading(name) else f"{prefix} {name}".strip()
        for prefix, name in pairs
    ]
