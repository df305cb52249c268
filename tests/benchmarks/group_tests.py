"""PERMANOVA and supplementary variables, from file to result, against vegan."""

import shutil
import subprocess

import numpy as np
import pandas as pd

from tests.benchmarks.inputs import DATA_DIRECTORY, SHAPES, ensure_csv_file
from tests.benchmarks.processes import OUTPUT_DIRECTORY, build_run_command
from tests.benchmarks.timing import compare_commands, print_result

PERMANOVA_TARGETS = {(2000, 50): "10×", (200, 50): "2×", (100, 10_000): "2×"}
READ_SCRIPT = """
suppressMessages(library(vegan)); a <- commandArgs(TRUE)
frame <- read.csv(a[1]); group <- factor(frame$group); x <- as.matrix(frame[, -(1:2)])
"""
# Only the test of all groups, whereas PCA Desk also does the PCA, six pairs and seven tests of dispersion.
ADONIS_SCRIPT = READ_SCRIPT + "write.csv(adonis2(dist(scale(x)) ~ group), a[2])"
ENVFIT_SCRIPT = (
    READ_SCRIPT
    + """
fit <- envfit(prcomp(x[, -(1:10)], scale. = TRUE)$x[, 1:2], data.frame(group, x[, 1:10]))
write.csv(data.frame(r2 = c(fit$factors$r, fit$vectors$r)), a[2])
"""
)
PEER_OUTPUT = DATA_DIRECTORY / "vegan.csv"


def compare_with_vegan(description, shape, options, script, target, repeat_count):
    path = ensure_csv_file(*shape)
    program = "; ".join(filter(None, script.splitlines()))
    measurement, peer = compare_commands(
        build_run_command(path, *options), ["Rscript", "-e", program, path, PEER_OUTPUT], repeat_count=repeat_count
    )
    print_result(
        f"{description}, {shape[0]:,} × {shape[1]:,}, against vegan", measurement.seconds, peer.seconds, target
    )
    return pd.read_csv(PEER_OUTPUT)


def benchmark_group_tests(
    targets=PERMANOVA_TARGETS, envfit_shape=(2000, 50), tall_shape=SHAPES["tall"], repeat_count=3
):
    path = ensure_csv_file(*tall_shape)
    tested, untested = compare_commands(
        build_run_command(path, "--test-groups", "group"), build_run_command(path), repeat_count=repeat_count
    )
    description = "`pcadesk run` with PERMANOVA, {:,} × {:,}".format(*tall_shape)
    print_result(f"{description}: added time", tested.seconds - untested.seconds)
    print_result(f"{description}: added peak memory", tested.megabytes - untested.megabytes, unit="MB")
    if not shutil.which("Rscript") or subprocess.call(["Rscript", "-e", "library(vegan)"], stderr=subprocess.DEVNULL):
        print("R with vegan is not installed, so it is not timed.")
        return
    for shape, target in targets.items():
        expected = compare_with_vegan("PERMANOVA", shape, ["--test-groups=group"], ADONIS_SCRIPT, target, repeat_count)
        np.testing.assert_allclose(pd.read_csv(OUTPUT_DIRECTORY / "permanova.csv").F[0], expected.F[0])
    options = ["--supplementary=all", *(f"--ignore=x{column}" for column in range(10))]
    expected = compare_with_vegan("Supplementary variables", envfit_shape, options, ENVFIT_SCRIPT, "2×", repeat_count)
    actual = pd.read_csv(OUTPUT_DIRECTORY / "supplementary.csv").drop_duplicates("annotation")
    np.testing.assert_allclose(actual.r2, expected.r2)
