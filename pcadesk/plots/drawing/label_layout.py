"""Layout of labels beside their anchors, inside the plot and without overlap. Units are pixels, with y downwards.

An automatic label is either clearly nearer to its anchor than to any other point or arrow, or has a leader that
crosses no other label. One that can have neither is omitted, unless it is pinned.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pcadesk.core.arrays import Floats
from pcadesk.plots.drawing.boxes import mask_overlapping_boxes
from pcadesk.plots.drawing.label_assignment import OMITTED, assign_candidates
from pcadesk.plots.drawing.label_candidates import DISTANCES, Candidates, LayoutContext, find_leader_ends
from pcadesk.plots.drawing.label_text import (
    MAX_LINE_FRACTION,
    MeasureText,
    force_label_width,
    measure_longest_line,
    wrap_label,
)
from pcadesk.plots.drawing.pins import LabelKey, Offset, Pin
from pcadesk.plots.drawing.spec import Arrows, Labels, Mark, Points, Texts

MAX_LABEL_COUNT = 100  # of the automatic labels of each mark
_MAX_SPARSE_LABEL_COUNT = 30  # more labels of points stay near their anchors
_MAX_REPAIR_WORK = 2400  # the number of repair steps times the number of labels
_DENSE_SAMPLE_SIZE = 300
_WRAPPING_COST = 1
_PADDING = 0.12  # in text heights: beside the text in its box, and between a box and other boxes or leaders
_DEFAULT_OFFSET = (2.0, 2.0)
_NO_LEADER = (np.nan,) * 4

Box = tuple[float, float, float, float]  # left, top, right, bottom
ToPixels = Callable[[Floats, Floats], tuple[Floats, Floats]]


class PositionedLabel(NamedTuple):
    text: str
    colour: str
    box: Box
    leader: tuple[float, float, float, float] | None = None  # x0, y0, x1, y1 of a line from the anchor, if needed
    source: LabelSource | None = None  # None for `Texts`

    @property
    def is_italic(self) -> bool:
        return self.source is not None and self.source.is_italic

    @property
    def has_leader_outline(self) -> bool:
        """An outline makes a leader visible over dense points, but would hide parts of arrows."""
        return bool(self.leader and self.source and not self.source.mark.is_outward)

    @property
    def has_anchor_dot(self) -> bool:
        """Whether the leader starts with a dot, which singles out a pinned point in a cloud."""
        return bool(self.has_leader_outline and self.source and self.source.pin)


class LabelSource(NamedTuple):
    """One label of a `Labels` mark, before it is positioned. The arrays have shape (2, 1)."""

    mark: Labels
    anchor_index: int
    pin: Pin | None
    text: str
    anchor: Floats
    half_size: Floats
    outward_signs: Floats  # on each axis, the direction from the origin to the anchor
    text_height: float
    wrapped: LabelSource | None = None  # an alternative in two lines, if the text is long

    @property
    def key(self) -> LabelKey | None:
        return LabelKey(self.mark.kind, self.mark.key_names[self.anchor_index]) if self.mark.kind else None

    @property
    def offset(self) -> Offset | None:
        return self.pin.offsets.get(self.mark.view_name) if self.pin else None

    @property
    def is_italic(self) -> bool:
        if self.pin and self.pin.is_italic is not None:
            return self.pin.is_italic
        return self.mark.settings.is_italic(self.mark.kind)

    def compute_centre(self, offset: Offset) -> Floats:
        steps = np.reshape(offset, (2, 1)) * self.outward_signs
        inner_steps = np.clip(steps, -1, 1)
        return self.anchor + inner_steps * self.half_size + (steps - inner_steps) * self.text_height

    def compute_offset(self, box: Box) -> Offset:
        """The inverse of `compute_centre`, for the centre of `box`."""
        shift = np.reshape(box, (2, 2, 1)).mean(axis=0) - self.anchor
        inner_shift = np.clip(shift, -self.half_size, self.half_size)
        steps = inner_shift / self.half_size + (shift - inner_shift) / self.text_height
        x, y = (steps * self.outward_signs).round(3).ravel().tolist()
        return x, y

    def build_label(self, box: Floats, leader: Floats | None = None) -> PositionedLabel:
        """Return the label in `box`. `leader` is NaN for no leader, and by default a line from the anchor."""
        if leader is None:
            leader = np.vstack([self.anchor, find_leader_ends(self.anchor, np.reshape(box, (4, 1)))])
        ends = None if np.isnan(leader).any() else tuple(leader.ravel().tolist())
        return PositionedLabel(self.text, self.mark.colour, tuple(box.ravel().tolist()), ends, self)


def position_labels(
    marks: Sequence[Mark],
    to_pixels: ToPixels,
    size: tuple[float, float],
    measure_text: MeasureText,
    text_height: float,
    obstacles: Sequence[Box] = (),
) -> list[PositionedLabel]:
    """Position the `Texts` and `Labels` among `marks`, whose anchors are in view, off `obstacles`.

    `to_pixels` converts data coordinates, `size` is the plot's width and height, and `measure_text` returns the width
    of one line of text.
    """
    labels = [PositionedLabel("", "", box) for box in obstacles]
    for texts in (mark for mark in marks if isinstance(mark, Texts)):
        anchors = np.column_stack(to_pixels(texts.x, texts.y))
        for label in _position_texts(texts, anchors, size, measure_text, text_height):
            if not mask_overlapping_boxes(np.array(label.box), _stack_boxes(labels)).any():
                labels.append(label)
    sources = [
        source
        for mark in marks
        if isinstance(mark, Labels)
        for source in _list_sources(mark, to_pixels, size, measure_text, text_height)
    ]
    if sources:
        context = _build_context(marks, sources, to_pixels, size)
        labels = _add_pinned_labels(context, [source for source in sources if source.pin], labels)
        for is_outward in (True, False):
            group = [source for source in sources if not source.pin and source.mark.is_outward == is_outward]
            _assign_boxes(context, group, labels)
    return labels[len(obstacles) :]


def _stack_boxes(labels: Sequence[PositionedLabel]) -> Floats:
    return np.reshape([label.box for label in labels], (-1, 4)).T


def _list_sources(
    mark: Labels, to_pixels: ToPixels, size: tuple[float, float], measure_text: MeasureText, text_height: float
) -> Iterator[LabelSource]:
    """Yield the labels of `mark` whose anchors are in view: all pinned ones, and the first MAX_LABEL_COUNT others."""
    (x, y), origin = to_pixels(mark.x, mark.y), np.array(to_pixels(np.zeros(1), np.zeros(1)))
    indices = np.flatnonzero((x >= 0) & (x <= size[0]) & (y >= 0) & (y <= size[1]))
    pins = mark.settings.get_pins(mark.kind)
    pins_by_index = {index: pins[name] for index, name in enumerate(mark.key_names if pins else ()) if name in pins}
    is_pinned = np.isin(indices, list(pins_by_index))
    indices = np.concatenate([indices[is_pinned], indices[~is_pinned][:MAX_LABEL_COUNT]])
    padding = _PADDING * text_height

    def measure_half_size(text: str) -> Floats:
        half_width = measure_longest_line(text, measure_text) / 2 + padding
        return np.array([[half_width], [(1 + text.count("\n")) * text_height / 2]])

    texts = mark.get_texts(indices)
    is_crowded = mark.short_texts and any(measure_text(text) > MAX_LINE_FRACTION * size[0] for text in texts)
    for index, text in zip(indices.tolist(), texts, strict=True):
        if pin := pins_by_index.get(index):
            text = force_label_width(pin.text or text, size[0] - 2 * padding, measure_text)
        elif is_crowded:
            text = mark.short_texts[index]
        anchor = np.array([[x[index]], [y[index]]])
        signs = np.where(anchor < origin, -1, 1)
        source = LabelSource(mark, index, pin, text, anchor, measure_half_size(text), signs, text_height)
        if mark.is_outward and (lines := wrap_label(text, MAX_LINE_FRACTION * size[0], measure_text)) != text:
            source = source._replace(wrapped=source._replace(text=lines, half_size=measure_half_size(lines)))
        yield source


def _build_context(
    marks: Sequence[Mark], sources: Sequence[LabelSource], to_pixels: ToPixels, size: tuple[float, float]
) -> LayoutContext:
    origin, points, tips = np.array(to_pixels(np.zeros(1), np.zeros(1))), [np.empty((2, 0))], [np.empty((2, 0))]
    for mark in marks:
        if isinstance(mark, Arrows):
            tips.append(np.array(to_pixels(mark.x, mark.y)))
        elif isinstance(mark, Points):
            step = len(mark.x) // _DENSE_SAMPLE_SIZE if mark.is_dense else 1
            points.append(np.array(to_pixels(mark.x[::step], mark.y[::step])))
    ends = np.hstack(tips)
    return LayoutContext(
        np.reshape(size, (2, 1)),
        sources[0].text_height,
        origin,
        np.hstack([source.anchor for source in sources]),
        np.vstack([np.broadcast_to(origin, ends.shape), ends]),
        np.hstack(points),
        any(isinstance(mark, Points) and mark.is_dense for mark in marks),
    )


def _add_pinned_labels(
    context: LayoutContext, sources: Sequence[LabelSource], fixed_labels: Sequence[PositionedLabel]
) -> list[PositionedLabel]:
    """Return `fixed_labels` and all of `sources`. Dragged labels come first, and move only to avoid an overlap."""
    labels = list(fixed_labels)
    _append_nearest(context, [source for source in sources if source.offset], labels)
    automatic = [source for source in sources if not source.offset]
    omitted = _assign_boxes(context, automatic[:MAX_LABEL_COUNT], labels)  # its memory is quadratic in the labels
    _append_nearest(context, [*omitted, *automatic[MAX_LABEL_COUNT:]], labels)
    boxes = _stack_boxes(labels)
    if np.tril(mask_overlapping_boxes(boxes[..., None], boxes), -1)[len(fixed_labels) :].any():
        labels = list(fixed_labels)  # the free space was fragmented, so give it to the largest labels first
        _append_nearest(context, sorted(sources, key=lambda source: -source.half_size.prod()), labels)
    return labels


def _append_nearest(context: LayoutContext, sources: Sequence[LabelSource], labels: list[PositionedLabel]) -> None:
    """Append each of `sources` to `labels`, in the free box that is nearest to its offset."""
    for source in sources:
        centre = source.compute_centre(source.offset or _DEFAULT_OFFSET)
        box = context.find_free_box(centre, source.half_size, _stack_boxes(labels))
        labels.append(source.build_label(box, context.build_leaders(source.anchor, box)))


def _assign_boxes(
    context: LayoutContext, sources: Sequence[LabelSource], labels: list[PositionedLabel]
) -> list[LabelSource]:
    """Append to `labels` those of `sources` for which there is room, and return the others."""
    if not sources:
        return []
    is_sparse = len(sources) <= _MAX_SPARSE_LABEL_COUNT
    distances = DISTANCES if is_sparse or sources[0].pin or sources[0].mark.is_outward else DISTANCES[:2]
    has_alternatives = any(source.wrapped for source in sources)

    def build_candidates(source: LabelSource) -> Candidates:
        """With `has_alternatives`, the second half of the candidates is for the wrapped text."""
        first = context.build_candidates(source.anchor, source.half_size, source.mark.is_outward, distances)
        if not has_alternatives:
            return first
        second = first
        if wrapped := source.wrapped:
            second = context.build_candidates(source.anchor, wrapped.half_size, source.mark.is_outward, distances)
        second = second._replace(costs=second.costs + (_WRAPPING_COST if wrapped else np.inf))
        return Candidates(*map(np.hstack, zip(first, second, strict=True)))

    candidates = list(map(build_candidates, sources))
    leaders = np.reshape([label.leader or _NO_LEADER for label in labels], (-1, 4)).T
    repair_count = min(_MAX_REPAIR_WORK // len(sources), 15 * len(sources)) if is_sparse else 0
    choices = assign_candidates(candidates, _stack_boxes(labels), leaders, _PADDING * context.text_height, repair_count)
    for source, item, choice in zip(sources, candidates, choices, strict=True):
        if choice != OMITTED:
            variant = source.wrapped if source.wrapped and 2 * choice >= len(item.costs) else source
            labels.append(variant.build_label(item.boxes[:, choice], item.leaders[:, choice]))
    return [source for source, choice in zip(sources, choices, strict=True) if choice == OMITTED]


def _position_texts(
    mark: Texts, anchors: Floats, size: tuple[float, float], measure_text: MeasureText, text_height: float
) -> Iterator[PositionedLabel]:
    """Yield a label for each visible anchor of `mark`, offset in `mark.direction`."""
    direction = mark.direction * (1, -1)
    clearance = max((np.abs(direction) @ (measure_text(text) + 4, text_height) for text in mark.inner_texts), default=0)
    for anchor, text in zip(anchors, mark.texts, strict=True):
        half_size = np.array([measure_text(text) / 2 + 1, text_height / 2])
        if ((anchor < 0) | (anchor > size)).any():
            continue
        centre = anchor + direction * (clearance + 2 + np.abs(direction) @ half_size)
        left, top = np.clip(centre, half_size, size - half_size) - half_size
        yield PositionedLabel(text, mark.colour, (left, top, left + 2 * half_size[0], top + text_height))
