"""Conditions on a column, such as `Season = Summer|Spring`. They are parsed, and never evaluated as code."""

import operator
import re
from collections.abc import Callable, Collection, Iterator
from copy import replace
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from pcadesk.core.arrays import NO_ROWS, Bools, Floats, sample_indices
from pcadesk.core.data import arrow
from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.data.column_names import match_column_name, require_column_name
from pcadesk.core.data.dates import parse_dates
from pcadesk.core.data.groups import MISSING_GROUP_NAMES, match_group_name, normalize_group_names
from pcadesk.core.data.table import Column, Table
from pcadesk.core.data.typed_numbers import parse_unambiguous_number
from pcadesk.core.formatting import format_list, quote_text, shorten_text
from pcadesk.core.messages import InputError

OPERATOR_PHRASES = {
    "=": "is",
    "!=": "is not",
    "<": "is below",
    "<=": "is at most",
    ">": "is above",
    ">=": "is at least",
}
_ORDERINGS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_OPERATOR_ALIASES = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
_OPERATOR_PATTERN = re.compile(r"==|!=|<>|<=|>=|[=<>≠≤≥]")
_VALUE_PATTERN = re.compile(r"\|((?:\\[\\|]|[^|])*)")  # `\|` is a bar inside a value, and `\\` a backslash
_CONTEXT_CELL_COUNT = 500  # distinct cells from each part


class ConditionResult(NamedTuple):
    mask: Bools
    absent_values: list[str]  # the alternatives that are in no cell of the column


@dataclass(frozen=True)
class Condition:
    column: str
    operator: str  # a key of OPERATOR_PHRASES
    values: tuple[str, ...]  # alternatives; an empty one is a missing value
    context: Column | None = field(default=None, compare=False)  # cells that are evaluated with the table's

    def to_text(self) -> str:
        values = (re.sub(r"\||\\(?=[\\|]|$)", r"\\\g<0>", value) for value in self.values)
        return f"{self.column} {self.operator} {'|'.join(values)}".strip()

    def describe(self) -> str:
        values = format_list([shorten_text(value) or "missing" for value in self.values], 12, conjunction="or")
        return f"{shorten_text(self.column)} {OPERATOR_PHRASES[self.operator]} {values}"

    def add_context(self, table: Table) -> Condition:
        """Return the condition for the parts of `table`, which on a cluster carries a sample of every part's cells.

        How a value matches depends on the whole column: on its spellings, its answers' codes and its dates' format.
        """
        if not table.is_remote(column := table.columns_by_name[self.column]):
            return self
        return replace(self, context=_concatenate_cells(column, table.parts.map_parts(_sample_cells, self)))

    def evaluate(self, table: Table) -> ConditionResult:
        """Find the rows of `table` that meet the condition. A missing value meets only `!=` and an empty value."""
        column = table.columns_by_name[self.column]
        if context := self.context:
            text = None if context.text is None else table.get_text(column)
            cells = _Cells(text, table.get_values(column) if column.is_numeric else None)
            column = _concatenate_cells(context, [cells, _Cells(context.text, context.values)])
            row_count = len(table.get_values(column) if column.is_numeric else table.get_text(column))
            mask, absent_values = replace(self, context=None).evaluate(
                Table((column,), ChunkedMatrix([np.empty((row_count, 0))]))
            )
            return ConditionResult(mask[: table.row_count], absent_values)
        if self.operator in _ORDERINGS:
            if len(self.values) > 1:
                raise InputError(f"{quote_text(self.to_text())} needs one value. Only = and != take several.")
            return ConditionResult(_ORDERINGS[self.operator](*_to_magnitudes(table, column, self.values[0])), [])
        mask, absent_values = np.zeros(table.row_count, bool), []
        for value, is_equal in zip(self.values, _iter_equal_masks(table, column, self.values), strict=True):
            mask |= is_equal
            absent_values += [] if is_equal.any() or not value else [value]
        return ConditionResult(mask if self.operator == "=" else ~mask, absent_values)


class _Cells(NamedTuple):
    text: arrow.StringArray | None
    values: Floats | None


def _concatenate_cells(column: Column, cells: list[_Cells]) -> Column:
    """Return `column` with `cells` in place of its own, outside any matrix."""
    texts, values = zip(*cells, strict=True)
    return structs.replace(
        column,
        index=None,
        below_limit_rows=NO_ROWS,
        text=None if column.text is None else pa.concat_arrays(texts),
        values=np.concatenate(values) if column.is_numeric else None,
    )


def _sample_cells(part: Table, condition: Condition) -> _Cells:
    """Return a sample of the distinct cells of the condition's column, with one that equals each of its values."""
    column, rows = part.columns_by_name[condition.column], list[int]()
    if column.text is not None:
        first_rows = np.unique(arrow.to_numpy(column.text.dictionary_encode().indices), return_index=True)[1]
        rows += sample_indices(first_rows, _CONTEXT_CELL_COUNT).tolist()
    indices = np.array([*rows, *(mask.argmax() for mask in _iter_equal_masks(part, column, condition.values))])
    return _Cells(part.get_text(column, indices), part.get_values(column)[indices] if column.is_numeric else None)


def validate_condition(text: str) -> str:
    if not any(candidate.column for candidate in _iter_readings(text)):
        raise ValueError(f"{text!r} has no column name followed by an operator")
    return text


def parse_condition(text: str, column_names: Collection[str]) -> Condition:
    """Parse `text` at the operator that follows one of `column_names`. Raises InputError if none does.

    A name or a value may itself hold an operator, as in `Clay <2um > 5` and `Age = <18`.
    """
    readings = list(_iter_readings(text))
    for reading in reversed(readings):
        if name := match_column_name(reading.column, column_names):
            return Condition(name, reading.operator, reading.values)
    return Condition(require_column_name(readings[0].column, column_names), readings[0].operator, readings[0].values)


def read_condition(text: str) -> Condition:
    """Parse `text` without a table, at the first operator that has a space before it, or else at the first."""
    readings = list(_iter_readings(text))
    return next((reading for reading in readings if reading.to_text() == text), readings[0])


def _iter_readings(text: str) -> Iterator[Condition]:
    for match in _OPERATOR_PATTERN.finditer(text):
        values = (
            re.sub(r"\\([\\|])", r"\1", value.strip()) for value in _VALUE_PATTERN.findall(f"|{text[match.end() :]}")
        )
        yield Condition(text[: match.start()].strip(), _OPERATOR_ALIASES.get(match[0], match[0]), tuple(values))


def _iter_equal_masks(table: Table, column: Column, values: tuple[str, ...]) -> Iterator[Bools]:
    """Yield the rows that hold each of `values`, as a number or as text."""
    numbers = table.get_values(column) if column.is_numeric else None
    encoded = None if column.text is None else column.text.dictionary_encode()
    for value in values:
        if numbers is not None and not value:
            yield np.isnan(numbers)
        elif numbers is not None and (number := parse_unambiguous_number(value)) is not None and column.is_quantity:
            yield numbers == number
        elif encoded is not None and (is_equal := _match_spellings(encoded.dictionary, value)).any():
            yield is_equal[arrow.to_numpy(encoded.indices)]
        else:
            yield np.zeros(table.row_count, bool) if numbers is None else numbers == parse_unambiguous_number(value)


def _match_spellings(spellings: arrow.StringArray, value: str) -> Bools:
    """Return which of `spellings` are `value`, as `get_groups` compares them, or else in any case or without quotes."""
    keys = normalize_group_names(spellings)
    if not value:
        return arrow.to_numpy(pc.is_in(keys, arrow.from_strings(list(MISSING_GROUP_NAMES))))
    for candidate in (value, value.strip("\"'“”")):
        if not (is_equal := match_group_name(keys, candidate)).any():
            is_equal = match_group_name(pc.utf8_lower(keys), candidate.lower())
        if is_equal.any():
            break
    return is_equal


def _to_magnitudes(table: Table, column: Column, value: str) -> tuple[Floats, float]:
    """Return the cells of `column` and `value` on one scale: as numbers, as the codes of answers, or as dates."""
    if column.is_numeric:
        numbers = table.get_values(column)
        if (number := parse_unambiguous_number(value)) is not None:
            return numbers, number
        if len(codes := np.unique(numbers[next(_iter_equal_masks(table, column, (value,)))])) == 1 and value:
            return numbers, float(codes[0])
        raise InputError(f"{quote_text(column.name)} holds numbers, and {quote_text(value)} is no number.")
    if not (dates := parse_dates(text := table.get_text(column))):
        raise InputError(
            f"{quote_text(column.name)} holds words, or dates whose order of day and month is unclear. "
            "Compare it with = or !=."
        )
    # A date with no time covers its whole day. It is tried in the column's own format first.
    to_days = np.asarray if ":" in value else np.floor
    value_array = arrow.from_strings([value])
    if (joint := parse_dates(pa.concat_arrays([text, value_array]))) and not np.isnan(joint[0][-1]):
        return to_days(joint[0][:-1]), float(joint[0][-1])
    if not (date := parse_dates(value_array)):
        raise InputError(f"{quote_text(column.name)} holds dates, and {quote_text(value)} is no date like 2024-12-31.")
    offset = (np.datetime64(date[1]) - np.datetime64(dates[1])).astype(float)
    return to_days(dates[0]), float(date[0][0] + offset)
