"""Missing-value codes: those that detection finds, those that it asks about, and `--missing-code`."""

from copy import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pcadesk
from pcadesk.io.detection.rules import RULES
from pcadesk.io.detection.table_detector import detect_table
from pcadesk.io.options import ReadOptions
from pcadesk.io.source import Source
from pcadesk.persistence.legacy.rules import RULES_BY_VERSION
from tests.io.corpus.cells import draw_answers
from tests.tables import (
    build_labelled_dataframe,
    format_csv,
    generate_correlated_matrix,
    get_variable_matrix,
    read_checked_table,
)


def get_diagnostics(table):
    return {diagnostic.code: diagnostic for diagnostic in table.diagnostics}


@pytest.mark.parametrize(
    ("code", "count", "level", "expected_note"),
    [
        (-999, 1, 28, "gap-code"),
        (-99.9, 2, 28, "gap-code"),
        (-200, 2, 28, "gap-code"),
        (9999, 2, 28, "gap-code"),
        (999, 2, 400, "gap-code"),
        (9999, 1, 28, "possible-missing-code"),
        (99.9, 3, 1, "possible-missing-code"),
        (65535, 3, 1000, "possible-missing-code"),
        (0, 3, 230, "possible-missing-code"),
        (-200, 1, 28, None),
        (1e50, 1, 28, None),
        (999, 2, 997.5, None),
    ],
)
def test_rare_code_in_any_block(small_blocks, monkeypatch, write, rng, code, count, level, expected_note):
    monkeypatch.setattr("pcadesk.io.detection.cells.codes.screening._MAX_ROW_COUNT", 60)
    values = (generate_correlated_matrix(rng, 300, 3, noise=0.1) / [1, 20, 1] + [0, level, 0]).round(2)
    values[[251, 7, 122][:count], 1] = code
    table = read_checked_table(path := write(format_csv(values)))
    diagnostics, masked = get_diagnostics(table), np.where(values == code, np.nan, values)
    assert list(diagnostics) == [expected_note] * bool(expected_note)
    assert_array_equal(get_variable_matrix(table), masked if expected_note == "gap-code" else values)
    if expected_note:
        assert str(code) in diagnostics[expected_note].text
        edited_table = read_checked_table(path, *diagnostics[expected_note].edit.changes)
        assert_array_equal(get_variable_matrix(edited_table), values if expected_note == "gap-code" else masked)
        assert expected_note not in get_diagnostics(edited_table)


def test_code_stays_a_value_in_the_columns_whose_range_includes_it(write, rng):
    answers = draw_answers(rng, 1, 5)
    answers[rng.random(answers.shape) < 0.08] = 9
    points = np.resize(np.arange(11.0)[::-1], len(answers))
    table = read_checked_table(write(format_csv(answers, points=points)), use=("points",))
    assert_array_equal(get_variable_matrix(table), np.column_stack([np.where(answers == 9, np.nan, answers), points]))


def test_identifier_that_equals_a_code_stays(write, rng):
    values, identifiers = generate_correlated_matrix(rng, 30).round(2), np.repeat([*range(1, 15), 9999], 2)
    values[[3, 9], 0] = 9999
    table = read_checked_table(write(format_csv(values, subject_id=identifiers)))
    assert get_diagnostics(table)["gap-code"].columns == (table.variables[0].name,)
    assert table.columns_by_name["subject_id"].missing_count == 0


def test_limit_is_no_code(write, rng):
    cells = generate_correlated_matrix(rng).round(2).astype(object)
    cells[[3, 9, 20], :2] = ">9999"
    table = read_checked_table(write(format_csv(cells)), missing_code=(9999.0,))
    assert (get_variable_matrix(table) == 9999).sum() == 6


def test_every_code_of_format_2_is_still_found(write, rng):
    released_rules, found_count = replace(RULES, cell_rules=RULES_BY_VERSION[2].cell_rules), 0
    for _ in range(15):
        shape = rng.integers(3, 40), 3
        values = rng.choice([rng.integers(0, 11, shape), rng.normal(20, 9, shape), rng.lognormal(0, 1, shape)]).round(2)
        for code in rng.choice([-9, 99, -99, -99.9, 999, -999, 999.9, -999.25, 9999, -99999], 2):
            values[rng.integers(shape[0], size=2), rng.integers(3, size=2)] = code
        source = Source(str(write(format_csv(values))))
        was_missing, is_missing = (
            np.isnan(detect_table(source, ReadOptions(header_line=1), rules=rules).numbers.to_array()[:, 1:])
            for rules in (released_rules, RULES)
        )
        assert is_missing[was_missing].all()
        found_count += was_missing.sum()
    assert found_count > 15


def test_named_code_spares_counters_and_identifiers(write, rng):
    values = rng.integers(1, 8, (30, 4)).astype(float)
    frame = pd.DataFrame(values, columns=list("abcd")).assign(n=range(1, 31), subject_id=rng.permutation(30))
    table = read_checked_table(write(frame.to_csv(index=False)), missing_code=(6.0,))
    assert_array_equal(get_variable_matrix(table), np.where(values == 6, np.nan, values))
    assert [column.missing_count for column in table.annotations] == [0, 0]


def test_named_code_matches_its_float32_rounding(tmp_path, rng):
    values = rng.uniform(-20, 20, (30, 3)).astype(np.float32)
    values[4, 1] = -9.9
    build_labelled_dataframe(values).to_parquet(path := tmp_path / "table.parquet")
    assert [column.missing_count for column in read_checked_table(path, missing_code=(-9.9,)).variables] == [0, 1, 0]


@pytest.mark.parametrize(("code", "options"), [(-999, ReadOptions()), (30, ReadOptions(missing_codes=(30,)))])
def test_code_of_a_wide_table_is_one_coding(tmp_path, rng, code, options):
    values = rng.normal(30, 1, (10, 3000))
    values[5, 1234], values[2, 2000:2100] = code, code
    np.save(path := tmp_path / "table.npy", values)
    table = detect_table(Source(str(path)), options)
    assert_array_equal(np.isnan(table.numbers.to_array()), values == code)
    assert [coding.exempt_columns for coding in table.plan.cell_rules.codings] == [()]


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize(("code", "options"), [(-200, {}), (30, {"missing_code": [30]})])
def test_one_new_sample_has_the_code_in_any_variable(rng, transpose, code, options):
    frame = build_labelled_dataframe(generate_correlated_matrix(rng, 20, 12))
    frame.iloc[[3, 8, 11], :3] = code
    results = pcadesk.analyse(frame.T if transpose else frame, transpose=transpose, components=2, **options)
    coded, empty = (frame[:1].assign(x9=value) for value in (code, np.nan))
    actual, expected = (results.project(rows.T if transpose else rows)[["PC1", "PC2"]] for rows in (coded, empty))
    assert_allclose(actual, expected)


def test_new_rows_keep_a_value_that_the_fitted_table_measured(rng):
    results = pcadesk.analyse(build_labelled_dataframe(rng.uniform(-300, 300, (40, 3))), components=2)
    new_rows = build_labelled_dataframe(rng.uniform(10, 20, (30, 3)))
    new_rows.iloc[:5] = -200
    actual, expected = (
        results.project(rows)[["PC1", "PC2"]] for rows in (new_rows, new_rows + 1e-9 * rng.random((30, 3)))
    )
    assert_allclose(actual, expected, atol=1e-8)
