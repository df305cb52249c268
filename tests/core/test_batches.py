"""Batch removal: its numbers, its refusals, new rows, and the statistics that follow it."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pcadesk
from pcadesk.cli import main
from pcadesk.core.edits import assign
from pcadesk.core.messages import InputError
from pcadesk.core.statistics.contrast import compute_contrast
from pcadesk.io.source import Source
from pcadesk.model.document import Document
from pcadesk.model.pipeline import compute_document
from pcadesk.model.results.methods_text import build_methods_text
from tests.tables import build_labelled_dataframe, compute_file, format_csv, join_diagnostic_texts

ROWS, COLUMNS = np.ogrid[1:14, 1:4]
VALUES = 10 + np.sin(ROWS * COLUMNS * 1.7) + COLUMNS * np.cos(ROWS)
BATCHES, GROUPS = list("AAAAAABBBBCCC"), list("xxxxyzxyyyzzx")
AGES = [31, 45, 27, 60, 52, 38, 41, 66, 70, 58, 25, 33, 47]


def compute_batches(write, values=VALUES, annotations=None, **options):
    text = format_csv(values, **{"Batch": BATCHES, "Group": GROUPS} | (annotations or {}))
    return compute_file(write(text), **{"remove_batch": "Batch"} | options)


def get_corrected(state):
    return state.require_analysis().preprocessed.data.to_array()


def generate_batch_frame(rng, batch_count, batch_size, column_count, rank=2, shift=3):
    """Return a DataFrame with `rank` true components and interleaved batches."""
    row_count = batch_count * batch_size
    codes = np.arange(row_count) % batch_count
    values = rng.standard_normal((row_count, rank)) @ rng.standard_normal((rank, column_count))
    values += rng.standard_normal(values.shape) + shift * rng.standard_normal((batch_count, column_count))[codes]
    return build_labelled_dataframe(values + 50).assign(Batch=[f"b{code}" for code in codes])


@pytest.mark.parametrize(
    ("preserve", "expected"),  # x2 in rows 1, 7 and 13, from removeBatchEffect of limma 3.54.1
    [
        ((), [11.0091692220, 11.3447888323, 11.0379923474]),
        (("Group",), [10.9841878448, 10.6119074980, 11.7958550589]),
        (("Age",), [11.0150292795, 11.3196891172, 11.0572320051]),
        (("Group", "Age", "Copy"), [10.9031465776, 10.7716498033, 11.7171540209]),
    ],
)
@pytest.mark.parametrize("offset", [0, 1e9])
def test_unbalanced_design_matches_limma(write, monkeypatch, preserve, expected, offset):
    monkeypatch.setattr("pcadesk.core.preprocessing.batches.estimation.compute_block_height", lambda _: 4)
    annotations = {"Age": np.add(AGES, offset), "Copy": GROUPS}
    state = compute_batches(write, VALUES + offset, annotations, preserve=preserve)
    assert_allclose(get_corrected(state)[[0, 6, 12], 1] - offset, expected, atol=1e-9 + offset * 1e-15)
    assert ("Age" in state.analysis.preprocessed.variable_names) == ("Age" not in preserve)
    for text in (join_diagnostic_texts(state.diagnostics), build_methods_text(state)):
        assert ("exaggerate" in text) == bool(preserve)


@pytest.mark.parametrize(
    ("fitted_names", "new_names"),
    [
        ([10, 20, 35], ["10.0", "020", "35"]),
        (["2024-01-15", "2024-02-01", "2024-03-20"], ["15.01.2024", "01.02.2024", "20.03.2024"]),
        (["a", "A", "third"], ["a", "A", "Third "]),
    ],
)
def test_saved_model_corrects_new_rows_in_any_spelling(write, tmp_path, fitted_names, new_names):
    codes = np.searchsorted(["A", "B", "C"], BATCHES)
    fitted, new = (format_csv(VALUES, Lot=np.array(names)[codes]) for names in (fitted_names, new_names))
    assert main(["run", str(write(fitted)), "--out", str(tmp_path / "fit"), "--remove-batch", "lot"]) == 0
    assert main(["apply", str(tmp_path / "fit/model.json"), str(write(new)), "--out", str(tmp_path / "new")]) == 0
    expected, actual = (pd.read_csv(tmp_path / name / "scores.csv").PC1 for name in ("fit", "new"))
    assert_allclose(actual, expected, atol=1e-9)
    assert_allclose(expected.groupby(codes).mean(), 0, atol=1e-9)


def test_batches_from_a_sample_sheet_or_labels_reach_new_rows(write, tmp_path):
    frame = build_labelled_dataframe(VALUES)
    frame.index = pd.Index([f"{batch}_s{row}" for row, batch in enumerate(BATCHES)], name="sample")
    path, sheet = write(frame.to_csv()), write(frame.assign(Run=BATCHES)[["Run"]].to_csv(), "sheet.csv")
    expected = pcadesk.analyse(frame.assign(Batch=BATCHES), remove_batch="Batch").scores
    for options in (
        {"label_part": "1", "remove_batch": "Part 1"},
        {"annotations": sheet, "rename": ["Run=Plate", "A@Run=first"], "remove_batch": "Plate"},
    ):
        assert_allclose(pcadesk.analyse(path, **options).project(frame[4:8]), expected[4:8], atol=1e-9)
    join = ["--annotations", str(sheet)]
    assert main(["run", str(path), "--out", str(tmp_path / "fit"), "--remove-batch", "Run", *join]) == 0
    command = ["apply", str(tmp_path / "fit/model.json"), str(path), "--out", str(tmp_path / "new")]
    assert main(command) == 0
    assert "gives their “Run”" in str(json.loads((tmp_path / "new/summary.json").read_bytes())["notes"])
    assert main([*command, *join]) == 0
    assert_allclose(pd.read_csv(tmp_path / "new/scores.csv").PC1, expected.PC1, atol=1e-9)


def test_rows_outside_the_estimate_are_corrected_if_their_batch_is_known(write):
    extra = {"Batch": [*BATCHES, "B", "B", "D", ""], "Group": [*GROUPS, "x", "", "x", "x"]}
    state = compute_batches(
        write, np.vstack([VALUES, VALUES[[6] * 4]]), extra, preserve=("Group",), exclude_rows="14,16"
    )
    expected = get_corrected(compute_batches(write, preserve=("Group",)))
    assert_allclose(get_corrected(state), np.vstack([expected, expected[[6, 6]], VALUES[[6, 6]]]))
    text = join_diagnostic_texts(state.diagnostics)
    assert "no estimate for the batch “D” of “Batch”: “s16”" in text and "“Batch” has no value: “s17”" in text


@pytest.mark.parametrize(
    ("annotations", "options", "message"),
    [
        ({"Group": list("xxxyyyxyxyzzz")}, {"preserve": ("Group",)}, "confounded"),
        ({"Dose": [1.5] * 6 + [2.5] * 4 + [7.25] * 3}, {"preserve": ("Dose",)}, "confounded"),
        ({}, {"preserve": ("Batch",)}, "confounded"),
        ({}, {"remove_batch": "sample"}, "single sample"),
        ({}, {"remove_batch": "Bach"}, "Is “Batch” meant"),
        ({}, {"remove_batch": None, "preserve": ("Group",)}, "needs --remove-batch"),
        ({}, {"use": ("Batch",)}, "cannot be a variable"),
    ],
)
def test_refusal_has_edits_that_work(write, annotations, options, message):
    state = compute_batches(write, annotations=annotations, **options)
    with pytest.raises(InputError, match=message):
        state.require_analysis()
    for edit in state.error.edits:
        compute_document(state.document.apply(*edit.changes)).require_analysis()


def test_single_samples_constant_variables_and_erased_groups_are_named(write):
    temperatures = np.repeat([-0.1, 0.1, 0.3, -0.3], [6, 4, 2, 1])
    annotations = {"Batch": [*BATCHES[:-1], "D"], "Sex": list("ffffffmmmmmmm")}
    state = compute_batches(write, np.column_stack([VALUES, temperatures]), annotations)
    notes = {diagnostic.code: diagnostic for diagnostic in state.diagnostics}
    assert notes["batch-constant"].columns == ("x4",) and get_corrected(state).shape == (13, 3)
    assert notes["batch-confounded"].columns == ("Sex",)
    edited = compute_document(state.document.apply(*notes["single-sample-batch"].edit.changes))
    assert np.flatnonzero(edited.analysis.preprocessed.excluded_mask).tolist() == [12]


@pytest.mark.parametrize("has_missing_value", [False, True])
def test_imputation_and_reconstruction_keep_the_batch_effect(rng, has_missing_value):
    frame = generate_batch_frame(rng, 3, 20, 12, shift=10)
    incomplete = frame.copy()
    incomplete.iloc[0, :3] = np.nan
    results = pcadesk.analyse(incomplete if has_missing_value else frame, remove_batch="Batch", components="2")
    assert np.abs(results.project(incomplete) - results.scores).max().max() < (1e-9 if has_missing_value else 1.5)
    for name in ("filled", "reconstruction"):
        assert np.abs(results.table(name) - frame.drop(columns="Batch")).max().max() < 5


@pytest.mark.parametrize("max_cell_count", [1, 10**6])
def test_each_variable_is_fitted_to_its_measured_samples(write, monkeypatch, max_cell_count):
    monkeypatch.setattr("pcadesk.core.preprocessing.stages.batch_removal._MAX_DESIGN_CELL_COUNT", max_cell_count)
    values = VALUES.copy()
    values[[0, 7], 0] = values[10:, 2] = np.nan  # x3 lacks batch C
    corrected = get_corrected(compute_batches(write, values, {"Age": AGES}, preserve=("Group", "Age")))
    for column, actual in zip(values.T, corrected.T, strict=True):
        is_measured = ~np.isnan(column)
        batches, groups = (pd.get_dummies(np.array(names)[is_measured], dtype=float) for names in (BATCHES, GROUPS))
        design = np.column_stack([batches, groups, np.array(AGES)[is_measured]])
        levels = np.linalg.lstsq(design, column[is_measured])[0][: batches.shape[1]]
        assert_allclose(actual[is_measured], column[is_measured] - batches @ (levels - levels.mean()))


@pytest.mark.parametrize("missing", ["auto", "mean"])
def test_imputed_values_follow_their_batch_if_batches_outnumber_variables(rng, missing):
    frame = generate_batch_frame(rng, 12, 10, 8, shift=10)
    values = frame.drop(columns="Batch")
    is_missing = rng.random(values.shape) < 0.08
    results = pcadesk.analyse(values.mask(is_missing).assign(Batch=frame.Batch), remove_batch="Batch", missing=missing)
    assert (results.table("filled") - values).to_numpy()[is_missing].std() < 2.5


def test_filled_values_keep_their_bounds_when_the_batch_effect_is_restored(write):
    trend = np.tile(np.arange(10.0), 2)
    values = np.column_stack(
        [trend + 0.1, 2 * trend + 0.3, 3 * trend + 0.2, np.where(np.arange(20) < 10, 50, -2.9) + trend]
    )
    values[10:13, 3] = np.nan
    text = format_csv(values + np.sin(np.arange(80).reshape(20, 4)) / 100, Batch=np.repeat(["A", "B"], 10))
    filled = pcadesk.analyse(write(text), remove_batch="Batch").table("filled")
    assert filled.x4.iloc[10] == 0


@pytest.mark.parametrize("annotations", [{}, {"Batch": [*BATCHES[:-1], "D"]}, {"Batch": BATCHES}])
def test_uncorrected_new_samples_are_named_above_the_plot(write, annotations):
    state = compute_batches(write)
    edit = assign(Document, new_rows=Source(str(write(format_csv(VALUES, **annotations)))))
    diagnostics = compute_document(state.document.apply(edit), state).diagnostics
    is_shown = any(item.is_prominent and "not corrected" in item.text for item in diagnostics)
    assert is_shown == (annotations != {"Batch": BATCHES})


def test_contrast_compares_corrected_values(write):
    analysis, mask = compute_batches(write, transform=("log2",)).analysis, np.equal(BATCHES, "A")
    contrast = compute_contrast(analysis, mask, ~mask)
    assert_allclose(contrast.standardised_differences, 0, atol=1e-12)
    assert_allclose(contrast.selected_means, contrast.reference_means, rtol=0.02)


@pytest.mark.parametrize("rule", ["cv", "parallel"])
def test_retention_allows_for_the_estimated_batch_means(rng, rule):
    frame = generate_batch_frame(rng, 20, 2, 100)
    assert pcadesk.analyse(frame, remove_batch="Batch", components=rule).components == 2


def test_clean_rows_of_small_batches_are_seldom_outliers(rng):
    frame = generate_batch_frame(rng, 12, 30, 300)
    results = pcadesk.analyse(frame[:48], remove_batch="Batch", components="2")
    assert results.project(frame[48:], distances=True).outlier.mean() < 0.05
    assert results.table("distances").outlier.mean() < 0.05


@pytest.mark.parametrize(
    ("name", "shift", "is_offered"),
    [("Batch", 3, True), ("plate_ID", 3, True), ("RunDate", 3, True), ("Batch", 0, False), ("Runner", 3, False)],
)
def test_note_offers_removal(rng, write, name, shift, is_offered):
    state = compute_file(
        write(generate_batch_frame(rng, 3, 8, 10, shift=shift).rename(columns={"Batch": name}).to_csv())
    )
    edits = [diagnostic.edit for diagnostic in state.diagnostics if diagnostic.code == "batch-effect"]
    assert [edit.changes[0].values for edit in edits] == [{"batch": name}] * is_offered
