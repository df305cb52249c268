"""The scores on three components, in an orthographic projection with equal scales."""

from copy import replace
from itertools import combinations

import numpy as np

from pcadesk.core.arrays import Floats
from pcadesk.core.edits import Edit, assign
from pcadesk.core.messages import InputError
from pcadesk.plots.drawing.geometry import join_polylines
from pcadesk.plots.drawing.spec import Axis, Lines, Mark, PlotSpec, Texts
from pcadesk.plots.drawing.ticks import build_ticks
from pcadesk.plots.plot import Plot
from pcadesk.plots.samples.row_points import POINT_OPTIONS, build_row_plot
from pcadesk.plots.scene import Scene
from pcadesk.plots.settings.display import DisplaySettings
from pcadesk.plots.styling import build_styling


def _build_scores_3d(scene: Scene) -> PlotSpec:
    if len(components := scene.get_axis_components(3)) < 3:
        raise InputError(f"The 3-D view needs three components, and the table has only {len(components)}.")
    scores, styling = scene.analysis.compute_scores(components), build_styling(scene)
    masked_scores = np.array([scene.mask_off_scale_rows(values) for values in scores.T])
    low, high = np.nanmin(masked_scores, axis=1), np.nanmax(masked_scores, axis=1)
    centre, radius = (low + high) / 2, float(np.linalg.norm(high - low)) / 2
    tooltip_values = {
        scene.analysis.get_component_name(component): scores[:, axis] for axis, component in enumerate(components)
    }
    # The bounding box: bit `axis` of a corner's index selects `high` on that axis.
    corners = np.array([[(low, high)[index >> axis & 1][axis] for axis in range(3)] for index in range(8)])
    edges = np.array([(start, end) for start, end in combinations(range(8), 2) if (start ^ end).bit_count() == 1])

    def build_view(azimuth: float, elevation: float) -> PlotSpec:
        angles = np.radians([azimuth, elevation])
        (sin_a, sin_e), (cos_a, cos_e) = np.sin(angles), np.cos(angles)
        camera = np.array([[cos_a, -sin_a, 0], [sin_a * sin_e, cos_a * sin_e, cos_e]])

        def project_points(points: Floats) -> Floats:
            """Map `points` from shape (n, 3) to (2, n)."""
            return camera @ points.T - (camera @ centre)[:, None]

        box, starts, ends = project_points(corners), project_points(np.diag(low)), project_points(np.diag(high))
        marks: list[Mark] = [
            Lines(join_polylines(*box[0][edges.T]), join_polylines(*box[1][edges.T]), "faint"),
            Lines(join_polylines(starts[0], ends[0]), join_polylines(starts[1], ends[1]), "faint", is_dashed=True),
        ]
        for axis, component in enumerate(components):
            axis_edges = box[:, edges[edges[:, 0] ^ edges[:, 1] == 1 << axis]]
            marks += _build_axis_marks(scene.format_axis_title(component), low[axis], high[axis], axis_edges, radius)
        # A text that overlaps an earlier one is left out, so the soft tick labels follow every title.
        marks.sort(key=lambda mark: isinstance(mark, Texts) and mark.colour == "soft")
        # The limits contain the titles, and the box at any azimuth, so that its size is constant while it rotates.
        half_width = np.hypot(*(high - centre)[:2])
        half_height = half_width * abs(sin_e) + (high - centre)[2] * cos_e
        axes = (
            Axis("", -half_width - 0.3 * radius, half_width + 0.3 * radius, is_hidden=True),
            Axis("", -half_height - 0.25 * radius, half_height + 0.1 * radius, is_hidden=True),
        )
        x, y = project_points(scores)
        spec = build_row_plot(scene, styling, "Scores in three dimensions", axes, (x, y), marks, tooltip_values)

        def rotate_view(azimuth_delta: float, elevation_delta: float) -> tuple[PlotSpec, Edit]:
            new_angles = (
                round((azimuth + azimuth_delta) % 360, 1),
                round(float(np.clip(elevation + elevation_delta, -90, 90)), 1),
            )
            return build_view(*new_angles), Edit("Turn the view", assign(DisplaySettings, turn=new_angles))

        return replace(
            spec, has_equal_aspect=True, rotate_view=rotate_view, view_key=("3-D", scene.get_view_key(*components))
        )

    return build_view(*scene.display.turn)


def _build_axis_marks(title: str, low: float, high: float, edges: Floats, radius: float) -> list[Mark]:
    """Return the ticks from `low` to `high` and the `title`, on the outermost of four parallel edges of the box.

    `edges` has shape (2, 4, 2): x and y, the edges, and their ends. `radius` is half the diagonal of the box.
    """
    direction = edges[:, 0, 1] - edges[:, 0, 0]
    if (length := np.hypot(*direction)) < 0.05 * radius:  # the axis points at the viewer
        return []
    normal = np.array([direction[1], -direction[0]]) / length
    normal *= -1 if normal @ (0.1, 1) > 0 else 1  # downwards, or else to the left
    start = edges[:, (normal @ edges[..., 0]).argmax(), 0]
    ticks = build_ticks(low, high, int(np.clip(8 * length / radius, 2, 7)))
    x, y = start[:, None] + np.outer(direction, (np.array(list(ticks)) - low) / (high - low))
    (dx, dy), tick_labels = 0.025 * radius * normal, list(ticks.values())
    if abs(direction[0]) < 1e-9 * length and direction[1] > 0:  # a title above a vertical edge saves width
        title_mark = Texts(start[:1], start[1:] + direction[1] + 0.06 * radius, [title], np.array([0.0, 1.0]))
    else:
        title_x, title_y = start[:1] + direction[0] / 2 + dx, start[1:] + direction[1] / 2 + dy
        title_mark = Texts(title_x, title_y, [title], normal, inner_texts=tick_labels)
    return [
        Lines(start[0] + np.array([0, direction[0]]), start[1] + np.array([0, direction[1]]), "soft", 1.2),
        Lines(join_polylines(x, x + dx), join_polylines(y, y + dy), "soft"),
        title_mark,
        Texts(x + dx, y + dy, tick_labels, normal, "soft"),
    ]


SCORES_3D = Plot(
    name="3d",
    label="3-D view",
    builder=_build_scores_3d,
    group="scores",
    axis_count=3,
    options=POINT_OPTIONS,
    shows_selection=True,
)
