"""Each variable's r² or η² with the components, which puts numeric and categorical variables on one scale."""

import numpy as np

from pcadesk.core.arrays import Floats, Ints, find_top_indices
from pcadesk.core.statistics.variable_associations import compute_variable_associations
from pcadesk.plots.drawing import geometry
from pcadesk.plots.drawing.pins import LabelKey
from pcadesk.plots.drawing.spec import Axis, Bars, Hit, Labels, Legend, LegendEntry, Mark, PlotSpec, Points
from pcadesk.plots.plot import Plot
from pcadesk.plots.scene import MAX_NAME_LENGTH, MAX_ROW_NAME_LENGTH, Scene
from pcadesk.plots.variable_marks import MAX_BAR_COUNT, format_component_values

_MAX_LABEL_COUNT = 40
_KINDS = (("Numeric (r²)", "accent", 0), ("Categorical (η²)", "warm", 2))  # legend text, colour and shape


def _build_variable_associations(scene: Scene) -> PlotSpec:
    components, variables = scene.get_axis_components(), scene.analysis.preprocessed.source_variables
    values = compute_variable_associations(scene.analysis, components)
    kinds = np.array([column.level is not None for column in variables], np.intp)
    measure = " or ".join(("r²", "η²")[kind] for kind in np.unique(kinds))
    titles = [f"{measure} with {scene.analysis.get_component_name(component)}" for component in components]
    is_single = len(components) == 1
    order = find_top_indices(values.sum(axis=1), MAX_BAR_COUNT if is_single else _MAX_LABEL_COUNT)
    strong_count = len(order)
    if not is_single and (pins := scene.display.labels.get_pins("variable")):
        is_pinned = np.array([column.name in pins for column in variables])
        order = np.concatenate([order, np.setdiff1d(np.flatnonzero(is_pinned), order)])
    key_names = [variables[index].name for index in order]
    names = scene.format_variable_names(order, MAX_ROW_NAME_LENGTH if is_single else MAX_NAME_LENGTH)
    x, y = (values[order, 0], np.arange(len(order), dtype=float)) if is_single else values.T

    def find_hit(*pointer: float) -> Hit | None:
        if (point := geometry.find_nearest_point(x, y, *pointer)) is None:
            return None
        name = variables[index := order[point] if is_single else point].name
        text = f"{('r²', 'η²')[kinds[index]]} with {format_component_values(components, values[index])}"
        lines = [scene.format_column_name(name), text, "Click to colour the scores by it"]
        key = None if is_single else LabelKey("variable", name)
        return Hit(lines, variable=name, position=(x[point], y[point]), label_key=key)

    return PlotSpec(
        f"{measure} of the variables",
        Axis(titles[0], -0.04, 1.08),
        Axis.from_categories(names, is_inverted=True) if is_single else Axis(titles[1], -0.04, 1.08),
        _build_bars(x, y, kinds[order]) if is_single else _build_points(x, y, kinds, order, names, key_names),
        legends=[Legend("", [LegendEntry(*kind) for kind in _KINDS])] if kinds.any() and not kinds.all() else [],
        caption=f"the {strong_count} strongest of {len(variables):,} are named" if len(order) < len(variables) else "",
        hit_test=find_hit,
        view_key=("associations", *components),
    )


def _build_bars(x: Floats, y: Floats, kinds: Ints) -> list[Mark]:
    return [
        Bars(y[kinds == kind], x[kinds == kind], colour, is_horizontal=True)
        for kind, (_, colour, _) in enumerate(_KINDS)
    ]


def _build_points(
    x: Floats, y: Floats, kinds: Ints, named_indices: Ints, names: list[str], key_names: list[str]
) -> list[Mark]:
    colours, shapes = [colour for _, colour, _ in _KINDS], [shape for _, _, shape in _KINDS]
    return [
        Points(x, y, colours, kinds, np.array(shapes)[kinds], sizes=9 if len(x) < 1000 else 4),
        Labels.from_texts(x[named_indices], y[named_indices], names, is_outward=True).with_keys("variable", key_names),
    ]


VARIABLE_ASSOCIATIONS = Plot(
    name="variable-associations",
    label="r² or η² of variables",
    builder=_build_variable_associations,
    group="variables",
    axis_count=2,
    options=("variable_labels",),
)
