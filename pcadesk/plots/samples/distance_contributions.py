"""The contributions to T² and Q, and the residuals, of the most extreme selected row, which may be a projected one."""

from copy import replace

import numpy as np

from pcadesk.core.arrays import Floats
from pcadesk.core.diagnostics.distances import compute_projected_distances
from pcadesk.core.diagnostics.residuals import compute_distance_contributions
from pcadesk.core.messages import InputError
from pcadesk.core.methods.capabilities import HasDistances, HasLoadings
from pcadesk.plots.curves import CurveLayout
from pcadesk.plots.drawing.spec import Axis, Hit, PlotSpec, ReferenceLine
from pcadesk.plots.plot import Plot
from pcadesk.plots.samples.outliers import OUTLIER_MAP, find_extreme_row
from pcadesk.plots.scene import Scene, format_value
from pcadesk.plots.variable_axis import build_variable_axis
from pcadesk.plots.variable_marks import MAX_BAR_COUNT, build_ranked_bars, build_variable_hit

_MAX_BAND_ROW_COUNT = 200


def _get_extreme_row(scene: Scene) -> tuple[str, Floats]:
    """Return the row's title, and its preprocessed values (p,)."""
    projected, selection = scene.projected_rows, scene.projected_selection
    if projected and selection is not None and (distances := compute_projected_distances(projected)):
        rows, table, data, suffix = distances.find_extreme_row(selection), projected.table, projected.data, " (new)"
    else:
        rows, table, data, suffix = find_extreme_row(scene), scene.table, scene.analysis.preprocessed.data, ""
    if not len(rows):
        raise InputError("The selected samples have no scores.")
    return table.format_row_titles(rows, scene.format_name)[0] + suffix, data.take_rows(rows)[0]


def _require_residuals(scene: Scene) -> None:
    if scene.analysis.retains_all_components:
        raise InputError("Every component is kept, so nothing is left over for Q.")


def _get_spectrum_positions(scene: Scene) -> Floats | None:
    return scene.curve_positions if len(scene.analysis.preprocessed.variables) > MAX_BAR_COUNT else None


def _build_plot(
    scene: Scene, title: str, value_name: str, row_title: str, values: Floats, band: Floats | None = None
) -> PlotSpec:
    """`values` has shape (p,). A spectrum has `band` (2, p) behind it."""
    if (coordinates := _get_spectrum_positions(scene)) is None:
        return build_ranked_bars(scene, title, f"{value_name} in {row_title}", values, value_name)[0]
    layout = CurveLayout.from_variables(scene.analysis.preprocessed.variables, coordinates)

    def find_hit(pointer_x: float, *_: float) -> Hit:
        index = layout.order[layout.find_nearest_index(pointer_x)]
        text = f"{value_name} {format_value(values[index])}"
        return build_variable_hit(scene, index, text, (coordinates[index], values[index]))

    bands = [] if band is None else [layout.build_band(band, "soft")]
    return PlotSpec(
        title,
        build_variable_axis(scene.table, scene.display, coordinates, 0.01),
        Axis.from_values(value_name, 0, values, band),
        [ReferenceLine("y", 0), *bands, layout.build_curve(values, "accent")],
        caption=f"sample {row_title}" + "; the band spans ±2 SD of the fitted samples" * bool(bands),
        hit_test=find_hit,
        view_key=(title, row_title, scene.get_view_key(*range(scene.analysis.retained_count))),
    )


def _build_t2_contributions(scene: Scene) -> PlotSpec:
    row_title, row = _get_extreme_row(scene)
    contributions = compute_distance_contributions("t2", scene.analysis, row)
    return _build_plot(scene, T2_CONTRIBUTIONS.label, "Contribution to T²", row_title, contributions)


def _build_q_contributions(scene: Scene) -> PlotSpec:
    row_title, row = _get_extreme_row(scene)
    _require_residuals(scene)
    contributions = compute_distance_contributions("q", scene.analysis, row)
    return _build_plot(scene, Q_CONTRIBUTIONS.label, "Contribution to Q", row_title, contributions)


def _build_residuals(scene: Scene) -> PlotSpec:
    """Plot z − Wt, whose squares are the contributions to Q."""
    (row_title, row), z, band = _get_extreme_row(scene), scene.analysis.fit.z, None
    _require_residuals(scene)
    vectors = scene.analysis.get_eigenvectors(range(scene.analysis.retained_count))

    def compute_residuals(scaled: Floats) -> Floats:
        return scaled - scaled @ vectors @ vectors.T

    if _get_spectrum_positions(scene) is not None:
        band = np.outer([-2, 2], compute_residuals(z.sample_rows(_MAX_BAND_ROW_COUNT)).std(axis=0))
    residuals = compute_residuals(z.standardiser.transform(row))
    return _build_plot(scene, RESIDUALS.label, "Residual", row_title, residuals, band)


T2_CONTRIBUTIONS = Plot(
    name="behind-t2",
    label="T² contributions",
    builder=_build_t2_contributions,
    group="contributions",
    options=("variable_labels", "reverse"),
    shows_selection=True,
    requires=(HasDistances, HasLoadings),
    error_subject=OUTLIER_MAP.error_subject,
)
Q_CONTRIBUTIONS = replace(T2_CONTRIBUTIONS, name="behind-q", label="Q contributions", builder=_build_q_contributions)
RESIDUALS = replace(T2_CONTRIBUTIONS, name="residuals", label="Residuals", builder=_build_residuals)
