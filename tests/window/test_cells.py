"""Corrections, renames and one-column transforms, through the real widgets."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit

from pcadesk.core.edits import Edit
from pcadesk.core.operations.aggregate_rows import AggregateRows
from pcadesk.view.dialogs.corrections import CorrectionsDialog
from pcadesk.view.dialogs.renames import RenamesDialog
from tests.tables import build_labelled_dataframe, generate_correlated_matrix
from tests.window.driver import LEFT_BUTTON, NO_MODIFIERS


@pytest.fixture
def view(driver, write, rng):
    """The Table tab's view of a file in which x2 of s12 is a typing error."""
    frame = build_labelled_dataframe(generate_correlated_matrix(rng, row_count=20).round(2))
    frame.loc["s12", "x2"] = 98765
    driver.open_file(write(frame.assign(Site=["north", "south"] * 10).to_csv()))
    driver.click_tab("Table")
    return driver.get_card("table").table_view


def find_cell(view, row, heading):
    return view.model().index(row, view.table_model.lazy_table.column_names.index(heading))


def double_click_cell(driver, view, index):
    position = view.visualRect(index).center()
    driver.click_widget(view.viewport(), position)
    QTest.mouseDClick(view.viewport(), LEFT_BUTTON, NO_MODIFIERS, position)
    driver.wait_until_idle()


def get_value(driver, row, name):
    table = driver.session.state.table
    return table.get_values(table.columns_by_name[name])[row]


def test_note_leads_to_the_cell_and_f2_corrects_it(driver, view):
    note = next(item for item in driver.session.state.diagnostics if item.code == "extreme-cell")
    driver.controller.editing.show_diagnostic_cells(note)
    driver.wait_until_idle()
    driver.press_key(Qt.Key.Key_F2)
    driver.type_text(QApplication.focusWidget(), "9,5")
    assert get_value(driver, 11, "x2") == 9.5
    assert (view.currentIndex(), view.currentIndex().data()) == (find_cell(view, 11, "x2"), "9.5")
    assert "98765" in view.currentIndex().data(Qt.ItemDataRole.ToolTipRole)
    assert "extreme-cell" not in [item.code for item in driver.session.state.diagnostics]
    driver.trigger_action("Undo")
    assert get_value(driver, 11, "x2") == 98765


def test_sorted_cell_is_corrected_and_the_dialog_removes_the_correction(driver, view):
    header = view.horizontalHeader()
    for _ in range(2):  # to descending order
        header.sectionClicked.emit(find_cell(view, 0, "x2").column())
        driver.wait_until_idle()
    for heading, text in (("x1", "1"), ("Site", "east")):
        double_click_cell(driver, view, find_cell(view, 0, heading))
        driver.type_text(QApplication.focusWidget(), text)
    assert get_value(driver, 11, "x1") == 1
    assert driver.session.selection.rows is None
    driver.trigger_action("Corrections")
    dialog = driver.find_dialog(CorrectionsDialog)
    assert [dialog.record_table.item(1, column).text() for column in range(4)] == ["s12", "Site", "south", "east"]
    dialog.record_table.selectRow(0)
    driver.click_button("Remove", dialog)
    driver.click_button("Apply", dialog)
    assert get_value(driver, 11, "x1") != 1
    assert find_cell(view, 0, "Site").data() == "east"


def test_word_and_averaged_row_are_refused(driver, view):
    double_click_cell(driver, view, find_cell(view, 0, "x1"))
    driver.type_text(QApplication.focusWidget(), "high")
    assert "is no number" in driver.find_dialog().text()
    driver.click_button("Close", driver.find_dialog())
    assert not driver.session.document.operations
    driver.session.apply_edit(Edit("Average", AggregateRows("Site").to_change()))
    driver.wait_until_idle()
    double_click_cell(driver, view, find_cell(view, 0, "x1"))
    driver.click_button("Switch the averaging off", driver.find_dialog())
    assert driver.session.state.table.row_count == 20


def test_header_renames_a_column_and_the_dialog_refuses_a_duplicate(driver, view):
    header = view.horizontalHeader()
    header.customContextMenuRequested.emit(view.visualRect(find_cell(view, 0, "x1")).center())
    driver.click_popup_item("Rename…")
    driver.type_text(driver.find_dialog(QDialog).findChild(QLineEdit), "Calcium")
    assert "Calcium" in view.table_model.lazy_table.column_names
    driver.trigger_action("Rename")
    dialog = driver.find_dialog(RenamesDialog)
    dialog.record_table.item(0, 2).setText("x2")
    driver.click_button("Apply", dialog)
    assert "cannot share the name" in dialog.error_label.text()
    driver.click_button("Remove", dialog)
    driver.click_button("Apply", dialog)
    assert not driver.session.document.operations
