"""The score plot: the rows on two components, with their overlays."""

from copy import replace

import numpy as np

from pcadesk.core.arrays import Floats
from pcadesk.core.methods.capabilities import HasDistances
from pcadesk.plots.batch_offer import build_batch_offer
from pcadesk.plots.drawing.spec import Axis, Lines, Mark, PlotSpec, ReferenceLine
from pcadesk.plots.level_points import add_level_points
from pcadesk.plots.plot import Plot
from pcadesk.plots.samples.group_test import find_reported_test, format_test_line
from pcadesk.plots.samples.hotelling import HOTELLING_OPTIONS, build_hotelling_outline, compute_hotelling_outline
from pcadesk.plots.samples.overlays import Overlays
from pcadesk.plots.samples.row_points import POINT_OPTIONS, add_new_rows, build_row_plot
from pcadesk.plots.samples.score_sequence import SCORE_SEQUENCE
from pcadesk.plots.scene import Scene
from pcadesk.plots.styling import build_styling


def build_score_plot(scene: Scene, score_factors: Floats | None = None, score_name: str = "") -> PlotSpec:
    """Plot the scores on the two chosen components. An analysis with one component gets the score sequence.

    A biplot multiplies the scores by `score_factors`, of shape (2,), and the axes' titles call them `score_name`.
    """
    if len(components := scene.get_axis_components()) < 2:
        return SCORE_SEQUENCE.build(scene)
    analysis, factors = scene.analysis, np.ones(2) if score_factors is None else score_factors
    scores = analysis.compute_scores(components)
    x, y = np.multiply(scores, factors, out=scores).T
    styling = build_styling(scene)
    lines = (overlays := Overlays(scene, styling, x, y)).build_lines()
    if (ellipse := build_hotelling_outline(analysis, scores, styling.caption_parts)) is not None:
        lines.append(Lines(ellipse[0], ellipse[1], "soft", 1.5))
    x_title, y_title = (", ".join(filter(None, [scene.format_axis_title(item), score_name])) for item in components)
    axes = (
        Axis.from_values(x_title, scene.mask_off_scale_rows(x), *(line.x for line in lines)),
        Axis.from_values(y_title, scene.mask_off_scale_rows(y), *(line.y for line in lines)),
    )
    background_marks: list[Mark] = [ReferenceLine("x", 0), ReferenceLine("y", 0), *lines]
    names = list(map(analysis.get_component_name, components))
    colour_column = scene.get_column(scene.display.colour)
    spec = replace(
        build_row_plot(scene, styling, "Scores", axes, (x, y), background_marks, {names[0]: x, names[1]: y}),
        has_equal_aspect=scene.display.equal,
        view_key=(scene.get_view_key(*components), scene.projected_rows is None, scene.display.equal),
        batch_offer=build_batch_offer(scene, [colour_column] if colour_column else [], components),
    )
    spec = overlays.add_centroids(spec, names)
    if analysis.preprocessed.levels and scene.display.levels:
        spec = add_level_points(scene, spec, components, factors)
    if not scene.projected_rows:
        return spec
    new_scores = (scene.projected_rows.compute_scores(lambda z: analysis.project_rows(z, components)) * factors).T
    has_limit = analysis.supports(HasDistances) and analysis.fit.z.shape[0] > 2 and components[0] != components[1]
    if has_limit and (t2_limit := compute_hotelling_outline(analysis, scores, is_for_new_rows=True)) is not None:
        return add_new_rows(scene, spec, new_scores, Lines(t2_limit[0], t2_limit[1], "text", is_dashed=True))
    return add_new_rows(scene, spec, new_scores)


def add_test_result(scene: Scene, spec: PlotSpec) -> PlotSpec:
    """Return `spec` with the result of the test of groups, if one is requested."""
    test = find_reported_test(scene)
    return replace(spec, result_line=format_test_line(scene, test)) if test else spec


SCORES = Plot(
    name="scores",
    label="Scores",
    builder=lambda scene: add_test_result(scene, build_score_plot(scene)),
    group="scores",
    axis_count=2,
    options=(*POINT_OPTIONS, "ellipses", "overlays", *HOTELLING_OPTIONS, "equal", "levels"),
    shows_selection=True,
)
