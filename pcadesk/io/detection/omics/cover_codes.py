"""Detect the `r`, `+` and `2a` that a vegetation survey writes among the cover classes 1 to 5."""

import numpy as np

from pcadesk.core.formatting import format_count
from pcadesk.core.messages import Diagnostic
from pcadesk.io.detection.cells.rule import CellEvidence, CellFindings
from pcadesk.io.detection.cells.words import build_word_reversal, mask_decoded_columns, mask_listed_words
from pcadesk.io.detection.column_types import count_numbers
from pcadesk.io.parsing.codings.cover_codes import COVER_CODES, CoverCodes
from pcadesk.io.parsing.codings.word_cells import WordCells

_MIN_COLUMN_COUNT = 3  # that mix `+` with cover classes
_SCREENED_ROW_COUNT = 300
_MAX_COVER_CLASS = 5


def find_cover_codes(evidence: CellEvidence) -> CellFindings:
    if "cover-codes" in evidence.options.disabled_rules:
        return CellFindings()
    if not evidence.list_fitted_codings(CoverCodes) and not _has_cover_scale(evidence):
        return CellFindings()
    cells = WordCells.from_blocks(evidence.blocks, np.ones(len(evidence.names), bool))
    is_code = mask_listed_words(cells, COVER_CODES)
    is_covered = mask_decoded_columns(evidence, cells, is_code)
    if not (names := evidence.select_names(is_covered)):
        return CellFindings()
    cell_count = format_count(int(cells.count_cells(is_code)[is_covered].sum()), "cell")
    text = f"Braun-Blanquet cover classes are read as r = 0.1, + = 0.5, and 2m, 2a and 2b = 2, in {cell_count}."
    return CellFindings(
        [CoverCodes(exempt_columns=evidence.select_names(~is_covered & ~evidence.is_numeric))],
        [Diagnostic("cover-codes", text, build_word_reversal(evidence, "cover-codes", names), names)],
        np.flatnonzero(is_covered).tolist(),
    )


def _has_cover_scale(evidence: CellEvidence) -> bool:
    """Whether several columns have `+`, small numbers and no `++`, which grades the result of a test."""
    if len((block := evidence.blocks[0]).text_columns) < _MIN_COLUMN_COUNT:
        return False
    has_classes = (count_numbers([block]) > 0) & (block.bounds[0] >= 0) & (block.bounds[1] <= _MAX_COVER_CLASS)
    cells = WordCells.from_blocks([block], has_classes, _SCREENED_ROW_COUNT)
    if not len(cells.words) or mask_listed_words(cells, ("++",)).any():
        return False
    return np.count_nonzero(cells.count_cells(mask_listed_words(cells, ("+",)))) >= _MIN_COLUMN_COUNT
