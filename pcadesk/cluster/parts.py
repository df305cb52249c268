"""Reads the parts of a table on the workers. Each part is detected separately, then read with one merged plan."""

from copy import replace
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from pcadesk.cluster.codings import adapt_codings, merge_codings
from pcadesk.cluster.scheduling import PartScheduler, RemoteParts
from pcadesk.core.arrays import Ints
from pcadesk.core.data import arrow
from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.data.table import Role, Table
from pcadesk.core.formatting import format_count, format_names, quote_text, select_plural
from pcadesk.core.messages import Diagnostic, InputError, prefix_errors
from pcadesk.core.roles import RoleOverrides
from pcadesk.io.coding import Coding
from pcadesk.io.detection.column_types import MIN_NUMERIC_FRACTION, find_smallest_positive
from pcadesk.io.detection.count_files import detect_count_layout
from pcadesk.io.detection.pivot.planning import detect_pivot
from pcadesk.io.detection.roles.column_roles import (
    apply_overrides,
    describe_non_measurements,
    detect_file_roles,
    find_sparse_columns,
    validate_override_names,
)
from pcadesk.io.detection.roles.orientation import Orientation, detect_orientation
from pcadesk.io.detection.table_detector import detect_table
from pcadesk.io.options import ReadOptions
from pcadesk.io.parsed_table import ParsedColumn, ParsedTable
from pcadesk.io.parsing.codings.answer_scale import AnswerScale
from pcadesk.io.parsing.codings.fill_down import FillDown
from pcadesk.io.parsing.codings.missing_codes import TableMissingCode
from pcadesk.io.parsing.codings.unit_suffix import UnitSuffix
from pcadesk.io.parsing.fingerprint import compute_fingerprint
from pcadesk.io.parsing.roles import assign_roles
from pcadesk.io.parsing.table import read_table
from pcadesk.io.pivot_plan import PivotOptions
from pcadesk.io.plan import ReadPlan
from pcadesk.io.role_plan import ColumnRoles, RolePlan
from pcadesk.io.source import Source
from pcadesk.model.document import Document


class CellCounts(NamedTuple):
    """The numbers of cells in one column that are not plain numbers."""

    missing_count: int  # includes the words
    word_count: int
    below_limit_count: int


@dataclass(frozen=True)
class PartSummary:
    """What a worker sends to the client about its part."""

    plan: ReadPlan
    row_count: int
    cell_counts: dict[str, CellCounts]  # by column name
    text_names: frozenset[str]  # of the columns whose text is retained
    edge_texts: dict[str, tuple[str, str]]  # by name, the first and the last cell of each column that is filled down


class RemoteTable(NamedTuple):
    """A table whose cells stay on the workers. `parsed_table` and `table` describe all the parts, and hold no cells."""

    parsed_table: ParsedTable
    role_plan: RolePlan
    table: Table


def read_parts(scheduler: PartScheduler, document: Document) -> RemoteTable:
    sources, overrides = [Source(str(path.absolute())) for path in document.source.files], document.role_overrides
    if detect_count_layout(document.source.files, document.read_options):
        raise InputError("--scheduler cannot run files of counts that each hold one sample. Run without it.")
    parts = scheduler.create_parts(
        [partial(_detect_part, source, document.read_options, overrides) for source in sources]
    )
    orientations = parts.zip_parts(partial(_orient_part, document.read_options, overrides, document.pivot), sources)
    orientation = next((item for item in orientations if item.feature_kind), orientations[0])
    # The codings decide which cells are numbers, so the types and the limits can be merged only once they are applied.
    codings, plans = _merge_part_codings(sources, parts.map_parts(_summarize_part))
    parts = parts.transform_each(_apply_plan, list(zip(sources, plans, strict=True)))
    plans = _merge_types_and_limits(parts, codings)
    parts = parts.transform_each(_apply_plan, list(zip(sources, plans, strict=True)))
    plan, summaries = plans[0], parts.map_parts(_summarize_part)
    fingerprint = "+".join(parts.map_parts(compute_fingerprint))
    placeholder = replace(_build_placeholder_table(plan, summaries), remote_fingerprint=fingerprint)
    (label,) = parts.select_parts([0]).map_parts(_detect_label, orientation)
    roles = _detect_roles(placeholder, overrides, orientation, label)
    diagnostics = [
        Diagnostic(diagnostic.code, f"In {quote_text(source.name)}: {diagnostic.text}")
        for source, summary in zip(sources, summaries, strict=True)
        for diagnostic in summary.plan.diagnostics
        if not _is_already_applied(diagnostic, plan)
    ]
    parts = parts.transform_parts(assign_roles, roles)
    roles = replace(roles, diagnostics=(*diagnostics, *roles.diagnostics))
    return RemoteTable(placeholder, roles, link_parts(assign_roles(placeholder, roles), parts))


def link_parts(table: Table, parts: RemoteParts) -> Table:
    """Return `table` with the Tables `parts` as its cells, each of which learns the index of its first row."""
    offsets = np.cumsum([0, *parts.map_parts(getattr, "row_count")[:-1]]).tolist()
    return replace(table, remote_parts=parts.transform_each(_set_row_offset, offsets))


def _set_row_offset(part: Table, row_offset: int) -> Table:
    return replace(part, row_offset=row_offset)


def _is_already_applied(diagnostic: Diagnostic, plan: ReadPlan) -> bool:
    """Whether `diagnostic` offers a missing-value code or a column to fill down that another part has put in `plan`."""
    codings = plan.cell_rules.codings
    applied_options = ReadOptions(
        missing_codes=tuple(coding.code for coding in codings if isinstance(coding, TableMissingCode)),
        fill_down=tuple(coding.column for coding in codings if isinstance(coding, FillDown)),
    )
    return any(
        change.section is ReadOptions and change.is_append and change.apply(applied_options) == applied_options
        for change in (diagnostic.edit.changes if diagnostic.edit else ())
    )


def _detect_part(source: Source, options: ReadOptions, overrides: RoleOverrides, _: None) -> ParsedTable:
    with prefix_errors(f"In {quote_text(source.name)}:"):
        return detect_table(source, options, overrides.ignore)


def _orient_part(
    options: ReadOptions, overrides: RoleOverrides, pivot: PivotOptions, parsed: ParsedTable, source: Source
) -> Orientation:
    """Return what the columns are. Raises InputError if the rows are not the samples."""
    if detect_pivot(parsed, pivot, options):
        raise InputError(
            f"{quote_text(source.name)} has a row for each result, and --scheduler cannot pivot it. "
            "Run without it, or add --no-pivot to make each row a point."
        )
    if (orientation := detect_orientation(parsed, overrides)).is_transposed:
        raise InputError(
            f"The samples of {quote_text(source.name)} are its columns, which --scheduler cannot analyse. "
            "Run without it, or add --no-transpose to make each row a point."
        )
    return orientation


def _detect_label(part: ParsedTable, orientation: Orientation) -> str | None:
    return detect_file_roles(part, RoleOverrides(), orientation)[0].column_roles.label


def _summarize_part(part: ParsedTable) -> PartSummary:
    row_count = part.numbers.row_count
    filled_names = {coding.column for coding in part.plan.cell_rules.codings if isinstance(coding, FillDown)}
    edge_texts = {
        column.name: (column.text[0].as_py(), column.text[-1].as_py())
        for column in part.columns
        if column.name in filled_names and column.text is not None
    }
    counts = {
        column.name: CellCounts(
            column.missing_count,
            len(column.word_rows) or (row_count if column.missing_count == row_count and not column.is_numeric else 0),
            len(column.below_limit_rows),
        )
        for column in part.columns
    }
    text_names = frozenset(column.name for column in part.columns if column.text is not None)
    return PartSummary(part.plan, row_count, counts, text_names, edge_texts)


def _sum_counts(summaries: list[PartSummary]) -> dict[str, CellCounts]:
    return {
        name: CellCounts(*map(sum, zip(*(summary.cell_counts[name] for summary in summaries), strict=True)))
        for name in summaries[0].cell_counts
    }


def _merge_part_codings(
    sources: list[Source], summaries: list[PartSummary]
) -> tuple[tuple[Coding, ...], list[ReadPlan]]:
    """Return the codings of all the parts, and each part's plan with them. Raises InputError if the columns differ."""
    for source, summary in zip(sources, summaries, strict=True):
        if differing := sorted(summary.cell_counts.keys() ^ summaries[0].cell_counts.keys()):
            raise InputError(
                f"The columns of {quote_text(source.name)} differ from the first part's in {format_names(differing)}."
            )
    codings = merge_codings(coding for summary in summaries for coding in summary.plan.cell_rules.codings)
    return codings, [_replace_codings(summary.plan, codings, {}) for summary in summaries]


def _merge_types_and_limits(parts: RemoteParts, codings: tuple[Coding, ...]) -> list[ReadPlan]:
    """Return each part's plan with the column types and limits of all, and with its filled columns continued."""
    summaries = parts.map_parts(_summarize_part)
    counts = _sum_counts(summaries)
    text_columns = _find_text_columns(counts, sum(summary.row_count for summary in summaries), codings)
    censored = [name for name in counts if counts[name].below_limit_count]
    minima = np.fmin.reduce(parts.map_parts(_find_minima, censored))
    limits = {name: minimum for name, minimum in zip(censored, minima.tolist(), strict=True) if not np.isnan(minimum)}
    plans, last_texts = [], dict[str, str]()
    for summary in summaries:
        initial_texts = {name: text for name, text in last_texts.items() if not summary.edge_texts[name][0].strip()}
        plan = _replace_codings(summary.plan, codings, initial_texts)
        plans.append(
            replace(plan, cell_rules=replace(plan.cell_rules, default_limits=limits), text_columns=text_columns)
        )
        last_texts |= {name: last for name, (_, last) in summary.edge_texts.items() if last.strip()}
    return plans


def _replace_codings(plan: ReadPlan, codings: tuple[Coding, ...], initial_texts: dict[str, str]) -> ReadPlan:
    rules = plan.cell_rules
    return replace(plan, cell_rules=replace(rules, codings=adapt_codings(codings, rules, initial_texts)))


def _find_text_columns(counts: dict[str, CellCounts], row_count: int, codings: tuple[Coding, ...]) -> frozenset[str]:
    """Return the columns that are filled down, and those without a scale that have too many words."""
    scale_names = {coding.column for coding in codings if isinstance(coding, AnswerScale)}
    return frozenset(coding.column for coding in codings if isinstance(coding, FillDown)) | {
        name
        for name, (missing_count, word_count, _) in counts.items()
        if row_count - missing_count < MIN_NUMERIC_FRACTION * (row_count - missing_count + word_count)
        and name not in scale_names
    }


def _find_minima(part: ParsedTable, names: list[str]) -> list[float]:
    """Return the smallest positive measured value of each of the columns `names`, or NaN if it has none."""
    columns = {column.name: column for column in part.columns}
    return [
        find_smallest_positive(np.delete(part.numbers.get_column(columns[name].index), columns[name].below_limit_rows))
        for name in names
    ]


def _apply_plan(part: ParsedTable, reading: tuple[Source, ReadPlan]) -> ParsedTable:
    """Read `part` again if the merged plan of `reading` treats a column differently."""
    source, plan = reading
    rules, limits = part.plan.cell_rules, plan.cell_rules.default_limits
    if (
        set(plan.cell_rules.codings) == set(rules.codings)
        and plan.text_columns == part.plan.text_columns
        and all(
            limits.get(column.name) == rules.default_limits.get(column.name)
            for column in part.columns
            if len(column.below_limit_rows)
        )
    ):
        return part
    names = plan.text_columns | {coding.column for coding in plan.cell_rules.codings if isinstance(coding, UnitSuffix)}
    verbatim_columns = plan.verbatim_columns | {index for index, name in enumerate(plan.column_names) if name in names}
    with prefix_errors(f"In {quote_text(source.name)}:"):
        return read_table(source, replace(plan, verbatim_columns=verbatim_columns))


def _build_placeholder_table(plan: ReadPlan, summaries: list[PartSummary]) -> ParsedTable:
    """Return a table with the shape and the cell counts of all the parts. Its values and row indices are all zero."""
    columns, text_names = [], frozenset[str]().union(*(summary.text_names for summary in summaries))
    for index, (name, counts) in enumerate(_sum_counts(summaries).items()):
        below_limit_rows, word_rows = map(build_placeholder_rows, (counts.below_limit_count, counts.word_count))
        is_numeric, text = name not in plan.text_columns, arrow.from_strings([]) if name in text_names else None
        columns.append(
            ParsedColumn(name, index, is_numeric, text, counts.missing_count, below_limit_rows, word_rows, (), False)
        )
    row_count = sum(summary.row_count for summary in summaries)
    return ParsedTable(plan, columns, build_placeholder_matrix(row_count, len(columns)))


def build_placeholder_rows(count: int) -> Ints:
    return np.broadcast_to(np.intp(0), count)


def build_placeholder_matrix(row_count: int, column_count: int) -> ChunkedMatrix:
    return ChunkedMatrix([np.broadcast_to(0.0, (row_count, column_count))])


def _detect_roles(
    placeholder: ParsedTable, overrides: RoleOverrides, orientation: Orientation, default_label: str | None
) -> RolePlan:
    """Return the roles that follow from the merged plan and the cell counts. The first part gives `default_label`."""
    validate_override_names(overrides, {column.name for column in placeholder.columns})
    for column in placeholder.columns:
        word_count = len(column.word_rows) or column.missing_count
        is_used = column.name in overrides.use and column.name not in overrides.ignore
        if is_used and not column.is_numeric and word_count > placeholder.numbers.row_count - column.missing_count:
            raise InputError(f"--use {quote_text(column.name)}, a categorical variable, cannot work with --scheduler.")
    plan = apply_overrides(placeholder, overrides, orientation)
    label = overrides.label or (default_label if default_label not in overrides.use else None)
    plan = replace(plan, column_roles=replace(plan.column_roles, label=label))
    table = assign_roles(placeholder, plan)
    sparse_reasons, sparse_diagnostics = find_sparse_columns(table, overrides)
    cell_diagnostics = [
        Diagnostic(
            "cells",
            f"In {quote_text(column.name)}, {format_count(len(rows), 'cell')} {select_plural(len(rows))} {predicate}.",
        )
        for column in placeholder.columns
        for rows, predicate in (
            (column.word_rows, "not numeric, and so missing"),
            (column.below_limit_rows, "below a detection limit"),
        )
        if len(rows) and table.columns_by_name[column.name].role is Role.VARIABLE
    ]
    return replace(
        plan,
        column_roles=ColumnRoles(label, {**plan.column_roles.reasons, **sparse_reasons}),
        diagnostics=(
            *orientation.diagnostics,
            *describe_non_measurements(table),
            *sparse_diagnostics,
            *cell_diagnostics,
        ),
    )
