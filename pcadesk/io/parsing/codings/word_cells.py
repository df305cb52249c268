"""The cells that `parse_cells` left as words, which codings rewrite and parse again."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from pcadesk.core.arrays import Bools, Ints
from pcadesk.core.data import arrow
from pcadesk.io.cell_syntax import CellKind, parse_cells
from pcadesk.io.parsed_block import ParsedBlock

# An RE2 pattern of the number at the start of a cell such as `<0.5 mg/L` or `9.8 p`, with either decimal mark.
NUMBER_PATTERN = r"(?:[<>]=?|[≤≥])?\s*[-+−]?(?:[\d.,]|\d[\pZ'’]\d)*\d(?:[eE][-+]?\d+)?(?:\s*±\s*[\d.,]+)?"


class WordCells(Struct, frozen=True, eq=False):
    """The WORD cells of some columns. `word_indices`, `rows` and `columns` have an entry for each cell."""

    words: pa.Array  # distinct, without padding and without the notations that earlier codings removed
    word_indices: Ints
    rows: Ints
    columns: Ints
    column_count: int

    @classmethod
    def from_blocks(
        cls, blocks: Sequence[ParsedBlock], column_mask: Bools, max_row_count: int | None = None
    ) -> WordCells:
        """Collect the words in the first `max_row_count` rows of each block, by block and then by column."""
        texts, rows, columns, start = [pa.nulls(0, pa.string())], [np.empty(0, np.intp)], [np.empty(0, np.intp)], 0
        for block in blocks:
            positions, is_word = _locate_words(block, column_mask, max_row_count)
            if len(positions):
                indices = block.text_columns[positions]
                text = pa.concat_arrays([block.get_stripped_text(index)[:max_row_count] for index in indices.tolist()])
                texts.append(arrow.take_rows(text, is_word.ravel()))
                cell_positions, cell_rows = np.nonzero(is_word)
                rows.append(cell_rows + start)
                columns.append(indices[cell_positions])
            start += len(block)
        encoded = pc.utf8_trim_whitespace(pa.concat_arrays(texts)).dictionary_encode()
        word_indices = arrow.to_numpy(encoded.indices).astype(np.intp) if len(encoded) else rows[0]
        return cls(encoded.dictionary, word_indices, np.concatenate(rows), np.concatenate(columns), len(column_mask))

    def count_cells(self, word_mask: Bools | None = None) -> Ints:
        """Return the number of cells in each column whose word is under `word_mask`, or of all its words if None."""
        columns = self.columns if word_mask is None else self.columns[word_mask[self.word_indices]]
        return np.bincount(columns, minlength=self.column_count)

    def list_pairs(self) -> tuple[Ints, Ints]:
        """Return the word index and the column of each distinct combination of the two."""
        return np.divmod(np.unique(self.word_indices * self.column_count + self.columns), self.column_count)


def rewrite_words(
    blocks: list[ParsedBlock],
    column_mask: Bools,
    rewrite: Callable[[pa.Array], pa.Array],
    decimal: str = ".",
    number_kind: CellKind = CellKind.NUMBER,
) -> None:
    """Replace the words of the columns under `column_mask` with `rewrite(words)`, and parse those that change.

    A word that becomes a number gets `number_kind`. One that stays a word keeps its new text for the next coding.
    """
    for block in blocks:
        cells = WordCells.from_blocks([block], column_mask)
        if not len(cells.words):
            continue
        new_words = rewrite(cells.words)
        is_changed = arrow.to_numpy(pc.not_equal(new_words, cells.words))[cells.word_indices]
        if not is_changed.any():
            continue
        values, kinds = parse_cells(new_words, decimal)
        kinds[kinds == CellKind.NUMBER] = number_kind
        word_indices, rows, columns = (array[is_changed] for array in (cells.word_indices, cells.rows, cells.columns))
        block.set_cells(rows, columns, values[word_indices], kinds[word_indices])
        block.set_stripped_text(rows, columns, arrow.take_rows(new_words, word_indices))


def _locate_words(block: ParsedBlock, column_mask: Bools, max_row_count: int | None) -> tuple[Ints, Bools]:
    """Return the positions in `block.text_columns` of the columns with a word, and a (columns, rows) mask of them."""
    positions = np.flatnonzero(column_mask[block.text_columns])
    is_word = block.kinds[:max_row_count, positions].T == CellKind.WORD
    has_word = is_word.any(axis=1)
    return positions[has_word], is_word[has_word]
