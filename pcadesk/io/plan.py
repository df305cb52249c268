"""The decisions of detection on a file's lines and cells. With them, reading it is deterministic."""

from collections.abc import Mapping

from msgspec import Struct

from pcadesk.core.data.table import FeatureKind, RoleReason
from pcadesk.core.messages import Diagnostic
from pcadesk.io.coding import Coding
from pcadesk.io.grid import FileFormat, Row
from pcadesk.io.options import BelowLimitPolicy, DecimalMark


class PartPlan(Struct, frozen=True):
    """The format of one part (one file or sheet of a table), and the location of its data rows."""

    format: FileFormat
    first_line: int  # the 1-based line number of the first data row
    header_checksum: int  # of the lines before `first_line`, which the table's fingerprint does not cover
    min_cell_count: int = 0  # a line with more than one cell but fewer than this is an error
    column_order: tuple[int, ...] = ()  # each column's index in the table; empty if it has the table's columns
    skipped_rows: str = ""  # a row set, such as `3,10-14`, of the parsed rows that are not samples
    last_line: int | None = None  # set if another table follows
    skipped_lines: tuple[int, ...] = ()  # the titles and headers of later pages
    origin: tuple[str, ...] = ()  # its file or sheet name or both, which fill as many last columns of the table


class CellParsingRules(Struct, frozen=True, kw_only=True):
    """The rules that convert cells to values. They also apply to new rows, which may be too few for detection."""

    decimal: DecimalMark | None = None  # None if no cell has a decimal mark
    codings: tuple[Coding, ...] = ()
    below_limit: BelowLimitPolicy = "half"
    default_limits: Mapping[str, float] = {}  # by column name: the limit that `<LOD` means


class ReadPlan(Struct, frozen=True, kw_only=True):
    """All the parameters with which `read_table` converts the files of a Source to a ParsedTable."""

    parts: tuple[PartPlan, ...]  # empty for a table that a project of format 1 or 2 embedded
    column_names: tuple[str, ...]  # one for each column of the grid; empty for a dropped column
    column_descriptions: tuple[str, ...] = ()  # question texts or variable labels, like `column_names`; or empty
    cell_rules: CellParsingRules = CellParsingRules()
    skip_lines: tuple[int, ...] = ()
    max_row_count: int | None = None
    verbatim_columns: frozenset[int] = frozenset()  # their text is retained even for plain numbers
    keeps_all_text: bool = False  # retain the text of every column that the reader returns as text
    text_columns: frozenset[str] = frozenset()  # the names of the non-numeric columns
    reasons: Mapping[str, RoleReason] = {}  # for numeric columns that are not measurements
    class_rows: tuple[Row, ...] = ()  # lines adjacent to the header that give each column's group
    second_header_line: int | None = None  # the line of the class row that is also the header's second line
    word_rows: tuple[Row, ...] = ()  # data rows that consist of words; their `line` is a 0-based row index
    diagnostics: tuple[Diagnostic, ...] = ()
    feature_kind: FeatureKind | None = None  # set if the file format says what the columns are
    stacked_sheets: tuple[str, ...] = ()  # two or more, each of which is a part of every file; or none

    @property
    def axis_title(self) -> str | None:
        """Set if each row is known to be a spectrum, and empty if the unit of its axis is unknown."""
        return self.parts[0].format.axis_title if self.parts else None
