"""Finds the blanks and the quality control (QC) samples of a table."""

import re
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from pcadesk.core.arrays import Bools
from pcadesk.core.caching import cache_by_owner
from pcadesk.core.data import arrow
from pcadesk.core.data.groups import get_group_coding
from pcadesk.core.data.table import Column, Table
from pcadesk.core.edits import Change, Edit, remove_items
from pcadesk.core.formatting import format_count, format_names, quote_text
from pcadesk.core.messages import InputError
from pcadesk.core.operations.conditions import Condition, parse_condition
from pcadesk.core.preprocessing.row_source import RowSelector
from pcadesk.core.settings import PreprocessingSettings


class NamePattern(NamedTuple):
    """Regular expressions for whole words of a name, in lower case and separated by single spaces."""

    required: str
    forbidden: str


class ReferenceKind(Struct, frozen=True):
    """Samples that are measured to judge the variables, and are not a subject of the study."""

    noun: str
    flag: str
    selector_field: str  # this and the next two are fields of PreprocessingSettings
    exclusion_field: str
    threshold_field: str
    patterns: tuple[NamePattern, ...]  # the first that matches a sample is used; all but the first are ambiguous

    def get_selectors(self, settings: PreprocessingSettings) -> tuple[str, ...]:
        return tuple(getattr(settings, self.selector_field))

    def is_excluded(self, settings: PreprocessingSettings) -> bool:
        return bool(getattr(settings, self.exclusion_field))

    def is_used(self, settings: PreprocessingSettings) -> bool:
        """Whether `settings` name these samples, exclude them or filter by them."""
        has_filter = getattr(settings, self.threshold_field) is not None
        return has_filter or self.is_excluded(settings) or bool(self.get_selectors(settings))

    @property
    def title(self) -> str:
        return f"{self.noun[0].upper()}{self.noun[1:]}s"

    def build_exclusion(self, is_excluded: bool) -> Change:
        return Change(PreprocessingSettings, {self.exclusion_field: is_excluded})

    def build_selection(self, selectors: tuple[str, ...]) -> Change:
        return Change(PreprocessingSettings, {self.selector_field: selectors})

    def format_count(self, count: int) -> str:
        return format_count(count, self.noun)

    def format_hint(self) -> str:
        return f"Choose them by a group or by their labels ({self.flag})."


# A project without selectors relies on these patterns, so the samples that they match must never change.
_BLANK_WORDS = (
    r"(?:proc(?:ess|edural)?|ex(?:tr?|traction)?|solv(?:ent)?|me(?:thod|oh|dia)|field|qc)?(?:blanks?|blk|blanco)"
)
_NON_REPLICATE_WORDS = rf"{_BLANK_WORDS}|dil(?:uted|ution)?|cond(?:itioning)?|eq(?:uil(?:ibration)?)?|msms|mix|stds?"
BLANKS = ReferenceKind(
    "blank",
    "--blanks",
    "blanks",
    "exclude_blanks",
    "min_blank_ratio",
    (NamePattern(_BLANK_WORDS, r"spiked?|non?|not"),),
)
QC_SAMPLES = ReferenceKind(
    "QC sample",
    "--qc",
    "qc_samples",
    "exclude_qc",
    "max_qc_rsd",
    (
        NamePattern(r"(?:pool(?:ed)?|p|s)?qcs?(?:pool)?|quality control", rf"{_NON_REPLICATE_WORDS}|non?|not"),
        NamePattern(r"pool(?:ed)?", _NON_REPLICATE_WORDS),
    ),
)
REFERENCE_KINDS = (BLANKS, QC_SAMPLES)
_VERDICT_WORDS = r"pass(?:ed)?|fail(?:ed)?|ok|warn(?:ing)?|flag(?:ged)?"  # “QC passed” describes a study sample
_PROVINCE_CODES = ("on", "bc", "ab", "mb", "sk", "ns", "nb", "nl")  # among these, QC is Quebec
_MIN_PROVINCE_COUNT = 3
_MAX_GROUP_WORD_COUNT = 3  # a longer cell is a comment


class ReferenceSamples(NamedTuple):
    mask: Bools
    is_ambiguous: bool = False  # their name has other meanings, as “Pool” is also a habitat

    @property
    def size(self) -> int:
        return int(np.count_nonzero(self.mask))


class ReferenceRule(NamedTuple):
    """Selects the samples of one kind in a table, or in any part of it."""

    selectors: tuple[RowSelector, ...] = ()  # alternatives
    size: int = 0  # in the whole table
    is_ambiguous: bool = False

    def select_rows(self, table: Table) -> Bools:
        mask = np.zeros(table.row_count, bool)
        for selector in self.selectors:
            mask |= selector(table)
        return mask

    def find_samples(self, table: Table) -> ReferenceSamples:
        return ReferenceSamples(self.select_rows(table), self.is_ambiguous)


def find_reference_samples(table: Table, kind: ReferenceKind, settings: PreprocessingSettings) -> ReferenceSamples:
    return find_reference_rule(table, kind, settings).find_samples(table)


def recognize_reference_samples(table: Table, kind: ReferenceKind) -> ReferenceSamples:
    return _recognize_rule(table, kind).find_samples(table)


def find_reference_rule(table: Table, kind: ReferenceKind, settings: PreprocessingSettings) -> ReferenceRule:
    """Return the rule for the samples that the selectors in `settings` match, or else for those that are recognised.

    Raises InputError for a selector that matches no sample.
    """
    if not (texts := kind.get_selectors(settings)):
        return _recognize_rule(table, kind)
    selectors = []
    for text in texts:
        try:
            selectors.append(_parse_selector(table, text))
        except InputError as error:
            removal = Edit("Remove that choice", kind.build_selection(remove_items(texts, [text])))
            raise InputError(f"The {kind.noun}s cannot be chosen by {quote_text(text)}. {error}", removal) from None
    rule = ReferenceRule(tuple(selectors))
    return rule._replace(size=_count_rows(table, rule.select_rows))


def _count_rows(table: Table, selector: RowSelector) -> int:
    return sum(table.parts.map_parts(_count_part_rows, selector))


def _count_part_rows(part: Table, selector: RowSelector) -> int:
    return int(np.count_nonzero(selector(part)))


def _parse_selector(table: Table, text: str) -> RowSelector:
    """Return the selector that `text` stands for in `table`. Raises InputError if it matches no row.

    It is tried as a label, in which `*` is any text, as the name of a group in any annotation, and as a condition.
    """
    pattern = rf"(?is)^\s*{'.*'.join(map(_escape_pattern, text.split('*')))}\s*$"
    for column in table.annotations:
        if column.text is not None and _count_rows(table, selector := partial(_match_cells, column.name, pattern)):
            return selector
    if not re.search(r".[=<>]", text):
        raise InputError("No label or group has that name.")
    condition = parse_condition(text, table.columns_by_name)
    if not _count_rows(table, selector := partial(_match_condition, condition.add_context(table))):
        groups = get_group_coding(table, table.columns_by_name[condition.column])
        hint = f" Its groups are {format_names(groups.names, 8)}." if groups else ""
        raise InputError(f"No sample has that value of {quote_text(condition.column)}.{hint}")
    return selector


def _match_cells(column_name: str, pattern: str, table: Table) -> Bools:
    return arrow.match_pattern(table.get_text(table.columns_by_name[column_name]), pattern)


def _match_condition(condition: Condition, table: Table) -> Bools:
    return condition.evaluate(table).mask


def _escape_pattern(text: str) -> str:
    """Escape `text` for RE2, which rejects some of the escapes of `re.escape`."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)


@cache_by_owner
def _recognize_rule(table: Table, kind: ReferenceKind) -> ReferenceRule:
    """Find the samples of `kind` in the first annotation that has a group of them, or else by a word of the labels."""
    columns = [column for column in table.annotations if column.text is not None and not column.is_numeric]
    columns.sort(key=lambda column: column is table.label)
    for pattern in kind.patterns:
        for column in columns:
            selector = _build_name_selector(table, column, pattern)
            if selector and 0 < (size := _count_rows(table, selector)) < table.row_count:
                return ReferenceRule((selector,), size, is_ambiguous=pattern is not kind.patterns[0])
    return ReferenceRule()


def _build_name_selector(table: Table, column: Column, pattern: NamePattern) -> RowSelector | None:
    """Return None if no cell of `column` has the letters of `pattern`, which is far faster to find than its words."""
    if not _count_rows(table, partial(_match_cells, column.name, f"(?i){pattern.required.replace(' ', '.*')}")):
        return None
    if len(set().union(*table.parts.map_parts(_find_provinces, column.name))) >= _MIN_PROVINCE_COUNT:
        pattern = pattern._replace(forbidden=f"{pattern.forbidden}|qc")
    return partial(_match_names, column.name, column is table.label, pattern)


def _find_provinces(table: Table, column_name: str) -> set[str]:
    names = _encode_words(table, column_name).dictionary
    return {code for code in _PROVINCE_CODES if arrow.match_pattern(names, f" {code} ").any()}


def _match_names(column_name: str, is_label: bool, pattern: NamePattern, table: Table) -> Bools:
    encoded = _encode_words(table, column_name)
    names = encoded.dictionary
    is_match = arrow.match_pattern(names, f" (?:{pattern.required}) ")
    if not is_label:
        is_match = is_match & (arrow.to_numpy(pc.count_substring(names, " ")) <= _MAX_GROUP_WORD_COUNT + 1)
    is_match = is_match & ~arrow.match_pattern(names, f" (?:{pattern.forbidden}|{_VERDICT_WORDS}) ")
    return np.asarray(is_match[arrow.to_numpy(encoded.indices)])


@cache_by_owner
def _encode_words(table: Table, column_name: str) -> pa.DictionaryArray:
    """Return the result of `_split_words` for each row. Labels that differ only in their numbers share an entry."""
    cells = table.get_text(table.columns_by_name[column_name]).dictionary_encode()
    return _split_words(cells.dictionary).dictionary_encode().take(cells.indices)


def _split_words(names: arrow.StringArray) -> arrow.StringArray:
    """Return the words of each of `names` between spaces, so that `01_SolventBlank2` becomes ` solvent blank `."""
    names = pc.replace_substring_regex(names, r"^.*[/\\]", "")  # a directory
    names = pc.replace_substring_regex(names, r"(\p{Ll})(\p{Lu})", r"\1 \2")
    names = pc.replace_substring_regex(names, r"(?s)^(.*)$", r" \1 ")
    return pc.utf8_lower(pc.replace_substring_regex(names, r"\PL+", " "))
