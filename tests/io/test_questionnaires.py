"""Questionnaires. tests/io/corpus/questionnaires.py has the varied tables and their look-alikes."""

import numpy as np
import pyreadstat
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pcadesk
from pcadesk.cli import main
from pcadesk.core.data.table import RoleReason
from pcadesk.io.detection.questionnaires.fitted_scales import extend_scale, merge_scales
from pcadesk.io.detection.questionnaires.word_scales import code_answers
from pcadesk.io.parsing.codings.answer_scale import AnswerScale
from tests.io.corpus.questionnaires import AGREEMENT, SCALES, convert_to_answers, generate_codes
from tests.tables import (
    compute_file,
    get_variable_matrix,
    get_variable_values,
    join_diagnostic_texts,
    read_checked_table,
    read_csv_columns,
)

UNKNOWN_WORDS = ["meh", "nice", "lovely", "smashing", "divine"]


@pytest.fixture
def codes(rng):
    return generate_codes(rng, row_count=120, item_count=6)


@pytest.fixture
def write_survey(write, rng):
    """A function that writes `items` after a column of ages."""
    return lambda items: write(items.assign(age=rng.integers(18, 70, len(items))).to_csv(index=False))


def find_diagnostic(table, code):
    return next(diagnostic for diagnostic in table.diagnostics if diagnostic.code == code)


def read_scores(directory):
    return np.array(read_csv_columns(directory / "scores.csv")["PC1"], float)


@pytest.mark.parametrize("scale", SCALES)
def test_known_scale_is_coded_in_order(scale):
    answers = scale.split("|")
    assert code_answers(sorted(answers)) == {answer: code for code, answer in enumerate(answers, 1)}


@pytest.mark.parametrize(
    "scale", ["Not useful|Quite useful|Useful", "Not useful|Slightly useful|Neutral|Very useful", "Rarely|Seldom|Often"]
)
def test_ambiguous_wording_is_not_coded(scale):
    assert len(code_answers(scale.split("|"))) < 2


def test_note_gives_the_coding_and_its_edit_restores_the_groups(write_survey, codes, rng):
    answers = convert_to_answers(codes, AGREEMENT).mask(codes.cumsum() % 29 == 0, "Don't know")
    path = write_survey(answers.assign(income=rng.integers(900, 5000, len(answers))))
    diagnostic = find_diagnostic(read_checked_table(path), "answers")
    assert "“Strongly disagree” = 1, “Disagree” = 2" in diagnostic.text
    assert "“Don't know” is a missing value" in diagnostic.text
    assert list(get_variable_values(read_checked_table(path, *diagnostic.edit.changes))) == ["income", "age"]


def test_note_has_no_reversal_if_only_bookkeeping_would_remain(write, codes):
    frame = convert_to_answers(codes, AGREEMENT).assign(Progress=100, RecordedDate="today")
    assert find_diagnostic(read_checked_table(write(frame.to_csv(index=False))), "answers").edit is None


@pytest.mark.parametrize("absent_code", [1, 2, 5])
def test_answer_that_nobody_gave_shifts_no_code(write_survey, codes, absent_code):
    codes = codes.replace(absent_code, 3)
    assert_array_equal(
        get_variable_matrix(read_checked_table(write_survey(convert_to_answers(codes, AGREEMENT)))), codes
    )


def test_scale_is_decided_over_every_block_of_rows(write_survey, codes, small_blocks):
    codes.iloc[:60] = codes.iloc[:60].replace(2, 3)
    words = convert_to_answers(codes, ["Never", "Rarely", "Sometimes", "Often", "Always"])
    assert_array_equal(get_variable_matrix(read_checked_table(write_survey(words))), codes)


def test_stray_word_is_quoted_but_a_shared_unknown_word_is_a_question(write_survey, codes):
    words = convert_to_answers(codes, AGREEMENT)
    words.iloc[7, 0], words.iloc[:25, 1] = "Agrie", "No children"
    texts = join_diagnostic_texts(read_checked_table(write_survey(words)).diagnostics)
    assert "Agrie" in texts
    assert "In “Q2”, 25 cells" in texts
    table = read_checked_table(write_survey(convert_to_answers(codes, AGREEMENT).replace("Neutral", "Whatever")))
    assert "“Disagree”, “Whatever”, “Agree”" in find_diagnostic(table, "answer-order").text


def test_non_answers_among_numbers_are_missing_values(write_survey, codes, rng):
    is_missing = rng.random(codes.shape) < 0.3
    table = read_checked_table(write_survey(codes.astype(str).mask(is_missing, "Prefer not to say")))
    assert_array_equal(get_variable_matrix(table), codes.mask(is_missing))


@pytest.mark.parametrize("suffix", ["parquet", "xlsx"])
def test_typed_booleans_are_one_and_zero(tmp_path, codes, suffix):
    path, flags = tmp_path / f"table.{suffix}", codes > 3
    flags.to_parquet(path) if suffix == "parquet" else flags.to_excel(path, index=False)
    assert_array_equal(get_variable_matrix(read_checked_table(path)), flags.astype(float))


def test_answer_order_codes_only_the_columns_that_it_covers(write_survey, codes):
    words = convert_to_answers(codes, UNKNOWN_WORDS).assign(Q2=["MEH ", "n/a"] * 60, Q6=["meh", "other"] * 60)
    table = read_checked_table(write_survey(words), answer_order=("|".join(UNKNOWN_WORDS), "red|green"))
    assert_array_equal(get_variable_matrix(table), codes.assign(Q2=[1, np.nan] * 60).drop(columns="Q6"))
    assert "“red” and “green”" in find_diagnostic(table, "unused-answer-order").text


def test_answer_order_overrides_a_known_scale(write_survey, codes):
    table = read_checked_table(
        write_survey(convert_to_answers(codes, AGREEMENT)), answer_order=("|".join(AGREEMENT[::-1]),)
    )
    assert_array_equal(get_variable_matrix(table), 6 - codes)


def test_unknown_words_are_an_error_whose_edit_orders_them_by_correlation(write, rng):
    codes = generate_codes(rng, row_count=300, item_count=10)
    path = write(convert_to_answers(codes, UNKNOWN_WORDS).to_csv(index=False))
    edit, category_offer = compute_file(path).error.edits
    assert category_offer.label == "Analyse the categories (MCA)"
    values = get_variable_matrix(compute_file(path, *edit.changes).require_analysis().table)
    assert np.array_equal(values, codes) or np.array_equal(values, 6 - codes)


def test_background_column_is_restored_by_its_edit(write_survey, codes):
    table = read_checked_table(path := write_survey(codes))
    assert table.columns_by_name["age"].reason is RoleReason.BACKGROUND
    edit = find_diagnostic(table, "not-a-measurement").edit
    assert list(get_variable_values(read_checked_table(path, *edit.changes))) == [*codes, "age"]


def test_item_with_a_typo_or_a_floor_effect_stays_a_variable(write_survey, codes):
    codes["Q3"], codes.iloc[:10, 0] = codes["Q3"].clip(upper=2), 44
    assert list(get_variable_values(read_checked_table(write_survey(codes), keep_codes=True))) == list(codes)


def test_sparse_ratings_ask_before_another_column_is_left_out(write_survey, codes):
    path = write_survey((codes - 2).replace({-1: 0, 1: 0}))
    table = read_checked_table(path)
    assert "age" in get_variable_values(table)
    edit = find_diagnostic(table, "beside-items").edit
    assert list(get_variable_values(read_checked_table(path, *edit.changes))) == list(codes)


@pytest.mark.parametrize("is_numbered", [False, True])
def test_measurements_stay_variables_when_flags_are_coded(write, rng, is_numbered):
    flags = convert_to_answers(generate_codes(rng, 2, 80, 8), ["No", "Yes"])
    if not is_numbered:
        flags.columns = list("abcdefgh")
    path = write(flags.assign(pulse=rng.integers(50, 120, 80), albumin=rng.normal(40, 4, 80)).to_csv(index=False))
    changes = () if is_numbered else find_diagnostic(read_checked_table(path), "answer-order").edit.changes
    assert list(get_variable_values(read_checked_table(path, *changes))) == [*flags, "pulse", "albumin"]


def test_labelled_file_has_descriptions_and_missing_non_answers(tmp_path, codes, rng):
    frame = codes.assign(income=np.r_[999, rng.integers(10, 90, 119)])
    frame.iloc[1, 0] = 8
    item_labels = {**dict(enumerate(AGREEMENT, 1)), 3: "Don't know", 8: "Refused"}
    labels = dict.fromkeys(codes, item_labels) | {"income": {999: "No answer"}}
    path = tmp_path / "table.sav"
    pyreadstat.write_sav(frame, path, column_labels={"Q2": "I like <b>", "Q3": "Q3"}, variable_value_labels=labels)
    table = read_checked_table(path, use=("income",))
    assert_array_equal(get_variable_matrix(table), frame.replace({8: np.nan, 999: np.nan}))
    assert table.variable_annotations["Description"].to_pylist() == ["", "I like <b>", *[""] * 5]
    kept = read_checked_table(path, *find_diagnostic(table, "non-answers").edit.changes, use=("income",))
    assert_array_equal(get_variable_matrix(kept), frame)


@pytest.mark.parametrize("fitted_form", ["words", "labels"])
@pytest.mark.parametrize("new_form", ["words", "codes"])
def test_one_new_respondent_gets_the_fitted_score(tmp_path, write, write_survey, codes, fitted_form, new_form):
    answers = ["Never", "Rarely", "Sometimes", "Often", "Always"]
    codes.iloc[0] = [2, 4, 4, 5, 2, 4]
    path = write_survey(convert_to_answers(codes, answers))
    if fitted_form == "labels":
        labels = dict(enumerate(answers, 1))
        pyreadstat.write_sav(codes, path, variable_value_labels=dict.fromkeys(codes, labels))
    new_rows = convert_to_answers(codes[:1], answers).map(str.upper) if new_form == "words" else codes[:1]
    new_path = write(new_rows.to_csv(index=False), "new.csv")
    assert main(["run", str(path), "--out", str(tmp_path / "fit")]) == 0
    assert main(["apply", str(tmp_path / "fit/model.json"), str(new_path), "--out", str(tmp_path / "new")]) == 0
    assert_allclose(read_scores(tmp_path / "new"), read_scores(tmp_path / "fit")[:1])


def test_new_answer_is_added_only_if_it_moves_no_fitted_code():
    scale = AnswerScale("Q1", {"Rarely": 1, "Often": 2, "Always": 3})
    extended = extend_scale(scale, ["Never", "Sometimes", "no opinion", "banana", "2"])
    assert extended.codes == scale.codes | {"Never": 0, "no opinion": None}
    assert extend_scale(AnswerScale("Q1", {"1 - low": 1}), ["5 - high"]).codes["5 - high"] == 5


def test_scales_of_parts_merge_to_the_scale_of_the_whole():
    first, second = (
        AnswerScale("Q1", code_answers(answers))
        for answers in (["Never", "Sometimes", "Often"], ["Rarely", "Often", "Always"])
    )
    assert merge_scales(first, second).codes == {"Never": 1, "Rarely": 2, "Sometimes": 3, "Often": 4, "Always": 5}


def test_ignored_item_is_exported_in_words_and_a_project_repeats_the_run(tmp_path, write_survey, codes):
    words = convert_to_answers(codes, AGREEMENT).mask(codes.cumsum() % 29 == 0, "Don't know")
    arguments = ["run", str(write_survey(words)), "--ignore", "Q2", "--write", "scores", "--write", "project"]
    assert main([*arguments, "--out", str(tmp_path / "fit")]) == 0
    assert read_csv_columns(tmp_path / "fit/scores.csv")["Q2"] == words["Q2"].tolist()
    (project,) = (tmp_path / "fit").glob("*.pcadesk")
    assert main(["run", str(project), "--out", str(tmp_path / "again")]) == 0
    assert (tmp_path / "again/scores.csv").read_bytes() == (tmp_path / "fit/scores.csv").read_bytes()


def test_dataframe_of_words_is_analysed_like_its_codes(codes):
    assert_allclose(pcadesk.analyse(convert_to_answers(codes, AGREEMENT)).scores, pcadesk.analyse(codes).scores)
