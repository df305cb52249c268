import threading

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QCheckBox

from pcadesk.plots.drawing.spec import Arrows
from pcadesk.view.canvas import labels, mark_layer, plot_view
from pcadesk.view.dialogs.label import LabelDialog
from tests.window.driver import LEFT_BUTTON, NO_MODIFIERS, grab_pixels


def send_double_click(driver, canvas, pixel):
    """Send the events of a real double click, and let the first click take effect."""
    driver.click_widget(canvas, pixel)
    positions = QPointF(pixel), QPointF(canvas.mapToGlobal(pixel))
    event = QMouseEvent(QEvent.Type.MouseButtonDblClick, *positions, LEFT_BUTTON, LEFT_BUTTON, NO_MODIFIERS)
    QApplication.sendEvent(canvas, event)
    QTest.mouseRelease(canvas, LEFT_BUTTON, NO_MODIFIERS, pixel)
    driver.wait_until_idle()


def list_pinned_labels(canvas):
    canvas.grab()
    return [label for label in canvas.label_layer.labels if label.source.pin]


def locate_label(canvas, label):
    centre = QPointF(*np.reshape(label.box, (2, 2)).mean(axis=0))
    return canvas.plot_rect.topLeft() + centre.toPoint()


def test_a_point_is_pinned_dragged_edited_and_unpinned(iris):
    canvas = iris.get_card().canvas
    send_double_click(iris, canvas, iris.locate_row(canvas, 15))
    (label,) = list_pinned_labels(canvas)
    assert (label.source.key, iris.selected_rows) == (("row", "16"), [])
    assert iris.get_points(canvas).selected is None

    start = locate_label(canvas, label)
    end = start + QPoint(90, 40)
    iris.drag_mouse(canvas, *(canvas.map_to_data(QPointF(pixel)) for pixel in (start, end)))
    (label,) = list_pinned_labels(canvas)
    assert (locate_label(canvas, label) - end).manhattanLength() <= 2
    assert label.leader
    assert canvas.zoom is None

    send_double_click(iris, canvas, end)
    dialog = iris.find_dialog(LabelDialog)
    iris.click_widget(dialog.italic_checkbox)
    iris.type_text(dialog.text_field, "<b>I. setosa")
    assert [(label.text, label.is_italic) for label in list_pinned_labels(canvas)] == [("<b>I. setosa", True)]

    canvas.set_label_obstacles([legend_rect := QRect(end - QPoint(20, 20), end + QPoint(20, 20))])
    assert not legend_rect.contains(locate_label(canvas, list_pinned_labels(canvas)[0]))

    iris.click_context_menu_item(canvas, "Unpin all labels")
    assert list_pinned_labels(canvas) == []
    iris.trigger_action("Undo")
    assert len(list_pinned_labels(canvas)) == 1


def test_an_arrow_is_pinned_without_recolouring_and_a_selection_by_keyboard(iris):
    canvas, colour = iris.get_card("overview variables").canvas, iris.session.state.display.colour
    arrows = next(mark for mark in canvas.spec.marks if isinstance(mark, Arrows))
    tip = np.array([arrows.x, arrows.y])[:, arrows.y.argmax()]
    send_double_click(iris, canvas, iris.map_to_pixel(canvas, *tip))
    assert [label.source.key.name for label in list_pinned_labels(canvas)] == ["Sepal width (cm)"]
    send_double_click(iris, canvas, iris.map_to_pixel(canvas, *0.6 * tip))
    QTest.qWait(QApplication.doubleClickInterval() + 100)
    iris.wait_until_idle()
    assert list_pinned_labels(canvas) == []
    assert iris.session.state.display.colour == colour

    card, rows = iris.get_card(), np.isin(np.arange(150), [0, 60, 120])
    iris.session.selection.select_rows(rows, "replace")
    iris.press_key(Qt.Key.Key_K, Qt.KeyboardModifier.ControlModifier, card.canvas)
    assert (len(list_pinned_labels(card.canvas)), iris.selected_rows) == (3, [])
    card.controls.style_button.menu().aboutToShow.emit()
    next(box for box in card.controls.findChildren(QCheckBox) if box.text() == "Italic sample labels").click()
    iris.wait_until_idle()
    iris.session.selection.select_rows(np.arange(150) < 100, "replace")
    iris.trigger_action("Unpin labels")
    assert [(label.source.key.name, label.is_italic) for label in list_pinned_labels(card.canvas)] == [("121", True)]


def test_the_busy_overlay_waits_for_the_second_click_of_a_double_click(iris):
    card = iris.get_card()
    card.setAttribute(Qt.WidgetAttribute.WA_UnderMouse)
    card.mark_stale()
    assert card._busy_timer.interval() >= QApplication.doubleClickInterval()


@pytest.mark.parametrize("executor", [labels._layout_executor, mark_layer._render_executor], ids=["labels", "marks"])
def test_a_slow_layer_does_not_block_painting_and_is_drawn_when_it_ends(iris, monkeypatch, executor):
    canvas, is_released = iris.get_card("overview variables").canvas, threading.Event()
    spec, expected = canvas.spec, grab_pixels(canvas)
    monkeypatch.setattr(plot_view, "RENDER_TIMEOUT_SECONDS", 0.001)
    executor.submit(is_released.wait, 20)
    canvas.set_spec(None)
    canvas.set_spec(spec)
    assert (grab_pixels(canvas) != expected).any()
    is_released.set()
    iris.wait_until_idle()
    assert (grab_pixels(canvas) == expected).all()


def test_the_last_frame_follows_a_pan_until_the_next_is_rendered(iris, monkeypatch):
    canvas, is_released = iris.get_card().canvas, threading.Event()
    pixel = iris.locate_row(canvas, 15)
    expected = grab_pixels(canvas)[pixel.y(), pixel.x()]
    monkeypatch.setattr(plot_view, "RENDER_TIMEOUT_SECONDS", 0.001)
    mark_layer._render_executor.submit(is_released.wait, 20)
    canvas.move_view(QPointF(100, 100), QPointF(130, 120))
    actual = grab_pixels(canvas)[pixel.y() + 20, pixel.x() + 30]
    is_released.set()
    assert actual.tolist() == expected.tolist() != [255, 255, 255]
