"""Adds the variables' annotations to a result table that has one row for each variable of the fit."""

from collections.abc import Sequence
from copy import replace

import numpy as np

from pcadesk.core.analysis import Analysis
from pcadesk.core.data import arrow
from pcadesk.core.data.table import make_unique_names
from pcadesk.model.results.lazy_table import (
    ColumnGroup,
    LazyTable,
    build_array_columns,
    build_text_column,
    parse_plain_numbers,
)


def append_variable_annotations(lazy_table: LazyTable, analysis: Analysis) -> LazyTable:
    """Return `lazy_table` followed by every annotation, for an export. One that holds only numbers becomes numeric."""
    annotations = _select_annotations(lazy_table, analysis, list(analysis.table.variable_annotations))
    column_groups = [_build_typed_column(name, text) for name, text in annotations.items()]
    return replace(lazy_table, column_groups=[*lazy_table.column_groups, *column_groups])


def insert_variable_annotations(
    lazy_table: LazyTable, analysis: Analysis, leading_headings: Sequence[str], trailing_headings: Sequence[str] = ()
) -> LazyTable:
    """Return `lazy_table` with annotations as their text, for display: after its first column, and after its last."""
    annotations = _select_annotations(lazy_table, analysis, [*leading_headings, *trailing_headings])
    added_groups = [build_text_column(name, text) for name, text in annotations.items()]
    (name_group, *result_groups), count = lazy_table.column_groups, len(leading_headings)
    return replace(lazy_table, column_groups=[name_group, *added_groups[:count], *result_groups, *added_groups[count:]])


def _select_annotations(lazy_table: LazyTable, analysis: Analysis, headings: list[str]) -> dict[str, arrow.StringArray]:
    """Return the fitted variables' cells under each of `headings`, by a name that `lazy_table` does not have."""
    indices = np.array([column.index for column in analysis.preprocessed.variables], np.intp)
    return {
        name: arrow.take_rows(analysis.table.variable_annotations[heading], indices)
        for name, heading in zip(make_unique_names(headings, lazy_table.column_names), headings, strict=True)
    }


def _build_typed_column(name: str, text: arrow.StringArray) -> ColumnGroup:
    numbers = parse_plain_numbers(text)
    return build_text_column(name, text) if numbers is None else build_array_columns([name], numbers[:, None])
