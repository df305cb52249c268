"""The before-and-after plots of the ranges, the transforms and the top variables. Each function is a PlotComparison."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from pcadesk.core.arrays import sample_indices
from pcadesk.core.data.column_names import match_column_name
from pcadesk.core.data.table import FeatureKind, Table, parse_numeric_name
from pcadesk.core.diagnostics.presets import match_preset
from pcadesk.core.diagnostics.skewness import compute_skewness, list_skewed_variables
from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import format_count
from pcadesk.core.messages import InputError
from pcadesk.core.preprocessing.local_rows import get_local_rows
from pcadesk.core.preprocessing.stages.registry import STAGES
from pcadesk.core.preprocessing.stages.top_variables import select_top_variables
from pcadesk.core.preprocessing.stages.transforms import apply_transforms
from pcadesk.core.preprocessing.state import PreprocessingState
from pcadesk.core.preprocessing.steps.elementwise import ElementwiseStep
from pcadesk.core.preprocessing.steps.step import Category
from pcadesk.core.settings import PreprocessingSettings, parse_range
from pcadesk.model.previews.step_preview import run_stages_before
from pcadesk.model.state import PipelineState
from pcadesk.model.steps.transforms import TransformEntry, list_enabled_texts
from pcadesk.plots.drawing.spec import PlotSpec, RangeSelector
from pcadesk.plots.previews.step_views import (
    StageData,
    build_box_plot,
    build_histogram,
    build_selection_plot,
    build_spectra_plot,
    needs_log_axis,
    take_logarithm,
)

_MIN_BOX_VARIABLE_COUNT = 50  # with fewer variables, an elementwise step is shown on one of them
_MAX_HISTOGRAM_ROW_COUNT = 100_000


class TransformInputs(NamedTuple):
    names: list[str]  # of the variables that reach the transforms, or of all if an earlier stage fails
    skewed_names: set[str]


def find_transform_inputs(state: PipelineState) -> TransformInputs:
    assert state.table
    variables = state.table.variables
    with suppress(InputError):
        stages = run_stages_before(state, apply_transforms)
        stages.compute_moments()
        variables = stages.variables
    names = [column.name for column in variables]
    return TransformInputs(names, list_skewed_variables(state.table).keys() & names)


def compare_transform(
    earlier: Sequence[TransformEntry], entry: TransformEntry, shown_name: str | None, state: PipelineState
) -> Iterator[PlotSpec]:
    """`shown_name` is the variable whose histogram the user asked for, if any."""
    data = _apply_entries(state, earlier)
    is_elementwise = isinstance(entry.step, ElementwiseStep)
    if not (shown_name or entry.columns) and (entry.step.category is Category.SPECTRA or _has_spectra(data.table)):
        build_plot = build_spectra_plot
    elif is_elementwise and (shown_name or entry.columns or len(data.variables) < _MIN_BOX_VARIABLE_COUNT):
        build_plot = partial(_build_variable_histogram, name=shown_name or _find_most_skewed(data, entry.columns))
    else:
        build_plot = partial(build_box_plot, allows_log_axis=not is_elementwise)
    yield build_plot("Before", data)
    yield build_plot(f"After: {entry.step.format_label()}", _apply_entries(state, [*earlier, entry]))


def build_stage_data(state: PipelineState, stages: PreprocessingState) -> StageData:
    """Return the result of `stages`, in the style of `state`. Raises InputError if it has no variable."""
    if not stages.variables:
        raise InputError("This step applies to numeric variables, and there are none.")
    return StageData(stages.table, stages.variables, get_local_rows(stages.rows), state.display, state.group_sources)


def _apply_entries(state: PipelineState, entries: Sequence[TransformEntry]) -> StageData:
    stages = run_stages_before(state, apply_transforms, transforms=list_enabled_texts(entries))
    apply_transforms(stages)
    return build_stage_data(state, stages)


def _has_spectra(table: Table) -> bool:
    match = match_preset(table)
    return table.feature_kind is FeatureKind.WAVELENGTH or bool(match and match.name == "spectra")


def _find_most_skewed(data: StageData, candidates: Sequence[str]) -> str:
    names = [column.name for column in data.variables]
    is_candidate = np.isin(names, candidates) if candidates else True
    return names[np.where(is_candidate, compute_skewness(data.sample_values()), -np.inf).argmax()]


def _build_variable_histogram(title: str, data: StageData, name: str) -> PlotSpec:
    names = [column.name for column in data.variables]
    index = names.index(match_column_name(name, names) or names[0])
    values = data.rows.data.get_column(index)[sample_indices(data.rows.fitted_indices, _MAX_HISTOGRAM_ROW_COUNT)]
    caption = f"skewness {float(compute_skewness(values)):z.2f}".replace("-", "−")
    return build_histogram(title, data.table.get_display_name(names[index]), {"": values}, caption)


def compare_ranges(state: PipelineState) -> Iterator[PlotSpec]:
    """The first plot has a handle at each end of each range."""
    ranges = state.document.settings.preprocessing.ranges
    data = build_stage_data(state, run_stages_before(state, STAGES[0], ranges=()))
    positions = np.array([parse_numeric_name(column.name) for column in data.variables])

    def build_edit(index: int, *ends: float) -> Edit:
        low, high = (positions[np.nanargmin(np.abs(positions - end))] for end in ends)
        moved = (*ranges[:index], f"{low:.15g}:{high:.15g}", *ranges[index + 1 :])
        return Edit("Move the range", assign(PreprocessingSettings, ranges=moved))

    indices = np.flatnonzero(~np.isnan(positions))
    data = replace(data, variables=[data.variables[index] for index in indices], rows=data.rows.select_columns(indices))
    before = build_spectra_plot(f"Before: {format_count(len(positions), 'variable')}", data)
    ends = np.clip(list(map(parse_range, ranges)), np.nanmin(positions), np.nanmax(positions)).tolist()
    selectors = [RangeSelector(low, high, partial(build_edit, index)) for index, (low, high) in enumerate(ends)]
    yield replace(before, marks=[*selectors, *before.marks], caption="drag the ends of a range to move them")
    data = build_stage_data(state, run_stages_before(state, STAGES[0]))
    yield replace(build_spectra_plot(f"After: {format_count(len(data.variables), 'variable')}", data), x=before.x)


def compare_top_variables(state: PipelineState) -> Iterator[PlotSpec]:
    stages = run_stages_before(state, select_top_variables)
    if not stages.variables:
        raise InputError("“Top variables” applies to numeric variables, and there are none.")
    moments, names = stages.compute_moments(), [column.name for column in stages.variables]
    select_top_variables(stages)
    is_kept = np.isin(names, [column.name for column in stages.variables])
    x, y, prefix = moments.mean, moments.compute_sd(), ""
    if (x > 0).all() and needs_log_axis(y):
        x, y, prefix = take_logarithm(x), take_logarithm(y), "log₁₀ "
    yield build_selection_plot(f"{prefix}Mean", x, f"{prefix}SD", y, is_kept)
