"""Resolves a PlotStyle for the groups of one column: their colours, symbols and order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pcadesk.core.caching import cache_by_owner
from pcadesk.core.data.group_order import sort_by_meaning
from pcadesk.core.data.groups import Groups, get_groups
from pcadesk.core.data.label_groups import infer_label_groups
from pcadesk.core.data.table import LABEL_GROUPS_NAME, Column, Table
from pcadesk.plots.drawing.colours import GROUP_PALETTE, GROUP_PALETTES, MISSING_COLOUR, SHAPES
from pcadesk.plots.settings.style import PlotStyle

MISSING_GROUP_LABEL = "No value"


class GroupSources(NamedTuple):
    """Earlier stages of the table, with the same rows. They keep renames and filters from changing any colour."""

    unrenamed: Table | None = None
    unfiltered: Table | None = None


class GroupStyles(NamedTuple):
    """Each list but `order` is indexed by a group's code, and ends with the item of the missing value."""

    keys: list[str]  # the original names
    colours: list[str]
    shapes: list[int]  # indices into SHAPES
    order: list[int]  # the codes, in the order of the legend


def resolve_group_styles(
    style: PlotStyle, sources: GroupSources, column_name: str, groups: Groups, has_distinct_shapes: bool = False
) -> GroupStyles:
    """Without `has_distinct_shapes`, a group for which no symbol was chosen has `style.point_shape`."""
    original_names = map_original_names(sources, column_name)
    keys = [*(original_names.get(name, name) for name in groups.names), ""]
    if style.has_natural_order:
        indices, count = _find_indices(keys[:-1], list_original_names(sources.unrenamed, column_name), True)
    else:
        all_groups = _find_groups(sources.unfiltered, column_name)
        indices, count = _find_indices(groups.names, all_groups[1].names if all_groups else [], False)
    ranks = np.argsort(np.argsort(indices)).tolist()
    if count > len(GROUP_PALETTE):  # the groups that a filter leaves get the palette's distinct colours
        indices, count = ranks, len(ranks)

    palette = GROUP_PALETTES[style.palette].list_colours(count)
    colours = dict(zip(keys, [*(palette[index] for index in indices), MISSING_COLOUR], strict=True))
    colours |= {item.group: item.colour for item in style.group_colours if item.column == column_name}

    shapes = dict.fromkeys(keys, style.point_shape)
    if has_distinct_shapes:
        shape_indices = indices if style.has_natural_order and count < len(SHAPES) else ranks
        shapes = dict(zip(keys, [SHAPES[index % len(SHAPES)] for index in (*shape_indices, -1)], strict=True))
    shapes |= style.group_shapes.get(column_name, {})

    order = [*np.argsort(indices).tolist(), -1]
    if original_names and style.has_natural_order and (names := sort_by_meaning(tuple(groups.names))):
        order = [*map(groups.names.index, names), -1]
    chosen_ranks = {key: rank for rank, key in enumerate(style.group_orders.get(column_name, ()))}
    order.sort(key=lambda code: chosen_ranks.get(keys[code], len(chosen_ranks)))
    return GroupStyles(keys, [colours[key] for key in keys], [SHAPES.index(shapes[key]) for key in keys], order)


def _find_indices(names: list[str], all_names: Sequence[str], sorts_by_meaning: bool) -> tuple[list[int], int]:
    """Return the index of each of `names` in `all_names`, and their count. Those that it lacks are sorted alone."""
    if not set(names) <= set(all_names):
        all_names = (sorts_by_meaning and sort_by_meaning(tuple(names))) or names
    return list(map(all_names.index, names)), len(all_names)


def _find_column(table: Table, name: str) -> Column | None:
    return table.columns_by_name.get(name) or (infer_label_groups(table) if name == LABEL_GROUPS_NAME else None)


def _find_groups(table: Table | None, column_name: str) -> tuple[Column, Groups] | None:
    column = _find_column(table, column_name) if table else None
    return (column, groups) if table and column and (groups := get_groups(table, column)) else None


def list_original_names(table: Table | None, column_name: str) -> Sequence[str]:
    return _sort_group_names(table, column_name) if table else ()


@cache_by_owner
def _sort_group_names(table: Table, column_name: str) -> Sequence[str]:
    """Return the groups of `column_name` in their own order: that of their numeric codes, or of their meaning."""
    if not (result := _find_groups(table, column_name)):
        return ()
    column, groups = result
    if column.is_numeric and column.text is not None:
        values = np.full(len(groups.names) + 1, np.nan)
        values[groups.codes] = table.get_values(column)
        return [groups.names[code] for code in np.argsort(values[:-1], kind="stable")]
    return sort_by_meaning(tuple(groups.names)) or groups.names


def map_original_names(sources: GroupSources, column_name: str) -> dict[str, str]:
    """Return the original name of each group of `column_name`, or nothing if none of them is renamed."""
    unrenamed, renamed = sources
    if not unrenamed or not renamed or unrenamed is renamed:
        return {}
    return _compare_group_names(renamed, unrenamed, column_name)


@cache_by_owner
def _compare_group_names(renamed: Table, unrenamed: Table, column_name: str) -> dict[str, str]:
    """A merged group is keyed by the one that kept its name, or else by the first."""
    if not (before := _find_groups(unrenamed, column_name)) or not (after := _find_groups(renamed, column_name)):
        return {}
    old, new = before[1], after[1]
    new_codes = np.full(len(old.names) + 1, -1)
    new_codes[old.codes] = new.codes
    pairs = [(new.names[code], name) for code, name in zip(new_codes[:-1], old.names, strict=True) if code >= 0]
    unchanged = [pair for pair in pairs if pair[0] == pair[1]]
    return {} if len(unchanged) == len(pairs) else dict([*reversed(pairs), *unchanged])
