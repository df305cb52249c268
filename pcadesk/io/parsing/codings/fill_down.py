"""A group name that is written once, above the empty cells of its block of rows."""

import numpy as np
import pyarrow as pa

from pcadesk.core.arrays import Bools
from pcadesk.core.data import arrow
from pcadesk.core.data.arrow import match_pattern
from pcadesk.io.cell_syntax import parse_cells_with_either_decimal
from pcadesk.io.coding import Coding
from pcadesk.io.parsed_block import ParsedBlock


class FillDown(Coding, frozen=True, tag="fill-down", omit_defaults=True):
    initial_text: str = ""  # for empty cells at the top of a part that is read alone: the last name of earlier parts

    def apply(self, blocks: list[ParsedBlock], index: int) -> None:
        last_text = arrow.from_strings([self.initial_text])
        last_value = parse_cells_with_either_decimal(last_text)[0]
        for block in blocks:
            text = block.get_text(index)
            # Entry 0 of the joined arrays is the last cell of the previous block.
            sources = np.maximum.accumulate(np.where(mask_filled_cells(text), np.arange(1, len(block) + 1), 0))
            block.texts[index] = arrow.take_rows(pa.concat_arrays([last_text, text]), sources)
            block.numbers[:, index] = values = np.concatenate([last_value, block.numbers[:, index]])[sources]
            block.missing_counts[index] = np.isnan(values).sum()
            last_text, last_value = block.texts[index][-1:], values[-1:]


def mask_filled_cells(text: pa.Array) -> Bools:
    return match_pattern(text, r"[^\s\pZ]")
