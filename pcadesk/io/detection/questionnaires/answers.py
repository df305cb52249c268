"""The cell rule that codes answers in words, or asks for their order."""

from collections.abc import Iterable, Iterator

import numpy as np
from msgspec.structs import replace

from pcadesk.core.messages import Diagnostic
from pcadesk.io.detection.cells.rule import CellEvidence, CellFindings
from pcadesk.io.detection.cells.words import build_word_reversal
from pcadesk.io.detection.questionnaires.column_names import build_item_filter
from pcadesk.io.detection.questionnaires.diagnostics import (
    build_answers_reversal,
    build_order_question,
    describe_block,
    describe_detected_blocks,
    describe_non_answers,
    describe_unused_order,
)
from pcadesk.io.detection.questionnaires.dominance import are_items, is_dominant, list_measurement_names
from pcadesk.io.detection.questionnaires.fitted_scales import extend_scale
from pcadesk.io.detection.questionnaires.numbered_answers import find_numbered_blocks
from pcadesk.io.detection.questionnaires.order_inference import propose_answer_order
from pcadesk.io.detection.questionnaires.word_columns import (
    MAX_ITEM_COUNT,
    MAX_POINT_COUNT,
    MIN_ITEM_COUNT,
    ItemBlock,
    WordColumn,
    count_words,
    exclude_columns,
    group_by_shared_answers,
    is_orderable,
    list_answers,
)
from pcadesk.io.detection.questionnaires.word_scales import find_word_blocks
from pcadesk.io.options import ANSWER_SEPARATOR
from pcadesk.io.parsed_block import ParsedBlock
from pcadesk.io.parsing.codings.answer_scale import AnswerScale

_MIN_UNORDERED_ITEM_COUNT = 4
_MAX_QUESTION_COUNT = 3


def find_answer_scales(evidence: CellEvidence) -> CellFindings:
    """Code the columns of answers by the fitted table's scales, or else by the user's orders and by their wording."""
    if evidence.is_new_rows:
        return _extend_fitted_scales(evidence)
    word_indices = sorted({index for block in evidence.blocks for index in block.word_columns})
    if len(word_indices) > MAX_ITEM_COUNT:  # as where a word marks the missing values of an omics table
        word_indices = np.flatnonzero(~evidence.is_numeric).tolist()
    if len(word_indices) < MIN_ITEM_COUNT and not evidence.options.answer_orders:
        return CellFindings()
    findings = _encode_columns(evidence, _count_block_words(evidence, word_indices, evidence.blocks[:1]))
    if findings.diagnostics and len(evidence.blocks) > 1:  # the first block only screens
        return _encode_columns(evidence, _count_block_words(evidence, word_indices, evidence.blocks))
    return findings


def _count_block_words(evidence: CellEvidence, indices: Iterable[int], blocks: list[ParsedBlock]) -> list[WordColumn]:
    return count_words({evidence.names[index]: [block.get_text(index) for block in blocks] for index in indices})


def _extend_fitted_scales(evidence: CellEvidence) -> CellFindings:
    scales = evidence.find_fitted_codings(AnswerScale)
    words = {column.name: column.counts for column in _count_block_words(evidence, scales, evidence.blocks)}
    codings = {
        index: extend_scale(replace(scale, column=evidence.names[index]), words.get(evidence.names[index], ()))
        for index, scale in scales.items()
    }
    return CellFindings(list(codings.values()), numeric_indices=list(codings))


def _encode_columns(evidence: CellEvidence, columns: list[WordColumn]) -> CellFindings:
    blocks, diagnostics = list[ItemBlock](), list[Diagnostic]()
    for order in evidence.options.answer_orders:  # a column gets the first that has all of its answers
        codes = {answer: float(code) for code, answer in enumerate(order.split(ANSWER_SEPARATOR), 1)}
        block = ItemBlock([column for column in exclude_columns(columns, blocks) if column.has_only(codes)], codes)
        blocks.append(block)
        diagnostics.append(describe_block(block) if block.columns else describe_unused_order(order, evidence.options))
    if "answers" not in evidence.options.disabled_rules:
        may_be_item = build_item_filter(evidence.names)
        columns = [column for column in columns if may_be_item(column.name)]
        detected_blocks = _detect_blocks(evidence, exclude_columns(columns, blocks), _count_columns(blocks))
        blocks += detected_blocks
        if detected_blocks:
            reversal = build_answers_reversal([name for block in detected_blocks for name in block.names])
            diagnostics += describe_detected_blocks(detected_blocks, reversal)
        if ratings := _find_numeric_ratings(exclude_columns(columns, blocks)):
            blocks.append(ratings)
            edit = build_word_reversal(evidence, "answers", ratings.names)
            diagnostics.append(describe_non_answers(ratings.names, ratings.list_non_answers(), edit))
        diagnostics += _ask_for_orders(evidence, exclude_columns(columns, blocks), _count_columns(blocks))
    codings = [coding for block in blocks for coding in block.build_codings()]
    indices = {name: index for index, name in enumerate(evidence.names)} if codings else {}
    return CellFindings(codings, diagnostics, [indices[coding.column] for coding in codings])


def _count_columns(blocks: list[ItemBlock]) -> int:
    return sum(len(block.columns) for block in blocks)


def _detect_blocks(evidence: CellEvidence, columns: list[WordColumn], ordered_count: int) -> list[ItemBlock]:
    """Return the blocks of `columns` to code. The user has ordered `ordered_count` other columns."""
    if len(columns) + ordered_count < MIN_ITEM_COUNT:
        return []
    blocks = find_numbered_blocks(columns)
    if blocks or ordered_count or len(list_answers(columns)) < sum(len(column.answers) for column in columns):
        blocks += find_word_blocks(exclude_columns(columns, blocks))  # slow to start, so only if columns share a word
    certain_blocks = [block for block in blocks if not block.is_ambiguous]
    item_count = _count_columns(certain_blocks) + ordered_count
    if item_count < MIN_ITEM_COUNT:
        certain_blocks, item_count = [], ordered_count
    return certain_blocks + [
        block
        for block in blocks
        if block.is_ambiguous and are_items(evidence, block.names, item_count + len(list_measurement_names(evidence)))
    ]


def _find_numeric_ratings(columns: list[WordColumn]) -> ItemBlock | None:
    """Return the columns of small integers whose only words are non-answers, if there are several."""
    ratings = [
        column
        for column in columns
        if column.answers and all(answer.isdecimal() and int(answer) <= MAX_POINT_COUNT for answer in column.answers)
    ]
    block = ItemBlock(ratings, {})
    return block if len(ratings) >= MIN_ITEM_COUNT and block.list_non_answers() else None


def _ask_for_orders(evidence: CellEvidence, columns: list[WordColumn], coded_count: int) -> Iterator[Diagnostic]:
    """Offer to code the largest groups of `columns` that share their words, prominently if one is most of the table."""
    for group in group_by_shared_answers(columns)[:_MAX_QUESTION_COUNT]:
        has_repeats = all(column.counts.total() > len(column.counts) for column in group)
        if len(group) >= _MIN_UNORDERED_ITEM_COUNT and has_repeats and is_orderable(list_answers(group)):
            is_prominent = is_dominant(len(group), coded_count + len(list_measurement_names(evidence)))
            yield build_order_question([column.name for column in group], propose_answer_order(group), is_prominent)
