"""Oblimin with many components, where gradient projection alone does not converge."""

from copy import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pcadesk
from pcadesk.core.methods import rotation
from pcadesk.core.methods.quartimin import QuartiminPoint, run_gradient_projection
from pcadesk.core.methods.rotation import ROTATIONS, rotate_oblimin
from pcadesk.core.statistics.bootstrap import compute_bootstrap_intervals
from tests.core.test_methods import evaluate_in_r, generate_questionnaire
from tests.tables import generate_correlated_matrix


def compute_criterion(pattern):
    products = (pattern**2).T @ pattern**2
    return (products.sum() - products.trace()) / 4


def generate_loadings(rng, variable_count, component_count):
    values = generate_correlated_matrix(rng, 300, variable_count, 5, noise=1)
    eigenvalues, vectors = np.linalg.eigh(np.corrcoef(values.T))
    return (vectors * np.sqrt(eigenvalues))[:, : -component_count - 1 : -1]


def test_relative_gradient_matches_finite_differences(rng):
    loadings, step = generate_loadings(rng, 12, 4), 1e-6 * rng.standard_normal((4, 4)) * (1 - np.eye(4))
    point = QuartiminPoint(loadings, np.eye(4) + 0.3 * rng.standard_normal((4, 4)))
    after, before = (QuartiminPoint(loadings, point.axes @ (np.eye(4) + sign * step)) for sign in (1, -1))
    assert point.value == pytest.approx(compute_criterion(loadings @ point.matrix))
    assert np.vdot(point.relative_gradient, step) == pytest.approx((after.value - before.value) / 2, rel=1e-6)


def test_many_components_converge_in_few_steps_and_match_or_improve_gparotation(rng, tmp_path, monkeypatch):
    monkeypatch.setattr(rotation, "_GRADIENT_OPERATION_BUDGET", 0)  # as for a large table
    monkeypatch.setattr(rotation, "MAX_ITERATION_COUNT", 150)
    loadings = generate_loadings(rng, 50, 20)
    matrix, has_converged = rotate_oblimin(loadings)
    assert has_converged
    assert not run_gradient_projection(QuartiminPoint(loadings, np.eye(20)), 200).is_stationary(1e-5)
    pattern, inverse_correlations = loadings @ matrix, matrix.T @ matrix
    condition = pattern.T @ (pattern * (pattern**2 @ (1 - np.eye(20)))) @ inverse_correlations  # Jennrich (2002)
    assert_allclose(condition, np.diag(condition.diagonal()), atol=1e-4)
    expected = evaluate_in_r("GPArotation", "GPArotation::oblimin(x)$loadings", loadings, tmp_path)
    assert compute_criterion(pattern) <= compute_criterion(expected) * (1 + 1e-9)


def test_unscaled_variables_of_very_different_size_converge(rng):
    values = generate_correlated_matrix(rng, 200, 20, 5, noise=1) * np.logspace(0, 3, 20)
    results = pcadesk.analyse(values, components=5, scale="none", rotate="oblimin")
    assert "did not converge" not in results.methods


def test_warm_start_does_not_change_bootstrap_intervals(rng, monkeypatch):
    values = generate_questionnaire(rng)[:100]
    monkeypatch.setattr(
        "pcadesk.core.statistics.bootstrap.map_with_progress", lambda function, seeds, _: map(function, seeds[:40])
    )

    def compute_intervals():
        return compute_bootstrap_intervals(pcadesk.analyse(values, components=3, rotate="oblimin")._state.analysis)

    warm = compute_intervals()
    monkeypatch.setitem(ROTATIONS, "oblimin", replace(ROTATIONS["oblimin"], accepts_start=False))
    assert_allclose(warm.loadings, compute_intervals().loadings, atol=1e-4)
