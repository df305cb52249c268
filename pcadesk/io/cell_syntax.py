"""Parse text cells into numbers, missing values, detection limits and words."""

import re
import unicodedata
from enum import IntEnum
from functools import cache
from string import ascii_letters
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pcadesk.core.arrays import Bools, Floats
from pcadesk.core.data import arrow
from pcadesk.core.data.arrow import match_pattern

KindArray: TypeAlias = NDArray[np.uint8]  # of CellKind values


class CellKind(IntEnum):
    """The syntactic class of a cell. Callers compare by order: kinds above MISSING have content."""

    EMPTY = 0
    MISSING = 1  # a missing-value token, such as `NA`, or an infinite number
    NUMBER = 2
    BELOW_LIMIT = 3  # such as `<0.5`; the value is the limit, or NaN if the cell states none
    WORD = 4  # any other text
    ABOVE_LIMIT = 5  # such as `>2400`, once a coding has decoded that word; the value is the limit


MISSING_TOKENS = [
    *("NA", "N/A", "N.A.", "n/a", "<NA>", "NaN", "nan", "-nan", "NULL", "null", "None", "nil", "missing", "nd", "n.d."),
    *("?", ".", "..", "-", "--", "---", "–", "—", "−", "inf", "-inf", "+inf", "infinity", "-infinity", "∞", "-∞"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#NV", "#WERT!", "#SPILL!", "#CALC!"),
]
_MISSING_PATTERN = "|".join(map(re.escape, MISSING_TOKENS)) + r"|#{2,}|Err:\d+"
_UNSTATED_LIMIT_PATTERN = (
    r"<=?\s*(?:[a-z]\.?){1,4}|b\.?d\.?(?:l\.?)?|blq|bloq|below (?:detection(?: limit)?|lod|loq|dl)"
)
# By first byte, whether a cell is certainly a word: no missing-value token or limit starts with that letter.
_TOKEN_INITIALS = {token[0].lower() for token in [*MISSING_TOKENS, "below", "Err"]}
_IS_WORD_INITIAL = np.array(
    [character in ascii_letters and character.lower() not in _TOKEN_INITIALS for character in map(chr, range(256))]
)
UNIT_SYMBOLS = "%$€£¥"  # a formatted number may have one, which does not change its value
_COMMON_FLAG_PATTERN = r"(?:\*+| [bdefiprsu]{2,3}| [beiprsuJU]| UJ| \([a-z]\))\s*$"
_SPACE = r"[\s\pZ]*"


@cache
def _build_number_patterns(decimal: str) -> tuple[str, str]:
    """Return the patterns of a plain number and of a formatted one (digit groups, currency, percent sign, `<`)."""
    mark, group_separator = re.escape(decimal), rf"[{',' if decimal == '.' else '.'}\pZ'’]"
    digits = rf"\d+(?:{mark}\d*)?|{mark}\d+"
    thousands, indian_groups = rf"(?:{group_separator}\d{{3}})+", rf"(?:{group_separator}\d\d)+{group_separator}\d{{3}}"
    grouped_digits = rf"[1-9]\d{{0,2}}(?:{thousands}|{indian_groups})(?:{mark}\d*)?"
    currency = f"{_SPACE}[$€£¥]?{_SPACE}"
    return (
        rf"^[-+]?(?:{digits})(?:[eE][-+]?\d+)?$",
        rf"^(?:(?:<=?|≤){_SPACE})?(?:[-+−–]{currency}|{currency}[-+−–]?)(?:{digits}|{grouped_digits})"
        rf"(?:[eE][-+−]?\d+|[dD][-+]\d+)?{_SPACE}[{UNIT_SYMBOLS}]?$",
    )


def parse_cells(text: pa.Array, decimal: str) -> tuple[Floats, KindArray]:
    """Return the value and the CellKind of each cell in `text`, given the decimal mark. A null cell is EMPTY."""
    plain_pattern, formatted_pattern = _build_number_patterns(decimal)
    values, kinds = np.full(len(text), np.nan), np.full(len(text), CellKind.WORD, np.uint8)
    kinds[arrow.to_numpy(text.is_null())] = CellKind.EMPTY

    # Each step narrows `indices` and `text` to the cells that are still unclassified.
    # The class omits the common alphabets, with which no number starts. `\PL` would take 2 ms to compile on each call.
    number_start = r"[^A-Za-z\x{c0}-\x{167f}\x{3040}-\x{d7ff}]"
    candidate_pattern = rf"^(?:{number_start}|$|(?i:{_MISSING_PATTERN}|{_UNSTATED_LIMIT_PATTERN}){_SPACE}$)"
    indices = np.flatnonzero(~_IS_WORD_INITIAL[arrow.get_first_bytes(text)])
    text = text if len(indices) == len(text) else arrow.take_rows(text, indices)
    indices = indices[is_candidate := match_pattern(text, candidate_pattern)]
    if not len(indices):
        return values, kinds
    text = pc.utf8_trim_whitespace(text if len(indices) == len(text) else arrow.take_rows(text, is_candidate))
    is_plain = match_pattern(text, plain_pattern)
    values[indices[is_plain]] = _cast_to_floats(arrow.take_rows(text, is_plain), decimal)
    kinds[indices[is_plain]] = CellKind.NUMBER
    indices, text = indices[~is_plain], arrow.take_rows(text, ~is_plain)
    if len(indices):
        for pattern, kind in (
            (_UNSTATED_LIMIT_PATTERN, CellKind.BELOW_LIMIT),
            (_MISSING_PATTERN, CellKind.MISSING),
            ("", CellKind.EMPTY),
        ):
            kinds[indices[match_pattern(text, f"(?i)^(?:{pattern})$")]] = kind
        text = _normalize_notation(text)
        is_formatted = match_pattern(text, formatted_pattern)
        indices, text = indices[is_formatted], arrow.take_rows(text, is_formatted)
        kinds[indices] = np.where(match_pattern(text, "^[<≤]"), CellKind.BELOW_LIMIT, CellKind.NUMBER)
        for pattern, replacement in (("[−–]", "-"), ("[dD]", "e"), (rf"[^-\deE{decimal}]", "")):
            text = pc.replace_substring_regex(text, pattern, replacement)
        values[indices] = _cast_to_floats(text, decimal)
    is_infinite = np.isinf(values)
    values[is_infinite], kinds[is_infinite] = np.nan, CellKind.MISSING
    return values, kinds


def _normalize_notation(text: pa.Array) -> pa.Array:
    """Convert full-width characters to ASCII, `1.5 ± 0.2` to `1.5`, and `(1.5)` and `1.5-` to `-1.5`."""
    if match_pattern(text, "[０-９]").any():
        for character in "０１２３４５６７８９．，－＋％＜":
            text = pc.replace_substring(text, character, unicodedata.normalize("NFKC", character))
    text = pc.replace_substring_regex(text, r"(\d)\s*(?:±|\+/-)\s*[\d.,]+$", r"\1")
    return pc.replace_substring_regex(text, r"^(?:\(\s*([$€£¥]?[\d.,\pZ]+%?)\)|([\d.,\pZ]*\d)-)$", r"-\1\2")


def parse_cells_with_either_decimal(text: pa.Array) -> tuple[Floats, KindArray]:
    """Like `parse_cells`, for an unknown decimal mark: try a point for each cell, and then a comma."""
    values, kinds = parse_cells(text, ".")
    is_word = kinds == CellKind.WORD
    values[is_word], kinds[is_word] = parse_cells(arrow.take_rows(text, is_word), ",")
    return values, kinds


def parse_annotated_cells(text: pa.Array) -> tuple[Floats, KindArray]:
    """Like `parse_cells_with_either_decimal`, but `>2400` and `9.8 p` are numbers, and `:` and `Filtered` missing.

    This is for telling data from headings before the cell rules have run, so it knows only the commonest notations.
    """
    values, kinds = parse_cells_with_either_decimal(text)
    words = arrow.take_rows(text, indices := np.flatnonzero(kinds == CellKind.WORD))
    is_annotated = match_pattern(words, rf"^\s*(?:[>≥]|[-+<]?\d[\d.,]*{_COMMON_FLAG_PATTERN}|:|Filtered$)")
    if is_annotated.any():
        words = pc.replace_substring_regex(
            arrow.take_rows(words, is_annotated), r"^\s*(?:: ?[a-z]{0,3}|Filtered)\s*$", "NA"
        )
        words = pc.replace_substring_regex(words, rf"^\s*[>≥]=?|{_COMMON_FLAG_PATTERN}", "")
        values[indices[is_annotated]], kinds[indices[is_annotated]] = parse_cells_with_either_decimal(words)
    return values, kinds


def mask_limits(kinds: KindArray) -> Bools:
    """Return a mask of the cells whose value is a limit, and so no measurement."""
    return np.asarray((kinds == CellKind.BELOW_LIMIT) | (kinds == CellKind.ABOVE_LIMIT))


def _cast_to_floats(text: pa.Array, decimal: str) -> Floats:
    return arrow.to_numpy((text if decimal == "." else pc.replace_substring(text, ",", ".")).cast(pa.float64()))


@np.errstate(over="ignore")  # a bound that overflows still compares rightly
def find_false_thousands(text: pa.Array, values: Floats, decimal: str) -> Bools:
    """Return a mask of the cells whose apparent thousands separator is probably the other decimal mark.

    An example is `19.125` among `20,5` and `21,3`: such cells are rare in their column, and about 1,000 times too
    large. `values` and the mask have shape (rows, columns). `text` holds the same cells in column-major order.
    """
    other_mark = "," if decimal == "." else "."
    if text.buffers()[2] is None or other_mark.encode() not in text.buffers()[2].to_pybytes():
        return np.zeros(values.shape, bool)
    is_grouped = match_pattern(text, rf"^\s*-?[1-9]\d{{0,2}}[{other_mark}]\d{{3}}\s*$").reshape(values.shape[::-1]).T
    magnitudes = np.where(is_grouped, np.nan, np.abs(values))
    maxima, minima = np.fmax.reduce(magnitudes, initial=np.nan), np.fmin.reduce(magnitudes, initial=np.nan)
    is_rare = 2 * is_grouped.sum(axis=0) < np.isfinite(magnitudes).sum(axis=0)
    return (
        is_grouped
        & is_rare
        & (np.abs(values) > 100 * maxima)
        & (np.abs(values) > 500 * minima)
        & (np.abs(values) < 2000 * maxima)
    )
