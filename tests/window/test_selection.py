import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QMenu

from pcadesk.core.edits import Edit, assign
from pcadesk.io.options import ReadOptions
from pcadesk.plots.drawing.colours import LIGHT_COLOURS, parse_hex_colour
from pcadesk.plots.drawing.spec import Points
from pcadesk.plots.settings.display import StyleKey
from pcadesk.view.dialogs.lesson import LessonDialog, LinePanel
from pcadesk.view.theme import get_colour
from pcadesk.view.widgets import Dialog
from tests.tables import format_csv, generate_correlated_matrix
from tests.window.driver import grab_pixels, wait_until

SHIFT, ALT = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.AltModifier
SETOSA = list(range(50))


def click_legend(driver, row, x):
    legend = driver.get_card().legend
    driver.click_widget(legend.viewport(), QPoint(x, legend.visualItemRect(legend.item(row)).center().y()))
    wait_until(lambda: not legend.toggle_timer.isActive())
    driver.wait_until_idle()


def test_click_box_and_lasso_with_add_and_subtract(iris):
    canvas = iris.get_card().canvas
    iris.click_widget(canvas, iris.locate_row(canvas, 41))
    iris.click_widget(canvas, iris.locate_row(canvas, 15), SHIFT)
    assert iris.selected_rows == [15, 41]
    iris.press_key(Qt.Key.Key_B)
    iris.drag_mouse(canvas, (-3.2, -2.8), (-2, 0), (-1.2, 2.9))
    assert iris.selected_rows == SETOSA
    iris.press_key(Qt.Key.Key_L)
    iris.drag_mouse(canvas, (-3.2, -2), (-1.2, -2), (-1.2, -2.8), (-3.2, -2.8), modifiers=ALT)
    assert iris.selected_rows == [row for row in SETOSA if row != 41]
    iris.press_key(Qt.Key.Key_Escape)
    assert iris.selected_rows == []


def test_the_selection_is_shared_by_plots_and_tables(iris):
    iris.type_text(iris.window.search_field, "flower 107")
    iris.click_tab("Outliers")
    assert np.flatnonzero(iris.get_points(iris.get_card("outliers").canvas).selected).tolist() == [106]
    assert "Flower 107" in iris.get_card("behind-q").canvas.spec.x.title
    iris.click_tab("Table")
    view = iris.get_card("table").table_view
    view.scroll_to_cell(106)
    pixels = grab_pixels(view.viewport())
    backgrounds = [tuple(pixels[view.rowViewportPosition(row) + 2, 2]) for row in (106, 107)]
    assert backgrounds == [get_colour(name).getRgb()[:3] for name in ("tint", "base")]
    header = view.horizontalHeader()
    for _ in range(2):  # sorts by PC2, descending
        iris.click_widget(header.viewport(), QPoint(header.sectionViewportPosition(2) + 20, 8))
    view.scrollToTop()
    iris.click_widget(view.viewport(), view.visualRect(view.table_model.index(0, 0)).center())
    iris.click_tab("Overview")
    assert np.flatnonzero(iris.get_points(iris.get_card().canvas).selected).tolist() == [15]


def test_the_legend_selects_and_hides(iris):
    click_legend(iris, 1, 60)
    assert iris.selected_rows == SETOSA
    click_legend(iris, 2, 10)
    assert np.flatnonzero(np.isnan(iris.get_points(iris.get_card().canvas).x)).tolist() == list(range(50, 100))
    iris.trigger_action("Undo")
    assert not np.isnan(iris.get_points(iris.get_card().canvas).x).any()


def test_the_selection_card_compares_means_and_copies_rows(iris):
    click_legend(iris, 1, 60)
    card = iris.get_card("overview selection")
    assert [card.table_view.table_model.index(0, column).data() for column in range(4)] == [
        "Petal length (cm)",
        "1.462",
        "4.906",
        "-1.95",
    ]
    iris.pick_item(card.comparison_picker, "virginica")
    assert card.table_view.table_model.index(0, 2).data() in ("5.552", "2.026")
    iris.click_button("Copy", card)
    assert len(QApplication.clipboard().text().splitlines()) == 51


def test_clicking_a_variable_colours_by_it(iris):
    canvas = iris.get_card("overview variables").canvas
    iris.click_widget(canvas, iris.map_to_pixel(canvas, -0.46, 0.883))
    wait_until(lambda: iris.get_card().colour_bar.colour_scale)  # after the double-click interval
    assert iris.get_card().colour_bar.colour_scale.title == "Sepal width (cm)"
    iris.click_widget(iris.workspace.sidebar.variable_list.viewport(), QPoint(60, 6))
    assert iris.get_card().colour_bar.colour_scale.title == "Sepal length (cm)"


def test_choosing_the_displayed_default_is_not_an_edit(iris):
    iris.pick_item(iris.get_card().controls.colour_picker, "Species")
    iris.get_plot_control("ellipses").value_selected.emit("points")
    iris.get_plot_control("point_labels").value_selected.emit("few")
    assert not iris.find_action("Undo").isEnabled()
    assert not iris.window.isWindowModified()


def test_excluding_is_one_step_and_can_be_restored(iris):
    click_legend(iris, 1, 60)
    iris.click_button("Exclude", iris.get_card("overview selection"))
    assert iris.analysis.fit.z.shape[0] == 100
    assert iris.session.undo_stack.count() == 1
    assert np.flatnonzero(iris.get_points(iris.get_card().canvas).faded).tolist() == SETOSA
    click_legend(iris, 1, 60)
    iris.click_button("Restore", iris.get_card("overview selection"))
    assert iris.analysis.fit.z.shape[0] == 150
    assert iris.window.message_label.text() == "50 samples restored"
    iris.trigger_action("Undo")
    assert (iris.analysis.fit.z.shape[0], iris.window.message_label.text()) == (100, "")


def test_the_plot_menu_excludes_the_selection_and_an_option_hides_excluded_rows(iris):
    click_legend(iris, 1, 60)
    card = iris.get_card()
    iris.click_context_menu_item(card.canvas, "Exclude the selection")
    assert iris.analysis.fit.z.shape[0] == 100
    iris.get_plot_control("excluded").click()
    iris.wait_until_idle()
    assert np.flatnonzero(np.isnan(iris.get_points(card.canvas).x)).tolist() == SETOSA


def test_the_menus_offer_only_commands_that_change_the_selection(iris):
    canvas, commands = iris.get_card().canvas, ["Exclude the selection", "Restore the selection"]

    def list_menu_texts(rows):
        iris.session.selection.select_rows(np.isin(np.arange(150), rows), "replace")
        iris.wait_until_idle()
        canvas.customContextMenuRequested.emit(iris.locate_row(canvas, 15))
        menu = iris.find_dialog(QMenu)
        texts = [action.text() for action in menu.actions()]
        menu.close()
        assert [iris.find_action(text).isEnabled() for text in commands] == [text in texts for text in commands]
        return [text for text in texts if text.startswith(("Exclude", "Restore", "Pin"))]

    pin_text = "Pin the selection's labels"
    assert list_menu_texts([]) == ["Pin the label"]
    assert list_menu_texts([15]) == [commands[0], pin_text]
    iris.trigger_action(commands[0])
    assert list_menu_texts([15]) == [commands[1], pin_text]
    assert list_menu_texts([15, 16]) == [*commands, pin_text]


@pytest.mark.parametrize("is_exclusion_first", [True, False])
def test_an_exclusion_that_overlaps_another_edit_is_applied_after_it(iris, is_exclusion_first):
    click_legend(iris, 1, 60)
    commands = [iris.controller.editing.exclude_selection, lambda: iris.controller.editing.flip_component(0)]
    for command in commands if is_exclusion_first else reversed(commands):
        command()
    iris.wait_until_idle()
    assert (iris.analysis.fit.z.shape[0], iris.session.document.settings.components.flips) == (100, (1,))


def test_an_exclusion_is_refused_with_a_message_if_the_rows_change_first(iris):
    click_legend(iris, 1, 60)
    iris.find_action("Exclude the selection").trigger()
    iris.session.apply_edit(Edit("Read 120 rows", assign(ReadOptions, rows=120)))
    iris.wait_until_idle()
    assert not iris.analysis.preprocessed.excluded_mask.any()
    assert iris.window.message_label.text() == "No samples were excluded, since the table has changed"


def test_a_refit_keeps_component_signs_unless_a_convention_prescribes_them(driver, write, rng):
    signal = rng.standard_normal(50)
    values = np.column_stack([3 * signal, -2 * signal, -signal]) + 0.1 * rng.standard_normal((50, 3))
    driver.open_file(write(format_csv(values)))
    driver.pick_item(driver.workspace.sidebar.scale_picker, "Centre only")
    before = driver.analysis.compute_scores([0])[:, 0]
    driver.controller.editing.use_as_annotations(["x1"])
    driver.wait_until_idle()
    assert np.corrcoef(before, driver.analysis.compute_scores([0])[:, 0])[0, 1] > 0.99
    edited_document = driver.session.document
    driver.trigger_action("Undo")
    driver.trigger_action("Redo")
    assert driver.session.document == edited_document
    assert driver.session.undo_stack.count() == 2
    driver.trigger_action("More methods")
    driver.pick_item(driver.controller.viewing.methods_dialog.controls["match"], "scikit-learn")
    assert driver.analysis.settings.components.flips == ()


def test_a_selection_is_named_and_renamed(iris):
    def enter_name(text):
        iris.type_text(iris.find_dialog(QDialog).findChild(QLineEdit), text)

    click_legend(iris, 1, 60)
    iris.trigger_action("Name the selection")
    enter_name("<small> & round")
    assert [iris.get_card().legend.item(row).text() for row in range(3)] == [
        "Group",
        "<small> & round (50)",
        "No value (100)",
    ]
    iris.controller.editing.rename_item("<small> & round")
    enter_name("tiny")
    assert iris.get_card().legend.item(1).text() == "tiny (50)"
    assert iris.session.state.table.annotations[-1].name == "My groups"


def test_groups_from_the_labels_have_one_name_that_named_selections_do_not_share(driver, write, rng):
    values = generate_correlated_matrix(rng, 12, 6)
    values[:6, :2] = np.nan
    labels = [f"{group}_{index}" for group in ("ctl", "trt") for index in range(6)]
    driver.open_file(write(pd.DataFrame(values, labels, list("abcdef")).rename_axis("sample").to_csv()))
    card = driver.get_card()
    assert card.controls.colour_picker.currentText() == card.legend.item(0).text() == "Group"
    assert driver.session.state.display.colour.name == "Label groups"
    assert "Missing values follow “Group”" in " ".join(item.text for item in driver.session.state.diagnostics)
    click_legend(driver, 1, 40)
    driver.trigger_action("Name the selection")
    driver.type_text(driver.find_dialog(QDialog).findChild(QLineEdit), "controls")
    assert card.legend.item(0).text() == "Subset"


def test_dragging_rotates_the_3d_view(iris):
    iris.click_tab("Scores")
    card = iris.get_card("scores")
    iris.pick_item(card.content_picker, "3-D view")
    before = iris.get_points(card.canvas).x
    iris.drag_mouse(card.canvas, (0, 0), (1, 0), (2, 0))
    assert not np.allclose(iris.get_points(card.canvas).x, before)
    iris.trigger_action("Undo")
    assert_allclose(iris.get_points(card.canvas).x, before)


def test_new_rows_are_drawn_over_the_fit(iris, write, choose_file):
    choose_file(write(pd.read_csv(iris.session.document.source.path)[:3].to_csv(index=False)))
    iris.trigger_action("Project new samples")
    fitted, new = (mark for mark in iris.get_card().canvas.spec.marks if isinstance(mark, Points))
    assert_allclose(new.x, fitted.x[:3])
    assert iris.get_card().legend.item(6).text() == "Their 95% T² limit"


def test_a_rasterised_plot_paints_its_outlier_and_supports_hover_and_click(driver, write, rng):
    values = generate_correlated_matrix(rng, 40_000, 3).round(2)
    values[777] += 60
    driver.open_file(write(format_csv(values)))
    canvas = driver.get_card().canvas
    position = driver.locate_row(canvas, 777)
    assert (
        np.abs(
            grab_pixels(canvas)[position.y() - 2 : position.y() + 3, position.x() - 2 : position.x() + 3]
            - parse_hex_colour(LIGHT_COLOURS["accent"])
        )
        .max(axis=2)
        .min()
        < 45
    )
    driver.move_mouse(canvas, position)
    assert canvas.hover_label.text().startswith("s778")
    driver.click_widget(canvas, position)
    assert driver.selected_rows == [777]


def test_fifty_groups_scroll_in_the_legend(driver, write, rng):
    driver.open_file(
        write(format_csv(generate_correlated_matrix(rng, 500), site=[f"site {row % 50}" for row in range(500)]))
    )
    card = driver.get_card()
    assert card.legend.count() == 51
    assert card.legend.verticalScrollBar().maximum() > 0
    assert card.canvas.width() > 350
    assert len(set(driver.get_points(card.canvas).palette)) == 51


def test_copying_in_a_table_takes_its_selected_rows(iris):
    view = iris.get_card("overview data").table_view
    iris.click_widget(view.viewport(), view.visualRect(view.table_model.index(1, 0)).center())
    iris.press_key(Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert [line.split("\t")[0] for line in QApplication.clipboard().text().splitlines()[1:]] == ["Flower 2"]


def test_names_that_resemble_html_are_not_truncated(driver, write, rng):
    driver.open_file(write(format_csv(generate_correlated_matrix(rng)).replace("x1", "Clay <2um (%)")))
    driver.click_tab("Scores")
    driver.pick_item(driver.get_card("scores").content_picker, "Scores in order")
    driver.get_plot_control("order", driver.get_card("scores")).value_selected.emit(StyleKey("Clay <2um (%)"))
    driver.wait_until_idle()
    assert driver.get_card("scores").canvas.axes[0].title == "Clay <2um (%)"


def test_the_lesson_rotates_its_line_to_pc1(iris):
    iris.trigger_action("How PCA works")
    dialog = iris.find_dialog(LessonDialog).findChild(LinePanel)
    iris.drag_mouse(dialog.scatter_canvas, (2, 0), (1, -1), (1.5, -1.5))
    assert dialog.angle_slider.value() == pytest.approx(135, abs=1)
    iris.click_button("Turn to PC1", dialog)
    assert dialog.variance_label.text().endswith("this is PC1")


def test_the_loadings_component_does_not_affect_other_plots(iris):
    iris.click_tab("Variables")
    card = iris.get_card("second variables")
    iris.pick_item(card.controls.axis_pickers[0], "PC2")
    assert "PC2" in card.canvas.spec.x.title
    assert iris.get_card("variables").canvas.spec.x.title == "Correlation with PC1"


def test_an_outlier_is_renamed_and_excluded_from_the_distances_table(iris):
    iris.click_tab("Outliers")
    table = iris.get_card("row tables")
    iris.click_widget(table.table_view.viewport(), QPoint(20, 8))
    (row,) = iris.selected_rows
    iris.click_context_menu_item(table.table_view, "Rename the sample…")
    iris.type_text(iris.find_dialog(Dialog).findChild(QLineEdit), "odd")
    assert [label.text for label in iris.get_card("outliers").canvas.label_layer.labels] == ["odd"]
    iris.click_button("Exclude", table)
    assert np.flatnonzero(iris.analysis.preprocessed.excluded_mask).tolist() == [row]
