import errno
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pcadesk.cli import main
from pcadesk.core.edits import assign
from pcadesk.core.messages import InputError
from pcadesk.core.operations.name_groups import Group, NameGroups
from pcadesk.export.project_file import ProjectFile
from pcadesk.export.run_results import write_results
from pcadesk.io.source import Source
from pcadesk.io.system import open_shared
from pcadesk.model.document import Document
from pcadesk.model.pipeline import compute_document
from pcadesk.model.workspace import WorkspaceState
from pcadesk.persistence import project
from pcadesk.persistence.opening import open_with_default_display
from pcadesk.persistence.paths import resolve_source
from pcadesk.plots.settings.display import DisplaySettings, StyleKey
from tests.tables import (
    compute_file,
    compute_reference_pca,
    format_csv,
    generate_correlated_matrix,
    join_diagnostic_texts,
)

FIXTURE_DIRECTORY = Path(__file__).parent / "saved"


def write_project(state, workspace_state, path, max_embedded_cell_count=project.MAX_EMBEDDED_CELL_COUNT):
    return ProjectFile(path).write(state, workspace_state, max_embedded_cell_count)


def open_project(path):
    return open_with_default_display(Document(Source(str(path))))


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.mark.parametrize(
    ("shape", "transpose"), [((300, 5), False), ((30, 600), False), ((300, 8), True), ((22, 2001), False)]
)
def test_embedded_project_restores_its_state_without_the_source_files(
    small_blocks, write, rng, tmp_path, shape, transpose
):
    cells = generate_correlated_matrix(rng, *shape).round(3).astype(object)
    cells[20, :3] = ["<LOD", "lost", np.nan]
    files = [
        write("Title\n" + format_csv(cells, code=[f"{row:03}" for row in range(shape[0])])),
        write("n,dose\ns1,1\ns2,4\nx1,5\n", "more.csv"),
    ]
    state = compute_file(
        files[0],
        assign(NameGroups, groups=(Group("mine", "1,5"),)),
        assign(DisplaySettings, colour=StyleKey("dose"), names={"x1": "first"}),
        assign(Document, new_rows=Source(str(files[0]))),
        annotations=str(files[1]),
        transpose=transpose,
        components="2",
        exclude_rows="2-3",
        flip=(1,),
    )
    workspace_state = WorkspaceState(2, {"scores": "3d"}, {"scores": (0, 1, 2, 3)})
    write_results(state, tmp_path / "first", ["distances"])
    write_project(state, workspace_state, path := tmp_path / "p.pcadesk")
    for file in files:
        file.unlink()
    reopened, reopened_workspace = open_project(path)
    assert reopened.document == state.document
    assert reopened_workspace == workspace_state
    assert join_diagnostic_texts(reopened.diagnostics) == join_diagnostic_texts(state.diagnostics)
    assert main(["run", str(path), "--out", str(tmp_path / "second"), "--write", "distances"]) == 0
    assert read_files(tmp_path / "second") == read_files(tmp_path / "first")


def test_large_table_is_referenced_and_verified_on_opening(write, rng, tmp_path):
    source, path = write(format_csv(generate_correlated_matrix(rng))), tmp_path / "saved" / "p.pcadesk"
    diagnostics = write_project(compute_file(source), WorkspaceState(), path, max_embedded_cell_count=10)
    assert [diagnostic.code for diagnostic in diagnostics] == ["not-embedded"]
    assert open_project(path)[0].table.row_count == 60
    moved_path = source.rename(tmp_path / "elsewhere.csv")
    with pytest.raises(InputError, match="moved or deleted"):
        open_project(path)
    sibling_path = moved_path.rename(path.with_name("table.csv"))
    assert open_project(path)[0].document.source.path == str(sibling_path)
    sibling_path.write_text(format_csv(generate_correlated_matrix(rng)))
    with pytest.raises(InputError, match="has changed"):
        open_project(path)


def test_table_whose_file_changed_since_it_was_read_is_embedded(write, rng, tmp_path):
    state = compute_file(write(format_csv(generate_correlated_matrix(rng))))
    write("gone")
    assert write_project(state, WorkspaceState(), tmp_path / "p.pcadesk", max_embedded_cell_count=10) == []
    assert open_project(tmp_path / "p.pcadesk")[0].table.row_count == 60


def test_embedded_tables_stay_distinct_if_their_paths_resolve_to_one_file(write, rng, tmp_path):
    (tmp_path / "later").mkdir()
    new_path = write(format_csv(generate_correlated_matrix(rng, 5)), "later/table.csv")
    state = compute_file(
        write(format_csv(generate_correlated_matrix(rng))), assign(Document, new_rows=Source(str(new_path)))
    )
    new_path.unlink()
    reopened, path = state, tmp_path / "p.pcadesk"
    for _ in range(2):  # the project is saved again with its resolved paths
        write_project(reopened, WorkspaceState(), path)
        reopened = open_project(path)[0]
        assert reopened.table.row_count == 60
        assert_allclose(reopened.projected_rows.compute_scores(), state.projected_rows.compute_scores())


def test_unreadable_referenced_table_is_not_reported_as_changed(write, rng, tmp_path, monkeypatch):
    source, path = write(format_csv(generate_correlated_matrix(rng))), tmp_path / "p.pcadesk"
    write_project(compute_file(source), WorkspaceState(), path, max_embedded_cell_count=10)

    def open_unless_locked(file_path):
        if Path(file_path) == source:
            raise PermissionError(errno.EACCES, "Permission denied")
        return open_shared(file_path)

    monkeypatch.setattr("pcadesk.io.source.open_shared", open_unless_locked)
    with pytest.raises(InputError, match=r"Cannot open.*Permission denied"):
        open_project(path)


def test_path_on_another_network_share_is_reduced_to_its_file_name(tmp_path):
    assert resolve_source(Source(r"\\server\share\table.csv"), tmp_path).path == str(tmp_path / "table.csv")


@pytest.mark.parametrize("saved_directory", ["Q:\\Users\\Données\\", "/Users/Données/", "..\\Données\\"])
@pytest.mark.parametrize(("max_cell_count", "has_sibling"), [(10, True), (10_000, True), (10_000, False)])
def test_project_from_another_system_opens(write, rng, tmp_path, saved_directory, max_cell_count, has_sibling):
    source, path = write(format_csv(generate_correlated_matrix(rng))), tmp_path / "p.pcadesk"
    write_project(state := compute_file(source), WorkspaceState(), path, max_cell_count)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    saved_path = json.dumps(f"{saved_directory}table.csv").encode()
    members["project.json"], count = re.subn(rb'"[^"]*table\.csv"', lambda _: saved_path, members["project.json"])
    assert count
    with zipfile.ZipFile(path, "w") as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    if not has_sibling:
        source.unlink()
    reopened = open_project(path)[0]
    assert_allclose(reopened.analysis.compute_scores([0, 1]), state.analysis.compute_scores([0, 1]))
    assert reopened.document.source.name == "table.csv"


def test_newer_format_is_rejected_with_its_version_in_the_message(write, tmp_path, capsys):
    header = {"version": 99, "written_by": "9.1", "unheard_of": 1}
    with zipfile.ZipFile(tmp_path / "p.pcadesk", "w") as archive:
        archive.writestr("project.json", json.dumps(header | {"format": "pcadesk-project"}))
    assert main(["run", str(tmp_path / "p.pcadesk"), "--out", str(tmp_path)]) == 1
    assert (
        main(["apply", str(write(json.dumps(header | {"format": "pcadesk-model"}))), "any.csv", "--out", str(tmp_path)])
        == 1
    )
    assert capsys.readouterr().err.count("format 99, from the newer PCA Desk “9.1”") == 2


@pytest.mark.parametrize("version", [1, 2])
def test_legacy_project_restores_scores_annotations_and_workspace(version):
    state, workspace_state = open_project(FIXTURE_DIRECTORY / f"project-{version}.pcadesk")
    assert_allclose(
        state.analysis.compute_scores([0, 1]), pd.read_csv(FIXTURE_DIRECTORY / "scores.csv")[["PC1", "PC2"]], atol=1e-6
    )
    assert [column.name for column in state.table.annotations] == ["sample", "dose", "My groups"]
    assert state.projected_rows.table.row_count == 12
    assert state.document.display.colour == StyleKey("dose")
    assert workspace_state.tab_index == 1


@pytest.mark.parametrize("version", [1, 2, 3])
def test_model_of_each_format_gives_the_recorded_scores(tmp_path, version):
    assert (
        main(
            [
                "apply",
                str(FIXTURE_DIRECTORY / f"model-{version}.json"),
                str(FIXTURE_DIRECTORY / "table.csv"),
                "--out",
                str(tmp_path),
            ]
        )
        == 0
    )
    assert_allclose(
        *(pd.read_csv(directory / "scores.csv")[["PC1", "PC2"]] for directory in (tmp_path, FIXTURE_DIRECTORY)),
        atol=1e-10,
    )


def test_embedded_project_of_format_1_keeps_its_variables(write, tmp_path):
    state, workspace_state = open_project(FIXTURE_DIRECTORY / "selenium-1.pcadesk")
    write_project(state, workspace_state, path := tmp_path / "resaved.pcadesk")
    assert (
        state.analysis.preprocessed.variable_names
        == open_project(path)[0].analysis.preprocessed.variable_names
        == ["Fe", "Se", "Se Error"]
    )
    assert compute_file(write("Fe,Se,Se Error\n3,1,0.1\n2,4,0.3\n5,2,0.2\n")).analysis.preprocessed.variable_names == [
        "Fe",
        "Se",
    ]


def test_referenced_project_of_format_1_keeps_its_fit(tmp_path):
    """The table has a missing-value code, replicate numbers, a unit and a subtotal, which detection now handles."""
    table = pd.read_csv(FIXTURE_DIRECTORY / "referred.csv")
    expected = compute_reference_pca(table.drop(index=8)[["Replicate", "pH", "Fe", "Zn"]].to_numpy(float))[0]
    state, workspace_state = open_project(FIXTURE_DIRECTORY / "referred-1.pcadesk")
    write_project(state, workspace_state, path := tmp_path / "resaved.pcadesk", max_embedded_cell_count=10)
    for opened_state in (state, open_project(path)[0]):
        assert_allclose(opened_state.analysis.eigenvalues, expected)
    assert compute_file(FIXTURE_DIRECTORY / "referred.csv").analysis.preprocessed.variable_names == [
        "pH",
        "Fe",
        "Zn",
        "Cu",
    ]


def test_robust_project_of_version_0_2_keeps_its_fit_and_offers_the_current_method(tmp_path):
    state, workspace_state = open_project(FIXTURE_DIRECTORY / "robust-2.pcadesk")
    write_project(state, workspace_state, path := tmp_path / "resaved.pcadesk")
    for opened_state in (state, open_project(path)[0]):
        assert np.flatnonzero(~opened_state.analysis.preprocessed.fitted_mask).tolist() == [0, 4, 10]
        assert_allclose(opened_state.analysis.eigenvalues[:2], [2.843763740395785, 1.6925510224005451])
    edit = next(diagnostic.edit for diagnostic in state.diagnostics if diagnostic.code == "strict-robust")
    assert compute_document(state.document.apply(*edit.changes), state).analysis.preprocessed.fitted_mask.all()
