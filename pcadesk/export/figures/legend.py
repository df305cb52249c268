"""The layout of legends and a colour bar within a given width and height, in points."""

import math
from collections.abc import Iterable, Iterator, Sequence
from copy import replace
from itertools import batched, islice, product
from typing import NamedTuple

from pcadesk.export.figures.axes import select_legible_labels
from pcadesk.export.figures.blocks import (
    Block,
    Element,
    Gradient,
    Segment,
    Symbol,
    TextLine,
    build_paragraph,
    stack_blocks,
)
from pcadesk.export.figures.font_metrics import ELLIPSIS, Font
from pcadesk.export.figures.marks import scale_to_points
from pcadesk.plots.drawing.spec import Axis, ColourScale, Legend

_MAX_LINE_COUNT = 3  # of a name
# In em:
_MIN_NAME_WIDTH = 6.0  # below which names are not shortened to gain a column
_COLUMN_SPACING = 0.9
_SECTION_SPACING = 0.3
_BAR_THICKNESS = 0.9
_MAX_BAR_LENGTH = 14.0
_MAX_COLUMN_BAR_WIDTH = 10.0  # of a horizontal bar above a column of entries


class LegendLoss(NamedTuple):
    """What a layout fails to show, in decreasing order of severity."""

    is_scale_omitted: int = 0
    unidentified_count: int = 0  # of the entries that are omitted, or shortened to the same text as another
    elided_length: int = 0  # in characters
    are_sizes_omitted: int = 0
    omitted_count: int = 0


def sum_losses(losses: Sequence[LegendLoss]) -> LegendLoss:
    return LegendLoss(*map(sum, zip(*losses, strict=True)))


class LegendLayout(NamedTuple):
    block: Block = Block()
    loss: LegendLoss = LegendLoss()
    is_wrapped: bool = False  # a name has several lines


def layout_legends(
    legends: Sequence[Legend], scale: ColourScale | None, size: tuple[float, float], font: Font, is_wide: bool
) -> LegendLayout:
    """Lay out `legends` and `scale` within `size`, as low as possible if `is_wide`, and otherwise as one column.

    To fit, names are wrapped into columns, then lose their groups' sizes, then are shortened, and last are omitted.
    """
    (width, height), bar, spacing = size, Block(), _SECTION_SPACING * font.size
    if scale:
        if is_wide or legends:
            bar_width = width if is_wide else min(width, _MAX_COLUMN_BAR_WIDTH * font.size)
            bars = [_layout_horizontal_bar(scale, bar_width, font, line_count) for line_count in (2, 1)]
        else:
            bars = [_layout_vertical_bar(scale, height, font, line_count) for line_count in (2, 1)]
        bar = next((bar for bar in bars if bar.width <= width and bar.height <= height), bar)
    table = _LegendTable(legends, width, height - (bar.height + spacing if bar.children else 0), font, is_wide)
    block, loss, is_wrapped = table.find_best_layout()
    return LegendLayout(
        stack_blocks([bar, block], spacing)._replace(role="legend"),
        loss._replace(is_scale_omitted=bool(scale and not bar.children)),
        is_wrapped,
    )


class _LegendTable:
    """Legends one below another, each as a title and columns of entries."""

    def __init__(self, legends: Sequence[Legend], width: float, height: float, font: Font, is_wide: bool) -> None:
        self.legends, self.width, self.height, self.is_wide = list(legends), width, height, is_wide
        self.font, self.title_font = font, font.to_bold()
        self.longest_count = max((len(legend.entries) for legend in legends), default=0)
        self.max_row_count = int(height / font.line_height)
        self.column_counts = range(1, min(self.longest_count, int(width / (3 * font.size))) + 1)

    def find_best_layout(self) -> LegendLayout:
        """Return the layout with the least loss. Among those, a wide legend has the least height."""

        def select_layout(layouts: Iterable[LegendLayout]) -> LegendLayout:
            return min(layouts, key=lambda layout: (layout.loss, round(layout.block.height) * self.is_wide))

        total_count = sum(len(legend.entries) for legend in self.legends)
        best = LegendLayout(loss=LegendLoss(unidentified_count=total_count, omitted_count=total_count))
        best = select_layout([best, *self._iter_complete_layouts(self.legends)])
        unsized = [_remove_group_sizes(legend) for legend in self.legends]
        if any(best.loss) and unsized != self.legends:
            layouts = self._iter_complete_layouts(unsized)
            best = select_layout(
                [best, *(item._replace(loss=item.loss._replace(are_sizes_omitted=1)) for item in layouts)]
            )
        if best.loss.unidentified_count:
            best = select_layout([best, *self._iter_truncated_layouts(unsized)])
        return best

    def _iter_complete_layouts(self, legends: Sequence[Legend]) -> Iterator[LegendLayout]:
        """Yield, for each column count, the layout that fits with the most lines for each name."""
        for column_count in self.column_counts:
            line_counts = range(_MAX_LINE_COUNT, 0, -1)
            layouts = (self._layout_sections(legends, column_count, count, self.longest_count) for count in line_counts)
            yield from islice(filter(None, layouts), 1)

    def _iter_truncated_layouts(self, legends: Sequence[Legend]) -> Iterator[LegendLayout]:
        """Yield, for each number of leading `legends` and each column count, the layout with the most entries."""
        for legend_count, column_count in product(range(len(legends), 0, -1), self.column_counts):
            row_counts = range(min(math.ceil(self.longest_count / column_count), self.max_row_count), 0, -1)
            limits = (row_count * column_count for row_count in row_counts)
            layouts = (self._layout_sections(legends[:legend_count], column_count, 1, limit) for limit in limits)
            yield from islice(filter(None, layouts), 1)

    def _layout_sections(
        self, legends: Sequence[Legend], column_count: int, max_line_count: int, max_entry_count: int
    ) -> LegendLayout | None:
        """Lay out the first `max_entry_count` entries of each of `legends`. Return None if they do not fit."""
        shown = [Legend(legend.title, legend.entries[:max_entry_count]) for legend in legends]
        if sum(math.ceil(len(legend.entries) / column_count) for legend in shown) > self.max_row_count:
            return None
        sections = [self._layout_section(legend, column_count, max_line_count) for legend in shown]
        if not all(sections):
            return None
        blocks, losses, wrap_flags = map(list, zip(*filter(None, sections), strict=True))
        block = stack_blocks(blocks, _SECTION_SPACING * self.font.size)
        if count := sum(len(legend.entries) for legend in self.legends) - sum(len(legend.entries) for legend in shown):
            notes = [f"and {count} more groups" if count > 1 else "and 1 more group", f"+ {count} more"]
            note = notes[0] if self.font.measure_text(notes[0]) <= self.width else notes[1]
            block = stack_blocks([block, build_paragraph([note], self.font)])
            losses.append(LegendLoss(unidentified_count=count, omitted_count=count))
        is_fitting = block.width <= self.width and block.height <= self.height
        return LegendLayout(block, sum_losses(losses), any(wrap_flags)) if is_fitting else None

    def _layout_section(self, legend: Legend, column_count: int, max_line_count: int) -> LegendLayout | None:
        font, entries, spacing = self.font, legend.entries, _COLUMN_SPACING * self.font.size
        symbol_width = font.size * (1.5 if any(isinstance(entry.shape, str) for entry in entries) else 0.9)
        symbol_width = max(symbol_width, diameter := float(scale_to_points(max(e.size for e in entries), font.size)))
        indent = symbol_width + 0.3 * font.size
        columns = list(batched(entries, math.ceil(len(entries) / column_count), strict=False))
        widths = [max(font.measure_text(entry.text) for entry in column) for column in columns]
        max_width = _compute_width_limit(widths, self.width + spacing - len(columns) * (indent + spacing))
        if max_width < min(max(widths), font.size * (_MIN_NAME_WIDTH if len(columns) > 1 else 2)):
            return None
        names = {entry.text: font.wrap_text(entry.text, max_width, max_line_count) for entry in entries}

        def build_entry(symbol: Symbol) -> Block:
            name = build_paragraph(names[symbol.entry.text] or [""], font)
            padding = max(diameter - font.line_height, 0) / 2
            children = (symbol_width / 2, padding + font.line_height / 2, symbol), (indent, padding, name)
            return Block(indent + name.width, name.height + 2 * padding, children)

        column_blocks = [
            stack_blocks([build_entry(Symbol(entry, symbol_width)) for entry in column]) for column in columns
        ]
        body = stack_blocks(column_blocks, spacing, is_horizontal=True)
        title_lines = self.title_font.wrap_text(legend.title, self.width, min(max_line_count, 2))
        title = build_paragraph(title_lines, self.title_font)
        is_inline = self.is_wide and title.width + spacing + body.width <= self.width
        loss = LegendLoss(
            unidentified_count=len(names) - len({" ".join(lines) for lines in names.values()}),
            elided_length=sum(_count_elided(*item) for item in [*names.items(), (legend.title, title_lines)]),
        )
        is_wrapped = any(len(lines) > 1 for lines in names.values())
        return LegendLayout(stack_blocks([title, body], spacing * is_inline, is_inline), loss, is_wrapped)


def _compute_width_limit(widths: Sequence[float], total_width: float) -> float:
    """Return the greatest limit on `widths` with which they sum to at most `total_width`."""
    for index, width in enumerate(sorted(widths)):
        if width > (limit := total_width / (len(widths) - index)):
            return limit
        total_width -= width
    return math.inf


def _count_elided(text: str, lines: Sequence[str]) -> int:
    """Return the number of characters of `text` that `lines` lack, apart from spaces."""
    return len("".join(text.replace(ELLIPSIS, "").split())) - len("".join("".join(lines).replace(ELLIPSIS, "").split()))


def _remove_group_sizes(legend: Legend) -> Legend:
    return replace(legend, entries=[replace(entry, text=entry.label or entry.text) for entry in legend.entries])


def _list_bar_ticks(scale: ColourScale, length: float, font: Font, is_vertical: bool) -> list[tuple[float, str]]:
    """Return the distance from the low end, and the label, of each tick of a colour bar."""
    if scale.high <= scale.low:
        axis = Axis.from_values("", scale.low)
        scale = replace(scale, low=axis.low, high=axis.high)
    labels = select_legible_labels(scale.build_tick_labels, 1, length, font, is_vertical)
    return [(fraction * length, text) for fraction, (text,) in labels]


def _layout_vertical_bar(scale: ColourScale, max_height: float, font: Font, max_line_count: int) -> Block:
    thickness, margin = _BAR_THICKNESS * font.size, font.line_height / 2
    length = max(min(max_height - 2 * margin, _MAX_BAR_LENGTH * font.size), 3 * font.size)
    children: list[tuple[float, float, Element]] = [(0, margin, Gradient(scale.palette, thickness, length))]
    width = thickness
    for distance, text in _list_bar_ticks(scale, length, font, is_vertical=True):
        y = margin + length - distance
        children += [(thickness, y, Segment(2, 0)), (thickness + 4, y, TextLine(text, font))]
        width = max(width, thickness + 5 + font.measure_text(text))
    for line in font.wrap_text(scale.title, length + 2 * margin, max_line_count):
        children.append((width + margin, margin + length / 2, TextLine(line, font, "center", is_rotated=True)))
        width += font.line_height
    return Block(width, length + 2 * margin, children)


def _layout_horizontal_bar(scale: ColourScale, max_width: float, font: Font, max_line_count: int) -> Block:
    thickness, width = _BAR_THICKNESS * font.size, min(max_width, _MAX_BAR_LENGTH * font.size)
    margin = 0.0
    while True:  # the end labels overhang the bar, and a shorter bar can have other labels
        if (length := width - 2 * margin) < 2 * font.size:
            return Block(math.inf)
        if len(ticks := _list_bar_ticks(scale, length, font, is_vertical=False)) < 2:
            return Block(math.inf)
        overhang = max((font.measure_text(text) / 2 - min(x, length - x) for x, text in ticks), default=0)
        if overhang <= margin:
            break
        margin = math.ceil(overhang)
    children: list[tuple[float, float, Element]] = [(margin, 0, Gradient(scale.palette, length, thickness))]
    for x, text in ticks:
        label = TextLine(text, font, "center")
        children += [(margin + x, thickness, Segment(0, 2)), (margin + x, thickness + 2 + font.line_height / 2, label)]
    title_font = font.to_bold()
    title = build_paragraph(title_font.wrap_text(scale.title, max_width, max_line_count), title_font)
    is_inline = title.width + font.size + width <= max_width
    bar = Block(width, thickness + 2 + font.line_height, children)
    return stack_blocks([title, bar], font.size * is_inline, is_inline)
