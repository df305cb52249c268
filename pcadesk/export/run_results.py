"""Writes the output directories of `pcadesk run` and `pcadesk apply`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pcadesk.core.diagnostics.distances import compute_projected_distances
from pcadesk.core.messages import Diagnostic
from pcadesk.core.projection import ProjectedRows
from pcadesk.core.statistics.cluster_description import CLUSTER_LEVELS, CLUSTER_VARIABLES
from pcadesk.export.atomic_write import write_atomically
from pcadesk.export.delimited import PLAIN_DIALECT, CsvDialect
from pcadesk.export.output_directory import OutputDirectory
from pcadesk.export.outputs.new_rows import NEW_SCORES
from pcadesk.export.outputs.output import OutputWriter
from pcadesk.export.outputs.registry import DEFAULT_OUTPUT_NAMES, OUTPUTS
from pcadesk.export.outputs.statistics import summarise_distances
from pcadesk.model.results.group_test_registry import list_requested_tables
from pcadesk.model.results.summary import build_analysis_summary, build_projection_summary
from pcadesk.model.results.tables import (
    build_distances_table,
    build_projected_contributions_table,
    build_projected_scores_table,
)
from pcadesk.model.state import PipelineState


def write_results(
    state: PipelineState,
    path: Path,
    extra_names: Sequence[str],
    protected_paths: Sequence[Path] = (),
    writers: Mapping[str, OutputWriter] = OUTPUTS,
    dialect: CsvDialect = PLAIN_DIALECT,
) -> list[Diagnostic]:
    """Write the default outputs, the requested tests and `extra_names` to the directory `path`, all or none.

    `writers` has the function for each name. Neither the input files nor `protected_paths` are overwritten. Return the
    diagnostics of the analysis and of the writing.
    """
    with write_atomically([*state.document.files, *protected_paths]) as batch:
        directory = OutputDirectory(path, batch, build_analysis_summary(state), state.diagnostics, dialect)
        method = state.require_analysis().method
        default_names = [name for name in DEFAULT_OUTPUT_NAMES if method.supports(*OUTPUTS[name].requires)]
        if unsupported := " or ".join(name for name in DEFAULT_OUTPUT_NAMES if name not in default_names):
            directory.diagnostics.append(
                Diagnostic(method.name, f"{method.label} has no {unsupported}, so none are written.")
            )
        if state.projected_rows:
            NEW_SCORES(directory, state)
        if state.document.settings.clusters.count:
            has_levels = state.require_analysis().preprocessed.levels
            default_names += [CLUSTER_VARIABLES.name, *([CLUSTER_LEVELS.name] if has_levels else [])]
        for name in dict.fromkeys((*default_names, *list_requested_tables(state.document.group_tests), *extra_names)):
            writers[name](directory, state)
        return directory.write_summary()


def write_new_rows(
    projected_rows: ProjectedRows, path: Path, extra_names: Sequence[str], protected_paths: Sequence[Path]
) -> list[Diagnostic]:
    """Write the scores, the distances and the contributions in `extra_names` to the directory `path`."""
    with write_atomically(protected_paths) as batch:
        directory = OutputDirectory(
            path, batch, build_projection_summary(projected_rows), projected_rows.diagnostics, PLAIN_DIALECT
        )
        distances = compute_projected_distances(projected_rows)
        directory.write_table("scores.csv", build_projected_scores_table(projected_rows))
        if distances:
            directory.write_table("distances.csv", build_distances_table(projected_rows.table, distances))
            directory.summary |= summarise_distances(distances)
        else:
            method = projected_rows.projection.method
            message = f"{method.label} has no T² and Q, so no distances are written."
            directory.diagnostics.append(Diagnostic(method.name, message))
        for name in dict.fromkeys(extra_names):
            directory.write_table(f"{name}.csv", build_projected_contributions_table(name, projected_rows))
        return directory.write_summary()
