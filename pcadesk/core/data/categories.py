"""Categorical variables: annotations that are analysed through one indicator column for each of their levels."""

from collections.abc import Iterable, Mapping, Sequence
from copy import replace
from itertools import chain, groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from pcadesk.core.arrays import Floats, Ints
from pcadesk.core.data import arrow
from pcadesk.core.data.chunked_matrix import ChunkedMatrix, compute_block_height
from pcadesk.core.data.groups import MAX_GROUP_COUNT, Groups, normalize_level_name
from pcadesk.core.data.storage import BlockStore, StoredBlock, get_memory_order
from pcadesk.core.data.table import Column, Level, Role, RoleReason, Table, make_unique_names
from pcadesk.core.parallel import map_with_progress

_MAX_LEVELS_PER_VALUE = 0.8  # above this ratio of levels to non-missing cells, a column identifies its rows
_MAX_LEVELS_PER_SUGGESTED_VALUE = 0.5
_MAX_SUGGESTED_LEVEL_COUNT = 50
_SCREENED_ROW_COUNT = 2000


def is_categorical(column: Column) -> bool:
    """Whether `column` is an annotation that is text, or numbers that stand for categories."""
    return column.role in (Role.ANNOTATION, Role.LABEL) and (
        not column.is_numeric or column.reason is RoleReason.CATEGORY
    )


def is_identifier(groups: Groups | None) -> bool:
    """Whether a column whose `compute_levels` is `groups` has too many levels to be a variable."""
    return groups is None or len(groups.names) > max(_MAX_LEVELS_PER_VALUE * int(groups.sizes[1:].sum()), 2)


def has_repeated_levels(table: Table, column: Column) -> bool:
    """Whether the first rows of `column` have a few levels that recur, so that it can be suggested as a variable."""
    text = table.get_text(column, np.arange(min(table.row_count, _SCREENED_ROW_COUNT)))
    if len(counts := pc.value_counts(text)) > MAX_GROUP_COUNT:
        return False
    keys = [normalize_level_name(spelling) for spelling in counts.field("values").to_pylist()]
    value_count = sum(count for key, count in zip(keys, counts.field("counts").to_pylist(), strict=True) if key)
    max_level_count = min(max(_MAX_LEVELS_PER_SUGGESTED_VALUE * value_count, 2), _MAX_SUGGESTED_LEVEL_COUNT)
    return 2 <= len(set(keys) - {""}) <= max_level_count and value_count >= len(text) / 2


def list_levels(table: Table, column: Column, groups: Groups) -> list[Level]:
    """Return a Level for each of `groups`, which are the levels of `column`."""
    values = np.full(len(groups.names) + 1, np.nan)
    if column.is_numeric:
        values[groups.codes] = table.get_values(column)
    return [
        Level(column.name, name, None if np.isnan(value) else value)
        for name, value in zip(groups.names, values.tolist(), strict=False)
    ]


def match_levels(table: Table, column: Column, levels: Sequence[Level]) -> tuple[Ints, list[str]]:
    """Return each row's index in `levels` or -1, and the distinct cells of `column` that are no level and not missing.

    A cell matches by its text, or else by the number that it was read as.
    """
    encoded = table.get_text(column).dictionary_encode()
    spellings, indices = encoded.dictionary.to_pylist(), arrow.to_numpy(encoded.indices)
    values = np.full(len(spellings), np.nan)
    if column.is_numeric:
        values[indices] = table.get_values(column)
    code_by_key: dict[str | float | None, int] = {level.value: code for code, level in enumerate(levels)}
    code_by_key |= {normalize_level_name(level.name): code for code, level in enumerate(levels)}
    keys = list(map(normalize_level_name, spellings))
    codes = [code_by_key.get(key, code_by_key.get(value, -1)) for key, value in zip(keys, values.tolist(), strict=True)]
    unknown = {key: text.strip() for key, text, code in zip(keys, spellings, codes, strict=True) if key and code < 0}
    return np.array(codes, np.intp)[indices], list(unknown.values())


def append_indicators(table: Table, variables: Sequence[tuple[Sequence[Level], Ints]]) -> Table:
    """Return `table` with an indicator for each level of `variables`, after the other columns of its `numbers`.

    Each variable is its levels, and each row's index in those. An index of -1 gives NaN in all its indicators.
    """
    old_count, levels = table.numbers.column_count, [*chain.from_iterable(levels for levels, _ in variables)]
    column_count = old_count + len(levels)
    block_height, store = compute_block_height(column_count), BlockStore()

    def build_block(start: int) -> StoredBlock:
        rows = np.arange(start, min(start + block_height, table.row_count))
        block: Floats = np.zeros((len(rows), column_count), order=get_memory_order(column_count))
        block[:, :old_count], offset = table.numbers.take_rows(rows), old_count
        for variable_levels, codes in variables:
            indicators, block_codes = block[:, offset : offset + len(variable_levels)], codes[start : rows[-1] + 1]
            indicators[np.arange(len(rows)), block_codes] = 1
            indicators[block_codes < 0] = np.nan
            offset += len(variable_levels)
        return store.store_block(block)

    blocks = map_with_progress(build_block, range(0, table.row_count, block_height), "Coding the categories")
    names = make_unique_names([f"{level.variable}={level.name}" for level in levels], list(table.columns_by_name))
    missing_counts = {levels[0].variable: int(np.count_nonzero(codes < 0)) for levels, codes in variables}
    indicators = tuple(
        Column(name, Role.VARIABLE, index, missing_count=missing_counts[level.variable], level=level)
        for index, (name, level) in enumerate(zip(names, levels, strict=True), old_count)
    )
    annotations = {
        heading: pa.concat_arrays([cells, arrow.from_strings([""] * (column_count - len(cells)))])
        for heading, cells in table.variable_annotations.items()
    }
    return replace(table, numbers=ChunkedMatrix(list(blocks)), indicators=indicators, variable_annotations=annotations)


def group_indicators(columns: Iterable[Column]) -> Mapping[str, list[int]]:
    """Return the positions in `columns` of the indicators of each categorical variable, by its name."""
    levels = [(column.level.variable, position) for position, column in enumerate(columns) if column.level]
    return {name: [position for _, position in run] for name, run in groupby(levels, key=lambda item: item[0])}


def merge_indicators(columns: Sequence[Column]) -> list[Column]:
    """Return `columns` with one for each categorical variable: its first indicator, under the variable's name."""
    firsts = (
        structs.replace(columns[positions[0]], name=name) for name, positions in group_indicators(columns).items()
    )
    return [*(column for column in columns if not column.level), *firsts]
