"""Locate the table in every part (each chosen sheet of each file), and unite the parts' columns."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from copy import replace
from pathlib import Path

from msgspec import Struct

from pcadesk.core.formatting import format_list, format_names, quote_text, select_plural
from pcadesk.core.messages import Diagnostic
from pcadesk.core.parallel import report_progress
from pcadesk.core.roles import build_ignore_edit
from pcadesk.io.detection.column_matching import extend_headings
from pcadesk.io.detection.layout.column_names import resize_row
from pcadesk.io.detection.layout.header import HeaderLayout
from pcadesk.io.detection.name_patterns import normalize_column_name
from pcadesk.io.detection.parts import LocatedTable, locate_table
from pcadesk.io.detection.rules import RuleSet
from pcadesk.io.detection.sampling import sample_grid, sample_source
from pcadesk.io.grid import Row
from pcadesk.io.options import ReadOptions
from pcadesk.io.parsing.parts import PartName
from pcadesk.io.source import Source, check_column_count, format_file_names

FILE_COLUMN_NAME, SHEET_COLUMN_NAME = "File", "Sheet"
_MIN_SHARED_COUNT = 3  # to leave out the other columns is offered only if more than these remain
_ABSENCE_CODE = "absent-columns"
_MAX_NOTE_COUNT = 5  # of one kind


class StackedPart(Struct, frozen=True):
    name: PartName
    located: LocatedTable
    column_indices: tuple[int, ...]  # each column's index in the stacked table
    origin: tuple[str, ...]  # as in PartPlan


class Stack(Struct, frozen=True):
    parts: list[StackedPart]
    header: HeaderLayout  # the first part's, with the other parts' new columns and then the unnamed origin columns
    origin_headings: tuple[str, ...]
    diagnostics: list[Diagnostic]


def build_stack(first: LocatedTable, further_files: Sequence[tuple[Source, ReadOptions]], rules: RuleSet) -> Stack:
    """Return the parts of the table that starts with `first`. An ordinary table has only that one."""
    sample, headings, parts = first.sample, list(first.header.names), list[StackedPart]()
    has_file, has_sheet = bool(sample.options.file_annotation and sample.path), len(sample.sheets.selected) > 1
    for name, located in _locate_parts(first, further_files, rules):
        with name.prefix_errors():
            indices = extend_headings(headings, located.header.names)
        parts.append(StackedPart(name, located, indices, (name.file,) * has_file + (name.sheet,) * has_sheet))
    origin_headings = (FILE_COLUMN_NAME,) * has_file + (SHEET_COLUMN_NAME,) * has_sheet
    check_column_count(width := len(headings) + len(origin_headings))
    header = replace(
        first.header,
        names=resize_row(headings, width),
        descriptions=resize_row(descriptions, width) if (descriptions := _list_descriptions(first)) else [],
        class_rows=[Row(line, resize_row(cells, width)) for line, cells in first.header.class_rows],
    )
    if len(parts) > 1 and not header.header_line:  # the parts' first rows differ, so they could not all be the header
        header = replace(header, diagnostics=[replace(item, edit=None) for item in header.diagnostics])
    diagnostics = [note for describe in _NOTE_BUILDERS for note in describe(parts, headings)] if len(parts) > 1 else []
    return Stack(parts, header, origin_headings, diagnostics)


def _list_descriptions(located: LocatedTable) -> list[str]:
    return list(located.header.descriptions or located.sample.grid.column_descriptions)


def _locate_parts(
    first: LocatedTable, further_files: Sequence[tuple[Source, ReadOptions]], rules: RuleSet
) -> Iterator[tuple[PartName, LocatedTable]]:
    paths = [Path(first.sample.path), *(Path(source.path) for source, _ in further_files)]
    for index, file_name in enumerate(format_file_names(paths, paths)):
        located, name = first, PartName(file_name, is_first_file=not index)
        if index:
            source, options = further_files[index - 1]
            with name.prefix_errors():
                sample = sample_source(source, options, rules)
        else:
            sample = first.sample
        grids = sample.sheets.selected
        sheets = tuple(grid.format.sheet or "" for grid in grids) if len(grids) > 1 else ()
        for sheet_index, sheet in enumerate(sheets or [""]):
            name = name._replace(sheet=sheet, stacked_sheets=sheets)
            if index or sheet_index:
                report_progress("Opening", index / len(paths))
                with name.prefix_errors():
                    part_sample = sample_grid(grids[sheet_index], sample.options) if sheet_index else sample
                    located = _discard_sampled_rows(locate_table(part_sample, rules, first.searches_all_lines))
            yield name, located


def _discard_sampled_rows(located: LocatedTable) -> LocatedTable:
    """Free the sampled data rows of a text file, since hundreds of parts are located before one is parsed."""
    sample, header = located.sample, located.header
    if sample.is_typed:
        return located
    head = [row for row in sample.head if row.line < header.first_line]
    return replace(located, sample=replace(sample, head=head), header=replace(header, data_rows=[]))


def _format_parts(parts: Sequence[StackedPart]) -> str:
    names = (part.name.sheet if part.name.is_first_file else f"{part.name.file} {part.name.sheet}" for part in parts)
    return format_names([name.strip() or part.name.file for name, part in zip(names, parts, strict=True)], 3)


def _describe_absent_columns(parts: list[StackedPart], headings: list[str]) -> Iterator[Diagnostic]:
    """Yield a note for each set of columns that the same parts lack."""
    named_indices, lacking_parts = {index for index, name in enumerate(headings) if name}, defaultdict(list)
    for part_index, part in enumerate(parts):
        for index in named_indices.difference(part.column_indices):
            lacking_parts[index].append(part_index)

    def build_note(text: str, names: list[str]) -> Diagnostic:
        edit = build_ignore_edit(names) if len(named_indices) - len(lacking_parts) > _MIN_SHARED_COUNT else None
        return Diagnostic(_ABSENCE_CODE, text, edit, tuple(names), is_warning=True)

    groups = defaultdict(list)
    for index in sorted(lacking_parts):
        groups[tuple(lacking_parts[index])].append(headings[index])
    if len(groups) > _MAX_NOTE_COUNT:
        names = [headings[index] for index in sorted(lacking_parts)]
        text = (
            f"{format_names(names)} are each absent from some of the stacked tables, so they are missing values there."
        )
        yield build_note(text, names)
        return
    for part_indices, names in groups.items():
        text = (
            f"{format_names(names)} {select_plural(len(names))} absent from "
            f"{_format_parts([parts[index] for index in part_indices])}, whose samples have missing values there."
        )
        yield build_note(text, names)


def promote_absent_variables(diagnostics: Sequence[Diagnostic], text_columns: Set[str]) -> Iterator[Diagnostic]:
    """Ask above the plot about a numeric column that a part lacks, since all its values there would be imputed."""
    for item in diagnostics:
        is_question = item.code == _ABSENCE_CODE and item.edit and not text_columns >= set(item.columns)
        yield replace(item, is_prominent=True) if is_question else item


def _describe_label_headings(parts: list[StackedPart], headings: list[str]) -> Iterator[Diagnostic]:
    names = (part.located.header.names[0] for part in parts if part.column_indices[0] == 0)
    if other_names := [
        name
        for name in dict.fromkeys(names)
        if name and normalize_column_name(name) != normalize_column_name(headings[0])
    ]:
        text = (
            f"The first column is headed {format_names(other_names)} in some of the stacked tables, and "
            f"{quote_text(headings[0]) if headings[0] else 'nothing'} in the first. It is read as one column."
        )
        yield Diagnostic("stacked-labels", text)


def _describe_unit_conflicts(parts: list[StackedPart], headings: list[str]) -> Iterator[Diagnostic]:
    """Warn of the columns for which the parts' lines of units disagree."""
    units: defaultdict[int, dict[str, tuple[str, StackedPart]]] = defaultdict(dict)  # by column and normalised unit
    for part in parts:
        header = part.located.header
        cells = next((row.cells for row in part.located.sample.head if row.line == header.units_line), [])
        for index, cell in list(zip(part.column_indices, cells, strict=False))[1:]:
            if unit := normalize_column_name(cell).strip("[]"):
                units[index].setdefault(unit, (cell.strip(), part))
    if conflicts := [index for index in sorted(units) if len(units[index]) > 1]:
        uses = [f"{quote_text(unit)} in {_format_parts([part])}" for unit, part in units[conflicts[0]].values()]
        text = f"The unit of {quote_text(headings[conflicts[0]])} is {format_list(uses)}."
        if other_names := [headings[index] for index in conflicts[1:]]:
            text += f" The units of {format_names(other_names)} differ too."
        names = tuple(headings[index] for index in conflicts)
        edit = build_ignore_edit(names) if len(units) - len(names) > 1 else None
        text += " No value is converted."
        yield Diagnostic("stacked-units", text, edit, names, is_prominent=edit is not None, is_warning=True)


_NOTE_BUILDERS = (_describe_absent_columns, _describe_label_headings, _describe_unit_conflicts)
