"""An edit that ends in an error leaves the analysis, the controls and the undo stack as they were."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QPushButton

from pcadesk.core.edits import Edit, assign
from pcadesk.core.operations.filter_rows import FilterRows
from pcadesk.core.operations.join import JoinAnnotations
from pcadesk.core.settings import DecompositionSettings, PreprocessingSettings
from pcadesk.io.options import ReadOptions
from tests.tables import format_csv, generate_correlated_matrix

LOGARITHM = Edit("Take logarithms", assign(PreprocessingSettings, transforms=("log10",)))
PARETO = Edit("Scale by Pareto", assign(DecompositionSettings, scale="pareto"))


@pytest.fixture
def zeros(driver, write, rng):
    """A driver of the window with an open table that has a zero."""
    values = np.abs(generate_correlated_matrix(rng, 30))
    values[4, 2] = 0
    driver.open_file(write(format_csv(values)))
    return driver


def list_remedies(driver):
    return [button.text() for button in driver.workspace.failure_bar.findChildren(QPushButton) if button.isVisible()]


def list_undo_texts(driver):
    return [step.text for step in driver.session.undo_stack.steps]


def tick_variable(driver, row):
    variables = driver.workspace.sidebar.variable_list
    rect = variables.visualRect(variables.list_model.index(row))
    driver.click_widget(variables.viewport(), rect.topLeft() + QPoint(8, 8))


def list_ticks(driver):
    model = driver.workspace.sidebar.variable_list.list_model
    return [model.is_checked(column) for column in model.columns]


def test_a_failed_edit_changes_nothing_and_its_remedy_is_one_step(zeros):
    zeros.type_text(zeros.window.search_field, "s12")
    spec = zeros.get_card().canvas.spec
    zeros.session.apply_edit(Edit("Change the transform", assign(PreprocessingSettings, transforms=("log10",))))
    zeros.wait_until_idle()
    assert "x3" in zeros.workspace.failure_bar.message_label.text()
    assert zeros.get_card().canvas.spec is spec
    assert not zeros.get_card().overlay.isVisible()
    assert (zeros.workspace.sidebar.step_list.steps, zeros.selected_rows, list_undo_texts(zeros)) == ([], [11], [])
    assert zeros.window.export_button.isEnabled()
    assert not zeros.session.is_modified

    zeros.click_button(list_remedies(zeros)[0], zeros.workspace.failure_bar)
    assert zeros.analysis.settings.preprocessing.transforms[0].startswith("log10")
    assert list_undo_texts(zeros) == ["Change the transform"]
    assert not zeros.workspace.failure_bar.isVisible()


def test_a_failed_edit_keeps_the_redo_steps(zeros):
    zeros.session.apply_edit(PARETO)
    zeros.wait_until_idle()
    zeros.trigger_action("Undo")
    zeros.session.apply_edit(LOGARITHM)
    zeros.wait_until_idle()
    zeros.trigger_action("Redo")
    assert zeros.analysis.settings.decomposition.scale == "pareto"
    assert not zeros.workspace.failure_bar.isVisible()


@pytest.mark.parametrize("has_earlier_join", [False, True])
def test_a_failed_join_offers_no_removal(zeros, write, has_earlier_join):
    matching = write("id,site\n" + "".join(f"s{n},{'AB'[n % 2]}\n" for n in range(1, 31)), "sites.csv")
    for path in [matching] * has_earlier_join + [write("id,site\nq1,A\nq2,B\n", "other.csv")]:
        zeros.session.apply_edit(Edit("Join", assign(JoinAnnotations, path=str(path))))
        zeros.wait_until_idle()
    assert "other.csv" in zeros.workspace.failure_bar.message_label.text()
    assert not [text for text in list_remedies(zeros) if text.startswith("Remove")]
    assert ("site" in zeros.analysis.table.columns_by_name) == has_earlier_join


def test_excluding_every_row_keeps_the_selection(zeros):
    zeros.trigger_action("Select all")
    zeros.trigger_action("Exclude the selection")
    assert zeros.workspace.failure_bar.isVisible()
    assert (len(zeros.selected_rows), zeros.window.message_label.text(), list_remedies(zeros)) == (30, "", [])


def test_none_is_followed_by_ticks_while_the_plots_stay(zeros):
    zeros.click_button("None")
    assert (list_ticks(zeros), zeros.analysis.fit.z.shape) == ([False] * 5, (30, 5))
    zeros.trigger_action("Undo")
    assert list_ticks(zeros) == [True] * 5
    zeros.click_button("None")
    for row in (0, 2, 3):
        tick_variable(zeros, row)
    assert [column.name for column in zeros.analysis.table.variables] == ["x1", "x3", "x4"]
    assert not zeros.workspace.failure_bar.isVisible()
    for _ in range(3):
        zeros.trigger_action("Undo")
    assert (list_ticks(zeros), zeros.session.undo_stack.canUndo()) == ([True] * 5, False)


def test_an_edit_that_precedes_a_failing_one_is_kept(zeros):
    for edit in (PARETO, LOGARITHM):
        zeros.session.apply_edit(edit)
    zeros.wait_until_idle()
    assert (zeros.analysis.settings.decomposition.scale, list_undo_texts(zeros)) == ("pareto", [PARETO.label])
    assert LOGARITHM.label in zeros.workspace.failure_bar.title_label.text()


def test_an_edit_that_follows_a_failing_one_comes_back_with_the_remedy(zeros):
    for edit in (LOGARITHM, PARETO):
        zeros.session.apply_edit(edit)
    zeros.wait_until_idle()
    assert list_undo_texts(zeros) == []
    assert LOGARITHM.label in zeros.workspace.failure_bar.title_label.text()
    zeros.click_button(list_remedies(zeros)[0], zeros.workspace.failure_bar)
    assert zeros.analysis.settings.decomposition.scale == "pareto"


def test_undo_skips_a_failing_edit_that_was_superseded(zeros):
    for edit in (LOGARITHM, Edit("Drop the zero", assign(FilterRows, conditions=("x3 > 0",)))):
        zeros.session.apply_edit(edit)
    zeros.wait_until_idle()
    zeros.trigger_action("Undo")
    assert (zeros.analysis.table.row_count, zeros.session.undo_stack.canUndo()) == (30, False)
    zeros.trigger_action("Redo")
    assert (zeros.analysis.table.row_count, zeros.analysis.settings.preprocessing.transforms) == (29, ("log10",))


def test_a_table_that_other_import_options_give_can_be_shown_without_an_analysis(driver, write, rng):
    identifiers = "id,year\n" + "".join(f"{n},{2001 + n % 7}\n" for n in range(1, 30))
    driver.open_file(write(f"{format_csv(generate_correlated_matrix(rng, 30))}\n\n{identifiers}"))
    driver.session.apply_edit(Edit("Change the import options", assign(ReadOptions, table=2)))
    driver.wait_until_idle()
    assert driver.analysis.table.row_count == 30
    driver.click_button("Show the table")
    assert (driver.session.state.table.row_count, driver.session.state.analysis) == (29, None)
    driver.trigger_action("Undo")
    assert driver.analysis.table.row_count == 30
