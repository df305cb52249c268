import errno
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import CancelledError
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pcadesk.cli import main
from pcadesk.core.data.storage import memory_budget
from pcadesk.core.parallel import use_progress_callback
from pcadesk.export.run_results import OUTPUTS, write_results
from pcadesk.model import command
from pcadesk.model.command import format_run_command
from tests.tables import (
    build_labelled_dataframe,
    compute_file,
    compute_reference_pca,
    format_csv,
    generate_correlated_matrix,
    read_csv_columns,
)


class CommandResult(NamedTuple):
    status: int
    stderr: str


@pytest.fixture
def run_cli(tmp_path, capsys, monkeypatch):
    """A function that runs the command line in `tmp_path`, and returns the exit status and the standard error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(memory_budget, "limit", None)

    def run_command(*arguments):
        return CommandResult(main(list(map(str, arguments))), capsys.readouterr().err)

    return run_command


@pytest.fixture
def values(rng):
    return generate_correlated_matrix(rng)


@pytest.fixture
def table_path(write, values):
    return write(format_csv(values, kind=list("abc") * 20))


def read_files(directory):
    """Return the bytes of each file in `directory`, keyed by file name."""
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_run_writes_the_default_files(run_cli, table_path, values, tmp_path):
    status, stderr = run_cli("run", table_path, "--out", "out", "--components", "2")
    assert status == 0
    assert stderr == ""
    output_directory = tmp_path / "out"
    eigenvalues, vectors, scores = compute_reference_pca(values)
    assert set(read_files(output_directory)) == {
        "scores.csv",
        "eigenvectors.csv",
        "loadings.csv",
        "variance.csv",
        "summary.json",
        "model.json",
    }
    written_scores = pd.read_csv(output_directory / "scores.csv")
    summary = json.loads((output_directory / "summary.json").read_text("utf-8"))
    assert list(written_scores) == ["sample", "kind", "PC1", "PC2"]
    assert_allclose(written_scores[["PC1", "PC2"]], scores[:, :2], atol=1e-13)
    assert_allclose(
        pd.read_csv(output_directory / "loadings.csv", index_col="variable"), (vectors * np.sqrt(eigenvalues))[:, :2]
    )
    assert pd.read_csv(output_directory / "variance.csv").kept.tolist() == [True, True, False, False, False]
    assert summary["rows_used"] == 60
    assert summary["annotations"] == ["sample", "kind"]
    assert summary["settings"]["match"] == "prcomp"
    assert_allclose(summary["eigenvalues"], eigenvalues)


def test_run_imports_no_slow_library(table_path, tmp_path):
    code = (
        "import sys; from pcadesk.cli import main; main(sys.argv[1:]); print({'pandas', 'PySide6', 'scipy', "
        "'matplotlib', 'pcadesk.plots.drawing.spec', 'pcadesk.model.results.insights', "
        "'pcadesk.core.statistics.group_tests.permutation'} & set(sys.modules))"
    )
    process = subprocess.run(
        [sys.executable, "-c", code, "run", table_path, "--out", tmp_path / "out"], capture_output=True, text=True
    )
    assert process.stdout.splitlines()[-1] == "set()"


@pytest.mark.parametrize(
    ("arguments", "expected_pattern"),
    [
        (["absent.csv"], "not found"),
        (["table.csv", "--scale", "big"], "standard, none"),
        (["table.csv", "--frobnicate"], "--frobnicate"),
        (["table.csv", "--write", "poem"], "figures"),
        (["table.csv", "--method", "kernel", "--write", "distances"], "no meaning"),
        (["table.csv", "--method", "kernel", "--memory", "1KB"], "Kernel PCA.*--memory"),
        (["unclear.csv"], "--decimal comma"),
    ],
)
def test_input_error_prints_one_line_and_writes_nothing(
    run_cli, table_path, write, tmp_path, arguments, expected_pattern
):
    write("a;b\n1,286;2\n3,100;5\n", "unclear.csv")
    status, message = run_cli("run", *arguments, "--out", "new/out")
    assert status == 1
    assert message.count("\n") == 1
    assert not (tmp_path / "new").exists()
    assert re.search(expected_pattern, message)


def test_wildcards_are_expanded_without_a_shell(run_cli, write, values, tmp_path):
    header, *lines = format_csv(values).splitlines(keepends=True)
    for name, part in (("[a] 2.csv", lines[25:]), ("[a] 1.csv", lines[:25]), ("a 3.csv", lines[:5])):
        write("".join([header, *part]), name)
    assert run_cli("run", "[a] *.csv", "--out", "out").status == 0
    assert list(pd.read_csv(tmp_path / "out/scores.csv").iloc[:, 0]) == [line.split(",")[0] for line in lines]
    assert "“b?.csv” was not found" in run_cli("run", "b?.csv", "--out", "out")[1]


def test_redirected_output_is_utf8_under_a_legacy_code_page(table_path, tmp_path):
    arguments = [sys.executable, "-m", "pcadesk", "run", table_path, "--out", tmp_path / "out"]
    output = subprocess.check_output(arguments, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "(n − 1)" in output.decode()


def test_run_finishes_after_its_reader_closes_the_pipe(table_path, tmp_path):
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    arguments = [sys.executable, "-m", "pcadesk", "run", table_path, "--out", tmp_path / "out", "--exclude-rows", "1"]
    with os.fdopen(write_descriptor, "wb") as pipe:
        assert subprocess.run(arguments, stdout=pipe, stderr=pipe).returncode == 0
    assert (tmp_path / "out/scores.csv").exists()


def test_source_file_is_not_overwritten(run_cli, write, values, tmp_path):
    original_contents = write(format_csv(values), "loadings.csv").read_bytes()
    assert "not overwritten" in run_cli("run", "loadings.csv", "--out", ".").stderr
    assert read_files(tmp_path) == {"loadings.csv": original_contents}


@pytest.mark.parametrize(
    ("error_number", "expected_text"),
    [(errno.ENOSPC, "disk is full"), (errno.EROFS, "read-only"), (errno.EACCES, "permission denied")],
)
def test_failed_write_preserves_earlier_results(
    run_cli, table_path, tmp_path, monkeypatch, error_number, expected_text
):
    def raise_os_error(*_):
        raise OSError(error_number, {errno.EROFS: "Read-only file system"}.get(error_number, "Permission denied"))

    run_cli("run", table_path, "--out", "out")
    original_contents = read_files(tmp_path / "out")
    monkeypatch.setattr("pathlib.Path.write_bytes", raise_os_error)
    assert expected_text in run_cli("run", table_path, "--out", "out", "--scale", "none").stderr
    assert read_files(tmp_path / "out") == original_contents


def test_cancelled_export_preserves_earlier_results(run_cli, table_path, tmp_path):
    def cancel_when_drawing(progress_message, _):
        if progress_message == "Drawing":
            raise CancelledError

    run_cli("run", table_path, "--out", "out")
    original_contents = read_files(tmp_path / "out")
    with pytest.raises(CancelledError), use_progress_callback(cancel_when_drawing):
        write_results(compute_file(table_path, scale="none"), tmp_path / "out", ["figures"])
    assert read_files(tmp_path / "out") == original_contents


def test_arguments_are_quoted_for_windows():
    quoted_arguments = [command._quote_for_windows(text) for text in (r"C:\a.csv", "a&b c", "$(calc) it's")]
    assert quoted_arguments == [r"C:\a.csv", '"a&b c"', "'$(calc) it''s'"]


def test_slow_command_prints_progress(run_cli, table_path, monkeypatch):
    monkeypatch.setattr("pcadesk.cli.terminal._PROGRESS_DELAY_SECONDS", 0)
    assert "Reading…\n" in run_cli("run", table_path, "--out", "out").stderr


def test_spilling_to_disk_gives_identical_files(run_cli, small_blocks, write, rng, tmp_path):
    values = generate_correlated_matrix(rng, 400).round(3).astype(object)
    values[5, 1], values[300, 2] = np.nan, "<LOD"
    path = write(format_csv(values) + "Total,1,1,1,1,1\n")
    options = [path, "--transform", "sqrt", "--write", "distances", "--write", "project"]
    assert run_cli("run", *options, "--out", "memory").status == 0
    assert run_cli("run", *options, "--out", "disk", "--memory", "1KB").status == 0
    assert read_files(tmp_path / "disk") == read_files(tmp_path / "memory")


def test_full_temporary_disk_is_reported(run_cli, table_path, monkeypatch):
    def raise_disk_full(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("tempfile.TemporaryFile", raise_disk_full)
    assert "disk is full" in run_cli("run", table_path, "--out", "out", "--memory", "1KB").stderr


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--missing", "mean"],
        ["--transform", "clr", "--top", "4", "--match", "psych", "--flip", "1"],
        ["--rotate", "promax"],
        ["--method", "robust"],
        ["--method", "kernel"],
    ],
    ids=" ".join,
)
def test_apply_reproduces_the_scores_of_a_single_fitted_row(run_cli, write, values, tmp_path, options):
    cells = values.round(3).astype(object)
    cells[0, :3], cells[1, 1] = ["<LOD", np.nan, "lost"], np.nan
    dataframe = build_labelled_dataframe(cells)
    run_cli("run", write(dataframe.to_csv()), "--out", "fit", "--components", "2", *options)
    fitted_scores = pd.read_csv(tmp_path / "fit/scores.csv", index_col=0)
    for row in range(3):
        single_row_csv = dataframe.iloc[[row], ::-1].rename(columns=str.upper).assign(extra=4).to_csv(sep=";")
        assert run_cli("apply", "fit/model.json", write(single_row_csv, "new.csv"), "--out", "new").status == 0
        assert_allclose(
            pd.read_csv(tmp_path / "new/scores.csv", index_col=0)[["PC1", "PC2"]], fitted_scores.iloc[[row]], atol=1e-10
        )


def test_apply_accepts_samples_in_columns(run_cli, write, rng, tmp_path):
    genes = build_labelled_dataframe(generate_correlated_matrix(rng, 40, 6)).rename_axis("gene")
    run_cli("run", write(genes.to_csv()), "--out", "fit", "--transpose", "--components", "2")
    assert (
        run_cli("apply", "fit/model.json", write(genes[["x4"]][::-1].to_csv(), "new.csv"), "--out", "new").status == 0
    )
    assert_allclose(
        pd.read_csv(tmp_path / "new/scores.csv", index_col=0),
        pd.read_csv(tmp_path / "fit/scores.csv", index_col=0).loc[["x4"]],
    )


def test_apply_names_a_missing_column(run_cli, table_path, write, values):
    run_cli("run", table_path, "--out", "fit")
    assert (
        "“x5”" in run_cli("apply", "fit/model.json", write(format_csv(values[:, :4]), "new.csv"), "--out", "new").stderr
    )


def test_apply_does_not_overwrite_the_results_of_the_fit(run_cli, table_path):
    run_cli("run", table_path, "--out", "fit")
    assert "not overwritten" in run_cli("apply", "fit/model.json", table_path, "--out", "fit").stderr


def test_every_output_can_be_written(run_cli, table_path, tmp_path):
    assert (
        run_cli("run", table_path, "--out", "out", "--clusters=2", *(f"--write={name}" for name in OUTPUTS)).status == 0
    )
    assert {"results.xlsx", "report.html", "analysis.pcadesk", "reproduce.R", "figures", "cos2.csv"} <= {
        path.name for path in (tmp_path / "out").iterdir()
    }
    assert {"scores.pdf", "scree.svg", "outliers.png"} <= set(read_files(tmp_path / "out/figures"))


@pytest.mark.parametrize("language", ["py", "R"])
@pytest.mark.parametrize(
    "options",
    [
        ["--exclude", "s2", "--missing", "drop"],
        ["--scale", "robust", "--match", "psych"],
        ["--rotate", "oblimin", "--scale", "pareto", "--match", "factominer"],
        ["--method", "kernel"],
        ["--method", "robust", "--scale", "range"],
    ],
    ids=" ".join,
)
def test_reproduction_script_accepts_the_scores_and_rejects_altered_ones(
    run_cli, write, values, tmp_path, language, options
):
    if not (interpreter := sys.executable if language == "py" else shutil.which("Rscript")):
        pytest.skip("needs R")
    values[4, 2] = np.nan
    path = write(format_csv(values, note=['a "b", #c'] * 60).replace("x1", "`x1'\\"))
    run_cli("run", path, "--out", ".", "--components", "2", "--write", "script", *options)

    def run_script():
        return subprocess.run([interpreter, f"reproduce.{language}"], capture_output=True, text=True)

    assert "agree" in run_script().stdout
    scores = pd.read_csv(tmp_path / "scores.csv")
    scores.loc[10:20, "PC2"] *= 1.01
    scores.to_csv(tmp_path / "scores.csv", index=False)
    assert run_script().returncode != 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_copied_command_reproduces_the_files(run_cli, write, values, tmp_path):
    name = "-$(touch ran); it's"
    path = write(format_csv(values, **{name: values[:, 0] ** 2}).replace(",", "\t"), "my table.csv")
    result = compute_file(
        path,
        ignore=(name,),
        delimiter="\t",
        transform=("sqrt", "snv"),
        exclude_rows="2,5-7",
        flip=(1,),
        header_line=1,
        keep_footer=True,
    )
    write_results(result, tmp_path / "window", [])
    command_line = format_run_command(result.document).replace(
        "pcadesk", f"{shlex.quote(sys.executable)} -m pcadesk", 1
    )
    subprocess.run(command_line, shell=True, check=True, capture_output=True)
    assert read_files(tmp_path / "results") == read_files(tmp_path / "window")
    assert f"'{name}" in read_csv_columns(tmp_path / "results/scores.csv")
    assert not (tmp_path / "ran").exists()


def test_apply_reuses_the_decimal_mark_and_header_of_the_fit(run_cli, write, tmp_path):
    lines = ["kind;19;7", "A;1.286;2.100", "B;954;390,5", "C;4.100;3.222"]
    run_cli("run", write("\n".join(lines)), "--out", "fit", "--header-line", "1")
    assert run_cli("apply", "fit/model.json", write("\n".join(lines[:2]), "new.csv"), "--out", "new").status == 0
    assert_allclose(*(pd.read_csv(tmp_path / directory / "scores.csv").PC1[0] for directory in ("fit", "new")))


@pytest.mark.parametrize("flags", [[], ["--keep-codes", "--keep-footer"]])
def test_apply_parses_a_single_row_like_the_fit(write, rng, tmp_path, flags):
    cells = generate_correlated_matrix(rng, 30, 4).round(2).astype(object)
    cells[[0, 9], 0], cells[1, 1], cells[2, 2], cells[3:6, 2] = 9999, -999, -99, -80
    cells[:, 3] = [f"{value} °C" for value in cells[:, 3]]
    header, *lines = format_csv(cells).splitlines()
    fit_directory, projection_directory = tmp_path / "fit", tmp_path / "projected"
    assert (
        main(["run", str(write("\n".join([header, *lines]))), "--out", str(fit_directory), "--components", "2", *flags])
        == 0
    )
    for row in range(3):
        new_path = write(f"{header}\n{lines[row]}\n", "new.csv")
        assert (
            main(["apply", str(fit_directory / "model.json"), str(new_path), "--out", str(projection_directory)]) == 0
        )
        projected_scores, fitted_scores = (
            pd.read_csv(directory / "scores.csv")[["PC1", "PC2"]].to_numpy()
            for directory in (projection_directory, fit_directory)
        )
        assert projected_scores[0] == pytest.approx(fitted_scores[row])
