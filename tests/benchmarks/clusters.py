"""`pcadesk run --clusters` beside R's `hclust`, as whole processes that read the table and write the scores."""

import shutil

import pandas as pd

from tests.benchmarks.inputs import DATA_DIRECTORY, ensure_csv_file
from tests.benchmarks.processes import OUTPUT_DIRECTORY, build_run_command
from tests.benchmarks.timing import compare_commands, print_result

R_PROGRAM = """
a <- commandArgs(TRUE)
scores <- prcomp(as.matrix(read.csv(a[1])[, -(1:2)]), scale. = TRUE, rank. = 10)$x
distances <- dist(scores)
tree <- hclust(distances, "ward.D2")
compute_width <- function(k) mean(cluster::silhouette(cutree(tree, k), distances)[, 3])
count <- if (a[3] == "auto") which.max(sapply(2:10, compute_width)) + 1 else as.integer(a[3])
write.csv(data.frame(Cluster = cutree(tree, count), scores), a[2])
"""
CASES = ((2000, "4"), (5000, "4"), (5000, "auto"), (20_000, "4"))


def benchmark_clusters(cases=CASES, large_row_counts=(100_000, 1_000_000), repeat_count=3):
    for row_count, count in cases if shutil.which("Rscript") else ():
        path, peer_output = ensure_csv_file(row_count, 20), DATA_DIRECTORY / "r.csv"
        measurement, peer = compare_commands(
            build_run_command(path, "--clusters", count),
            ["Rscript", "-e", R_PROGRAM, path, peer_output, count],
            repeat_count=repeat_count,
        )
        assert pd.read_csv(OUTPUT_DIRECTORY / "scores.csv").Cluster.equals(pd.read_csv(peer_output).Cluster)
        name = f"`--clusters {count}`, {row_count:,} × 20, against `hclust`"
        print_result(name, measurement.seconds, peer.seconds, "2×")
        if row_count == cases[-1][0]:
            print_result("Its peak memory", measurement.megabytes, peer.megabytes, unit="MB")
    for row_count in large_row_counts:  # beyond the memory of `hclust`
        command = build_run_command(ensure_csv_file(row_count, 20), "--clusters", "auto")
        (measurement,) = compare_commands(command, repeat_count=repeat_count)
        print_result(f"`--clusters auto`, {row_count:,} × 20, by k-means centres", measurement.seconds)
