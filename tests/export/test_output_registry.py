"""The contract of every registered output, for every method, on the command line and in the export dialog."""

import json
import subprocess
import sys
from copy import replace

import numpy as np
import pytest

from pcadesk.core.messages import InputError
from pcadesk.core.methods.capabilities import HasLoadings
from pcadesk.export.dialog_export import build_preview, run_export
from pcadesk.export.outputs.registry import ANALYSIS_OUTPUTS, OUTPUTS, TABLE_OUTPUTS
from pcadesk.export.request import ExportRequest
from pcadesk.export.run_results import write_results
from pcadesk.plots.registry import FIGURES
from tests.method_cases import METHOD_CASES, compute_state

DIALOG_REQUESTS = [
    *(pytest.param(ExportRequest("table", name, "csv"), output, id=name) for name, output in TABLE_OUTPUTS.items()),
    *(pytest.param(ExportRequest("whole", name), output, id=name) for name, output in ANALYSIS_OUTPUTS.items()),
]


@pytest.fixture(scope="module", params=METHOD_CASES)
def state(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp("outputs")
    return compute_state(METHOD_CASES[request.param], directory, np.random.default_rng(1), clusters="2")


@pytest.fixture(autouse=True)
def empty_figures(monkeypatch):
    """Skips matplotlib, which would take most of the time. test_files.py checks the rendered figures."""
    for module_name in ("pcadesk.export.figures.render", "pcadesk.export.report_figures"):
        monkeypatch.setattr(f"{module_name}.render_figure", lambda spec, page, *formats, **_: [b"x"] * len(formats))
    monkeypatch.setattr("pcadesk.export.outputs.figures.MAX_PROCESS_COUNT", 1)


@pytest.mark.parametrize("output", OUTPUTS.values(), ids=OUTPUTS)
def test_output_is_written_or_refuses_missing_capability(output, state, tmp_path):
    directory = tmp_path / "out"
    if not state.analysis.supports(*output.requires):
        with pytest.raises(InputError, match="has no"):
            write_results(state, directory, [output.name])
        assert not directory.exists()
        return
    write_results(state, directory, [output.name])
    assert (directory / output.file_name).exists()
    listed_names = json.loads((directory / "summary.json").read_bytes())["files"]
    written_names = {path.relative_to(directory).as_posix() for path in directory.rglob("*.*")}
    assert written_names == {*listed_names, "summary.json"}


@pytest.mark.parametrize(("export_request", "output"), DIALOG_REQUESTS)
def test_dialog_export_is_written_or_refuses_missing_capability(export_request, output, state, tmp_path):
    path, scene = tmp_path / f"out{export_request.suffix}", state.build_scene()
    if not state.analysis.supports(*output.requires):
        with pytest.raises(InputError, match="has no"):
            build_preview(export_request, state, scene)
        with pytest.raises(InputError, match="has no"):
            run_export(export_request, state, scene, path)
        assert not path.exists()
        return
    assert build_preview(export_request, state, scene)[0]
    run_export(export_request, state, scene, path)
    assert (path if export_request.suffix else path / output.file_name).stat().st_size > 0


def test_default_outputs_follow_capabilities(state, tmp_path):
    method, has_loadings = state.analysis.method, state.analysis.supports(HasLoadings)
    messages = [diagnostic.text for diagnostic in write_results(state, tmp_path, [])]
    expected = {"scores.csv", "new-scores.csv", "variance.csv", "cluster-variables.csv", "model.json", "summary.json"}
    if has_loadings:
        expected |= {"eigenvectors.csv", "loadings.csv"}
    assert {path.name for path in tmp_path.iterdir()} == expected
    assert (f"{method.label} has no eigenvectors or loadings, so none are written." in messages) != has_loadings


def test_figures_output_follows_capabilities(state, tmp_path):
    write_results(state, tmp_path, ["figures"])
    expected = {name for name, plot in FIGURES.items() if state.analysis.supports(*plot.requires) and not plot.is_slow}
    expected |= {"dendrogram", "heat-map"}
    assert {path.stem for path in (tmp_path / "figures").iterdir()} == expected


@pytest.mark.parametrize("name", ["scores", "model", "adequacy"])
def test_declared_capability_is_enforced_if_writer_does_not_check_it(name, tmp_path, rng):
    state = compute_state(METHOD_CASES["kernel"], tmp_path, rng)
    outputs = OUTPUTS | {name: replace(OUTPUTS[name], requires=(HasLoadings,))}
    with pytest.raises(InputError, match="has no meaning for kernel PCA"):
        write_results(state, tmp_path / "out", [name], writers=outputs)


def test_registry_does_not_import_rendering_libraries():
    code = "import sys, pcadesk.export.outputs.registry; print(*sys.modules)"
    module_names = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"matplotlib", "jinja2"}.isdisjoint(module_names.split())
