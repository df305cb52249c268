"""Offer to stack the other sheets that have the same columns, or to join one that has the same labels."""

from collections.abc import Iterator, Sequence
from copy import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pcadesk.core.data import arrow
from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import format_names, quote_text, select_plural
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.operations.join import JOIN_OFFER_CODE, JoinAnnotations
from pcadesk.core.operations.label_matching import match_similar_labels
from pcadesk.core.parallel import report_progress
from pcadesk.core.roles import RoleOverrides
from pcadesk.io.cell_syntax import CellKind, parse_cells_with_either_decimal
from pcadesk.io.detection.column_matching import extend_headings
from pcadesk.io.detection.name_patterns import is_ambiguous_summary_label, is_summary_label, normalize_column_name
from pcadesk.io.detection.parts import LocatedTable, locate_table
from pcadesk.io.detection.roles.column_roles import detect_roles
from pcadesk.io.detection.rules import RuleSet
from pcadesk.io.detection.sampling import sample_grid
from pcadesk.io.grid import Grid
from pcadesk.io.options import ReadOptions
from pcadesk.io.parsed_table import ParsedTable

_MIN_SHARED_FRACTION = 0.75  # of the headings of the wider sheet, or of the labels
_MIN_LABEL_COUNT = 3
_MAX_HEADER_ROW_COUNT = 50  # the rows of another sheet in which its header is sought
_MAX_LABEL_COUNT = 200  # of the analysed table, that are sought in another sheet
_MAX_KEY_COLUMN_COUNT = 4  # the first columns, in which the labels are sought
_MAX_COLUMN_COUNT, _MAX_CELL_COUNT = 50, 50_000  # that are read of a possible sample sheet


def describe_sheets(first: LocatedTable, table: ParsedTable, rules: RuleSet) -> list[Diagnostic]:
    """Return the notes on the sheets of the workbook from which `table` was read."""
    sheets = first.sample.sheets
    if not (rules.offers_other_sheets and sheets.unselected):
        return list(sheets.diagnostics)
    like_sheets = {grid: other for grid in sheets.unselected if (other := _locate_like_table(first, grid, rules))}
    offers = list(_offer_join(table, [grid for grid in sheets.unselected if grid not in like_sheets]))
    if not like_sheets or first.sample.options.sheets:
        return [*sheets.diagnostics, *offers]
    stack_offer = _offer_stack(first, list(like_sheets.values()))
    notes = (
        replace(note, is_announced=note.is_announced and not stack_offer.is_prominent) for note in sheets.diagnostics
    )
    return [stack_offer, *notes, *offers]


def _locate_like_table(first: LocatedTable, grid: Grid, rules: RuleSet) -> LocatedTable | None:
    """Return the table in `grid` if it has nearly the header of `first`, and rows that are no summary statistics."""
    report_progress("Comparing the sheets")
    header_cells = next((row.cells for row in first.sample.head if row.line == first.header.header_line), [])
    keys = set(map(normalize_column_name, filter(str.strip, header_cells)))

    def is_like_header(cells: list[str]) -> bool:
        headings = list(filter(str.strip, cells))
        shared_count = len(keys.intersection(map(normalize_column_name, headings)))
        return shared_count >= max(_MIN_SHARED_FRACTION * max(len(keys), len(headings)), 2)

    if not any(is_like_header(row.cells) for row in islice(grid.iter_rows(()), _MAX_HEADER_ROW_COUNT)):
        return None
    try:
        other = locate_table(sample_grid(grid, first.sample.options), rules, searches_all_lines=False)
        extend_headings(list(first.header.names), other.header.names)
    except InputError:
        return None
    labels = _list_first_cells(other)
    summary_count = sum(is_summary_label(label) or is_ambiguous_summary_label(label) for label in labels)
    return other if 2 * summary_count < len(labels) else None


def _list_first_cells(located: LocatedTable) -> list[str]:
    return [row.cells[0].strip() for row in located.header.data_rows]


def _offer_stack(first: LocatedTable, others: list[LocatedTable]) -> Diagnostic:
    """The offer is not prominent if the sheets repeat the same labels, as raw and processed copies of a table do."""
    labels = [label for label in _list_first_cells(first) if any(map(str.isalpha, label))]
    are_copies = len(set(labels)) == len(labels) > 0 and all(
        set(labels) <= set(_list_first_cells(other)) for other in others
    )
    first_name, *other_names = (located.sample.grid.format.sheet or "" for located in (first, *others))
    names = tuple(name for name in first.sample.sheets.names if name == first_name or name in other_names)
    text = (
        f"Only the sheet {quote_text(first_name)} is analysed. {format_names(other_names, 4)} "
        f"{select_plural(len(others), 'has', 'have')} the same columns."
    )
    edit = Edit(f"Stack the {len(names):,} sheets", assign(ReadOptions, sheets=names))
    return Diagnostic("like-sheets", text, edit, line=1, is_prominent=not are_copies)


def _offer_join(parsed_table: ParsedTable, grids: Sequence[Grid]) -> Iterator[Diagnostic]:
    """Offer the first of `grids` that gives most samples one row each, and has a text column besides."""
    try:
        table = detect_roles(parsed_table, RoleOverrides())[1] if grids else None
    except InputError:
        return
    if not table or not table.label:
        return
    labels = pc.unique(pc.utf8_trim_whitespace(table.get_text(table.label)[:_MAX_LABEL_COUNT]))
    # Any sheet may have serial numbers, so numeric labels count only under their own heading.
    heading = None if _is_mostly_text(labels) else table.label.name.casefold()
    for grid in grids:
        report_progress("Comparing the sheets")
        columns = _read_columns(grid)
        for index, keys in enumerate(columns[:_MAX_KEY_COLUMN_COUNT]):
            is_key = not heading or heading in pc.utf8_lower(keys[:_MAX_HEADER_ROW_COUNT]).to_pylist()
            if is_key and _is_annotated(labels, keys, columns[:index] + columns[index + 1 :]):
                name = quote_text(grid.format.sheet or "")
                edit = Edit(f"Join {name}", assign(JoinAnnotations, path=None, sheet=grid.format.sheet))
                text = f"The sheet {name} has the same labels, so it may describe the samples."
                yield Diagnostic(JOIN_OFFER_CODE, text, edit, is_prominent=True)
                return


def _read_columns(grid: Grid) -> list[pa.Array]:
    """Return the first columns of the first rows of `grid`."""
    rows, cell_count = [], 0
    for row in grid.iter_rows(()):
        rows.append([cell.strip() for cell in row.cells[:_MAX_COLUMN_COUNT]])
        if (cell_count := cell_count + len(row.cells)) > _MAX_CELL_COUNT:
            break
    return [arrow.from_strings(column) for column in zip(*rows, strict=True)]


def _is_annotated(labels: pa.Array, keys: pa.Array, other_columns: list[pa.Array]) -> bool:
    rows = match_similar_labels(labels, keys)
    rows = rows[rows >= 0]
    if len(rows) < _MIN_SHARED_FRACTION * len(labels) or len(np.unique(rows)) < _MIN_LABEL_COUNT:
        return False
    is_repeated = arrow.to_numpy(pc.is_in(keys, arrow.take_rows(keys, rows))).sum() > len(np.unique(rows))
    return not is_repeated and any(_is_mostly_text(arrow.take_rows(column, rows)) for column in other_columns)


def _is_mostly_text(cells: pa.Array) -> bool:
    return bool(2 * (parse_cells_with_either_decimal(cells)[1] == CellKind.WORD).sum() > len(cells))
