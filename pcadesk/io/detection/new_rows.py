"""Detect the plans of a table of new rows, so that its columns match the inputs of a fitted model."""

from collections.abc import Collection, Iterator, Sequence
from copy import replace
from typing import NamedTuple

from msgspec import structs

from pcadesk.core.data.table import RoleReason, Table
from pcadesk.core.edits import add_items
from pcadesk.core.formatting import format_count, format_names, select_plural
from pcadesk.core.messages import InputError
from pcadesk.core.roles import RoleOverrides
from pcadesk.io.detection.grid_sample import GridSample
from pcadesk.io.detection.name_patterns import normalize_column_name
from pcadesk.io.detection.omics.registry import OMICS_ROW_RULES
from pcadesk.io.detection.roles.cell_warnings import describe_below_limit_cells, describe_word_cells
from pcadesk.io.detection.roles.column_roles import choose_label, detect_file_roles
from pcadesk.io.detection.roles.orientation import Orientation, detect_orientation
from pcadesk.io.detection.row_parsing import DetectionRequest
from pcadesk.io.detection.rules import RULES
from pcadesk.io.detection.table_detector import detect_sampled_table
from pcadesk.io.options import ReadOptions
from pcadesk.io.parsed_table import ParsedTable
from pcadesk.io.parsing.roles import assign_roles
from pcadesk.io.parsing.transposition import transpose_table
from pcadesk.io.role_plan import ColumnRoles, NewRowsPlan, RolePlan
from pcadesk.io.source import Source


def detect_new_table(
    sample: GridSample,
    plan: NewRowsPlan,
    inputs: Sequence[str],
    further_parts: Sequence[tuple[Source, ReadOptions]] = (),
) -> ParsedTable:
    """Parse the grid of `sample` with the cell rules of `plan`. `inputs` are the model's input names."""
    options = sample.options
    if options.header_line is None and not plan.overrides.transpose:
        options = structs.replace(options, header_line=_find_header_line(sample, inputs))
    options = structs.replace(
        options,
        axis=options.axis or plan.axis,
        axis_columns=options.axis_columns or plan.axis_columns,
        below_limit=plan.cell_rules.below_limit,
        keep_footer=options.keep_footer or plan.keep_footer,
        keep_codes=options.keep_codes or plan.keep_codes,
        missing_codes=add_items(options.missing_codes, plan.missing_codes),
        disabled_rules=add_items(options.disabled_rules, plan.disabled_rules),
    )
    rules = RULES
    if plan.overrides.transpose:  # the model names its features, and an earlier one may include a decoy or a tally
        rules = replace(rules, row_rules=tuple(rule for rule in rules.row_rules if rule not in OMICS_ROW_RULES))
    request = DetectionRequest(
        replace(sample, options=options),
        rules=rules,
        verbatim_names=plan.overrides.ignore,
        further_parts=further_parts,
        fitted_cell_rules=plan.cell_rules,
    )
    return detect_sampled_table(request)


def _find_header_line(sample: GridSample, inputs: Sequence[str]) -> int | None:
    """Return the first line that has the first 20 of `inputs`. In a wide table, only 3 lines are searched."""
    expected_keys = set(map(normalize_column_name, inputs[:20]))
    for row in sample.head[: 100 if len(inputs) < 1000 else 3]:
        if len(row.cells) >= len(inputs) and expected_keys <= set(map(normalize_column_name, row.cells)):
            return row.line
    return None


def detect_new_roles(
    parsed: ParsedTable, overrides: RoleOverrides, inputs: Sequence[str], category_names: Collection[str] = ()
) -> tuple[RolePlan, Table]:
    """Find the column of each name in `inputs`, and raise InputError if one is absent or has only words.

    The inputs `category_names` are annotations, and may be words. The orientation that matches more names is used.
    `overrides.transpose` breaks a tie.
    """
    match = _match_file_columns(parsed, overrides, inputs, category_names)
    if overrides.transpose or len(match.input_columns) < len(inputs):
        min_count = len(match.input_columns) + (not overrides.transpose)
        match = _match_file_rows(parsed, overrides, inputs, min_count) or match
    _validate_inputs(parsed, match, inputs, category_names)
    diagnostics = (
        *parsed.plan.diagnostics,
        *describe_word_cells(parsed, match.file_table, used_names=match.input_columns.values()),
        *describe_below_limit_cells(parsed, match.table),
    )
    plan = replace(match.plan, overrides=overrides, input_columns=match.input_columns, diagnostics=diagnostics)
    return plan, replace(match.table, diagnostics=diagnostics)


class _InputMatch(NamedTuple):
    """One orientation of the new table, and the model's inputs that it has."""

    plan: RolePlan
    file_table: Table  # in the orientation of the file
    table: Table  # with the samples in rows
    input_columns: dict[str, str]  # input name -> the name of a column of `table`


def _match_file_columns(
    parsed: ParsedTable, overrides: RoleOverrides, inputs: Sequence[str], category_names: Collection[str]
) -> _InputMatch:
    input_columns = _match_inputs([column.name for column in parsed.columns], inputs)
    matched_names, ignored_names = set(input_columns.values()), set(overrides.ignore)
    detected_reasons = parsed.get_role_reasons(False)
    reasons = {
        name: RoleReason.USER_CHOICE if name in ignored_names else detected_reasons.get(name, RoleReason.NOT_IN_MODEL)
        for name in (column.name for column in parsed.columns if column.is_numeric)
        if name not in matched_names
    }
    categories = {input_columns[name] for name in category_names if name in input_columns}
    reasons |= dict.fromkeys(categories - parsed.plan.text_columns, RoleReason.CATEGORY)
    plan = RolePlan(
        overrides=structs.replace(overrides, transpose=False, use=tuple(categories)),
        column_roles=ColumnRoles(reasons=reasons),
        text_variables=parsed.plan.text_columns & matched_names - categories,
    )
    plan, table = choose_label(plan, assign_roles(parsed, plan))
    return _InputMatch(plan, table, table, input_columns)


def _match_file_rows(
    parsed: ParsedTable, overrides: RoleOverrides, inputs: Sequence[str], min_count: int
) -> _InputMatch | None:
    """Return the transposition that has the most of `inputs`, or None if none has `min_count` of them."""
    best = None
    for orientation in _iter_transpositions(parsed, overrides):
        plan, file_table = detect_file_roles(parsed, overrides, orientation)
        if file_table.variables and file_table.row_count >= min_count:
            table = transpose_table(file_table, parsed, plan.sample_labels)
            input_columns = _match_inputs(list(table.columns_by_name), inputs)
            if len(input_columns) >= min_count:
                best = _InputMatch(replace(plan, transposed_roles=ColumnRoles()), file_table, table, input_columns)
                min_count = len(input_columns) + 1
        if min_count > len(inputs):
            break
    return best


def _validate_inputs(
    parsed: ParsedTable, match: _InputMatch, inputs: Sequence[str], category_names: Collection[str]
) -> None:
    table = match.table
    if absent_names := [name for name in inputs if name not in match.input_columns]:
        pronoun = select_plural(len(absent_names), "it", "them")
        raise InputError(
            f"The new table lacks {format_count(len(absent_names), 'variable')} of the model: "
            f"{format_names(absent_names, 8)}. "
            f"Add {pronoun}, even if empty, or fit without {pronoun}."
        )
    columns = [table.columns_by_name[match.input_columns[name]] for name in inputs if name not in category_names]
    empty_names = [column.name for column in columns if column.missing_count == table.row_count > 2]
    if not table.is_transposed and (text_names := [name for name in empty_names if name in parsed.plan.text_columns]):
        verb = select_plural(len(text_names), "holds", "hold")
        raise InputError(f"In the new table, {format_names(text_names)} {verb} words and no numbers.")


def _iter_transpositions(parsed: ParsedTable, overrides: RoleOverrides) -> Iterator[Orientation]:
    """Yield the detected way to transpose `parsed`, and then the same with the label that earlier models had."""
    orientation = detect_orientation(parsed, structs.replace(overrides, transpose=True))
    if not overrides.family and RoleReason.OTHER_FAMILY in orientation.reasons.values():
        # The model does not say which measure it was fitted on, so every column is placed under its full name.
        reasons = {
            name: reason for name, reason in orientation.reasons.items() if reason is not RoleReason.OTHER_FAMILY
        }
        orientation = replace(orientation, reasons=reasons, sample_labels={})
    yield orientation
    yield replace(orientation, label=None)


def _match_inputs(column_names: Sequence[str], inputs: Sequence[str]) -> dict[str, str]:
    """Map each of `inputs` to the column of the same name, or else to the only one with the same normalized name."""
    available_names = set(column_names)
    input_columns = {name: name for name in inputs if name in available_names}
    if len(input_columns) < len(inputs):
        unused_by_key: dict[str, list[str]] = {}
        for name in available_names - set(input_columns):
            unused_by_key.setdefault(normalize_column_name(name), []).append(name)
        for name in inputs:
            if name not in input_columns and len(unused_by_key.get(key := normalize_column_name(name), ())) == 1:
                input_columns[name] = unused_by_key.pop(key)[0]
    return input_columns
