"""The strips above a heat map whose column j holds the table's rows `rows[edges[j] : edges[j + 1]]`."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from pcadesk.core.arrays import Bools, Floats, Ints
from pcadesk.core.data.groups import Groups, get_groups
from pcadesk.core.data.table import Column, GroupOrigin, Role, RoleReason
from pcadesk.core.formatting import format_percent
from pcadesk.plots.drawing import geometry
from pcadesk.plots.drawing.colours import GROUP_PALETTE, MISSING_COLOUR, compute_colour_levels
from pcadesk.plots.drawing.spec import Heatmap, Legend, LegendEntry, Lines, Mark
from pcadesk.plots.group_styles import GroupStyles, resolve_group_styles
from pcadesk.plots.scene import Scene, format_value
from pcadesk.plots.styling import build_group_legend, format_legend_title, get_continuous_palette, list_group_labels

MAX_STRIP_COUNT = 4
MAX_LEGEND_ENTRY_COUNT = 20  # no further annotation is added beyond this
_MAX_INSPECTED_COLUMN_COUNT = 50
_BAND_COUNT = 10  # a column of several samples shows its groups' proportions in this many bands
_HALF_HEIGHT = 0.44
# Dark and light colours alternate, so that the levels of one strip contrast. Most are Paul Tol's.
_STRIP_PALETTE = (
    *("#332288", "#ddcc77", "#cc6677", "#88ccee", "#117733", "#ffaabb"),
    *("#882255", "#bbcc33", "#555555", "#44aa99", "#994f00", "#c2a5cf"),
)
_SQUARE = 1  # an index into SHAPES


@dataclass(frozen=True, eq=False)
class Strip:
    title: str
    mark: Heatmap
    legend: Legend
    describe_column: Callable[[int], str]  # returns a line of the tooltip


def build_strips(scene: Scene, rows: Ints, edges: Ints) -> list[Strip]:
    """Return the strips of the clusters, of the colouring and shapes, and of other annotations with few groups.

    The clusters and the colouring have their colours of the other plots. The rest share another palette, unless
    the user chose a group's colour.
    """
    table, colour_column = scene.table, scene.get_column(scene.display.colour)
    clusters = [column for column in table.annotations if column.origin is GroupOrigin.CLUSTERING]
    chosen = list(filter(None, [*clusters, colour_column, scene.get_column(scene.display.shape)]))
    strips, other_colours, style = list[Strip](), cycle(_STRIP_PALETTE), scene.display.style
    for column in dict.fromkeys([*chosen, *table.annotations[:_MAX_INSPECTED_COLUMN_COUNT]]):
        groups = None if column.role is Role.VARIABLE else get_groups(table, column)
        if column not in chosen and not _is_informative(column, groups, len(rows), strips):
            continue
        if groups:
            styles = resolve_group_styles(style, scene.group_sources, column.name, groups)
            if column not in clusters and column is not colour_column:
                chosen_keys = {item.group for item in style.group_colours if item.column == column.name}
                for code, colour in zip(range(len(groups.names)), other_colours, strict=False):
                    styles.colours[code] = styles.colours[code] if styles.keys[code] in chosen_keys else colour
            strips.append(_build_group_strip(scene, column, groups, styles, rows, edges, len(strips)))
        elif column.is_numeric and not np.isnan(values := table.get_values(column)[rows]).all():
            strips.append(_build_number_strip(scene, column, values, edges, len(strips)))
    return strips


def _is_informative(column: Column, groups: Groups | None, row_count: int, strips: list[Strip]) -> bool:
    """Return whether `column`, which the user did not choose, deserves a strip after `strips`."""
    if not groups or column.role is Role.LABEL or column.reason in (RoleReason.COUNTER, RoleReason.BOOKKEEPING):
        return False
    count = len(groups.names)
    return (
        len(strips) < MAX_STRIP_COUNT
        and 2 <= count <= min(len(GROUP_PALETTE), row_count // 2)
        and count + sum(len(strip.legend.entries) for strip in strips) <= MAX_LEGEND_ENTRY_COUNT
    )


def _list_band_fractions(edges: Ints) -> Floats:
    """Return the fraction of a strip's height at the middle of each band."""
    count = _BAND_COUNT if np.diff(edges).max() > 1 else 1
    return (np.arange(count) + 0.5) / count


def _build_mark(levels: Ints, palette: list[str], y: int) -> Heatmap:
    return Heatmap(np.full(levels.shape, np.nan), levels, palette, y_range=(y - _HALF_HEIGHT, y + _HALF_HEIGHT))


def _build_group_strip(
    scene: Scene, column: Column, groups: Groups, styles: GroupStyles, rows: Ints, edges: Ints, y: int
) -> Strip:
    title, names = scene.format_column_name(column.name), list_group_labels(scene, column.name, groups)
    sizes = np.diff(edges)
    cells = np.repeat(np.arange(len(sizes)), sizes) * len(names) + groups.codes[rows] % len(names)
    counts = np.bincount(cells, minlength=len(sizes) * len(names)).reshape(len(sizes), -1)
    levels = (counts.cumsum(axis=1) / sizes[:, None] < _list_band_fractions(edges)[:, None, None]).sum(axis=2)
    count_texts = [f"{count:,}" if count else "" for count in counts.sum(axis=0)]
    template = LegendEntry("", "", _SQUARE, is_editable=False)
    legend = build_group_legend(scene, column.name, groups, styles, count_texts, template)

    def describe_column(index: int) -> str:
        fraction = counts[index].max() / sizes[index]
        return f"{title}: {names[counts[index].argmax()]}" + (f" ({format_percent(fraction)})" if fraction < 1 else "")

    return Strip(legend.title or title, _build_mark(levels, styles.colours, y), legend, describe_column)


def _build_number_strip(scene: Scene, column: Column, values: Floats, edges: Ints, y: int) -> Strip:
    """`values` are in the order of the map."""
    title, palette = scene.format_column_name(column.name), get_continuous_palette(scene)
    counts = np.add.reduceat(~np.isnan(values), edges[:-1], dtype=float)
    means = np.add.reduceat(np.nan_to_num(values), edges[:-1]) / np.where(counts, counts, np.nan)
    low, high = float(np.nanmin(means)), float(np.nanmax(means))
    anchors = {low: 0, (low + high) / 2: len(palette) // 2, high: -1} if high > low else {low: 0}
    entries = [LegendEntry(format_value(value), palette[level], _SQUARE) for value, level in anchors.items()]
    mark = _build_mark(compute_colour_levels(means, low, high)[None], [*palette, MISSING_COLOUR], y)
    legend = Legend(format_legend_title(scene, column.name), entries, column.name)
    return Strip(legend.title or title, mark, legend, lambda index: f"{title}: {format_value(means[index])}")


def build_selection_marks(is_selected: Bools, edges: Ints, y: int) -> list[Mark]:
    """Fill each column to the fraction of its rows that are selected. A tick shows one that is too narrow to see."""
    fractions = np.add.reduceat(is_selected, edges[:-1], dtype=float) / np.diff(edges)
    levels, columns = fractions > _list_band_fractions(edges)[::-1, None], np.flatnonzero(fractions)
    ticks = geometry.join_polylines(columns, columns), np.tile([y, y + _HALF_HEIGHT, np.nan], len(columns))
    return [_build_mark(levels.astype(np.intp), ["base", "text"], y), Lines(*ticks)]
