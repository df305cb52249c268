"""Find and parse the block of numbers in an instrument's text file, between its preamble and its trailer."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pcadesk.core.arrays import Floats
from pcadesk.core.data import arrow
from pcadesk.io.readers.spectra.spectrum import SpectrumError

MIN_POINT_COUNT = 8
MAX_SEARCH_BYTES = 1 << 20
NO_NUMBERS_MESSAGE = "has no columns of numbers"
_NUMBER = rb"[-+]?+(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?+\d++)?+"
_MISSING = rb"(?i:-?1\.#[a-z]++\d*+|[-+]?+(?:nan|inf(?:inity)?+|n/?a)|#[a-z/]++0?+[!?]?+|null|-{2,}+|\?)"
_SEPARATORS = rb'[ \t",;|]'
_LINE = rb"%b*+%b(?:%b++(?:%b|%b))%%b%b*+\r*+\n" % (_SEPARATORS, _NUMBER, _SEPARATORS, _MISSING, _NUMBER, _SEPARATORS)
_ANY_LINE, _WIDE_LINE = _LINE % b"*+", _LINE % b"++"  # with one field or more, and with two or more
_BLANK_LINES = rb'(?:[ \t",;|\r]*+\n)*+'
# A preamble can have a run of single numbers, so a run of wide lines takes precedence.
_START_PATTERNS = [
    re.compile(rb"(?m)^(?:%b%b){%d}" % (line, _BLANK_LINES, MIN_POINT_COUNT)) for line in (_WIDE_LINE, _ANY_LINE)
]
_LINE_PATTERN = re.compile(_ANY_LINE)
_RUN_PATTERN = re.compile(rb"(?:%b%b)++" % (_ANY_LINE, _BLANK_LINES))
_WIDE_LINE_PATTERN = re.compile(rb"(?m)^" + _WIDE_LINE)
_LEADING_DIGIT_PATTERN = re.compile(rb"[^A-Za-z\d\n]*+\d")


class NumericBlock(NamedTuple):
    preamble: bytes
    columns: list[Floats]  # may be read-only
    delimiter: str  # a space means any run of spaces and tabs
    field_indices: list[int]  # of `columns` in a line; a field that is always empty has no column
    word_columns: Mapping[int, Sequence[str]] = {}  # by the index of their field
    may_continue: bool = False  # an adjacent line starts with a number, perhaps in a notation that was not read


def find_block_start(data: bytes) -> re.Match[bytes] | None:
    """Match the first MIN_POINT_COUNT lines of numbers in `data`, whose lines end in a line feed."""
    return next(filter(None, (pattern.search(data, 0, MAX_SEARCH_BYTES) for pattern in _START_PATTERNS)), None)


def parse_numeric_block(data: bytes, decimal: str | None = None) -> NumericBlock:
    """Parse the block of `data`. Without `decimal`, the mark follows from the block's first lines."""
    if not (match := find_block_start(data)):
        raise SpectrumError(NO_NUMBERS_MESSAGE if data.strip() else "is empty")
    start, end = match.start(), len(data)
    while not _LINE_PATTERN.match(data, line_start := data.rfind(b"\n", 0, end - 1) + 1):
        end = line_start
    delimiter, decimal, grouping = _infer_syntax(head := _unquote_cells(match[0]), decimal)

    def clean_lines() -> bytes:
        lines = _unquote_cells(data[start:end])
        lines = lines.replace(grouping.encode(), b"") if grouping else lines
        return lines.replace(b",", b".") if decimal == "," else lines

    if columns := _parse_regular_lines(clean_lines(), delimiter):
        first_fields = head.partition(b"\n")[0].split(delimiter.strip(" ").encode() or None)
        indices = [index for index, field in enumerate(first_fields) if field.strip()]
    if not columns or len(indices) != len(columns):
        end = run.end() if (run := _RUN_PATTERN.match(data, start)) else end
        numbers = _parse_irregular_lines(clean_lines(), delimiter)
        indices = np.flatnonzero(~np.isnan(numbers).all(axis=0)).tolist() or [0]
        columns = [numbers[:, index] for index in indices]
    _reject_interruption(data, start, end, head)
    adjacent_lines = data[:start].rstrip().rpartition(b"\n")[2], data[end:].lstrip()
    may_continue = any(map(_LEADING_DIGIT_PATTERN.match, adjacent_lines))
    return NumericBlock(data[:start], columns, delimiter, indices, may_continue=may_continue)


def _unquote_cells(lines: bytes) -> bytes:
    """Remove the quotes from `lines`. A quoted comma is a decimal mark, or groups thousands if `lines` have a point."""
    if b'"' not in lines:
        return lines
    mark = b"" if b"." in lines else b"."
    return re.sub(rb'"[-+]?\d[-+\d.,eE]*"', lambda cell: cell[0].replace(b",", mark), lines).replace(b'"', b"")


def _infer_syntax(head: bytes, decimal: str | None) -> tuple[str, str, str]:
    """Return the delimiter, the decimal mark and any thousands separator of the lines `head`."""
    delimiter = next((mark for mark in ";|" if mark.encode() in head), "")
    if not delimiter and (match := re.search(rb"\d *(\t)[ \t]*[-+.\d]|\d +[-+.\d]", head)):
        delimiter = "\t" if match[1] else " "
    if delimiter or b"," not in head:
        if not decimal and b"," in head and b"." in head:
            decimal = "." if _groups_thousands(head, b",") else "," if _groups_thousands(head, b".") else None
        if decimal:
            return delimiter or " ", decimal, ",."[decimal == ","]
        return delimiter or " ", "." if b"." in head and b"," not in head else ",", ""
    first_fields = [line.partition(b",")[0] for line in head.split()]
    is_one_column = b"." not in head and head.count(b",") <= len(first_fields) > len(set(first_fields))
    return (" ", ",", "") if decimal == "," or (is_one_column and not decimal) else (",", ".", "")


def _groups_thousands(head: bytes, mark: bytes) -> bool:
    return head.count(mark) == len(re.findall(rb"(?<!\b0)(?<!\d{4})%b\d{3}(?!\d)" % re.escape(mark), head))


def _parse_regular_lines(lines: bytes, delimiter: str) -> list[Floats] | None:
    """Parse `lines` with Arrow, off the GIL. Return None unless every line has the same count of plain numbers."""
    codes = np.frombuffer(lines, np.uint8)
    is_field = np.zeros(len(codes) + 1, bool)
    np.logical_and(codes > ord(" "), codes != ord(delimiter), out=is_field[1:])
    offsets = np.flatnonzero(is_field[1:] != is_field[:-1]).astype(np.int32)  # the start and the end of each field
    line_count = np.count_nonzero(codes == ord("\n"))
    stride = int(np.searchsorted(offsets, lines.find(b"\n"), "right"))
    if not stride or len(offsets) != line_count * stride:
        return None
    # The fields alternate with their separators in this array, which does not copy `lines`.
    pieces = pa.Array.from_buffers(pa.string(), len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(lines)])
    first, *others = (pieces.take(_get_indices(start, len(offsets), stride)) for start in range(0, stride, 2))
    try:
        return [_convert_axis(_ComparableFields(first)), *map(_convert_fields, others)]
    except pa.ArrowInvalid:
        return None


@lru_cache(8)
def _get_indices(start: int, stop: int, step: int) -> pa.Array:
    return arrow.from_numpy(np.arange(start, stop, step))


def _convert_fields(fields: arrow.StringArray) -> Floats:
    return arrow.to_numpy(fields.cast(pa.float64()))


class _ComparableFields(NamedTuple):
    """A key of a cache, which Arrow's unhashable arrays cannot be."""

    fields: arrow.StringArray

    def __hash__(self) -> int:
        return len(self.fields)


@lru_cache(2)  # the files of a batch mostly have the same axis, and converting it takes as long as the values
def _convert_axis(key: _ComparableFields) -> Floats:
    return _convert_fields(key.fields)


def _parse_irregular_lines(lines: bytes, delimiter: str) -> Floats:
    """Parse `lines` field by field. Empty and absent fields, and words such as `NaN`, are missing values."""

    def parse_field(field: str) -> float:
        if re.fullmatch(_MISSING.decode() + "|", field := field.strip()):
            return np.nan
        try:
            return float(field)
        except ValueError:
            raise SpectrumError(f"has “{field}” where a number belongs") from None

    rows = [line.split(delimiter.strip(" ") or None) for line in lines.decode().splitlines() if line.strip()]
    numbers = np.full((len(rows), max(map(len, rows))), np.nan)
    for row, fields in zip(numbers, rows, strict=True):
        row[: len(fields)] = list(map(parse_field, fields))
    return numbers[~np.isnan(numbers).all(axis=1)]


def _reject_interruption(data: bytes, start: int, end: int, head: bytes) -> None:
    """Raise SpectrumError if lines like those of `head` continue beyond the block `data[start:end]`."""

    if not start and end == len(data):
        return

    def is_data_line(match: re.Match[bytes]) -> bool:
        return len(re.findall(_NUMBER, match[0])) == len(re.findall(_NUMBER, head.partition(b"\n")[0]))

    previous_line_start = data.rfind(b"\n", 0, max(start - 1, 0)) + 1
    earlier_line_start = data.rfind(b"\n", 0, max(previous_line_start - 1, 0)) + 1
    earlier = _WIDE_LINE_PATTERN.match(data, earlier_line_start, previous_line_start)
    later = _WIDE_LINE_PATTERN.match(data, data.find(b"\n", end) + 1 or len(data))
    if earlier and is_data_line(earlier) and data[previous_line_start:start].lstrip()[:1].isdigit():
        offset = previous_line_start
    elif (later and is_data_line(later)) or _START_PATTERNS[0].search(data, end):
        offset = end
    else:
        return
    raise SpectrumError(f"has text among its numbers, on line {data.count(b'\n', 0, offset) + 1:,}")
