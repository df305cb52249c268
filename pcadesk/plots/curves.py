"""Curves along the variables, which break where the axis has a gap."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pcadesk.core.arrays import Floats, Ints
from pcadesk.core.data.table import Column
from pcadesk.core.preprocessing.segments import list_segments
from pcadesk.plots.drawing.spec import Lines

MAX_CURVE_VERTEX_COUNT = 1000
_MIN_GAP_RATIO = 10  # of a step in x to the longer of its two neighbours


@dataclass(frozen=True, eq=False)
class CurveLayout:
    order: Ints  # the indices of the variables, by ascending x
    x: Floats  # ascending
    segments: list[slice]  # of `x`
    step: float  # the typical distance between adjacent columns of the table

    @classmethod
    def from_variables(cls, variables: Sequence[Column], coordinates: Floats | None) -> CurveLayout:
        """A segment ends where columns of the table are omitted, or `coordinates` jump. Without them there is one."""
        if coordinates is None:
            return cls(order := np.arange(len(variables)), order.astype(float), [slice(None)], 1)
        order = np.argsort(coordinates, kind="stable")
        steps, index_steps = np.diff(coordinates[order]), np.diff(np.array([item.index for item in variables])[order])
        if len(steps) < 2:
            return cls(order, coordinates[order], [slice(None)], 1)
        padded = np.pad(steps, 1, "reflect")
        is_gap = steps > _MIN_GAP_RATIO * np.maximum(padded[:-2], padded[2:])
        if abs(np.sign(index_steps).sum()) == len(steps):  # the table's columns are sorted by their coordinates
            is_gap |= np.abs(index_steps) > np.abs(index_steps).min()
        segments = list_segments((np.flatnonzero(is_gap) + 1).tolist(), len(order))
        return cls(order, coordinates[order], segments, float(np.median(steps / np.abs(index_steps))))

    def find_nearest_index(self, x: float) -> int:
        """Return the index in `self.x` of the point nearest to `x`."""
        return int(np.abs(self.x - x).argmin())

    def join_segments(self, curves: Floats, is_decimated: bool = False) -> tuple[Floats, Floats]:
        """Return the vertices x (m,) and y (n, m) of `curves` (n, variables), with NaN after each segment.

        A segment of one point becomes a dash, which is visible.
        """
        curves, x_parts, y_parts = curves[:, self.order], list[Floats](), list[Floats]()
        for segment in self.segments:
            x, y = self.x[segment], curves[:, segment]
            if len(x) == 1:
                x, y = x + np.array([-0.5, 0.5]) * self.step, y[:, [0, 0]]
            elif is_decimated:
                x, y = decimate_curves(x, y, max(MAX_CURVE_VERTEX_COUNT * len(x) // len(self.x), 4))
            x_parts += x, np.full(1, np.nan)
            y_parts += y, np.full((len(curves), 1), np.nan)
        return np.concatenate(x_parts), np.hstack(y_parts)

    def build_curve(self, values: Floats, colour: str) -> Lines:
        """`values` has shape (variables,)."""
        x, y = self.join_segments(values[None])
        return Lines(x[:-1], y[0, :-1], colour, 1.5 if len(x) < 1500 else 1)

    def build_band(self, bounds: Floats, colour: str) -> Lines:
        """Fill the area between `bounds` (2, variables). Across a gap both edges follow y = 0, and enclose nothing."""
        x, y = self.join_segments(bounds)
        gaps = np.flatnonzero(np.isnan(x[:-1]))
        x[gaps] = x[gaps - 1]
        x, y = np.insert(x, gaps + 1, x[gaps + 1])[:-1], np.nan_to_num(np.insert(y, gaps + 1, 0, axis=1)[:, :-1])
        return Lines(np.append(x, x[::-1]), np.append(y[0], y[1, ::-1]), colour, opacity=0, fill_opacity=0.25)


def decimate_curves(x: Floats, curves: Floats, max_count: int = MAX_CURVE_VERTEX_COUNT) -> tuple[Floats, Floats]:
    """Reduce `curves`, of shape (n, len(x)), to the minimum and maximum of each bin of `x`, which keeps every spike."""
    if len(x) <= max_count:
        return x, curves
    starts: Ints = np.linspace(0, len(x), max_count // 2, endpoint=False).astype(np.intp)
    extremes = np.stack([extreme.reduceat(curves, starts, axis=1) for extreme in (np.fmin, np.fmax)], axis=2)
    return np.repeat(x[starts], 2), extremes.reshape(len(curves), 2 * len(starts))
