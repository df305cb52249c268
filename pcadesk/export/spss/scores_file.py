"""Appends the scores to the analysed SPSS file, or to the columns of any other table."""

from collections.abc import Iterator
from copy import replace
from pathlib import Path

import numpy as np

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import Floats, Ints
from pcadesk.core.data import arrow, rowsets
from pcadesk.core.data.cell_replacement import Cell
from pcadesk.core.data.groups import MISSING_GROUP_NAMES
from pcadesk.core.data.storage import memory_budget
from pcadesk.core.data.table import Column, Role, RoleReason, Table
from pcadesk.core.formatting import format_count, format_list, format_names, quote_text, select_plural
from pcadesk.core.messages import Diagnostic
from pcadesk.core.methods.rotation import ROTATIONS
from pcadesk.core.parallel import iter_with_progress, report_progress
from pcadesk.export.spss.dataset import (
    Dataset,
    Variable,
    infer_number_format,
    make_valid_names,
    read_dataset,
    write_dataset,
)
from pcadesk.io.parsing.codings.answer_scale import AnswerScale
from pcadesk.io.readers.spss import SPSS
from pcadesk.model.corrections import iter_correction_outcomes
from pcadesk.model.default_display import apply_default_display
from pcadesk.model.document import MAIN_INPUT
from pcadesk.model.results.lazy_table import parse_plain_numbers
from pcadesk.model.results.methods_text import build_methods_text
from pcadesk.model.sources import find_changed_sources
from pcadesk.model.state import PipelineState

_FIRST_CASE_LINE = 2  # the grid of an SPSS file has the names on line 1
_BYTES_PER_CELL = 32  # of the copies that are in memory during the writing


def write_scores_file(state: PipelineState, path: Path) -> list[Diagnostic]:
    """Write the data, any annotations that were added to them, and the retained scores. Return the diagnostics."""
    analysis, table = state.require_analysis(), state.build_scene().table
    memory_budget.require_bytes(_BYTES_PER_CELL * table.row_count * len(table.columns), "An SPSS file of this table")
    is_spss = any(part.format.reader == SPSS.name for part in state.parsed_table.plan.parts)
    obstacle = _find_copy_obstacle(state) if is_spss else ""
    diagnostics = []
    if is_spss and not obstacle:
        report_progress("Reading")
        dataset = read_dataset(state.document.source, state.parsed_table.plan.parts[0].format.encoding)
        diagnostics += _correct_cases(state, dataset)
        _append_variables(state, table, dataset)
    else:
        dataset = Dataset([*_convert_columns(state, table, list(table.columns)), *_iter_results(analysis)])
    if obstacle:
        text = (
            f"The SPSS file holds the analysed table, and not all the cases and definitions of "
            f"{quote_text(state.document.source.name)}, since {obstacle}."
        )
        diagnostics.append(Diagnostic("sav-table", text, is_warning=True))
    names = make_valid_names(variable.name for variable in dataset.variables)
    if renamed := [(name, item) for name, item in zip(names, dataset.variables, strict=True) if name != item.name]:
        for _, variable in renamed:
            variable.label = variable.label or variable.name
        subject = f"{format_count(len(renamed), 'name')} {select_plural(len(renamed), 'was', 'were')}"
        text = (
            f"{subject} changed to be valid and unique in the SPSS file: {format_names([name for name, _ in renamed])}."
        )
        diagnostics.append(Diagnostic("sav-names", text))
    dataset.append_document(build_methods_text(apply_default_display(state)))
    report_progress("Writing")
    write_dataset(dataset, names, path)
    return diagnostics


def _find_copy_obstacle(state: PipelineState) -> str:
    """Return why the scores cannot be appended to the cases of the source file, or "" if they can."""
    source = state.document.source
    if len(state.parsed_table.plan.parts) > 1:
        return "several files were stacked"
    if state.require_analysis().table.is_transposed or state.role_plans[MAIN_INPUT].parsed_table.pivot:
        return "the samples are not its cases"
    if not source.files[0].is_file():
        return "that file was not found"
    return "that file has changed" if source in find_changed_sources(state) else ""


def _append_variables(state: PipelineState, table: Table, dataset: Dataset) -> None:
    """Append the added annotations and the results, which are missing for a case that is not in `table`."""
    rows = _match_cases(state, table, len(dataset.variables[0].values))
    source_names = set(state.parsed_table.plan.column_names)
    added_columns = [column for column in table.annotations if column.name not in source_names]
    for variable in (*_convert_columns(state, table, added_columns), *_iter_results(state.require_analysis())):
        missing_value = "" if variable.values.dtype == object else np.nan
        dataset.variables.append(replace(variable, values=np.where(rows >= 0, variable.values[rows], missing_value)))


def _correct_cases(state: PipelineState, dataset: Dataset) -> list[Diagnostic]:
    """Apply the cell corrections to the source's `dataset`. Return a warning if a variable cannot store one."""
    variables, skipped_cells = {variable.name: variable for variable in dataset.variables}, []
    for _, table, outcomes in iter_correction_outcomes(state):
        rows = _match_cases(state, table, len(dataset.variables[0].values))
        for outcome in outcomes:
            if outcome.cell and (variable := variables.get(outcome.column)):
                if (value := _encode_cell(variable, outcome.cell)) is None:
                    skipped_cells.append(outcome.describe_cell(table))
                else:
                    variable.values = np.where(rows == outcome.row, value, variable.values)
    if not skipped_cells:
        return []
    text = f"The SPSS file has the uncorrected {format_list(skipped_cells)}: a numeric variable cannot hold text."
    return [Diagnostic("sav-corrections", text, is_warning=True)]


def _encode_cell(variable: Variable, cell: Cell) -> str | float | None:
    """Return the value that `variable` stores for `cell`, or None for text that is none of its value labels."""
    if variable.values.dtype == object:
        return cell.text
    if not np.isnan(cell.number) or cell.text in MISSING_GROUP_NAMES:
        return cell.number
    return next((code for code, label in variable.value_labels.items() if label == cell.text), None)


def _match_cases(state: PipelineState, table: Table, case_count: int) -> Ints:
    """Return the index in `table` of each case of the source file, or −1. Averaged cases share their row."""
    plan, source_table = state.parsed_table.plan, state.source_table
    assert source_table
    part, lines = plan.parts[0], np.arange(case_count) + _FIRST_CASE_LINE
    cases = np.flatnonzero((lines >= part.first_line) & ~np.isin(lines, (*plan.skip_lines, *part.skipped_lines)))
    cases = cases[~rowsets.build_mask(part.skipped_rows, len(cases))][: plan.max_row_count]
    source_ids = source_table.get_row_ids()
    row_ids, indices = table.members or (table.get_row_ids(), np.arange(table.row_count))
    rows_by_id, rows = np.full(source_ids.max() + 1, -1), np.full(case_count, -1)
    rows_by_id[row_ids] = indices
    rows[cases] = rows_by_id[source_ids]
    return rows


def _iter_results(analysis: Analysis) -> Iterator[Variable]:
    rotation = f", {ROTATIONS[analysis.settings.components.rotate].phrase}" if analysis.rotation else ""
    scores = analysis.compute_scores(range(analysis.retained_count))
    for name, values in zip(analysis.component_names, scores.T, strict=True):
        label = f"{name} score ({analysis.method.label}{rotation})"
        yield Variable(name, values, label, print_format=infer_number_format(values))
    if (excluded_mask := analysis.preprocessed.excluded_mask).any():
        labels = {0.0: "No", 1.0: "Yes"}
        yield Variable("excluded", excluded_mask.astype(float), "Excluded from the PCA", labels, "nominal", "F1.0")


def _convert_columns(state: PipelineState, table: Table, columns: list[Column]) -> Iterator[Variable]:
    """Yield `columns` of `table`, with question texts as variable labels, and answers in words as value labels."""
    parsed_table = state.parsed_table
    plan, has_file_columns = parsed_table.plan, not table.is_transposed
    descriptions = dict(zip(plan.column_names, plan.column_descriptions if has_file_columns else (), strict=False))
    labelled_names = {column.name for column in parsed_table.columns if column.has_value_labels and has_file_columns}
    scales = {
        coding.column: {float(code): answer for answer, code in reversed(coding.points.items())}
        for coding in plan.cell_rules.codings
        if isinstance(coding, AnswerScale) and has_file_columns
    }
    for column in iter_with_progress(columns, "Writing"):
        name, label = table.get_display_name(column.name), descriptions.get(column.name, "")
        value_labels = scales.get(column.name, {})
        if column.name in labelled_names and column.is_numeric:
            value_labels = _collect_value_labels(table, column) | value_labels
        if (values := _select_numbers(table, column, bool(value_labels))) is None:
            yield Variable(name, np.array(table.get_text(column).to_pylist(), object), label, measure="nominal")
        else:
            measure = "nominal" if not column.is_quantity else "ordinal" if value_labels else "scale"
            yield Variable(name, values, label, value_labels, measure, infer_number_format(values))


def _collect_value_labels(table: Table, column: Column) -> dict[float, str]:
    """Return the label of each code that occurs in `column`, whose text holds the labels."""
    codes, rows = np.unique(table.get_values(column), return_index=True)
    labels, code_texts = table.get_text(column, rows).to_pylist(), arrow.format_numbers(codes).to_pylist()
    items = zip(codes.tolist(), labels, code_texts, strict=True)
    return {code: label for code, label, code_text in items if label != code_text and not np.isnan(code)}


def _select_numbers(table: Table, column: Column, has_value_labels: bool) -> Floats | None:
    """Return the values of `column`, or None if its text says more, as that of `007` or of a date does."""
    if column.is_numeric and (has_value_labels or column.text is None or column.role is Role.VARIABLE):
        return table.get_values(column)
    text = table.get_text(column)
    is_code = column.role is Role.LABEL or column.reason in (RoleReason.DATE, RoleReason.IDENTIFIER)
    if is_code or not column.is_quantity or arrow.match_pattern(text, r"^\s*0\d").any():
        return parse_plain_numbers(text)
    return table.get_values(column)
