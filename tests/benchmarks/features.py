"""Times each format and feature at a typical size and at ten times that size, to reveal superlinear growth.

A case is a function from (row_count, column_count) to the command that is timed.
"""

import gzip
import shutil
import sys

import numpy as np

from tests.benchmarks.inputs import DATA_DIRECTORY, build_dataframe, ensure_csv_file, ensure_file, ensure_xlsx_file
from tests.benchmarks.timing import PCADESK_EXECUTABLE, measure_command

OUTPUT_DIRECTORY = DATA_DIRECTORY / "features"


def build_run_command(path, *options):
    return [PCADESK_EXECUTABLE, "run", path, "--out", OUTPUT_DIRECTORY, "--components", "10", *options]


def make_format_case(suffix, write):
    return lambda row_count, column_count: build_run_command(
        ensure_file(
            f"{row_count}x{column_count}{suffix}", lambda path: write(build_dataframe(row_count, column_count), path)
        )
    )


def write_messy_csv(table, path):
    table = table.astype({"x1": str, "x2": str})
    table.loc[::97, "x1"], table.loc[5::89, "x2"] = "<0.5", "lost"
    table.to_csv(path, index=False)


def write_spss(table, path):
    import pyreadstat

    pyreadstat.write_sav(table, str(path))


def make_options_case(*options, missing_fraction=0.0):
    return lambda row_count, column_count: build_run_command(
        ensure_csv_file(row_count, column_count, missing_fraction=missing_fraction), *options
    )


def make_two_step_case(setup_options, build_command):
    """Return a case that runs with `setup_options`, untimed, and then times `build_command(input_path)`."""

    def build_case_command(row_count, column_count):
        measure_command(build_run_command(path := ensure_csv_file(row_count, column_count), *setup_options))
        return build_command(path)

    return build_case_command


FORMATS = {
    "CSV": make_options_case(),
    "Quoted CSV": make_format_case("-quoted.csv", lambda table, path: table.to_csv(path, index=False, quoting=1)),
    "Decimal commas": make_format_case(
        "-comma.csv", lambda table, path: table.to_csv(path, index=False, sep=";", decimal=",")
    ),
    "Words and limits in two columns": make_format_case("-messy.csv", write_messy_csv),
    "UTF-16": make_format_case("-16.csv", lambda table, path: table.to_csv(path, index=False, encoding="utf-16")),
    "gzip": make_format_case(
        ".csv.gz", lambda table, path: path.write_bytes(gzip.compress(table.to_csv(index=False).encode(), 1))
    ),
    "Parquet": make_format_case(".parquet", lambda table, path: table.to_parquet(path)),
    "Feather": make_format_case(".feather", lambda table, path: table.to_feather(path)),
    "npy": make_format_case(".npy", lambda table, path: np.save(path, table.iloc[:, 2:].to_numpy())),
    "SPSS": make_format_case(".sav", write_spss),
}
FEATURES = {
    "`--transpose`": make_options_case("--transpose"),
    "5% gaps, estimated": make_options_case(missing_fraction=0.05),
    "`--transform snv --scale robust`": make_options_case("--transform", "snv", "--scale", "robust"),
    "`--solver svd`": make_options_case("--solver", "svd"),
    **{
        f"`--components {rule}`": make_options_case("--components", rule)
        for rule in ("90%", "kaiser", "parallel", "cv")
    },
    "`--method robust`": make_options_case("--method", "robust"),
    **{
        f"`--write {name}`": make_options_case("--write", name)
        for name in ("distances", "reconstruction", "intervals", "figures", "report", "workbook", "project")
    },
    "Running a project": make_two_step_case(
        ("--write", "project"),
        lambda _: [
            PCADESK_EXECUTABLE,
            "run",
            OUTPUT_DIRECTORY / "analysis.pcadesk",
            "--out",
            OUTPUT_DIRECTORY / "again",
        ],
    ),
    "`apply`": make_two_step_case(
        (),
        lambda path: [
            PCADESK_EXECUTABLE,
            "apply",
            OUTPUT_DIRECTORY / "model.json",
            path,
            "--out",
            OUTPUT_DIRECTORY / "new",
        ],
    ),
    "Python, from a file": lambda *shape: [
        sys.executable,
        "-c",
        "import pcadesk, sys; pcadesk.analyse(sys.argv[1], components=10).scores",
        ensure_csv_file(*shape),
    ],
}
SIZES = ((20_000, 30), (200_000, 30), (100, 3000), (100, 30_000))


def benchmark_features():
    print(
        "\n | Seconds for `pcadesk run` |",
        " | ".join(f"{row_count:,} × {column_count:,}" for row_count, column_count in SIZES),
        "|\n |---|---|---|---|---|",
    )
    for name, case in (
        FORMATS | {"xlsx": lambda *shape: build_run_command(ensure_xlsx_file(*shape))} | FEATURES
    ).items():
        times = [
            "" if name == "xlsx" and size[1] > 16_000 else f"{measure_command(case(*size)).seconds:.2f}"
            for size in SIZES
        ]
        print("", name, *times, "", sep=" | ", flush=True)
    shutil.rmtree(OUTPUT_DIRECTORY)
