"""Delimited text: dialects, cell syntax, headers, footers and errors."""

import csv
import gzip
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from pcadesk.core.data import arrow
from pcadesk.core.messages import AmbiguousInputError, InputError
from pcadesk.io.cell_syntax import MISSING_TOKENS, CellKind, parse_cells
from pcadesk.io.grid import BodyOptions
from pcadesk.io.readers.arrow_csv import ArrowParser
from tests.tables import (
    build_labelled_dataframe,
    compute_file,
    format_csv,
    generate_correlated_matrix,
    get_variable_matrix,
    get_variable_values,
    read_checked_table,
)

LABELS = ["001", "1E5", "NA", "a b", 'say "hi"', "x,y;z", "two\nlines", "Größe é", "=1+1", "it's", "p|q", "k"]


@pytest.fixture(params=["small", "large"])
def file_size(request):
    """Run a test with the code paths for a small file and for a large one."""
    if request.param == "large":
        request.getfixturevalue("small_blocks")


@given(
    delimiter=st.sampled_from(",;\t| "),
    decimal=st.sampled_from(".,"),
    line_ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    preamble=st.sampled_from(["", "My results\n\n", "# made by a machine, on Monday\n# version 2\n"]),
    trailer=st.sampled_from(["", "\n\n"]),
    is_gzip=st.booleans(),
    shape=st.tuples(st.integers(12, 150), st.integers(2, 7)),
    seed=st.integers(0, 999),
)
def test_table_round_trips_in_any_dialect(
    file_size, write, delimiter, decimal, line_ending, encoding, quoting, preamble, trailer, is_gzip, shape, seed
):
    rng = np.random.default_rng(seed)
    values = (generate_correlated_matrix(rng, *shape) - 30).round(2)
    values[rng.random(shape) < 0.05] = np.nan
    labels = [LABELS[row] if row < 12 else f"s{row}" for row in range(shape[0])]
    names = [f"Température {index}" for index in range(shape[1])]
    rows = [
        [label, *(("NA" if np.isnan(value) else str(value).replace(".", decimal)) for value in row)]
        for label, row in zip(labels, values, strict=True)
    ]
    csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting, lineterminator="\n").writerows(
        [["name", *names], *rows]
    )
    data = (preamble + text.getvalue() + trailer).replace("\n", line_ending).encode(encoding)
    table = read_checked_table(write(gzip.compress(data) if is_gzip else data, "table.dat"))
    assert list(get_variable_values(table)) == names
    assert_array_equal(get_variable_matrix(table), values)
    assert [label.replace("\r\n", "\n") for label in table.label.text.to_pylist()] == labels


@pytest.mark.parametrize(
    ("cell", "decimal", "expected_value", "expected_kind"),
    [
        (" 1,234.50 ", ".", 1234.5, CellKind.NUMBER),
        ("1.234,5", ",", 1234.5, CellKind.NUMBER),
        ("1\u202f234,5", ",", 1234.5, CellKind.NUMBER),
        ("1'234'567", ".", 1234567, CellKind.NUMBER),
        ("12,34,567", ".", 1234567, CellKind.NUMBER),
        ("−2.5E−3", ".", -0.0025, CellKind.NUMBER),
        ("1.5D+02", ".", 150, CellKind.NUMBER),
        ("12 %", ".", 12, CellKind.NUMBER),
        ("-$3.50", ".", -3.5, CellKind.NUMBER),
        ("+.5", ".", 0.5, CellKind.NUMBER),
        ("(1,200.5)", ".", -1200.5, CellKind.NUMBER),
        ("3,5-", ",", -3.5, CellKind.NUMBER),
        ("１２．５", ".", 12.5, CellKind.NUMBER),
        ("\u3000\u168012", ".", 12, CellKind.NUMBER),
        ("< 0,5", ",", 0.5, CellKind.BELOW_LIMIT),
        ("< LOD", ".", np.nan, CellKind.BELOW_LIMIT),
        *((token, ".", np.nan, CellKind.MISSING) for token in (*map(str.swapcase, MISSING_TOKENS), "Err:502", "1e999")),
        *((limit, ".", np.nan, CellKind.BELOW_LIMIT) for limit in ("bdl", "BLQ", "Below detection limit")),
        *(
            (word, ".", np.nan, CellKind.WORD)
            for word in ("0,435", "1,23", "1.2.3", "12 mg", "0x10", "2024-01-31", "10²", "1e", "é1", "ẞ1")
        ),
    ],
)
def test_cell_is_parsed_to_its_value_and_kind(cell, decimal, expected_value, expected_kind):
    values, kinds = parse_cells(arrow.from_strings([cell]), decimal)
    assert_array_equal(values, [expected_value])
    assert kinds[0] == expected_kind


CLEAN_LINES = ["id,a,b,c", "p,1.5,20,3.25", "q,2.5,10,7", "r,4,15,1", "s,3,12.5,2"]
CLEAN_VALUES = [[1.5, 20, 3.25], [2.5, 10, 7], [4, 15, 1], [3, 12.5, 2]]
LAYOUTS = {
    "a title": ["Results,,,", ",,,", *CLEAN_LINES],
    "metadata before the header": ["Instrument,NIR", "Temperature,25", "Gain,2.5", "", *CLEAN_LINES],
    "a sep line": ["sep=;", *(line.replace(",", ";") for line in CLEAN_LINES)],
    "row names": ["a,b,c", *CLEAN_LINES[1:]],
    "a commented header": ["# id,a,b,c", *CLEAN_LINES[1:]],
    "units": [CLEAN_LINES[0], "unit,mg/L,%,°C", *CLEAN_LINES[1:]],
    "dashes for units": [CLEAN_LINES[0], ",-,-,-", *CLEAN_LINES[1:]],
    "methods above and units below": [",ICP,ICP,ICP", ",a,b,c", "id,ppm,ppm,%", *CLEAN_LINES[1:]],
    "empty rows and columns": [",," + line.replace(",", ",,", 1) + "," for line in CLEAN_LINES[:3]]
    + [",,,,,,,", "  ", ""]
    + [",," + line.replace(",", ",,", 1) + "," for line in CLEAN_LINES[3:]],
    "trailing separators": [CLEAN_LINES[0], *(line + ",," for line in CLEAN_LINES[1:3]), *CLEAN_LINES[3:]],
    "padding": [line.replace(",", ", ") for line in CLEAN_LINES],
    "aligned columns": ["  " + line.replace(",", "    ") for line in CLEAN_LINES],
    "totals": [*CLEAN_LINES, "Total,11,57.5,13.25", "Mean,2.75,14.4,3.3", "SD,1,4,2"],
    "unlabelled totals": [*CLEAN_LINES, ",11,57.5,13.25"],
    "comments": [*CLEAN_LINES[:3], "# calibrated again", *CLEAN_LINES[3:], "", "Source: our own survey,,,"],
    "a code fence": ["```csv", *CLEAN_LINES, "```"],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_give_the_clean_table(file_size, write, layout):
    table = read_checked_table(write("\n".join(LAYOUTS[layout])))
    assert list(get_variable_values(table)) == list("abc")
    assert table.label.text.to_pylist() == list("pqrs")
    assert_array_equal(get_variable_matrix(table), CLEAN_VALUES)


@pytest.mark.parametrize(
    ("header", "expected_names"),
    [
        ("sample,900,902,904", ["900", "902", "904"]),
        (",2001,2002,2003", ["2001", "2002", "2003"]),
        ("gene,17,4,9", ["17", "4", "9"]),
        ("id,a,a,a (2)", ["a", "a (3)", "a (2)"]),
        (None, ["V2", "V3", "V4"]),
    ],
)
def test_header_gives_the_variable_names(write, header, expected_names):
    table = read_checked_table(write("\n".join([*filter(None, [header]), *CLEAN_LINES[1:]])))
    assert list(get_variable_values(table)) == expected_names
    assert_array_equal(get_variable_matrix(table), CLEAN_VALUES)


@given(st.integers(3, 40), st.integers(1, 12), st.integers(0, 9999))
def test_numeric_first_row_is_not_detected_as_a_header(write, row_count, column_count, seed):
    values = generate_correlated_matrix(np.random.default_rng(seed), row_count + 5, column_count).round(2)
    assert_array_equal(
        get_variable_matrix(read_checked_table(write("\n".join(",".join(map(str, row)) for row in values)))), values
    )


@pytest.mark.parametrize("last_line", ["Max,3,12.5,2", "SD,3,12.5,2", "Totally new,3,12.5,2"])
def test_last_sample_is_not_detected_as_a_summary_row(write, last_line):
    assert read_checked_table(write("\n".join([*CLEAN_LINES[:-1], last_line]))).row_count == 4


def test_read_options_override_detection(write):
    path = write("\n".join(["x,y,z,w", *CLEAN_LINES, "Total,11,57.5,13.25"]))
    table = read_checked_table(path, header_line=2, skip_line=(4,), keep_footer=True)
    assert list(get_variable_values(table)) == list("abc")
    assert table.label.text.to_pylist() == ["p", "r", "s", "Total"]


def test_ambiguous_decimal_mark_raises_with_an_edit_for_each_reading(file_size, write):
    path = write("n;a;b\n" + "".join(f"s{row};1,{286 + row * 7 % 300};{row * 7 % 11}\n" for row in range(300)))
    with pytest.raises(AmbiguousInputError, match="1,286") as error_info:
        read_checked_table(path)
    assert [
        get_variable_values(read_checked_table(path, *edit.changes))["a"][0] for edit in error_info.value.edits
    ] == [1286, 1.286]


def test_point_is_ambiguous_only_among_three_digit_integers(write):
    with pytest.raises(AmbiguousInputError):
        read_checked_table(write("n;a\np;1.286\nq;954\nr;2.100\n"))
    assert get_variable_values(read_checked_table(write("n;a\np;1.286\nq;9.540\nr;2.100\n")))["a"][0] == 1.286


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("7,5", 7.5),
        ("lost", np.nan),
        ("<4", 2),
        ("1 200", 1200),
        ("−3", -3),
        ("#N/A", np.nan),
        ("inf", np.nan),
        ('"8"', 8),
    ],
)
@pytest.mark.parametrize("column_count", [3, 600])
def test_formatted_cell_after_the_sample_is_parsed(small_blocks, write, cell, expected, column_count):
    values = np.random.default_rng(0).integers(10, 99, (60, column_count)).astype(float)
    cells = values.astype(int).astype(str).astype(object)
    cells[55, 1], values[55, 1] = cell, expected
    text = "\n".join(
        [
            ";".join(["n", *(f"x{i}" for i in range(column_count))]),
            *(";".join([f"é{row}", *line]) for row, line in enumerate(cells)),
        ]
    )
    assert_array_equal(get_variable_matrix(read_checked_table(write(text))), values)


def test_column_with_non_ascii_text_after_the_sample_keeps_its_original_text(small_blocks, write):
    codes = [f"{row}.50" if row < 100 else f"code é{row}" for row in range(400)]
    table = read_checked_table(
        write(("a,b,code\n" + "".join(f"{i % 7},{i % 5},{code}\n" for i, code in enumerate(codes))).encode("cp1252"))
    )
    assert table.columns_by_name["code"].text.to_pylist() == codes


@pytest.mark.parametrize("line_ending", ["\n", "\r\n"])
def test_wide_table_with_quotes_and_missing_values_round_trips(small_blocks, write, rng, line_ending):
    values = generate_correlated_matrix(rng, 40, 700).round(3)
    values[rng.random(values.shape) < 0.03] = np.nan
    kinds = ['a, "b"' if row == 30 else "plain" for row in range(40)]
    table = read_checked_table(write(format_csv(values, kind=kinds).replace("\n", line_ending).replace("s7,", '"s7",')))
    assert_array_equal(get_variable_matrix(table), values)
    assert table.columns_by_name["kind"].text.to_pylist() == kinds
    assert table.label.text[6].as_py() == "s7"


@pytest.mark.parametrize("delimiter", [",", "\t", "|"])
def test_single_column_parser_matches_the_cells_of_a_wide_chunk(monkeypatch, rng, delimiter):
    monkeypatch.setattr("pcadesk.io.readers.arrow_csv._SLICE_BYTES", 4096)
    text_columns, values = [0, 1, 255, 599], rng.normal(size=(9, 600)).round(2)
    cells = values.astype(object)
    cells[:, text_columns] = [["x" * length for length in row] for row in rng.integers(0, 150, (9, 4))]
    parser = ArrowParser(delimiter, BodyOptions(1, None, 600, ".", (), 600, frozenset()), frozenset(text_columns))
    lines = [delimiter.join(map(str, row)) for row in cells]
    block = parser._parse_as_one_column("\n".join(lines).encode())
    assert block.text.to_pylist() == cells[:, text_columns].T.ravel().tolist()
    assert_array_equal(np.delete(block.numbers, text_columns, 1), np.delete(values, text_columns, 1))
    lines[3:5] = f"{lines[3]}{delimiter}1", lines[4].rpartition(delimiter)[0]  # the total cell count is unchanged
    assert parser.parse_chunk("\n".join(lines).encode()) is None


def test_words_and_below_limit_cells_are_reported(write):
    rows = [f"s{i},{i * 3 % 10 + 2},{i * i % 7 + 1},{i % 3 + 5}" for i in range(10)]
    table = read_checked_table(write("\n".join(["n,a,b,c", "u,approx 3,<0.5,<LOD", *rows])))
    assert_allclose(get_variable_matrix(table)[0], [np.nan, 0.25, 2.5])
    assert [diagnostic.code for diagnostic in table.diagnostics] == ["stray-words", "below-limit"]
    assert [diagnostic.columns for diagnostic in table.diagnostics] == [("a",), ("b", "c")]
    assert [diagnostic.rows for diagnostic in table.diagnostics] == [(0,), (0,)]
    word_diagnostic, limit_diagnostic = table.diagnostics
    assert "approx 3" in word_diagnostic.text
    assert "“b” 9%" in limit_diagnostic.text
    assert "“c” 9%" in limit_diagnostic.text


@pytest.mark.parametrize(("choice", "expected"), [("limit", [0.5, 2]), ("zero", [0, 0]), ("gap", [np.nan] * 2)])
def test_below_limit_option_selects_the_substituted_value(write, choice, expected):
    assert_array_equal(
        get_variable_matrix(read_checked_table(write("a,b\n<0.5,<LOD\n1.5,2\n2.5,4\n"), below_limit=choice))[0],
        expected,
    )


@pytest.mark.parametrize(
    ("line", "expected_message"),
    [("z,1,2,3,4", "Line 250.*5 cells"), ("z,1,2", "Line 250.*3 cells"), ('"z,1,2,3', "line 250 is never closed")],
)
def test_malformed_line_is_reported_with_an_edit_that_skips_it(file_size, write, line, expected_message):
    lines = ["n,a,b,c", '"two', 'lines",1,2,3', *(f"s{i},{i % 7},{i % 5},{i % 3}" for i in range(300))]
    path = write("\n".join([*lines[:249], line, *lines[249:]]))
    with pytest.raises(InputError, match=expected_message) as error_info:
        read_checked_table(path)
    assert read_checked_table(path, *error_info.value.edits[0].changes).row_count == 301


def test_short_line_is_accepted_if_it_lacks_only_text_cells(file_size, write):
    table = read_checked_table(write('n,a,b,remark\np,1,2\nq,3,5,a 5" pipe\nr,4,4\n'))
    assert table.columns_by_name["remark"].text.to_pylist() == ["", 'a 5" pipe', ""]


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (b"", "empty"),
        (b"\n \n", "empty"),
        (b"a,b,c\n", "no rows"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, "not a table"),
        (b"<html><table>", "a document"),
        (gzip.compress(b"a,b\n1,2\n" * 99)[:-9], "damaged"),
        (b"PK\x03\x04 cut off", "damaged"),
    ],
)
def test_file_without_a_table_is_rejected(write, content, expected_message):
    with pytest.raises(InputError, match=expected_message):
        read_checked_table(write(content))


@pytest.mark.parametrize(
    ("build_content", "expected_message"),
    [
        (lambda: b"1" * (33 << 20), "longer than the limit"),
        (lambda: b"," * 1_100_000, "columns"),
        (lambda: gzip.compress(b"1,2\n" * (40 << 20), 9), "unpacks"),
    ],
)
def test_input_beyond_a_size_limit_is_rejected(write, build_content, expected_message):
    with pytest.raises(InputError, match=expected_message):
        read_checked_table(write(build_content()))


EIGHT_ROWS = [f"s{row},{20 + row * 7 % 5}.5,{30 + row * row % 7},{row % 3}.25" for row in range(8)]


@pytest.mark.parametrize(
    ("leading_lines", "trailing_lines"),
    [
        ([], ["All,180,254,9"]),
        ([], ["Gesamtergebnis,1,1,1"]),
        ([], ["Mean,22.5,31.75,1.125", "SD,1,1,1", "Skewness,0,1,0"]),
        ([], ["", ",22.5,31.75,1.125", ",1.5,1.4,0.8"]),
        ([], ["Mean,20,20,20", "SD,1,2,1", "LOD,0.1,0.1,0.1"]),
        (["Total,180,254,9"], []),
        (["unit,mg/L,%,g", "LOD,0.1,0.1,0.2"], []),
    ],
)
def test_leading_and_trailing_summary_rows_are_skipped(file_size, write, leading_lines, trailing_lines):
    table = read_checked_table(write("\n".join(["n,a,b,c", *leading_lines, *EIGHT_ROWS, *trailing_lines])))
    assert table.row_count == 8
    assert table.diagnostics


@pytest.mark.parametrize(
    "lines",
    [
        ["arm,a,b,c,d", *(f"{arm},1,1,{row},2" for arm in ("treatment", "group") for row in range(4))],
        ["n,a,b,c", *(f"#{row}A{line[2:]}" for row, line in enumerate(EIGHT_ROWS))],
        ["Sample A,20.1,31.5,0.75", *EIGHT_ROWS[1:]],
        ["s0,20.1,err,0.75", *EIGHT_ROWS[1:]],
        [",31,1.5", *(line[3:] for line in EIGHT_ROWS[1:])],
        [",20.1,31.5,0.75", *EIGHT_ROWS[1:]],
        ["n,a,b,c", *EIGHT_ROWS[:4], "n,a,b,c", *EIGHT_ROWS[4:]],
        ["State,2010,2015,2020", *EIGHT_ROWS],
        ["Date,2020,1,5", "n,a,b,c", *EIGHT_ROWS],
    ],
    ids=lambda lines: f"{lines[0]} {lines[1]}",
)
def test_ambiguous_layouts_give_the_exact_row_count(write, lines):
    assert read_checked_table(write("\n".join(lines))).row_count == 8


def test_row_of_small_counts_is_not_detected_as_a_total(write):
    rng = np.random.default_rng(4)
    for _ in range(60):
        counts = rng.poisson(rng.uniform(0.2, 3), (rng.integers(6, 25), rng.integers(2, 5)))
        lines = [",".join(["" if rng.random() < 0.2 else f"s{i}", *map(str, row)]) for i, row in enumerate(counts)]
        assert read_checked_table(
            write("\n".join([",".join("nabcd"[: counts.shape[1] + 1]), *lines]))
        ).row_count == len(counts)


def test_ambiguous_decimal_mark_after_the_sample_raises(small_blocks, write):
    with pytest.raises(AmbiguousInputError, match="1,286"):
        read_checked_table(write("a;b\n" + "".join(f"{row % 7};{row % 5}\n" for row in range(3000)) + "1,286;4\n"))


def test_single_cell_with_the_other_decimal_mark_is_not_read_as_thousands(write):
    table = read_checked_table(write("n;a\np;20,5\nq;21,3\nr;19.125\ns;18,2\nt;20,1\n"))
    assert np.isnan(get_variable_matrix(table)[2, 0])
    assert any("19.125" in diagnostic.text for diagnostic in table.diagnostics)


def test_aligned_columns_may_contain_single_spaces(write):
    table = read_checked_table(
        write(
            "City       Time (s)   Temp (C)\nNew York   1.5        20\nOhio       2.5        22\nLe Mans    "
            "4          19\n"
        )
    )
    assert list(get_variable_values(table)) == ["Time (s)", "Temp (C)"]
    assert table.label.text[0].as_py() == "New York"


def test_unnamed_last_column_does_not_shift_the_names(write):
    assert list(get_variable_values(read_checked_table(write("a,b\n1.5,2,ok\n2.5,7,ok\n4.5,1,bad\n")))) == ["a", "b"]


@pytest.mark.parametrize("delimiter", ";\t|")
@pytest.mark.parametrize(("title", "unit"), [("", ""), ("Survey of the plots\n", ""), ("", ", mg")])
@pytest.mark.parametrize(("text_column_count", "numeric_column_count"), [(1, 1), (6, 2), (30, 4)])
def test_decimal_comma_among_text_columns_is_not_detected_as_the_delimiter(
    write, rng, delimiter, title, unit, text_column_count, numeric_column_count
):
    values = generate_correlated_matrix(rng, 40, numeric_column_count).round(2)
    frame = build_labelled_dataframe(values).add_suffix(unit).reset_index()
    for index in range(text_column_count):
        frame.insert(1, f"note{index}", rng.choice(["dry", "wet"], 40))
    assert_array_equal(
        get_variable_matrix(read_checked_table(write(title + frame.to_csv(sep=delimiter, decimal=",", index=False)))),
        values,
    )


@pytest.mark.parametrize("column_index", [1, 3])
def test_semicolons_inside_cells_are_not_detected_as_the_delimiter(write, rng, column_index):
    counts = rng.integers(0, 500, (40, 2))
    frame = build_labelled_dataframe(counts).reset_index()
    frame.insert(column_index, "taxon", [f"k{row};p2;c{row}" for row in range(40)])
    assert_array_equal(get_variable_matrix(read_checked_table(write(frame.to_csv(index=False)))), counts)


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (["Fe µg/L", "EC µS/cm"], "cp1252"),
        (["T °C", "PM10 µg/m³"], "cp1252"),
        (["Fe µg/L", "Färbung"], "cp1252"),
        (["온도", "습도"], "cp949"),
    ],
)
def test_signs_of_units_do_not_mislead_the_encoding(write, names, encoding):
    path = write(f"sample,{','.join(names)}\na,1.5,2.5\nb,2.5,1.0\nc,4.0,7.5\n".encode(encoding))
    assert [column.name for column in read_checked_table(path).variables] == names


@pytest.mark.parametrize("is_trimmed", [True, False])
def test_short_lines_are_read_if_the_file_lost_its_trailing_delimiters(write, rng, is_trimmed):
    cells = rng.normal(size=(20, 5)).round(3).astype(str)
    cells[[2, 5, 9], 1] = cells[[3, 6, 12], 4] = cells[6, 3] = ""
    lines = [f"s{index}\t" + "\t".join(filter(None, row) if not is_trimmed else row) for index, row in enumerate(cells)]
    state = compute_file(write("sample\ta\tb\tc\td\te\n" + "".join(f"{line.rstrip()}\n" for line in lines)))
    if is_trimmed:
        assert [column.missing_count for column in state.table.variables] == [0, 3, 0, 1, 3]
    else:
        assert "cannot be matched to columns" in str(state.error)
