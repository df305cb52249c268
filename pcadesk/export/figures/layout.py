"""The division of a page among the plots, the legends and the caption. Units are points, with y downwards."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from pcadesk.core.formatting import format_count
from pcadesk.core.messages import InputError
from pcadesk.export.figures.blocks import Block, build_paragraph
from pcadesk.export.figures.font_metrics import ELLIPSIS, Font
from pcadesk.export.figures.grid import LEGEND_GAP, GridLayout, PanelGrid, select_column_count
from pcadesk.export.figures.legend import LegendLayout, LegendLoss, layout_legends, sum_losses
from pcadesk.export.figures.panels import LegendGroup, group_legends, join_panel_texts, list_captions
from pcadesk.plots.drawing.legend_position import Size
from pcadesk.plots.drawing.page import Page
from pcadesk.plots.drawing.spec import Arrows, LegendPlacement, PlotSpec

PAGE_MARGIN = 2.0
_POINTS_PER_MM = 72 / 25.4
_MAX_LEGEND_FRACTION = 1 / 3  # of the page
_MAX_RESULT_FRACTION = 1 / 7  # of the page's height
# The legends and the caption leave the plot areas half of the page. Where ticks and titles make that impractical,
# they leave this fraction of what the plot areas would be without them, or the second one with a caption.
_MIN_RETAINED_FRACTION, _MIN_CAPTIONED_FRACTION = 0.78, 0.7
_FOOTER_GAP = 3.0

_Position = Literal["beside", "below", "inside"]


class FigureLayout(NamedTuple):
    grid: GridLayout  # from the top left corner of the page's margins
    block: Block  # all but the marks, with the size of the page
    warnings: list[str]


class _Arrangement(NamedTuple):
    grid: GridLayout
    shared_legend: LegendLayout = LegendLayout()
    shared_offset: tuple[float, float] = (0, 0)

    @property
    def legends(self) -> list[LegendLayout]:
        return [self.shared_legend, *(panel.legend for panel in self.grid.panels)]

    @property
    def loss(self) -> LegendLoss:
        return sum_losses([legend.loss for legend in self.legends])

    @property
    def severe_loss(self) -> tuple[int, int]:
        return self.loss.is_scale_omitted, self.loss.unidentified_count


def layout_figure(specs: Sequence[PlotSpec], page: Page) -> FigureLayout:
    """Lay out one panel for each of `specs`. Raise InputError if `page` has no room for their axes."""
    page_size, font = (page.width * _POINTS_PER_MM, page.height * _POINTS_PER_MM), Font(page.font_size)
    width, height = (side - 2 * PAGE_MARGIN for side in page_size)
    column_count = min(page.column_count, len(specs)) or select_column_count(len(specs), page_size)
    grid = PanelGrid(specs, column_count, font, width)
    result = join_panel_texts([spec.result_line for spec in specs])
    lines = font.wrap_text(result, width, max(int(_MAX_RESULT_FRACTION * height / font.line_height), 1))
    warnings = [f"The test's result is shortened: “{result}”"] if lines and ELLIPSIS in lines[-1] else []

    def compute_free_size(footer_lines: list[str]) -> Size:
        return width, height - (len(footer_lines) * font.line_height + _FOOTER_GAP) * bool(footer_lines)

    if not (bare := grid.layout_panels(compute_free_size(lines))):
        raise InputError(
            f"{page.width:g} × {page.height:g} mm is too small for {format_count(len(specs), 'plot')} with "
            f"{page.font_size:g} pt text. Make the figure larger, or the text smaller."
        )
    half_area, groups = math.prod(page_size) / 2, group_legends(specs)
    planner = _LegendPlanner(grid, groups, min(half_area, _MIN_RETAINED_FRACTION * bare.plot_area), half_area)
    arrangement = planner.select_arrangement(compute_free_size(lines), bare)
    if page.caption and (captions := list_captions(specs)):
        if planner.min_area < half_area:
            planner.min_area = _MIN_CAPTIONED_FRACTION * bare.plot_area
        omitted_text = captions[0]
        for caption in captions:
            captioned_lines = lines + font.wrap_text(caption, width, len(caption))
            if captioned := planner.fit_smaller_size(compute_free_size(captioned_lines), arrangement):
                arrangement, lines, omitted_text = captioned, captioned_lines, omitted_text.removeprefix(caption)
                break
        if omitted_text:
            subject = "The end of the caption" if captioned else "The caption"
            warnings.append(f"{subject} is left out to keep room for the plot: “{omitted_text.lstrip()}”")
    if any(panel.legend_fit and panel.legend_fit.covered_weight >= 1 for panel in arrangement.grid.panels):
        warnings.append("The legend covers some of the data.")
    footer = build_paragraph(lines, font)._replace(role="caption")
    children = [
        *((panel.left, panel.top, panel.block) for panel in arrangement.grid.panels),
        (*arrangement.shared_offset, arrangement.shared_legend.block),
        (0, height - footer.height, footer),
    ]
    return FigureLayout(
        arrangement.grid,
        Block(*page_size, [(PAGE_MARGIN, PAGE_MARGIN, Block(children=children))]),
        [*_describe_loss(arrangement.loss), *arrangement.grid.warnings, *warnings],
    )


def _describe_loss(loss: LegendLoss) -> Iterator[str]:
    if loss.is_scale_omitted:
        yield "The figure has no room for the colour bar."
    if loss.omitted_count:
        yield f"The legend omits {format_count(loss.omitted_count, 'group')} for lack of room."
    if loss.elided_length:
        yield "Names in the legend are shortened."


class _LegendPlanner:
    """Chooses the positions and sizes of `groups`, so that the plot areas of `grid` sum to at least `min_area`."""

    def __init__(self, grid: PanelGrid, groups: Sequence[LegendGroup], min_area: float, half_area: float) -> None:
        self.grid, self.groups, self.min_area, self.half_area = grid, groups, min_area, half_area

    def fit_smaller_size(self, size: Size, reference: _Arrangement) -> _Arrangement | None:
        """Return the arrangement in `size`, unless its plots are too small, or it has fewer names than `reference`."""
        if not (bare := self.grid.layout_panels(size)) or bare.plot_area < self.min_area:
            return None
        result = self.select_arrangement(size, bare)
        is_worse = (
            result.severe_loss > reference.severe_loss
            or (result.loss.elided_length and not reference.loss.elided_length)
            or not set(result.grid.warnings) <= set(reference.grid.warnings)
        )
        return None if is_worse or result.grid.plot_area < self.min_area else result

    def select_arrangement(self, size: Size, bare: GridLayout) -> _Arrangement:
        """Return the best arrangement in `size`. `bare` is the layout in that size with no legends.

        The plots get less than `min_area` only if that, within the legends' third, identifies every group.
        """
        if not self.groups:
            return _Arrangement(bare)
        if (spare := self._fill_spare_cell(size, bare)) and not any(spare.loss):
            return spare
        auto_groups = [group for group in self.groups if group.placement.position == "auto"]
        positions: list[_Position] = ["beside", "below"] if auto_groups else ["beside"]
        candidates = [self._shrink_to_min_area(size, bare, position) for position in positions]
        best = min(filter(None, [spare, *candidates]), key=self._rank_arrangement, default=None)
        if (not best or any(best.loss)) and any(group.can_be_inside for group in auto_groups):
            inside = self._shrink_to_min_area(size, bare, "inside")
            fits = [panel.legend_fit for panel in inside.grid.panels if panel.legend_fit] if inside else []
            if inside and not any(fit.covered_weight for fit in fits) and (not best or inside.loss[:3] < best.loss[:3]):
                best = inside
        if not best or any(best.severe_loss):
            larger = filter(None, (self._arrange_legends(size, bare, side, 1 / 2) for side in positions))
            larger = filter(lambda arrangement: arrangement.grid.plot_area >= bare.plot_area / 2, larger)
            complete = [arrangement for arrangement in larger if not any(arrangement.severe_loss)]
            best = max(complete, key=lambda arrangement: arrangement.grid.plot_area, default=best)
        return best or _Arrangement(bare, self._layout_group(self.groups[0], (0, 0), is_wide=False))

    def _rank_arrangement(self, arrangement: _Arrangement) -> tuple[float, ...]:
        """Rank by what is lost, and then by the plots' shorter side. Arrow labels need width; colour bars go beside."""
        width, height = arrangement.grid.plot_size
        has_arrows = any(isinstance(mark, Arrows) for spec in self.grid.specs for mark in spec.marks)
        side = (
            min(width / (1.4 if has_arrows else 1), height) if any(group.legends for group in self.groups) else height
        )
        is_wrapped = any(legend.is_wrapped for legend in arrangement.legends)
        losses = *arrangement.severe_loss, len(arrangement.grid.warnings), *arrangement.loss
        return *losses, arrangement.grid.plot_area < self.half_area, is_wrapped, -side

    def _layout_group(self, group: LegendGroup, size: Size, is_wide: bool) -> LegendLayout:
        return layout_legends(group.legends, group.colour_scale, size, self.grid.font, is_wide)

    def _fill_spare_cell(self, size: Size, bare: GridLayout) -> _Arrangement | None:
        """Put a shared legend with no explicit position into the empty cells of the last row, if there are any."""
        group, column = self.groups[0], len(bare.panels) % self.grid.column_count
        if not (column and group.is_shared and group.placement.position == "auto"):
            return None
        left, top = bare.panels[column].left, bare.panels[-1].top
        height = size[1] - top
        width = min(size[0] - left, _MAX_LEGEND_FRACTION * math.prod(size) / height)
        return _Arrangement(bare, self._layout_group(group, (width, height), is_wide=False), (left, top))

    def _shrink_to_min_area(self, size: Size, bare: GridLayout, auto_position: _Position) -> _Arrangement | None:
        """Give the legends all that `min_area` permits, or less where smaller plots need wider margins."""
        for factor in (0.97, 0.8, 0.6, 0.3):
            fraction = factor * (1 - self.min_area / bare.plot_area)
            arrangement = self._arrange_legends(size, bare, auto_position, fraction)
            if arrangement and arrangement.grid.plot_area >= self.min_area:
                return arrangement
        return None

    def _arrange_legends(
        self, size: Size, bare: GridLayout, auto_position: _Position, max_fraction: float
    ) -> _Arrangement | None:
        """Lay out the grid with legends that take at most `max_fraction` of the plot areas of `bare`."""
        grid, groups = self.grid, list(self.groups)
        for index, group in enumerate(groups):
            if group.placement.position == "auto":
                position = auto_position if group.can_be_inside or auto_position != "inside" else "beside"
                groups[index] = group._replace(placement=LegendPlacement(position))
        columns = {group.panel_index % grid.column_count for group in groups if group.placement.position == "beside"}
        rows = {group.panel_index // grid.column_count for group in groups if group.placement.position == "below"}
        side_count = max(bool(columns) + bool(rows), 1)
        max_width, max_height = (
            min(max_fraction * plot_side * count, _MAX_LEGEND_FRACTION * side) / side_count / max(len(indices), 1)
            for plot_side, count, side, indices in zip(
                bare.plot_size, (grid.column_count, grid.row_count), size, (columns, rows), strict=True
            )
        )
        if not groups[0].is_shared or groups[0].placement.position == "inside":
            layout = grid.layout_panels(size, groups, (max_width, max_height))
            return layout and _Arrangement(layout)
        (width, height), gap, top = size, LEGEND_GAP * grid.font.size, bare.panels[0].top
        if columns:
            legend = self._layout_group(groups[0], (max_width - gap, height - top), is_wide=False)
            offset, size = (width - legend.block.width, top), (width - legend.block.width - gap, height)
        else:
            legend = self._layout_group(groups[0], (width, max_height - gap), is_wide=True)
            offset = (width - legend.block.width) / 2, height - legend.block.height
            size = width, height - legend.block.height - gap
        layout = grid.layout_panels(size)
        return layout and _Arrangement(layout, legend, offset)
