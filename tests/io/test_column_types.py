"""Round trips of each column type, with and without missing values, through each typed format."""

import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import pcadesk
from tests.tables import build_labelled_dataframe, generate_correlated_matrix, read_checked_table

ROW_COUNT = 8
NUMERIC_TYPES = [
    *map(pa.type_for_alias, ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")),
    *map(pa.type_for_alias, ("float16", "float32", "float64")),
    pa.decimal128(6, 2),
]
TEXT_TYPES = {  # Arrow type -> a function that maps an integer to a value and its expected text
    **dict.fromkeys(
        (pa.string(), pa.large_string(), pa.string_view(), pa.dictionary(pa.int32(), pa.string())),
        lambda number: (f"é{number}x", f"é{number}x"),
    ),
    pa.binary(): lambda number: (b"b%dx" % number, f"b{number}x"),
    pa.bool_(): lambda number: (number % 2 == 1, "true" if number % 2 else "false"),
    pa.date32(): lambda number: (datetime.date(1900 + number, 2, 3), f"{1900 + number}-02-03"),
    pa.timestamp("ms"): lambda number: (
        datetime.datetime(1900 + number, 2, 3, 4, 5),
        f"{1900 + number}-02-03 04:05:00",
    ),
    pa.time32("ms"): lambda number: (datetime.time(1, number % 60), f"01:{number % 60:02}:00.000"),
    pa.list_(pa.int64()): lambda number: ([number, 1], f"[{number}, 1]"),
}
ARROW_WRITERS = {"parquet": pyarrow.parquet.write_table, "feather": pyarrow.feather.write_feather}

row_index_sets = st.sets(st.integers(0, ROW_COUNT - 1), max_size=2)
column_values = st.builds(
    lambda values, missing_rows: [None if index in missing_rows else value for index, value in enumerate(values)],
    st.lists(st.integers(0, 90), min_size=ROW_COUNT, max_size=ROW_COUNT),
    row_index_sets,
)


def read_column(path, skipped_rows=()):
    table = read_checked_table(path, skip_line=tuple(index + 2 for index in skipped_rows))
    return table, table.columns_by_name["value"]


def write_arrow_file(tmp_path, suffix, array):
    path = tmp_path / f"table.{suffix}"
    ARROW_WRITERS[suffix](pa.table({"other": np.arange(ROW_COUNT) ** 2 + 0.5, "value": array}), path)
    return path


def remove_rows(values, skipped_rows):
    return [value for index, value in enumerate(values) if index not in skipped_rows]


@pytest.mark.parametrize("suffix", ARROW_WRITERS)
@pytest.mark.parametrize("arrow_type", NUMERIC_TYPES, ids=str)
@settings(max_examples=4)
@given(column_values, row_index_sets)
def test_arrow_numbers_round_trip(tmp_path, suffix, arrow_type, values, skipped_rows):
    array = pa.array(values, pa.float64()).cast(arrow_type)
    table, column = read_column(write_arrow_file(tmp_path, suffix, array), skipped_rows)
    assert_array_equal(table.get_values(column), np.array(remove_rows(values, skipped_rows), float))


@pytest.mark.parametrize("suffix", ARROW_WRITERS)
@pytest.mark.parametrize("arrow_type", TEXT_TYPES, ids=str)
@settings(max_examples=4)
@given(column_values, row_index_sets)
def test_other_arrow_types_round_trip_as_text(tmp_path, suffix, arrow_type, values, skipped_rows):
    pairs = [(None, "") if value is None else TEXT_TYPES[arrow_type](value) for value in values]
    cells, expected = zip(*pairs, strict=True)
    table, column = read_column(write_arrow_file(tmp_path, suffix, pa.array(cells, arrow_type)), skipped_rows)
    assert table.get_text(column).to_pylist() == remove_rows(expected, skipped_rows)


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "uint32"])
def test_large_integers_keep_their_value_beside_float32(tmp_path, dtype):
    values = np.array([np.iinfo(dtype).min + 2, np.iinfo(dtype).max - 2, 5, 3], dtype)
    pd.DataFrame({"other": np.float32([0.1, 2, 7, 3]), "value": values}).to_parquet(path := tmp_path / "table.parquet")
    table, column = read_column(path)
    assert_array_equal(table.get_values(column), values.astype(float))


def test_wide_parquet_file_is_read_in_one_pass(tmp_path, rng, monkeypatch):
    monkeypatch.setattr(pyarrow.parquet.ParquetFile, "iter_batches", None)
    frame = build_labelled_dataframe(values := generate_correlated_matrix(rng, 9, 2000))
    frame.to_parquet(path := tmp_path / "table.parquet", row_group_size=5)
    table = read_checked_table(path, skip_line=(4,))
    assert_array_equal(table.select_matrix(table.variables).to_array(), np.delete(values, 2, axis=0))


@pytest.mark.parametrize("dtype", ["Int8", "Int16", "Int32", "float32", "float64"])
@pytest.mark.parametrize("is_labelled", [False, True])
@settings(max_examples=4)
@given(column_values)
def test_stata_numbers_round_trip_with_their_labels(tmp_path, dtype, is_labelled, values):
    frame = pd.DataFrame({"other": np.arange(ROW_COUNT) ** 2 + 0.5, "value": pd.Series(values, dtype=dtype)})
    code = next(value for value in values if value is not None)
    labels = {"value": {code: "first"}} if is_labelled else None
    frame.to_stata(path := tmp_path / "table.dta", write_index=False, value_labels=labels)
    table, column = read_column(path)
    assert_array_equal(table.get_values(column), np.array(values, float))
    assert ("first" in table.get_text(column).to_pylist()) == is_labelled


@pytest.mark.parametrize("writer_name", ["write_sav", "write_dta", "write_xport"])
@settings(max_examples=4)
@given(column_values)
def test_text_and_numbers_round_trip_through_readstat(tmp_path, writer_name, values):
    words = ["" if value is None else f"w{value}x" for value in values]
    frame = pd.DataFrame({"other": np.arange(ROW_COUNT) ** 2 + 0.5, "value": np.array(values, float), "word": words})
    getattr(pyreadstat, writer_name)(frame, str(path := tmp_path / "table"))
    table, column = read_column(path)
    assert_array_equal(table.get_values(column), frame["value"])
    assert table.get_text(table.columns_by_name["word"]).to_pylist() == words


@pytest.mark.parametrize("dtype", ["Int64", "UInt8", "Float32", "int64[pyarrow]", "object", "category"])
def test_dataframe_with_a_nullable_integer_column_gives_the_same_scores(rng, dtype):
    frame = build_labelled_dataframe(generate_correlated_matrix(rng).round())
    frame.iloc[3, 1] = np.nan
    nullable = frame.assign(x2=frame["x2"].astype("Int64").astype(dtype))
    pd.testing.assert_frame_equal(pcadesk.analyse(nullable).scores, pcadesk.analyse(frame).scores)
