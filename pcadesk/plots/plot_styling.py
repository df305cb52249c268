"""The parts of a PlotStyle that apply to any finished plot: the legend's placement and the main colour."""

from dataclasses import replace

from pcadesk.plots.drawing.spec import Arrows, Bars, LegendPlacement, Lines, Mark, PlotSpec, Points
from pcadesk.plots.settings.style import PlotStyle


def position_plot_legend(spec: PlotSpec, plot_name: str, style: PlotStyle) -> PlotSpec:
    """A legend that was dragged in this plot stays there. A heat map keeps its colour bar and its cells visible."""
    placement = LegendPlacement(style.legend_position)
    if anchor := style.legend_anchors.get(plot_name):
        placement = LegendPlacement("inside", anchor)
    elif placement.position in ("inside", "none") and spec.has_heat_map:
        placement = LegendPlacement()
    return replace(spec, legend_placement=placement)


def _has_accent(mark: Mark) -> bool:
    if isinstance(mark, Points):
        return "accent" in mark.palette
    return isinstance(mark, Lines | Bars | Arrows) and mark.colour == "accent"


def replace_accent_colour(spec: PlotSpec, plot_name: str, style: PlotStyle) -> PlotSpec:
    """Draw what has the accent colour in the user's colour for `plot_name`."""
    if not any(map(_has_accent, spec.marks)):
        return spec
    colour = style.plot_colours.get(plot_name, "accent")

    def convert_colour(name: str) -> str:
        return colour if name == "accent" else name

    def convert_mark(mark: Mark) -> Mark:
        if isinstance(mark, Points):
            return replace(mark, palette=list(map(convert_colour, mark.palette)))
        return replace(mark, colour=convert_colour(mark.colour)) if isinstance(mark, Lines | Bars | Arrows) else mark

    legends = [
        replace(legend, entries=[replace(entry, colour=convert_colour(entry.colour)) for entry in legend.entries])
        for legend in spec.legends
    ]
    return replace(spec, marks=list(map(convert_mark, spec.marks)), legends=legends, accent_key=plot_name)
