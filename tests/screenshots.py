"""Regenerates the manual's screenshots: `python -m tests.screenshots`."""

import os
import tempfile
from pathlib import Path
from unittest.mock import patch

from PySide6.QtWidgets import QApplication

from pcadesk.app import configure_process
from pcadesk.view.dialogs import prompts
from pcadesk.view.dialogs.export import ExportDialog
from pcadesk.view.dialogs.import_options import ImportDialog
from tests.window.driver import WindowDriver
from tests.window.test_panels import add_panel
from tests.window.walk_throughs import WALK_THROUGHS

OUTPUT_DIRECTORY = Path(__file__).parents[1] / "docs" / "pictures"


def take_screenshots(driver):
    def save_screenshot(name, widget):
        driver.wait_until_idle()
        widget.grab().save(str(OUTPUT_DIRECTORY / f"{name}.png"))

    driver.click_button("Penguins")
    save_screenshot("overview", driver.window)
    driver.trigger_action("Lasso")
    driver.drag_mouse(driver.get_card().canvas, (-3, 1.2), (-1, 0.9), (0.2, 1.5), (0, 3.6), (-2.5, 3.6))
    save_screenshot("selection", driver.window)
    driver.trigger_action("Select none")
    driver.trigger_action("Pan")
    for tab in ("Components", "Outliers"):
        driver.click_tab(tab)
        save_screenshot(tab.lower(), driver.window)
    driver.click_tab("Overview")
    for name, action_text, dialog_type in (
        ("import-options", "Import options", ImportDialog),
        ("export-figure", "Export this figure", ExportDialog),
    ):
        driver.trigger_action(action_text)
        dialog = driver.find_dialog(dialog_type)
        if isinstance(dialog, ExportDialog):
            add_panel(driver, dialog, "Biplot")
        save_screenshot(name, dialog)
        dialog.reject()
    driver.close()


def draw_walk_through_figures(app):
    for name, follow_steps in WALK_THROUGHS.items():
        follow_steps(driver := WindowDriver(app))
        dialog = driver.find_dialog(ExportDialog)
        page_form = dialog.figure_form.page_form
        driver.pick_item(page_form.format_box, "PNG")
        page_form.dpi_box.setValue(150)
        with patch.object(prompts, "ask_save_path", return_value=OUTPUT_DIRECTORY / f"walk-through-{name}.png"):
            driver.click_widget(dialog.save_button)
        driver.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as settings_directory:
        os.environ |= {"XDG_CONFIG_HOME": settings_directory, "XDG_DATA_HOME": settings_directory}
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        configure_process(app := QApplication([]))
        OUTPUT_DIRECTORY.mkdir(exist_ok=True)
        take_screenshots(WindowDriver(app, (1360, 820)))
        draw_walk_through_figures(app)
