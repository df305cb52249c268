import shutil
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import subspace_angles
from sklearn.decomposition import KernelPCA
from sklearn.preprocessing import StandardScaler

import pcadesk
from pcadesk.core.messages import InputError
from pcadesk.core.statistics.bootstrap import compute_bootstrap_intervals
from tests.tables import align_signs, compute_reference_pca, generate_correlated_matrix, get_edited_options


def evaluate_in_r(package, code, values, tmp_path):
    """Return the matrix that the R expression `code` computes from `values`, which it reads as `x`."""
    if (
        not shutil.which("Rscript")
        or subprocess.run(["Rscript", "-e", f"library({package})"], capture_output=True).returncode
    ):
        pytest.skip(f"needs R with {package}")
    np.savetxt(tmp_path / "x.txt", values)
    program = (
        "x <- as.matrix(read.table('x.txt')); "
        f"write.table(unclass({code}), 'y.txt', row.names = FALSE, col.names = FALSE)"
    )
    subprocess.run(["Rscript", "-e", program], cwd=tmp_path, check=True, capture_output=True)
    return np.loadtxt(tmp_path / "y.txt")


def generate_questionnaire(rng, correlation=0.4):
    """Return 400 rows of 12 items, of which 5, 4 and 3 load on three correlated factors."""
    factors = rng.multivariate_normal(np.zeros(3), (1 - correlation) * np.eye(3) + correlation, 400)
    return factors[:, [0] * 5 + [1] * 4 + [2] * 3] + 0.6 * rng.standard_normal((400, 12))


@pytest.mark.parametrize(
    ("rotation", "package"), [("varimax", "stats"), ("promax", "stats"), ("oblimin", "GPArotation")]
)
def test_rotation_matches_r(rng, tmp_path, rotation, package):
    values = generate_questionnaire(rng)
    expected = evaluate_in_r(
        package, f"{package}::{rotation}(x)$loadings", pcadesk.analyse(values, components=3).loadings, tmp_path
    )
    actual = pcadesk.analyse(values, components=3, rotate=rotation).loadings.to_numpy()
    expected = expected[:, np.abs(actual.T @ expected).argmax(axis=1)]
    assert_allclose(actual, align_signs(expected, actual), atol=1e-4)


@pytest.mark.parametrize("rotation", ["varimax", "promax", "oblimin"])
def test_rotated_results_are_consistent(rng, rotation):
    values = generate_questionnaire(rng)
    unrotated, rotated = (pcadesk.analyse(values, components=3, rotate=name, flip=2) for name in ("none", rotation))
    standardised_scores = rotated.scores / rotated.scores.std()
    assert_allclose(standardised_scores @ rotated.loadings.T, unrotated.scores @ unrotated.eigenvectors.T, atol=1e-9)
    assert_allclose(rotated.scores.corr(), rotated.table("component-correlations"), atol=1e-12)
    assert_allclose(rotated.scores.var(), rotated.variance.rotated_variance[:3])
    assert_allclose(rotated.variance[unrotated.variance.columns].astype(float), unrotated.variance.astype(float))
    assert rotated.variance.rotated_share.sum() == pytest.approx(unrotated.variance.cumulative.iloc[2])
    assert_allclose(rotated.table("cos2"), np.corrcoef(values.T, rotated.scores.T)[:12, 12:] ** 2, atol=1e-12)
    assert rotated.loadings.abs().idxmax(axis=1).tolist() == ["PC1"] * 5 + ["PC2"] * 4 + ["PC3"] * 3
    assert_allclose(rotated.project(values[:3]), rotated.scores[:3])


@pytest.mark.parametrize("rotation", ["oblimin", "promax"])
def test_psych_convention_orders_oblique_components_by_squared_pattern(rng, rotation):
    reordered_count = 0
    for _ in range(25):
        values = generate_correlated_matrix(rng, 60, 8, 3, noise=1)
        results = pcadesk.analyse(values, components=3, rotate=rotation, match="psych")
        assert (results.loadings**2).sum().is_monotonic_decreasing
        reordered_count += not results.variance.rotated_variance[:3].is_monotonic_decreasing
    assert reordered_count


def test_unconverged_rotation_gives_diagnostic(rng, monkeypatch):
    values = generate_questionnaire(rng)
    assert not pcadesk.analyse(values, components=3, rotate="oblimin").notes
    monkeypatch.setattr("pcadesk.core.methods.rotation.MAX_ITERATION_COUNT", 2)
    for rotation in ("varimax", "promax", "oblimin"):
        results = pcadesk.analyse(values, components=3, rotate=rotation)
        assert [diagnostic.code for diagnostic in results._state.diagnostics] == ["not-converged"]
        assert "did not converge" in results.methods


def generate_contaminated(rng, row_count, column_count, outlier_fraction, shift, outlier_scale=1.0):
    """Return values in the design of Hubert and others, and the number of leading rows that are outliers.

    There are three strong axes. The outliers are multiplied by `outlier_scale` and moved by `shift`.
    """
    sds = np.sqrt([17, 13.5, 8, *np.linspace(1, 0.05, column_count - 3)])
    values, outlier_count = rng.standard_normal((row_count, column_count)) * sds, int(outlier_fraction * row_count)
    values[:outlier_count] = values[:outlier_count] * outlier_scale + shift + np.zeros(column_count)
    return values, outlier_count


def compute_subspace_angle(vectors):
    """Return the largest principal angle between `vectors` and the first three coordinate axes."""
    return subspace_angles(vectors, np.eye(len(vectors))[:, :3]).max()


@pytest.mark.parametrize(("row_count", "column_count"), [(200, 8), (50, 200)])
@pytest.mark.parametrize(("axis", "distance"), [(3, 20), (0, 60)])
def test_robust_pca_detects_clustered_outliers(rng, row_count, column_count, axis, distance):
    values, outlier_count = generate_contaminated(
        rng, row_count, column_count, 0.2, distance * np.eye(column_count)[axis], outlier_scale=0.3
    )
    results = pcadesk.analyse(values, method="robust", scale="none", components=3)
    is_outlier = results.table("distances").outlier.to_numpy()
    assert is_outlier[:outlier_count].all()
    assert is_outlier[outlier_count:].mean() < 0.06
    clean_angle = compute_subspace_angle(compute_reference_pca(values[outlier_count:], scale=False)[1][:, :3])
    assert compute_subspace_angle(results.eigenvectors.to_numpy()) < 1.3 * clean_angle + 0.02
    assert results.project(values[:outlier_count], distances=True).outlier.all()


@pytest.mark.parametrize(
    ("row_count", "column_count", "outlier_fraction"), [(100, 6, 0), (100, 6, 0.2), (50, 100, 0.1)]
)
def test_robust_pca_is_as_accurate_as_rrcov(rng, tmp_path, row_count, column_count, outlier_fraction):
    tables = [
        generate_contaminated(rng, row_count, column_count, outlier_fraction, 15 * np.eye(column_count)[3])[0]
        for _ in range(15)
    ]
    code = (
        "do.call(rbind, lapply(0:14, function(i) rrcov::getLoadings("
        f"rrcov::PcaHubert(x[i * {row_count} + 1:{row_count}, ], k = 3))))"
    )
    expected = np.split(evaluate_in_r("rrcov", code, np.vstack(tables), tmp_path), 15)
    actual = [
        pcadesk.analyse(table, method="robust", scale="none", components=3).eigenvectors.to_numpy() for table in tables
    ]
    rrcov_angle = np.mean([compute_subspace_angle(vectors) for vectors in expected])
    assert np.mean([compute_subspace_angle(vectors) for vectors in actual]) < 1.05 * rrcov_angle


def test_robust_pca_of_clean_data_is_nearly_classical(rng):
    values = generate_correlated_matrix(rng, 2000, 6)
    robust = pcadesk.analyse(values, method="robust", components=2)
    assert_allclose(robust.variance.eigenvalue[:2], compute_reference_pca(values)[0][:2], rtol=0.02)
    assert robust.table("distances").outlier.mean() < 0.02


@pytest.mark.parametrize("row_count", [80, 900])
@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_kernel_pca_matches_scikit_learn(rng, row_count, kernel):
    values = generate_correlated_matrix(rng, row_count + 10)
    scaler = StandardScaler().fit(values[:row_count])
    expected = KernelPCA(4, kernel=kernel, eigen_solver="dense").fit(scaler.transform(values[:row_count]))
    actual = pcadesk.analyse(values[:row_count], method="kernel", kernel=kernel, match="sklearn", components=4)
    assert_allclose(
        np.vstack([actual.scores, actual.project(values[row_count:])]),
        expected.transform(scaler.transform(values)),
        atol=1e-8,
    )
    assert_allclose(actual.variance.eigenvalue[:4], expected.eigenvalues_ / (row_count - 1))


def test_linear_kernel_matches_classical_eigenvalues(rng):
    values = generate_correlated_matrix(rng, 700)
    results = pcadesk.analyse(values, method="kernel", kernel="poly", degree=1, gamma=1, components="all")
    assert_allclose(results.variance.eigenvalue, compute_reference_pca(values)[0])


def test_kernel_percentage_rule_is_capped_with_diagnostic(rng):
    results = pcadesk.analyse(rng.standard_normal((2100, 12)), method="kernel")
    assert results.components == 40
    assert results._state.diagnostics[0].code == "rank"
    assert "90% of the variance takes more" in results.notes[0]


def test_kernel_row_limit_error_offers_sampling(rng):
    values = generate_correlated_matrix(rng, 20_001, 3)
    with pytest.raises(InputError, match="at most 20,000") as error_info:
        pcadesk.analyse(values, method="kernel")
    assert get_edited_options(error_info.value.edits[0]) == {"sample": 5000}
    results = pcadesk.analyse(values, method="kernel", sample=300, components=2)
    assert_allclose(results.project(values[::500]), results.scores[::500], atol=1e-9)


@pytest.mark.parametrize("table", ["loadings", "distances", "reconstruction", "cos2", "intervals"])
def test_kernel_pca_rejects_unsupported_tables(rng, table):
    with pytest.raises(InputError, match="no meaning for kernel"):
        pcadesk.analyse(generate_correlated_matrix(rng), method="kernel").table(table)


def test_bootstrap_intervals_cover_true_values(rng):
    loadings = np.array([[2, 0.8], [1.8, -0.8], [1.5, 0.5], [1.2, -0.6]])
    eigenvalues, vectors = np.linalg.eigh(covariance := loadings @ loadings.T + 0.2 * np.eye(4))
    # The variance ratio and the loadings of PC1.
    true_values = np.append(eigenvalues[-1] / eigenvalues.sum(), np.abs(vectors[:, -1]) * np.sqrt(eigenvalues[-1]))
    covered = []
    for _ in range(12):
        values = rng.multivariate_normal(np.zeros(4), covariance, 150)
        intervals = compute_bootstrap_intervals(pcadesk.analyse(values, scale="none")._analysis)
        low, high = np.column_stack([intervals.variance_ratios[:, 0], intervals.loadings[..., 0]])
        covered.append((low < true_values) & (true_values < high))
        assert (high - low).max() < 1  # a component that changed sign or order would span far more
    assert np.mean(covered) > 0.83


def test_wide_variance_ratio_intervals_cover_true_values_or_are_omitted(rng):
    spikes = np.array([0.25, 0.12, 0.05])
    loadings = np.linalg.qr(rng.standard_normal((300, 3))).Q * np.sqrt(300 * spikes)
    true_values, covered = np.append(spikes, np.zeros(7)) + (1 - spikes.sum()) / 300, []
    for _ in range(6):
        values = rng.standard_normal((50, 3)) @ loadings.T + np.sqrt(1 - spikes.sum()) * rng.standard_normal((50, 300))
        analysis = pcadesk.analyse(values, scale="none")._analysis
        intervals = compute_bootstrap_intervals(analysis)
        (low, high), variance_ratios = intervals.variance_ratios, analysis.variance_ratios[:10]
        assert not np.isnan(low[:2]).any()
        assert not ((variance_ratios < low) | (variance_ratios > high)).any()
        assert bool(intervals.withheld_remark) == np.isnan(low).any()
        covered += ((low < true_values) & (true_values < high))[~np.isnan(low)].tolist()
    assert np.mean(covered) > 0.85


def test_subsampled_bootstrap_matches_full_interval_width(rng, monkeypatch):
    values = generate_correlated_matrix(rng, 2000)
    full_intervals = compute_bootstrap_intervals(pcadesk.analyse(values)._analysis)
    monkeypatch.setattr("pcadesk.core.statistics.bootstrap.MAX_ROW_COUNT", 500)
    assert_allclose(
        np.diff(compute_bootstrap_intervals(pcadesk.analyse(values)._analysis).variance_ratios[:, 0]),
        np.diff(full_intervals.variance_ratios[:, 0]),
        rtol=0.25,
    )


SPSS_PROMAX = """local({
    a <- unclass(varimax(x)$loadings); u <- coef(lm(sign(a) * (a / sqrt(rowSums(a^2)))^4 ~ a - 1))
    a %*% u %*% diag(sqrt(diag(solve(crossprod(u)))))
})"""


@pytest.mark.parametrize(
    ("rotation", "code"), [("oblimin", "GPArotation::oblimin(x, normalize = TRUE)$loadings"), ("promax", SPSS_PROMAX)]
)
def test_spss_convention_normalises_oblique_rotations(rng, tmp_path, rotation, code):
    values = generate_questionnaire(rng) + np.linspace(0, 2, 12) * rng.standard_normal((400, 12))
    expected = evaluate_in_r("GPArotation", code, pcadesk.analyse(values, components=3).loadings, tmp_path)
    actual = pcadesk.analyse(values, components=3, rotate=rotation, match="spss").loadings.to_numpy()
    expected = expected[:, np.abs(actual.T @ expected).argmax(axis=1)]
    assert_allclose(actual, align_signs(expected, actual), atol=1e-4)


def test_rotation_keeps_what_parallel_analysis_keeps_unless_a_rule_is_given(rng):
    values = generate_questionnaire(rng)
    results, default_count = pcadesk.analyse(values, rotate="varimax"), pcadesk.analyse(values).components
    assert results.components == 3 < default_count
    assert "by parallel analysis" in results.methods
    assert pcadesk.analyse(values, rotate="varimax", components="90%").components == default_count
