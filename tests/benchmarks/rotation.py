"""Rotations of many components, and their bootstrap intervals, against R's stats and GPArotation."""

import shutil
import subprocess
import time

import numpy as np
import pandas as pd

from pcadesk.core.methods.rotation import ROTATIONS
from tests.benchmarks.inputs import DATA_DIRECTORY, ensure_file
from tests.benchmarks.processes import build_run_command
from tests.benchmarks.timing import compare_commands, print_result

PEER_PROGRAM = (
    "a <- commandArgs(TRUE); library(GPArotation); x <- as.matrix(read.table(a[1])); "
    "seconds <- system.time(fit <- {call})[['elapsed']]; s <- crossprod(unclass(fit$loadings)^2); "
    "cat(seconds, format((sum(s) - sum(diag(s))) / 4, digits = 15), as.integer(!isFALSE(fit$convergence)))"
)
VERSION_PROGRAM = "cat(packageDescription('GPArotation')$Version)"


def generate_values(row_count, column_count):
    """Return 12 correlated factors in enough noise that 90% of the variance takes about half of the components."""
    rng = np.random.default_rng(row_count * column_count)
    factors = rng.standard_normal((row_count, 12)) + 0.5 * rng.standard_normal((row_count, 1))
    weights = rng.standard_normal((12, column_count)) * (rng.random((12, column_count)) < 0.4)
    return factors @ weights + 1.2 * rng.standard_normal((row_count, column_count))


def compute_loadings(values):
    eigenvalues, vectors = np.linalg.eigh(np.corrcoef(values.T))
    count = np.searchsorted(eigenvalues[::-1].cumsum(), 0.9 * len(eigenvalues)) + 1
    return (vectors * np.sqrt(eigenvalues))[:, : -count - 1 : -1]


def run_peer(call, loadings):
    """Return the seconds of the R expression `call` on `loadings`, its quartimin criterion and whether it converged."""
    np.savetxt(path := DATA_DIRECTORY / "loadings.txt", loadings)
    command = ["Rscript", "-e", PEER_PROGRAM.format(call=call), path]
    seconds, criterion, has_converged = map(float, subprocess.check_output(command, stderr=subprocess.DEVNULL).split())
    return seconds, criterion, bool(has_converged)


def time_rotation(name, loadings):
    """Return the seconds of the rotation `name`, which must converge, and its quartimin criterion."""
    start = time.perf_counter()
    matrix, has_converged = ROTATIONS[name].rotate(loadings)
    seconds, squares = time.perf_counter() - start, (loadings @ matrix) ** 2
    assert has_converged
    return seconds, (np.sum(squares.sum(axis=1) ** 2) - np.sum(squares**2)) / 4


def benchmark_rotations(shape=(5000, 500), smaller_shape=(5000, 150), interval_shape=(5000, 50)):
    """GPArotation runs with its defaults. Put an Rscript with its latest release on PATH, such as conda-forge's."""
    if not shutil.which("Rscript") or subprocess.call(["Rscript", "-e", "library(GPArotation)"]):
        print("R with GPArotation is not installed, so rotations are not timed.")
        return
    version = subprocess.check_output(["Rscript", "-e", VERSION_PROGRAM], text=True)
    DATA_DIRECTORY.mkdir(exist_ok=True)
    loadings = compute_loadings(generate_values(*shape))
    size = f"{loadings.shape[1]} components of {shape[1]} variables"
    for name in ("varimax", "promax"):
        peer_seconds = run_peer(f"stats::{name}(x)", loadings)[0]
        print_result(f"{name.capitalize()}, {size}, against R", time_rotation(name, loadings)[0], peer_seconds, "2×")
    for rotated in (loadings, compute_loadings(generate_values(*smaller_shape))):
        seconds, criterion = time_rotation("oblimin", rotated)
        peer_seconds, peer_criterion, has_peer_converged = run_peer("oblimin(x)", rotated)
        description = (
            f"Oblimin, {rotated.shape[1]} components of {len(rotated)} variables: criterion {criterion:.5f}, against "
            f"{peer_criterion:.5f}{'' if has_peer_converged else ' (not converged)'} by GPArotation {version}"
        )
        print_result(description, seconds, peer_seconds, "5×")

    values = generate_values(*interval_shape)
    write_csv = pd.DataFrame(values.round(4)).add_prefix("x").add_prefix("s", axis=0).to_csv
    path, loadings = ensure_file("rotation-{}x{}.csv".format(*interval_shape), write_csv), compute_loadings(values)
    command = build_run_command(path, "--components=90%", "--rotate=oblimin", "--write=intervals")
    seconds = compare_commands(command, repeat_count=1)[0].seconds
    description = f"Oblimin with intervals, {len(values):,} × {len(loadings)}, against 1,000 times GPArotation alone"
    print_result(description, seconds, 1000 * run_peer("oblimin(x)", loadings)[0], "5×")
