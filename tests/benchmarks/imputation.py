"""Imputation by iterative PCA against the same work on a complete table: a run, and a refit after an edit."""

import statistics
from functools import partial

from pcadesk.model.recompute import compute_edit
from tests.benchmarks.inputs import ensure_csv_file
from tests.benchmarks.processes import build_run_command
from tests.benchmarks.timing import compare_commands, print_result, time_function
from tests.tables import compute_file, list_changes


def time_refit(state, ignored_name):
    document = state.document.apply(*list_changes(ignore=(ignored_name,)))
    return time_function(partial(compute_edit, document, state), repeat_count=1)


def benchmark_imputation(cases=((5000, 500, 15, 0.05), (5000, 500, 7, 0.2), (50_000, 50, 10, 0.1))):
    """A case is the row count, the column count, the factor count and the fraction of missing cells."""
    for row_count, column_count, factor_count, fraction in cases:
        paths = [ensure_csv_file(row_count, column_count, factor_count, missing) for missing in (fraction, 0.0)]
        incomplete, complete = compare_commands(*map(build_run_command, paths))
        size = f"{row_count:,} × {column_count:,} with {fraction:.0%} missing"
        print_result(f"Imputation, {size}, against a plain run", incomplete.seconds, complete.seconds, "at most 2×")
        state = compute_file(paths[0], components="10")
        for description in ("Its refit without one variable", "That edit again, as after undo and redo"):
            seconds = statistics.median(time_refit(state, name) for name in ("x1", "x2", "x3"))
            print_result(description, 1000 * seconds, unit="ms")
