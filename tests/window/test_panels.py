"""Composing a figure from panels in the export dialog, and the suffix of the file that it is saved as."""

from pathlib import Path

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QFileDialog

from pcadesk.model.examples import EXAMPLES
from pcadesk.view.dialogs import prompts
from pcadesk.view.dialogs.export import ExportDialog

CONTROL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def drawn_figures(monkeypatch):
    """Replace the renderer, which is slow, and record the specs and the page of each call."""
    calls = []

    def record_call(specs, page, *_, **__):
        calls.append((specs, page))
        return [b""]

    monkeypatch.setattr("pcadesk.export.figures.render.render_figure", record_call)
    return calls


def open_dialog(driver, action_text="Export this figure"):
    driver.trigger_action(action_text)
    return driver.find_dialog(ExportDialog)


def add_panel(driver, dialog, label):
    driver.click_widget(dialog.figure_form.add_panel_button)
    driver.click_popup_item(label)


def list_axis_titles(specs):
    return [(spec.title, spec.x.title[:3], spec.y.title[:3]) for spec in specs]


def test_panels_are_added_changed_reordered_and_removed(iris, drawn_figures):
    dialog = open_dialog(iris)
    form = dialog.figure_form
    for label in ("Biplot", "Scores"):
        add_panel(iris, dialog, label)
    specs, page = drawn_figures[-1]
    assert list_axis_titles(specs) == [("Scores", "PC1", "PC2"), ("Biplot", "PC1", "PC2"), ("Scores", "PC1", "PC3")]
    assert (page.width, page.column_count) == (170, 2)
    assert dialog.minimumSizeHint().height() <= dialog.height() <= 680
    assert dialog.minimumSizeHint().width() <= dialog.width() <= 1280

    iris.pick_item(form.panel_form.axis_boxes[0], "PC3")
    iris.type_text(form.title_edits[0], "Shape", press_enter=False)
    iris.pick_item(form.panel_form.colour_box, "None")
    dialog.activateWindow()
    form.panel_form.panel_list.setFocus()
    iris.press_key(Qt.Key.Key_Up, CONTROL)
    iris.press_key(Qt.Key.Key_Down)
    iris.press_key(Qt.Key.Key_Delete)
    specs, two_panel_page = drawn_figures[-1]
    assert list_axis_titles(specs) == [("Scores", "PC1", "PC2"), ("Scores", "PC3", "PC1")]
    assert [(spec.heading, bool(spec.legends)) for spec in specs] == [("", True), ("Shape", False)]
    assert two_panel_page.height < page.height
    iris.click_button("Copy caption", dialog)
    assert QApplication.clipboard().text().startswith("(A) Scores. 95% data ellipses")
    assert "(B) Scores: Shape." in QApplication.clipboard().text()
    assert QApplication.clipboard().text().endswith(". PCA of 150 samples × 4 variables; centred and standardised.")

    iris.type_text(form.page_form.height_box, "120", press_enter=False)
    iris.press_key(Qt.Key.Key_Tab)
    iris.pick_item(form.panel_form.column_count_box, "1 column")
    assert (drawn_figures[-1][1].height, drawn_figures[-1][1].column_count) == (120, 1)


def test_closing_the_dialog_stores_its_settings_but_not_the_selection(iris, drawn_figures):
    def has_selected_points():
        return any(getattr(mark, "selected", None) is not None for mark in drawn_figures[-1][0][0].marks)

    original = iris.session.document
    iris.type_text(iris.window.search_field, "flower 1")
    dialog = open_dialog(iris)
    iris.click_widget(dialog.figure_form.selection_checkbox)
    assert has_selected_points()
    iris.click_button("Close", dialog)
    assert iris.session.document == original
    dialog = open_dialog(iris)
    add_panel(iris, dialog, "Biplot")
    iris.pick_item(dialog.figure_form.page_form.format_box, "EPS")
    iris.pick_item(dialog.figure_form.page_form.legend_box, "Below")
    iris.click_button("Close", dialog)
    dialog = open_dialog(iris, "Export")
    assert (dialog.request.name, dialog.request.format) == ("panels", "eps")
    assert not has_selected_points()
    assert [spec.legend_placement.position for spec in drawn_figures[-1][0]] == ["below", "below"]
    iris.click_button("Close", dialog)
    iris.trigger_action("Undo")
    assert iris.session.document == original


def test_add_to_figure_keeps_the_colouring_and_zoom_of_the_plot(iris, drawn_figures):
    card = iris.get_card()
    iris.press_key(Qt.Key.Key_Plus, widget=card.canvas)
    zoom, legend_title = card.canvas.zoom, card.canvas.spec.legends[0].title
    iris.click_context_menu_item(card.canvas, "Add to figure")
    iris.trigger_action("Fit view")
    iris.controller.editing.set_colour_column(iris.analysis.table.variables[0].name)
    iris.wait_until_idle()
    iris.trigger_action("Add to figure")
    open_dialog(iris, "Export")
    first, second = drawn_figures[-1][0]
    assert (first.x.low, first.x.high, first.y.low, first.y.high) == zoom
    assert (first.legends[0].title, first.colour_scale) == (legend_title, None)
    assert second.colour_scale
    assert (second.x.low, second.x.high) == (card.canvas.spec.x.low, card.canvas.spec.x.high)


def test_the_last_format_and_size_carry_to_a_new_project_only(iris, drawn_figures, choose_file, tmp_path):
    choose_file(tmp_path / "default.pdf")
    iris.click_button("Save…", open_dialog(iris))
    project = choose_file(tmp_path / "default.pcadesk")
    iris.trigger_action("Save")
    dialog = open_dialog(iris)
    iris.pick_item(dialog.figure_form.page_form.preset_box, "Single column, 85 mm (BMC, Cell)")
    choose_file(tmp_path / "small.tif")
    iris.click_button("Save…", dialog)
    for path, expected in ((EXAMPLES[2].source.path, ("tiff", 85)), (project, ("pdf", 136))):
        iris.open_file(path)
        dialog = open_dialog(iris)
        assert (dialog.request.format, drawn_figures[-1][1].width) == expected
        iris.click_button("Close", dialog)


def test_the_save_dialog_refuses_the_suffix_of_another_file_type(driver, monkeypatch, tmp_path):
    typed_names, default_names, messages = [], [], []

    def dismiss_message():
        messages.append((box := driver.find_dialog()).text())
        box.buttons()[0].click()

    def accept_next_name(dialog):
        default_names.append(Path(dialog.selectedFiles()[0]).name)
        dialog.selectFile(typed_names.pop(0))
        if typed_names:
            QTimer.singleShot(0, dismiss_message)
        return True

    def ask_name(*names):
        typed_names[:] = names
        return prompts.ask_save_path(driver.window, "Export", tmp_path / "a.png", [".pdf", ".png", ".tif"]).name

    monkeypatch.setattr(QFileDialog, "exec", accept_next_name)
    assert ask_name("fig1.jpg", "fig2.DOCX", "fig3.parquet", "fig4.TIF") == "fig4.TIF"
    assert default_names == ["a.png", "fig1.png", "fig2.png", "fig3.png"]
    assert all(text in messages[0] for text in ("fig1.jpg", ".png, .pdf or .tif"))
    for name in ("fig1", "fig1.2", "run.v2", "figure.final"):
        assert ask_name(name) == f"{name}.png"
