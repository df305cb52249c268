"""The biplot: the score plot, in one of the standard scalings, with the variables as arrows."""

from copy import replace

import numpy as np

from pcadesk.core.arrays import find_top_indices
from pcadesk.core.formatting import join_clauses
from pcadesk.core.messages import InputError
from pcadesk.core.methods.capabilities import HasLoadings
from pcadesk.core.statistics.biplot_scaling import BiplotFactors, compute_biplot_factors
from pcadesk.plots.arrow_selection import select_arrows
from pcadesk.plots.drawing.spec import Arrows, Axis, PlotSpec, combine_hit_tests
from pcadesk.plots.plot import Plot
from pcadesk.plots.samples.scores import SCORES, add_test_result, build_score_plot
from pcadesk.plots.samples.supplementary_marks import add_supplementary_marks
from pcadesk.plots.scene import Scene
from pcadesk.plots.settings.overlay_settings import BIPLOT_SCALINGS
from pcadesk.plots.variable_marks import build_arrow_hit_test, build_arrow_labels

_SCORE_NAMES = {"distance": "scores", "correlation": "standardised scores", "loadings": ""}


def _build_biplot(scene: Scene) -> PlotSpec:
    if len(components := scene.get_axis_components()) < 2:
        raise InputError("A biplot needs two components, and there is only one.")
    scaling = scene.display.biplot.scaling
    factors = compute_biplot_factors(scene.analysis, components, scaling)
    spec = add_test_result(scene, build_score_plot(scene, factors.scores, _SCORE_NAMES[scaling]))
    spec = add_supplementary_marks(scene, _add_arrows(scene, spec, components, factors), components, factors.scores)
    return replace(
        spec,
        title="Biplot",
        caption=join_clauses(_describe_scaling(scene, components), spec.caption),
        view_key=("biplot", scaling, spec.view_key),
    )


def _has_rotation(scene: Scene, components: list[int]) -> bool:
    return scene.analysis.rotation is not None and min(components) < scene.analysis.retained_count


def _describe_scaling(scene: Scene, components: list[int]) -> str:
    """Name the scaling, and the property of it that a rotation does not preserve."""
    phrase = BIPLOT_SCALINGS[scaling := scene.display.biplot.scaling].phrase
    if _has_rotation(scene, components) and scaling == "distance":
        return f"{phrase}, whose distances the rotation distorts"
    if _has_rotation(scene, components) and scaling == "correlation" and scene.analysis.is_oblique:
        return f"{phrase}, whose angles the oblique rotation distorts"
    return phrase


def _get_arrow_name(scene: Scene, components: list[int]) -> str:
    loading_name = f"{scene.analysis.loading_name.lower()}s"
    if scene.display.biplot.scaling != "distance":
        return loading_name
    return f"{loading_name} over their component's SD" if _has_rotation(scene, components) else "eigenvectors"


def _add_arrows(scene: Scene, spec: PlotSpec, components: list[int], factors: BiplotFactors) -> PlotSpec:
    analysis = scene.analysis
    vectors = analysis.compute_loadings(components)[: analysis.preprocessed.numeric_count] * factors.loadings
    if not len(vectors):  # the levels are points, and need no arrows
        return spec
    longest = find_top_indices(np.hypot(*vectors.T), scene.display.arrows)
    indices, selection_clause = select_arrows(scene, components, longest, "longest")
    reach = 2.3 * scene.display.biplot.length * (analysis.compute_score_sds(components) * factors.scores).max()
    multiplier = float(f"{reach / (np.abs(vectors).max() or 1):.2g}")  # as the caption states it
    x, y = vectors[indices].T * multiplier
    arrow_clause = f"arrows are the {_get_arrow_name(scene, components)} × {multiplier:g}"
    return replace(
        spec,
        x=Axis.from_values(spec.x.title, spec.x.low, spec.x.high, 1.25 * x, margin=0.01),
        y=Axis.from_values(spec.y.title, spec.y.low, spec.y.high, 1.15 * y, margin=0.01),
        marks=[build_arrow_labels(scene, indices, x, y), *spec.marks, Arrows(x, y)],
        caption=join_clauses(arrow_clause if len(indices) else "", selection_clause, spec.caption),
        hit_test=combine_hit_tests(
            build_arrow_hit_test(scene, indices, x, y, vectors[indices], components), spec.hit_test
        ),
    )


BIPLOT = Plot(
    name="biplot",
    label="Biplot",
    builder=_build_biplot,
    group="scores",
    axis_count=2,
    options=(*SCORES.options, "biplot", "arrows", "fitted_annotations", "variable_labels"),
    shows_selection=True,
    requires=(HasLoadings,),
    error_subject="A loading",
)
