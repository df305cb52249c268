"""Deduplicates the matrices that transposition and table operations create once for each analysis."""

from copy import replace

import numpy as np

from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.data.table import Table
from pcadesk.core.parallel import iter_with_progress
from pcadesk.model.state import PipelineState


def share_numbers(state: PipelineState, others: list[PipelineState]) -> None:
    """Replace each matrix in `state.source_table` and `state.operations` by an equal one of `others`, if any."""
    candidates = dict.fromkeys(table.numbers for other in others for table in _list_tables(other))
    tables = _list_tables(state)
    matrices = {
        numbers: next((candidate for candidate in candidates if _are_equal(numbers, candidate)), None)
        for numbers in {table.numbers for table in tables} - candidates.keys()
    }
    shared = {table: replace(table, numbers=numbers) for table in tables if (numbers := matrices.get(table.numbers))}
    state.source_table = shared.get(tables[0], tables[0])
    state.operations = [
        item._replace(before=shared.get(item.before, item.before), after=shared.get(item.after, item.after))
        for item in state.operations
    ]


def _list_tables(state: PipelineState) -> list[Table]:
    return [state.source_table, *(item.after for item in state.operations)] if state.source_table else []


def _are_equal(matrix: ChunkedMatrix, other: ChunkedMatrix) -> bool:
    if matrix.column_count != other.column_count or matrix.row_slices != other.row_slices:
        return False
    indices = iter_with_progress(range(len(matrix.row_slices)), "Comparing the tables")
    return all(np.array_equal(matrix.get_block(index), other.get_block(index), equal_nan=True) for index in indices)
