"""The specs and the page of a figure for print, as the Document defines them. Every export of a figure uses these."""

import math
from collections.abc import Sequence
from copy import replace

from msgspec import structs

from pcadesk.core.analysis import format_component_name
from pcadesk.core.formatting import format_count, format_sentence, quote_text
from pcadesk.core.messages import InputError
from pcadesk.model.document import Document
from pcadesk.model.figure_settings import PANELS_FIGURE_NAME
from pcadesk.model.results.summary import describe_transforms, format_caption_sentence, format_named_status_line
from pcadesk.model.state import PipelineState
from pcadesk.plots.drawing.named_rows import estimate_figure_height
from pcadesk.plots.drawing.page import MAX_AUTOMATIC_HEIGHT, Page
from pcadesk.plots.drawing.spec import PlotSpec, ViewRange
from pcadesk.plots.plot import Plot
from pcadesk.plots.registry import FIGURES, PLOTS, resolve_figure_name
from pcadesk.plots.scene import Scene
from pcadesk.plots.settings.composition import PANEL_LETTERS, Panel
from pcadesk.plots.settings.display import FigureTitles


def prepare_figure(
    state: PipelineState, name: str, scene: Scene | None = None, zoom: ViewRange | None = None
) -> tuple[list[PlotSpec], Page]:
    """Return the arguments of `render_figure` for `name`, a key of PLOTS or PANELS_FIGURE_NAME.

    The figure shows the selection of `scene`, and none without it. `zoom` applies to a single plot.
    Raise InputError if the plot, or that of any panel, does not apply.
    """
    scene = scene or state.build_scene()
    if name != PANELS_FIGURE_NAME:
        titles = state.display.titles.get(resolve_figure_name(name, scene), FigureTitles())
        specs = [_apply_zoom(_apply_titles(_build_printed_spec(PLOTS[name], scene), titles), zoom)]
    else:
        specs = _build_panel_specs(state, scene)
    description = " | ".join(map(format_named_status_line, _list_figure_states(state, name)))
    page = replace(build_page(state.document, name), description=description)
    if state.document.figures.get_sides()[1] is None:
        em = page.font_size * 25.4 / 72  # in millimetres
        height = math.ceil(em * estimate_figure_height(specs, page.column_count, page.width / em))
        page = replace(page, height=max(page.height, min(float(height), MAX_AUTOMATIC_HEIGHT)))
    return specs, page


def build_page(document: Document, name: str) -> Page:
    """Automatic columns suit the page's shape if the user has fixed that, and otherwise determine it."""
    settings, composition = document.figures, document.composition
    page = settings.to_page(composition.get_grid_shape() if name == PANELS_FIGURE_NAME else (1, 1))
    return replace(page, column_count=composition.column_count) if all(settings.get_sides()) else page


def format_manuscript_caption(specs: Sequence[PlotSpec]) -> str:
    """Return the figure's caption for a manuscript, in which a panel is named by its letter."""
    sentences = []
    for letter, spec in zip(PANEL_LETTERS, specs, strict=False):
        title = spec.title if spec.heading in ("", spec.title) else f"{spec.title}: {spec.heading}"
        title = "" if title.lower() in spec.caption.lower().split(";")[0] else title  # not "Biplot. Distance biplot"
        sentences += [f"({letter})"] * (len(specs) > 1)
        sentences += [format_sentence(text.rstrip(".")) for text in (title, spec.caption, spec.result_line)]
    return " ".join(filter(None, sentences))


def describe_figure_analyses(state: PipelineState, name: str) -> str:
    """Return a sentence on each analysis that the figure `name` shows, for the end of its caption in a manuscript."""
    return " ".join(map(format_caption_sentence, _list_figure_states(state, name)))


def _list_figure_states(state: PipelineState, name: str) -> list[PipelineState]:
    if name != PANELS_FIGURE_NAME:
        return [state]
    keys = dict.fromkeys(panel.analysis_key for panel in state.document.composition.panels)
    return list(map(state.activate_analysis, keys))


def _build_printed_spec(plot: Plot, scene: Scene) -> PlotSpec:
    """The window names the transforms in its status bar, which a printed figure lacks."""
    return replace(plot.build(scene), transform_caption=describe_transforms(scene.analysis))


def _build_panel_specs(state: PipelineState, scene: Scene) -> list[PlotSpec]:
    """Panels of different analyses have the names of those as their default titles."""
    if not (panels := state.document.composition.panels):
        raise InputError("This figure has no panels yet. Add a panel, or right-click a plot and choose Add to figure.")
    analysis_names, specs = state.list_analyses(), []
    has_several_analyses = len({panel.analysis_key for panel in panels}) > 1
    for letter, panel in zip(PANEL_LETTERS, panels, strict=False):
        try:
            spec = _build_panel_spec(state, panel, scene)
        except InputError as error:
            raise InputError(f"Panel {letter} cannot be drawn. {error} Change the panel or remove it.") from None
        spec = replace(spec, heading=analysis_names[panel.analysis_key]) if has_several_analyses else spec
        specs.append(_apply_titles(spec, panel.titles))
    return specs


def _build_panel_spec(state: PipelineState, panel: Panel, window_scene: Scene) -> PlotSpec:
    if not (plot := FIGURES.get(panel.plot)):
        raise InputError(f"This version has no plot named {quote_text(panel.plot)}.")
    selections = (
        (None, None) if plot.describes_selection else (window_scene.selection, window_scene.projected_selection)
    )
    scene = state.build_scene(*selections, analysis_key=panel.analysis_key)
    if panel.rows:
        if not (selection := scene.table.find_rows(panel.rows)).any():
            raise InputError("Its sample is no longer in the table.")
        scene = replace(scene, selection=selection)
    spec = _build_printed_spec(plot, _apply_panel_colour(_apply_panel_components(scene, panel.components), panel))
    return _apply_zoom(spec, panel.zoom.limits) if panel.zoom and panel.zoom.is_valid_for(spec) else spec


def _apply_panel_components(scene: Scene, components: tuple[int, ...]) -> Scene:
    if not components:
        return scene
    if max(components) >= (count := scene.analysis.computed_count):
        name = format_component_name(max(components))
        raise InputError(f"It shows {name}, but its analysis has {format_count(count, 'component')}.")
    first, second, third, *_ = *components, *(component for component in range(3) if component not in components)
    return replace(scene, display=structs.replace(scene.display, axes=(first, second, third), component=first))


def _apply_panel_colour(scene: Scene, panel: Panel) -> Scene:
    """The hidden groups belong to the window's colouring, so a panel with another one hides none."""
    if not panel.has_own_colour or (colour := panel.colour) == scene.display.colour:
        return scene
    if colour and not scene.get_column(colour) and scene.get_numeric_values(colour) is None:
        raise InputError(f"It is coloured by {quote_text(colour.name)}, which its analysis no longer has.")
    return replace(scene, display=structs.replace(scene.display, colour=colour, hidden=()))


def _apply_zoom(spec: PlotSpec, zoom: ViewRange | None) -> PlotSpec:
    if not zoom:
        return spec
    left, right, bottom, top = zoom
    return replace(spec, x=replace(spec.x, low=left, high=right), y=replace(spec.y, low=bottom, high=top))


def _apply_titles(spec: PlotSpec, titles: FigureTitles) -> PlotSpec:
    x, y = replace(spec.x, title=titles.x or spec.x.title), replace(spec.y, title=titles.y or spec.y.title)
    return replace(spec, heading=titles.top or spec.heading, x=x, y=y)
