"""Decide each column's type and name, and the detection limit that its `<LOD` cells stand for."""

from collections.abc import Mapping, Sequence

import numpy as np

from pcadesk.core.arrays import Bools, Floats, Ints
from pcadesk.core.data import arrow
from pcadesk.core.data.table import describe_renamed_columns, make_unique_names
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.io.cell_syntax import CellKind, parse_annotated_cells
from pcadesk.io.detection.name_patterns import normalize_column_name
from pcadesk.io.grid import Row
from pcadesk.io.parsed_block import ParsedBlock, count_cells, count_rows

MIN_NUMERIC_FRACTION = 0.8  # a column is numeric if at least this fraction of its non-missing cells are numbers
_MAX_INSPECTED_COLUMN_COUNT = 50


def mask_numeric_columns(blocks: list[ParsedBlock], word_row_count: int) -> Bools:
    """Return whether each column is numeric. Up to `word_row_count` words are ignored in a column that has numbers."""
    word_counts, number_counts = count_cells(blocks, CellKind.WORD), count_numbers(blocks)
    return is_mostly_numeric(number_counts, word_counts - np.minimum(word_counts, word_row_count) * (number_counts > 0))


def is_mostly_numeric(number_counts: Ints, word_counts: Ints) -> Bools:
    return number_counts >= MIN_NUMERIC_FRACTION * (number_counts + word_counts) - 1e-9


def count_numbers(blocks: list[ParsedBlock]) -> Ints:
    """Return the number of numbers in each column. `<LOD` counts, though it has no value yet."""
    number_counts = np.sum([len(block) - block.missing_counts for block in blocks], axis=0)
    for block in blocks:
        if (is_below_limit := block.kinds == CellKind.BELOW_LIMIT).any():
            is_unstated_limit = is_below_limit & np.isnan(block.numbers[:, block.text_columns])
            number_counts[block.text_columns] += is_unstated_limit.sum(axis=0)
    return np.asarray(number_counts)


def filter_word_rows(word_rows: Sequence[Row], blocks: list[ParsedBlock], is_numeric: Bools) -> tuple[Row, ...]:
    """Return `word_rows` without the rows of data: those whose words are all decoded, or include one like `9.8 p`."""
    if not word_rows or not is_numeric.any():
        return tuple(word_rows)
    has_word = np.concatenate(
        [(block.kinds[:, is_numeric[block.text_columns]] == CellKind.WORD).any(axis=1) for block in blocks]
    )
    indices = np.flatnonzero(is_numeric)[:_MAX_INSPECTED_COLUMN_COUNT].tolist()
    kinds = parse_annotated_cells(arrow.from_strings([row.cells[index] for row in word_rows for index in indices]))[1]
    has_number = (kinds == CellKind.NUMBER).reshape(len(word_rows), -1).any(axis=1)
    return tuple(row for row, is_data in zip(word_rows, has_number, strict=True) if has_word[row.line] and not is_data)


def assign_column_names(blocks: list[ParsedBlock], headings: list[str]) -> tuple[tuple[str, ...], list[Diagnostic]]:
    """Return a unique name for each column, or an empty one if the column has neither a heading nor a cell."""
    missing_counts = np.sum([block.missing_counts for block in blocks], axis=0)
    text_counts = count_cells(blocks, CellKind.WORD) + count_cells(blocks, CellKind.BELOW_LIMIT)
    has_cells = (missing_counts < count_rows(blocks)) | (text_counts > 0)
    indices = [index for index, is_filled in enumerate(has_cells.tolist()) if is_filled or headings[index]]
    if not indices:
        raise InputError("The table is empty: it has no values.")
    original_names = [headings[index] or f"V{number}" for number, index in enumerate(indices, 1)]
    names = dict(zip(indices, make_unique_names(original_names), strict=True))
    diagnostics = describe_renamed_columns("Columns", original_names, list(names.values()))
    return tuple(names.get(index, "") for index in range(len(headings))), diagnostics


def infer_detection_limits(
    blocks: list[ParsedBlock], names: tuple[str, ...], known_limits: Mapping[str, float]
) -> dict[str, float]:
    """Return the limit that `<LOD` stands for, by name, for each column that has cells below a limit.

    The limit is that in `known_limits`, or else the column's smallest positive measurement.
    """
    limits, limits_by_key = {}, {normalize_column_name(name): limit for name, limit in known_limits.items()}
    for index in np.flatnonzero(count_cells(blocks, CellKind.BELOW_LIMIT)).tolist():
        name = names[index]
        known_limit = known_limits.get(name) or limits_by_key.get(normalize_column_name(name))
        limits[name] = known_limit or _find_smallest_measurement(blocks, index)
    return {name: limit for name, limit in limits.items() if not np.isnan(limit)}


def _find_smallest_measurement(blocks: list[ParsedBlock], column: int) -> float:
    measurements = [
        np.delete(block.numbers[:, column], block.find_rows(CellKind.BELOW_LIMIT, column)) for block in blocks
    ]
    return find_smallest_positive(np.concatenate(measurements))


def find_smallest_positive(values: Floats) -> float:
    """Return NaN if none of `values` is positive."""
    return float(np.fmin.reduce(values[values > 0], initial=np.nan))
