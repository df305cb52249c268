"""A heat map of the association of each annotation with each component: η² for groups, r for numbers."""

from copy import replace

import numpy as np

from pcadesk.core.arrays import Floats, find_top_indices
from pcadesk.core.formatting import join_clauses
from pcadesk.core.messages import InputError
from pcadesk.core.statistics.association import compute_tested_associations
from pcadesk.core.statistics.multiple_testing import STARS_LEGEND, format_p_value, format_stars
from pcadesk.plots.batch_offer import build_batch_offer
from pcadesk.plots.drawing.spec import Axis, Heatmap, Hit, PlotSpec
from pcadesk.plots.heat_map import MAX_NAMED_ROW_COUNT, build_heat_map, select_components
from pcadesk.plots.plot import Plot
from pcadesk.plots.scene import Scene


def _build_associations_map(scene: Scene) -> PlotSpec:
    components = select_components(scene)
    associations, p_values = compute_tested_associations(scene.analysis)
    if not associations:
        raise InputError("The table has no annotation with groups or numbers to compare with the components.")
    count = len(components)
    strengths = np.array([item.variance_fractions[:count].max() for item in associations])
    indices = find_top_indices(strengths, MAX_NAMED_ROW_COUNT)
    strongest, p_values = [associations[index] for index in indices], p_values[indices, :count]
    spec = build_heat_map(
        scene,
        "Annotations against components",
        np.array([item.values[:count] for item in strongest]),
        Axis.from_categories(list(map(scene.analysis.get_component_name, components))),
        [f"{scene.format_column_name(item.column.name)} ({item.measure})" for item in strongest],
        "η² or r",
        1,
        join_clauses(
            "groups get η², the fraction of a component's variance that lies between them, and numbers get r",
            f"adjusted by Benjamini-Hochberg, {STARS_LEGEND}",
            f"the {len(strongest)} strongest of {len(associations)}" if len(strongest) < len(associations) else "",
        ),
        [item.column.name for item in strongest],
    )
    spec = _add_p_values(spec, p_values)
    columns = [item.column for item in sorted(strongest, key=lambda item: item.measure == "r")]
    return replace(spec, batch_offer=build_batch_offer(scene, columns, components))


def _add_p_values(spec: PlotSpec, p_values: Floats) -> PlotSpec:
    """Mark the significant cells of the heat map `spec` with stars, and add `p_values` to the tooltips."""

    def find_hit(x: float, y: float, *pixel_size: float) -> Hit | None:
        if not spec.hit_test or not (hit := spec.hit_test(x, y, *pixel_size)):
            return None
        p_value = p_values[round(y), round(x)]
        text = "Not tested: formed from the scores" if np.isnan(p_value) else f"Adjusted {format_p_value(p_value)}"
        return replace(hit, tooltip_lines=[*hit.tooltip_lines, text])

    suffixes = [list(map(format_stars, row)) for row in p_values.tolist()]
    marks = [replace(mark, suffixes=suffixes) if isinstance(mark, Heatmap) else mark for mark in spec.marks]
    return replace(spec, marks=marks, hit_test=find_hit)


ASSOCIATIONS_MAP = Plot(
    name="associations-map", label="Annotations against components", builder=_build_associations_map, group="variables"
)
