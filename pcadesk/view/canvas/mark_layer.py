"""The marks of a plot as one image, which a worker thread renders."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter

from pcadesk.core.parallel import lower_thread_priority
from pcadesk.plots.drawing.spec import Mark
from pcadesk.view.canvas.layer import Layer
from pcadesk.view.canvas.marks import DrawMark, bind_marks
from pcadesk.view.canvas.transform import ViewTransform
from pcadesk.view.theme import load_font

_render_executor = ThreadPoolExecutor(1, "marks", lower_thread_priority)


class _Frame(NamedTuple):
    image: QImage
    transform: ViewTransform


def _render_frame(
    get_functions: Callable[[], list[DrawMark]], transform: ViewTransform, pixel_ratio: float, font_description: str
) -> _Frame:
    width, height = (math.ceil(length * pixel_ratio) for length in transform.size)
    image = QImage(width, height, QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(pixel_ratio)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        painter.setFont(load_font(font_description))
        for draw_mark in get_functions():
            painter.save()
            draw_mark(painter, transform)
            painter.restore()
    return _Frame(image, transform)


class MarkLayer(Layer[_Frame]):
    """Shows the last frame, moved to the current view, until the next one is rendered."""

    def __init__(self) -> None:
        super().__init__(_render_executor)
        self.frame: _Frame | None = None
        self.set_marks([], keeps_frame=False)

    def set_marks(self, marks: Sequence[Mark], keeps_frame: bool) -> None:
        self._get_functions = cache(partial(bind_marks, marks))  # called only on the worker
        self._frame_key: object = None
        if not keeps_frame:
            self.cancel_task()
            self.frame = None

    def request_frame(self, transform: ViewTransform, pixel_ratio: float, font_description: str) -> None:
        """A pending frame is not superseded, or none would finish during a drag."""
        if not self.pending and self._frame_key != (key := (transform, pixel_ratio, font_description)):
            self._frame_key = key
            self._submit_task(partial(_render_frame, self._get_functions, *key))

    def _store_result(self, result: _Frame) -> None:
        self.frame = result

    def draw_frame(self, painter: QPainter, transform: ViewTransform) -> None:
        if self.frame and self.frame.transform == transform:
            painter.drawImage(0, 0, self.frame.image)
        elif self.frame:
            left, right, top, bottom = self.frame.transform.extent
            corners = QPointF(*transform.to_pixels(left, top)), QPointF(*transform.to_pixels(right, bottom))
            painter.drawImage(QRectF(*corners), self.frame.image)
