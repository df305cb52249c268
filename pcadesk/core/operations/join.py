"""Annotations from a second table, joined on the row labels."""

from collections.abc import Callable
from copy import replace
from itertools import product
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import field, structs

from pcadesk.core.arrays import Ints
from pcadesk.core.data import arrow
from pcadesk.core.data.table import SOURCE_COLUMN_NAME, Column, Role, RoleReason, Table, make_unique_names
from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import (
    format_count,
    format_names,
    format_sentence,
    quote_text,
    replace_surrogates,
    select_plural,
)
from pcadesk.core.messages import Diagnostic, InputError, truncate_rows
from pcadesk.core.operations.label_matching import match_exact_labels, match_similar_labels
from pcadesk.core.operations.operation import Operation, OperationInputs
from pcadesk.core.options import Option

JOIN_OFFER_CODE = "annotation-sheet"  # of the note that offers to join a sheet, which a join withdraws
_MAX_KEY_COLUMN_COUNT = 50
_MAX_SAMPLED_LABEL_COUNT = 10_000  # with which the key column is chosen


class JoinAnnotations(Operation, frozen=True, tag="annotations"):
    label = "Annotations from a file"
    adds_annotations = True

    path: Annotated[
        str | None, Option("--annotations", "Annotations", "Join a second table on the sample labels.", metavar="FILE")
    ] = None
    sheet: Annotated[
        str | None,
        Option(
            "--annotations-sheet",
            "Sheet of annotations",
            "The sheet to join; without --annotations, in the analysed workbook. By default, the best match.",
        ),
    ] = None
    is_exact: Annotated[
        bool,
        Option("--annotations-exact", "Match whole labels only", "Join only labels that are equal, apart from case."),
    ] = field(default=False, name="exact")

    @property
    def input_path(self) -> str | None:
        return self.path

    @property
    def input_sheet(self) -> str | None:
        return self.sheet

    @property
    def input_name(self) -> str:
        """The joined table as messages name it."""
        names = [f"the sheet {quote_text(self.sheet)}"] if self.sheet else []
        names += [quote_text(replace_surrogates(Path(self.path).name))] if self.path else []
        return " of ".join(names)

    def with_input_path(self, path: str) -> JoinAnnotations:
        return structs.replace(self, path=path)

    def describe(self) -> str:
        return f"Join {self.input_name}" if self.input_name else self.label

    def describe_method(self, before: Table, after: Table) -> str:
        if not (names := [column.name for column in after.columns[len(before.columns) :]]):
            return ""
        return f"Sample annotations ({format_names(names)}) were joined by sample label from {self.input_name}."

    def apply(self, table: Table, inputs: OperationInputs) -> Table:
        return _join_tables(table, inputs.other_table, self) if inputs.other_table else table


class RowMatch(NamedTuple):
    """The rows of a second table that the labels of a table select."""

    key_name: str  # the column of the second table that holds `keys`
    labels: pa.Array
    keys: pa.Array
    other_rows: Ints  # for each label, an index of `keys`, or -1

    def count_keys(self) -> int:
        return int(np.count_nonzero(np.bincount(self.other_rows + 1)[1:]))

    def find_inexact_rows(self) -> Ints:
        """Return the rows whose label differs from its key."""
        rows = np.flatnonzero(self.other_rows >= 0)
        labels, keys = arrow.take_rows(self.labels, rows), arrow.take_rows(self.keys, self.other_rows[rows])
        return rows[arrow.to_numpy(pc.not_equal(labels, keys))]

    def format_pair(self, row: int) -> str:
        return f"{quote_text(self.labels[row].as_py())} to {quote_text(self.keys[int(self.other_rows[row])].as_py())}"


def match_rows(table: Table, other: Table, is_exact: bool) -> RowMatch:
    """Match on the one of the first 50 columns of `other` in which most keys are labels. `table` must have a label."""
    label_columns = filter(None, [table.label, table.columns_by_name.get(SOURCE_COLUMN_NAME)])
    label_texts = [pc.utf8_trim_whitespace(table.get_text(column)) for column in label_columns]
    key_texts = {
        column.name: pc.utf8_trim_whitespace(other.get_text(column)) for column in other.columns[:_MAX_KEY_COLUMN_COUNT]
    }

    def match_column(match_labels: Callable[[pa.Array, pa.Array], Ints], labels: pa.Array, name: str) -> RowMatch:
        return RowMatch(name, labels, key_texts[name], match_labels(labels, key_texts[name]))

    exact_matches = (match_column(match_exact_labels, *pair) for pair in product(label_texts, key_texts))
    exact = max(exact_matches, key=RowMatch.count_keys)
    if is_exact:
        return exact
    labels, key_name = exact.labels, exact.key_name
    if 2 * exact.count_keys() < min(table.row_count, other.row_count):  # another column may do better

        def count_sampled_keys(pair: tuple[pa.Array, str]) -> int:
            rows = np.arange(0, table.row_count, table.row_count // _MAX_SAMPLED_LABEL_COUNT + 1)
            return match_column(match_similar_labels, arrow.take_rows(pair[0], rows), pair[1]).count_keys()

        key_names = [key_name, *(name for name in key_texts if name != key_name and _is_key_candidate(other, name))]
        labels, key_name = max(product(label_texts, key_names), key=count_sampled_keys)
    return match_column(match_similar_labels, labels, key_name)


def _is_key_candidate(table: Table, name: str) -> bool:
    """A column of decimals is excluded, since the label `3` would match a token of `3.25`."""
    column = table.columns_by_name[name]
    return not column.is_numeric or not np.nansum(table.get_values(column) % 1)


def _join_tables(table: Table, other: Table, operation: JoinAnnotations) -> Table:
    """Append the columns of `other` to `table` as annotations.

    Raises InputError if no label matches, or if rows of `other` with the same key disagree.
    """
    quoted_file, removal = operation.input_name, operation.build_removal("Remove the annotations")
    if table.label is None:
        message = f"The table has no label column on which to join {quoted_file}. Make a column the label first."
        raise InputError(message, removal)
    match = match_rows(table, other, operation.is_exact)
    key_name, _, keys, other_rows = match
    if (other_rows < 0).all():
        raise _build_mismatch_error(table, other, operation, removal)

    first_rows = match_exact_labels(keys, keys)  # for each row of `other`, the first row with the same key
    joined_columns = [column for column in other.columns if column.name != key_name]
    is_matched = np.isin(first_rows, other_rows) & (first_rows >= 0)
    has_duplicate_keys = (is_matched & (first_rows != np.arange(other.row_count))).any()
    for column in joined_columns if has_duplicate_keys else ():
        text = other.get_text(column)
        first_text = arrow.take_rows(text, np.maximum(first_rows, 0))
        if (is_conflict := is_matched & arrow.to_numpy(pc.not_equal(text, first_text))).any():
            label = quote_text(keys[int(is_conflict.argmax())].as_py())
            message = f"{quoted_file} gives {label} two different values of {quote_text(column.name)}"
            raise InputError(format_sentence(message), removal)

    def build_column(name: str, column: Column) -> Column:
        # An unmatched row has the index -1, which selects the appended missing value.
        padded_text = pa.concat_arrays([other.get_text(column), arrow.from_strings([""])])
        text = arrow.take_rows(padded_text, other_rows % len(padded_text))
        values = np.append(other.get_values(column), np.nan)[other_rows] if column.is_numeric else None
        is_code = column.is_numeric and (not column.is_quantity or column.reason is RoleReason.IDENTIFIER)
        reason = column.reason if is_code else RoleReason.JOINED
        return Column(name, Role.ANNOTATION, text=text, values=values, reason=reason)

    names = make_unique_names([column.name for column in joined_columns], existing_names=list(table.columns_by_name))
    diagnostics = [diagnostic for diagnostic in table.diagnostics if diagnostic.code != JOIN_OFFER_CODE]
    diagnostics += [] if operation.is_exact else _describe_inexact_matches(match)
    if (rows := np.flatnonzero(other_rows < 0)).size:
        count, titles = len(rows), table.format_row_list(rows)
        text = f"{format_count(count, 'sample')} {select_plural(count)} not in {quoted_file}: {titles}."
        diagnostics.append(Diagnostic("unmatched-rows", text, columns=tuple(names), rows=truncate_rows(rows)))
    if unmatched_labels := arrow.take_rows(keys, ~is_matched).to_pylist():
        count = len(unmatched_labels)
        text = (
            f"{format_count(count, 'label')} in {quoted_file} {select_plural(count, 'matches', 'match')} no sample: "
            f"{format_names(unmatched_labels, 10)}."
        )
        diagnostics.append(Diagnostic("unmatched-labels", text))
    return replace(
        table,
        columns=(*table.columns, *map(build_column, names, joined_columns, strict=True)),
        diagnostics=tuple(diagnostics),
    )


def _build_mismatch_error(table: Table, other: Table, operation: JoinAnnotations, removal: Edit) -> InputError:
    examples, other_examples = (item.format_row_list(np.arange(min(item.row_count, 3))) for item in (table, other))
    message = f"No column of {operation.input_name} holds the table's labels, such as {examples}."
    if other.label:
        message += f" Its column {quote_text(other.label.name)} starts with {other_examples}."
    if operation.is_exact and match_rows(table, other, is_exact=False).count_keys():
        return InputError(message, Edit("Match similar labels", assign(JoinAnnotations, is_exact=False)), removal)
    return InputError(message, removal)


def _describe_inexact_matches(match: RowMatch) -> list[Diagnostic]:
    if not (rows := match.find_inexact_rows()).size:
        return []
    text = (
        f"{format_count(len(rows), 'label')} {select_plural(len(rows))} matched to a similar name in "
        f"{quote_text(match.key_name)}, such as {match.format_pair(int(rows[0]))}."
    )
    exact_rows, edit = match_exact_labels(match.labels, match.keys), None
    if (exact_rows >= 0).any() and (exact_rows != match.other_rows).any():
        edit = Edit("Match whole labels only", assign(JoinAnnotations, is_exact=True))
    return [Diagnostic("similar-labels", text, edit, rows=truncate_rows(rows))]
