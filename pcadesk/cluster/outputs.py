"""The outputs that have a line for each row. Each worker writes its parts' lines, and one concatenates them."""

import secrets
import shutil
from collections.abc import Callable
from copy import replace
from functools import partial
from pathlib import Path
from typing import Any

from pcadesk.cluster.rows import RemoteRows
from pcadesk.core.analysis import Analysis
from pcadesk.core.diagnostics.distances import DistanceModel, build_distance_model, compute_projected_outlier_limits
from pcadesk.core.linalg.limits import Limits
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.preprocessing.local_rows import LocalRows
from pcadesk.core.projection import ProjectedRows, Projection, build_projection
from pcadesk.export.delimited import PLAIN_DIALECT, write_delimited
from pcadesk.export.output_directory import OutputDirectory
from pcadesk.export.outputs.statistics import summarise_distances
from pcadesk.model.results.lazy_table import LazyTable
from pcadesk.model.results.tables import append_excluded_column, build_distances_table, build_projected_scores_table
from pcadesk.model.state import PipelineState

# Returns a part's lines, and its entries of summary.json.
_PartTableBuilder = Callable[[LocalRows], tuple[LazyTable, dict[str, Any]]]


def write_scores(directory: OutputDirectory, state: PipelineState) -> None:
    analysis = state.require_analysis()
    _write_row_table(directory, "scores.csv", analysis, partial(_build_part_scores, build_projection(analysis)))


def write_distances(directory: OutputDirectory, state: PipelineState) -> None:
    analysis = state.require_analysis()
    build_table = partial(
        _build_part_distances, build_distance_model(analysis), compute_projected_outlier_limits(analysis)
    )
    summaries = _write_row_table(directory, "distances.csv", analysis, build_table)
    # The limits are the same in every part, but only one with excluded rows lists those of new rows.
    directory.summary |= max(summaries, key=len) | {"outliers": sum(summary["outliers"] for summary in summaries)}


def _build_part_scores(projection: Projection, rows: LocalRows) -> tuple[LazyTable, dict[str, Any]]:
    return build_projected_scores_table(ProjectedRows(rows.table, projection, rows.data, 0, [])), {}


def _build_part_distances(
    model: DistanceModel, new_limits: Limits, rows: LocalRows
) -> tuple[LazyTable, dict[str, Any]]:
    distances = model.measure_rows(rows)
    if len(distances.projected_rows):
        distances = replace(distances, projected_outlier_limits=new_limits)
    return build_distances_table(rows.table, distances), summarise_distances(distances)


def _write_row_table(
    directory: OutputDirectory, file_name: str, analysis: Analysis, build_table: _PartTableBuilder
) -> list[dict[str, Any]]:
    """Write the file `file_name`, and return each part's entries of summary.json.

    Each attempt at a task writes a file of its own, since a worker that is presumed dead may still be writing.
    """
    rows, target_path = analysis.preprocessed.source, directory.add_file(file_name).absolute()
    assert isinstance(rows, RemoteRows), f"the row source is a {type(rows).__name__}, expected RemoteRows"
    has_exclusions = any(rows.map_parts(_has_excluded_rows))
    fragment_directory = target_path.with_suffix(".fragments")
    fragment_directory.mkdir()
    try:
        fragments = rows.map_parts(_write_fragment, build_table, fragment_directory, has_exclusions)
        paths, part_diagnostics, summaries = zip(*fragments, strict=True)
        (path,) = rows.select_parts([0]).map_parts(_concatenate_files, paths)
        path.replace(target_path)
    finally:
        shutil.rmtree(fragment_directory, ignore_errors=True)
    for diagnostics in part_diagnostics:
        directory.add_diagnostics(diagnostics)
    return list(summaries)


def _has_excluded_rows(rows: LocalRows) -> bool:
    return bool(rows.excluded_mask.any())


def _write_fragment(
    rows: LocalRows, build_table: _PartTableBuilder, directory: Path, has_exclusions: bool
) -> tuple[Path, list[Diagnostic], dict[str, Any]]:
    if not directory.is_dir():
        raise InputError(f"A worker cannot see “{directory.parent}”. With --scheduler, --out must be a shared folder.")
    table, summary = build_table(rows)
    if has_exclusions:
        table = append_excluded_column(table, rows.excluded_mask)
    with (path := directory / secrets.token_hex(8)).open("wb") as file:
        diagnostics = write_delimited(table, file, PLAIN_DIALECT, has_header=not rows.table.row_offset)
    return path, table.diagnostics + diagnostics, summary


def _concatenate_files(_: LocalRows, paths: tuple[Path, ...]) -> Path:
    with (target_path := paths[0].with_name(secrets.token_hex(8))).open("wb") as target:
        for path in paths:
            with path.open("rb") as fragment:
                shutil.copyfileobj(fragment, target)
    return target_path
