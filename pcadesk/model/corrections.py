"""Corrections as the Table tab makes and shows them."""

from collections.abc import Iterator
from copy import replace

import numpy as np

from pcadesk.core.arrays import NO_ROWS
from pcadesk.core.data.cell_replacement import parse_cell
from pcadesk.core.data.table import Table
from pcadesk.core.edits import Change, Edit
from pcadesk.core.formatting import shorten_text
from pcadesk.core.messages import InputError
from pcadesk.core.operations.aggregate_rows import AggregateRows
from pcadesk.core.operations.correct_cells import (
    CellCorrections,
    CorrectAddedCells,
    CorrectCells,
    Outcome,
    build_correction,
    is_same_cell_text,
)
from pcadesk.model.document import Document
from pcadesk.model.state import PipelineState

CORRECTION_TYPES = (CorrectCells, CorrectAddedCells)


def require_single_rows(state: PipelineState) -> None:
    """Raise InputError, whose edit switches the averaging off, if the rows of `state.table` combine several."""
    if state.table and state.table.members:
        document, operation = state.document, state.document.get_section(AggregateRows)
        disabling = Change(Document, {"disabled_operations": (*document.disabled_operations, operation)})
        raise InputError(
            "This row combines several rows of the file. Switch the averaging off, correct the cell in its own row, "
            "and tick the averaging again in the list of steps.",
            Edit("Switch the averaging off", AggregateRows().to_change(), disabling),
        )


def build_correction_edit(state: PipelineState, shown: Table, row: int, column_name: str, value: str | None) -> Edit:
    """Set a cell of `shown` to `value`, or with None to that of the file. Raises InputError if it cannot be.

    The edit appends, since the document may have newer corrections than `state`. `prune_corrections` completes it.
    """
    require_single_rows(state)
    is_in_file = state.source_table and column_name in state.source_table.columns_by_name
    operation_type = CorrectCells if is_in_file else CorrectAddedCells
    table = state.get_table_before(operation_type)
    rows = np.flatnonzero(table.get_row_ids() == shown.get_row_ids()[row]) if table else NO_ROWS
    if not table or not len(rows) or column_name not in table.columns_by_name:
        raise InputError("The table no longer has that cell.")
    correction = build_correction(table, int(rows[0]), column_name, value and value.strip())
    if correction.value != correction.original:
        parse_cell(table, table.columns_by_name[column_name], correction.value)
    # A document has one operation of each type, so those that are switched off come back with the new one.
    disabled = [item for item in state.document.disabled_operations if isinstance(item, operation_type)]
    corrections = (*(old for item in disabled for old in item.corrections), correction)
    return Edit(
        f"{'Restore' if value is None else 'Correct'} {shorten_text(shown.get_display_name(column_name), 30)}",
        Change(operation_type, {"corrections": corrections}, is_append=True),
    )


def prune_corrections(document: Document) -> Document:
    """Keep only the last correction of each cell, and none that restores its original."""
    for operation_type in CORRECTION_TYPES:
        latest = {
            (item.row, item.column) if item.row else item: item
            for item in document.get_section(operation_type).corrections
        }
        kept = (
            item
            for item in latest.values()
            if item.original is None or not is_same_cell_text(item.value, item.original)
        )
        document = document.apply(operation_type(tuple(kept)).to_change())
    return document


def iter_correction_outcomes(state: PipelineState) -> Iterator[tuple[CellCorrections, Table, list[Outcome]]]:
    """Yield each applied operation that corrects cells, with its input table and what it did there."""
    for item in state.operations:
        if isinstance(item.operation, CellCorrections):
            yield item.operation, item.before, item.operation.list_outcomes(item.before)


def find_corrected_cells(state: PipelineState) -> dict[str, dict[int, str]]:
    """Return the file's text of each corrected cell of `state.table`, by column name and row index."""
    cells: dict[str, dict[int, str]] = {}
    if not state.table or state.table.members:
        return cells
    for _, table, outcomes in iter_correction_outcomes(state):
        applied, row_ids = [outcome for outcome in outcomes if outcome.cell], state.table.get_row_ids()
        corrected_ids = table.get_row_ids()[[outcome.row for outcome in applied]]
        rows = np.flatnonzero(np.isin(row_ids, corrected_ids))
        rows_by_id = dict(zip(row_ids[rows].tolist(), rows.tolist(), strict=True))
        for outcome, row_id in zip(applied, corrected_ids.tolist(), strict=True):
            if row_id in rows_by_id:
                cells.setdefault(outcome.column, {})[rows_by_id[row_id]] = outcome.file_text
    return cells


def record_original_cells(state: PipelineState) -> PipelineState:
    """Return `state` with each correction in the form that a reload can check, as those made in the window are."""
    changes = (
        item.operation.record_originals(item.before).to_change()
        for item in state.operations
        if isinstance(item.operation, CellCorrections)
    )
    return replace(state, document=state.document.apply(*changes))
