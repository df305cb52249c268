"""The reader of xlsx, xls and ods workbooks, which uses python-calamine."""

import datetime
import math
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial, reduce
from itertools import compress, islice, takewhile
from operator import iadd
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import pyarrow as pa

from pcadesk.core.arrays import Floats
from pcadesk.core.data import arrow
from pcadesk.core.data.arrow import match_pattern
from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import format_names, quote_text
from pcadesk.core.messages import InputError
from pcadesk.core.parallel import report_progress
from pcadesk.io.cell_syntax import CellKind, parse_cells_with_either_decimal
from pcadesk.io.grid import (
    BlockTask,
    BodyOptions,
    CellBlock,
    FileFormat,
    Grid,
    Row,
    allocate_block,
    compute_sample_line_count,
)
from pcadesk.io.options import ReadOptions
from pcadesk.io.readers.reader import Reader
from pcadesk.io.readers.sheet_markup import HiddenCells, SheetMarkup, scan_sheet_markup
from pcadesk.io.source import Source

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_MAX_ARCHIVE_BYTES = 4 << 30
_CELLS_PER_BLOCK = 100_000  # small, because each cell of a block is a Python object


@dataclass(frozen=True)
class Workbook:
    """An open workbook. `open_sheet` loads the worksheet that `FileFormat.sheet` names."""

    sheet_names: list[str]
    visible_names: list[str]
    open_sheet: Callable[[FileFormat], WorkbookGrid]


@contextmanager
def open_workbook(source: Source) -> Iterator[Workbook]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    def open_sheet(format: FileFormat) -> WorkbookGrid:
        with _report_reader_errors(source):
            # For an xlsx sheet, calamine would parse the XML a second time to find the merged cells.
            sheet = book.get_sheet_by_name(format.sheet or "", load_merged_cells=not archive)
            markup = scan.result() if scan else SheetMarkup(None)
            if archive and markup.merged_ranges is None:
                sheet = book.get_sheet_by_name(sheet.name, load_merged_cells=True)
            return WorkbookGrid(sheet, format, markup)

    with source.open_raw() as stream, ThreadPoolExecutor(1, "markup") as executor:
        with _report_reader_errors(source):
            archive = _open_archive(source, stream)
            stream.seek(0)
            # `from_path` trusts the suffix. `from_filelike` copies the bytes, and parses the shared strings twice.
            is_xlsx = archive and source.path.endswith(".xlsx") and "xl/workbook.xml" in archive.namelist()
            book = CalamineWorkbook.from_path(source.path) if is_xlsx else CalamineWorkbook.from_filelike(stream)
        # The scan runs while calamine loads a sheet, which releases the interpreter's lock.
        scan = executor.submit(copy_context().run, scan_sheet_markup, archive) if archive else None
        with book:
            sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            visible_names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
            yield Workbook([sheet.name for sheet in sheets], visible_names, open_sheet)


def match_sheet(requested_name: str, names: list[str]) -> str:
    """Return the one of `names` that equals `requested_name`, or else differs from it only in case or padding."""
    for name in sorted(names, key=lambda name: name != requested_name):
        if name.strip().casefold() == requested_name.strip().casefold():
            return name
    message = f"The workbook has no sheet {quote_text(requested_name)}. It has {format_names(names, 20)}."
    raise InputError(message, Edit("Find the table", assign(ReadOptions, sheets=())))


def _open_grid(source: Source, format: FileFormat) -> WorkbookGrid:
    with open_workbook(source) as workbook:
        return workbook.open_sheet(format)


class WorkbookGrid(Grid):
    holds_interpreter_lock = True

    def __init__(self, sheet: CalamineSheet, format: FileFormat, markup: SheetMarkup) -> None:
        self.sheet, self.format = sheet, format
        ranges = sheet.merged_cell_ranges if markup.merged_ranges is None else markup.merged_ranges.get(sheet.name)
        self.merged_ranges = ranges if ranges and sheet.height else []
        self.first_column = sheet.start[1] if sheet.start else 0
        self.last_line = sheet.end[0] + 1 if sheet.end else 0
        hidden_cells = markup.hidden_cells.get(sheet.name, HiddenCells())
        self.hidden_lines = hidden_cells.lines
        self.hidden_columns = [
            index for index in range(sheet.width) if self.first_column + index + 1 in hidden_cells.columns
        ]
        self.has_hidden_cells = bool(self.hidden_lines or self.hidden_columns)

    def read_head(self, header_line_count: int, skip_lines: tuple[int, ...]) -> list[Row]:
        if not self.sheet.height:
            raise InputError(f"The sheet {quote_text(self.sheet.name)} is empty: it has no rows.")
        return list(islice(self.iter_rows(skip_lines), compute_sample_line_count(self.sheet.width, header_line_count)))

    def iter_rows(self, skip_lines: tuple[int, ...]) -> Iterator[Row]:
        return (Row(line, list(map(_format_cell, row))) for line, row in self._iter_selected_rows())

    def estimate_number_count(self) -> float:
        """Estimate the number of numeric cells in the sheet by extrapolating from its first rows."""
        rows = self.sheet.to_python(nrows=compute_sample_line_count(self.sheet.width))
        values, _ = parse_cells_with_either_decimal(
            arrow.from_strings([_format_cell(cell) for row in rows for cell in row])
        )
        return float(np.isfinite(values).sum()) * self.sheet.height / max(len(rows), 1)

    def _iter_selected_rows(self) -> Iterator[tuple[int, list[Any]]]:
        """Like `_iter_rows`, without the hidden rows and columns if `format.skips_hidden`."""
        if not self.format.skips_hidden:
            return self._iter_rows()
        is_visible = ~np.isin(np.arange(self.sheet.width), self.hidden_columns)
        rows = ((line, row) for line, row in self._iter_rows() if line not in self.hidden_lines)
        return ((line, list(compress(row, is_visible))) for line, row in rows)

    def _iter_rows(self) -> Iterator[tuple[int, list[Any]]]:
        """Yield the line number and cells of each row, from line 1 and from the first used column.

        The value of a vertically merged cell is repeated in each of its rows.
        """
        merges_by_top_row: dict[int, list[tuple[int, int]]] = {}  # each merge is (column, bottom row)
        for (top, column), (bottom, _) in self.merged_ranges:
            if bottom > top and 0 <= column - self.first_column < self.sheet.width:
                merges_by_top_row.setdefault(top, []).append((column - self.first_column, bottom))
        active_merges: dict[int, tuple[int, Any]] = {}  # column -> (bottom row, value)
        for index, row in enumerate(self.sheet.iter_rows()):
            if active_merges or index in merges_by_top_row:
                active_merges = {column: merge for column, merge in active_merges.items() if merge[0] >= index}
                for column, (_, value) in active_merges.items():
                    row[column] = value
                active_merges |= {column: (bottom, row[column]) for column, bottom in merges_by_top_row.get(index, ())}
            yield index + 1, row

    def iter_block_tasks(self, body: BodyOptions) -> Iterator[BlockTask]:
        skip_lines, last_line, row_count = set(body.skip_lines), body.last_line or math.inf, 0
        rows = (
            row
            for line, row in takewhile(lambda item: item[0] <= last_line, self._iter_selected_rows())
            if line >= body.first_line and line not in skip_lines and (any(row) or row.count("") < len(row))
        )
        width = self.sheet.width - len(self.hidden_columns) * self.format.skips_hidden
        block_height = max(_CELLS_PER_BLOCK // body.column_count, 16)
        # Each row is freed at once, so the garbage collector does not run.
        while cells := reduce(iadd, islice(rows, block_height), list[Any]()):
            report_progress("Reading", (row_count := row_count + len(cells) // width) / self.sheet.height)
            yield partial(_convert_cells, cells, width, body.column_count, self.format.scales_percent_text)


def _list_reader_errors() -> tuple[type[Exception], ...]:
    from python_calamine import CalamineError

    return CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, ValueError, OSError, EOFError


@contextmanager
def _report_reader_errors(source: Source) -> Iterator[None]:
    try:
        yield
    except _list_reader_errors() as error:
        if _has_password(source):
            raise InputError(f"{quote_text(source.name)} has a password. Save a copy without one.") from None
        if "limit" in str(error):
            raise InputError(
                "A sheet spans more than the limit of 100 million cells. Delete any stray cell far from the table."
            ) from None
        raise source.build_corruption_error("workbook, or no workbook at all") from None


def _has_password(source: Source) -> bool:
    """Reopen `source` by path, since only then does calamine distinguish encryption from corruption."""
    from python_calamine import CalamineWorkbook, PasswordError

    try:
        CalamineWorkbook.from_path(source.path).close()
    except _list_reader_errors() as error:
        return isinstance(error, PasswordError)
    return False


def _open_archive(source: Source, stream: BinaryIO) -> zipfile.ZipFile | None:
    """Return None for an xls file. Raise InputError if the archive exceeds the decompression limits."""
    if stream.read(2) != b"PK":
        return None
    archive = zipfile.ZipFile(stream)
    members = archive.infolist()
    sizes = sum(member.file_size for member in members), sum(member.compress_size for member in members)
    source.check_decompressed_size(*sizes, _MAX_ARCHIVE_BYTES)
    return archive


def _format_cell(cell: Any) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _convert_cells(cells: list[Any], width: int, column_count: int, scales_percent_text: bool) -> CellBlock:
    """Convert the first `column_count` columns of `cells`, which holds rows of `width` cells one after another."""
    row_count = len(cells) // width
    numbers, texts = allocate_block(row_count, column_count), {}
    pack, is_mixed = struct.Struct(f"{row_count}d").pack, np.zeros(column_count, bool)
    for index in range(min(width, column_count)):
        try:
            numbers[:, index] = np.frombuffer(pack(*cells[index::width]))  # checks and converts in one pass
        except struct.error:
            is_mixed[index] = True
    for index in np.flatnonzero(is_mixed | ((numbers == 0) | (numbers == 1)).any(axis=0)).tolist():
        column = cells[index::width]
        if is_mixed[index] or bool in set(map(type, column)):  # a boolean is packed as 0 or 1
            numbers[:, index], texts[index] = _split_mixed_column(column, scales_percent_text)
    return CellBlock.from_columns(numbers, texts)


def _split_mixed_column(column: list[Any], scales_percent_text: bool) -> tuple[Floats, pa.Array]:
    """Return the numbers in `column` (NaN for other cells) and its text (null for numbers)."""
    values = np.full(len(column), np.nan)
    if set(map(type, column)) == {str}:
        return values, arrow.from_strings(column)
    cells = np.fromiter(column, object, len(column))
    is_number = np.fromiter(map({float, int}.__contains__, map(type, column)), bool, len(column))
    values[is_number] = cells[is_number]
    # The first string stands for every number.
    text = arrow.from_strings(["", *map(_format_cell, cells[~is_number])])
    text_indices = np.where(is_number, 0, np.cumsum(~is_number))
    if scales_percent_text and (fractions := _parse_percent_text(text, values)) is not None:
        values = np.fmax(values, fractions[text_indices])
    text_indices = np.where(np.isnan(values), text_indices, np.nan)  # NaN becomes a null index
    return values, text.take(arrow.from_numpy(text_indices).cast(pa.int64()))


def _parse_percent_text(text: pa.Array, numbers: Floats) -> Floats | None:
    """Return the percentages in `text` as fractions, or None unless the column's `numbers` appear to be fractions.

    A numeric cell that is formatted as 12% stores 0.12. Among such cells, the text `13%` means 0.13.
    """
    if not np.nansum(np.abs(numbers)) or not (has_percent_sign := match_pattern(text, r"%\s*$")).any():
        return None
    values, kinds = parse_cells_with_either_decimal(text)
    percentages = np.where(has_percent_sign & (kinds == CellKind.NUMBER), values, np.nan)
    are_fractions = np.nansum(np.abs(percentages)) and np.nanmean(np.abs(percentages)) > 10 * np.nanmean(
        np.abs(numbers)
    )
    return percentages / 100 if are_fractions else None


WORKBOOK = Reader("workbook", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"), _open_grid)


def is_workbook(source: Source) -> bool:
    with source.parts[0].open_raw() as stream:
        return stream.read(4) in WORKBOOK.signatures
