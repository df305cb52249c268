"""The columns of numbers in a text file, a sheet or a typed table."""

from collections.abc import Sequence
from contextlib import suppress
from copy import replace
from pathlib import Path

from pcadesk.io.grid import FileFormat, Grid
from pcadesk.io.readers.reader import Reader
from pcadesk.io.readers.spectra.cell_block import parse_cell_block, split_text
from pcadesk.io.readers.spectra.numeric_block import parse_numeric_block
from pcadesk.io.readers.spectra.spectrum import SpectrumError
from pcadesk.io.readers.spectra.text import TextColumns, decode_text
from pcadesk.io.readers.workbook import WORKBOOK, match_sheet, open_workbook
from pcadesk.io.source import Source

_MAX_SPLIT_COLUMN_COUNT = 4  # an axis and its values, both split at a space between thousands


def parse_text_columns(
    data: bytes, decimal: str | None, encoding: str | None, max_cell_count: int | None = None
) -> TextColumns:
    """Parse `data` as lines of plain numbers. If they fail or are doubtful, parse its cells, and keep the better."""

    def parse_cells() -> TextColumns:
        rows = split_text(decode_text(data, encoding))
        return TextColumns(parse_cell_block(rows, decimal, False, max_cell_count), encoding)

    def score_columns(text: TextColumns) -> tuple[bool, int, int]:
        return text.drop_metadata_columns().is_one_spectrum, len(text.columns[0]), -len(text.columns)

    try:
        plain = TextColumns(block := parse_numeric_block(data, decimal), encoding)
    except SpectrumError:
        with suppress(SpectrumError):
            return parse_cells()
        raise
    # A constant column before a space may be the thousands of the next one.
    is_spectrum = (plain if block.delimiter == " " else plain.drop_metadata_columns()).is_one_spectrum
    if block.may_continue or (1 < len(plain.columns) <= _MAX_SPLIT_COLUMN_COUNT and not is_spectrum):
        with suppress(SpectrumError):
            return max(plain, parse_cells(), key=score_columns)
    return plain


def parse_grid_columns(grid: Grid, decimal: str | None, max_cell_count: int | None = None) -> TextColumns:
    return TextColumns(parse_cell_block(grid.iter_rows(()), decimal, True, max_cell_count), None)


def open_grids(path: Path, reader: Reader, format: FileFormat, sheets: Sequence[str]) -> list[Grid]:
    """Return the grid of a typed table, or of each of the `sheets` of a workbook, by default the visible ones."""
    if reader is not WORKBOOK:
        return [reader.open_grid(Source(str(path)), format)]
    with open_workbook(Source(str(path))) as workbook:
        names = dict.fromkeys(match_sheet(name, workbook.sheet_names) for name in sheets) or workbook.visible_names
        return [workbook.open_sheet(replace(format, sheet=name)) for name in names]
