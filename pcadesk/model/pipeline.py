"""Computes a Document in stages: read, pivot, assign roles, apply operations, fit, and project new rows.

Each stage fills in the new `state`, and reuses the output in `previous` if its inputs are unchanged.
"""

from collections.abc import Callable, Sequence
from copy import replace
from functools import partial

from pcadesk.core.analysis import Analysis, analyse_table
from pcadesk.core.data import rowsets
from pcadesk.core.data.display_names import rename_in_diagnostics
from pcadesk.core.data.table import FeatureKind, Table
from pcadesk.core.diagnostics.advice import are_samples_in_question, collect_advice
from pcadesk.core.edits import Edit, append, assign
from pcadesk.core.formatting import format_count, quote_text
from pcadesk.core.messages import Diagnostic, InputError, prefix_errors
from pcadesk.core.operations.column_types import SetColumnTypes
from pcadesk.core.operations.operation import Operation
from pcadesk.core.preprocessing.sparse_columns import restore_sparse_columns
from pcadesk.core.preprocessing.step_edits import ZeroValueError
from pcadesk.core.projection import ProjectedRows, build_projection
from pcadesk.core.roles import RoleOverrides
from pcadesk.core.settings import PreprocessingSettings
from pcadesk.io.detection.new_rows import detect_new_roles
from pcadesk.io.detection.roles.column_roles import detect_file_roles, detect_roles
from pcadesk.io.detection.table_detector import detect_table
from pcadesk.io.options import ReadOptions
from pcadesk.io.parsed_table import ParsedTable
from pcadesk.io.parsing.roles import assign_roles
from pcadesk.io.role_plan import RolePlan
from pcadesk.io.source import Source
from pcadesk.model.annotation_table import describe_joined_sheet, read_annotation_table
from pcadesk.model.batches import assign_design_roles, join_known_sheet
from pcadesk.model.categories import add_categorical_variables
from pcadesk.model.cluster_text import list_cluster_diagnostics
from pcadesk.model.derived import DerivedState
from pcadesk.model.document import MAIN_INPUT, NEW_ROWS_INPUT, Document
from pcadesk.model.new_rows import project_table, read_new_rows
from pcadesk.model.operations import apply_operations, resolve_exclusions
from pcadesk.model.pivoting import demote_pivot_offers, pivot_main_table, pivot_new_rows, remove_early_conditions
from pcadesk.model.presets import demote_preset_offers, describe_preset
from pcadesk.model.row_matching import assign_row_ids
from pcadesk.model.shared_numbers import share_numbers
from pcadesk.model.state import PipelineState, TableRoles


def compute_document(
    document: Document,
    previous: PipelineState | None = None,
    derived: DerivedState | None = None,
    table_only: bool = False,
) -> PipelineState:
    """Compute `document`, and reuse each stage of `previous` whose inputs are unchanged.

    If `derived` is None, `previous.derived` is used, and rows that are read again keep their row IDs. `table_only`
    stops before the fit. An InputError is not raised, but returned in the state's `error`.
    """
    previous = previous or PipelineState(document)
    state = PipelineState(
        document,
        stored_tables=previous.stored_tables,
        stored_pivots=previous.stored_pivots,
        stored_role_plans=previous.stored_role_plans,
        derived=derived or previous.derived,
        next_row_id=previous.next_row_id,
    )
    try:
        _read_source_table(state, previous, matches_rows=derived is None)
        _apply_operations(state, previous)
        _copy_new_rows(state, previous)
        if not table_only:
            _analyse_table(state, previous)
    except InputError as error:
        state.error = error.with_traceback(None)
    if state.table:
        state.diagnostics = rename_in_diagnostics(state.diagnostics, state.table)
    return state


def _read_input(
    state: PipelineState,
    previous: PipelineState,
    input_name: str,
    read: Callable[[Source, ReadOptions], ParsedTable] = detect_table,
) -> ParsedTable:
    """Return the parsed table of the input `input_name`. `read` is called only if `previous` lacks it."""
    key = state.document.inputs[input_name]
    state.parsed_tables[key] = previous.select_reusable_tables(state.document).get(key) or read(*key)
    return state.parsed_tables[key]


def _assign_roles(
    state: PipelineState,
    input_name: str,
    parsed_table: ParsedTable,
    detect: Callable[[ParsedTable, RoleOverrides], tuple[RolePlan, Table]],
    model_inputs: Sequence[str] = (),
) -> Table:
    """Apply the role plan that a project stored for `input_name` if it is still valid, or else `detect` one."""
    overrides = state.document.get_role_overrides(input_name)
    valid_plans = (
        stored
        for name, stored in state.stored_role_plans.items()
        if name.partition("/")[0] == input_name
        and stored.parsed_table is parsed_table
        and stored.plan.overrides == overrides
        and stored.plan.input_columns.keys() == set(model_inputs)
    )
    if stored := next(valid_plans, None):
        plan, table = stored.plan, assign_roles(parsed_table, stored.plan)
    else:
        plan, table = detect(parsed_table, overrides)
    state.role_plans[input_name] = TableRoles(parsed_table, plan)
    return table


def _read_source_table(state: PipelineState, previous: PipelineState, matches_rows: bool) -> None:
    document, old_table = state.document, previous.source_table
    verbatim_names = (*document.role_overrides.ignore, *document.get_section(SetColumnTypes).categorical)
    parsed_table = _read_input(state, previous, MAIN_INPUT, partial(detect_table, verbatim_names=verbatim_names))
    old_roles, old_pivot = previous.role_plans.get(MAIN_INPUT), previous.pivots.get(MAIN_INPUT)
    pivot = pivot_main_table(document, parsed_table, [state.stored_pivots.get(MAIN_INPUT), old_pivot])
    state.pivots[MAIN_INPUT], parsed_table = pivot, pivot.after
    if (
        old_table
        and old_roles
        and old_roles.parsed_table is parsed_table
        and document.role_overrides == previous.document.role_overrides
    ):
        table, state.role_plans[MAIN_INPUT] = old_table, old_roles
    else:
        table = _assign_roles(state, MAIN_INPUT, parsed_table, detect_roles)
    if matches_rows and old_table and table.numbers is not old_table.numbers:
        is_reload = not previous.parsed_tables
        has_same_lines = not is_reload and document.read_options.has_same_line_selection(previous.document.read_options)
        has_same_lines &= pivot.plan == (old_pivot and old_pivot.plan)
        row_ids = assign_row_ids(old_table, table, previous.next_row_id, has_same_lines)
        state.derived = replace(state.derived, row_ids=row_ids)
    if (row_ids := state.derived.row_ids) is not None and len(row_ids) != table.row_count:
        raise InputError(f"{quote_text(document.source.name)} has changed since it was read. Reload it.")
    state.source_table = table if table.row_ids is row_ids else replace(table, row_ids=row_ids)
    state.next_row_id = max(previous.next_row_id, table.row_count if row_ids is None else int(row_ids.max()) + 1)


def _apply_operations(state: PipelineState, previous: PipelineState) -> None:
    document, table = remove_early_conditions(state.document, state.pivots[MAIN_INPUT].plan), state.source_table
    assert table
    other_tables = {
        operation.tag: _read_other_table(state, previous, operation)
        for operation in document.operations
        if operation.tag in document.inputs
    }
    state.operations = apply_operations(document, table, other_tables, previous.operations)
    if previous.inactive_states:
        share_numbers(state, list(previous.inactive_states.values()))
    state.table = state.operations[-1].after if state.operations else state.source_table
    assert state.table
    state.table = restore_sparse_columns(state.table, document.role_overrides, document.settings.preprocessing)
    state.table = add_categorical_variables(state)
    state.table = assign_design_roles(state.table, document)
    state.diagnostics = [*demote_pivot_offers(state.table.diagnostics, document), *describe_joined_sheet(state)]


def _read_other_table(state: PipelineState, previous: PipelineState, operation: Operation) -> Table:
    source, _ = state.document.inputs[operation.tag]
    removal = operation.build_removal(f"Remove the {operation.tag}")
    with prefix_errors(f"{quote_text(source.name)} cannot be joined.", removal):
        parsed_table = _read_input(state, previous, operation.tag, partial(read_annotation_table, state))
    old_roles = previous.role_plans.get(operation.tag)
    old_tables = {applied.operation.tag: applied.inputs.other_table for applied in previous.operations}
    if old_roles and old_roles.parsed_table is parsed_table and (table := old_tables.get(operation.tag)):
        state.role_plans[operation.tag] = old_roles
        return table
    return _assign_roles(state, operation.tag, parsed_table, detect_file_roles)


def _copy_new_rows(state: PipelineState, previous: PipelineState) -> None:
    """Keep the parsed new rows even when no fit is computed, and their roles if both tables are unchanged."""
    key = state.document.inputs.get(NEW_ROWS_INPUT)
    if not key or not (parsed_table := previous.select_reusable_tables(state.document).get(key)):
        return
    state.parsed_tables[key] = parsed_table
    roles, pivot = previous.role_plans.get(NEW_ROWS_INPUT), previous.pivots.get(NEW_ROWS_INPUT)
    if roles and pivot and pivot.before is parsed_table and state.source_table is previous.source_table:
        state.role_plans[NEW_ROWS_INPUT], state.pivots[NEW_ROWS_INPUT] = roles, pivot


def _validate_exclusions(state: PipelineState) -> None:
    """Raise InputError if `exclude_rows`, which the user may have typed as positions, exceeds the row count."""
    table = state.source_table
    last_row = rowsets.parse_ranges(state.document.settings.preprocessing.exclude_rows)[1].max(initial=0)
    if table and table.row_ids is None and last_row > table.row_count:
        message = f"Row {last_row:,} cannot be excluded: the table has {format_count(table.row_count, 'row')}."
        raise InputError(message, Edit("Restore all rows", assign(PreprocessingSettings, exclude_rows="")))


def _list_reading_resets(options: ReadOptions) -> tuple[Edit, ...]:
    """Return the edits that withdraw the choices which can leave a file without numbers."""
    edits = []
    if options.disabled_rules:
        edits.append(Edit("Apply every rule of detection", assign(ReadOptions, disabled_rules=())))
    if options.table or options.sheets:
        edits.append(Edit("Read the default table", assign(ReadOptions, table=None, sheets=())))
    return tuple(edits)


def _insert_zeros_edit(edits: tuple[Edit, ...], table: Table) -> tuple[Edit, ...]:
    """Add the edit that reads zeros as undetected: first for intensities, and otherwise last but one."""
    edit = Edit(
        "Treat zeros as missing and impute low values",
        append(ReadOptions, missing_codes=(0.0,)),
        assign(PreprocessingSettings, missing="low"),
    )
    index = 0 if table.feature_kind in (FeatureKind.PROTEIN, FeatureKind.METABOLITE) else -1
    return (*edits[:index], edit, *edits[index:])


def _analyse_table(state: PipelineState, previous: PipelineState) -> None:
    assert state.table and state.source_table
    _validate_exclusions(state)
    document = resolve_exclusions(state.derived.apply(state.document), state.source_table)
    try:
        state.analysis = analysis = analyse_table(state.table, document.settings, previous.analysis)
    except InputError as error:
        error.edits = error.edits or _list_reading_resets(document.read_options)
        if isinstance(error, ZeroValueError):
            error.edits = _insert_zeros_edit(error.edits, state.table)
        raise
    state.diagnostics += [*describe_preset(document), *analysis.diagnostics, *list_cluster_diagnostics(analysis)]
    if not are_samples_in_question(state.table):
        state.diagnostics += demote_preset_offers(collect_advice(analysis), document)
    if source := document.new_rows:
        removal = Edit("Remove the new rows", assign(Document, new_rows=None))
        with prefix_errors(f"{quote_text(source.name)} cannot be projected.", removal):
            state.projected_rows = _project_new_rows(state, previous, analysis)
        for diagnostic in state.projected_rows.diagnostics:
            affects_scores = diagnostic.is_warning and diagnostic not in state.projected_rows.table.diagnostics
            text = f"In {quote_text(source.name)}: {diagnostic.text}"
            state.diagnostics.append(
                Diagnostic(diagnostic.code, text, is_prominent=affects_scores, is_warning=affects_scores)
            )


def _project_new_rows(state: PipelineState, previous: PipelineState, analysis: Analysis) -> ProjectedRows:
    has_same_new_rows = NEW_ROWS_INPUT in state.role_plans  # as `_copy_new_rows` decided
    if previous.projected_rows and analysis is previous.analysis and has_same_new_rows:
        return previous.projected_rows
    projection = build_projection(analysis)
    model_inputs = projection.input_names
    read = partial(read_new_rows, state.new_rows_plan, model_inputs)
    parsed_table = _read_input(state, previous, NEW_ROWS_INPUT, read)
    if _has_other_points(parsed_table, model_inputs):
        key = state.document.inputs[NEW_ROWS_INPUT]
        parsed_table = state.parsed_tables[key] = read(*key)
    parsed_table = _pivot_new_rows(state, parsed_table, model_inputs)
    detect = partial(detect_new_roles, inputs=model_inputs, category_names=projection.category_names)
    table = _assign_roles(state, NEW_ROWS_INPUT, parsed_table, detect, model_inputs)
    table = join_known_sheet(state, table)
    return project_table(projection, state.new_rows_plan, state.role_plans[NEW_ROWS_INPUT].plan, table)


def _has_other_points(parsed_table: ParsedTable, model_inputs: Sequence[str]) -> bool:
    """Whether `parsed_table` holds spectra that were interpolated onto the points of a model with other inputs."""
    plan = parsed_table.plan
    return any(part.format.spectra for part in plan.parts) and not set(model_inputs) <= set(plan.column_names)


def _pivot_new_rows(state: PipelineState, parsed_table: ParsedTable, model_inputs: Sequence[str]) -> ParsedTable:
    """Use the pivot that a project stored if the main table's pivot and the model's inputs are as they were then."""
    stored, roles = state.stored_pivots.get(NEW_ROWS_INPUT), state.stored_role_plans.get(NEW_ROWS_INPUT)
    if not (
        stored
        and stored.before is parsed_table
        and state.pivots[MAIN_INPUT] is state.stored_pivots.get(MAIN_INPUT)
        and roles
        and roles.plan.input_columns.keys() == set(model_inputs)
    ):
        stored = pivot_new_rows(parsed_table, state.new_rows_plan, model_inputs)
    state.pivots[NEW_ROWS_INPUT] = stored
    return stored.after
