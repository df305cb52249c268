import os
import shutil
import signal
import subprocess
import sys

import pytest
from PySide6.QtWidgets import QApplication, QPushButton

import pcadesk
from pcadesk.core.edits import Edit, assign
from pcadesk.core.settings import DecompositionSettings
from pcadesk.io.options import ReadOptions
from pcadesk.model.examples import EXAMPLES
from pcadesk.view.dialogs.import_options import ImportDialog
from tests.tables import build_labelled_dataframe, generate_correlated_matrix, get_variable_matrix
from tests.window.driver import WindowDriver, wait_until


@pytest.fixture
def dataframe(rng):
    return build_labelled_dataframe(generate_correlated_matrix(rng, 30).round(3))


@pytest.fixture
def project(driver, dataframe, write, choose_file, tmp_path):
    """Open a saved project that excludes the row s10, and return its path."""
    driver.open_file(write(dataframe.to_csv()))
    driver.type_text(driver.window.search_field, "s10")
    driver.trigger_action("Exclude the selection")
    path = choose_file(tmp_path / "work.pcadesk")
    driver.trigger_action("Save")
    driver.open_file(path)
    return path


def click_without_waiting(driver, text):
    next(button for button in driver.find_dialog().findChildren(QPushButton) if button.text() == text).click()
    QApplication.processEvents()


def list_excluded_labels(driver):
    return driver.analysis.table.get_row_names(driver.analysis.preprocessed.excluded_mask.nonzero()[0])


def read_saved_scale(path):
    return pcadesk.analyse(path)._analysis.settings.decomposition.scale


def test_a_save_during_a_fit_writes_its_own_document(driver, project, fit_allowed):
    fit_allowed.clear()
    driver.session.apply_edit(Edit("Change scaling", assign(DecompositionSettings, scale="none")))
    for answer in ("Save", "Don't save"):
        driver.controller.opening.open_source(EXAMPLES[1].source)
        assert driver.find_dialog().text() == "Save your changes to “work.pcadesk” first?"
        click_without_waiting(driver, answer)
    fit_allowed.set()
    driver.wait_until_idle()
    assert driver.analysis.table.row_count == 178
    assert driver.session.project_path is None
    assert len(pcadesk.analyse(project).scores) == 30
    assert read_saved_scale(project) == "none"


def test_an_edit_during_opening_prompts_to_save(driver, project, fit_allowed):
    fit_allowed.clear()
    driver.controller.opening.open_source(EXAMPLES[1].source)
    driver.session.apply_edit(Edit("Change scaling", assign(DecompositionSettings, scale="none")))
    fit_allowed.set()
    driver.wait_until_idle()
    driver.click_button("Save", driver.find_dialog())
    assert driver.analysis.table.row_count == 178
    assert read_saved_scale(project) == "none"


@pytest.mark.parametrize(
    ("answer", "expected"), [("Cancel", "pareto"), ("Save as…", "pareto"), ("Replace it", "range")]
)
def test_saving_over_changes_of_another_window_prompts(driver, project, qapp, choose_file, answer, expected):
    other_driver = WindowDriver(qapp)
    other_driver.open_file(project)
    other_driver.pick_item(other_driver.workspace.sidebar.scale_picker, "Pareto (√SD)")
    other_driver.trigger_action("Save")
    other_driver.close()
    driver.window.show()
    driver.pick_item(driver.workspace.sidebar.scale_picker, "Range")
    driver.trigger_action("Save")
    copy = choose_file(project.with_stem("copy"))
    driver.click_button(answer, driver.find_dialog())
    assert read_saved_scale(project) == expected
    assert copy.exists() == (answer == "Save as…")
    assert driver.session.is_modified == (answer == "Cancel")


def test_saving_twice_shows_no_prompt(driver, project):
    for scaling in ("Range", "Centre only"):
        driver.pick_item(driver.workspace.sidebar.scale_picker, scaling)
        driver.trigger_action("Save")
    assert driver.find_dialog() is None
    assert read_saved_scale(project) == "none"


@pytest.mark.parametrize(("answer", "first_label"), [("Keep the stored data", "s1"), ("Use the new data", "s30")])
def test_changing_an_import_option_of_a_changed_file_prompts_to_reload(
    driver, project, dataframe, write, answer, first_label
):
    write(dataframe[::-1].to_csv())
    driver.window.intents.edit_requested.emit(Edit("Keep the codes", assign(ReadOptions, keep_codes=True)))
    driver.wait_until_idle()
    driver.click_button(answer, driver.find_dialog())
    assert driver.analysis.table.label.text[0].as_py() == first_label
    assert list_excluded_labels(driver) == ["s10"]
    assert driver.session.document.read_options.keep_codes == driver.session.is_modified == (first_label == "s30")


def test_import_options_previews_only_the_analysed_data(driver, dataframe, write):
    driver.open_file(write(dataframe.to_csv()))
    dataframe.iloc[0, 0] = 31.5
    write(dataframe.to_csv())
    driver.click_button("Import options…")
    assert driver.find_dialog(ImportDialog) is None
    driver.click_button("Use the new data", driver.find_dialog())
    assert driver.find_dialog(ImportDialog).grid_model.rows[1].cells[1] == "31.5"
    assert get_variable_matrix(driver.analysis.table)[0, 0] == 31.5


def test_a_changed_file_is_detected_and_reloads_with_the_settings(driver, project, dataframe, write):
    driver.pick_item(driver.workspace.sidebar.scale_picker, "Range")
    driver.trigger_action("Save")
    dataframe.loc["s10", "x1"] = 31.5
    write(dataframe[2:].to_csv())
    wait_until(driver.window.source_banner.isVisible)
    driver.click_button("Reload")
    assert not driver.window.source_banner.isVisible()
    assert get_variable_matrix(driver.analysis.table)[7, 0] == 31.5
    assert list_excluded_labels(driver) == ["s10"]
    assert driver.analysis.settings.decomposition.scale == "range"
    driver.trigger_action("Undo")
    assert driver.analysis.table.row_count == 30
    assert not driver.session.is_modified


def test_reloaded_data_are_unsaved_work_in_a_project(driver, project, dataframe, write):
    dataframe.iloc[0, 0] = 31.5
    write(dataframe.to_csv())
    driver.trigger_action("Reload")
    assert driver.window.isWindowModified()
    driver.trigger_action("Save")
    assert pcadesk.analyse(project).table("filled").iloc[0, 0] == 31.5


def test_a_reload_reports_a_lost_excluded_row(driver, project, dataframe, write):
    write(dataframe.drop(index="s10").to_csv())
    driver.trigger_action("Reload")
    assert "1 excluded, grouped, corrected or labelled row is not found" in driver.find_dialog().text()
    assert list_excluded_labels(driver) == []


def test_a_failed_reload_keeps_the_analysis_and_offers_its_edit(driver, project, dataframe, write):
    driver.controller.editing.use_as_annotations(["x1"])
    driver.wait_until_idle()
    before = driver.session.state
    write(dataframe.drop(columns="x1", index="s1").to_csv())
    driver.trigger_action("Reload")
    assert driver.session.state is before
    driver.click_button("Forget that column", driver.workspace.failure_bar)
    assert driver.analysis.table.row_count == 29
    assert list_excluded_labels(driver) == ["s10"]


def test_a_source_change_is_detected_in_a_project_saved_after_it(driver, project, dataframe, write):
    write(dataframe[1:].to_csv())
    driver.trigger_action("Save")
    driver.open_file(project)
    wait_until(driver.window.source_banner.isVisible)
    assert driver.analysis.table.row_count == 30


def test_keeping_the_stored_data_does_not_redo_a_reload(driver, dataframe, write):
    driver.open_file(write(dataframe.to_csv()))
    driver.session.apply_edit(Edit("Keep the codes", assign(ReadOptions, keep_codes=True)))
    driver.wait_until_idle()
    write(dataframe[1:].to_csv())
    driver.trigger_action("Reload")
    driver.pick_item(driver.workspace.sidebar.scale_picker, "Range")
    for _ in range(3):
        driver.trigger_action("Undo")
    driver.click_button("Keep the stored data", driver.find_dialog())
    assert driver.analysis.table.row_count == 30


def test_undoing_to_an_edit_that_was_superseded_keeps_the_exclusion_on_its_row(driver, project, fit_allowed):
    fit_allowed.clear()
    driver.session.apply_edit(Edit("Skip", assign(ReadOptions, skip_lines=(3,))))
    driver.session.apply_edit(Edit("Change scaling", assign(DecompositionSettings, scale="none")))
    fit_allowed.set()
    driver.wait_until_idle()
    for action, row_count in [("Undo", 29), ("Undo", 30), ("Redo", 29), ("Redo", 29), ("Undo", 29)]:
        driver.trigger_action(action)
        assert driver.analysis.table.row_count == row_count
        assert list_excluded_labels(driver) == ["s10"]


@pytest.mark.parametrize("recovery_directory", ["data/recovery", "data/pcadesk/recovery"])
def test_recovery_is_offered_while_another_file_is_open(iris, qapp, tmp_path, recovery_directory):
    iris.pick_item(iris.workspace.sidebar.scale_picker, "Range")
    wait_until(lambda: list((tmp_path / "data").rglob("*.pcadesk")))
    shutil.copytree(iris.controller.recovery.directory, tmp_path / recovery_directory / "dead")
    restarted_driver = WindowDriver(qapp)
    restarted_driver.open_file(EXAMPLES[1].source.path)
    restarted_driver.pick_item(restarted_driver.workspace.sidebar.scale_picker, "Centre only")
    restarted_driver.click_button("Recover it")
    restarted_driver.click_button("Don't save", restarted_driver.find_dialog())
    assert restarted_driver.session.document == iris.session.document
    restarted_driver.close()


@pytest.mark.skipif(sys.platform != "linux", reason="sets the XDG directories")
def test_sigterm_leaves_unsaved_work_in_the_recovery_copy(tmp_path):
    code = """if True:
        import os, signal, sys
        from pcadesk import app
        from pcadesk.core.edits import Edit, assign
        from pcadesk.core.settings import DecompositionSettings
        application, controller = app.start_application(sys.argv[1:])
        def edit_and_terminate(*_):
            controller.session.apply_edit(Edit("Change scaling", assign(DecompositionSettings, scale="range")))
            os.kill(os.getpid(), signal.SIGTERM)
        controller.session.state_changed.connect(edit_and_terminate)
        sys.exit(application.exec())
    """
    environment = os.environ | {"XDG_DATA_HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path)}
    process = subprocess.run(
        [sys.executable, "-c", code, EXAMPLES[2].source.path], env=environment, timeout=60, capture_output=True
    )
    assert b"Traceback" not in process.stderr
    assert process.returncode == 128 + signal.SIGTERM
    assert [read_saved_scale(path) for path in tmp_path.rglob("*.pcadesk")] == ["range"]
