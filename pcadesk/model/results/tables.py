"""The result tables. The keys of TABLES are also the names of the written files."""

from collections.abc import Callable, Sequence
from copy import replace
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import numpy as np

from pcadesk.core.analysis import Analysis, format_component_name
from pcadesk.core.arrays import Bools, Floats, Ints
from pcadesk.core.clustering.clusters import compute_clusters, get_annotated_table
from pcadesk.core.data.table import Role, Table, make_unique_names
from pcadesk.core.diagnostics.distances import Distances, compute_distances, compute_projected_contributions
from pcadesk.core.diagnostics.residuals import DistanceName, compute_distance_contributions
from pcadesk.core.methods.capabilities import Capability, HasDistances, HasLoadings
from pcadesk.core.methods.naming import Naming
from pcadesk.core.options import Choice
from pcadesk.core.preprocessing.scaling import SCALINGS
from pcadesk.core.projection import ProjectedRows
from pcadesk.core.statistics import structure
from pcadesk.core.statistics.communalities import compute_structure
from pcadesk.core.statistics.registry import STATISTICS
from pcadesk.core.statistics.statistic import StatisticTable
from pcadesk.model.results.headings import add_labels
from pcadesk.model.results.lazy_table import (
    ColumnGroup,
    LazyTable,
    build_array_columns,
    build_computed_columns,
    build_source_number_columns,
    build_source_text_columns,
    build_text_column,
)
from pcadesk.model.results.units import describe_restored_units, describe_scaled_units
from pcadesk.model.results.variable_annotations import append_variable_annotations

# Which columns of the user's table precede the result columns.
LEADING_COLUMN_CHOICES = {
    "annotations": Choice("Label and annotations", ""),
    "label": Choice("The label only", ""),
    "all": Choice("All the columns of the table", ""),
    "none": Choice("Nothing else", ""),
}
CONTRIBUTION_DISTANCES: dict[str, DistanceName] = {"t2-contributions": "t2", "q-contributions": "q"}  # by table name
_NAME_HEADINGS = ("variable", "annotation")  # of a statistic's columns whose cells are the names of columns


def _list_variable_names(analysis: Analysis) -> list[str]:
    return list(map(analysis.table.get_display_name, analysis.preprocessed.variable_names))


def _get_significant_digits(analysis: Analysis) -> int | None:
    """Return the digits of a table with a row for each variable, whose magnitudes differ unless they are scaled."""
    return 4 if SCALINGS[analysis.settings.decomposition.scale].exponent < 1 else None


def _build_leading_columns(table: Table, leading_columns: str) -> list[ColumnGroup]:
    """Return the columns of `table` that `leading_columns`, a key of LEADING_COLUMN_CHOICES, selects.

    The first group always holds the annotations, even if there are none; `LazyTable.drop_annotations` relies on that.
    """
    annotations = {"none": [], "label": [table.label] if table.label else []}.get(leading_columns, table.annotations)
    variables = [column for column in table.columns if column.role in (Role.VARIABLE, Role.DROPPED)]
    column_groups = [build_source_text_columns(table, annotations)]
    if leading_columns == "all" and variables:
        column_groups.append(build_source_number_columns(table, variables))
    return column_groups


def _build_score_columns(analysis: Analysis, components: Sequence[int]) -> ColumnGroup:
    analysis.fit.compute_score_batches(components)
    names = list(map(analysis.get_component_name, components))
    return ColumnGroup(
        names, lambda rows, indices: analysis.compute_scores([components[index] for index in indices], rows).T
    )


def build_scores_table(
    analysis: Analysis, component_count: int | None = None, leading_columns: str = "annotations"
) -> LazyTable:
    """Return the scores on the first `component_count` components, by default the retained ones."""
    column_groups = [
        *_build_leading_columns(get_annotated_table(analysis), leading_columns),
        _build_score_columns(analysis, range(component_count or analysis.retained_count)),
    ]
    return LazyTable.from_table("Scores", analysis.table, column_groups)


def build_data_table(table: Table, analysis: Analysis | None) -> LazyTable:
    """Return the window's data table: the label, the scores, and then the other columns of `table` in file order."""
    column_groups = _build_leading_columns(table, "label")
    if analysis and (clusters := compute_clusters(analysis)):  # as a result, whose cells cannot be corrected
        column_groups.append(build_text_column(clusters.column.name, clusters.column.text))
    if analysis:  # include PC2, which the scores plot shows even if it is not retained
        component_count = min(max(analysis.retained_count, 2), analysis.computed_count)
        column_groups.append(_build_score_columns(analysis, range(component_count)))
    other_columns = [column for column in table.columns if column is not table.label]
    for has_text, columns in groupby(other_columns, key=lambda column: column.text is not None):
        build_columns = build_source_text_columns if has_text else build_source_number_columns
        column_groups.append(build_columns(table, list(columns)))
    return LazyTable.from_table("Data and scores", table, column_groups)


def _build_variable_table(title: str, compute: Callable[[Analysis], Floats], analysis: Analysis) -> LazyTable:
    """Tabulate the result of `compute`, shape (variables, retained components)."""
    names = _list_variable_names(analysis)
    return LazyTable(
        title,
        np.arange(len(names)),
        [
            add_labels(build_text_column("variable", names)),
            build_array_columns(analysis.component_names, compute(analysis)),
        ],
        significant_digits=_get_significant_digits(analysis),
        variable_names=analysis.preprocessed.variable_names,
    )


def _build_row_table(
    title: str, compute: Callable[[Analysis, Ints], Floats], has_variable_columns: bool, analysis: Analysis
) -> LazyTable:
    """Tabulate `compute`, which returns one column per variable if `has_variable_columns`, or else per component."""
    compute(analysis, np.arange(1))  # raise any InputError now, and not while the cells are read
    names = _list_variable_names(analysis) if has_variable_columns else analysis.component_names
    column_groups = _build_leading_columns(analysis.table, "annotations")
    column_groups.append(build_computed_columns(names, partial(compute, analysis)))
    return LazyTable.from_table(title, analysis.table, column_groups)


def _build_variance_table(analysis: Analysis) -> LazyTable:
    """Return the eigenvalue and variance ratio of each computed component, before and after any rotation."""
    components, variance_ratios = np.arange(analysis.computed_count), analysis.unrotated_variance_ratios
    fractions = np.column_stack([variance_ratios, np.minimum(variance_ratios.cumsum(), 1)])
    is_retained = components[:, None] < analysis.retained_count
    column_groups = [
        build_text_column("component", [format_component_name(component) for component in components.tolist()]),
        build_array_columns(["eigenvalue"], analysis.eigenvalues[:, None]),
        replace(build_array_columns(["share", "cumulative"], fractions), is_fraction=True),
        build_array_columns(["kept"], is_retained),
    ]
    if names := analysis.naming.names:
        cells = [names[component].text if component in names else "" for component in components.tolist()]
        column_groups.append(build_text_column("rotated_name" if analysis.rotation else "name", cells))
    if analysis.rotation:
        rotated = np.where(is_retained, analysis.variance_ratios[:, None], np.nan)
        total_variance = analysis.spectrum.total_variance * analysis.divisor_ratio
        column_groups += [
            build_array_columns(["rotated_variance"], rotated * total_variance),
            replace(build_array_columns(["rotated_share"], rotated), is_fraction=True),
        ]
    return LazyTable("Variance", components, list(map(add_labels, column_groups)), significant_digits=4)


def _build_loadings_table(analysis: Analysis) -> LazyTable:
    return _build_variable_table(
        f"{analysis.loading_name}s", lambda _: analysis.compute_loadings(range(analysis.retained_count)), analysis
    )


def _build_eigenvectors_table(analysis: Analysis) -> LazyTable:
    unrotated = replace(analysis, naming=Naming()) if analysis.rotation else analysis  # names are of rotated components
    return _build_variable_table(
        "Eigenvectors", lambda _: analysis.get_eigenvectors(range(analysis.retained_count)), unrotated
    )


def _build_variable_annotations_table(analysis: Analysis) -> LazyTable:
    names = _list_variable_names(analysis)
    lazy_table = LazyTable(
        "Variable annotations", np.arange(len(names)), [add_labels(build_text_column("variable", names))]
    )
    return append_variable_annotations(lazy_table, analysis)


def _build_covariance_table(analysis: Analysis) -> LazyTable:
    names = _list_variable_names(analysis)
    heading = make_unique_names(["variable"], existing_names=names)[0]
    return LazyTable(
        "Covariance",
        np.arange(len(names)),
        [
            add_labels(build_text_column(heading, names)),
            build_array_columns(names, structure.compute_covariance(analysis)),
        ],
        significant_digits=_get_significant_digits(analysis),
    )


def build_distances_table(table: Table, distances: Distances, leading_columns: str = "annotations") -> LazyTable:
    column_groups = [
        build_array_columns(["T2", "Q"], np.column_stack([distances.t2, distances.q])),
        build_array_columns(["outlier"], distances.is_outlier[:, None]),
    ]
    return LazyTable.from_table(
        "Distances", table, [*_build_leading_columns(table, leading_columns), *map(add_labels, column_groups)]
    )


def mark_excluded_rows(lazy_table: LazyTable, analysis: Analysis) -> LazyTable:
    """Append the column `excluded` if `lazy_table` has the rows of the analysed table, and any of them is excluded."""
    if lazy_table.source_table is not analysis.table or not analysis.preprocessed.excluded_mask.any():
        return lazy_table
    return append_excluded_column(lazy_table, analysis.preprocessed.excluded_mask)


def append_excluded_column(lazy_table: LazyTable, excluded_mask: Bools) -> LazyTable:
    names = make_unique_names(["excluded"], existing_names=lazy_table.column_names)
    column_group = add_labels(build_array_columns(names, excluded_mask[:, None]))
    return replace(lazy_table, column_groups=[*lazy_table.column_groups, column_group])


def build_projected_scores_table(projected: ProjectedRows) -> LazyTable:
    values = projected.compute_scores()
    names = projected.projection.component_names
    return LazyTable.from_table(
        "Scores of the new samples",
        projected.table,
        [*_build_leading_columns(projected.table, "annotations"), build_array_columns(names, values)],
    )


def build_projected_contributions_table(name: str, projected: ProjectedRows) -> LazyTable:
    """`name` is a key of CONTRIBUTION_DISTANCES."""
    compute = partial(compute_projected_contributions, CONTRIBUTION_DISTANCES[name], projected)
    compute(np.arange(1))  # raise any InputError now, and not while the cells are read
    names = list(map(projected.table.get_display_name, projected.projection.variable_names))
    column_groups = [*_build_leading_columns(projected.table, "annotations"), build_computed_columns(names, compute)]
    return LazyTable.from_table(f"{TABLES[name].label} of the new samples", projected.table, column_groups)


def _compute_row_contributions(distance: DistanceName, analysis: Analysis, rows: Ints) -> Floats:
    return compute_distance_contributions(distance, analysis, analysis.preprocessed.data.take_rows(rows))


def build_preprocessed_table(analysis: Analysis) -> LazyTable:
    """Return the transformed and imputed data before scaling, which the reproduction scripts read."""
    names, data = _list_variable_names(analysis), analysis.preprocessed.data
    in_fit_column = build_array_columns(
        make_unique_names(["in_fit"], existing_names=names), analysis.preprocessed.fitted_mask[:, None]
    )
    return LazyTable(
        "Prepared", np.arange(data.row_count), [in_fit_column, build_computed_columns(names, data.take_rows)]
    )


def _build_statistic_table(
    title: str, build_table: Callable[[Analysis], StatisticTable], analysis: Analysis
) -> LazyTable:
    table = build_table(analysis)
    column_groups = [
        build_text_column(
            heading, list(map(analysis.table.get_display_name, cells)) if heading in _NAME_HEADINGS else cells
        )
        for heading, cells in table.text_columns.items()
    ]
    value_columns = add_labels(build_array_columns(table.headings, table.values), analysis.component_names)
    rows, diagnostics = np.arange(len(table.values)), list(table.diagnostics)
    return LazyTable(
        title,
        rows,
        [*map(add_labels, column_groups), value_columns],
        diagnostics=diagnostics,
        significant_digits=table.significant_digits,
    )


@dataclass(frozen=True)
class ResultTable:
    """An entry of TABLES."""

    label: str
    help: str
    build: Callable[[Analysis], LazyTable]
    oblique_help: str = ""  # replaces `help` with an oblique rotation
    requires: tuple[type[Capability], ...] = ()  # `build` raises InputError if the method lacks one
    describe_units: Callable[[Analysis], str] | None = None

    def get_help(self, analysis: Analysis | None) -> str:
        text = self.oblique_help if self.oblique_help and analysis and analysis.is_oblique else self.help
        return f"{text} {self.describe_units(analysis)}" if analysis and self.describe_units else text


def _define_variable_table(label: str, help: str, compute: Callable[[Analysis], Floats]) -> ResultTable:
    return ResultTable(label, help, partial(_build_variable_table, label, compute), requires=(HasLoadings,))


def _define_row_table(
    label: str,
    help: str,
    compute: Callable[[Analysis, Ints], Floats],
    has_variable_columns: bool = False,
    requires: tuple[type[Capability], ...] = (),
) -> ResultTable:
    return ResultTable(label, help, partial(_build_row_table, label, compute, has_variable_columns), requires=requires)


TABLES = {
    "scores": ResultTable("Scores", "Where each sample lies on each component.", build_scores_table),
    "eigenvectors": ResultTable(
        "Eigenvectors",
        "Each variable's weight, before any rotation. SIMCA and princomp call these loadings, prcomp the rotation; "
        "SPSS omits them.",
        _build_eigenvectors_table,
        requires=(HasLoadings,),
    ),
    "loadings": ResultTable(
        "Loadings",
        "Eigenvectors × the component's SD: correlations, if standardised. These are SPSS's component matrix and "
        "psych's loadings; SIMCA's and prcomp's are the Eigenvectors.",
        _build_loadings_table,
        "Pattern loadings: the weights that predict each variable from the components. They are not correlations.",
        requires=(HasLoadings,),
    ),
    "structure": _define_variable_table(
        "Structure loadings",
        "The pattern times the component correlations. It equals the loadings unless the rotation is oblique.",
        compute_structure,
    ),
    "variable-annotations": ResultTable(
        "Variable annotations",
        "What the file says about each variable, such as its gene name, m/z or question text.",
        _build_variable_annotations_table,
    ),
    "variance": ResultTable(
        "Variance",
        "The variance that each component explains, before any rotation.",
        _build_variance_table,
        describe_units=describe_scaled_units,
    ),
    "contributions": _define_variable_table(
        "Contributions of variables",
        "The percentage of each component that each variable makes.",
        structure.compute_variable_contributions,
    ),
    "cos2": _define_variable_table(
        "cos² of variables",
        "The fraction of each variable's variance that each component explains.",
        structure.compute_variable_cos2,
    ),
    "row-contributions": _define_row_table(
        "Contributions of samples",
        "The percentage of each component that each sample makes.",
        structure.compute_row_contributions,
    ),
    "row-cos2": _define_row_table(
        "cos² of samples",
        "How well each component shows each sample, from 0 to 1.",
        structure.compute_row_cos2,
        requires=(HasLoadings,),
    ),
    "covariance": ResultTable(
        "Correlation or covariance matrix",
        "The matrix whose eigenvectors are the components.",
        _build_covariance_table,
        describe_units=describe_scaled_units,
    ),
    **{
        name: ResultTable(
            statistic.label,
            statistic.help,
            partial(_build_statistic_table, statistic.label, statistic.build_table),
            requires=statistic.requires,
        )
        for name, statistic in STATISTICS.items()
        if statistic.build_table
    },
    "distances": ResultTable(
        "Distances",
        "T² is the distance from the centre within the kept components, and Q the squared distance from them.",
        lambda analysis: build_distances_table(analysis.table, compute_distances(analysis)),
        requires=(HasDistances,),
    ),
    **{
        name: _define_row_table(
            f"{symbol} contributions",
            f"Each variable's part of each sample's {symbol}.",
            partial(_compute_row_contributions, distance),
            has_variable_columns=True,
            requires=(HasDistances,),
        )
        for (name, distance), symbol in zip(CONTRIBUTION_DISTANCES.items(), ("T²", "Q"), strict=True)
    },
    "filled": ResultTable(
        "Imputed data",
        "The variables, with their missing values imputed.",
        partial(_build_row_table, "Imputed data", structure.compute_imputed_rows, True),
        describe_units=describe_restored_units,
    ),
    "reconstruction": ResultTable(
        "Reconstructed data",
        "The variables, computed from the kept components alone.",
        partial(_build_row_table, "Reconstructed data", structure.reconstruct_rows, True),
        requires=(HasLoadings,),
        describe_units=describe_restored_units,
    ),
}
