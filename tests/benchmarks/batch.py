"""Batch removal that preserves a group, against numpy and limma: the step alone, and from file to scores."""

import shutil
import subprocess
import sys
import timeit

import numpy as np
import pandas as pd

from pcadesk.core.preprocessing.pipeline import run_stages
from pcadesk.core.preprocessing.stages.batch_removal import remove_batch_effects
from pcadesk.core.settings import PreprocessingSettings
from tests.benchmarks.inputs import DATA_DIRECTORY
from tests.benchmarks.processes import OUTPUT_DIRECTORY, build_run_command
from tests.benchmarks.timing import compare_commands, print_result
from tests.tables import read_checked_table

SHAPES = ((100, 10_000), (1000, 10_000), (50_000, 40), (500_000, 40))
NUMPY_STEP = """
batches, groups = (np.unique(frame[name].to_numpy(str), return_inverse=True)[1] for name in ("Batch", "Group"))
contrasts = np.vstack([np.eye(batches.max()), -np.ones(batches.max())])[batches]
design = np.hstack([contrasts, np.eye(groups.max() + 1)[groups]])
corrected = x - contrasts @ (np.linalg.pinv(design) @ x)[: batches.max()]
"""
NUMPY_SCRIPT = f"""
import sys, numpy as np, pandas as pd
frame = pd.read_csv(sys.argv[1], engine="pyarrow")
x = frame.iloc[:, 3:].to_numpy()
{NUMPY_STEP}
z = (corrected - corrected.mean(axis=0)) / corrected.std(axis=0, ddof=1)
if len(z) < z.shape[1]:
    values, vectors = np.linalg.eigh(z @ z.T)
    scores = vectors[:, :-11:-1] * np.sqrt(values[:-11:-1])
else:
    scores = z @ np.linalg.eigh(z.T @ z)[1][:, :-11:-1]
pd.DataFrame(scores).to_csv(sys.argv[2], index=False)
"""
LIMMA_SCRIPT = """
a <- commandArgs(TRUE); s <- as.integer(a); y <- matrix(rnorm(s[1] * s[2]), s[2])
batch <- sample(letters[1:8], s[1], TRUE); design <- model.matrix(~ sample(letters[1:3], s[1], TRUE))
invisible(loadNamespace("limma"))
cat(min(replicate(3, system.time(limma::removeBatchEffect(y, batch, design = design))[["elapsed"]])))
"""


def ensure_batch_file(row_count, column_count):
    if not (path := DATA_DIRECTORY / f"batches-{row_count}-{column_count}.csv").exists():
        rng = np.random.default_rng(0)
        batches, groups = rng.integers(8, size=row_count), rng.integers(3, size=row_count)
        values = 20 + rng.standard_normal((row_count, column_count))
        values += rng.standard_normal((8, column_count))[batches] + rng.standard_normal((3, column_count))[groups]
        frame = pd.DataFrame(values.round(4)).add_prefix("x").add_suffix("v").add_prefix("s", axis=0)
        frame.insert(0, "Group", np.array(list("abc"))[groups])
        frame.insert(0, "Batch", np.array(list("ABCDEFGH"))[batches])
        path.parent.mkdir(parents=True, exist_ok=True)
        frame.rename_axis("sample").to_csv(path)
    return path


def time_step(path):
    """Return the seconds of the step in PCA Desk and in numpy."""
    table, settings = read_checked_table(path), PreprocessingSettings(batch="Batch", preserve=("Group",))
    states = [run_stages(table, settings, stop=remove_batch_effects) for _ in range(5)]
    frame = pd.DataFrame({name: table.get_text(table.columns_by_name[name]).to_pylist() for name in ("Batch", "Group")})
    inputs = {"np": np, "frame": frame, "x": states[0].rows.data.to_array()}
    return (
        min(timeit.repeat(lambda: remove_batch_effects(states.pop()), number=1, repeat=5)),
        min(timeit.repeat(NUMPY_STEP, number=1, repeat=5, globals=inputs)),
    )


def benchmark_batch_removal(shapes=SHAPES):
    has_limma = shutil.which("Rscript") and not subprocess.call(
        ["Rscript", "-e", "library(limma)"], stderr=subprocess.DEVNULL
    )
    for shape in shapes:
        path, peer_output, size = ensure_batch_file(*shape), DATA_DIRECTORY / "numpy.csv", "{:,} × {:,}".format(*shape)
        seconds, numpy_seconds = time_step(path)
        print_result(f"Batch removal alone, {size}, against numpy", seconds, numpy_seconds, "2×")
        if has_limma:
            limma_seconds = float(subprocess.check_output(["Rscript", "-e", LIMMA_SCRIPT, *map(str, shape)]))
            print_result(f"Batch removal alone, {size}, against limma", seconds, limma_seconds, "2×")
        measurement, peer = compare_commands(
            build_run_command(path, "--remove-batch", "Batch", "--preserve", "Group"),
            [sys.executable, "-c", NUMPY_SCRIPT, path, peer_output],
        )
        actual, expected = pd.read_csv(OUTPUT_DIRECTORY / "scores.csv").PC1, pd.read_csv(peer_output)["0"]
        np.testing.assert_allclose(actual.abs(), expected.abs(), atol=1e-6)
        print_result(f"Batch removal, file to scores, {size}, against numpy", measurement.seconds, peer.seconds, "2×")
