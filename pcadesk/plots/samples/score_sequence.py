"""The scores on one component against the row number, a numeric column or a date."""

from copy import replace

import numpy as np

from pcadesk.core.data.dates import parse_dates
from pcadesk.core.messages import InputError
from pcadesk.plots.drawing.spec import Axis, PlotSpec, ReferenceLine
from pcadesk.plots.plot import Plot
from pcadesk.plots.samples.hotelling import HOTELLING_OPTIONS, build_hotelling_outline
from pcadesk.plots.samples.row_points import POINT_OPTIONS, build_row_plot
from pcadesk.plots.scene import Scene
from pcadesk.plots.styling import build_styling


def _build_score_sequence(scene: Scene) -> PlotSpec:
    component, order_key = scene.component, scene.display.order
    y = scene.analysis.compute_scores([component])[:, 0]
    x, x_title = np.arange(1.0, scene.table.row_count + 1), "Row"
    if order_key and (values := scene.get_numeric_values(order_key)) is not None:
        x, x_title = values, scene.format_column_name(order_key.name)
    elif column := scene.get_column(order_key):
        if not (parsed_dates := parse_dates(scene.table.get_text(column))):
            raise InputError(
                f"{scene.format_column_name(column.name)} holds neither numbers nor dates whose day and month can "
                "be told apart."
            )
        x, first_date = parsed_dates
        x_title = f"{scene.format_column_name(column.name)} (days since {first_date})"
    styling = build_styling(scene)
    interval = build_hotelling_outline(scene.analysis, y[:, None], styling.caption_parts)
    limit_lines = [] if interval is None else [ReferenceLine("y", end, "soft") for end in interval[0]]
    axes = (
        replace(Axis.from_values(x_title, x, margin=0.03), is_integer=x_title == "Row"),
        Axis.from_values(scene.format_axis_title(component), scene.mask_off_scale_rows(y), interval),
    )
    spec = build_row_plot(
        scene,
        styling,
        "Scores in order",
        axes,
        (x, y),
        [ReferenceLine("y", 0), *limit_lines],
        {scene.analysis.get_component_name(component): y},
    )
    return replace(spec, view_key=(scene.get_view_key(component), order_key))


SCORE_SEQUENCE = Plot(
    name="sequence",
    label="Scores in order",
    builder=_build_score_sequence,
    group="scores",
    axis_count=1,
    options=("order", *POINT_OPTIONS, *HOTELLING_OPTIONS),
    shows_selection=True,
)
