"""The first lines of a grid, from which detection infers its layout."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from pcadesk.core.data.table import FeatureKind
from pcadesk.core.messages import Diagnostic
from pcadesk.io.detection.sheets import SheetSelection
from pcadesk.io.grid import Grid, Row
from pcadesk.io.options import ReadOptions


@dataclass(frozen=True)
class TableExtent:
    """The lines of one of the tables in a file, including its title."""

    first_line: int = 1
    last_line: int | None = None  # None for the end of the file
    skipped_lines: tuple[int, ...] = ()  # the titles and headers of later pages
    number: int = 1  # of the table, from 1
    titles: tuple[str, ...] = ("",)  # of every table in the file; empty where there is none
    diagnostics: Sequence[Diagnostic] = field(default=(), compare=False)

    def contains(self, line: int) -> bool:
        return self.first_line <= line <= (self.last_line or line) and line not in self.skipped_lines


class GridSample(Struct, frozen=True):
    grid: Grid
    head: list[Row]  # the first lines, as text
    options: ReadOptions  # the user's options, completed with the detected delimiter and encoding
    diagnostics: Sequence[Diagnostic] = ()
    extent: TableExtent = TableExtent()
    is_encoding_guessed: bool = False
    feature_kind: FeatureKind | None = None  # as in ReadPlan
    path: str = ""  # of the file; empty unless the grid is that of one file
    sheets: SheetSelection = SheetSelection()

    def list_table_rows(self) -> list[Row]:
        """Return the rows of `head` that belong to the table and are neither blank nor skipped."""
        rows = (row for row in self.head if row.line not in self.options.skip_lines and self.extent.contains(row.line))
        return [row for row in rows if any(map(str.strip, row.cells))]

    @property
    def is_typed(self) -> bool:
        """Whether the file format distinguishes numbers from text."""
        return self.grid.is_typed
