"""Cells that each end in the same unit, such as `6.92 mg/L`, or in significance letters, such as `5.2 ab`."""

from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pcadesk.io.cell_syntax import parse_cells
from pcadesk.io.coding import Coding
from pcadesk.io.parsed_block import ParsedBlock

SIGNIFICANCE_LETTERS = "a, b, c"  # the value of `unit` for the letters that mark significantly different means
SIGNIFICANCE_PATTERN = r"([.,]\d+)\s*(?:[a-h]{1,4}|[A-H]{1,4})\s*$"


class UnitSuffix(Coding, frozen=True, tag="unit-suffix"):
    unit: str
    decimal: Literal[".", ","] = "."

    def apply(self, blocks: list[ParsedBlock], index: int) -> None:
        values, kinds = parse_cells(cells := strip_unit(blocks, index, self.unit), self.decimal)
        start = 0
        for block in blocks:
            row_slice, start = slice(start, start + len(block)), start + len(block)
            block.numbers[:, index], block.missing_counts[index] = values[row_slice], np.isnan(values[row_slice]).sum()
            block.kinds[:, block.text_columns == index] = kinds[row_slice, None]
            block.stripped_texts[index] = cells[row_slice]


def strip_unit(blocks: list[ParsedBlock], index: int, unit: str) -> pa.Array:
    """Return the text of the column at `index`, without `unit`."""
    cells = pa.concat_arrays([block.get_stripped_text(index) for block in blocks])
    if unit == SIGNIFICANCE_LETTERS:
        return pc.replace_substring_regex(cells, SIGNIFICANCE_PATTERN, r"\1")
    cells = pc.utf8_rtrim_whitespace(cells)
    return pc.if_else(pc.ends_with(cells, unit), pc.utf8_slice_codeunits(cells, 0, -len(unit)), cells)
