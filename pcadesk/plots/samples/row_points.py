"""The points, labels and tooltips of every plot that draws one point for each row."""

import re
from collections.abc import Callable
from copy import replace
from typing import Any

import numpy as np

from pcadesk.core.arrays import NO_ROWS, Bools, Floats, Ints, find_top_indices
from pcadesk.core.data.table import Table
from pcadesk.core.diagnostics.cell_text import format_cell
from pcadesk.core.diagnostics.distances import Distances, compute_distances, compute_projected_distances
from pcadesk.core.formatting import format_count, select_plural, shorten_text
from pcadesk.core.methods.capabilities import HasDistances
from pcadesk.plots.drawing import geometry
from pcadesk.plots.drawing.pins import LabelKey
from pcadesk.plots.drawing.spec import (
    Axis,
    Hit,
    Labels,
    Legend,
    LegendEntry,
    Lines,
    Mark,
    PlotSpec,
    Points,
    combine_hit_tests,
)
from pcadesk.plots.pinning import find_pinned_new_rows, find_pinned_rows, list_new_row_key_names, list_row_key_names
from pcadesk.plots.scene import Scene, format_value
from pcadesk.plots.styling import Styling

# The fields of DisplaySettings that `build_row_plot` follows.
STYLE_OPTIONS = ("colour", "shape", "size", "excluded")
POINT_OPTIONS = (*STYLE_OPTIONS, "point_labels")

MAX_TOOLTIP_VARIABLE_COUNT = 8
MAX_LABELLED_SELECTION_SIZE = 12  # where `point_labels` is "few"
MAX_LABEL_COUNT = 20_000
_MAX_SHORT_LABEL_COUNT = 200
_GROUP_NAME_END = r"(?:[ _.-]+(?=[^\W_])|(?<=\D)(?=\d))"  # separators before a word, or the start of a number


def build_row_plot(
    scene: Scene,
    styling: Styling,
    title: str,
    axes: tuple[Axis, Axis],
    xy: tuple[Floats, Floats],
    background_marks: list[Mark],
    tooltip_values: dict[str, Floats],
) -> PlotSpec:
    """Plot the table's n rows as points over `background_marks`.

    Each array in `xy` has shape (panel_count * n,), with the panels concatenated. `tooltip_values` maps a name to an
    array of shape (n,).
    """
    (x, y), row_count = xy, scene.table.row_count
    panel_count = len(x) // row_count

    def repeat_for_panels(values: Any) -> Any:
        # np.tile would hold the GIL, and so block the GUI thread.
        return np.concatenate([values] * panel_count) if panel_count > 1 and isinstance(values, np.ndarray) else values

    if styling.hidden_rows is not None:
        x = np.where(repeat_for_panels(styling.hidden_rows), np.nan, x)
    excluded = scene.analysis.preprocessed.excluded_mask
    pinned_rows = find_pinned_rows(scene.table, scene.display.labels)
    points = Points(
        x,
        y,
        styling.palette,
        repeat_for_panels(styling.colour_indices),
        repeat_for_panels(styling.shape_indices),
        repeat_for_panels(styling.sizes) * (0.65 if panel_count > 1 else 1),
        repeat_for_panels(excluded if excluded.any() else None),
        repeat_for_panels(scene.selection),
        opacity=scene.display.style.point_opacity,
        dot_scale=scene.display.style.point_scale,
    )

    def find_hit(*pointer: float) -> Hit | None:
        if (index := geometry.find_nearest_point(x, y, *pointer)) is None:
            return None
        row = index % row_count
        details = ["  ".join(f"{name} {format_value(values[row])}" for name, values in tooltip_values.items())]
        if excluded[row]:
            details.append("Excluded from the fit")
        key = LabelKey("row", list_row_key_names(scene.table, np.array([row]), pinned_rows)[0])
        return Hit(_build_tooltip(scene, scene.table, row, details), row, position=(x[index], y[index]), label_key=key)

    return PlotSpec(
        title,
        *axes,
        [*background_marks, points, *_build_labels(scene, styling, x, y, pinned_rows)],
        legends=list(styling.legends),
        colour_scale=styling.colour_scale,
        caption="; ".join(styling.caption_parts + _describe_excluded_rows(scene, axes, x[:row_count], y[:row_count])),
        hit_test=find_hit,
        find_rows_in_polygon=lambda polygon: np.logical_or.reduce(
            geometry.mask_points_in_polygon(polygon, x, y).reshape(panel_count, row_count)
        ),
    )


def add_new_rows(scene: Scene, spec: PlotSpec, xy: Floats, t2_limit: Lines | None = None) -> PlotSpec:
    """Return `spec` with the scene's projected rows at `xy`, of shape (2, n), and with axes that contain them."""
    projected_rows = scene.projected_rows
    assert projected_rows, "scene has no projected rows"
    (x, y), table = xy, projected_rows.table

    def find_hit(*pointer: float) -> Hit | None:
        if (row := geometry.find_nearest_point(x, y, *pointer)) is None:
            return None
        tooltip_lines = _build_tooltip(scene, table, row, ["A new sample"])
        return Hit(
            tooltip_lines,
            position=(x[row], y[row]),
            get_projected_mask=lambda: np.arange(len(x)) == row,
            label_key=LabelKey("new-row", list_new_row_key_names(table, np.array([row]))[0]),
        )

    marks: list[Mark] = [Points(x, y, ["text"], shapes=3, sizes=10, is_hollow=True)]
    if (selection := scene.projected_selection) is not None:
        marks.append(Points(x[selection], y[selection], ["text"], shapes=3, sizes=12))
    entries = [LegendEntry(f"New samples ({table.row_count:,})", "text", 3, is_hollow=True)]
    if t2_limit:
        marks.append(t2_limit)
        entries.append(LegendEntry(f"Their {scene.analysis.settings.limits.confidence} T² limit", "text", "dashes"))
    rows = _list_labelled_rows(scene, len(x), selection, lambda: compute_projected_distances(projected_rows))
    rows = rows[~np.isnan(x[rows] + y[rows])][:MAX_LABEL_COUNT]
    if len(rows := np.union1d(rows, find_pinned_new_rows(table, scene.display.labels))):
        labels = Labels(x[rows], y[rows], lambda indices: table.get_row_names(rows[indices]))
        marks.append(labels.with_keys("new-row", list_new_row_key_names(table, rows)))
    return replace(
        spec,
        x=Axis.from_values(spec.x.title, spec.x.low, spec.x.high, x, t2_limit.x if t2_limit else None, margin=0.02),
        y=Axis.from_values(spec.y.title, spec.y.low, spec.y.high, y, t2_limit.y if t2_limit else None, margin=0.02),
        marks=[*spec.marks, *marks],
        legends=[*spec.legends, Legend("Projected", entries)],
        hit_test=combine_hit_tests(find_hit, spec.hit_test),
    )


def _build_tooltip(scene: Scene, table: Table, row: int, details: list[str]) -> list[str]:
    """Return the lines for `row` of `table`: its title, `details`, its colour column and its first variables."""
    rows, variables = np.array([row]), scene.analysis.preprocessed.source_variables
    names = [column.name for column in variables[:MAX_TOOLTIP_VARIABLE_COUNT]]
    colour_column = scene.get_column(scene.display.colour)
    cells = {
        column.name: shorten_text(format_cell(table, column, row), 40)
        for column in map(table.columns_by_name.get, [colour_column.name, *names] if colour_column else names)
        if column and column is not table.label
    }
    values = [f"{scene.format_column_name(name)}: {cell or 'missing'}" for name, cell in cells.items()]
    omitted_count = len(variables) - MAX_TOOLTIP_VARIABLE_COUNT
    title = f"{table.get_row_names(rows)[0]}  ·  row {row + 1:,}" if table.label else f"Row {row + 1:,}"
    return [title, *details, *values, *([f"and {omitted_count:,} more"] if omitted_count > 0 else [])]


def _describe_excluded_rows(scene: Scene, axes: tuple[Axis, Axis], x: Floats, y: Floats) -> list[str]:
    """Return caption clauses that stay true when a biplot, new rows or equal scales widen `axes`."""
    excluded_rows = np.flatnonzero(scene.analysis.preprocessed.excluded_mask)
    drawn_rows = excluded_rows[~np.isnan(x[excluded_rows] + y[excluded_rows])]
    is_inside = [
        (axis.low <= values) & (values <= axis.high)
        for axis, values in zip(axes, (x[drawn_rows], y[drawn_rows]), strict=True)
    ]
    caption_parts = []
    if drawn_count := len(drawn_rows):
        caption_parts.append(
            "faint points are excluded"
            if np.all(is_inside)
            else f"{format_count(drawn_count, 'excluded sample')} {select_plural(drawn_count)} faint or beyond the axes"
        )
    if hidden_count := len(excluded_rows) - drawn_count:
        caption_parts.append(f"{format_count(hidden_count, 'excluded sample')} {select_plural(hidden_count)} not shown")
    return caption_parts


def _list_labelled_rows(
    scene: Scene, row_count: int, selection: Bools | None, get_distances: Callable[[], Distances | None]
) -> Ints:
    """Return the indices that `point_labels` selects among the table's rows, or among the projected rows."""
    mode = scene.display.point_labels
    if selection is not None and (
        mode == "selected" or (mode == "few" and selection.sum() <= MAX_LABELLED_SELECTION_SIZE)
    ):
        return np.flatnonzero(selection)
    if mode == "outliers" and scene.analysis.supports(HasDistances) and (distances := get_distances()):
        return np.flatnonzero(distances.is_outlier)
    return np.arange(row_count if mode == "all" else 0)


def _rank_labelled_rows(scene: Scene, x: Floats, y: Floats) -> Ints:
    """Return the rows that `point_labels` selects, giving priority to those furthest from their mean."""
    rows = _list_labelled_rows(scene, len(x), scene.selection, lambda: compute_distances(scene.analysis))
    rows = rows[~np.isnan(x[rows] + y[rows])]
    if not len(rows):
        return rows
    squared_distances = sum(((values - values.mean()) / (values.std() or 1)) ** 2 for values in (x[rows], y[rows]))
    return rows[find_top_indices(np.asarray(squared_distances), MAX_LABEL_COUNT)]


def _list_short_labels(scene: Scene, styling: Styling, rows: Ints) -> list[str]:
    """Return the labels of `rows` without a leading group name that the legend gives, such as `3` for `Control_3`.

    The list is empty unless every point is labelled.
    """
    groups, display = styling.colour_groups, scene.display
    has_legend = display.style.legend_position != "none"
    if not (groups and has_legend and display.point_labels == "all" and len(rows) <= _MAX_SHORT_LABEL_COUNT):
        return []
    return [
        label if code < 0 else re.sub(rf"^{re.escape(groups.names[code])}{_GROUP_NAME_END}", "", label)
        for label, code in zip(scene.format_point_labels(rows), groups.codes[rows], strict=True)
    ]


def _build_labels(scene: Scene, styling: Styling, x: Floats, y: Floats, pinned_rows: dict[int, str]) -> list[Labels]:
    """Return the labels of each panel. A plot with several panels labels only `pinned_rows`."""
    row_count = scene.table.row_count
    rows = _rank_labelled_rows(scene, x, y) if len(x) == row_count else NO_ROWS
    if not len(rows := np.concatenate([rows, np.setdiff1d(np.fromiter(pinned_rows, np.intp), rows)])):
        return []
    key_names = list_row_key_names(scene.table, rows, pinned_rows)
    return [
        Labels(
            x[start + rows],
            y[start + rows],
            lambda indices: scene.format_point_labels(rows[indices]),
            kind="row",
            key_names=key_names,
            panel_index=panel_index,
            short_texts=_list_short_labels(scene, styling, rows),
        )
        for panel_index, start in enumerate(range(0, len(x), row_count))
    ]
