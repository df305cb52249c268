"""PlotSpec: a renderer-independent description of a plot, which the canvas and the figure renderer both draw."""

import math
from collections.abc import Callable, Hashable, Sequence
from copy import replace
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from pcadesk.core.arrays import Bools, Floats, Ints
from pcadesk.core.edits import Edit
from pcadesk.core.formatting import format_number
from pcadesk.plots.drawing.pins import LabelKey, LabelKind, LabelSettings
from pcadesk.plots.drawing.raster import PointRasterizer
from pcadesk.plots.drawing.ticks import build_log_ticks, build_ticks

ViewRange = tuple[float, float, float, float]  # x low, x high, y low, y high
MAX_SYMBOL_COUNT = 12_000  # a mark with more points is rasterised


@dataclass(frozen=True, eq=False)
class Points:
    """A scatter of symbols. A point with a NaN coordinate is not drawn."""

    x: Floats
    y: Floats
    palette: Sequence[str] = ("accent",)
    colour_indices: Ints | None = None  # into `palette`
    shapes: Ints | int = 0  # indices into SHAPES
    sizes: Floats | float = 8.0  # diameters, in pixels
    faded: Bools | None = None
    selected: Bools | None = None
    is_hollow: bool = False
    opacity: float | None = None  # None depends on the number of points
    dot_scale: float = 1.0  # multiplies the width of a rasterised point

    @property
    def is_dense(self) -> bool:
        return len(self.x) > MAX_SYMBOL_COUNT

    @cached_property
    def rasterizer(self) -> PointRasterizer:
        return PointRasterizer(
            self.x, self.y, self.colour_indices, len(self.palette), self.faded, self.selected, self.opacity is not None
        )

    def compute_opacities(self) -> Floats:
        """Return each point's opacity. Faded points, and those outside a selection, are dimmed."""
        opacities = np.full(len(self.x), self.opacity or (0.85 if len(self.x) < 2000 else 0.6))
        if self.selected is not None:
            opacities = np.where(self.selected, 1, 0.35)
        return opacities if self.faded is None else np.where(self.faded, 0.25, opacities)


@dataclass(frozen=True, eq=False)
class Lines:
    """Polylines, separated by NaN."""

    x: Floats
    y: Floats
    colour: str = "text"
    width: float = 1.0
    is_dashed: bool = False
    opacity: float = 1.0
    fill_opacity: float = 0.0  # of the enclosed area
    has_arrowheads: bool = False  # in the middle of each segment that is long enough


@dataclass(frozen=True, eq=False)
class Bars:
    positions: Floats
    lengths: Floats
    colour: str = "accent"
    is_horizontal: bool = False


@dataclass(frozen=True, eq=False)
class Arrows:
    """Arrows from the origin to each (x, y)."""

    x: Floats
    y: Floats
    colour: str = "text"
    is_dashed: bool = False


@dataclass(frozen=True, eq=False)
class Labels:
    """Labels that are positioned automatically beside their anchors. Earlier labels have priority for space."""

    x: Floats
    y: Floats
    get_texts: Callable[[Ints], list[str]]  # takes indices of anchors
    colour: str = "text"
    is_outward: bool = False  # prefer the side away from the origin
    kind: LabelKind | None = None  # None if the labels cannot be pinned
    key_names: Sequence[str] = ()  # with `kind`, the LabelKey of each anchor
    panel_index: int = 0  # in a plot that has several anchors for one key
    # `Plot.build` sets these two.
    settings: LabelSettings = LabelSettings()  # noqa: RUF009
    view_name: str = ""  # identifies the plot, its components and the panel
    short_texts: Sequence[str] = ()  # by anchor; they replace the unpinned texts if one is too wide for the plot

    @classmethod
    def from_texts(
        cls, x: Floats, y: Floats, texts: Sequence[str], colour: str = "text", is_outward: bool = False
    ) -> Labels:
        return cls(x, y, lambda indices: [texts[index] for index in indices], colour, is_outward)

    def with_keys(self, kind: LabelKind, key_names: Sequence[str]) -> Labels:
        """Return labels that the user can pin, drag and edit."""
        return replace(self, kind=kind, key_names=key_names)


@dataclass(frozen=True, eq=False)
class Texts:
    """Texts that are offset from their anchors in one direction. A text that would overlap another is omitted."""

    x: Floats
    y: Floats
    texts: Sequence[str]
    direction: Floats  # of unit length, with y upwards
    colour: str = "text"
    inner_texts: Sequence[str] = ()  # texts between these and the anchors, which increase the offset


@dataclass(frozen=True, eq=False)
class Heatmap:
    """A grid of coloured cells. Cell (row, column) is centred at x = column, and by default at y = row."""

    values: Floats  # printed in cells that are large enough, unless NaN
    levels: Ints  # indices into `palette`, in the shape of `values`
    palette: Sequence[str]
    suffixes: Sequence[Sequence[str]] = ()  # if given, what follows each number, or replaces it in a small cell
    y_range: tuple[float, float] | None = None  # that the rows divide among them

    @property
    def y_edges(self) -> Floats:
        return np.linspace(*self.y_range or (-0.5, len(self.levels) - 0.5), len(self.levels) + 1)

    def list_cell_labels(self, cell_width: float, cell_height: float) -> list[tuple[int, int, str, str]]:
        """Return the column, row, text and text colour of each cell, or nothing if the cells are too small.

        `cell_width` and `cell_height` are in text heights.
        """
        separator = "\n" if cell_height >= 2.1 else ""
        numbers = _format_cell_values(self.values) if cell_height >= 1.05 and cell_width >= 2.6 else {}
        character_count = max(map(len, numbers.values()), default=0) + 2.3 * bool(self.suffixes and not separator)
        has_numbers = bool(numbers) and cell_width >= 0.52 * character_count
        if not has_numbers and not (self.suffixes and cell_width >= 1.2 and cell_height >= 0.7):
            return []

        def format_cell(row: int, column: int) -> str:
            number = numbers[row, column] if has_numbers else ""
            return separator.join(filter(None, [number, self.suffixes[row][column] if self.suffixes else ""]))

        return [
            (column, row, format_cell(row, column), "#ffffff" if abs(self.levels[row, column] - 31) > 22 else "#1a1a1a")
            for (row, column), value in np.ndenumerate(self.values)
            if not np.isnan(value)
        ]


def _format_cell_values(values: Floats) -> dict[tuple[int, ...], str]:
    """Return each cell's text. Values of the order of 1 get two decimals, and others two significant digits or more."""
    is_fixed = 0.1 <= np.fmax.reduce(np.abs(values), axis=None, initial=0) < 10
    return {
        index: (f"{value:z.2f}" if is_fixed else format_number(value, 2)).replace("-", "−")
        for index, value in np.ndenumerate(values)
    }


@dataclass(frozen=True, eq=False)
class ReferenceLine:
    """A line across the whole plot, at `position` on `axis`. With `on_drag`, the user can drag it."""

    axis: Literal["x", "y"]
    position: float
    colour: str = "faint"
    is_dashed: bool = False
    on_drag: Callable[[float], Edit] | None = None


@dataclass(frozen=True, eq=False)
class RangeSelector:
    """A range of x whose ends can be dragged. `on_drag` builds the edit for the new ends."""

    low: float
    high: float
    on_drag: Callable[[float, float], Edit]


Mark = Points | Lines | Bars | Arrows | Labels | Texts | Heatmap | ReferenceLine | RangeSelector


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    categories: Sequence[str] | None = None  # the labels of positions 0, 1, 2, …
    is_integer: bool = False  # ticks only at integers
    is_inverted: bool = False
    is_hidden: bool = False
    ticks: Sequence[tuple[float, str]] = ()  # fixed (position, text); the categories then become titles
    original_title: str = ""  # the title before any renaming, if the user can rename it
    is_rotated: bool = False  # the categories of an x axis are written upwards
    max_tick_magnitude: float = math.inf  # of the quantity; the axis can extend beyond it, without ticks

    @classmethod
    def from_values(cls, title: str, *values: Floats | float | None, margin: float = 0.06) -> Axis:
        """Return an axis that spans `values`, padded on each side by `margin` times their range. NaN is ignored."""
        extremes = [
            extremum.reduce(np.ravel(array), dtype=float, initial=np.nan)
            for array in values
            if array is not None
            for extremum in (np.fmin, np.fmax)
        ]
        low, high = np.nan_to_num([np.fmin.reduce(extremes), np.fmax.reduce(extremes)]).tolist()
        padding = margin * (high - low) or abs(low) / 10 or 1
        return cls(title, low - padding, high + padding)

    @classmethod
    def from_categories(cls, categories: Sequence[str], title: str = "", is_inverted: bool = False) -> Axis:
        return cls(title, -0.5, len(categories) - 0.5, categories, is_inverted=is_inverted)


class StyleTarget(NamedTuple):
    """The group whose style a legend entry shows, by the names that key a PlotStyle."""

    column: str
    group: str
    has_colour: bool = True  # the entry shows the group's colour
    has_shape: bool = False


@dataclass(frozen=True)
class LegendEntry:
    text: str
    colour: str
    shape: int | Literal["line", "dashes"] = 0
    is_hollow: bool = False
    size: float = 9.0
    group_name: str = ""  # the group's value in the table, before any renaming
    can_hide: bool = False
    get_row_mask: Callable[[], Bools] | None = None  # returns the group's rows, if a click selects them
    is_hidden: bool = False
    is_editable: bool = True  # its menu can rename the group, and filter by it
    target: StyleTarget | None = None
    label: str = ""  # `text` without the count, if there is a `target`


@dataclass(frozen=True)
class ColourScale:
    """A continuous palette that spans the values from `low` to `high`."""

    title: str
    palette: Sequence[str]
    low: float
    high: float
    # None for a linear scale, and 0 for log(value). Otherwise asinh(value / log_threshold), which is linear near 0.
    log_threshold: float | None = None

    def compute_fractions(self, values: Floats) -> Floats:
        """Return the position of each of `values`, from 0 at `low` or below to 1 at `high` or above."""
        positions = np.clip(np.append(values, (self.low, self.high)), self.low, self.high)
        if self.log_threshold is not None:
            positions = np.arcsinh(positions / self.log_threshold) if self.log_threshold else np.log(positions)
        low, high = positions[-2:]
        return (positions[:-2] - low) / ((high - low) or 1)

    def build_tick_labels(self, max_interval_count: int) -> dict[float, str]:
        """Return tick labels by their position from 0 to 1. `low` must be below `high`."""
        if self.log_threshold is None:
            ticks = build_ticks(self.low, self.high, max_interval_count)
        else:
            ticks = build_log_ticks(self.low, self.high, self.log_threshold, max_interval_count)
        return dict(zip(self.compute_fractions(np.array(list(ticks))).tolist(), ticks.values(), strict=True))


@dataclass(frozen=True)
class Legend:
    title: str
    entries: list[LegendEntry]
    column: str | None = None  # keys the user's title


class LegendPlacement(NamedTuple):
    position: Literal["auto", "inside", "beside", "below", "none"] = "auto"
    # The centre of an inside legend, as fractions of the plot area with y upwards. None means the emptiest corner.
    anchor: tuple[float, float] | None = None


@dataclass(frozen=True)
class Hit:
    """The result of a hit test: the item under the pointer."""

    tooltip_lines: list[str]
    row: int | None = None
    variable: str | None = None
    position: tuple[float, float] | None = None
    get_row_mask: Callable[[], Bools] | None = None  # returns the rows that a click selects, if they are several
    get_projected_mask: Callable[[], Bools] | None = None  # returns the projected rows that a click selects
    label_key: LabelKey | None = None  # the label that a double click pins


# Takes x, y, and the width and height of a pixel, all in data units.
HitTest = Callable[[float, float, float, float], Hit | None]


@dataclass(frozen=True)
class BatchOffer:
    """An annotation of the plot that could be removed as a batch effect."""

    column: str
    link_text: str  # empty if only the plot's menu offers it


@dataclass(frozen=True, eq=False)
class PlotSpec:
    title: str
    x: Axis
    y: Axis
    marks: list[Mark]
    has_equal_aspect: bool = False  # one data unit has the same length on both axes
    legends: list[Legend] = field(default_factory=list)
    colour_scale: ColourScale | None = None
    caption: str = ""
    hit_test: HitTest | None = None
    find_rows_in_polygon: Callable[[Floats], Bools] | None = None  # returns a mask of the table's rows
    # Takes the horizontal and vertical rotation in degrees. Returns the rotated plot, and the edit that stores it.
    rotate_view: Callable[[float, float], tuple[PlotSpec, Edit]] | None = None
    view_key: Hashable = None  # the zoom is reset when this changes
    batch_offer: BatchOffer | None = None
    result_line: str = ""  # the result of a test; it is drawn even where the caption is not
    transform_caption: str = ""  # a sentence on the transforms of the analysis, which ends a printed caption
    heading: str = ""  # the user's title above the plot
    legend_placement: LegendPlacement = LegendPlacement()  # noqa: RUF009
    accent_key: str = ""  # the key in `PlotStyle.plot_colours`, if the plot has a main colour to replace

    @property
    def has_heat_map(self) -> bool:
        return any(isinstance(mark, Heatmap) for mark in self.marks)


def combine_hit_tests(*hit_tests: HitTest | None) -> HitTest:
    """Return a hit test that gives the first hit among `hit_tests`."""
    return lambda *arguments: next(filter(None, (hit_test(*arguments) for hit_test in hit_tests if hit_test)), None)
