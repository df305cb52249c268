"""Opens a table or a project. The window, the command line and the Python API all start here."""

from collections.abc import Sequence
from copy import replace

from msgspec import structs

from pcadesk.core.diagnostics.presets import AUTOMATIC_PRESET, PresetChoice, request_preset
from pcadesk.core.edits import Change, assign, remove_items
from pcadesk.core.formatting import format_names, quote_text
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.operations.filter_rows import FilterRows
from pcadesk.core.roles import RoleOverrides
from pcadesk.core.settings import PreprocessingSettings
from pcadesk.io.options import ReadOptions
from pcadesk.model.analysis_states import (
    align_analyses,
    compute_inactive_analyses,
    discard_aligned_flips,
    is_aligned_with_reference,
)
from pcadesk.model.default_display import apply_default_display
from pcadesk.model.document import Document
from pcadesk.model.options import STYLE_SECTIONS
from pcadesk.model.overlay_options import check_overlay_columns
from pcadesk.model.pipeline import compute_document
from pcadesk.model.presets import fit_with_preset, has_default_preprocessing
from pcadesk.model.recompute import describe_row_changes
from pcadesk.model.sources import discard_file_tables, require_unchanged_sources
from pcadesk.model.state import PipelineState
from pcadesk.model.style_options import apply_style_options
from pcadesk.model.workspace import WorkspaceState
from pcadesk.persistence.project import is_project, load_project

OpenedAnalysis = tuple[PipelineState, WorkspaceState]


def open_analysis(
    document: Document,
    changes: Sequence[Change] = (),
    reload: bool = False,
    initial_state: PipelineState | None = None,
    analysis_name: str | None = None,
) -> OpenedAnalysis:
    """Compute `document` with `changes` applied. If its source is a project, the project's document is used instead.

    With `reload`, a project's files are read in place of its stored tables. `initial_state` supplies a table that has
    no file, such as a DataFrame. `analysis_name` activates that analysis of a project, before `changes` are applied.
    """
    preset_name, workspace_state = Document().apply(*changes).preset.name, WorkspaceState()
    style_changes, diagnostics = [change for change in changes if change.section in STYLE_SECTIONS], list[Diagnostic]()
    changes = [change for change in changes if change.section not in (PresetChoice, *STYLE_SECTIONS)]
    if is_project(document.source):
        loaded, workspace_state = load_project(document.source)
        loaded = loaded if analysis_name is None else _activate_named_analysis(loaded, analysis_name)
        requests = [request_preset(preset_name)] if preset_name and preset_name != AUTOMATIC_PRESET else []
        state, diagnostics = _read_project_table(loaded, [*changes, *requests], reload)
        no_preset_text = "A project keeps its own settings, so no preset is chosen."
    elif analysis_name is not None:
        raise InputError(f"{quote_text(document.source.name)} is no project, so it has no analyses to choose from.")
    else:
        requests = [request_preset(preset_name)] if preset_name else []
        state = compute_document(document.apply(*changes, *requests), initial_state, table_only=True)
        no_preset_text = "No preset is certain to suit this table, so none is applied."
    if state.table:
        state = fit_with_preset(state, lambda state: compute_document(state.document, state, state.derived), changes)
    state = compute_inactive_analyses(state)
    if changes or reload or preset_name:  # otherwise the saved signs stand
        state = align_analyses(state)
    if preset_name == AUTOMATIC_PRESET and not state.document.preset.evidence:
        diagnostics.append(Diagnostic("no-preset", no_preset_text))
    state.diagnostics += diagnostics
    if not state.error:
        check_overlay_columns(state, changes)
    if style_changes and not state.error:
        state = apply_style_options(state, style_changes)
    return state, workspace_state


def _activate_named_analysis(loaded: PipelineState, name: str) -> PipelineState:
    analyses = loaded.document.analyses
    if (key := analyses.find_key(name)) is None:
        names = format_names(list(analyses.names.values()), len(analyses.names))
        raise InputError(f"The project has no analysis named {quote_text(name)}. It has {names}.")
    derived = loaded.derived.activate_analysis(key, analyses.active_key)
    return replace(loaded, document=loaded.document.activate_analysis(key), derived=derived)


def open_with_default_display(document: Document) -> OpenedAnalysis:
    """Run `open_analysis` for the window's first plot: with the automatic preset and the default display settings."""
    if len(document.source.files) > 1:
        document = document.apply(assign(ReadOptions, file_annotation=True))
    if has_default_preprocessing(document):
        document = document.apply(request_preset(AUTOMATIC_PRESET))
    state, workspace_state = open_analysis(document)
    return apply_default_display(state), workspace_state


def _read_project_table(
    loaded: PipelineState, changes: Sequence[Change], reload: bool
) -> tuple[PipelineState, list[Diagnostic]]:
    """Return the project's state before the fit, and the diagnostics on rows that reading it again has lost."""
    # --flip adds to the flips that the project displayed, including any derived from an earlier fit.
    if changes and not is_aligned_with_reference(loaded.document):
        loaded = replace(loaded, document=loaded.resolve_document(), derived=replace(loaded.derived, flips=frozenset()))
    saved = loaded.document
    edited = _apply_changes(saved, changes)
    if reload or structs.replace(edited, display=saved.display, figures=saved.figures) != saved:
        loaded = discard_aligned_flips(loaded)  # a new fit may have fewer components, and is aligned again
    if not reload and _list_row_settings(edited) == _list_row_settings(saved):
        return compute_document(edited, loaded, table_only=True), []

    # The rows may differ from the saved ones, so the saved row IDs are matched to the rows as they are read now.
    previous = compute_document(saved, loaded, table_only=True)
    if not reload:
        require_unchanged_sources(edited, previous)
    with_saved_rows = edited.apply(
        assign(PreprocessingSettings, exclude_rows=saved.settings.preprocessing.exclude_rows)
    )
    reread = compute_document(with_saved_rows, discard_file_tables(previous) if reload else previous, table_only=True)
    # Row numbers in `changes` are positions in the new table, so the saved row IDs become positions first.
    renumbered = replace(reread, document=saved).renumber_rows()
    derived = replace(reread.derived, row_ids=None)
    state = compute_document(_apply_changes(renumbered, changes), reread, derived, table_only=True)
    return state, describe_row_changes(previous, reread, reload) if reread.table else []


def _list_row_settings(document: Document) -> tuple[object, ...]:
    """Return the settings that decide which rows the source table has. A condition does if it precedes a pivot."""
    return document.inputs, document.role_overrides, document.pivot, document.get_section(FilterRows)


def _apply_changes(saved: Document, changes: Sequence[Change]) -> Document:
    """Apply `changes` to a project's document. Their --use overrides a saved --ignore, but not their own.

    Their --sheet replaces the saved sheets, where other repeatable options add to the saved values.
    """
    document, requested = saved.apply(*changes), Document().apply(*changes).role_overrides
    ignore = remove_items(document.role_overrides.ignore, set(requested.use) - set(requested.ignore))
    sheets = Document().apply(*changes).read_options.sheets or document.read_options.sheets
    return document.apply(assign(RoleOverrides, ignore=ignore), assign(ReadOptions, sheets=sheets))
