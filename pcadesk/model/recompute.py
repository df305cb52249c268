"""Computes an edited Document, with derived state that keeps its plots like the previous: row IDs, signs, colours."""

from copy import replace

import numpy as np
from msgspec import structs

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import sample_indices
from pcadesk.core.formatting import format_count, select_plural
from pcadesk.core.messages import Diagnostic
from pcadesk.model.default_display import apply_default_display
from pcadesk.model.document import Document
from pcadesk.model.pipeline import compute_document
from pcadesk.model.presets import fit_with_preset
from pcadesk.model.row_matching import have_same_rows
from pcadesk.model.sources import discard_file_tables
from pcadesk.model.state import PipelineState

MAX_ALIGNED_COMPONENT_COUNT = 10  # of the retained components; those on the plot's axes are always aligned
MAX_COMPARED_ROW_COUNT = 2000


def compute_edit(
    document: Document, previous: PipelineState, reload: bool = False, start: PipelineState | None = None
) -> PipelineState:
    """Compute the active analysis of `document`, an edit of `previous.document`. With `reload`, files are read again.

    `start`, if given, has the parsed tables and the row IDs of `document`, so that neither is computed again.
    """

    def fit_table(state: PipelineState) -> PipelineState:
        # The pipeline reuses the previous fit and projection if their inputs are unchanged.
        state = replace(state, analysis=previous.analysis, projected_rows=(start or previous).projected_rows)
        if previous.analysis and _needs_sign_alignment(state, previous, reload):
            return _compute_with_aligned_signs(state, previous.analysis)
        return compute_document(state.document, state, state.derived)

    state = read_edited_table(document, previous, reload, start)
    if not state.table:
        return state
    return apply_default_display(restore_named_signs(fit_with_preset(state, fit_table)), previous.table)


def restore_named_signs(state: PipelineState) -> PipelineState:
    """Flip each component that is the reverse of a named one, so that its name keeps its meaning."""
    if not state.analysis or not (components := state.analysis.naming.reversed_components):
        return state
    flips = state.derived.flips.symmetric_difference(component + 1 for component in components)
    return compute_document(state.document, state, replace(state.derived, flips=flips))


def read_edited_table(
    document: Document, previous: PipelineState, reload: bool = False, start: PipelineState | None = None
) -> PipelineState:
    """Run the stages of `compute_edit` that precede the fit, and set the derived state that is known by then."""
    if start:
        state = compute_document(document, start, start.derived, table_only=True)
    else:
        state = compute_document(document, discard_file_tables(previous) if reload else previous, table_only=True)
    if not state.table or not previous.table:
        return state
    has_other_orientation = state.table.is_transposed != previous.table.is_transposed
    colour = "auto" if has_other_orientation or document.pivot != previous.document.pivot else previous.display.colour
    derived = replace(state.derived, defaults=structs.replace(state.derived.defaults, colour=colour))
    has_other_rows = not reload and not have_same_rows(state.table, previous.table)
    if has_other_rows or has_other_components(document, previous.document):
        derived = derived.with_effective_flips(document, ())
    elif reload:  # the file may now have fewer components, and no edit can remove a derived flip
        max_count = min(state.table.row_count - 1, len(state.table.variables))
        derived = replace(derived, flips=frozenset(flip for flip in derived.flips if flip <= max_count))
    return replace(state, derived=derived)


def has_other_components(document: Document, original: Document) -> bool:
    """Return whether `document` defines its components differently, so that the flips of `original` do not apply."""
    new, old = document.settings.components, original.settings.components
    return (
        document.settings.decomposition.match != original.settings.decomposition.match
        or new.rotate != old.rotate
        or (new.rotate != "none" and new.rule != old.rule)
    )


def _needs_sign_alignment(state: PipelineState, previous: PipelineState, reload: bool) -> bool:
    """Return whether the same rows are refitted under `prcomp`, the only convention that leaves the signs free."""
    new, old = state.document, previous.document
    is_refit = (
        reload
        or state.table is not previous.table
        or (new.settings.preprocessing, new.settings.decomposition)
        != (old.settings.preprocessing, old.settings.decomposition)
    )
    if not is_refit or new.settings.decomposition.match != "prcomp" or has_other_components(new, old):
        return False
    return bool(state.table and previous.table and have_same_rows(state.table, previous.table))


def _compute_with_aligned_signs(start: PipelineState, reference: Analysis) -> PipelineState:
    """Fit with the default signs, then flip each component whose scores are reversed relative to `reference`."""
    document, derived = start.document, start.derived
    state = compute_document(document, start, derived.with_effective_flips(document, ()))
    if not state.analysis:
        return replace(state, derived=derived)  # the next fit that succeeds gets the signs from before the error
    if flips := _find_reversed_components(state.analysis, reference, max(document.display.axes) + 1):
        return compute_document(document, state, derived.with_effective_flips(document, flips))
    return state


def _find_reversed_components(analysis: Analysis, reference: Analysis, min_count: int) -> list[int]:
    """Return the 1-based numbers of the components whose scores correlate negatively with those of `reference`.

    At least the first `min_count` components are compared, if both analyses have them.
    """
    count = max(min(analysis.retained_count, MAX_ALIGNED_COMPONENT_COUNT), min_count)
    components = range(min(count, analysis.computed_count, reference.computed_count))
    rows = sample_indices(
        np.flatnonzero(analysis.preprocessed.fitted_mask & reference.preprocessed.fitted_mask), MAX_COMPARED_ROW_COUNT
    )
    if len(rows) < 2:
        return []
    new, old = analysis.compute_scores(components, rows), reference.compute_scores(components, rows)
    new, old = new - new.mean(axis=0), old - old.mean(axis=0)
    # Stricter with a rotation, since rotated components can swap order, and oblique ones correlate with each other.
    max_correlation = -0.8 if analysis.rotation else -0.2
    is_reversed = (new * old).sum(axis=0) < max_correlation * np.linalg.norm(new, axis=0) * np.linalg.norm(old, axis=0)
    return [int(index) + 1 for index in np.flatnonzero(is_reversed)]


def describe_row_changes(old: PipelineState, new: PipelineState, reload: bool) -> list[Diagnostic]:
    """Return diagnostics on the referenced rows of `old` that `new` lacks, and on line numbers after a reload."""
    diagnostics, options = [], new.document.read_options
    if (count := _count_referenced_rows(old) - _count_referenced_rows(new)) > 0:
        text = (
            f"{format_count(count, 'excluded, grouped, corrected or labelled row')} {select_plural(count)} not found "
            "in the table as it is read now."
        )
        diagnostics.append(Diagnostic("lost-rows", text))
    if reload and (options.skip_lines or options.class_lines or options.data_line or options.rows):
        text = "The import options choose lines by their numbers, which may now be other lines. Check them."
        diagnostics.append(Diagnostic("line-numbers", text))
    return diagnostics


def _count_referenced_rows(state: PipelineState) -> int:
    row_ids = ",".join(filter(None, state.document.list_row_sets()))
    return int(state.source_table.find_rows(row_ids).sum()) if state.source_table else 0
