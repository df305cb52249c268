"""The classes of the Braun-Blanquet scale of plant cover that are not numbers."""

import pyarrow as pa
import pyarrow.compute as pc

from pcadesk.core.arrays import Bools
from pcadesk.core.data import arrow
from pcadesk.io.coding import TableCoding
from pcadesk.io.parsed_block import ParsedBlock
from pcadesk.io.parsing.codings.word_cells import rewrite_words

COVER_CODES = {"r": "0.1", "+": "0.5", "2m": "2", "2a": "2", "2b": "2"}  # saved projects rely on these values


class CoverCodes(TableCoding, frozen=True, tag="cover-codes"):
    def apply_to_columns(self, blocks: list[ParsedBlock], column_mask: Bools) -> None:
        rewrite_words(blocks, column_mask, _replace_codes)


def _replace_codes(words: pa.Array) -> pa.Array:
    indices = pc.index_in(pc.utf8_lower(words), arrow.from_strings(list(COVER_CODES)))
    return pc.coalesce(arrow.from_strings(list(COVER_CODES.values())).take(indices), words)
