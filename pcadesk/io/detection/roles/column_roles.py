"""ParsedTable + RoleOverrides -> RolePlan: which columns are variables, annotations or the label."""

import re
from collections.abc import Collection, Iterable
from copy import replace

import numpy as np
import pyarrow.compute as pc

from pcadesk.core.data.column_names import describe_absent_column
from pcadesk.core.data.groups import MAX_NUMERIC_GROUP_COUNT
from pcadesk.core.data.table import Column, FeatureKind, RoleReason, Table
from pcadesk.core.diagnostics.offered_edits import withhold_edits
from pcadesk.core.edits import Edit, assign, remove_items
from pcadesk.core.formatting import format_names, quote_text, select_plural
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.preprocessing.sparse_columns import find_sparse_columns
from pcadesk.core.roles import RoleOverrides, build_use_edit
from pcadesk.io.detection.omics.species import find_header_rows
from pcadesk.io.detection.roles.cell_warnings import describe_below_limit_cells, describe_word_cells
from pcadesk.io.detection.roles.orientation import SAMPLES_IN_ROWS, Orientation, detect_orientation
from pcadesk.io.detection.roles.rules import TABLE_RULES
from pcadesk.io.parsed_table import ParsedTable
from pcadesk.io.parsing.roles import apply_roles, build_default_table
from pcadesk.io.parsing.transposition import transpose_table
from pcadesk.io.role_plan import ColumnRoles, RolePlan

_LABEL_SAMPLE_SIZE = 5000
_RANGE_PATTERN = re.compile(r"\s*\d+( ?\+| ?[-–] ?\d| \w+ \w)")  # 3+, 3-5, 3 to 5, 4 or more

# The singular and the plural predicate that explain each reason.
_REASON_PREDICATES = {
    RoleReason.COUNTER: ("only counts the rows", "only count the rows"),
    RoleReason.IDENTIFIER: ("looks like an identifier", "look like identifiers"),
    RoleReason.DATE: ("looks like a date", "look like dates"),
    RoleReason.LABELLED_CODES: ("has value labels", "have value labels"),
    RoleReason.UNCERTAINTY: ("is the uncertainty of another column", "are the uncertainties of other columns"),
    RoleReason.POSITION: ("gives a position", "give a position"),
    RoleReason.OUTSIDE_TABLE: ("stands beside the table", "stand beside the table"),
    RoleReason.SUMMARY: ("sums up the other columns", "sum up the other columns"),
    RoleReason.CATEGORY: ("is stored as a category", "are stored as categories"),
    RoleReason.DESIGN_FACTOR: ("numbers the groups of a design", "number the groups of a design"),
    RoleReason.BOOKKEEPING: ("is the survey tool's bookkeeping", "are the survey tool's bookkeeping"),
    RoleReason.BACKGROUND: ("is no item of the questionnaire", "are no items of the questionnaire"),
    RoleReason.SETTING: ("is a setting of the instrument", "are settings of the instrument"),
    RoleReason.NOT_FEATURE: ("stands apart from the features", "stand apart from the features"),
    RoleReason.FEATURE_PROPERTY: ("describes the rows", "describe the rows"),
    RoleReason.NOT_WAVELENGTH: ("stands apart from the wavelengths", "stand apart from the wavelengths"),
}


def detect_roles(
    parsed: ParsedTable,
    overrides: RoleOverrides,
    orientation: Orientation | None = None,
    allows_categories: bool = True,
) -> tuple[RolePlan, Table]:
    """Return the plan for the main table, and the Table that `assign_roles` would build from it.

    With `allows_categories`, `overrides.use` is not validated, since it may name a column that an operation adds.
    """
    orientation = orientation or detect_orientation(parsed, overrides)
    plan, table = detect_file_roles(parsed, overrides, orientation, allows_categories)
    diagnostics = [
        *parsed.plan.diagnostics,
        *describe_non_measurements(table, overrides.ignore, "sample" if orientation.is_transposed else "variable"),
        *describe_word_cells(parsed, table, orientation.is_transposed, overrides.use),
    ]
    file_column_names, ignored_reasons = set(table.columns_by_name), dict[str, RoleReason]()
    if orientation.is_transposed:
        diagnostics = withhold_edits(diagnostics, table.variables)  # which are the samples
        samples, table = table.variables, transpose_table(table, parsed, plan.sample_labels)
        ignored_reasons = {name: RoleReason.USER_CHOICE for name in overrides.ignore if name not in file_column_names}
        header_names = find_header_rows(table, overrides.use) if plan.feature_kind is FeatureKind.SPECIES else []
        ignored_reasons = dict.fromkeys(header_names, RoleReason.NOT_FEATURE) | ignored_reasons
        table = apply_roles(table, ColumnRoles(reasons=ignored_reasons))
        diagnostics = _transpose_diagnostics(diagnostics, samples, table)
        diagnostics += describe_non_measurements(table) if header_names else ()
    else:
        diagnostics = [
            *(diagnostic for rule in TABLE_RULES for diagnostic in rule(table, parsed, overrides)),
            *diagnostics,
        ]
    later_names = overrides.use if allows_categories else ()
    validate_override_names(overrides, {*file_column_names, *table.columns_by_name, *later_names})
    sparse_reasons, sparse_diagnostics = find_sparse_columns(table, overrides)
    table = apply_roles(table, ColumnRoles(reasons=sparse_reasons))
    diagnostics += [*table.diagnostics, *sparse_diagnostics, *describe_below_limit_cells(parsed, table)]
    diagnostics = withhold_edits(diagnostics, table.variables, _list_background_columns(table))
    plan = replace(plan, diagnostics=(*orientation.diagnostics, *diagnostics))
    if orientation.is_transposed:
        plan = replace(plan, transposed_roles=ColumnRoles(reasons=ignored_reasons | sparse_reasons))
    else:
        plan = replace(
            plan, column_roles=replace(plan.column_roles, reasons={**plan.column_roles.reasons, **sparse_reasons})
        )
    return plan, replace(table, diagnostics=plan.diagnostics, feature_kind=plan.feature_kind)


def _transpose_diagnostics(diagnostics: Iterable[Diagnostic], samples: list[Column], table: Table) -> list[Diagnostic]:
    """Point each diagnostic about cells of one sample at those cells of `table`, and any other at the file."""
    sample_rows = {(column.name,): row for row, column in enumerate(samples)}
    names = {column.index: column.name for column in table.variables}
    return [
        replace(item, columns=tuple(names[row] for row in item.rows if row in names), rows=(sample_rows[item.columns],))
        if item.rows and item.columns in sample_rows
        else replace(item, line=item.line or 1, columns=(), rows=())
        for item in diagnostics
    ]


def _list_background_columns(table: Table) -> list[Column]:
    """Return the columns that would be variables if `table` were no questionnaire."""
    return [
        column
        for column in table.annotations
        if column.reason is RoleReason.BACKGROUND and column.missing_count <= table.row_count / 2
    ]


def detect_file_roles(
    parsed: ParsedTable,
    overrides: RoleOverrides,
    orientation: Orientation = SAMPLES_IN_ROWS,
    allows_categories: bool = True,
) -> tuple[RolePlan, Table]:
    """Return the roles of the file's own columns, without transposition or diagnostics."""
    can_be_categories = allows_categories and not orientation.is_transposed
    category_names = _find_category_names(parsed, overrides.use) if can_be_categories else ()
    plan = replace(apply_overrides(parsed, overrides, orientation, category_names), allows_categories=allows_categories)
    table = apply_roles(build_default_table(parsed, plan.text_variables), plan.column_roles)
    return choose_label(plan, table, orientation.label)


def _find_category_names(parsed: ParsedTable, used_names: Collection[str]) -> list[str]:
    """Return the text columns among `used_names` that are categories, and not measurements with words among them.

    Such a column has fewer than two different numbers, or numbers that recur beside words that are either most of its
    cells or ranges, such as `3+` and `4 or more`.
    """
    names, text_names = [], parsed.plan.text_columns.intersection(used_names)
    for column in parsed.columns:
        if column.name in text_names:
            values = parsed.numbers.get_column(column.index)
            distinct_count = len(np.unique(values := values[~np.isnan(values)]))
            has_recurring_numbers = distinct_count <= min(len(values) / 2, MAX_NUMERIC_GROUP_COUNT)
            has_ranges = any(_RANGE_PATTERN.match(word) for word in column.example_words)
            if distinct_count < 2 or (has_recurring_numbers and (has_ranges or len(values) < len(column.word_rows))):
                names.append(column.name)
    return names


def apply_overrides(
    parsed: ParsedTable,
    overrides: RoleOverrides,
    orientation: Orientation = SAMPLES_IN_ROWS,
    category_names: Collection[str] = (),
) -> RolePlan:
    """Combine the detected reasons with the columns that the user ignores or uses. No cell is read.

    The text columns `category_names` stay annotations.
    """
    ignored_names = set(overrides.ignore)
    used_names = set(overrides.use) - ignored_names - set(category_names)
    detected_reasons = {**parsed.get_role_reasons(orientation.is_transposed), **orientation.reasons}
    reasons = {name: reason for name, reason in detected_reasons.items() if name not in used_names}
    columns = [column for column in parsed.columns if column.name in ignored_names or column.name in used_names]
    for column in columns:
        if column.name in used_names and column.missing_count == parsed.numbers.row_count:
            edit = Edit("Leave it out", assign(RoleOverrides, use=remove_items(overrides.use, [column.name])))
            raise InputError(f"{quote_text(column.name)} holds no numbers, so it cannot be a variable.", edit)
    reasons |= {
        column.name: RoleReason.USER_CHOICE
        for column in columns
        if column.name in ignored_names
        and column.is_numeric
        and reasons.get(column.name) not in (RoleReason.DESIGN_FACTOR, RoleReason.CATEGORY)
    }
    text_variables = frozenset(column.name for column in columns if column.name in used_names and not column.is_numeric)
    return RolePlan(
        overrides=overrides,
        column_roles=ColumnRoles(reasons=reasons),
        text_variables=text_variables,
        feature_kind=orientation.feature_kind,
        sample_family=orientation.sample_family,
        sample_labels=orientation.sample_labels,
    )


def choose_label(plan: RolePlan, table: Table, feature_label: str | None = None) -> tuple[RolePlan, Table]:
    """Set the label column in `plan` and `table`: that of `plan.overrides`, `feature_label`, or an inferred one."""
    name = plan.overrides.label if plan.overrides.label in table.columns_by_name else None
    name = name or (None if feature_label in plan.overrides.use else feature_label)
    if not name and (label := _infer_label(table, set(plan.overrides.use))):
        name = label.name
    return replace(plan, column_roles=replace(plan.column_roles, label=name)), apply_roles(table, ColumnRoles(name))


def _infer_label(table: Table, used_names: Collection[str]) -> Column | None:
    """Return the text or identifier column with the most distinct values. Ties go to text, then to the leftmost."""
    candidates = [
        column
        for column in table.annotations
        if column.name not in used_names
        and (not column.is_numeric or column.reason in (RoleReason.COUNTER, RoleReason.IDENTIFIER))
    ]
    candidates.sort(key=lambda column: column.is_numeric)
    if len(candidates) < 2:
        return next(iter(candidates), None)
    # Counting a million labels is slow. The first rows suffice if they are all distinct in one column, and under 5%
    # distinct in the others.
    counts = [len(pc.unique(table.get_text(column)[:_LABEL_SAMPLE_SIZE])) for column in candidates]
    shortlist = [column for column, count in zip(candidates, counts, strict=True) if count * 20 >= max(counts)]
    if len(shortlist) == 1 and max(counts) == _LABEL_SAMPLE_SIZE:
        return shortlist[0]
    return max(candidates, key=lambda column: pc.count_distinct(table.get_text(column)).as_py())


def validate_override_names(overrides: RoleOverrides, column_names: set[str]) -> None:
    """Raise InputError, suggesting the closest name, if `overrides` names a column that is not in `column_names`."""
    names = (*overrides.ignore, *overrides.use, *filter(None, [overrides.label]))
    if not (unknown_names := [name for name in names if name not in column_names]):
        return
    change = assign(
        RoleOverrides,
        ignore=remove_items(overrides.ignore, unknown_names),
        use=remove_items(overrides.use, unknown_names),
        label=overrides.label if overrides.label in column_names else None,
    )
    raise InputError(describe_absent_column(unknown_names[0], column_names), Edit("Forget that column", change))


def describe_non_measurements(
    table: Table, ignored_names: Collection[str] = (), noun: str = "variable"
) -> Iterable[Diagnostic]:
    """Yield a diagnostic for each reason for which a column rule has made numeric columns annotations."""
    for reason, (singular, plural) in _REASON_PREDICATES.items():
        if names := [
            column.name for column in table.annotations if column.reason == reason and column.name not in ignored_names
        ]:
            predicate = select_plural(
                len(names), f"{singular}, so it is not a {noun}", f"{plural}, so they are not {noun}s"
            )
            yield Diagnostic(
                "not-a-measurement", f"{format_names(names)} {predicate}.", build_use_edit(names), tuple(names)
            )
