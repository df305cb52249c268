"""The room that a printed heat map or bar chart needs for the names of its rows. Lengths are in em."""

import math
import textwrap
from collections.abc import Sequence
from unicodedata import east_asian_width

from pcadesk.plots.drawing.spec import PlotSpec
from pcadesk.plots.drawing.ticks import MAX_NAMED_CATEGORY_COUNT

MAX_LINE_COUNT = 3  # of a name or an axis title
MAX_ROTATED_FRACTION = 0.4  # of a panel's height, for the names and the title of a rotated x axis
_NAME_FRACTIONS = 0.3, 0.55  # the range of the limit on the names, as fractions of the figure's width
_MAX_COLUMN_FRACTION = 0.75  # a further limit, of the width of one column of the grid
_MIN_PANEL_WIDTH = 16.0  # of a plot area; those of all panels have one width
_CELL_WIDTH = 3.5  # of a heat map's cell that holds a number
_COLOUR_BAR_WIDTH = 7.0
_TITLE_HEIGHT = 1.2
_FRAME_HEIGHT = 7.0  # of a panel's letter, its x axis and the caption
_LEGEND_HEIGHT = 6.0  # of a colour bar and a row of entries below panels, where they take no width from the plots


def has_named_rows(spec: PlotSpec) -> bool:
    return 0 < len(spec.y.categories or ()) <= MAX_NAMED_CATEGORY_COUNT and not spec.y.ticks


def compute_name_width(specs: Sequence[PlotSpec], column_count: int, figure_width: float) -> float:
    """Return the greatest width of the row names and the y-axis title in a grid of `column_count` columns.

    The columns that have names divide one allowance. It grows by the width that heat maps do not need for their cells.
    """
    min_width, max_width = (fraction * figure_width for fraction in _NAME_FRACTIONS)
    cell_counts = [spec.x.high - spec.x.low for spec in specs if spec.has_heat_map]
    plot_width = max(_CELL_WIDTH * max(cell_counts, default=math.inf), _MIN_PANEL_WIDTH * (len(specs) > 1))
    allowance = min(max(figure_width - column_count * plot_width - _COLOUR_BAR_WIDTH, min_width), max_width)
    named_columns = {index % column_count for index, spec in enumerate(specs) if has_named_rows(spec)}
    return min(allowance / (len(named_columns) or column_count), _MAX_COLUMN_FRACTION * figure_width / column_count)


def _estimate_width(name: str) -> float:
    """Estimate from generous character widths, since only the renderer loads fonts."""
    return sum(1 if east_asian_width(char) in "WF" else 0.72 if char.isupper() else 0.54 for char in name)


def _estimate_line_count(name: str, max_width: float) -> int:
    if (width := _estimate_width(name)) <= max_width:
        return 1
    return min(len(textwrap.wrap(name, max(int(len(name) * max_width / width), 1))), MAX_LINE_COUNT)


def _estimate_panel_height(spec: PlotSpec, name_width: float) -> float:
    max_width = name_width - _TITLE_HEIGHT * bool(spec.y.title)
    line_count = max(_estimate_line_count(name, max_width) for name in spec.y.categories or ())
    rows_height = (1.05 if line_count == 1 else line_count + 0.45) * (spec.y.high - spec.y.low)
    label_height = max(map(_estimate_width, spec.x.categories or [""]))  # of the columns' names, if they are rotated
    if spec.x.is_rotated:
        return max(rows_height + label_height, (label_height + _TITLE_HEIGHT) / MAX_ROTATED_FRACTION) + _FRAME_HEIGHT
    return rows_height + min(label_height, rows_height / 2) + _FRAME_HEIGHT


def estimate_figure_height(specs: Sequence[PlotSpec], column_count: int, figure_width: float) -> float:
    """Return the height at which every row of `specs` has its whole name, or 0 if no rows are named."""
    name_width = compute_name_width(specs, column_count, figure_width)
    if not (heights := [_estimate_panel_height(spec, name_width) for spec in specs if has_named_rows(spec)]):
        return 0
    has_legend_below = column_count > 1 and any(spec.legends for spec in specs)
    return math.ceil(len(specs) / column_count) * max(heights) + _LEGEND_HEIGHT * has_legend_below
