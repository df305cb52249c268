"""A heat map of the loadings, variables × components."""

from copy import replace

import numpy as np

from pcadesk.core.arrays import sort_by_component
from pcadesk.core.formatting import join_clauses
from pcadesk.core.methods.capabilities import HasLoadings
from pcadesk.plots.drawing.spec import Axis, PlotSpec
from pcadesk.plots.heat_map import build_heat_map, get_original_names, select_components, select_variables
from pcadesk.plots.plot import Plot
from pcadesk.plots.scene import Scene


def _build_loadings_map(scene: Scene) -> PlotSpec:
    analysis, components = scene.analysis, select_components(scene)
    indices, caption = select_variables(scene)
    if scene.curve_positions is None:  # the order of the loadings table
        pattern = analysis.compute_standardised_loadings(components[: analysis.retained_count])
        indices = np.sort(indices) if scene.is_loadings_unsorted else indices[sort_by_component(pattern[indices])]
    values = analysis.compute_loadings(components)[indices]
    max_magnitude = float(np.abs(values).max())
    if analysis.retained_count > len(components):
        caption = join_clauses(caption, f"the first {len(components)} of {analysis.retained_count:,} kept components")
    spec = build_heat_map(
        scene,
        f"{analysis.loading_name}s",
        values,
        Axis.from_categories([scene.analysis.get_component_name(component) for component in components]),
        scene.format_variable_names(indices),
        analysis.loading_name,
        max(max_magnitude, 1) if scene.is_standardised else max_magnitude,
        caption,
        get_original_names(scene, indices),
    )
    # The axis repeats the count, because a figure can be exported without its caption.
    variable_count = len(analysis.preprocessed.variables)
    y_title = f"{len(indices)} of {variable_count:,} variables" if len(indices) < variable_count else ""
    return replace(spec, y=replace(spec.y, title=y_title))


LOADINGS_MAP = Plot(
    name="loadings-map",
    label="Heat map of loadings",
    builder=_build_loadings_map,
    group="variables",
    options=("variable_labels",),
    requires=(HasLoadings,),
    error_subject="A loading",
)
