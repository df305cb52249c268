import json
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import procrustes

import pcadesk
from pcadesk.cli import main
from pcadesk.core.analysis import preprocess_table
from pcadesk.core.edits import Edit, assign
from pcadesk.core.messages import InputError
from pcadesk.core.operations.rename import Rename, RenameItems
from pcadesk.core.statistics.agreement import compute_agreement
from pcadesk.export.project_file import ProjectFile
from pcadesk.model.analysis_comparison import describe_agreement, describe_comparisons, describe_differences
from pcadesk.model.analysis_edits import duplicate_analysis, remove_analysis, rename_analysis, update_inactive_analyses
from pcadesk.model.analysis_states import compute_analyses
from pcadesk.model.component_names import build_name_edit
from pcadesk.model.edits import apply_edit, build_flip_edit
from pcadesk.model.results.methods_text import build_methods_text
from pcadesk.model.workspace import WorkspaceState
from pcadesk.persistence.opening import open_analysis
from tests.tables import (
    build_document,
    build_labelled_dataframe,
    compute_file,
    compute_reference_pca,
    format_csv,
    generate_correlated_matrix,
    list_changes,
)


def compute_user_edit(state, edit):
    """Apply `edit` as the session does."""
    return compute_analyses(update_inactive_analyses(apply_edit(state.document, edit), state.document, state), state)


def edit_options(state, **values):
    return compute_user_edit(state, Edit("", *list_changes(**values)))


def flip_component(state, component):
    return compute_user_edit(state, build_flip_edit(state.document, component, state.analysis))


def add_analysis(state, **values):
    return edit_options(compute_analyses(duplicate_analysis(state.document), state), **values)


def switch_analysis(state, key):
    return compute_analyses(state.document.activate_analysis(key), state)


def get_analyses(state):
    return [state.analysis_states[key].analysis for key in state.list_analyses()]


def get_scores(state, count=2):
    return [analysis.compute_scores(range(count)) for analysis in get_analyses(state)]


def compute_cross_correlations(state):
    first, second = get_scores(state)
    return np.array([np.corrcoef(first[:, index], second[:, index])[0, 1] for index in range(2)])


def save_project(state, path):
    ProjectFile(path).write(state, WorkspaceState(), 10**6)
    return path


@pytest.fixture
def values(rng):
    return generate_correlated_matrix(rng, 60, 6).round(3)


@pytest.fixture
def state(write, values):
    return compute_file(write(format_csv(values, group=["a", "b", "c"] * 20)))


@pytest.fixture
def reversed_state(write, rng):
    """Two analyses whose default signs disagree in PC1: the variable with the largest weight differs."""
    first, second = rng.standard_normal((2, 60))
    signal = np.column_stack([first, first, -5 * first, second, second])
    values = signal + rng.standard_normal((60, 5)) * [0.1, 0.1, 2, 0.2, 0.2] + 50
    assert (compute_reference_pca(values)[2][:, 0] @ compute_reference_pca(values, scale=False)[2][:, 0]) < 0
    return add_analysis(compute_file(write(format_csv(values))), scale="none")


@pytest.fixture
def fitted_settings(monkeypatch):
    """The PreprocessingSettings of each fit from the start."""
    settings = []
    monkeypatch.setattr(
        "pcadesk.core.analysis.preprocess_table",
        lambda table, item: settings.append(item) or preprocess_table(table, item),
    )
    return settings


def test_each_analysis_equals_its_own_reference_pca(state, values):
    state = add_analysis(state, transform=("log10",), scale="none", ignore=("x2",), exclude_rows="1-3")
    first, second = get_analyses(state)
    assert_allclose(first.eigenvalues, compute_reference_pca(values)[0])
    assert_allclose(second.eigenvalues, compute_reference_pca(np.log10(np.delete(values, 1, 1))[3:], False)[0])
    assert describe_differences(state, 1, 0) == "without x2; without 3 samples; log₁₀; Centre only"
    assert describe_differences(state, 0, 1) == "with x2; with 3 samples; no transform; Standardise"


@pytest.mark.parametrize("transpose", [False, True])
def test_only_the_analyses_that_an_edit_concerns_are_refitted(write, values, fitted_settings, transpose):
    frame = build_labelled_dataframe(values)
    state = compute_file(write((frame.T if transpose else frame).to_csv()), transpose=transpose, where=("x1 > 26",))
    steps = [
        (add_analysis, 0),
        (lambda state: edit_options(state, transform=("sqrt",), exclude_rows="2"), 1),
        (lambda state: edit_options(state, ignore=("x2",)), 1),
        (lambda state: switch_analysis(state, 0), 0),
        (lambda state: edit_options(state, axes=(1, 2, 0)), 0),
        (lambda state: flip_component(state, 0), 0),
        (lambda state: edit_options(state, ignore=("x3",)), 1),
        (lambda state: edit_options(state, where=("x1 > 27",)), 2),
        (lambda state: switch_analysis(state, 1), 0),
        (lambda state: compute_analyses(remove_analysis(state.document), state), 0),
    ]
    for index, (compute_step, expected_count) in enumerate(steps):
        fitted_settings.clear()
        state = compute_step(state)
        assert (index, len(fitted_settings), state.error) == (index, expected_count, None)
        for first, second in zip(get_analyses(state), get_analyses(state)[1:], strict=False):
            assert np.shares_memory(first.table.numbers.get_block(0), second.table.numbers.get_block(0))


def test_further_analyses_allocate_no_copy_of_a_filtered_table(tmp_path, rng):
    values = generate_correlated_matrix(rng, 20_000, 60)
    pd.DataFrame(values).add_prefix("x").to_parquet(path := tmp_path / "table.parquet")
    state = compute_file(path, where=("x0 > 20",), components="2")
    tracemalloc.start()
    state = add_analysis(add_analysis(state, ignore=("x7",)), scale="pareto", exclude_rows="5")
    allocated_bytes = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert len(set(get_analyses(state))) == 3
    assert allocated_bytes < values.nbytes  # the scores; a copy for each analysis would take twice the table's size


def test_failed_inactive_analysis_blocks_nothing(state, tmp_path):
    state = switch_analysis(add_analysis(state, exclude_rows="1-30"), 0)
    state = edit_options(state, where=("sample = s1|s2|s3|s4|s5",))
    assert state.error is None
    with pytest.raises(InputError) as error:
        state.build_scene(analysis_key=1)
    assert error.value is state.inactive_states[1].error
    assert "“Analysis 2” has an error" in describe_comparisons(state)[0]
    assert len(pcadesk.analyse(save_project(state, tmp_path / "p.pcadesk")).scores) == 5
    assert edit_options(state, where=()).inactive_states[1].analysis.fit.z.shape[0] == 30


def test_signs_follow_the_reference_unless_the_user_flips_them(reversed_state):
    state = reversed_state
    assert (compute_cross_correlations(state) > 0).all()
    assert state.document.settings.components.flips == ()
    state = flip_component(switch_analysis(state, 0), 0)
    assert (compute_cross_correlations(state) > 0).all()
    state = edit_options(flip_component(switch_analysis(state, 1), 0), scale="pareto")
    assert (compute_cross_correlations(state) > 0).tolist() == [False, True]
    assert "except PC1, were aligned with those of the analysis “Analysis 1”" in build_methods_text(state)
    flipped_scores = get_scores(state)[1]
    state = flip_component(switch_analysis(state, 0), 0)  # the user makes the reference agree
    assert_array_equal(get_scores(state)[1], flipped_scores)
    assert (compute_cross_correlations(state) > 0).all()


def test_duplicate_has_the_flips_and_names_of_its_original(state):
    state = compute_user_edit(state, build_name_edit(state.document, state.analysis, 0, "Size"))
    state = add_analysis(flip_component(state, 1))
    assert_array_equal(*get_scores(state))
    state = flip_component(switch_analysis(state, 0), 0)
    assert_array_equal(*get_scores(state))
    assert [analysis.get_component_name(0) for analysis in get_analyses(state)] == ["Size", "Size"]


def test_convention_of_another_program_keeps_its_signs(reversed_state):
    state = edit_options(flip_component(switch_analysis(reversed_state, 0), 0), scale="standard")
    state = edit_options(switch_analysis(state, 1), match="spss")
    expected = compute_file(state.document.source.path, scale="none", match="spss").analysis
    assert_allclose(state.analysis.compute_scores([0, 1]), expected.compute_scores([0, 1]))


def test_project_gives_the_same_scores_by_every_route(reversed_state, tmp_path, monkeypatch, capsys):
    state = edit_options(reversed_state, ignore=("x5",), exclude_rows="4")
    state = switch_analysis(compute_analyses(rename_analysis(state.document, "Not scaled"), state), 0)
    path, expected = save_project(state, tmp_path / "p.pcadesk"), get_scores(state, 1)
    with monkeypatch.context() as patch:
        patch.setattr("pcadesk.model.pipeline.detect_roles", None)
        reopened = open_analysis(build_document(path))[0]
    assert reopened.document == state.document
    assert_array_equal(get_scores(reopened, 1), expected)
    for arguments, key in (([], 0), (["--analysis", "not scaled"], 1), (["--analysis", "Not scaled", "--reload"], 1)):
        assert main(["run", str(path), "--out", str(tmp_path / "out"), *arguments]) == 0
        assert_allclose(pd.read_csv(tmp_path / "out/scores.csv")["PC1"], expected[key][:, 0])
        assert json.loads((tmp_path / "out/summary.json").read_text("utf-8"))["analysis"] == state.list_analyses()[key]
    assert_allclose(pcadesk.analyse(path, analysis="Not scaled", components=2).scores["PC1"], expected[1][:, 0])
    assert_allclose(pcadesk.analyse(path, analysis="Not scaled", flip=1).scores["PC1"], -expected[1][:, 0])
    assert main(["run", str(path), "--out", str(tmp_path / "out"), "--analysis", "Other"]) != 0
    assert "“Analysis 1” and “Not scaled”" in capsys.readouterr().err
    with pytest.raises(InputError, match="no project"):
        pcadesk.analyse(state.document.source.path, analysis="Not scaled")


def test_project_with_a_repeated_key_is_refused(state, tmp_path):
    path = save_project(add_analysis(state), tmp_path / "p.pcadesk")
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["project.json"] = members["project.json"].replace(b'"active_key": 1', b'"active_key": 0')
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    with pytest.raises(InputError, match="damaged"):
        pcadesk.analyse(path)


def test_inactive_exclusions_stay_on_their_rows_after_a_reload(write, values, tmp_path):
    frame = build_labelled_dataframe(values)
    state = switch_analysis(add_analysis(compute_file(write(frame.to_csv())), exclude_rows="3", ignore=("x1",)), 0)
    write(frame[::-1].drop("s1").to_csv())
    state = compute_analyses(state.document, state, reload=True)
    reopened = open_analysis(build_document(save_project(state, tmp_path / "p.pcadesk")))[0]
    for first, second in map(get_analyses, (state, reopened)):
        assert not first.preprocessed.excluded_mask.any()
        assert second.table.get_row_names(np.flatnonzero(second.preprocessed.excluded_mask)) == ["s3"]


def test_renamed_group_and_removed_sample_reach_the_inactive_analyses(state, write, values):
    state = switch_analysis(add_analysis(state, blanks=("group = a",), exclude_blanks=True), 0)
    state = compute_user_edit(state, Edit("", assign(RenameItems, renames=(Rename("a", "solvent", "group"),))))
    assert get_analyses(state)[1].preprocessed.excluded_mask.sum() == 20
    state = compute_file(write(build_labelled_dataframe(values).T.to_csv()), transpose=True)
    state = edit_options(add_analysis(state), ignore=("s2", "x2"))
    assert [analysis.fit.z.shape for analysis in get_analyses(state)] == [(59, 6), (59, 5)]


def test_names_are_unique_and_keys_are_not_reused(state):
    document = duplicate_analysis(rename_analysis(state.document, " analysis  2 "))
    assert document.analyses.names == {0: "analysis 2", 1: "Analysis 3"}
    for name in ("Analysis 2", " ", "x" * 61):
        with pytest.raises(InputError):
            rename_analysis(document, name)
    assert list(duplicate_analysis(remove_analysis(document)).analyses.names) == [0, 2]


def test_agreement_equals_scipy_in_the_rows_of_both_fits(state):
    state = add_analysis(edit_options(state, exclude_rows="1-5"), scale="none", exclude_rows="56-60")
    reference, analysis = get_analyses(state)
    x, y = (item.compute_scores([0, 2])[5:55] for item in (analysis, reference))
    agreement = compute_agreement(analysis, reference, [0, 2])
    assert agreement.row_count == 50
    assert agreement.procrustes_correlation == pytest.approx(np.sqrt(1 - procrustes(x, y)[2]))
    assert_allclose([match.correlation for match in agreement.matches], np.corrcoef(x.T, y.T)[[0, 1], [2, 3]])
    assert "swapped" not in describe_agreement(add_analysis(state), 2, 1)


def test_swapped_components_are_named_and_aligned(write, rng):
    first, second = rng.standard_normal((2, 80))
    values = np.column_stack([first, first, first, 9 * second, -10 * second]) + rng.normal(0, 0.2, (80, 5))
    state = add_analysis(flip_component(compute_file(write(format_csv(values))), 1), scale="none")
    reference, scores = get_scores(state)
    assert (np.corrcoef(scores.T, reference.T)[[0, 1], [3, 2]] > 0.9).all()
    assert "swapped order: PC1 of “Analysis 2” matches PC2 of “Analysis 1”" in describe_agreement(state, 1, 0)
