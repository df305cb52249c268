"""Recognition of tables of species at sites."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from pcadesk.core.data.table import FeatureKind, Role
from tests.core.data_kinds import generate_abundances, generate_community
from tests.tables import read_checked_table

GENERA = ("Carex", "Festuca", "Juncus", "Galium", "Salix", "Viola", "Rumex", "Silene")
BINOMIALS = [" ".join(parts) for parts in product(GENERA, ("alba", "repens", "vulgaris", "montana", "glauca"))]
CODES = [name[:4] + name.split()[1][:4] for name in BINOMIALS]
OTHER_NAMES = ["".join(parts) for parts in product("BCDFGHKL", "AEIOU", "X")]


def build_frame(values, names, heading="Sample"):
    return pd.DataFrame(values, pd.Index([f"s{row}x" for row in range(len(values))], name=heading), names)


def list_measured_names(table):
    return [column.name for column in table.columns if column.role in (Role.VARIABLE, Role.DROPPED)]


@pytest.mark.parametrize("has_blanks", [False, True])
@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize("names", [BINOMIALS, CODES])
def test_species_are_the_variables_in_either_orientation(write, rng, names, is_transposed, has_blanks):
    frame = build_frame(generate_community(rng), names, "")
    frame = frame.where(frame > 0) if has_blanks else frame
    table = read_checked_table(write((frame.T if is_transposed else frame).to_csv()))
    assert (table.feature_kind, table.row_count, list_measured_names(table)) == (FeatureKind.SPECIES, 30, names)


def test_descriptions_of_the_sites_are_annotations(write, rng):
    frame = build_frame(generate_community(rng), OTHER_NAMES, "Plot")
    frame.insert(0, "Elevation", rng.integers(200, 900, 30))
    frame["Nitrate"], frame["Moisture"] = rng.uniform(1, 9, 30).round(2), rng.integers(0, 5, 30)
    assert list_measured_names(read_checked_table(write(frame.to_csv()))) == OTHER_NAMES


def test_header_rows_of_a_vegetation_table_are_annotations(write, rng):
    frame = build_frame(generate_community(rng), BINOMIALS, "")
    frame.insert(0, "Altitude (m)", rng.integers(200, 900, 30))
    path = write(frame.where(frame > 0).T.to_csv())
    assert list_measured_names(read_checked_table(path)) == BINOMIALS
    assert list_measured_names(read_checked_table(path, use=("Altitude (m)",))) == list(frame)


def test_list_of_occurrences_is_pivoted(write, rng):
    counts = build_frame(generate_community(rng), BINOMIALS, "Plot").rename_axis(columns="Species").stack()
    table = read_checked_table(write(counts[counts > 0].rename("Count").to_csv()))
    assert table.feature_kind is FeatureKind.SPECIES
    assert (table.row_count, set(list_measured_names(table))) == (30, set(counts[counts > 0].index.get_level_values(1)))


@pytest.mark.parametrize("absence", ["", "."])
@pytest.mark.parametrize("is_transposed", [False, True])
def test_braun_blanquet_codes_are_numbers(write, rng, is_transposed, absence):
    classes = np.digitize(generate_community(rng), [1, 2, 3, 5, 7, 10, 15, 25])
    frame = build_frame(np.array([absence, "r", "+", "1", "2a", "2b", "3", "4", "5"])[classes], BINOMIALS, "")
    table = read_checked_table(write((frame.T if is_transposed else frame).to_csv()))
    assert table.feature_kind is FeatureKind.SPECIES
    values = table.select_matrix([table.columns_by_name[name] for name in BINOMIALS]).to_array()
    assert_array_equal(values, np.array([np.nan, 0.1, 0.5, 1, 2, 2, 3, 4, 5])[classes])


def test_grades_of_a_test_are_no_cover_codes(write, rng):
    frame = build_frame(rng.choice(["0", "+", "++"], (30, 5)), OTHER_NAMES[:5]).assign(Age=rng.uniform(20, 80, 30))
    assert list_measured_names(read_checked_table(write(frame.to_csv()))) == ["Age"]


def generate_censored_concentrations(rng):
    values = generate_abundances(rng, 40, 0, 0.8, 30).round(2)
    return np.where(values < 1, np.nan, values)


def generate_censored_intensities(rng):
    values = generate_abundances(rng, 40, 12, 0.8, 30).round()
    return np.where(values < np.median(values), np.nan, values)


def generate_symptom_scores(rng):
    return np.clip(rng.normal(rng.uniform(-0.5, 1, 40), 1.3, (100, 40)).round(), 0, 3)


def generate_skipped_ratings(rng):
    return np.where(rng.random((60, 40)) < rng.uniform(0.1, 0.7, 40), rng.integers(1, 6, (60, 40)), np.nan)


@pytest.mark.parametrize(
    ("generate_values", "heading"),
    [
        (generate_censored_concentrations, "Site"),
        (generate_censored_intensities, "Sample"),
        (generate_symptom_scores, "Respondent"),
        (generate_skipped_ratings, "Respondent"),
    ],
)
def test_look_alike_is_no_table_of_species(write, rng, generate_values, heading):
    frame = build_frame(generate_values(rng), OTHER_NAMES, heading)
    assert read_checked_table(write(frame.to_csv())).feature_kind is None
