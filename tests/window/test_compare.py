import numpy as np
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit

from pcadesk.core.edits import Edit
from pcadesk.model import pipeline
from pcadesk.persistence.opening import open_analysis
from pcadesk.plots.registry import FIGURES
from tests.tables import build_document, format_csv, generate_correlated_matrix, list_changes
from tests.window.driver import wait_until


def get_panes(driver):
    return driver.get_card("compared left"), driver.get_card("compared right")


def get_x_values(driver):
    return [driver.get_points(pane.canvas).x for pane in get_panes(driver)]


def test_duplicate_is_edited_compared_and_undone(iris, monkeypatch):
    sidebar, original = iris.workspace.sidebar, iris.session.document
    iris.click_button("Duplicate analysis")
    iris.pick_item(sidebar.scale_picker, "Pareto (√SD)")
    (left, right), comparison = get_panes(iris), iris.get_card("comparison")
    assert [pane.differences_label.text() for pane in (left, right)] == ["Standardise", "Pareto"]
    assert iris.window.summary_label.text().startswith("Analysis 2")
    correlation = np.corrcoef(get_x_values(iris))[0, 1]
    assert f"PC1 r = {correlation:.3f}" in comparison.agreement_label.text()
    iris.click_button("Copy", comparison)
    assert QApplication.clipboard().text().startswith("“Analysis 2” (Pareto) was compared with “Analysis 1”")

    iris.click_widget(left.canvas, iris.locate_row(left.canvas, 15))
    assert iris.selected_rows == [15]
    assert all(pane.selected_count == 1 for pane in (left, right))
    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "analyse_table", None)
        iris.click_button("Make active", left)
    assert (sidebar.analysis_picker.picker.currentText(), sidebar.scale_picker.value) == ("Analysis 1", "standard")
    assert iris.selected_rows == [15]

    left_x, right_x = get_x_values(iris)
    iris.click_context_menu_item(right.canvas, "Flip PC1")  # of the pane that was clicked, not of the active analysis
    np.testing.assert_array_equal(get_x_values(iris), [left_x, -right_x])

    iris.click_button("Rename…", sidebar)
    for name in ("analysis 1", "A & <b>B</b>"):  # the first is in use, so the prompt opens again
        iris.type_text(iris.find_dialog(QDialog).findChild(QLineEdit), name)
    assert right.name_label.text() == "A & <b>B</b>"
    iris.click_button("Remove", sidebar)
    assert not sidebar.analysis_picker.isVisible()
    assert right.canvas.spec is None
    iris.trigger_action("Undo")
    np.testing.assert_array_equal(get_x_values(iris), [left_x, -right_x])

    iris.trigger_action("Duplicate the analysis")
    assert (left.analysis_key, right.analysis_key) == (1, 2)
    iris.pick_item(left.analysis_picker, "Analysis 1")
    assert (left.analysis_key, right.analysis_key, iris.session.document.analyses.active_key) == (0, 2, 2)
    iris.pick_item(right.analysis_picker, "A & <b>B</b>")
    assert (left.analysis_key, right.analysis_key, iris.session.document.analyses.active_key) == (0, 1, 1)
    iris.window.activateWindow()
    left.canvas.setFocus()
    iris.controller.exporting.add_panel()
    assert iris.session.document.composition.panels[0].analysis_key == 0

    iris.session.undo_stack.setIndex(0)
    iris.wait_until_idle()
    assert iris.session.document == original


def test_failed_analysis_is_mended_from_its_pane_and_recovered(driver, write, rng, tmp_path):
    values = generate_correlated_matrix(rng)
    driver.open_file(write(format_csv(values)))
    driver.trigger_action("Duplicate the analysis")
    driver.session.apply_edit(Edit("Add log₁₀", *list_changes(transform=("log10",))))
    driver.trigger_action("Switch to the next analysis")
    values[0, 0] = 0
    write(format_csv(values))
    driver.trigger_action("Reload")
    left, right = get_panes(driver)
    assert driver.session.is_ready
    assert left.canvas.spec
    assert right.message_label.text() == str(driver.session.state.inactive_states[1].error)
    driver.click_button(driver.session.state.inactive_states[1].error.edits[0].label, right)
    assert driver.session.document.analyses.active_key == 1
    assert right.canvas.spec

    driver.pick_item(driver.get_card("comparison").content_picker, FIGURES["scree"].label)
    driver.controller.recovery.update_copy()
    wait_until(lambda: driver.session.jobs.is_idle and list((tmp_path / "data").rglob("*.pcadesk")))
    state, workspace_state = open_analysis(build_document(next((tmp_path / "data").rglob("*.pcadesk"))))
    assert state.document == driver.session.document
    assert workspace_state.card_contents["comparison"] == "scree"
    assert left.content_key == right.content_key == "scree"
