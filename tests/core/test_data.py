import gc
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from pcadesk.core.data import arrow, rowsets
from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.data.dates import parse_dates
from pcadesk.core.data.groups import get_groups
from pcadesk.core.data.storage import BlockStore, SpilledBlock, memory_budget
from pcadesk.core.data.table import Column, Role, Table, make_unique_names


@given(st.lists(st.booleans(), min_size=1))
def test_row_set_text_round_trips(flags):
    text = rowsets.validate_ranges(rowsets.format_mask(np.array(flags)))
    assert rowsets.build_mask(text, len(flags)).tolist() == flags


@pytest.mark.parametrize("text", ["0", "3-", "5-3", "+3", "1_0", "1٣"])
def test_typed_row_ranges_are_validated(text):
    with pytest.raises(ValueError, match="ascending range"):
        rowsets.validate_ranges(text)


@given(st.lists(st.sampled_from(["a", "a (2)", "a (3)", "b", "PC1"])))
def test_make_unique_names_renames_only_duplicates(names):
    new_names = make_unique_names(names, existing_names=["PC1"])
    assert len({*new_names, "PC1"}) == len(names) + 1
    assert all(new_names[names.index(name)] == name for name in set(names) - {"PC1"})


@given(st.lists(st.floats(allow_infinity=False), min_size=1))
def test_formatted_numbers_round_trip(values):
    assert_array_equal([float(text or "nan") for text in arrow.format_numbers(np.array(values)).to_pylist()], values)


@given(st.lists(st.integers(0, 19), min_size=1), st.lists(st.integers(0, 5), min_size=1))
def test_chunked_matrix_indexing_matches_numpy(rows, columns):
    values = np.arange(120.0).reshape(20, 6)
    matrix = ChunkedMatrix(np.split(values, [3, 11])).select_columns(np.array(columns))
    assert_array_equal(matrix.take_rows(np.array(rows)), values[np.ix_(rows, columns)])
    assert_array_equal(matrix.multiply_block(1, np.eye(len(columns))), values[3:11, columns].T)


def test_spill_file_is_closed_when_its_last_block_is_collected(rng, monkeypatch):
    monkeypatch.setattr(memory_budget, "limit", 0)
    stored_block = BlockStore().store_block(values := rng.random((100, 7)))
    assert isinstance(stored_block, SpilledBlock)
    assert_array_equal(ChunkedMatrix([stored_block]).to_array(), values)
    file = stored_block.store.file
    del stored_block
    gc.collect()
    assert file.closed


def test_groups_merge_spelling_variants_but_short_codes_are_case_sensitive():
    cells = ["Male", "male ", "Male", "Aa", "aa", "NA", "", "day 10", "day 2", "Zoe\u0308", "Zoë"]
    column = Column("g", Role.ANNOTATION, text=arrow.from_strings(cells))
    groups = get_groups(Table((column,), ChunkedMatrix([np.zeros((11, 1))])), column)
    assert groups.names[:5] == ["Aa", "aa", "day 2", "day 10", "Male"]
    assert groups.codes.tolist() == [4, 4, 4, 0, 1, -1, -1, 3, 2, 5, 5]


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-01-31", "2024-02-02"),
        ("31/01/2024", "2/2/2024"),
        ("1/31/2024", "2/2/2024"),
        ("31 Jan 2024", "2 Feb 2024"),
    ],
)
def test_common_date_formats_are_parsed(cells):
    days, first_date = parse_dates(arrow.from_strings(cells))
    assert days.tolist() == [0, 2]
    assert first_date == "2024-01-31"


def test_dates_with_ambiguous_day_and_month_are_rejected():
    assert parse_dates(arrow.from_strings(["01/02/2024", "03/04/2024"])) is None


@pytest.mark.skipif(sys.platform != "linux", reason="counts the descriptors in /proc")
def test_mapped_blocks_hold_no_file_descriptors(monkeypatch):
    monkeypatch.setattr(memory_budget, "limit", 1)
    store = BlockStore()
    stored_blocks = [store.store_block(np.full((4, 2), float(index))) for index in range(300)]
    descriptor_count = len(list(Path("/proc/self/fd").iterdir()))
    blocks = [np.asarray(stored_block) for stored_block in stored_blocks]
    assert len(list(Path("/proc/self/fd").iterdir())) <= descriptor_count
    assert [block[0, 0] for block in blocks] == list(range(300))
