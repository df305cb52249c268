"""The imputer's batches, blocks and pruned rank search, which must not change its results."""

from unittest.mock import Mock

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pcadesk.core.linalg.moments import compute_block_moments
from pcadesk.core.preprocessing import imputer as imputer_module
from pcadesk.core.preprocessing import imputer_cache
from pcadesk.core.preprocessing.imputer import Imputer, fit_pca_imputer
from pcadesk.model.recompute import compute_edit
from tests.tables import compute_file, format_csv, generate_correlated_matrix, list_changes


def generate_incomplete_matrix(rng, row_count, column_count, factor_count):
    values = generate_correlated_matrix(rng, row_count, column_count, factor_count, noise=1)
    return np.where(rng.random(values.shape) < 0.1, np.nan, values)


def fit_imputer(values):
    return fit_pca_imputer(values, compute_block_moments(values, with_scatter=False))


@pytest.mark.parametrize("order", ["C", "F"])
def test_rows_with_any_missing_count_get_conditional_expectation(rng, order):
    vectors, variances, noise = np.linalg.qr(rng.standard_normal((30, 8))).Q, np.arange(9.0, 1, -1), 0.5
    covariance = vectors * (variances - noise) @ vectors.T + noise * np.eye(30)
    mean, scale, z = rng.normal(50, 5, 30), rng.uniform(1, 4, 30), rng.standard_normal((620, 30))
    missing_mask = rng.permuted(np.arange(30) < np.arange(620)[:, None] % 31, axis=1)
    block = np.asarray(np.where(missing_mask, np.nan, mean + scale * z), order=order)
    actual = Imputer.from_components(mean, scale, vectors, variances, noise).transform(block)
    for row, mask in zip(z, missing_mask, strict=True):
        weights = np.linalg.solve(covariance[np.ix_(~mask, ~mask)], row[~mask])
        row[mask] = np.nan if mask.all() else covariance[np.ix_(mask, ~mask)] @ weights
    assert_allclose(actual, mean + scale * z)
    assert_array_equal(np.isnan(block), missing_mask)


@pytest.mark.parametrize("factor_count", [0, 5, 9])
def test_blocks_and_pruning_do_not_change_imputer(rng, monkeypatch, factor_count):
    values = generate_incomplete_matrix(rng, 400, 60, factor_count)
    expected = fit_imputer(values)
    monkeypatch.setattr(imputer_module, "_MIN_BLOCK_CELL_COUNT", 8000)
    monkeypatch.setattr(imputer_module, "_MIN_PRUNING_CELL_COUNT", 20_000)
    actual = fit_imputer(values)
    assert actual.rank == expected.rank
    assert_allclose(actual.transform(values), expected.transform(values), atol=1e-9)


def test_imputation_does_not_depend_on_edit_history(write, rng):
    path = write(format_csv(generate_incomplete_matrix(rng, 300, 40, 3)))
    state = compute_file(path, components="2")
    for names in (("x1", "x2"), ("x2",)):
        state = compute_edit(state.document.apply(*list_changes(ignore=names)), state)
    imputer_cache._recent_imputers.clear()
    expected = compute_file(path, components="2", ignore=("x2",))
    assert_array_equal(state.analysis.preprocessed.data.to_array(), expected.analysis.preprocessed.data.to_array())


def test_imputer_is_fitted_only_for_new_inputs(write, rng, monkeypatch):
    header, *lines = format_csv(generate_incomplete_matrix(rng, 300, 40, 3)).splitlines()
    path = write("\n".join([f"{header},site", *(f"{line},{'ab'[index % 2]}" for index, line in enumerate(lines))]))
    imputer_cache._recent_imputers.clear()
    monkeypatch.setattr(imputer_cache, "fit_pca_imputer", fit := Mock(wraps=fit_pca_imputer))
    state = compute_file(path, components="2")
    for options, expected_count in (
        ({"ignore": ("site",)}, 1),
        ({"ignore": ("x1",)}, 2),
        ({"ignore": ("x2",)}, 3),
        ({"ignore": ()}, 3),
        ({"scale": "pareto"}, 3),
        ({"exclude_rows": "5"}, 4),
        ({"exclude_rows": ""}, 4),
    ):
        state = compute_edit(state.document.apply(*list_changes(**options)), state)
        assert fit.call_count == expected_count, options


@pytest.mark.parametrize("factor_count", [3, 12])
def test_subspace_iteration_finds_eigenvectors_of_singular_and_regular_data(rng, factor_count):
    z = 0.1 + rng.standard_normal((80, factor_count)) * 0.5 ** np.arange(factor_count) @ np.eye(factor_count, 12)
    eigenvalues, vectors = np.linalg.eigh(np.cov(z.T, ddof=0))
    expected = vectors[:, -2:] * (1 - eigenvalues[:-2].mean() / eigenvalues[-2:]) @ vectors[:, -2:].T
    (imputer,) = imputer_module._IterativePca(z, 12).iterate(2)
    assert_allclose(imputer.factors @ imputer.factors.T, expected, atol=1e-10)
