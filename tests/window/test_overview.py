import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QApplication, QComboBox, QLineEdit

from pcadesk.model.examples import EXAMPLES
from pcadesk.plots.drawing.colours import GROUP_PALETTE, parse_hex_colour
from pcadesk.view.workspace import TAB_NAMES
from tests.tables import align_signs, compute_reference_pca, format_csv, generate_correlated_matrix
from tests.window.driver import LEFT_BUTTON, NO_MODIFIERS, WindowDriver, grab_pixels

IRIS = pd.read_csv(EXAMPLES[2].source.path).iloc[:, 2:].to_numpy()
CONTROL = Qt.KeyboardModifier.ControlModifier


def get_plotted_scores(driver):
    points = driver.get_points(driver.get_card().canvas)
    return np.column_stack([points.x, points.y])


def scroll_wheel(canvas, position, notch_count):
    event = QWheelEvent(
        QPointF(position),
        QPointF(position),
        QPoint(),
        QPoint(0, 120 * notch_count),
        Qt.MouseButton.NoButton,
        NO_MODIFIERS,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(canvas, event)


@pytest.mark.parametrize(
    ("example", "colour_column"), [("Penguins", "Species"), ("Wine", "Cultivar"), ("Iris", "Species")]
)
def test_an_example_opens_coloured_by_its_groups(driver, example, colour_column):
    driver.click_button(example)
    card = driver.get_card()
    pixels = grab_pixels(card.canvas)
    assert all((np.abs(pixels - parse_hex_colour(colour)).max(axis=2) < 45).sum() > 500 for colour in GROUP_PALETTE[:3])
    assert card.legend.item(0).text() == colour_column
    assert np.divide(*card.canvas.transform.pixel_size) == pytest.approx(1, rel=0.01)


def test_the_overview_matches_the_reference_pca(iris):
    assert_allclose(get_plotted_scores(iris), compute_reference_pca(IRIS)[2][:, :2])
    assert iris.get_card().canvas.spec.x.title == "PC1 (73.0%)"
    assert iris.workspace.sidebar.retained_label.text() == "2 of 4, explaining 95.8%"
    table_model = iris.get_card("overview data").table_view.table_model
    assert [table_model.index(0, column).data() for column in range(5)] == [
        "Flower 1",
        "-2.257",
        "0.478",
        "setosa",
        "5.1",
    ]


def test_a_table_opens_by_drop_paste_and_recent_files(driver, write, rng):
    path, mime_data = write(format_csv(generate_correlated_matrix(rng))), QMimeData()
    mime_data.setUrls([QUrl.fromLocalFile(str(path))])
    for qt_class in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(
            driver.window, qt_class(QPointF(600, 300), Qt.DropAction.CopyAction, mime_data, LEFT_BUTTON, NO_MODIFIERS)
        )
    driver.wait_until_idle()
    assert driver.analysis.table.row_count == 60
    QApplication.clipboard().setText("a\tb\n1\t2\n4\t3\n2\t9\n")
    driver.trigger_action("Paste a table")
    assert driver.analysis.table.row_count == 3
    (recent_action,) = driver.controller.opening.recent_menu.actions()
    recent_action.trigger()
    driver.wait_until_idle()
    assert driver.analysis.table.row_count == 60


def test_settings_change_the_plot_and_can_be_undone(iris):
    sidebar = iris.workspace.sidebar
    iris.pick_item(sidebar.scale_picker, "Centre only")
    assert_allclose(get_plotted_scores(iris), compute_reference_pca(IRIS, scale=False)[2][:, :2])
    checkbox_position = sidebar.variable_list.visualRect(sidebar.variable_list.list_model.index(1)).topLeft() + QPoint(
        8, 8
    )
    iris.click_widget(sidebar.variable_list.viewport(), checkbox_position)
    expected = compute_reference_pca(IRIS[:, [0, 2, 3]], scale=False)[2][:, :2]
    assert_allclose(align_signs(get_plotted_scores(iris), expected), expected)
    assert iris.find_action("Undo").text() == "&Undo set Sepal width (cm) aside"
    for _ in range(2):
        iris.press_key(Qt.Key.Key_Z, CONTROL)
    assert_allclose(get_plotted_scores(iris), compute_reference_pca(IRIS)[2][:, :2])
    assert sidebar.scale_picker.currentText() == "Standardise (autoscale)"
    iris.trigger_action("Redo")
    assert sidebar.scale_picker.currentText() == "Centre only"


def test_any_component_can_be_plotted_and_the_retention_cutoff_dragged(iris):
    iris.pick_item(iris.get_card().controls.axis_pickers[1], "PC4")
    before = get_plotted_scores(iris)
    assert_allclose(before, compute_reference_pca(IRIS)[2][:, [0, 3]])
    iris.drag_mouse(iris.get_card("overview scree").canvas, (2.5, 50), (3, 50), (3.4, 50))
    assert iris.analysis.retained_count == 3
    assert iris.workspace.sidebar.component_count_box.value() == 3
    assert (get_plotted_scores(iris) == before).all()


def test_hovering_shows_the_label_and_values_of_the_row(iris):
    canvas = iris.get_card().canvas
    iris.move_mouse(canvas, iris.locate_row(canvas, 41))
    assert canvas.hover_label.isVisible()
    assert {"Flower 42  ·  row 42", "Species: setosa", "Sepal width (cm): 2.3"} <= set(
        canvas.hover_label.text().splitlines()
    )


def test_zoom_and_pan_persist_through_colouring_and_selection(iris):
    canvas = iris.get_card().canvas
    full_range = np.array(canvas.transform.ranges)
    scroll_wheel(canvas, iris.map_to_pixel(canvas, 1, 0), 3)
    iris.drag_mouse(canvas, (1, 0), (1.3, 0.2))
    zoomed_range = np.array(canvas.transform.ranges)
    assert np.diff(zoomed_range[1]) == pytest.approx(np.diff(full_range[1]) * 0.8**3, rel=0.02)
    iris.pick_item(iris.get_card().controls.colour_picker, "Petal width (cm)")
    iris.trigger_action("Select all")
    assert_allclose(np.mean(canvas.transform.ranges, axis=1), zoomed_range.mean(axis=1))
    assert iris.get_card().colour_bar.isVisible()
    iris.trigger_action("Fit view")
    assert_allclose(np.mean(canvas.transform.ranges, axis=1), full_range.mean(axis=1))


def test_an_invalid_setting_shows_its_error_and_offers_an_edit(driver):
    driver.click_button("Penguins")
    assert "δ13C" in driver.open_step_dialog("log₁₀").error_label.text()
    driver.click_button("Use asinh instead")
    assert driver.analysis.settings.preprocessing.transforms == ("asinh",)


def test_the_spectra_preset_is_applied_and_the_range_can_be_dragged(driver, write, rng):
    spectra = np.sin(np.linspace(0, 6, 100)) * rng.uniform(1, 2, (30, 1)) + rng.normal(0, 0.01, (30, 100))
    driver.open_file(write(pd.DataFrame(spectra, columns=range(900, 1000)).to_csv(index=False)))
    assert driver.workspace.sidebar.preset_picker.currentText() == "Spectra"
    assert not driver.workspace.suggestion_bar.isVisible()
    driver.click_tab("Profiles")
    driver.drag_mouse(driver.get_card("profiles").canvas, (999, 0), (980, 0), (959.5, 0))
    assert driver.analysis.preprocessed.variable_names == [str(name) for name in range(900, 960)]


def test_the_rules_card_compares_and_applies_retention_rules(iris):
    iris.click_tab("Components")
    card = iris.get_card("verdicts")
    assert card.result_labels["kaiser"].text() == "1, explaining 73.0%"
    assert card.adequacy_label.text()[:8] == "KMO 0.54"
    iris.click_widget(card.use_links["kaiser"])
    assert iris.analysis.retained_count == 1
    assert card.use_links["kaiser"].text() == "In use"


def test_rotation_bootstrap_and_kernel_are_set_from_the_window(iris):
    iris.click_button("More methods…")
    dialog = iris.controller.viewing.methods_dialog
    iris.pick_item(iris.workspace.sidebar.rotation_picker, "Varimax")
    iris.click_button("Keep two")  # parallel analysis keeps one component
    assert "varimax-rotated" in iris.window.summary_label.text()
    iris.pick_item(iris.workspace.sidebar.rotation_picker, "None")
    iris.click_widget(dialog.intervals_checkbox)
    assert "bootstrap" in iris.get_card("overview scree").caption_label.text()
    iris.pick_item(dialog.controls["method"], "Kernel PCA")
    iris.type_text(dialog.controls["gamma"], "much")
    assert "Gamma cannot be" in dialog.error_label.text()
    iris.type_text(dialog.controls["gamma"], "0,5")
    assert iris.analysis.fit.kernel.gamma == 0.5
    assert "no meaning for kernel" in iris.get_card("overview variables").message_label.text()


def test_theme_and_splitter_sizes_persist_across_restarts(iris, qapp):
    iris.trigger_action("Dark theme")
    iris.workspace.splitter.moveSplitter(330, 1)
    restarted_driver = WindowDriver(qapp)
    restarted_driver.click_button("Iris")
    assert restarted_driver.workspace.sidebar.width() == iris.workspace.sidebar.width()
    assert restarted_driver.find_action("Dark theme").isChecked()
    restarted_driver.close()


def test_the_dark_theme_darkens_the_plots(iris):
    iris.trigger_action("Dark theme")
    assert np.median(grab_pixels(iris.get_card().canvas)) < 60
    iris.trigger_action("Light theme")
    assert np.median(grab_pixels(iris.get_card().canvas)) == 255


def test_every_tab_fits_a_small_screen_and_controls_have_tooltips(iris):
    for tab in TAB_NAMES:
        iris.click_tab(tab)
        assert iris.window.minimumSizeHint().width() <= 1280
        assert iris.window.minimumSizeHint().height() <= 680
    controls = [
        widget
        for qt_class in (QAbstractButton, QComboBox, QAbstractSpinBox)
        for widget in iris.workspace.findChildren(qt_class)
        if widget.isVisible()
    ]
    assert [
        widget
        for widget in controls
        if not widget.toolTip()
        and not widget.objectName().startswith("qt_")
        and not isinstance(widget.parent(), QLineEdit)
    ] == []


def test_the_manual_opens_offline_with_its_pictures(driver):
    driver.trigger_action("Manual")
    manual = driver.controller.viewing.manual_dialog
    assert (
        np.abs(grab_pixels(manual.browser) - parse_hex_colour(GROUP_PALETTE[1])).max(axis=2) < 45
    ).sum() > 100  # the points in a screenshot
    for index in range(manual.page_list.count()):
        manual.page_list.setCurrentRow(index)
        assert manual.browser.toPlainText().startswith(manual.page_list.item(index).text())
