"""The correlation circle: each variable's correlations with two components."""

import numpy as np

from pcadesk.core.arrays import Floats, Ints, find_top_indices
from pcadesk.core.data.table import RoleReason
from pcadesk.core.messages import InputError
from pcadesk.core.methods.capabilities import HasLoadings
from pcadesk.core.statistics.association import compute_associations
from pcadesk.plots.arrow_selection import select_arrows
from pcadesk.plots.drawing import geometry
from pcadesk.plots.drawing.spec import Arrows, Axis, Labels, Lines, Mark, PlotSpec, Points, ReferenceLine
from pcadesk.plots.level_points import LEVEL_SHAPE, MAX_LEVEL_COUNT
from pcadesk.plots.pinning import add_pinned_variables
from pcadesk.plots.plot import Plot
from pcadesk.plots.scene import Scene
from pcadesk.plots.variable_marks import build_arrow_hit_test, build_arrow_labels

# An annotation with one of these reasons is a measurement outside the fit: a supplementary variable.
_SUPPLEMENTARY_REASONS = (RoleReason.USER_CHOICE, RoleReason.JOINED, RoleReason.NOT_WAVELENGTH, RoleReason.CONTINUOUS)


def _build_correlation_circle(scene: Scene) -> PlotSpec:
    if len(components := scene.get_axis_components()) < 2:
        raise InputError("The correlation circle needs two components, and there is only one.")
    correlations, numeric_count = (
        scene.analysis.compute_correlations(components),
        scene.analysis.preprocessed.numeric_count,
    )
    x, y = correlations[:numeric_count].T
    strongest = _select_strongest(x, y, scene.display.arrows if len(x) > scene.display.arrows + 2 else len(x))
    indices, selection_clause = select_arrows(scene, components, strongest, "strongest")
    unit_circle = geometry.compute_ellipse(np.zeros(2), np.eye(2), 1)
    marks: list[Mark] = [ReferenceLine("x", 0), ReferenceLine("y", 0), Lines(unit_circle[0], unit_circle[1], "faint")]
    caption_parts = [selection_clause] if selection_clause else []
    if len(indices) < len(x):
        marks.append(Points(x, y, ["accent"], sizes=5 if len(x) < 1000 else 3))
    marks += [Arrows(x[indices], y[indices]), build_arrow_labels(scene, indices, x[indices], y[indices])]
    if scene.analysis.preprocessed.levels:
        level_x, level_y = correlations[numeric_count:].T
        order = find_top_indices(np.hypot(level_x, level_y), MAX_LEVEL_COUNT)
        order = add_pinned_variables(scene, order + numeric_count, are_levels=True) - numeric_count
        marks += [
            Points(level_x, level_y, ["text"], shapes=LEVEL_SHAPE),
            build_arrow_labels(scene, order + numeric_count, level_x[order], level_y[order]),
        ]
        caption_parts.append("triangles are the correlations of the levels' indicators")
    if scene.display.supplementary and (supplementary_marks := _build_supplementary_marks(scene, components)):
        marks += supplementary_marks
        caption_parts.append("dashed arrows are annotations, outside the fit")
    x_axis, y_axis = (
        Axis(f"Correlation with {scene.analysis.get_component_name(component)}", -limit, limit, max_tick_magnitude=1)
        for component, limit in zip(components, (1.45, 1.12), strict=True)
    )
    return PlotSpec(
        "Variables",
        x_axis,
        y_axis,
        marks,
        has_equal_aspect=True,
        caption="; ".join(caption_parts),
        hit_test=build_arrow_hit_test(
            scene, np.arange(len(correlations)), correlations[:, 0], correlations[:, 1], correlations, components
        ),
        view_key=("circle", *components),
    )


def _build_supplementary_marks(scene: Scene, components: list[int]) -> list[Mark]:
    """Return labelled arrows for the supplementary variables that correlate best with `components`."""
    if not any(column.reason in _SUPPLEMENTARY_REASONS for column in scene.table.annotations):
        return []
    candidates = [
        item
        for item in compute_associations(scene.analysis, components, numeric_only=True)
        if item.column.reason in _SUPPLEMENTARY_REASONS
    ]
    candidates.sort(key=lambda item: -float(item.values @ item.values))
    pins, count = scene.display.labels.get_pins("variable"), scene.display.arrows
    strongest = candidates[:count] + [item for item in candidates[count:] if item.column.name in pins]
    if not strongest:
        return []
    x, y = np.array([item.values for item in strongest]).T
    names = [scene.format_column_name(item.column.name) for item in strongest]
    labels = Labels.from_texts(x, y, names, "warm", is_outward=True)
    return [
        Arrows(x, y, "warm", is_dashed=True),
        labels.with_keys("variable", [item.column.name for item in strongest]),
    ]


def _select_strongest(x: Floats, y: Floats, count: int) -> Ints:
    """Return the indices of the `count` longest arrows.

    Among many variables those would all point the same way, so only the longest in each angular sector competes.
    """
    lengths = np.hypot(x, y)
    if len(x) <= 5 * count:
        return find_top_indices(lengths, count)
    sectors = np.floor(np.arctan2(y, x) / (2 * np.pi) * 2 * count)
    order = find_top_indices(lengths, len(x))
    return order[np.sort(np.unique(sectors[order], return_index=True)[1])][:count]


CORRELATION_CIRCLE = Plot(
    name="circle",
    label="Correlation circle",
    builder=_build_correlation_circle,
    group="variables",
    axis_count=2,
    options=("arrows", "variable_labels", "supplementary"),
    requires=(HasLoadings,),
    error_subject="A loading",
)
