"""Decide the PartPlan of one file: where its table is, its column order, and the rows that are not samples."""

from copy import replace

from msgspec import Struct

from pcadesk.core.data import rowsets
from pcadesk.core.formatting import format_list, select_plural
from pcadesk.core.messages import Diagnostic
from pcadesk.io.detection.grid_sample import GridSample
from pcadesk.io.detection.layout.header import HeaderLayout, detect_header_layout
from pcadesk.io.detection.rows.rule import RowEvidence, RowRule
from pcadesk.io.detection.rules import RuleSet
from pcadesk.io.parsed_block import ParsedBlock, drop_rows
from pcadesk.io.parsing.parts import compute_header_checksum
from pcadesk.io.plan import PartPlan

_MIN_TRIMMED_LINE_COUNT = 3


class LocatedTable(Struct, frozen=True):
    """The table that is read from one file."""

    sample: GridSample  # narrowed to that table
    header: HeaderLayout
    searches_all_lines: bool  # for other tables; the further parts are located in the same way


def locate_table(sample: GridSample, rules: RuleSet, searches_all_lines: bool) -> LocatedTable:
    """Select one of the tables in the file of `sample`, and detect its header."""
    sample = rules.select_table(sample, searches_all_lines) if rules.select_table else sample
    header = detect_header_layout(sample, rules.row_statistics_type, rules.header_rules)
    if rules.check_layout:
        rules.check_layout(header, sample.options)
    return LocatedTable(sample, header, searches_all_lines)


def build_part_plan(
    located: LocatedTable, column_indices: tuple[int, ...], numeric_indices: frozenset[int]
) -> PartPlan:
    """Plan the part of `located`. `column_indices` and `numeric_indices` are indices of the stacked table's columns."""
    sample, header = located.sample, located.header
    indices = (index for index, target in enumerate(column_indices) if target in numeric_indices)
    accepts_short_lines = sample.options.short_lines or _are_lines_trimmed(header)
    min_cell_count = 0 if accepts_short_lines else max(indices, default=-1) + 1
    checksum = compute_header_checksum(sample.head, header.first_line)
    return PartPlan(
        sample.grid.format,
        header.first_line,
        checksum,
        min_cell_count,
        column_indices,
        last_line=sample.extent.last_line,
        skipped_lines=sample.extent.skipped_lines,
    )


def _are_lines_trimmed(header: HeaderLayout) -> bool:
    """Whether the file keeps the empty cells within its lines, and has lost those at their ends."""
    rows = [row.cells for row in header.data_rows]
    return (
        sum(len(cells) < len(header.names) for cells in rows) >= _MIN_TRIMMED_LINE_COUNT
        and all(cells[-1] for cells in rows)
        and sum("" in cells[1:] for cells in rows) >= _MIN_TRIMMED_LINE_COUNT
    )


def apply_row_rules(
    part: PartPlan, evidence: RowEvidence, rules: tuple[RowRule, ...]
) -> tuple[PartPlan, list[ParsedBlock], list[Diagnostic]]:
    """Return `part` with `skipped_rows` set by `rules`, the blocks without those rows, and the diagnostics."""
    diagnostics = _describe_comment_lines([line for block in evidence.blocks for line in block.comment_lines])
    blocks, is_skipped = [block for block in evidence.blocks if len(block)], evidence.build_empty_mask()
    for rule in rules:
        if blocks:
            mask, rule_diagnostics = rule(replace(evidence, blocks=blocks))
            diagnostics += rule_diagnostics
            if mask.any():
                is_skipped[~is_skipped] = mask
                blocks = drop_rows(blocks, mask)
    return replace(part, skipped_rows=rowsets.format_mask(is_skipped)), blocks, diagnostics


def _describe_comment_lines(lines: list[int]) -> list[Diagnostic]:
    if not lines:
        return []
    count = len(lines)
    line_list = format_list([f"{line:,}" for line in lines[:5]], total_count=count)
    text = (
        f"{select_plural(count, 'Line', 'Lines')} {line_list} {select_plural(count, 'is a remark', 'are remarks')}, "
        "not data."
    )
    return [Diagnostic("remarks", text, line=lines[0])]
