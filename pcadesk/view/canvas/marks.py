"""Draws each type of mark, on a worker thread. A call of QPainter holds the GIL, so each draws a limited amount."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPolygonF

from pcadesk.core.arrays import Floats
from pcadesk.plots.drawing.geometry import ARROWHEAD_LENGTH, compute_arrowheads
from pcadesk.plots.drawing.spec import Arrows, Bars, Heatmap, Lines, Mark, Points, ReferenceLine
from pcadesk.view.canvas.points import PointRaster, PointSymbols
from pcadesk.view.canvas.primitives import iter_primitive_chunks
from pcadesk.view.canvas.transform import ViewTransform
from pcadesk.view.theme import create_pen, get_colour

DrawMark = Callable[[QPainter, ViewTransform], None]
_MAX_ANTIALIASED_VERTEX_COUNT = 3000  # antialiasing a longer line is slow
_BAR_WIDTH = 0.72  # in data units


def bind_marks(marks: Sequence[Mark]) -> list[DrawMark]:
    """Return a function that draws each of `marks`, except labels, texts and handles, which the GUI thread draws."""
    return [function for mark in marks if (function := _bind_mark(mark))]


def _bind_mark(mark: Mark) -> DrawMark | None:
    match mark:
        case Points():
            return (PointRaster(mark) if mark.is_dense else PointSymbols(mark)).draw_points
        case Lines():
            return partial(_draw_lines, mark)
        case Bars():
            return partial(_draw_bars, mark)
        case Arrows():
            return partial(_draw_arrows, mark)
        case Heatmap():
            palette = np.array([get_colour(colour).rgb() for colour in mark.palette], np.uint32)
            return partial(_draw_heatmap, mark, np.ascontiguousarray(palette[mark.levels]))
        case ReferenceLine() if not mark.on_drag:
            return partial(_draw_reference_line, mark)
    return None


def _draw_lines(mark: Lines, painter: QPainter, transform: ViewTransform) -> None:
    x, y = transform.to_pixels(np.asarray(mark.x, float), np.asarray(mark.y, float))
    if mark.fill_opacity:
        painter.fillPath(pg.arrayToQPath(x, y, connect="finite"), get_colour(mark.colour, mark.fill_opacity))
    if mark.opacity and len(x) < _MAX_ANTIALIASED_VERTEX_COUNT:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(create_pen(mark.colour, mark.width, mark.is_dashed, mark.opacity))
        painter.drawPath(pg.arrayToQPath(x, y, connect="finite"))
    elif mark.opacity:
        painter.setPen(create_pen(mark.colour, 1, mark.is_dashed, mark.opacity))
        segments = np.column_stack([x[:-1], y[:-1], x[1:], y[1:]])
        for arguments in iter_primitive_chunks(QLineF, segments[np.isfinite(segments.sum(axis=1))]):
            painter.drawLines(*arguments)
    if mark.has_arrowheads:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(get_colour(mark.colour, mark.opacity))
        for triangle in compute_arrowheads(x, y, ARROWHEAD_LENGTH).tolist():
            painter.drawPolygon(QPolygonF([QPointF(*vertex) for vertex in triangle]))


def _draw_bars(mark: Bars, painter: QPainter, transform: ViewTransform) -> None:
    sides, ends = np.add.outer([-_BAR_WIDTH / 2, _BAR_WIDTH / 2], mark.positions), np.outer([0, 1], mark.lengths)
    edges = transform.to_pixels(*((ends, sides) if mark.is_horizontal else (sides, ends)))
    (left, right), (top, bottom) = (
        np.sort(values, axis=0).clip(0, length) for values, length in zip(edges, transform.size, strict=True)
    )
    rects = np.column_stack([left, top, right - left, bottom - top])
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(get_colour(mark.colour))
    for arguments in iter_primitive_chunks(QRectF, rects[np.isfinite(rects.sum(axis=1))]):
        painter.drawRects(*arguments)


def _draw_reference_line(mark: ReferenceLine, painter: QPainter, transform: ViewTransform) -> None:
    (x, y), (width, height) = transform.to_pixels(mark.position, mark.position), transform.size
    painter.setPen(create_pen(mark.colour, is_dashed=mark.is_dashed))
    painter.drawLine(QLineF(x, 0, x, height) if mark.axis == "x" else QLineF(0, y, width, y))


def _draw_arrows(mark: Arrows, painter: QPainter, transform: ViewTransform) -> None:
    # Points are complex numbers, so a multiplication rotates the head's offset.
    origin, (x, y) = complex(*transform.to_pixels(0, 0)), transform.to_pixels(mark.x, mark.y)
    shaft_pen = create_pen(mark.colour, 1.2, mark.is_dashed)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(get_colour(mark.colour))
    for tip in (x + 1j * y).tolist():
        head_offset = (origin - tip) / max(abs(origin - tip), 16) * 8
        start, *head = (
            QPointF(z.real, z.imag)
            for z in (origin, tip + head_offset * (1 + 0.36j), tip, tip + head_offset * (1 - 0.36j))
        )
        painter.setPen(shaft_pen)
        painter.drawLine(start, (head[0] + head[2]) / 2)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.drawPolygon(QPolygonF(head))


def _draw_heatmap(mark: Heatmap, pixels: Floats, painter: QPainter, transform: ViewTransform) -> None:
    """`pixels` holds the RGB32 colour of each cell."""
    row_count, column_count = pixels.shape
    y_edges = mark.y_edges
    top_left = QPointF(*transform.to_pixels(-0.5, y_edges[0]))
    bottom_right = QPointF(*transform.to_pixels(column_count - 0.5, y_edges[-1]))
    image = QImage(pixels.data, column_count, row_count, QImage.Format.Format_RGB32)
    if 0 < (width := round((bottom_right - top_left).x() * painter.device().devicePixelRatio())) < column_count:
        image = image.scaled(width, row_count, mode=Qt.TransformationMode.SmoothTransformation)  # drops no column
    painter.drawImage(QRectF(top_left, bottom_right), image)
    cell_width = (bottom_right - top_left).x() / column_count
    cell_height = (bottom_right - top_left).y() / row_count
    text_height = painter.fontMetrics().height()
    for x, y, cell_text, colour in mark.list_cell_labels(cell_width / text_height, cell_height / text_height):
        painter.setPen(get_colour(colour))
        painter.drawText(
            QRectF(*transform.to_pixels(x - 0.5, y_edges[y]), cell_width, cell_height),
            Qt.AlignmentFlag.AlignCenter,
            cell_text,
        )
