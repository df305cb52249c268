"""Find the block of numbers among the cells of any table. This is slower than `numeric_block`, and reads more."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest

import numpy as np

from pcadesk.core.arrays import Floats, Ints
from pcadesk.core.data import arrow
from pcadesk.io.cell_syntax import CellKind, KindArray, parse_cells
from pcadesk.io.grid import Row
from pcadesk.io.readers.dialect import Dialect
from pcadesk.io.readers.spectra.numeric_block import MIN_POINT_COUNT, NO_NUMBERS_MESSAGE, NumericBlock
from pcadesk.io.readers.spectra.spectrum import SpectrumError, is_monotonic

_DIALECTS = (
    *(Dialect(mark, True) for mark in "\t;|"),
    Dialect(" ", True, True),
    Dialect(" ", True),
    Dialect(",", True),
)
_SAMPLE_COUNT = 8  # of the lines that select a dialect, and of the cells that give the unit of a column
_MAX_SAMPLE_LINE_LENGTH = 1000
_MAX_SUMMARY_ROW_COUNT = 5
# A number, and then any unit such as `nm` or `cm-1`.
_QUANTITY = re.compile(r"[-+−]?(?:\d*+(?:[\s'’.,]\d{3}(?!\d))*+[.,]?\d*+)(?<=\d)(?:[eE][-+−]?\d+)?+\s*+(.*)")
_UNIT = re.compile(r"(?:(?:[^\W\d]|[°%]|1/)[^\d,;|\t]*(?:[-−]1)?)?")


def split_text(text: str) -> Iterator[Row]:
    """Split `text` with the first dialect that gives two numbers to a line and the fewest other cells with digits."""
    lines = text.splitlines()
    sample = [line[:_MAX_SAMPLE_LINE_LENGTH] for line in _sample_items(lines)]

    def score_dialect(dialect: Dialect) -> tuple[int, int]:
        rows = [[cell for cell in row.cells if re.search(r"\d", cell)] for row in dialect.parse_rows(sample)]
        number_counts = [sum(_find_unit(cell) is not None for cell in cells) for cells in rows]
        if not (pair_count := sum(count > 1 for count in number_counts)):
            return 0, 0
        return pair_count, sum(number_counts) - sum(map(len, rows))

    with suppress(csv.Error):
        balanced_lines = (line.replace('"', "") if line.count('"') % 2 else line for line in lines)
        yield from max(_DIALECTS, key=score_dialect).parse_rows(balanced_lines)


def parse_cell_block(
    rows: Iterable[Row], decimal: str | None, is_typed: bool, max_cell_count: int | None
) -> NumericBlock:
    """Return the columns of numbers in the first `max_cell_count` cells of `rows`, or raise SpectrumError."""
    rows = list(_take_filled_rows(rows, max_cell_count))
    if len(rows) < MIN_POINT_COUNT:
        raise SpectrumError(NO_NUMBERS_MESSAGE)
    columns = [[cell.strip() for cell in cells] for cells in zip_longest(*(row.cells for row in rows), fillvalue="")]
    units = [Counter(map(_find_unit, _sample_items(cells))).most_common(1)[0][0] or "" for cells in columns]
    values, kinds = _parse_columns(columns, units, decimal, is_typed)
    number_counts, word_counts = ((kinds == kind).sum(axis=1) for kind in (CellKind.NUMBER, CellKind.WORD))
    indices = np.flatnonzero((number_counts >= MIN_POINT_COUNT) & (2 * number_counts > word_counts))
    if not len(indices):
        raise SpectrumError(NO_NUMBERS_MESSAGE)
    block = _locate_rows(kinds[indices], rows)
    if indices[0] and not is_monotonic(values[indices[0], block]):
        block = slice(block.start, block.stop - _count_summary_rows(columns[0][block]))
    word_indices = np.setdiff1d(np.flatnonzero((kinds[:, block] == CellKind.WORD).any(axis=1)), indices)
    if len(indices) == 1 and len(word_indices):  # names and their values, such as the settings of an instrument
        raise SpectrumError(NO_NUMBERS_MESSAGE)
    for index in indices:
        for offset in np.flatnonzero(kinds[index, block] == CellKind.WORD):
            if re.search(r"\d", cell := columns[index][block.start + offset]):  # `OVER` is a missing value
                raise SpectrumError(f"has “{cell}” where a number belongs")
    preamble = [row.cells for row in rows[: block.start]]
    if any(units[index] for index in indices):
        preamble.append(units)
    text = "".join("\t".join(re.sub(r'[\s"]+', " ", cell) for cell in cells) + "\n" for cells in preamble)
    words = {index: columns[index][block] for index in word_indices.tolist()}
    return NumericBlock(text.encode(errors="replace"), list(values[indices, block]), "\t", indices.tolist(), words)


def _sample_items(items: Sequence[str]) -> Sequence[str]:
    step = max(len(items) // _SAMPLE_COUNT, 1)
    return items[step // 2 :: step]


def _find_unit(cell: str) -> str | None:
    """Return the unit of the number `cell`, which may be empty, or None if `cell` is no number."""
    match = _QUANTITY.fullmatch(cell.strip())
    return match[1] if match and _UNIT.fullmatch(match[1]) else None


def _take_filled_rows(rows: Iterable[Row], max_cell_count: int | None) -> Iterator[Row]:
    cell_count = 0
    for row in rows:
        if max_cell_count and (cell_count := cell_count + len(row.cells)) > max_cell_count:
            return
        if any(map(str.strip, row.cells)):
            yield row


def _parse_columns(
    columns: list[list[str]], units: list[str], decimal: str | None, is_typed: bool
) -> tuple[Floats, KindArray]:
    """Return arrays of shape (columns, rows). The values are NaN where the kind is not NUMBER.

    Without `decimal`, a column has the mark that gives it more numbers, or else the one that does so for the file.
    """
    cells = [cell.removesuffix(unit) for column, unit in zip(columns, units, strict=True) for cell in column]
    text = arrow.from_strings(cells)
    marks = "." if not any("," in cell for cell in cells) else decimal if decimal and not is_typed else ".,"
    parsed = [parse_cells(text, "," if decimal == "," and not is_typed else mark) for mark in marks]
    values, kinds = (np.reshape(arrays, (len(marks), len(columns), -1)) for arrays in zip(*parsed, strict=True))
    counts = (kinds == CellKind.NUMBER).sum(axis=2)
    default_index = 0 if is_typed or counts[0].sum() > counts[-1].sum() else len(marks) - 1
    selection = np.where(counts[0] == counts[-1], default_index, counts.argmax(axis=0)), np.arange(len(columns))
    return np.where(kinds[selection] == CellKind.NUMBER, values[selection], np.nan), kinds[selection]


def _count_summary_rows(names: list[str]) -> int:
    """Return the count of the last few `names`, such as `Total`, if all the others are equal."""
    count = len(names) - names.count(names[0])
    return count if 0 < count <= _MAX_SUMMARY_ROW_COUNT and names[0] not in names[-count:] else 0


def _locate_rows(kinds: KindArray, rows: list[Row]) -> slice:
    """Return the longest run of `rows` that start with a number. `kinds` are those of the columns of numbers."""
    is_number = kinds == CellKind.NUMBER
    # The first pair of an axis and its values may end before the others.
    is_continued = (kinds[0] == CellKind.EMPTY) & (is_number.sum(axis=0) > 1) & (np.cumsum(is_number[0]) > 0)
    runs: Ints = np.flatnonzero(np.diff(is_number[0] | is_continued, prepend=False, append=False)).reshape(-1, 2)
    start, stop = runs[np.diff(runs).argmax()].tolist()
    is_full = is_number.all(axis=0) & (len(kinds) > 1)
    if is_full[:start].any() or is_full[stop:].any():
        line = rows[stop if is_full[stop:].any() else start - 1].line
        raise SpectrumError(f"has text among its numbers, on line {line:,}")
    if stop - start < MIN_POINT_COUNT:
        raise SpectrumError(NO_NUMBERS_MESSAGE)
    return slice(start, stop)
