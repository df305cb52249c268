"""The retention rules, Q², and the confidence levels of limits and ellipses."""

import json
import zipfile
from copy import replace

import numpy as np
import pytest
from msgspec import structs
from numpy.testing import assert_allclose
from scipy import stats
from scipy.ndimage import gaussian_filter1d

import pcadesk
from pcadesk.cli import main
from pcadesk.core.methods.retention import compute_broken_stick_ratios, select_validated_count
from pcadesk.plots.drawing.spec import Lines, Points, ReferenceLine
from pcadesk.plots.registry import PLOTS
from pcadesk.plots.settings.display import StyleKey
from tests.tables import compute_file, format_csv, generate_correlated_matrix, read_csv_columns


def generate_spectra(rng, rank, shape=(40, 150), noise=0.1):
    """Return `rank` components of decreasing size, with noise that is correlated between neighbouring variables."""
    signal = rng.standard_normal((shape[0], rank)) * 0.7 ** np.arange(rank) @ rng.standard_normal((rank, shape[1]))
    return signal + noise * gaussian_filter1d(rng.standard_normal(shape), 3, mode="wrap")


@pytest.mark.parametrize("rank", [1, 3, 8])
def test_cross_validation_finds_the_rank_of_spectra_with_smooth_noise(rng, rank):
    fits = [pcadesk.analyse(generate_spectra(rng, rank), scale="none")._analysis.fit for _ in range(2)]
    assert [fit.select_component_count("cv") for fit in fits] == [rank] * 2
    assert min(fit.select_component_count("cv-minimum") for fit in fits) > 20


def test_cross_validation_passes_a_plateau_and_rejects_noise(rng):
    assert select_validated_count(np.array([1, 0.6, 0.61, 0.4, 0.399, 0.5])) == 3
    results = pcadesk.analyse(rng.standard_normal((80, 12)), components="cv")
    assert results.components == 1
    assert "No component passed cross-validation" in results.methods


def test_q2_is_near_the_predictable_fraction_of_the_variance(rng):
    values = stats.zscore(rng.standard_normal((500, 1))) + rng.standard_normal((500, 60))
    results = pcadesk.analyse(values, components="cv")
    table = results.table("cross-validation")
    assert table.Q2.iloc[0] == pytest.approx(0.5, abs=0.04)
    assert table.Q2.iloc[1] < 0
    assert_allclose(1 - (1 - table.Q2).cumprod(), table.Q2_cumulative)
    assert f"The cumulative Q² was {table.Q2.iloc[0]:.3f}." in results.methods


def test_broken_stick_matches_random_breaks(rng):
    pieces = np.sort(rng.dirichlet(np.ones(6), 20_000))[:, ::-1]
    assert_allclose(compute_broken_stick_ratios(6), pieces.mean(axis=0), atol=0.003)
    values = np.repeat(rng.standard_normal((200, 2)), 5, axis=1) + 0.5 * rng.standard_normal((200, 10))
    assert pcadesk.analyse(values, components="broken-stick").components == 2


def test_project_from_before_the_parsimonious_rule_keeps_its_components(rng, write, tmp_path):
    path, old_path = write(format_csv(generate_spectra(rng, 3))), tmp_path / "old.pcadesk"
    assert main(["run", str(path), "--out", str(tmp_path / "out"), "--components", "cv", "--write", "project"]) == 0
    with zipfile.ZipFile(tmp_path / "out/analysis.pcadesk") as new, zipfile.ZipFile(old_path, "w") as old:
        project = json.loads(new.read("project.json"))
        for name in ("confidence", "outlier-confidence", "hotelling-ellipse"):
            del project["document"]["options"][name]
        for name in new.namelist():
            old.writestr(name, json.dumps(project) if name == "project.json" else new.read(name))
    results = pcadesk.analyse(tmp_path / "out/analysis.pcadesk")
    assert results.components == 3
    assert pcadesk.analyse(old_path).components == results.table("cross-validation").Q2_cumulative.argmax() + 1 > 20


def test_model_stores_its_confidence_levels_and_apply_overrides_them(rng, write, tmp_path):
    values = generate_correlated_matrix(rng, 3000, 8)
    fitted, new = write(format_csv(values[:1000])), write(format_csv(values[1000:]), "new.csv")
    levels = ["--confidence", "0.9", "--outlier-confidence", "95", "--components", "2", "--write", "distances"]
    assert main(["run", str(fitted), "--out", str(tmp_path / "fit"), *levels]) == 0
    for name, flags in (("stored", []), ("changed", ["--outlier-confidence", "99%"])):
        assert main(["apply", str(tmp_path / "fit/model.json"), str(new), "--out", str(tmp_path / name), *flags]) == 0
    for name, expected_rate in (("fit", 0.0975), ("stored", 0.0975), ("changed", 0.02)):
        flags = read_csv_columns(tmp_path / name / "distances.csv")["outlier"]
        assert np.mean([flag.lower() == "true" for flag in flags]) == pytest.approx(expected_rate, rel=0.35)
    summary = json.loads((tmp_path / "changed/summary.json").read_bytes())
    assert summary["limits"]["t2"] == pytest.approx(2 * (1000**2 - 1) / (1000 * 998) * stats.f.ppf(0.9, 2, 998))


@pytest.mark.parametrize("text", ["100", "0.9%", "nan"])
def test_invalid_confidence_is_refused(rng, text):
    with pytest.raises(pcadesk.InputError, match=r"--confidence cannot be .* from 50% to 99\.999%"):
        pcadesk.analyse(generate_correlated_matrix(rng), confidence=text)


@pytest.mark.parametrize("options", [{"rotate": "promax", "match": "psych"}, {"exclude_rows": "1-200"}])
def test_hotelling_ellipse_encloses_its_fraction_of_the_scores(rng, write, options):
    factors = rng.standard_normal((1500, 2)) + rng.standard_normal((1500, 1))
    path = write(format_csv(np.repeat(factors, 3, axis=1) + 0.5 * rng.standard_normal((1500, 6))))
    state = compute_file(path, components="2", confidence="90%", hotelling_ellipse=True, **options)
    scene, analysis = state.build_scene(), state.analysis
    spec = PLOTS["scores"].build(scene)
    (ellipse,) = (mark for mark in spec.marks if isinstance(mark, Lines))
    is_fitted, outline = analysis.preprocessed.fitted_mask, np.column_stack([ellipse.x, ellipse.y])
    assert spec.find_rows_in_polygon(outline)[is_fitted].mean() == pytest.approx(0.9, abs=0.025)
    n, precision = is_fitted.sum(), np.linalg.inv(np.cov(analysis.compute_scores([0, 1])[is_fitted].T))
    assert_allclose((outline @ precision * outline).sum(axis=1), (n - 1) ** 2 / n * stats.beta.ppf(0.9, 1, (n - 3) / 2))
    assert "Hotelling's 90% T² limit" in spec.caption

    panel = PLOTS["matrix"].build(scene)
    first_ellipse = [mark for mark in panel.marks if isinstance(mark, Lines)][1]
    assert (
        panel.find_rows_in_polygon(np.column_stack([first_ellipse.x, first_ellipse.y]))
        == spec.find_rows_in_polygon(outline)
    )[is_fitted].all()
    marks = PLOTS["sequence"].build(scene).marks
    limit = max(mark.position for mark in marks if isinstance(mark, ReferenceLine))
    scores = next(mark.y for mark in marks if isinstance(mark, Points))
    assert (np.abs(scores[is_fitted]) < limit).mean() == pytest.approx(0.9, abs=0.025)


def test_group_ellipses_and_methods_follow_the_confidence(rng, write):
    path = write(format_csv(generate_correlated_matrix(rng), kind=["a", "b"] * 30))
    widths = []
    for confidence in ("80%", "99%"):
        results = pcadesk.analyse(path, confidence=confidence)
        scene = results._state.build_scene()
        spec = PLOTS["scores"].build(replace(scene, display=structs.replace(scene.display, colour=StyleKey("kind"))))
        widths.append(np.ptp(next(mark.x for mark in spec.marks if isinstance(mark, Lines))))
        assert f"{confidence} data ellipses" in spec.caption
        assert f"drawn at {confidence} confidence" in results.methods
    assert widths[1] / widths[0] == pytest.approx(np.sqrt(stats.f.ppf(0.99, 2, 29) / stats.f.ppf(0.8, 2, 29)))
