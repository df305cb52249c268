"""The controls for the type of a numeric column and for the labels of the variables."""

import numpy as np
import pandas as pd
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLineEdit

from tests.tables import format_csv


def select_column(column_list, name):
    row = [column.name for column in column_list.list_model.columns].index(name)
    column_list.setCurrentIndex(column_list.list_model.index(row))


def test_column_becomes_categorical_then_continuous_then_a_renamed_variable(driver, write, rng):
    driver.open_file(write(format_csv(rng.random((60, 3)), kit=rng.permutation(np.arange(60) % 15 * 7))))
    sidebar, canvas = driver.workspace.sidebar, driver.get_card().canvas
    select_column(sidebar.variable_list, "kit")
    driver.click_context_menu_item(sidebar.variable_list, "Treat as categorical")
    assert (len(driver.analysis.table.variables), len(canvas.spec.legends[0].entries)) == (3, 15)
    select_column(sidebar.annotation_list, "kit")
    driver.click_context_menu_item(sidebar.annotation_list, "Treat as continuous")
    assert (canvas.spec.colour_scale.title, list(canvas.spec.legends)) == ("kit", [])
    select_column(sidebar.annotation_list, "kit")
    driver.click_context_menu_item(sidebar.annotation_list, "Use as a variable")
    assert (len(driver.analysis.table.variables), driver.session.document.operations) == (4, ())
    select_column(sidebar.variable_list, "kit")
    driver.press_key(Qt.Key.Key_F2, widget=sidebar.variable_list)
    driver.type_text(driver.find_dialog(QDialog).findChild(QLineEdit), "Lot")
    assert driver.analysis.table.get_display_name("kit") == "Lot"


def test_annotation_labels_the_variables_and_stands_beside_the_loadings(driver, write, rng):
    accessions, genes = [f"P{10_000 + index}" for index in range(12)], [f"GENE{letter}" for letter in "ABCDEFGHIJKL"]
    frame = pd.DataFrame(rng.lognormal(8, 1, (12, 4)), columns=["a_1", "a_2", "b_1", "b_2"])
    driver.open_file(write(pd.DataFrame({"Protein": accessions, "Genes": genes}).join(frame).to_csv(index=False)))
    driver.click_tab("Variables")
    lazy_table = driver.get_card("variable tables").table_view.table_model.lazy_table
    assert lazy_table.column_names[:3] == ["Variable", "Genes", "PC1"]
    driver.click_button("Plot: Loadings")
    card = driver.get_card("second variables")
    assert set(card.canvas.spec.y.categories) == set(genes)
    driver.get_plot_control("variable_labels", card).value_selected.emit(None)
    driver.wait_until_idle()
    assert set(card.canvas.spec.y.categories) == set(accessions)
