"""Tries an edit of a step without applying it: its before-and-after plots, and the error in which it would end."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from msgspec import structs

from pcadesk.core.edits import Edit
from pcadesk.core.messages import InputError
from pcadesk.core.preprocessing.pipeline import run_stages
from pcadesk.core.preprocessing.stages.missing_values import impute_missing_values
from pcadesk.core.preprocessing.stages.registry import Stage
from pcadesk.core.preprocessing.state import PreprocessingState
from pcadesk.core.settings import PreprocessingSettings
from pcadesk.model.document import Document
from pcadesk.model.edits import apply_edit
from pcadesk.model.failed_edits import list_remedies
from pcadesk.model.operations import resolve_exclusions
from pcadesk.model.recompute import read_edited_table
from pcadesk.model.sources import require_unchanged_sources
from pcadesk.model.state import PipelineState
from pcadesk.plots.drawing.spec import PlotSpec
from pcadesk.plots.plot_styling import position_plot_legend

# Takes the state of the edited document, which has a table and no analysis. Yields the plot before the step and then
# the one after it, or a single plot of both. An InputError keeps the plots that were yielded before it.
PlotComparison = Callable[[PipelineState], Iterator[PlotSpec]]


@dataclass(frozen=True)
class StepPreview:
    plots: list[PlotSpec]
    error: InputError | None = None
    fixes: list[Edit] = field(default_factory=list)  # each is applied after the edit, and then gives no error


def resolve_preprocessing(state: PipelineState, **values: Any) -> PreprocessingSettings:
    """Return the settings that apply to the table of `state`, with the fields in `values` replaced."""
    assert state.source_table
    return structs.replace(resolve_exclusions(state.document, state.source_table).settings.preprocessing, **values)


def run_stages_before(state: PipelineState, stage: Stage, **values: Any) -> PreprocessingState:
    """Run the stages that precede `stage`, with the settings in `values` replaced. `stage(result)` continues."""
    assert state.table
    return run_stages(state.table, resolve_preprocessing(state, **values), stop=stage)


def preview_edit(current: PipelineState, edit: Edit, compare: PlotComparison) -> Iterator[StepPreview]:
    """Yield the plots of `edit`, and then again with the error if this step or a later one fails."""
    document, plots, plot_error = apply_edit(current.document, edit), list[PlotSpec](), None
    state = _read_table(document, current)
    try:
        for spec in compare(state) if state.table else ():
            plots.append(position_plot_legend(spec, "preview", state.display.style))
        yield StepPreview(plots)
    except InputError as error:
        plot_error = InputError(str(error))  # its edits were built for the settings of a part of the pipeline
    if failure := _find_error(state) or plot_error:
        fixes = list_remedies(failure, document, current.document)
        fixes = [fix for fix in fixes if not _find_error(_read_table(apply_edit(document, fix), state))]
        yield StepPreview(plots, failure, fixes)


def _read_table(document: Document, previous: PipelineState) -> PipelineState:
    require_unchanged_sources(document, previous)
    return read_edited_table(document, previous)


def _find_error(state: PipelineState) -> InputError | None:
    """Run every stage but the imputation, which is the slowest and refuses nothing."""
    try:
        if state.table:
            run_stages_before(state, impute_missing_values).compute_moments()
    except InputError as error:
        return error.with_traceback(None)
    return state.error
