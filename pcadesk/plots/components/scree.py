"""Scree plots: the variance that each component explains, alone or with the retention rules."""

from copy import replace

import numpy as np

from pcadesk.core.analysis import format_component_name
from pcadesk.core.formatting import format_percent, join_clauses
from pcadesk.core.messages import InputError
from pcadesk.core.methods.capabilities import HasBootstrapIntervals, HasRetentionRules
from pcadesk.core.methods.retention import compute_broken_stick_ratios
from pcadesk.core.statistics.bootstrap import compute_bootstrap_intervals
from pcadesk.plots.component_axis import (
    MAX_MARKER_COUNT,
    build_component_axis,
    build_retention_cutoff,
    count_shown_components,
)
from pcadesk.plots.drawing.colours import GROUP_PALETTE
from pcadesk.plots.drawing.geometry import join_polylines
from pcadesk.plots.drawing.spec import (
    Axis,
    Bars,
    Hit,
    Legend,
    LegendEntry,
    Lines,
    Mark,
    PlotSpec,
    Points,
    ReferenceLine,
)
from pcadesk.plots.plot import Plot
from pcadesk.plots.scene import Scene


def _build_scree(scene: Scene, component_count: int | None = None, shows_cumulative: bool = True) -> PlotSpec:
    analysis, count = scene.analysis, component_count or count_shown_components(scene)
    x, percentages = np.arange(1.0, count + 1), 100 * analysis.variance_ratios[:count]
    is_retained, cumulative = x <= analysis.retained_count, percentages.cumsum()
    marks: list[Mark] = [
        Bars(x[is_retained], percentages[is_retained]),
        Bars(x[~is_retained], percentages[~is_retained], "faint"),
    ]
    caption_parts = []
    if shows_cumulative:
        marks.append(Lines(x, cumulative, "text", 1.2))
        if count <= MAX_MARKER_COUNT:
            marks.append(Points(x, cumulative, ["text"], sizes=5))
        caption_parts.append("line: cumulative variance; dashes: components kept")
    y_max = 104 if shows_cumulative else 1.08 * percentages.max()
    if scene.display.intervals and analysis.supports(HasBootstrapIntervals):
        intervals = compute_bootstrap_intervals(analysis)
        low, high = 100 * intervals.variance_ratios[:, :count]
        marks.append(Lines(join_polylines(x[: len(low)], x[: len(low)]), join_polylines(low, high), "text", 2))
        caption_parts += ["lines on the bars are 95% bootstrap intervals", intervals.withheld_remark]
        y_max = np.fmax.reduce(1.04 * high, initial=y_max)
    if analysis.rotation:
        caption_parts.append("the kept components are rotated")

    def find_hit(pointer_x: float, *_: float) -> Hit | None:
        if not 0 <= (index := round(pointer_x) - 1) < count:
            return None
        return Hit(
            [
                format_component_name(index),
                f"{format_percent(percentages[index] / 100)} of the variance",
                f"{format_percent(cumulative[index] / 100)} with those before it",
                "Drag the dashed line to keep more or fewer",
            ]
        )

    return PlotSpec(
        "Variance explained",
        build_component_axis("Component", count),
        Axis("Variance (%)", 0, y_max),
        [*marks, build_retention_cutoff(scene, count)],
        caption=join_clauses(*caption_parts),
        hit_test=find_hit,
        view_key=object(),
    )


def _build_scree_with_rules(scene: Scene) -> PlotSpec:
    """Plot the unrotated components, to which the rules apply. A method without the rules gets a plain scree plot."""
    scene = replace(scene, analysis=replace(scene.analysis, rotation=None)) if scene.analysis.rotation else scene
    analysis, fit = scene.analysis, scene.analysis.fit
    if not analysis.supports(HasRetentionRules):
        return _build_scree(scene)
    try:
        cv_count = min(fit.select_component_count("cv"), analysis.computed_count)
    except InputError:  # it does not apply to these data, but the other rules do
        cv_count = 0
    count = count_shown_components(scene, cv_count, *map(fit.select_component_count, ("parallel", "broken-stick")))
    spec = _build_scree(scene, count, shows_cumulative=False)
    null_percentages = fit.parallel_thresholds[:count] * (100 / analysis.spectrum.total_variance)
    stick_percentages = 100 * compute_broken_stick_ratios(fit.z.max_component_count)[:count]
    marks: list[Mark] = [
        ReferenceLine("y", 100 / fit.z.dimension_count, "soft", is_dashed=True),
        Lines(np.arange(1.0, count + 1), null_percentages, GROUP_PALETTE[2], 2),
        Lines(np.arange(1.0, count + 1), stick_percentages, "text", 1.2),
    ]
    entries = [
        LegendEntry("Components kept", "warm", "dashes"),
        LegendEntry("Kaiser's rule", "soft", "dashes"),
        LegendEntry("Parallel analysis", GROUP_PALETTE[2], "line"),
        LegendEntry("Broken stick", "text", "line"),
    ]
    if cv_count:
        cv_marker_y = analysis.variance_ratios[cv_count - 1] * 100 + spec.y.high * 0.04
        marks.append(Points(np.array([cv_count]), np.array([cv_marker_y]), [GROUP_PALETTE[4]], shapes=5, sizes=13))
        entries.append(LegendEntry("Cross-validation", GROUP_PALETTE[4], 5))
    y = replace(spec.y, high=max(1.04 * spec.y.high, 1.05 * null_percentages.max(), 1.05 * stick_percentages[0]))
    return replace(spec, title="Scree plot", y=y, marks=[*spec.marks, *marks], legends=[Legend("", entries)])


SCREE = Plot(name="scree", label="Variance explained", builder=_build_scree, group="overview")
SCREE_WITH_RULES = Plot(
    name="rules",
    label="Scree plot",
    builder=_build_scree_with_rules,
    group="components",
    options=("intervals",),
    is_slow=True,
)
