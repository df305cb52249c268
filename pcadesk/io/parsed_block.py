"""A block of rows whose text cells have been parsed."""

from collections.abc import Sequence
from copy import replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from pcadesk.core.arrays import NO_ROWS, Bools, Floats, Ints
from pcadesk.core.data import arrow
from pcadesk.core.data.storage import BlockStore, StoredBlock, get_memory_order
from pcadesk.io.cell_syntax import UNIT_SYMBOLS, CellKind, KindArray, find_false_thousands, mask_limits, parse_cells
from pcadesk.io.grid import CellBlock


class ParsedBlock(Struct, frozen=True, eq=False, dict=True):
    """The values of a block of rows, with the kind and the text of the cells that the reader returned as text."""

    stored_block: StoredBlock  # shape (rows, all columns), in memory or on disk
    text_columns: Ints  # the indices of the columns that the reader returned as text
    kinds: KindArray  # shape (rows, len(text_columns))
    texts: dict[int, pa.Array]  # by column index; null for a cell that the file stores as a number
    missing_counts: Ints  # the number of NaN values in each column
    bounds: Floats  # shape (2, all columns): a lower and an upper bound, which may be loose after rows are dropped
    comment_lines: Sequence[int]  # the numbers of the lines that were skipped as comments
    # Like `texts`, for the columns from which a coding has removed its notation. The next coding continues from these.
    stripped_texts: dict[int, pa.Array] = {}

    @classmethod
    def from_cells(
        cls, cells: CellBlock, decimal: str, verbatim_columns: frozenset[int] | None, store: BlockStore
    ) -> ParsedBlock:
        """Parse `cells.text` into `cells.numbers`, and put that array in `store`.

        Text is retained for `verbatim_columns` (all columns if None), and for columns with a word, a detection limit or
        one of UNIT_SYMBOLS.
        """
        numbers, text_columns, row_count = cells.numbers, cells.text_columns, len(cells.numbers)
        text_shape = len(text_columns), row_count
        values, kinds = parse_cells(cells.text, decimal)
        values, kinds = values.reshape(text_shape).T, kinds.reshape(text_shape).T
        is_ambiguous = find_false_thousands(cells.text, values, decimal)
        values[is_ambiguous], kinds[is_ambiguous] = np.nan, CellKind.WORD
        if cells.text.null_count:
            is_stored_number = arrow.to_numpy(cells.text.is_null()).reshape(text_shape).T
            values[is_stored_number], kinds[is_stored_number] = (
                numbers[:, text_columns][is_stored_number],
                CellKind.NUMBER,
            )
        numbers[:, text_columns] = values

        # min and max propagate NaN, so the bounds identify the columns that need a second pass.
        bounds = np.array([numbers.min(axis=0, initial=np.inf), numbers.max(axis=0, initial=-np.inf)])
        incomplete_columns = np.flatnonzero(~np.isfinite(bounds).all(axis=0))
        if np.isinf(incomplete := numbers[:, incomplete_columns]).any():
            numbers[:, incomplete_columns] = incomplete = np.where(np.isinf(incomplete), np.nan, incomplete)
        missing_counts = np.zeros(numbers.shape[1], np.intp)
        missing_counts[incomplete_columns] = np.isnan(incomplete).sum(axis=0)
        bounds[:, incomplete_columns] = [ufunc.reduce(incomplete, initial=np.nan) for ufunc in (np.fmin, np.fmax)]

        needs_text = kinds.max(axis=0, initial=0) > CellKind.NUMBER
        if verbatim_columns is not None and not (needs_text | np.isin(text_columns, list(verbatim_columns))).all():
            needs_text |= arrow.match_pattern(cells.text, f"[{UNIT_SYMBOLS}]").reshape(text_shape).any(axis=1)
        texts = {  # concat_arrays copies the slice, so that the rest of `cells.text` can be freed
            column_index: pa.concat_arrays([cells.text.slice(position * row_count, row_count)])
            for position, column_index in enumerate(text_columns.tolist())
            if verbatim_columns is None or column_index in verbatim_columns or needs_text[position]
        }
        return cls(store.store_block(numbers), text_columns, kinds, texts, missing_counts, bounds, cells.comment_lines)

    @property
    def numbers(self) -> Floats:
        """The values: NaN for a missing value or a word, and the limit for a cell such as `<0.5`."""
        return np.asarray(self.stored_block)

    @cached_property
    def _text_positions(self) -> Ints:
        """The position of each column in `text_columns`, or -1."""
        positions = np.full_like(self.missing_counts, -1)
        positions[self.text_columns] = np.arange(len(self.text_columns))
        return positions

    def __len__(self) -> int:
        return self.stored_block.shape[0]

    def select_rows(self, row_mask: Bools) -> ParsedBlock:
        if row_mask.all():
            return self
        return replace(
            self,
            stored_block=np.array(self.numbers[row_mask], order=get_memory_order(len(self.missing_counts))),
            kinds=self.kinds[row_mask],
            texts={column_index: arrow.take_rows(text, row_mask) for column_index, text in self.texts.items()},
            missing_counts=self.missing_counts - np.isnan(self.numbers[~row_mask]).sum(axis=0),
        )

    def count_cells(self, kind: CellKind) -> Ints:
        """Return the number of cells of `kind` in each column. Only `text_columns` are counted.

        The counts are therefore exact for WORD and BELOW_LIMIT, which cannot occur in other columns.
        """
        counts = np.zeros_like(self.missing_counts)
        counts[self.text_columns] = (self.kinds == kind).sum(axis=0)
        return counts

    def get_measurements(self, column_indices: Ints, rows: slice = slice(None)) -> Floats:
        """Return a copy of the values at `rows` and the ascending `column_indices`, with NaN for a limit."""
        values, is_selected = self.numbers[rows, column_indices], np.isin(self.text_columns, column_indices)
        limit_rows, positions = np.nonzero(mask_limits(self.kinds[rows, is_selected]))
        values[limit_rows, np.searchsorted(column_indices, self.text_columns[is_selected][positions])] = np.nan
        return values

    def compute_bounds(self, column_mask: Bools) -> Floats:
        """Return `bounds`, with what codings have decoded from text in the columns under `column_mask`."""
        bounds, indices = self.bounds.copy(), np.fromiter(self.texts, np.intp)
        indices = indices[column_mask[indices]]
        values = self.numbers[:, indices]
        bounds[:, indices] = [ufunc.reduce(values, initial=np.nan) for ufunc in (np.fmin, np.fmax)]
        return bounds

    @property
    def word_columns(self) -> list[int]:
        """The indices of the columns that contain a word."""
        return self.text_columns[(self.kinds == CellKind.WORD).any(axis=0)].tolist()

    def get_first_words(self, row_index: int) -> dict[int, str]:
        """Return the first three words in the row at `row_index`, by column index."""
        column_indices = self.text_columns[self.kinds[row_index] == CellKind.WORD].tolist()
        return {index: self.texts[index][row_index].as_py().strip() for index in column_indices[:3]}

    def find_rows(self, kind: CellKind, column_index: int) -> Ints:
        """Return the indices of the rows whose cell at `column_index` is of `kind`."""
        position = self._text_positions[column_index]
        return NO_ROWS if position < 0 else (self.kinds[:, position] == kind).nonzero()[0]

    def get_text(self, column_index: int) -> pa.Array:
        """Return the original text of a column where it was retained, and the formatted numbers elsewhere."""
        return self._complete_text(self.texts.get(column_index), column_index)

    def get_stripped_text(self, column_index: int) -> pa.Array:
        """Like `get_text`, without the notations that codings have removed."""
        return self._complete_text(self.stripped_texts.get(column_index, self.texts.get(column_index)), column_index)

    def set_cells(self, rows: Ints, columns: Ints, values: Floats, kinds: KindArray) -> None:
        """Set the value and the kind of the words at `rows` and `columns`."""
        positions = self._text_positions
        self.numbers[rows, columns], self.kinds[rows, positions[columns]] = values, kinds
        self.missing_counts[:] -= np.bincount(columns[~np.isnan(values)], minlength=len(positions))

    def set_stripped_text(self, rows: Ints, columns: Ints, cells: pa.Array) -> None:
        """Set the stripped text at `rows` and `columns`, which are grouped by column and then ascend by row."""
        starts = np.flatnonzero(np.diff(columns, prepend=-1)).tolist()
        for start, stop in zip(starts, [*starts[1:], len(columns)], strict=True):
            index, is_replaced = int(columns[start]), np.zeros(len(self), bool)
            is_replaced[rows[start:stop]] = True
            text = self.get_stripped_text(index)
            self.stripped_texts[index] = pc.replace_with_mask(text, arrow.from_numpy(is_replaced), cells[start:stop])

    def _complete_text(self, text: pa.Array | None, column_index: int) -> pa.Array:
        if text is not None and not text.null_count:
            return text
        formatted_numbers = arrow.format_numbers(self.numbers[:, column_index])
        return formatted_numbers if text is None else pc.coalesce(text, formatted_numbers)


def drop_rows(blocks: list[ParsedBlock], is_dropped: Bools) -> list[ParsedBlock]:
    """Return `blocks` without the rows where `is_dropped` is true, and without any block that becomes empty."""
    masks = np.split(~is_dropped, np.cumsum([len(block) for block in blocks[:-1]], dtype=np.intp))
    return [block.select_rows(mask) for block, mask in zip(blocks, masks, strict=False) if mask.any()]


def sample_measurements(blocks: list[ParsedBlock], column_indices: Ints, max_row_count: int) -> Floats:
    """Return `get_measurements` of about `max_row_count` evenly spaced rows, or of all if there are no more."""
    rows = slice(None, None, -(-count_rows(blocks) // max_row_count))
    return np.concatenate([block.get_measurements(column_indices, rows) for block in blocks])


def count_rows(blocks: list[ParsedBlock]) -> int:
    return sum(map(len, blocks))


def count_cells(blocks: list[ParsedBlock], kind: CellKind) -> Ints:
    """Return the number of cells of `kind` in each column."""
    return np.asarray(np.sum([block.count_cells(kind) for block in blocks], axis=0))
