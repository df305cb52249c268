"""The positions that a label may take, and their costs. Arrays have the layout that `boxes` describes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pcadesk.core.arrays import Bools, Floats
from pcadesk.plots.drawing.boxes import (
    compute_box_distances,
    mask_covered_points,
    mask_crossed_boxes,
    mask_crossing_segments,
    mask_overlapping_boxes,
    pad_boxes,
)

# Lengths in text heights.
DISTANCES = (0.4, 0.85, 1.6, 2.6, 3.8, 5.4, 7.5, 10.5)  # from the anchor to the box
_MIN_DISTANCE, _MAX_DISTANCE_WITHOUT_LEADER, _MIN_LEADER_LENGTH = 0.25, 0.6, 0.7
_CLEARANCE = 0.35  # without a leader, every other point and arrow is this much further from the box than the anchor

_ANGLES = np.radians([-45, 0, -90, 45, 180, -135, 90, 135, -22, 22, -68, 68, -112, 112, -158, 158])  # best first
_OUTWARD_ANGLES = _ANGLES[np.argsort(np.abs(_ANGLES), kind="stable")]  # relative to the direction from the origin
_MAX_SAMPLED_POINT_COUNT = 300
_MAX_EDGE_COUNT = 200  # of the occupied boxes on each axis, with which a free box may be aligned
_EPSILON = 1e-6  # in pixels; positions that differ by less are the same


class Candidates(NamedTuple):
    boxes: Floats  # (4, candidates)
    leaders: Floats  # (4, candidates); NaN for a box that needs none
    costs: Floats  # before other labels are considered; infinite for a box that is not allowed


class LayoutContext(NamedTuple):
    """The plot's size, and the marks that a label should not cover and must not appear to name."""

    size: Floats  # (2, 1)
    text_height: float
    origin: Floats  # (2, 1)
    anchors: Floats  # of all labels
    shafts: Floats  # of the arrows
    points: Floats
    is_dense: bool  # `points` is only a sample, so any label may be near a point

    def build_candidates(
        self, anchor: Floats, half_size: Floats, is_outward: bool, distances: Sequence[float]
    ) -> Candidates:
        """Build boxes around `anchor`, at each of `distances`. `anchor` and `half_size` have shape (2, 1)."""
        height = self.text_height
        angles = np.arctan2(*(anchor - self.origin)[::-1, 0]) + _OUTWARD_ANGLES if is_outward else _ANGLES
        directions = np.tile([np.cos(angles), np.sin(angles)], len(distances))
        radii = np.repeat(distances, len(angles))
        centres = anchor + directions * radii * height + np.clip(1.6 * directions, -1, 1) * half_size
        boxes = self.build_boxes(centres, half_size)
        leaders = self.build_leaders(anchor, boxes)
        gaps, lengths = compute_box_distances(boxes, anchor) / height, np.hypot(*(leaders[2:] - anchor)) / height
        anchors, shafts = self._list_other_marks(anchor)
        points = self.points[:, :: self.points.shape[1] // _MAX_SAMPLED_POINT_COUNT + 1]
        box_column, leader_column = boxes[..., None], leaders[..., None]
        anchor_boxes = pad_boxes(np.vstack([anchors, anchors]), 0.3 * height)
        covered_counts = mask_covered_points(pad_boxes(box_column, 0.2 * height), points).sum(axis=1)
        costs = (
            0.5 * (radii + gaps)
            + np.nan_to_num(0.5 + 0.5 * lengths + 0.1 * lengths**2)
            + np.tile(np.arange(len(angles)), len(distances)) * (0.07 if is_outward else 0.03)
            + 25 * mask_covered_points(box_column, anchors).sum(axis=1)
            + 3 * mask_covered_points(pad_boxes(box_column, 0.5 * height), anchors).any(axis=1)
            + 7 * np.sqrt(mask_crossed_boxes(box_column, self.shafts).sum(axis=1))
            + 0.7 * np.sqrt(covered_counts)
            + 6 * np.sqrt(mask_crossed_boxes(anchor_boxes, leader_column).sum(axis=1))
            + 1.5 * np.sqrt(mask_crossing_segments(leader_column, shafts).sum(axis=1))
        )
        if is_outward:
            costs += 9 * self._count_passed_tips(anchor, find_leader_ends(anchor, boxes))
            costs += 4 * np.minimum(covered_counts, 2)  # bounded, or the labels within a cloud would get long leaders
        is_too_large = (2 * half_size > self.size).any()
        costs[(gaps < _MIN_DISTANCE) | (lengths < _MIN_LEADER_LENGTH) | is_too_large] = np.inf
        return Candidates(boxes, leaders, costs)

    def _count_passed_tips(self, anchor: Floats, ends: Floats) -> Floats:
        """Count, for each of `ends`, the arrow tips near `anchor` that lie between the two as seen from the origin.

        A reader who cannot tell two tips apart assumes that their labels are in the order of the arrows.
        """
        tips = self.shafts[2:, np.hypot(*(self.shafts[2:] - anchor)) < self.text_height]
        own, tips, ends = ([1, 1j] @ (points - self.origin) for points in (anchor, tips, ends))
        return ((tips * own.conj()).imag * (ends[:, None] * tips.conj()).imag > _EPSILON).sum(axis=1)

    def build_boxes(self, centres: Floats, half_size: Floats) -> Floats:
        """Return the boxes at `centres`, moved into the plot."""
        centres = np.clip(centres, half_size, np.maximum(self.size - half_size, half_size))
        return np.vstack([centres - half_size, centres + half_size])

    def find_free_box(self, centre: Floats, half_size: Floats, occupied_boxes: Floats) -> Floats:
        """Return the box nearest to `centre` that overlaps none of `occupied_boxes`, or that at `centre` if none is."""
        box = self.build_boxes(centre, half_size)
        if not mask_overlapping_boxes(box, occupied_boxes).any():
            return box
        # The nearest free box is aligned with `centre` or with an edge of an occupied box, on each axis.
        reach = half_size + _EPSILON
        edges = np.sort(np.hstack([occupied_boxes[:2] - reach, occupied_boxes[2:] + reach]))
        indices = np.linspace(0, edges.shape[1] - 1, min(edges.shape[1], _MAX_EDGE_COUNT)).round().astype(np.intp)
        aligned = self.build_boxes(np.hstack([centre, edges[:, indices]]), half_size)
        # Boxes overlap if they do on both axes, so a matrix product counts the overlaps of each (x, y) pair.
        x_overlaps, y_overlaps = (
            (aligned[:2, :, None] < occupied_boxes[2:, None]) & (occupied_boxes[:2, None] < aligned[2:, :, None])
        ).astype(np.float32)
        x_shifts, y_shifts = aligned[:2] - box[:2]
        distances = np.where(y_overlaps @ x_overlaps.T, np.inf, np.hypot(x_shifts, y_shifts[:, None]))
        y_index, x_index = divmod(int(distances.argmin()), len(distances))  # (0, 0) is the box at `centre`
        return aligned[range(4), [x_index, y_index] * 2][:, None]

    def build_leaders(self, anchor: Floats, boxes: Floats) -> Floats:
        """Return the leader of each of `boxes`, or NaN if it is close to `anchor` and clearly nearest to it."""
        gaps = compute_box_distances(boxes, anchor)
        needs_leader = (gaps > _MAX_DISTANCE_WITHOUT_LEADER * self.text_height) | self.is_dense
        if len(near := np.flatnonzero(~needs_leader)):
            needs_leader[near] = self._mask_ambiguous_boxes(anchor, boxes[:, near], gaps[near])
        leaders = np.vstack([np.broadcast_to(anchor, (2, len(gaps))), find_leader_ends(anchor, boxes)])
        return np.where(needs_leader & (gaps > 0), leaders, np.nan)

    def _mask_ambiguous_boxes(self, anchor: Floats, boxes: Floats, gaps: Floats) -> Bools:
        zones = pad_boxes(boxes, gaps + _CLEARANCE * self.text_height)
        bounds = np.concatenate([zones[:2].min(axis=1), zones[2:].max(axis=1)])
        points = self.points[:, mask_covered_points(bounds, self.points)]
        anchors, shafts = self._list_other_marks(anchor)
        points = np.hstack([anchors, points[:, np.hypot(*(points - anchor)) > _EPSILON]])
        zones = zones[..., None]
        return mask_covered_points(zones, points).any(axis=1) | mask_crossed_boxes(zones, shafts).any(axis=1)

    def _list_other_marks(self, anchor: Floats) -> tuple[Floats, Floats]:
        """Return the anchors that are not at `anchor`, and the shafts that do not end there."""
        return (
            self.anchors[:, np.hypot(*(self.anchors - anchor)) > _EPSILON],
            self.shafts[:, np.hypot(*(self.shafts[2:] - anchor)) > _EPSILON],
        )


def find_leader_ends(anchor: Floats, boxes: Floats) -> Floats:
    """Return where leaders from `anchor` meet `boxes`: away from the corners, which stacked labels share."""
    nearest, half_height = np.clip(anchor, boxes[:2], boxes[2:]), (boxes[3] - boxes[1]) / 2
    x_gap, y_gap = np.abs(nearest - anchor)
    inset = np.minimum(half_height, (boxes[2] - boxes[0]) / 2)
    on_side = nearest[0], boxes[1] + half_height
    on_top_or_bottom = np.clip(nearest[0], boxes[0] + inset, boxes[2] - inset), nearest[1]
    return np.where(x_gap > 0.35 * y_gap, on_side, on_top_or_bottom)
