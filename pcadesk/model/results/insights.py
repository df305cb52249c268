"""The tables and texts of the window's cards: contrasts, sorted results, and the comparison of retention rules."""

from collections.abc import Iterator
from copy import replace
from dataclasses import dataclass

import numpy as np

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import sort_by_component
from pcadesk.core.data.groups import get_groups
from pcadesk.core.diagnostics.distances import compute_distances, compute_projected_distances
from pcadesk.core.formatting import format_percent
from pcadesk.core.messages import InputError
from pcadesk.core.methods.retention import RETENTION_RULES
from pcadesk.core.statistics.adequacy import MAX_INTERACTIVE_VARIABLE_COUNT, compute_adequacy
from pcadesk.core.statistics.contrast import compute_contrast
from pcadesk.model.results.lazy_table import LazyTable, build_array_columns, build_text_column
from pcadesk.model.results.tables import TABLES, build_distances_table, mark_excluded_rows
from pcadesk.plots.scene import Scene

COMPARED_RULES = {target: f"{target} of the variance" for target in ("80%", "90%", "95%")}
COMPARED_RULES |= {rule: choice.label for rule, choice in RETENTION_RULES.items() if rule != "all" and choice.is_listed}


def list_comparison_groups(scene: Scene) -> list[str]:
    """Return the group names of the colour column. Each is a valid `reference_group` for `build_contrast_table`."""
    column = scene.get_column(scene.display.colour)
    groups = get_groups(scene.table, column) if column else None
    return groups.names if groups else []


def build_contrast_table(scene: Scene, reference_group: str | None) -> LazyTable:
    """Compare the selected rows with the other fitted rows, or only those in `reference_group` of the colour column."""
    assert scene.selection is not None, "a contrast requires scene.selection, got None"
    reference_mask = scene.analysis.fit.input_data.fitted_mask & ~scene.selection
    if (
        (column := scene.get_column(scene.display.colour))
        and (groups := get_groups(scene.table, column))
        and reference_group in groups.names
    ):
        reference_mask &= groups.codes == groups.names.index(reference_group)
    if not reference_mask.any():
        raise InputError("No other samples are left to compare the selection with.")
    contrast = compute_contrast(scene.analysis, scene.selection, reference_mask)
    variable_names = [scene.analysis.preprocessed.variables[index].name for index in contrast.variable_indices]
    display_names = list(map(scene.get_column_label, variable_names))
    values = np.column_stack(
        [contrast.selected_means, contrast.reference_means, contrast.standardised_differences.round(2)]
    )
    column_groups = [
        build_text_column("Variable", display_names),
        build_array_columns(["Mean, selected", "Mean, others", "Difference (SD)"], values),
    ]
    return LazyTable(
        "Differences of the selection",
        np.arange(len(display_names)),
        column_groups,
        significant_digits=5,
        variable_names=variable_names,
    )


def build_sorted_loadings_table(analysis: Analysis) -> LazyTable:
    """Return the loadings, sorted by each variable's dominant component and then by descending magnitude.

    Loadings below 0.3 times the SD of the scaled variable are faded.
    """
    lazy_table = TABLES["loadings"].build(analysis)
    order = sort_by_component(analysis.compute_loadings(range(analysis.retained_count)))
    return replace(
        lazy_table,
        title=f"{lazy_table.title} by component",
        row_indices=order,
        fade_thresholds=0.3 * analysis.fit.z.sds,
    )


def build_sorted_distances_table(analysis: Analysis) -> LazyTable:
    """Return the distances in descending order of their ratio to the outlier limit, with excluded rows last."""
    distances = compute_distances(analysis)
    order = np.lexsort((-distances.limit_ratios, ~distances.is_outlier, analysis.preprocessed.excluded_mask))
    lazy_table = build_distances_table(analysis.table, distances, leading_columns="label")
    return replace(mark_excluded_rows(lazy_table, analysis), row_indices=order)


def build_sorted_projected_distances_table(scene: Scene) -> LazyTable:
    """Return the distances of the projected rows, in descending order of their ratio to the outlier limit."""
    if not scene.projected_rows or not (distances := compute_projected_distances(scene.projected_rows)):
        raise InputError("There are no new samples with T² and Q.")
    lazy_table = build_distances_table(scene.projected_rows.table, distances, leading_columns="label")
    order = np.argsort(-distances.limit_ratios, kind="stable")
    return replace(lazy_table, title="Distances of the new samples", row_indices=order)


@dataclass(frozen=True)
class RuleOutcome:
    """The number of components that a retention rule selects."""

    rule: str  # a key of COMPARED_RULES
    text: str  # "…" while pending, and empty if the rule does not apply


def iter_rule_outcomes(analysis: Analysis) -> Iterator[list[RuleOutcome]]:
    """Evaluate COMPARED_RULES. Yield the list of all outcomes at the start and after each rule, since some are slow."""
    outcomes = [RuleOutcome(rule, "…") for rule in COMPARED_RULES]
    for index, outcome in enumerate(outcomes):
        yield list(outcomes)
        try:
            component_count = analysis.fit.select_component_count(outcome.rule)
            spectrum = analysis.fit.spectrum
            component_count = min(component_count, len(spectrum.variances))
            percentage = format_percent(spectrum.variances[:component_count].sum() / spectrum.total_variance)
            text = f"{component_count:,}, explaining {percentage}" if component_count else "none passes"
        except InputError:
            text = ""
        outcomes[index] = replace(outcome, text=text)
    yield outcomes


def describe_adequacy(analysis: Analysis) -> str:
    """Return a sentence with KMO and Bartlett's test, or the reason why they are unavailable."""
    n, p = analysis.fit.z.shape
    if n > p > MAX_INTERACTIVE_VARIABLE_COUNT:
        return "With this many variables, KMO and Bartlett's test are computed only on the command line."
    try:
        measures = compute_adequacy(analysis)
    except InputError as error:
        return str(error)
    return f"KMO {measures.kmo:.2f} (above 0.6 is usually enough).  Bartlett's {measures.bartlett_text}."
