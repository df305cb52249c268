"""Reads the table that is joined as annotations, and chooses its sheet by the labels that match."""

from collections.abc import Iterator
from contextlib import suppress
from copy import replace
from pathlib import Path
from typing import NamedTuple

from pcadesk.core.data.table import Table
from pcadesk.core.formatting import quote_text
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.operations.join import JoinAnnotations, RowMatch, match_rows
from pcadesk.core.roles import RoleOverrides
from pcadesk.io.detection.roles.column_roles import detect_file_roles
from pcadesk.io.detection.row_parsing import DetectionRequest
from pcadesk.io.detection.rules import RULES
from pcadesk.io.detection.sampling import sample_grid
from pcadesk.io.detection.table_detector import detect_sampled_table, detect_table
from pcadesk.io.options import ReadOptions
from pcadesk.io.parsed_table import ParsedTable
from pcadesk.io.readers.workbook import WORKBOOK, is_workbook, open_workbook
from pcadesk.io.source import Source
from pcadesk.model.state import PipelineState


class JoinCandidate(NamedTuple):
    """A table that can be joined."""

    sheet: str | None  # None if the file is no workbook
    parsed_table: ParsedTable
    table: Table
    match: RowMatch

    @property
    def rank(self) -> tuple[int, int]:
        """Of sheets that match equally, the one with more text is the sample sheet."""
        return self.match.count_keys(), sum(not column.is_numeric for column in self.table.columns)


def read_annotation_table(state: PipelineState, source: Source, options: ReadOptions) -> ParsedTable:
    """Read the sheet of `source` that `options` name, or else the one that best matches `state.source_table`."""
    table = state.source_table
    if options.sheets or not (table and table.label and is_workbook(source)):
        return detect_table(source, options)
    return max(list_join_candidates(state, table, source), key=lambda candidate: candidate.rank).parsed_table


def describe_joined_sheet(state: PipelineState) -> list[Diagnostic]:
    """Name the sheet that is joined, if the user did not."""
    operation = state.document.get_section(JoinAnnotations)
    parts = state.role_plans[operation.tag].parsed_table.plan.parts if operation.path and not operation.sheet else ()
    if not parts or not (sheet := parts[0].format.sheet):
        return []
    return [Diagnostic("joined-sheet", f"The sheet {quote_text(sheet)} of {operation.input_name} is joined.")]


def list_join_candidates(state: PipelineState, table: Table, source: Source) -> list[JoinCandidate]:
    """Match `table` to each table of `source` that `state` does not analyse. Raises InputError if there is none."""
    parsed_tables = _iter_other_sheets(state, source) if is_workbook(source) else [detect_table(source, ReadOptions())]
    candidates = []
    for parsed_table in parsed_tables:
        other = detect_file_roles(parsed_table, RoleOverrides())[1]
        sheet = parsed_table.plan.parts[0].format.sheet
        candidates.append(JoinCandidate(sheet, parsed_table, other, match_rows(table, other, is_exact=False)))
    if not candidates:
        raise InputError("The workbook has no sheet with a table, apart from any that is analysed.")
    return candidates


def _iter_other_sheets(state: PipelineState, source: Source) -> Iterator[ParsedTable]:
    """Yield the table of each visible sheet that has one and is not analysed."""
    stamp, analysed_sheets = source.get_file_stamp(), set[str | None]()
    if Path(source.path).resolve() in {path.resolve() for path in state.document.source.files}:
        analysed_sheets = {part.format.sheet for part in state.parsed_table.plan.parts}
    with open_workbook(source) as workbook:
        for name in workbook.visible_names:
            if name not in analysed_sheets:
                grid = workbook.open_sheet(replace(RULES.default_format, reader=WORKBOOK.name, sheet=name))
                with suppress(InputError):
                    yield replace(
                        detect_sampled_table(DetectionRequest(sample_grid(grid, ReadOptions()))), file_stamp=stamp
                    )
