"""Applies the part of --missing that follows the transforms."""

from copy import replace

import numpy as np

from pcadesk.core.arrays import Floats
from pcadesk.core.data.categories import merge_indicators
from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import format_count, format_names, select_plural
from pcadesk.core.linalg.moments import Moments
from pcadesk.core.messages import Diagnostic
from pcadesk.core.preprocessing.bounds import find_bounds
from pcadesk.core.preprocessing.imputation import IMPUTATIONS, describe_imputation
from pcadesk.core.preprocessing.imputer import build_mean_imputer
from pcadesk.core.preprocessing.row_source import RowSummary
from pcadesk.core.preprocessing.stages.sparse_rows import remove_sparse_rows
from pcadesk.core.preprocessing.state import PreprocessingState
from pcadesk.core.settings import PreprocessingSettings


def remove_missing_rows(state: PreprocessingState) -> None:
    """Remove the empty rows from the fit, and the incomplete ones unless they are to be imputed."""
    if not any(column.missing_count for column in state.variables):
        return
    if state.table.indicators:
        remove_sparse_rows(state, is_censored=False)
    state.compute_moments()
    imputation = IMPUTATIONS[state.settings.missing]
    empty, incomplete = state.rows.summarize_empty_rows(), state.rows.summarize_incomplete_rows()
    state.diagnostics += empty.describe_empty_rows()
    state.rows = state.rows.remove_missing_rows(imputation.drops_incomplete and incomplete.count > 0)
    if imputation.drops_incomplete or not incomplete.count:
        if not state.low_imputer:
            _report_missing_values(state, empty, incomplete)
        estimate_edit = Edit("Impute the missing values instead", assign(PreprocessingSettings, missing="auto"))
        state.require_rows([estimate_edit] if incomplete.count else [])
    else:
        state.missing_rows = empty, incomplete


def impute_missing_values(state: PreprocessingState) -> None:
    if not state.missing_rows:
        return
    empty, incomplete = state.missing_rows
    moments, imputation = state.compute_moments(), IMPUTATIONS[state.settings.missing]
    imputer = state.rows.fit_pca_imputer(moments) if imputation.uses_pca else build_mean_imputer(moments)
    imputer = replace(imputer, bounds=find_imputation_bounds(state, moments))
    state.imputer, state.rows = imputer, state.rows.apply_imputer(imputer)
    counts = _count_missing_values(state, moments)
    state.missing.estimated_count = sum(counts.values())
    phrase = describe_imputation(state.settings.missing, imputer.rank)
    if not state.low_imputer:
        _report_missing_values(state, empty, incomplete, phrase)
    elif count := state.missing.estimated_count:
        subject = f"{format_count(count, 'other missing value')} in {format_names(list(counts))}"
        text = f"{subject} {select_plural(count)} taken to be random, and {phrase}."
        state.diagnostics.append(Diagnostic("gaps", text, columns=tuple(counts), rows=incomplete.indices))


def find_imputation_bounds(state: PreprocessingState, moments: Moments) -> Floats | None:
    """Return the bounds (2, p) of the variables, whose moments are `moments`, or None if estimates are unbounded."""
    if not IMPUTATIONS[state.settings.missing].is_bounded:
        return None
    return find_bounds(moments, [column.name for column in state.variables if not column.level], state.chain)


def _count_missing_values(state: PreprocessingState, moments: Moments) -> dict[str, int]:
    """Return the number of missing values in the fitted rows, by the name of each variable that has any."""
    counts = state.rows.fitted_row_count - moments.count
    return {state.variables[index].source_name: int(counts[index]) for index in np.flatnonzero(counts)}


def _report_missing_values(
    state: PreprocessingState, empty: RowSummary, incomplete: RowSummary, phrase: str = ""
) -> None:
    """`phrase` says how the values of the `incomplete` rows are imputed. Without it, those rows are left out."""
    variables = merge_indicators(state.variables)
    if not (names := [column.name for column in variables if column.missing_count]):
        return
    missing_count = sum(column.missing_count for column in variables)
    predicate = select_plural(missing_count, "is missing", "are missing")
    text = f"{format_count(missing_count, 'cell')} {predicate}, in {format_names(names)}."
    if phrase and state.missing.sparse_row_count:
        text += f" Those in the fit are {phrase}."
    elif phrase and empty.count:
        text += f" Those in samples with measurements are {phrase}."
    elif phrase:
        text += f" {select_plural(missing_count, 'It is', 'They are')} {phrase}."
    elif incomplete.count:
        text += f" {format_count(incomplete.count, 'incomplete sample')} {select_plural(incomplete.count)} left out."
    edit = state.missing.low_values_edit if phrase else None
    state.diagnostics.append(Diagnostic("gaps", text, edit, tuple(names), incomplete.indices + empty.indices))
