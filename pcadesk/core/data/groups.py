"""Grouping of rows by the values of a column."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from functools import cached_property

import numpy as np
import pyarrow.compute as pc
from msgspec import Struct

from pcadesk.core.arrays import Bools, Ints
from pcadesk.core.caching import cache_by_owner
from pcadesk.core.data import arrow
from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.data.table import Column, RoleReason, Table

MAX_GROUP_COUNT = 200
MAX_NUMERIC_GROUP_COUNT = 12  # a quantity with more distinct values is continuous
MISSING_GROUP_NAMES = {"", "NA", "N/A", "n/a", "NaN", "nan", "null", "#n/a", "?", "."}
_NUMBER_PATTERN = re.compile(r"[-+]?\d{1,15}([.,]\d+)?")
_ABBREVIATIONS = {"y": "yes", "n": "no"}
_GENOTYPE_PATTERN = re.compile(r"([a-z])([/|]?\1){1,2}", re.IGNORECASE)


class Groups(Struct, frozen=True, eq=False, dict=True):
    names: list[str]
    codes: Ints  # for each row, an index into `names`, or -1 if its value is missing

    @cached_property
    def sizes(self) -> Ints:
        """The number of rows with a missing value, followed by the row count of each group."""
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)

    def encode_rows(self, table: Table, rows: Ints | None = None) -> Ints:
        """Return the codes of `rows` of `table`, by default all. `table` may be a part of the grouped table."""
        codes = self.codes[table.row_offset : table.row_offset + table.row_count]
        return codes if rows is None else codes[rows]


class RemoteGroups(Struct, frozen=True, eq=False):
    """The groups of a column on a cluster, where each part encodes its own rows."""

    names: list[str]
    sizes: Ints  # as in Groups
    column_name: str
    spellings: arrow.StringArray  # the distinct cells
    spelling_codes: Ints

    def encode_rows(self, table: Table, rows: Ints | None = None) -> Ints:
        text = table.get_text(table.columns_by_name[self.column_name], rows)
        return self.spelling_codes[arrow.to_numpy(pc.index_in(text, self.spellings))]


GroupCoding = Groups | RemoteGroups


def get_group_coding(table: Table, column: Column) -> GroupCoding | None:
    """Like `get_groups`, for a table that may be on a cluster."""
    return _compute_remote_groups(table, column) if table.is_remote(column) else get_groups(table, column)


def get_groups(table: Table, column: Column) -> Groups | None:
    """Group the rows of `table` by `column`, or return None if it has too many distinct values. Cached."""
    cache = _get_group_cache(table.numbers)  # keyed by the matrix, which outlives a change of roles
    key = column.name, _get_max_group_count(table, column)
    if key not in cache or cache[key][0] is not column.text:
        is_variable = column.name in table.category_names
        cache[key] = (
            column.text,
            compute_levels(table, column) if is_variable else _compute_groups(table, column, key[1]),
        )
    return cache[key][1]


def compute_levels(table: Table, column: Column) -> Groups | None:
    """Group the rows by `column` as a categorical variable, or return None if it has over MAX_GROUP_COUNT levels.

    Words that were read as one number, such as `yes` and `Y`, are one level. A missing-value code is missing.
    """
    groups = _compute_groups(table, column, MAX_GROUP_COUNT, normalize_level_name)
    if not groups or not column.is_numeric or column.text is None:
        return groups
    values = np.full(len(groups.names) + 1, np.nan)
    values[groups.codes] = table.get_values(column)
    targets, first_codes = np.append(np.arange(len(groups.names)), -1), dict[float, int]()
    for code in np.argsort(-groups.sizes[1:], kind="stable").tolist():
        if np.isnan(values[code]):
            targets[code] = -1 if _NUMBER_PATTERN.fullmatch(groups.names[code]) else code
        elif groups.names[code].isalpha():
            targets[code] = first_codes.setdefault(values[code], code)
    kept_codes = np.unique(targets[targets >= 0])
    new_codes = np.where(targets >= 0, np.searchsorted(kept_codes, targets), -1)
    return Groups([groups.names[code] for code in kept_codes], new_codes[groups.codes])


def normalize_group_names(spellings: arrow.StringArray) -> arrow.StringArray:
    """Return keys that are equal for `Male`, `male ` and `MALE`, and for all Unicode forms and runs of spaces.

    Keys of up to three characters stay case-sensitive, since `Aa` and `aa` are different genotypes.
    """
    keys = pc.utf8_trim_whitespace(spellings)
    folded_keys = pc.ascii_lower(keys)
    if (is_irregular := arrow.match_pattern(keys, "[^ -~]|  ")).any():  # Arrow neither composes nor folds characters
        cells = list(map(_normalize_characters, arrow.take_rows(keys, is_irregular).to_pylist()))
        mask = arrow.from_numpy(is_irregular)
        keys = pc.replace_with_mask(keys, mask, arrow.from_strings(cells))
        folded_keys = pc.replace_with_mask(folded_keys, mask, arrow.from_strings([cell.casefold() for cell in cells]))
    return pc.if_else(arrow.from_numpy(arrow.to_numpy(pc.utf8_length(keys)) > 3), folded_keys, keys)


def match_group_name(keys: arrow.StringArray, name: str) -> Bools:
    """Return which of `keys`, from `normalize_group_names`, are the group `name`."""
    return arrow.to_numpy(pc.equal(keys, normalize_group_names(arrow.from_strings([name]))[0]))


def _normalize_characters(spelling: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", spelling).split())


def normalize_level_name(spelling: str) -> str:
    """Return a key that ignores padding, case and the format of a number, and is empty for a missing value.

    A genotype such as `Aa` keeps its case. `Y` and `N` are `yes` and `no`.
    """
    key = _normalize_characters(spelling)
    if _NUMBER_PATTERN.fullmatch(key):
        return f"{float(key.replace(',', '.')):.15g}"
    if key in MISSING_GROUP_NAMES or key.casefold() in MISSING_GROUP_NAMES:
        return ""
    return key if _GENOTYPE_PATTERN.fullmatch(key) else _ABBREVIATIONS.get(key.casefold(), key.casefold())


def _get_max_group_count(table: Table, column: Column) -> int:
    if column.reason is RoleReason.CONTINUOUS:
        return 0
    if column.is_numeric and column.reason is RoleReason.IDENTIFIER:  # it forms groups where its values repeat
        return min(max(table.row_count // 2, MAX_NUMERIC_GROUP_COUNT), MAX_GROUP_COUNT)
    return MAX_NUMERIC_GROUP_COUNT if column.is_quantity else MAX_GROUP_COUNT


@cache_by_owner
def _get_group_cache(_: ChunkedMatrix) -> dict[tuple[str, int], tuple[arrow.StringArray | None, Groups | None]]:
    return {}


def _compute_groups(
    table: Table, column: Column, max_count: int, normalize: Callable[[str], str] | None = None
) -> Groups | None:
    if not (encoded := _encode_cells(table, column, max_count)):
        return None
    spellings, indices = encoded
    names, codes = _group_spellings(spellings, np.bincount(indices), normalize)
    return Groups(names, codes[indices]) if len(names) <= max_count else None


@cache_by_owner
def _compute_remote_groups(table: Table, column: Column) -> RemoteGroups | None:
    max_count = _get_max_group_count(table, column)
    part_counts = table.parts.map_parts(_count_spellings, column.name, max_count)
    if None in part_counts or len(totals := sum(part_counts, Counter[str]())) > 2 * max_count:
        return None
    spellings, counts = arrow.from_strings(list(totals)), np.array(list(totals.values()))
    names, codes = _group_spellings(spellings, counts)
    sizes = np.bincount(codes + 1, counts, len(names) + 1).astype(np.intp)
    return RemoteGroups(names, sizes, column.name, spellings, codes) if len(names) <= max_count else None


def _count_spellings(part: Table, column_name: str, max_count: int) -> Counter[str] | None:
    if not (encoded := _encode_cells(part, part.columns_by_name[column_name], max_count)):
        return None
    return Counter(dict(zip(encoded[0].to_pylist(), np.bincount(encoded[1]).tolist(), strict=True)))


def _encode_cells(table: Table, column: Column, max_count: int) -> tuple[arrow.StringArray, Ints] | None:
    """Return the distinct cells and each row's index among them, or None if they far exceed `max_count`."""
    if column.text is None:
        values = table.get_values(column)
        if len(np.unique(values[:1000])) > max_count + 1:
            return None
    text = table.get_text(column)
    if len(pc.unique(text[:5000])) > 2 * max_count:
        return None
    encoded = text.dictionary_encode()
    return (encoded.dictionary, arrow.to_numpy(encoded.indices)) if len(encoded.dictionary) <= 2 * max_count else None


def _group_spellings(
    cells: arrow.StringArray, counts: Ints, normalize: Callable[[str], str] | None = None
) -> tuple[list[str], Ints]:
    """Return the names of the groups of the distinct `cells`, which occur `counts` times, and the code of each cell."""
    spellings = cells.to_pylist()
    keys = list(map(normalize, spellings)) if normalize else normalize_group_names(cells).to_pylist()
    # In ascending order, so that the most frequent spelling names its group.
    by_frequency = np.argsort(counts, kind="stable")
    names = {keys[index]: spellings[index].strip() for index in by_frequency if keys[index] not in MISSING_GROUP_NAMES}
    code_by_key = {key: code for code, key in enumerate(sorted(names, key=_build_natural_sort_key))}
    return [names[key] for key in code_by_key], np.array([code_by_key.get(key, -1) for key in keys])


def _build_natural_sort_key(key: str) -> list[float | str]:
    """Return a key that sorts `day 2` before `day 10`."""
    tokens = re.split(r"((?:^-)?\d+(?:\.\d+)?)", key.casefold())
    return [float(token) if index % 2 else token for index, token in enumerate(tokens)]
