"""A numeric or categorical axis whose tick labels never overlap."""

import math

from PySide6.QtCore import QLineF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QFont, QFontInfo, QFontMetrics, QPainter
from PySide6.QtWidgets import QApplication

from pcadesk.plots.drawing.label_text import measure_longest_line, wrap_label
from pcadesk.plots.drawing.spec import Axis
from pcadesk.plots.drawing.ticks import format_ticks, list_multiples, prune_ticks, round_step
from pcadesk.view.canvas.transform import ViewTransform
from pcadesk.view.theme import create_pen, get_colour

_ELIDE_MIDDLE = Qt.TextElideMode.ElideMiddle
_MAX_LABEL_WIDTH_FRACTION = 0.4  # of the plot's width
_MAX_ROTATED_LABEL_FRACTION = 0.2  # of the plot's height
_MAX_WRAPPED_COUNT, _CATEGORY_SPACING = 16, 6  # of the categories of an x axis; the spacing is in pixels
_TICK_LENGTH, _LABEL_OFFSET = 4, 7  # in pixels from the axis line
_CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip
_RIGHT_ALIGNED = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip


def _get_line_spacing(font: QFont) -> int:
    """Return the least distance between the baselines of stacked labels that do not touch, in pixels."""
    return QFontInfo(font).pixelSize()


def _scale_font(factor: float) -> QFont:
    """Return the application font, reduced to slightly below `factor` (but at least 75%) if `factor` is below 1."""
    font = QApplication.font()
    font.setPixelSize(round(QFontInfo(font).pixelSize() * min(max(factor - 0.04, 0.75) if factor < 1 else 1, 1)))
    return font


class TickAxis:
    """The left or the bottom axis of a plot of `plot_size`. Fonts shrink before any label is omitted or elided."""

    def __init__(self, axis: Axis, plot_size: QSize, is_vertical: bool) -> None:
        self.axis, self.is_vertical, self.max_label_width = axis, is_vertical, 1000
        self._plot_width, self._line_count = plot_size.width(), 1
        length = plot_size.height() - 50 if is_vertical else plot_size.width() - 60
        default_metrics = QFontMetrics(QApplication.font())
        categories = None if axis.ticks else axis.categories
        font_scale = (
            length / (axis.high - axis.low) / _get_line_spacing(QApplication.font())
            if categories and is_vertical and len(categories) <= 50
            else 1
        )
        self._tick_font, self._tick_colour = _scale_font(font_scale), "text" if categories else "soft"
        self.metrics = metrics = QFontMetrics(self._tick_font)
        self._title_font = _scale_font((length + 10) / max(default_metrics.horizontalAdvance(axis.title), 1))
        self.title = QFontMetrics(self._title_font).elidedText(axis.title, _ELIDE_MIDDLE, length + 14)
        self._title_height = default_metrics.height() + 1 if self.title or axis.ticks else 0
        if is_vertical:
            texts = categories[:300] if categories else [*self._build_ticks(axis.low, axis.high, 300).values(), "−0.0"]
            self.max_label_width = (
                min(max(map(metrics.horizontalAdvance, texts)), int(plot_size.width() * _MAX_LABEL_WIDTH_FRACTION)) + 2
            )
            label_thickness = self.max_label_width + 12
        elif categories and axis.is_rotated:
            max_width = int(plot_size.height() * _MAX_ROTATED_LABEL_FRACTION)
            self.max_label_width = min(max(map(metrics.horizontalAdvance, categories)), max_width) + 2
            label_thickness = self.max_label_width + 6
        else:
            label_thickness = metrics.height() + 8
        self.thickness = 0 if axis.is_hidden else label_thickness + self._title_height

    def wrap_categories(self, length: int) -> None:
        """Wrap the categories of an x axis of `length` pixels, if they are few and one is wider than its interval."""
        categories = self.axis.categories or ()
        if self.axis.ticks or self.axis.is_rotated or self.axis.is_hidden or len(categories) > _MAX_WRAPPED_COUNT:
            return
        max_width = length / (self.axis.high - self.axis.low) - _CATEGORY_SPACING
        if any(wrap_label(name, max_width, self.metrics.horizontalAdvance) != name for name in categories):
            self._line_count = 2
            self.thickness += self.metrics.height()

    def _fit_category(self, name: str, max_width: int) -> str:
        text = wrap_label(name, max_width, self.metrics.horizontalAdvance) if self._line_count > 1 else name
        return "\n".join(self.metrics.elidedText(line, _ELIDE_MIDDLE, max_width) for line in text.split("\n"))

    def _build_ticks(self, low: float, high: float, size: float) -> dict[float, str]:
        """Return the tick labels by position, for an axis of `size` pixels."""
        (low, high), metrics = sorted((low, high)), self.metrics
        units_per_pixel = (high - low) / max(size, 1)
        if ticks := self.axis.ticks:
            label_length = (
                metrics.height() if self.is_vertical else max(metrics.horizontalAdvance(text) for _, text in ticks) + 4
            )
            positions = [position for position, _ in ticks if low <= position <= high]
            texts = dict(ticks)
            return {position: texts[position] for position in prune_ticks(positions, label_length * units_per_pixel)}
        if self.axis.is_rotated:  # `_draw_rotated_labels` draws them
            return {}
        if categories := self.axis.categories:
            label_width = max(map(metrics.horizontalAdvance, categories[:: len(categories) // 40 + 1])) + 10
            max_length = 70 if len(categories) <= 16 else 200
            label_length = _get_line_spacing(self._tick_font) if self.is_vertical else min(label_width, max_length)
            step: float = max(math.ceil(label_length * units_per_pixel), 1)
            max_width = self.max_label_width if self.is_vertical else int(step / units_per_pixel) - _CATEGORY_SPACING
            return {
                position: self._fit_category(categories[int(position)], max_width)
                for position in list_multiples(step, max(low, 0), min(high, len(categories) - 1))
            }
        label_width = metrics.horizontalAdvance(
            f"{max(-low, high):,.0f}" if high - low > 20 or self.axis.is_integer else f"{max(-low, high):#.3g}"
        )
        min_step = units_per_pixel * (
            metrics.height() * 2.8 if self.is_vertical else label_width + (14 if self.axis.is_integer else 24)
        )
        max_magnitude = self.axis.max_tick_magnitude
        step = min(max(round_step(min_step), self.axis.is_integer), max_magnitude)
        positions = list_multiples(step, max(low, -max_magnitude), min(high, max_magnitude))
        return dict(zip(positions, format_ticks(positions, step), strict=True))

    def draw_axis(self, painter: QPainter, plot_rect: QRect, transform: ViewTransform) -> None:
        """Draw the axis outside `plot_rect`."""
        if self.axis.is_hidden:
            return
        painter.save()
        painter.translate(plot_rect.topLeft())
        self._draw_ticks(painter, transform, plot_rect.left())
        if self.axis.is_rotated and not self.axis.ticks:
            self._draw_rotated_labels(painter, transform)
        self._draw_titles(painter, transform, plot_rect.left())
        painter.restore()

    def _draw_ticks(self, painter: QPainter, transform: ViewTransform, left_margin: int) -> None:
        """Draw the axis line, the ticks, and their labels. A label that a side would cut is moved inwards."""
        (width, height), line_height = transform.size, self.metrics.height()
        lines = [QLineF(-1, 0, -1, height) if self.is_vertical else QLineF(-1, height, width, height)]
        low, high = transform.ranges[self.is_vertical]
        previous_box = QRectF()
        painter.setFont(self._tick_font)
        painter.setPen(get_colour(self._tick_colour))
        for position, text in self._build_ticks(low, high, transform.size[self.is_vertical]).items():
            x, y = transform.to_pixels(position, position)
            text_width = measure_longest_line(text, self.metrics.horizontalAdvance)
            if self.is_vertical:
                lines.append(QLineF(-1 - _TICK_LENGTH, y, -1, y))
                box = QRectF(-1 - _LABEL_OFFSET - text_width, y - line_height / 2, text_width, line_height)
            else:
                lines.append(QLineF(x, height, x, height + _TICK_LENGTH))
                left = min(max(x + left_margin - text_width / 2, 0), self._plot_width - text_width) - left_margin
                box = QRectF(left, height + _LABEL_OFFSET, text_width, line_height * len(text.split("\n")))
            if self.is_vertical or not box.intersects(previous_box):
                painter.drawText(previous_box := box, _CENTRED, text)
        painter.setPen(create_pen("faint"))
        painter.drawLines(lines)

    def _draw_rotated_labels(self, painter: QPainter, transform: ViewTransform) -> None:
        """Write each category upwards below its position, or every few if they would overlap."""
        (low, high), categories = transform.ranges[0], self.axis.categories or ()
        category_length = transform.size[0] / (high - low)
        painter.save()
        painter.setFont(font := _scale_font(category_length / _get_line_spacing(self._tick_font)))
        metrics = painter.fontMetrics()
        painter.setPen(get_colour("text"))
        painter.translate(0, transform.size[1])
        painter.rotate(-90)
        for index in range(0, len(categories), math.ceil(_get_line_spacing(font) / max(category_length, 0.1))):
            if low < index < high:
                box = QRectF(-self.max_label_width - 3, (index - low) * category_length - 20, self.max_label_width, 40)
                painter.drawText(
                    box, _RIGHT_ALIGNED, metrics.elidedText(categories[index], _ELIDE_MIDDLE, self.max_label_width)
                )
        painter.restore()

    def _draw_titles(self, painter: QPainter, transform: ViewTransform, left_margin: int) -> None:
        """Draw the title along the outer edge. With fixed ticks, each category is the title of its interval."""
        (low, high), length = transform.ranges[self.is_vertical], transform.size[self.is_vertical]
        if self.is_vertical:
            painter.translate(-self.thickness, length)
            painter.rotate(-90)
        else:
            painter.translate(0, transform.size[1] + self.thickness - self._title_height)
        painter.setPen(get_colour("text"))
        painter.setFont(self._title_font)
        title_end = left_margin + (length + painter.fontMetrics().horizontalAdvance(self.title)) / 2
        overflow = 0 if self.is_vertical else max(title_end + 1 - self._plot_width, 0)
        painter.drawText(QRectF(-overflow, 0, length, self._title_height), _CENTRED, self.title)
        category_length = length / (high - low)
        for index, name in enumerate(self.axis.categories or () if self.axis.ticks else ()):
            if low < index < high:
                box = QRectF((index - 0.5 - low) * category_length, 0, category_length, self._title_height)
                text = self.metrics.elidedText(name, _ELIDE_MIDDLE, int(min(category_length, length)))
                painter.drawText(box, _CENTRED, text)
