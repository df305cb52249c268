"""The scores before and after batch removal, and the columns that its form lists."""

from collections.abc import Iterator
from copy import replace

from pcadesk.core.analysis import analyse_table, format_component_name
from pcadesk.core.data.column_names import find_named_column
from pcadesk.core.data.table import Column, Role, Table
from pcadesk.core.formatting import format_list, join_clauses
from pcadesk.core.preprocessing.batches.design import is_covariate
from pcadesk.core.settings import AnalysisSettings, ComponentSettings, PreprocessingSettings
from pcadesk.core.statistics.association import MAX_ANNOTATION_COUNT, compute_eta_squared
from pcadesk.core.statistics.batch_effects import encode_batches, is_named_as_batch
from pcadesk.model.previews.step_preview import resolve_preprocessing
from pcadesk.model.state import PipelineState
from pcadesk.plots.drawing.spec import PlotSpec
from pcadesk.plots.samples.scores import build_score_plot
from pcadesk.plots.scene import Scene
from pcadesk.plots.settings.display import DisplaySettings, StyleKey


def list_design_columns(table: Table) -> list[Column]:
    """Return the annotations and any variable that is named as a batch, with those so named first."""
    columns = [column for column in table.annotations[:MAX_ANNOTATION_COUNT] if column.role is not Role.LABEL]
    columns += (column for column in table.variables[:MAX_ANNOTATION_COUNT] if is_named_as_batch(table, column))
    return sorted(columns, key=lambda column: not is_named_as_batch(table, column))


def compare_batch_removal(state: PipelineState) -> Iterator[PlotSpec]:
    """A PlotComparison. The batches are colours, and the groups of the first preserved column are shapes."""
    settings = resolve_preprocessing(state)
    yield _build_plot("Before", state, settings, resolve_preprocessing(state, batch=None, preserve=()))
    yield _build_plot("After", state, settings, settings)


def _build_plot(
    title: str, state: PipelineState, design: PreprocessingSettings, applied: PreprocessingSettings
) -> PlotSpec:
    assert state.table and design.batch
    settings = AnalysisSettings(applied, state.document.settings.decomposition, ComponentSettings(components="2"))
    analysis = analyse_table(state.table, settings)
    batch, *preserved = (find_named_column(state.table, name) for name in (design.batch, *design.preserve))
    shape = next((StyleKey(column.name) for column in preserved if column and not is_covariate(column)), None)
    display = DisplaySettings(
        colour=StyleKey(batch.name) if batch else None,
        shape=shape,
        point_labels="none",
        ellipses="none",
        equal=False,
        style=state.display.style,
    )
    spec, caption = build_score_plot(Scene(analysis, display, group_sources=state.group_sources)), ""
    if batch and (encoded := encode_batches(analysis, batch)):
        rows, codes = encoded
        fractions = compute_eta_squared(codes, analysis.compute_scores(range(analysis.retained_count), rows))
        parts = [f"{fraction:.0%} of {format_component_name(index)}" for index, fraction in enumerate(fractions)]
        caption = f"the batches explain {format_list(parts)}"
    return replace(spec, title=title, caption=join_clauses(caption, spec.caption))
