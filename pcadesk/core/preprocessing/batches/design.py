"""The columns that define the batches and the preserved design, and the coding of their cells."""

from collections.abc import Sequence

import numpy as np

from pcadesk.core.arrays import Ints
from pcadesk.core.data import arrow
from pcadesk.core.data.dates import parse_dates
from pcadesk.core.data.groups import MISSING_GROUP_NAMES, normalize_group_names, normalize_level_name
from pcadesk.core.data.table import Column, RoleReason, Table
from pcadesk.core.edits import Edit, assign
from pcadesk.core.settings import PreprocessingSettings

KEEP_BATCHES_EDIT = Edit("Keep the batch effect", assign(PreprocessingSettings, batch=None, preserve=()))


def is_covariate(column: Column) -> bool:
    """Whether a preserved `column` enters the model as a number, and not as groups."""
    return column.is_quantity and column.reason is not RoleReason.IDENTIFIER


def list_group_names(table: Table, column: Column, rows: Ints) -> dict[str, str]:
    """Return the first spelling of each group of `column` in `rows`, by its normalised name."""
    names: dict[str, str] = {}
    spellings = table.get_text(column, rows).unique()
    for key, spelling in zip(normalize_group_names(spellings).to_pylist(), spellings.to_pylist(), strict=True):
        if key not in MISSING_GROUP_NAMES:
            names.setdefault(key, spelling.strip())
    return names


def encode_groups(table: Table, column: Column, names: Sequence[str], rows: Ints | None = None) -> Ints:
    """Return the index in `names` of the cell of `column` in each of `rows`, or -1 if it is missing or unknown."""
    encoded = table.get_text(column, rows).dictionary_encode()
    codes = _match_keys(_list_group_keys(encoded.dictionary.to_pylist()), _list_group_keys(names))
    return codes[arrow.to_numpy(encoded.indices)]


def encode_new_groups(table: Table, column: Column, names: Sequence[str]) -> Ints:
    """Like `encode_groups` for another file, which may write a name in another case, number format or date format."""
    encoded = table.get_text(column).dictionary_encode()
    spellings = encoded.dictionary.to_pylist()
    codes = np.full(len(spellings), -1)
    for list_keys in (_list_group_keys, _list_level_keys, _list_date_keys):
        codes = np.where(codes < 0, _match_keys(list_keys(spellings), list_keys(names)), codes)
    return codes[arrow.to_numpy(encoded.indices)]


def _match_keys(keys: Sequence[object], known_keys: Sequence[object]) -> Ints:
    """Return the index of each of `keys` in `known_keys`, or -1 unless it is non-empty and occurs there once."""
    codes: dict[object, int] = {}
    for code, key in enumerate(known_keys):
        codes[key] = -1 if key in codes or not key else code
    return np.array([codes.get(key, -1) for key in keys], np.intp)


def _list_group_keys(spellings: Sequence[str]) -> Sequence[object]:
    return list(normalize_group_names(arrow.from_strings(spellings)).to_pylist())


def _list_level_keys(spellings: Sequence[str]) -> Sequence[object]:
    return list(map(normalize_level_name, spellings))


def _list_date_keys(spellings: Sequence[str]) -> Sequence[object]:
    """Return the time in seconds since 1970 of each of `spellings`, or NaN, which matches nothing."""
    if not (dates := parse_dates(arrow.from_strings(spellings))):
        return [None] * len(spellings)
    days, first_day = dates
    return list(np.round((days + np.datetime64(first_day).astype(int)) * 86400))
