"""Confidence levels, the selection of projected rows, and the steps of "How PCA works", in the window."""

import numpy as np
import pytest
from PySide6.QtCore import Qt

from pcadesk.core.diagnostics.distances import compute_projected_distances
from pcadesk.plots.drawing.spec import Bars
from pcadesk.view.dialogs.lesson import LessonDialog
from tests.tables import format_csv, generate_correlated_matrix


def click_table_row(driver, view, row):
    driver.click_widget(view.viewport(), view.visualRect(view.table_model.index(row, 1)).center())


def sum_bars(card):
    return sum(mark.lengths.sum() for mark in card.canvas.spec.marks if isinstance(mark, Bars))


def test_selecting_a_projected_row_shows_its_contributions(driver, write, rng, choose_file):
    values = generate_correlated_matrix(rng, 70)
    values[64, 2] += 40
    driver.open_file(write(format_csv(values[:60])))
    driver.click_tab("Outliers")
    table_card, canvas = driver.get_card("projected distances"), driver.get_card("outliers").canvas
    assert not table_card.isVisible()
    choose_file(write(format_csv(values[60:]), "new.csv"))
    driver.trigger_action("Project new samples")
    distances = compute_projected_distances(driver.session.state.projected_rows)
    assert table_card.table_view.table_model.lazy_table.row_indices[0] == 4

    driver.click_widget(canvas, driver.map_to_pixel(canvas, distances.t2[4], distances.q[4]))
    assert np.flatnonzero(table_card.table_view.highlighted_rows).tolist() == [4]
    assert sum_bars(driver.get_card("behind-t2")) == pytest.approx(distances.t2[4])
    assert sum_bars(driver.get_card("behind-q")) == pytest.approx(distances.q[4])

    click_table_row(driver, driver.get_card("row tables").table_view, 0)
    assert driver.session.selection.projected_rows is None
    click_table_row(driver, table_card.table_view, 1)
    row = table_card.table_view.table_model.lazy_table.row_indices[1]
    assert driver.selected_rows == []
    assert sum_bars(driver.get_card("behind-q")) == pytest.approx(distances.q[row])
    driver.trigger_action("Undo")
    assert driver.session.selection.projected_rows is None
    assert not table_card.isVisible()


def test_confidence_changes_the_ellipses_without_a_refit(iris):
    card, fit = iris.get_card(), iris.analysis.fit
    card.controls.options_button.menu().popup(card.mapToGlobal(card.rect().topLeft()))
    iris.click_widget(iris.get_plot_control("has_hotelling_ellipse"))
    iris.pick_item(iris.get_plot_control("confidence"), "99%")
    card.controls.options_button.menu().hide()
    assert card.caption_label.text() == "99% data ellipses are shown; Hotelling's 99% T² limit is drawn in grey."
    assert iris.analysis.fit is fit
    iris.trigger_action("Undo")
    assert "Hotelling's 95%" in card.caption_label.text()


def test_lesson_works_the_clicked_row_and_follows_the_analysis(iris):
    iris.trigger_action("How PCA works")
    dialog = iris.find_dialog(LessonDialog)
    card = dialog.card
    for tab_bar, index in ((dialog.tabs.tabBar(), 1), (card.step_bar, 5)):
        iris.click_widget(tab_bar, tab_bar.tabRect(index).center())

    def assert_score_is_shown(row, component):
        score = float(card.equation_label.text().split(" = ")[-1].replace("−", "-"))
        assert score == pytest.approx(iris.analysis.compute_scores([component])[row, 0], rel=1e-4)

    click_table_row(iris, card.table_views[0], 6)
    assert_score_is_shown(6, 0)
    iris.press_key(Qt.Key.Key_Down, widget=card.table_views[0])
    iris.pick_item(card.component_picker, "PC2")
    assert_score_is_shown(7, 1)
    iris.pick_item(iris.workspace.sidebar.scale_picker, "Centre only")
    assert_score_is_shown(7, 1)
