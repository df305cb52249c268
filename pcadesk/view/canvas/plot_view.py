"""Displays a PlotSpec at its full range or zoomed."""

from collections.abc import Sequence
from concurrent.futures import Future, wait
from typing import Any

import numpy as np
from PySide6.QtCore import QMargins, QPointF, QRect, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from pcadesk.plots.drawing.label_layout import PositionedLabel
from pcadesk.plots.drawing.spec import PlotSpec, ViewRange
from pcadesk.view.canvas.axes import TickAxis
from pcadesk.view.canvas.labels import LabelLayer
from pcadesk.view.canvas.mark_layer import MarkLayer
from pcadesk.view.canvas.pointer_marks import PointerMarks
from pcadesk.view.canvas.transform import ViewTransform
from pcadesk.view.theme import get_colour

_MIN_RANGE_RATIO, _MAX_RANGE_RATIO = 1e-9, 50  # limits of the visible x range over the full x range
_MARGINS = QMargins(1, 7, 8, 2)
# A paint event waits this long for each layer whose last task was as quick. A slower one is drawn when it ends.
RENDER_TIMEOUT_SECONDS = 0.004
_POLL_INTERVAL_MS = 3


class PlotView(QWidget):
    zoom_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.spec: PlotSpec | None = None
        self.zoom: ViewRange | None = None
        self.grown_range: ViewRange | None = None  # replaces the full range, to make room for an inside legend
        self._view_key: object = None
        self._axes_cache: tuple[QSize, tuple[TickAxis, TickAxis]] | None = None
        self.mark_layer, self.label_layer, self.pointer_marks = MarkLayer(), LabelLayer(self), PointerMarks([])
        self._poll_timer = QTimer(self, interval=_POLL_INTERVAL_MS)
        self._poll_timer.timeout.connect(self._poll_layers)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(140, 90)

    def sizeHint(self) -> QSize:
        return QSize(600, 480)

    def set_spec(self, spec: PlotSpec | None, zoom: ViewRange | None = None) -> None:
        marks = spec.marks if spec else []
        self.mark_layer.set_marks(marks, keeps_frame=bool(spec and self.spec and spec.title == self.spec.title))
        self.label_layer.set_marks(marks)
        self.spec, self.pointer_marks, self.grown_range, self._axes_cache = spec, PointerMarks(marks), None, None
        if spec:
            self.setAccessibleName(spec.title)
            if zoom or spec.view_key != self._view_key:
                self.zoom, self._view_key = zoom, spec.view_key
        self.update()

    @property
    def axes(self) -> tuple[TickAxis, TickAxis]:
        assert self.spec, "no PlotSpec is set"
        if not self._axes_cache or self._axes_cache[0] != self.size():
            x_axis = TickAxis(self.spec.x, self.size(), is_vertical=False)
            label_height = x_axis.max_label_width if self.spec.x.is_rotated else 0
            y_axis = TickAxis(self.spec.y, self.size() - QSize(0, label_height), is_vertical=True)
            x_axis.wrap_categories((self.rect() - _MARGINS).width() - y_axis.thickness)
            self._axes_cache = self.size(), (x_axis, y_axis)
        return self._axes_cache[1]

    @property
    def plot_rect(self) -> QRect:
        """The rectangle within the axes. It is never empty."""
        x_axis, y_axis = self.axes
        rect = self.rect() - _MARGINS - QMargins(y_axis.thickness, 0, 0, x_axis.thickness)
        return QRect(rect.topLeft(), rect.size().expandedTo(QSize(1, 1)))

    @property
    def transform(self) -> ViewTransform:
        assert self.spec, "no PlotSpec is set"
        x, y, rect = self.spec.x, self.spec.y, self.plot_rect
        limits = np.reshape(self.zoom or self.grown_range or (x.low, x.high, y.low, y.high), (2, 2))
        half_ranges, size = np.diff(limits) / 2, np.array([[rect.width()], [rect.height()]])
        if self.spec.has_equal_aspect:
            half_ranges = (half_ranges / size).max() * size
        centres = limits.mean(axis=1, keepdims=True)
        half_ranges = np.maximum(half_ranges, 4 * np.spacing(np.abs(centres) + 1e-280))  # the two limits must differ
        signs = np.array([[1, -1] if x.is_inverted else [-1, 1], [-1, 1] if y.is_inverted else [1, -1]])
        return ViewTransform(tuple((centres + signs * half_ranges).ravel().tolist()), (rect.width(), rect.height()))

    @property
    def is_rendering(self) -> bool:
        """Whether a worker is computing marks or labels that a paint event has requested."""
        return bool(self.mark_layer.pending or self.label_layer.pending)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), get_colour("base"))
            if not self.spec:
                return
            rect, transform = self.plot_rect, self.transform
            for axis in self.axes:
                axis.draw_axis(painter, rect, transform)
            self._update_layers(transform)
            painter.setClipRect(rect)
            painter.translate(rect.topLeft())
            self.pointer_marks.draw_background(painter, transform)
            self.mark_layer.draw_frame(painter, transform)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.label_layer.draw_labels(painter)
            self.pointer_marks.draw_foreground(painter, transform)

    def _update_layers(self, transform: ViewTransform) -> None:
        """Request the marks and the labels for `transform`, and collect those that are ready in time."""
        layers, font_description = (self.mark_layer, self.label_layer), self.font().toString()
        earlier_futures = [layer.pending for layer in layers]
        self.mark_layer.request_frame(transform, self.devicePixelRatio(), font_description)
        self.label_layer.request_layout(transform, font_description)
        new_futures = {
            layer: layer.pending for layer in layers if layer.pending and layer.pending not in earlier_futures
        }
        if new_futures:
            self._poll_timer.start()
            quick_futures: list[Future[Any]] = [
                future for layer, future in new_futures.items() if layer.last_task_seconds < RENDER_TIMEOUT_SECONDS
            ]
            wait(quick_futures, RENDER_TIMEOUT_SECONDS)
            for layer in new_futures:
                layer.collect_result()

    def _poll_layers(self) -> None:
        for layer in (self.mark_layer, self.label_layer):
            if layer.collect_result():
                self.update()
        if not self.is_rendering:
            self._poll_timer.stop()

    def set_label_obstacles(self, rects: Sequence[QRect]) -> None:
        """Keep labels off `rects`, such as that of an inside legend, which are in this widget's coordinates."""
        moved = (QRectF(rect.translated(-self.plot_rect.topLeft())) for rect in rects)
        self.label_layer.obstacles = [(rect.left(), rect.top(), rect.right(), rect.bottom()) for rect in moved]
        self.update()

    def reset_zoom(self) -> None:
        self._set_zoom(None)

    def _set_zoom(self, zoom: ViewRange | None) -> None:
        self.zoom, self.grown_range = zoom, None
        self.update()
        self.zoom_changed.emit()

    def find_label(self, position: QPointF) -> PositionedLabel | None:
        return self.label_layer.find_label(position - self.plot_rect.topLeft()) if self.spec else None

    def map_to_data(self, position: QPointF) -> tuple[float, float]:
        point = position - self.plot_rect.topLeft()
        return self.transform.to_data(point.x(), point.y())

    def move_view(self, anchor: QPointF, target: QPointF, factor: float = 1) -> None:
        """Scale the ranges by `factor`, and move the data point at the pixel `anchor` to the pixel `target`."""
        assert self.spec
        anchor_point, target_point = (np.array(self.map_to_data(position))[:, None] for position in (anchor, target))
        limits = anchor_point + (np.array(self.transform.ranges) - target_point) * factor
        range_ratio = (limits[0, 1] - limits[0, 0]) / (self.spec.x.high - self.spec.x.low)
        if range_ratio > _MIN_RANGE_RATIO and (range_ratio < _MAX_RANGE_RATIO or factor <= 1):
            self._set_zoom(tuple(limits.ravel().tolist()))
