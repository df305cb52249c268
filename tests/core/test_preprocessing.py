import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal, stats

import pcadesk
from pcadesk.core.messages import InputError
from pcadesk.core.preprocessing.imputer import Imputer
from pcadesk.model.pipeline import compute_document
from tests.tables import (
    align_signs,
    build_labelled_dataframe,
    compute_file,
    compute_reference_pca,
    format_csv,
    generate_correlated_matrix,
    get_edited_options,
)


def assert_scores_match(results, expected_matrix):
    """Assert that the first two scores of `results` are those of an unscaled PCA of `expected_matrix`."""
    expected_scores = compute_reference_pca(expected_matrix, scale=False)[2][:, :2]
    assert_allclose(results.scores.iloc[:, :2], expected_scores, atol=1e-9 * np.abs(expected_scores).max())


@pytest.mark.parametrize(
    ("scale", "divisor"),
    [
        ("pareto", lambda x: np.sqrt(x.std(axis=0, ddof=1))),
        ("range", lambda x: np.ptp(x, axis=0)),
        ("robust", lambda x: 1.4826 * stats.median_abs_deviation(x)),
    ],
)
def test_scaling_matches_reference(rng, scale, divisor):
    values = generate_correlated_matrix(rng)
    assert_scores_match(pcadesk.analyse(values, scale=scale, components=2), values / divisor(values))


def test_zero_mad_falls_back_to_sd(rng):
    values = np.column_stack([generate_correlated_matrix(rng), np.arange(60) > 50])
    divisors = [*1.4826 * stats.median_abs_deviation(values[:, :5]), values[:, 5].std(ddof=1)]
    results = pcadesk.analyse(values, scale="robust", components=2)
    assert_scores_match(results, values / divisors)
    diagnostics = results._state.diagnostics
    assert [diagnostic.columns for diagnostic in diagnostics if diagnostic.code == "zero-mad"] == [("V6",)]


@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        ("log2", np.log2),
        ("log10", np.log10),
        ("log1p", np.log1p),
        ("sqrt", np.sqrt),
        ("asinh", np.arcsinh),
        ("rowsum", lambda x: x / x.sum(axis=1)[:, None]),
        ("logcpm", lambda x: np.log2(1 + 1e6 * x / x.sum(axis=1)[:, None])),
        ("clr", lambda x: np.log(x / stats.gmean(x, axis=1)[:, None])),
        ("snv", lambda x: stats.zscore(x, axis=1, ddof=1)),
        ("savgol:7,2,0", lambda x: signal.savgol_filter(x, 7, 2)),
        ("savgol:9,3,2", lambda x: signal.savgol_filter(x, 9, 3, 2)),
        (["sqrt", "snv"], lambda x: stats.zscore(np.sqrt(x), axis=1, ddof=1)),
    ],
)
def test_transform_matches_reference(rng, transform, expected):
    values = generate_correlated_matrix(rng, column_count=15) + 20
    assert_scores_match(pcadesk.analyse(values, transform=transform, scale="none", components=2), expected(values))


def test_row_transform_ignores_missing_values(rng):
    values = generate_correlated_matrix(rng)
    values[3, 1] = np.nan
    imputed = pcadesk.analyse(values, transform="snv").table("filled").to_numpy()
    assert_allclose(np.delete(imputed[3], 1), stats.zscore(np.delete(values[3], 1), ddof=1))


@pytest.mark.parametrize(
    ("cell", "transform", "alternative"), [(0, "log10", "log1p"), (0, "clr", "sqrt"), (-2, "sqrt", "asinh")]
)
def test_domain_error_names_cell_and_offers_alternative(rng, cell, transform, alternative):
    dataframe = build_labelled_dataframe(generate_correlated_matrix(rng))
    dataframe.loc["s4", "x3"] = cell
    with pytest.raises(InputError, match=r"x3.*s4") as error_info:
        pcadesk.analyse(dataframe, transform=transform)
    assert get_edited_options(error_info.value.edits[1]) == {"transform": (alternative,)}
    assert pcadesk.analyse(dataframe, transform=alternative).components
    assert pcadesk.analyse(dataframe, transform=transform, exclude="s4").scores.loc["s4"].isna().all()


def test_range_applies_before_transform_and_top_after(rng):
    values = generate_correlated_matrix(rng, column_count=12)
    dataframe = build_labelled_dataframe(values).set_axis(range(900, 912), axis=1)
    results = pcadesk.analyse(
        dataframe, range=["901:904", "911:908"], transform="snv", top=3, scale="none", components=2
    )
    snv = stats.zscore(dataframe[[901, 902, 903, 904, 908, 909, 910, 911]].to_numpy(), axis=1, ddof=1)
    assert_scores_match(results, snv[:, np.sort(np.argsort(snv.var(axis=0))[-3:])])


def add_missing_values(rng, values, fraction=0.1):
    return np.where(rng.random(values.shape) < fraction, np.nan, values)


def test_mean_imputation_and_row_removal_match_reference(rng):
    values = add_missing_values(rng, generate_correlated_matrix(rng), 0.05)
    values[7] = np.nan
    is_nonempty, is_complete = np.arange(60) != 7, ~np.isnan(values).any(axis=1)
    mean_scores, drop_scores = (
        pcadesk.analyse(values, missing=imputation, components=2).scores.to_numpy() for imputation in ("mean", "drop")
    )
    assert_allclose(
        mean_scores[is_nonempty],
        compute_reference_pca(np.where(np.isnan(values), np.nanmean(values, axis=0), values)[is_nonempty])[2][:, :2],
    )
    assert_allclose(drop_scores[is_complete], compute_reference_pca(values[is_complete])[2][:, :2])
    assert np.isnan(mean_scores[7]).all()
    assert np.isnan(drop_scores[~is_complete]).all()


@pytest.mark.parametrize("shape", [(200, 12), (30, 400)])
def test_pca_imputation_beats_mean_and_ignores_retained_count(rng, shape):
    true_values = generate_correlated_matrix(rng, *shape, rank=3, noise=0.2)
    values, sds = add_missing_values(rng, true_values), true_values.std(axis=0)
    imputed_with_one, imputed_with_six = (
        pcadesk.analyse(values, components=count).table("filled").to_numpy() for count in (1, 6)
    )
    assert_array_equal(imputed_with_one, imputed_with_six)
    assert_array_equal(imputed_with_one[~np.isnan(values)], values[~np.isnan(values)])
    errors = ((imputed_with_one - true_values) / sds)[np.isnan(values)]
    assert np.sqrt(np.mean(errors**2)) < 0.3  # column means give 1


def test_pca_imputation_ignores_row_and_column_order(rng):
    values = add_missing_values(rng, generate_correlated_matrix(rng, 25, 6, noise=1))
    original_order, reversed_order = (
        pcadesk.analyse(table).table("filled").to_numpy() for table in (values, values[::-1, ::-1])
    )
    assert_allclose(reversed_order[::-1, ::-1], original_order)


def test_pca_imputation_of_noise_is_no_worse_than_mean(rng):
    true_values = rng.standard_normal((150, 8))
    values = add_missing_values(rng, true_values)
    errors = (pcadesk.analyse(values).table("filled").to_numpy() - true_values)[np.isnan(values)]
    assert np.sqrt(np.mean(errors**2)) < 1.1


def test_imputed_value_is_conditional_expectation(rng):
    vectors, variances, noise = np.linalg.qr(rng.standard_normal((6, 2))).Q, np.array([4.0, 2.0]), 0.5
    covariance = vectors * (variances - noise) @ vectors.T + noise * np.eye(6)
    for missing_mask in (np.arange(6) == 2, np.arange(6) < 4):  # fewer missing values than factors, and more
        row = np.where(missing_mask, np.nan, rng.standard_normal(6))
        expected = covariance[np.ix_(missing_mask, ~missing_mask)] @ np.linalg.solve(
            covariance[np.ix_(~missing_mask, ~missing_mask)], row[~missing_mask]
        )
        imputer = Imputer.from_components(np.zeros(6), np.ones(6), vectors, variances, noise)
        assert_allclose(imputer.transform(row[None])[0, missing_mask], expected)


def test_excluded_rows_are_projected_but_not_fitted(rng):
    dataframe = build_labelled_dataframe(values := generate_correlated_matrix(rng))
    results, fitted_values = pcadesk.analyse(dataframe, exclude="s1", exclude_rows="2-3", components=2), values[3:]
    expected = (
        (values - fitted_values.mean(axis=0))
        / fitted_values.std(axis=0, ddof=1)
        @ compute_reference_pca(fitted_values)[1][:, :2]
    )
    assert_allclose(align_signs(results.scores.to_numpy(), expected), expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"exclude": "nobody"}, "nobody"),
        ({"exclude_rows": "61"}, "60 rows"),
        ({"range": "1:2"}, "No name is a number"),
        ({"transform": "savgol:7,2,0"}, "at least 7 variables"),
        ({"transform": "savgol:4,2,0"}, "odd window"),
        ({"ignore": "X1"}, "“x1” meant"),
        ({"components": "150%"}, "--components"),
    ],
)
def test_invalid_settings_raise_input_error(rng, options, message):
    with pytest.raises(InputError, match=message):
        pcadesk.analyse(build_labelled_dataframe(generate_correlated_matrix(rng)), **options)


def test_domain_error_offers_to_drop_all_invalid_variables(write, rng):
    values = generate_correlated_matrix(rng, 40, 6)
    values[3, 1] = values[30, 4] = 0
    failed = compute_file(path := write(format_csv(values)), transform=("clr",), ignore=("x1",))
    corrected = compute_document(failed.document.apply(*failed.error.edits[0].changes))
    assert corrected.analysis.preprocessed.variable_names == ["x3", "x4", "x6"]
    assert corrected.document.source.path == str(path)


@pytest.mark.parametrize(
    ("removed", "options"),
    [([], {"range": ["900:919", "930:959"]}), ([], {"ignore": list(range(920, 930))}), (range(920, 930), {})],
    ids=["range", "ignored", "absent from the file"],
)
def test_savgol_filters_within_each_segment(rng, removed, options):
    values = generate_correlated_matrix(rng, 20, 60) + np.arange(60) ** 1.5
    dataframe = build_labelled_dataframe(values).set_axis(range(900, 960), axis=1)
    segments = dataframe.loc[:, :919], dataframe.loc[:, 930:]
    dataframe = dataframe.drop(columns=removed)
    results = pcadesk.analyse(dataframe, transform="savgol:7,2,1", scale="none", components=2, **options)
    assert_scores_match(results, np.hstack([signal.savgol_filter(segment, 7, 2, 1) for segment in segments]))
    assert_allclose(results.project(dataframe), results.scores, atol=1e-9)
    assert "2 contiguous segments (900 to 919 and 930 to 959)" in results.methods


@pytest.mark.parametrize(
    "positions",
    [np.round(900 + 1.3 * np.arange(40)), 1e7 / np.linspace(4000, 9000, 40), np.r_[400:420, 420:520:5]],
    ids=["rounded", "uneven", "two resolutions"],
)
def test_uneven_axis_is_one_segment(rng, positions):
    dataframe = build_labelled_dataframe(generate_correlated_matrix(rng, 20, 40)).set_axis(positions, axis=1)
    results = pcadesk.analyse(dataframe, transform="savgol:7,2,1", scale="none", components=2)
    assert_scores_match(results, signal.savgol_filter(dataframe, 7, 2, 1))


@pytest.mark.parametrize("length", [3, 4, 6])
def test_segment_shorter_than_window_uses_one_polynomial(rng, length):
    dataframe = build_labelled_dataframe(generate_correlated_matrix(rng, 20, 30))
    results = pcadesk.analyse(dataframe, transform="savgol:7,2,1", ignore=f"x{length + 1}", scale="none", components=2)
    curvature, slope, _ = np.polyfit(np.arange(length), dataframe.iloc[:, :length].T, 2)
    short_derivatives = slope[:, None] + 2 * curvature[:, None] * np.arange(length)
    assert_scores_match(
        results, np.hstack([short_derivatives, signal.savgol_filter(dataframe.iloc[:, length + 1 :], 7, 2, 1)])
    )


@pytest.mark.parametrize(
    ("step", "function"),
    [
        ("log2:0.5", lambda x: np.log2(x + 0.5)),
        ("log10:3", lambda x: np.log10(x + 3)),
        ("asinh:5", lambda x: np.arcsinh(x / 5)),
    ],
)
def test_transform_with_constant_matches_reference_and_inverts(rng, step, function):
    values = generate_correlated_matrix(rng)
    results = pcadesk.analyse(values, transform=step, scale="none", components="all")
    assert_allclose(results.variance.eigenvalue, compute_reference_pca(function(values), scale=False)[0])
    assert_allclose(results.table("reconstruction"), values)


@pytest.mark.parametrize(
    ("steps", "factor", "shift"), [(["rowsum", "log10"], 1, 0), (["log2"], 1e-9, 0), (["sqrt"], 1e-9, 3)]
)
def test_replacement_transform_removes_skew_of_small_values(rng, steps, factor, shift):
    values = (rng.poisson(rng.lognormal(3, 2, (30, 200))) - shift) * factor
    with pytest.raises(InputError) as error_info:
        pcadesk.analyse(values, transform=steps)
    replacement = next(edit for edit in error_info.value.edits if edit.label.endswith("instead"))
    results = pcadesk.analyse(values, transform=get_edited_options(replacement)["transform"])
    preprocessed = results._analysis.preprocessed.data.to_array()
    assert stats.skew(values.ravel()) > 5
    assert abs(stats.skew(preprocessed.ravel())) < 1


def test_log1p_of_small_values_gives_diagnostic_with_replacement(rng):
    values = rng.poisson(rng.lognormal(3, 2, (30, 200)))

    def list_diagnostics(steps):
        diagnostics = pcadesk.analyse(values, transform=steps)._state.diagnostics
        return [diagnostic for diagnostic in diagnostics if diagnostic.code == "ineffective-transform"]

    (diagnostic,) = list_diagnostics(["rowsum", "log1p"])
    assert get_edited_options(diagnostic.edit)["transform"][1].startswith("log10:")
    assert not list_diagnostics(get_edited_options(diagnostic.edit)["transform"])
    assert not list_diagnostics(["log1p"])


def test_segment_too_short_for_derivative_is_dropped_with_diagnostic(rng):
    dataframe = build_labelled_dataframe(generate_correlated_matrix(rng, 20, 30))
    results = pcadesk.analyse(dataframe, transform="savgol:7,2,1", ignore="x2", scale="none", components=2)
    assert_scores_match(results, signal.savgol_filter(dataframe.iloc[:, 2:], 7, 2, 1))
    diagnostics = results._state.diagnostics
    assert ("x1",) in [diagnostic.columns for diagnostic in diagnostics if diagnostic.code == "short-segment"]
