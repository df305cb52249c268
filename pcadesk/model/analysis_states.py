"""Computes every analysis of a Document, from the tables of the active one, with signs that follow the reference."""

from copy import replace

from pcadesk.model.derived import DerivedState
from pcadesk.model.document import MAIN_INPUT, Document
from pcadesk.model.pipeline import compute_document
from pcadesk.model.presets import fit_with_preset
from pcadesk.model.recompute import compute_edit, restore_named_signs
from pcadesk.model.row_matching import have_same_rows
from pcadesk.model.state import PipelineState


def compute_analyses(
    document: Document, previous: PipelineState, derived: DerivedState | None = None, reload: bool = False
) -> PipelineState:
    """Like `compute_edit`, for all the analyses. With `derived`, from an earlier result, the signs are kept."""
    start = previous.activate_analysis(document.analyses.active_key)
    if derived:
        return compute_inactive_analyses(compute_document(document, start, derived), previous)
    state = compute_inactive_analyses(compute_edit(document, start, reload), previous, is_edit=True, reload=reload)
    return align_analyses(state, previous)


def compute_inactive_analyses(
    state: PipelineState, previous: PipelineState | None = None, is_edit: bool = False, reload: bool = False
) -> PipelineState:
    """Return `state` with its `inactive_states`, reusing the fits of `previous`.

    With `is_edit`, their signs follow those in `previous`. Otherwise they are those in `state.derived`.
    """
    if not state.document.analyses.inactive:
        return replace(state, derived=replace(state.derived, inactive_flips={})) if previous else state
    if MAIN_INPUT not in state.pivots:  # the file could not be read
        return state
    states = {state.document.analyses.active_key: state}
    for item in state.document.analyses.inactive:
        document, old = state.document.activate_analysis(item.key), (previous or state).activate_analysis(item.key)
        flips = old.derived.flips if is_edit else state.derived.inactive_flips.get(item.key, frozenset())
        start = _select_tables(document, state, old)
        start = replace(start, derived=replace(state.derived, flips=flips), inactive_states=dict(states))
        states[item.key] = compute_edit(document, old, reload, start) if is_edit else _fit_document(document, start)
    return _combine_states(state.document.analyses.active_key, states)


def _select_tables(document: Document, active: PipelineState, old: PipelineState) -> PipelineState:
    """Return the state whose stages `document` reuses: its own `old` one if its source table is valid, or `active`."""
    roles = old.role_plans.get(MAIN_INPUT)
    if not (
        old.source_table
        and roles
        and roles.parsed_table is active.pivots[MAIN_INPUT].after
        and old.document.role_overrides == document.role_overrides
        and old.source_table.row_ids is active.derived.row_ids
    ):
        return replace(active, analysis=old.analysis, projected_rows=None)
    return replace(
        old,
        document=document,
        parsed_tables=active.parsed_tables,
        pivots=old.pivots | {MAIN_INPUT: active.pivots[MAIN_INPUT]},
        operations=[*active.operations, *old.operations],
    )


def _fit_document(document: Document, start: PipelineState) -> PipelineState:
    state = compute_document(document, start, start.derived, table_only=True)
    if not state.table:
        return state
    state = replace(state, analysis=start.analysis, projected_rows=start.projected_rows)
    return fit_with_preset(state, lambda state: compute_document(state.document, state, state.derived))


def _combine_states(active_key: int, states: dict[int, PipelineState]) -> PipelineState:
    """Return the state `active_key` with the others of `states`, their derived flips and their filled-in presets."""
    state = states[active_key]
    inactive = {key: other for key, other in states.items() if key != active_key}
    return replace(
        state,
        document=state.document.replace_inactive_analyses(
            item.document.extract_analysis() for item in inactive.values()
        ),
        derived=replace(state.derived, inactive_flips={key: other.derived.flips for key, other in inactive.items()}),
        inactive_states=inactive,
    )


def is_aligned_with_reference(document: Document) -> bool:
    """Return whether the active analysis takes its signs from another. Only `prcomp` leaves the signs free."""
    analyses = document.analyses
    return analyses.active_key != analyses.reference_key and document.settings.decomposition.match == "prcomp"


def discard_aligned_flips(state: PipelineState) -> PipelineState:
    """Return `state` without the derived flips of the analyses that follow the reference."""
    document, derived = state.document, state.derived
    inactive_flips = {
        item.key: derived.inactive_flips.get(item.key, frozenset())
        for item in document.analyses.inactive
        if not is_aligned_with_reference(document.activate_analysis(item.key))
    }
    flips = frozenset() if is_aligned_with_reference(document) else derived.flips
    return replace(state, derived=replace(derived, flips=flips, inactive_flips=inactive_flips))


def align_analyses(state: PipelineState, previous: PipelineState | None = None) -> PipelineState:
    """Derive the flips with which each analysis follows the reference, unless both are unchanged from `previous`."""
    if not state.inactive_states:
        return state
    states, old_states = state.analysis_states, previous.analysis_states if previous else {}
    reference_key = state.document.analyses.reference_key
    is_unchanged = {
        key: key in old_states and old_states[key].analysis is item.analysis for key, item in states.items()
    }
    has_same_reference = is_unchanged[reference_key] and min(old_states) == reference_key
    for key in states.keys() - {reference_key}:
        if not (has_same_reference and is_unchanged[key]):
            states[key] = _align_state(states[key], states[reference_key])
    return _combine_states(state.document.analyses.active_key, states)


def _align_state(state: PipelineState, reference: PipelineState) -> PipelineState:
    """A component that the user flipped is the reverse of the reference's. The sign of a named one has priority."""
    from pcadesk.core.statistics.agreement import find_reversed_components

    analysis, settings = state.analysis, state.document.settings
    if not (analysis and reference.analysis and is_aligned_with_reference(state.document)):
        return state
    if not have_same_rows(analysis.table, reference.analysis.table):
        return state
    is_reversed = find_reversed_components(analysis, reference.analysis)
    flips = {index + 1 for index, value in is_reversed.items() if value != (index + 1 in settings.components.flips)}
    if flips:
        state = compute_document(state.document, state, replace(state.derived, flips=state.derived.flips ^ flips))
    return restore_named_signs(state)
