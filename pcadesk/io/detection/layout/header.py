"""GridSample -> HeaderLayout: the column names, and the function of each line above the data."""

import re
from collections.abc import Sequence

from msgspec import Struct

from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import format_list, quote_text, select_plural
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.io.detection.grid_sample import GridSample
from pcadesk.io.detection.layout.column_names import (
    clean_name,
    extract_column_names,
    fill_merged_cells,
    find_modal_width,
    merge_header_lines,
    resize_row,
)
from pcadesk.io.detection.layout.header_rows import classify_rows, find_header_row, get_specified_header_row
from pcadesk.io.detection.layout.row_statistics import SampleRowStatistics
from pcadesk.io.detection.layout.rule import HeaderEvidence, HeaderFindings, HeaderRule
from pcadesk.io.detection.name_patterns import is_unit
from pcadesk.io.grid import Row
from pcadesk.io.options import ReadOptions
from pcadesk.io.source import check_column_count


class HeaderLayout(Struct, frozen=True):
    """The layout of the lines above the data. Line numbers start at 1."""

    header_line: int  # 0 if there is no header
    first_line: int  # of the data
    names: list[str]  # one for each column, empty if the file gives none
    descriptions: list[str]  # like `names`, or empty
    is_shifted: bool  # the header has no cell above the first column
    units_line: int | None
    class_rows: list[Row]  # the rows that give each column's group
    second_header_line: int | None  # that of the class row which is also part of a two-line header
    data_rows: list[Row]  # the sampled rows from `first_line` on
    diagnostics: list[Diagnostic]


def detect_header_layout(
    sample: GridSample, statistics_type: type[SampleRowStatistics], rules: Sequence[HeaderRule]
) -> HeaderLayout:
    """Classify the sampled lines. Line numbers that are set in `sample.options` override detection."""
    options = sample.options
    rows = sample.list_table_rows()
    if not rows:
        raise InputError("The table is empty: it has no rows.")
    statistics = statistics_type(rows)
    findings = _find_header(statistics, options, rules if sample.grid.header_line is None else ())
    header_index = findings.header_row
    data_start, unit_index, class_indices = classify_rows(statistics, findings, options)
    first_line = _find_first_data_line(sample, rows, data_start)
    units_line = None if unit_index is None else rows[unit_index].line

    names, is_shifted = _read_names(sample, statistics, findings, data_start, unit_index)
    width = len(names)
    class_rows = {index: Row(rows[index].line, resize_row(rows[index].cells, width)) for index in class_indices}
    header_line, second_header_line, merge_diagnostics = 0, None, list[Diagnostic]()
    if header_index is not None:
        header_line = rows[header_index].line
        adjacent = next((index for index in class_rows if abs(index - header_index) == 1), None)
        if adjacent is not None and statistics.joins_header_lines:
            names, class_rows[adjacent], merge_diagnostics = merge_header_lines(
                Row(header_line, names), class_rows[adjacent], statistics.label_column_indices
            )
            second_header_line = rows[adjacent].line if merge_diagnostics else None
    filled_class_rows = [Row(line, fill_merged_cells(cells)) for line, cells in class_rows.values()]
    filled_class_rows += (
        Row(line, resize_row(cells, width)) for line, cells in findings.class_rows if line not in options.class_lines
    )

    used_indices = {header_index, unit_index, *class_indices, *findings.consumed_rows}
    skipped_rows = [row for index, row in enumerate(rows[:data_start]) if index not in used_indices]
    suggested_header_line = first_line if header_index is None and options.header_line is None else None
    diagnostics = _describe_layout(skipped_rows, units_line, suggested_header_line)
    return HeaderLayout(
        header_line=header_line,
        first_line=first_line,
        names=names,
        descriptions=resize_row(list(findings.descriptions), width) if findings.descriptions else [],
        is_shifted=is_shifted,
        units_line=units_line,
        class_rows=filled_class_rows,
        second_header_line=second_header_line,
        data_rows=rows[data_start:],
        diagnostics=[*diagnostics, *merge_diagnostics, *findings.diagnostics],
    )


def _find_header(statistics: SampleRowStatistics, options: ReadOptions, rules: Sequence[HeaderRule]) -> HeaderFindings:
    """Return the findings of the first of `rules` that applies and agrees with the line numbers in `options`."""
    rows, is_specified = statistics.rows, options.header_line is not None
    header_row = get_specified_header_row(rows, options) if is_specified else find_header_row(statistics, options)
    evidence = HeaderEvidence(statistics, header_row, options)
    for findings in filter(None, (rule(evidence) for rule in rules)):
        last_line = rows[max((findings.header_row or 0, *findings.consumed_rows))].line
        is_above_data = not options.data_line or last_line < options.data_line
        if is_above_data and (findings.header_row == header_row or not is_specified):
            return findings
    return HeaderFindings(header_row)


def _find_first_data_line(sample: GridSample, rows: list[Row], data_start: int) -> int:
    if sample.is_typed and sample.options.data_line is None:  # a row of missing values is still a sample
        return rows[data_start - 1].line + 1 if data_start else sample.extent.first_line
    return rows[data_start].line if data_start < len(rows) else rows[-1].line + 1


def _read_names(
    sample: GridSample,
    statistics: SampleRowStatistics,
    findings: HeaderFindings,
    data_start: int,
    unit_index: int | None,
) -> tuple[list[str], bool]:
    """Return a name for each column of the table, and whether the header has no cell above the first."""
    rows, data_rows = statistics.rows, statistics.rows[data_start:]
    names, is_shifted = list[str](), False
    if (header_index := findings.header_row) is not None:
        header = Row(rows[header_index].line, list(findings.names) or rows[header_index].cells)
        names = extract_column_names(header, data_rows, bool(statistics.is_comment[header_index]), sample.is_typed)
        is_shifted = len(names) > len(header.cells)
    if not (width := _count_columns(names, data_rows, sample)):
        raise InputError("The table is empty: it has no rows.")
    check_column_count(width)
    names = resize_row(names, width)
    if unit_index is not None:  # the headings of the label columns are often in the unit row
        first_named_index = next((index for index, name in enumerate(names) if name), 0)
        for index, cell in enumerate(rows[unit_index].cells[:width]):
            is_heading = statistics.has_headings_among_units and index < first_named_index and not is_unit(cell)
            if not names[index] and (index in statistics.label_column_indices or is_heading):
                names[index] = clean_name(cell)
    return names, is_shifted


def _count_columns(names: list[str], data_rows: list[Row], sample: GridSample) -> int:
    if sample.is_typed:
        return max(len(row.cells) for row in sample.head)
    return max(find_modal_width(data_rows), max((index + 1 for index, name in enumerate(names) if name), default=0))


def _describe_layout(
    skipped_rows: list[Row], units_line: int | None, suggested_header_line: int | None
) -> list[Diagnostic]:
    """`suggested_header_line` is set only if detection found no header."""
    diagnostics = []
    if skipped_rows := [row for row in skipped_rows if not re.match("(?i)sep=", row.cells[0])]:
        lines, first_text = [str(row.line) for row in skipped_rows], " ".join(skipped_rows[0].cells)
        text = (
            f"{select_plural(len(lines), 'Line', 'Lines')} {format_list(lines)} above the data "
            f"{select_plural(len(lines))} skipped: "
            f"{quote_text(first_text)}."
        )
        diagnostics.append(Diagnostic("skipped-lines", text, line=skipped_rows[0].line))
    if units_line is not None:
        diagnostics.append(
            Diagnostic("units", f"Line {units_line} holds units, so it is not a sample.", line=units_line)
        )
    if line := suggested_header_line:
        edit = Edit(f"Line {line} is the header", assign(ReadOptions, header_line=line))
        diagnostics.append(
            Diagnostic("no-header", "The file has no header, so the columns are V1, V2, …", edit, line=line)
        )
    return diagnostics
