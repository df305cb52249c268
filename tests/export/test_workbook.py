"""The xlsx writer, checked with two independent readers."""

import errno
import zipfile
from copy import replace
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from openpyxl.utils import get_column_letter
from openpyxl.utils.escape import unescape
from python_calamine import CalamineWorkbook

from pcadesk.core.messages import InputError
from pcadesk.core.parallel import use_progress_callback
from pcadesk.export import workbook
from pcadesk.export.delimited import iter_row_blocks
from pcadesk.export.workbook import write_workbook
from pcadesk.export.xlsx.cells import list_column_letters
from pcadesk.model.results.lazy_table import LazyTable, build_array_columns, build_text_column

TEXTS = [
    *("=1+1", "{=A1}", "http://a.b", "<r>x</r>", "]]>", "&amp;", "'\"", "001", "TRUE", "#N/A", "日本語 😀"),
    *("  leading", "trailing ", "a\nb", "a\r\nb", "\t", "\x00\x01\x1f", "_x0041_", "_x0041_x0042_", "_x0041\x01"),
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out.xlsx"


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(workbook, "iter_row_blocks", partial(iter_row_blocks, cell_count=1))


def build_table(*groups, row_count, title="Table", **fields):
    return LazyTable(title, np.arange(row_count), list(groups), **fields)


def build_number_table(values):
    names = [f"x{index}" for index in range(values.shape[1])]
    return build_table(build_array_columns(names, values), row_count=len(values))


def read_rows(path):
    with CalamineWorkbook.from_path(path) as book:
        return book.get_sheet_by_index(0, load_merged_cells=False).to_python()


def test_text_round_trips_as_text_in_cells_and_headings(path):
    write_workbook([build_table(*(build_text_column(text, TEXTS) for text in TEXTS), row_count=len(TEXTS))], path)
    assert read_rows(path) == [TEXTS, *([text] * len(TEXTS) for text in TEXTS)]
    cells = openpyxl.load_workbook(path).active["A"][1:]
    assert [unescape(cell.value) for cell in cells] == TEXTS
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


def test_noncharacters_leave_the_xml_well_formed(path):
    write_workbook([build_table(build_text_column("a", ["\ufffe\uffff"]), row_count=1)], path)
    assert unescape(openpyxl.load_workbook(path).active["A2"].value) == "\ufffe\uffff"


def test_numbers_round_trip_exactly_across_blocks(path, rng, small_blocks):
    values = rng.normal(size=(100, 30)) * 10.0 ** rng.integers(-300, 300, (100, 30))
    write_workbook([build_number_table(values)], path)
    assert read_rows(path)[1:] == values.tolist()


def test_cells_keep_their_types_and_columns_around_empty_cells(path):
    table = build_table(
        build_array_columns(["x", "y"], np.array([[np.nan, np.inf], [-np.inf, 0.1 + 0.2], [1.5, np.nan]])),
        build_text_column("text", ["", "a", ""]),
        build_array_columns(["flag"], np.array([[True], [False], [True]])),
        build_array_columns(["count"], np.array([[1], [-2], [2**40]])),
        row_count=3,
    )
    write_workbook([table], path)
    sheet = openpyxl.load_workbook(path).active
    assert list(sheet.values)[1:] == [
        (None, "inf", None, True, 1),
        ("-inf", 0.1 + 0.2, "a", False, -2),
        (1.5, None, None, True, 2**40),
    ]
    assert [cell.data_type for cell in sheet[3]] == ["s", "n", "s", "b", "n"]


def test_sheet_has_widths_number_formats_frozen_headings_and_note(path):
    table = build_table(
        build_text_column("name", ["a" * 150]),
        build_array_columns(["moderate", "tiny"], np.array([[0.5, 1e-9]])),
        replace(build_array_columns(["printed"], np.array([[0.5]])), decimal_count=2),
        row_count=1,
        note="Text.",
    )
    write_workbook([table], path)
    sheet = openpyxl.load_workbook(path).active
    assert [cell.number_format for cell in sheet[2]] == ["General", "0.0000", "General", "0.00"]
    assert [bool(cell.alignment.wrap_text) for cell in sheet[2]] == [True, False, False, False]
    assert [int(sheet.column_dimensions[letter].width) for letter in "AB"] == [102, 12]
    assert (sheet["B1"].font.b, sheet["B1"].border.bottom.style, sheet["B2"].font.b) == (True, "thin", False)
    assert (sheet.freeze_panes, sheet["A4"].value) == ("B2", "Note. Text.")
    assert openpyxl.load_workbook(path, read_only=True).active.calculate_dimension() == "A1:D4"


def test_table_without_rows_has_its_headings(path):
    write_workbook([build_number_table(np.empty((0, 2)))], path)
    assert read_rows(path) == [["x0", "x1"]]


def test_column_letters_reach_the_last_column():
    assert list_column_letters(16_384) == [get_column_letter(number) for number in range(1, 16_385)]


def test_sheet_names_are_valid_and_unique(path):
    table = build_number_table(np.ones((1, 1)))
    write_workbook([replace(table, title=title) for title in ("'a/b' & <c>", "x" * 40, "X" * 35)], path)
    assert openpyxl.load_workbook(path).sheetnames == ["a_b' & <c>", "x" * 31, "X" * 27 + " (2)"]


def test_text_limit_counts_utf16_code_units(path):
    write_workbook([build_table(build_text_column("a", ["é" * 32_767]), row_count=1)], path)
    assert read_rows(path)[1] == ["é" * 32_767]
    with pytest.raises(InputError, match="32,767 characters"):
        write_workbook([build_table(build_text_column("a", ["😀" * 16_384]), row_count=1)], path)


def test_file_has_no_timestamp(path):
    write_workbook([build_number_table(np.ones((1, 1)))], path)
    with zipfile.ZipFile(path) as archive:
        assert {member.date_time for member in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}


@pytest.mark.parametrize(("text_length", "expected_version"), [(10, 20), (5000, 45)])
def test_zip64_is_used_only_for_a_sheet_that_needs_it(path, monkeypatch, text_length, expected_version):
    monkeypatch.setattr(workbook, "_ZIP32_MAX_BYTES", 4000)
    write_workbook([build_table(build_text_column("a", ["b" * text_length]), row_count=1)], path)
    assert read_rows(path) == [["a"], ["b" * text_length]]
    with zipfile.ZipFile(path) as archive:
        assert archive.getinfo("xl/worksheets/sheet1.xml").extract_version == expected_version


def test_progress_callback_cancels_the_writing(path, small_blocks):
    def cancel_halfway(message, fraction):
        if fraction >= 0.5:
            raise InterruptedError

    with use_progress_callback(cancel_halfway), pytest.raises(InterruptedError):
        write_workbook([build_number_table(np.ones((320, 2)))], path)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_full_disk_raises_its_os_error(rng):
    with pytest.raises(OSError, match="No space") as error:
        write_workbook([build_number_table(rng.normal(size=(2000, 30)))], Path("/dev/full"))
    assert error.value.errno == errno.ENOSPC
