"""The colour bar of a plot, which can be dragged like a legend."""

import math

from PySide6.QtCore import QPoint, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QLinearGradient, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QWidget

from pcadesk.plots.drawing.spec import ColourScale
from pcadesk.plots.drawing.ticks import prune_ticks
from pcadesk.plots.scene import format_value
from pcadesk.view.theme import get_colour

_THICKNESS, _MAX_LENGTH, _SPACING = 12, 220, 4
_MAX_INTERVAL_COUNT = 6


class ColourBar(QWidget):
    dragged = Signal(QPoint)  # the global position of the top left corner
    dropped = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.colour_scale: ColourScale | None = None
        self.tick_labels: dict[float, str] = {}  # by position, from 0 at the low end to 1 at the high end
        self.is_horizontal = self._is_moving = False
        self._press_position = QPoint()

    def set_colour_scale(self, colour_scale: ColourScale | None) -> None:
        self.colour_scale = colour_scale
        self.setVisible(colour_scale is not None)
        if colour_scale:
            low, span = colour_scale.low, colour_scale.high - colour_scale.low
            if 0 < span < math.inf:
                self.tick_labels = colour_scale.build_tick_labels(_MAX_INTERVAL_COUNT)
            else:
                self.tick_labels = {0: format_value(low).replace("-", "−", low < 0)}
            self.updateGeometry()
            self.update()

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        text_width = max(map(metrics.horizontalAdvance, self.tick_labels.values()), default=0)
        if self.is_horizontal:
            return QSize(_MAX_LENGTH + text_width, 2 * metrics.height() + _THICKNESS + _SPACING)
        return QSize(metrics.height() + _THICKNESS + 3 * _SPACING + text_width, _MAX_LENGTH + 2 * metrics.height())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._press_position = event.position().toPoint()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        distance = (event.position().toPoint() - self._press_position).manhattanLength()
        if event.buttons() & Qt.MouseButton.LeftButton and (
            self._is_moving or distance >= QApplication.startDragDistance()
        ):
            self._is_moving = True
            self.dragged.emit(event.globalPosition().toPoint() - self._press_position)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._is_moving:
            self._is_moving = False
            self.dropped.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (colour_scale := self.colour_scale):
            return
        metrics, width = self.fontMetrics(), self.width()
        line_height, centred = metrics.height(), Qt.AlignmentFlag.AlignCenter
        if self.is_horizontal:
            margin = (self.sizeHint().width() - _MAX_LENGTH) / 2
            bar = QRectF(margin, line_height + _SPACING / 2, width - 2 * margin, _THICKNESS)
            min_spacing = (2 * margin + _SPACING) / max(bar.width(), 1)
            gradient, title_length = QLinearGradient(bar.topLeft(), bar.topRight()), width
        else:
            length = min(self.height() - 2 * line_height, _MAX_LENGTH)
            bar = QRectF(line_height + _SPACING, line_height, _THICKNESS, length)
            min_spacing = line_height / max(length, 1)
            gradient, title_length = QLinearGradient(bar.bottomLeft(), bar.topLeft()), length + 2 * line_height
        for index, colour in enumerate(colour_scale.palette):
            gradient.setColorAt(index / (len(colour_scale.palette) - 1), get_colour(colour))
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), get_colour("base", 0.9))
            painter.fillRect(bar, gradient)
            painter.setPen(get_colour("soft"))
            for fraction in prune_ticks(list(self.tick_labels), min_spacing):
                tick = self.tick_labels[fraction]
                if self.is_horizontal:
                    x = bar.left() + fraction * bar.width() - width / 2
                    painter.drawText(QRectF(x, bar.bottom() + _SPACING / 2, width, line_height), centred, tick)
                else:
                    y = bar.bottom() - fraction * bar.height() - line_height / 2
                    painter.drawText(QRectF(bar.right() + _SPACING, y, width, line_height), tick)
            painter.setPen(get_colour("text"))
            if not self.is_horizontal:
                painter.translate(0, title_length)
                painter.rotate(-90)
            title = metrics.elidedText(colour_scale.title, Qt.TextElideMode.ElideMiddle, title_length)
            painter.drawText(QRectF(0, 0, title_length, line_height), centred, title)
