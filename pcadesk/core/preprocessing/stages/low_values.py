"""Applies the part of --missing that precedes the transforms."""

from functools import partial
from operator import add

import numpy as np

from pcadesk.core.arrays import Floats, Ints
from pcadesk.core.edits import Edit, assign
from pcadesk.core.evidence import Verdict, weigh_evidence
from pcadesk.core.formatting import format_count, format_names, select_plural
from pcadesk.core.messages import Diagnostic
from pcadesk.core.preprocessing.censoring import CensoringEvidence, count_sample_rows
from pcadesk.core.preprocessing.imputation import Substitute, select_substitute
from pcadesk.core.preprocessing.low_imputer import LowImputer, compute_low_values, find_positive_minima
from pcadesk.core.preprocessing.runs import observe_runs
from pcadesk.core.preprocessing.stages.sparse_rows import remove_sparse_rows
from pcadesk.core.preprocessing.state import PreprocessingState
from pcadesk.core.settings import PreprocessingSettings

_ESTIMATE_EDIT = Edit("Impute them by iterative PCA", assign(PreprocessingSettings, missing="estimate"))


def impute_low_values(state: PreprocessingState) -> None:
    """Remove the rows that are mostly missing, and substitute zeros or low values where they are called for."""
    if not state.variables or state.rows.fitted_row_count < 2:
        return
    match select_substitute(state.settings.missing, state.table):
        case Substitute.ZERO:
            cause = ", since the variables are species" if state.settings.missing == "auto" else ""
            _substitute_values(state, np.zeros(len(state.variables)), f"zero{cause}")
        case Substitute.LOW:
            _impute_fifths(state)
        case Substitute.LOW_LOGARITHM:
            _substitute_values(state, *_find_low_values(state, _gather_evidence(state).log_shift))
        case Substitute.LOW_IF_CENSORED if _has_missing_values(state):
            _impute_if_censored(state)
        case _:
            _remove_sparse_rows(state, is_censored=False)


def _has_missing_values(state: PreprocessingState) -> bool:
    return any(column.missing_count for column in state.variables)


def _remove_sparse_rows(state: PreprocessingState, is_censored: bool) -> None:
    if not state.table.indicators:  # or else this waits until the categories count as variables too
        remove_sparse_rows(state, is_censored)


def _gather_evidence(state: PreprocessingState) -> CensoringEvidence:
    sample = state.rows.sample_rows(count_sample_rows(len(state.variables)))
    return CensoringEvidence(sample, state.table.feature_kind)


def _find_low_values(state: PreprocessingState, log_shift: float | None) -> tuple[Floats, str]:
    """Return a low value for each variable, and a phrase for it."""
    values = compute_low_values(state.rows.compute_moments(with_scatter=False).minimum, log_shift)
    if log_shift is None:
        return values, "a fifth of the variable's smallest value"
    return values, f"the variable's smallest logarithm less {log_shift:.2g}"


def _impute_fifths(state: PreprocessingState) -> None:
    minima = state.rows.compute_moments(with_scatter=False).minimum
    if (minima <= 0).any():
        positive_minima = state.rows.reduce_blocks(find_positive_minima, np.minimum, "Finding the smallest values")
        minima = np.where(np.isfinite(positive_minima), positive_minima, minima)
    if _has_missing_values(state) and _gather_evidence(state).is_plainly_logarithmic:
        text = (
            "The values look like logarithms, for which a fifth of the smallest positive value is no detection limit."
        )
        edit = Edit("Use low logarithms", assign(PreprocessingSettings, missing="low-log"))
        state.diagnostics.append(Diagnostic("low-logarithms", text, edit, is_prominent=True, is_warning=True))
    _substitute_values(state, compute_low_values(minima, None), "a fifth of the variable's smallest positive value")


def _impute_if_censored(state: PreprocessingState) -> None:
    evidence = _gather_evidence(state)
    _remove_sparse_rows(state, is_censored=evidence.verdict is Verdict.ACT)
    if state.missing.sparse_row_count:  # one failed sample is no reason to impute the others low
        evidence = _gather_evidence(state)
    name = "low-log" if evidence.is_logarithmic else "low"
    low_values_edit = Edit("Impute low values", assign(PreprocessingSettings, missing=name))
    is_unmeasured = evidence.verdict is not Verdict.IGNORE and _report_runs(state, evidence, low_values_edit)
    if is_unmeasured or evidence.verdict is not Verdict.ACT:
        state.missing.low_values_edit = low_values_edit if evidence.can_be_censored else None
        if evidence.verdict is Verdict.ASK and not is_unmeasured:
            text = f"Are the missing values below a detection limit? It may be so, since {evidence.reason}."
            state.diagnostics.append(Diagnostic("maybe-censored", text, low_values_edit, is_prominent=True))
        return
    values, phrase = _find_low_values(state, evidence.log_shift if evidence.is_logarithmic else None)
    imputer = LowImputer([column.name for column in state.variables], values, *evidence.find_random_columns())
    predicate = f"taken to be below the detection limit, and replaced by {phrase}"
    if count := int(_apply_low_imputer(state, imputer, predicate).sum()):
        subject = f"{format_count(count, 'missing value')} {select_plural(count, 'looks', 'look')}"
        text = f"{subject} below the detection limit, since {evidence.reason}. Each becomes {phrase}."
        state.diagnostics.append(Diagnostic("censored", text, _ESTIMATE_EDIT, is_announced=True))


def _report_runs(state: PreprocessingState, evidence: CensoringEvidence, low_values_edit: Edit) -> bool:
    """Return whether the missing values are plainly those of separate runs. Announce that, or ask if they may be."""
    indices = state.rows.sample_indices(count_sample_rows(len(state.variables)))[evidence.has_values]
    observations = list(observe_runs(evidence.is_missing, state.table, indices))
    if (verdict := weigh_evidence(observations)) is Verdict.IGNORE:
        return False
    reason = max(observations).reason
    if verdict is Verdict.ACT:
        text = f"The missing values look unmeasured rather than low, since {reason}. They are imputed."
        state.diagnostics.append(Diagnostic("separate-runs", text, low_values_edit, is_announced=True))
    elif evidence.verdict is Verdict.ACT:
        text = f"Were the samples measured in separate runs? It may be so, since {reason}. Low values separate runs."
        state.diagnostics.append(Diagnostic("maybe-separate-runs", text, _ESTIMATE_EDIT, is_prominent=True))
    return verdict is Verdict.ACT


def _substitute_values(state: PreprocessingState, values: Floats, phrase: str) -> None:
    names = [column.name for column in state.variables]
    counts = _apply_low_imputer(state, LowImputer.from_values(names, values), f"replaced by {phrase}")
    if count := int(counts.sum()):
        names = [names[index] for index in np.flatnonzero(counts)]
        subject = f"{format_count(count, 'missing value')} in {format_names(names)}"
        text = f"{subject} {select_plural(count)} replaced by {phrase}."
        state.diagnostics.append(
            Diagnostic("gaps", text, _ESTIMATE_EDIT, tuple(names), is_announced=state.settings.missing == "auto")
        )


def _apply_low_imputer(state: PreprocessingState, imputer: LowImputer, phrase: str) -> Ints:
    """Return the number of cells that were replaced in each variable, in the fitted rows."""
    state.low_imputer, counts = imputer, np.zeros(len(state.variables), np.intp)
    if _has_missing_values(state):
        counts = state.rows.reduce_blocks(partial(_count_cells, imputer), add, "Counting the missing values")
        state.rows = state.rows.apply_imputer(imputer)
    state.missing.low_value_count, state.missing.low_value_phrase = int(counts.sum()), phrase
    if imputer.is_random.any():  # whether a new row is depleted depends on variables that --top may remove
        state.compute_moments()
        state.input_columns = state.variables
    return counts


def _count_cells(imputer: LowImputer, block: Floats) -> Ints:
    return imputer.find_cells(block).sum(axis=0)
