"""The order of answers, and the descriptions in the column list."""

import numpy as np
import pyreadstat
import pytest
from numpy.testing import assert_array_equal
from PySide6.QtCore import QModelIndex, Qt

from pcadesk.view.dialogs.answer_order import AnswerOrderDialog
from tests.io.corpus.questionnaires import AGREEMENT, convert_to_answers, generate_codes
from tests.tables import get_variable_matrix


@pytest.fixture
def codes(rng):
    return generate_codes(rng, row_count=200, item_count=6)


def list_rows(dialog):
    return [dialog.answer_list.item(row).text() for row in range(dialog.answer_list.count())]


def test_error_about_unknown_words_opens_the_dialog_which_leads_to_the_table(driver, write, codes):
    driver.open_file(
        write(convert_to_answers(codes, ["meh", "<b>ok", "lovely", "smashing", "divine"]).to_csv(index=False))
    )
    driver.click_button("Set the order")
    dialog = driver.find_dialog(AnswerOrderDialog)
    if list_rows(dialog)[0] != "1 = meh":
        driver.click_button("Reverse", dialog)
    assert list_rows(dialog)[:2] == ["1 = meh", "2 = <b>ok"]
    driver.press_key(Qt.Key.Key_Return, widget=dialog.answer_list)
    assert_array_equal(get_variable_matrix(driver.analysis.table), codes)


def test_keyboard_and_dragging_change_the_order_in_undoable_steps(driver, write, codes):
    driver.open_file(write(convert_to_answers(codes, AGREEMENT).to_csv(index=False)))
    driver.trigger_action("Order of answers")
    dialog = driver.find_dialog(AnswerOrderDialog)
    dialog.activateWindow()
    driver.wait_until_idle()
    driver.press_key(Qt.Key.Key_Down, Qt.KeyboardModifier.ControlModifier, dialog.answer_list)
    driver.click_button("Apply", dialog)
    assert_array_equal(get_variable_matrix(driver.analysis.table), codes.replace({1: 2, 2: 1}))

    variable_list = driver.workspace.sidebar.variable_list
    variable_list.setCurrentIndex(variable_list.list_model.index(0))
    driver.click_context_menu_item(variable_list, "Order the answers…")
    dialog = driver.find_dialog(AnswerOrderDialog)
    dialog.answer_list.model().moveRow(QModelIndex(), 4, QModelIndex(), 0)  # as a drop does
    assert list_rows(dialog)[:2] == ["1 = Strongly agree", "2 = Disagree"]
    driver.click_button("Apply", dialog)
    assert len(driver.session.document.read_options.answer_orders) == 1
    driver.trigger_action("Undo")
    driver.trigger_action("Undo")
    assert_array_equal(get_variable_matrix(driver.analysis.table), codes)


def test_table_without_words_has_nothing_to_order(driver, write, codes):
    driver.open_file(write(codes.to_csv(index=False)))
    driver.trigger_action("Order of answers")
    assert "different words" in driver.find_dialog().text()


def test_labelled_item_is_described_found_and_ticked_off_and_on(driver, tmp_path, codes):
    path, item_labels = tmp_path / "table.sav", dict(enumerate(AGREEMENT, 1))
    labels = dict.fromkeys(codes, item_labels)
    pyreadstat.write_sav(codes, path, column_labels={"Q4": "Statistics <b>scares me"}, variable_value_labels=labels)
    driver.open_file(path)
    sidebar, model = driver.workspace.sidebar, driver.workspace.sidebar.variable_list.list_model
    driver.type_text(sidebar.filter_field, "SCARES", press_enter=False)
    assert [column.name for column in model.columns] == ["Q4"]
    assert "Statistics &lt;b&gt;scares me" in model.data(model.index(0), Qt.ItemDataRole.ToolTipRole)
    for expected in (np.delete(codes.to_numpy(), 3, axis=1), codes):
        sidebar.variable_list.setCurrentIndex(model.index(0))
        driver.press_key(Qt.Key.Key_Space, widget=sidebar.variable_list)
        assert_array_equal(get_variable_matrix(driver.analysis.table), expected)
