"""A table model of the first raw lines of a file, with the detected role of each line and column."""

import math
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QFont

from pcadesk.core.data.table import Role
from pcadesk.io.grid import Row
from pcadesk.io.preview import Preview
from pcadesk.view.lazy_table_view import ModelIndex
from pcadesk.view.theme import get_colour
from pcadesk.view.widgets import format_tooltip

_ROLE = Qt.ItemDataRole
_ROLE_COLOURS = {Role.VARIABLE: ("accent", 0.08), Role.LABEL: ("#009e73", 0.16), Role.ANNOTATION: ("#e69f00", 0.14)}


class RawGridModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.preview, self._column_count = Preview(), 0
        self.rows: list[Row] = []
        self._last_line = math.inf

    def set_preview(self, preview: Preview) -> None:
        self.beginResetModel()
        self.preview, self.rows = preview, list(preview.grid_sample.head) if preview.grid_sample else []
        self._column_count = max((len(row.cells) for row in self.rows), default=0)
        if (header_layout := preview.header_layout) and header_layout.is_shifted:
            header_line = header_layout.header_line
            self.rows = [Row(line, ["", *cells] if line == header_line else cells) for line, cells in self.rows]
        row_limit = preview.grid_sample.options.rows if preview.grid_sample else None
        line_numbers = [row.line for row in header_layout.data_rows] if header_layout else []
        self._last_line = line_numbers[row_limit - 1] if row_limit and row_limit <= len(line_numbers) else math.inf
        self.endResetModel()

    def classify_row(self, row: Row) -> str:
        """Return "header", "units", "classes" or "skipped", or an empty string for a data row."""
        header_layout, grid = self.preview.header_layout, self.preview.grid_sample
        if grid and (row.line in grid.options.skip_lines or not grid.extent.contains(row.line)):
            return "skipped"
        if not header_layout:
            return ""
        if row.line >= header_layout.first_line:
            return "skipped" if row.line > self._last_line else ""
        kinds_by_line = {header_layout.units_line: "units", header_layout.header_line: "header"} | {
            classes.line: "classes" for classes in header_layout.class_rows
        }
        return kinds_by_line.get(row.line, "skipped")

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return self._column_count

    def data(self, index: ModelIndex, role: int = _ROLE.DisplayRole) -> Any:
        row, column = self.rows[index.row()], index.column()
        text, kind = row.cells[column][:500] if column < len(row.cells) else "", self.classify_row(row)
        if role in (_ROLE.DisplayRole, _ROLE.ToolTipRole):
            return text if role == _ROLE.DisplayRole else format_tooltip(text)
        if role == _ROLE.ForegroundRole and kind in ("skipped", "units"):
            return get_colour("soft")
        if role == _ROLE.FontRole and kind:
            font = QFont()
            {"header": font.setBold, "skipped": font.setStrikeOut}.get(kind, font.setItalic)(True)
            return font
        if role == _ROLE.BackgroundRole and kind in ("", "header") and column in self.preview.columns:
            colour, opacity = _ROLE_COLOURS[self.preview.columns[column][1]]
            return get_colour(colour, opacity * (2.5 if kind else 1))
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _ROLE.DisplayRole) -> Any:
        is_vertical = orientation == Qt.Orientation.Vertical
        if role == _ROLE.ToolTipRole:
            return f"Click to say what this {'line' if is_vertical else 'column'} is. Shift-click takes a range."
        if role != _ROLE.DisplayRole:
            return None
        if is_vertical:
            return f"{self.classify_row(self.rows[section])}  {self.rows[section].line} ▾"
        return f"{self.preview.columns[section][1].capitalize()} ▾" if section in self.preview.columns else ""
