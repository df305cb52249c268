"""The readers of workbooks and typed formats, and sources with pasted text or several files."""

import datetime
import gzip
import json
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pcadesk.cli import main
from pcadesk.core.messages import InputError
from pcadesk.io.source import Source
from pcadesk.model.document import Document
from pcadesk.model.pipeline import compute_document
from tests.formats import WRITERS, build_sample_dataframe
from tests.tables import (
    build_labelled_dataframe,
    format_csv,
    generate_correlated_matrix,
    get_variable_matrix,
    get_variable_values,
    read_checked_table,
)


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_gives_the_same_table(tmp_path, suffix):
    frame = build_sample_dataframe()
    WRITERS[suffix](frame, path := tmp_path / f"table.{suffix}")
    table = read_checked_table(path.rename(tmp_path / "misnamed.csv"))
    assert_allclose(get_variable_matrix(table), frame[["a", "b", "c"]], rtol=1e-14)
    if suffix != "npy":
        assert list(get_variable_values(table)) == list("abc")
        assert table.label.text.to_pylist() == frame["name"].tolist()


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_value_labelled_column_is_an_annotation_unless_used(tmp_path, suffix):
    import pyreadstat

    frame, path = build_sample_dataframe().assign(sex=[1, 2] * 10), tmp_path / f"table.{suffix}"
    getattr(pyreadstat, f"write_{suffix}")(
        frame, str(path), variable_value_labels={"sex": {1: "female", 2: "male"}, "a": {99: "refused"}}
    )
    table = read_checked_table(path)
    assert list(get_variable_values(table)) == list("abc")
    assert table.columns_by_name["sex"].text.to_pylist()[:2] == ["female", "male"]
    assert get_variable_values(read_checked_table(path, use=("sex",)))["sex"].tolist() == [1, 2] * 10


def test_workbook_with_title_offset_merged_cells_and_total_row(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this study, from", 2024])
    sheet = book.create_sheet("Data")
    rows = [
        ["Site", "Day", "a", "b"],
        *([None, datetime.datetime(2024, 1, i + 1), i * i + 0.125, f"{i % 4},5"] for i in range(8)),
    ]
    rows[1][0], rows[5][0], rows[2][2] = "North", "South", "#DIV/0!"
    for line, row in enumerate([["My title"], [], *rows, [], ["Total", None, 99, 99]], 3):
        for column_number, cell in enumerate(row, 3):
            sheet.cell(line, column_number, cell)
    sheet.merge_cells("C6:C9")
    book.save(path := tmp_path / "book.xlsx")
    table = read_checked_table(path)
    assert_array_equal(get_variable_matrix(table)[:3], [[0.125, 0.5], [np.nan, 1.5], [4.125, 2.5]])
    assert table.columns_by_name["Site"].text.to_pylist() == ["North"] * 4 + ["South", "", "", ""]
    assert table.label.text[0].as_py() == "2024-01-01"
    diagnostics = {diagnostic.code: diagnostic for diagnostic in table.diagnostics}
    assert "“Data” was read" in diagnostics["sheet"].text
    assert diagnostics["skipped-lines"].line == 3
    assert "Total" in diagnostics["footer"].text
    assert read_checked_table(path, sheet=("data",), skip_line=(6,)).row_count == 7
    with pytest.raises(InputError, match=r"no sheet “Other”.*Data"):
        read_checked_table(path, sheet=("Other",))


def test_sheet_beyond_the_cell_limit_is_rejected(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = 1, 2
    book.save(path := tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="stray cell"):
        read_checked_table(path)


def test_parquet_keeps_long_integers_and_timestamps_as_text(tmp_path):
    frame = pd.DataFrame(
        {
            "id": [2**60 + 1, 2**60 + 2, 2**60 + 7],
            "single": np.float32([0.1, 0.7, 0.4]),
            "stored": ["1.5", "<2", "4"],
            "when": pd.to_datetime(["2024-01-31", "2024-02-01 10:30", None], format="mixed"),
            "kind": pd.Categorical(["u", "v", "u"]),
            "flag": [True, False, True],
        }
    )
    frame.to_parquet(path := tmp_path / "typed.parquet")
    table = read_checked_table(path)
    assert_array_equal(get_variable_matrix(table), np.column_stack([frame.single.astype(float), [1.5, 1, 4]]))
    assert table.columns_by_name["id"].text.to_pylist() == [str(value) for value in frame.id]
    assert table.columns_by_name["when"].text.to_pylist() == ["2024-01-31", "2024-02-01 10:30:00", ""]


def test_npy_object_array_is_not_unpickled(tmp_path):
    class CreatesFileWhenUnpickled:
        def __reduce__(self):
            return open, (str(tmp_path / "unpickled"), "w")

    np.save(path := tmp_path / "objects.npy", np.array([CreatesFileWhenUnpickled()], object))
    with pytest.raises(InputError):
        read_checked_table(path)
    assert not (tmp_path / "unpickled").exists()


def test_pasted_text_is_parsed():
    table = compute_document(
        Document(Source("Pasted", pasted_text="name\ta\tb\r\np\t1,5\t2\r\nq\t2,5\t7\r\nr\t0,5\t3\r\n"))
    ).table
    assert_array_equal(get_variable_matrix(table), [[1.5, 2], [2.5, 7], [0.5, 3]])


def test_parts_may_differ_in_layout_and_column_order(write, rng):
    values = generate_correlated_matrix(rng, 30).round(3)
    frame = build_labelled_dataframe(values).reset_index()
    parts = [
        format_csv(values[:10]),
        "Part two\n" + frame[10:20].iloc[:, ::-1].to_csv(sep=";", index=False),
        frame[20:].to_csv(index=False, header=False),
    ]
    first_path, *extra_paths = (str(write(text, f"{index}.csv")) for index, text in enumerate(parts))
    table = compute_document(Document(Source(first_path, extra_paths=tuple(extra_paths)))).table
    assert_array_equal(get_variable_matrix(table), values)
    assert table.label.text.to_pylist() == frame["sample"].tolist()
    mismatched_path = str(write("sample,depth,width\na,1,2\nb,3,5\n", "other.csv"))
    assert "depth" in str(compute_document(Document(Source(first_path, extra_paths=(mismatched_path,)))).error)


@pytest.mark.parametrize(("numbers", "expected"), [([0.12, 0.5, 0.07], 0.13), ([12, 50, 7], 13)])
def test_percent_text_takes_the_scale_of_its_column(tmp_path, numbers, expected):
    pd.DataFrame({"a": [1.5, 4, 2, 3], "ratio": [*numbers, "13%"]}).to_excel(path := tmp_path / "t.xlsx", index=False)
    assert get_variable_values(read_checked_table(path))["ratio"].tolist() == [*numbers, expected]


def test_feather_version_1_is_rejected(write):
    with pytest.raises(InputError, match="version 1"):
        read_checked_table(write(b"FEA1" + bytes(60)))


def test_encrypted_workbook_error_mentions_the_password(write):
    """The fixture is the sample frame, encrypted once with msoffcrypto-tool."""
    content = gzip.decompress((Path(__file__).parent / "password.xlsx.gz").read_bytes())
    with pytest.raises(InputError, match="has a password"):
        read_checked_table(write(content, "table.xlsx"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "mac-roman"])
def test_wrong_stata_encoding_is_reported_with_an_edit(tmp_path, encoding):
    if encoding == "utf-8" and sys.platform == "win32":
        pytest.skip("Windows' converter replaces invalid UTF-8 instead of failing")
    build_sample_dataframe().assign(name="éa").to_stata(path := tmp_path / "table.dta", write_index=False)
    with pytest.raises(InputError, match=f"cannot be read as {encoding}") as error_info:
        read_checked_table(path, encoding=encoding)
    assert read_checked_table(path, *error_info.value.edits[0].changes).label.text[0].as_py() == "éa"


def test_sas_file_opens_despite_an_unreadable_catalogue(tmp_path, write):
    WRITERS["sas7bdat"](None, path := tmp_path / "table.sas7bdat")
    write(b"not a catalogue", "formats.sas7bcat")
    table = read_checked_table(path)
    assert table.row_count == 20
    assert "unreadable-catalogue" in [diagnostic.code for diagnostic in table.diagnostics]


@pytest.mark.parametrize("suffix", WRITERS)
def test_internal_error_is_not_reported_as_a_corrupt_file(tmp_path, monkeypatch, suffix):
    def raise_arrow_error(*_):
        raise pa.ArrowInvalid("a bug")

    WRITERS[suffix](build_sample_dataframe(), path := tmp_path / f"table.{suffix}")
    monkeypatch.setattr("pcadesk.io.grid.CellBlock.from_columns", raise_arrow_error)
    with pytest.raises(pa.ArrowInvalid, match="a bug"):
        read_checked_table(path)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems reject file names that are not valid Unicode")
@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "feather", "dta", "npy"])
def test_non_utf_8_paths_are_read_and_written(tmp_path, suffix):
    WRITERS[suffix](build_sample_dataframe(), path := tmp_path / f"table.{suffix}")
    path, output_directory = path.rename(tmp_path / f"caf\udce9.{suffix}"), tmp_path / "r\udce9sultats"
    assert main(["run", str(path), "--out", str(output_directory), "--write", "project", "--write", "workbook"]) == 0
    assert main(["run", str(output_directory / "analysis.pcadesk"), "--out", str(tmp_path / "again")]) == 0
    assert json.loads((tmp_path / "again/summary.json").read_bytes())["source"] == f"caf\ufffd.{suffix}"


@pytest.mark.parametrize(("sheet_count", "is_announced"), [(2, False), (3, True)])
def test_a_sheet_with_under_half_of_the_numbers_is_announced(tmp_path, rng, sheet_count, is_announced):
    with pd.ExcelWriter(path := tmp_path / "sites.xlsx") as writer:
        for name in "ABC"[:sheet_count]:
            frame = pd.DataFrame(rng.normal(size=(8, 3)), columns=[name + axis for axis in "xyz"])
            frame.to_excel(writer, sheet_name=name, index=False)
    (diagnostic,) = read_checked_table(path).diagnostics
    assert diagnostic.is_announced is is_announced
