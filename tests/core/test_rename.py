"""--rename, against the same table with the names changed in the file."""

import json
import re
import zipfile

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pcadesk
from pcadesk.cli import main
from pcadesk.core.edits import Edit, assign
from pcadesk.core.messages import InputError
from pcadesk.core.operations.filter_rows import FilterRows
from pcadesk.core.operations.rename import RenameItems
from pcadesk.export.outputs.registry import OUTPUTS
from pcadesk.model.edits import apply_edit
from pcadesk.model.recompute import compute_edit
from pcadesk.model.renames import build_group_rename
from pcadesk.model.results.tables import TABLES
from pcadesk.plots.settings.display import DisplaySettings, StyleKey
from tests.tables import build_labelled_dataframe, compute_file, generate_correlated_matrix


@pytest.fixture
def frame(rng):
    frame = build_labelled_dataframe(generate_correlated_matrix(rng, row_count=30, column_count=4))
    frame = frame.rename(columns={"x1": "ca_raw"}).rename_axis("id_raw")
    return frame.assign(site_raw=["nn_raw", "S", "E"] * 10, Plot=["S", "T"] * 15)


def test_every_table_equals_that_of_a_renamed_file(frame, write):
    names = {"ca_raw": "x2", "x2": "Ca = 1", "site_raw": "Site", "id_raw": "Sample"}
    results = pcadesk.analyse(write(frame.to_csv()), rename=names, clusters=2)
    renamed_path = write(frame.reset_index().rename(columns=names).to_csv(index=False), "renamed.csv")
    expected = pcadesk.analyse(renamed_path, clusters=2)
    for name in TABLES.keys() - {"component-correlations"}:
        pd.testing.assert_frame_equal(results.table(name), expected.table(name))
    pd.testing.assert_frame_equal(results.annotations, expected.annotations)


def test_written_files_have_old_names_only_in_the_settings(frame, write, tmp_path):
    path, output_directory = write(frame.to_csv()), tmp_path / "out"
    arguments = ["--where", "site_raw != E", "--transform", "sqrt@ca_raw", "--correct", "1@ca_raw=", "--clusters=2"]
    arguments += [f"--rename={text}" for text in ("ca_raw=Calcium", "site_raw=Site", "id_raw=ID", "nn_raw=North")]
    arguments += [f"--write={name}" for name in OUTPUTS.keys() - {"figures", "project", "component-correlations"}]
    assert not main(["run", str(path), "--out", str(output_directory), *arguments])
    summary = json.loads((output_directory / "summary.json").read_text("utf-8"))
    texts = {file.name: file.read_text("utf-8") for file in output_directory.glob("*.csv")}
    texts["summary"] = json.dumps({key: value for key, value in summary.items() if key != "settings"})
    texts["report"] = (output_directory / "report.html").read_text("utf-8").rpartition("Settings")[0]
    assert [name for name, text in texts.items() if "_raw" in text] == []
    assert all("Calcium" in texts[name] for name in ("loadings.csv", "prepared.csv", "summary", "report"))
    assert texts["scores.csv"].startswith("ID,Site,Plot,Cluster,PC1")
    with zipfile.ZipFile(output_directory / "results.xlsx") as archive:
        cells = re.findall(r">([^<]+)</t>", "".join(archive.read(name).decode() for name in archive.namelist()))
    assert {"Calcium", "North"} <= set(cells)
    assert not {"ca_raw", "nn_raw"} & set(cells)

    frame[frame.site_raw == "S"].to_csv(tmp_path / "new.csv")  # has the original names, and lacks the renamed group
    model_path = output_directory / "model.json"
    assert not main(["apply", str(model_path), str(tmp_path / "new.csv"), "--out", str(tmp_path / "new")])
    fitted, projected = (pd.read_csv(tmp_path / name / "scores.csv", index_col="ID") for name in ("out", "new"))
    assert_allclose(projected.PC1, fitted.PC1[projected.index])
    notes = json.loads((tmp_path / "new" / "summary.json").read_text("utf-8"))["notes"]
    assert [note["code"] for note in notes] == ["clusters"]


def test_groups_with_one_name_merge_in_their_own_column(frame):
    results = pcadesk.analyse(frame, rename="S@site_raw=E")
    expected = pcadesk.analyse(frame.replace({"site_raw": {"S": "E"}}))
    pd.testing.assert_frame_equal(results.table("associations"), expected.table("associations"))
    assert set(results.annotations.Plot) == {"S", "T"}
    assert "The groups “S” and “E” of “site_raw” were merged as “E”." in results.methods


def test_merged_levels_of_a_categorical_variable_apply_to_new_rows(frame):
    options = {"use": "site_raw", "label": "id_raw"}
    results = pcadesk.analyse(frame, rename=["S@site_raw=E", "nn_raw=North", "site_raw=Site"], **options)
    expected = pcadesk.analyse(frame.replace({"site_raw": {"S": "E", "nn_raw": "North"}}), **options)
    assert_allclose(results.scores, expected.scores)
    assert_allclose(results.project(frame), results.scores, atol=1e-10)
    assert list(results.loadings.index[-2:]) == ["Site=E", "Site=North"]


def test_rename_takes_every_spelling_of_a_group_but_no_other_genotype(frame):
    frame = frame.assign(Sex=["Male", " male", "Female"] * 10, Gene=["Aa", "AA"] * 15)
    annotations = pcadesk.analyse(frame, rename=["Male=M", "aa@Gene=recessive"]).annotations
    assert (set(annotations.Sex), set(annotations.Gene)) == ({"M", "Female"}, {"Aa", "AA"})


def test_numbered_groups_get_names(frame):
    results = pcadesk.analyse(frame.assign(lot=[1, 2] * 15), ignore="lot", rename=["1@lot=Control", "2@lot=Treated"])
    assert list(results.annotations.lot[:2]) == ["Control", "Treated"]
    assert results.table("associations").measure["lot"] == results.table("associations").measure["Plot"]


@pytest.mark.parametrize(
    ("renames", "message"),
    [(["x2=x3"], "cannot share"), (["x2=y", "x3=y"], "cannot share"), (["S=South"], "S@site_raw"), (["x2="], "cannot")],
)
def test_ambiguous_names_are_refused(frame, renames, message):
    with pytest.raises(InputError, match=message):
        pcadesk.analyse(frame, rename=renames)


def test_unknown_name_is_reported(frame):
    assert "no column or group to rename by the name “Zn”" in " ".join(pcadesk.analyse(frame, rename="Zn=Zinc").notes)


def test_filter_and_hidden_groups_follow_renames(frame, write):
    display = assign(DisplaySettings, colour=StyleKey("site_raw"), hidden=("S",))
    state = compute_file(write(frame.to_csv()), display, where=("site_raw = S|E",))
    for group, new, expected in (("S", "South", "South|E"), ("South", "Sud", "Sud|E"), ("Sud", "E", "E")):
        edit = build_group_rename(state.document, state.get_table_before(RenameItems), "site_raw", group, new)
        state = compute_edit(apply_edit(state.document, edit), state)
        assert state.document.get_section(FilterRows).conditions == (f"site_raw = {expected}",)
        assert (state.table.row_count, state.document.display.hidden) == (20, (new,))
    document = apply_edit(state.document, Edit("Remove", RenameItems().to_change()))
    assert document.get_section(FilterRows).conditions == ("site_raw = S|E",)
