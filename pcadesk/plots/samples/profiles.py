"""Each row as a curve across the variables, before or after preprocessing."""

from collections.abc import Callable
from copy import replace
from functools import partial

import numpy as np

from pcadesk.core.arrays import Floats, sample_indices
from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.data.table import Column
from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import format_list, join_clauses
from pcadesk.core.messages import InputError
from pcadesk.core.settings import PreprocessingSettings, parse_range
from pcadesk.plots.curves import CurveLayout, decimate_curves
from pcadesk.plots.drawing.geometry import HIT_RADIUS
from pcadesk.plots.drawing.spec import Axis, Hit, Lines, Mark, PlotSpec, RangeSelector
from pcadesk.plots.plot import Plot
from pcadesk.plots.scene import Scene, format_value
from pcadesk.plots.styling import build_styling
from pcadesk.plots.variable_axis import build_variable_axis

MAX_CURVE_COUNT = 600
MAX_TOTAL_VERTEX_COUNT = 60_000
MAX_TOTAL_VARIATION = 10_000  # the summed vertical length of all curves, in plot heights


def _build_raw_profiles(scene: Scene) -> PlotSpec:
    variables = scene.table.variables
    data = scene.table.select_matrix(variables)
    return _add_range_selectors(
        scene, _build_profiles(scene, RAW_PROFILES.label, "Value", variables, data, lambda x: x)
    )


def are_profiles_centred(scene: Scene) -> bool:
    """By default, spectra that preprocessing has changed are drawn before centring, which would hide their shape."""
    if scene.display.centred != "auto":
        return scene.display.centred
    preprocessed = scene.analysis.preprocessed
    return scene.curve_positions is None or not (preprocessed.chain.texts or preprocessed.batch_correction)


def _build_preprocessed_profiles(scene: Scene) -> PlotSpec:
    z, variables = scene.analysis.fit.z, scene.analysis.preprocessed.variables
    if are_profiles_centred(scene):
        titles, scale = ("Profiles after centring and scaling", "Scaled value"), z.standardiser.transform
        spec = _build_profiles(scene, *titles, variables, z.data, scale)
    else:
        titles = "Profiles after preprocessing, before centring", "Preprocessed value"
        spec = _build_profiles(scene, *titles, variables, z.data, lambda block: block)
    return _add_range_selectors(scene, spec)


def _add_range_selectors(scene: Scene, spec: PlotSpec) -> PlotSpec:
    """Add the draggable ranges that crop the variables, if they are named by numbers."""
    if (coordinates := scene.parse_coordinates(scene.table.variables)) is None:
        return spec
    texts, extent = scene.analysis.settings.preprocessing.ranges, (coordinates.min(), coordinates.max())

    def build_edit(text: str, low: float, high: float) -> Edit:
        """Move the range `text`, or remove it if no variable is left in it."""
        inside = coordinates[(coordinates >= low) & (coordinates <= high)]
        ranges = [other for other in texts if other != text]
        ranges += [f"{inside.min():.15g}:{inside.max():.15g}"] if len(inside) else []
        if not ranges or len(inside) == len(coordinates):
            return Edit("Use all variables", assign(PreprocessingSettings, ranges=()))
        return Edit("Crop the variables", assign(PreprocessingSettings, ranges=tuple(sorted(ranges, key=parse_range))))

    bounds = {text: parse_range(text) for text in sorted(texts, key=parse_range)} or {"": extent}
    selectors = [
        RangeSelector(max(low, extent[0]), min(high, extent[1]), partial(build_edit, text))
        for text, (low, high) in bounds.items()
        if low <= extent[1] and high >= extent[0]
    ]
    range_list = format_list([f"{selector.low:g} to {selector.high:g}" for selector in selectors])
    return replace(
        spec,
        x=build_variable_axis(scene.table, scene.display, coordinates, 0.02),
        marks=[*selectors, *spec.marks],
        caption=join_clauses(f"the fit uses {range_list}" if texts else "", spec.caption),
    )


def _build_profiles(
    scene: Scene,
    title: str,
    y_title: str,
    variables: list[Column],
    data: ChunkedMatrix,
    scale: Callable[[Floats], Floats],
) -> PlotSpec:
    """Plot a sample of the rows of `data`, whose columns are `variables`, after applying `scale` to them."""
    if len(variables) < 2:
        raise InputError(f"A profile needs two numeric variables, and there is {'only one' if variables else 'none'}.")
    styling, coordinates = build_styling(scene, has_symbols=False), scene.parse_coordinates(variables)
    visible = ~scene.analysis.preprocessed.excluded_mask & (
        True if styling.hidden_rows is None else ~styling.hidden_rows
    )
    max_count = _compute_max_curve_count(
        scale(data.take_rows(sample_indices(scene.analysis.preprocessed.local_rows.fitted_indices, 5)))
    )
    selected = np.zeros_like(visible) if scene.selection is None else scene.selection
    rows = np.union1d(
        sample_indices(np.flatnonzero(visible), max_count), sample_indices(np.flatnonzero(selected), max_count // 2)
    )
    layout, curves = CurveLayout.from_variables(variables, coordinates), scale(data.take_rows(rows))
    line_x, line_curves = layout.join_segments(curves, is_decimated=True)
    colour_indices = np.zeros(len(rows), np.intp) if styling.colour_indices is None else styling.colour_indices[rows]
    marks: list[Mark] = []
    for is_selected in (False, True):
        opacity = 1 if is_selected else 0.15 if selected.any() else 0.9 if len(rows) < 30 else 0.5
        in_layer = selected[rows] == is_selected
        for colour_index in np.unique(colour_indices[in_layer]):
            group_curves = line_curves[(colour_indices == colour_index) & in_layer]
            colour = styling.palette[colour_index]
            marks.append(Lines(np.tile(line_x, len(group_curves)), group_curves.ravel(), colour, opacity=opacity))

    def find_hit(pointer_x: float, pointer_y: float, _: float, pixel_height: float) -> Hit | None:
        point_index = layout.find_nearest_index(pointer_x)
        column = layout.order[point_index]
        pixel_distances = np.nan_to_num(np.abs(curves[:, column] - pointer_y) / pixel_height, nan=np.inf)
        if not len(rows) or pixel_distances.min() > HIT_RADIUS:
            return None
        index = int(pixel_distances.argmin())
        value_text = f"{scene.format_column_name(variables[column].name)}: {format_value(curves[index, column])}"
        lines = [*scene.table.get_row_names(rows[[index]]), value_text]
        return Hit(lines, int(rows[index]), position=(layout.x[point_index], curves[index, column]))

    names = [scene.format_column_name(column.name) for column in variables] if coordinates is None else None
    return PlotSpec(
        title,
        Axis.from_categories(names) if names else build_variable_axis(scene.table, scene.display, layout.x, 0.02),
        Axis.from_values(y_title, curves),
        marks,
        legends=styling.legends,
        colour_scale=styling.colour_scale,
        caption=f"{len(rows):,} of {visible.sum():,} samples" if len(rows) < visible.sum() else "",
        hit_test=find_hit,
        view_key=(title, scene.get_view_key(0)),
    )


def _compute_max_curve_count(sample: Floats) -> int:
    """Return how many curves like those in `sample` to draw. Jagged curves paint slowly and cover each other."""
    curves = decimate_curves(np.arange(sample.shape[1]), sample)[1]
    mean_variation = np.nansum(np.abs(np.diff(curves / (np.nanmax(curves) - np.nanmin(curves) or 1)))) / len(curves)
    return int(
        min(MAX_TOTAL_VERTEX_COUNT / curves.shape[1], MAX_TOTAL_VARIATION / max(mean_variation, 1), MAX_CURVE_COUNT)
    )


RAW_PROFILES = Plot(
    name="profiles",
    label="Profiles as measured",
    builder=_build_raw_profiles,
    group="profiles",
    options=("colour", "variable_labels", "reverse"),
    shows_selection=True,
)
PREPROCESSED_PROFILES = replace(
    RAW_PROFILES,
    name="prepared-profiles",
    label="Preprocessed profiles",
    builder=_build_preprocessed_profiles,
    options=(*RAW_PROFILES.options, "centred"),
)
