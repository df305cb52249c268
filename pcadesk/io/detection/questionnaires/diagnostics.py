"""The diagnostics of the cell rules for answers."""

from collections.abc import Iterator, Sequence
from copy import replace

from pcadesk.core.edits import Edit, append, assign, remove_items
from pcadesk.core.formatting import format_list, format_names, quote_text, select_plural
from pcadesk.core.messages import Diagnostic
from pcadesk.io.detection.questionnaires.numbered_answers import parse_numbered_answer
from pcadesk.io.detection.questionnaires.word_columns import MAX_POINT_COUNT, ItemBlock
from pcadesk.io.options import ANSWER_SEPARATOR, ReadOptions, build_reversal

_ANSWERS_CODE = "answers"
_MAX_NAME_COUNT = 3  # names of items are often whole questions


def build_answers_reversal(item_names: Sequence[str]) -> Edit:
    return Edit("Keep them as groups", *build_reversal("answers", "").changes, removed_columns=item_names)


def describe_block(block: ItemBlock, edit: Edit | None = None) -> Diagnostic:
    text = f"The answers in {format_names(block.names, _MAX_NAME_COUNT)} are coded {_format_codes(block.codes)}."
    if non_answers := block.list_non_answers():
        text += f" {_format_non_answers(non_answers)}"
    return Diagnostic(_ANSWERS_CODE, text, edit, block.names)


def describe_detected_blocks(blocks: list[ItemBlock], edit: Edit | None) -> list[Diagnostic]:
    """Describe each block of words, and all the numbered blocks together."""
    numbered_blocks = [block for block in blocks if all(map(parse_numbered_answer, block.codes))]
    diagnostics = [describe_block(block, edit) for block in blocks if block not in numbered_blocks]
    if numbered_blocks:
        names = tuple(name for block in numbered_blocks for name in block.names)
        example = quote_text(max(numbered_blocks[0].codes, key=len))
        text = f"In {format_names(names, _MAX_NAME_COUNT)}, an answer such as {example} is read as its number."
        if non_answers := list(dict.fromkeys(word for block in numbered_blocks for word in block.list_non_answers())):
            text += f" {_format_non_answers(non_answers)}"
        diagnostics.append(Diagnostic(_ANSWERS_CODE, text, edit, names))
    return diagnostics


def describe_labelled_items(names: Sequence[str], codes: dict[str, float], edit: Edit | None) -> Diagnostic:
    """`codes` are those of the first of `names`."""
    text = (
        f"The value labels of {format_names(names, _MAX_NAME_COUNT)} are answers on a scale, so the codes are "
        f"analysed, such as {_format_codes(codes)}."
    )
    return Diagnostic(_ANSWERS_CODE, text, edit, tuple(names))


def update_answer_notes(diagnostics: Sequence[Diagnostic], category_names: set[str]) -> Iterator[Diagnostic]:
    """Withdraw each note on the codes of answers for the columns in `category_names`, whose codes are not analysed."""
    for item in diagnostics:
        names = [name for name in item.columns if name in category_names] if item.code == _ANSWERS_CODE else []
        if not names:
            yield item
        elif len(names) < len(item.columns):
            text = f"{item.text} {format_names(names)} {select_plural(len(names))} analysed by category instead."
            yield replace(item, text=text)


def describe_non_answers(names: Sequence[str], non_answers: Sequence[str], edit: Edit) -> Diagnostic:
    text = f"In {format_names(names, _MAX_NAME_COUNT)}, {_format_non_answers(non_answers)}"
    return Diagnostic("non-answers", text, edit, tuple(names))


def describe_unused_order(order: str, options: ReadOptions) -> Diagnostic:
    answers = format_names(order.split(ANSWER_SEPARATOR), MAX_POINT_COUNT)
    text = f"No column is coded by the order {answers}. It must have every answer that a column has."
    edit = Edit("Forget this order", assign(ReadOptions, answer_orders=remove_items(options.answer_orders, [order])))
    return Diagnostic("unused-answer-order", text, edit, is_warning=True)


def build_order_question(names: Sequence[str], answers: Sequence[str], is_prominent: bool) -> Diagnostic:
    """Propose the order `answers` for the columns `names`."""
    text = (
        f"{len(names):,} columns, such as {quote_text(names[0])}, share the answers "
        f"{format_names(answers, MAX_POINT_COUNT)}. "
        "They can be variables, if you confirm or change that order."
    )
    edit = Edit("Set the order", append(ReadOptions, answer_orders=(ANSWER_SEPARATOR.join(answers),)))
    is_warning = is_prominent or len(answers) > 2
    return Diagnostic("answer-order", text, edit, tuple(names), is_prominent=is_prominent, is_warning=is_warning)


def _format_codes(codes: dict[str, float]) -> str:
    return format_list([f"{quote_text(answer)} = {code:g}" for answer, code in codes.items()], MAX_POINT_COUNT)


def _format_non_answers(words: Sequence[str]) -> str:
    return f"{format_names(words)} {select_plural(len(words), 'is a missing value', 'are missing values')}."
