"""Sentinel numbers, such as −999, that encode a missing value."""

import numpy as np

from pcadesk.core.arrays import Bools, Floats
from pcadesk.io.cell_syntax import mask_limits
from pcadesk.io.coding import Coding, TableCoding
from pcadesk.io.parsed_block import ParsedBlock

_FLOAT32_TOLERANCE = 2.0**-22  # relative; covers rounding to float32, and printing that with 8 digits
_MAX_EXACT_INTEGER = 1e15


class MissingCodes(Coding, frozen=True, tag="missing-codes"):
    codes: tuple[float, ...]

    def apply(self, blocks: list[ParsedBlock], index: int) -> None:
        for block in blocks:
            is_missing = np.isin(block.numbers[:, index], self.codes)
            block.numbers[is_missing, index] = np.nan
            block.missing_counts[index] += is_missing.sum()


class TableMissingCode(TableCoding, frozen=True, tag="table-missing-code"):
    """One code, also as float32 stores it. A limit, such as `>999`, is no code."""

    code: float

    def apply_to_columns(self, blocks: list[ParsedBlock], column_mask: Bools) -> None:
        for block in blocks:
            low, high = block.compute_bounds(column_mask)
            if not (is_in_range := column_mask & mask_code(np.clip(self.code, low, high), self.code)).any():
                continue
            numbers = block.numbers
            is_missing = mask_code(numbers, self.code) & is_in_range
            is_missing[:, block.text_columns] &= ~mask_limits(block.kinds)
            numbers[is_missing] = np.nan
            block.missing_counts[:] += is_missing.sum(axis=0)


def mask_code(values: Floats, code: float) -> Bools:
    """Return a mask of the `values` that are `code`. Unless `code` is an exact integer, float32 may have rounded it."""
    if code % 1 == 0 and abs(code) < _MAX_EXACT_INTEGER:
        return np.asarray(values == code)
    tolerance = abs(code) * _FLOAT32_TOLERANCE
    return (values >= code - tolerance) & (values <= code + tolerance)
