"""Numeric columns that are no measurements, and measurements that resemble them."""

import itertools

import numpy as np
import pandas as pd

from tests.io.corpus.case import Case
from tests.tables import generate_correlated_matrix

WARNING = "uncertain-column"


def generate_measurements(rng, row_count):
    names = rng.permutation(["Ca", "Mg", "protein", "yield", "sweet", "leaf area", "NO3", "turbidity"])
    names = names[: rng.integers(3, 8)].tolist()
    values = generate_correlated_matrix(rng, row_count, len(names)).round(2)
    values[rng.random(values.shape) < rng.choice([0, 0.02])] = np.nan
    return pd.DataFrame(values, columns=names)


def build_frame(rng, columns, position):
    """Return `columns` among measurements. `position` is "first", "last" or "any"."""
    extra = pd.DataFrame(columns)
    frames = [extra, measurements := generate_measurements(rng, len(extra))]
    is_last = position == "last" or (position == "any" and rng.random() < 0.4)
    return pd.concat(frames[::-1] if is_last else frames, axis=1), list(measurements)


def build_annotation_case(rng, columns, position="any"):
    frame, measurement_names = build_frame(rng, columns, position)
    return Case(frame.to_csv(index=False), measurement_names, notes=("not-a-measurement",), absent_notes=(WARNING,))


def build_variable_case(rng, columns, position="any", is_doubtful=False):
    frame = build_frame(rng, columns, position)[0]
    notes = {"notes" if is_doubtful else "absent_notes": (WARNING,)}
    return Case(frame.to_csv(index=False), list(frame.select_dtypes("number")), **notes)


def pick_name(rng, names):
    return str(rng.choice(names.split("|")))


def generate_row_count(rng):
    return int(rng.integers(24, 120))


def generate_counting_identifier(rng):
    start, row_count = rng.choice([101, 1001, 5237, 200_001]), generate_row_count(rng)
    steps = np.where(rng.random(row_count) < rng.choice([0, 0.1]), 3, 1)
    name = pick_name(rng, "hhid|SEQN|Mouse|vial|Tier|key")
    return build_annotation_case(rng, {name: start + steps.cumsum() - steps[0]}, "first")


def generate_named_identifier(rng):
    values = rng.choice(np.arange(10_000, 99_000), generate_row_count(rng), replace=False)
    return build_annotation_case(rng, {pick_name(rng, "hhid|pid|famid|idno|CASENUM|userid"): values})


def generate_packed_date(rng):
    frequency, pattern = [("MS", "%Y%m"), ("5h", "%Y%m%d%H"), ("9D", "%Y%j"), ("97min", "%Y%m%d%H%M")][rng.integers(4)]
    dates = pd.date_range(f"{rng.integers(1950, 2020)}-03-01", periods=generate_row_count(rng), freq=frequency)
    name = pick_name(rng, "Month|period|when|yyyymm|DATE_KEY" if frequency == "MS" else "stamp|time|Datum")
    return build_annotation_case(rng, {name: dates.strftime(pattern)})


def generate_decimal_year(rng):
    years = rng.integers(1950, 1990) + np.arange(generate_row_count(rng)) / rng.choice([4, 12, 52])
    return build_annotation_case(rng, {pick_name(rng, "time|decimal date|Year|t|dec_yr"): years.round(4)})


def generate_unix_time(rng):
    seconds = 1_600_000_000 + rng.integers(1, 5000, generate_row_count(rng)).cumsum()
    return build_annotation_case(rng, {pick_name(rng, "ts|time|epoch|logged"): seconds * rng.choice([1, 1000])})


def generate_calendar_fields(rng):
    dates = pd.date_range("2019-11-20", periods=generate_row_count(rng), freq=pick_name(rng, "7h|29h|250h"))
    names = pick_name(rng, "year month day hour|YEAR MO DY HR|Jahr Monat Tag Stunde|yyyy mm dd hh").split()
    return build_annotation_case(rng, dict(zip(names, (dates.year, dates.month, dates.day, dates.hour), strict=True)))


def generate_time_axis(rng):
    times = np.arange(generate_row_count(rng)) * rng.choice([0.02, 0.5, 15])
    return build_annotation_case(rng, {pick_name(rng, "Time (s)|t|elapsed|time_min|Hours"): times.round(3)})


def generate_degrees(rng):
    names = pick_name(rng, "SiteLatitude SiteLongitude|lat_wgs lon_wgs|GPSLAT GPSLONG|start_lat start_lng").split()
    values = rng.uniform([-60, -170], [60, 170]) + rng.random((generate_row_count(rng), 2))
    return build_annotation_case(rng, dict(zip(names, values.round(4).T, strict=True)))


def generate_grid_reference(rng):
    names = pick_name(rng, "coord_x coord_y|XCOORD YCOORD|UTM33_Easting UTM33_Northing|x_lambert y_lambert").split()
    values = np.array([440_000, 5_200_000]) + rng.integers(0, 20_000, (generate_row_count(rng), 2))
    return build_annotation_case(rng, dict(zip(names, values.T, strict=True)))


def generate_named_factor(rng):
    codes = rng.integers(1, rng.integers(3, 6), generate_row_count(rng))
    name = pick_name(rng, "Batch|treatment|Session|Judge|plate_no|Group|lot")
    return build_annotation_case(rng, {name: np.sort(codes) if rng.random() < 0.5 else codes})


def generate_crossed_design(rng):
    judges = np.sort(rng.choice(np.arange(1001, 1500), rng.integers(4, 12), replace=False))
    rows = itertools.product(range(7, 7 + rng.integers(2, 4)), judges, "ABCDE"[: rng.integers(2, 6)])
    return build_annotation_case(rng, pd.DataFrame(rows, columns=["NR", "NJ", "Wine"])[["NJ", "Wine", "NR"]], "first")


def generate_class_code_without_header(rng):
    frame, names = build_frame(rng, {"class": np.repeat([1, 2, 3], rng.integers(8, 60, 3))}, "any")
    variables = [f"V{index}" for index, name in enumerate(frame, 1) if name in names]
    return Case(frame.fillna(30.5).to_csv(index=False, header=False), variables)


def generate_stored_types(rng):
    frame = generate_measurements(rng, row_count := generate_row_count(rng))
    stored = frame.assign(
        dose=pd.Categorical(rng.choice([10, 20, 50], row_count)),
        sampled=pd.PeriodIndex.from_ordinals(rng.integers(600, 660, row_count), freq="M"),
    ).set_axis(pd.Index(rng.random(row_count), name="depth"))
    return Case(stored.to_parquet if rng.random() < 0.5 else stored.to_feather, list(frame))


def generate_doubtful_column(rng):
    row_count = generate_row_count(rng)
    columns = [
        {"kind": np.repeat([1, 2, 3], [9, 10, row_count])},
        {"Day": rng.integers(1, 29, row_count)},
        {"tally": np.arange(row_count) + 537},
        {"pos_x": rng.integers(51_000, 58_000, row_count), "pos_y": rng.integers(71_000, 78_000, row_count)},
    ][rng.integers(4)]
    return build_variable_case(rng, columns, "last", is_doubtful=True)


def generate_sorted_measurement(rng):
    values = rng.normal(rng.choice([7, 300, 1950, 200_000]), rng.choice([2, 20]), generate_row_count(rng))
    name = pick_name(rng, "alkalinity|Lipid|survival time|response|pressure")
    return build_variable_case(rng, {name: np.sort(values).round(rng.integers(1, 3))})


def generate_ages(rng):
    row_count = generate_row_count(rng)
    ages = [np.arange(row_count) + 18, np.sort(rng.integers(18, 70, row_count)), np.repeat([6, 7, 8], 12)]
    return build_variable_case(rng, {pick_name(rng, "Age|age_years|Age (months)"): ages[rng.integers(3)]})


def generate_doses(rng):
    doses = [[0, 10, 20, 40], [0, 1, 2], [0.5, 1, 2, 4]][rng.integers(3)]
    rows = itertools.product(["wild type", "mutant"], doses, range(rng.integers(3, 7)))
    name = pick_name(rng, "Dose|dose_mg|NaCl conc|Temperature|N (kg)")
    return build_variable_case(rng, pd.DataFrame(rows, columns=["line", name, ""]).iloc[:, :2], "first")


def generate_integer_scores(rng):
    scores = rng.integers(1, rng.integers(4, 10), generate_row_count(rng))
    name = pick_name(rng, "quality|pain score|Grade|eggs|vigour")
    return build_variable_case(rng, {name: np.sort(scores) if name in ("pain score", "Grade") else scores})


def generate_items_named_like_factors(rng):
    names = rng.permutation(["Treatment", "Price", "Session", "Staff", "Location", "Parking", "Class", "Food"]).tolist()
    frame = pd.DataFrame(rng.integers(1, 6, (generate_row_count(rng), len(names))), columns=names)
    return Case(frame.to_csv(index=False), names, absent_notes=(WARNING,))


def generate_sample_columns(rng):
    names = ["Control", "Treatment", "Batch 1", "Batch 2", "Day 3", "Group"]
    counts = rng.poisson(rng.lognormal(1, 1.5, (300, 1)), (300, len(names)))
    return Case(pd.DataFrame(counts, columns=names).to_csv(index=False), absent_notes=(WARNING, "not-a-measurement"))


def generate_sensor_axes(rng):
    names = pick_name(rng, "acc_x acc_y|lat_velocity long_velocity|Mo HR|gyroX gyroY").split()
    return build_variable_case(rng, dict(zip(names, rng.integers(1, 12, (2, generate_row_count(rng))), strict=True)))


def generate_large_quantity(rng):
    values = rng.integers(*[(1e9, 2e9), (190_000, 210_000), (30_000, 60_000)][rng.integers(3)], generate_row_count(rng))
    return build_variable_case(rng, {pick_name(rng, "revenue|reads|visits per year"): values})


KINDS = [
    generate_counting_identifier,
    generate_named_identifier,
    generate_packed_date,
    generate_decimal_year,
    generate_unix_time,
    generate_calendar_fields,
    generate_time_axis,
    generate_degrees,
    generate_grid_reference,
    generate_named_factor,
    generate_crossed_design,
    generate_class_code_without_header,
    generate_stored_types,
    generate_doubtful_column,
]
LOOK_ALIKES = [
    generate_sorted_measurement,
    generate_ages,
    generate_doses,
    generate_integer_scores,
    generate_items_named_like_factors,
    generate_sample_columns,
    generate_sensor_axes,
    generate_large_quantity,
]
