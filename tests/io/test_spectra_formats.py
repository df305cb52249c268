"""Each format of spectra gives the numbers that were written, and a file that cannot be read is named."""

import gzip
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pcadesk.core.data.table import FeatureKind
from pcadesk.core.messages import InputError
from tests.spectrum_files import (
    POSITIONS,
    format_columns,
    format_jcamp,
    format_opus,
    format_spc,
    generate_spectra,
    write_directory,
    write_scans,
)
from tests.tables import get_edited_options, get_variable_matrix, join_diagnostic_texts, read_checked_table
from tests.workbooks import list_rows, write_workbook

WAVENUMBER, WAVELENGTH = "Wavenumber (cm⁻¹)", "Wavelength (nm)"
NAMES = [f"{position:g}" for position in POSITIONS]


def format_text(line="{}\t{}\n", preamble="", trailer="", decimal=".", encoding="utf-8"):
    return lambda values: (preamble + format_columns(POSITIONS, values, line).replace(".", decimal) + trailer).encode(
        encoding
    )


def format_spaced_thousands(line, space, decimal="."):
    positions = [f"{position:_}".replace("_", space) for position in POSITIONS]
    return lambda values: format_columns(positions, values, line).replace(".", decimal)


def format_numbered_lines(heading, line):
    return lambda values: heading + "".join(map(line.format, range(len(values)), POSITIONS, values, strict=True))


FORMATS = {
    "tabs": (format_text(), ""),
    "no final line feed": (lambda values: format_columns(POSITIONS, values).strip(), ""),
    "commas and exponents": (format_text("{:e},{:e}\r\n"), ""),
    "padded commas": (format_text("{}, {},\n"), ""),
    "aligned": (format_text("{:12.3f}{:12.5f} \r"), ""),
    "double-spaced": (format_text("{} {}\n\n"), ""),
    "decimal commas": (format_text("{};{}\n", "cm-1;A\n", decimal=","), WAVENUMBER),
    "quoted decimal commas": (format_text('"{}","{}"\n', decimal=","), ""),
    "UTF-16": (format_text(preamble='"Wavelength nm."\t"Abs."\n', encoding="utf-16"), WAVELENGTH),
    "gzip": (lambda values: gzip.compress(format_text()(values)), ""),
    "declared unit": (
        format_text("{},{}\n", "TITLE,é\nXUNITS,1/CM\nNPOINTS,80\nXYDATA\n", "\n[Comments]\nGain,2\n", ".", "cp1252"),
        WAVENUMBER,
    ),
    "numbers in the preamble": (format_text(preamble="PE IR\n" + "4.0\n" * 12 + "#DATA\n"), ""),
    "dark and reference": (format_text("{};1;2;3;{}\n", "Wave;Sample;Dark;Ref;Abs\n[nm];;;;\n"), WAVELENGTH),
    "axis second": (format_text("{1},{0}\n", "Counts,Raman shift\n"), "Raman shift (cm⁻¹)"),
    "pixel first": (format_text("7,{},{}\n", "Pixel,Wavelength (nm),Counts\n"), WAVELENGTH),
    "unit of the values": (format_text("{},{}\n", "Time,Abs at 280 nm\n"), ""),
    "thousands": (format_text("{:,}\t{}\n"), ""),
    "quoted thousands": (format_text('"{:,}",{}\n'), ""),
    "spaces between thousands": (format_spaced_thousands("{};{}\n", " ", ","), ""),
    "spaces between thousands, and commas": (format_spaced_thousands("{},{}\n", " "), ""),
    "spaces between thousands, aligned": (format_spaced_thousands("{}   {}\n", " "), ""),
    "no-break spaces": (format_spaced_thousands("{}\t{}\tOK\n", "\u00a0", ","), ""),
    "narrow no-break spaces": (format_spaced_thousands("{} {}\n", "\u202f"), ""),
    "apostrophes": (format_spaced_thousands("{};{}\n", "'"), ""),
    "flag": (format_text("{},{},OK\n"), ""),
    "flag and decimal commas": (format_text("{} {} OK\n", decimal=","), ""),
    "padded flag": (format_text("{}, {}, OK\n", "Points, 80\nnm, A, Status\n", "End of scan\n"), WAVELENGTH),
    "flag on the first line": (lambda values: format_columns(POSITIONS, values).replace("\n", "\tedge\n", 1), ""),
    "name first": (format_text('"oil 1","{}","{}"\n', "Sample,Wavenumber,A\n"), WAVENUMBER),
    "total": (format_text("oil,{},{}\n", trailer="Total,88100,9.5\n"), ""),
    "constant numbers": (format_text("7,{},{},0.5\n"), ""),
    "units in cells": (format_text("{} cm-1,{} AU\n"), WAVENUMBER),
    "attached units": (format_text("{}nm;{}\n", decimal=","), WAVELENGTH),
    "row numbers": (format_numbered_lines("", "{},{},{}\n"), ""),
    "index of pandas": (format_numbered_lines(",0,1\n", "{},{},{}\n"), ""),
    "timestamps": (format_numbered_lines("Time,Mode,nm,A\n", "10:{0:02}:00,m{0},{1},{2}\n"), WAVELENGTH),
    "uncertainty": (format_text("{},{},0.01\n", "Wavelength (nm),Absorbance (AU),Std.Dev.\n"), WAVELENGTH),
    **{
        f"JCAMP-DX {form}": (lambda values, form=form: format_jcamp(POSITIONS, values, form), WAVENUMBER)
        for form in ("affn", "pac", "sqz", "sqzdup", "difdup", "points")
    },
    "SPC": (lambda values: format_spc(POSITIONS, [values]), WAVENUMBER),
    "OPUS": (lambda values: format_opus(POSITIONS, values), WAVENUMBER),
}


def list_labels(table):
    return table.get_text(table.label).to_pylist()


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_is_read_by_its_content(tmp_path, rng, name):
    spectra, (format_file, title) = generate_spectra(rng, 3), FORMATS[name]
    table = read_checked_table(
        write_directory(tmp_path, {f"s{index}.dat": format_file(spectra[index]) for index in range(3)})
    )
    assert_allclose(get_variable_matrix(table), spectra, atol=1e-7)
    assert [column.name for column in table.variables] == NAMES
    assert list_labels(table) == ["s0", "s1", "s2"]
    assert (table.variable_axis_title, table.feature_kind) == (title, FeatureKind.WAVELENGTH if title else None)


def test_grouped_positions_are_not_a_preamble(tmp_path, rng):
    """The lines below 1,000 would be a complete block of plain numbers."""
    spectra = generate_spectra(rng, 3)
    positions = [f"{position:_}".replace("_", "\u00a0") for position in POSITIONS - 100]
    assert_array_equal(get_variable_matrix(read_checked_table(write_scans(tmp_path, spectra, positions))), spectra)


def test_constant_words_are_annotations_and_other_words_missing_values(tmp_path, rng):
    spectra, kinds = generate_spectra(rng, 3), ["olive", "rape", "olive"]
    texts = [
        "Kind,nm,A,Status\n" + format_columns(POSITIONS, values, kind + ",{},{},OK\n")
        for kind, values in zip(kinds, spectra, strict=True)
    ]
    texts[0] = texts[0].replace(f"1200.0,{spectra[0, 0]}", "1200.0,OVER")
    spectra[0, 0] = np.nan
    table = read_checked_table(write_directory(tmp_path, dict(zip(("a", "b", "c"), texts, strict=True))))
    assert_array_equal(get_variable_matrix(table), spectra)
    assert list_labels(table) == ["a", "b", "c"]
    assert table.get_text(table.columns_by_name["Kind"]).to_pylist() == kinds
    assert "Status" not in table.columns_by_name


def list_scan_rows(values):
    return [["Exported 2024"], [], ["Wavenumber", "A"], *np.c_[POSITIONS, values].tolist()]


SETTING_ROWS = [[f"setting {letter}", number] for number, letter in enumerate("abcdefghij")]
PEAK_ROWS = np.c_[POSITIONS[::9], np.arange(9) % 4].tolist()


def test_each_sheet_of_a_workbook_is_a_spectrum(tmp_path, rng):
    spectra = generate_spectra(rng, 4)
    sheets = dict(zip("abcd", map(list_scan_rows, spectra), strict=True))
    path = write_workbook(tmp_path, {"Settings": SETTING_ROWS, **sheets, "Peaks": PEAK_ROWS})
    table = read_checked_table(path)
    assert list_labels(table) == list("abcd")
    assert_array_equal(get_variable_matrix(table), spectra)
    assert "The sheets “Settings” and “Peaks” are not read" in join_diagnostic_texts(table.diagnostics)
    assert_array_equal(get_variable_matrix(read_checked_table(path, sheet=("d", "B"))), spectra[[3, 1]])
    assert read_checked_table(path, sheet=("a",)).row_count == 80
    assert read_checked_table(path, sheet=("a", "b"), spectra=False).row_count == 160
    with pytest.raises(InputError, match="no columns of numbers in the sheet “Settings”"):
        read_checked_table(path, sheet=("a", "b", "Settings"))


def test_one_sheet_of_each_workbook_is_read(tmp_path, rng):
    spectra = generate_spectra(rng, 3)
    for stem, values in zip("abc", spectra, strict=True):
        sheets = {"Peaks": PEAK_ROWS, stem: list_scan_rows(values), "Doubled": list_scan_rows(2 * values)}
        write_workbook(tmp_path, sheets, stem)
    assert_array_equal(get_variable_matrix(read_checked_table(tmp_path)), spectra)
    assert_array_equal(get_variable_matrix(read_checked_table(tmp_path, sheet=("Doubled",))), 2 * spectra)


def test_curves_beside_a_main_sheet_are_no_spectra(tmp_path, rng):
    curves = {name: list_scan_rows(values) for name, values in zip("abc", generate_spectra(rng, 3), strict=True)}
    paths = [write_workbook(tmp_path, {"Data": list_rows(rng.normal(size=(60, 4))), **curves}, stem) for stem in "xy"]
    assert read_checked_table(paths[0]).row_count == 60
    assert read_checked_table(tmp_path).row_count == 120


def test_compressed_jcamp_follows_the_standard(write):
    """The first table has an `E` that is a digit, a repeat of a difference, and a check value."""
    tables = {"a": "1E0J%Uj2\n7C9T?", "b": "1 1 2 3 4\n5 5,6+7-8"}
    blocks = (
        f"##TITLE={name}\n##FIRSTX=1\n##LASTX=8\n##NPOINTS=8\n##XYDATA=(X++(Y..Y))\n{table}\n##END=\n"
        for name, table in tables.items()
    )
    table = read_checked_table(write("##TITLE=both\n##DATA TYPE=LINK\n" + "".join(blocks) + "##END=\n"))
    assert list_labels(table) == ["a", "b"]
    assert_array_equal(get_variable_matrix(table), [[50, 51, 51, 51, 51, 39, 39, np.nan], [1, 2, 3, 4, 5, 6, 7, -8]])


def test_ntuples_give_their_real_pages(write):
    header = "##TITLE=n\n##NTUPLES=NMR\n##SYMBOL=X,R,I\n##VAR_DIM=3,3,3\n##UNITS=HZ,,\n##FIRST=9,,\n##LAST=7,,\n"
    pages = [("R", "1 2 3"), ("I", "0 0 0"), ("R", "4 5 7")]
    text = "".join(
        f"##PAGE=N={number}\n##DATA TABLE=(X++({symbol}..{symbol})), XYDATA\n9 {values}\n"
        for number, (symbol, values) in enumerate(pages)
    )
    table = read_checked_table(write(f"{header}##FACTOR=1,2,1\n{text}##END=\n"))
    assert_array_equal(get_variable_matrix(table), [[2, 4, 6], [8, 10, 14]])
    assert table.variable_axis_title == "Frequency (Hz)"


def test_the_subfiles_of_spc_are_numbered_and_grouped_by_file(tmp_path, rng):
    spectra = generate_spectra(rng, 4)
    contents = {"a.spc": format_spc(POSITIONS, spectra[:3]), "b.spc": format_spc(POSITIONS, spectra[3:])}
    table = read_checked_table(write_directory(tmp_path, contents))
    assert list_labels(table) == ["a 1", "a 2", "a 3", "b"]
    assert table.get_text(table.columns_by_name["File"]).to_pylist() == list("aaab")
    assert_allclose(get_variable_matrix(table), spectra, atol=1e-7)


def test_numbered_opus_files_keep_their_suffixes(tmp_path, rng):
    contents = {f"oil.{number}": format_opus(POSITIONS, generate_spectra(rng)[0]) for number in (10, 0, 2)}
    assert list_labels(read_checked_table(write_directory(tmp_path, contents))) == ["oil.0", "oil.2", "oil.10"]


@pytest.mark.parametrize(("delimiter", "decimal"), [",.", ";,", "\t."])
def test_pairs_of_columns_may_differ_in_length(write, rng, delimiter, decimal):
    spectra, names = generate_spectra(rng, 4), ["Baseline 100%T", "dye b", "dye a", "7"]
    rows = [[cell for name in names for cell in (name, "")], ["Wavelength (nm)", "Abs"] * 4]
    rows += [
        [cell for value in values for cell in (name, str(value))] for name, values in zip(NAMES, spectra.T, strict=True)
    ]
    rows[-1][2:4] = rows[-2][2:4] = "", ""
    text = "".join(delimiter.join([*row, ""]).replace(".", decimal) + "\r\n" for row in rows)
    table = read_checked_table(write(text + "\r\ndye b,\r\nCollection Time: 1/2/2020\r\nStart (nm)  1200.0\r\n"))
    assert list_labels(table) == names[1:]
    assert_array_equal(get_variable_matrix(table), spectra[1:, :-2])
    assert table.variable_axis_title == WAVELENGTH
    assert "1 calibration scan" in join_diagnostic_texts(table.diagnostics)


def test_pairs_may_be_separated_by_empty_columns(write, rng):
    spectra = generate_spectra(rng, 3)
    lines = (",,".join(f"{name},{value}" for value in values) for name, values in zip(NAMES, spectra.T, strict=True))
    table = read_checked_table(write("\n".join(["nm,a,,nm,b,,nm,c", *lines])))
    assert list_labels(table) == ["a", "b", "c"]
    assert_array_equal(get_variable_matrix(table), spectra)


def test_one_spectrum_of_a_file_can_be_skipped(write, rng):
    spectra, names = generate_spectra(rng, 4), ["a", "b", "c", "d"]
    axes = [POSITIONS, POSITIONS + 500, POSITIONS, POSITIONS]
    blocks = map(format_jcamp, axes, spectra, ["pac"] * 4, names, strict=True)
    with pytest.raises(InputError, match=r"“all\.jdx: b” covers 1502") as caught:
        read_checked_table(path := write("".join(blocks), "all.jdx"))
    table = read_checked_table(path, *caught.value.edits[0].changes)
    assert list_labels(table) == ["a", "c", "d"]
    assert "“all.jdx: b” is skipped" in join_diagnostic_texts(table.diagnostics)


def test_files_with_several_spectra_on_one_axis(tmp_path, rng):
    spectra = generate_spectra(rng, 4)
    contents = {
        f"{name}.csv": "nm,x1,x2\n" + "".join(map("{},{},{}\n".format, NAMES, *rows, strict=True))
        for name, rows in (("a", spectra[:2]), ("b", spectra[2:]))
    }
    table = read_checked_table(write_directory(tmp_path, contents))
    assert list_labels(table) == ["a x1", "a x2", "b x1", "b x2"]
    assert_array_equal(get_variable_matrix(table), spectra)


def test_words_for_missing_values_and_repeated_positions(tmp_path, rng):
    spectra = generate_spectra(rng, 3)
    lines = format_columns(POSITIONS, spectra[0]).splitlines(keepends=True)
    lines[20:23] = f"{NAMES[20]}\t#NaN\n", f"{NAMES[21]}\t\n", f"{NAMES[22]}\t1\n{NAMES[22]}\t2\n"
    table = read_checked_table(write_directory(write_scans(tmp_path, spectra), {"scan1.txt": "".join(lines)}))
    spectra[0, 20:23] = np.nan, np.nan, 1.5
    assert_array_equal(get_variable_matrix(table), spectra)


VALUES = generate_spectra(np.random.default_rng(0))[0]
TEXT = format_columns(POSITIONS, VALUES)
UNREADABLE_FILES = {
    "is empty": "",
    "has no columns of numbers": "sample,kind\nscan1,oil\n",
    "is in a binary format": b"Spectral Data File" + bytes(600),
    "is a damaged or incomplete workbook": b"PK\3\4" + bytes(600),
    "has text among its numbers, on line 41": TEXT.replace("1100.0\t", "11#0.0\t"),
    "has text among its numbers, on line 3": TEXT.replace("1195.0\t", "11#5.0\t"),
    "has 3 columns of numbers": format_columns(POSITIONS, VALUES, "{0}\t{1}\t{1}\n"),
    "has an axis that neither ascends nor descends": TEXT * 2,
    "covers 2.5 to 200, outside": format_columns(POSITIONS - 1000, VALUES),
    "has its axis in nm, not cm⁻¹": "nm\tA\n" + TEXT,
    "has 60 points where it declares 80": format_jcamp(POSITIONS, VALUES, "pac").rsplit("1200", 1)[0],
    "is damaged: its check value": re.sub(r"(\n1200\w+?)[J-R]", r"\1R9", format_jcamp(POSITIONS, VALUES), count=1),
    "is a JCAMP-DX file that lacks ##FIRSTX": format_jcamp(POSITIONS, VALUES).replace("FIRSTX", "OTHER"),
    "holds a table of peaks": "##TITLE=m\n##JCAMP-DX=5\n##PEAK TABLE=(XY..XY)\n15,3 16,9\n##END=\n",
    "is a damaged or incomplete SPC file": format_spc(POSITIONS, [VALUES])[:-9],
    "is a damaged or incomplete OPUS file": format_opus(POSITIONS, VALUES)[:-300],
}


@pytest.mark.parametrize("reason", UNREADABLE_FILES)
def test_an_unreadable_file_is_named_and_can_be_skipped(tmp_path, rng, reason):
    spectra = generate_spectra(rng)
    write_directory(write_scans(tmp_path, spectra, heading="cm-1\tA\n"), {"a.dat": UNREADABLE_FILES[reason]})
    with pytest.raises(InputError, match=f"“a.dat” {reason}") as caught:
        read_checked_table(tmp_path)
    (edit,) = caught.value.edits
    assert get_edited_options(edit) == {"skip_file": ("a.dat",)}
    for table in (read_checked_table(tmp_path, *edit.changes), read_checked_table(tmp_path, skip_unreadable=True)):
        assert_array_equal(get_variable_matrix(table), spectra)
        assert "“a.dat”" in join_diagnostic_texts(table.diagnostics)
