"""Screen parsed rows for the header of another table, so that few large files need a search of their lines."""

import numpy as np

from pcadesk.io.cell_syntax import CellKind
from pcadesk.io.detection.tables.excerpt import MIN_AXIS_LENGTH, mask_monotonic_rows
from pcadesk.io.parsed_block import ParsedBlock

_MAX_CHECKED_ROW_COUNT = 50  # in each block
_MAX_CHECKED_COLUMN_COUNT = 12
_MIN_AXIS_VALUE = 100  # a short axis is one of years or wavelengths; smaller numbers are evenly spaced by chance
_MAX_MONOTONIC_FRACTION = 0.25


def may_contain_header(blocks: list[ParsedBlock]) -> bool:
    return any(_has_row_of_names(block) or _has_axis_row(block) for block in blocks)


def _has_row_of_names(block: ParsedBlock) -> bool:
    """Whether a row has different words, and hardly a number, in columns that are numeric in the rest of `block`."""
    number_counts = len(block) - block.missing_counts[block.text_columns]
    columns, is_word = block.text_columns[number_counts > 0], block.kinds[:, number_counts > 0] == CellKind.WORD
    word_counts = np.count_nonzero(is_word, axis=0)
    is_mixed = (word_counts > 0) & (word_counts <= number_counts[number_counts > 0])
    columns, is_word = columns[is_mixed], is_word[:, is_mixed]
    rows = np.flatnonzero(is_word.any(axis=1))
    rows = rows[np.isfinite(block.numbers[rows]).sum(axis=1) < is_word[rows].sum(axis=1)]
    for row in rows[np.argsort(-is_word[rows].sum(axis=1), stable=True)[:_MAX_CHECKED_ROW_COUNT]].tolist():
        words = [block.texts[column][row].as_py() for column in columns[is_word[row]][:_MAX_CHECKED_COLUMN_COUNT]]
        if len(set(words)) > max(len(words) / 2, 1) or (len(words) == len(columns) == 1):
            return True
    return False


@np.errstate(over="ignore")
def _has_axis_row(block: ParsedBlock) -> bool:
    """Whether a few rows are monotonic over many columns, or are large and evenly spaced over a few."""
    columns = np.flatnonzero(block.missing_counts < len(block) / 2)
    columns = columns[columns > 0][:_MAX_CHECKED_COLUMN_COUNT]
    if len(columns) < MIN_AXIS_LENGTH:
        return False
    first, second, third = (block.numbers[:, column] for column in columns[-MIN_AXIS_LENGTH:])
    is_long = len(columns) == _MAX_CHECKED_COLUMN_COUNT
    if is_long:  # axes are smooth, which rules out nearly every other row
        rows = np.flatnonzero(np.abs(first + third - 2 * second) < np.abs(third - first) / 4)
    else:
        rows = np.flatnonzero((first + third == 2 * second) & (first >= _MIN_AXIS_VALUE))
    values = block.numbers[np.ix_(rows, columns)]
    steps = np.abs(np.diff(values[mask_monotonic_rows(values)]))
    is_even = steps.max(axis=1) <= steps.min(axis=1) * (4 if is_long else 1)
    return bool(0 < is_even.sum() <= max(_MAX_MONOTONIC_FRACTION * len(block), 1))
