"""The layout of an axis: its line, ticks, labels and title. Text is thinned, wrapped or rotated, and never shrunk."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from pcadesk.export.figures.blocks import Block, Element, Segment, TextLine
from pcadesk.export.figures.font_metrics import ELLIPSIS, Font
from pcadesk.plots.drawing.named_rows import MAX_LINE_COUNT
from pcadesk.plots.drawing.spec import Axis
from pcadesk.plots.drawing.ticks import MAX_NAMED_CATEGORY_COUNT, build_ticks, prune_ticks

_TICK_LENGTH = 2.5
_TITLE_GAP = 2.0

_Labels = list[tuple[float, list[str]]]  # the data coordinate and the lines of each label


class AxisLayout(NamedTuple):
    block: Block = Block()  # its origin is the left or top end of the axis line
    depth: float = 0  # outwards from the line
    overhangs: tuple[float, float] = (0, 0)  # of the labels, before the line's start and beyond its end
    warning: str = ""


def layout_axis(
    axis: Axis, length: float, max_depth: float, font: Font, is_vertical: bool, has_line: bool = True
) -> AxisLayout:
    """Lay out `axis` on the left of a plot or below it. Category labels and titles are fitted to `max_depth`."""
    if axis.is_hidden:
        return AxisLayout()
    scale, warning, is_across, has_ticks = length / (axis.high - axis.low), "", is_vertical, has_line
    titles = [((axis.low + axis.high) / 2, axis.title, length)]
    if axis.ticks:
        labels = _select_fixed_labels(axis, scale, font, is_vertical)
        titles = [
            (index, title, 2 * scale * min(0.48, index - axis.low, axis.high - index))
            for index, title in enumerate(axis.categories or ())
            if axis.low < index < axis.high
        ]
    elif axis.categories is None:
        labels = _select_numeric_labels(axis, scale, font, is_vertical)
    else:
        max_label_width = max(max_depth - bool(axis.title) * font.line_height, 2 * font.size)
        labels, is_across, step = _select_category_labels(axis, scale, max_label_width, font, is_vertical)
        has_ticks |= step > 1
        if step > 1 and labels and len(axis.categories) <= MAX_NAMED_CATEGORY_COUNT:
            warning = f"An axis has room for only one name in {step}."
        elif any(ELLIPSIS in lines[-1] and ELLIPSIS not in axis.categories[int(index)] for index, lines in labels):
            warning = "Names on an axis are shortened."
    children: list[tuple[float, float, Element]] = []
    overhangs = [0.0, 0.0]

    def add_element(element: Element, position: float, depth: float, shift: float = 0) -> float:
        """Add `element` at the data coordinate `position`, moved by `shift`. Return its offset along the axis."""
        offset = (position - axis.low) * scale
        offset = (length - offset if axis.is_inverted != is_vertical else offset) + shift
        children.append((-depth, offset, element) if is_vertical else (offset, depth, element))
        return offset

    if has_line:
        children.append((0, 0, Segment(0, length) if is_vertical else Segment(length, 0)))
    depth = label_start = _TICK_LENGTH * has_ticks + 2
    for position, lines in labels:
        if has_ticks:
            add_element(Segment(-_TICK_LENGTH, 0) if is_vertical else Segment(0, _TICK_LENGTH), position, 0)
        for index, line in enumerate(lines):
            if is_across:
                shift = (index - (len(lines) - 1) / 2) * font.measure_line_spacing("".join(lines))
                offset = add_element(TextLine(line, font, "right", not is_vertical), position, label_start, shift)
                half_extent, depth = font.line_height / 2, max(depth, label_start + font.measure_text(line))
            else:
                centre = label_start + (index + 0.5) * font.line_height
                offset = add_element(TextLine(line, font, "center"), position, centre)
                half_extent, depth = font.measure_text(line) / 2, max(depth, centre + font.line_height / 2)
            overhangs = [max(overhangs[0], half_extent - offset), max(overhangs[1], offset + half_extent - length)]
    title_start = depth + _TITLE_GAP
    max_line_count = min(max(int((max_depth - depth) / font.line_height), 1), MAX_LINE_COUNT)
    for position, title, max_width in titles:
        text = title if font.measure_longest_word(title) <= max_width else title.partition(" (")[0]
        lines = font.wrap_text(text, max_width, max_line_count)
        if text != title or (lines and ELLIPSIS in lines[-1] and ELLIPSIS not in title):
            warning = warning or "An axis title is shortened."
        for index, line in enumerate(reversed(lines) if is_vertical else lines):
            centre = title_start + (index + 0.5) * font.line_height
            add_element(TextLine(line, font, "center", is_vertical), position, centre)
            depth = max(depth, centre + font.line_height / 2)
    return AxisLayout(Block(children=children, role="axis"), depth, (overhangs[0], overhangs[1]), warning)


def _measure_spacing(texts: Sequence[str], font: Font, is_vertical: bool) -> float:
    """Return the least distance between the centres of adjacent labels among `texts`."""
    return font.line_height if is_vertical else max(map(font.measure_text, texts), default=0) + font.size / 2


def _select_numeric_labels(axis: Axis, scale: float, font: Font, is_vertical: bool) -> _Labels:
    low, high = max(axis.low, -axis.max_tick_magnitude), min(axis.high, axis.max_tick_magnitude)
    if low >= high:
        return []
    build_labels = partial(build_ticks, low, high, is_integer=axis.is_integer)
    return select_legible_labels(build_labels, high - low, scale * (high - low), font, is_vertical)


def select_legible_labels(
    build_labels: Callable[[int], dict[float, str]], span: float, length: float, font: Font, is_vertical: bool
) -> _Labels:
    """Return as many labels as are legible on `length` points, which cover a range of positions of size `span`.

    `build_labels` takes the maximum number of intervals, and returns labels by position.
    """
    scale, pruned = length / span, []
    for interval_count in range(min(max(int(length / (2.5 * font.size)), 4), 8), 1, -1):
        texts = build_labels(interval_count)
        positions = prune_ticks(list(texts), _measure_spacing(list(texts.values()), font, is_vertical) / scale)
        pruned.append([(position, [texts[position]]) for position in positions])
        if len(positions) == len(texts):
            return pruned[-1]
    return max(reversed(pruned), key=len)


def _select_fixed_labels(axis: Axis, scale: float, font: Font, is_vertical: bool) -> _Labels:
    texts = {position: text for position, text in axis.ticks if axis.low <= position <= axis.high}
    spacing = _measure_spacing(list(texts.values()), font, is_vertical)
    return [(position, [texts[position]]) for position in prune_ticks(list(texts), spacing / scale)]


def _select_category_labels(
    axis: Axis, scale: float, max_width: float, font: Font, is_vertical: bool
) -> tuple[_Labels, bool, int]:
    """Return the labels, whether they run across the axis, and the step between the labelled categories."""
    names = axis.categories or ()
    indices = range(max(math.ceil(axis.low), 0), min(math.floor(axis.high) + 1, len(names)))
    line_spacing = font.measure_line_spacing("".join(names))

    def wrap_names(step: int, width: float, line_count: int) -> _Labels:
        wrapped = ((index, font.wrap_text(names[index], width, line_count)) for index in indices[::step])
        return [(index, lines) for index, lines in wrapped if lines]

    is_scale = len(indices) > MAX_NAMED_CATEGORY_COUNT and scale < line_spacing
    step = math.ceil(line_spacing * (2 if is_scale else 1) / scale)
    if not is_vertical:
        sample = [names[index] for index in indices[::step]]
        width = scale - font.size / 2
        if step == 1 and all(font.measure_longest_word(name) <= width for name in sample):
            labels = wrap_names(1, width, MAX_LINE_COUNT)
            if all(len(lines) < MAX_LINE_COUNT for _, lines in labels):
                return labels, False, 1
        width = _measure_spacing(sample, font, is_vertical=False)
        if width < 2 * font.size or (len(indices) > MAX_NAMED_CATEGORY_COUNT and width < 5 * font.size):
            step = math.ceil(width / scale)
            return wrap_names(step, step * scale - font.size / 4, 1), False, step
    line_count = min(max(int((scale - font.size / 4) / line_spacing), 1), MAX_LINE_COUNT)
    return wrap_names(step, max_width, line_count), True, step
