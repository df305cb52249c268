"""The levels of the categorical variables, as points among the scores."""

from copy import replace

from pcadesk.core.arrays import Floats, find_top_indices
from pcadesk.core.formatting import format_count, join_clauses
from pcadesk.core.statistics.variable_associations import compute_level_centroids, count_level_rows
from pcadesk.plots.drawing import geometry
from pcadesk.plots.drawing.spec import Hit, Legend, LegendEntry, PlotSpec, Points, combine_hit_tests
from pcadesk.plots.pinning import add_pinned_variables
from pcadesk.plots.scene import Scene
from pcadesk.plots.variable_marks import build_arrow_labels, build_pinnable_hit, format_component_values

MAX_LEVEL_COUNT = 60
LEVEL_SHAPE = 2  # an index into SHAPES


def add_level_points(scene: Scene, spec: PlotSpec, components: list[int], score_factors: Floats) -> PlotSpec:
    """Return `spec` with a point at the mean scores of each level. Those that contribute most are labelled first.

    `spec` plots the scores times `score_factors`, of shape (2,).
    """
    analysis = scene.analysis
    centroids, row_counts = compute_level_centroids(analysis, components), count_level_rows(analysis)
    contributions = row_counts * ((centroids / analysis.compute_score_sds(components)) ** 2).sum(axis=1)
    centroids = centroids * score_factors
    numeric_count = analysis.preprocessed.numeric_count
    strongest = find_top_indices(contributions, MAX_LEVEL_COUNT)
    variable_indices = add_pinned_variables(scene, strongest + numeric_count, are_levels=True)
    x, y = centroids[order := variable_indices - numeric_count].T

    def find_hit(*pointer: float) -> Hit | None:
        if (index := geometry.find_nearest_point(x, y, *pointer)) is None:
            return None
        size = format_count(round(row_counts[order[index]]), "sample")
        text = f"Mean of {size}: {format_component_values(components, centroids[order[index]])}"
        return build_pinnable_hit(scene, variable_indices[index], text, (x[index], y[index]))

    pinned_text = f" and {len(order) - len(strongest)} more" if len(order) > len(strongest) else ""
    subject = (
        "the levels"
        if len(order) == len(centroids)
        else f"the {len(strongest)} strongest{pinned_text} of {len(centroids):,} levels"
    )
    return replace(
        spec,
        marks=[
            build_arrow_labels(scene, variable_indices, x, y),
            *spec.marks,
            Points(x, y, ["text"], shapes=LEVEL_SHAPE, sizes=11),
        ],
        legends=[*spec.legends, Legend("Categories", [LegendEntry("Mean of a level", "text", LEVEL_SHAPE)])],
        caption=join_clauses(f"triangles are the mean scores of {subject}", spec.caption),
        hit_test=combine_hit_tests(find_hit, spec.hit_test),
    )
