"""Find where one table of a file ends and the next starts."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from copy import replace

import numpy as np
from msgspec import Struct

from pcadesk.core.arrays import Bools
from pcadesk.core.evidence import STRONG, WEAK, Observation, Verdict, weigh_evidence
from pcadesk.io.detection.layout.matrices import classify_matrix
from pcadesk.io.detection.layout.row_statistics import SampleRowStatistics
from pcadesk.io.detection.name_patterns import are_units, is_axis_heading
from pcadesk.io.detection.omics.feature_names import classify_heading, is_generic_heading
from pcadesk.io.detection.tables.excerpt import BODY_ROW_COUNT, Excerpt

_MAX_HEADER_ROW_COUNT = 4
_MIN_HEADERLESS_ROW_COUNT = 5  # fewer rows of numbers without a header are a preamble
_MIN_NAME_FRACTION = 0.7
_MIN_LONG_AXIS_LENGTH = 8
_PAGE_NUMBER_PATTERN = r"(?i)\b(page|seite|p[aá]gina)\W*\d+(\s*(of|von|de|sur|/)\s*\d+)?"


class Boundary(Struct, frozen=True):
    """The start of a table after the first, or of another page of a table."""

    first_line: int
    title: str  # the first line above the header, or empty
    verdict: Verdict  # on whether another table starts here; IGNORE for a page
    # If the header is that of the previous table: the lines to skip in order to join the two. Otherwise None.
    repeated_lines: tuple[int, ...] | None = None
    is_analysable: bool = True  # two or more columns of numbers vary, and they are no matrix of correlations


class _TableTop(Struct, frozen=True):
    """The top of a table. Indices refer to the rows of an Excerpt."""

    start: int  # includes any title
    header: int | None
    data_start: int
    is_numeric: Bools  # for each column


def find_boundaries(excerpt: Excerpt) -> list[Boundary]:
    """Return the boundaries in order. A block of settings above the first table is a preamble, and has none."""
    starts: list[tuple[Boundary, _TableTop]] = []
    table: _TableTop | None = None
    for row in _iter_candidate_rows(excerpt):
        if table and row <= table.data_start:
            continue
        following = _read_table_top(excerpt, table, row)
        if following is None:
            continue
        if table is None or (not starts and _is_preamble(excerpt, table, following)):
            table = _TableTop(0, following.header, following.data_start, following.is_numeric)
        elif boundary := _classify_boundary(excerpt, table, following):
            starts.append((boundary, following))
            table = following if boundary.verdict is not Verdict.IGNORE else table
    stops = [top.start for boundary, top in starts if boundary.verdict is not Verdict.IGNORE] + [len(excerpt.rows)]
    return [
        replace(boundary, is_analysable=_is_analysable(excerpt, top, stops[bisect_right(stops, top.start)]))
        for boundary, top in starts
    ]


def _is_analysable(excerpt: Excerpt, table: _TableTop, stop: int) -> bool:
    """`stop` is the row at which the next table starts."""
    values = excerpt.values[table.data_start : stop, table.is_numeric]
    values = values[~np.isnan(values).all(axis=1)]
    if len(values) < 2 or np.count_nonzero(np.fmin.reduce(values) < np.fmax.reduce(values)) < 2:
        return False
    return len(values) < 3 or len(values) != values.shape[1] or not classify_matrix(values, [], [])


def _iter_candidate_rows(excerpt: Excerpt) -> Iterator[int]:
    """Yield the rows that have fewer numbers than the next rows, follow a line without numbers, or resemble an axis."""
    counts = excerpt.number_counts
    padded_counts = np.pad(counts, (1, _MAX_HEADER_ROW_COUNT))
    next_counts = np.max([padded_counts[2 + offset :][: len(counts)] for offset in range(_MAX_HEADER_ROW_COUNT)], 0)
    is_candidate = (2 * counts <= next_counts) | (padded_counts[: len(counts)] == 0) | excerpt.mask_axis_rows()
    return iter(np.flatnonzero(is_candidate & (excerpt.filled_counts > 1) & ~excerpt.is_remark).tolist())


def _read_table_top(excerpt: Excerpt, previous: _TableTop | None, row: int) -> _TableTop | None:
    """Return the table that would have `row` as its header or, failing that, as its first row of data."""
    start = _find_start(excerpt, previous, row) if previous else 0
    is_separated = bool(start < row or excerpt.is_blank[row - 1])
    below = range(row + 1, min(row + _MAX_HEADER_ROW_COUNT + 1, len(excerpt.rows)))
    data_start = next((index for index in below if excerpt.is_data_like(index)), None)
    if data_start is not None:
        is_numeric = excerpt.mask_numeric_columns(data_start)
        if _is_word_header(excerpt, row, is_numeric) or _is_numeric_header(excerpt, previous, row, is_separated):
            return _TableTop(start, row, data_start, is_numeric)
    if previous is None or is_separated:
        has_numbers = excerpt.number_counts[row] > 0
        return _TableTop(start, None, row, excerpt.mask_numeric_columns(row)) if has_numbers or previous else None
    return None


def _find_start(excerpt: Excerpt, previous: _TableTop, header: int) -> int:
    """Return the row of the first title above `header`, or `header` itself.

    A blank line separates the notes under `previous` from the titles. If only blank lines follow them, they are titles.
    """
    width = excerpt.filled_counts[excerpt.list_body_rows(previous.data_start)].max()
    top = header
    while top - 1 > previous.data_start and (
        not excerpt.number_counts[top - 1] or 2 * excerpt.filled_counts[top - 1] <= width
    ):
        top -= 1
    blank_rows = top + np.flatnonzero(excerpt.is_blank[top:header])
    start = int(blank_rows[0]) + 1 if len(blank_rows) else header
    if excerpt.is_blank[start:header].all():
        while start > top and (excerpt.filled_counts[start - 1] <= 1 or excerpt.is_remark[start - 1]):
            start -= 1
    return start + int(excerpt.is_blank[start : header + 1].argmin())


def _is_word_header(excerpt: Excerpt, row: int, is_numeric: Bools) -> bool:
    """Whether `row` has different words above most of the columns in `is_numeric`."""
    shift = excerpt.widths[row + 1] == excerpt.widths[row] + 1  # R omits the cell above the row names
    is_numeric = np.roll(is_numeric, -1) if shift and not is_numeric[0] else is_numeric
    names = set(excerpt.cells[row, is_numeric & excerpt.is_word[row]])
    return len(names) >= max(_MIN_NAME_FRACTION * int(is_numeric[1:].sum()), 1)


def _is_numeric_header(excerpt: Excerpt, previous: _TableTop | None, row: int, is_separated: bool) -> bool:
    """Whether `row` is an axis, such as wavelengths or years. The likelier a sample is there, the more it takes."""
    follows_axis = previous and previous.header is not None and excerpt.is_monotonic[previous.header]
    if not excerpt.is_monotonic[row] or not (previous is None or is_separated or follows_axis):
        return False
    statistics = SampleRowStatistics([excerpt.rows[index] for index in (row, *excerpt.list_body_rows(row + 1))])
    is_long = excerpt.number_counts[row] >= _MIN_LONG_AXIS_LENGTH
    min_score = 2 if previous is None else 3 if is_separated and is_long else 4
    return statistics.score_numeric_header(0) >= min_score


def _is_preamble(excerpt: Excerpt, table: _TableTop, following: _TableTop) -> bool:
    """Whether `table` has too few rows or columns of numbers to be analysed, as a list of settings has."""
    counts = excerpt.number_counts[table.data_start : following.start]
    column_count = table.is_numeric.sum()
    row_count = np.count_nonzero(2 * counts > column_count)
    if table.header is None:
        return bool(row_count < _MIN_HEADERLESS_ROW_COUNT or column_count < 2)
    is_narrower = column_count < following.is_numeric.sum()
    return bool(row_count < 2 + is_narrower or (is_narrower and column_count < 2))


def _classify_boundary(excerpt: Excerpt, table: _TableTop, following: _TableTop) -> Boundary | None:
    """Return None if `following` merely continues `table`."""
    top = following.data_start if following.header is None else following.header
    first_line, titles = excerpt.rows[following.start].line, excerpt.list_texts(range(following.start, top))
    title = titles[0] if titles else ""
    is_separated = bool(titles) or bool(excerpt.is_blank[following.start - 1])
    if following.header is None:
        return Boundary(first_line, title, Verdict.ACT) if _has_other_columns(excerpt, table, following) else None
    if table.header is None or excerpt.list_texts([table.header]) != excerpt.list_texts([following.header]):
        verdict = weigh_evidence(_observe_other_header(excerpt, table, following, is_separated))
        return Boundary(first_line, title, verdict) if verdict is not Verdict.IGNORE else None

    is_page = not is_separated or _are_page_titles(titles, excerpt.list_texts(range(table.start, table.header)))
    # The row rule for repeated headers skips one of words.
    rows = (row for row in range(following.start, following.data_start) if row != top or excerpt.is_monotonic[row])
    repeated_lines = tuple(excerpt.rows[row].line for row in rows if not excerpt.is_blank[row])
    return Boundary(first_line, title, Verdict.IGNORE if is_page else Verdict.ACT, repeated_lines)


def _are_page_titles(titles: list[str], earlier_titles: list[str]) -> bool:
    """Whether `titles` repeat `earlier_titles`, apart from page numbers, and the numbers in an export's comments."""
    keys, earlier_keys = (
        {re.sub(r"\d+" if text.startswith("#") else _PAGE_NUMBER_PATTERN, "", text) for text in texts}
        for texts in (titles, earlier_titles)
    )
    return bool(keys) and keys <= earlier_keys | {""}


def _has_other_columns(excerpt: Excerpt, table: _TableTop, following: _TableTop) -> bool:
    """Whether rows without a header are a narrower legend of words, or numbers in lines of another width."""
    rows, earlier_rows = excerpt.list_body_rows(following.data_start), excerpt.list_body_rows(table.data_start)
    if len(rows) < 2 or excerpt.filled_counts[rows].min() < 2:
        return False
    if not excerpt.number_counts[rows].any():
        is_narrower = excerpt.filled_counts[rows].max() < excerpt.filled_counts[earlier_rows].min()
        return bool(is_narrower and excerpt.is_word[rows][:, table.is_numeric].any(axis=1).all())
    widths, earlier_widths = set(excerpt.widths[rows]), set(excerpt.widths[earlier_rows])
    has_other_width = len(widths) == len(earlier_widths) == 1 and widths != earlier_widths
    return has_other_width and following.is_numeric.sum() != table.is_numeric.sum()


def _observe_other_header(
    excerpt: Excerpt, table: _TableTop, following: _TableTop, is_separated: bool
) -> Iterator[Observation]:
    """The look-alike is a row of words in a table whose samples are in columns, such as `Patient,P1,P2,P3`."""
    header, rows = following.header or 0, excerpt.list_body_rows(following.data_start)
    names, earlier_names = excerpt.cells[header], excerpt.cells[table.header or 0]
    is_named = following.is_numeric & (excerpt.is_word[header] | (excerpt.is_monotonic[header] & (names != "")))
    has_other_columns = (following.is_numeric != table.is_numeric).any()
    is_complete = len(set(names[is_named])) == is_named.sum() >= max(2, following.is_numeric[1:].sum())
    is_between_data = len(rows) > 1 and header > table.data_start + 1
    if not is_separated and not (is_complete and is_between_data and not excerpt.is_number[header, 0]):
        return
    data_cells = {
        *excerpt.cells[rows].ravel(),
        *excerpt.cells[table.data_start : following.start][-BODY_ROW_COUNT:].ravel(),
    }
    if not is_separated and data_cells.intersection(names[is_named & excerpt.is_word[header]]):
        return  # words that recur are answers or flags
    is_recurring = (excerpt.cells[[header - 1, *rows]] == names).any(axis=0) & excerpt.is_word[header]
    if not is_separated and is_recurring.sum() >= 2:
        return  # a row of a long table whose result is a word
    yield Observation(STRONG, "it names the columns of numbers below it")
    if is_separated:
        yield Observation(STRONG, "it follows a title or a blank line")
    if excerpt.is_monotonic[header]:
        yield Observation(STRONG, "it is an axis")
    if has_other_columns:
        yield Observation(WEAK, "the numbers below it are in other columns")
    if table.header is not None and (set(names) & set(earlier_names)) - {""}:
        yield Observation(WEAK, "it shares names with the first header")
    labels, earlier_labels = excerpt.cells[rows, 0], excerpt.cells[table.data_start : following.start, 0]
    if not table.is_numeric[0] and len(set(labels)) == len(labels) and set(labels) <= set(earlier_labels):
        yield Observation(WEAK, "the same labels follow")
    label_patterns = {re.sub(r"\d+", "0", label) for label in (names[0], labels[0], earlier_labels[0])}
    if len(label_patterns) == 1 and "0" in label_patterns.pop():
        yield Observation(-STRONG, "it is labelled like the samples")
    if are_units(names[is_named].tolist()) and not has_other_columns:
        yield Observation(-STRONG * is_separated, "it may give the units again")
    if _is_variable_heading(earlier_names[0]):
        yield Observation(-STRONG * (names[0] != earlier_names[0]), "the rows are variables")
    elif _has_other_magnitudes(excerpt, table, following):
        yield Observation(WEAK, "the columns have other magnitudes")


def _is_variable_heading(heading: str) -> bool:
    """Whether the cells under `heading` identify variables, such as genes or wavelengths, and not samples."""
    is_feature = classify_heading(heading) is not None or is_generic_heading(heading) or is_axis_heading(heading)
    return is_feature or bool(re.fullmatch(r"(?i)(taxon|feature).?(id|name)?", heading))


def _has_other_magnitudes(excerpt: Excerpt, table: _TableTop, following: _TableTop) -> bool:
    """Whether some columns, but not all alike, lie wholly above or below their earlier values."""
    columns = table.is_numeric & following.is_numeric
    above = excerpt.values[table.data_start : following.start, columns][-BODY_ROW_COUNT:]
    below = excerpt.values[excerpt.list_body_rows(following.data_start)][:, columns]
    is_higher = np.fmin.reduce(below) > 2 * np.fmax.reduce(above) - np.fmin.reduce(above)
    is_lower = np.fmax.reduce(below) < 2 * np.fmin.reduce(above) - np.fmax.reduce(above)
    return bool((is_higher | is_lower).any() and not is_higher.all() and not is_lower.all())
