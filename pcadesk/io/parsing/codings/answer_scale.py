"""Answers in words, such as `Strongly agree`, that stand for the points of a scale."""

import unicodedata

import numpy as np

from pcadesk.core.data import arrow
from pcadesk.io.cell_syntax import CellKind
from pcadesk.io.coding import Coding
from pcadesk.io.parsed_block import ParsedBlock


class AnswerScale(Coding, frozen=True, tag="answer-scale"):
    """A cell that is not in `codes` is unchanged, so a column may mix answers with their codes."""

    codes: dict[str, float | None]  # by answer; None for a non-answer such as `Don't know`
    missing_codes: tuple[float, ...] = ()  # the numbers of non-answers

    def __hash__(self) -> int:
        return hash((self.column, frozenset(self.codes.items()), self.missing_codes))

    @property
    def points(self) -> dict[str, float]:
        """`codes` without the non-answers."""
        return {answer: code for answer, code in self.codes.items() if code is not None}

    def apply(self, blocks: list[ParsedBlock], index: int) -> None:
        codes = {normalize_answer(answer): np.nan if code is None else code for answer, code in self.codes.items()}
        for block in blocks:
            values = block.numbers[:, index]
            if index in block.texts:
                cells = block.texts[index].dictionary_encode()
                keys = [*map(normalize_answer, cells.dictionary.to_pylist()), None]  # None for a null cell
                key_indices = arrow.to_numpy(cells.indices, fill_value=-1)
                rows = np.flatnonzero(np.array([key in codes for key in keys])[key_indices])
                values[rows] = np.array([codes.get(key or "", np.nan) for key in keys])[key_indices[rows]]
                kinds = np.where(np.isnan(values[rows]), CellKind.MISSING, CellKind.NUMBER)
                block.kinds[rows, np.argmax(block.text_columns == index)] = kinds
            values[np.isin(values, self.missing_codes)] = np.nan
            block.missing_counts[index] = np.isnan(values).sum()
            block.bounds[:, index] = np.fmin.reduce(values), np.fmax.reduce(values)


def normalize_answer(answer: str) -> str:
    """Return a key that is equal for answers that differ only in letter case, padding or accent encoding."""
    return " ".join(unicodedata.normalize("NFKC", answer).casefold().split())
