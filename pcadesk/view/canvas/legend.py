"""The legend of a plot. It wraps or scrolls, so it can hold any number of groups."""

import math
from functools import reduce

import pyqtgraph as pg
from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem

from pcadesk.plots.drawing.spec import Legend, LegendEntry
from pcadesk.view.canvas.points import SYMBOLS
from pcadesk.view.theme import create_pen, get_colour
from pcadesk.view.widgets import format_tooltip

ICON_SIZE = 20
_TEXT_PADDING = 6


def draw_entry_icon(entry: LegendEntry) -> QIcon:
    pixmap = QPixmap(2 * ICON_SIZE, 2 * ICON_SIZE)
    pixmap.setDevicePixelRatio(2)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(ICON_SIZE / 2, ICON_SIZE / 2)
        if isinstance(entry.shape, str):
            painter.setPen(create_pen(entry.colour, 3, entry.shape == "dashes"))
            painter.drawLine(-9, 0, 9, 0)
        else:
            brush = pg.mkBrush(None if entry.is_hollow or entry.is_hidden else get_colour(entry.colour))
            pg.graphicsItems.ScatterPlotItem.drawSymbol(
                painter, SYMBOLS[entry.shape], entry.size, create_pen(entry.colour, 2), brush
            )
    return QIcon(pixmap)


class LegendList(QListWidget):
    """A row for each title and each entry."""

    def __init__(self) -> None:
        super().__init__()
        self.entries: list[LegendEntry | None] = []  # by row; None for a title
        self.row_legends: list[Legend] = []
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setIconSize(QSize(ICON_SIZE, ICON_SIZE))
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setAccessibleName("Legend")
        self.hide()

    def set_legends(self, legends: list[Legend]) -> None:
        scroll_position, current_row = self.verticalScrollBar().value(), self.currentRow()
        self.clear()
        self.entries, self.row_legends = [], []
        for legend in legends:
            for entry in (None, *legend.entries)[not legend.title :]:
                item = QListWidgetItem(draw_entry_icon(entry), entry.text) if entry else QListWidgetItem(legend.title)
                item.setForeground(get_colour("text" if entry and not entry.is_hidden else "soft"))
                item.setToolTip(format_tooltip("\n".join([item.text(), *self.describe_gestures(entry)])))
                self.addItem(item)
                self.entries.append(entry)
                self.row_legends.append(legend)
        self.setCurrentRow(current_row)
        self.setWordWrap(False)
        for row in (row for row, entry in enumerate(self.entries) if not entry):  # aligns the rows of two columns
            width = self.sizeHintForIndex(self.model().index(row, 0)).width()
            self.item(row).setSizeHint(QSize(width, self.sizeHintForRow(self.count() - 1)))
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scroll_position)

    def describe_gestures(self, entry: LegendEntry | None) -> list[str]:
        """Return the lines of the tooltip that follow the text of `entry`, which is None for a title."""
        return []

    def arrange_in_columns(self, max_size: QSize) -> QSize:
        """Use as few columns as fit `max_size`, or else one that scrolls and wraps its text. Return the size needed."""
        self.setWordWrap(False)
        heights = [self.sizeHintForRow(row) for row in range(self.count())]
        frame_width, row_height = 2 * self.frameWidth() + 1, max(heights, default=1)
        column_count = math.ceil(len(heights) / max((max_size.height() - frame_width) // row_height, 1))
        height = math.ceil(len(heights) / max(column_count, 1)) * row_height + frame_width
        size = self._measure_items(QListWidget.Flow.TopToBottom, True, QSize(max_size.width(), height))
        if size.width() <= max_size.width():
            return size.boundedTo(max_size)
        width = min(
            self.sizeHintForColumn(0) + self.verticalScrollBar().sizeHint().width() + _TEXT_PADDING, max_size.width()
        )
        self.setWordWrap(True)
        size = self._measure_items(QListWidget.Flow.TopToBottom, False, QSize(width, max_size.height()))
        return QSize(width, min(size.height(), max_size.height()))

    def arrange_in_rows(self, max_size: QSize) -> QSize:
        """Wrap the entries like words, and return the size needed within `max_size`."""
        self.setWordWrap(False)
        size = self._measure_items(QListWidget.Flow.LeftToRight, True, max_size)
        has_one_row = size.height() < 2 * self.sizeHintForRow(self.count() - 1)
        # A wrapping QListView reserves the width of a scroll bar.
        width = size.width() + self.verticalScrollBar().sizeHint().width() if has_one_row else max_size.width()
        return QSize(width, size.height()).boundedTo(max_size)

    def _measure_items(self, flow: QListWidget.Flow, is_wrapping: bool, size: QSize) -> QSize:
        """Lay out the items in a widget of `size`, and return the size of one that would show them all."""
        self.setFlow(flow)
        self.setWrapping(is_wrapping)
        self.resize(size)
        self.doItemsLayout()
        bounds = reduce(QRect.united, (self.visualItemRect(self.item(row)) for row in range(self.count())), QRect())
        return bounds.size() + QSize(_TEXT_PADDING, 1) + QSize(2, 2) * self.frameWidth()
