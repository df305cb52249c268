"""A scatter plot matrix of the scores on the first components."""

from copy import replace
from itertools import combinations

import numpy as np

from pcadesk.core.messages import InputError
from pcadesk.plots.drawing.geometry import join_polylines
from pcadesk.plots.drawing.spec import Axis, Lines, Mark, PlotSpec
from pcadesk.plots.drawing.ticks import build_ticks
from pcadesk.plots.plot import Plot
from pcadesk.plots.samples.hotelling import HOTELLING_OPTIONS, build_hotelling_outline
from pcadesk.plots.samples.row_points import STYLE_OPTIONS, build_row_plot
from pcadesk.plots.scene import Scene
from pcadesk.plots.styling import build_styling

MAX_COMPONENT_COUNT = 4
PANEL_FILL_RATIO = 0.84  # the fraction of a panel's side that its points span


def _build_score_matrix(scene: Scene) -> PlotSpec:
    """Plot each pair of components in a panel of unit size, centred on integer coordinates."""
    if (count := min(scene.analysis.computed_count, MAX_COMPONENT_COUNT)) < 3:
        raise InputError(f"The matrix needs three components, and the table has only {count}.")
    all_scores = scene.analysis.compute_scores(range(count))
    scores = np.column_stack([scene.mask_off_scale_rows(values) for values in all_scores.T])
    low, high = np.nanmin(scores, axis=0), np.nanmax(scores, axis=0)
    pairs, styling, ellipses = np.array(list(combinations(range(count), 2))), build_styling(scene), []
    for pair in pairs:
        if (ellipse := build_hotelling_outline(scene.analysis, all_scores[:, pair], styling.caption_parts)) is not None:
            ellipses.append((pair, ellipse))
            low[pair], high[pair] = np.fmin(low[pair], ellipse.min(axis=1)), np.fmax(high[pair], ellipse.max(axis=1))
    scales, centres = PANEL_FILL_RATIO / np.where(high > low, high - low, 1), (low + high) / 2
    offsets = (scores - centres) * scales
    x = np.concatenate([component + offsets[:, component] for component in pairs[:, 0]])
    y = np.concatenate([count - 1 - component + offsets[:, component] for component in pairs[:, 1]])
    left, bottom = pairs[:, 0] - 0.48, count - 1.48 - pairs[:, 1]
    right, top = left + 0.96, bottom + 0.96
    borders = Lines(
        join_polylines(left, right, right, left, left), join_polylines(bottom, bottom, top, top, bottom), "faint"
    )
    marks: list[Mark] = [borders]
    for pair, ellipse in ellipses:
        x_offsets, y_offsets = (ellipse - centres[pair, None]) * scales[pair, None]
        marks.append(Lines(pair[0] + x_offsets, count - 1 - pair[1] + y_offsets, "soft", 1.2))
    tooltip_values = {scene.analysis.get_component_name(component): scores[:, component] for component in range(count)}

    def build_axis(components: range) -> Axis:
        ticks = []
        for panel_index, component in enumerate(components):
            centre, scale = centres[component], scales[component]
            labels = build_ticks(centre - 0.45 / scale, centre + 0.45 / scale, 4)
            ticks += [(panel_index + (value - centre) * scale, label) for value, label in labels.items()]
        return replace(
            Axis.from_categories([scene.format_axis_title(component) for component in components]), ticks=ticks
        )

    axes = build_axis(range(count - 1)), build_axis(range(count - 1, 0, -1))
    spec = build_row_plot(scene, styling, "Matrix of scores", axes, (x, y), marks, tooltip_values)
    return replace(spec, view_key=("matrix", scene.get_view_key(*range(count))))


SCORE_MATRIX = Plot(
    name="matrix",
    label="Matrix of scores",
    builder=_build_score_matrix,
    group="scores",
    options=(*STYLE_OPTIONS, *HOTELLING_OPTIONS),
    shows_selection=True,
)
