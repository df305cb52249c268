"""From a labelled SPSS file to a copied table with named components."""

import pandas as pd
import pyreadstat
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from tests.tables import generate_correlated_matrix


def test_a_formatted_table_is_copied_as_shown(driver, tmp_path, rng):
    frame = pd.DataFrame(generate_correlated_matrix(rng, 80, 4), columns=list("abcd"))
    pyreadstat.write_sav(frame, tmp_path / "items.sav", column_labels=["Sleep < 5 h", "Worry", "Talk", "Parties"])
    driver.open_file(tmp_path / "items.sav")
    driver.click_tab("Variables")
    table_card = driver.get_card("variable tables")
    driver.click_button("Format…", table_card)
    card = driver.get_card("loadings table")
    fit = driver.analysis.fit
    driver.type_text(card.count_box, "2")
    driver.pick_item(card.rotation_control, "Promax (oblique)")
    driver.type_text(card.name_fields[0], "Mood")
    driver.type_text(card.decimals_box, "4")
    driver.click_widget(card.part_checkboxes["variance"])
    assert driver.analysis.fit is fit
    driver.click_button("Copy", card)
    mime_data, largest = QApplication.clipboard().mimeData(), driver.analysis.compute_loadings([0]).max()
    assert f"<b>{largest:.4f}</b>" in mime_data.html()
    assert "Sleep &lt; 5 h" in mime_data.html()
    assert mime_data.text().split() == card.preview.toPlainText().split()
    assert "Mood\tPC2\tCommunality" in mime_data.text()
    assert "Eigenvalue" not in mime_data.text()

    driver.type_text(card.name_fields[1], "variable")
    assert "heading of the results" in driver.find_dialog().text()
    driver.click_button("OK", driver.find_dialog())
    assert not card.name_fields[1].text()
    driver.press_key(Qt.Key.Key_Escape, widget=card.window())
    assert "Mood" in driver.get_card("variables").canvas.spec.x.title
    driver.click_button("Copy", table_card)
    assert f"\t{largest:.3f}\t" in QApplication.clipboard().text()
    driver.click_context_menu_item(table_card.table_view, "Copy at full precision")
    assert f"{largest:.12f}"[:-2] in QApplication.clipboard().text()
    for _ in range(3):
        driver.trigger_action("Undo")
    assert driver.analysis.component_names == ["PC1", "PC2"]
