"""Batch removal from the plots, and the controls of a spectral axis."""

import numpy as np
from PySide6.QtCore import Qt

from pcadesk.plots.settings.style import build_position_edit
from pcadesk.view.cards.controls.axes import AxisSection
from tests.core.test_batches import generate_batch_frame
from tests.tables import build_labelled_dataframe, generate_correlated_matrix


def test_batch_effect_is_removed_from_the_score_plot(driver, write, rng):
    frame = generate_batch_frame(rng, 3, 8, 10).assign(Group=["a", "b"] * 12, Kit=["old", "new", "new"] * 8)
    driver.open_file(write(frame.to_csv()))
    card = driver.get_card()
    driver.pick_item(card.controls.colour_picker, "Group")
    assert not card.batch_link.isVisible()
    driver.pick_item(card.controls.colour_picker, "Batch")
    driver.click_button("Remove the batch effect of “Batch”…")
    dialog = driver.wait_for_preview()
    assert dialog.panels[1].caption_label.text().startswith("The batches explain 0% of PC1")
    group_item, kit_item = map(dialog.form.preserve_list.item, (1, 2))
    kit_item.setCheckState(Qt.CheckState.Checked)
    assert "confounded" in driver.wait_for_preview().error_label.text()
    assert not dialog.apply_button.isEnabled()
    kit_item.setCheckState(Qt.CheckState.Unchecked)
    group_item.setCheckState(Qt.CheckState.Checked)
    driver.click_button("Apply", driver.wait_for_preview())
    assert driver.analysis.preprocessed.batch_count == 3 and not card.batch_link.isVisible()
    assert [step.text for step in driver.workspace.sidebar.step_list.steps] == [
        "Remove the effect of Batch, preserving Group"
    ]
    driver.trigger_action("Undo")
    assert card.batch_link.isVisible()


def test_choosing_wavenumbers_reverses_the_axis_and_its_handles(driver, write, rng):
    frame = build_labelled_dataframe(generate_correlated_matrix(rng, 12, 40)).set_axis(range(900, 940), axis=1)
    driver.open_file(write(frame.to_csv()))
    driver.click_tab("Outliers")
    controls = driver.get_card("behind-t2").controls
    assert controls.options_button.isVisible()
    controls.options_button.menu().aboutToShow.emit()
    controls.findChild(AxisSection).title_picker.value_selected.emit("Wavenumber (cm⁻¹)")
    driver.click_tab("Profiles")
    canvas = driver.get_card("profiles").canvas
    y = np.mean([canvas.spec.y.low, canvas.spec.y.high])
    assert driver.map_to_pixel(canvas, 939, y).x() < driver.map_to_pixel(canvas, 900, y).x()
    driver.drag_mouse(canvas, (939, y), (930, y), (920.5, y))
    assert driver.session.document.settings.preprocessing.ranges == ("900:920",)


def test_previews_follow_the_position_of_the_legend(driver, write, rng):
    driver.open_file(write(generate_batch_frame(rng, 3, 4, 4).to_csv()))
    for position in ("below", "none"):
        driver.session.apply_edit(build_position_edit(position))
        driver.wait_until_idle()
        dialog = driver.open_step_dialog("Remove batch effect")
        for area in (panel.plot_area for panel in dialog.panels):
            assert area.height() > dialog.height() / 3
            assert area.legend.isVisible() == (position != "none")
            assert area.canvas.width() == area.width()
            assert (area.canvas.height() < area.height()) == (position == "below")
        dialog.reject()
