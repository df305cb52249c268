"""The outlier map: each row's T² against its Q."""

from copy import replace

import numpy as np

from pcadesk.core.arrays import Ints
from pcadesk.core.diagnostics.distances import Distances, compute_distances, compute_projected_distances
from pcadesk.core.formatting import format_count, join_clauses, select_plural
from pcadesk.core.linalg.limits import Limits
from pcadesk.core.methods.capabilities import HasDistances, HasUnweightedRows
from pcadesk.core.settings import LimitSettings
from pcadesk.plots.drawing.spec import Axis, Labels, Legend, LegendEntry, PlotSpec, Points, ReferenceLine
from pcadesk.plots.pinning import find_pinned_rows, list_row_key_names
from pcadesk.plots.plot import Plot
from pcadesk.plots.samples.row_points import POINT_OPTIONS, add_new_rows, build_row_plot
from pcadesk.plots.scene import Scene
from pcadesk.plots.styling import build_styling


def build_outlier_map(scene: Scene) -> PlotSpec:
    """Plot Q against T², or for a robust fit their square roots: the orthogonal and the score distance."""
    analysis = scene.analysis
    distances, is_robust = compute_distances(analysis), analysis.supports(HasUnweightedRows)
    new_distances = compute_projected_distances(scene.projected_rows) if scene.projected_rows else None
    power, x_name, y_name = (0.5, "Score distance", "Orthogonal distance") if is_robust else (1, "T²", "Q")
    limits = _list_limits(analysis.settings.limits, distances, new_distances)
    x_lines = [
        ReferenceLine("x", limit.t2**power, entry.colour, entry.shape == "dashes")
        for entry, limit in limits
        if limit.t2
    ]
    y_lines = [
        ReferenceLine("y", limit.q**power, entry.colour, entry.shape == "dashes") for entry, limit in limits if limit.q
    ]
    x, y = distances.t2**power, distances.q**power
    x_title = f"{x_name} on {format_count(analysis.retained_count, 'component')}"
    y_title = y_name if is_robust else "Q (squared residual)"
    axes = (
        Axis.from_values(x_title, scene.mask_off_scale_rows(x), 0, *(line.position for line in x_lines)),
        Axis.from_values(y_title, scene.mask_off_scale_rows(y), 0, *(line.position for line in y_lines)),
    )
    spec = build_row_plot(
        scene, build_styling(scene), "Outliers", axes, (x, y), [*x_lines, *y_lines], {x_name: x, y_name: y}
    )
    if scene.selection is None and scene.projected_selection is None and scene.display.point_labels == "few":
        rows = find_extreme_row(scene)
        rows = rows[~np.isin(rows, list(find_pinned_rows(scene.table, scene.display.labels)))]
        labels = Labels.from_texts(x[rows], y[rows], scene.table.format_row_titles(rows, scene.format_name))
        spec.marks.append(labels.with_keys("row", list_row_key_names(scene.table, rows, {})))
    entries = [entry for entry, _ in limits]
    unweighted = analysis.fit.input_data.fitted_mask & ~analysis.preprocessed.fitted_mask
    if len(rows := np.flatnonzero(unweighted if scene.hidden_rows is None else unweighted & ~scene.hidden_rows)):
        spec.marks.append(Points(x[rows], y[rows], ["accent"], sizes=14, is_hollow=True))
        entries.append(LegendEntry("Not fitted (no weight)", "accent", is_hollow=True))
    excluded = analysis.preprocessed.excluded_mask
    outlier_count = int((distances.is_outlier & ~excluded).sum())
    noun = "included sample" if excluded.any() else "sample"
    row_text = format_count(outlier_count, noun) if outlier_count else f"no {noun}s"
    line_text = f"{select_plural(outlier_count, 'its', 'their')} solid line" if len(limits) > 2 else "a solid line"
    spec = replace(
        spec,
        legends=[*spec.legends, Legend("Limits", entries)],
        caption=join_clauses(
            f"{row_text} {select_plural(outlier_count, 'lies', 'lie')} beyond {line_text}",
            _describe_new_outliers(new_distances) if new_distances else "",
            spec.caption,
            "every component is kept, so Q is zero" if distances.outlier_limits.q is None else "",
        ),
        view_key=("outliers", scene.get_view_key(0), analysis.retained_count, new_distances is None),
    )
    return add_new_rows(scene, spec, np.array([new_distances.t2, new_distances.q]) ** power) if new_distances else spec


def _describe_new_outliers(distances: Distances) -> str:
    count = int(distances.is_outlier.sum())
    predicate = select_plural(count, "is an outlier", "are outliers")
    return f"{count:,} of {format_count(len(distances.t2), 'new sample')} {predicate}"


def _list_limits(
    settings: LimitSettings, distances: Distances, new_distances: Distances | None
) -> list[tuple[LegendEntry, Limits]]:
    """Return each pair of limits with its legend entry. A row beyond a solid line is an outlier."""
    limits = [
        (LegendEntry(settings.confidence, "soft", "dashes"), distances.display_limits),
        (LegendEntry(settings.outlier_confidence, "warm", "line"), distances.outlier_limits),
    ]
    if projected_limits := new_distances.outlier_limits if new_distances else distances.projected_outlier_limits:
        limits.append(
            (LegendEntry(f"{settings.outlier_confidence}, samples not fitted", "accent", "line"), projected_limits)
        )
    return limits


def find_extreme_row(scene: Scene) -> Ints:
    """Return the index of the selected row that is furthest beyond its limits, as an array of length 0 or 1.

    Without a selection, every included row is a candidate. The array is empty if no candidate has scores.
    """
    is_candidate = ~scene.analysis.preprocessed.excluded_mask if scene.selection is None else scene.selection
    return compute_distances(scene.analysis).find_extreme_row(is_candidate)


OUTLIER_MAP = Plot(
    name="outliers",
    label="Outliers",
    builder=build_outlier_map,
    group="outliers",
    options=(*POINT_OPTIONS, "confidence", "outlier_confidence"),
    shows_selection=True,
    requires=(HasDistances,),
    error_subject="A sample's distance from the components",
)
