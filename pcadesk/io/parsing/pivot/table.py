"""Builds the wide table."""

from collections.abc import Iterator
from copy import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from pcadesk.core.arrays import NO_ROWS, Floats, Ints
from pcadesk.core.data import arrow
from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.data.partition import Partition
from pcadesk.core.data.storage import BlockStore
from pcadesk.core.data.table import RoleReason, make_unique_names
from pcadesk.core.formatting import format_count, format_names, quote_text
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.parallel import report_progress
from pcadesk.io.parsed_table import ParsedColumn, ParsedTable
from pcadesk.io.parsing.codings.missing_codes import TableMissingCode
from pcadesk.io.parsing.columns import LIMIT_FACTORS
from pcadesk.io.parsing.pivot.annotations import SelectedRows, build_labels, find_annotations
from pcadesk.io.parsing.pivot.cells import (
    CellIndices,
    describe_qualified_results,
    remove_missing_codes,
    scatter_values,
    substitute_unstated_limits,
)
from pcadesk.io.parsing.pivot.keys import partition_rows, take_numbers, take_text
from pcadesk.io.parsing.pivot.results import Results, read_results
from pcadesk.io.parsing.pivot.selection import select_rows
from pcadesk.io.parsing.pivot.variables import assign_variables
from pcadesk.io.pivot_plan import PivotPlan, PivotVariable, build_pivot_reversal
from pcadesk.io.plan import ReadPlan
from pcadesk.io.source import MAX_COLUMN_COUNT

# A wide table is refused if it has more cells than both of these allow.
MAX_CELL_COUNT = 50_000_000
MAX_CELLS_PER_RESULT = 10
# These diagnostics take the column of results for one variable.
_INVALID_DIAGNOSTIC_CODES = ("mixed-units", "possible-missing-code", "cell-units")


def pivot_table(table: ParsedTable, plan: PivotPlan, all_conditions: tuple[str, ...] = ()) -> ParsedTable:
    """Return the wide form of `table`. `all_conditions` are those of the filter, for the edits of an InputError."""
    mask, diagnostics = select_rows(table, plan, all_conditions)
    selected = SelectedRows(table, np.flatnonzero(mask))
    samples, analytes = (selected.restrict(partition_rows(table, names)) for names in (plan.index, plan.columns))
    _check_size(plan, samples, analytes)
    results = read_results(table, plan)
    results = results if mask.all() else results.select_rows(selected.rows)
    key_cells = (take_text(table, name, selected.rows[analytes.first_rows]).to_pylist() for name in plan.columns)
    variables, indices, unit_notes = assign_variables(analytes, list(zip(*key_cells, strict=True)), results, plan)
    variables += _list_absent_variables(variables, plan)
    cells = CellIndices(samples.codes, indices, (samples.count, len(variables)))
    diagnostics += [*unit_notes, *remove_missing_codes(results, cells, variables, plan)]
    variables = substitute_unstated_limits(results, cells, variables, LIMIT_FACTORS[table.plan.cell_rules.below_limit])

    sample_columns, analyte_cells = find_annotations(selected, plan, samples, analytes)
    start = len(sample_columns) + (len(plan.index) > 1)
    numbers = BlockStore().allocate_array(samples.count, start + len(variables))
    numbers[:] = np.nan
    report_progress("Pivoting")
    if repeats := scatter_values(results.values, cells, numbers[:, start:]):
        diagnostics.append(_describe_repeats(SelectedRows(table, selected.rows[repeats[0]]), repeats[1], plan))
    columns = _build_sample_columns(table, plan, sample_columns, selected.rows[samples.first_rows], numbers)
    names = make_unique_names([column.name for column in columns], [variable.name for variable in variables])
    reasons = {
        name: table.plan.reasons.get(column.name, RoleReason.NOT_FEATURE)
        for name, column in zip(names, columns, strict=True)
        if column.is_numeric
    }
    columns = [structs.replace(column, name=name) for name, column in zip(names, columns, strict=True)]
    columns += _iter_variable_columns(selected, plan, results, cells, variables, numbers)
    diagnostics += describe_qualified_results(results)
    summary = _describe_pivot(table, plan, len(selected.rows), samples.count, len(variables))
    plan = replace(plan, variables=tuple(variables))
    return ParsedTable(
        _build_read_plan(table.plan, plan, columns, reasons, [summary, *diagnostics]),
        columns,
        ChunkedMatrix.from_array(numbers),
        pivot=plan,
        column_annotations=_build_column_annotations(plan, analyte_cells, analytes, indices, start),
    )


def _check_size(plan: PivotPlan, samples: Partition, analytes: Partition) -> None:
    max_cell_count = max(MAX_CELL_COUNT, MAX_CELLS_PER_RESULT * len(samples.codes))
    if samples.count * analytes.count > max_cell_count or analytes.count > MAX_COLUMN_COUNT:
        raise InputError(
            f"Pivoting would spread {len(samples.codes):,} results over {format_count(samples.count, 'sample')}, from "
            f"{format_names(plan.index)}, and {analytes.count:,} variables, from {format_names(plan.columns)}. "
            "That is too many cells. Choose other columns, or filter the results.",
            build_pivot_reversal(),
        )


def _list_absent_variables(variables: list[PivotVariable], plan: PivotPlan) -> list[PivotVariable]:
    """Return the fitted variables without a result, which are then missing values, unless most are without one."""
    names = {variable.name for variable in variables} if plan.variables else set()
    absent = [variable for variable in plan.variables if variable.name not in names]
    return absent if 2 * len(absent) <= len(plan.variables) else []


def _build_sample_columns(
    table: ParsedTable, plan: PivotPlan, columns: list[ParsedColumn], rows: Ints, numbers: Floats
) -> list[ParsedColumn]:
    """Return `columns` at `rows`, after a label if the index has several columns. Their values go into `numbers`."""
    built = []
    if len(plan.index) > 1:
        labels = build_labels(table, plan.index, rows)
        built.append(ParsedColumn(plan.label, 0, False, labels, len(rows), NO_ROWS, NO_ROWS, (), False))
    for index, column in enumerate(columns, len(built)):
        numbers[:, index] = values = take_numbers(table, column, rows)
        text = None if column.text is None else arrow.take_rows(column.text, rows)
        missing_count, has_labels = int(np.isnan(values).sum()), column.has_value_labels
        built.append(
            ParsedColumn(column.name, index, column.is_numeric, text, missing_count, NO_ROWS, NO_ROWS, (), has_labels)
        )
    return built


def _iter_variable_columns(
    selected: SelectedRows,
    plan: PivotPlan,
    results: Results,
    cells: CellIndices,
    variables: list[PivotVariable],
    numbers: Floats,
) -> Iterator[ParsedColumn]:
    """Yield the last columns of `numbers`. One whose results are mostly words, such as a colour, is a text column."""
    start, has_value = numbers.shape[1] - len(variables), ~np.isnan(results.values)
    missing_counts = np.isnan(numbers[:, start:]).sum(axis=0).tolist()
    below_rows = cells.list_rows(results.is_below, has_value & ~results.is_below)
    word_rows = cells.list_rows(results.is_word, has_value | results.is_below)
    word_results = np.flatnonzero(results.is_word)
    word_results = word_results[np.argsort(cells.variables[word_results], kind="stable")]
    words = take_text(selected.table, plan.values, selected.rows[word_results])
    word_starts = np.cumsum([0, *cells.count_results(results.is_word).tolist()])
    for index, variable in enumerate(variables):
        column = ParsedColumn(
            variable.name, start + index, True, None, missing_counts[index], below_rows[index], NO_ROWS, (), False
        )
        if len(word_rows[index]):
            span = slice(word_starts[index], word_starts[index + 1])
            examples = tuple(filter(None, pc.unique(words[span][:50]).to_pylist()))
            column = structs.replace(column, word_rows=word_rows[index], example_words=examples)
            if len(word_rows[index]) > len(numbers) - column.missing_count:
                text = _merge_words(numbers[:, column.index], words[span], cells.samples[word_results[span]])
                column = structs.replace(column, is_numeric=False, text=text)
        yield column


def _merge_words(values: Floats, words: arrow.StringArray, rows: Ints) -> arrow.StringArray:
    """Return `values` as text, with `words` at `rows`."""
    indices = np.arange(len(values))
    indices[rows[::-1]] = len(values) + np.arange(len(rows))[::-1]
    return arrow.take_rows(pa.concat_arrays([arrow.format_numbers(values), words]), indices)


def _build_column_annotations(
    plan: PivotPlan, analyte_cells: dict[str, arrow.StringArray], analytes: Partition, indices: Ints, start: int
) -> dict[str, arrow.StringArray]:
    """Return the units and `analyte_cells` for each column. `indices` are the variables of the rows of `analytes`."""
    positions = np.full(start + len(plan.variables), analytes.count)  # of an empty cell
    positions[start + indices] = analytes.codes
    annotations = {
        name: arrow.take_rows(pa.concat_arrays([cells, arrow.from_strings([""])]), positions)
        for name, cells in analyte_cells.items()
    }
    units = [variable.unit for variable in plan.variables]
    return {"Unit": arrow.from_strings([""] * start + units), **annotations} if any(units) else annotations


def _build_read_plan(
    long_plan: ReadPlan,
    plan: PivotPlan,
    columns: list[ParsedColumn],
    reasons: dict[str, RoleReason],
    diagnostics: list[Diagnostic],
) -> ReadPlan:
    """Return the plan that describes the wide table. Its cell rules are those with which new rows are read."""
    names, rules = tuple(column.name for column in columns), long_plan.cell_rules
    limits = {variable.name: variable.default_limit for variable in plan.variables if variable.default_limit}
    exempt_names = *names[: len(names) - len(plan.variables)], *plan.columns, *plan.result_columns
    codings = [TableMissingCode(code, exempt_columns=(*exempt_names, *exempt)) for code, exempt in plan.missing_codes]
    surviving_names = set(names)
    inherited = [
        replace(item, columns=tuple(name for name in item.columns if name in surviving_names), rows=())
        for item in long_plan.diagnostics
        if not item.columns
        or not surviving_names.isdisjoint(item.columns)
        or (plan.values in item.columns and item.code not in _INVALID_DIAGNOSTIC_CODES)
    ]
    return ReadPlan(
        parts=long_plan.parts,
        column_names=names,
        cell_rules=replace(rules, codings=(*rules.codings, *codings), default_limits=limits),
        text_columns=frozenset(column.name for column in columns if not column.is_numeric),
        reasons=reasons,
        diagnostics=(*diagnostics, *inherited),
    )


def _describe_pivot(
    table: ParsedTable, plan: PivotPlan, result_count: int, sample_count: int, variable_count: int
) -> Diagnostic:
    index = f" by {format_names(plan.index)}" if plan.index else ""
    text = (
        f"The {result_count:,} rows of {quote_text(plan.values)} are pivoted into "
        f"{format_count(sample_count, 'sample')}{index}, and {format_count(variable_count, 'variable')} by "
        f"{format_names(plan.columns)}."
    )
    reversal = None if plan.values in table.plan.text_columns else build_pivot_reversal()  # which would have no numbers
    return Diagnostic("pivot", text, reversal, is_announced=plan.is_automatic)


def _describe_repeats(repeats: SelectedRows, partition: Partition, plan: PivotPlan) -> Diagnostic:
    """Report the averaged cells, which are the groups of `partition`, and the columns in which they differ."""
    rows, first_rows = repeats.rows[:1000], repeats.rows[partition.first_rows[partition.codes[:1000]]]
    counts = {
        column.name: pc.not_equal(
            *(take_text(repeats.table, column.name, item) for item in (rows, first_rows))
        ).true_count
        for column in repeats.table.columns
        if column.name not in plan.result_columns
        and (not column.is_numeric or column.name in repeats.table.plan.reasons)
    }
    names = sorted((name for name, count in counts.items() if 4 * count >= len(rows)), key=lambda name: -counts[name])
    example = (take_text(repeats.table, name, rows[:1])[0].as_py() for name in (plan.columns[0], *plan.index))
    text = (
        f"Repeated results are averaged: {len(repeats.rows):,} of them give the mean in "
        f"{format_count(partition.count, 'cell')}, such as {quote_text(', '.join(example))}."
    )
    return Diagnostic(
        "pivot-repeats", f"{text} They differ in {format_names(names, 3)}." if names else text, is_warning=True
    )
