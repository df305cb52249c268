"""Projects new rows onto a fitted model."""

from collections.abc import Callable
from copy import replace
from itertools import groupby

import numpy as np
from msgspec import Struct

from pcadesk.core.analysis import Analysis, format_component_name
from pcadesk.core.arrays import NO_ROWS, Floats
from pcadesk.core.caching import cache_by_owner
from pcadesk.core.clustering.clusters import ClusterModel, compute_clusters
from pcadesk.core.data.categories import append_indicators, match_levels, merge_indicators
from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.data.table import Column, Level, Table
from pcadesk.core.formatting import format_count, format_names, quote_text, select_plural
from pcadesk.core.linalg import limits
from pcadesk.core.linalg.limits import Limits
from pcadesk.core.messages import Diagnostic
from pcadesk.core.methods.capabilities import HasDistances, HasLoadings
from pcadesk.core.methods.fit import MethodDefinition
from pcadesk.core.methods.fitted_model import FittedModel
from pcadesk.core.methods.held_out import compute_leave_one_out_q
from pcadesk.core.preprocessing.batches.correction import BatchCorrection
from pcadesk.core.preprocessing.bounds import find_bounds
from pcadesk.core.preprocessing.chain import StepChain
from pcadesk.core.preprocessing.imputation import IMPUTATIONS
from pcadesk.core.preprocessing.imputer import Imputer, build_mean_imputer
from pcadesk.core.preprocessing.low_imputer import LowImputer
from pcadesk.core.preprocessing.row_source import RowSummary
from pcadesk.core.preprocessing.scaling import Standardiser
from pcadesk.core.settings import LimitSettings


class Projection(Struct, frozen=True, eq=False):
    """The fitted steps and the fitted model, in the order in which a new row passes through them."""

    method: MethodDefinition
    chain: StepChain
    variable_names: list[str]  # the chain's inputs that are in the fit, and then the keys of `levels`
    imputer: Imputer
    standardiser: Standardiser
    model: FittedModel  # of the k retained components
    variances: Floats  # (k,), unrotated, with the divisor n − 1
    score_transform: Floats  # (k,) factors for the signs and the convention, or a (k, k) matrix after a rotation
    fitted_row_count: int
    held_out_q: tuple[float, float] | None  # the mean and SD of the fitted rows' leave-one-out Q
    legacy_limits: Limits | None  # override the computed limits, in a robust model saved by version 0.2.0 or earlier
    levels: dict[str, Level] = {}  # by the name of its indicator
    batch_correction: BatchCorrection | None = None
    low_imputer: LowImputer | None = None  # of the chain's inputs
    clusters: ClusterModel | None = None
    limit_settings: LimitSettings = LimitSettings()
    user_names: dict[int, str] = {}  # of the named components, by index

    @property
    def component_names(self) -> list[str]:
        return [self.user_names.get(index) or format_component_name(index) for index in range(len(self.variances))]

    @property
    def category_names(self) -> list[str]:
        return list(dict.fromkeys(level.variable for level in self.levels.values()))

    @property
    def input_names(self) -> list[str]:
        """The columns that new rows must have: the numeric ones, and then the categorical."""
        return [*self.chain.input_names, *self.category_names]

    def compute_limits(self, level: float) -> Limits:
        """Return the limits of T² and Q for a new row at the confidence `level`."""
        if self.legacy_limits:
            return self.legacy_limits
        n = self.fitted_row_count
        q_limit = limits.compute_new_q_limit(*self.held_out_q, n, level) if self.held_out_q else None
        batch_count = len(self.batch_correction.names) if self.batch_correction else 1
        return Limits(limits.compute_new_t2_limit(n, len(self.variances), level, batch_count), q_limit)

    def project_rows(self, z: Floats) -> Floats:
        """Return the scores (rows, k) of the scaled rows `z` (rows, p), with the final signs and any rotation."""
        raw_scores, transform = self.model.compute_scores(z), self.score_transform
        return raw_scores * transform if transform.ndim == 1 else raw_scores @ transform

    def project_table(self, table: Table, input_columns: list[Column]) -> ProjectedRows:
        """Transform and impute the rows of `table` as the fitted rows were. `input_columns` match `input_names`."""
        numeric_count = len(self.chain.input_names)
        encoded, level_diagnostics = self._encode_categories(table, input_columns[numeric_count:])
        columns = [*input_columns[:numeric_count], *encoded.indicators]
        indices_by_name = {name: index for index, name in enumerate([*self.chain.input_names, *self.levels])}
        variable_indices = np.array([indices_by_name[name] for name in self.variable_names])
        correction = self.batch_correction
        batch_codes, batch_diagnostics = correction.encode_new_rows(table) if correction else (NO_ROWS, [])

        def preprocess_block(block: Floats, row_slice: slice) -> Floats:
            numbers = block[:, :numeric_count]
            numbers = self.low_imputer.transform(numbers) if self.low_imputer else numbers
            numbers = self.chain.transform(numbers, table, row_slice, np.ones(len(block), bool))
            block = np.hstack([numbers, block[:, numeric_count:]]) if self.levels else numbers
            block = block[:, variable_indices]
            block = correction.subtract_effects(block, batch_codes[row_slice]) if correction else block
            return self.imputer.transform(block)

        data = encoded.select_matrix(columns).transform_blocks(preprocess_block, "Preparing the new samples")
        diagnostics = [*table.diagnostics, *level_diagnostics, *batch_diagnostics]
        variables = merge_indicators([columns[index] for index in variable_indices])
        incomplete_columns = [column for column in variables if column.missing_count]
        if missing_count := sum(column.missing_count for column in incomplete_columns):
            names = [column.name for column in incomplete_columns]
            subject = f"{format_count(missing_count, 'missing value')} in {format_names(names)}"
            phrase = self.low_imputer.phrase if self.low_imputer else "imputed from the model"
            text = f"{subject} {select_plural(missing_count)} {phrase}."
            diagnostics.append(Diagnostic("gaps", text))
        diagnostics += RowSummary.from_mask(table, np.isnan(data.get_column(0))).describe_empty_rows()
        if self.legacy_limits:
            text = "This robust model is from an earlier version, whose limits flag too many samples. Fit it again."
            diagnostics.append(Diagnostic("outdated-limits", text))
        projected = ProjectedRows(table, self, data, missing_count, diagnostics)
        if not self.clusters:
            return projected
        table = self.clusters.annotate_table(table, self.clusters.assign_rows(projected.compute_scores()))
        text = f"{quote_text(table.columns[-1].name)} is the cluster whose centre is nearest to each sample's scores."
        return replace(projected, table=table, diagnostics=[*diagnostics, Diagnostic("clusters", text)])

    def _encode_categories(self, table: Table, columns: list[Column]) -> tuple[Table, list[Diagnostic]]:
        """Return `table` with the indicators of `levels`, and a warning for each of `columns` that has other cells."""
        variables, diagnostics = [], []
        levels_by_variable = groupby(self.levels.values(), key=lambda level: level.variable)
        for column, (_, variable_levels) in zip(columns, levels_by_variable, strict=True):
            levels = list(variable_levels)
            codes, unknown_cells = match_levels(table, column, levels)
            variables.append((levels, codes))
            if count := len(unknown_cells):
                predicate = select_plural(
                    count, "is no level of the model, and counts", "are no levels of the model, and count"
                )
                text = f"In {quote_text(column.name)}, {format_names(unknown_cells)} {predicate} as a missing value."
                diagnostics.append(Diagnostic("unknown-level", text, columns=(column.name,), is_warning=True))
        return append_indicators(table, variables) if variables else table, diagnostics


@cache_by_owner
def build_projection(analysis: Analysis) -> Projection:
    preprocessed, fit, spectrum = analysis.preprocessed, analysis.fit, analysis.spectrum
    retained_count = analysis.retained_count
    q = (
        compute_leave_one_out_q(fit, spectrum, retained_count)
        if analysis.supports(HasDistances) and not analysis.retains_all_components
        else None
    )
    return Projection(
        method=analysis.method,
        chain=preprocessed.chain,
        variable_names=preprocessed.variable_names,
        imputer=preprocessed.imputer or _build_imputer(analysis),
        standardiser=fit.z.standardiser,
        model=fit.build_model(retained_count),
        variances=spectrum.variances[:retained_count],
        score_transform=analysis.build_score_transform(range(retained_count))[1],
        fitted_row_count=fit.z.shape[0],
        held_out_q=None if q is None else (float(q.mean()), float(q.std(ddof=1))),
        legacy_limits=None,
        levels=preprocessed.levels,
        batch_correction=preprocessed.batch_correction,
        low_imputer=preprocessed.low_imputer,
        clusters=clusters.model if (clusters := compute_clusters(analysis)) else None,
        limit_settings=analysis.settings.limits,
        user_names={index: name.text for index, name in analysis.naming.names.items() if index < retained_count},
    )


def _build_imputer(analysis: Analysis) -> Imputer:
    """Build the imputer of a fit that had no missing values, from at most 40 of its retained components.

    The noise variance is the mean of the remaining eigenvalues. A method without loadings imputes the mean.
    """
    if not analysis.supports(HasLoadings):
        return build_mean_imputer(analysis.fit.input_data.moments)
    z, spectrum = analysis.fit.z, analysis.spectrum
    rank = min(analysis.retained_count, 40, spectrum.max_component_count - 1)
    noise_variance = (spectrum.total_variance - spectrum.variances[:rank].sum()) / (spectrum.max_component_count - rank)
    imputer = Imputer.from_components(
        z.moments.mean, z.standardiser.scale, spectrum.vectors[:, :rank], spectrum.variances[:rank], noise_variance
    )
    data = analysis.fit.input_data
    if not IMPUTATIONS[data.settings.missing].is_bounded:
        return imputer
    return replace(imputer, bounds=find_bounds(data.moments, data.variable_names[: data.numeric_count], data.chain))


class ProjectedRows(Struct, frozen=True, eq=False, weakref=True):
    """New rows, preprocessed for a Projection."""

    table: Table
    projection: Projection
    data: ChunkedMatrix  # (rows, p), transformed and imputed but not scaled
    missing_cell_count: int
    diagnostics: list[Diagnostic]

    def compute_scores(self, function: Callable[[Floats], Floats] | None = None) -> Floats:
        """Return the scores (rows, k) on the retained components, or the result of `function` on the scaled rows."""
        project, standardiser = function or self.projection.project_rows, self.projection.standardiser
        blocks = self.data.map_blocks(lambda block, _: project(standardiser.transform(block)), "Projecting")
        return np.concatenate(list(blocks))
