"""A component's name reaches every result, and follows the component's loadings through later fits."""

import json

import pandas as pd
import pytest

import pcadesk
from pcadesk.cli import main
from pcadesk.core.edits import Edit
from pcadesk.core.messages import InputError
from pcadesk.model.command import list_arguments
from pcadesk.model.component_names import build_name_edit
from pcadesk.model.edits import apply_edit, build_flip_edit
from pcadesk.model.recompute import compute_edit
from pcadesk.model.results.tables import TABLES
from tests.tables import compute_file, list_changes

SCALES = "aaaaabbbbccc"  # the scale of each item


@pytest.fixture
def frame(rng):
    """Three correlated scales, whose rotated components are in the order a, b, c."""
    traits = rng.standard_normal((400, 3)) + 0.6 * rng.standard_normal((400, 1))
    items = traits[:, ["abc".index(scale) for scale in SCALES]] + 0.7 * rng.standard_normal((400, len(SCALES)))
    return pd.DataFrame(items, columns=[f"{scale}{index}" for index, scale in enumerate(SCALES)])


@pytest.fixture
def path(frame, write):
    return write(frame.to_csv(index=False))


@pytest.fixture
def named_state(path):
    state = compute_file(path, components="3", rotate="varimax")
    for component, name in enumerate("ABC"):
        state = compute_next_state(state, build_name_edit(state.document, state.analysis, component, name))
    return state


def compute_next_state(state, edit=None, **values):
    return compute_edit(apply_edit(state.document, edit or Edit("", *list_changes(**values))), state)


def test_names_reach_tables_models_and_applied_rows(path, tmp_path):
    results = pcadesk.analyse(path, components=3, rotate="varimax", component_name={2: "Mood = low"})
    expected = ["PC1", "Mood = low", "PC3"]
    for table in (results.scores, results.loadings, results.table("structure"), results.project(path)):
        assert list(table) == expected
    assert list(results.eigenvectors) == ["PC1", "PC2", "PC3"]  # they precede the rotation
    assert results.variance.rotated_name["PC2"] == "Mood = low"
    assert "PC2: Mood = low" in results.methods
    assert not main(
        ["run", str(path), "--out", str(tmp_path / "fit"), "--components=3", "--component-name=2=Mood = low"]
    )
    assert not main(["apply", str(tmp_path / "fit/model.json"), str(path), "--out", str(tmp_path / "new")])
    assert list(pd.read_csv(tmp_path / "new/scores.csv")) == expected


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"rotate": "promax"}, ["A", "B", "C"]),
        ({"exclude_rows": "1-40"}, ["A", "B", "C"]),
        ({"ignore": ("a0", "a1")}, ["B", "A", "C"]),
        ({"ignore": ("a0", "a1", "a2", "a3")}, ["B", "C", "PC3"]),
        ({"rotate": "none"}, ["PC1", "PC2", "PC3"]),
        ({"components": "2"}, ["A", "PC2"]),
    ],
)
def test_names_follow_their_loadings(named_state, values, expected):
    state = compute_next_state(named_state, **values)
    names = state.analysis.component_names
    assert (names[0], sorted(names)) == (expected[0], sorted(expected))
    loadings = state.analysis.compute_loadings(range(len(names)))
    for name, row in zip(names, loadings.argmax(axis=0), strict=True):
        assert name.startswith("PC") or state.analysis.preprocessed.variable_names[row][0] == name.lower()
    assert any(item.code == "component-name" for item in state.diagnostics) == (set(names) != set("ABC"))
    assert compute_edit(named_state.document, state).analysis.component_names == ["A", "B", "C"]


def test_a_named_component_keeps_the_sign_that_the_user_chose(named_state):
    state = compute_next_state(named_state, build_flip_edit(named_state.document, 1, named_state.analysis))
    for later_state in (state, compute_next_state(state, rotate="oblimin")):  # which resets the flips
        assert later_state.analysis.component_names == ["A", "B", "C"]
        assert later_state.analysis.compute_loadings([1])[5, 0] < -0.7


def test_a_name_moves_or_is_removed_by_an_edit(named_state):
    state = compute_next_state(named_state, build_name_edit(named_state.document, named_state.analysis, 0, "c"))
    assert state.analysis.component_names == ["c", "B", "PC3"]
    state = compute_next_state(state, build_name_edit(state.document, state.analysis, 1, " "))
    assert state.analysis.component_names == ["c", "PC2", "PC3"]


def test_only_fixed_headings_are_relabelled_on_screen(frame, write):
    state = compute_file(write(frame.assign(site=["north", "south"] * 200).to_csv(index=False)), components="2")
    for component, name in enumerate(["body_size", "share"]):
        state = compute_next_state(state, build_name_edit(state.document, state.analysis, component, name))
    assert TABLES["associations"].build(state.analysis).to_display().column_names == [
        *("Annotation", "Measure", "body_size", "share"),
        *("Adjusted p, body_size", "Adjusted p, share"),
    ]


def test_a_command_has_the_present_numbers(named_state):
    state = compute_next_state(named_state, ignore=("a0", "a1", "a2", "a3"))
    assert [text for text in list_arguments(state.resolve_document()) if "=" in text] == ["1=B", "2=C"]


def test_a_project_records_the_loadings_of_a_numbered_name(path, tmp_path):
    arguments = ["--components=3", "--rotate=varimax", "--component-name=2=B", "--write=project"]
    assert not main(["run", str(path), "--out", str(tmp_path / "fit"), *arguments])
    (project_path,) = tmp_path.glob("fit/*.pcadesk")
    summary = json.loads((tmp_path / "fit/summary.json").read_text("utf-8"))
    assert [name["text"] for name in summary["settings"]["component-name"]] == ["B"]
    assert pcadesk.analyse(project_path, ignore=["a0", "a1"]).scores.columns[0] == "B"
    assert list(pcadesk.analyse(project_path, component_name="2=New").scores) == ["PC1", "New", "PC3"]
    results = pcadesk.analyse(project_path, flip=2)
    assert "B" not in results.scores
    assert "PC2 is the reverse" in " ".join(results.notes)


def test_kernel_components_can_be_named(path):
    state = compute_file(path, method="kernel", components="2")
    state = compute_next_state(state, build_name_edit(state.document, state.analysis, 0, "Level"))
    assert compute_next_state(state, exclude_rows="1").build_scene().format_axis_title(0).startswith("Level (PC1, ")


@pytest.mark.parametrize(
    ("names", "message"),
    [("1=pc2", "cannot be"), ("1=", "cannot be"), ("A", "cannot be"), ("9=A", "no PC9"), (["1=A", "2=a"], "both")],
)
def test_invalid_names_are_refused(rng, names, message):
    with pytest.raises(InputError, match=message):
        pcadesk.analyse(rng.standard_normal((20, 3)), component_name=names)
