"""Detect group names that are written once, above the empty cells of their blocks of rows."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from pcadesk.core.arrays import Bools, Ints
from pcadesk.core.data import arrow
from pcadesk.core.edits import Edit, append, assign, remove_items
from pcadesk.core.evidence import DECISIVE, STRONG, WEAK, Observation, Verdict, weigh_evidence
from pcadesk.core.formatting import format_names
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.io.cell_syntax import CellKind
from pcadesk.io.detection.cells.rule import CellEvidence, CellFindings
from pcadesk.io.detection.name_patterns import is_class_heading, is_label_heading, to_lowercase_words
from pcadesk.io.options import ReadOptions, build_reversal
from pcadesk.io.parsed_block import count_rows
from pcadesk.io.parsing.codings.fill_down import FillDown, mask_filled_cells

_MAX_INSPECTED_COLUMN_COUNT = 20  # of the leftmost columns, and of the text columns
_MAX_INSPECTED_ROW_COUNT = 20_000
_MIN_EMPTY_FRACTION = 0.4
# These match lowercase words.
_FACTOR_PATTERN = r"(.* )?(treatment|dose|type|category|day|week|month|season|block|depth|zone|area|family)( .*)?"
_COMMENT_PATTERN = r"(.* )?(comment|note|remark|flag|qualifier|warning|error|reason|bemerkung)(s|en)?( .*)?"


def find_block_names(evidence: CellEvidence) -> CellFindings:
    """Fill down the columns that the user names, those that the fitted table filled, and those that name blocks."""
    options, names = evidence.options, evidence.names
    if unknown_names := [name for name in options.fill_down if name not in names]:
        edit = Edit("Forget that column", assign(ReadOptions, fill_down=remove_items(options.fill_down, unknown_names)))
        raise InputError(f"The table has no column {format_names(unknown_names)} to fill down.", edit)
    verdicts = {} if "fill-down" in options.disabled_rules else dict(_weigh_columns(evidence))
    verdicts |= dict.fromkeys(evidence.find_fitted_codings(FillDown), Verdict.ACT)
    chosen_indices = [names.index(name) for name in options.fill_down]
    filled_indices, doubtful_indices = (
        [index for index in sorted(verdicts) if verdicts[index] is verdict and index not in chosen_indices]
        for verdict in (Verdict.ACT, Verdict.ASK)
    )
    diagnostics = []
    if filled_names := tuple(names[index] for index in filled_indices):
        text = f"In {format_names(filled_names)}, a name applies to the empty cells below it."
        diagnostics.append(Diagnostic("fill-down", text, build_reversal("fill-down", "Leave empty"), filled_names))
    if doubtful_names := tuple(names[index] for index in doubtful_indices):
        text = f"In {format_names(doubtful_names)}, each name may also apply to the empty cells below it."
        edit = Edit("Fill down", append(ReadOptions, fill_down=doubtful_names))
        diagnostics.append(Diagnostic("possible-fill-down", text, edit, doubtful_names, is_warning=True))
    indices = filled_indices + chosen_indices
    return CellFindings([FillDown(names[index]) for index in indices], diagnostics, text_indices=indices)


def _weigh_columns(evidence: CellEvidence) -> Iterator[tuple[int, Verdict]]:
    """Yield each column that starts with a name and is largely empty, from left to right, with its verdict.

    A column of numbers qualifies only if it precedes the measurements, since it may be one that was taken seldom.
    """
    blocks, row_count = evidence.blocks, count_rows(evidence.blocks)
    missing_counts = np.sum([block.missing_counts for block in blocks], axis=0)
    is_sparse = missing_counts >= _MIN_EMPTY_FRACTION * row_count
    is_complete = evidence.is_numeric & ~is_sparse
    first_number_index = int(is_complete.argmax()) if is_complete.any() else 0
    is_leading = np.arange(len(is_sparse)) < min(first_number_index, _MAX_INSPECTED_COLUMN_COUNT)
    outer_starts: list[Ints] = []
    for index in np.flatnonzero(is_sparse & (is_leading | ~evidence.is_numeric))[:_MAX_INSPECTED_COLUMN_COUNT].tolist():
        if not _has_empty_cells(evidence, index):
            continue
        text = _read_first_cells(evidence, index)
        starts = np.flatnonzero(mask_filled_cells(text))
        if len(starts) < 2 or starts[0] or len(starts) > (1 - _MIN_EMPTY_FRACTION) * len(text):
            continue
        observations = _observe_blocks(evidence, index, text, starts, bool(is_leading[index]), outer_starts)
        if (verdict := weigh_evidence(observations)) is Verdict.ACT:
            outer_starts.append(starts)
        yield index, verdict


def _has_empty_cells(evidence: CellEvidence, index: int) -> bool:
    """Whether the first rows of the column at `index` are largely empty. `NA` is an explicit missing value."""
    block = evidence.blocks[0]
    if index not in block.text_columns:
        return bool(np.isnan(block.numbers[:100, index]).any())
    kinds = block.kinds[:100, block.text_columns == index]
    return bool((kinds == CellKind.EMPTY).mean() >= _MIN_EMPTY_FRACTION / 2)


def _read_first_cells(evidence: CellEvidence, index: int) -> pa.Array:
    texts = []
    for block in evidence.blocks:
        texts.append(block.get_text(index))
        if sum(map(len, texts)) >= _MAX_INSPECTED_ROW_COUNT:
            break
    return pa.concat_arrays(texts)[:_MAX_INSPECTED_ROW_COUNT]


def _observe_blocks(
    evidence: CellEvidence, index: int, text: pa.Array, starts: Ints, is_leading: bool, outer_starts: list[Ints]
) -> Iterator[Observation]:
    """`starts` are the rows of `text` that have a name, and `outer_starts` those of each filled column to the left."""
    heading, sizes = evidence.headings[index], np.diff(starts, append=len(text))
    words, cells = to_lowercase_words(heading), np.array(arrow.take_rows(text, starts).to_pylist(), object)
    is_nested = any(len(outer) < len(starts) and np.isin(outer, starts).all() for outer in outer_starts)
    has_group_heading = is_class_heading(heading) or is_label_heading(heading) or re.fullmatch(_FACTOR_PATTERN, words)
    if len(np.unique(sizes)) == 1 or (len(sizes) > 3 and (sizes == np.median(sizes)).mean() >= 0.75):
        yield Observation(STRONG if len(sizes) > 2 else WEAK, "the blocks are of one size")
    if is_nested or any(np.array_equal(outer, starts) for outer in outer_starts):
        yield Observation(STRONG, "the blocks lie within those of another column")
    if _has_restarting_column(evidence, index, starts):
        yield Observation(STRONG, "another column starts again in each block")
    if is_leading:
        yield Observation(WEAK, "it precedes the measurements")
    if has_group_heading:
        yield Observation(WEAK, "it is named like a group")
    if len(set(cells)) == len(cells) and sizes.min() > 1:
        yield Observation(WEAK, "each name is written once")
    if evidence.is_numeric[index] and not has_group_heading:
        yield Observation(-STRONG, "it may be a measurement of each block")
    if (cells[1:] == cells[:-1]).mean() > (0.5 if is_nested else 0.1):
        yield Observation(-DECISIVE, "a name is repeated in the next block")
    if (sizes == 1).mean() > 1 / 3 and not is_nested:
        yield Observation(-STRONG, "many names have no empty cell below them")
    if re.fullmatch(_COMMENT_PATTERN, words):
        yield Observation(-2 * DECISIVE, "it is named like a column of comments")


def _has_restarting_column(evidence: CellEvidence, index: int, starts: Ints) -> bool:
    """Whether another column has one value at all of `starts` and nowhere else, as the first replicate does."""
    block = evidence.blocks[0]
    is_start: Bools = np.isin(np.arange(min(len(block), 1000)), starts)
    if is_start.sum() < 2:
        return False
    for other_index in range(min(len(evidence.names), _MAX_INSPECTED_COLUMN_COUNT)):
        text = block.texts.get(other_index)
        if evidence.is_numeric[other_index] or text is None:
            cells = block.numbers[: len(is_start), other_index]
        else:
            cells = np.array(text[: len(is_start)].to_pylist(), object)
        if other_index != index and np.array_equal(cells == cells[0], is_start):
            return True
    return False
