"""Data for which a preset suits better than the present settings."""

from collections.abc import Iterator

import numpy as np

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import NO_ROWS, Bools, Floats, Ints
from pcadesk.core.diagnostics.presets import PRESETS, PresetChoice, match_preset
from pcadesk.core.diagnostics.species_evidence import list_site_descriptions
from pcadesk.core.edits import Edit, append, assign
from pcadesk.core.formatting import format_names, select_plural
from pcadesk.core.messages import Diagnostic
from pcadesk.core.preprocessing.exclusion import build_exclusion_change
from pcadesk.core.preprocessing.steps.registry import parse_step
from pcadesk.core.roles import RoleOverrides


def find_preset(analysis: Analysis) -> Iterator[Diagnostic]:
    """Offer the matching preset, unless a transform is set. The edit excludes rows that it cannot take."""
    if analysis.settings.preprocessing.transforms or not (match := match_preset(analysis.table)):
        return
    preset = PRESETS[match.name]
    step, fit = parse_step(preset.transforms[0]), analysis.fit
    if fit.preprocessed.levels or len(fit.preprocessed.variables) < step.min_variable_count:
        return
    is_undetected = match.name == "species" and not analysis.table.feature_kind  # or else detection has set them apart
    if is_undetected and (names := list_site_descriptions(analysis.table)):
        text = f"{preset.phrase} The preset leaves out {format_names(names)}."
        changes = [*preset.list_changes(), append(RoleOverrides, ignore=tuple(names))]
    else:
        text, changes = preset.phrase, list(preset.list_changes(analysis.table))
    changes.append(assign(PresetChoice, name=match.name))
    flat_rows = _find_flat_rows(analysis) if step.min_variable_count > 1 else NO_ROWS
    if len(flat_rows) > fit.z.shape[0] - 2:
        return
    if len(flat_rows):
        verb = select_plural(len(flat_rows), "has", "have")
        text += f" The preset leaves out {analysis.table.format_row_list(flat_rows)}, which {verb} only one value."
        changes.append(build_exclusion_change(analysis.table, analysis.preprocessed.settings, flat_rows))
    yield Diagnostic("recipe", text, Edit(f"Use the preset “{preset.label}”", *changes), is_prominent=True)


def _find_flat_rows(analysis: Analysis) -> Ints:
    """Return the rows that are not excluded and have one value in every variable, such as an empty library."""

    def mask_flat_rows(block: Floats, _: slice) -> Bools:
        return np.fmin.reduce(block, axis=1) == np.fmax.reduce(block, axis=1)

    matrix = analysis.table.select_matrix(analysis.preprocessed.variables)
    is_flat = np.concatenate(list(matrix.map_blocks(mask_flat_rows, "Checking the rows")))
    return np.flatnonzero(is_flat & ~analysis.preprocessed.excluded_mask)
