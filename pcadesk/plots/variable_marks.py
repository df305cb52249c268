"""The bars and tooltips of the plots that draw one mark for each variable."""

from copy import replace

import numpy as np

from pcadesk.core.analysis import format_component_name
from pcadesk.core.arrays import Floats, Ints, find_top_indices
from pcadesk.core.formatting import shorten_text
from pcadesk.plots.drawing import geometry
from pcadesk.plots.drawing.pins import LabelKey
from pcadesk.plots.drawing.spec import Axis, Bars, Hit, HitTest, Labels, Mark, PlotSpec, ReferenceLine
from pcadesk.plots.scene import Scene, format_value
from pcadesk.plots.variable_labels import MAX_TOOLTIP_LINE_LENGTH, describe_variable

MAX_BAR_COUNT = 20
MAX_ARROW_LABEL_LENGTH = 36  # more than that of other names, since these wrap


def build_variable_hit(scene: Scene, variable_index: int, text: str, point: tuple[float, float] | None = None) -> Hit:
    column = scene.analysis.preprocessed.variables[variable_index]
    title = shorten_text(scene.get_column_label(column.name), MAX_TOOLTIP_LINE_LENGTH)
    name = column.source_name
    lines = [title, text, *describe_variable(scene.table, name, title), "Click to colour the scores by it"]
    return Hit(lines, variable=name, position=point)


def format_component_values(components: list[int], values: Floats) -> str:
    return "  ".join(
        f"{format_component_name(component)} {format_value(value)}"
        for component, value in zip(components, values, strict=True)
    )


def build_arrow_labels(scene: Scene, variable_indices: Ints, x: Floats, y: Floats) -> Labels:
    """Return the labels of the variables, or levels, that are drawn at `x` and `y`."""
    names = [scene.analysis.preprocessed.variables[index].name for index in variable_indices]
    texts = [shorten_text(scene.get_column_label(name), MAX_ARROW_LABEL_LENGTH) for name in names]
    return Labels.from_texts(x, y, texts, is_outward=True).with_keys("variable", names)


def build_pinnable_hit(scene: Scene, variable_index: int, text: str, point: tuple[float, float]) -> Hit:
    key = LabelKey("variable", scene.analysis.preprocessed.variables[variable_index].name)
    return replace(build_variable_hit(scene, variable_index, text, point), label_key=key)


def build_arrow_hit_test(
    scene: Scene, variable_indices: Ints, x: Floats, y: Floats, values: Floats, components: list[int]
) -> HitTest:
    """Return the hit test for arrows with tips at `x` and `y`. `values` has shape (arrows, components)."""

    def find_hit(*pointer: float) -> Hit | None:
        if (index := geometry.find_nearest_point(x, y, *pointer)) is None:
            return None
        text = format_component_values(components, values[index])
        return build_pinnable_hit(scene, variable_indices[index], text, (x[index], y[index]))

    return find_hit


def build_ranked_bars(scene: Scene, title: str, x_title: str, values: Floats, value_name: str) -> tuple[PlotSpec, Ints]:
    """Plot the `values`, of shape (p,), that are largest in magnitude, as sorted horizontal bars.

    Return the plot and the variable index of each bar. `value_name` precedes the value in the tooltip.
    """
    indices = find_top_indices(np.abs(values), MAX_BAR_COUNT)
    indices = indices[np.argsort(-values[indices], kind="stable")]
    lengths, y = values[indices], np.arange(len(indices), dtype=float)
    marks: list[Mark] = [
        Bars(y[mask], lengths[mask], colour, is_horizontal=True)
        for mask, colour in ((lengths >= 0, "accent"), (lengths < 0, "warm"))
    ]

    def find_hit(_: float, pointer_y: float, *__: float) -> Hit | None:
        if not 0 <= (bar_index := round(pointer_y)) < len(indices):
            return None
        return build_variable_hit(scene, indices[bar_index], f"{value_name} {format_value(lengths[bar_index])}")

    spec = PlotSpec(
        title,
        Axis.from_values(x_title, lengths, 0),
        Axis.from_categories(scene.format_variable_names(indices), is_inverted=True),
        [*marks, ReferenceLine("x", 0, "soft")],
        caption=f"the {len(indices)} largest of {len(values):,}" if len(indices) < len(values) else "",
        hit_test=find_hit,
        view_key=object(),
    )
    return spec, indices
