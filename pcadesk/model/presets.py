"""Fills in a Document's settings from the preset that it requests, between reading the table and fitting it."""

from collections.abc import Callable, Iterator, Sequence
from copy import replace

from pcadesk.core.data.table import Table
from pcadesk.core.diagnostics.advice import are_samples_in_question
from pcadesk.core.diagnostics.presets import (
    AUTOMATIC_PRESET,
    DEFAULT_PRESET,
    PRESETS,
    PresetChoice,
    get_preset_values,
    list_reset_changes,
    match_preset,
    record_preset,
    request_preset,
)
from pcadesk.core.edits import Change, Edit
from pcadesk.core.evidence import Verdict
from pcadesk.core.formatting import format_list
from pcadesk.core.messages import Diagnostic
from pcadesk.core.methods.rotation import ROTATIONS
from pcadesk.core.preprocessing.scaling import SCALINGS
from pcadesk.core.preprocessing.step_groups import list_step_phrases
from pcadesk.core.settings import AnalysisSettings, PreprocessingSettings
from pcadesk.model.document import Document
from pcadesk.model.state import PipelineState


def has_default_preprocessing(document: Document) -> bool:
    """Whether the user has chosen neither a preset nor any of the settings that one fills in."""
    return not document.preset.name and get_preset_values(document.settings) == get_preset_values(AnalysisSettings())


def find_preset_name(document: Document) -> str | None:
    """Return the name of the preset of `document`, or else of the first preset whose settings it has."""
    if document.preset.name in PRESETS:
        return document.preset.name
    values = get_preset_values(document.settings)
    candidates = {name: Document().apply(*preset.list_changes()) for name, preset in PRESETS.items()}
    return next((name for name, other in candidates.items() if get_preset_values(other.settings) == values), None)


def remove_preset(document: Document) -> Document:
    """Return `document` as it was before a preset was applied to the default settings."""
    return document.apply(*list_reset_changes(document.settings), record_preset(None))


def fill_preset(document: Document, table: Table | None, explicit_changes: Sequence[Change] = ()) -> Document:
    """Return `document` with its pending preset applied, except for the settings that `explicit_changes` set.

    The automatic preset is none unless the kind of `table` is certain. Only a named preset can do without `table`.
    """
    name, evidence = document.preset.name, ""
    if not name or not document.preset.is_pending:
        return document
    if name == AUTOMATIC_PRESET:
        match = match_preset(table) if table and not are_samples_in_question(table) else None
        if not match or match.verdict is not Verdict.ACT:
            return document.apply(record_preset(None))
        name, evidence = match.name, match.evidence
    changes = [*list_reset_changes(document.settings), *PRESETS[name].list_changes(table)]
    filled_fields = {(change.section, field_name) for change in changes for field_name in change.values}
    overrides = (
        Change(change.section, {field_name: value})
        for change in explicit_changes
        for field_name, value in change.values.items()
        if (change.section, field_name) in filled_fields
    )
    return document.apply(*changes, *overrides, record_preset(name, evidence))


def fit_with_preset(
    state: PipelineState, fit: Callable[[PipelineState], PipelineState], explicit_changes: Sequence[Change] = ()
) -> PipelineState:
    """Fill in the pending preset of `state`, which has its table, and call `fit` on it.

    If an automatic preset ends in an error or in a single component, the table is fitted without it.
    """
    document = state.document
    result = fit(replace(state, document=fill_preset(document, state.table, explicit_changes)))
    if document.preset.name != AUTOMATIC_PRESET or not result.document.preset.evidence:
        return result
    if result.analysis and not result.error and result.analysis.computed_count > 1:
        return result
    return fit(replace(state, document=document.apply(record_preset(None))))


def renew_automatic_preset(edited: Document, original: Document) -> Document:
    """Request a new automatic preset if the edit makes another table of the file, unless the user chose the settings.

    Counts per million of genes make no sense once the genes are the points, and a table that is turned the right way
    round deserves the preset that it would have had on opening.
    """
    new, old = edited.read_options, original.read_options
    new_roles, old_roles = edited.role_overrides, original.role_overrides
    is_other_table = (new_roles.transpose, new_roles.family) != (old_roles.transpose, old_roles.family)
    is_other_table |= (new.sheets, new.table, new.spectra) != (old.sheets, old.table, old.spectra)
    is_other_table |= new.skip_files != old.skip_files
    is_other_table |= edited.pivot != original.pivot
    if edited.preset.evidence:
        should_renew = is_other_table or new != old or new_roles.use != old_roles.use
    else:
        should_renew = is_other_table and has_default_preprocessing(edited)
    return remove_preset(edited).apply(request_preset(AUTOMATIC_PRESET)) if should_renew else edited


def describe_preset(document: Document) -> list[Diagnostic]:
    """Return the note on the preset of `document`, if it has one. An automatic preset is announced."""
    choice, preprocessing = document.preset, document.settings.preprocessing
    if not (preset := PRESETS.get(choice.name or "")):
        return []
    phrases = list_step_phrases(preprocessing.transforms)
    phrases += [f"limited to the {preprocessing.top:,} most variable"] if preprocessing.top else []
    effect = ", ".join([*phrases, SCALINGS[document.settings.decomposition.scale].phrase])
    if rotation := ROTATIONS[document.settings.components.rotate].phrase:
        effect += f", and the components are {rotation}"
    filtering = "".join(f" {sentence}" for sentence in _describe_other_steps(preprocessing))
    if not choice.evidence:
        return [Diagnostic("preset", f"With the preset “{preset.label}”, the values are {effect}.{filtering}")]
    text = f"Preset “{preset.label}”, since {choice.evidence}. The values are {effect}.{filtering}"
    reversal = Edit("Use no preset", *list_reset_changes(document.settings), record_preset(DEFAULT_PRESET))
    return [Diagnostic("preset", text, reversal, is_announced=True)]


def _describe_other_steps(settings: PreprocessingSettings) -> Iterator[str]:
    thresholds = {"blanks": settings.min_blank_ratio, "presence": settings.min_presence, "QC RSD": settings.max_qc_rsd}
    if settings.missing == "zero":
        yield "Missing values count as zero."
    if settings.exclude_blanks:
        yield "Blanks are excluded."
    if criteria := [criterion for criterion, threshold in thresholds.items() if threshold]:
        yield f"Variables are filtered by {format_list(criteria)}."


def demote_preset_offers(diagnostics: Sequence[Diagnostic], document: Document) -> list[Diagnostic]:
    """Keep the offer of a preset from standing above the plot once the user has chosen or declined one."""

    def is_answered(diagnostic: Diagnostic) -> bool:
        changes = diagnostic.edit.changes if diagnostic.edit and document.preset.name else ()
        return any(change.section is PresetChoice for change in changes)

    return [replace(item, is_prominent=False) if is_answered(item) else item for item in diagnostics]
