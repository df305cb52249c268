"""The Qt model and view of a LazyTable. Only the visible cells are read, so the table can have any size."""

from heapq import nlargest
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QFont, QKeyEvent, QKeySequence, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QFrame, QHeaderView, QStyleOptionHeader, QTableView

from pcadesk.core.arrays import Bools
from pcadesk.core.data.table import Role
from pcadesk.core.formatting import quote_text
from pcadesk.model.results.lazy_table import LazyTable
from pcadesk.view.table_tiles import BELOW_LIMIT, CORRECTED, MISSING, PREFETCHED_COLUMN_COUNT, TILE_ROWS, TableTiles
from pcadesk.view.theme import get_colour
from pcadesk.view.widgets import ElidedLabel, format_tooltip, list_selected_ranges

ModelIndex = QModelIndex | QPersistentModelIndex
_Section = tuple[int, int, int]  # the index, the position and the size of a row or a column
_MEASURED_TEXT_COUNT = 8  # for each column; in a proportional font, the longest text is not always the widest
_MAX_COLUMN_WIDTH = 230  # in pixels, until the user widens it
_MAX_NAME_FRACTION = 0.6  # of the view's width, for the first column, which names the rows
_MAX_FROZEN_FRACTION = 0.4  # of the viewport's width, for that column while the others scroll under it
_ROLE = Qt.ItemDataRole
_DISPLAY, _EDIT = int(_ROLE.DisplayRole), int(_ROLE.EditRole)
_ALIGNMENT, _TOOLTIP = int(_ROLE.TextAlignmentRole), int(_ROLE.ToolTipRole)
_CELL_PADDING_PIXELS, _ELIDE_MIDDLE = 6, Qt.TextElideMode.ElideMiddle
_LEFT, _RIGHT = (
    side | Qt.AlignmentFlag.AlignVCenter for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
)
_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE_FLAGS = _FLAGS | Qt.ItemFlag.ItemIsEditable
_STATUS_COLOURS = {MISSING: "warm", BELOW_LIMIT: "#8e6bd8", CORRECTED: "#1fa463"}


class LazyTableModel(QAbstractTableModel):
    """Serves the headers, the editor, tooltips and screen readers. LazyTableView paints the cells from `tiles`."""

    cell_edited = Signal(object, int, str, str)  # the Table, the row index in it, the column's name and the typed text

    def __init__(self) -> None:
        super().__init__()
        self.lazy_table: LazyTable | None = None
        self.is_editable = False  # whether the cells of source columns are
        self.display_names: dict[str, str] = {}
        self.tiles: TableTiles | None = None
        self._shape = (0, 0)

    def set_tiles(self, tiles: TableTiles | None) -> None:
        self.beginResetModel()
        self.tiles = tiles
        self.lazy_table = lazy_table = tiles.lazy_table if tiles else None
        self._shape = (len(lazy_table.row_indices), len(lazy_table.column_names)) if lazy_table else (0, 0)
        self.endResetModel()

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return self._shape[0]

    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return self._shape[1]

    def locate_cell(self, index: ModelIndex) -> tuple[int, str] | None:
        """Return the row index and the column name in the source table, or None for a cell of results."""
        if not self.lazy_table or not index.isValid() or not (source := self.lazy_table.source_columns[index.column()]):
            return None
        return int(self.lazy_table.row_indices[index.row()]), source.name

    @property
    def has_name_column(self) -> bool:
        """Whether the first column names the rows: the samples' label, or any text in a table of other rows."""
        if not self.tiles or not all(self._shape):
            return False
        if self.tiles.lazy_table.source_table:
            source = self.tiles.lazy_table.source_columns[0]
            return source is not None and source.role is Role.LABEL
        return not self.tiles.get_column(0, 0).is_numeric

    def get_original_text(self, index: ModelIndex) -> str | None:
        """Return the file's text of a corrected cell, or None for any other cell."""
        cell = self.locate_cell(index)
        return self.lazy_table.original_cells.get(cell[1], {}).get(cell[0]) if self.lazy_table and cell else None

    def flags(self, index: ModelIndex) -> Qt.ItemFlag:
        return _EDITABLE_FLAGS if self.is_editable else _FLAGS

    def setData(self, index: ModelIndex, value: Any, role: int = _EDIT) -> bool:
        """Report a changed text. The cell shows it once the table has been computed again."""
        if self.lazy_table and (cell := self.locate_cell(index)) and value != self.data(index):
            self.cell_edited.emit(self.lazy_table.source_table, *cell, value)
        return True

    def data(self, index: ModelIndex, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _EDIT, _TOOLTIP) or not self.tiles:
            return None
        column, offset = self.tiles.get_column(index.row(), index.column()), index.row() % TILE_ROWS
        if role != _TOOLTIP:
            return column.texts[offset]
        if (status := column.statuses[offset]) == CORRECTED:
            original = self.get_original_text(index)
            return format_tooltip(f"Corrected. The file has {quote_text(original) if original else 'no value'}.")
        return format_tooltip((column.texts[offset], "A missing value", "Below a detection limit")[status])

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role == _ALIGNMENT and orientation == Qt.Orientation.Horizontal and self.tiles and self._shape[0]:
            return _RIGHT if self.tiles.get_column(0, section).is_numeric else _LEFT
        if role not in (_DISPLAY, _TOOLTIP) or not self.lazy_table:
            return None
        if orientation == Qt.Orientation.Vertical:
            return str(self.lazy_table.row_indices[section] + 1) if role == _DISPLAY else None
        name = self.lazy_table.column_names[section]
        return " ".join(self.display_names.get(name, name).split()) if role == _DISPLAY else format_tooltip(name)


class _HeaderView(QHeaderView):
    def __init__(self, orientation: Qt.Orientation) -> None:
        super().__init__(orientation)
        self.setSectionsClickable(True)

    def sizeHint(self) -> QSize:
        """Measure one section. Qt measures 200, each with several calls to the model."""
        return self.sectionSizeFromContents(0) if self.count() else QSize(0, 0)

    def initStyleOptionForIndex(self, option: QStyleOptionHeader, logicalIndex: int) -> None:
        """Show the sort order in the text. The style would draw its indicator over a right-aligned heading."""
        super().initStyleOptionForIndex(option, logicalIndex)
        if self.isSortIndicatorShown() and logicalIndex == self.sortIndicatorSection():
            option.sortIndicator = QStyleOptionHeader.SortIndicator.None_
            option.text += " ▴" if self.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder else " ▾"


def _list_sections(header: QHeaderView, start: int, end: int) -> list[_Section]:
    """Return each section between the viewport's pixels `start` and `end`."""
    first, last = header.logicalIndexAt(start), header.logicalIndexAt(end)
    indices = range(first, header.count() if last < 0 else last + 1) if first >= 0 else ()
    return [(index, header.sectionViewportPosition(index), header.sectionSize(index)) for index in indices]


def _draw_cells(painter: QPainter, tiles: TableTiles, column_index: int, cells: list[tuple[int, QRect]]) -> None:
    """Draw `cells`, each a row index and its rectangle. Long texts are elided in the middle, since ends differ."""
    font, bold_font = QFont(painter.font()), QFont(painter.font())
    bold_font.setBold(True)
    pens, last_style = (QPen(get_colour("text")), QPen(get_colour("soft", 0.55))), None
    for row, rect in cells:
        column, offset = tiles.get_column(row, column_index), row % TILE_ROWS
        if status := column.statuses[offset]:
            painter.fillRect(rect, get_colour(_STATUS_COLOURS[status], 0.28))
        if last_style != (style := (status == CORRECTED, column.faded[offset])):
            last_style = style
            painter.setFont(bold_font if status == CORRECTED else font)
            painter.setPen(pens[column.faded[offset]])
            metrics = painter.fontMetrics()
        rect.adjust(_CELL_PADDING_PIXELS, 0, -_CELL_PADDING_PIXELS, 0)
        text = metrics.elidedText(" ".join(column.texts[offset].splitlines()), _ELIDE_MIDDLE, rect.width())
        painter.drawText(rect, _RIGHT if column.is_numeric else _LEFT, text)
    painter.setFont(font)


class LazyTableView(QTableView):
    rows_selected = Signal(object)  # a mask over the table's rows
    edit_requested = Signal(QModelIndex)  # by a double click or F2; the receiver may then call `open_editor`

    def __init__(self) -> None:
        super().__init__()
        self.table_model = LazyTableModel()
        self.highlighted_rows: Bools | None = None
        self._is_syncing_selection = False
        self.frozen_heading = ElidedLabel(role="frozen")
        self.frozen_heading.setParent(self)
        self.frozen_heading.hide()
        self.setHorizontalHeader(_HeaderView(Qt.Orientation.Horizontal))
        self.setVerticalHeader(_HeaderView(Qt.Orientation.Vertical))
        self.setModel(self.table_model)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setWordWrap(False)
        self.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
        self.doubleClicked.connect(self.edit_requested)
        self.edit_requested.connect(self._deselect_edited_row)
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        row_header, column_header = self.verticalHeader(), self.horizontalHeader()
        row_header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        row_header.setMinimumSectionSize(10)
        row_header.setDefaultSectionSize(self.fontMetrics().height() + 6)
        row_header.setDefaultAlignment(_RIGHT)
        column_header.setDefaultSectionSize(104)
        column_header.setTextElideMode(_ELIDE_MIDDLE)

    def set_table(self, lazy_table: LazyTable | None) -> None:
        self.set_tiles(TableTiles(lazy_table) if lazy_table else None)

    def set_tiles(self, tiles: TableTiles | None) -> None:
        """Show the table of `tiles`. The scroll position and the current cell stay if it has the last table's title."""
        lazy_table = tiles.lazy_table if tiles else None
        is_same_table = (
            lazy_table and self.table_model.lazy_table and lazy_table.title == self.table_model.lazy_table.title
        )
        scroll_bars = self.horizontalScrollBar(), self.verticalScrollBar()
        scroll_positions = [bar.value() if is_same_table else 0 for bar in scroll_bars]
        current_row, current_cell = self.currentIndex().row(), self.table_model.locate_cell(self.currentIndex())
        self.table_model.set_tiles(tiles)
        self.verticalHeader().setVisible(bool(lazy_table and lazy_table.source_table))
        if not tiles or not lazy_table or not len(lazy_table.row_indices):
            return
        measure_text = self.fontMetrics().horizontalAdvance
        self.verticalHeader().setFixedWidth(
            measure_text(str(lazy_table.source_table.row_count if lazy_table.source_table else 0)) + 16
        )
        for column, name in enumerate(lazy_table.column_names[:PREFETCHED_COLUMN_COUNT]):
            texts = dict.fromkeys(tiles.get_column(0, column).texts)
            longest_texts = nlargest(_MEASURED_TEXT_COUNT, texts, key=len)
            text_width = max(measure_text(text[:80]) for text in longest_texts) + 20
            header_width = measure_text(self.table_model.display_names.get(name, name)) + 28
            max_width = max(_MAX_COLUMN_WIDTH, int(_MAX_NAME_FRACTION * self.width()) if column == 0 else 0)
            self.setColumnWidth(column, min(max(header_width, text_width), max_width))
        self.updateGeometries()
        if is_same_table and current_cell:  # by name, since the number of score columns may differ
            self.set_current_cell(current_row, lazy_table.source_indices.get(current_cell[1], -1))
        for bar, value in zip(scroll_bars, scroll_positions, strict=True):
            bar.setValue(value)

    def set_current_cell(self, row: int, column: int) -> None:
        """Move the keyboard's cursor, and leave the selection unchanged."""
        index = self.table_model.index(row, column)
        self.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.NoUpdate)

    def open_editor(self, index: QModelIndex) -> None:
        if index.column() == 0:  # the editor has the position of the column itself, not of its frozen copy
            self.horizontalScrollBar().setValue(0)
        self.set_current_cell(index.row(), index.column())
        self.edit(index)

    def _deselect_edited_row(self, index: QModelIndex) -> None:
        """Undo the selection that the first click of a double click made, which would fade all other points."""
        is_only_row = [(item.top(), item.bottom()) for item in list_selected_ranges(self)] == [(index.row(),) * 2]
        if is_only_row and self.table_model.is_editable and self.table_model.locate_cell(index):
            self.clearSelection()

    @property
    def frozen_width(self) -> int:
        """The width at which the name column covers the others. It is 0 unless the view is scrolled horizontally."""
        if not self.horizontalOffset() or not self.table_model.has_name_column:
            return 0
        return min(self.columnWidth(0), int(_MAX_FROZEN_FRACTION * self.viewport().width()))

    def _update_frozen_column(self) -> None:
        header, width = self.horizontalHeader(), self.frozen_width
        if width:
            self.frozen_heading.setText(self.table_model.headerData(0, Qt.Orientation.Horizontal))
            self.frozen_heading.setGeometry(header.x(), header.y(), width, header.height())
            self.frozen_heading.raise_()
        self.frozen_heading.setVisible(width > 0)
        self.viewport().update()

    def updateGeometries(self) -> None:
        super().updateGeometries()
        self._update_frozen_column()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        if dx:
            self._update_frozen_column()

    def indexAt(self, position: QPoint) -> QModelIndex:
        if 0 <= position.x() < self.frozen_width:
            return self.table_model.index(self.rowAt(position.y()), 0)
        return super().indexAt(position)

    def scrollTo(self, index: ModelIndex, hint: QTableView.ScrollHint = QTableView.ScrollHint.EnsureVisible) -> None:
        """Keep `index` clear of the frozen column. A cell of that column is in view at any horizontal position."""
        bar = self.horizontalScrollBar()
        position, is_frozen = bar.value(), self.frozen_width > 0
        super().scrollTo(index, hint)
        if index.column() > 0:
            bar.setValue(bar.value() - max(self.frozen_width - self.columnViewportPosition(index.column()), 0))
        elif is_frozen:
            bar.setValue(position)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Qt's own painting calls the model about ten times for each cell, and applies the style sheet to it."""
        area, frozen_width = event.rect(), self.frozen_width
        rows = _list_sections(self.verticalHeader(), area.top(), area.bottom())
        with QPainter(self.viewport()) as painter:
            painter.setClipRect(self.viewport().rect().adjusted(frozen_width, 0, 0, 0))
            self._draw_columns(painter, rows, _list_sections(self.horizontalHeader(), area.left(), area.right()))
            if frozen_width:
                painter.setClipRect(0, 0, frozen_width, self.height())
                self._draw_columns(painter, rows, [(0, 0, frozen_width)])
                painter.fillRect(frozen_width - 1, 0, 1, self.height(), get_colour("line"))

    def _draw_columns(self, painter: QPainter, rows: list[_Section], columns: list[_Section]) -> None:
        if not (tiles := self.table_model.tiles) or not rows or not columns:
            return
        (_, table_left, _), (_, last_left, last_width) = columns[0], columns[-1]
        table_width, table_bottom = last_left + last_width - table_left, sum(rows[-1][1:])
        selected_ranges = [range(item.top(), item.bottom() + 1) for item in list_selected_ranges(self)]
        grid_colour = get_colour("window")
        for row, top, height in rows:
            if self._is_highlighted(tiles.lazy_table, row) or any(row in item for item in selected_ranges):
                painter.fillRect(table_left, top, table_width, height, get_colour("tint"))
            painter.fillRect(table_left, top + height - 1, table_width, 1, grid_colour)
        current = self.currentIndex()
        for column, left, width in columns:
            painter.fillRect(left + width - 1, 0, 1, table_bottom, grid_colour)
            cells = [(row, QRect(left, top, width - 1, height - 1)) for row, top, height in rows]
            _draw_cells(painter, tiles, column, cells)
            if column == current.column() and (self.table_model.is_editable or self.hasFocus()):
                cell = self.visualRect(current)
                painter.setPen(QPen(get_colour("accent"), 2 if self.table_model.is_editable else 1))
                painter.drawRect(left + 1, cell.top() + 1, width - 3, cell.height() - 2)

    def _is_highlighted(self, lazy_table: LazyTable, row: int) -> bool:
        """The table may be older than the selection, and have other rows."""
        table, selection = lazy_table.source_table, self.highlighted_rows
        return bool(
            table
            and selection is not None
            and len(selection) == table.row_count
            and selection[lazy_table.row_indices[row]]
        )

    def show_selection(self, selection: Bools | None) -> None:
        """Highlight the rows in `selection`, which may come from any view.

        Qt's selection model holds only a selection that the user made in this view.
        """
        if selection is self.highlighted_rows:
            return
        self.highlighted_rows, lazy_table = selection, self.table_model.lazy_table
        if not self._is_syncing_selection:
            self._is_syncing_selection = True
            self.clearSelection()
            self._is_syncing_selection = False
            if (
                lazy_table
                and lazy_table.source_table
                and selection is not None
                and len(selection) == lazy_table.source_table.row_count
            ):
                self.scroll_to_cell(int(selection[lazy_table.row_indices].argmax()))
        self.viewport().update()

    def scroll_to_cell(self, row: int, column: int | None = None) -> None:
        if not self.rowAt(0) <= row < self.rowAt(self.viewport().height() - 1):
            self.verticalScrollBar().setValue(row - 1)
        if column is not None:
            self.scrollTo(self.table_model.index(row, column))

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        self.viewport().update()
        if self._is_syncing_selection or not (lazy_table := self.table_model.lazy_table) or not lazy_table.source_table:
            return
        row_mask = np.zeros(lazy_table.source_table.row_count, bool)
        for selected_range in list_selected_ranges(self):
            row_mask[lazy_table.row_indices[selected_range.top() : selected_range.bottom() + 1]] = True
        self._is_syncing_selection = True
        self.rows_selected.emit(row_mask)
        self._is_syncing_selection = False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            event.ignore()  # the window's Copy action handles it
        elif event.key() == Qt.Key.Key_F2 and self.currentIndex().isValid():
            self.edit_requested.emit(self.currentIndex())
        else:
            super().keyPressEvent(event)
            if event.key() in (Qt.Key.Key_Home, Qt.Key.Key_Left) and self.currentIndex().column() == 0:
                self.horizontalScrollBar().setValue(0)

    def keyboardSearch(self, search: str) -> None:
        """Disable Qt's keyboard search, which would read every row."""
