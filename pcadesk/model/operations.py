"""Applies a document's table operations, and reuses the results that an edit leaves unchanged."""

from collections.abc import Mapping, Sequence
from copy import replace
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from pcadesk.core.data import arrow, rowsets
from pcadesk.core.data.table import Table
from pcadesk.core.edits import assign, remove_items
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.operations.aggregate_rows import AggregateRows
from pcadesk.core.operations.correct_cells import CorrectCells
from pcadesk.core.operations.filter_rows import FilterRows
from pcadesk.core.operations.operation import Operation, OperationInputs
from pcadesk.core.operations.rename import RenameItems
from pcadesk.core.operations.split_labels import SplitLabels
from pcadesk.core.preprocessing.sparse_columns import reassess_sparse_columns
from pcadesk.core.settings import PreprocessingSettings
from pcadesk.model.document import Document


class AppliedOperation(NamedTuple):
    operation: Operation
    inputs: OperationInputs
    before: Table
    after: Table


def apply_operations(
    document: Document, table: Table, other_tables: Mapping[str, Table], previous: Sequence[AppliedOperation]
) -> list[AppliedOperation]:
    """Apply each operation of `document` in turn. `other_tables` holds their second tables by tag."""
    excluded_row_ids = resolve_exclusions(document, table).settings.preprocessing.exclude_rows
    results = {(applied.before, applied.operation, applied.inputs): applied.after for applied in previous}
    applied_operations = []
    for operation in document.operations:
        inputs = OperationInputs(
            other_tables.get(operation.tag), excluded_row_ids if operation.reads_exclusions else ""
        )
        if not (result := results.get((table, operation, inputs))):
            result = operation.apply(table, inputs)
            if result.numbers is not table.numbers:
                result = reassess_sparse_columns(result, document.role_overrides)
        applied_operations.append(AppliedOperation(operation, inputs, table, result))
        table = result
    return applied_operations


def resolve_exclusions(document: Document, source_table: Table) -> Document:
    """Replace the excluded labels of `source_table` by row IDs, if an operation may remove those labels."""
    settings, label = document.settings.preprocessing, source_table.label
    label_changers = FilterRows | AggregateRows | CorrectCells | RenameItems
    if not (settings.exclude and label and any(isinstance(item, label_changers) for item in document.operations)):
        return document
    labels = pc.utf8_trim_whitespace(source_table.get_text(label))
    excluded_labels = pc.utf8_trim_whitespace(arrow.from_strings(settings.exclude))
    is_known = arrow.to_numpy(pc.is_in(excluded_labels, labels))
    row_ids = source_table.format_row_ids(arrow.to_numpy(pc.is_in(labels, excluded_labels)))
    return document.apply(
        assign(
            PreprocessingSettings,
            exclude=remove_items(settings.exclude, [settings.exclude[index] for index in np.flatnonzero(is_known)]),
            exclude_rows=rowsets.add_rows(settings.exclude_rows, row_ids),
        )
    )


def list_new_rows_operations(document: Document) -> tuple[Operation, ...]:
    """Return the operations that new rows need to be like the fitted ones: to rename, combine or find batches."""
    combines_rows = document.get_section(AggregateRows).is_active
    needs_parts = combines_rows or document.settings.preprocessing.batch
    return tuple(
        RenameItems(item.renames, is_for_new_rows=True) if isinstance(item, RenameItems) else item
        for item in document.operations
        if isinstance(item, RenameItems)
        or (combines_rows and isinstance(item, AggregateRows))
        or (needs_parts and isinstance(item, SplitLabels))
    )


def combine_new_rows(table: Table, operations: Sequence[Operation]) -> Table:
    """Apply `operations` to a table of new rows, or add a warning to it if it lacks a column that they need."""
    combined = table
    try:
        for operation in operations:
            combined = operation.apply(combined, OperationInputs())
    except InputError as error:
        if not any(isinstance(operation, AggregateRows) for operation in operations):
            return table  # the projection warns of a batch column that is absent
        text = f"The model was fitted to combined rows, but the new rows are placed singly. {error}"
        return replace(table, diagnostics=(*table.diagnostics, Diagnostic("not-combined", text, is_warning=True)))
    # The edits of an operation's diagnostics would change the fit.
    added = (item if item in table.diagnostics else replace(item, edit=None) for item in combined.diagnostics)
    return replace(combined, diagnostics=tuple(added))
