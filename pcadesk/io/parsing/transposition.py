"""Transpose a table whose samples are in columns."""

from collections.abc import Mapping

import numpy as np

from pcadesk.core.arrays import NO_ROWS
from pcadesk.core.data import arrow
from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.data.storage import BlockStore
from pcadesk.core.data.table import (
    SOURCE_COLUMN_NAME,
    Column,
    Role,
    RoleReason,
    Table,
    describe_renamed_columns,
    make_unique_names,
)
from pcadesk.core.edits import Edit, assign
from pcadesk.core.messages import InputError
from pcadesk.core.roles import RoleOverrides
from pcadesk.io.parsed_table import ParsedTable
from pcadesk.io.source import check_column_count


def transpose_table(table: Table, parsed_table: ParsedTable, sample_labels: Mapping[str, str]) -> Table:
    """Convert the variables of `table` to rows, and its rows to variables that are named by their labels.

    The class rows and word rows of `parsed_table`, from which `table` was built, become annotations. A sample
    whose column is in `sample_labels` gets that label, and the column's name as an annotation.
    """
    if not (samples := table.variables):
        raise InputError(
            "No column of numbers is left to be a sample.",
            Edit("Samples are in rows", assign(RoleOverrides, transpose=False)),
        )
    check_column_count(table.row_count)
    numbers = BlockStore().allocate_array(len(samples), table.row_count)
    table.select_matrix(samples).to_array(out=numbers.T)

    text_columns = [("sample", [sample_labels.get(sample.name, sample.name) for sample in samples])]  # the label first
    for row in (*parsed_table.plan.class_rows, *parsed_table.plan.word_rows):
        cells = [row.cells[sample.index] for sample in samples if sample.index is not None]
        text_columns.append((row.cells[0] if samples[0].index and row.cells[0] else "class", cells))
    if sample_labels:
        text_columns.append((SOURCE_COLUMN_NAME, [sample.name for sample in samples]))
    labels = table.get_text(table.label).to_pylist() if table.label else [""] * table.row_count
    original_names = [label.strip() or f"V{number}" for number, label in enumerate(labels, 1)]
    names, word_row_indices = make_unique_names(original_names), {index for index, _ in parsed_table.plan.word_rows}
    text_column_names = make_unique_names(
        [name for name, _ in text_columns],
        existing_names=[name for index, name in enumerate(names) if index not in word_row_indices],
    )
    columns = [
        Column(name, Role.ANNOTATION if index else Role.LABEL, text=arrow.from_strings(cells))
        for index, (name, (_, cells)) in enumerate(zip(text_column_names, text_columns, strict=True))
    ]

    below_limit_rows: dict[int, list[int]] = {}  # by variable index, after transposition
    for sample_index, sample in enumerate(samples):
        for variable_index in sample.below_limit_rows.tolist():
            below_limit_rows.setdefault(variable_index, []).append(sample_index)
    missing_counts = np.isnan(numbers).sum(axis=0).tolist()
    columns += [
        Column(
            name,
            Role.VARIABLE,
            index,
            missing_count=missing_count,
            below_limit_rows=np.array(below_limit_rows[index]) if index in below_limit_rows else NO_ROWS,
        )
        for index, (name, missing_count) in enumerate(zip(names, missing_counts, strict=True))
        if index not in word_row_indices
    ]
    axis_title = table.label.name if table.label and table.label.name != "V1" else ""
    return Table(
        tuple(columns),
        ChunkedMatrix.from_array(numbers),
        tuple(describe_renamed_columns("Rows", original_names, names)),
        is_transposed=True,
        variable_axis_title=axis_title,
        variable_annotations={
            column.name: table.get_text(column)
            for column in table.annotations
            if column.role is Role.ANNOTATION and column.reason is not RoleReason.OTHER_FAMILY
        },
    )
