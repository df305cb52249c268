"""The interface that every reader returns: a grid of cells, read as a sample of lines or in blocks of rows."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
from msgspec import Struct

from pcadesk.core.arrays import Floats, Ints
from pcadesk.core.data.storage import get_memory_order
from pcadesk.core.data.table import RoleReason
from pcadesk.core.messages import Diagnostic

MAX_SAMPLE_LINE_COUNT = 500
MIN_SAMPLE_LINE_COUNT = 12
_SAMPLE_CELL_COUNT = 50_000
# Matches the first cell of a comment line: a comment prefix, a table caption, a colon, or three consecutive words.
COMMENT_PATTERN = re.compile(r"\s*(?:[#*`\x1a]|//|Table \w+$)|.*(?::\s|:$|[^\W\d] [^\W\d]+ [^\W\d])")
# The columns of spectra in a text file: each with its own axis, after one axis, or without an axis.
SpectraLayout = Literal["own-axis", "shared-axis", "values"]


class Row(NamedTuple):
    line: int  # 1-based
    cells: list[str]


class SpectraFormat(Struct, frozen=True):
    """The parameters with which all the files of a Source become one grid, with a row for each spectrum."""

    layout: SpectraLayout = "own-axis"
    decimal: str | None = None  # None if it follows from each file
    axis: str | None = None  # `START,STEP,UNIT` for the spectra that have no axis
    point_names: tuple[str, ...] = ()  # the positions of a model, if the spectra are new rows
    skips_unreadable: bool = False
    reads_tables: bool = False  # also typed tables, and text with words or formatted numbers; false in earlier projects
    sheets: tuple[str, ...] = ()  # empty for the first sheet of spectra in each workbook, or all in a single workbook
    # What was read, for the list of steps.
    is_text: bool = True  # the files can also be read as a table
    file_count: int = 0
    point_count: int = 0
    is_interpolated: bool = False


class FileFormat(Struct, frozen=True):
    """The parameters with which a reader converts a file's bytes to a Grid."""

    reader: str = ""  # a `Reader.name`
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None  # a space means any run of spaces and tabs
    is_padded: bool = False  # a space follows each delimiter
    is_aligned: bool = False  # cells contain single spaces, so the delimiter is a tab or two or more spaces
    block_size: int = 0  # in bytes of text; determines the order of floating-point summation
    scales_percent_text: bool = True  # in a workbook, the text `13%` among fractions is 0.13
    labels_replace_codes: bool = False  # value labels replace the codes of an integer column with missing values
    skips_hidden: bool = False  # a workbook's hidden rows and columns are left out
    skipped_files: tuple[str, ...] = ()  # patterns for `Source.exclude_files`; those of a table's first part apply
    spectra: SpectraFormat | None = None
    axis_title: str | None = None  # set if the rows are spectra, and empty if their unit is unknown


class BodyOptions(Struct, frozen=True):
    """The parameters for reading the data rows of a grid, which follow the header."""

    first_line: int
    last_line: int | None  # None for the end of the file
    column_count: int
    decimal: str
    skip_lines: tuple[int, ...]
    min_cell_count: int  # as in PartPlan
    verbatim_columns: frozenset[int]  # required as text; a reader may return the other columns as numbers


class CellBlock(Struct, frozen=True):
    """A block of rows as a reader returns it. A cell's value is in `text` if non-null there, and else in `numbers`."""

    numbers: Floats  # shape (rows, all columns); the caller may modify it
    text_columns: Ints
    text: pa.Array  # the cells of `text_columns` in column-major order; null for a cell that is stored as a number
    comment_lines: Sequence[int] = ()  # the numbers of the lines that were skipped as comments

    @classmethod
    def from_columns(cls, numbers: Floats, texts: dict[int, pa.Array]) -> CellBlock:
        """`texts` maps a column index to the text of that column."""
        text = pa.concat_arrays([pa.nulls(0, pa.string()), *texts.values()])
        return cls(numbers, np.fromiter(texts, np.intp), text)


BlockTask = Callable[[], CellBlock]


def allocate_block(row_count: int, column_count: int) -> Floats:
    """Return an uninitialized array in the memory order that blocks with `column_count` columns use."""
    return np.empty((row_count, column_count), order=get_memory_order(column_count))


def compute_sample_line_count(column_count: int, header_line_count: int = 0) -> int:
    """Return the number of lines that detection samples, which is smaller for a wide table."""
    line_count = max(_SAMPLE_CELL_COUNT // max(column_count, 1), MIN_SAMPLE_LINE_COUNT)
    return header_line_count + min(line_count, MAX_SAMPLE_LINE_COUNT)


class Grid(ABC):
    """The cells of one file or worksheet, addressed by line number and column index."""

    format: FileFormat
    is_typed = True  # whether the file format distinguishes numbers from text
    header_line: int | None = None  # set if the file format defines the header's line; 0 means no header
    has_hidden_cells = False
    holds_interpreter_lock = False  # while it yields block tasks, so the pool would only compete for the lock
    diagnostics: Sequence[Diagnostic] = ()
    column_descriptions: Sequence[str] = ()  # the file's variable labels, one for each column; or empty
    stored_reasons: Sequence[tuple[int, RoleReason]] = ()  # by index, the columns whose stored type is no measurement

    @abstractmethod
    def read_head(self, header_line_count: int, skip_lines: tuple[int, ...]) -> list[Row]:
        """Return the first `header_line_count` lines and a sample of the following lines, as text."""

    def iter_rows(self, skip_lines: tuple[int, ...]) -> Iterator[Row]:
        """Yield every line as text. This is slow."""
        raise NotImplementedError

    @abstractmethod
    def iter_block_tasks(self, body: BodyOptions) -> Iterator[BlockTask]:
        """Yield one task for each block of rows, without blank and skipped lines. A task may run on any thread."""

    def get_value_labels(self) -> dict[int, dict[float, str]]:
        """Return the label of each numeric code, by column index."""
        return {}
