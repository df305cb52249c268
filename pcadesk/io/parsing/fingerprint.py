"""A digest of a parsed table, which detects whether its file has changed."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from pcadesk.core.arrays import Floats
from pcadesk.core.caching import cache_by_owner
from pcadesk.core.data.arrow import get_offsets
from pcadesk.io.parsed_table import ParsedTable

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_SLICE_CELL_COUNT = 1 << 17  # the temporary arrays of a slice of columns stay in the CPU cache


@cache_by_owner
def compute_fingerprint(table: ParsedTable) -> str:
    """Return the SHA-256 digest of the column names, the numeric columns' values and words, and the others' text.

    Saved files store the digest, so the algorithm must never change.
    Each numeric column enters as a sum of its bits, weighted by row, modulo 2⁶⁴. That is independent of the block size
    and several times faster than hashing the bytes. The sum detects edits, but is not cryptographically secure.
    """
    if table.remote_fingerprint:
        return table.remote_fingerprint
    numeric_columns = [column for column in table.columns if column.is_numeric]
    has_missing = any(column.missing_count for column in numeric_columns)

    def sum_block(block: Floats, row_slice: slice) -> NDArray[np.uint64]:
        row_numbers = np.arange(row_slice.start + 1, row_slice.stop + 1, dtype=np.uint64)
        weights = _mix_bits(row_numbers * _GOLDEN_RATIO) * _GOLDEN_RATIO
        weights, width = _mix_bits(weights) | np.uint64(1), max(_SLICE_CELL_COUNT // max(len(block), 1), 1)
        slices = (block[:, start : start + width] for start in range(0, block.shape[1], width))
        return np.concatenate([np.einsum("ij,i->j", mix_float_bits(item, has_missing), weights) for item in slices])

    digest = hashlib.sha256("\0".join(column.name for column in table.columns).encode(errors="replace"))
    digest.update(str(table.numbers.row_count).encode())
    if numeric_columns:
        numbers = table.numbers.select_columns(np.array([column.index for column in numeric_columns]))
        digest.update(np.sum(list(numbers.map_blocks(sum_block, "Checking the table")), axis=0).astype("<u8"))
    digest.update(
        "\0".join(word for column in numeric_columns for word in column.example_words).encode(errors="replace")
    )
    for column in table.columns:
        if column.text is not None and not column.is_numeric:
            offsets, data_buffer = get_offsets(column.text), column.text.buffers()[2]
            digest.update(np.diff(offsets).astype("<i4"))
            digest.update(memoryview(data_buffer or b"")[offsets[0] : offsets[-1]])
    return digest.hexdigest()


def mix_float_bits(block: Floats, has_missing: bool) -> NDArray[np.uint64]:
    """Return the bits of each value, prepared for a weighted sum. Every NaN gives the same bits."""
    return _mix_bits((np.where(np.isnan(block), np.inf, block) if has_missing else block).view(np.uint64))


def _mix_bits(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """XOR the high 32 bits into the low 32 bits, which are zero in the floats of round numbers."""
    mixed = bits >> np.uint64(32)
    mixed ^= bits
    return mixed
