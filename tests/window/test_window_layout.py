"""Collapsing, maximising and resizing panels, and text that fits a window of 1280 × 720 pixels."""

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QEnterEvent, QHelpEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QListWidget, QToolTip, QWidget

from pcadesk.core.preprocessing.steps.registry import STEPS
from pcadesk.view.layouts import build_column
from pcadesk.view.widgets import Dialog, ValueComboBox, create_button, create_checkbox, create_label, create_link
from tests.tables import build_labelled_dataframe, generate_correlated_matrix
from tests.window.driver import LEFT_BUTTON, grab_pixels, wait_until
from tests.window.layout_faults import (
    MAX_DIALOG_SIZE,
    SCREEN_SIZE,
    iter_button_menus,
    iter_dialogs,
    iter_tabs,
    list_layout_faults,
)

Key, Modifier = Qt.Key, Qt.KeyboardModifier
CONTROL_SHIFT = Modifier.ControlModifier | Modifier.ShiftModifier
LONG_TEXT = "Standard normal variate, then the second derivative of each spectrum"


def get_tooltip_text(widget):
    position = QPoint(4, 4)
    QApplication.sendEvent(widget, QEnterEvent(position, position, position))
    QApplication.sendEvent(widget, QHelpEvent(QEvent.Type.ToolTip, position, widget.mapToGlobal(position)))
    text = QToolTip.text()
    QToolTip.hideText()
    wait_until(lambda: not QToolTip.isVisible())
    return text


def create_combo_box(text):
    combo_box = ValueComboBox("Function", "")
    combo_box.set_items([(text, 0)], 0)
    return combo_box


def test_no_tab_menu_or_dialog_clips_text_or_exceeds_the_screen(driver, write, rng, choose_file):
    dataframe = build_labelled_dataframe(np.exp(generate_correlated_matrix(rng, 12, 10) / 9))
    dataframe = dataframe.add_prefix(f"{LONG_TEXT} ").add_prefix(f"{LONG_TEXT} ", axis=0)
    dataframe[LONG_TEXT] = [f"{LONG_TEXT} {letter}" for letter in "ABC" * 4]
    driver.open_file(choose_file(write(dataframe.to_csv())))
    driver.click_button("Duplicate analysis")
    driver.session.selection.select_rows(np.arange(12) == 3, "replace")
    faults, dialog_titles = {}, set()
    for view_name in iter_tabs(driver, ("scores", "group scores")):  # the cards with the most controls
        faults[view_name] = list_layout_faults(driver.window, SCREEN_SIZE)
        for menu in iter_button_menus(driver.workspace.tabs):
            faults[view_name] += list_layout_faults(menu, MAX_DIALOG_SIZE)
    driver.click_tab("Overview")
    # The transforms share one form, so those with the most controls stand for all.
    skipped_texts = {step.label for name, step in STEPS.items() if name not in ("log2", "savgol")}
    for dialog in iter_dialogs(driver, skipped_texts):
        dialog_titles.add(dialog.windowTitle())
        faults.setdefault(dialog.windowTitle(), []).extend(list_layout_faults(dialog, MAX_DIALOG_SIZE))
    assert {"More methods", "Loadings table", "Pivot a long table", "How PCA works"} < dialog_titles
    assert {name: messages for name, messages in faults.items() if messages} == {}


def test_layout_faults_are_detected(qtbot):
    qtbot.addWidget(window := QWidget())
    window.setFixedSize(1300, 100)
    for _ in range(2):
        QLabel(LONG_TEXT, window).setFixedWidth(50)
    window.show()
    faults = " ".join(list_layout_faults(window, SCREEN_SIZE))
    assert all(text in faults for text in ("needs 1300", "is clipped", "overlaps"))


@pytest.mark.parametrize(
    "create_widget",
    [
        create_combo_box,
        create_label,
        lambda text: create_label(text, word_wrap=True),
        lambda text: create_button(text, "", print),
        lambda text: create_link(text, "", print),
        lambda text: create_checkbox(text, ""),
    ],
)
def test_text_that_does_not_fit_has_an_ellipsis_and_a_tooltip(qtbot, create_widget):
    def render_text(text):
        qtbot.addWidget(widget := create_widget(text))
        widget.setFixedSize(130, 24)
        return grab_pixels(widget)

    pixels = render_text(LONG_TEXT)
    assert any(np.array_equal(pixels, render_text(f"{LONG_TEXT[:length]}…")) for length in range(8, 26))
    qtbot.addWidget(widget := create_widget(LONG_TEXT))
    widget.setFixedSize(130, 24)
    assert LONG_TEXT in get_tooltip_text(widget)


def test_a_dialog_shows_long_items_in_a_tooltip_or_a_wide_popup(qtbot):
    qtbot.addWidget(dialog := Dialog(None, "Items", is_reused=True))
    dialog.setLayout(build_column(item_list := QListWidget(), combo_box := create_combo_box("log")))
    item_list.addItem(LONG_TEXT)
    combo_box.set_items([*((str(index), index) for index in range(400)), (LONG_TEXT, 400)], 0)
    dialog.setFixedWidth(150)
    dialog.show()
    assert LONG_TEXT in get_tooltip_text(item_list.viewport())
    combo_box.showPopup()
    assert combo_box.view().viewport().width() > combo_box.fontMetrics().horizontalAdvance(combo_box.itemText(400))
    combo_box.hidePopup()


def test_the_selection_panel_appears_only_after_the_double_click_interval(iris):
    iris.click_tab("Scores")
    canvas, card = iris.get_card("scores").canvas, iris.get_card("selection")
    full_height = canvas.height()
    assert not card.isVisible()
    QTest.mouseClick(canvas, LEFT_BUTTON, pos=iris.locate_row(canvas, 41))
    assert iris.selected_rows == [41]
    assert not card.isVisible()
    wait_until(card.isVisible)
    iris.wait_until_idle()
    assert canvas.height() < full_height
    assert card.title_label.text() == iris.analysis.table.get_row_names(np.array([41]))[0]
    iris.trigger_action("Invert the selection")
    assert (card.title_label.text(), card.comparison_picker.currentText()) == ("149 selected samples", "the rest")
    iris.trigger_action("Select none")
    wait_until(lambda: canvas.height() == full_height)


def test_a_collapsed_panel_computes_nothing_until_it_is_expanded(iris):
    scree, variables = iris.get_card("overview scree"), iris.get_card("overview variables")
    initial_height = variables.height()
    iris.click_widget(scree.collapse_button)
    iris.pick_item(iris.workspace.sidebar.scale_picker, "Centre only")
    assert scree.canvas.spec is None
    assert variables.height() > initial_height
    iris.click_button(scree.title)
    assert scree.canvas.spec
    assert variables.height() == initial_height


def test_the_keyboard_changes_the_layout_and_one_command_resets_it(iris):
    sidebar, scores, table = iris.workspace.sidebar, iris.get_card(), iris.get_card("overview data")
    widgets = sidebar, sidebar.variable_list, scores, table
    initial_sizes = [widget.size() for widget in widgets]
    iris.press_key(Key.Key_M, CONTROL_SHIFT)
    assert [card.name for card in iris.workspace.cards.values() if card.isVisible()] == [scores.name]
    iris.press_key(Key.Key_M, CONTROL_SHIFT)
    iris.press_key(Key.Key_Up, Modifier.AltModifier | Modifier.ShiftModifier)
    assert scores.height() == initial_sizes[2].height() - 40
    iris.press_key(Key.Key_F6)
    iris.press_key(Key.Key_H, CONTROL_SHIFT)
    assert not table.isVisible()
    iris.click_button("Preprocessing")
    assert not sidebar.preset_picker.isVisible()
    iris.click_widget(sidebar.sections[0].maximise_button)
    assert sidebar.variable_list.height() > 400
    iris.press_key(Key.Key_B, Modifier.ControlModifier)
    assert not sidebar.isVisible()
    iris.press_key(Key.Key_R, CONTROL_SHIFT)
    assert all(widget.isVisible() for widget in widgets)
    assert [widget.size() for widget in widgets] == initial_sizes


def test_a_long_loadings_table_has_the_height_of_its_tab(driver, write, rng):
    driver.open_file(write(build_labelled_dataframe(generate_correlated_matrix(rng, 40, 25)).to_csv()))
    driver.click_tab("Variables")
    view = driver.get_card("variable tables").table_view
    assert view.viewport().height() // view.rowHeight(0) >= 16


def test_an_idle_window_does_not_repaint_its_labels(driver):
    """Layout requests outlast the jobs, one nesting level in each iteration, so count iterations and not time."""
    layout_requests, painted_labels = [], []

    class EventRecorder(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.LayoutRequest:
                layout_requests.append(watched)
            elif event.type() == QEvent.Type.Paint and isinstance(watched, QLabel):
                painted_labels.append(watched.text())
            return False

    def record_events():
        layout_requests.clear()
        painted_labels.clear()
        for _ in range(10):
            QTest.qWait(10)

    def is_layout_stable():
        record_events()
        return not layout_requests

    driver.click_button("Penguins")
    recorder = EventRecorder()
    for widget in driver.window.findChildren(QWidget):
        widget.installEventFilter(recorder)
    wait_until(is_layout_stable, 20)
    record_events()
    assert painted_labels == []
