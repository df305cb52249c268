"""Plots for the forms of the filters: each variable's score against the threshold, and each sample's total."""

from copy import replace

import numpy as np

from pcadesk.core.arrays import Bools, Floats
from pcadesk.core.data.table import Table
from pcadesk.core.edits import Edit
from pcadesk.core.formatting import format_count, join_clauses
from pcadesk.core.preprocessing.filters.blank_ratio import BLANK_FILTER
from pcadesk.core.preprocessing.filters.reference_samples import ReferenceKind
from pcadesk.core.preprocessing.filters.variable_filter import FilterResult
from pcadesk.plots.drawing import geometry
from pcadesk.plots.drawing.spec import Axis, Hit, Legend, LegendEntry, PlotSpec, Points, ReferenceLine
from pcadesk.plots.previews.step_views import build_histogram, build_selection_plot, needs_log_axis, take_logarithm
from pcadesk.plots.scene import format_value


def build_filter_plots(result: FilterResult, means: Floats) -> tuple[PlotSpec, PlotSpec]:
    """Plot the variables' `means` against their scores, and the scores' histogram. The threshold can be dragged."""
    definition, scores, position, title = (
        result.definition,
        result.scores,
        result.threshold,
        result.definition.axis_title,
    )
    if is_logarithmic := definition is BLANK_FILTER:
        scores, position, title = take_logarithm(scores), float(np.log10(position)), f"log₁₀ {title}"
    mean_title = "Mean in the samples"
    if needs_log_axis(means):
        means, mean_title = take_logarithm(means), "log₁₀ mean in the samples"

    def build_edit(position: float) -> Edit:
        threshold = float(f"{10**position if is_logarithmic else position:.2g}")
        return Edit("Move the threshold", definition.build_change(threshold))

    is_infinite = np.isposinf(scores)
    axis = Axis.from_values(title, scores[np.isfinite(scores)], position)
    x = np.where(is_infinite, axis.high, scores)
    axis, line = (
        Axis.from_values(title, x, position, margin=0.03),
        ReferenceLine("x", position, "text", True, build_edit),
    )
    count = int(is_infinite.sum())
    caption = f"at the right edge: {format_count(count, 'variable')} that the blanks lack" if count else ""
    scatter = build_selection_plot(title, x, mean_title, means, result.is_kept)
    caption = join_clauses(caption, "drag the line to move the threshold")
    histogram = build_histogram("Distribution", title, {"": scores})
    return (
        replace(scatter, x=axis, marks=[*scatter.marks, line], caption=caption),
        replace(histogram, x=axis, marks=[*histogram.marks, line]),
    )


def build_totals_plot(table: Table, totals: Floats, kind: ReferenceKind, mask: Bools) -> PlotSpec:
    """Draw each sample's total in the order of the table, with the samples in `mask` highlighted."""
    x = np.arange(1.0, len(totals) + 1)

    def find_hit(*pointer: float) -> Hit | None:
        if (row := geometry.find_nearest_point(x, totals, *pointer)) is None:
            return None
        lines = [*table.get_row_names(np.array([row])), f"Total: {format_value(totals[row])}"]
        return Hit(lines, position=(x[row], totals[row]))

    entries = [LegendEntry(kind.title, "warm"), LegendEntry("Others", "accent")]
    return PlotSpec(
        f"{kind.format_count(int(mask.sum()))} among {format_count(len(mask), 'sample')}",
        Axis.from_values("Position in the table", x),
        Axis.from_values("Total of the variables", totals, 0),
        [Points(x, totals, ("accent", "warm"), mask.astype(np.intp))],
        legends=[Legend("", entries)],
        hit_test=find_hit,
    )
