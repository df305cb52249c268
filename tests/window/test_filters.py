"""The forms of the filters of variables, and their entries in the list of steps."""

from PySide6.QtCore import Qt

from pcadesk.plots.drawing.spec import ReferenceLine
from tests.peak_tables import generate_peak_table


def list_step_texts(driver):
    driver.wait_until_idle()
    return [step.text for step in driver.workspace.sidebar.step_list.steps]


def test_filters_are_added_through_their_forms(driver, rng, write):
    driver.open_file(write(generate_peak_table(rng).replace({"Blank": "A"}).to_csv()))
    dialog = driver.open_step_dialog("Filter variables", "Blank filter")
    assert dialog.error_label.text() == "Tick the blanks."
    dialog.form.sample_picker.group_list.item(0).setCheckState(Qt.CheckState.Checked)
    assert driver.wait_for_preview().panels[0].title_label.text() == "Keeps 50 of 60 variables"
    driver.click_button("Apply", dialog)
    driver.wait_until_idle()

    dialog = driver.open_step_dialog("Filter variables", "Presence filter")
    driver.type_text(dialog.form.threshold_field, "120", press_enter=False)
    assert "cannot be 120" in driver.wait_for_preview().error_label.text()
    driver.type_text(dialog.form.threshold_field, "62,5%", press_enter=False)
    assert next(iter(dialog.form.pickers.values())).currentText() == "Any group of “class”"
    driver.click_button("Apply", driver.wait_for_preview())
    driver.wait_until_idle()

    dialog = driver.open_step_dialog("Filter variables", "QC filter")
    canvas = dialog.panels[0].canvas
    line = next(mark for mark in canvas.spec.marks if isinstance(mark, ReferenceLine))
    y = (canvas.spec.y.low + canvas.spec.y.high) / 2
    driver.drag_mouse(canvas, (line.position, y), (40, y), (50, y))
    assert dialog.form.threshold_field.text() == "50"
    driver.click_button("Apply", driver.wait_for_preview())
    assert list_step_texts(driver) == [
        "Exclude blanks",
        "Blank ratio ≥ 3 (−10)",
        "Presence ≥ 62.5% by class (−4)",
        "QC RSD ≤ 50% (−6)",
    ]

    picker = driver.open_step_dialog("Exclude samples", "Exclude blanks").form.sample_picker
    assert picker.group_list.checked_names == ("A",)
    driver.pick_item(picker.mode_picker, "Matching a pattern")
    driver.type_text(picker.pattern_field, "inj01*; inj02x", press_enter=False)
    assert driver.wait_for_preview().panels[0].title_label.text() == "2 blanks among 24 samples"
