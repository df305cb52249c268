"""--aggregate and --aggregate-replicates, against pandas."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import pcadesk
from pcadesk.cli import main
from pcadesk.core.data import arrow, reduction
from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.data.partition import Partition
from pcadesk.core.data.replicates import strip_replicate_marks
from pcadesk.model.edits import build_exclusion_edit
from pcadesk.model.pipeline import compute_document
from tests.tables import (
    compute_file,
    compute_reference_pca,
    generate_correlated_matrix,
    get_variable_matrix,
    join_diagnostic_texts,
)

VARIABLES = ["x1", "x2", "x3", "x4", "x5"]
REDUCTIONS = {"mean": reduction.compute_means, "median": reduction.compute_medians, "sum": reduction.compute_sums}


def build_triplicates(rng, noise=0.1):
    """Return 8 bottles, each scanned three times, with the scans of a bottle apart."""
    values = np.tile(generate_correlated_matrix(rng, 8), (3, 1)) + noise * rng.standard_normal((24, 5))
    bottles, scans = np.tile(list("hgfedcba"), 3), np.repeat([1, 2, 3], 8)
    frame = pd.DataFrame(
        values, [f"oil-{bottle}x_{scan}" for bottle, scan in zip(bottles, scans, strict=True)], VARIABLES
    )
    annotations = {"Bottle": bottles, "Farm": np.tile(np.repeat(["A", "B"], 4), 3), "Day": np.repeat(list("MTW"), 8)}
    return frame.rename_axis("scan").assign(**annotations)


@pytest.fixture
def frame(rng):
    return build_triplicates(rng)


@given(st.integers(0, 2**32), st.integers(1, 40), st.sampled_from(list(REDUCTIONS)))
def test_reduction_matches_pandas(seed, group_count, function):
    rng = np.random.default_rng(seed)
    keys, values = rng.integers(group_count, size=60), rng.standard_normal((60, 4)) + 1e6
    values[rng.random(values.shape) < 0.3] = np.nan
    matrix = ChunkedMatrix([values[:25], values[25:]])
    expected = (
        pd.DataFrame(values).groupby(keys, sort=False).agg(function, **{"min_count": 1} if function == "sum" else {})
    )
    assert_allclose(reduction.reduce_groups(matrix, Partition.from_keys(keys), REDUCTIONS[function]), expected, 1e-14)


@pytest.mark.parametrize("function", REDUCTIONS)
@pytest.mark.parametrize("options", [{"aggregate": "bottle"}, {"aggregate_replicates": True}])
def test_groups_are_analysed_in_order_of_first_appearance(frame, write, function, options):
    results = pcadesk.analyse(write(frame.to_csv()), aggregate_function=function, components=2, **options)
    expected = frame.groupby("Bottle", sort=False)[VARIABLES].agg(function)
    assert_allclose(results.scores, compute_reference_pca(expected.to_numpy())[2][:, :2], atol=1e-9)
    assert list(results.annotations["Bottle"]) == list("hgfedcba")
    assert list(results.annotations["Farm"]) == list("AAAABBBB")
    assert "Day" not in results.annotations
    assert "(3 rows each)" in results.methods


def test_constant_variable_stays_constant_in_groups_of_different_sizes(frame, write):
    state = compute_file(write(frame.assign(x5=0.1)[:-5].to_csv()), aggregate="Bottle")
    assert state.require_analysis().preprocessed.constant_names == ["x5"]


def test_annotation_survives_empty_cells_and_other_spellings(frame, write):
    frame["Farm"] = [*[""] * 8, *["North"] * 4, *["South"] * 4, *["north "] * 4, *["SOUTH"] * 4]
    results = pcadesk.analyse(write(frame.to_csv()), aggregate="Bottle", no_rule="fill-down")
    assert list(results.annotations["Farm"]) == ["North"] * 4 + ["South"] * 4


def test_aggregation_without_effect_is_reported(frame, write):
    results = pcadesk.analyse(write(frame.to_csv()), aggregate="scan")
    assert "No two rows share a “scan”, so none are combined." in results.notes
    assert "averaged" not in results.methods


def test_rows_without_a_key_are_not_combined(frame, write):
    frame.iloc[[8, 9], frame.columns.get_loc("Bottle")] = ""
    results = pcadesk.analyse(write(frame.to_csv()), aggregate="Bottle")
    assert list(results.scores.index[8:]) == ["oil-hx_2", "oil-gx_2"]
    assert any("2 rows with no “Bottle”" in note for note in results.notes)


@pytest.mark.parametrize("exclusion", [{"exclude": ("oil-hx_1",)}, {"exclude_rows": "1"}])
def test_excluded_replicate_is_omitted_from_its_mean(frame, write, exclusion):
    frame.iloc[0, 0] = 1e4
    state = compute_file(write(frame.to_csv()), aggregate="Bottle", **exclusion)
    expected = frame[1:].groupby("Bottle", sort=False)[VARIABLES].mean()
    assert_allclose(get_variable_matrix(state.table), expected)
    assert state.require_analysis().preprocessed.fitted_mask.all()
    assert "“oil-hx_1”" in join_diagnostic_texts(state.diagnostics)

    # A group stands for all its rows, and an edit of another group leaves the omitted replicate excluded.
    document = state.document.apply(*build_exclusion_edit(state.analysis, np.arange(8) == 0).changes)
    assert document.settings.preprocessing.exclude_rows == "1-2,10,18"
    excluded_mask = compute_document(document, state).require_analysis().preprocessed.excluded_mask
    assert list(expected.index[excluded_mask]) == ["g"]


@pytest.mark.parametrize(
    "options", [["--aggregate", "Bottle"], ["--aggregate-replicates"], ["--label-part", "2", "--aggregate", "Part 2"]]
)
def test_saved_model_combines_new_rows_likewise(frame, write, tmp_path, options):
    path, fit, applied = str(write(frame.to_csv())), tmp_path / "fit", tmp_path / "applied"
    assert main(["run", path, "--out", str(fit), "--aggregate-function", "sum", "--components", "2", *options]) == 0
    assert main(["apply", str(fit / "model.json"), path, "--out", str(applied)]) == 0
    actual, expected = (pd.read_csv(directory / "scores.csv")[["PC1", "PC2"]] for directory in (applied, fit))
    assert_allclose(actual, expected, atol=1e-9)


def test_new_rows_without_the_key_are_projected_singly_with_a_warning(frame, write, tmp_path, capsys):
    assert main(["run", str(write(frame.to_csv())), "--out", str(tmp_path), "--aggregate", "Bottle"]) == 0
    path = write(frame[VARIABLES].to_csv(), "new.csv")
    assert main(["apply", str(tmp_path / "model.json"), str(path), "--out", str(tmp_path / "applied")]) == 0
    assert len(pd.read_csv(tmp_path / "applied/scores.csv")) == 24
    assert "placed singly" in "".join(capsys.readouterr())


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("oil_A_1", "oil_A"),
        ("oil 7 rep 2", "oil 7"),
        ("oil7-Rep02", "oil7"),
        ("oil (3)", "oil"),
        ("oil.0", "oil"),
        ("oil_b", "oil"),
        ("S12b", "S12"),
        ("S12r2", "S12"),
        ("S12", "S12"),
        ("butter_1", "butter"),
        ("12", "12"),
    ],
)
def test_replicate_mark_is_stripped(label, expected):
    assert strip_replicate_marks(arrow.from_strings([label])).to_pylist() == [expected]


@pytest.mark.parametrize(("noise", "is_offered"), [(0.1, True), (20, False)])
def test_averaging_is_offered_only_for_rows_that_are_alike(rng, write, noise, is_offered):
    state = compute_file(write(build_triplicates(rng, noise).to_csv()))
    edits = [diagnostic.edit for diagnostic in state.diagnostics if diagnostic.code == "replicates"]
    assert bool(edits) == is_offered
    for edit in edits:
        assert compute_document(state.document.apply(*edit.changes), state).table.row_count == 8


def test_spellings_of_one_group_are_one_partition():
    cells = ["Site  A", " site\u00a0a", "Straße", "STRASSE", "été", "e\u0301te\u0301", "ÉTÉ", "Aa", "aa"]
    assert Partition.from_text(arrow.from_strings(cells)).codes.tolist() == [0, 0, 1, 1, 2, 2, 3, 4, 5]
