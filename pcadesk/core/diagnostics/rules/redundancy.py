"""Redundant variables: duplicates, and totals of the other variables."""

from collections.abc import Iterator

import numpy as np

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import sample_indices
from pcadesk.core.data.table import FeatureKind, parse_numeric_name
from pcadesk.core.edits import Edit, append
from pcadesk.core.formatting import format_names, quote_text, select_plural
from pcadesk.core.messages import Diagnostic
from pcadesk.core.preprocessing.scaling import compute_robust_sd
from pcadesk.core.roles import RoleOverrides, build_ignore_edit
from pcadesk.core.statistics.structure import compute_covariance_submatrix


def find_duplicate_variables(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report pairs of variables with |r| > 0.9999, such as one measurement in two units (Fe and FeO).

    Many such pairs, or numeric variable names, indicate a smooth curve such as a spectrum, and are not reported.
    """
    variables = analysis.preprocessed.numeric_variables
    if (
        analysis.fit.z.shape[0] < 20
        or not 3 <= len(variables) <= 300
        or not np.isnan(parse_numeric_name(variables[0].name))
        or analysis.table.feature_kind is FeatureKind.SPECIES  # two rare ones may share their only site
    ):
        return
    covariance = compute_covariance_submatrix(analysis, np.arange(len(variables)))
    sds = np.sqrt(np.diag(covariance))
    pairs = np.argwhere(np.triu(np.abs(covariance) > 0.9999 * np.outer(sds, sds), 1))
    if not 0 < len(pairs) <= max(len(variables) // 4, 1):
        return
    # One row that is extreme in two columns also makes them correlate, so the regression residuals must be small too.
    sample = analysis.preprocessed.local_rows.sample_rows(200)
    first_values, second_values = (sample - np.median(sample, axis=0))[:, pairs.T].transpose(1, 0, 2)
    slopes = covariance[*pairs.T] / sds[pairs[:, 0]] ** 2 * np.divide(*analysis.fit.z.standardiser.scale[pairs.T[::-1]])
    residual_sds = compute_robust_sd(second_values - slopes * first_values)
    pairs = pairs[residual_sds <= 0.1 * compute_robust_sd(second_values)]
    if len(pairs):
        original_names, duplicate_names = ([variables[index].name for index in indices] for indices in pairs.T)
        repeats, counts = select_plural(len(pairs), "repeats", "repeat"), select_plural(len(pairs), "counts", "count")
        text = (
            f"{format_names(duplicate_names)} only {repeats} {format_names(original_names)}, which then {counts} twice."
        )
        edit = Edit("Leave out the repeats", append(RoleOverrides, ignore=tuple(duplicate_names)))
        yield Diagnostic("twins", text, edit, tuple(duplicate_names))


def find_total_variable(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report the first variable that equals the sum of the other variables in over 90% of a sample of rows."""
    variables = analysis.preprocessed.numeric_variables
    if analysis.fit.z.shape[0] < 6 or not 3 <= len(variables) <= 300:
        return
    rows = sample_indices(analysis.preprocessed.local_rows.fitted_indices, 200)
    sample = analysis.table.select_matrix(variables).take_rows(rows)
    other_sums = np.nansum(sample, axis=1, keepdims=True) - sample
    # The tolerance uses the robust SD, so that one extreme cell cannot widen it.
    equals_sum = np.abs(sample - other_sums) < 0.05 * compute_robust_sd(np.nan_to_num(sample))
    for index in np.flatnonzero(equals_sum.mean(axis=0) > 0.9)[:1]:
        text = f"{quote_text(name := variables[index].name)} is the sum of the other variables, and so adds nothing."
        yield Diagnostic("total", text, build_ignore_edit([name]), (name,))
