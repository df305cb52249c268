import numpy as np
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_allclose

import pcadesk
from pcadesk.cli import main
from pcadesk.core.messages import InputError
from pcadesk.export.spss.dataset import make_valid_names
from tests.ordinal_data import ANSWER_LABELS, generate_answers, write_labelled_survey


@pytest.fixture
def survey(rng, tmp_path):
    return write_labelled_survey(rng, tmp_path / "survey.sav")


def read_stored(path):
    return pyreadstat.read_sav(path, user_missing=True, disable_datetime_conversion=True)


def write_and_read(results, directory):
    notes = results.write_sav(path := directory / "scores.sav")
    return *read_stored(path), " ".join(notes)


def test_source_is_copied_with_its_definitions(survey, tmp_path):
    results = pcadesk.analyse(survey, components=2, rotate="varimax", ignore="q8", exclude_rows="2")
    (source, expected), (frame, metadata, notes) = read_stored(survey), write_and_read(results, tmp_path)
    assert list(frame) == [*source, "PC1", "PC2", "excluded"]
    pd.testing.assert_frame_equal(frame[list(source)], source)
    for attribute in ("column_names_to_labels", "variable_value_labels", "missing_ranges", "original_variable_types"):
        assert getattr(metadata, attribute).items() >= getattr(expected, attribute).items()
    assert (metadata.file_label, metadata.variable_measure["q1"], notes) == ("Wave 1", "ordinal", "")
    assert_allclose(frame[["PC1", "PC2"]], results.scores[["PC1", "PC2"]])
    assert frame.PC1.isna().tolist().index(True) == 4
    assert np.flatnonzero(frame.excluded).tolist() == [1]
    assert "varimax-rotated" in " ".join(metadata.notes)


@pytest.mark.parametrize("options", [{"where": "sex = Male"}, {"rows": 50}, {"skip_line": [3, 9]}])
def test_scores_stay_with_their_cases(survey, tmp_path, options):
    results = pcadesk.analyse(survey, **options)
    frame = write_and_read(results, tmp_path)[0].set_index("id")
    expected = results.scores.PC1.set_axis(results.annotations["id"].astype(float))
    assert len(expected) < len(frame) == 120
    assert_allclose(frame.PC1, expected.reindex(frame.index))


def test_corrections_are_applied_to_their_cases(survey, tmp_path):
    corrections = ["1@q1=5", "2@q1=", "3@sex=Other", "4@town=Bern", "6@id=A7"]
    results = pcadesk.analyse(survey, correct=corrections, skip_line=2, where="id != 1003")
    expected, (frame, _, notes) = read_stored(survey)[0], write_and_read(results, tmp_path)
    for case, name, value in ((1, "q1", 5), (2, "q1", np.nan), (3, "sex", 3), (4, "town", "Bern")):
        expected.loc[case, name] = value
    pd.testing.assert_frame_equal(frame[list(expected)], expected)
    assert "the uncorrected “id”" in notes


def test_changed_source_gives_the_analysed_table(survey, tmp_path, rng):
    results = pcadesk.analyse(survey)
    write_labelled_survey(rng, survey, 80)
    frame, metadata, notes = write_and_read(results, tmp_path)
    assert "that file has changed" in notes
    assert_allclose(frame.PC1, results.scores.PC1)
    assert metadata.variable_value_labels["sex"] == {1: "Female", 2: "Male"}
    assert metadata.column_names_to_labels["q1"] == "How true is statement 1?"


def test_source_is_never_overwritten(survey):
    with pytest.raises(InputError, match="not overwritten"):
        pcadesk.analyse(survey).write_sav(survey)


def test_table_of_words_gets_names_labels_and_codes(rng, tmp_path):
    answers = generate_answers(rng, 60, 4)
    table = answers.map(ANSWER_LABELS.get).set_axis(["I like it (a lot)", "2nd item", "with", "pc1"], axis=1)
    table.insert(0, "code", [f"{index:03}" for index in rng.permutation(60)])
    table.to_csv(path := tmp_path / "words.csv", index=False)
    assert not main(["run", str(path), "--out", str(tmp_path / "out"), "--components", "2", "--write", "sav"])
    frame, metadata = read_stored(tmp_path / "out" / "scores.sav")
    assert list(frame) == ["code", "I_like_it_a_lot", "v2nd_item", "with_2", "pc1", "PC1_2", "PC2"]
    assert frame.code.tolist() == table.code.tolist()
    assert_allclose(frame.iloc[:, 1:5], answers)
    assert metadata.column_labels[1] == "I like it (a lot)"
    assert metadata.variable_value_labels["v2nd_item"] == ANSWER_LABELS


def test_names_are_valid_and_unique():
    names = ["filter_$", "Größe (m²)", "a.", "A", "", "é" * 40, "é" * 41]
    assert make_valid_names(names) == ["filter_$", "Größe_m2", "a", "A_2", "v", "é" * 32, "é" * 31 + "_2"]


def test_averaged_cases_share_the_scores_of_their_group(survey, tmp_path):
    results = pcadesk.analyse(survey, aggregate="town")
    frame = write_and_read(results, tmp_path)[0]
    assert len(frame) == 120
    assert_allclose(frame.PC1[frame.town == "Oslo"], results.scores.PC1["Oslo"])
