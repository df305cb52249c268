"""Fuzz tests: any table, project or model file gives a correct result or an InputError."""

import json
import random
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from pcadesk.cli import main
from pcadesk.core.messages import InputError
from pcadesk.io.readers.registry import READERS_BY_NAME
from pcadesk.io.source import Source
from pcadesk.model.document import Document
from pcadesk.model.workspace import WorkspaceState
from pcadesk.persistence.opening import open_with_default_display
from pcadesk.persistence.project import save_project
from pcadesk.plots.registry import PLOTS
from tests.formats import WRITERS, build_sample_dataframe
from tests.tables import compute_reference_pca, list_changes, read_csv_columns

TOKENS = [
    *'\n\n\n,,,,;\t "\r\0#%<.-e',
    "1",
    "2",
    "3.5",
    "4,5",
    "0",
    "NA",
    "a",
    "id",
    "Total",
    "é",
    "<LOD",
    "1e999",
    "mg/L",
    "sep=",
    "class",
    "\ufeff",
]


def open_and_check(path, **options):
    """Open `path`, check the eigenvalues against the reference, and build the scree plot.

    Return the PipelineState, or None if opening raised InputError.
    """
    try:
        state = open_with_default_display(Document(Source(str(path))).apply(*list_changes(**options)))[0]
        analysis = state.require_analysis()
    except InputError as error:
        assert str(error).endswith((".", "?"))
        return None
    decomposition = analysis.settings.decomposition
    if (decomposition.method, decomposition.scale, decomposition.match) == ("classical", "standard", "prcomp"):
        values = analysis.preprocessed.data.to_array()[analysis.preprocessed.fitted_mask]
        assert_allclose(analysis.eigenvalues, compute_reference_pca(values)[0][: analysis.computed_count], atol=1e-6)
    assert PLOTS["scree"].build(state.build_scene()).marks
    return state


def read_numbers(state):
    return state.parsed_table.numbers.select_columns(
        np.array([column.index for column in state.parsed_table.columns])
    ).to_array()


@settings(max_examples=150)
@given(st.lists(st.sampled_from(TOKENS), max_size=60), st.booleans())
def test_random_text_is_read_or_rejected(write, tokens, transpose):
    if state := open_and_check(write(text := "".join(tokens)), transpose=transpose):
        assert state.parsed_table.numbers.row_count <= len(text.splitlines())


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from([token for token in TOKENS if token not in '\n,"\r\0']), max_size=4), st.integers(0, 19)
)
def test_random_cell_does_not_affect_other_columns(write, tokens, row):
    frame = build_sample_dataframe().astype({"b": object})
    frame.loc[row, "b"] = "".join(tokens)
    table = open_and_check(write(frame.to_csv(index=False))).table
    assert_array_equal(
        table.select_matrix([table.columns_by_name["a"], table.columns_by_name["c"]]).to_array(), frame[["a", "c"]]
    )


def corrupt_bytes(data, rng):
    """Insert or replace bytes at one to four random offsets, and sometimes truncate."""
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        offset = rng.randrange(len(data))
        data[offset : offset + rng.choice([0, 1, 1, 1, 9])] = rng.choice([*TOKENS, "\xff"]).encode("latin-1", "ignore")
    return bytes(data[: rng.choice([len(data)] * 4 + [rng.randrange(len(data) + 1)])])


@pytest.mark.parametrize("suffix", WRITERS)
def test_corrupt_table_is_read_or_rejected(tmp_path, write, suffix):
    WRITERS[suffix](build_sample_dataframe(), path := tmp_path / f"table.{suffix}")
    rng = random.Random(0)
    expected = read_numbers(open_and_check(path))
    states = [open_and_check(write(corrupt_bytes(path.read_bytes(), rng), "corrupt")) for _ in range(20)]
    assert None in states
    if suffix in ("csv.gz", "xlsx", "ods"):  # these formats have checksums
        for state in filter(None, states):
            assert_array_equal(read_numbers(state), expected)


REPLACEMENT_VALUES = [None, -1, 0, 7, 10**12, 1e308, "", "x", "kernel", [], [0], ["x"], {}, True]


def iter_json_paths(node, path=()):
    """Yield the path of `node` and of its descendants. Only the first three items of a list are visited."""
    yield path
    children = node.items() if isinstance(node, dict) else enumerate(node[:3]) if isinstance(node, list) else ()
    for key, child in children:
        yield from iter_json_paths(child, (*path, key))


def replace_json_value(text, path, value):
    root = parent = json.loads(text)
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    return json.dumps(root)


def mutate_json(text, rng):
    """Simulate a manual edit by replacing one random value."""
    path = rng.choice(list(iter_json_paths(json.loads(text)))[1:])
    return replace_json_value(text, path, rng.choice(REPLACEMENT_VALUES))


def write_archive(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def assert_both_outcomes_occur(states):
    assert any(state is None for state in states)
    assert any(state is not None for state in states)


@pytest.fixture
def output_directory(tmp_path):
    """A directory with the table t.csv, and the project and model from a run on it."""
    path = tmp_path / "t.csv"
    build_sample_dataframe().assign(kind=["u", "v"] * 10, low=["<1", *range(19, 0, -1)]).to_csv(path, index=False)
    assert main(["run", str(path), "--out", str(tmp_path), "--write", "project", "--components", "2"]) == 0
    return tmp_path


def test_corrupt_or_edited_embedded_project_is_read_or_rejected(output_directory, write):
    rng, original_path = random.Random(0), output_directory / "analysis.pcadesk"
    with zipfile.ZipFile(original_path) as archive:
        manifest, table = archive.read("project.json"), archive.read("table.parquet")
    expected = open_and_check(original_path)
    corrupt_states = [
        open_and_check(write(corrupt_bytes(original_path.read_bytes(), rng), "p.pcadesk")) for _ in range(30)
    ]
    corrupt_states.append(open_and_check(write(original_path.read_bytes() + b"\r\n", "p.pcadesk")))  # harmless
    edited_states, path = [], output_directory / "p.pcadesk"
    for iteration in range(160):
        if iteration % 4:
            members = {"project.json": mutate_json(manifest, rng), "table.parquet": table}
            edited_states.append(open_and_check(write_archive(path, members)))
        else:
            members = {"project.json": manifest, "table.parquet": corrupt_bytes(table, rng)}
            corrupt_states.append(open_and_check(write_archive(path, members)))
    assert_both_outcomes_occur(corrupt_states)
    assert_both_outcomes_occur(edited_states)
    for state in filter(None, corrupt_states):
        assert_array_equal(state.analysis.compute_scores([0, 1]), expected.analysis.compute_scores([0, 1]))
    for state in filter(None, edited_states):  # an edit may validly change a setting, but never a cell
        assert_array_equal(read_numbers(state), read_numbers(expected))


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "dta"])
def test_edited_referenced_project_is_read_or_rejected(tmp_path, suffix):
    """The plan of a referenced table is executed on opening, so each of its values gets every replacement.

    Only the plan's `parts` depend on the reader, so the other values are replaced for CSV alone.
    """
    frame = build_sample_dataframe().assign(
        kind=["u", "v"] * 10,
        low=["<LOD", *map(str, range(19, 0, -1))],
        mass=[f"{index**2} mg" for index in range(20)],
        coded=[-999, *np.arange(19) % 7 + 0.5],
    )
    WRITERS[suffix](frame, table_path := tmp_path / f"table.{suffix}")
    expected, path = open_and_check(table_path), tmp_path / "p.pcadesk"
    with path.open("wb") as file:
        diagnostics = save_project(expected, WorkspaceState(), file, max_embedded_cell_count=0)
    assert [diagnostic.code for diagnostic in diagnostics] == ["not-embedded"]
    with zipfile.ZipFile(path) as archive:
        manifest = archive.read("project.json")
    rng, plan = random.Random(0), json.loads(manifest)["tables"]["table"]["plan"]
    edited_manifests = [mutate_json(manifest, rng) for _ in range(15)] + [
        replace_json_value(manifest, json_path, value)
        for json_path in iter_json_paths(plan, ("tables", "table", "plan"))
        if suffix == "csv" or "parts" in json_path
        for value in REPLACEMENT_VALUES
    ]
    reader_path = ("tables", "table", "plan", "parts", 0, "format", "reader")
    edited_manifests += [replace_json_value(manifest, reader_path, name) for name in READERS_BY_NAME]
    states = [open_and_check(write_archive(path, {"project.json": text})) for text in edited_manifests]
    assert_both_outcomes_occur(states)
    for state in filter(None, states):
        assert_array_equal(read_numbers(state), read_numbers(expected))


def test_edited_model_is_applied_or_rejected(output_directory, write):
    rng, model, exit_statuses = random.Random(0), (output_directory / "model.json").read_text("utf-8"), set()
    table_path, scores_directory = output_directory / "t.csv", output_directory / "new"
    for _ in range(100):
        path = write(mutate_json(model, rng), "m.json")
        exit_statuses.add(exit_status := main(["apply", str(path), str(table_path), "--out", str(scores_directory)]))
        if exit_status == 0:
            assert np.isfinite(np.array(read_csv_columns(scores_directory / "scores.csv")["PC2"], float)).all()
    assert exit_statuses == {0, 1}
