"""Keeps the rows that meet conditions."""

from copy import replace
from typing import Annotated, Any

import numpy as np
from msgspec import Struct

from pcadesk.core.arrays import Bools
from pcadesk.core.data.parts import SinglePart
from pcadesk.core.data.row_subset import select_table_rows
from pcadesk.core.data.table import Table
from pcadesk.core.edits import Edit, assign, remove_items
from pcadesk.core.formatting import format_count, format_list, format_names, quote_text
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.operations.conditions import Condition, parse_condition, read_condition, validate_condition
from pcadesk.core.operations.operation import Operation, OperationInputs
from pcadesk.core.options import Option


class RowSelection(Struct, SinglePart, frozen=True, eq=False):
    """The rows of a table, or of a part of one, that meet the conditions so far."""

    table: Table
    mask: Bools
    absent_values: list[str]  # of the last condition

    @classmethod
    def from_table(cls, table: Table) -> RowSelection:
        return cls(table, np.ones(table.row_count, bool), [])

    def apply_condition(self, condition: Condition) -> RowSelection:
        mask, absent_values = condition.evaluate(self.table)
        return RowSelection(self.table, self.mask & mask, absent_values)

    def count_rows(self) -> int:
        return int(np.count_nonzero(self.mask))

    def to_table(self) -> Table:
        return select_table_rows(self.table, self.mask)


class FilterRows(Operation, frozen=True, tag="filter"):
    label = "Filter"

    conditions: Annotated[
        tuple[str, ...],
        Option(
            "--where",
            "Conditions",
            "Keep the samples that meet a condition, such as “Season = Summer|Spring” or “Depth <= 30”.",
            convert=validate_condition,
            metavar="CONDITION",
        ),
    ] = ()

    def apply(self, table: Table, inputs: OperationInputs) -> Table:
        if not self.conditions:
            return table
        selection, diagnostics = self.select_rows(table)
        table = selection.to_table()
        return replace(table, diagnostics=(*table.diagnostics, *diagnostics))

    def select_rows(self, table: Table) -> tuple[Any, list[Diagnostic]]:
        """Return the Parts that hold a RowSelection for each part of `table`, and the diagnostics."""
        selection, phrases, warnings = table.parts.transform_parts(RowSelection.from_table), [], []
        for text in self.conditions:
            removal = Edit(
                "Remove that condition", assign(FilterRows, conditions=remove_items(self.conditions, [text]))
            )
            try:
                condition = parse_condition(text, table.columns_by_name)
                selection = selection.transform_parts(RowSelection.apply_condition, condition.add_context(table))
                absent_values = selection.map_parts(getattr, "absent_values")[0]  # the context makes them equal
            except InputError as error:
                raise InputError(str(error), removal) from None
            phrases.append(replace(condition, column=table.get_display_name(condition.column)).describe())
            absence = ""
            if absent_values:
                absence = f"No cell of {quote_text(condition.column)} holds {format_names(absent_values)}."
                warnings.append(Diagnostic("filter-value", absence, columns=(condition.column,), is_warning=True))
            if (count := sum(selection.map_parts(RowSelection.count_rows))) < 2:
                subject = f"{'Only one' if count else 'No'} sample is left where {' and '.join(phrases)}"
                raise InputError(f"{subject}, and a PCA needs two. {absence}".strip(), removal)
        text = (
            f"The filter keeps {count:,} of {format_count(table.row_count, 'sample')}: "
            f"those where {' and '.join(phrases)}."
        )
        return selection, [Diagnostic("filter", text, self.build_removal("Remove the filter")), *warnings]

    def describe(self) -> str:
        return f"Keep where {' and '.join(read_condition(text).describe() for text in self.conditions)}"

    def describe_method(self, before: Table, after: Table) -> str:
        conditions = (parse_condition(text, before.columns_by_name) for text in self.conditions)
        phrases = [replace(item, column=before.get_display_name(item.column)).describe() for item in conditions]
        return (
            f"Of the {before.row_count:,} samples of the table, the {after.row_count:,} were kept in which "
            f"{format_list(phrases, 20)}."
        )
