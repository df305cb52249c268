"""The pivot of a long table, through the pipeline, saved files, the command line and Python."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pcadesk
from pcadesk.cli import main
from pcadesk.core.edits import assign
from pcadesk.core.messages import InputError
from pcadesk.io.parsing.pivot.units import find_conversion_factor
from pcadesk.io.source import Source
from pcadesk.model.command import format_run_command
from pcadesk.model.document import Document
from pcadesk.model.pipeline import compute_document
from pcadesk.model.recompute import compute_edit
from pcadesk.model.results.methods_text import build_methods_text
from pcadesk.model.steps.registry import list_table_steps
from pcadesk.model.workspace import WorkspaceState
from pcadesk.persistence.opening import open_analysis
from pcadesk.persistence.project import save_project
from tests.tables import (
    build_document,
    compute_file,
    compute_reference_pca,
    get_variable_matrix,
    get_variable_values,
    join_diagnostic_texts,
    list_changes,
    read_checked_table,
)

ANALYTES = ["pH", "Zinc", "Ca", "Iron"]
VALUES = (np.random.default_rng(3).lognormal(0, 0.2, (12, 4)) * [7, 0.1, 300, 20]).round(3)


@pytest.fixture
def long():
    rows, columns = np.divmod(np.arange(VALUES.size), 4)
    return pd.DataFrame(
        {
            "Sample": [f"s{12 - row}" for row in rows],
            "Season": np.array(["Summer", "Winter"])[rows % 2],
            "Analyte": np.array(ANALYTES)[columns],
            "Method": np.array(["probe", "ICP", "ICP", "ICP"])[columns],
            "Result": VALUES.ravel().astype(object),
            "Unit": np.array(["", "mg/L", "mg/L", "µg/L"])[columns],
        }
    )


@pytest.fixture
def write_frame(tmp_path):
    def write_file(frame, name="long.csv"):
        frame.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return write_file


def find_diagnostic(owner, code):
    return next(diagnostic for diagnostic in owner.diagnostics if diagnostic.code == code)


def apply_offered_edit(state, edit):
    return compute_edit(state.document.apply(*edit.changes), state)


def reopen_project(state, path, **options):
    with path.open("wb") as file:
        save_project(state, WorkspaceState(), file, **options)
    return open_analysis(build_document(path))[0]


def test_a_long_table_is_pivoted_and_the_note_reverses_it(long, write_frame):
    state = compute_file(write_frame(long))
    table = state.table
    assert_array_equal(get_variable_matrix(table), VALUES)
    assert [column.name for column in table.columns] == ["Sample", "Season", *ANALYTES]
    assert table.get_text(table.label).to_pylist()[:2] == ["s12", "s11"]
    assert table.variable_annotations["Unit"].to_pylist()[2:] == ["", "mg/L", "mg/L", "µg/L"]
    assert table.variable_annotations["Method"].to_pylist()[2:] == ["probe", "ICP", "ICP", "ICP"]
    assert "was pivoted to a row for each Sample" in build_methods_text(state)
    note = find_diagnostic(state, "pivot")
    assert note.is_announced
    unpivoted = apply_offered_edit(state, note.edit)
    assert unpivoted.table.row_count == 48
    assert not find_diagnostic(unpivoted, "long-form").is_prominent


def test_weak_evidence_asks(long, write_frame):
    frame = long[["Sample", "Analyte"]].set_axis(["k", "m"], axis=1).assign(v=np.arange(48) % 7 + 10.25)
    state = compute_file(write_frame(frame))
    assert state.table.row_count == 48
    assert (
        list(get_variable_values(apply_offered_edit(state, find_diagnostic(state, "long-form").edit).table)) == ANALYTES
    )


def test_repeats_are_averaged_as_pandas_does(long, write_frame):
    frame = pd.concat([long.drop(index=5), long[8:11].assign(Result=[1.5, 2.5, 3.5], Method="retest")])
    table = read_checked_table(write_frame(frame), pivot_index=("sample",), pivot_columns=("Analyte",))
    expected = frame.astype({"Result": float}).pivot_table("Result", "Sample", "Analyte", sort=False)
    assert_allclose(get_variable_matrix(table), expected[ANALYTES])
    assert "6 of them give the mean in 3 cells" in (text := find_diagnostic(table, "pivot-repeats").text)
    assert "differ in “Method”" in text


@pytest.mark.parametrize(("policy", "factor"), [("half", 0.5), ("zero", 0), ("gap", np.nan)])
def test_an_unstated_limit_is_the_analytes_own(long, write_frame, tmp_path, policy, factor):
    long.loc[[2, 3, 7], "Result"] = ["<LOD", f"<{VALUES[:, 1].min()}", "<LOD"]
    expected = VALUES.copy()
    expected[[0, 0, 1], [2, 3, 3]] = np.array([VALUES[1:, 2].min(), VALUES[:, 1].min(), VALUES[2:, 3].min()]) * factor
    state = compute_file(write_frame(long), below_limit=policy)
    for table in (state.table, reopen_project(state, tmp_path / "a.pcadesk").table):
        assert_allclose(get_variable_matrix(table), expected)
        assert table.columns_by_name["Iron"].below_limit_rows.tolist() == [0, 1]


def test_a_missing_value_code_is_judged_for_each_analyte(long, write_frame):
    long.loc[2::4, "Result"] = np.arange(12) * 170 + 149.0  # includes 999
    long.loc[[0, 1, 5, 8, 11], "Result"] = 999
    values = get_variable_values(read_checked_table(write_frame(long)))
    assert [np.isnan(column).sum() for column in values.values()] == [2, 2, 0, 1]


def test_spellings_of_a_key_are_merged_or_named(long, write_frame):
    long["Sample"] = long["Sample"].str.replace("s", "site ")
    long.loc[[1, 5], ["Sample", "Analyte"]] = [["site\N{NO-BREAK SPACE}12", "ZINC "], ["Site  11", "Zinc"]]
    assert_array_equal(get_variable_matrix(read_checked_table(write_frame(long))), VALUES)
    long.loc[4, "Analyte"] = "PH"
    assert "“pH” and “PH”" in find_diagnostic(read_checked_table(write_frame(long)), "similar-analytes").text


def test_an_analyte_of_words_becomes_an_annotation(long, write_frame):
    colours = long[::4].assign(Analyte="Colour", Result=["brown", "clear", "green"] * 4)
    table = read_checked_table(write_frame(pd.concat([long, colours]).sort_index(kind="stable")))
    assert_array_equal(get_variable_matrix(table), VALUES)
    assert table.get_text(table.columns_by_name["Colour"]).to_pylist()[:2] == ["brown", "clear"]


def test_conflicting_units_are_refused_with_edits_that_lead_on(long, write_frame):
    long.loc[3, "Unit"] = "ug/l"  # another spelling
    long.loc[5, ["Result", "Unit"]] = [VALUES[1, 1] * 1000, "µg/L"]
    state = compute_file(write_frame(long))
    assert "One variable is in conflicting units: “Zinc” in “mg/L” and “" in str(state.error)
    converted, separated, unpivoted = (apply_offered_edit(state, edit).table for edit in state.error.edits)
    assert_allclose(get_variable_matrix(converted), VALUES)
    assert [column.name for column in separated.columns[3:5]] == ["Zinc (mg/L)", "Zinc (ug/l)"]
    assert unpivoted.row_count == 48


@pytest.mark.parametrize(
    ("unit", "target_unit", "factor"),
    [
        ("mS/m", "µS/cm", 10),
        ("umho/cm", "uS/cm", 1),
        ("mg/kg", "ug/g", 1),
        ("g/m3", "mg/m3", 1000),
        ("ppb", "ppm", 1e-3),
        ("mg/L", "mg/kg", None),
        ("mg/l as N", "mg/l as NO3", None),
        ("mmol/L", "mg/L", None),
        ("g/cm3", "g/m3", None),
    ],
)
def test_only_metric_prefixes_are_converted(unit, target_unit, factor):
    assert find_conversion_factor(unit, target_unit) == pytest.approx(factor)


def test_a_condition_on_a_consumed_column_precedes_the_pivot(long, write_frame, tmp_path):
    totals = long[3::4].assign(Fraction="Total", Result=VALUES[:, 3] * 2 + np.arange(12))
    state = compute_file(write_frame(pd.concat([long.assign(Fraction="Dissolved"), totals])))
    assert list(get_variable_values(state.table)) == ["pH", "Zinc", "Ca", "Iron (Dissolved)", "Iron (Total)"]
    conditions = list_changes(where=("Season = Summer", "Fraction = Dissolved", "Unit != mg/L"))
    filtered = compute_edit(state.document.apply(*conditions), state)
    assert list(get_variable_values(filtered.table)) == ["pH", "Iron"]
    assert "Fraction is Dissolved" in (text := build_methods_text(filtered))
    assert "the 6 were kept in which Season is Summer" in text
    for table in (filtered.table, reopen_project(filtered, tmp_path / "a.pcadesk").table):
        assert_array_equal(get_variable_matrix(table), VALUES[::2, [0, 3]])
    refused = compute_edit(state.document.apply(*list_changes(where=("Season = Summer", "Fraction = Solid"))), state)
    assert "No cell of “Fraction” holds “Solid”" in str(refused.error)
    assert apply_offered_edit(refused, refused.error.edits[0]).table.row_count == 6


def test_a_patchy_archive_offers_the_samples_that_share_variables(long, write_frame):
    others = pd.DataFrame([(f"t{row}", name, row + 0.5) for row in range(14) for name in (f"a{row}", f"b{row}")])
    state = compute_file(write_frame(pd.concat([long, others.set_axis(["Sample", "Analyte", "Result"], axis=1)])))
    subset = apply_offered_edit(state, find_diagnostic(state, "sparse-pivot").edit)
    assert_array_equal(get_variable_matrix(subset.table), VALUES)
    assert "not measured alike" not in join_diagnostic_texts(subset.diagnostics)


def test_wrong_columns_are_refused(write_frame):
    names = [f"n{row}" for row in range(8000)]
    path = write_frame(pd.DataFrame({"a": names, "b": names, "c": np.arange(8000) / 7}))
    for columns, pattern in (("b", "too many cells"), ("a", "two roles"), ("bb", "no column “bb”")):
        with pytest.raises(InputError, match=pattern):
            read_checked_table(path, pivot_index=("a",), pivot_columns=(columns,), pivot_values="c")


def test_a_long_report_gives_its_protein_quantities(write_frame):
    quantities = np.array([[5e4, 0, 3e5], [6e4, 2e3, 1e5], [4e4, 1e3, 2e5]])
    rows = [
        (f"run{run}", f"P0{protein}234", f"G{protein}", quantities[run, protein], f"PEP{protein}{charge}", run + charge)
        for run, protein, charge in np.ndindex(3, 3, 3)
    ]
    names = ["Run", "Protein.Group", "Genes", "PG.MaxLFQ", "Precursor.Id", "RT"]
    table = read_checked_table(write_frame(pd.DataFrame(rows, columns=names)))
    assert_array_equal(get_variable_matrix(table), np.where(quantities, quantities, np.nan))
    assert (table.feature_kind, table.variable_annotations["Genes"].to_pylist()[1:]) == ("proteins", ["G0", "G1", "G2"])


@pytest.mark.parametrize("max_cell_count", [0, 1000])
def test_a_project_opens_without_detection(long, write_frame, tmp_path, monkeypatch, max_cell_count):
    new_rows = assign(Document, new_rows=Source(str(write_frame(long[:8], "new.csv"))))
    state = compute_file(write_frame(long), new_rows, ignore=("Ca",), exclude_rows="2")
    for name in ("detect_pivot", "detect_new_pivot"):
        monkeypatch.setattr(f"pcadesk.model.pivoting.{name}", lambda *_: pytest.fail("a pivot was detected"))
    opened = reopen_project(state, tmp_path / "a.pcadesk", max_embedded_cell_count=max_cell_count)
    assert_array_equal(opened.require_analysis().compute_scores(range(2)), state.analysis.compute_scores(range(2)))
    assert opened.projected_rows.table.row_count == 2


def test_a_project_without_a_stored_pivot_opens_unpivoted(long, write_frame, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("pcadesk.model.pivoting.detect_pivot", lambda *_: None)
        state = compute_file(write_frame(long))
    assert reopen_project(state, tmp_path / "a.pcadesk").table.row_count == 48


def test_an_exclusion_follows_its_sample_through_reload(long, write_frame):
    state = compute_file(write_frame(long), exclude_rows="2")
    write_frame(long[::-1])
    analysis = compute_edit(state.document, state, reload=True).analysis
    assert analysis.table.get_row_names(np.flatnonzero(analysis.preprocessed.excluded_mask)) == ["s11"]


def test_the_step_is_switched_off_and_on(long, write_frame):
    state = compute_file(write_frame(long), ignore=("Ca",))
    disabled = apply_offered_edit(state, list_table_steps(state)[0].toggle)
    step = list_table_steps(disabled)[0]
    assert (disabled.table.row_count, step.is_enabled) == (48, False)
    enabled = apply_offered_edit(disabled, step.toggle)
    assert_array_equal(get_variable_matrix(enabled.table), VALUES)
    assert "--pivot-columns Analyte" in format_run_command(enabled.document)
    assert not list_table_steps(compute_document(enabled.document.apply(*step.removal.changes), enabled))


@pytest.mark.parametrize("is_fit_long", [True, False])
def test_new_rows_project_in_either_form(long, write_frame, tmp_path, is_fit_long):
    wide = pd.DataFrame(VALUES, columns=ANALYTES).assign(Sample=long["Sample"].unique())
    main(["run", str(write_frame(long if is_fit_long else wide)), "--out", str(tmp_path / "fit"), "--components", "2"])
    renamed = long[:8].set_axis(["id", "when", "what", "how", "x", "u"], axis=1)
    for frame, row_count in ((long[7::-1], 2), (long[:4], 1), (wide[:2], 2), (renamed, 2)):
        path = write_frame(frame, "new.csv")
        assert not main(["apply", str(tmp_path / "fit/model.json"), str(path), "--out", str(tmp_path / "new")])
        scores = pd.read_csv(tmp_path / "new/scores.csv")["PC1"]
        assert_allclose(sorted(scores), sorted(compute_reference_pca(VALUES)[2][:row_count, 0]))


def test_apply_suggests_no_flag_that_it_lacks(long, write_frame, tmp_path, capsys):
    assert not main(["run", str(write_frame(long)), "--out", str(tmp_path / "fit")])
    assert "--no-pivot" in capsys.readouterr().err
    path = write_frame(long[:8].assign(Unit="mg/L"), "new.csv")
    assert main(["apply", str(tmp_path / "fit/model.json"), str(path), "--out", str(tmp_path / "new")])
    message = capsys.readouterr().err
    assert "“Iron” in" in message
    assert "--" not in message


def test_new_rows_keep_the_fitted_units_and_may_lack_an_analyte(long):
    results = pcadesk.analyse(long.astype({"Result": float}).set_axis(range(100, 148)), components=2)
    assert results.scores.index.tolist()[:2] == ["s12", "s11"]
    batch = long[:8].astype({"Result": float})
    assert results.project(batch[batch["Analyte"] != "Ca"]).notna().all(axis=None)
    with pytest.raises(InputError, match="“Iron” in “µg/L” and “mg/L”"):
        results.project(batch.assign(Unit="mg/L"))
