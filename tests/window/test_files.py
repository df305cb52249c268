import codecs
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication, QFileDialog

from pcadesk.cli import main
from pcadesk.controller.crash import CrashReporter
from pcadesk.controller.file_open_events import FileOpenEventFilter
from pcadesk.plots.settings.display import FigureTitles
from pcadesk.view.dialogs import prompts
from pcadesk.view.dialogs.export import ExportDialog
from pcadesk.view.dialogs.import_options import ImportDialog
from pcadesk.view.dialogs.label_parts import LabelPartsDialog
from tests.tables import format_csv, generate_correlated_matrix, get_variable_matrix
from tests.window.driver import WindowDriver, wait_until

CONTROL = Qt.KeyboardModifier.ControlModifier


def click_header_menu_item(driver, header, section, text):
    """Click `section` of the grid's `header`, then the item `text` of its menu."""
    offset = header.sectionViewportPosition(section) + 8
    driver.click_widget(
        header.viewport(), QPoint(offset, 8) if header.orientation() == Qt.Orientation.Horizontal else QPoint(8, offset)
    )
    driver.click_popup_item(text)


def test_a_failed_open_keeps_the_current_analysis(iris, write):
    before = iris.session.state
    iris.open_file(write("name,colour\nash,grey\nelm,green\n"))
    assert "no column of numbers" in iris.find_dialog().text()
    assert iris.session.state is before
    assert iris.get_card().canvas.spec


def test_an_ambiguous_decimal_mark_opens_import_options(driver, write):
    driver.open_file(write("n;a;b\np;1,286;2\nq;3,100;5\nr;2,222;1\n"))
    dialog = driver.find_dialog(ImportDialog)
    assert not dialog.accept_button.isEnabled()
    driver.click_button("It means 1.286", dialog)
    driver.click_widget(dialog.accept_button)
    assert get_variable_matrix(driver.analysis.table)[0, 0] == 1.286


def test_import_options_correct_lines_and_roles_and_keep_exclusions(driver, write, rng):
    driver.open_file(write(format_csv(generate_correlated_matrix(rng))))
    assert driver.find_dialog(ImportDialog) is None
    driver.type_text(driver.window.search_field, "s10")
    driver.trigger_action("Exclude the selection")
    driver.click_button("Import options…")
    dialog = driver.find_dialog(ImportDialog)
    click_header_menu_item(driver, dialog.table_view.verticalHeader(), 2, "Skip")
    click_header_menu_item(driver, dialog.table_view.horizontalHeader(), 2, "Annotation")
    assert dialog.summary_label.text() == "4 variables and 2 other columns"
    driver.click_widget(dialog.accept_button)
    table = driver.analysis.table
    assert table.row_count == 59
    assert driver.analysis.preprocessed.variable_names == ["x1", "x3", "x4", "x5"]
    assert table.get_row_names(driver.analysis.preprocessed.excluded_mask.nonzero()[0]) == ["s10"]


def test_all_and_none_apply_to_the_filtered_columns(driver, write, rng):
    driver.open_file(
        write(pd.DataFrame(generate_correlated_matrix(rng, 20, 12), columns=range(900, 912)).rename_axis("id").to_csv())
    )
    driver.type_text(driver.workspace.sidebar.filter_field, "902:909")
    driver.click_button("None")
    assert driver.analysis.preprocessed.variable_names == ["900", "901", "910", "911"]
    driver.click_button("All")
    assert len(driver.analysis.preprocessed.variable_names) == 12
    assert not driver.session.is_modified


def test_the_transpose_checkbox_makes_columns_the_samples(driver, write, rng):
    driver.open_file(write(format_csv(generate_correlated_matrix(rng, 40, 6))))
    driver.click_widget(driver.workspace.sidebar.transpose_checkbox)
    assert driver.workspace.sidebar.sample_count_label.text() == "Each point is a column: 6 in all"


def test_splitting_labels_creates_groups(driver, write):
    driver.open_file(
        write(
            "n,a,b\n"
            + "".join(
                f"{kind} {row},{row + 9 * len(kind)},{row * row % 5}\n"
                for kind in ("ash", "birch")
                for row in range(12)
            )
        )
    )
    driver.trigger_action("Annotations from the labels")
    dialog = driver.find_dialog(LabelPartsDialog)
    driver.click_widget(
        dialog.part_list.viewport(), dialog.part_list.visualItemRect(dialog.part_list.item(0)).topLeft() + QPoint(8, 8)
    )
    driver.click_button("Apply", dialog)
    assert [driver.get_card().legend.item(row).text() for row in range(3)] == ["Part 1", "ash (12)", "birch (12)"]


def test_the_show_link_of_a_diagnostic_scrolls_to_its_cell(driver, write, rng):
    cells = generate_correlated_matrix(rng, 300).astype(object)
    cells[250, 3] = "lost"
    driver.open_file(write(format_csv(cells)))
    driver.click_button("Show", driver.workspace.diagnostics_card)
    view = driver.get_card("table").table_view
    cell = view.table_model.index(250, view.table_model.lazy_table.column_names.index("x4"))
    assert view.viewport().rect().contains(view.visualRect(cell))
    assert cell.data() == "lost"
    assert "A missing value" in cell.data(Qt.ItemDataRole.ToolTipRole)


def test_scores_are_exported_with_the_chosen_format_and_columns(iris, choose_file, tmp_path):
    iris.click_widget(iris.window.export_button)
    dialog, path = iris.find_dialog(ExportDialog), choose_file(tmp_path / "scores.xlsx")
    iris.pick_item(dialog.table_form.format_box, "Excel workbook")
    iris.pick_item(dialog.table_form.leading_columns_box, "The label only")
    iris.press_key(Qt.Key.Key_Up, widget=dialog.table_form.component_count_box)
    assert dialog.preview.table_view.table_model.lazy_table.column_names == ["Flower", "PC1", "PC2", "PC3"]
    iris.click_widget(dialog.save_button)
    assert_allclose(pd.read_excel(path, index_col="Flower", engine="openpyxl"), iris.analysis.compute_scores(range(3)))


def test_exported_scores_have_the_plotted_components_and_groups(driver, write, choose_file, tmp_path):
    driver.open_file(write("id,a,b,c\nctl_1,1,2,3\nctl_2,2,3,3.5\ntrt_1,8,9,9\ntrt_2,9,9.5,11\n"))
    assert driver.analysis.retained_count == 1
    driver.click_widget(driver.window.export_button)
    path = choose_file(tmp_path / "scores.csv")
    driver.click_widget(driver.find_dialog(ExportDialog).save_button)
    scores = pd.read_csv(path)
    assert list(scores) == ["id", "Group", "PC1", "PC2"] and list(scores["Group"]) == ["ctl", "ctl", "trt", "trt"]


def test_an_export_never_replaces_the_source(driver, write, rng, choose_file):
    before = (path := choose_file(write(format_csv(generate_correlated_matrix(rng))))).read_bytes()
    driver.open_file(path)
    driver.trigger_action("Export")
    driver.click_widget(driver.find_dialog(ExportDialog).save_button)
    assert "not overwritten" in driver.find_dialog().text()
    assert path.read_bytes() == before


def test_a_figure_is_previewed_saved_and_copied(iris, choose_file, tmp_path):
    iris.trigger_action("Export this figure")
    dialog = iris.find_dialog(ExportDialog)
    iris.pick_item(dialog.figure_form.page_form.preset_box, "Single column, 89 mm (Nature)")
    assert dialog.preview.image_view.pixmap.width() / dialog.preview.image_view.pixmap.height() == pytest.approx(
        89 / 76, rel=0.01
    )
    choose_file(tmp_path / "figure.pdf")
    iris.click_widget(dialog.save_button)
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")
    iris.window.activateWindow()
    iris.click_widget(iris.get_card("overview scree").canvas)
    iris.press_key(Qt.Key.Key_C, CONTROL)
    image, mime_data = QApplication.clipboard().image(), QApplication.clipboard().mimeData()
    assert 1000 * image.width() / image.dotsPerMeterX() == pytest.approx(89, abs=0.1) and image.width() > 2000
    assert b'width="252.283465pt"' in mime_data.data("image/svg+xml").data()  # 89 mm


def test_the_window_and_the_command_line_agree_on_a_project(iris, choose_file, tmp_path):
    iris.type_text(iris.window.search_field, "flower 1")
    iris.trigger_action("Exclude the selection")
    iris.click_button("Apply", iris.open_step_dialog("log₂"))
    iris.click_tab("Scores")
    iris.pick_item(iris.get_card("scores").content_picker, "Biplot")
    iris.press_key(Qt.Key.Key_Plus, widget=iris.get_card("scores").canvas)
    project = choose_file(tmp_path / "work.pcadesk")
    document = iris.session.document
    zoom = iris.get_card("scores").canvas.zoom
    iris.trigger_action("Save")
    assert not iris.window.isWindowModified()
    choose_file(tmp_path / "window.csv")
    iris.trigger_action("Export")
    iris.click_widget(iris.find_dialog(ExportDialog).save_button)
    assert main(["run", str(project), "--out", str(tmp_path / "out")]) == 0
    assert (tmp_path / "window.csv").read_bytes() == codecs.BOM_UTF8 + (tmp_path / "out/scores.csv").read_bytes()
    iris.open_file(tmp_path / "window.csv")
    iris.open_file(project)
    canvas = iris.get_card("scores").canvas
    assert iris.session.document == document
    assert canvas.isVisible()
    assert canvas.spec.title == "Biplot"
    assert canvas.zoom == zoom


def test_closing_prompts_about_unsaved_work(iris, choose_file, tmp_path):
    iris.pick_item(iris.workspace.sidebar.scale_picker, "Range")
    iris.trigger_action("Quit")
    iris.click_button("Cancel", iris.find_dialog())
    assert iris.window.isVisible()
    choose_file(tmp_path / "work.pcadesk")
    iris.trigger_action("Quit")
    iris.click_button("Save", iris.find_dialog())
    assert (tmp_path / "work.pcadesk").exists()
    assert not iris.window.isVisible()


def test_work_is_recovered_after_a_kill(iris, qapp, tmp_path):
    iris.pick_item(iris.workspace.sidebar.scale_picker, "Range")
    wait_until(lambda: list((tmp_path / "data").rglob("*.pcadesk")))
    concurrent_driver = WindowDriver(qapp)
    assert concurrent_driver.controller.recovery.orphan_path is None  # the process that locks the copy is alive
    concurrent_driver.close()
    # An unlocked directory, as a killed process leaves it.
    shutil.copytree(iris.controller.recovery.directory, tmp_path / "data/recovery/dead")
    restarted_driver = WindowDriver(qapp)
    recovery = restarted_driver.controller.recovery
    restarted_driver.session.opened.connect(lambda: QTimer.singleShot(0, recovery.update_copy))  # supersedes the first
    restarted_driver.click_button("Recover it")
    assert restarted_driver.session.document == iris.session.document
    assert restarted_driver.session.is_modified
    assert not (tmp_path / "data/recovery/dead").exists()
    restarted_driver.close()


@pytest.mark.qt_no_exception_capture
def test_an_unexpected_error_is_logged_without_data_and_the_project_can_be_saved(
    iris, monkeypatch, choose_file, tmp_path
):
    def raise_key_error(*_):
        raise KeyError("Flower 17")

    with monkeypatch.context() as patch:
        patch.setattr(sys, "excepthook", CrashReporter(iris.window))
        patch.setattr("pcadesk.controller.session.compute_analyses", raise_key_error)
        iris.pick_item(iris.workspace.sidebar.scale_picker, "Range")
    iris.click_button("Copy the details", iris.find_dialog())
    for text in (QApplication.clipboard().text(), (tmp_path / "data/errors.log").read_text("utf-8")):
        assert "KeyError" in text
        assert "in raise_key_error" in text
        assert "Flower" not in text
    choose_file(tmp_path / "work.pcadesk")
    iris.trigger_action("Save")
    assert (tmp_path / "work.pcadesk").exists()


def test_an_export_uses_the_typed_suffix_and_stores_its_settings(iris, choose_file, tmp_path):
    iris.trigger_action("Export this figure")
    dialog = iris.find_dialog(ExportDialog)
    iris.pick_item(dialog.figure_form.page_form.preset_box, "Single column, 89 mm (Nature)")
    iris.type_text(dialog.figure_form.title_edits[1], "Size", press_enter=False)
    dialog.output_list.setCurrentRow(dialog.output_list.currentRow() + 1)
    assert dialog.figure_form.title_edits[1].text() == ""
    dialog.output_list.setCurrentRow(dialog.output_list.currentRow() - 1)
    path = choose_file(tmp_path / "figure.png")
    iris.click_button("Save…", dialog)
    assert path.read_bytes().startswith(b"\x89PNG")
    iris.trigger_action("Export")
    request = (dialog := iris.find_dialog(ExportDialog)).request
    assert request.name == "scores"
    assert request.format == "png"
    assert dialog.figure_form.page_form.width_box.value() == 89
    assert dialog.figure_form.title_edits[1].text() == "Size"
    assert iris.session.document.display.titles == {"scores": FigureTitles(x="Size")}


def test_the_save_dialog_reopens_if_the_appended_suffix_names_an_existing_file(driver, monkeypatch, tmp_path):
    (tmp_path / "work.v2.pcadesk").touch()
    typed_names, default_names = iter(["work.v2", "new.v3"]), []

    def accept_next_name(dialog):
        default_names.append(Path(dialog.selectedFiles()[0]).name)
        dialog.selectFile(next(typed_names))
        return True

    monkeypatch.setattr(QFileDialog, "exec", accept_next_name)
    assert prompts.ask_save_path(driver.window, "Save", tmp_path / "a.pcadesk") == tmp_path / "new.v3.pcadesk"
    assert default_names == ["a.pcadesk", "work.v2.pcadesk"]


def test_files_opened_together_from_the_finder_are_one_table(driver, qapp, write, rng):
    header, *lines = format_csv(generate_correlated_matrix(rng, 30)).splitlines(keepends=True)
    window = driver.controller.window
    window.installEventFilter(FileOpenEventFilter(window, driver.controller.opening.open_paths))
    for name, part in (("part-10.csv", lines[10:]), ("part-9.csv", lines[:10])):
        qapp.sendEvent(window, QFileOpenEvent(str(write("".join([header, *part]), name))))
    wait_until(lambda: driver.session.is_ready)
    assert driver.analysis.table.label.text.to_pylist() == [line.split(",")[0] for line in lines]
