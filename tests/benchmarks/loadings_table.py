"""From a file to the rotated loadings with communalities, KMO and Bartlett's test, against psych."""

import shutil
import subprocess

import numpy as np
import pandas as pd

from tests.benchmarks.inputs import DATA_DIRECTORY, ensure_csv_file
from tests.benchmarks.processes import OUTPUT_DIRECTORY, build_run_command
from tests.benchmarks.timing import compare_commands, print_result

R_PACKAGES = "library(psych); library(GPArotation)"
PEER_SCRIPT = """
a <- commandArgs(TRUE); x <- as.matrix(read.csv(a[1])[, -(1:2)]); r <- cor(x)
fit <- psych::principal(r, 10, rotate = "oblimin", n.obs = nrow(x))
print(psych::fa.sort(fit), cut = 0.3); print(psych::cortest.bartlett(r, nrow(x)))
write.csv(data.frame(communality = fit$communality, msa = psych::KMO(r)$MSAi, unclass(fit$Structure)), a[2])
"""


def benchmark_loadings_table(shapes=((2800, 25), (100_000, 50), (2000, 300))):
    """psych gets the correlation matrix, which is its fastest route, and so computes no scores."""
    if not shutil.which("Rscript") or subprocess.call(["Rscript", "-e", R_PACKAGES], stderr=subprocess.DEVNULL):
        print("R with psych and GPArotation is not installed, so the loadings table is not timed.")
        return
    outputs = [f"--write={name}" for name in ("loadings-table", "communalities", "structure")]
    for row_count, variable_count in shapes:
        path, peer_output = ensure_csv_file(row_count, variable_count), DATA_DIRECTORY / "psych.csv"
        measurement, peer = compare_commands(
            build_run_command(path, "--rotate=oblimin", "--match=psych", *outputs),
            ["Rscript", "-e", PEER_SCRIPT.strip().replace("\n", "; "), path, peer_output],
        )
        actual, expected = (
            pd.read_csv(file)[["communality", "msa"]] for file in (OUTPUT_DIRECTORY / "communalities.csv", peer_output)
        )
        assert np.allclose(actual, expected, atol=1e-6)
        description = f"Loadings table, {row_count:,} × {variable_count}, against psych"
        print_result(description, measurement.seconds, peer.seconds, "2×")
