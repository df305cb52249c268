"""Renders the report: one self-contained page with the figures, main tables, diagnostics and methods paragraph."""

from collections.abc import Iterator
from contextlib import suppress
from copy import replace
from typing import Any

import numpy as np

from pcadesk.core.analysis import Analysis
from pcadesk.core.data import arrow
from pcadesk.core.diagnostics.distances import compute_distances, compute_projected_distances
from pcadesk.core.messages import InputError
from pcadesk.core.methods.capabilities import HasDistances, HasLoadings
from pcadesk.export.printed_tables import format_html_table
from pcadesk.export.report_figures import build_comparison_figure, iter_report_figures
from pcadesk.export.templates import load_template
from pcadesk.model.analysis_comparison import describe_comparisons
from pcadesk.model.results.cluster_tables import build_cluster_summaries
from pcadesk.model.results.group_test_registry import build_requested_tables
from pcadesk.model.results.insights import (
    COMPARED_RULES,
    build_sorted_distances_table,
    build_sorted_projected_distances_table,
    describe_adequacy,
    iter_rule_outcomes,
)
from pcadesk.model.results.lazy_table import ColumnGroup, LazyTable, build_text_column, format_cells
from pcadesk.model.results.loadings_table import build_loadings_tables
from pcadesk.model.results.methods_text import build_methods_text
from pcadesk.model.results.summary import build_settings_table, format_named_status_line
from pcadesk.model.results.tables import TABLES
from pcadesk.model.state import PipelineState

MAX_ROW_COUNT, MAX_COLUMN_COUNT = 40, 9
MAX_COMPONENT_COUNT = 12  # in the loadings table
MAX_ANNOTATION_COUNT = 2  # beside the loadings


def render_report(state: PipelineState) -> str:
    analysis, scene = state.require_analysis(), state.build_scene()
    test_tables = build_requested_tables(scene)
    diagnostics = [*state.diagnostics, *(diagnostic for table in test_tables for diagnostic in table.diagnostics)]
    figures = list(iter_report_figures(state, diagnostics))
    return load_template("report.html").render(
        source_name=state.document.source.name,
        status=format_named_status_line(state),
        figures=figures,
        comparisons=describe_comparisons(state),
        comparison_figure=build_comparison_figure(state),
        methods=build_methods_text(state),
        messages=[diagnostic.text for diagnostic in diagnostics],
        adequacy=describe_adequacy(analysis),
        printed_tables=[(table.title, format_html_table(table)) for table in _list_printed_tables(state)],
        tables=[
            *(_build_table_context(table, len(table.row_indices)) for table in test_tables),
            *(_build_table_context(table, len(table.row_indices)) for table in build_cluster_summaries(analysis)),
            *_iter_table_contexts(state),
            _build_table_context(build_settings_table(state)),
        ],
    )


def _build_rules_table(analysis: Analysis) -> LazyTable:
    *_, outcomes = iter_rule_outcomes(analysis)
    outcomes, current_rule = [outcome for outcome in outcomes if outcome.text], analysis.settings.components.rule
    rules = [COMPARED_RULES[outcome.rule] + " (used)" * (outcome.rule == current_rule) for outcome in outcomes]
    columns = [
        build_text_column("Rule", rules),
        build_text_column("Components", [outcome.text for outcome in outcomes]),
    ]
    return LazyTable("Components kept by each rule", np.arange(len(outcomes)), columns)


def _list_printed_tables(state: PipelineState) -> list[LazyTable]:
    has_loadings = state.require_analysis().supports(HasLoadings)
    return build_loadings_tables(state, MAX_COMPONENT_COUNT, MAX_ANNOTATION_COUNT) if has_loadings else []


def _iter_table_contexts(state: PipelineState) -> Iterator[dict[str, Any]]:
    analysis = state.require_analysis()
    row_count = min(max(analysis.retained_count + 2, 10), MAX_ROW_COUNT)
    yield _build_table_context(TABLES["variance"].build(analysis), row_count)
    yield _build_table_context(_build_rules_table(analysis))
    with suppress(InputError):  # the method has no cross-validation, or the table is too small for it
        yield _build_table_context(TABLES["cross-validation"].build(analysis), row_count)
    if analysis.supports(HasDistances):
        yield from map(_build_table_context, _iter_outlier_tables(state))


def _iter_outlier_tables(state: PipelineState) -> Iterator[LazyTable]:
    analysis = state.require_analysis()
    if count := int((compute_distances(analysis).is_outlier & ~analysis.preprocessed.excluded_mask).sum()):
        yield _select_outliers(build_sorted_distances_table(analysis), count, "Outliers")
    distances = compute_projected_distances(state.projected_rows) if state.projected_rows else None
    if distances and (count := int(distances.is_outlier.sum())):
        table = build_sorted_projected_distances_table(state.build_scene())
        yield _select_outliers(table, count, "Outliers among the new samples")


def _select_outliers(table: LazyTable, outlier_count: int, title: str) -> LazyTable:
    row_numbers = ColumnGroup(["Row"], lambda rows, _: [arrow.format_numbers(rows + 1.0)])
    return replace(
        table,
        title=f"{title}, from the furthest",
        row_indices=table.row_indices[:outlier_count],
        column_groups=[row_numbers, *table.column_groups[:2]],
    )


def _build_table_context(table: LazyTable, max_row_count: int = MAX_ROW_COUNT) -> dict[str, Any]:
    table = table.to_display()
    columns = table.read_cells(slice(max_row_count), slice(MAX_COLUMN_COUNT))
    texts = [
        format_cells(cells, table.significant_digits, count)
        for cells, count in zip(columns, table.decimal_counts, strict=False)
    ]
    dimensions = (max_row_count, len(table.row_indices), "rows"), (MAX_COLUMN_COUNT, len(table.column_names), "columns")
    truncations = [f"the first {limit} of {count:,} {noun}" for limit, count, noun in dimensions if count > limit]
    return {
        "title": table.title,
        "headings": table.column_names[:MAX_COLUMN_COUNT],
        "is_numeric": [isinstance(cells, np.ndarray) for cells in columns],
        "rows": list(zip(*texts, strict=True)),
        "caption": f"Shown are {' and '.join(truncations)}." if truncations else "",
    }
