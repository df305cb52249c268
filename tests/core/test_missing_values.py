"""Low and zero imputation, the recognition of censoring, mostly missing rows, and bounds."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pcadesk
from pcadesk.cli import main
from pcadesk.core.edits import assign
from pcadesk.core.evidence import Verdict
from pcadesk.core.preprocessing.censoring import CensoringEvidence
from pcadesk.io.source import Source
from pcadesk.model.document import Document
from pcadesk.persistence.option_migration import migrate_options
from tests.core.missing_data import CENSORING_MECHANISMS, RANDOM_MECHANISMS, compute_action_rate, generate_logarithms
from tests.tables import compute_file, generate_correlated_matrix, get_edited_options


def to_frame(values, **annotations):
    return pd.DataFrame(values).add_prefix("v").assign(**annotations)


def get_filled(results):
    return results.table("filled").filter(regex=r"^v\d").to_numpy()


def generate_censored_table(rng, row_count=12, absent_row_count=6):
    """Return log₂ intensities of 300 variables, of which the first 40 are undetected in the last rows."""
    values = rng.normal(24, 2, 300) + rng.normal(0, 0.4, (row_count, 300))
    values[:, :40] = rng.normal(22, 0.4, (row_count, 40))
    values[-absent_row_count:, :40] -= 5
    values[:, -1] += 8
    return np.where(values < 20.5, np.nan, values)


def compute_pc1_correlation(results, is_member):
    return abs(np.corrcoef(results.scores["PC1"], is_member)[0, 1])


@pytest.mark.parametrize("name", CENSORING_MECHANISMS)
def test_censoring_is_recognised(rng, name):
    assert compute_action_rate(rng, CENSORING_MECHANISMS[name], (24, 100), 0.1) >= 0.9


@pytest.mark.parametrize("name", RANDOM_MECHANISMS)
def test_other_mechanisms_are_not_taken_for_censoring(rng, name):
    shapes = [(60, 15), (100, 40)] if name == "minor variables unmeasured" else [(60, 15), (6, 500), (24, 100)]
    assert max(compute_action_rate(rng, RANDOM_MECHANISMS[name], shape, 0.2) for shape in shapes) == 0


@pytest.mark.parametrize(("factor", "is_offered"), [(1, False), (1.37, True)], ids=["ratings", "measurements"])
def test_low_values_are_offered_only_for_measurements(write, rng, factor, is_offered):
    values = factor * rng.integers(1, 6, (40, 5)).astype(float)
    values[range(5), range(5)] = np.nan
    diagnostics = compute_file(write(to_frame(values).to_csv(index=False))).diagnostics
    assert (next(item for item in diagnostics if item.code == "gaps").edit is not None) == is_offered


def test_skipped_ratings_are_not_taken_for_censoring(rng):
    levels = np.linspace(1.5, 4.5, 40)
    values = np.clip(np.round(levels + rng.standard_normal((200, 40))), 1, 5)
    values[rng.random(values.shape) < (5 - levels) / 10] = np.nan
    assert CensoringEvidence(values).verdict is Verdict.IGNORE


@pytest.mark.parametrize("absent_row_count", [6, 9])
@pytest.mark.parametrize("scale", ["raw", "logged", "negative"])
def test_group_difference_survives_without_an_annotation(rng, scale, absent_row_count):
    values = generate_censored_table(rng, absent_row_count=absent_row_count)
    values = {"raw": 2**values, "logged": values, "negative": values - 25}[scale]
    results = pcadesk.analyse(to_frame(values), transform=["log2"] if scale == "raw" else [])
    assert compute_pc1_correlation(results, np.arange(12) < 12 - absent_row_count) > 0.95
    minimum = np.nanmin(values[:, 0])
    assert_allclose(get_filled(results)[-1, 0], minimum / 5 if scale == "raw" else minimum - 2, rtol=1e-9, atol=0.33)


def test_decision_is_announced_with_its_reversal_and_the_group(write, rng):
    frame = to_frame(generate_censored_table(rng), diet=["fed"] * 6 + ["starved"] * 6)
    notes = {item.code: item for item in compute_file(write(frame.to_csv(index=False))).diagnostics}
    assert notes["censored"].is_announced
    assert get_edited_options(notes["censored"].edit) == {"missing": "estimate"}
    assert "“diet”" in notes["missing-by-group"].text and "“starved”" in notes["missing-by-group"].text
    assert compute_pc1_correlation(pcadesk.analyse(frame, missing="estimate"), frame.diet == "fed") < 0.9


def test_methods_paragraph_counts_the_mostly_missing_variables_that_stay(rng):
    values = generate_censored_table(rng, absent_row_count=8)
    results = pcadesk.analyse(to_frame(values))
    count = np.count_nonzero(pd.isna(to_frame(values)[results.loadings.index]).sum() > 6)
    assert f"In all, {count} mostly missing variables were kept" in results.methods


def generate_plexes(rng, plex_count, plex_size=8):
    """Return logarithms in which each plex lacks its own weak variables, each row's plex, and each row's treatment."""
    plexes, is_treated = (
        np.divmod(np.arange(plex_count * plex_size), plex_size)[0],
        np.arange(plex_count * plex_size) % 2,
    )
    levels = rng.normal(20, 2, 300)
    values = levels + np.outer(is_treated, rng.normal(0, 0.5, 300)) + rng.normal(0, 0.3, (len(plexes), 300))
    values[(levels + rng.normal(0, 1.5, (plex_count, 300)) < 18)[plexes] | (rng.random(values.shape) < 0.005)] = np.nan
    return values, plexes, is_treated


@pytest.mark.parametrize(("plex_count", "annotation"), [(3, None), (2, "Plex"), (2, "Treatment")])
def test_variables_that_a_plex_lacks_are_estimated(rng, plex_count, annotation):
    values, plexes, is_treated = generate_plexes(rng, plex_count)
    columns = {annotation: np.array(["first", "second"])[plexes if annotation == "Plex" else is_treated]}
    results = pcadesk.analyse(to_frame(values, **columns if annotation else {}), scale="none")
    assert compute_pc1_correlation(results, is_treated) > 0.95
    assert any("look unmeasured" in note for note in results.notes)


@pytest.mark.parametrize(("plex_count", "annotation"), [(3, "Tissue"), (2, "Tissue"), (2, None)])
def test_variables_that_a_condition_may_lack_are_low(rng, plex_count, annotation):
    values, codes, _ = generate_plexes(rng, plex_count)
    columns = {annotation: np.array(["liver", "lung", "skin"])[codes]} if annotation else {}
    notes = " ".join(pcadesk.analyse(to_frame(values, **columns)).notes)
    assert "look below the detection limit" in notes
    assert ("Were the samples measured in separate runs?" in notes) == (not annotation)


def test_random_missing_values_follow_no_group(write, rng):
    values = generate_logarithms(rng, 9, 500)
    values[rng.random(values.shape) < 0.25] = np.nan
    state = compute_file(write(to_frame(values, diet=list("aaabbbccc")).to_csv(index=False)))
    assert not {"censored", "missing-by-group"} & {item.code for item in state.diagnostics}


def test_sporadic_value_of_an_abundant_variable_is_estimated(rng):
    values = generate_censored_table(rng)
    true_value, values[2, -1] = values[2, -1], np.nan
    results = pcadesk.analyse(to_frame(values))
    assert abs(get_filled(results)[2, -1] - true_value) < 1
    assert "One other missing value was" in results.methods


@pytest.mark.parametrize("options", [[], ["--top", "50"], ["--missing", "low"], ["--missing", "zero"]], ids=str)
def test_saved_model_repeats_the_scores(write, rng, tmp_path, options):
    values = 2 ** generate_censored_table(rng)
    values[2, -1], values[-3:, 100:180] = np.nan, np.nan
    path = str(write(to_frame(values).to_csv(index=False)))
    assert main(["run", path, "--out", str(tmp_path / "a"), "--components", "2", *options]) == 0
    new_path = str(write(to_frame(values[[2, 11]]).to_csv(index=False), "new.csv"))
    assert main(["apply", str(tmp_path / "a/model.json"), new_path, "--out", str(tmp_path / "b")]) == 0
    fitted, applied = (pd.read_csv(tmp_path / name / "scores.csv")[["PC1", "PC2"]] for name in "ab")
    assert_allclose(applied, fitted.iloc[[2, 11]], rtol=1e-7)


def test_low_value_is_a_fifth_of_the_smallest_positive_fitted_value():
    values = np.array([[100, 2], [np.nan, 5], [0, np.nan], [400, 7], [1, 1], [300, 9]])
    assert get_filled(pcadesk.analyse(to_frame(values), missing="low", exclude_rows="5"))[[1, 2], [0, 1]].tolist() == [
        20,
        0.4,
    ]


def test_zero_keeps_mostly_empty_columns_and_empty_rows(rng):
    values = rng.integers(1, 9, (12, 5)).astype(float)
    values[1:, 0], values[3] = np.nan, np.nan
    results = pcadesk.analyse(to_frame(values, site=list("abcdefghijkl")), missing="zero")
    assert_allclose(get_filled(results), np.nan_to_num(values))


@pytest.mark.parametrize("missing", ["auto", "estimate"])
def test_mostly_missing_row_leaves_the_fit(rng, missing):
    values = generate_correlated_matrix(rng, 30, 10)
    values[7, :6] = np.nan
    results, expected = pcadesk.analyse(values, missing=missing), pcadesk.analyse(np.delete(values, 7, 0))
    pd.testing.assert_frame_equal(results.variance, expected.variance)
    assert any("Row 8" in note for note in results.notes)
    assert "One sample was left out for lacking more than half" in results.methods
    assert pcadesk.analyse(values, missing=missing, keep_sparse_rows=True).scores.notna().all(axis=None)


def test_categories_count_as_variables_of_a_mostly_missing_row(rng):
    frame = to_frame(generate_correlated_matrix(rng, 30, 2), **{name: rng.choice(["x", "y"], 30) for name in "abc"})
    frame.loc[[3, 4], ["v0", "v1"]], frame.loc[4, "a"] = np.nan, None
    assert np.flatnonzero(pcadesk.analyse(frame, use=list("abc")).scores["PC1"].isna()).tolist() == [4]


def test_rows_stay_if_most_are_mostly_missing(rng):
    values = generate_correlated_matrix(rng, 60, 10)
    values[15:][rng.random((45, 10)).argsort(axis=1) < 6] = np.nan
    frame = to_frame(values)
    assert pcadesk.analyse(frame, use=list(frame)).scores.notna().all(axis=None)


@pytest.mark.parametrize(("row_count", "control_count", "is_annotated"), [(9, 3, False), (32, 3, True), (12, 1, False)])
def test_depleted_controls_stay_unless_one_is_alone(rng, row_count, control_count, is_annotated):
    values, is_control = generate_logarithms(rng, row_count, 200), np.arange(row_count) < control_count
    values[is_control] -= 6
    frame = to_frame(np.where(values < 18, np.nan, values))
    results = pcadesk.analyse(frame.assign(bait=np.where(is_control, "IgG", "bait")) if is_annotated else frame)
    if control_count == 1:
        assert results.scores["PC1"].isna().tolist() == is_control.tolist()
    else:
        assert compute_pc1_correlation(results, is_control) > 0.95


@pytest.mark.parametrize("transform", [[], ["sqrt"], ["log10:1000"]], ids=str)
def test_estimates_stay_within_evident_bounds(rng, write, transform):
    """The first variable extrapolates each of the others beyond its bounds, in the first two rows."""
    x = np.append([1, 45], np.linspace(10, 30, 60))
    values = np.column_stack([x, 2 * x, x - 5, 3.3 * x, np.round((x - 5) / 5), 3 * x]).clip(0)
    values[:2, 2:5] = np.nan
    frame = to_frame(values)
    unbounded = get_filled(pcadesk.analyse(frame, transform=transform, missing="estimate-unbounded"))
    assert unbounded[0, 4] < 1 and unbounded[1, 3] > 100 and unbounded[1, 4] > 5
    new_path = write(frame[:2].to_csv(index=False), "new.csv")
    complete_path = write(frame[2:].to_csv(index=False))
    state = compute_file(complete_path, assign(Document, new_rows=Source(str(new_path))), transform=tuple(transform))
    projected = state.analysis.preprocessed.chain.inverse_transform(state.projected_rows.data.to_array())
    for filled in (get_filled(pcadesk.analyse(frame, transform=transform)), projected):
        assert filled.min() >= 0
        assert_allclose([filled[0, 4], filled[1, 3], filled[1, 4]], [1, 100, 5])


def test_earlier_project_keeps_its_rows_and_its_unbounded_estimates(rng):
    assert migrate_options({"sheet": [], "missing": "estimate", "keep-sparse-rows": False}, [])["missing"] == "estimate"
    missing = migrate_options({"sheet": [], "missing": "estimate"}, [])["missing"]
    values = generate_correlated_matrix(rng, 30, 10)
    values[7, :8] = np.nan
    assert pcadesk.analyse(values, missing=missing).scores.notna().all(axis=None)
