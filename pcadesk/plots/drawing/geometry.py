"""Hit testing, and outlines around points."""

from collections.abc import Iterable, Sequence

import numpy as np

from pcadesk.core.arrays import Bools, Floats, Ints

HIT_RADIUS = 8  # in pixels
ARROWHEAD_LENGTH = 8  # in pixels
_GRID_SIZE = 128  # the cells along each side of a polygon's bounding box
_HULL_TOLERANCE = 1e-6  # a point this close to an edge, relative to the extent of all, is no vertex


def find_nearest_point(
    xs: Floats, ys: Floats, x: float, y: float, pixel_width: float, pixel_height: float
) -> int | None:
    """Return the index of the point in (`xs`, `ys`) nearest to (`x`, `y`), or None if none is within `HIT_RADIUS`.

    `pixel_width` and `pixel_height` are the size of a pixel in data units.
    """
    candidates = np.flatnonzero((xs >= x - HIT_RADIUS * pixel_width) & (xs <= x + HIT_RADIUS * pixel_width))
    distances = np.nan_to_num(
        np.hypot((xs[candidates] - x) / pixel_width, (ys[candidates] - y) / pixel_height), nan=np.inf
    )
    return int(candidates[distances.argmin()]) if len(candidates) and distances.min() <= HIT_RADIUS else None


def mask_points_in_polygon(polygon: Floats, x: Floats, y: Floats) -> Bools:
    """Return a mask of the points (`x`, `y`) inside `polygon`, of shape (vertices, 2), by the even-odd rule.

    A cell of a grid that no edge touches is inside or outside as a whole, so only the others' points are tested.
    """
    low, high = polygon.min(axis=0), polygon.max(axis=0)
    if (high <= low).any():
        return np.zeros(len(x), bool)
    cell_size, side = (high - low) / _GRID_SIZE, _GRID_SIZE + 3  # with a border for the points outside the box

    def find_cells(values: Floats, axis: int) -> Ints:
        positions = (values - low[axis]) / cell_size[axis] + 1
        return np.fmin(np.fmax(positions, 0, out=positions), side - 1, out=positions).astype(np.int16)  # NaN gives 0

    is_touched = np.zeros((side, side), bool)
    vertices = np.column_stack([find_cells(polygon[:, axis], axis) for axis in (0, 1)])
    for (left, bottom), (right, top) in (
        np.sort([vertices, np.roll(vertices, -1, axis=0)], axis=0).swapaxes(0, 1).tolist()
    ):
        is_touched[left : right + 1, bottom : top + 1] = True
    centres = low[:, None] + (np.indices((side, side)).reshape(2, -1) - 0.5) * cell_size[:, None]
    cells = find_cells(x, 0) * side + find_cells(y, 1)
    result, tested = _test_crossings(polygon, *centres).take(cells), np.flatnonzero(is_touched.take(cells))
    result[tested] = _test_crossings(polygon, x[tested], y[tested])
    return result


def _test_crossings(polygon: Floats, x: Floats, y: Floats) -> Bools:
    """Apply the even-odd rule. The points are sorted into 256 horizontal strips, so that each meets few edges."""
    (left, bottom), (right, top) = polygon.min(axis=0), polygon.max(axis=0)
    result = np.zeros(len(x), bool)
    candidates = np.flatnonzero((x >= left) & (x <= right) & (y >= bottom) & (y <= top))
    y = y[candidates]
    strips = ((y - bottom) * (255 / (top - bottom))).astype(np.uint8)
    order = np.argsort(strips, kind="stable")
    candidates, y = candidates[order], y[order]
    x, starts = x[candidates], np.concatenate([[0], np.bincount(strips, minlength=256).cumsum()])
    has_odd_crossings = np.zeros(len(candidates), bool)
    for (x0, y0), (x1, y1) in zip(polygon.tolist(), np.roll(polygon, -1, axis=0).tolist(), strict=True):
        if y0 != y1:
            first, last = sorted(int((end - bottom) * (255 / (top - bottom))) for end in (y0, y1))
            strip_slice = slice(starts[first], starts[last + 1])
            has_odd_crossings[strip_slice] ^= ((y[strip_slice] < y0) != (y[strip_slice] < y1)) & (
                x[strip_slice] < x0 + (y[strip_slice] - y0) * ((x1 - x0) / (y1 - y0))
            )
    result[candidates[has_odd_crossings]] = True
    return result


def compute_ellipse(centre: Floats, covariance: Floats, radius: float) -> Floats:
    """Return the outline at Mahalanobis distance `radius` from `centre`, as x and y of shape (2, 121)."""
    values, vectors = np.linalg.eigh(covariance)
    angles = np.linspace(0, 2 * np.pi, 121)
    return centre[:, None] + radius * (vectors * np.sqrt(np.maximum(values, 0))) @ [np.cos(angles), np.sin(angles)]


def compute_convex_hull(x: Floats, y: Floats) -> Floats:
    """Return the closed convex hull of the points, as x and y of shape (2, vertices), by Quickhull."""
    points = (x - x.min()) / (np.ptp(x) or 1) + 1j * (y - y.min()) / (np.ptp(y) or 1)

    def find_vertices(start: int, end: int, candidates: Ints) -> list[int]:
        """Return the vertices among `candidates` that lie to the right of the edge from `start` to `end`, in order."""
        edge = points[end] - points[start]
        areas = ((points[candidates] - points[start]).conjugate() * edge).imag
        if not (is_outside := areas > _HULL_TOLERANCE * abs(edge)).any():
            return []
        apex, outside = int(candidates[areas.argmax()]), candidates[is_outside]
        return [*find_vertices(start, apex, outside), apex, *find_vertices(apex, end, outside)]

    left, right, indices = int(points.argmin()), int(points.argmax()), np.arange(len(points))
    vertices = [left, *find_vertices(left, right, indices), right, *find_vertices(right, left, indices), left]
    return np.array([x[vertices], y[vertices]])


def compute_arrowheads(x: Floats, y: Floats, length: float) -> Floats:
    """Return a triangle of `length` in the middle of each segment that is twice as long, in the shape (heads, 3, 2)."""
    points = x + 1j * y
    is_long = np.abs(steps := np.diff(points)) >= 2 * length
    middles, directions = points[:-1][is_long] + steps[is_long] / 2, steps[is_long] / np.abs(steps[is_long])
    corners = middles[:, None] + length * directions[:, None] * np.array([0.5, -0.5 + 0.38j, -0.5 - 0.38j])
    return np.stack([corners.real, corners.imag], axis=-1)


def join_polylines(*vertices: Floats | float) -> Floats:
    """Join one coordinate of several polylines into an array, with NaN after each polyline.

    The i-th of `vertices` holds the i-th vertex of every polyline, or one value for all.
    """
    return np.column_stack(np.broadcast_arrays(*vertices, np.nan)).ravel()


def list_uncovered_intervals(intervals: Iterable[Sequence[float]], ends: Sequence[float]) -> list[tuple[float, float]]:
    """Return the parts of the interval `ends` that lie outside all `intervals`. Each may be in either direction."""
    (start, stop), uncovered = sorted(ends), []
    for low, high in [*sorted(map(sorted, intervals)), [stop, stop]]:
        if low > start:
            uncovered.append((start, low))
        start = max(start, high)
    return uncovered
