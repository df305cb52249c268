"""The supplementary variables of the biplot: arrows for numbers, and centroids for groups."""

from copy import replace

import numpy as np

from pcadesk.core.arrays import Floats
from pcadesk.core.formatting import format_list, join_clauses
from pcadesk.core.statistics.group_tests.supplementary import (
    MAX_LEVEL_COUNT,
    SupplementaryFit,
    fit_supplementary_variables,
)
from pcadesk.core.statistics.multiple_testing import SIGNIFICANCE_LEVEL, STARS_LEGEND, format_p_value, format_stars
from pcadesk.plots.drawing import geometry
from pcadesk.plots.drawing.pins import LabelKey
from pcadesk.plots.drawing.spec import Arrows, Axis, Hit, Labels, PlotSpec, Points, combine_hit_tests
from pcadesk.plots.scene import Scene

MAX_ARROW_COUNT = 20
_CENTROID_SHAPE = 4  # an index into SHAPES
_COLOUR = "#9a4fd0"  # unlike those of the first groups, and legible in both themes


def add_supplementary_marks(scene: Scene, spec: PlotSpec, components: list[int], score_factors: Floats) -> PlotSpec:
    """Return `spec` with the annotations that the settings select. If they are many, those that fit best are drawn.

    `spec` plots the scores times `score_factors`, of shape (2,).
    """
    if (choice := scene.group_tests.fitted_annotations) == "none":
        return spec
    fits = sorted(
        fit_supplementary_variables(scene.analysis, tuple(components)), key=lambda fit: (fit.p, -fit.r_squared)
    )
    selected = [fit for fit in fits if choice == "all" or fit.p <= SIGNIFICANCE_LEVEL]
    if not selected:
        reason = "no supplementary variable has p ≤ 0.05" if fits else "no annotation can be fitted"
        return replace(spec, caption=join_clauses(spec.caption, reason))
    numbers = [fit for fit in selected if not fit.group_names][:MAX_ARROW_COUNT]
    factors = [fit for fit in selected if fit.group_names]
    factors = factors[: np.count_nonzero(np.cumsum([len(fit.group_names) for fit in factors]) <= MAX_LEVEL_COUNT)]
    longest = max((np.sqrt(fit.r_squared) for fit in numbers), default=0) or 1
    reach = 2.8 * scene.display.biplot.length * (scene.analysis.compute_score_sds(components) * score_factors).max()
    tips = [_scale_gradient(fit, score_factors) * np.sqrt(fit.r_squared) * reach / longest for fit in numbers]
    x, y = np.vstack([*tips, *(fit.coordinates * score_factors for fit in factors)]).T
    owners = [fit for fit in (*numbers, *factors) for _ in fit.coordinates]
    texts = [text for fit in (*numbers, *factors) for text in _format_labels(scene, fit, len(factors) > 1)]
    key_names = [
        name
        for fit in (*numbers, *factors)
        for name in [f"{fit.column.name}={group}" for group in fit.group_names] or [fit.column.name]
    ]

    def find_hit(*pointer: float) -> Hit | None:
        if (index := geometry.find_nearest_point(x, y, *pointer)) is None:
            return None
        lines = [texts[index], _format_statistics(owners[index]), "Click to colour the scores by it"]
        key = LabelKey("variable", key_names[index])
        return Hit(lines, variable=owners[index].column.name, position=(x[index], y[index]), label_key=key)

    count, shown_count = len(numbers), len(numbers) + len(factors)
    factor_texts = [f"{scene.format_column_name(fit.column.name)} ({_format_statistics(fit)})" for fit in factors]
    qualifier = "with p ≤ 0.05" if shown_count == len(selected) else "that fit best"
    return replace(
        spec,
        x=Axis.from_values(spec.x.title, spec.x.low, spec.x.high, 1.25 * x[:count], margin=0),
        y=Axis.from_values(spec.y.title, spec.y.low, spec.y.high, 1.15 * y[:count], margin=0),
        marks=[
            Labels.from_texts(x, y, texts, _COLOUR, is_outward=True).with_keys("variable", key_names),
            *spec.marks,
            *([Arrows(x[:count], y[:count], _COLOUR, is_dashed=True)] if numbers else []),
            *([Points(x[count:], y[count:], [_COLOUR], shapes=_CENTROID_SHAPE, sizes=12)] if factors else []),
        ],
        caption=join_clauses(
            spec.caption,
            f"dashed arrows are supplementary variables, scaled by r ({STARS_LEGEND})" if numbers else "",
            f"plus signs are the centroids of {format_list(factor_texts, MAX_LEVEL_COUNT)}" if factors else "",
            f"of {len(fits)} annotations, those {qualifier} are drawn" if shown_count < len(fits) else "",
        ),
        hit_test=combine_hit_tests(find_hit, spec.hit_test),
    )


def _scale_gradient(fit: SupplementaryFit, score_factors: Floats) -> Floats:
    """Return the unit vector along which a number rises fastest among the scores times `score_factors`."""
    return (gradient := fit.coordinates / score_factors) / (np.linalg.norm(gradient) or 1)


def _format_labels(scene: Scene, fit: SupplementaryFit, is_prefixed: bool) -> list[str]:
    name = scene.format_column_name(fit.column.name)
    groups = scene.format_group_names(fit.group_names)
    return [group if group[:1].isalpha() and not is_prefixed else f"{name}={group}" for group in groups] or [
        name + format_stars(fit.p)
    ]


def _format_statistics(fit: SupplementaryFit) -> str:
    return f"r² = {fit.r_squared:.2f}, {format_p_value(fit.p)}"
