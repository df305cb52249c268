"""Styling by pointing at the legend, the legend's placement, and saved styles."""

from itertools import product

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QMouseEvent
from PySide6.QtWidgets import QApplication, QColorDialog, QDialog, QLineEdit, QToolButton

from pcadesk.core.edits import Edit, assign
from pcadesk.plots.drawing.colours import GROUP_PALETTE
from pcadesk.plots.settings.display import DisplaySettings, StyleKey
from pcadesk.plots.settings.style import PlotStyle, build_position_edit
from pcadesk.view.dialogs.style_editor import StyleEditor
from tests.tables import format_csv, generate_correlated_matrix
from tests.window.driver import LEFT_BUTTON, NO_MODIFIERS

RED = "#e41a1c"
PRESS, RELEASE = QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonRelease


def send_mouse_event(widget, event_type, global_position):
    button = Qt.MouseButton.NoButton if event_type == QEvent.Type.MouseMove else LEFT_BUTTON
    buttons = Qt.MouseButton.NoButton if event_type == RELEASE else LEFT_BUTTON
    positions = QPointF(widget.mapFromGlobal(global_position)), QPointF(global_position)
    QApplication.sendEvent(widget, QMouseEvent(event_type, *positions, button, buttons, NO_MODIFIERS))


def locate_entry(legend, row, x=40):
    rect = legend.visualItemRect(legend.item(row))
    return legend.viewport().mapToGlobal(QPoint(rect.left() + x, rect.center().y()))


def double_click_entry(driver, row, x=40):
    legend = driver.get_card().legend
    position = locate_entry(legend, row, x)
    for event_type in (PRESS, RELEASE, QEvent.Type.MouseButtonDblClick, RELEASE):
        send_mouse_event(legend.viewport(), event_type, position)
    driver.wait_until_idle()
    return driver.find_dialog(StyleEditor)


def drag_entry(driver, row, target):
    legend = driver.get_card().legend
    send_mouse_event(legend.viewport(), PRESS, locate_entry(legend, row))
    for event_type in (QEvent.Type.MouseMove, RELEASE):
        send_mouse_event(legend.viewport(), event_type, target)
    driver.wait_until_idle()


def click_editor_button(driver, name):
    buttons = driver.find_dialog(StyleEditor).findChildren(QToolButton)
    driver.click_widget(next(button for button in buttons if name in (button.accessibleName(), button.text())))


def list_entries(driver):
    return [(entry.text, entry.colour) for entry in driver.get_card().legend.entries if entry]


def apply_edit(driver, edit):
    driver.session.apply_edit(edit)
    driver.wait_until_idle()


def test_the_editor_sets_styles_and_leaves_no_selection_or_extra_undo_step(iris):
    iris.type_text(iris.window.search_field, "flower 107")
    for row, x in ((1, 40), (2, 10)):  # the name, and the symbol
        double_click_entry(iris, row, x)
        click_editor_button(iris, RED)
        assert not iris.find_dialog(StyleEditor)
        assert not iris.get_card().legend.toggle_timer.isActive()
        assert (iris.selected_rows, iris.session.undo_stack.count()) == ([106], row)
    assert iris.get_points(iris.get_card().canvas).palette[:3] == [RED, RED, GROUP_PALETTE[2]]

    editor = double_click_entry(iris, 1)
    iris.type_text(editor.name_field, "Z <b>", press_enter=False)
    click_editor_button(iris, "Star")
    iris.type_text(editor.hex_field, "12345")
    assert editor.error_label.isVisible()
    iris.type_text(editor.hex_field, "123456")
    assert list_entries(iris)[0] == ("Z <b> (50)", "#123456")
    assert iris.get_points(iris.get_card().canvas).shapes[[0, 50]].tolist() == [6, 0]

    iris.press_key(Qt.Key.Key_F2, widget=iris.get_card().legend)
    click_editor_button(iris, "More…")
    dialog = iris.find_dialog(QColorDialog)
    dialog.setCurrentColor(QColor("#abcdef"))
    dialog.accept()
    iris.wait_until_idle()
    assert list_entries(iris)[0][1] == "#abcdef"

    double_click_entry(iris, 0)
    iris.type_text(iris.find_dialog(QDialog).findChild(QLineEdit), "Taxon")
    assert iris.get_card().legend.item(0).text() == "Taxon"

    apply_edit(iris, Edit("Remove the colouring", assign(DisplaySettings, colour=None)))
    links = [link for section in iris.list_plot_sections() for link in section.findChildren(QToolButton)]
    next(link for link in links if link.text() == "Colour and symbol…").click()
    click_editor_button(iris, RED)
    assert iris.get_points(iris.get_card().canvas).palette == [RED]


def test_dragging_reorders_entries_and_moves_the_legend(iris, choose_file, tmp_path):
    card, (first, second, third) = iris.get_card(), list_entries(iris)
    drag_entry(iris, 1, locate_entry(card.legend, 3))
    assert (list_entries(iris), iris.selected_rows) == ([second, third, first], [])
    iris.press_key(Qt.Key.Key_Up, Qt.KeyboardModifier.ControlModifier, card.legend)
    assert list_entries(iris) == [second, first, third]

    target = card.canvas.mapToGlobal(card.canvas.rect().center())
    drag_entry(iris, 0, target)
    assert (locate_entry(card.legend, 0) - target).manhattanLength() <= 4
    placement = card.canvas.spec.legend_placement
    assert placement.position == "inside"
    project_path = choose_file(tmp_path / "iris.pcadesk")
    iris.trigger_action("Save")
    iris.open_file(project_path)
    assert (list_entries(iris), card.canvas.spec.legend_placement) == ([second, first, third], placement)


def test_the_legend_takes_at_most_a_third(driver, write, rng):
    columns = {"few": [f"Site {row % 11}" for row in range(200)]}
    columns["many"] = [f"A rather long site name {row % 30}" for row in range(200)]
    driver.open_file(write(format_csv(generate_correlated_matrix(rng, 200), **columns)))
    area, legend = driver.get_card().plot_area, driver.get_card().legend
    for name, position in product(columns, ("inside", "below", "beside")):
        colouring = assign(DisplaySettings, colour=StyleKey(name), ellipses="none")
        apply_edit(driver, Edit("Style", colouring, *build_position_edit(position).changes))
        box = area.keys.geometry()
        assert area.rect().contains(box)
        assert 3 * box.width() * box.height() <= area.width() * area.height()
        assert box.intersects(area.canvas.geometry()) == (position == "inside")
        assert bool(legend.verticalScrollBar().maximum()) == (name == "many")
        assert all(legend.visualItemRect(legend.item(row)).right() < legend.width() for row in range(legend.count()))
    apply_edit(driver, build_position_edit("none"))
    assert not legend.isVisible()
    driver.click_context_menu_item(area.canvas, "Show the legend")
    assert legend.isVisible()


def test_a_style_is_reused_from_a_file_and_as_the_default_of_new_tables(iris, choose_file, tmp_path, monkeypatch):
    styling, table_path = iris.controller.styling, iris.session.document.source.path
    project_path = choose_file(tmp_path / "iris.pcadesk")
    iris.trigger_action("Save")
    apply_edit(iris, Edit("Style", assign(PlotStyle, palette="set1", has_counts=False)))
    style_path = choose_file(tmp_path / "lab.pcastyle")
    styling.save_style()
    styling.set_default_style()
    iris.open_file(table_path)
    assert (list_entries(iris)[0], iris.session.is_modified) == (("setosa", RED), False)
    iris.open_file(project_path)
    assert list_entries(iris)[0] == ("setosa (50)", GROUP_PALETTE[0])

    monkeypatch.setattr("PySide6.QtWidgets.QFileDialog.getOpenFileName", lambda *_: (str(style_path), ""))
    styling.load_style()
    iris.wait_until_idle()
    assert list_entries(iris)[0] == ("setosa", RED)
    style_path.write_text(style_path.read_text("utf-8").replace("set1", "unknown"))
    styling.load_style()
    assert "lab.pcastyle" in iris.find_dialog().text()
