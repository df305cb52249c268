"""Directories of spectra through the whole pipeline: order, axes, projects, Reload and new batches."""

import numpy as np
import pandas as pd
import pytest
import xlwt
from numpy.testing import assert_allclose, assert_array_equal

import pcadesk
from pcadesk.cli import main
from pcadesk.core.edits import assign
from pcadesk.core.messages import InputError
from pcadesk.export.project_file import ProjectFile
from pcadesk.io.grid import FileFormat, SpectraFormat
from pcadesk.io.readers.spectra.grid import open_spectra
from pcadesk.io.source import Source
from pcadesk.model.command import format_run_command
from pcadesk.model.document import Document
from pcadesk.model.pipeline import compute_document
from pcadesk.model.sources import find_changed_sources
from pcadesk.model.workspace import WorkspaceState
from pcadesk.persistence.opening import open_analysis
from tests.spectrum_files import POSITIONS, format_columns, format_jcamp, generate_spectra, write_directory, write_scans
from tests.tables import (
    align_signs,
    build_document,
    compute_file,
    compute_reference_pca,
    format_csv,
    get_variable_matrix,
    join_diagnostic_texts,
    list_changes,
    read_checked_table,
)

OPTIONS = {"scale": "none", "components": 2}
ARGUMENTS = ["--scale", "none", "--components", "2"]


@pytest.fixture
def spectra(rng):
    return generate_spectra(rng, 11)


@pytest.fixture
def scans(tmp_path, spectra):
    return write_scans(tmp_path / "scans", spectra, heading="Wavenumber\tAbsorbance\n")


def run_command(*arguments):
    return main(list(map(str, arguments)))


def format_matrix(values):
    return pd.DataFrame(values).to_csv(header=False, index=False)


def test_a_directory_and_its_files_give_rows_in_natural_order(scans, spectra):
    expected = compute_reference_pca(spectra, scale=False)[2][:, :2]
    for data in (scans, sorted(scans.iterdir())):
        results = pcadesk.analyse(data, **OPTIONS)
        assert list(results.scores.index) == [f"scan{number}" for number in range(1, 12)]
        assert_allclose(align_signs(results.scores.to_numpy(), expected), expected, atol=1e-12)
        assert "11 spectra of 80 points from 1200 to 1002.5 cm⁻¹, read from 11 files" in results.methods


def write_xls(frame, path):
    sheet = (book := xlwt.Workbook()).add_sheet("Scan")
    for (row, column), cell in np.ndenumerate(np.array([frame.columns, *frame.to_numpy()], object)):
        sheet.write(row, column, cell)
    book.save(path)


TABLE_WRITERS = {
    "csv": lambda frame, path: frame.assign(Status="OK").to_csv(path),
    "xlsx": pd.DataFrame.to_excel,
    "ods": pd.DataFrame.to_excel,
    "xls": write_xls,
    "parquet": lambda frame, path: frame.to_parquet(path, row_group_size=30),
    "feather": lambda frame, path: frame.to_feather(path, chunksize=30),
    "dta": pd.DataFrame.to_stata,
    "npy": lambda frame, path: np.save(path, frame.to_numpy()),
}


def test_spectra_in_large_binary_files_are_not_stacked(tmp_path, spectra):
    for number, values in enumerate(spectra[:3]):
        frame = pd.DataFrame({"nm": POSITIONS, "A": values})
        frame.attrs["padding"] = "x" * (1 << 20)
        frame.to_parquet(path := tmp_path / f"s{number}.parquet")
        assert path.stat().st_size > 2 << 20
    assert_array_equal(get_variable_matrix(read_checked_table(tmp_path)), spectra[:3])


@pytest.mark.parametrize("suffix", TABLE_WRITERS)
def test_spectra_in_any_format_of_table_are_fitted_and_projected(tmp_path, spectra, suffix):
    (directory := tmp_path / "scans").mkdir()
    for number, values in enumerate(spectra[:4]):
        TABLE_WRITERS[suffix](pd.DataFrame({"nm": POSITIONS, "A": values}), directory / f"s{number}.{suffix}")
    assert_array_equal(get_variable_matrix(read_checked_table(directory)), spectra[:4])
    results = pcadesk.analyse(directory, **OPTIONS)
    pd.testing.assert_frame_equal(results.project(directory), results.scores)
    assert_allclose(results.project(directory / f"s1.{suffix}"), results.scores[1:2])


def test_an_earlier_plan_still_skips_a_workbook(scans, spectra):
    pd.DataFrame({"x": POSITIONS, "A": spectra[0]}).to_excel(scans / "extra.xlsx")
    file_format = FileFormat("spectra", spectra=SpectraFormat(skips_unreadable=True))
    assert open_spectra(Source(str(scans)), file_format).file_count == 11
    assert read_checked_table(scans).row_count == 12


def test_numeric_stems_are_labels(tmp_path, spectra):
    contents = {f"{name}.txt": format_columns(POSITIONS, spectra[0]) for name in ("007", "1.5", "NA", "mean")}
    table = read_checked_table(write_directory(tmp_path, contents))
    assert table.get_text(table.label).to_pylist() == ["1.5", "007", "mean", "NA"]
    assert len(table.variables) == len(POSITIONS)


def test_sidecars_and_outputs_are_not_data(scans):
    names = ".DS_Store", "._scan1.txt", "Thumbs.db", "README.txt", "plot.png", "scans-scores-none-r.csv", "old/a.txt"
    write_directory(scans, dict.fromkeys(names, "no spectrum"))
    for _ in range(2):
        assert run_command("run", scans, "--out", scans, "--write", "project", "--write", "workbook") == 0
        assert len(pd.read_csv(scans / "scores.csv")) == 11


def test_subdirectories_become_groups(tmp_path, spectra):
    for name in ("olive", "rape"):
        write_scans(tmp_path / name, spectra[:2])
    annotations = pcadesk.analyse(tmp_path, skip_file="rape/scan1.txt", scale="none").annotations
    assert annotations["Folder"].to_dict() == {"olive/scan1": "olive", "olive/scan2": "olive", "rape/scan2": "rape"}


def test_a_directory_of_tables_opens_as_its_parts(tmp_path, rng):
    values = rng.normal(size=(3, 20, 4))
    contents = {f"part-{number}.csv": format_csv(part) for number, part in zip((1, 2, 10), values, strict=True)}
    write_directory(tmp_path, contents | {"_SUCCESS": "", "x.csv": "a,b\n1,2\n"})
    with pytest.raises(InputError, match=r"x\.csv") as caught:
        read_checked_table(tmp_path)
    table = read_checked_table(tmp_path, *caught.value.edits[0].changes)
    assert_allclose(get_variable_matrix(table), values.reshape(60, 4))


def test_no_spectra_reads_the_files_as_parts(scans):
    note = next(item for item in read_checked_table(scans).diagnostics if item.code == "spectra")
    assert note.is_announced
    assert read_checked_table(scans, *note.edit.changes).row_count == 11 * 80


def test_an_empty_directory_and_a_single_spectrum_are_refused(tmp_path, write, spectra):
    with pytest.raises(InputError, match="has no files of data"):
        read_checked_table(tmp_path)
    with pytest.raises(InputError, match="only one spectrum"):
        read_checked_table(write(format_jcamp(POSITIONS, spectra[0])))


def test_differing_axes_are_interpolated_onto_the_first(tmp_path):
    """The values are linear in the position, so the interpolation is exact."""
    axes = POSITIONS, POSITIONS[::-1] + 1, np.arange(900.0, 1198, 7)
    contents = {f"{slope}.txt": format_columns(axis, slope * axis) for slope, axis in enumerate(axes, 1)}
    table = read_checked_table(write_directory(tmp_path, contents))
    assert_allclose(get_variable_matrix(table), np.outer([1, 2, 3], POSITIONS[3:-1]))
    assert "2 spectra were interpolated linearly onto the 76 points of “1”" in join_diagnostic_texts(table.diagnostics)
    assert "interpolated linearly" in pcadesk.analyse(tmp_path).methods


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (format_columns(POSITIONS[:30], POSITIONS[:30]), "common-range"),
        (format_jcamp(POSITIONS, POSITIONS, y_unit="TRANSMITTANCE"), "mixed-quantities"),
    ],
    ids=["truncated", "transmittance"],
)
def test_a_file_that_distorts_the_table_is_pointed_out(scans, spectra, content, code):
    write_directory(scans, {"scan5b.txt": content})
    note = next(item for item in read_checked_table(scans).diagnostics if item.code == code)
    assert note.is_prominent
    assert "“scan5b.txt”" in note.text
    assert_array_equal(get_variable_matrix(read_checked_table(scans, *note.edit.changes)), spectra)


def test_a_file_that_ends_in_empty_bytes_is_incomplete(scans):
    (scans / "scan5b.txt").write_bytes((scans / "scan5.txt").read_bytes()[:400] + bytes(200))
    assert "“scan5b.txt” is incomplete" in str(compute_file(scans).error)


@pytest.mark.parametrize("max_embedded_cell_count", [0, 10**6])
def test_a_project_keeps_the_directory(scans, spectra, tmp_path, max_embedded_cell_count):
    state = compute_file(scans, skip_file=("scan1?.txt",), exclude_rows="3")
    assert f" {scans} --out" in format_run_command(state.document)
    ProjectFile(path := tmp_path / "p.pcadesk").write(state, WorkspaceState(), max_embedded_cell_count)
    reopened = open_analysis(build_document(path))[0]
    assert reopened.document == state.document
    assert reopened.table.variable_axis_title == "Wavenumber (cm⁻¹)"
    assert_array_equal(get_variable_matrix(reopened.table), spectra[:9])
    assert not find_changed_sources(reopened)
    write_scans(scans, spectra[:1], stem="new")
    assert find_changed_sources(reopened)
    if max_embedded_cell_count:
        table = (reloaded := open_analysis(build_document(path), reload=True)[0]).table
        assert table.row_count == 10
        assert table.get_row_names(np.flatnonzero(reloaded.analysis.preprocessed.excluded_mask)) == ["scan3"]


def test_a_renamed_file_is_a_change(scans):
    state = compute_file(scans)
    (scans / "scan11.txt").rename(scans / "scan12.txt")
    assert find_changed_sources(state)


def test_a_batch_is_interpolated_onto_the_model(scans, spectra, tmp_path, capsys):
    fine_axis = np.arange(990, 1210, 0.5)[1:]
    batch = write_scans(
        tmp_path / "new", [np.interp(fine_axis, POSITIONS[::-1], row[::-1]) for row in spectra[:3]], fine_axis
    )
    line = np.linspace(990, 1210, 31)
    write_scans(batch, [line / 1000], line, stem="tilt")
    vectors = compute_reference_pca(spectra, scale=False)[1][:, :2]
    expected = (np.vstack([spectra[:3], POSITIONS / 1000]) - spectra.mean(axis=0)) @ vectors
    results = pcadesk.analyse(scans, **OPTIONS)
    assert_allclose(results.project(batch), expected, atol=1e-12)
    assert_allclose(results.project(batch / "tilt1.txt"), expected[3:], atol=1e-12)

    assert run_command("run", scans, "--out", tmp_path / "fit", *ARGUMENTS) == 0
    write_scans(batch, [spectra[0, 4:]], POSITIONS[4:], stem="short")
    write_scans(batch, spectra[:1], heading="nm\tA\n", stem="visible")
    command = "apply", tmp_path / "fit/model.json", batch, "--out", tmp_path / "out"
    assert run_command(*command) == 1
    message = capsys.readouterr().err
    assert "“short1.txt” covers 1002.5 to 1190, but the model needs 1002.5 to 1200" in message
    assert "“visible1.txt” has its axis in nm" in message
    assert run_command(*command, "--skip-unreadable") == 0
    assert "1 spectrum was interpolated" in capsys.readouterr().err
    assert_allclose(pd.read_csv(tmp_path / "out/scores.csv")[["PC1", "PC2"]], expected, atol=1e-12)


def test_new_rows_may_be_the_parts_of_a_table(write, tmp_path, rng):
    values = rng.normal(size=(20, 4))
    results = pcadesk.analyse(write(format_csv(values)))
    batch = write_directory(tmp_path / "new", {"1.csv": format_csv(values[:9]), "2.csv": format_csv(values[9:])})
    assert_allclose(results.project(batch), results.scores)


def test_a_table_without_a_header_gets_an_axis(write, spectra, scans, tmp_path):
    path = write(format_matrix(np.c_[np.arange(11) % 3, spectra]))
    options = {"axis": (1200, -2.5, "cm-1"), "axis_columns": "2-81", "ignore": "V1"}
    results = pcadesk.analyse(path, **options, **OPTIONS)
    assert list(results.loadings.index[[0, -1]]) == ["1200", "1002.5"]
    assert "positions from 1200 cm-1 in steps of -2.5" in results.methods
    assert not any("V1, V2" in note for note in results.notes)
    assert_allclose(results.project(scans), results.scores, atol=1e-12)

    flags = "--axis", "1200,-2.5,cm-1", "--axis-columns", "2-81", "--ignore", "V1"
    assert run_command("run", path, "--out", tmp_path / "fit", *flags, *ARGUMENTS) == 0
    assert run_command("apply", tmp_path / "fit/model.json", path, "--out", tmp_path / "out") == 0
    assert_allclose(pd.read_csv(tmp_path / "out/scores.csv")[["PC1", "PC2"]], results.scores, atol=1e-12)


def test_columns_without_an_axis_get_one(write, spectra):
    table = read_checked_table(write(format_matrix(spectra.T)), spectra=True, axis="400,0.1,nm")
    assert_array_equal(get_variable_matrix(table), spectra)
    assert [column.name for column in table.variables[:4]] == ["400", "400.1", "400.2", "400.3"]
    assert table.variable_axis_title == "Wavelength (nm)"


@pytest.mark.parametrize(
    ("axis", "pattern"),
    [("400", "cannot be"), ("400,0", "cannot be"), ("400,5,2,nm", "cannot be"), ("nan,1", "cannot be"), ("1,2", "own")],
)
def test_an_invalid_axis_is_refused(scans, axis, pattern):
    with pytest.raises(InputError, match=pattern):
        pcadesk.analyse(scans, axis=axis)


def test_a_cluster_refuses_spectra(scans, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("pcadesk.cluster.run.run_on_cluster", lambda *_: pytest.fail("the cluster was used"))
    assert run_command("run", scans, "--out", tmp_path / "out", "--scheduler", "unused") == 1
    assert "--scheduler cannot run files of spectra" in capsys.readouterr().err


def test_a_projected_batch_follows_the_points_of_the_fit(scans):
    """The batch is first read onto fewer points than the second fit needs."""
    first = compute_file(scans, assign(Document, new_rows=Source(str(scans))), ignore=("1200",))
    second = compute_document(first.document.apply(*list_changes(ignore=())), first)
    assert second.error is None
    assert second.projected_rows.table.row_count == 11
