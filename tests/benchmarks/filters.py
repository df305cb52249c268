"""The three filters of variables on a peak table, alone and from file to scores, against numpy."""

import sys

import numpy as np

from pcadesk.core.preprocessing.pipeline import run_stages
from pcadesk.core.preprocessing.stages.low_values import impute_low_values
from tests.benchmarks.inputs import DATA_DIRECTORY
from tests.benchmarks.processes import build_run_command
from tests.benchmarks.timing import compare_commands, print_result, time_function
from tests.peak_tables import CLASSES, generate_peak_table
from tests.tables import build_document, get_variable_matrix, read_checked_table

SHAPES = (120, 10_000), (480, 25_000)  # samples and features: a usual study, and ten times its cells
OPTIONS = {"min_blank_ratio": 3, "min_presence": 60, "presence_by": "class", "max_qc_rsd": 30}
PEER_FUNCTION = """
import numpy as np
def mask_kept(x, classes):
    is_sample = ~np.isin(classes, ["Blank", "QC"])
    is_kept = np.nan_to_num(x[is_sample]).mean(0) >= 3 * np.nan_to_num(x[classes == "Blank"]).mean(0)
    is_kept &= np.max([(x[classes == name] > 0).mean(0) for name in set(classes[is_sample])], 0) >= 0.6
    qc = np.where(x[classes == "QC"] > 0, x[classes == "QC"], np.nan)
    return is_kept & (np.nanstd(qc, 0, ddof=1) <= 0.3 * np.nanmean(qc, 0))
"""
PEER_SCRIPT = f"""{PEER_FUNCTION}
import sys, pandas as pd
frame = pd.read_csv(sys.argv[1], index_col=0)
classes, x = frame.pop("class").to_numpy(str), frame.to_numpy()
x = x[classes != "Blank"][:, mask_kept(x, classes)]
z = (x - x.mean(0)) / x.std(0, ddof=1)
values, vectors = np.linalg.eigh(z @ z.T)
pd.DataFrame(vectors[:, :-11:-1] * values[:-11:-1] ** 0.5).to_csv(sys.argv[2])
"""


def ensure_peak_file(classes, feature_count):
    if not (path := DATA_DIRECTORY / f"peaks-{len(classes)}-{feature_count}.csv").exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        generate_peak_table(np.random.default_rng(0), feature_count, classes).to_csv(path)
    return path


def measure_filters(row_count, feature_count):
    classes, size = np.resize(CLASSES, row_count), f"{row_count:,} × {feature_count:,}"
    path = ensure_peak_file(classes, feature_count)
    table, settings = read_checked_table(path), build_document(path, **OPTIONS).settings.preprocessing
    values, peer = np.ascontiguousarray(get_variable_matrix(table)), {}
    exec(PEER_FUNCTION, peer)
    kept_indices = [int(column.name[1:]) for column in run_stages(table, settings, stop=impute_low_values).variables]
    assert kept_indices == np.flatnonzero(peer["mask_kept"](values, classes)).tolist()
    seconds = time_function(lambda: run_stages(table, settings, stop=impute_low_values))
    peer_seconds = time_function(lambda: peer["mask_kept"](values, classes))
    print_result(f"Blank, presence and QC filters, {size}", 1000 * seconds, 1000 * peer_seconds, "2×", "ms")
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in OPTIONS.items()]
    measurement, peer_measurement = compare_commands(
        build_run_command(path, "--exclude-blanks", *flags),
        [sys.executable, "-c", PEER_SCRIPT, path, DATA_DIRECTORY / "pandas.csv"],
    )
    print_result(f"The same from file to scores, {size}", measurement.seconds, peer_measurement.seconds, "2×")


def benchmark_filters(shapes=SHAPES):
    for shape in shapes:
        measure_filters(*shape)
