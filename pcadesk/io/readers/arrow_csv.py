"""The fast path for delimited text: Arrow parses a chunk whose lines all have the same number of cells."""

import re
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from pcadesk.core.arrays import Ints
from pcadesk.core.data import arrow
from pcadesk.core.data.arrow import match_pattern
from pcadesk.core.data.storage import MIN_WIDE_COLUMN_COUNT, get_memory_order
from pcadesk.io.cell_syntax import MISSING_TOKENS
from pcadesk.io.grid import BodyOptions, CellBlock, allocate_block

_Bytes: TypeAlias = NDArray[np.uint8]

_SLICE_BYTES = 1 << 19  # Arrow and numpy are faster on text that fits in the CPU cache
_LINE_FEED = ord("\n")


class ArrowParser:
    """Parses chunks of UTF-8 text. `text_columns` are read as text, and the others as numbers if possible."""

    def __init__(self, delimiter: str, body: BodyOptions, text_columns: frozenset[int]) -> None:
        self.delimiter, self.body, self.text_columns = delimiter, body, text_columns

    def parse_chunk(self, chunk: bytes) -> CellBlock | None:
        """Return None if a line of `chunk` has the wrong number of cells or may be blank."""
        column_count = self.body.column_count
        is_wide_and_numeric = column_count >= MIN_WIDE_COLUMN_COUNT and len(self.text_columns) < column_count / 20
        cells = self._parse_as_one_column(chunk) if is_wide_and_numeric else None
        cells = cells or self._parse_by_column(chunk)
        return None if cells is None or _has_possible_blank_row(cells) else cells

    def _read_csv(self, data: bytes | memoryview, types: list[pa.DataType], keep_empty_lines: bool = False) -> pa.Table:
        names = [str(index) for index in range(len(types))]
        is_single_block = len(types) >= MIN_WIDE_COLUMN_COUNT or (isinstance(data, bytes) and b'"' in data)
        # Arrow rebuilds its index of these tokens for each column, which is slow for a wide table.
        missing_tokens = MISSING_TOKENS if len(types) < MIN_WIDE_COLUMN_COUNT else MISSING_TOKENS[:1]
        block_size = len(data) + 1 if is_single_block else _SLICE_BYTES
        return pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=block_size),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter, newlines_in_values=is_single_block, ignore_empty_lines=not keep_empty_lines
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict(zip(names, types, strict=True)),
                null_values=["", *missing_tokens],
                decimal_point=self.body.decimal,
            ),
        )

    def _parse_by_column(self, chunk: bytes) -> CellBlock | None:
        """Retry with a column as text if it fails to convert to float. On the third failure, read all as text."""
        text_columns, all_columns = self.text_columns, range(self.body.column_count)
        text_type, number_type = pa.string(), pa.float64()
        while True:
            types = [text_type if index in text_columns else number_type for index in all_columns]
            try:
                table = self._read_csv(chunk, types)
                break
            except pa.ArrowInvalid as error:
                if not (match := re.match(r"In CSV column #(\d+):.* to double", str(error))):
                    return None
                failure_count = len(text_columns) - len(self.text_columns) + 1
                text_columns = text_columns | {int(match[1])} if failure_count < 3 else frozenset(all_columns)
        if table.num_rows and (number_columns := set(all_columns) - text_columns):
            # The tensor becomes the block without a copy. A numeric column is the placeholder for each text column.
            placeholder = min(number_columns)
            numeric = table.select([placeholder if index in text_columns else index for index in all_columns])
            is_row_major = get_memory_order(table.num_columns) == "C"
            numbers = numeric.to_tensor(null_to_nan=True, row_major=is_row_major).to_numpy()
        else:
            numbers = allocate_block(*table.shape)
        texts = {index: arrow.combine_chunks(table.column(index)) for index in sorted(text_columns)}
        return CellBlock.from_columns(numbers, texts)

    def _parse_as_one_column(self, chunk: bytes) -> CellBlock | None:
        """Parse a wide chunk with each cell on its own line, which avoids Arrow's overhead per column.

        The cells of `text_columns` are extracted first, and overwritten with zeros.
        """
        column_count, text_columns = self.body.column_count, np.array(sorted(self.text_columns), np.intp)
        chunk = chunk if chunk.endswith(b"\n") else chunk + b"\n"
        data = np.frombuffer(chunk, np.uint8)
        buffer, cell_ends, line_count = _split_into_lines(data, ord(self.delimiter))
        first_cells = np.arange(0, cell_count := line_count * column_count, column_count)  # of each line
        if (
            len(cell_ends) != cell_count
            or (data[cell_ends.find_offsets(first_cells + column_count - 1)] != _LINE_FEED).any()
        ):
            return None
        text_indices, text_cells = np.add.outer(text_columns, first_cells).ravel(), []
        starts = np.where(text_indices, cell_ends.find_offsets(np.maximum(text_indices - 1, 0)) + 1, 0)
        for start, end in zip(starts.tolist(), cell_ends.find_offsets(text_indices).tolist(), strict=True):
            text_cells.append(cell := chunk[start:end].removesuffix(b"\r"))
            buffer[start : start + len(cell)] = ord("0")
        try:
            if text_cells:
                text_table = self._read_csv(b"\n".join([*text_cells, b""]), [pa.string()], keep_empty_lines=True)
                text = arrow.combine_chunks(text_table.column(0))
            else:
                text = arrow.from_strings([])
            values = self._read_csv(buffer.data, [pa.float64()], keep_empty_lines=True)
        except pa.ArrowInvalid:
            return None
        if len(values) != cell_count or len(text) != len(text_cells):  # a quoted cell contains a delimiter
            return None
        numbers = values.to_tensor(null_to_nan=True, row_major=False).to_numpy()
        return CellBlock(numbers.reshape(-1, column_count), text_columns, text)


def _split_into_lines(data: _Bytes, delimiter: int) -> tuple[_Bytes, _OffsetIndex, int]:
    """Return `data` with a line feed for each delimiter, the index of all its line feeds, and its former line count."""
    buffer, packed_masks, line_count = np.empty_like(data), [], 0
    for start in range(0, len(data), _SLICE_BYTES):
        source, target = data[start : start + _SLICE_BYTES], buffer[start : start + _SLICE_BYTES]
        line_count += int(np.count_nonzero(source == _LINE_FEED))
        np.equal(source, delimiter, out=target.view(bool))
        target *= delimiter ^ _LINE_FEED
        target ^= source  # ten times as fast as assignment through a mask
        packed_masks.append(np.packbits(target == _LINE_FEED))
    return buffer, _OffsetIndex(np.concatenate(packed_masks)), line_count


class _OffsetIndex:
    """Finds the offsets of a few true entries of a mask by their rank, without listing all as `flatnonzero` does."""

    def __init__(self, packed: _Bytes) -> None:
        self._words = np.pad(packed, (0, -len(packed) % 8)).view(np.uint64)
        self._counts = np.bitwise_count(self._words)
        self._cumulative_counts = self._counts.cumsum(dtype=np.intp)

    def __len__(self) -> int:
        return int(self._cumulative_counts[-1])

    def find_offsets(self, ranks: Ints) -> Ints:
        """Return `flatnonzero(mask)[ranks]`, for `ranks` from 0 to `len(self) - 1`."""
        word_indices = np.searchsorted(self._cumulative_counts, ranks, "right")
        bit_offsets = np.flatnonzero(np.unpackbits(self._words[word_indices].view(np.uint8)).view(bool))
        remaining_counts = self._cumulative_counts[word_indices] - ranks  # from each rank to the end of its word
        return 64 * word_indices + bit_offsets[self._counts[word_indices].cumsum(dtype=np.intp) - remaining_counts] % 64


def _has_possible_blank_row(cells: CellBlock) -> bool:
    """Return whether a row has only NaN and blank text. It may be blank or a row of `NA`, which parse identically."""
    candidate_rows, is_number_column = np.arange(len(cells.numbers)), np.ones(cells.numbers.shape[1], bool)
    is_number_column[cells.text_columns] = False
    for index in np.flatnonzero(is_number_column):
        if not (candidate_rows := candidate_rows[np.isnan(cells.numbers[candidate_rows, index])]).size:
            return False
    for position in range(len(cells.text_columns)):
        text = arrow.take_rows(cells.text, position * len(cells.numbers) + candidate_rows)
        if not (candidate_rows := candidate_rows[match_pattern(text, r"^\s*$")]).size:
            return False
    return True
