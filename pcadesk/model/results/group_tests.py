"""The tables and the methods sentences of the test of groups and of the supplementary variables."""

from collections.abc import Iterator

import numpy as np

from pcadesk.core.analysis import Analysis
from pcadesk.core.diagnostics.group_test_notes import list_group_test_notes
from pcadesk.core.formatting import format_list, quote_text
from pcadesk.core.messages import InputError
from pcadesk.core.statistics.group_tests.group_test import Grouping
from pcadesk.core.statistics.group_tests.permutation import MAX_UNBUNDLED_ROW_COUNT, PERMUTATION_COUNT, is_enumerable
from pcadesk.core.statistics.group_tests.supplementary import fit_supplementary_variables
from pcadesk.core.statistics.multiple_testing import adjust_p_values
from pcadesk.model.results.headings import add_labels
from pcadesk.model.results.lazy_table import LazyTable, build_array_columns, build_text_column
from pcadesk.plots.samples.group_test import compute_scene_test, find_reported_test, format_tested_components
from pcadesk.plots.scene import Scene

_PERMANOVA_HEADINGS = ["F", "R2", "p", "p_adjusted", "dispersion_F", "dispersion_p", "dispersion_p_corrected"]


def build_permanova_table(scene: Scene) -> LazyTable:
    """Return a row for all the groups, and one for each pair."""
    test = compute_scene_test(scene)
    permanova, names = test.permanova, list(map(scene.display.get_display_name, test.grouping.names))
    results = [(permanova.overall, permanova.overall_dispersion), *permanova.pairwise]
    adjusted = [np.nan, *adjust_p_values(np.array([result.p for result, _ in permanova.pairwise]))]
    values = [
        (result.f, result.r_squared, result.p, p, dispersion.f, dispersion.p, dispersion.corrected_p)
        for (result, dispersion), p in zip(results, adjusted, strict=True)
    ]
    comparisons = ["all groups", *(f"{names[first]} vs {names[second]}" for first, second in permanova.pairs)]
    column_groups = [
        build_text_column("comparison", comparisons),
        build_array_columns(["df"], np.array([[result.df] for result, _ in results])),
        build_array_columns(_PERMANOVA_HEADINGS, np.array(values)),
    ]
    notes = list_group_test_notes(scene.analysis, test)
    return LazyTable("PERMANOVA", np.arange(len(values)), list(map(add_labels, column_groups)), diagnostics=notes)


def build_group_codes_table(analysis: Analysis, grouping: Grouping) -> LazyTable:
    """Return the group number, from 1, of each fitted row, or 0 for a missing value. The checking scripts read it."""
    numbers = np.zeros((analysis.table.row_count, 1), np.intp)
    numbers[grouping.rows, 0] = grouping.codes + 1
    return LazyTable(
        "Groups", np.flatnonzero(analysis.preprocessed.fitted_mask), [build_array_columns(["group"], numbers)]
    )


def build_supplementary_table(scene: Scene) -> LazyTable:
    """Return a row for each numeric annotation, and one for each group of the others, for the plotted components."""
    components = tuple(scene.get_axis_components())
    fits = fit_supplementary_variables(scene.analysis, components)
    if not fits:
        raise InputError("The table has no annotation to fit. Join some, or untick the variables to be fitted.")
    adjusted = adjust_p_values(np.array([fit.p for fit in fits]))
    values = [
        (*point, fit.r_squared, fit.p, p) for fit, p in zip(fits, adjusted, strict=True) for point in fit.coordinates
    ]
    names = [scene.table.get_display_name(fit.column.name) for fit in fits for _ in fit.coordinates]
    axis_names = list(map(scene.analysis.get_component_name, components))
    return LazyTable(
        "Supplementary variables",
        np.arange(len(values)),
        [
            add_labels(build_text_column("annotation", names)),
            add_labels(build_text_column("group", [name for fit in fits for name in fit.group_names or [""]])),
            add_labels(build_array_columns([*axis_names, "r2", "p", "p_adjusted"], np.array(values)), axis_names),
        ],
    )


def describe_group_tests(scene: Scene) -> Iterator[str]:
    """Yield the sentences of the methods paragraph."""
    if test := find_reported_test(scene):
        permanova, name = test.permanova, quote_text(scene.table.get_display_name(test.grouping.column.name))
        space = f"the scores on {format_tested_components(scene, test)}" if test.components else "all variables"
        permutations = "all distinct" if is_enumerable(permanova.sizes) else PERMUTATION_COUNT
        units = ", of random bundles of samples," if permanova.sizes.sum() > MAX_UNBUNDLED_ROW_COUNT else ""
        yield (
            f"Differences between the {len(permanova.sizes)} groups of {name} were tested by PERMANOVA (Anderson, "
            f"2001) with {permutations} permutations{units} on Euclidean distances in {space}."
        )
        if not scene.analysis.preprocessed.fitted_mask[test.grouping.rows].all():
            yield "The test included the samples that the method only projected."
        if permanova.pairs:
            yield "The p-values of the pairwise comparisons were adjusted by the Benjamini-Hochberg method."
        yield "Homogeneity of dispersions was tested on the distances from the group centroids (Anderson, 2006)."
        yield from (note.text for note in list_group_test_notes(scene.analysis, test) if note.is_warning)
    components = scene.get_axis_components()
    if scene.group_tests.fitted_annotations != "none" and fit_supplementary_variables(
        scene.analysis, tuple(components)
    ):
        is_large = scene.analysis.fit.input_data.fitted_mask.sum() > MAX_UNBUNDLED_ROW_COUNT
        caveat = f" (vectors of over {MAX_UNBUNDLED_ROW_COUNT:,} values by the F test)" if is_large else ""
        axes = format_list(list(map(scene.analysis.get_component_name, components)))
        yield (
            f"Supplementary variables were fitted to {axes}, numbers as vectors and groups as centroids, as by vegan's "
            f"envfit, and tested with {PERMUTATION_COUNT} permutations{caveat}."
        )
