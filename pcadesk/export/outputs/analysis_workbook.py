"""One Excel workbook with every result table, the settings and the methods paragraph."""

from copy import replace
from pathlib import Path

import numpy as np

from pcadesk.core.diagnostics.distances import compute_distances
from pcadesk.core.formatting import format_count
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.methods.capabilities import HasDistances, HasLoadings
from pcadesk.core.statistics.adequacy import MAX_INTERACTIVE_VARIABLE_COUNT
from pcadesk.export.outputs.output import FileOutput
from pcadesk.model.default_display import apply_default_display
from pcadesk.model.results.group_test_registry import build_requested_tables
from pcadesk.model.results.lazy_table import LazyTable, build_text_column
from pcadesk.model.results.summary import build_settings_table
from pcadesk.model.results.tables import (
    CONTRIBUTION_DISTANCES,
    TABLES,
    build_projected_scores_table,
    mark_excluded_rows,
)
from pcadesk.model.results.variable_annotations import append_variable_annotations
from pcadesk.model.state import PipelineState

MAX_OPTIONAL_CELL_COUNT = 1_000_000  # for each table that is not a main one
_MAIN_TABLE_NAMES = ("scores", "variance", "loadings", "eigenvectors")


def _write_analysis_workbook(state: PipelineState, path: Path) -> list[Diagnostic]:
    """Raise InputError if a main table exceeds a sheet. Any other table that is too large is omitted, and reported."""
    from pcadesk.export.workbook import write_workbook
    from pcadesk.model.results.loadings_table import build_loadings_tables
    from pcadesk.model.results.methods_text import build_methods_text  # imports the plots

    state = apply_default_display(state)
    tables, oversized_labels = _collect_tables(state)
    if state.require_analysis().supports(HasLoadings):
        tables += build_loadings_tables(state)
    diagnostics = list({item.text: item for table in tables for item in table.diagnostics}.values())
    if oversized_labels:
        message = (
            f"{format_count(len(oversized_labels), 'very large table')} can be exported singly, and the workbook "
            "lacks: "
            f"{', '.join(oversized_labels)}."
        )
        diagnostics.append(Diagnostic("workbook", message))
    paragraphs = [build_methods_text(state), *(item.text for item in (*state.diagnostics, *diagnostics))]
    methods_table = LazyTable(
        "Methods and notes", np.arange(len(paragraphs)), [build_text_column("Methods, and then each note", paragraphs)]
    )
    write_workbook([*tables, build_settings_table(state), methods_table], path)
    return diagnostics


def _collect_tables(state: PipelineState) -> tuple[list[LazyTable], list[str]]:
    """Return the tables that apply to `state`, main ones first, and the labels of those that are too large."""
    from pcadesk.export.workbook import describe_sheet_overflow
    from pcadesk.model.results.insights import build_sorted_projected_distances_table

    analysis, tables, oversized_labels = state.require_analysis(), [], []
    is_skipped = {
        "intervals": not state.display.intervals,
        "component-correlations": not analysis.rotation,
        "communalities": analysis.fit.z.shape[0] > analysis.fit.z.shape[1] > MAX_INTERACTIVE_VARIABLE_COUNT,
        "structure": not analysis.is_oblique,
        "variable-annotations": not analysis.table.variable_annotations,
    }
    for name in sorted(TABLES, key=lambda name: name not in _MAIN_TABLE_NAMES):
        definition = TABLES[name]
        if is_skipped.get(name) or not analysis.supports(*definition.requires):
            continue
        if name == "covariance" and len(analysis.preprocessed.variables) ** 2 > MAX_OPTIONAL_CELL_COUNT:
            oversized_labels.append(definition.label)  # before the matrix is allocated
            continue
        try:
            table = definition.build(analysis)
        except InputError:  # it does not apply to these settings or data
            continue
        if name in ("loadings", "eigenvectors"):
            table = append_variable_annotations(table, analysis)
        if name in CONTRIBUTION_DISTANCES:
            outliers = np.flatnonzero(compute_distances(analysis).is_outlier)
            table = replace(table, title=f"{table.title} of outliers", row_indices=outliers)
        cell_count = len(table.row_indices) * len(table.column_names)
        is_oversized = cell_count > MAX_OPTIONAL_CELL_COUNT or describe_sheet_overflow(table)
        if is_oversized and name not in _MAIN_TABLE_NAMES:
            oversized_labels.append(definition.label)
        elif len(table.row_indices):
            tables.append(mark_excluded_rows(table, analysis))
    tables += build_requested_tables(state.build_scene())
    if state.projected_rows:
        tables.append(build_projected_scores_table(state.projected_rows))
        if analysis.supports(HasDistances):
            tables.append(build_sorted_projected_distances_table(state.build_scene()))
    return tables, oversized_labels


WORKBOOK = FileOutput(
    name="workbook",
    label="Workbook",
    help="One Excel file with every table, the settings and this methods paragraph.",
    file_name="results.xlsx",
    dialog_index=1,
    write_file=_write_analysis_workbook,
)
