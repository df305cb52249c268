"""Analyses that rest on too little: a single variable or component, or a small part of the table."""

from collections.abc import Iterator, Sequence

import numpy as np

from pcadesk.core.analysis import Analysis
from pcadesk.core.data.table import Column, Role, RoleReason, Table
from pcadesk.core.diagnostics.rules.categories import find_unused_categories
from pcadesk.core.edits import Edit, append, assign
from pcadesk.core.formatting import format_count, format_names, quote_text, select_plural
from pcadesk.core.messages import Diagnostic
from pcadesk.core.preprocessing.category_offer import build_category_offer
from pcadesk.core.roles import RoleOverrides
from pcadesk.core.settings import RESTORE_ALL_ROWS, PreprocessingSettings

_MAX_USED_FRACTION = 0.3  # of the columns, for an analysis to be of a small part of the table
_MIN_UNUSED_COLUMN_COUNT = 5
_MIN_AMPLE_VARIABLE_COUNT = 100  # among this many features, the removal of sparse ones is routine
_MIN_NUMBER_FRACTION = 0.3  # of the cells of a text column that can serve as a variable
# With one of these among the annotations, detection has recognised a questionnaire and chosen its items.
_QUESTIONNAIRE_REASONS = (RoleReason.BOOKKEEPING, RoleReason.BACKGROUND)
# Annotations that hold measurements, or codes that may stand in for them.
_USABLE_REASONS = (
    RoleReason.LABELLED_CODES,
    RoleReason.BACKGROUND,
    RoleReason.OUTSIDE_TABLE,
    RoleReason.NOT_WAVELENGTH,
)


def find_single_component(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report an analysis that has one component, because it has one variable, two samples or proportional variables."""
    variables, settings, edit = analysis.preprocessed.source_variables, analysis.settings.preprocessing, None
    if len(variables) > 1 and analysis.spectrum.has_more_than(1):
        return
    if len(variables) == 1:
        if any(find_unused_categories(analysis.table)):  # which says more
            return
        text = f"Only {quote_text(variables[0].name)} is analysed, and a PCA needs at least two variables."
        if settings.ranges or settings.top == 1:
            edit = Edit("Use every variable", assign(PreprocessingSettings, ranges=(), top=None))
        else:
            table = analysis.table
            annotations = [column for column in table.annotations if column.reason in _USABLE_REASONS]
            edit = _build_use_edit(table, [*_list_unusable_columns(table), *annotations]) or build_category_offer(table)
    elif (row_count := analysis.fit.z.shape[0]) == 2:
        text = "Two samples give only one component: the difference between them. A picture needs at least three."
        if row_count < analysis.table.row_count:
            edit = Edit(
                "Use every sample",
                RESTORE_ALL_ROWS,
                assign(PreprocessingSettings, missing="auto", keep_sparse_rows=True),
            )
        elif len(variables) > 2:
            edit = Edit("Swap rows and columns", assign(RoleOverrides, transpose=not analysis.table.is_transposed))
    else:
        text = "The variables are all proportional to each other, so there is only one component."
    yield Diagnostic("one-component", text, edit, is_prominent=True)


def find_unused_columns(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report that most columns are text or too sparse. Those that a rule or the user set aside do not count."""
    table, used_count = analysis.table, len(analysis.table.variables)
    if table.indicators or not 1 < used_count < _MIN_AMPLE_VARIABLE_COUNT:
        return
    columns = _list_unusable_columns(table)
    if table.feature_kind or any(column.reason in _QUESTIONNAIRE_REASONS for column in table.annotations):
        columns = [column for column in columns if column.is_numeric]
    if len(columns) < _MIN_UNUSED_COLUMN_COUNT or used_count >= _MAX_USED_FRACTION * (used_count + len(columns)):
        return
    if any(find_unused_categories(table)):  # which says more
        return
    names, causes = [column.name for column in columns], []
    if not all(column.is_numeric for column in columns):
        causes.append("hold text")
    if any(column.is_numeric for column in columns):
        causes.append("are mostly missing or below a limit")
    text = (
        f"Only {used_count:,} of {used_count + len(columns):,} columns are analysed. "
        f"{format_names(names, 3)} {' or '.join(causes)}."
    )
    edit = _build_use_edit(table, columns) or build_category_offer(table)
    yield Diagnostic("unused-columns", text, edit, tuple(names), is_prominent=True)


def find_unused_rows(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report that most rows have left the fit for their missing values. Those that the user excluded do not count."""
    preprocessed = analysis.fit.input_data
    used_count = preprocessed.local_rows.fitted_row_count
    row_count = analysis.table.row_count - int(np.count_nonzero(preprocessed.excluded_mask))
    if used_count >= row_count / 2:
        return
    text = f"Only {used_count:,} of {format_count(row_count, 'sample')} are analysed. The others have "
    if preprocessed.settings.missing == "drop":
        edit = Edit("Impute them", assign(PreprocessingSettings, missing="auto"))
        yield Diagnostic("unused-rows", f"{text}missing values.", edit, is_prominent=True)
    elif preprocessed.missing.sparse_row_count:
        edit = Edit("Keep them", assign(PreprocessingSettings, keep_sparse_rows=True))
        yield Diagnostic("unused-rows", f"{text}few values or none.", edit, is_prominent=True)
    else:
        yield Diagnostic("unused-rows", f"{text}no value in any variable.", is_prominent=True)


def _list_unusable_columns(table: Table) -> list[Column]:
    """Return the columns with content that are not variables because of their cells: text, and sparse numbers.

    A text column of the file counts its words as missing numbers. One that an operation added counts none.
    """
    return [
        column
        for column in table.columns
        if (column.role is Role.ANNOTATION and not column.is_numeric and column.missing_count > 0)
        or (column.role is Role.DROPPED and column.reason is not RoleReason.EMPTY)
    ]


def _build_use_edit(table: Table, columns: Sequence[Column]) -> Edit | None:
    """Return the edit that makes variables of those `columns` that have enough numbers, if any have."""
    names = tuple(
        column.name
        for column in columns
        if column.role is not Role.LABEL
        and table.row_count - column.missing_count >= max(_MIN_NUMBER_FRACTION * table.row_count, 3)
    )
    if not names:
        return None
    label = select_plural(len(names), f"Use {quote_text(names[0])}", f"Use {len(names):,} more columns")
    return Edit(label, append(RoleOverrides, use=names))
