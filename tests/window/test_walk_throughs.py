"""Each walk-through of the manual ends in a figure, with the numbers that its command gives."""

import json
import shlex
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from pcadesk.cli import main
from pcadesk.view.dialogs.export import ExportDialog
from tests.window.walk_throughs import WALK_THROUGHS

PAGE = Path(__file__).parents[2].joinpath("docs/walk-throughs.md").read_text("utf-8").replace("\\\n", "")


@pytest.mark.parametrize("name", WALK_THROUGHS)
def test_walk_through_saves_a_figure_of_the_documented_analysis(driver, choose_file, tmp_path, monkeypatch, name):
    monkeypatch.setattr("pcadesk.export.dialog_export.build_preview", lambda *_: ("", ""))  # to save time
    WALK_THROUGHS[name](driver)
    path = choose_file(tmp_path / "figure.pdf")
    driver.click_widget(driver.find_dialog(ExportDialog).save_button)
    assert path.read_bytes().startswith(b"%PDF")

    command = next(line for line in PAGE.splitlines() if line.startswith(f"pcadesk run {name}.csv"))
    options = shlex.split(command.partition(" --figure ")[0])[5:]
    assert main(["run", driver.session.document.source.path, "--out", str(tmp_path / "out"), *options]) == 0
    summary = json.loads((tmp_path / "out/summary.json").read_bytes())
    assert summary["components"] == len(driver.analysis.component_names)
    assert_allclose(summary["eigenvalues"][:3], driver.analysis.fit.spectrum.variances[:3])
