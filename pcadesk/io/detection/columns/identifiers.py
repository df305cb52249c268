"""Detect row counters, identifiers and category codes."""

import re
from collections.abc import Iterable

import numpy as np

from pcadesk.core.data.arrow import match_pattern
from pcadesk.core.data.table import RoleReason
from pcadesk.io.detection import name_patterns
from pcadesk.io.detection.columns.rule import ColumnEvidence, define_column_rule
from pcadesk.io.parsed_table import ParsedColumn, ParsedTable

_MIN_INTEGER_FRACTION = 0.8
_DESIGN_CODE = re.compile(r"(rep|replicate|replica|repetition|block)( (no|nr|num|number))?")


@define_column_rule(RoleReason.COUNTER)
def find_counters(evidence: ColumnEvidence) -> Iterable[ParsedColumn]:
    """Find columns of at least three rows that count up by 1 from 0 or 1."""
    rows = evidence.first_rows
    starts_counting = np.isin(rows[0], (0, 1)) & (rows[1:] == rows[:-1] + 1).all(axis=0) & (len(rows) == 3)
    columns = evidence.select_candidates(starts_counting)
    return (
        column for column in columns if not column.missing_count and (np.diff(evidence.get_values(column)) == 1).all()
    )


@define_column_rule(RoleReason.LABELLED_CODES)
def find_labelled_codes(evidence: ColumnEvidence) -> Iterable[ParsedColumn]:
    """Find columns that have value labels, as in SPSS and Stata files."""
    return (column for column in evidence.candidates if column.has_value_labels)


@define_column_rule(RoleReason.IDENTIFIER)
def find_identifiers(evidence: ColumnEvidence) -> Iterable[ParsedColumn]:
    """Find zero-padded codes, an exported row index, and mainly integer columns with a name such as `Patient ID`."""
    candidates = evidence.candidates
    yield from filter(_is_zero_padded, candidates)
    if candidates and candidates[0] is evidence.table.columns[0] and _has_index_column(evidence.table):
        yield candidates[0]
    for column, _ in evidence.list_named_candidates():
        is_identifier = name_patterns.is_identifier_name(column.name)
        if is_identifier and (evidence.get_values(column) % 1 == 0).mean() >= _MIN_INTEGER_FRACTION:
            yield column


def _is_zero_padded(column: ParsedColumn) -> bool:
    """Whether all cells have the same number of digits, at least 3, and one has a leading zero, as `007` has."""
    if column.text is None or not (cell := column.text[0].as_py()).isdecimal() or len(cell) < 3:
        return False
    return bool(match_pattern(column.text, rf"^\d{{{len(cell)}}}$").all() and match_pattern(column.text, "^0").any())


def _has_index_column(table: ParsedTable) -> bool:
    """Whether the first column is unnamed, unlike the second, and has unique integers, as R and pandas write it."""
    if [column.name for column in table.columns[:2]] in (["V1"], ["V1", "V2"]) or table.columns[0].name != "V1":
        return False
    values = table.numbers.get_column(table.columns[0].index)
    return bool((values % 1 == 0).all() and len(np.unique(values)) == len(values))


@define_column_rule(RoleReason.IDENTIFIER)
def find_design_codes(evidence: ColumnEvidence) -> Iterable[ParsedColumn]:
    """Find columns with a name such as `Rep` or `Block` whose levels are 1, 2, …, k."""
    for column, words in evidence.list_named_candidates():
        if _DESIGN_CODE.fullmatch(words):
            levels = np.unique(evidence.get_values(column))
            if np.array_equal(levels, np.arange(len(levels)) + 1):
                yield column
