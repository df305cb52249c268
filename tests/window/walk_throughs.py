"""The steps of docs/walk-throughs.md. Each function starts on the welcome page, and leaves the export dialog open."""

from PySide6.QtCore import Qt

from pcadesk.view.dialogs.lesson import LessonDialog
from tests.window.test_panels import add_panel, open_dialog


def follow_spectra(driver):
    driver.click_button("Spectra")
    driver.click_tab("Profiles")
    driver.click_tab("Overview")
    driver.click_widget(driver.open_step_dialog("Correct spectra", "Savitzky–Golay").apply_button)
    add_panel(driver, open_dialog(driver), "Loadings")


def follow_counts(driver):
    driver.click_button("Counts")
    add_panel(driver, open_dialog(driver), "Clustered heat map")


def follow_water(driver):
    driver.click_button("Water")
    driver.click_button("Take log₁₀ of these 7")
    driver.click_tab("Groups")
    driver.click_widget(driver.get_card("group test").report_checkbox)
    driver.click_tab("Overview")
    driver.click_button("Biplot")
    open_dialog(driver)


def follow_questionnaire(driver):
    driver.click_button("Questionnaire")
    driver.pick_item(driver.workspace.sidebar.rotation_picker, "Oblimin (oblique)")
    driver.trigger_action("Loadings table")
    card = driver.get_card("loadings table")
    for field, name in zip(card.name_fields, ("Workload", "Belonging", "Teaching"), strict=False):
        driver.type_text(field, name)
    driver.click_button("Copy", card)
    driver.click_button("Close", card.window())
    outputs = open_dialog(driver).output_list
    outputs.scrollToItem(item := outputs.findItems("Heat map of loadings", Qt.MatchFlag.MatchContains)[0])
    driver.click_widget(outputs.viewport(), outputs.visualItemRect(item).center())


def follow_penguins(driver):
    driver.click_button("Penguins")
    driver.trigger_action("How PCA works")
    lesson = driver.find_dialog(LessonDialog)
    driver.click_button("Turn to PC1", lesson)
    driver.click_button("Close", lesson)
    driver.pick_item(driver.workspace.sidebar.scale_picker, "Centre only")
    driver.trigger_action("Undo")
    driver.click_button("Biplot")
    add_panel(driver, open_dialog(driver), "Variance explained")


WALK_THROUGHS = {
    "spectra": follow_spectra,
    "counts": follow_counts,
    "water": follow_water,
    "questionnaire": follow_questionnaire,
    "penguins": follow_penguins,
}
