"""Detection in hand-made spreadsheets and instrument exports: summary rows, two-line headers, codes and units."""

from functools import partial

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from pcadesk.core.messages import InputError
from tests.tables import (
    format_csv,
    generate_correlated_matrix,
    get_edited_options,
    get_variable_matrix,
    get_variable_values,
    read_checked_table,
)


def format_line(label, values):
    return ",".join([label, *map(str, values)])


def get_diagnostic(table, code):
    (diagnostic,) = (diagnostic for diagnostic in table.diagnostics if diagnostic.code == code)
    return diagnostic


# By row label. `{}` stands for the group's name.
STATISTICS = {
    **dict.fromkeys(("Mean", "{} average", "MW", "平均", ""), np.mean),
    **dict.fromkeys(("SD", "Sigma", "±", " "), partial(np.std, ddof=1)),
    "{} SEM": lambda rows, axis: rows.std(axis, ddof=1) / len(rows) ** 0.5,
    "n": lambda rows, axis: np.full(rows.shape[1], len(rows)),
    "Subtotal": np.sum,
    "Median": np.median,
    "Min": np.min,
    "Max": np.max,
}
SUMMARY_LABEL_SEQUENCES = [
    *(["Mean"], ["Subtotal"], ["Median"], ["Mean", "SD"], ["SD", "Mean"], ["MW", "±"], ["平均", "Sigma"]),
    *(["{} average", "{} SEM", "n"], ["n", "Mean", "SD"], ["Min", "Max", "Mean", "Sigma"], ["", " "]),
]


@pytest.mark.parametrize("summary_labels", SUMMARY_LABEL_SEQUENCES, ids=str)
@settings(max_examples=6)
@example(group_size=19, group_count=2, has_last_summary=False, seed=0)
@example(group_size=8, group_count=3, has_last_summary=False, seed=0)
@given(
    group_size=st.integers(3, 40),
    group_count=st.integers(1, 5),
    has_last_summary=st.booleans(),
    seed=st.integers(0, 999),
)
def test_group_summaries_are_skipped_and_all_samples_remain(
    small_blocks, write, summary_labels, group_size, group_count, has_last_summary, seed
):
    values, lines = (
        generate_correlated_matrix(np.random.default_rng(seed), group_size * group_count, 6, noise=1).round(2),
        ["n,a,b,c,d,e,f"],
    )
    for group, rows in enumerate(np.split(values, group_count)):
        lines += [format_line(f"s{group}-{index}", row) for index, row in enumerate(rows)]
        if has_last_summary or not group or group < group_count - 1:
            lines += [
                format_line(name.format(f"Dose {group}"), STATISTICS[name](rows, axis=0).round(3))
                for name in summary_labels
            ]
    table = read_checked_table(path := write("\n".join(lines)))
    assert_array_equal(get_variable_matrix(table), values)
    assert read_checked_table(path, *table.diagnostics[0].edit.changes).row_count == len(lines) - 1


def test_treatment_named_n_below_a_mean_remains_a_sample(write, rng):
    values, lines = generate_correlated_matrix(rng, 12, 4).round(2), ["treatment,a,b,c,d"]
    for name, rows in zip(("Control", "N", "NP"), np.split(values, 3), strict=True):
        lines += [*(format_line(name, row) for row in rows), format_line("Mean", rows.mean(axis=0).round(2))]
    assert_array_equal(get_variable_matrix(read_checked_table(write("\n".join(lines)))), values)


def test_unconfirmed_mean_row_remains_a_sample_with_a_warning(write, rng):
    table = read_checked_table(write(format_csv(generate_correlated_matrix(rng, 20)).replace("s7,", "Mean,")))
    assert table.row_count == 20
    assert "“Mean” count as samples" in get_diagnostic(table, "doubtful-summaries").text


@example(5, 0, 1390)
@example(2, 2, 309)  # a row happens to equal the median of all the rows above it
@given(st.integers(2, 6), st.integers(0, 3), st.integers(0, 9999))
def test_unlabelled_rows_remain_samples(write, column_count, decimals, seed):
    rng = np.random.default_rng(seed)
    values = generate_correlated_matrix(rng, 60, column_count).round(decimals)
    lines = [
        format_line("" if 0 < row < 55 and rng.random() < 0.3 else f"s{row}", cells) for row, cells in enumerate(values)
    ]
    assert read_checked_table(write("\n".join([format_line("n", "abcdef"[:column_count]), *lines]))).row_count == 60


def test_summary_columns_are_variables_but_not_transposed_samples(write, rng):
    values = generate_correlated_matrix(rng, 30, 6)
    path = write(format_csv(values, Mean=values.mean(axis=1), SD=values.std(axis=1)))
    assert read_checked_table(path, transpose=True).row_count == 6
    assert len(read_checked_table(path).variables) == 8


def test_rows_of_a_group_named_total_remain_samples(write, rng):
    table = read_checked_table(
        write(format_csv(generate_correlated_matrix(rng, 30).round(2), fraction=["dissolved", "bound", "total"] * 10))
    )
    assert table.row_count == 30
    assert table.diagnostics == ()


@pytest.mark.parametrize(
    ("header_lines", "expected_names", "expected_indices"),
    [
        (["n,pH,,Fe,", ",Mean,SD,Mean,SD"], ["pH Mean", "Fe Mean"], [0, 2]),
        (
            [",27 Al,,56 Fe,", "n,Conc. [ppb],Conc. RSD,Conc. [ppb],Conc. RSD"],
            ["27 Al Conc. [ppb]", "56 Fe Conc. [ppb]"],
            [0, 2],
        ),
        (["n,Top,,Sub,", "n,C,N,C,N"], ["Top C", "Top N", "Sub C", "Sub N"], [0, 1, 2, 3]),
        ([",Top,Top,Sub,Sub", "n,C,N,C,N"], ["Top C", "Top N", "Sub C", "Sub N"], [0, 1, 2, 3]),
        ([",Cations,,Anions,", "n,Ca,Mg,Cl,SO4"], ["Ca", "Mg", "Cl", "SO4"], [0, 1, 2, 3]),
        (
            ["n,Yield,,Height,", ",2019,2020,2019,2020"],
            ["Yield 2019", "Yield 2020", "Height 2019", "Height 2020"],
            [0, 1, 2, 3],
        ),
        (["Project,Lake,,Analyst,", "n,pH,N,P,K"], ["pH", "N", "P", "K"], [0, 1, 2, 3]),
        (["n,Al2O3,Al_err,U_mean,U_2SE(int)"], ["Al2O3", "U_mean"], [0, 2]),
        (["n,RDW CV,RDW SD,Stroop RT,Stroop error"], ["RDW CV", "RDW SD", "Stroop RT", "Stroop error"], [0, 1, 2, 3]),
        (["n,pH,SD,Fe,SD"], ["pH", "Fe"], [0, 2]),
        (["n,pH,SD,Fe,SE"], ["pH", "SD", "Fe", "SE"], [0, 1, 2, 3]),
    ],
)
def test_two_line_headers_are_joined_and_uncertainties_excluded(
    write, rng, header_lines, expected_names, expected_indices
):
    values = generate_correlated_matrix(rng, 18, 4).round(2)
    lines = [format_line(f"s{row}", cells) for row, cells in enumerate(values)]
    table = read_checked_table(write("\n".join([*header_lines, *lines])))
    assert list(get_variable_values(table)) == expected_names
    assert table.label.name == "n"
    assert_array_equal(get_variable_matrix(table), values[:, expected_indices])
    assert not any(diagnostic.is_prominent for diagnostic in table.diagnostics)


def test_repeated_wavelength_columns_are_not_transposed_samples(write, rng):
    values = generate_correlated_matrix(rng, 30, 4).round(3)
    lines = [",".join(f"{400 + 5 * row},{cell}" for cell in cells) for row, cells in enumerate(values)]
    path = write("\n".join(["A1,,A2,,B1,,B2,", ",".join(["Wavelength (nm),Abs"] * 4), *lines]))
    assert_array_equal(get_variable_matrix(read_checked_table(path)), values.T)


def test_transposition_is_suggested_for_a_few_analyte_rows(write, rng):
    lines = [
        format_line(name, cells)
        for name, cells in zip(("pH", "Fe", "Zn"), generate_correlated_matrix(rng, 3, 9), strict=True)
    ]
    header = format_line("Analyte", [f"S{number}" for number in range(9)])
    assert get_edited_options(read_checked_table(write("\n".join([header, *lines]))).diagnostics[0].edit) == {
        "transpose": True
    }


@pytest.mark.parametrize(
    ("cell_format", "unit"), [("{} mg/L", "mg/L"), ("{}°C", "°C"), ("{} m²", "m²"), ("{} ± 0.25ab", "a, b, c")]
)
def test_unit_suffix_is_stripped_from_measurements_only(small_blocks, write, rng, cell_format, unit):
    values = generate_correlated_matrix(rng, 200, 3).round(2)
    cells = values.astype(object)
    cells[:, 1] = [cell_format.format(value) for value in values[:, 1]]
    table = read_checked_table(
        write(format_csv(cells, dose=["5 mg", "10 mg"] * 100, mouse=[f"{400 + n}M" for n in range(200)]))
    )
    assert_array_equal(get_variable_matrix(table), values)
    assert unit in get_diagnostic(table, "cell-units").text


def test_table_of_only_missing_values_is_rejected(write):
    with pytest.raises(InputError, match="no values"):
        read_checked_table(write("NA,NA\nNA,NA\nNA,NA\n"), header_line=0)


@example("Average", 4, False, 0)
@example("Average", 10, False, 6248)
@given(
    st.sampled_from(["Average", "Media", "Total", "Park Ave"]), st.integers(3, 12), st.booleans(), st.integers(0, 9999)
)
def test_rows_near_the_mean_with_an_ambiguous_label_remain_samples(write, label, column_count, is_likert_scale, seed):
    rng = np.random.default_rng(seed)
    values = (
        rng.integers(1, 6, (90, column_count))
        if is_likert_scale
        else rng.normal(0.8, 0.001, (90, column_count)).round(4)
    )
    groups = [*rng.choice(["Low", label, "High"], 89), "Low"]
    assert read_checked_table(write(format_csv(values, kind=groups))).row_count == 90


@given(st.integers(3, 12), st.integers(0, 9999))
def test_likert_answers_below_a_mean_remain_samples(write, column_count, seed):
    values, lines = (
        np.random.default_rng(seed).integers(1, 6, (40, column_count)),
        [format_line("n", "abcdefghijkl"[:column_count])],
    )
    for group, rows in enumerate(np.split(values, 5)):
        lines += [
            *(format_line(f"s{group}{index}", row) for index, row in enumerate(rows)),
            format_line("Mean", rows.mean(axis=0)),
        ]
    assert_array_equal(get_variable_matrix(read_checked_table(write("\n".join(lines)))), values)


def test_averages_rounded_to_one_decimal_are_skipped(write, rng):
    values, lines = rng.normal(7, 1.5, (12, 5)).round(1), ["n,a,b,c,d,e"]
    for group, rows in enumerate(np.split(values, 3)):
        lines += [
            *(format_line(f"s{group}{i}", row) for i, row in enumerate(rows)),
            format_line("Average", rows.mean(0).round(1)),
        ]
    assert_array_equal(get_variable_matrix(read_checked_table(write("\n".join(lines)))), values)


@pytest.mark.parametrize(
    ("header", "line_format"), [("Cu;Zn;Sample", "{0} mg/L;{1};s{1}"), ("Sample;Cu;Zn", "s{1};{0} mg/L;{1},5")]
)
def test_unit_is_stripped_in_the_first_column_or_with_decimal_commas(write, header, line_format):
    copper = [1.21, 1.35, 1.02, 0.64, 0.71, 2.04]
    lines = map(line_format.format, copper, [41, 49, 38, 23, 27, 62], strict=True)
    assert get_variable_values(read_checked_table(write("\n".join([header, *lines]))))["Cu"].tolist() == copper
