"""Packed wide tables against unpacked ones, and the SPSS reader against pyreadstat."""

import decimal
import struct

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest

from pcadesk.core.data.table import RoleReason
from pcadesk.core.messages import InputError
from pcadesk.io.grid import BodyOptions, FileFormat
from pcadesk.io.readers import arrow_files, packed_table, spss
from pcadesk.io.readers.typed import TypedGrid, build_dataframe_grid
from pcadesk.io.source import Source


def read_cells(grid):
    """Return every line as text, and the numbers and the text of the block that skips line 3."""
    (task,) = grid.iter_block_tasks(BodyOptions(2, None, len(grid.names), ".", (3,), 0, frozenset()))
    block = task()
    numbers = np.delete(block.numbers, block.text_columns, axis=1)
    return list(grid.iter_rows(())), str(numbers.tolist()), block.text_columns.tolist(), block.text.to_pylist()


def open_spss(path):
    return spss.SPSS.open_grid(Source(str(path)), FileFormat())


@pytest.mark.parametrize("has_other_columns", [True, False])
def test_packed_parquet_file_has_the_same_cells(tmp_path, monkeypatch, has_other_columns):
    columns = {
        "text": ["a", None, "c", "d"],
        "double": [0.1, None, np.nan, -2.5],
        "single": pa.array([0.1, 2, None, 4], pa.float32()),
        "nested": [{"x": 1, "y": 2}] * 4,
        "byte": pa.array([1, None, 255, 4], pa.uint8()),
        "count": [1, 2, None, 2**53 - 1],
        "identifier": [1, 2, 2**53 + 1, 4],
        "decimal": [decimal.Decimal("1.25")] * 4,
        "category": pa.array(list("abab")).dictionary_encode(),
        "last": [4.0, 3, 2, 1],
    }
    table = pa.table(columns).select(list(columns) if has_other_columns else ["double", "single", "byte", "last"])
    pyarrow.parquet.write_table(table, path := tmp_path / "table.parquet", row_group_size=3)
    expected = TypedGrid.from_table(table, table.column_names, FileFormat())
    monkeypatch.setattr(arrow_files, "MIN_PACKED_COLUMN_COUNT", 1)
    monkeypatch.setattr(packed_table, "_COLUMNS_PER_GROUP", 4)
    actual = arrow_files.PARQUET.open_grid(Source(str(path)), FileFormat())
    assert isinstance(next(actual.iter_batches(1)), packed_table.PackedTable)
    assert read_cells(actual) == read_cells(expected)
    assert actual.stored_reasons == [(8, RoleReason.CATEGORY)] * has_other_columns


@pytest.mark.parametrize(("batch_height", "min_packed_count"), [(3, 1), (3, 100), (4, 1), (4, 100)])
def test_spss_cells_equal_those_of_pyreadstat(tmp_path, monkeypatch, batch_height, min_packed_count):
    monkeypatch.setattr(spss, "compute_batch_height", lambda _: batch_height)
    monkeypatch.setattr(spss, "MIN_PACKED_COLUMN_COUNT", min_packed_count)
    seconds = [-5.5, 90_000, np.nan, 1.4e10 + 0.1234567]
    formats = {"day": "ADATE10", "stamp": "DATETIME23.2", "time": "TIME8", "span": "DTIME12"}
    frame = pd.DataFrame(dict.fromkeys(formats, seconds) | {"word": ["a", "b", "", "é" * 200], "code": [1.0, 2, 9, 1]})
    labels = {"word": {"a": "First", "": "Blank"}, "code": {1: "Yes"}}
    options = {"variable_value_labels": labels, "missing_ranges": {"code": [9]}, "column_labels": {"code": "Agrees"}}
    pyreadstat.write_sav(frame, path := tmp_path / "table.sav", variable_format=formats, **options)
    expected = pyreadstat.read_sav(path)[0].replace({"word": labels["word"]})
    grid = open_spss(path)
    assert read_cells(grid) == read_cells(build_dataframe_grid(expected, FileFormat()))
    assert grid.get_value_labels() == {4: {}, 5: {1: "Yes"}}
    assert grid.column_descriptions == [""] * 5 + ["Agrees"]


def test_repeated_spss_name_gets_a_suffix(tmp_path):
    pyreadstat.write_sav(pd.DataFrame({"first": [1.0], "other": [2.0], "third": [3.0]}), path := tmp_path / "table.sav")
    path.write_bytes(path.read_bytes().replace(b"third", b"first"))
    assert open_spss(path).names == ["first", "other", "first_duplicated1"]


def test_spss_header_with_an_excessive_row_count_is_reported_as_damaged(tmp_path):
    pyreadstat.write_sav(pd.DataFrame(np.ones((2, 50))).add_prefix("x"), path := tmp_path / "table.sav")
    data = bytearray(path.read_bytes())
    struct.pack_into("<i", data, 80, 2**29)
    path.write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        open_spss(path)
