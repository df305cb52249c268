"""Plots of the data between two stages of preprocessing, for the before-and-after view of a step."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcadesk.core.arrays import Bools, Floats, Ints, sample_indices
from pcadesk.core.data.groups import Groups, get_groups
from pcadesk.core.data.label_groups import infer_label_groups
from pcadesk.core.data.table import Column, Role, Table, parse_numeric_name
from pcadesk.core.formatting import format_count, join_clauses, shorten_text
from pcadesk.core.preprocessing.local_rows import LocalRows
from pcadesk.plots.curves import CurveLayout
from pcadesk.plots.drawing.colours import MISSING_COLOUR
from pcadesk.plots.drawing.spec import Axis, Hit, Legend, LegendEntry, Lines, Mark, PlotSpec, Points
from pcadesk.plots.group_styles import MISSING_GROUP_LABEL, GroupSources, GroupStyles, resolve_group_styles
from pcadesk.plots.scene import MAX_NAME_LENGTH, format_value
from pcadesk.plots.settings.display import LABEL_GROUPS_KEY, DisplaySettings, StyleKey
from pcadesk.plots.variable_axis import build_variable_axis

_MAX_CURVE_COUNT, _MAX_BOX_COUNT, _MAX_NAMED_BOX_COUNT = 40, 60, 12
_MAX_HISTOGRAM_CELL_COUNT = 500_000
_MIN_LOG_AXIS_RATIO = 50  # of the 95th to the 5th percentile of the positive values


@dataclass(frozen=True, eq=False)
class StageData:
    """A PreprocessingState at one moment, with the display settings that colour its samples."""

    table: Table
    variables: list[Column]
    rows: LocalRows
    display: DisplaySettings
    group_sources: GroupSources

    @cached_property
    def groups(self) -> Groups | None:
        if not isinstance(key := self.display.colour, StyleKey):
            return None
        column = infer_label_groups(self.table) if key == LABEL_GROUPS_KEY else self.table.columns_by_name.get(key.name)
        return get_groups(self.table, column) if column and column.role is not Role.VARIABLE else None

    @cached_property
    def group_styles(self) -> GroupStyles:
        assert self.groups
        return resolve_group_styles(self.display.style, self.group_sources, str(self.display.colour), self.groups)

    def sample_histogram_rows(self) -> Ints:
        """Return the fitted rows, or a sample of them if they have more cells than a histogram needs."""
        return sample_indices(self.rows.fitted_indices, max(_MAX_HISTOGRAM_CELL_COUNT // len(self.variables), 3))

    def sample_values(self) -> Floats:
        return self.rows.data.take_rows(self.sample_histogram_rows())

    def sample_rows(self, max_count: int) -> tuple[Ints, list[str], str]:
        """Return up to `max_count` fitted rows in the order of their groups, the colour of each, and a caption."""
        rows = sample_indices(self.rows.fitted_indices, max_count)
        total_count = self.rows.fitted_row_count
        caption = f"{len(rows)} of {total_count:,} samples" if len(rows) < total_count else ""
        if not self.groups:
            return rows, [self.display.style.point_colour or "accent"] * len(rows), caption
        ranks = np.argsort(np.mod(self.group_styles.order, len(self.group_styles.order)))
        rows = rows[np.argsort(ranks[self.groups.codes[rows]], kind="stable")]
        return rows, [self.group_styles.colours[code] for code in self.groups.codes[rows]], caption

    def build_legends(self, rows: Ints, colours: list[str]) -> list[Legend]:
        if not self.groups:
            return []
        labels = self.display.style.group_labels.get(str(self.display.colour), {})
        names = [labels.get(name, self.display.get_display_name(name)) for name in self.groups.names]
        names.append(labels.get("", MISSING_GROUP_LABEL))
        colours_by_code = dict(zip(self.groups.codes[rows].tolist(), colours, strict=True))
        return [Legend("", [LegendEntry(names[code], colour, "line") for code, colour in colours_by_code.items()])]


def needs_log_axis(values: Floats) -> bool:
    """Whether `values` are not negative and span so many decades that a linear axis would hide most of them."""
    if (values < 0).any() or not (positive := values[values > 0]).size:
        return False
    low, high = np.percentile(positive, (5, 95))
    return bool(high > _MIN_LOG_AXIS_RATIO * low)


def take_logarithm(values: Floats) -> Floats:
    """Return log₁₀ of `values`, with NaN for those that are not positive."""
    return np.log10(np.where(values > 0, values, np.nan))


def build_spectra_plot(title: str, data: StageData) -> PlotSpec:
    """Overlay a sample of the rows as curves, which break between the segments of the axis."""
    rows, colours, caption = data.sample_rows(_MAX_CURVE_COUNT)
    if np.isnan(x := np.array([parse_numeric_name(column.name) for column in data.variables])).any():
        x = np.array([column.index for column in data.variables], float) + 1
    layout, marks = CurveLayout.from_variables(data.variables, x), list[Mark]()
    line_x, curves = layout.join_segments(data.rows.data.take_rows(rows), is_decimated=True)
    for colour in dict.fromkeys(colours):
        group_curves = curves[np.array(colours) == colour]
        marks.append(Lines(np.tile(line_x, len(group_curves)), group_curves.ravel(), colour, opacity=0.6))
    x_axis = build_variable_axis(data.table, data.display, x, 0.02)
    legends = data.build_legends(rows, colours)
    return PlotSpec(title, x_axis, Axis.from_values("Value", curves), marks, legends=legends, caption=caption)


def build_box_plot(title: str, data: StageData, allows_log_axis: bool) -> PlotSpec:
    """Draw the distribution of each sample's values, for a sample of the rows."""
    rows, colours, caption = data.sample_rows(_MAX_BOX_COUNT)
    values, names = data.rows.data.take_rows(rows), data.table.get_row_names(rows)
    if is_logarithmic := allows_log_axis and needs_log_axis(values):
        caption, values = (
            join_clauses(caption, "zeros are left out" * bool((values == 0).any())),
            take_logarithm(values),
        )
    has_values = ~np.isnan(values).all(axis=1)
    quantiles = np.full((5, len(rows)), np.nan)
    quantiles[:, has_values] = np.nanpercentile(values[has_values], (5, 25, 50, 75, 95), axis=1)
    (low, lower, median, upper, high), centres = quantiles, np.arange(len(rows))
    left, right, gaps = centres - 0.35, centres + 0.35, np.full(len(rows), np.nan)
    # One mark joins the lines of many boxes, with NaN between them. Each array has shape (x and y, vertices, rows).
    boxes = np.array([[left, right, right, left, left, gaps], [lower, lower, upper, upper, lower, gaps]])
    whiskers = np.array([[centres] * 6, [low, lower, gaps, upper, high, gaps]])
    medians = np.array([[left, right, gaps], [median, median, gaps]])

    def join_lines(vertices: Floats, mask: Bools, colour: str, width: float = 1, fill_opacity: float = 0) -> Lines:
        x, y = vertices[:, :, mask & has_values].transpose(0, 2, 1).reshape(2, -1)
        return Lines(x, y, colour, width, fill_opacity=fill_opacity)

    marks: list[Mark] = []
    for colour in dict.fromkeys(np.array(colours)[has_values].tolist()):
        has_colour = np.array(colours) == colour
        marks += [join_lines(boxes, has_colour, colour, fill_opacity=0.3), join_lines(whiskers, has_colour, colour)]
    marks.append(join_lines(medians, has_values, "text", 1.5))

    def find_hit(x: float, *_: float) -> Hit | None:
        if not 0 <= (index := round(x)) < len(rows):
            return None
        median = 10 ** quantiles[2, index] if is_logarithmic else quantiles[2, index]
        return Hit([names[index], f"Median: {format_value(median)}"])

    is_named = len(rows) <= _MAX_NAMED_BOX_COUNT
    return PlotSpec(
        title,
        Axis.from_categories([shorten_text(name, 12) if is_named else "" for name in names]),
        Axis.from_values("log₁₀ value" if is_logarithmic else "Value", quantiles),
        marks,
        legends=data.build_legends(rows, colours),
        caption=join_clauses("one box for each sample: quartiles, and whiskers from 5% to 95%", caption),
        hit_test=find_hit,
    )


def build_histogram(
    title: str, axis_title: str, series: dict[str, Floats], caption: str = "", axis: Axis | None = None
) -> PlotSpec:
    """Overlay the histograms of one or two `series`, which are by their names in the legend. NaN is ignored."""
    series = {name: values[np.isfinite(values)] for name, values in series.items()}
    pooled = np.concatenate(list(series.values()))
    axis = axis or Axis.from_values(shorten_text(axis_title, 2 * MAX_NAME_LENGTH), pooled, margin=1e-9)
    edges = np.linspace(axis.low, axis.high, int(np.clip(np.sqrt(len(pooled)) * 1.5, 10, 60)) + 1)
    counts = [np.histogram(values, edges)[0].astype(float) for values in series.values()]
    colours = ("accent", "warm")[: len(series)]
    marks: list[Mark] = [
        Lines(np.repeat(edges, 2), np.pad(np.repeat(heights, 2), 1), colour, fill_opacity=0.35)
        for heights, colour in zip(counts, colours, strict=True)
    ]
    entries = [LegendEntry(name, colour, 1) for name, colour in zip(series, colours, strict=True)]
    y_axis = Axis("Count", 0, 1.06 * max(np.max(counts), 1), is_integer=True)
    legends = [Legend("", entries)] if len(entries) > 1 else []
    return PlotSpec(title, axis, y_axis, marks, legends=legends, caption=caption)


def build_selection_plot(x_title: str, x: Floats, y_title: str, y: Floats, is_kept: Bools) -> PlotSpec:
    """Draw each variable as a point, coloured by whether a step keeps it."""
    kept_count, size = int(is_kept.sum()), 7.0 if len(x) < 300 else 4.0
    marks: list[Mark] = [
        Points(x[mask], y[mask], (colour,), sizes=size)
        for mask, colour in ((~is_kept, MISSING_COLOUR), (is_kept, "accent"))
        if mask.any()
    ]
    entries = [
        LegendEntry(f"Kept ({kept_count:,})", "accent"),
        LegendEntry(f"Removed ({len(x) - kept_count:,})", MISSING_COLOUR),
    ]
    title = f"Keeps {kept_count:,} of {format_count(len(x), 'variable')}"
    axes = Axis.from_values(x_title, x), Axis.from_values(y_title, y)
    return PlotSpec(title, *axes, marks, legends=[Legend("", entries)])
