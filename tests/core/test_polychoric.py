import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import quad
from scipy.optimize import minimize_scalar
from scipy.special import ndtr, ndtri

import pcadesk
from pcadesk.cli import main
from pcadesk.core.linalg import polychoric
from pcadesk.core.messages import InputError
from pcadesk.core.statistics.structure import compute_reconstruction_errors
from pcadesk.export.script import render_script
from tests.ordinal_data import generate_answers
from tests.tables import get_edited_options


def analyse_answers(answers, **options):
    return pcadesk.analyse(answers, correlation="polychoric", **options)


def estimate_pair(table):
    codes = np.repeat(np.indices(table.shape).reshape(2, -1), table.ravel(), axis=1).astype(np.int8)
    return polychoric.estimate_correlations(polychoric.count_pairs(codes))[0, 1]


def compute_quadrature_estimate(table):
    a, b = (ndtri(np.append(0, table.sum(axis).cumsum()) / table.sum()).clip(-8, 8) for axis in (1, 0))

    def compute_deviance(rho):
        def compute_density(x, j):
            return np.exp(-(x**2) / 2) * np.diff(ndtr((b[j : j + 2] - rho * x) / np.sqrt(1 - rho**2)))[0]

        return -sum(table[i, j] * np.log(quad(compute_density, *a[i : i + 2], (j,))[0]) for i, j in np.argwhere(table))

    return minimize_scalar(compute_deviance, bounds=(-0.995, 0.995), options={"xatol": 1e-7}).x


@pytest.mark.parametrize(
    "table",
    [
        [[40, 10], [10, 40]],  # both thresholds are 0
        [[2, 9, 30], [11, 20, 4]],
        [[90, 6, 0], [5, 80, 4], [0, 7, 60]],
        [[300, 3], [4, 1]],
    ],
)
def test_estimate_maximises_the_likelihood(table):
    assert estimate_pair(np.array(table)) == pytest.approx(compute_quadrature_estimate(np.array(table)), abs=1e-5)


def test_smoothed_pairwise_correlations_match_psych():
    results = analyse_answers(generate_answers(np.random.default_rng(0), 30, 12, 0.8, (-0.6, 0, 0.6), missing=0.1))
    # From psych::polychoric(x, correct = 0)$rho, version 2.2.9.
    assert_allclose(results.table("covariance").q1[:6], [1, 0.3127, 0.7292, 0.2952, 0.9041, 0.4129], atol=2e-4)
    assert_allclose(results.variance.eigenvalue[:4], [5.9318, 2.6863, 1.0047, 0.8468], atol=2e-4)
    assert len(results.variance) == 10
    assert any("smoothed" in note for note in results.notes)
    assert "pairwise over missing values, smoothed" in results.methods


def test_latent_correlation_is_recovered_from_skewed_incomplete_answers(rng):
    answers = generate_answers(rng, 20_000, 4, 0.8, (0.5, 1.3), missing=0.15)
    results = analyse_answers(answers)
    assert_allclose(results.table("covariance").q1, [1, 0, 0.64, 0], atol=0.03)
    assert answers.corr().q1.q3 < 0.55
    assert not any("smoothed" in note for note in results.notes)


def test_perfect_association_is_reported(rng):
    answers = generate_answers(rng, thresholds=(0,)).assign(rare=lambda frame: frame.q1 * frame.q2 // 4 + 1)
    assert any("±1 for “q1” with “rare”" in note for note in analyse_answers(answers).notes)


def test_scores_are_regression_scores_and_statistics_of_rows_use_their_own_variance(rng):
    answers = generate_answers(rng)
    results = analyse_answers(answers, rotate="oblimin", components=2, match="spss")
    z = ((answers - answers.mean()) / answers.std()).to_numpy()
    structure = results.loadings.to_numpy() @ results.table("component-correlations").to_numpy()
    assert_allclose(results.scores, z @ np.linalg.solve(results.table("covariance"), structure), atol=1e-9)
    assert "SD 1" not in results.methods
    analysis = results._analysis
    assert_allclose(analysis.compute_score_sds([0, 1]), results.scores.std())
    vectors = analysis.get_eigenvectors([0, 1])
    assert compute_reconstruction_errors(analysis)[1] == pytest.approx((z - z @ vectors @ vectors.T).std())


def test_parallel_analysis_holds_its_level_for_skewed_binary_noise(rng):
    def generate_noise():
        return generate_answers(rng, 150, 6, 0, (0.8,))

    threshold = analyse_answers(generate_noise())._analysis.fit.parallel_thresholds[0]
    samples = ((generate_noise().to_numpy(np.int8) - 1).T for _ in range(200))
    matrices = [polychoric.estimate_correlations(polychoric.count_pairs(codes)) for codes in samples]
    assert 0.01 <= np.mean(np.linalg.eigvalsh(matrices)[:, -1] > threshold) <= 0.12


def test_saved_model_and_project_repeat_the_scores(rng, tmp_path):
    generate_answers(rng, missing=0.05).to_csv(path := tmp_path / "answers.csv", index=False)
    fitted, applied, reopened = (str(tmp_path / name) for name in ("fitted", "applied", "reopened"))
    options = ["--correlation", "polychoric", "--rotate", "promax", "--components", "2", "--write", "project"]
    assert not main(["run", str(path), "--out", fitted, *options])
    assert not main(["apply", f"{fitted}/model.json", str(path), "--out", applied])
    assert not main(["run", f"{fitted}/analysis.pcadesk", "--out", reopened])
    for directory in (applied, reopened):
        assert_allclose(pd.read_csv(f"{directory}/scores.csv"), pd.read_csv(f"{fitted}/scores.csv"), atol=1e-9)
    assert not (tmp_path / "applied" / "distances.csv").exists()


def test_inapplicable_results_are_declined_by_name(rng):
    results = analyse_answers(generate_answers(rng))
    for name in ("distances", "intervals"):
        with pytest.raises(InputError, match="polychoric"):
            results.table(name)
    with pytest.raises(InputError, match="Polychoric PCA has no script"):
        render_script(results._analysis, "reproduce.py")


@pytest.mark.parametrize(
    ("options", "pattern"),
    [
        ({"components": "cv"}, "Cross-validation has no meaning"),
        ({"method": "robust"}, "Robust PCA cannot use polychoric"),
        ({"scale": "none"}, "need standardised"),
        ({"transform": "log10"}, "no transform"),
        ({"use": "weight"}, "“weight” is not on a scale"),
        ({"use": "town"}, "“town” has categories in no order"),
    ],
)
def test_refusal_names_the_cause_and_its_first_edit_works(rng, options, pattern):
    answers = generate_answers(rng).assign(weight=rng.uniform(1, 2, 300), town=rng.choice(["u", "v", "w"], 300))
    with pytest.raises(InputError, match=pattern) as raised:
        analyse_answers(answers, **options)
    edited_options = get_edited_options(raised.value.edits[0])
    assert analyse_answers(answers, **options | edited_options).components


def test_pair_without_common_samples_is_refused(rng):
    answers = generate_answers(rng)
    answers.loc[:149, "q1"] = answers.loc[150:, "q2"] = np.nan
    with pytest.raises(InputError, match="fewer for “q1” with “q2”"):
        analyse_answers(answers)
