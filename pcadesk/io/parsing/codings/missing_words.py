"""Words, such as Spectronaut's `Filtered`, that stand for a missing value."""

import pyarrow as pa
import pyarrow.compute as pc

from pcadesk.core.arrays import Bools
from pcadesk.core.data import arrow
from pcadesk.io.coding import TableCoding
from pcadesk.io.parsed_block import ParsedBlock
from pcadesk.io.parsing.codings.word_cells import rewrite_words


class MissingWords(TableCoding, frozen=True, tag="missing-words"):
    words: tuple[str, ...]  # in lowercase

    def apply_to_columns(self, blocks: list[ParsedBlock], column_mask: Bools) -> None:
        rewrite_words(blocks, column_mask, self._replace_words)

    def _replace_words(self, words: pa.Array) -> pa.Array:
        is_missing = pc.is_in(pc.utf8_lower(words), arrow.from_strings(self.words))
        return pc.if_else(is_missing, arrow.to_scalar("NA"), words)
