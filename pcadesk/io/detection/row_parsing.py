"""Parse the rows of every part of a table. This decides the decimal mark, and which columns retain their text."""

from collections.abc import Callable, Sequence
from copy import replace
from dataclasses import KW_ONLY, dataclass

import numpy as np
from msgspec import Struct

from pcadesk.core.data import arrow
from pcadesk.core.data.arrow import match_pattern
from pcadesk.core.data.storage import BlockStore
from pcadesk.core.messages import Diagnostic
from pcadesk.io.cell_syntax import CellKind, parse_cells
from pcadesk.io.detection.column_types import mask_numeric_columns
from pcadesk.io.detection.file_format.decimal_mark import infer_decimal_mark
from pcadesk.io.detection.file_format.file_decimal_mark import infer_file_decimal_mark
from pcadesk.io.detection.grid_sample import GridSample
from pcadesk.io.detection.layout.header import HeaderLayout
from pcadesk.io.detection.name_patterns import filter_descriptive_names, is_identifier_name
from pcadesk.io.detection.parts import LocatedTable, apply_row_rules, build_part_plan
from pcadesk.io.detection.rows.rule import RowEvidence
from pcadesk.io.detection.rows.word_rows import find_word_rows
from pcadesk.io.detection.rules import RULES, RuleSet
from pcadesk.io.detection.stack import Stack, StackedPart, build_stack
from pcadesk.io.detection.tables.screening import may_contain_header
from pcadesk.io.options import DecimalMark, ReadOptions
from pcadesk.io.parsed_block import ParsedBlock, count_rows
from pcadesk.io.parsing.parts import PartName, parse_part
from pcadesk.io.parsing.table import limit_rows
from pcadesk.io.plan import CellParsingRules, PartPlan, ReadPlan
from pcadesk.io.source import Source

_MAX_INSPECTED_CELL_COUNT = 10_000


@dataclass(frozen=True)
class DetectionRequest:
    """The input of detection."""

    sample: GridSample  # of the table's first file
    _: KW_ONLY
    rules: RuleSet = RULES
    verbatim_names: Sequence[str] = ()  # the columns that retain their text even if they are numeric
    further_parts: Sequence[tuple[Source, ReadOptions]] = ()  # the table's other files
    fitted_cell_rules: CellParsingRules | None = None  # of the fitted table, if `sample` holds new rows for a model
    # For a preview: a limit on the blocks that are parsed from each file, and a callback that precedes parsing.
    max_block_count: int | None = None
    on_located: Callable[[LocatedTable], None] = lambda _: None


class ParsedRows(Struct, frozen=True):
    plan: ReadPlan  # has no codings or column types yet
    blocks: list[ParsedBlock]  # without the rows that the row rules skip
    may_contain_header: bool  # a row resembles the header of another table
    stack: Stack
    part_row_counts: list[int]  # before `plan.max_row_count` applies


def parse_rows(request: DetectionRequest, located: LocatedTable) -> ParsedRows:
    """Parse every row. Parse again if the whole table contradicts the sample's decimal mark or column types."""
    stack = build_stack(located, request.further_parts, request.rules)
    sample, header = located.sample, stack.header
    columns = _inspect_columns(sample, located.header, set(request.verbatim_names))
    if not sample.is_typed:  # the columns that only later parts have were not inspected
        later_indices = range(len(located.header.names), len(header.names) - len(stack.origin_headings))
        columns = replace(columns, verbatim_indices=columns.verbatim_indices.union(later_indices))

    def parse_parts(plan: ReadPlan) -> ParsedRows:
        return _parse_parts(request, stack, plan, columns.numeric_indices)

    rows = parse_parts(_build_initial_plan(sample.options, stack, columns))
    is_header_suspected = rows.may_contain_header
    if not columns.decimal:
        fitted_decimal = request.fitted_cell_rules.decimal if request.fitted_cell_rules else None
        decimal = infer_file_decimal_mark(rows.blocks, header.names, sample, fitted_decimal)
        plan = replace(rows.plan, cell_rules=replace(rows.plan.cell_rules, decimal=decimal))
        rows = parse_parts(plan) if decimal == "," else replace(rows, plan=plan)
    plan = replace(rows.plan, word_rows=tuple(find_word_rows(rows.blocks)))
    if not sample.is_typed and (indices := _find_columns_without_text(rows.blocks, plan)):
        rows = parse_parts(replace(plan, verbatim_columns=plan.verbatim_columns | indices))
        plan = rows.plan
    return replace(rows, plan=plan, may_contain_header=is_header_suspected or rows.may_contain_header)


class _SampledColumns(Struct, frozen=True):
    """The decimal mark and the column types that the first rows of a text file suggest."""

    decimal: DecimalMark | None
    numeric_indices: frozenset[int] = frozenset()  # columns with more numbers than words
    verbatim_indices: frozenset[int] = frozenset()  # columns to be read as text


def _inspect_columns(sample: GridSample, header: HeaderLayout, verbatim_names: set[str]) -> _SampledColumns:
    """Infer the column types from `header.data_rows`.

    A column is verbatim if it is in `verbatim_names`, is named like an identifier, has no number, or has a cell that
    is neither missing nor a plain number.
    """
    if sample.is_typed:
        return _SampledColumns(sample.options.decimal)
    width = len(header.names)
    max_row_count = max(_MAX_INSPECTED_CELL_COUNT // width, 2)
    rows = [row.cells for row in header.data_rows if len(row.cells) >= width][:max_row_count]
    text = arrow.from_strings([cell for cells in rows for cell in cells[:width]])
    decimal = sample.options.decimal or infer_decimal_mark(text)
    kinds = parse_cells(text, decimal or ".")[1].reshape(len(rows), width)
    number_counts = (kinds == CellKind.NUMBER).sum(axis=0)
    # A formatted number (`5%`, `1 200`), or digits that do not survive conversion to a float (`007`, 16 or more).
    needs_text = match_pattern(text, rf"[^-+\deE{decimal or '.'} ]|\d \d|^\s*(0\d+|\d{{16,}})\s*$").reshape(kinds.shape)
    is_verbatim = ((needs_text & (kinds > CellKind.MISSING)) | (kinds == CellKind.WORD)).any(axis=0) | (
        number_counts == 0
    )
    names = verbatim_names | set(filter(is_identifier_name, filter_descriptive_names(header.names)))
    is_verbatim |= np.array([name in names for name in header.names])
    is_numeric = (number_counts > (kinds == CellKind.WORD).sum(axis=0)) | (not rows)
    return _SampledColumns(decimal, *(frozenset(np.flatnonzero(mask).tolist()) for mask in (is_numeric, is_verbatim)))


def _build_initial_plan(options: ReadOptions, stack: Stack, columns: _SampledColumns) -> ReadPlan:
    header = stack.header
    return ReadPlan(
        parts=(),
        stacked_sheets=stack.parts[0].name.stacked_sheets,
        column_names=tuple(header.names),
        cell_rules=CellParsingRules(decimal=columns.decimal, below_limit=options.below_limit),
        skip_lines=options.skip_lines,
        max_row_count=options.rows,
        verbatim_columns=columns.verbatim_indices,
        class_rows=tuple(header.class_rows),
        second_header_line=header.second_header_line,
    )


def _find_columns_without_text(blocks: list[ParsedBlock], plan: ReadPlan) -> set[int]:
    """Return the indices of the text columns whose text was not retained, since they were numeric in the sample."""
    text_indices = np.flatnonzero(~mask_numeric_columns(blocks, len(plan.word_rows))).tolist()
    indices = {index for index in text_indices if any(index not in block.texts for block in blocks)}
    return indices - plan.verbatim_columns


def _parse_parts(
    request: DetectionRequest, stack: Stack, plan: ReadPlan, numeric_indices: frozenset[int]
) -> ParsedRows:
    """Parse each part and apply the row rules. The result has `plan` with its `parts` and `diagnostics` set."""
    rules, store = request.rules, BlockStore()
    plan = replace(plan, keeps_all_text=not plan.cell_rules.decimal or request.sample.is_typed)
    parts, blocks = list[PartPlan](), list[ParsedBlock]()
    diagnostics, is_header_suspected = list(stack.diagnostics), False
    row_counts, table_order = list[int](), tuple(range(len(plan.column_names) - len(stack.origin_headings)))
    for stacked in stack.parts:
        name, sample, header = stacked.name, stacked.located.sample, stacked.located.header
        part = build_part_plan(stacked.located, stacked.column_indices, numeric_indices)
        part = replace(
            part, column_order=() if part.column_order == table_order else part.column_order, origin=stacked.origin
        )
        with name.prefix_errors():
            part_blocks = parse_part(sample.grid, part, plan, store, request.max_block_count)
        is_header_suspected |= sample.grid.header_line is None and may_contain_header(part_blocks)
        evidence = RowEvidence(part_blocks, _arrange_headings(stacked, stack.header), sample.options)
        part, part_blocks, part_diagnostics = apply_row_rules(part, evidence, rules.row_rules)
        part_diagnostics += (item for rule in rules.source_rules for item in rule(sample, header, part_blocks))
        if parts:  # the edits of these would refer to the first part
            diagnostics += (replace(_attribute_to_part(item, name), edit=None) for item in sample.extent.diagnostics)
        diagnostics += (_attribute_to_part(item, name) if name.sheet else item for item in part_diagnostics)
        parts.append(part)
        row_counts.append(count_rows(part_blocks))
        blocks += part_blocks
    plan = replace(plan, parts=tuple(parts), diagnostics=tuple(diagnostics))
    return ParsedRows(plan, limit_rows(blocks, plan.max_row_count), is_header_suspected, stack, row_counts)


def _arrange_headings(part: StackedPart, header: HeaderLayout) -> list[str]:
    """Return the headings of `part` at their indices in the stacked table's `header`, or else that header's."""
    if not any(part.located.header.names):
        return header.names
    headings = dict(zip(part.column_indices, part.located.header.names, strict=True))
    return [headings.get(index, "") for index in range(len(header.names))]


def _attribute_to_part(diagnostic: Diagnostic, name: PartName) -> Diagnostic:
    """Name the part in the text. The line number is dropped, since it would refer to the first part."""
    return replace(diagnostic, text=f"{name.prefix} {diagnostic.text}", line=None)
