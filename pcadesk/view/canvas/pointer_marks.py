"""What follows the pointer in a plot: draggable handles, the hovered point's ring and a selection's outline."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPolygonF

from pcadesk.core.arrays import Floats
from pcadesk.plots.drawing.geometry import list_uncovered_intervals
from pcadesk.plots.drawing.spec import Mark, RangeSelector, ReferenceLine
from pcadesk.view.canvas.transform import ViewTransform
from pcadesk.view.theme import create_pen, get_colour


class DragHandles:
    """Vertical lines with a grip, which the canvas lets the user drag."""

    def __init__(self, mark: ReferenceLine | RangeSelector) -> None:
        self.mark = mark
        self.reset_positions()

    def reset_positions(self) -> None:
        mark = self.mark
        self.positions = [mark.position] if isinstance(mark, ReferenceLine) else [mark.low, mark.high]

    def to_pixels(self, transform: ViewTransform) -> list[float]:
        return list(transform.to_pixels(np.array(self.positions), 0)[0].tolist())


class PointerMarks:
    def __init__(self, marks: Sequence[Mark]) -> None:
        self.handles = [
            DragHandles(mark) for mark in marks if isinstance(mark, ReferenceLine | RangeSelector) and mark.on_drag
        ]
        self.ring_position: tuple[float, float] | None = None
        self.outline: Floats | None = None

    def draw_background(self, painter: QPainter, transform: ViewTransform) -> None:
        """Shade what lies outside the ranges of all range selectors."""
        if ranges := [item.to_pixels(transform) for item in self.handles if isinstance(item.mark, RangeSelector)]:
            for left, right in list_uncovered_intervals(ranges, (0, transform.size[0])):
                painter.fillRect(QRectF(left, 0, right - left, transform.size[1]), get_colour("soft", 0.2))

    def draw_foreground(self, painter: QPainter, transform: ViewTransform) -> None:
        for item in self.handles:
            for x in item.to_pixels(transform):
                _draw_handle(painter, x, transform.size[1])
        if self.ring_position:
            painter.setPen(create_pen("text", 1.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(QPointF(*transform.to_pixels(*self.ring_position)), 7, 7)
        if self.outline is not None:
            painter.setPen(create_pen("accent", 1.3, is_dashed=True))
            painter.setBrush(get_colour("accent", 0.1))
            painter.drawPolygon(QPolygonF([QPointF(*transform.to_pixels(x, y)) for x, y in self.outline.tolist()]))


def _draw_handle(painter: QPainter, x: float, height: int) -> None:
    painter.setPen(create_pen("warm", 1.6, is_dashed=True))
    painter.drawLine(QPointF(x, 0), QPointF(x, height))
    painter.setPen(create_pen("warm"))
    painter.setBrush(get_colour("warm"))
    painter.drawRoundedRect(QRectF(x - 5, height / 2 - 11, 10, 22), 4, 4)
    painter.setPen(create_pen("base"))
    for offset in (-1.5, 1.5):
        painter.drawLine(QPointF(x + offset, height / 2 - 5), QPointF(x + offset, height / 2 + 5))
