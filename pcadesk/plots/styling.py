"""The colours, shapes and sizes of the rows' points, with their legends."""

from collections.abc import Sequence
from copy import replace
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import numpy as np

from pcadesk.core.arrays import Bools, Floats, Ints
from pcadesk.core.data.groups import Groups, get_groups
from pcadesk.core.data.table import GroupOrigin, Role
from pcadesk.core.formatting import format_count, select_plural
from pcadesk.plots.drawing.colours import (
    CONTINUOUS_PALETTES,
    GROUP_PALETTES,
    MISSING_COLOUR,
    SHAPES,
    compute_colour_levels,
)
from pcadesk.plots.drawing.spec import MAX_SYMBOL_COUNT, ColourScale, Legend, LegendEntry, StyleTarget
from pcadesk.plots.group_styles import MISSING_GROUP_LABEL, GroupStyles, resolve_group_styles
from pcadesk.plots.scene import Scene, format_value
from pcadesk.plots.settings.display import StyleKey

_DIAMETER_RANGE = (4.0, 18.0)  # in pixels
_LOG_THRESHOLD_PERCENTILE = 10  # of the nonzero magnitudes


@dataclass(eq=False)
class Styling:
    """Each array has one entry for each row of the table."""

    palette: list[str]
    colour_indices: Ints | None = None  # into `palette`
    colour_groups: Groups | None = None
    shape_indices: Ints | int = 0
    sizes: Floats | float = 8.0
    hidden_rows: Bools | None = None
    legends: list[Legend] = field(default_factory=list)
    colour_scale: ColourScale | None = None
    caption_parts: list[str] = field(default_factory=list)


def build_styling(scene: Scene, has_symbols: bool = True) -> Styling:
    """Without `has_symbols`, as for curves, only the colours are set."""
    row_count, display, style = scene.table.row_count, scene.display, scene.display.style
    styling = Styling(
        palette=[style.point_colour or "accent"],
        shape_indices=SHAPES.index(style.point_shape),
        sizes=(10.0 if row_count < 50 else 8.0 if row_count < 1000 else 5.0) * style.point_scale,
    )
    is_dense = row_count > MAX_SYMBOL_COUNT
    shape_key, size_key = (display.shape, display.size) if has_symbols and not is_dense else (None, None)
    shape_groups = _get_shape_groups(scene, shape_key) if shape_key else None
    if isinstance(display.colour, StyleKey):
        sets_shapes = has_symbols and not is_dense and (not shape_groups or shape_key == display.colour)
        _set_colours(scene, styling, display.colour, sets_shapes)
    if not display.excluded:
        hidden_rows = False if styling.hidden_rows is None else styling.hidden_rows
        styling.hidden_rows = scene.analysis.preprocessed.excluded_mask | hidden_rows
    if is_dense and (display.shape or display.size):
        styling.caption_parts.append("too many points for shapes and sizes")
    if shape_key and shape_groups and shape_key != display.colour:
        _add_group_legend(scene, styling, shape_key, shape_groups, False, True)
    elif shape_key and not shape_groups and scene.get_column(shape_key):
        styling.caption_parts.append(
            f"{scene.format_column_name(shape_key.name)} has more groups than there are shapes"
        )
    if size_key:
        _set_sizes(scene, styling, size_key)
    return styling


def _get_groups(scene: Scene, key: StyleKey) -> Groups | None:
    """Return the groups of the column `key`. A variable that sets the colour is continuous, however few its values."""
    if not (column := scene.get_column(key)) or (column.role is Role.VARIABLE and key == scene.display.colour):
        return None
    return get_groups(scene.table, column)


def get_colouring_kind(scene: Scene) -> Literal["groups", "values", "plain"]:
    if not isinstance(key := scene.display.colour, StyleKey):
        return "plain"
    if _get_groups(scene, key):
        return "groups"
    column = scene.get_column(key)
    return "values" if key.kind == "distance" or (column and column.is_numeric) else "plain"


def format_legend_title(scene: Scene, column_name: str) -> str:
    return scene.display.style.legend_titles.get(column_name, scene.format_column_name(column_name))


def get_continuous_palette(scene: Scene) -> list[str]:
    return CONTINUOUS_PALETTES[scene.display.style.continuous_palette].list_colours()


def list_group_labels(scene: Scene, column_name: str, groups: Groups) -> list[str]:
    """Return the text that shows each of `groups`, followed by that of the missing value."""
    labels = scene.display.style.group_labels.get(column_name, {})
    defaults = zip([*groups.names, ""], [*scene.format_group_names(groups.names), MISSING_GROUP_LABEL], strict=True)
    return [labels.get(name, default) for name, default in defaults]


def build_group_legend(
    scene: Scene,
    column_name: str,
    groups: Groups,
    styles: GroupStyles,
    count_texts: Sequence[str],
    template: LegendEntry,
    shows_shapes: bool = False,
) -> Legend:
    """Return a legend of the groups whose item of `count_texts`, which is indexed like `styles`, is not empty.

    The entries are copies of `template`. If that has no colour, each gets its group's.
    """
    names, labels = [*groups.names, ""], list_group_labels(scene, column_name, groups)
    entries = [
        replace(
            template,
            text=f"{labels[code]} ({count_texts[code]})" if scene.display.style.has_counts else labels[code],
            label=labels[code],
            colour=template.colour or styles.colours[code],
            shape=styles.shapes[code] if shows_shapes else template.shape,
            group_name=names[code],
            get_row_mask=partial(np.equal, groups.codes, code),
            is_hidden=template.can_hide and names[code] in scene.display.hidden,
            target=StyleTarget(column_name, styles.keys[code], not template.colour, shows_shapes),
        )
        for code in styles.order
        if count_texts[code]
    ]
    return Legend(format_legend_title(scene, column_name), entries, column_name)


def _format_counts(scene: Scene, groups: Groups) -> list[str]:
    """Return each group's count of fitted rows, and of drawn rows if that is larger. The missing value is last."""
    is_fitted = scene.analysis.fit.input_data.fitted_mask
    is_drawn = is_fitted | scene.analysis.preprocessed.excluded_mask if scene.display.excluded else is_fitted
    fitted_counts, drawn_counts = (
        np.roll(groups.sizes - np.bincount(groups.codes[~mask] + 1, minlength=len(groups.sizes)), -1)
        for mask in (is_fitted, is_drawn)
    )
    return [
        "" if not drawn else f"{fitted:,}" if fitted == drawn else f"{fitted:,}/{drawn:,}"
        for fitted, drawn in zip(fitted_counts, drawn_counts, strict=True)
    ]


def _add_group_legend(
    scene: Scene, styling: Styling, key: StyleKey, groups: Groups, sets_colours: bool, sets_shapes: bool
) -> GroupStyles:
    style, column = scene.display.style, scene.get_column(key)
    is_shape_key = key == scene.display.shape and _get_shape_groups(scene, key) is not None
    has_distinct_shapes = is_shape_key or GROUP_PALETTES[style.palette].has_shapes
    styles = resolve_group_styles(style, scene.group_sources, key.name, groups, has_distinct_shapes)
    if sets_shapes:
        styling.shape_indices = (
            np.array(styles.shapes)[groups.codes] if len(set(styles.shapes)) > 1 else styles.shapes[0]
        )
    is_editable = column is not None and column.origin is not GroupOrigin.CLUSTERING
    template = LegendEntry("", "" if sets_colours else "soft", can_hide=sets_colours, is_editable=is_editable)
    counts = _format_counts(scene, groups)
    styling.legends.append(build_group_legend(scene, key.name, groups, styles, counts, template, sets_shapes))
    return styles


def _compute_bounds(scene: Scene, values: Floats) -> tuple[float, float]:
    """Return the limits of a scale of colours or sizes for `values`. As on an axis, excluded outliers do not count."""
    if np.isnan(on_scale := scene.mask_off_scale_rows(values)).all():
        on_scale = values
    return float(np.nanmin(on_scale)), float(np.nanmax(on_scale))


def _is_log_transformed(scene: Scene, key: StyleKey) -> bool:
    chain = scene.analysis.preprocessed.chain
    if key.kind != "column" or key.name not in chain.input_names:
        return False
    return any(
        step.is_logarithmic and key.name in chain.input_names[chain.locate_columns(index)]
        for index, step in enumerate(chain.steps)
    )


def _compute_log_threshold(values: Floats, low: float) -> float:
    """Return the `log_threshold` of a ColourScale that starts at `low`. `values` must not all be 0."""
    return 0 if low > 0 else float(np.percentile(np.abs(values[np.abs(values) > 0]), _LOG_THRESHOLD_PERCENTILE))


def _set_colours(scene: Scene, styling: Styling, key: StyleKey, sets_shapes: bool) -> None:
    if groups := _get_groups(scene, key):
        styles = _add_group_legend(scene, styling, key, groups, True, sets_shapes)
        styling.colour_groups, styling.palette = groups, styles.colours
        styling.colour_indices = groups.codes % len(styling.palette) if groups.sizes[0] else groups.codes
        if (hidden_rows := scene.hidden_rows) is not None:
            styling.hidden_rows, hidden_count = hidden_rows, int(hidden_rows.sum())
            styling.caption_parts.append(f"{format_count(hidden_count, 'sample')} {select_plural(hidden_count)} hidden")
    elif (values := scene.get_numeric_values(key)) is not None and not np.isnan(values).all():
        (low, high), palette = _compute_bounds(scene, values), get_continuous_palette(scene)
        styling.palette = [*palette, MISSING_COLOUR]
        threshold = _compute_log_threshold(values, low) if low < high and _is_log_transformed(scene, key) else None
        styling.colour_scale = ColourScale(format_legend_title(scene, key.name), palette, low, high, threshold)
        styling.colour_indices = compute_colour_levels(styling.colour_scale.compute_fractions(values), 0, 1)
        if threshold is not None:
            styling.caption_parts.append(f"colours are on {'an asinh' if threshold else 'a logarithmic'} scale")
    elif scene.get_column(key):
        styling.caption_parts.append(f"{scene.format_column_name(key.name)} has too many different values to colour by")


def _get_shape_groups(scene: Scene, key: StyleKey) -> Groups | None:
    """Return the groups of `key`, if there is a shape for each."""
    groups = _get_groups(scene, key)
    return groups if groups and len(groups.names) + bool(groups.sizes[0]) <= len(SHAPES) else None


def _set_sizes(scene: Scene, styling: Styling, key: StyleKey) -> None:
    """Make the area of each point linear in its value."""
    if (values := scene.get_numeric_values(key)) is not None and not np.isnan(values).all():
        bounds = _compute_bounds(scene, values)
        diameters = [diameter * scene.display.style.point_scale for diameter in _DIAMETER_RANGE]
        styling.sizes = np.sqrt(
            np.nan_to_num(np.interp(values, bounds, np.square(diameters)), nan=diameters[0] ** 2 / 4)
        )
        entries = [
            LegendEntry(format_value(bound), "soft", size=diameter)
            for bound, diameter in zip(bounds, diameters, strict=True)
        ]
        styling.legends.append(Legend(format_legend_title(scene, key.name), entries, key.name))
