"""Cells above a limit, such as `>2400`, whose value is that limit."""

from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from pcadesk.core.arrays import Bools
from pcadesk.io.cell_syntax import CellKind
from pcadesk.io.coding import TableCoding
from pcadesk.io.parsed_block import ParsedBlock
from pcadesk.io.parsing.codings.word_cells import rewrite_words

ABOVE_LIMIT_PATTERN = r"^(?:>=?|[≥＞≧])[\s\pZ]*([-+−$€£¥.,]*\pN)"


class AboveLimit(TableCoding, frozen=True, tag="above-limit"):
    decimal: Literal[".", ","] = "."

    def apply_to_columns(self, blocks: list[ParsedBlock], column_mask: Bools) -> None:
        rewrite_words(blocks, column_mask, strip_limit_sign, self.decimal, CellKind.ABOVE_LIMIT)


def strip_limit_sign(words: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(words, ABOVE_LIMIT_PATTERN, r"\1")
