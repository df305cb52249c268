"""Detect totals and remarks below the data.

`row_words` and `numbers` are the last rows of the table, as `read_last_rows` returns them. A row's label is its first
word.
"""

import re

import numpy as np
import pyarrow.compute as pc

from pcadesk.core.arrays import Floats
from pcadesk.core.data import arrow
from pcadesk.io.detection.name_patterns import is_ambiguous_summary_label, is_summary_label
from pcadesk.io.grid import COMMENT_PATTERN
from pcadesk.io.parsed_block import ParsedBlock, count_rows

_MAX_FOOTER_ROW_COUNT = 20
_MAX_UNRECOGNISED_ROW_COUNT = 3  # below a total; more rows with unrecognised labels are samples
_MIN_SUMMED_VALUE_COUNT = 4  # a sum of fewer values can match by chance
_MAX_CHECKED_COLUMN_COUNT = 8


def count_footer_rows(blocks: list[ParsedBlock]) -> int:
    row_words, numbers = read_last_rows(blocks)
    if not row_words:
        return 0
    return max(_count_rows_by_label(blocks, row_words, numbers), _count_rows_by_value(blocks, row_words, numbers))


def read_last_rows(blocks: list[ParsedBlock]) -> tuple[list[dict[int, str]], Floats]:
    """Return the words, by column, and the numbers of each row that could be in a footer. The first two cannot."""
    row_count = count_rows(blocks)
    last_rows = [(block, row) for block in blocks[-2:] for row in range(len(block))[-_MAX_FOOTER_ROW_COUNT:]]
    if row_count <= 2:
        return [], np.empty(0)
    last_rows = last_rows[-min(_MAX_FOOTER_ROW_COUNT, row_count - 2) :]
    return [block.get_first_words(row) for block, row in last_rows], np.array(
        [block.numbers[row] for block, row in last_rows]
    )


def _count_rows_by_label(blocks: list[ParsedBlock], row_words: list[dict[int, str]], numbers: Floats) -> int:
    """Count the trailing rows that are remarks (`Source: lab 2`) or have a summary label (`Total`).

    A row with an ambiguous label, such as `Max`, counts only below one of those.
    """
    count = 0
    for offset, (words, values) in enumerate(zip(row_words[::-1], numbers[::-1], strict=True), 1):
        column, label = next(iter(words.items()), (0, ""))
        if np.isnan(values).all():
            is_footer = len(words) == 1 and bool(COMMENT_PATTERN.match(label) or is_summary_label(label))
        else:
            is_footer = is_summary_label(label) and is_unique_label(blocks, column, label)
        if not is_footer and not (len(words) == 1 and is_ambiguous_summary_label(label)):
            break
        count = offset if is_footer else count
    return count


def _count_rows_by_value(blocks: list[ParsedBlock], row_words: list[dict[int, str]], numbers: Floats) -> int:
    """Count the rows from the first one that equals the sum, or the mean, of all the rows above it.

    Every checked column must agree within 0.1%, or 70% of them if the row has a summary label. Without such a label,
    two values must be fractional or at least 20, because small integers add up by chance. A sample may well equal the
    mean, so a mean needs a summary label, or must start the trailing rows that alone have no label.
    """
    columns = np.flatnonzero(np.isfinite(numbers).mean(axis=0) > 0.5)[:_MAX_CHECKED_COLUMN_COUNT]
    numbers = numbers[:, columns]
    totals = sum(np.nansum(block.numbers[:, columns], axis=0) for block in blocks)
    value_counts = count_rows(blocks) - sum(block.missing_counts[columns] for block in blocks)
    for index, row in enumerate(numbers):
        sums_above = totals - np.nansum(numbers[index:], axis=0)
        counts_above = value_counts - np.isfinite(numbers[index:]).sum(axis=0)
        has_value = np.isfinite(row) & (counts_above > 0)
        values, sums_above, counts_above = row[has_value], sums_above[has_value], counts_above[has_value]
        column, label = next(iter(row_words[index].items()), (0, ""))
        has_summary_label = is_summary_label(label) and is_unique_label(blocks, column, label)
        is_informative = (np.abs(values) >= 20) | (values % 1 > 0) | has_summary_label
        if is_informative.sum() < 2 or counts_above.min() < _MIN_SUMMED_VALUE_COUNT:
            continue
        may_be_mean = has_summary_label or (index > 1 and all(row_words[:index]) and not any(row_words[index:]))
        for expected in (sums_above, sums_above / counts_above)[: 1 + may_be_mean]:
            is_match = np.isclose(values, expected, rtol=1e-3, atol=0).mean() >= (0.7 if has_summary_label else 1)
            if is_match and not _has_samples_below(row_words, numbers, index):
                return len(numbers) - index
    return 0


def _has_samples_below(row_words: list[dict[int, str]], numbers: Floats, summary_index: int) -> bool:
    """Whether a row below `summary_index` that has numbers and an unrecognised label is a sample.

    A few such rows, such as `Guideline`, belong to the footer if they differ from the rows above in both the pattern
    of their labels (`S12` and `T3` are both `a9`) and the range of every column.
    """
    labels = [next(iter(words.values()), "") for words in row_words]
    rows = (row for row in range(summary_index + 1, len(labels)) if labels[row] and np.isfinite(numbers[row]).any())
    unrecognised_rows = [
        row for row in rows if not is_summary_label(labels[row]) and not is_ambiguous_summary_label(labels[row])
    ]
    if not unrecognised_rows or len(unrecognised_rows) > _MAX_UNRECOGNISED_ROW_COUNT or summary_index < 2:
        return bool(unrecognised_rows)
    patterns = [re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", label)) for label in labels]
    numbers_above = numbers[:summary_index]
    is_in_range = (numbers >= np.fmin.reduce(numbers_above)) & (numbers <= np.fmax.reduce(numbers_above))
    return any(patterns[row] in patterns[:summary_index] or is_in_range[row].any() for row in unrecognised_rows)


def is_unique_label(blocks: list[ParsedBlock], column: int, label: str) -> bool:
    """Whether `label` occurs once in `column`. A repeated label, such as the fraction `total`, names a group."""
    texts = (pc.utf8_trim_whitespace(block.texts[column]) for block in blocks if column in block.texts)
    return sum(pc.equal(text, arrow.to_scalar(label)).true_count for text in texts) == 1
