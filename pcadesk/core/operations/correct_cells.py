"""Replaces single cells, which are addressed by row ID and column name."""

import re
from collections.abc import Callable, Iterator
from copy import replace
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
import pyarrow.compute as pc
from msgspec import structs

from pcadesk.core.data import arrow
from pcadesk.core.data.cell_replacement import Cell, parse_cell, read_cell_text, replace_cells
from pcadesk.core.data.column_names import describe_absent_column, match_column_name
from pcadesk.core.data.table import Table
from pcadesk.core.data.typed_numbers import parse_number
from pcadesk.core.edits import Edit, remove_items
from pcadesk.core.formatting import format_count, format_list, quote_text, select_plural
from pcadesk.core.messages import Diagnostic, InputError, truncate_rows
from pcadesk.core.operations.assignments import escape_value, format_assignment, split_assignment, unescape_text
from pcadesk.core.operations.operation import Operation, OperationInputs
from pcadesk.core.options import Option, Settings
from pcadesk.core.parallel import iter_with_progress

_MAX_LISTED_COUNT = 5

# "changed": the file has another value than `Correction.original`. "redundant": it has the corrected value.
# "invalid": the column has become numeric, and the value is a word.
Status = Literal["applied", "changed", "redundant", "invalid", "no-row", "no-column"]


class Correction(Settings, frozen=True):
    row: str  # a row ID from 1, or a label; empty once the row has left the file
    column: str
    value: str  # empty for a missing value
    original: str | None = None  # if set, the correction applies only while the cell holds it

    def __str__(self) -> str:
        values = (escape_value(value) for value in (self.original, self.value) if value is not None)
        return format_assignment(self.row, self.column, "->".join(values))

    @property
    def has_row_id(self) -> bool:
        return bool(re.fullmatch(r"[1-9][0-9]{0,17}", self.row))


def parse_correction(text: str) -> Correction:
    """Parse ROW@COLUMN=VALUE or ROW@COLUMN=ORIGINAL->VALUE. Raises ValueError if `text` has another form."""
    row, column, values = split_assignment(text)
    if not column:
        raise ValueError(f"{text!r} names no column")
    original, arrow_sign, value = values.partition("->")
    if not arrow_sign:
        return Correction(row.strip(), column, unescape_text(values).strip())
    return Correction(row.strip(), column, unescape_text(value).strip(), unescape_text(original).strip())


class Outcome(NamedTuple):
    """What a correction does to one table."""

    correction: Correction
    status: Status
    column: str
    row: int = -1  # the index, if the table has the cell
    file_text: str = ""
    cell: Cell | None = None  # set if the status is "applied"

    def describe_cell(self, table: Table) -> str:
        row_text = table.format_row_list(np.array([self.row])) if self.row >= 0 else "a row"
        return f"{quote_text(self.column)} of {row_text}"

    def describe_change(self, table: Table) -> str:
        value = self.cell.text if self.cell else self.correction.value
        return f"{self.describe_cell(table)} from {_quote_cell(self.file_text)} to {_quote_cell(value)}"


class CellCorrections(Operation, frozen=True):
    """Of several corrections of one cell, the last applies."""

    corrections: tuple[Correction, ...] = ()

    def list_outcomes(self, table: Table) -> list[Outcome]:
        """Check each correction against `table`. One without an `original` raises InputError unless it applies."""
        outcomes: dict[object, Outcome] = {}
        pairs = list(zip(self.corrections, self._find_rows(table), strict=True))
        for correction, row in iter_with_progress(pairs, "Correcting cells"):
            try:
                outcome = _check_correction(correction, table, row)
            except InputError as error:
                removal = self.remove_corrections([correction]).to_change()
                raise InputError(
                    f"The correction {quote_text(str(correction))} cannot be made. {error}",
                    Edit("Remove that correction", removal),
                ) from None
            outcomes[(outcome.column, row) if outcome.row >= 0 else correction] = outcome
        return list(outcomes.values())

    def _find_rows(self, table: Table) -> list[int]:
        """Return the index of each correction's row, or -1 unless exactly one row has its ID or label."""
        row_ids = np.array([int(item.row) - 1 for item in self.corrections if item.has_row_id], np.int64)
        if table.row_ids is None:
            rows = found_ids = row_ids[row_ids < table.row_count]
        else:
            found_ids = table.row_ids[rows := np.flatnonzero(np.isin(table.row_ids, row_ids))]
        indices = {str(row_id + 1): row for row_id, row in zip(found_ids.tolist(), rows.tolist(), strict=True)}
        if table.label and (labels := {item.row for item in self.corrections if item.row and not item.has_row_id}):
            text = pc.utf8_trim_whitespace(table.get_text(table.label))
            rows = np.flatnonzero(arrow.to_numpy(pc.is_in(text, arrow.from_strings(list(labels)))))
            for label, row in zip(arrow.take_rows(text, rows).to_pylist(), rows.tolist(), strict=True):
                indices[label] = -1 if label in indices else row
        return [indices.get(item.row, -1) for item in self.corrections]

    def apply(self, table: Table, inputs: OperationInputs) -> Table:
        outcomes, cells = self.list_outcomes(table), dict[str, dict[int, Cell]]()
        for outcome in outcomes:
            if outcome.cell:
                cells.setdefault(outcome.column, {})[outcome.row] = outcome.cell
        corrected = replace_cells(table, cells) if cells else table
        return replace(corrected, diagnostics=(*corrected.diagnostics, *self._iter_diagnostics(table, outcomes)))

    def _iter_diagnostics(self, table: Table, outcomes: list[Outcome]) -> Iterator[Diagnostic]:
        def select_outcomes(*statuses: Status) -> list[Outcome]:
            return [outcome for outcome in outcomes if outcome.status in statuses]

        def build_removal(items: list[Outcome]) -> Edit:
            label = select_plural(len(items), "Remove the correction", "Remove the corrections")
            return Edit(label, self.remove_corrections([item.correction for item in items]).to_change())

        if items := select_outcomes("applied"):
            text = f"{format_count(len(items), 'cell')} {select_plural(len(items))} corrected"
            text = f"{text}: {_list_outcomes(items, lambda item: item.describe_change(table))}."
            yield _build_diagnostic("corrected", text, build_removal(items), items)
        if items := select_outcomes("changed"):
            changes = _list_outcomes(
                items,
                lambda item: (
                    f"{item.describe_cell(table)} was {_quote_cell(item.correction.original or '')} and is "
                    f"now {_quote_cell(item.file_text)}"
                ),
            )
            predicate = select_plural(len(items), "its correction is", "their corrections are")
            text = f"In the file, {changes}, so {predicate} not applied."
            renewed = {item.correction: structs.replace(item.correction, original=item.file_text) for item in items}
            change = type(self)(tuple(renewed.get(item, item) for item in self.corrections)).to_change()
            yield _build_diagnostic("correction-conflict", text, Edit("Correct anyway", change), items, True)
        if items := select_outcomes("redundant"):
            text = f"The file itself has the corrected {_list_outcomes(items, lambda item: item.describe_cell(table))}."
            yield _build_diagnostic("correction-redundant", text, build_removal(items), items)
        if items := select_outcomes("invalid", "no-row", "no-column"):
            text = f"{format_count(len(items), 'correction')} {select_plural(len(items))} not applied"
            text = f"{text}: {_list_outcomes(items, _describe_failure)}."
            yield _build_diagnostic("correction-lost", text, build_removal(items), [], True)

    def remove_corrections(self, corrections: list[Correction]) -> Self:
        return type(self)(remove_items(self.corrections, corrections))

    def record_originals(self, table: Table) -> Self:
        """Return the corrections by row ID and with their `original` in `table`, so that a reload can check them."""
        return type(self)(
            tuple(
                build_correction(table, outcome.row, outcome.column, outcome.correction.value)
                if outcome.correction.original is None
                else outcome.correction
                for outcome in self.list_outcomes(table)
            )
        )

    def describe(self) -> str:
        return f"Correct {format_count(len(self.corrections), 'cell')}"

    def describe_method(self, before: Table, after: Table) -> str:
        if not (items := [outcome for outcome in self.list_outcomes(before) if outcome.cell]):
            return ""
        subject = select_plural(len(items), "one cell was", f"{len(items):,} cells were")
        changes = _list_outcomes(items, lambda item: item.describe_change(before))
        return f"Before the analysis, {subject} corrected: {changes}."

    def map_row_ids(self, convert: Callable[[str], str]) -> Self:
        """A correction whose row is gone stays, with an empty `row`, so that it is reported."""
        return type(self)(
            tuple(
                structs.replace(item, row=convert(item.row)) if item.has_row_id else item for item in self.corrections
            )
        )


class CorrectCells(CellCorrections, frozen=True, tag="corrections"):
    label = "Corrections"

    corrections: Annotated[
        tuple[Correction, ...],
        Option(
            "--correct",
            "Corrections",
            "Replace a cell, as in “S3@Ca=4.5”. ROW is a label, or a position from 1. An empty VALUE is missing, and "
            "“450->4.5” applies only while the cell is 450.",
            convert=parse_correction,
            metavar="ROW@COLUMN=VALUE",
        ),
    ] = ()


class CorrectAddedCells(CellCorrections, frozen=True, tag="added-corrections"):
    """Runs after the operations that add columns, which CorrectCells precedes."""

    label = "Corrections of added annotations"

    corrections: Annotated[
        tuple[Correction, ...],
        Option(
            "--correct-added",
            "Corrections of added annotations",
            "Like --correct, for a column that --annotations or --label-part adds.",
            convert=parse_correction,
            metavar="ROW@COLUMN=VALUE",
        ),
    ] = ()

    def describe(self) -> str:
        return f"{super().describe()} of added annotations"


def build_correction(table: Table, row: int, column_name: str, value: str | None) -> Correction:
    """Return the correction of the cell at the index `row`, with its text as the original and as the default value."""
    row_id = row if table.row_ids is None else int(table.row_ids[row])
    original = read_cell_text(table, table.columns_by_name[column_name], row)
    return Correction(str(row_id + 1), column_name, original if value is None else value, original)


def is_same_cell_text(text: str, other: str) -> bool:
    """Compare as text or as numbers, since a column's source text is not always retained."""
    return text == other or (parse_number(text) is not None and parse_number(text) == parse_number(other))


def _check_correction(correction: Correction, table: Table, row: int) -> Outcome:
    original, name = correction.original, match_column_name(correction.column, table.columns_by_name)
    if name is None:
        if original is None:
            raise InputError(describe_absent_column(correction.column, table.columns_by_name))
        return Outcome(correction, "no-column", correction.column)
    if row < 0:
        if original is not None:
            return Outcome(correction, "no-row", name)
        if correction.has_row_id:
            raise InputError(f"A number is a row's position, and the table has {format_count(table.row_count, 'row')}.")
        raise InputError(f"Exactly one row must be labelled {quote_text(correction.row)}. A position also names a row.")
    column = table.columns_by_name[name]
    file_text = read_cell_text(table, column, row)
    if original is not None and not is_same_cell_text(file_text, original):
        status: Status = "redundant" if is_same_cell_text(file_text, correction.value) else "changed"
        return Outcome(correction, status, name, row, file_text)
    try:
        return Outcome(correction, "applied", name, row, file_text, parse_cell(table, column, correction.value))
    except InputError:
        if original is None:
            raise
        return Outcome(correction, "invalid", name, row, file_text)


def _quote_cell(text: str) -> str:
    return text if parse_number(text) is not None else quote_text(text) if text else "missing"


def _list_outcomes(outcomes: list[Outcome], describe: Callable[[Outcome], str]) -> str:
    return format_list(list(map(describe, outcomes[:_MAX_LISTED_COUNT])), total_count=len(outcomes))


def _describe_failure(outcome: Outcome) -> str:
    column, value = quote_text(outcome.column), _quote_cell(outcome.correction.value)
    if outcome.status == "invalid":
        return f"{column} now holds numbers, so it cannot be {value}"
    if outcome.status == "no-column":
        return f"the table no longer has the column {column}"
    return f"the table no longer has the row in which {column} was corrected to {value}"


def _build_diagnostic(code: str, text: str, edit: Edit, outcomes: list[Outcome], is_fault: bool = False) -> Diagnostic:
    """With `is_fault`, the diagnostic is a warning that is shown above the plot."""
    columns = tuple(dict.fromkeys(outcome.column for outcome in outcomes))
    rows = truncate_rows(np.unique(np.array([outcome.row for outcome in outcomes], np.intp)))
    return Diagnostic(code, text, edit, columns, rows, is_warning=is_fault, is_announced=is_fault)
