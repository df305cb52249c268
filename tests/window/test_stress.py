import gc
import random
import threading
import weakref
from copy import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication

from pcadesk.core.edits import Edit, assign
from pcadesk.core.parallel import report_progress
from pcadesk.core.settings import DecompositionSettings, build_cluster_edit
from pcadesk.export.figures.render import render_figure
from pcadesk.export.table_formats import TABLE_FORMATS
from pcadesk.model.examples import EXAMPLES
from pcadesk.plots.drawing.page import Page
from pcadesk.plots.registry import PLOTS, build_applicable_specs
from pcadesk.plots.settings.display import DisplaySettings
from pcadesk.view.canvas.canvas import Canvas
from pcadesk.view.dialogs.export import ExportDialog
from pcadesk.view.widgets import ValueComboBox
from pcadesk.view.workspace import TAB_NAMES
from tests.tables import build_labelled_dataframe, format_csv, generate_correlated_matrix
from tests.window.driver import grab_pixels, wait_until

rng = np.random.default_rng(0)
EDGE_CASE_TABLES = {
    "two samples": lambda: format_csv(generate_correlated_matrix(rng, 2, 4), kind=["a", "b"]),
    "one variable": lambda: format_csv(generate_correlated_matrix(rng, 20, 1), kind=["a", "b"] * 10),
    "20,000 variables": lambda: format_csv(generate_correlated_matrix(rng, 8, 20_000).round(2), kind=["a", "b"] * 4),
    "20,000 wavelengths": lambda: (
        build_labelled_dataframe(generate_correlated_matrix(rng, 8, 20_000).round(2))
        .set_axis(range(400, 20_400), axis=1)
        .to_csv()
    ),
    "no annotations": lambda: build_labelled_dataframe(generate_correlated_matrix(rng)).to_csv(index=False),
    "missing values": lambda: format_csv(
        np.where((rng.random((60, 5)) < 0.2) | (np.arange(60) == 3)[:, None], np.nan, generate_correlated_matrix(rng)),
        kind=["a", "", "b"] * 20,
    ),
    "repeated labels": lambda: (
        build_labelled_dataframe(np.tile(generate_correlated_matrix(rng, 10), (3, 1)))
        .set_axis(["同じ <b>" + "long " * 40] * 30)
        .to_csv()
    ),
}
ONE_COMPONENT_ERRORS = {
    **dict.fromkeys(("biplot", "circle"), "needs two components"),
    **dict.fromkeys(("matrix", "3d"), "needs three components"),
    **dict.fromkeys(("behind-q", "residuals"), "Every component is kept"),
}
NO_GROUP_ERRORS = {"associations-map": "no annotation", "supplementary": "no annotation", "permanova": "no groups"}
WIDE_TABLE_ERRORS = {"covariance": "too large to show"}
EXPECTED_ERRORS = {
    "two samples": ONE_COMPONENT_ERRORS | NO_GROUP_ERRORS | {"intervals": "at least 8 samples"},
    "one variable": ONE_COMPONENT_ERRORS
    | dict.fromkeys(("profiles", "prepared-profiles"), "needs two numeric variables"),
    "20,000 variables": WIDE_TABLE_ERRORS,
    "20,000 wavelengths": WIDE_TABLE_ERRORS | NO_GROUP_ERRORS,
    "no annotations": NO_GROUP_ERRORS,
    "missing values": {},
    "repeated labels": NO_GROUP_ERRORS,
}


@pytest.mark.parametrize("name", EDGE_CASE_TABLES)
def test_every_plot_and_table_renders_edge_case_tables(driver, write, name):
    driver.open_file(write(EDGE_CASE_TABLES[name]()))
    recolouring = Edit("Colour", assign(DisplaySettings, colour=driver.session.state.display.colour))
    for edit in (build_cluster_edit("auto"), recolouring):  # the test of groups declines clusters
        driver.session.apply_edit(edit)
        driver.wait_until_idle()
    driver.session.selection.select_rows(np.arange(driver.analysis.table.row_count) == 0, "replace")
    visited_keys, errors = set(), {}
    for tab in (tab for tab in TAB_NAMES if tab != "Compare"):  # that tab needs a second analysis
        driver.click_tab(tab)
        for card in [card for card in driver.workspace.cards.values() if card.isVisible()]:
            for content_key in set(card.content_labels) - {"intervals"} if "20,000" in name else card.content_labels:
                card.select_content(content_key)
                driver.wait_until_idle()
                if card.overlay.isVisible():
                    errors[content_key] = card.message_label.text()
                else:
                    assert grab_pixels(card.body).std() > 1, content_key
                visited_keys.add(content_key)
            card.select_content(next(iter(card.content_labels)))  # the heat map hides the card below it
    assert visited_keys >= set(PLOTS)
    assert errors.keys() == EXPECTED_ERRORS[name].keys()
    for content_key, expected_text in EXPECTED_ERRORS[name].items():
        assert expected_text in errors[content_key]
    for _, spec in build_applicable_specs(driver.session.state.build_scene(driver.session.selection.rows), PLOTS):
        assert render_figure([spec], Page(dpi=72), "png")[0].startswith(b"\x89PNG")
    driver.controller.analyses.duplicate_analysis()
    driver.wait_until_idle()
    assert [card.canvas.spec is not None for card in driver.workspace.plot_cards if card.isVisible()] == [True, True]


@pytest.mark.parametrize("seed", range(2))
def test_random_operations_raise_nothing_and_undo_to_the_initial_document(driver, seed):
    generator = random.Random(seed)
    driver.open_file(EXAMPLES[seed].source.path)
    driver.trigger_action("More methods")
    initial_document, sidebar = driver.session.document, driver.workspace.sidebar
    action_texts = [
        "Undo",
        "Redo",
        "Select all",
        "Invert the selection",
        "Exclude the selection",
        "Restore all samples",
        "Select the outliers",
        "Pan",
        "Box",
        "Lasso",
        "Fit view",
        "Copy the selected samples",
    ]

    def list_usable_widgets(widget_type):
        return [
            widget for widget in driver.window.findChildren(widget_type) if widget.isVisible() and widget.isEnabled()
        ]

    def pick_random_item():
        picker = generator.choice([picker for picker in list_usable_widgets(ValueComboBox) if picker.count()])
        picker.activated.emit(generator.randrange(picker.count()))

    def drag_randomly():
        if canvases := [canvas for canvas in list_usable_widgets(Canvas) if canvas.spec]:
            canvas = generator.choice(canvases)
            path = [
                [generator.uniform(*limits) for limits in canvas.transform.ranges]
                for _ in range(generator.choice([1, 4]))
            ]
            driver.move_mouse(canvas, driver.map_to_pixel(canvas, *path[0]))
            driver.drag_mouse(canvas, *path)

    operations = [
        *[pick_random_item] * 4,
        *[drag_randomly] * 3,
        *[lambda: driver.find_action(generator.choice(action_texts)).trigger()] * 3,
        lambda: driver.workspace.show_tab(generator.choice(TAB_NAMES)),
        lambda: driver.click_widget(sidebar.variable_list.viewport(), QPoint(9, generator.randrange(80))),
        lambda: generator.random() < 0.2 and sidebar.transpose_checkbox.click(),
        lambda: driver.controller.viewing.cancel_jobs(),
    ]
    for _ in range(60):
        generator.choice(operations)()
        driver.wait_until_idle() if generator.random() < 0.6 else QApplication.processEvents()
        if (message_box := driver.find_dialog()) is not None:
            message_box.reject()
    driver.wait_until_idle()
    assert driver.session.state.document == driver.session.document
    driver.session.undo_stack.setIndex(0)
    driver.wait_until_idle()
    assert driver.session.state.document == initial_document


def test_a_long_fit_covers_stale_plots_and_can_be_cancelled(iris, fit_allowed):
    fit_allowed.clear()
    iris.session.apply_edit(Edit("Change scaling", assign(DecompositionSettings, scale="none")))
    wait_until(iris.window.progress_panel.isVisible)
    assert iris.get_card().overlay.isVisible()
    assert not iris.window.export_button.isEnabled()
    assert iris.window.progress_bar.value() == 50
    iris.click_button("Cancel", iris.window.progress_panel)
    assert not iris.get_card().overlay.isVisible()
    assert iris.workspace.sidebar.scale_picker.currentText() == "Standardise (autoscale)"
    fit_allowed.set()
    iris.trigger_action("Redo")
    assert iris.get_card().canvas.spec.x.title == "PC1 (92.5%)"


def test_only_the_last_of_rapid_edits_is_displayed(iris, fit_allowed):
    displayed_scales = []
    iris.session.state_changed.connect(lambda: displayed_scales.append(iris.analysis.settings.decomposition.scale))
    fit_allowed.clear()
    for scale in ("range", "pareto", "robust", "none"):
        iris.session.apply_edit(Edit("Change scaling", assign(DecompositionSettings, scale=scale)))
        QApplication.processEvents()
    fit_allowed.set()
    iris.wait_until_idle()
    assert displayed_scales == ["none"]
    assert iris.get_card().canvas.spec.x.title == "PC1 (92.5%)"


def test_opening_a_file_discards_the_running_fit(iris, fit_allowed):
    fit_allowed.clear()
    iris.session.apply_edit(Edit("Change scaling", assign(DecompositionSettings, scale="none")))
    iris.controller.opening.open_source(EXAMPLES[1].source)
    threading.Timer(0.2, fit_allowed.set).start()
    iris.click_button("Don't save", iris.find_dialog())
    assert iris.analysis.table.row_count == 178
    assert iris.analysis.settings.decomposition.scale == "standard"
    assert iris.session.undo_stack.count() == 0


def test_closing_during_an_export_keeps_the_existing_file(iris, monkeypatch, choose_file, tmp_path):
    def write_until_cancelled(table, settings, path):
        path.write_text("half")
        while True:
            report_progress("Writing")

    monkeypatch.setitem(TABLE_FORMATS, "csv", replace(TABLE_FORMATS["csv"], write_table=write_until_cancelled))
    (output_directory := tmp_path / "out").mkdir()
    choose_file(output_directory / "scores.csv").write_text("earlier")
    iris.trigger_action("Export")
    iris.find_dialog(ExportDialog).save_button.click()
    wait_until(lambda: len(list(output_directory.iterdir())) == 2)
    iris.window.close()
    iris.click_button("Stop it and quit", iris.find_dialog())
    assert not iris.window.isVisible()
    assert {path.name: path.read_text("utf-8") for path in output_directory.iterdir()} == {"scores.csv": "earlier"}


def test_opening_many_files_leaks_no_tables_or_widgets(driver, write):
    table_references, widget_counts = [], []
    for index in range(22):
        assert QApplication.activeWindow() is driver.window  # no parentless widget was shown as a window
        driver.open_file(write(format_csv(generate_correlated_matrix(rng), kind=list("ab") * 30)))
        driver.click_tab(TAB_NAMES[index % len(TAB_NAMES)])
        table_references.append(weakref.ref(driver.analysis.table.numbers))
        widget_counts.append(len(QApplication.allWidgets()))
    assert [table() is not None for table in table_references] == [False] * 21 + [True]  # freed by reference counting
    gc.collect()
    assert widget_counts[-1] <= widget_counts[14] + 5
