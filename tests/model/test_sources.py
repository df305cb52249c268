"""A project whose source file has changed, through the command line and Python."""

import json
import os
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pcadesk
from pcadesk.cli import main
from pcadesk.core.edits import assign
from pcadesk.io.source import Source
from pcadesk.model.document import Document
from pcadesk.model.recompute import compute_edit
from pcadesk.model.row_matching import match_rows
from pcadesk.model.sources import SourceChangedError, find_changed_sources, require_unchanged_sources
from tests.tables import (
    build_labelled_dataframe,
    compute_file,
    generate_correlated_matrix,
    list_changes,
    read_checked_table,
)


@pytest.fixture
def frame(rng):
    return build_labelled_dataframe(generate_correlated_matrix(rng, 30).round(3))


@pytest.fixture
def project(frame, write, tmp_path, monkeypatch):
    """The path of a project that was saved with a relative source path, and that excludes s10."""
    monkeypatch.chdir(tmp_path)
    write(frame.to_csv())
    assert (
        main(["run", "table.csv", "--out", "out", "--write", "project", "--exclude-rows", "10", "--ignore", "x1"]) == 0
    )
    return tmp_path / "out/analysis.pcadesk"


def list_excluded_labels(results):
    return results.scores.index[results._analysis.preprocessed.excluded_mask].tolist()


def test_read_option_keeps_the_exclusions_on_their_rows(project):
    assert list_excluded_labels(pcadesk.analyse(project, skip_line=3)) == ["s10"]
    assert list_excluded_labels(pcadesk.analyse(project, skip_line=3, exclude_rows=4)) == ["s5"]


def test_read_option_on_a_changed_file_requires_reload(project, frame, write, capsys):
    stored_scores = pcadesk.analyse(project).scores
    write(frame[::-1].to_csv())
    assert main(["run", str(project), "--out", "again", "--keep-codes"]) == 1
    assert "--reload" in capsys.readouterr().err
    pd.testing.assert_frame_equal(pcadesk.analyse(project, scale="standard").scores, stored_scores)
    assert main(["run", str(project), "--out", "again", "--keep-codes", "--reload"]) == 0
    scores = pd.read_csv("again/scores.csv", index_col=0)
    assert scores.index[0] == "s30"
    assert scores.index[scores.excluded].tolist() == ["s10"]


def test_one_edited_digit_is_detected_as_a_change(project, frame, write):
    frame.iloc[20, 3] += 0.001
    write(frame.to_csv())
    with pytest.raises(SourceChangedError):
        pcadesk.analyse(project, keep_codes=True)
    reloaded = pcadesk.analyse(project, reload=True).scores
    assert_allclose(reloaded, pcadesk.analyse(frame, ignore="x1", exclude="s10").scores)


def test_reload_of_a_missing_file_raises_input_error(project, tmp_path):
    (tmp_path / "table.csv").unlink()
    with pytest.raises(pcadesk.InputError, match="not found"):
        pcadesk.analyse(project, reload=True)


def test_new_modification_time_alone_is_not_a_change(write, frame):
    path, new_path = write(frame.to_csv()), write(frame[:5].to_csv(), "new.csv")
    state = compute_file(path, assign(Document, new_rows=Source(str(new_path))))
    for file in (path, new_path):
        os.utime(file, (1, 1))
    assert find_changed_sources(state) == []
    write(frame[:5].to_csv().replace("s1", "t1"), "new.csv")
    assert find_changed_sources(state) == [Source(str(new_path))]


@pytest.fixture
def state_with_changed_new_rows(write, frame):
    """A state that projected 5 new rows from a file that now has 8."""
    new_rows = Source(str(write(frame[:5].to_csv(), "new.csv")))
    state = compute_file(write(frame.to_csv()), assign(Document, new_rows=new_rows))
    write(frame[:8].to_csv(), "new.csv")
    return state


def test_role_edit_keeps_the_parsed_new_rows(state_with_changed_new_rows):
    state = state_with_changed_new_rows
    document = state.document.apply(*list_changes(ignore=("x1",)))
    require_unchanged_sources(document, state)
    edited = compute_edit(document, state)
    assert_allclose(edited.projected_rows.compute_scores()[:, :1], edited.analysis.compute_scores([0])[:5], atol=1e-9)
    assert find_changed_sources(edited) == [document.new_rows]


@pytest.mark.parametrize("options", [{"transpose": True}, {"skip_line": (3,)}, {"keep_codes": True}], ids=str)
def test_edit_that_reads_changed_new_rows_again_requires_reload(state_with_changed_new_rows, options):
    state = state_with_changed_new_rows
    with pytest.raises(SourceChangedError) as error_info:
        require_unchanged_sources(state.document.apply(*list_changes(**options)), state)
    assert error_info.value.sources == [state.document.new_rows]


def test_new_rows_are_replaced_by_a_file_that_is_already_parsed(state_with_changed_new_rows):
    state = state_with_changed_new_rows
    edited = compute_edit(state.document.apply(assign(Document, new_rows=state.document.source)), state)
    assert edited.projected_rows.table.row_count == 30


def test_relative_path_is_not_resolved_in_the_working_directory(project, frame, tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    frame[:9].to_csv("table.csv")
    assert len(pcadesk.analyse(project, reload=True).scores) == 30
    with zipfile.ZipFile(project) as archive, zipfile.ZipFile(old := project.with_stem("old"), "w") as old_archive:
        manifest = json.loads(archive.read("project.json"))
        manifest["document"]["source"]["path"] = "table.csv"  # as version 0.2.0 stored it
        old_archive.writestr("project.json", json.dumps(manifest))
        old_archive.writestr("table.parquet", archive.read("table.parquet"))
    with pytest.raises(pcadesk.InputError, match="not found"):
        pcadesk.analyse(old, reload=True)
    (tmp_path / "table.csv").rename(old.with_name("table.csv"))
    assert len(pcadesk.analyse(old, reload=True).scores) == 30


def test_api_appends_to_a_repeatable_option_as_the_command_line_does(project, tmp_path):
    assert main(["run", str(project), "--out", "again", "--ignore", "x2"]) == 0
    expected = json.loads((tmp_path / "again/summary.json").read_bytes())["variables"]
    assert pcadesk.analyse(project, ignore="x2").loadings.index.tolist() == expected == ["x3", "x4", "x5"]
    assert len(pcadesk.analyse(project, ignore=None).loadings) == 5
    assert len(pcadesk.analyse(project, use="x1").loadings) == 5


def test_reload_applies_a_repeated_transform_twice(project):
    transforms = ["log2", "log2"]
    expected = pcadesk.analyse(project, transform=transforms).scores
    assert_allclose(pcadesk.analyse(project, transform=transforms, reload=True).scores, expected, atol=1e-9)


LABEL_BUILDERS = {
    "unique": lambda rows: [f"s{row}" for row in rows],
    "repeated": lambda rows: [f"g{row % 3}" for row in rows],
    "renumbered": lambda rows: range(1, len(rows) + 1),
    "none": lambda rows: None,
}


@pytest.mark.parametrize("labels", LABEL_BUILDERS)
@pytest.mark.parametrize("seed", range(3))
def test_rows_match_after_deleting_adding_and_sorting(write, labels, seed):
    rng = np.random.default_rng(seed)
    values, order = generate_correlated_matrix(rng, 40).round(3), rng.permutation(40)[:33]

    def read_rows(rows):
        frame = pd.DataFrame(values[rows], columns=list("abcde")).assign(id=LABEL_BUILDERS[labels](rows))
        return read_checked_table(write(frame.dropna(axis=1).to_csv(index=False)))

    expected = [order.tolist().index(row) if row in order else -1 for row in range(30)]
    matches = match_rows(read_rows(np.arange(30)), read_rows(order)).tolist()
    assert matches == expected


@pytest.mark.parametrize("has_labels", [True, False])
def test_row_with_one_edited_cell_matches(write, frame, has_labels):
    old = read_checked_table(write(frame.to_csv(index=has_labels)))
    frame.iloc[7, 2] = 99.5
    assert match_rows(old, read_checked_table(write(frame.to_csv(index=has_labels)))).tolist() == list(range(30))


@pytest.mark.parametrize("has_labels", [True, False])
def test_replaced_row_has_no_match(write, frame, has_labels):
    old = read_checked_table(write(frame.to_csv(index=has_labels)))
    frame.iloc[9] += 1
    new = read_checked_table(write(frame.rename(index={"s10": "other"}).to_csv(index=has_labels)))
    assert match_rows(old, new).tolist() == [*range(9), -1, *range(10, 30)]


def test_unlabelled_rows_match_after_sorting_and_a_change_of_unit(write, frame):
    old = read_checked_table(write(frame.to_csv(index=False)))
    new = read_checked_table(write(frame.assign(x2=frame.x2 * 1000)[::-1].to_csv(index=False)))
    assert match_rows(old, new).tolist() == list(range(30))[::-1]


def test_row_matches_after_its_duplicate_is_appended(write, frame):
    old = read_checked_table(write(frame.to_csv(index=False)))
    new = read_checked_table(write(pd.concat([frame, frame[4:5]]).to_csv(index=False)))
    assert match_rows(old, new).tolist() == list(range(30))


def test_reload_reports_lost_exclusions_and_line_number_options(project, frame, write):
    write(frame.drop(index="s10").to_csv())
    assert main(["run", str(project), "--out", "again", "--reload", "--skip-line", "3"]) == 0
    notes = json.loads((project.parents[1] / "again/summary.json").read_bytes())["notes"]
    assert {"lost-rows", "line-numbers"} <= {note["code"] for note in notes}


@pytest.mark.parametrize("has_labels", [True, False])
@pytest.mark.parametrize("removed", [range(0), range(2), range(7, 10), range(27, 30)])
def test_rows_are_matched_around_a_run_that_is_removed_or_inserted(write, rng, has_labels, removed):
    dataframe = build_labelled_dataframe(generate_correlated_matrix(rng, 30))
    remaining = [row for row in range(30) if row not in removed]
    long, short = (
        read_checked_table(write(rows.to_csv(index=has_labels))) for rows in (dataframe, dataframe.iloc[remaining])
    )
    assert match_rows(short, long).tolist() == remaining
    assert match_rows(long, short).tolist() == [remaining.index(row) if row in remaining else -1 for row in range(30)]
