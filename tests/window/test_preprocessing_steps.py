"""The preprocessing steps in the sidebar's list, and their forms with a before-and-after view."""

import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from scipy.signal import savgol_filter
from scipy.stats import skew

from pcadesk.core.edits import Edit, assign
from pcadesk.core.preprocessing.steps.registry import STEPS
from pcadesk.core.settings import PreprocessingSettings
from pcadesk.model.previews import step_preview
from pcadesk.model.results.methods_text import build_methods_text
from pcadesk.model.steps.transforms import find_insertion_index, list_transform_entries
from pcadesk.plots.drawing.spec import Lines
from tests.tables import build_document, build_labelled_dataframe, format_csv
from tests.window.driver import LEFT_BUTTON, NO_MODIFIERS


def set_preprocessing(driver, **values):
    driver.session.apply_edit(Edit("Change", assign(PreprocessingSettings, **values)))
    driver.wait_until_idle()


def list_steps(driver):
    return [step.text for step in driver.workspace.sidebar.step_list.steps]


def locate_step(driver, row, x=60):
    steps = driver.workspace.sidebar.step_list
    return steps.viewport(), QPoint(x, steps.visualItemRect(steps.item(row)).center().y())


def get_control(dialog, label):
    return next(control for parameter, control in dialog.form.controls.items() if parameter.label == label)


def list_plots(dialog):
    return [panel.canvas.spec for panel in dialog.panels if panel.isVisible()]


def test_a_transform_of_chosen_columns_is_fixed_in_its_form(driver, write, rng, monkeypatch):
    values = np.exp(rng.normal(size=(40, 4)))
    values[4, 2] = 0
    driver.open_file(write(format_csv(values)))
    analysis, threads, run_stages = driver.analysis, set(), step_preview.run_stages
    monkeypatch.setattr(
        step_preview, "run_stages", lambda *a, **k: threads.add(threading.current_thread()) or run_stages(*a, **k)
    )
    dialog = driver.open_step_dialog("log₁₀")
    assert "x3" in dialog.error_label.text()
    assert not dialog.apply_button.isEnabled()
    assert driver.analysis is analysis
    assert threads
    assert threading.main_thread() not in threads

    variables = dialog.form.variable_picker.list_view
    for row, x in ((2, 8), (0, 60)):  # unticks x3, and highlights x1
        driver.click_widget(
            variables.viewport(), variables.visualRect(variables.model().index(row, 0)).topLeft() + QPoint(x, 8)
        )
    driver.wait_for_preview()
    skewnesses = [float(plot.caption.split()[-1].replace("−", "-")) for plot in list_plots(dialog)]
    assert_allclose(skewnesses, [skew(values[:, 0]), skew(np.log10(values[:, 0]))], atol=0.006)
    driver.click_button("Apply", dialog)
    assert list_steps(driver) == ["log₁₀ of x1, x2 and x4"]
    assert driver.analysis.settings.preprocessing.transforms == ("log10@x1", "log10@x2", "log10@x4")
    assert "log₁₀-transformed in “x1”, “x2” and “x4”" in build_methods_text(driver.session.state)

    driver.click_widget(*locate_step(driver, 0))
    driver.click_button("All", dialog := driver.wait_for_preview())
    driver.click_button("Leave out “x3”", driver.wait_for_preview())
    assert (list_steps(driver), driver.analysis.preprocessed.variable_names) == (["log₁₀"], ["x1", "x2", "x4"])
    assert driver.session.undo_stack.count() == 2


def test_spectra_are_previewed_and_cropped_to_several_ranges(driver, write, rng):
    spectra = np.sin(np.linspace(0, 6, 100)) * rng.uniform(1, 2, (8, 1)) + rng.normal(0, 0.01, (8, 100))
    driver.open_file(write(build_labelled_dataframe(spectra).set_axis(range(900, 1000), axis=1).to_csv()))
    set_preprocessing(driver, transforms=())
    dialog = driver.open_step_dialog("Correct spectra", "Savitzky–Golay")
    driver.type_text(get_control(dialog, "Derivative"), "3", press_enter=False)
    assert "at least the derivative" in driver.wait_for_preview().error_label.text()
    driver.type_text(get_control(dialog, "Derivative"), "1", press_enter=False)
    for plot, expected in zip(
        list_plots(driver.wait_for_preview()), (spectra, savgol_filter(spectra, 11, 2, 1)), strict=True
    ):
        (lines,) = (mark for mark in plot.marks if isinstance(mark, Lines))
        assert_allclose(lines.y.reshape(8, -1)[:, :-1], expected, atol=1e-12)
    driver.click_button("Apply", dialog)

    dialog = driver.open_step_dialog("Filter variables", "Ranges")
    driver.drag_mouse(dialog.panels[0].canvas, (999, 0), (960, 0), (930, 0))
    driver.click_button("Add a range", dialog)
    driver.type_text(dialog.form.fields[1][0], "960,5", press_enter=False)
    assert list_plots(driver.wait_for_preview())[1].title == "After: 70 variables"
    driver.click_button("Apply", dialog)
    assert list_steps(driver) == ["Ranges 900 to 930 and 960.5 to 999", "Savitzky–Golay 11, 2, 1"]


def test_steps_are_moved_and_switched_off_and_the_project_keeps_them(iris, choose_file, tmp_path, fit_allowed):
    set_preprocessing(iris, transforms=("sqrt", "log2:1", "asinh"), top=3)
    viewport, start = locate_step(iris, 0)
    QTest.mousePress(viewport, LEFT_BUTTON, NO_MODIFIERS, start)
    iris.move_mouse(viewport, end := locate_step(iris, 3)[1], LEFT_BUTTON)
    QTest.mouseRelease(viewport, LEFT_BUTTON, NO_MODIFIERS, end)
    iris.wait_until_idle()
    assert iris.analysis.settings.preprocessing.transforms == ("log2:1", "asinh", "sqrt")
    iris.press_key(Qt.Key.Key_Up, Qt.KeyboardModifier.AltModifier, iris.workspace.sidebar.step_list)
    assert (texts := list_steps(iris)) == ["log₂(x + 1)", "Square root", "asinh", "Top 3 variables"]

    fit_allowed.clear()  # each click comes before the result of the last
    for row in (0, 2, 3):
        QTest.mouseClick(viewport, LEFT_BUTTON, NO_MODIFIERS, locate_step(iris, row, x=8)[1])
    fit_allowed.set()
    iris.wait_until_idle()
    assert iris.analysis.settings.preprocessing == PreprocessingSettings(transforms=("sqrt",))

    project = choose_file(tmp_path / "steps.pcadesk")
    iris.trigger_action("Save")
    iris.open_file(project)
    assert list_steps(iris) == texts
    for row in (0, 3):
        iris.click_widget(*locate_step(iris, row, x=8))
    assert iris.analysis.settings.preprocessing == PreprocessingSettings(transforms=("log2:1", "sqrt"), top=3)
    iris.pick_item(iris.workspace.sidebar.preset_picker, "Measurements")
    assert list_steps(iris) == []


def test_zeros_become_missing_and_are_imputed_low_until_switched_off(driver, write, rng):
    values = np.exp(rng.normal(size=(20, 5))).round(3)
    values[range(5), range(5)] = 0
    driver.open_file(write(format_csv(values)))
    driver.click_button("Apply", driver.open_step_dialog("Missing values", "Zeros as missing"))
    dialog = driver.open_step_dialog("Missing values", "Impute low values or zero")
    assert list_plots(dialog)[1].legends[0].entries[1].text == "Imputed (5.0%)"
    driver.click_button("Apply", dialog)
    assert list_steps(driver) == ["Zeros as missing", "Impute low values"]
    imputed = np.where(values == 0, np.where(values > 0, values, np.inf).min(axis=0) / 5, values)
    for expected in (values, imputed):
        driver.click_widget(*locate_step(driver, 0, x=8))
        assert_allclose(driver.analysis.preprocessed.data.to_array(), expected)
    for expected_name in ("estimate", "low"):
        driver.click_widget(*locate_step(driver, 1, x=8))
        assert driver.workspace.sidebar.missing_picker.value == expected_name


@pytest.mark.parametrize(("name", "expected_index"), [("pqn", 1), ("mediancentre", 3), ("snv", 3)])
def test_only_a_normalisation_of_raw_values_is_added_before_the_logarithm(name, expected_index):
    entries = list_transform_entries(build_document("table.csv", transform=("rowsum", "log2@a", "log2@b", "log2@a")))
    assert [entry.columns for entry in entries] == [[], ["a", "b"], ["a"]]
    assert find_insertion_index(entries, STEPS[name]) == expected_index
