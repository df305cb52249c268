"""Find the header of a table whose cells are mostly words, where numbers say little about which rows are data."""

from collections import Counter

import numpy as np

from pcadesk.io.cell_syntax import CellKind
from pcadesk.io.detection.layout.rule import HeaderEvidence, HeaderFindings

_MIN_CATEGORY_COLUMN_COUNT = 3


def find_word_table_header(evidence: HeaderEvidence) -> HeaderFindings | None:
    """Return the fullest heading above the first row whose words recur in other rows, as answers and categories do.

    The rule applies if the columns of recurring words are at least as many as those that hold only numbers.
    """
    statistics = evidence.statistics
    is_word = statistics.kinds == CellKind.WORD
    word_counts, number_counts = is_word.sum(axis=0), (statistics.kinds == CellKind.NUMBER).sum(axis=0)
    has_words = word_counts > np.maximum(number_counts / 4, 2)
    min_column_count = max(_MIN_CATEGORY_COLUMN_COUNT, int((~has_words & (number_counts > word_counts)).sum()))
    if has_words.sum() < min_column_count:
        return None
    cells, is_word = statistics.cells[:, has_words], is_word[:, has_words]
    row_counts = Counter(cell for row in cells for cell in set(row))
    recurs = is_word & np.array([[row_counts[cell] > 1 for cell in row] for row in cells])
    is_category = 2 * recurs.sum(axis=0) > is_word.sum(axis=0)
    if is_category.sum() < min_column_count:
        return None
    recurring_counts = recurs[:, is_category].sum(axis=1)
    is_data = (recurring_counts > 1) & (2 * recurring_counts > is_word[:, is_category].sum(axis=1))
    if not (data_row := int(is_data.argmax())):
        return None
    name_counts = [
        0 if statistics.is_comment[row] and row < data_row - 1 else len(set(cells[row, is_word[row] & is_category]))
        for row in range(data_row)
    ]
    if 2 * max(name_counts) <= is_category.sum():
        return None
    return HeaderFindings(name_counts.index(max(name_counts)), known_data_row=data_row)
