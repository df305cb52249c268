"""Legibility in a window of 1280 × 720 pixels."""

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QLineEdit, QScrollArea, QStyleOptionHeader

from pcadesk.core.edits import Edit, assign
from pcadesk.core.settings import PreprocessingSettings
from pcadesk.plots.drawing.spec import Axis, ColourScale, PlotSpec
from pcadesk.view.canvas.colour_bar import ColourBar
from pcadesk.view.canvas.plot_view import PlotView
from pcadesk.view.dialogs import prompts
from pcadesk.view.dialogs.export import ExportDialog
from pcadesk.view.widgets import Dialog
from tests.tables import build_labelled_dataframe, format_csv, generate_correlated_matrix
from tests.window.driver import grab_pixels, wait_until


def make_spectra_csv(rng):
    return build_labelled_dataframe(generate_correlated_matrix(rng, 20, 40)).set_axis(range(900, 940), axis=1).to_csv()


def test_the_diagnostics_card_expands_over_the_plots(driver, write, rng):
    values = generate_correlated_matrix(rng, 60, 8).astype(object)
    values[range(8), range(8)] = [f"lost {letter}" for letter in "abcdefgh"]
    driver.open_file(write(format_csv(values)))
    scroll_bar = driver.workspace.diagnostics_card.findChild(QScrollArea).verticalScrollBar()
    assert scroll_bar.maximum() > 0
    driver.click_button("Show all")
    assert scroll_bar.maximum() == 0
    driver.click_button("Show the plots")
    assert driver.get_card("overview scree").canvas.spec
    assert driver.get_card("overview scree").isVisible()


def test_a_long_caption_wraps_without_clipping(iris):
    caption = iris.get_card("overview variables").caption_label
    caption.setText("a few more words " * 8)
    caption.show()
    iris.wait_until_idle()
    assert caption.height() >= caption.heightForWidth(caption.width()) > caption.fontMetrics().height()


def test_cropped_variables_are_marked_and_can_be_unchecked(driver, write, rng):
    driver.open_file(write(make_spectra_csv(rng)))
    driver.session.apply_edit(Edit("Crop", assign(PreprocessingSettings, ranges=("901:930",))))
    driver.wait_until_idle()
    variables = driver.workspace.sidebar.variable_list
    first, second = (variables.list_model.index(row) for row in (0, 1))
    states = [index.data(Qt.ItemDataRole.CheckStateRole) for index in (first, second)]
    assert first.data() == "900  ·  cropped"
    assert states == [Qt.CheckState.PartiallyChecked, Qt.CheckState.Checked]
    driver.click_widget(variables.viewport(), variables.visualRect(first).topLeft() + QPoint(8, 8))
    assert driver.session.document.role_overrides.ignore == ("900",)


def test_the_axis_of_wavelengths_is_renamed_for_every_figure(driver, write, rng):
    driver.open_file(write(make_spectra_csv(rng)))
    canvas = driver.get_card("overview variables").canvas
    driver.click_context_menu_item(canvas, "Rename the x axis…")
    driver.type_text(driver.find_dialog(Dialog).findChild(QLineEdit), "Wavelength (nm)")
    driver.click_tab("Profiles")
    assert driver.get_card("profiles").canvas.spec.x.title == "Wavelength (nm)"
    driver.click_tab("Overview")
    driver.window.activateWindow()
    driver.click_context_menu_item(canvas, "Export figure…")
    assert driver.find_dialog(ExportDialog).request.name == "loadings"


def test_distances_are_sorted_in_descending_order(driver, write, rng):
    values = generate_correlated_matrix(rng, 80)
    values[41, 2] += 40
    driver.open_file(write(format_csv(values)))
    driver.click_tab("Outliers")
    table_model = driver.get_card("row tables").table_view.table_model
    assert table_model.index(0, 0).data() == "s42"
    assert table_model.index(0, 3).data() == "yes"


def test_the_matrix_paints_its_ticks_and_titles(iris):
    iris.click_tab("Scores")
    iris.pick_item((card := iris.get_card("scores")).content_picker, "Matrix of scores")
    rect = card.canvas.plot_rect
    has_text = grab_pixels(card.canvas)[rect.bottom() + 7 :, rect.left() :].min(axis=(1, 2)) < 170
    assert np.count_nonzero(np.diff(has_text.astype(int), prepend=0) == 1) == 2  # two lines of text


def test_a_message_box_shows_the_whole_text_of_each_button(driver):
    texts = ("Keep the samples with Phosphorus", "Analyse the categories (MCA)", "Import options…", "Show the table")
    box = prompts.show_message_box(driver.window, "Not opened", "No variables.", [(text, None) for text in texts])
    driver.wait_until_idle()
    assert all(button.width() >= button.sizeHint().width() for button in box.buttons())
    assert (grab_pixels(box.defaultButton())[4, 8] != grab_pixels(box.escapeButton())[4, 8]).any()
    driver.click_button(texts[-1], box)


def test_a_column_fits_its_widest_text(driver, write, rng):
    dataframe = build_labelled_dataframe(generate_correlated_matrix(rng, 20))
    driver.open_file(write(dataframe.assign(Site=["Little Mill", "Wormwood"] * 10).to_csv()))
    driver.click_tab("Table")
    view = driver.get_card("table").table_view
    column = view.table_model.lazy_table.column_names.index("Site")
    assert view.columnWidth(column) >= view.fontMetrics().horizontalAdvance("Wormwood") + 20


def test_sort_indicator_long_names_and_a_short_list_are_legible(driver, write, rng):
    names = [f"Groundwater of the sodium bicarbonate facies {index}" for index in range(12)]
    driver.open_file(write(build_labelled_dataframe(generate_correlated_matrix(rng, 12, 3)).set_axis(names).to_csv()))
    annotation_list = driver.workspace.sidebar.annotation_list
    assert annotation_list.parentWidget().visibleRegion().boundingRect().contains(annotation_list.geometry())

    driver.click_tab("Table")
    view = driver.get_card("table").table_view
    assert view.columnWidth(0) > view.fontMetrics().horizontalAdvance(names[-1])
    header, option = view.horizontalHeader(), QStyleOptionHeader()
    for expected in ("PC1 ▴", "PC1 ▾"):
        driver.click_widget(header.viewport(), QPoint(header.sectionViewportPosition(1) + 20, 10))
        header.initStyleOptionForIndex(option, 1)
        assert (option.text, option.sortIndicator) == (expected, QStyleOptionHeader.SortIndicator.None_)


def test_row_names_stay_in_view_while_a_table_scrolls_horizontally(driver, write, rng):
    driver.open_file(write(make_spectra_csv(rng)))
    for card_name, tab_name in (("variable tables", "Variables"), ("table", "Table")):
        driver.click_tab(tab_name)
        view = driver.get_card(card_name).table_view
        view.setColumnWidth(1, 1500)
        name_pixels = np.s_[: 5 * view.rowHeight(0), : view.columnWidth(0) - 1]
        expected = grab_pixels(view.viewport())[name_pixels]
        driver.wait_until_idle()
        view.horizontalScrollBar().setValue(900)
        assert (grab_pixels(view.viewport())[name_pixels] == expected).all()
        assert view.frozen_heading.isVisible()
        assert view.frozen_heading.text() == view.table_model.headerData(0, Qt.Orientation.Horizontal)

    driver.click_widget(view.viewport(), QPoint(10, view.rowViewportPosition(2) + 5))
    assert (driver.selected_rows, view.currentIndex().column(), view.horizontalOffset()) == ([2], 0, 900)
    view.horizontalScrollBar().setValue(view.horizontalScrollBar().maximum())
    view.set_current_cell(2, 4)
    assert view.columnViewportPosition(4) == view.columnWidth(0)
    driver.press_key(Qt.Key.Key_Home, widget=view)
    assert (view.horizontalOffset(), view.frozen_heading.isVisible()) == (0, False)


def test_headings_and_axis_pickers_are_legible_in_a_window_of_1000_pixels(driver):
    driver.click_button("Counts")
    title = driver.workspace.sidebar.variables_title
    assert (title.text(), title.is_elided) == ("Variables (500 of 600)", False)
    card = driver.get_card()
    controls_top = card.controls.y()
    for width in (1200, 1000):  # as in a drag; the minimum width decreases once the controls have wrapped
        driver.window.resize(width, 720)
        wait_until(lambda: driver.window.minimumWidth() <= 1000, 5)
    for tab_name in ("Overview", "Variables", "Groups"):
        driver.click_tab(tab_name)
        assert driver.window.minimumSizeHint().width() <= driver.window.width() == 1000
    driver.click_tab("Overview")
    assert not any(widget.is_elided for widget in (title, *card.controls.axis_pickers[:2]))
    driver.window.resize(1280, 720)
    wait_until(lambda: card.controls.y() == controls_top, 5)


def test_colour_bar_has_round_ticks(qapp):
    colour_bar = ColourBar()
    colour_bar.set_colour_scale(ColourScale("Mg", ["#000000", "#ffffff"], 0.5, 1811.7))
    assert list(colour_bar.tick_labels.values()) == ["500", "1000", "1500"]


def test_x_axis_wraps_its_categories_and_keeps_its_title_in_view(qtbot):
    qtbot.addWidget(view := PlotView())
    view.resize(300, 200)
    x_axis = Axis.from_categories(["Culmen Length (mm)", "Culmen Depth (mm)"], "Contribution to T² in N39A2 (row 170)")
    view.set_spec(PlotSpec("", x_axis, Axis.from_categories(["A long name of a variable"]), []))
    has_text = grab_pixels(view)[view.plot_rect.bottom() + 7 :].min(axis=2) < 170
    assert np.count_nonzero(np.diff(has_text.any(axis=1).astype(int), prepend=0) == 1) == 3  # lines of text
    title_columns = np.flatnonzero(has_text[-view.fontMetrics().height() :].any(axis=0))
    assert np.ptp(title_columns) > view.fontMetrics().horizontalAdvance(x_axis.title) - 6
