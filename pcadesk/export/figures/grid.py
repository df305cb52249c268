"""The layout of panels in a grid, with plot areas of one width. Units are points, with y downwards."""

import math
from collections.abc import Sequence
from copy import replace
from typing import NamedTuple

import numpy as np

from pcadesk.export.figures.axes import layout_axis
from pcadesk.export.figures.blocks import Block, Frame, build_paragraph
from pcadesk.export.figures.font_metrics import ELLIPSIS, Font
from pcadesk.export.figures.legend import LegendLayout, layout_legends
from pcadesk.export.figures.panels import LegendGroup, get_panel_letter, group_comparable_panels
from pcadesk.plots.drawing.label_layout import Box
from pcadesk.plots.drawing.label_text import fit_arrow_labels
from pcadesk.plots.drawing.legend_position import Extent, LegendFit, Size, list_growth_directions, position_legend
from pcadesk.plots.drawing.named_rows import MAX_ROTATED_FRACTION, compute_name_width, has_named_rows
from pcadesk.plots.drawing.spec import PlotSpec

LEGEND_GAP = 0.6  # in em, as are the next three
_PANEL_GAP = 0.8
_FRAME_PADDING = 0.3
_MIN_PLOT_SIDE = 3.0
_MAX_X_AXIS_FRACTION = 0.3  # of a cell's height, for category labels and the title
_MAX_PLOT_ASPECT = 1.5  # height ÷ width of a plot that has the height of another panel's named rows
_INSIDE_FRACTIONS = ((0.5, 0.66), (0.66, 0.5), (0.92, 0.33))  # the bounds of an inside legend, of a third of the plot
_LEFT, _RIGHT, _BESIDE, _TOP, _BOTTOM, _BELOW = range(6)  # the margins of a plot area; two of them hold legends


class PanelLayout(NamedTuple):
    spec: PlotSpec  # with its final limits
    left: float  # of the plot area
    top: float
    height: float
    block: Block  # all but the marks, from the plot area's top left corner
    legend: LegendLayout
    legend_fit: LegendFit | None  # of an inside legend
    warnings: list[str]

    @property
    def obstacles(self) -> list[Box]:
        return [self.legend_fit.box] if self.legend_fit else []


class GridLayout(NamedTuple):
    panels: list[PanelLayout]
    plot_size: Size  # a panel beside named rows can be lower

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(warning for panel in self.panels for warning in panel.warnings))

    @property
    def plot_area(self) -> float:
        return len(self.panels) * math.prod(self.plot_size)


def select_column_count(panel_count: int, size: Size) -> int:
    """Return the column count that gives the largest cells of a slightly wide shape, with few of them empty."""

    def rate_column_count(column_count: int) -> float:
        row_count = math.ceil(panel_count / column_count)
        cell_side = min(size[0] / column_count / 1.1, size[1] / row_count)
        return cell_side * math.sqrt(panel_count / (row_count * column_count))

    return max(range(1, panel_count + 1), key=rate_column_count)


def get_extent(spec: PlotSpec) -> Extent:
    x, y = ((axis.high, axis.low) if axis.is_inverted else (axis.low, axis.high) for axis in (spec.x, spec.y))
    return *x, *y


def _set_extent(spec: PlotSpec, extent: Sequence[float]) -> PlotSpec:
    x, y = sorted(extent[:2]), sorted(extent[2:])
    return replace(spec, x=replace(spec.x, low=x[0], high=x[1]), y=replace(spec.y, low=y[0], high=y[1]))


class PanelGrid:
    def __init__(self, specs: Sequence[PlotSpec], column_count: int, font: Font, figure_width: float) -> None:
        self.specs, self.font, self.heading_font = specs, font, font.to_bold()
        self.letter_font = Font(1.25 * font.size, is_bold=True)
        self.column_count, self.row_count = column_count, math.ceil(len(specs) / column_count)
        self._max_name_width = font.size * compute_name_width(specs, column_count, figure_width / font.size)
        self._comparable_groups = group_comparable_panels(specs)
        self._has_named_rows = any(map(has_named_rows, specs))

    def layout_panels(
        self, size: Size, legend_groups: Sequence[LegendGroup] = (), legend_limits: Size = (0, 0)
    ) -> GridLayout | None:
        """Lay out the panels within `size`. Return None if that leaves no room for the plots.

        `legend_groups` have explicit positions. `legend_limits` are the greatest width of one beside its plot, and
        the greatest height of one below it, each with its gap.
        """
        counts, gap = np.array([self.column_count, self.row_count]), _PANEL_GAP * self.font.size
        groups = {group.panel_index: group for group in legend_groups}
        cell_size = (size - gap * (counts - 1)) / counts
        column_margins, row_margins = np.zeros((self.column_count, 3)), np.zeros((self.row_count, 3))
        while True:  # the margins depend on the plots' size; they only grow, in whole points, so this ends
            plot_size = cell_size - (column_margins.sum(), row_margins.sum()) / counts
            if plot_size.min() < _MIN_PLOT_SIDE * self.font.size:
                return None
            width, height = plot_size.tolist()
            specs = self._fit_limits((width, height))
            inside_legends = self._fit_inside_legends(specs, groups, (width, height))
            lefts = (column_margins.sum(axis=1) + width + gap).cumsum() - column_margins[:, 1:].sum(axis=1)
            tops = (row_margins.sum(axis=1) + height + gap).cumsum() - row_margins[:, 1:].sum(axis=1)
            margins = [np.append(column, row) for row in row_margins for column in column_margins]
            panels, has_grown = [], False
            for index, spec in enumerate(specs):
                row, column = divmod(index, self.column_count)
                panel_size = self._limit_aspect(spec, (width, height))
                block, required, warnings = self._layout_frame(index, spec, panel_size, cell_size, margins[index])
                legend, fit = inside_legends.get(index) or (LegendLayout(), None)
                offset = fit.box[:2] if fit else (0.0, 0.0)
                if not fit and (group := groups.get(index)):
                    legend, offset, side, depth = self._layout_outside_legend(
                        group, panel_size, margins[index], legend_limits
                    )
                    required[side] = depth
                has_grown |= bool((required > margins[index]).any())
                column_margins[column] = np.maximum(column_margins[column], np.ceil(required[:_TOP]))
                row_margins[row] = np.maximum(row_margins[row], np.ceil(required[_TOP:]))
                block = Block(children=[(0, 0, block), (*offset, legend.block)])
                left, top = lefts[column] - width - gap, tops[row] - height - gap
                panels.append(PanelLayout(spec, left, top, panel_size[1], block, legend, fit, warnings))
            if not has_grown:
                return GridLayout(panels, (width, height))

    def _limit_aspect(self, spec: PlotSpec, plot_size: Size) -> Size:
        """Return the size of the plot area of `spec`, which the named rows of another panel must not stretch."""
        (width, height), is_limited = plot_size, self._has_named_rows and spec.y.categories is None
        return width, min(height, _MAX_PLOT_ASPECT * width) if is_limited else height

    def _fit_limits(self, plot_size: Size) -> list[PlotSpec]:
        """Widen the limits for arrow labels, for comparable panels and for an equal aspect."""
        specs = [fit_arrow_labels(spec, plot_size[0], self.font.measure_text) for spec in self.specs]
        for indices in self._comparable_groups:
            limits = np.array([[(axis.low, axis.high) for axis in (specs[i].x, specs[i].y)] for i in indices])
            low, high = limits[..., 0].min(axis=0), limits[..., 1].max(axis=0)
            if specs[indices[0]].has_equal_aspect:
                size = np.array(self._limit_aspect(specs[indices[0]], plot_size))
                padding = (((high - low) / size).max() * size - (high - low)) / 2
                low, high = low - padding, high + padding
            for index in indices:
                specs[index] = _set_extent(specs[index], np.column_stack([low, high]).ravel().tolist())
        return specs

    def _fit_inside_legends(
        self, specs: list[PlotSpec], groups: dict[int, LegendGroup], plot_size: Size
    ) -> dict[int, tuple[LegendLayout, LegendFit]]:
        """Lay out and position the inside legends, and widen the limits of `specs` in place to uncover marks."""
        legends: dict[int, tuple[LegendLayout, LegendFit]] = {}
        for indices in self._comparable_groups:
            for index in indices:
                if not (group := groups.get(index)) or group.placement.position != "inside":
                    continue
                panel_size = self._limit_aspect(spec := specs[index], plot_size)
                legend, anchor = self._layout_framed_legend(group, panel_size), group.placement.anchor
                directions = list_growth_directions(spec) if legends.keys().isdisjoint(indices) else []
                size = legend.block.width, legend.block.height
                fit = position_legend(spec.marks, get_extent(spec), panel_size, size, anchor, directions)
                legends[index] = legend, fit
                for other in indices:
                    specs[other] = _set_extent(specs[other], fit.extent)
        return legends

    def _layout_framed_legend(self, group: LegendGroup, plot_size: Size) -> LegendLayout:
        padding, layouts = _FRAME_PADDING * self.font.size, []
        for x_fraction, y_fraction in _INSIDE_FRACTIONS:
            size = x_fraction * plot_size[0] - 2 * padding, y_fraction * plot_size[1] - 2 * padding
            layouts.append(layout_legends(group.legends, group.colour_scale, size, self.font, x_fraction > 0.9))
            if not any(layouts[-1].loss) and not layouts[-1].is_wrapped:
                break
        content, loss, _ = min(layouts, key=lambda layout: (layout.loss, layout.is_wrapped))
        if not content.children:
            return LegendLayout(content, loss)
        size = content.width + 2 * padding, content.height + 2 * padding
        return LegendLayout(Block(*size, [(0, 0, Frame(*size)), (padding, padding, content)], content.role), loss)

    def _layout_outside_legend(
        self, group: LegendGroup, plot_size: Size, margins: np.ndarray, limits: Size
    ) -> tuple[LegendLayout, tuple[float, float], int, float]:
        """Return the legend, its offset from the plot area, the index of its margin, and the size that this needs."""
        (width, height), gap = plot_size, LEGEND_GAP * self.font.size
        if group.placement.position == "beside":
            size = limits[0] - gap, height + margins[_BOTTOM]
            legend = layout_legends(group.legends, group.colour_scale, size, self.font, is_wide=False)
            return legend, (width + margins[_RIGHT] + gap, 0), _BESIDE, legend.block.width and legend.block.width + gap
        size = margins[_LEFT] + width + margins[_RIGHT], limits[1] - gap / 2
        legend = layout_legends(group.legends, group.colour_scale, size, self.font, is_wide=True)
        left = min((width - legend.block.width) / 2, width + margins[_RIGHT] - legend.block.width)
        offset = max(left, -margins[_LEFT]), height + margins[_BOTTOM] + gap / 2
        return legend, offset, _BELOW, legend.block.height and legend.block.height + gap / 2

    def _layout_frame(
        self, index: int, spec: PlotSpec, plot_size: Size, cell_size: np.ndarray, margins: np.ndarray
    ) -> tuple[Block, np.ndarray, list[str]]:
        """Return a panel's axes, letter and heading, the margins that they need, and warnings."""
        width, height = plot_size
        max_x_depth = (MAX_ROTATED_FRACTION if spec.x.is_rotated else _MAX_X_AXIS_FRACTION) * cell_size[1]
        has_lines = not (spec.x.categories and spec.y.categories and not spec.x.ticks)
        x = layout_axis(spec.x, width, max_x_depth, self.font, is_vertical=False, has_line=has_lines)
        y = layout_axis(spec.y, height, self._max_name_width, self.font, is_vertical=True, has_line=has_lines)
        letter = build_paragraph([get_panel_letter(index)] * (len(self.specs) > 1), self.letter_font)
        indent = max(letter.width + self.font.size / 2 - margins[_LEFT], 0) if letter.children else 0
        max_line_count = min(max(int(0.2 * cell_size[1] / self.font.line_height), 1), 3)
        lines = self.heading_font.wrap_text(spec.heading, width - indent, max_line_count)
        heading = build_paragraph(lines, self.heading_font)
        heading_top = 0.95 * (self.letter_font.size - self.font.size) * bool(letter.children)  # a common baseline
        title_height = max(letter.height, heading.height and heading_top + heading.height + 2)
        required = np.zeros(6)
        required[[_LEFT, _RIGHT]] = max(y.depth, x.overhangs[0]), x.overhangs[1]
        required[[_TOP, _BOTTOM]] = title_height + y.overhangs[0], max(x.depth, y.overhangs[1])
        titles = Block(children=[(-margins[_LEFT], 0, letter), (indent, heading_top, heading)], role="heading")
        is_shortened = lines and ELLIPSIS in lines[-1] and ELLIPSIS not in spec.heading
        return (
            Block(children=[(0, height, x.block), (0, 0, y.block), (0, -margins[_TOP], titles)]),
            required,
            list(filter(None, [x.warning, y.warning, "A heading is shortened." if is_shortened else ""])),
        )
