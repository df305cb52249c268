"""The columns of a batch removal in the fitted table and in tables of new rows."""

from contextlib import suppress
from copy import replace

from msgspec import structs

from pcadesk.core.caching import cache_by_owner
from pcadesk.core.data.column_names import find_named_column
from pcadesk.core.data.table import Role, RoleReason, Table
from pcadesk.core.formatting import quote_text
from pcadesk.core.messages import InputError
from pcadesk.core.operations.join import JoinAnnotations
from pcadesk.core.operations.operation import OperationInputs
from pcadesk.core.preprocessing.batches.design import KEEP_BATCHES_EDIT
from pcadesk.core.preprocessing.encoding import build_unuse_edit
from pcadesk.core.roles import RoleOverrides
from pcadesk.io.detection.roles.column_roles import detect_file_roles
from pcadesk.io.parsed_table import ParsedTable
from pcadesk.model.annotation_table import read_annotation_table
from pcadesk.model.document import MAIN_INPUT, Document
from pcadesk.model.state import PipelineState


def assign_design_roles(table: Table, document: Document) -> Table:
    """Make annotations of the batch column and the preserved columns. One that --use names can still be preserved."""
    settings, used_names = document.settings.preprocessing, document.role_overrides.use
    if not settings.batch or not (batch := find_named_column(table, settings.batch)):
        return table
    if batch.name in used_names and (batch.role is Role.VARIABLE or batch.name in table.category_names):
        message = f"{quote_text(batch.name)} names the batches, so it cannot be a variable too."
        raise InputError(message, build_unuse_edit(used_names, [batch.name]), KEEP_BATCHES_EDIT)
    reasons = tuple(
        (column.name, RoleReason.CATEGORY if column is batch else RoleReason.USER_CHOICE)
        for column in (batch, *(find_named_column(table, name) for name in settings.preserve))
        if column and column.role is Role.VARIABLE and column.name not in used_names
    )
    return _set_annotation_roles(table, reasons) if reasons else table


@cache_by_owner
def _set_annotation_roles(table: Table, reasons: tuple[tuple[str, RoleReason], ...]) -> Table:
    annotations = {
        name: structs.replace(table.columns_by_name[name], role=Role.ANNOTATION, reason=reason)
        for name, reason in reasons
    }
    return replace(table, columns=tuple(annotations.get(column.name, column) for column in table.columns))


def join_known_sheet(state: PipelineState, table: Table) -> Table:
    """Join the fit's sample sheet to the new rows `table` if they lack the batch. The projection warns if it fails."""
    correction = state.require_analysis().preprocessed.batch_correction
    join = next((item for item in state.operations if isinstance(item.operation, JoinAnnotations)), None)
    if correction and join and not find_named_column(table, correction.column):
        with suppress(InputError):
            return replace(join.operation.apply(table, join.inputs), diagnostics=table.diagnostics)
    return table


def join_requested_sheet(document: Document, parsed_table: ParsedTable, table: Table) -> Table:
    """Join the sample sheet of `pcadesk apply`, if any, to the new rows `table`, which are from `parsed_table`."""
    operation = document.get_section(JoinAnnotations)
    if not (key := document.inputs.get(operation.tag)):
        return table
    state = PipelineState(document, {document.inputs[MAIN_INPUT]: parsed_table}, source_table=table)
    sheet = detect_file_roles(read_annotation_table(state, *key), RoleOverrides())[1]
    return operation.apply(table, OperationInputs(sheet))
