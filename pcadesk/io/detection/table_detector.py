"""Source -> ReadPlan. Detection parses every row, so it also returns the ParsedTable that the plan gives."""

from collections.abc import Sequence
from copy import replace

import numpy as np

from pcadesk.core.data.table import make_unique_names
from pcadesk.core.messages import InputError
from pcadesk.io.detection.axis_columns import name_axis_columns
from pcadesk.io.detection.cells.rule import CellEvidence, apply_cell_rules
from pcadesk.io.detection.column_types import (
    assign_column_names,
    filter_word_rows,
    infer_detection_limits,
    mask_numeric_columns,
)
from pcadesk.io.detection.columns.rule import apply_column_rules
from pcadesk.io.detection.parts import LocatedTable, locate_table
from pcadesk.io.detection.row_parsing import DetectionRequest, ParsedRows, parse_rows
from pcadesk.io.detection.rules import COUNT_FILE_RULES, RULES, SPECTRA_RULES, RuleSet
from pcadesk.io.detection.sampling import sample_source
from pcadesk.io.detection.sheet_offers import describe_sheets
from pcadesk.io.detection.stack import promote_absent_variables
from pcadesk.io.options import ReadOptions
from pcadesk.io.parsed_table import ParsedTable
from pcadesk.io.parsing.columns import build_parsed_table
from pcadesk.io.parsing.origins import fill_origin_columns
from pcadesk.io.plan import CellParsingRules, ReadPlan
from pcadesk.io.readers.count_files import COUNT_FILES
from pcadesk.io.readers.registry import list_parts
from pcadesk.io.source import Source


def detect_table(
    source: Source, options: ReadOptions, verbatim_names: Sequence[str] = (), rules: RuleSet = RULES
) -> ParsedTable:
    """Return the table in `source`, with its plan. The columns in `verbatim_names` retain their text."""
    stamp, sample = source.get_file_stamp(), sample_source(source, options, rules)
    further_parts = [(part, options) for part in list_parts(source, sample.grid.format)[1:]]
    request = DetectionRequest(sample, rules=rules, verbatim_names=verbatim_names, further_parts=further_parts)
    return replace(detect_sampled_table(request), file_stamp=stamp)


def detect_sampled_table(request: DetectionRequest) -> ParsedTable:
    """Run the stages of detection. Each applies its decisions with the functions that `read_table` uses."""
    if request.sample.grid.format.spectra:
        request = replace(request, rules=SPECTRA_RULES)
    elif request.sample.grid.format.reader == COUNT_FILES.name:
        request = replace(request, rules=COUNT_FILE_RULES)
    located, rows = _parse_one_table(request)
    plan = _detect_codings_and_types(request, located, rows)
    table = build_parsed_table(rows.blocks, plan, located.sample.grid.get_value_labels())
    reasons = apply_column_rules(table, request.rules.column_rules, located.sample.grid)
    plan = _name_origin_columns(replace(plan, reasons=reasons), rows.stack.origin_headings)
    table = fill_origin_columns(replace(table, plan=plan), rows.part_row_counts)
    is_analysed = request.fitted_cell_rules is None and request.max_block_count is None
    sheet_diagnostics = (
        describe_sheets(located, table, request.rules) if is_analysed else located.sample.sheets.diagnostics
    )
    return replace(table, plan=replace(plan, diagnostics=(*sheet_diagnostics, *plan.diagnostics)))


def _name_origin_columns(plan: ReadPlan, headings: tuple[str, ...]) -> ReadPlan:
    """They are unnamed until now, so that no rule takes a sheet's name for an answer, a unit or a number."""
    if not headings:
        return plan
    names = plan.column_names[: -len(headings)]
    origin_names = make_unique_names(headings, existing_names=list(filter(None, names)))
    return replace(plan, column_names=(*names, *origin_names), text_columns=plan.text_columns.union(origin_names))


def _parse_one_table(request: DetectionRequest) -> tuple[LocatedTable, ParsedRows]:
    """Locate the table from the first lines and parse it. Search all the lines only if another table may follow.

    One sign of another table is a row that resembles a header. The other is any InputError, since its lines can cause
    a wrong cell count, an ambiguous decimal mark or a mismatch between parts.
    """
    located = _locate_first_part(request, searches_all_lines=False)
    try:
        rows = parse_rows(request, located)
    except InputError:
        relocated = _locate_first_part(request, searches_all_lines=True)
        if _has_same_rows(request, located, relocated):
            raise
        return relocated, parse_rows(request, relocated)
    if not rows.may_contain_header:
        return located, rows
    relocated = _locate_first_part(request, searches_all_lines=True)
    return relocated, rows if _has_same_rows(request, located, relocated) else parse_rows(request, relocated)


def _locate_first_part(request: DetectionRequest, searches_all_lines: bool) -> LocatedTable:
    located = locate_table(request.sample, request.rules, searches_all_lines)
    request.on_located(located)
    return located


def _has_same_rows(request: DetectionRequest, located: LocatedTable, relocated: LocatedTable) -> bool:
    """Further parts are located as they are parsed, so their rows may always differ."""
    is_stacked = request.further_parts or len(request.sample.sheets.selected) > 1
    return relocated.sample.extent == located.sample.extent and not is_stacked


def _detect_codings_and_types(request: DetectionRequest, located: LocatedTable, rows: ParsedRows) -> ReadPlan:
    """Return `rows.plan` with the column names, codings, limits and types. The codings are applied to `rows.blocks`."""
    sample, header, plan, blocks = located.sample, rows.stack.header, rows.plan, rows.blocks
    fitted_rules = request.fitted_cell_rules or CellParsingRules()
    is_numeric = mask_numeric_columns(blocks, len(plan.word_rows))
    is_read = np.arange(len(is_numeric)) < len(is_numeric) - len(rows.stack.origin_headings)
    header = name_axis_columns(sample, header, is_numeric & is_read, is_new_rows=request.fitted_cell_rules is not None)
    names, renaming_diagnostics = assign_column_names(blocks, header.names)
    evidence = CellEvidence(
        sample.grid,
        blocks,
        header.names,
        names,
        is_numeric,
        plan.cell_rules.decimal,
        sample.options,
        fitted_rules,
        is_new_rows=request.fitted_cell_rules is not None,
    )
    codings, cell_diagnostics = apply_cell_rules(evidence, request.rules.cell_rules)
    limits = infer_detection_limits(blocks, names, fitted_rules.default_limits)
    layout_diagnostics = (*sample.diagnostics, *sample.extent.diagnostics, *header.diagnostics)
    text_columns = frozenset(names[index] for index in np.flatnonzero(~is_numeric).tolist())
    row_diagnostics = promote_absent_variables(plan.diagnostics, text_columns)
    return replace(
        plan,
        column_names=names,
        feature_kind=sample.feature_kind,
        column_descriptions=tuple(header.descriptions),
        cell_rules=replace(plan.cell_rules, codings=tuple(codings), default_limits=limits),
        text_columns=text_columns,
        word_rows=filter_word_rows(plan.word_rows, blocks, is_numeric),
        diagnostics=(*layout_diagnostics, *row_diagnostics, *cell_diagnostics, *renaming_diagnostics),
    )
