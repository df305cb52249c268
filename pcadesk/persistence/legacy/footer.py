"""The footer rule of format 1, which had fewer labels and did not check whether samples follow a total.

`pcadesk.io.detection.rows.footer` has the current rule, and explains the thresholds.
"""

import re

import numpy as np

from pcadesk.core.arrays import Floats
from pcadesk.io.detection.name_patterns import to_lowercase_words
from pcadesk.io.detection.rows.footer import is_unique_label, read_last_rows
from pcadesk.io.grid import COMMENT_PATTERN
from pcadesk.io.parsed_block import ParsedBlock, count_rows

_SUMMARY_LABEL = re.compile(
    r"((grand|column|overall) )?(totals?|sums?|means?|averages?)( (of|for|all|n|général|general|value)( .*)?)?|"
    r"totale|totaal|summe|suma|somme|gesamt(ergebnis|summe)?|insgesamt|avg|median|mittelwert|moyenne|promedio|variance|"
    r"st(d|andard)? ?(dev\w*|err\w*)|std|итого|合計|合计|总计"
)
_AMBIGUOUS_SUMMARY_LABEL = re.compile(r"min|max|minimum|maximum|range|count|n|s ?d|s ?e ?m?|cv|rsd")


def count_footer_rows(blocks: list[ParsedBlock]) -> int:
    row_words, numbers = read_last_rows(blocks)
    if not row_words:
        return 0
    return max(_count_rows_by_label(blocks, row_words, numbers), _count_rows_by_value(blocks, row_words, numbers))


def _is_summary_label(label: str) -> bool:
    return bool(_SUMMARY_LABEL.fullmatch(to_lowercase_words(label.partition("(")[0])))


def _count_rows_by_label(blocks: list[ParsedBlock], row_words: list[dict[int, str]], numbers: Floats) -> int:
    count = 0
    for offset, (cells, values) in enumerate(zip(row_words[::-1], numbers[::-1], strict=True), 1):
        column, label = next(iter(cells.items()), (0, ""))
        if np.isnan(values).all():
            is_footer = len(cells) == 1 and bool(COMMENT_PATTERN.match(label) or _is_summary_label(label))
        else:
            is_footer = _is_summary_label(label) and is_unique_label(blocks, column, label)
        if not is_footer and not (len(cells) == 1 and _AMBIGUOUS_SUMMARY_LABEL.fullmatch(to_lowercase_words(label))):
            break
        count = offset if is_footer else count
    return count


def _count_rows_by_value(blocks: list[ParsedBlock], row_words: list[dict[int, str]], numbers: Floats) -> int:
    columns = np.flatnonzero(np.isfinite(numbers).mean(axis=0) > 0.5)[:8]
    numbers, totals = numbers[:, columns], sum(np.nansum(block.numbers[:, columns], axis=0) for block in blocks)
    value_counts = count_rows(blocks) - sum(block.missing_counts[columns] for block in blocks)
    for index, row in enumerate(numbers):
        sums = totals - np.nansum(numbers[index:], axis=0)
        counts = value_counts - np.isfinite(numbers[index:]).sum(axis=0)
        has_summary_label = _is_summary_label(next(iter(row_words[index].values()), ""))
        has_value = np.isfinite(row) & (counts > 0)
        row, sums, counts = row[has_value], sums[has_value], counts[has_value]
        if ((np.abs(row) >= 20) | (row % 1 > 0) | has_summary_label).sum() < 2 or counts.min() < 4:
            continue
        may_be_mean = has_summary_label or (index > 1 and all(row_words[:index]) and not any(row_words[index:]))
        for expected in (sums, sums / counts)[: 1 + may_be_mean]:
            if np.isclose(row, expected, rtol=1e-3, atol=0).mean() >= (0.7 if has_summary_label else 1):
                return len(numbers) - index
    return 0
