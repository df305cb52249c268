"""Numbers that are followed by a quality flag, such as `9.8 p`, `5.95*` or `3.1 (e)`."""

import re
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from pcadesk.core.arrays import Bools, Ints
from pcadesk.core.data import arrow
from pcadesk.io.coding import TableCoding
from pcadesk.io.parsed_block import ParsedBlock
from pcadesk.io.parsing.codings.word_cells import NUMBER_PATTERN, rewrite_words

_SYMBOLS = "*†‡§#!^ᵃᵇᶜᵈᵉᶠᵖ"
_FLAG_PATTERN = rf"[{_SYMBOLS}]+|[(\[][A-Za-z*]{{1,3}}[)\]]|[A-Za-z]{{1,3}}[-+*]?"
_UNIT_PATTERN = rf"\s*%|\s*\S+?(?=[\s{_SYMBOLS}(\[])"


class QualityFlags(TableCoding, frozen=True, tag="quality-flags"):
    flags: tuple[str, ...]
    decimal: Literal[".", ","] = "."

    def apply_to_columns(self, blocks: list[ParsedBlock], column_mask: Bools) -> None:
        rewrite_words(blocks, column_mask, self._strip_flags, self.decimal)

    def _strip_flags(self, words: pa.Array) -> pa.Array:
        numbers, suffixes, suffix_indices = split_suffixes(words)
        pairs = zip(suffixes, map(split_flag, suffixes), strict=True)
        remainders = arrow.from_strings([unit if flag in self.flags else suffix for suffix, (unit, flag) in pairs])
        stripped = pc.binary_join_element_wise(
            numbers, arrow.take_rows(remainders, suffix_indices), arrow.to_scalar("")
        )
        return pc.coalesce(stripped, words)


def split_suffixes(words: pa.Array) -> tuple[pa.Array, list[str], Ints]:
    """Return the number that starts each of `words` (null if none), the distinct suffixes, and each word's index."""
    parts = pc.extract_regex(words, rf"^(?P<number>{NUMBER_PATTERN})(?P<suffix>.{{1,20}})$")
    numbers, suffixes = parts.flatten()
    encoded = suffixes.fill_null(arrow.to_scalar("")).dictionary_encode()
    return numbers, encoded.dictionary.to_pylist(), arrow.to_numpy(encoded.indices)


def split_flag(suffix: str) -> tuple[str, str]:
    """Split the text after a number into a unit and what has the form of a flag. Either may be empty."""
    match = re.fullmatch(rf"({_UNIT_PATTERN})??\s*({_FLAG_PATTERN})", suffix)
    return (match[1] or "", match[2]) if match else (suffix, "")
