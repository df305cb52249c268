"""The plots of the "How PCA works" dialog, which projects two of the user's variables onto a line."""

from dataclasses import dataclass

import numpy as np

from pcadesk.core.arrays import Floats, find_top_indices
from pcadesk.core.linalg.lanczos import compute_eigenpairs
from pcadesk.core.messages import InputError
from pcadesk.core.methods.conventions import compute_signs
from pcadesk.plots.drawing.geometry import join_polylines
from pcadesk.plots.drawing.spec import Arrows, Axis, Labels, Lines, Mark, PlotSpec, Points, ReferenceLine
from pcadesk.plots.scene import MAX_NAME_LENGTH, Scene

MAX_POINT_COUNT = 150
MAX_CANDIDATE_COUNT = 100
TARGET_CORRELATION = 0.8  # the points are clearly elongated, but not collinear


@dataclass(frozen=True, eq=False)
class Lesson:
    variable_names: list[str]
    points: Floats  # shape (n, 2), standardised; a sample of the rows of a long table

    @classmethod
    def from_scene(cls, scene: Scene, variable_indices: tuple[int, int]) -> Lesson:
        points = scene.analysis.fit.z.sample_rows(MAX_POINT_COUNT)[:, variable_indices]
        points = (points - points.mean(axis=0)) / np.where(np.ptp(points, axis=0) > 0, points.std(axis=0, ddof=1), 1)
        return cls(scene.format_variable_names(np.array(variable_indices), MAX_NAME_LENGTH), points)

    @property
    def pc1_angle(self) -> float:
        """The angle of PC1, in degrees from 0 to 180."""
        x, y = compute_eigenpairs(np.cov(self.points.T))[1][:, 0]
        return float(np.degrees(np.arctan2(y, x)) % 180)

    def compute_variance_percentage(self, degrees: Floats | float) -> Floats:
        """Return the percentage of the variance along a line at each angle in `degrees`."""
        projections = self.points @ _compute_direction(degrees)
        return 100 * (projections**2).sum(axis=0) / (np.vdot(self.points, self.points) or 1)

    def build_scatter_plot(self, degrees: float) -> PlotSpec:
        """Plot the points, their projections onto the line at `degrees`, and both components."""
        direction = _compute_direction(degrees)
        (x, y), (projected_x, projected_y) = self.points.T, np.outer(direction, self.points @ direction)
        variances, vectors = compute_eigenpairs(np.cov(self.points.T))
        tip_x, tip_y = 2 * vectors * compute_signs(vectors) * np.sqrt(np.maximum(variances, 0))
        axis_limit = 1.1 * max(np.abs(self.points).max(), 2.5)
        line_x, line_y = np.outer(direction, [-3 * axis_limit, 3 * axis_limit])
        marks: list[Mark] = [
            Lines(join_polylines(x, projected_x), join_polylines(y, projected_y), "soft", opacity=0.4),
            Lines(line_x, line_y, "warm", 2),
            Points(x, y, sizes=7),
            Points(projected_x, projected_y, ["warm"], sizes=5),
            Arrows(tip_x, tip_y),
            Points(np.zeros(1), np.zeros(1), ["text"], shapes=4, sizes=13),
            Labels.from_texts(np.append(tip_x, 0), np.append(tip_y, 0), ["PC1", "PC2", "mean"], is_outward=True),
        ]
        x_axis, y_axis = (Axis(f"{name}, standardised", -axis_limit, axis_limit) for name in self.variable_names)
        return PlotSpec("The cloud", x_axis, y_axis, marks, has_equal_aspect=True, view_key=self)

    def build_variance_plot(self, degrees: float) -> PlotSpec:
        """Plot the variance along the line against its angle, with a marker at `degrees`."""
        angles, pc1_angle = np.arange(181.0), np.array([self.pc1_angle])
        marks: list[Mark] = [
            ReferenceLine("x", self.pc1_angle, is_dashed=True),
            Lines(angles, self.compute_variance_percentage(angles), "accent", 2),
            Labels.from_texts(pc1_angle, self.compute_variance_percentage(pc1_angle), ["PC1"]),
            Points(np.array([degrees]), self.compute_variance_percentage(np.array([degrees])), ["warm"], sizes=12),
        ]
        return PlotSpec(
            "Variance on the line", Axis("Angle (degrees)", -4, 184), Axis("Variance on the line (%)", 0, 108), marks
        )


def _compute_direction(degrees: Floats | float) -> Floats:
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def select_variable_pair(scene: Scene) -> tuple[int, int]:
    """Return the indices of the two variables whose absolute correlation is nearest to TARGET_CORRELATION."""
    z = scene.analysis.fit.z
    if z.shape[1] < 2:
        raise InputError("This needs two variables, and the analysis has only one.")
    candidates = np.sort(find_top_indices(z.sds.round(9), MAX_CANDIDATE_COUNT))
    sample = z.sample_rows(MAX_POINT_COUNT)[:, candidates]
    with np.errstate(all="ignore"):
        deviations = np.nan_to_num(np.abs(np.abs(np.corrcoef(sample.T)) - TARGET_CORRELATION), nan=1)
    np.fill_diagonal(deviations, np.inf)
    first, second = np.unravel_index(deviations.argmin(), deviations.shape)
    return int(candidates[first]), int(candidates[second])
