"""Flags, limits, missing words, units and filled group names: alone, together, reversed, and in new rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pcadesk.cli import main
from pcadesk.core.messages import InputError
from tests.io.test_missing_codes import get_diagnostics
from tests.tables import format_csv, generate_correlated_matrix, get_variable_matrix, read_checked_table


@pytest.fixture
def values(rng):
    return generate_correlated_matrix(rng, 300, 4).round(2)


def build_mixed_cells(values):
    """Write every notation into the last rows of `values`, in place, and return the cells. Column 3 has a unit."""
    cells = values.astype(object)
    cells[:, 3] = [f"{value} mg/L" for value in values[:, 3]]
    for row, column, cell, value in [
        (-1, 0, ">50 J", 50),
        (-1, 1, "Filtered", np.nan),
        (-1, 2, "30.5 (e)", 30.5),
        (-1, 3, "≥ 45.5 mg/L J", 45.5),
        (-2, 0, "<20.5 U", 10.25),
        (-2, 1, "-999 p", np.nan),
        (-2, 2, ": c", np.nan),
        (-2, 3, "Filtered", np.nan),
        (-3, 0, "31.5*", 31.5),
        (-3, 3, "-999 mg/L", np.nan),
        (-4, 3, "29.5 mg/L*", 29.5),
    ]:
        cells[row, column], values[row, column] = cell, value
    return cells


@pytest.mark.parametrize("format_name", ["point", "comma", "workbook"])
def test_notations_compose_in_the_last_block(small_blocks, write, tmp_path, values, format_name):
    text = format_csv(cells := build_mixed_cells(values))
    path = write(text.replace(",", ";").replace(".", ",") if format_name == "comma" else text)
    if format_name == "workbook":
        pd.DataFrame(cells, columns=list("abcd")).to_excel(path := tmp_path / "table.xlsx", index=False)
    table = read_checked_table(path)
    assert_array_equal(get_variable_matrix(table), values)
    diagnostics = get_diagnostics(table)
    assert set(diagnostics) == {"missing-words", "flags", "cell-units", "above-limit", "gap-code", "below-limit"}
    assert diagnostics["flags"].text.endswith("“(e)”, “*”, “J”, “U” and “p”.")
    assert diagnostics["above-limit"].text.startswith("2 cells are above a limit")


@pytest.mark.parametrize("row", [-1, -2, -3])
def test_one_new_row_is_read_like_the_fitted_table(write, tmp_path, values, row):
    header, *lines = format_csv(build_mixed_cells(values)).splitlines()
    fit, new = tmp_path / "fit", tmp_path / "new"
    assert main(["run", str(write("\n".join([header, *lines]))), "--out", str(fit), "--missing", "mean"]) == 0
    assert main(["apply", str(fit / "model.json"), str(write(f"{header}\n{lines[row]}")), "--out", str(new)]) == 0
    assert_allclose(pd.read_csv(new / "scores.csv").PC1[0], pd.read_csv(fit / "scores.csv").PC1.iloc[row])


def test_new_row_can_have_a_notation_that_the_fitted_table_lacked(write, tmp_path, values):
    fit, new = tmp_path / "fit", tmp_path / "new"
    assert main(["run", str(write(format_csv(values))), "--out", str(fit)]) == 0
    first, second, third, fourth = values[0]
    path = write(f"sample,x1,x2,x3,x4\ns1,>{first},{second} p,{third},{fourth}*")
    assert main(["apply", str(fit / "model.json"), str(path), "--out", str(new)]) == 0
    assert_allclose(pd.read_csv(new / "scores.csv").PC1[0], pd.read_csv(fit / "scores.csv").PC1[0])


@pytest.mark.parametrize(("template", "code"), [("{} p", "flags"), (">{}", "above-limit"), ("N/F", "missing-words")])
def test_reversal_leaves_the_cells_as_words(write, values, template, code):
    cells = values.astype(object)
    for column, rows in enumerate((slice(1, None, 3), slice(2, None, 4))):
        cells[rows, column] = [template.format(value) for value in values[rows, column]]
    table = read_checked_table(path := write(format_csv(cells)))
    assert len(table.variables) == 4
    reversed_table = read_checked_table(path, *get_diagnostics(table)[code].edit.changes)
    assert [column.name for column in reversed_table.variables] == ["x3", "x4"]


@pytest.mark.parametrize("code", ["flags", "above-limit", "missing-words"])
def test_reversal_leads_to_the_table_when_notations_fill_a_row(write, values, code):
    path = write(format_csv(np.roll(build_mixed_cells(values), 100, axis=0)))
    table = read_checked_table(path, *get_diagnostics(read_checked_table(path))[code].edit.changes)
    assert (table.row_count, len(table.variables)) == (300, 4)
    assert "stray-words" in get_diagnostics(table)


def test_reversal_is_not_offered_if_it_would_leave_no_variable(write, values):
    cells = np.where(np.add.outer(range(300), range(4)) % 3, values.astype(str), np.char.add(">", values.astype(str)))
    assert get_diagnostics(read_checked_table(write(format_csv(cells))))["above-limit"].edit is None


def test_column_that_is_flagged_throughout_follows_its_neighbours(write, values):
    cells = values.astype(object)
    cells[::7, 2], cells[:, 3] = ([f"{value} p" for value in column] for column in (values[::7, 2], values[:, 3]))
    cells[:120, 3], cells[:9, 2], values[:120, 3], values[:9, 2] = ":", ":", np.nan, np.nan
    assert_array_equal(get_variable_matrix(read_checked_table(write(format_csv(cells)))), values)


@pytest.mark.parametrize("cell", ["1.2M", "3.4 K", "2.5B", "12.5 d", "5.5 kg", "4.5 ms", "12A", "31.5 F"])
def test_multiplier_or_unit_is_no_flag(write, values, cell):
    cells = values.astype(object)
    cells[[5, 9], 1] = cell
    table = read_checked_table(write(format_csv(cells)))
    assert get_diagnostics(table)["stray-words"].rows == (5, 9)


def test_transposed_table_keeps_its_class_row_and_its_rows_of_missing_words(write, values):
    cells = values[:30].astype(object)
    cells[5], cells[6:25, 0], cells[8:12, 1], cells[29] = "N/F", "N/F", "N/F", ["wild", "wild", "mutant", "mutant"]
    table = read_checked_table(write(format_csv(cells)), transpose=True)
    assert table.row_count == 4
    assert [column.text.to_pylist() for column in table.annotations[1:]] == [cells[29].tolist()]


def test_minority_unit_is_missing_and_named(write, values):
    cells = [f"{value} {'g' if row % 10 == 9 else 'mg'}" for row, value in enumerate(values[:, 0])]
    table = read_checked_table(write(format_csv(values, mass=cells)))
    assert table.columns_by_name["mass"].missing_count == 30
    assert "“mass” is in more than one unit: “mg” and “g”" in get_diagnostics(table)["mixed-units"].text


@pytest.mark.parametrize(
    ("first_cell", "last_cell", "is_mixed"), [("0.25", "31%", True), ("$3.5", "€4", True), ("25", "31%", False)]
)
def test_symbol_in_a_later_block(small_blocks, write, values, first_cell, last_cell, is_mixed):
    table = read_checked_table(path := write(format_csv(values, share=[first_cell] * 299 + [last_cell])))
    assert ("mixed-units" in get_diagnostics(table)) == is_mixed
    if is_mixed:
        edited_table = read_checked_table(path, *get_diagnostics(table)["mixed-units"].edit.changes)
        assert_array_equal(get_variable_matrix(edited_table), values)


def clear_repeats(names):
    return [name if not row or name != names[row - 1] else "" for row, name in enumerate(names)]


def test_nested_names_fill_down_across_blocks(small_blocks, write, values):
    expected = {
        "Site": np.repeat(["north", "south", "west"], [90, 150, 60]).tolist(),
        "Year": np.repeat(["2021", "2022", "2021", "2022", "2023", "2021"], [60, 30, 40, 50, 60, 60]).tolist(),
        "Plot": np.resize(np.repeat(["a", "b"], 5), 300).tolist(),
    }
    frame = pd.DataFrame({name: clear_repeats(cells) for name, cells in expected.items()})
    table = read_checked_table(
        path := write(frame.join(pd.DataFrame(values, columns=list("abcd"))).to_csv(index=False))
    )
    assert {name: table.get_text(table.columns_by_name[name]).to_pylist() for name in expected} == expected
    assert_array_equal(get_variable_matrix(table), values)
    reversed_table = read_checked_table(path, *get_diagnostics(table)["fill-down"].edit.changes)
    assert reversed_table.columns_by_name["Site"].text.to_pylist() == frame.Site.tolist()


def test_doubtful_names_are_filled_only_by_the_edit(write, values):
    names = np.repeat(["Ann", "Bo", "Cy"], [90, 150, 60]).tolist()
    table = read_checked_table(path := write(format_csv(values, batch=clear_repeats(names))))
    assert table.columns_by_name["batch"].text.to_pylist() == clear_repeats(names)
    edited_table = read_checked_table(path, *get_diagnostics(table)["possible-fill-down"].edit.changes)
    assert edited_table.columns_by_name["batch"].text.to_pylist() == names
    with pytest.raises(InputError, match="“bach”"):
        read_checked_table(path, fill_down=("bach",))


def test_measurement_of_each_block_is_not_filled(write, values):
    values[np.arange(300) % 5 > 0, 0] = np.nan
    assert "fill-down" not in get_diagnostics(read_checked_table(write(format_csv(values))))


@pytest.mark.parametrize("template", ["{} p", "{}*", ">{}", ": ", "Filtered"])
def test_row_in_another_notation_is_no_header(write, values, template):
    cells = (values := values[:30]).astype(object)
    for row in (0, 14):
        cells[row] = [template.format(value) for value in values[row]]
        values[row] = values[row] if "{}" in template else np.nan
    table = read_checked_table(write(format_csv(cells)))
    assert_array_equal(get_variable_matrix(table), values)
    assert len(table.diagnostics) == 1
