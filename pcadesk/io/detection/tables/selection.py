"""Narrow a GridSample to one of the tables in its file."""

from bisect import bisect_right
from collections.abc import Iterator
from copy import replace

from pcadesk.core.edits import Edit, assign
from pcadesk.core.evidence import Verdict
from pcadesk.core.formatting import format_count, quote_text
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.io.detection.grid_sample import GridSample, TableExtent
from pcadesk.io.detection.tables.boundaries import Boundary, find_boundaries
from pcadesk.io.detection.tables.excerpt import Excerpt, has_irregular_row
from pcadesk.io.options import ReadOptions, build_reversal

_RULE = "tables"
_SAMPLE_LINE_COUNT = 100  # of a table after the first


def select_table(sample: GridSample, searches_all_lines: bool) -> GridSample:
    """Return `sample` with the extent of the table that `options.table`, or else the user's line numbers, choose.

    Without `searches_all_lines`, the file is searched only if a table is chosen or its first lines show a boundary.
    """
    options, boundaries = sample.options, list[Boundary]()
    if sample.grid.header_line is None and (
        searches_all_lines
        or options.table
        or (has_irregular_row(sample.head) and find_boundaries(Excerpt(sample.head)))
    ):
        rows = (row for row in sample.grid.iter_rows(options.skip_lines) if row.line not in options.skip_lines)
        boundaries = find_boundaries(Excerpt(rows))
    min_verdict = Verdict.ASK if options.table else Verdict.ACT
    starts = [item for item in boundaries if item.verdict >= min_verdict and _RULE not in options.disabled_rules]
    first_lines, specified_line = [1, *(start.first_line for start in starts)], options.data_line or options.header_line
    number = options.table or bisect_right(first_lines, specified_line or 1)
    if number > len(first_lines):
        message = f"There is no table {number:,}: {format_count(len(first_lines), 'table')} can be read."
        raise InputError(message, Edit("Read the first table", assign(ReadOptions, table=None)))
    if not boundaries:
        return sample
    first_line = min(first_lines[number - 1], options.header_line or first_lines[-1])
    last_line = first_lines[number] - 1 if number < len(first_lines) else None
    inner_boundaries = [
        item for item in boundaries if first_lines[number - 1] < item.first_line <= (last_line or item.first_line)
    ]
    skipped_lines = tuple(line for item in inner_boundaries for line in item.repeated_lines or ())
    titles = ("", *(start.title for start in starts))
    extent = TableExtent(first_line, last_line, skipped_lines, number, titles)
    diagnostics = [*_describe_tables(extent, starts, options), *_describe_joins(extent, inner_boundaries, options)]
    head = sample.grid.read_head(first_line + _SAMPLE_LINE_COUNT, options.skip_lines) if number > 1 else sample.head
    return replace(sample, head=head, extent=replace(extent, diagnostics=diagnostics))


def _build_table_edit(number: int, options: ReadOptions) -> Edit:
    """The edit also clears the options that locate the rows of the current table."""
    is_located = any(value is not None for value in (options.header_line, options.data_line, options.rows))
    resets = [assign(ReadOptions, header_line=None, data_line=None, rows=None)] if is_located else []
    return Edit(f"Read table {number:,}", assign(ReadOptions, table=number), *resets)


def _describe_tables(extent: TableExtent, starts: list[Boundary], options: ReadOptions) -> Iterator[Diagnostic]:
    if not starts:
        return
    count, number = len(starts) + 1, extent.number
    text = f"There are {count:,} tables, and table {number:,} is read."
    if number < count:
        title = f" with {quote_text(starts[number - 1].title)}" if starts[number - 1].title else ""
        text += f" The next starts on line {starts[number - 1].first_line:,}{title}."
    later_numbers = (later for later, start in enumerate(starts, 2) if later > number and start.is_analysable)
    next_number = next(later_numbers, 1)
    edit = _build_table_edit(next_number, options) if next_number != number else None
    yield Diagnostic(_RULE, text, edit, line=extent.first_line, is_prominent=bool(edit) and not options.table)
    if all(start.repeated_lines is not None for start in starts) and not options.table:
        text = "The tables have the same header. Join them only if they hold the same measurements of other samples."
        yield Diagnostic("like-tables", text, build_reversal(_RULE, "Read as one table"), line=starts[0].first_line)


def _describe_joins(extent: TableExtent, boundaries: list[Boundary], options: ReadOptions) -> Iterator[Diagnostic]:
    """Report the skipped lines of later pages, and ask about the first doubtful boundary."""
    if lines := extent.skipped_lines:
        text = f"The table continues under a repeated heading, so {format_count(len(lines), 'line')} of it"
        text += " is skipped." if len(lines) == 1 else " are skipped."
        yield Diagnostic("repeated-heading", text, line=lines[0])
    doubtful_line = next((item.first_line for item in boundaries if item.verdict is Verdict.ASK), None)
    if doubtful_line and _RULE not in options.disabled_rules:
        text = f"Line {doubtful_line:,} may be the header of a second table. The rows below it count as samples."
        edit = Edit("Read only the rows above it", *_build_table_edit(extent.number, options).changes)
        yield Diagnostic("doubtful-table", text, edit, line=doubtful_line, is_prominent=True, is_warning=True)
