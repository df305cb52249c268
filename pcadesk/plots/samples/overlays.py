"""The overlays of the score plot: ellipses, convex hulls, spiders, paths and centroids."""

from collections.abc import Iterator
from copy import replace
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcadesk.core.arrays import Bools, Floats, Ints, sample_indices
from pcadesk.core.formatting import format_count
from pcadesk.core.linalg.limits import compute_ellipse_radius
from pcadesk.plots.drawing import geometry
from pcadesk.plots.drawing.spec import Hit, Lines, PlotSpec, Points, combine_hit_tests
from pcadesk.plots.scene import Scene, format_value
from pcadesk.plots.settings.display import ELLIPSES
from pcadesk.plots.styling import Styling

MIN_ELLIPSE_GROUP_SIZE = 6
MAX_SPOKE_COUNT = 2000
_CENTROID_SHAPE = 7  # an index into SHAPES


@dataclass(frozen=True, eq=False)
class Overlays:
    """The overlays of the rows at `x` and `y`. They use the fitted, visible rows, and extend `styling.caption_parts`.

    The groups are those of the colouring. If it has none, all rows are one group, which gets no ellipse.
    """

    scene: Scene
    styling: Styling
    x: Floats
    y: Floats

    @property
    def _group_count(self) -> int:
        return len(self.styling.colour_groups.names) if self.styling.colour_groups else 1

    @cached_property
    def _is_drawn(self) -> Bools:
        is_fitted, hidden_rows = self.scene.analysis.preprocessed.fitted_mask, self.scene.hidden_rows
        return is_fitted if hidden_rows is None else is_fitted & ~hidden_rows

    @cached_property
    def _codes(self) -> Ints:
        """Each row's group. Rows that are ungrouped or not drawn are in an extra bin, `_group_count`."""
        groups = self.styling.colour_groups
        if groups and not groups.sizes[0] and self._is_drawn.all():
            return groups.codes
        codes = groups.codes if groups else 0
        return np.where(self._is_drawn & (codes >= 0), codes, self._group_count)

    @cached_property
    def _sizes(self) -> Ints:
        return np.bincount(self._codes, minlength=self._group_count)[: self._group_count]

    @cached_property
    def _centroids(self) -> Floats:
        """The mean of each group, of shape (2, groups)."""
        return np.array([self._compute_means(self.x), self._compute_means(self.y)])

    @cached_property
    def _group_rows(self) -> list[Ints]:
        return np.split(np.argsort(self._codes.astype(np.int16), kind="stable"), self._sizes.cumsum())

    def _compute_means(self, values: Floats) -> Floats:
        return np.bincount(self._codes, values, self._group_count)[: self._group_count] / np.maximum(self._sizes, 1)

    def _get_colour(self, code: int) -> str:
        return self.styling.palette[code] if self.styling.colour_groups or len(self.styling.palette) == 1 else "soft"

    def _build_outline(self, code: int, outline: Floats) -> Lines:
        """With many groups each fill is fainter, since overlapping fills add up to grey."""
        opacity = min(0.05, 0.15 / np.count_nonzero(self._sizes))
        return Lines(outline[0], outline[1], self._get_colour(code), 1.2, fill_opacity=float(opacity))

    def build_lines(self) -> list[Lines]:
        """Return the overlays that lie behind the points."""
        kinds = self.scene.display.overlays.kinds
        lines = [*self._iter_ellipses(), *self._iter_hulls()]
        if "spiders" in kinds:
            lines += self._iter_spiders()
        if "paths" in kinds:
            from pcadesk.plots.samples.paths import build_paths

            lines += build_paths(self.scene, self.styling, self.x, self.y, self._is_drawn)
        if "centroids" in kinds and self._sizes.any():
            subject = "crosses mark the group centroids" if self.styling.colour_groups else "a cross marks the centroid"
            self.styling.caption_parts.append(subject)
        return lines

    @property
    def _has_ellipses(self) -> bool:
        return bool(self.styling.colour_groups) and self.scene.display.ellipses != "none"

    def _iter_ellipses(self) -> Iterator[Lines]:
        if not self._has_ellipses or not len(codes := np.flatnonzero(self._sizes >= MIN_ELLIPSE_GROUP_SIZE)):
            return
        kind, limits, centroids = self.scene.display.ellipses, self.scene.analysis.settings.limits, self._centroids
        xx, xy, yy = map(self._compute_means, (self.x * self.x, self.x * self.y, self.y * self.y))
        covariances = np.array([[xx, xy], [xy, yy]]) - centroids * centroids[:, None]
        for code, size in zip(codes.tolist(), self._sizes[codes].tolist(), strict=True):
            radius = compute_ellipse_radius(size, limits.level, is_for_mean=kind == "mean")
            covariance = covariances[..., code] * size / (size - 1)
            yield self._build_outline(code, geometry.compute_ellipse(centroids[:, code], covariance, radius))
        self.styling.caption_parts.append(ELLIPSES[kind].phrase.format(limits.confidence))

    def _iter_hulls(self) -> Iterator[Lines]:
        """Yield the hull of every group if hulls are requested, and otherwise of those too small for their ellipse."""
        is_requested = "hulls" in self.scene.display.overlays.kinds
        if not is_requested and not self._has_ellipses:
            return
        codes = np.flatnonzero((self._sizes > 1) & (is_requested | (self._sizes < MIN_ELLIPSE_GROUP_SIZE))).tolist()
        for code in codes:
            rows = self._group_rows[code]
            yield self._build_outline(code, geometry.compute_convex_hull(self.x[rows], self.y[rows]))
        if codes:
            requested = "polygons are convex hulls" if self.styling.colour_groups else "the polygon is the convex hull"
            fallback = f"groups of under {MIN_ELLIPSE_GROUP_SIZE} samples have convex hulls"
            self.styling.caption_parts.append(requested if is_requested else fallback)

    def _iter_spiders(self) -> Iterator[Lines]:
        grouped_rows = np.flatnonzero(self._codes < self._group_count)
        sampled_rows = sample_indices(grouped_rows, MAX_SPOKE_COUNT)
        for code in np.unique(self._codes[sampled_rows]).tolist():
            rows, (centre_x, centre_y) = sampled_rows[self._codes[sampled_rows] == code], self._centroids[:, code]
            x, y = geometry.join_polylines(centre_x, self.x[rows]), geometry.join_polylines(centre_y, self.y[rows])
            yield Lines(x, y, self._get_colour(code), 0.8, opacity=0.6 if len(sampled_rows) < 100 else 0.35)
        if len(sampled_rows):
            is_complete = len(sampled_rows) == len(grouped_rows)
            subject = "the samples" if is_complete else f"a random {len(sampled_rows):,} samples"
            target = "their group's centroid" if self.styling.colour_groups else "the centroid"
            self.styling.caption_parts.append(f"lines join {subject} to {target}")

    def add_centroids(self, spec: PlotSpec, value_names: list[str]) -> PlotSpec:
        """Return `spec` with the centroids above its marks, if they are requested. `value_names` name x and y."""
        if "centroids" not in self.scene.display.overlays.kinds or not len(codes := np.flatnonzero(self._sizes)):
            return spec
        (x, y), sizes, groups = self._centroids[:, codes], self._sizes[codes], self.styling.colour_groups
        names = self.scene.format_group_names(groups.names) if groups else ["All samples"]

        def find_hit(*pointer: float) -> Hit | None:
            if (index := geometry.find_nearest_point(x, y, *pointer)) is None:
                return None
            position = x[index], y[index]
            values = (f"{name} {format_value(value)}" for name, value in zip(value_names, position, strict=False))
            lines = [names[codes[index]], f"Centroid of {format_count(int(sizes[index]), 'sample')}", "  ".join(values)]
            return Hit(lines, position=position, get_row_mask=lambda: self._codes == codes[index])

        palette = [self._get_colour(code) for code in codes]
        is_outlined = np.ones(len(codes), bool)  # as selected points are, which sets them off from the samples
        points = Points(x, y, palette, np.arange(len(codes)), _CENTROID_SHAPE, 16.0, selected=is_outlined)
        halos = Points(x, y, ["base"], shapes=_CENTROID_SHAPE, sizes=23.0, opacity=1)
        return replace(spec, marks=[*spec.marks, halos, points], hit_test=combine_hit_tests(find_hit, spec.hit_test))
