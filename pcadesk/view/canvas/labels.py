"""Draws the labels of a plot, and moves the one that is dragged."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import groupby

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QFontMetricsF, QPainter
from PySide6.QtWidgets import QWidget

from pcadesk.core.parallel import lower_thread_priority
from pcadesk.plots.drawing.label_layout import Box, PositionedLabel, position_labels
from pcadesk.plots.drawing.spec import Labels, Mark, Texts
from pcadesk.view.canvas.layer import Layer
from pcadesk.view.canvas.transform import ViewTransform
from pcadesk.view.theme import create_pen, get_colour, load_font

# More labels only follow their anchors during a pan or a zoom, and are positioned after a delay.
_MAX_LIVE_LABEL_COUNT, _LAYOUT_DELAY_MS = 6, 120
_TEXT_FLAGS = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip

_layout_executor = ThreadPoolExecutor(1, "labels", lower_thread_priority)


class LabelLayer(Layer[list[PositionedLabel]]):
    """The labels of a plot, off `obstacles`. They are positioned again when the view's range or size changes."""

    def __init__(self, view: QWidget) -> None:
        super().__init__(_layout_executor)
        self.obstacles: Sequence[Box] = []
        self._delay_timer = QTimer(
            view, singleShot=True, interval=_LAYOUT_DELAY_MS, timerType=Qt.TimerType.PreciseTimer
        )
        self._delay_timer.timeout.connect(view.update)
        self.set_marks([])

    def set_marks(self, marks: Sequence[Mark]) -> None:
        self.cancel_task()
        self._delay_timer.stop()
        self._marks = marks
        self._view: tuple[ViewTransform, Sequence[Box]] | None = None  # the last transform and obstacles
        self._is_stale = False  # no layout has been started for `_view`
        self.labels: list[PositionedLabel] = []
        self.dragged_label: PositionedLabel | None = None  # drawn instead of the label with the same source

    def find_label(self, point: QPointF) -> PositionedLabel | None:
        """Return the label at `point`, in pixels of the view, if it can be pinned."""
        labels = (label for label in self.labels if label.source and label.source.key)
        return next((label for label in labels if _to_rect(label.box).contains(point)), None)

    def drag_label(self, label: PositionedLabel, shift: QPointF, size: tuple[int, int]) -> None:
        """Draw `label` moved by `shift`, as far as it stays inside a view of `size`."""
        assert label.source
        corners = np.reshape(label.box, (2, 2))
        corners = corners + np.clip((shift.x(), shift.y()), -corners[0], size - corners[1])
        self.dragged_label = label.source.build_label(corners)

    def request_layout(self, transform: ViewTransform, font_description: str) -> None:
        if not any(isinstance(mark, Labels | Texts) for mark in self._marks):
            return
        if self._view != (transform, self.obstacles):
            is_moving = self._view and (self._view[0].size, self._view[1]) == (transform.size, self.obstacles)
            is_slow = len(self.labels) > _MAX_LIVE_LABEL_COUNT and all(label.source for label in self.labels)
            if is_moving and (is_slow or self.pending or self._delay_timer.isActive()):
                self._delay_timer.start()
            else:
                self._delay_timer.stop()
            self.cancel_task()
            self._view, self._is_stale, self.dragged_label = (transform, self.obstacles), True, None
            self.labels = [_follow_anchor(label, transform) for label in self.labels if label.source]
        if self._is_stale and not self._delay_timer.isActive():
            self._is_stale = False
            self._submit_task(partial(_compute_layout, self._marks, transform, font_description, self.obstacles))

    def _store_result(self, result: list[PositionedLabel]) -> None:
        self.labels = result

    def draw_labels(self, painter: QPainter) -> None:
        labels, font = self.labels, painter.font()
        if dragged := self.dragged_label:
            labels = [*(label for label in labels if label.source is not dragged.source), dragged]
        painter.setBrush(get_colour("text"))
        outline_pen, leader_pen = create_pen("base", 2.6, opacity=0.6), create_pen("soft")
        for label in labels:
            if label.leader:
                for pen in (outline_pen, leader_pen) if label.has_leader_outline else (leader_pen,):
                    painter.setPen(pen)
                    painter.drawLine(start := QPointF(*label.leader[:2]), QPointF(*label.leader[2:]))
                    if label.has_anchor_dot:
                        painter.drawEllipse(start, 1.5, 1.5)
        background = get_colour("base", 0.65)
        for (is_italic, colour), group in groupby(labels, lambda label: (label.is_italic, label.colour)):
            font.setItalic(is_italic)
            painter.setFont(font)
            painter.setPen(get_colour(colour))
            for label in group:
                painter.fillRect(rect := _to_rect(label.box), background)
                painter.drawText(rect, _TEXT_FLAGS, label.text)


def _compute_layout(
    marks: Sequence[Mark], transform: ViewTransform, font_description: str, obstacles: Sequence[Box]
) -> list[PositionedLabel]:
    metrics = QFontMetricsF(load_font(font_description))
    return position_labels(
        marks, transform.to_pixels, transform.size, metrics.horizontalAdvance, metrics.height(), obstacles
    )


def _follow_anchor(label: PositionedLabel, transform: ViewTransform) -> PositionedLabel:
    source = label.source
    assert source
    x, y = transform.to_pixels(float(source.mark.x[source.anchor_index]), float(source.mark.y[source.anchor_index]))
    dx, dy = x - source.anchor.item(0), y - source.anchor.item(1)

    def shift_corners(corners: Box) -> Box:
        return corners[0] + dx, corners[1] + dy, corners[2] + dx, corners[3] + dy

    return label._replace(
        box=shift_corners(label.box),
        leader=label.leader and shift_corners(label.leader),
        source=source._replace(anchor=np.array([[x], [y]])),
    )


def _to_rect(box: Box) -> QRectF:
    left, top, right, bottom = box
    return QRectF(left, top, right - left, bottom - top)
