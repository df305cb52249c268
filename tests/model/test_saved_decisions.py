"""A saved file holds the decisions of detection, so a change of the rules cannot change its analysis."""

import json
import os
import pkgutil
import sys
import zipfile
from copy import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pcadesk.cli
import pcadesk.io.detection
from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.edits import assign
from pcadesk.core.messages import InputError
from pcadesk.core.operations.name_groups import Group, NameGroups
from pcadesk.export.project_file import ProjectFile
from pcadesk.io.parsing.fingerprint import compute_fingerprint
from pcadesk.io.source import Source
from pcadesk.model.document import NEW_ROWS_INPUT, Document
from pcadesk.model.recompute import compute_edit
from pcadesk.model.sources import find_changed_sources
from pcadesk.model.workspace import WorkspaceState
from pcadesk.persistence.opening import open_analysis
from tests.formats import WRITERS, build_sample_dataframe
from tests.tables import compute_file, describe_column, format_csv, generate_correlated_matrix, list_changes

FIXTURE_DIRECTORY = Path(__file__).parent / "saved"
MAX_CELL_COUNTS = {"embedded": 10**8, "referenced": 0}


@pytest.fixture
def disable_detection():
    """A function that makes each later call into the detection package fail the test."""
    directory = str(Path(pcadesk.io.detection.__file__).parent)
    for module in pkgutil.walk_packages(pcadesk.io.detection.__path__, "pcadesk.io.detection."):
        import_module(module.name)

    def reject_detection(frame, event, _):
        if event == "call" and frame.f_code.co_filename.startswith(directory):
            pytest.fail(f"detection ran: {frame.f_code.co_qualname}")

    yield lambda: sys.setprofile(reject_detection)
    sys.setprofile(None)


def open_project(path):
    state = open_analysis(Document(Source(str(path))))[0]
    state.require_analysis()
    return state


def save_project(state, path, storage):
    ProjectFile(path).write(state, WorkspaceState(), MAX_CELL_COUNTS[storage])
    return path


def test_disable_detection_fails_a_first_read(disable_detection):
    disable_detection()
    with pytest.raises(pytest.fail.Exception, match="detection ran"):
        compute_file(FIXTURE_DIRECTORY / "table.csv")


@pytest.mark.parametrize("storage", MAX_CELL_COUNTS)
def test_fixtures_of_format_3_open_without_detection(disable_detection, storage):
    disable_detection()
    state, expected = (
        open_project(FIXTURE_DIRECTORY / f"{storage}-3.pcadesk"),
        pd.read_csv(FIXTURE_DIRECTORY / "lab-scores.csv"),
    )
    assert_allclose(state.analysis.compute_scores([0, 1]), expected[["PC1", "PC2"]], atol=1e-10)
    assert_array_equal(state.analysis.preprocessed.excluded_mask, expected["excluded"])
    assert state.analysis.preprocessed.variable_names == ["pH", "Fe", "Zn", "Cu"]
    assert [column.name for column in state.table.annotations] == list(expected.columns[:-3])
    assert {"skipped-lines", "subtotals", "cell-units", "gap-code"} <= {
        diagnostic.code for diagnostic in state.diagnostics
    }
    assert state.projected_rows.table.row_count == 3


@pytest.mark.parametrize("storage", MAX_CELL_COUNTS)
@pytest.mark.parametrize("transpose", [False, True])
def test_new_project_opens_without_detection(write, rng, tmp_path, small_blocks, disable_detection, storage, transpose):
    cells = generate_correlated_matrix(rng, 200, 6).round(2).astype(object)
    cells[5, :3], cells[:150, 5] = ["<LOD", "lost", -999], np.nan
    header, *lines = format_csv(cells).splitlines()
    first, second = (
        write("\n".join(["Title", header, *lines[:120], "Total,1,2,3,4,5,6"])),
        write("\n".join([header, *lines[120:]]), "more.csv"),
    )
    source = assign(Document, source=Source(str(first), extra_paths=(str(second),)))
    saved = compute_file(
        first, source, assign(NameGroups, groups=(Group("a", "2-3"),)), exclude_rows="1", transpose=transpose
    )
    path = save_project(saved, tmp_path / "p.pcadesk", storage)
    disable_detection()
    state = open_project(path)
    assert [(column.name, column.role) for column in state.table.columns] == [
        (column.name, column.role) for column in saved.table.columns
    ]
    assert [diagnostic.text for diagnostic in state.diagnostics] == [
        diagnostic.text for diagnostic in saved.diagnostics
    ]
    assert_array_equal(state.analysis.compute_scores([0, 1]), saved.analysis.compute_scores([0, 1]))


@pytest.mark.parametrize("storage", MAX_CELL_COUNTS)
def test_workbook_with_mixed_columns_in_several_blocks_keeps_its_fingerprint(rng, tmp_path, monkeypatch, storage):
    """The reader returns null text for each cell that a mixed column stores as a number."""
    monkeypatch.setattr("pcadesk.io.readers.workbook._CELLS_PER_BLOCK", 1)
    frame = pd.DataFrame(generate_correlated_matrix(rng).round(2), columns=list("abcde"), dtype=object)
    frame.iloc[40, :3], frame.iloc[20:, 4] = ["lost", "<0.5", None], ["high", None] * 20
    frame.to_excel(source := tmp_path / "table.xlsx", index=False)
    saved = compute_file(source)
    state = open_project(save_project(saved, tmp_path / "p.pcadesk", storage))
    assert len(saved.parsed_table.numbers.row_slices) > 1
    assert state.parsed_table.numbers.row_slices == saved.parsed_table.numbers.row_slices
    assert compute_fingerprint(state.parsed_table) == compute_fingerprint(saved.parsed_table)
    assert list(map(describe_column, state.table.columns)) == list(map(describe_column, saved.table.columns))


@pytest.mark.parametrize("suffix", WRITERS)
def test_each_format_is_read_by_its_stored_plan(tmp_path, disable_detection, suffix):
    WRITERS[suffix](build_sample_dataframe(), source := tmp_path / f"table.{suffix}")
    path = save_project(compute_file(source), tmp_path / "p.pcadesk", "referenced")
    disable_detection()
    table = open_project(path).table
    assert_array_equal(
        table.select_matrix(table.variables).to_array(), build_sample_dataframe().select_dtypes("number")
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [("x2", "y2"), ("s7,", "t7,"), ("\ns9,", "\ns9,1"), ("\ns9,", "\ns8b,1,2,3,4,5\ns9,"), (",", ";")],
    ids=["heading", "label", "number", "row", "delimiter"],
)
def test_changed_referenced_table_is_rejected(write, rng, tmp_path, old, new):
    path = save_project(
        compute_file(write(text := format_csv(generate_correlated_matrix(rng)))), tmp_path / "p.pcadesk", "referenced"
    )
    write(text.replace(old, new))
    with pytest.raises(InputError, match="has changed"):
        open_project(path)


def test_touched_file_is_compared_without_detection(write, rng, tmp_path, disable_detection):
    source = write(format_csv(generate_correlated_matrix(rng)))
    state = open_project(save_project(compute_file(source), tmp_path / "p.pcadesk", "embedded"))
    os.utime(source, (1, 1))
    disable_detection()
    assert find_changed_sources(state) == []


def test_fingerprint_depends_on_every_cell_and_not_on_the_blocks(write, rng):
    parsed_table = compute_file(write(format_csv(rng.integers(-5, 6, (40, 3)).astype(float)))).parsed_table
    values = parsed_table.numbers.to_array()

    def compute_array_fingerprint(array, block_count=1):
        return compute_fingerprint(replace(parsed_table, numbers=ChunkedMatrix(np.array_split(array, block_count))))

    assert (
        compute_array_fingerprint(values, 7) == compute_array_fingerprint(values) == compute_fingerprint(parsed_table)
    )
    variants = [values]
    for row in range(39):  # two rows are swapped, or two cells change sign
        variants.append(values[[*range(row), row + 1, row, *range(row + 2, 40)]])
        variants.append(values * np.where(np.isin(np.arange(40), [row, row + 1]), -1, 1)[:, None])
    distinct = {np.nan_to_num(variant).tobytes(): variant for variant in variants}
    assert len(set(map(compute_array_fingerprint, distinct.values()))) == len(distinct)


def test_reload_keeps_the_stored_roles_of_new_rows_without_a_file(write, rng, tmp_path):
    new_path = write(format_csv(generate_correlated_matrix(rng, 5)), "new.csv")
    saved = compute_file(
        write(format_csv(generate_correlated_matrix(rng))), assign(Document, new_rows=Source(str(new_path)))
    )
    path = save_project(saved, tmp_path / "p.pcadesk", "embedded")
    new_path.unlink()
    state = open_analysis(Document(Source(str(path))), reload=True)[0]
    assert state.role_plans[NEW_ROWS_INPUT].plan is state.stored_role_plans[NEW_ROWS_INPUT].plan


def test_model_and_project_store_the_same_fingerprint(write, rng, tmp_path):
    assert (
        pcadesk.cli.main(
            [
                "run",
                str(write(format_csv(generate_correlated_matrix(rng)))),
                "--out",
                str(tmp_path / "out"),
                "--write",
                "project",
            ]
        )
        == 0
    )
    with zipfile.ZipFile(tmp_path / "out/analysis.pcadesk") as archive:
        fingerprint = json.loads(archive.read("project.json"))["tables"]["table"]["fingerprint"]
    assert json.loads((tmp_path / "out/model.json").read_bytes())["fingerprint"] == fingerprint


def test_saved_exclusion_follows_its_row_after_a_line_is_skipped(write, rng, tmp_path):
    first = compute_file(write(format_csv(generate_correlated_matrix(rng))), exclude_rows="10")
    second = compute_edit(first.document.apply(*list_changes(skip_line=(3,))), first)
    assert second.document.settings.preprocessing.exclude_rows == "10"
    state = open_project(save_project(second, tmp_path / "p.pcadesk", "referenced"))
    assert state.table.get_row_names(np.flatnonzero(state.analysis.preprocessed.excluded_mask)) == ["s10"]


@pytest.mark.parametrize(
    "name", (RELEASED_RESULTS := json.loads((FIXTURE_DIRECTORY / "released/expected.json").read_bytes()))
)
def test_referenced_table_of_format_1_or_2_is_read_as_its_release_read_it(tmp_path, name):
    """The releases wrote these projects and `expected.json`. Each table triggers a rule in which they differ."""
    migrated = open_project(FIXTURE_DIRECTORY / "released" / name)
    for state in (migrated, open_project(save_project(migrated, tmp_path / "p.pcadesk", "referenced"))):
        assert state.table.row_count == RELEASED_RESULTS[name]["rows"]
        assert state.analysis.preprocessed.variable_names == RELEASED_RESULTS[name]["variables"]
        assert [column.name for column in state.table.annotations] == RELEASED_RESULTS[name]["annotations"]
        assert_allclose(state.analysis.eigenvalues, RELEASED_RESULTS[name]["eigenvalues"], atol=1e-9)


def test_kernel_model_of_format_3_applies_its_codings_and_steps(tmp_path):
    assert (
        pcadesk.cli.main(
            [
                "apply",
                str(FIXTURE_DIRECTORY / "kernel-3.json"),
                str(FIXTURE_DIRECTORY / "lab.csv"),
                "--out",
                str(tmp_path),
            ]
        )
        == 0
    )
    actual, expected = pd.read_csv(tmp_path / "scores.csv"), pd.read_csv(FIXTURE_DIRECTORY / "kernel-scores.csv")
    assert_allclose(actual[["PC1", "PC2"]], expected[["PC1", "PC2"]], atol=1e-8)
