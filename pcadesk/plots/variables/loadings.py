"""The loadings, as curves if the variables are named by numbers, and otherwise as sorted bars."""

from copy import replace

import numpy as np

from pcadesk.core.arrays import Floats
from pcadesk.core.formatting import join_clauses
from pcadesk.core.methods.capabilities import HasBootstrapIntervals, HasLoadings
from pcadesk.core.statistics.bootstrap import compute_bootstrap_intervals
from pcadesk.plots.curves import CurveLayout
from pcadesk.plots.drawing import geometry
from pcadesk.plots.drawing.spec import Axis, Hit, Legend, LegendEntry, Lines, PlotSpec, ReferenceLine
from pcadesk.plots.plot import Plot
from pcadesk.plots.scene import Scene
from pcadesk.plots.variable_axis import build_variable_axis
from pcadesk.plots.variable_marks import build_ranked_bars, build_variable_hit, format_component_values

# These are in no group's palette, so that a curve beside the scores cannot be read as a group's spectrum.
_CURVE_COLOURS = "text", "#b45fe0"


def _build_loadings(scene: Scene) -> PlotSpec:
    coordinates = scene.curve_positions
    return _build_bars(scene) if coordinates is None else _build_curves(scene, coordinates)


def _get_intervals(scene: Scene, component: int) -> Floats | None:
    """Return the bootstrap bounds of the loadings on `component`, of shape (2, p), if they are to be drawn."""
    if not scene.display.intervals or not scene.analysis.supports(HasBootstrapIntervals):
        return None
    bounds = compute_bootstrap_intervals(scene.analysis).loadings
    return bounds[..., component] if component < bounds.shape[2] else None


def _build_bars(scene: Scene) -> PlotSpec:
    component = scene.component
    values = scene.analysis.compute_loadings([component])[:, 0]
    x_title = f"{scene.analysis.loading_name} on {scene.format_axis_title(component)}"
    spec, indices = build_ranked_bars(scene, "Loadings", x_title, values, scene.analysis.get_component_name(component))
    if (bounds := _get_intervals(scene, component)) is None:
        return spec
    y, (low, high) = np.arange(len(indices)), bounds[:, indices]
    return replace(
        spec,
        x=Axis.from_values(x_title, low, high, values[indices], 0),
        marks=[*spec.marks, Lines(geometry.join_polylines(low, high), geometry.join_polylines(y, y), "text", 1.5)],
        caption=join_clauses(spec.caption, "lines are 95% bootstrap intervals"),
    )


def _build_curves(scene: Scene, coordinates: Floats) -> PlotSpec:
    components = (
        list(dict.fromkeys(scene.get_axis_components())) if scene.display.component is None else [scene.component]
    )
    layout = CurveLayout.from_variables(scene.analysis.preprocessed.variables, coordinates)
    values, lines, entries = scene.analysis.compute_loadings(components), [], []
    for colour, component, curve in zip(_CURVE_COLOURS, components, values.T, strict=False):
        if (bounds := _get_intervals(scene, component)) is not None:
            lines.append(layout.build_band(bounds, colour))
        lines.append(layout.build_curve(curve, colour))
        entries.append(LegendEntry(scene.analysis.get_component_name(component), colour, "line"))

    def find_hit(pointer_x: float, *_: float) -> Hit:
        index = layout.order[layout.find_nearest_index(pointer_x)]
        text = format_component_values(components, values[index])
        return build_variable_hit(scene, index, text, (coordinates[index], values[index, 0]))

    return PlotSpec(
        "Loadings",
        build_variable_axis(scene.table, scene.display, coordinates, 0.01),
        Axis.from_values(scene.analysis.loading_name, 0, *(line.y for line in lines)),
        [ReferenceLine("y", 0), *lines],
        legends=[Legend("", entries)],
        caption="bands are 95% bootstrap intervals" if len(lines) > len(components) else "",
        hit_test=find_hit,
        view_key=("curves", scene.get_view_key(*components)),
    )


LOADINGS = Plot(
    name="loadings",
    label="Loadings",
    builder=_build_loadings,
    group="variables",
    axis_count=1,
    options=("variable_labels", "intervals", "reverse"),
    overlays_components=True,
    requires=(HasLoadings,),
    error_subject="A loading",
)
