"""PCA of polychoric correlations against psych: the analysis alone, and from file to scores."""

import shutil
import subprocess

import numpy as np
import pandas as pd

from pcadesk.core.analysis import analyse_table
from pcadesk.core.settings import AnalysisSettings, DecompositionSettings
from tests.benchmarks.inputs import DATA_DIRECTORY
from tests.benchmarks.processes import OUTPUT_DIRECTORY, build_run_command
from tests.benchmarks.timing import compare_commands, print_result, time_function
from tests.ordinal_data import generate_answers
from tests.tables import read_checked_table

SHAPES = ((300, 10), (3000, 25), (20_000, 40))
PSYCH_SCRIPT = """
a <- commandArgs(TRUE); x <- read.csv(a[1]); invisible(loadNamespace("psych"))
seconds <- system.time({
    r <- psych::polychoric(x, correct = 0, progress = FALSE)$rho
    fit <- psych::principal(r, 10, rotate = "none")
    scores <- scale(x) %*% fit$weights
})[["elapsed"]]
write.csv(scores, paste0(a[2], ".scores"), row.names = FALSE); writeLines(format(c(seconds, fit$values)), a[2])
"""


def benchmark_polychoric(shapes=SHAPES):
    if not shutil.which("Rscript") or subprocess.call(["Rscript", "-e", "library(psych)"], stderr=subprocess.DEVNULL):
        print("Polychoric correlations: skipped, since R with psych is not installed.")
        return
    DATA_DIRECTORY.mkdir(parents=True, exist_ok=True)
    settings = AnalysisSettings(decomposition=DecompositionSettings(correlation="polychoric"))
    path, peer_output, script = (DATA_DIRECTORY / name for name in ("answers.csv", "psych.txt", "polychoric.R"))
    script.write_text(PSYCH_SCRIPT)
    for shape in shapes:
        generate_answers(np.random.default_rng(0), *shape, missing=0.02).astype("Int8").to_csv(path, index=False)
        measurement, peer = compare_commands(
            build_run_command(path, "--correlation", "polychoric"),
            ["Rscript", script, path, peer_output],
            repeat_count=3,
        )
        peer_seconds, *eigenvalues = np.loadtxt(peer_output)
        np.testing.assert_allclose(pd.read_csv(OUTPUT_DIRECTORY / "variance.csv").eigenvalue, eigenvalues, atol=1e-3)
        table, size = read_checked_table(path), "{:,} × {:,}".format(*shape)
        seconds = time_function(lambda table=table: analyse_table(table, settings))
        print_result(f"Polychoric PCA alone, {size}, against psych", 1000 * seconds, 1000 * peer_seconds, "2×", "ms")
        print_result(f"Polychoric PCA, file to scores, {size}, against psych", measurement.seconds, peer.seconds, "2×")
