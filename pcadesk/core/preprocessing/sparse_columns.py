"""Leaves out the variables that have too few values."""

from copy import replace
from itertools import compress

import numpy as np
from msgspec import structs

from pcadesk.core.caching import cache_by_owner
from pcadesk.core.data.table import Column, Role, RoleReason, Table
from pcadesk.core.edits import add_items, remove_items
from pcadesk.core.evidence import Verdict, weigh_evidence
from pcadesk.core.formatting import format_names, select_plural
from pcadesk.core.messages import Diagnostic
from pcadesk.core.preprocessing.censoring import CensoringEvidence, count_sample_rows
from pcadesk.core.preprocessing.imputation import Substitute, list_measured_columns, select_substitute
from pcadesk.core.preprocessing.local_rows import LocalRows
from pcadesk.core.preprocessing.missing_groups import find_group_specific_columns, iter_groupings
from pcadesk.core.preprocessing.runs import observe_runs
from pcadesk.core.preprocessing.state import RowSourceFactory
from pcadesk.core.roles import RoleOverrides, build_use_edit
from pcadesk.core.settings import PreprocessingSettings

_DIAGNOSTIC_CODE = "left-out"
_SPARSE_REASONS = (RoleReason.EMPTY, RoleReason.MOSTLY_BELOW_LIMIT, RoleReason.MOSTLY_MISSING)


def find_sparse_columns(table: Table, overrides: RoleOverrides) -> tuple[dict[str, RoleReason], list[Diagnostic]]:
    """Return the reason to drop each variable that is over half missing or half below a limit, and the diagnostics.

    The columns in `overrides.use` are exempt.
    """
    used_names, max_count = set(overrides.use), table.row_count / 2
    columns_by_reason: dict[RoleReason, list[Column]] = {reason: [] for reason in _SPARSE_REASONS}
    for column in table.variables:
        if column.name in used_names:
            continue
        if len(column.below_limit_rows) > max_count:
            columns_by_reason[RoleReason.MOSTLY_BELOW_LIMIT].append(column)
        elif column.missing_count > max_count:
            is_empty = column.missing_count == table.row_count and not len(column.below_limit_rows)
            columns_by_reason[RoleReason.EMPTY if is_empty else RoleReason.MOSTLY_MISSING].append(column)
    reasons = {column.name: reason for reason, columns in columns_by_reason.items() for column in columns}
    diagnostics = []
    for reason, columns in columns_by_reason.items():
        if names := [column.name for column in columns]:
            usable_names = [column.name for column in columns if column.missing_count < table.row_count]
            text = f"{format_names(names, 8)} {select_plural(len(names))} {reason}, and so left out."
            edit = build_use_edit(usable_names) if usable_names else None
            diagnostics.append(Diagnostic(_DIAGNOSTIC_CODE, text, edit, tuple(names)))
    return reasons, diagnostics


def restore_sparse_columns(
    table: Table,
    overrides: RoleOverrides,
    settings: PreprocessingSettings,
    build_rows: RowSourceFactory = LocalRows.from_table,
) -> Table:
    """Make variables again of the mostly missing columns whose missing values say something under `settings`.

    Under zero imputation, that is all of them. With low values, it is those that are detected throughout one group.
    A filter by presence replaces the rule that left them out.
    """
    substitute = select_substitute(settings.missing, table)
    if settings.min_presence is not None:
        return _restore_columns(table, overrides, _SPARSE_REASONS[1:]) or table
    if substitute is Substitute.ZERO:
        return _restore_columns(table, overrides, (RoleReason.MOSTLY_MISSING,)) or table
    return (substitute and _restore_group_specific_columns(table, overrides, substitute, build_rows)) or table


@cache_by_owner
def _restore_columns(table: Table, overrides: RoleOverrides, reasons: tuple[RoleReason, ...]) -> Table | None:
    names = [column.name for column in table.columns if column.role is Role.DROPPED and column.reason in reasons]
    return _use_columns(table, overrides, names) if names else None


@cache_by_owner
def _restore_group_specific_columns(
    table: Table, overrides: RoleOverrides, substitute: Substitute, build_rows: RowSourceFactory
) -> Table | None:
    columns = list_measured_columns(table)
    if len(columns) == len(table.variables):
        return None
    rows, row_count = build_rows(table, columns, (), ""), count_sample_rows(len(columns))
    sample = rows.take_rows(indices := rows.sample_indices(row_count))
    if substitute is Substitute.LOW_IF_CENSORED and (
        CensoringEvidence(sample, table.feature_kind).verdict < Verdict.ACT
        or weigh_evidence(observe_runs(np.isnan(sample), table, indices)) is Verdict.ACT
    ):
        return None
    group_codes = [groups.encode_rows(table, indices) for _, groups in iter_groupings(table)]
    is_specific = find_group_specific_columns(np.isnan(sample), group_codes)
    if not (names := [column.name for column in compress(columns, is_specific) if column.role is Role.DROPPED]):
        return None
    restored = _use_columns(table, overrides, names)
    text = f"{format_names(names)} {select_plural(len(names))} mostly missing, but detected in one group, and so kept."
    diagnostic = Diagnostic("group-specific", text, columns=tuple(names))
    return replace(restored, diagnostics=(*restored.diagnostics, diagnostic))


def _use_columns(table: Table, overrides: RoleOverrides, names: list[str]) -> Table:
    return reassess_sparse_columns(table, structs.replace(overrides, use=add_items(overrides.use, names)))


def reassess_sparse_columns(table: Table, overrides: RoleOverrides) -> Table:
    """Decide again which variables are left out, after an operation has changed the rows or the cells of `table`."""
    columns = tuple(
        structs.replace(column, role=Role.VARIABLE, reason=None) if column.role is Role.DROPPED else column
        for column in table.columns
    )
    empty_names = {column.name for column in columns if column.missing_count == table.row_count}
    overrides = structs.replace(overrides, use=remove_items(overrides.use, empty_names))
    reasons, diagnostics = find_sparse_columns(replace(table, columns=columns), overrides)
    return replace(
        table,
        columns=tuple(
            structs.replace(column, role=Role.DROPPED, reason=reasons[column.name])
            if column.name in reasons
            else column
            for column in columns
        ),
        diagnostics=(*(item for item in table.diagnostics if item.code != _DIAGNOSTIC_CODE), *diagnostics),
    )
