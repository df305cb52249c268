"""Low imputation of censored intensities against a numpy script, and the error rates of the test for censoring."""

import sys

import numpy as np
import pandas as pd

from tests.benchmarks.inputs import DATA_DIRECTORY
from tests.benchmarks.processes import build_run_command
from tests.benchmarks.timing import compare_commands, print_result
from tests.core.missing_data import CENSORING_MECHANISMS, RANDOM_MECHANISMS, compute_action_rate, generate_logarithms

PEER_SCRIPT = """
import sys, numpy as np, pandas as pd
x = pd.read_csv(sys.argv[1], engine="pyarrow", index_col=0).to_numpy()
x = x[:, np.isnan(x).mean(axis=0) <= 0.5]
z = np.log2(np.where(np.isnan(x), np.nanmin(x, axis=0) / 5, x))
z -= z.mean(axis=0)
values, vectors = np.linalg.eigh(z @ z.T)
pd.DataFrame((vectors * np.abs(values) ** 0.5)[:, :-11:-1]).to_csv(sys.argv[2])
"""
RATE_SHAPES = ((6, 2000), (12, 400), (24, 100), (100, 100), (20, 40), (60, 30), (60, 15), (300, 12))


def ensure_censored_file(row_count, column_count):
    if not (path := DATA_DIRECTORY / f"censored-{row_count}-{column_count}.csv").exists():
        rng = np.random.default_rng(0)
        values = generate_logarithms(rng, row_count, column_count)
        values[CENSORING_MECHANISMS["limit and random"](rng, values, 0.15)] = np.nan
        path.parent.mkdir(parents=True, exist_ok=True)
        pd.DataFrame(2**values).round(1).add_prefix("x").add_prefix("s", axis=0).to_csv(path, index_label="sample")
    return path


def benchmark_low_imputation(shapes=((60, 5000), (600, 5000))):
    """`auto` also tests for censoring and estimates the sporadic values, which the script does not."""
    for shape in shapes:
        path = ensure_censored_file(*shape)
        options = "--transform", "log2", "--scale", "none", "--missing"
        low, automatic, peer = compare_commands(
            build_run_command(path, *options, "low"),
            build_run_command(path, *options, "auto"),
            [sys.executable, "-c", PEER_SCRIPT, path, DATA_DIRECTORY / "numpy.csv"],
        )
        for name, measurement in (("low", low), ("auto", automatic)):
            print_result(f"`--missing {name}`, {shape[0]:,} × {shape[1]:,}", measurement.seconds, peer.seconds, "2×")


def measure_censoring_rates(table_count=100):
    """Print the percentage of tables that are taken for censored. Half of them are logged."""
    rng = np.random.default_rng(0)
    print("| Mechanism | Missing |", " | ".join(f"{n} × {p:,}" for n, p in RATE_SHAPES), "|")
    for name, mechanism in (CENSORING_MECHANISMS | RANDOM_MECHANISMS).items():
        for fraction in (0.02, 0.1, 0.3):
            rates = [compute_action_rate(rng, mechanism, shape, fraction, table_count) for shape in RATE_SHAPES]
            print(f"| {name} | {fraction:.0%} |", " | ".join(f"{rate:.0%}" for rate in rates), "|")
