"""The controls of Import options for tables, hidden cells, missing-value codes and rules."""

import numpy as np

from pcadesk.view.dialogs.import_options import ImportDialog
from tests.io.corpus.layout import format_rows, generate_table
from tests.io.test_layout import write_hidden_xlsx
from tests.tables import get_variable_matrix


def open_dialog(driver, path):
    driver.open_file(path)
    driver.trigger_action("Import options")
    return driver.find_dialog(ImportDialog)


def test_controls_choose_a_table_its_visible_cells_and_codes(driver, tmp_path, rng):
    rows = generate_table(rng, 9, list("defg"))
    rows[2][1] = 55.5
    write_hidden_xlsx(path := tmp_path / "book.xlsx", [*generate_table(rng, 8), [], ["Roots " * 30], *rows])
    dialog = open_dialog(driver, path)
    driver.pick_item(dialog.pickers["table"], dialog.pickers["table"].itemText(1))
    driver.click_widget(dialog.checkboxes["skip-hidden"])
    driver.type_text(dialog.codes_field, "many")
    assert not dialog.accept_button.isEnabled()
    dialog.codes_field.clear()
    driver.type_text(dialog.codes_field, "-200, 55,5")
    assert dialog.width() < 1280
    assert dialog.height() < 720
    driver.click_widget(dialog.accept_button)
    assert driver.analysis.preprocessed.variable_names == ["d", "f", "g"]
    assert np.isnan(get_variable_matrix(driver.analysis.table)[1, 0])


def test_rule_is_switched_off_and_on_again(driver, write, rng):
    header, *rows = generate_table(rng, 12, list("abc"))
    dialog = open_dialog(driver, write(format_rows([header, ["Transform:", 5, 2, 5], *rows])))
    for expected_text, expected_kind in (("Rules (1 off)", ""), ("Rules", "skipped")):
        dialog.rule_actions["metadata-rows"].trigger()
        driver.wait_until_idle()
        assert dialog.rules_button.text() == expected_text
        assert dialog.grid_model.classify_row(dialog.grid_model.rows[1]) == expected_kind
