"""Merges the codings that were detected in the parts of a table, and adapts the result to each part."""

from collections.abc import Hashable, Iterable, Mapping

from msgspec.structs import replace

from pcadesk.core.edits import add_items
from pcadesk.core.formatting import format_names, quote_text
from pcadesk.core.messages import InputError
from pcadesk.io.coding import Coding, TableCoding
from pcadesk.io.detection.questionnaires.fitted_scales import merge_scales
from pcadesk.io.parsing.codings.above_limit import AboveLimit
from pcadesk.io.parsing.codings.answer_scale import AnswerScale
from pcadesk.io.parsing.codings.fill_down import FillDown
from pcadesk.io.parsing.codings.missing_codes import MissingCodes, TableMissingCode
from pcadesk.io.parsing.codings.missing_words import MissingWords
from pcadesk.io.parsing.codings.quality_flags import QualityFlags
from pcadesk.io.parsing.codings.registry import CODINGS
from pcadesk.io.parsing.codings.unit_suffix import UnitSuffix
from pcadesk.io.plan import CellParsingRules


def merge_codings(codings: Iterable[Coding]) -> tuple[Coding, ...]:
    """Return one coding of each type for each column or table-wide code, in the order of application."""
    merged: dict[Hashable, Coding] = {}
    for coding in sorted(codings, key=lambda coding: CODINGS.index(type(coding))):
        key = _get_key(coding)
        merged[key] = _merge_pair(merged[key], coding) if key in merged else coding
    return tuple(merged.values())


def adapt_codings(
    codings: Iterable[Coding], part_rules: CellParsingRules, initial_texts: Mapping[str, str]
) -> tuple[Coding, ...]:
    """Return `codings` with the decimal marks of `part_rules`. `initial_texts` continue the filled columns, by name."""
    part_codings = {_get_key(coding): coding for coding in part_rules.codings}

    def adapt_coding(coding: Coding) -> Coding:
        match coding, part_codings.get(_get_key(coding)):
            case FillDown(), _:
                return FillDown(coding.column, initial_texts.get(coding.column, ""))
            case _, UnitSuffix(decimal=decimal) | QualityFlags(decimal=decimal) | AboveLimit(decimal=decimal):
                return replace(coding, decimal=decimal)
            case UnitSuffix() | QualityFlags() | AboveLimit(), None if part_rules.decimal:
                return replace(coding, decimal=part_rules.decimal)
        return coding

    return tuple(map(adapt_coding, codings))


def _get_key(coding: Coding) -> Hashable:
    return type(coding), coding.code if isinstance(coding, TableMissingCode) else coding.column


def _merge_pair(first: Coding, second: Coding) -> Coding:
    """Unite two codings of one key. Raises InputError if their units differ.

    Words are decoded in the columns where either part decodes them, but a code stays a measurement where either part
    has it as one.
    """
    if isinstance(first, TableCoding) and isinstance(second, TableCoding):
        shared_names = set(first.exempt_columns) & set(second.exempt_columns)
        names = add_items(first.exempt_columns, second.exempt_columns)
        is_code = isinstance(first, TableMissingCode)
        first = replace(first, exempt_columns=tuple(name for name in names if is_code or name in shared_names))
    match first, second:
        case AnswerScale() as scale, AnswerScale() as other_scale:
            return merge_scales(scale, other_scale)
        case MissingCodes(codes=codes), MissingCodes(codes=other_codes):
            return replace(first, codes=add_items(codes, other_codes))
        case MissingWords(words=words), MissingWords(words=other_words):
            return replace(first, words=add_items(words, other_words))
        case QualityFlags(flags=flags), QualityFlags(flags=other_flags):
            return replace(first, flags=add_items(flags, other_flags))
        case UnitSuffix(unit=unit), UnitSuffix(unit=other_unit) if unit != other_unit:
            raise InputError(
                f"The parts give {quote_text(first.column)} in different units: {format_names([unit, other_unit])}."
            )
    return first
