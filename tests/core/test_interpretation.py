"""Result tables, statistics, distances and advice, checked against independent computations."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import pcadesk
from pcadesk.core.diagnostics.distances import compute_distances
from pcadesk.core.diagnostics.residuals import compute_distance_contributions
from pcadesk.core.linalg.limits import compute_ellipse_radius, compute_fitted_q_limit
from pcadesk.core.methods.held_out import compute_leave_one_out_q
from pcadesk.core.statistics.adequacy import compute_adequacy
from pcadesk.core.statistics.contrast import compute_contrast
from pcadesk.core.statistics.structure import compute_reconstruction_errors
from tests.tables import (
    build_labelled_dataframe,
    compute_reference_pca,
    generate_correlated_matrix,
    get_edited_options,
    simulate_distances,
)


def analyse_values(values, **options):
    return pcadesk.analyse(values, **options)._analysis


def test_tables_match_their_formulas(rng):
    values = generate_correlated_matrix(rng)
    results = pcadesk.analyse(values, components=2)
    eigenvalues, vectors, scores = compute_reference_pca(values)
    correlations = np.corrcoef(values.T, scores.T)[:5, 5:7]
    assert_allclose(results.loadings, correlations)
    assert_allclose(results.table("cos2"), correlations**2)
    assert_allclose(results.table("contributions"), 100 * vectors[:, :2] ** 2)
    assert_allclose(results.table("row-contributions"), (100 * scores**2 / (scores**2).sum(axis=0))[:, :2])
    assert_allclose(results.table("row-cos2"), (scores**2 / (scores**2).sum(axis=1)[:, None])[:, :2])
    assert_allclose(results.table("covariance"), np.corrcoef(values.T))
    assert_allclose(results.table("distances")["T2"], (scores[:, :2] ** 2 / eigenvalues[:2]).sum(axis=1))
    assert_allclose(results.table("distances")["Q"], (scores[:, 2:] ** 2).sum(axis=1))
    errors = (results.table("reconstruction").to_numpy() - values) / values.std(axis=0, ddof=1)
    assert compute_reconstruction_errors(results._analysis)[1] == pytest.approx(np.sqrt(np.mean(errors**2)))


def test_reconstruction_from_all_components_equals_the_original_values(rng):
    values = generate_correlated_matrix(rng)
    assert_allclose(
        pcadesk.analyse(values, transform=["sqrt", "log2"], components="all").table("reconstruction"), values
    )


def test_kmo_and_bartlett_match_a_regression_reference(rng):
    values = generate_correlated_matrix(rng, column_count=4)
    correlations, partial_correlations = np.corrcoef(values.T), []
    for pair in zip(*np.triu_indices(4, 1), strict=True):
        predictors = np.column_stack([np.ones(60), np.delete(values, pair, axis=1)])
        residuals = values[:, pair] - predictors @ np.linalg.lstsq(predictors, values[:, pair])[0]
        partial_correlations.append(np.corrcoef(residuals.T)[0, 1])
    measures = compute_adequacy(analyse_values(values))
    correlation_squares = (np.triu(correlations, 1) ** 2).sum()
    assert measures.kmo == pytest.approx(
        correlation_squares / (correlation_squares + np.square(partial_correlations).sum())
    )
    assert measures.bartlett_chi2 == pytest.approx(-(59 - 13 / 6) * np.log(np.linalg.det(correlations)))
    assert measures.bartlett_p == pytest.approx(stats.chi2.sf(measures.bartlett_chi2, 6))


def test_associations_match_anova_and_pearson_correlation(rng):
    dataframe = build_labelled_dataframe(generate_correlated_matrix(rng)).assign(
        batch=list("abc") * 20, dose=rng.random(60)
    )
    results = pcadesk.analyse(dataframe, ignore="dose", components=2)
    associations, scores = results.table("associations"), results.scores.PC1
    f_statistic = stats.f_oneway(*(group for _, group in scores.groupby(dataframe.batch))).statistic
    assert associations.loc["batch", "PC1"] == pytest.approx(2 * f_statistic / (2 * f_statistic + 57))
    assert associations.loc["dose", "PC1"] == pytest.approx(scores.corr(dataframe.dose))


def test_distance_contributions_sum_to_t2_and_q(rng):
    analysis = analyse_values(values := generate_correlated_matrix(rng), components=2)
    distances = compute_distances(analysis)
    assert_allclose(
        [compute_distance_contributions(name, analysis, values[9]).sum() for name in ("t2", "q")],
        [distances.t2[9], distances.q[9]],
    )


def test_contrast_ranks_the_shifted_variable_first(rng):
    values, selected_mask = generate_correlated_matrix(rng), np.arange(60) < 10
    values[selected_mask, 3] += 40
    contrast = compute_contrast(analyse_values(values), selected_mask, ~selected_mask)
    selected_mean, reference_mean = values[selected_mask, 3].mean(), values[~selected_mask, 3].mean()
    assert contrast.variable_indices[0] == 3
    assert_allclose(contrast.selected_means[0], selected_mean)
    assert_allclose(contrast.reference_means[0], reference_mean)
    assert_allclose(contrast.standardised_differences[0], (selected_mean - reference_mean) / values[:, 3].std(ddof=1))


def compute_held_out_q(analysis):
    return compute_leave_one_out_q(analysis.fit, analysis.spectrum, analysis.retained_count)


@pytest.mark.parametrize("shape", [(40, 6), (15, 50)])
def test_held_out_q_equals_refitting_without_each_row(rng, shape):
    values, expected = generate_correlated_matrix(rng, *shape), []
    for row in range(len(values)):
        other_rows = np.delete(values, row, axis=0)
        vectors = compute_reference_pca(other_rows, scale=False)[1][:, :3]
        centred = values[row] - other_rows.mean(axis=0)
        expected.append(((centred - vectors @ (vectors.T @ centred)) ** 2).sum())
    assert_allclose(compute_held_out_q(analyse_values(values, scale="none", components=3)), expected, rtol=1e-6)


def test_held_out_q_of_a_wide_table_is_equal_with_an_incomplete_spectrum(rng, monkeypatch):
    values = generate_correlated_matrix(rng, 60, 600)
    expected = compute_held_out_q(analyse_values(values, components=2))
    monkeypatch.setattr("pcadesk.core.methods.solvers.MAX_SMALL_OPERATION_COUNT", 0)
    analysis = analyse_values(values, components=2)
    assert not analysis.spectrum.is_complete
    assert_allclose(compute_held_out_q(analysis), expected, rtol=1e-6)


def test_95_percent_limits_flag_5_percent_of_fitted_rows(rng):
    replicates = [
        compute_distances(analyse_values(generate_correlated_matrix(rng, 300, 12, 3), components=3)) for _ in range(20)
    ]
    t2_rate = np.mean([distances.t2 > distances.display_limits.t2 for distances in replicates])
    q_rate = np.mean([distances.q > distances.display_limits.q for distances in replicates])
    assert t2_rate == pytest.approx(0.05, abs=0.01)
    assert q_rate == pytest.approx(0.05, abs=0.01)
    assert np.mean([distances.is_outlier for distances in replicates]) == pytest.approx(0.01, abs=0.005)


@pytest.mark.parametrize(("row_count", "column_count"), [(300, 12), (30, 500), (80, 2000)])
@pytest.mark.parametrize("scale", ["standard", "none"])
def test_95_percent_limits_flag_5_percent_of_new_rows(rng, row_count, column_count, scale):
    exceedance_rates = []
    for _ in range(20):
        values = generate_correlated_matrix(rng, row_count + 150, column_count, 3, noise=0.5)
        _, new = simulate_distances(values, row_count, 3, scale=scale)
        exceedance_rates.append([(new.t2 > new.display_limits.t2).mean(), (new.q > new.display_limits.q).mean()])
    assert_allclose(np.mean(exceedance_rates, axis=0), 0.05, atol=0.025)


def test_q_limit_is_calibrated_where_jackson_mudholkar_fails(rng):
    discarded_variances = np.array([1.0, *[0.02] * 200])  # gives the exponent h < 0
    simulated_q = rng.chisquare(1, (20_000, 201)) @ discarded_variances
    assert np.mean(simulated_q > compute_fitted_q_limit(discarded_variances, 0.95)) == pytest.approx(0.05, abs=0.015)


def test_limits_are_undefined_without_degrees_of_freedom(rng):
    distances = compute_distances(analyse_values(generate_correlated_matrix(rng, 5, 9), components="all"))
    assert distances.display_limits.t2 is None
    assert distances.display_limits.q is None
    assert not distances.is_outlier.any()


@pytest.mark.parametrize("row_count", [6, 20])
def test_ellipse_radii_match_ggplot2_and_hotelling(row_count):
    data_radius, mean_radius = (compute_ellipse_radius(row_count, 0.95, is_for_mean) for is_for_mean in (False, True))
    assert data_radius**2 == pytest.approx(2 * stats.f.ppf(0.95, 2, row_count - 1))
    factor = 2 * (row_count - 1) / (row_count * (row_count - 2))
    assert mean_radius**2 == pytest.approx(factor * stats.f.ppf(0.95, 2, row_count - 2))


def collect_diagnostics(data, **options):
    """Analyse `data`, and return the diagnostics keyed by code."""
    return {diagnostic.code: diagnostic for diagnostic in pcadesk.analyse(data, **options)._state.diagnostics}


@pytest.mark.parametrize("shape", [(12, 4), (60, 5), (500, 20), (25, 300)])
def test_well_behaved_data_get_no_diagnostics(rng, shape):
    for _ in range(5):
        signal = rng.standard_normal((shape[0], 2)) * [2, 1] @ rng.standard_normal((2, shape[1]))
        assert not collect_diagnostics(signal + rng.standard_normal(shape))


@pytest.fixture
def dataframe(rng):
    return build_labelled_dataframe(generate_correlated_matrix(rng, 200, 8))


def test_dominant_variable_suggests_standardising(dataframe):
    diagnostic = collect_diagnostics(dataframe * [1000, *[1] * 7], scale="none")["one-variable"]
    assert get_edited_options(diagnostic.edit) == {"scale": "standard"}


def test_dominant_rows_suggest_exclusion(dataframe):
    dataframe.iloc[[4, 5, 90]] += 300
    assert get_edited_options(collect_diagnostics(dataframe)["few-rows"].edit) == {"exclude_rows": "5-6,91"}


@pytest.mark.parametrize("row_count", [18, 200])
def test_group_code_suggests_ignoring_the_variable(dataframe, rng, row_count):
    diagnostic = collect_diagnostics(dataframe[:row_count].assign(x9=rng.integers(1, 4, row_count)))["group-code"]
    assert get_edited_options(diagnostic.edit) == {"ignore": ("x9",)}


def test_duplicate_variable_suggests_ignoring_the_copy(dataframe):
    diagnostic = collect_diagnostics(dataframe.assign(oxide=1.29 * dataframe["x1"]))["twins"]
    assert get_edited_options(diagnostic.edit) == {"ignore": ("oxide",)}


def test_total_variable_suggests_ignoring_the_total(dataframe):
    diagnostic = collect_diagnostics(dataframe.assign(all=dataframe.sum(axis=1).round(1)))["total"]
    assert get_edited_options(diagnostic.edit) == {"ignore": ("all",)}


def test_near_constant_variable_is_reported_only_when_standardised(dataframe, rng):
    dataframe["MgO"] = np.where(np.arange(200) % 9, 0, rng.random(200))
    assert "“MgO” is 0 in" in collect_diagnostics(dataframe)["one-value"].text
    assert "one-value" not in collect_diagnostics(dataframe, scale="none")


def test_censoring_component_suggests_ignoring_the_censored_variables(rng):
    censored = pd.DataFrame(rng.normal(20, 1, (200, 8)), columns=list("abcdefgh")).astype(object)
    censored.iloc[:60, :4] = "<1"
    assert get_edited_options(collect_diagnostics(censored)["follows-gaps"].edit) == {"ignore": tuple("abcd")}


def test_near_tie_names_both_components():
    angles = np.linspace(0, 2 * np.pi, 50, endpoint=False)
    values = np.column_stack([np.cos(angles), np.sin(angles), np.cos(angles + 0.8), np.sin(angles + 0.8)])
    assert "PC1 and PC2" in collect_diagnostics(values)["near-tie"].text


def test_preset_is_suggested_for_matching_data_until_applied(rng):
    values_by_transforms = {
        ("logcpm",): rng.poisson(rng.lognormal(4, 2, 800), (8, 800)).astype(float),
        ("snv",): np.sin(np.linspace(0, 6, 200)) * rng.uniform(1, 2, (30, 1)) + rng.normal(0, 0.002, (30, 200)),
        ("clr",): 100 * rng.dirichlet([5, 3, 8, 2], 40),
    }
    for transforms, values in values_by_transforms.items():
        assert get_edited_options(collect_diagnostics(values)["recipe"].edit)["transform"] == transforms
        assert "recipe" not in collect_diagnostics(values, transform=transforms)


def test_extreme_cell_is_reported_and_its_column_is_not_a_total(rng):
    dataframe = build_labelled_dataframe(generate_correlated_matrix(rng, 40, 4).round(1))
    dataframe.loc["s6", "x4"] = 250_000
    diagnostics = collect_diagnostics(dataframe)
    assert "total" not in diagnostics
    assert "“x4” is 250000 in “s6”" in diagnostics["extreme-cell"].text
    assert get_edited_options(diagnostics["extreme-cell"].edit) == {"exclude_rows": "6"}


def test_extreme_cell_is_reported_in_a_short_near_constant_column(rng):
    dataframe = build_labelled_dataframe(generate_correlated_matrix(rng, 8, 4)).assign(x5=[2, 2, 2, 3, 2, 1e9, 2, 2])
    assert collect_diagnostics(dataframe)["extreme-cell"].rows == (5,)


def test_columns_with_a_common_extreme_row_are_not_duplicates(rng):
    dataframe = build_labelled_dataframe(generate_correlated_matrix(rng, 40, 6))
    dataframe.loc["s6", ["x1", "x4"]] = 1e6
    assert "twins" not in collect_diagnostics(dataframe)
