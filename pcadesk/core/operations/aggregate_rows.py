"""Combines each group of rows, such as the replicates of a sample, into one row."""

from collections.abc import Iterator
from copy import replace
from typing import Annotated, Literal

import numpy as np
import pyarrow.compute as pc
from msgspec import structs

from pcadesk.core.arrays import Bools, Floats, Ints
from pcadesk.core.data import arrow
from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.data.column_names import require_column_name
from pcadesk.core.data.partition import Partition
from pcadesk.core.data.reduction import compute_means, compute_medians, compute_sums, reduce_groups
from pcadesk.core.data.replicates import strip_replicate_marks
from pcadesk.core.data.row_subset import recount_missing_values, remap_diagnostics, select_table_rows
from pcadesk.core.data.table import Column, MemberRows, Role, RoleReason, Table
from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import format_count, format_names, quote_text, select_plural, shorten_text
from pcadesk.core.messages import Diagnostic, InputError, truncate_rows
from pcadesk.core.operations.operation import Operation, OperationInputs
from pcadesk.core.options import Choice, Option
from pcadesk.core.settings import PreprocessingSettings

AGGREGATE_FUNCTIONS = {
    "mean": Choice("Mean", "averaged"),
    "median": Choice("Median", "replaced by their median"),
    "sum": Choice("Sum", "summed"),
}
_REDUCTIONS = {"mean": compute_means, "median": compute_medians, "sum": compute_sums}


class AggregateRows(Operation, frozen=True, tag="aggregate"):
    """An excluded row is omitted from its group, unless all of the group is. `column` overrides `replicates`."""

    label = "Average replicates"
    reads_exclusions = True

    column: Annotated[
        str | None, Option("--aggregate", "Group by", "Make one row for each value of this column.", metavar="COLUMN")
    ] = None
    replicates: Annotated[
        bool,
        Option(
            "--aggregate-replicates",
            "Replicates in the labels",
            "Make one row of those whose labels differ only in a last number or letter, as oil_1 and oil_2 do.",
        ),
    ] = False
    function: Annotated[
        Literal["mean", "median", "sum"],
        Option("--aggregate-function", "Combine by", "How the rows of a group are combined.", AGGREGATE_FUNCTIONS),
    ] = "mean"

    @property
    def is_active(self) -> bool:
        return self.column is not None or self.replicates

    def build_key_column(self, table: Table) -> Column:
        """Return the label column of the result, with a cell for each row of `table`."""
        removal = self.build_removal("Keep the rows apart")
        if self.column is not None:
            column = table.columns_by_name[require_column_name(self.column, table.columns_by_name, removal)]
            return Column(column.name, Role.LABEL, text=table.get_text(column))
        if not table.label:
            raise InputError("The table has no label column in which to find replicates.", removal)
        return Column(table.label.name, Role.LABEL, text=strip_replicate_marks(table.get_text(table.label)))

    def apply(self, table: Table, inputs: OperationInputs) -> Table:
        if not self.is_active:
            return table
        key = self.build_key_column(table)
        partition, has_no_key = partition_rows(key.text)
        members, diagnostics = MemberRows(table.get_row_ids(), partition.codes), list[Diagnostic]()
        is_omitted = table.find_rows(inputs.excluded_row_ids)
        is_omitted &= (partition.count_rows(is_omitted) < partition.sizes)[partition.codes]
        if is_omitted.any():
            diagnostics.append(_describe_omitted_rows(table, is_omitted))
            # The groups are numbered again, since the omitted rows may have been their first.
            kept = Partition.from_keys(partition.codes[~is_omitted])
            new_codes = np.argsort(partition.codes[~is_omitted][kept.first_rows])
            members, partition = MemberRows(members.row_ids, new_codes[partition.codes]), kept
            table, has_no_key = select_table_rows(table, ~is_omitted), has_no_key[~is_omitted]
            key = self.build_key_column(table)
        numbers = reduce_groups(table.numbers, partition, _REDUCTIONS[self.function])
        labels = arrow.take_rows(key.text, partition.first_rows)
        if has_no_key.any():
            diagnostics.append(_describe_keyless_rows(table, key, has_no_key, partition))
            old_labels = table.get_text(table.label, partition.first_rows) if table.label else labels
            labels = pc.if_else(arrow.from_numpy(has_no_key[partition.first_rows]), old_labels, labels)
        columns = [structs.replace(key, text=pc.utf8_trim_whitespace(labels))]
        columns += _iter_combined_columns(table, key.name, partition, numbers)
        matrix = ChunkedMatrix.from_array(numbers)
        return replace(
            table,
            columns=recount_missing_values(columns, matrix),
            numbers=matrix,
            diagnostics=(
                *remap_diagnostics(table.diagnostics, partition.codes),
                self._summarize_groups(table, {column.name for column in columns}, partition),
                *diagnostics,
            ),
            row_ids=table.get_row_ids()[partition.first_rows],
            members=members,
        )

    def _summarize_groups(self, table: Table, kept_names: set[str], partition: Partition) -> Diagnostic:
        removal = self.build_removal("Keep the rows apart")
        if partition.count == table.row_count:
            cause = "are replicates by their labels" if self.column is None else f"share a {quote_text(self.column)}"
            return Diagnostic("aggregate", f"No two rows {cause}, so none are combined.", removal, is_warning=True)
        text = (
            f"{self._describe_groups(quote_text(self.column or ''))} are {AGGREGATE_FUNCTIONS[self.function].phrase}: "
            f"{format_count(partition.count, 'group')} of {format_size_range(partition.sizes)}."
        )
        if any(column.missing_count for column in table.variables):
            text += " A missing value is skipped where its group has another."
        if names := [column.name for column in table.annotations if column.name not in kept_names]:
            verb = select_plural(len(names), "differs", "differ")
            text += f" {format_names(names)} {verb} within a group, and so {select_plural(len(names))} not kept."
        return Diagnostic("aggregate", text, removal)

    def _describe_groups(self, column_name: str) -> str:
        return "Replicates" if self.column is None else f"Rows with the same {column_name}"

    def describe(self) -> str:
        subject = "replicates" if self.column is None else f"each {shorten_text(self.column)}"
        return f"{AGGREGATE_FUNCTIONS[self.function].label} of {subject}"

    def describe_method(self, before: Table, after: Table) -> str:
        if not after.members or after.row_count == before.row_count:
            return ""
        sizes = format_size_range(np.bincount(after.members.indices))
        return (
            f"{self._describe_groups(before.get_display_name(self.column or ''))} ({sizes} each) were "
            f"{AGGREGATE_FUNCTIONS[self.function].phrase} before any transform."
        )


def partition_rows(keys: arrow.StringArray) -> tuple[Partition, Bools]:
    """Group the rows by `keys`, and return a mask of those with an empty key, each of which is a group of its own."""
    partition = Partition.from_text(keys)
    first_keys = pc.utf8_trim_whitespace(arrow.take_rows(keys, partition.first_rows))
    has_no_key = arrow.to_numpy(pc.is_in(first_keys, arrow.from_strings(["", "NA", "NaN"])))[partition.codes]
    if has_no_key.any():
        partition = Partition.from_keys(np.where(has_no_key, -1 - np.arange(len(keys)), partition.codes))
    return partition, has_no_key


def format_size_range(sizes: Ints) -> str:
    """Format the row counts of groups: `3 rows`, or `2 to 4 rows`."""
    largest = format_count(int(sizes.max()), "row")
    return largest if sizes.min() == sizes.max() else f"{sizes.min():,} to {largest}"


def _iter_combined_columns(table: Table, key_name: str, partition: Partition, numbers: Floats) -> Iterator[Column]:
    """Yield the measurements, and the annotations that are constant in each group, whose values go into `numbers`."""
    for column in table.columns:
        if column.name == key_name:
            continue
        is_measurement = column.index is not None and column.role in (Role.VARIABLE, Role.DROPPED)
        rows = None
        if not is_measurement:
            values = table.get_values(column) if column.is_numeric else None
            rows = partition.find_constant_rows(values if column.text is None else column.text)
        if rows is not None:
            if values is not None and column.index is not None:
                numbers[:, column.index] = values[rows]
            yield structs.replace(
                column,
                role=Role.ANNOTATION if column.role is Role.LABEL else column.role,
                text=None if column.text is None else arrow.take_rows(column.text, rows),
                values=None if column.values is None else column.values[rows],
                below_limit_rows=_find_below_limit_groups(column, partition),
            )
        elif is_measurement or (column.reason is RoleReason.USER_CHOICE and column.role is not Role.LABEL):
            yield structs.replace(column, text=None, below_limit_rows=_find_below_limit_groups(column, partition))


def _find_below_limit_groups(column: Column, partition: Partition) -> Ints:
    """Return the groups whose every row is below a detection limit in `column`."""
    rows = column.below_limit_rows
    return np.flatnonzero(partition.count_rows(rows) == partition.sizes) if len(rows) else rows


def _describe_omitted_rows(table: Table, is_omitted: Bools) -> Diagnostic:
    rows = np.flatnonzero(is_omitted)
    predicate = select_plural(len(rows), "is left out of its group", "are left out of their groups")
    text = f"{format_count(len(rows), 'excluded row')} {predicate}: {table.format_row_list(rows)}."
    return Diagnostic("excluded", text, Edit("Restore", assign(PreprocessingSettings, exclude=(), exclude_rows="")))


def _describe_keyless_rows(table: Table, key: Column, has_no_key: Bools, partition: Partition) -> Diagnostic:
    rows = np.flatnonzero(has_no_key)
    text = (
        f"{format_count(len(rows), 'row')} with no {quote_text(key.name)} {select_plural(len(rows))} not combined "
        f"with any other: {table.format_row_list(rows)}."
    )
    return Diagnostic("no-group", text, rows=truncate_rows(partition.codes[rows]), is_warning=True)
