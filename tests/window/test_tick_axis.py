"""The tick labels that the canvas paints."""

from unittest.mock import Mock

import numpy as np
import pytest
from PySide6.QtCore import QRect, QSize

from pcadesk.plots.drawing.spec import Axis
from pcadesk.view.canvas.axes import TickAxis
from pcadesk.view.canvas.transform import ViewTransform


@pytest.mark.parametrize("limits", [(1000, 2500), (2500, 1000)])
def test_label_of_a_tick_at_the_edge_is_moved_inwards(qapp, limits):
    axis, painter = TickAxis(Axis("", 1000, 2500), QSize(300, 200), is_vertical=False), Mock()
    painter.fontMetrics.return_value = axis.metrics
    axis.draw_axis(painter, QRect(0, 0, 300, 170), ViewTransform((*limits, 1, 0), (300, 170)))
    boxes = {text: box for box, _, text in (call.args for call in painter.drawText.call_args_list) if text}
    assert list(boxes) == ["1000", "1500", "2000", "2500"]
    assert all(box.left() >= 0 and box.right() <= 300 for box in boxes.values())


def list_drawn_labels(axis, size, is_vertical):
    """Return the TickAxis of `axis` in a square plot of `size` pixels, and the box of each label by its text."""
    tick_axis, painter = TickAxis(axis, QSize(size + 60, size + 50), is_vertical), Mock()
    painter.fontMetrics.return_value = tick_axis.metrics
    tick_axis.draw_axis(painter, QRect(0, 0, size, size), ViewTransform((axis.low, axis.high) * 2, (size, size)))
    return tick_axis, {text: box for box, _, text in (call.args for call in painter.drawText.call_args_list) if text}


@pytest.mark.parametrize("limit", [1.6, 2.5, 6])
def test_no_tick_exceeds_max_tick_magnitude(qapp, limit):
    _, boxes = list_drawn_labels(Axis("", -limit, limit, max_tick_magnitude=1), 400, is_vertical=False)
    values = [float(text.replace("−", "-")) for text in boxes]
    assert (min(values), max(values)) == (-1, 1)


def test_stacked_category_labels_are_at_least_their_font_size_apart(qapp):
    axis = Axis.from_categories([f"W{index}" for index in range(48)])
    for size in range(200, 700, 20):
        tick_axis, boxes = list_drawn_labels(axis, size, is_vertical=True)
        spacing = np.abs(np.diff([box.top() for box in boxes.values()])).min()
        assert spacing >= tick_axis._tick_font.pixelSize() - 1e-6
    assert len(boxes) == 48
