"""The loadings as a thesis prints them, with the tables of explained variance and of component correlations."""

from collections.abc import Iterator
from copy import replace

import numpy as np

from pcadesk.core.analysis import Analysis, format_component_name
from pcadesk.core.arrays import Bools, Floats, Ints, find_top_indices, sort_by_component
from pcadesk.core.formatting import format_percent
from pcadesk.core.messages import InputError
from pcadesk.core.methods.capabilities import HasLoadings
from pcadesk.core.methods.rotation import ROTATIONS
from pcadesk.core.statistics.adequacy import MAX_INTERACTIVE_VARIABLE_COUNT, Adequacy, compute_adequacy
from pcadesk.core.statistics.communalities import compute_communalities, convert_to_structure
from pcadesk.model.loadings_format import LoadingsFormat
from pcadesk.model.results.lazy_table import ColumnGroup, LazyTable, build_array_columns, build_text_column
from pcadesk.model.results.variable_annotations import insert_variable_annotations
from pcadesk.model.state import PipelineState
from pcadesk.plots.variable_labels import rank_variable_annotations

MAX_VARIABLE_COUNT = 300  # a longer table is cut to TOP_VARIABLE_COUNT
TOP_VARIABLE_COUNT = 40
MAX_COMPONENT_COUNT = 20
_MAX_METHODS_VARIABLE_COUNT = 500  # the methods paragraph does not wait for the KMO of more
_OBLIQUE_TITLES = {
    "pattern": "Pattern matrix",
    "structure": "Structure matrix",
    "both": "Pattern and structure matrices",
}


def build_loadings_tables(
    state: PipelineState, max_component_count: int = MAX_COMPONENT_COUNT, label_count: int = 1
) -> list[LazyTable]:
    """Return the loadings table, and then those that accompany it. `label_count` limits the variables' annotations."""
    analysis, settings = state.require_analysis(), state.document.loadings_format
    analysis.require_capability(HasLoadings, "A loading")
    count = min(analysis.retained_count, max_component_count)
    tables = [_build_loadings(analysis, settings, count)]
    if "labels" not in settings.omitted_parts:
        headings = rank_variable_annotations(analysis.table, state.display.variable_labels)[:label_count]
        tables[0] = insert_variable_annotations(tables[0], analysis, headings)
    if "variance" not in settings.omitted_parts:
        tables.append(_build_variance(analysis, settings.decimal_count))
    if analysis.is_oblique and "correlations" not in settings.omitted_parts:
        tables.append(_build_correlations(analysis, settings.decimal_count, count))
    return tables


def describe_loadings_table(state: PipelineState) -> Iterator[str]:
    """Yield the methods paragraph's sentences on the names, and, for a rotation or a chosen format, on the table."""
    analysis, settings = state.require_analysis(), state.document.loadings_format
    if names := analysis.naming.names:
        pairs = ", ".join(f"{format_component_name(index)}: {name.text}" for index, name in names.items())
        yield f"Components were given names ({pairs})."
    if not analysis.supports(HasLoadings) or not (analysis.rotation or settings != LoadingsFormat()):
        return
    if adequacy := _find_adequacy(analysis, settings, _MAX_METHODS_VARIABLE_COUNT):
        yield f"The Kaiser–Meyer–Olkin measure was {adequacy.kmo:.2f}, and Bartlett's {adequacy.bartlett_text}."
    if settings.threshold:
        yield f"The loadings table omits absolute loadings below {settings.threshold:g}."


def _find_adequacy(analysis: Analysis, settings: LoadingsFormat, max_variable_count: int) -> Adequacy | None:
    if "kmo" in settings.omitted_parts or analysis.fit.z.shape[1] > max_variable_count:
        return None
    try:
        return compute_adequacy(analysis)
    except InputError:
        return None


def _build_numbers(
    names: list[str], values: Floats, decimal_count: int | None, spanner: str = "", is_bold: Bools | None = None
) -> ColumnGroup:
    group = build_array_columns(names, values.reshape(len(values), -1))
    return replace(group, decimal_count=decimal_count, spanner=spanner, is_bold=is_bold)


def _select_variables(analysis: Analysis, component_count: int) -> Ints:
    """Return the indices of all variables or, if they are too many, of those that rank highest on any component."""
    if (variable_count := analysis.fit.z.shape[1]) <= MAX_VARIABLE_COUNT:
        return np.arange(variable_count)
    magnitudes = np.abs(analysis.compute_loadings(range(component_count)))
    candidates = np.column_stack([find_top_indices(column, TOP_VARIABLE_COUNT) for column in magnitudes.T])
    return np.sort(list(dict.fromkeys(candidates.ravel().tolist()))[:TOP_VARIABLE_COUNT])


def _build_loadings(analysis: Analysis, settings: LoadingsFormat, component_count: int) -> LazyTable:
    pattern = analysis.compute_standardised_loadings(range(analysis.retained_count))
    matrix_name = settings.matrix if analysis.is_oblique else "pattern"
    matrices = {"Pattern": pattern, "Structure": convert_to_structure(analysis, pattern)}
    matrices = {name: matrix for name, matrix in matrices.items() if matrix_name in (name.lower(), "both")}
    leading = next(iter(matrices.values()))
    rows = _select_variables(analysis, component_count)
    if not settings.is_unsorted:
        rows = rows[sort_by_component(leading[rows])]
    is_primary = np.abs(leading).argmax(axis=1)[:, None] == np.arange(component_count)

    variable_names, decimal_count = analysis.preprocessed.variable_names, settings.decimal_count
    groups = [build_text_column("Variable", list(map(analysis.table.get_display_name, variable_names)))]
    for name, matrix in matrices.items():
        values = np.where(np.abs(matrix) < settings.threshold, np.nan, matrix)[:, :component_count]
        names, spanner = analysis.component_names[:component_count], name if len(matrices) > 1 else ""
        groups.append(_build_numbers(names, values, decimal_count, spanner, is_primary))
    if "communalities" not in settings.omitted_parts:
        groups.append(_build_numbers(["Communality"], compute_communalities(analysis), decimal_count))
    if adequacy := _find_adequacy(analysis, settings, MAX_INTERACTIVE_VARIABLE_COUNT):
        groups.append(_build_numbers(["KMO"], adequacy.variable_kmos, decimal_count))
    title = "Rotated component loadings" if analysis.rotation else "Component loadings"
    return LazyTable(
        _OBLIQUE_TITLES[matrix_name] if analysis.is_oblique else title,
        rows,
        groups,
        note=" ".join(_describe_loadings(analysis, settings, adequacy, component_count)),
    )


def _describe_loadings(
    analysis: Analysis, settings: LoadingsFormat, adequacy: Adequacy | None, component_count: int
) -> Iterator[str]:
    (n, p), retained_count = analysis.fit.z.shape, analysis.retained_count
    phrase = analysis.method.phrase
    if analysis.rotation:
        phrase += f", {ROTATIONS[analysis.settings.components.rotate].phrase}"
        phrase += " with Kaiser normalisation" * analysis.fit.convention.has_kaiser_normalisation
        phrase += " (not converged)" * (not analysis.rotation.has_converged)
    percentage = format_percent(analysis.unrotated_variance_ratios[:retained_count].sum())
    yield f"N = {n:,}. {phrase[0].upper()}{phrase[1:]}, explaining {percentage} of the variance."
    if analysis.fit.latent_covariance is not None:
        yield "The correlations are polychoric."
    if analysis.settings.decomposition.scale != "standard" or analysis.preprocessed.levels:
        yield "Loadings are divided by their variable's standard deviation."
    if settings.threshold:
        yield f"Absolute loadings below {settings.threshold:g} are omitted."
    yield "Each variable's largest loading is in bold."
    if p > MAX_VARIABLE_COUNT:
        yield f"Shown are the {TOP_VARIABLE_COUNT} of {p:,} variables that load most, from each component in turn."
    if component_count < retained_count:
        yield f"Shown are the first {component_count} of {retained_count:,} components."
    if adequacy:
        yield f"KMO = {adequacy.kmo:.{settings.decimal_count}f}; Bartlett's {adequacy.bartlett_text}."


def _build_variance(analysis: Analysis, decimal_count: int) -> LazyTable:
    """Tabulate the retained components before any rotation, beside them after it."""
    count = analysis.retained_count
    total_variance = analysis.spectrum.total_variance * analysis.divisor_ratio
    # Fixed decimals would hide the small eigenvalues of variables that are not standardised.
    variance_decimal_count = decimal_count if analysis.settings.decomposition.scale == "standard" else None

    def build_groups(heading: str, ratios: Floats, spanner: str) -> list[ColumnGroup]:
        percentages = 100 * np.column_stack([ratios, ratios.cumsum()])
        return [
            _build_numbers([heading], ratios * total_variance, variance_decimal_count, spanner),
            _build_numbers(["% of variance", "Cumulative %"], percentages, max(decimal_count - 1, 1), spanner),
        ]

    names = analysis.component_names
    if not analysis.rotation:
        groups = build_groups("Eigenvalue", analysis.unrotated_variance_ratios[:count], "")
        return LazyTable("Variance explained", np.arange(count), [build_text_column("Component", names), *groups])
    groups = [  # the names are those of the rotated components alone
        build_text_column("Component", list(map(format_component_name, range(count)))),
        *build_groups("Eigenvalue", analysis.unrotated_variance_ratios[:count], "Initial"),
        *([replace(build_text_column("Name", names), spanner="Rotated")] if analysis.naming.names else []),
        *build_groups("Variance", analysis.variance_ratios[:count], "Rotated"),
    ]
    note = "The variance that correlated components share is divided between them." if analysis.is_oblique else ""
    return LazyTable("Variance explained", np.arange(count), groups, note=note)


def _build_correlations(analysis: Analysis, decimal_count: int, component_count: int) -> LazyTable:
    assert analysis.rotation, "component correlations require analysis.rotation, got None"
    names, correlations = analysis.component_names[:component_count], analysis.rotation.correlations
    values = np.where(np.tri(component_count, dtype=bool), correlations[:component_count, :component_count], np.nan)
    groups = [build_text_column("Component", names), _build_numbers(names, values, decimal_count)]
    return LazyTable("Component correlations", np.arange(component_count), groups)
