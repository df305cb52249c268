"""Directories of spectra and paired columns, and tables in parts that resemble them."""

import shutil

import numpy as np

from tests.io.corpus.case import Case
from tests.spectrum_files import POSITIONS, format_columns, generate_spectra, write_directory


def _write_files(texts):
    def write_case(path):
        shutil.rmtree(path, ignore_errors=True)
        write_directory(path, {f"part-{number}.csv": text for number, text in enumerate(texts, 1)})

    return write_case


def _format_rows(heading, rows):
    return heading + "".join(",".join(map(str, row)) + "\n" for row in np.asarray(rows).tolist())


def generate_scans(rng):
    spectra = generate_spectra(rng, int(rng.integers(3, 14)))
    labels = [f"part-{number + 1}" for number in range(len(spectra))]
    content = _write_files([format_columns(POSITIONS, values, "{},{}\n") for values in spectra])
    return Case(content, values=spectra, labels=labels, notes=("spectra",), suffix="")


def generate_scans_without_an_axis(rng):
    spectra = generate_spectra(rng)
    return Case(_write_files([_format_rows("", values[:, None]) for values in spectra]), values=spectra, suffix="")


def generate_pairs_without_a_header(rng):
    spectra = generate_spectra(rng)
    columns = [column for values in spectra for column in (POSITIONS, values)]
    return Case(_format_rows("", np.transpose(columns)), values=spectra, notes=("spectra",))


def generate_peak_lists(rng):
    tables = [np.c_[np.sort(rng.uniform(50, 500, 40)), rng.exponential(size=40)] for _ in range(3)]
    content = _write_files([_format_rows("mass,height\n", rows) for rows in tables])
    return Case(content, row_count=120, notes=("maybe-spectra",), suffix="")


def _build_parts_case(heading, tables):
    content = _write_files([_format_rows(heading, rows) for rows in tables])
    return Case(content, row_count=sum(map(len, tables)), absent_notes=("spectra", "maybe-spectra"), suffix="")


def generate_parts_with_two_measurements(rng):
    return _build_parts_case("height,weight\n", rng.normal(100, 9, (3, 40, 2)))


def generate_parts_of_a_time_series(rng):
    return _build_parts_case("second,level\n", np.split(np.c_[np.arange(120), rng.normal(size=120)], 3))


def generate_parts_that_each_count_their_rows(rng):
    return _build_parts_case("n,a,b,c\n", [np.c_[np.arange(40), rng.normal(size=(40, 3))] for _ in range(3)])


def generate_parts_of_numbered_cases(rng):
    tables = [np.c_[np.arange(1, 41), rng.choice(["oak", "ash"], 40), rng.normal(20, 3, 40)] for _ in range(3)]
    return _build_parts_case("tree,species,height\n", tables)


def generate_parts_with_several_categories(rng):
    answers = rng.choice(["north", "south", "east"], (3, 40, 2))
    tables = [np.c_[np.arange(101, 141), rows, rng.normal(50, 9, 40)] for rows in answers]
    return _build_parts_case("household,origin,region,income\n", tables)


def generate_parts_of_a_labelled_time_series(rng):
    rows = np.c_[["well"] * 120, np.arange(120), rng.normal(size=120)]
    return _build_parts_case("site,second,level\n", np.split(rows, 3))


def generate_parts_with_a_label_and_two_measurements(rng):
    tables = [np.c_[[site] * 40, np.arange(1980, 2020), rng.normal(size=(40, 2))] for site in ("bay", "cape", "dune")]
    return _build_parts_case("site,year,rain,wind\n", tables)


def generate_parts_of_a_time_course_of_spectra(rng):
    rows = np.outer(np.linspace(1, 9, 80), 1 + generate_spectra(rng)[0] / 2).round(5)
    return _build_parts_case("", np.split(rows, 2))


def generate_series_with_a_year_beside_each(rng):
    columns = [column for _ in range(3) for column in (np.arange(1980, 2020), rng.normal(size=40))]
    return Case(_format_rows("Year,a,Year,b,Year,c\n", np.transpose(columns)), absent_notes=("spectra",))


KINDS = [generate_scans, generate_scans_without_an_axis, generate_pairs_without_a_header, generate_peak_lists]
LOOK_ALIKES = [
    generate_parts_with_two_measurements,
    generate_parts_of_a_time_series,
    generate_parts_that_each_count_their_rows,
    generate_parts_of_numbered_cases,
    generate_parts_with_several_categories,
    generate_parts_of_a_labelled_time_series,
    generate_parts_with_a_label_and_two_measurements,
    generate_parts_of_a_time_course_of_spectra,
    generate_series_with_a_year_beside_each,
]
