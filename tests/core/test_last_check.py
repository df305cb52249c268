"""The prominent diagnostics on a result that misleads, and their rate of false alarms."""

import numpy as np
import pandas as pd
import pytest

import pcadesk
from pcadesk.core.analysis import analyse_table
from pcadesk.core.diagnostics.advice import collect_advice
from pcadesk.core.settings import AnalysisSettings
from pcadesk.model.pipeline import compute_document
from tests.core.data_kinds import build_table, generate_curves
from tests.tables import build_labelled_dataframe, generate_correlated_matrix, get_edited_options


def list_questions(state):
    return [diagnostic for diagnostic in state.diagnostics if diagnostic.is_prominent]


def ask_question(data, **options):
    """Return the diagnostic that the window shows above the plot, or None."""
    return next(iter(list_questions(pcadesk.analyse(data, **options)._state)), None)


@pytest.fixture
def dataframe(rng):
    return build_labelled_dataframe(generate_correlated_matrix(rng, 80, 6))


@pytest.mark.parametrize("method", ["classical", "robust", "kernel"])
def test_one_variable_is_reported_with_the_columns_that_could_join_it(dataframe, method):
    dataframe.iloc[30:, 1:3] = np.nan
    question = ask_question(dataframe.iloc[:, :3], method=method)
    assert "Only “x1”" in question.text
    assert get_edited_options(question.edit) == {"use": ("x2", "x3")}


def test_two_samples_and_proportional_variables_are_reported(dataframe):
    assert get_edited_options(ask_question(dataframe[:2]).edit) == {"transpose": True}
    assert "proportional" in ask_question(dataframe[["x1"]].assign(x2=2 * dataframe["x1"])).text


def test_mostly_unused_columns_are_reported_unless_the_user_chose_them(dataframe, rng):
    words = {f"site {name}": rng.choice([f"{name} north", f"{name} south"], 80) for name in "abcdefghi"}
    assert "Only 2 of 11 columns" in ask_question(dataframe.iloc[:, :2].assign(**words)).text
    assert not ask_question(dataframe.assign(**words))
    wide = build_labelled_dataframe(generate_correlated_matrix(rng, 80, 20))
    assert not ask_question(wide, ignore=wide.columns[3:])


def test_mostly_dropped_rows_are_reported_unless_the_user_excluded_them(dataframe, rng):
    assert not ask_question(dataframe, exclude_rows="1-60")
    question = ask_question(dataframe.mask(rng.random(dataframe.shape) < 0.25), missing="drop")
    assert question.code == "unused-rows"
    assert get_edited_options(question.edit) == {"missing": "auto"}


@pytest.mark.parametrize("row_count", [6, 12, 80])
def test_component_of_one_row_is_prominent(dataframe, row_count):
    dataframe.iloc[3] += 200
    assert get_edited_options(ask_question(dataframe[:row_count]).edit) == {"exclude_rows": "4"}


@pytest.mark.parametrize("name", ["Injection order", "progress", "Duration (in seconds)"])
def test_component_of_a_bookkeeping_variable_is_removed_by_its_edit(rng, name):
    dataframe = build_labelled_dataframe(generate_correlated_matrix(rng, 80, 6, rank=1))
    state = pcadesk.analyse(dataframe.assign(**{name: rng.uniform(1, 99, 80)}), use=name)._state
    (question,) = list_questions(state)
    assert question.text.startswith(f"PC2 follows “{name}”")
    assert not list_questions(compute_document(state.document.apply(*question.edit.changes), state))


def test_drift_is_attributed_to_the_date_or_else_to_the_order(dataframe, rng):
    drifting = dataframe + np.linspace(0, 40, 80)[:, None]
    assert "PC1 follows the order" in ask_question(drifting).text
    dated = drifting.assign(day=pd.date_range("2024-01-01", periods=80).strftime("%Y-%m-%d")).iloc[rng.permutation(80)]
    assert "PC1 follows “day”" in ask_question(dated).text


def test_table_that_is_sorted_by_a_variable_has_no_drift(dataframe, rng):
    assert not ask_question((dataframe + rng.uniform(0, 60, (80, 1))).sort_values("x1"))


def test_noisy_ends_of_spectra_are_cropped_by_the_edit(rng):
    spectra = pd.DataFrame(generate_curves(rng, 300, 4, 20, 0.0005), columns=range(900, 1500, 2))
    assert not ask_question(spectra, preset="auto")
    spectra.iloc[:, -20:] += rng.normal(0, 0.5, (len(spectra), 20))
    assert get_edited_options(ask_question(spectra, preset="auto").edit) == {"range": ("900:1456",)}


def test_one_variable_is_asked_about_before_an_extreme_row(dataframe):
    dataframe.iloc[3] += 200
    codes = [question.code for question in list_questions(pcadesk.analyse(dataframe[["x1"]])._state)]
    assert codes == ["one-component", "few-rows"]


def generate_sorted_groups(rng, row_count, column_count):
    """Return unlabelled groups that follow one another, in the order of their means."""
    codes = np.sort(rng.integers(0, rng.integers(2, 4), row_count))
    return rng.normal(0, 1, (row_count, column_count)) + np.outer(codes, rng.normal(0, 2, column_count))


def generate_skewed_values(rng, row_count, column_count):
    return np.exp(0.2 * generate_correlated_matrix(rng, row_count, column_count) / 4)


@pytest.mark.parametrize(
    "generate_values", [generate_correlated_matrix, generate_sorted_groups, generate_skewed_values]
)
def test_false_alarms_are_rare(rng, generate_values):
    alarm_count = 0
    for _ in range(150):
        values = generate_values(rng, rng.choice([6, 9, 15, 30, 100]), rng.choice([3, 8, 40]))
        advice = collect_advice(analyse_table(build_table(values), AnalysisSettings()))
        alarm_count += any(diagnostic.is_prominent for diagnostic in advice)
    assert alarm_count <= 3
