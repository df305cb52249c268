"""The report's figures, in the user's style: the figure of panels, the main plots, and the analyses side by side."""

import base64
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import replace
from typing import NamedTuple

from msgspec import structs

from pcadesk.core.edits import Change, assign
from pcadesk.core.formatting import format_list, quote_text
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.methods.capabilities import HasRetentionRules
from pcadesk.export.figures.render import render_figure
from pcadesk.model.figure_settings import PANELS_FIGURE_NAME, FigureSettings, format_figure_size
from pcadesk.model.figures import format_manuscript_caption, prepare_figure
from pcadesk.model.panel_edits import create_panel
from pcadesk.model.state import PipelineState
from pcadesk.plots.drawing.page import Page
from pcadesk.plots.drawing.spec import PlotSpec
from pcadesk.plots.registry import list_plot_names
from pcadesk.plots.settings.composition import PANEL_LETTERS, Composition
from pcadesk.plots.settings.display import FigureTitles

_FULL_WIDTH, _HALF_WIDTH = 183.0, 89.0  # in millimetres
_DPI = 200  # of very dense points
# The report's plots, in order, and whether each spans the page.
_IS_FULL_WIDTH = {
    "scores": True,
    "biplot": True,
    "scree": False,
    "variables": False,
    "rules": True,
    "outliers": True,
    "loadings-map": True,
    "dendrogram": True,
    "heat-map": True,
}


class ReportFigure(NamedTuple):
    title: str  # its alternative text
    caption: str
    width_percent: int  # of the page
    svg_base64: str


def iter_report_figures(state: PipelineState, diagnostics: list[Diagnostic]) -> Iterator[ReportFigure]:
    """Yield each figure that applies. If the user's panels cannot be drawn, append the reason to `diagnostics`."""
    if state.document.composition.panels:
        try:
            yield _build_panels_figure(state)
        except InputError as error:
            diagnostics.append(Diagnostic("figure-omitted", f"The figure of panels is omitted. {error}"))
    analysis = state.require_analysis()
    omitted_names = [] if analysis.settings.clusters.count else list_plot_names("clusters")
    omitted_names += [] if analysis.supports(HasRetentionRules) else ["rules"]  # it would repeat the scree plot
    for name, is_full_width in _IS_FULL_WIDTH.items():
        if name not in omitted_names:
            with suppress(InputError):
                width = _FULL_WIDTH if is_full_width else _HALF_WIDTH
                (spec,), page = prepare_figure(_apply_report_size(state, width), name)
                # Rows with names need their automatic height.
                max_height = page.height if spec.y.categories else 76 if name == "rules" else 105
                yield _render_figure([spec], replace(page, height=min(page.height, max_height)))


def _apply_report_size(state: PipelineState, width: float, *changes: Change) -> PipelineState:
    """Return `state` with figures of `width` millimetres, an automatic height, the default font size and `changes`."""
    size_change = assign(FigureSettings, size=format_figure_size(width), font_size=Page.font_size)
    return replace(state, document=state.document.apply(size_change, *changes))


def _build_panels_figure(state: PipelineState) -> ReportFigure:
    """Panels that all show one analysis do not name it, so the caption does if the report is about another."""
    figure = _render_figure(*prepare_figure(state, PANELS_FIGURE_NAME))
    key, *other_keys = {panel.analysis_key for panel in state.document.composition.panels}
    if other_keys or key == state.document.analyses.active_key:
        return figure
    return figure._replace(caption=f"{figure.caption} The analysis is {quote_text(state.list_analyses()[key])}.")


def build_comparison_figure(state: PipelineState) -> ReportFigure | None:
    """Return the score plots of the analyses that have no error, or None if those are fewer than two."""
    keys = [key for key, item in sorted(state.analysis_states.items()) if not item.error][: len(PANEL_LETTERS)]
    if len(keys) < 2:
        return None
    panels = tuple(
        structs.replace(create_panel("scores", state.build_scene(analysis_key=key), key), titles=FigureTitles())
        for key in keys
    )
    state = _apply_report_size(state, _FULL_WIDTH, assign(Composition, panels=panels, column_count=0))
    return _render_figure(*prepare_figure(state, PANELS_FIGURE_NAME))


def _render_figure(specs: Sequence[PlotSpec], page: Page) -> ReportFigure:
    (svg,) = render_figure(specs, replace(page, dpi=_DPI, caption=False), "svg")
    title = format_list(list(dict.fromkeys(spec.title for spec in specs)), len(specs))
    width_percent = min(round(100 * page.width / _FULL_WIDTH), 100)
    return ReportFigure(title, format_manuscript_caption(specs), width_percent, base64.b64encode(svg).decode())
