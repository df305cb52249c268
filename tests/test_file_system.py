"""Paths and file locks as they occur on Windows. The tests of locks run only there, or under Wine."""

import json
import shutil
import sys
from contextlib import contextmanager

import pytest
from numpy.testing import assert_allclose

from pcadesk.cli import main
from pcadesk.export.run_results import OUTPUTS
from tests.formats import WRITERS, build_sample_dataframe

windows_only = pytest.mark.skipif(sys.platform != "win32", reason="only Windows enforces sharing modes")
GENERIC_READ_WRITE, DELETE, FILE_SHARE_READ = 0xC0000000, 0x10000, 1


def write_sample(directory, suffix):
    WRITERS[suffix](build_sample_dataframe(), path := directory / f"table.{suffix}")
    return path


def compute_eigenvalues(path, output_directory, *arguments):
    assert main(["run", str(path), "--out", str(output_directory), *arguments]) == 0
    return json.loads((output_directory / "summary.json").read_text("utf-8"))["eigenvalues"]


@contextmanager
def lock_file(path, access=GENERIC_READ_WRITE, share_mode=FILE_SHARE_READ):
    """Hold `path` open. The defaults are those of Excel."""
    import _winapi

    handle = _winapi.CreateFile(str(path), access, share_mode, 0, _winapi.OPEN_EXISTING, 0, 0)
    try:
        yield
    finally:
        _winapi.CloseHandle(handle)


@pytest.fixture
def expected_eigenvalues(tmp_path):
    return compute_eigenvalues(write_sample(tmp_path, "csv"), tmp_path / "reference")


@pytest.fixture
def long_directory(tmp_path):
    """A directory with a path of over 300 characters, which no single code page holds."""
    (directory := tmp_path.joinpath(*["Données 測定 Ελλάδα 🌱 & R (2)"] * 11)).mkdir(parents=True)
    return directory


def test_every_format_is_read_from_a_long_non_ascii_path(tmp_path, long_directory, expected_eigenvalues):
    for suffix in WRITERS:
        path = shutil.copy(write_sample(tmp_path, suffix), long_directory / f"Größe 表.{suffix}")
        assert_allclose(compute_eigenvalues(path, tmp_path / "out"), expected_eigenvalues, err_msg=suffix)


def test_every_output_is_written_to_a_long_non_ascii_path(tmp_path, long_directory, expected_eigenvalues):
    build_sample_dataframe().assign(kind=["u", "v"] * 10).to_csv(path := tmp_path / "groups.csv", index=False)
    output_flags = [f"--write={name}" for name in OUTPUTS if name not in ("figures", "report")]
    compute_eigenvalues(path, long_directory, "--clusters=2", "--figure=scores", *output_flags)
    names = json.loads((long_directory / "summary.json").read_text("utf-8"))["files"]
    assert len(names) >= len(output_flags)
    assert all((long_directory / name).stat().st_size for name in names)
    assert_allclose(compute_eigenvalues(long_directory / "analysis.pcadesk", tmp_path / "out"), expected_eigenvalues)


@windows_only
@pytest.mark.parametrize("access", [GENERIC_READ_WRITE, GENERIC_READ_WRITE | DELETE])
@pytest.mark.parametrize("suffix", ["csv", "xlsx", "xls", "ods"])
def test_a_file_that_is_open_in_excel_is_read(tmp_path, expected_eigenvalues, suffix, access):
    with lock_file(path := write_sample(tmp_path, suffix), access):
        assert_allclose(compute_eigenvalues(path, tmp_path / "out"), expected_eigenvalues)


@windows_only
def test_an_exclusive_lock_is_named_as_the_cause(tmp_path, capsys):
    with lock_file(path := write_sample(tmp_path, "csv"), share_mode=0):
        assert main(["run", str(path), "--out", str(tmp_path / "out")]) == 1
    assert "If it is open in another program, close it there." in capsys.readouterr().err


@windows_only
def test_an_output_that_is_open_in_excel_leaves_every_file_unchanged(tmp_path, capsys):
    compute_eigenvalues(path := write_sample(tmp_path, "csv"), directory := tmp_path / "out")
    contents = {file: file.read_bytes() for file in directory.iterdir()}
    with lock_file(directory / "scores.csv"):
        assert main(["run", str(path), "--out", str(directory), "--scale=none"]) == 1
    assert "scores.csv" in (message := capsys.readouterr().err)
    assert "close it there" in message
    assert {file: file.read_bytes() for file in directory.iterdir()} == contents


@windows_only
def test_a_missing_file_with_a_long_path_is_reported_with_its_length(long_directory, tmp_path, capsys):
    assert main(["run", path := str(long_directory / "table.csv"), "--out", str(tmp_path)]) == 1
    assert f"a path of {len(path)} characters" in capsys.readouterr().err
