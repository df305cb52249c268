"""Loads a project of format 1 or 2. These stored no plan, so the detection rules of their release supply one."""

import hashlib
from copy import replace
from functools import partial
from typing import Annotated, Literal

import msgspec

from pcadesk.core.data.table import RoleReason
from pcadesk.core.parallel import report_progress
from pcadesk.core.roles import RoleOverrides
from pcadesk.io.detection.columns.rule import apply_column_rules
from pcadesk.io.detection.roles.column_roles import detect_file_roles, detect_roles
from pcadesk.io.detection.roles.orientation import SAMPLES_IN_ROWS, Orientation
from pcadesk.io.detection.roles.row_identity import find_axis_column
from pcadesk.io.detection.table_detector import detect_table
from pcadesk.io.parsed_table import ParsedTable
from pcadesk.io.source import MAX_COLUMN_COUNT, Source
from pcadesk.model.document import MAIN_INPUT, NEW_ROWS_INPUT
from pcadesk.model.state import PipelineState
from pcadesk.model.workspace import WorkspaceState
from pcadesk.persistence.archive import Archive
from pcadesk.persistence.embedded_table import SavedColumn, restore_table
from pcadesk.persistence.legacy.cell_rules import LegacyCellRules, migrate_cell_rules
from pcadesk.persistence.legacy.document import LegacyDocument, get_option_name, migrate_document
from pcadesk.persistence.legacy.rules import RULES_BY_VERSION
from pcadesk.persistence.paths import build_changed_error, list_candidates, replace_paths, resolve_source
from pcadesk.persistence.schemas.diagnostic import SavedChange, SavedDiagnostic, SavedEdit
from pcadesk.persistence.schemas.document import SavedWorkspace, decode_document, decode_workspace
from pcadesk.persistence.schemas.plan import SavedPlan, SavedRow, decode_plan
from pcadesk.persistence.schemas.schema import Index, Schema


class LegacyColumn(SavedColumn, frozen=True, kw_only=True):
    name: str
    index: Index
    numeric: bool = True


class LegacyDiagnostic(Schema, frozen=True):
    code: str
    text: str
    columns: tuple[str, ...]
    line: Index | None
    fix: tuple[str, dict[str, int | bool]] | None


class LegacyTable(LegacyCellRules, frozen=True, kw_only=True):
    width: Annotated[int, msgspec.Meta(le=MAX_COLUMN_COUNT)]
    fields: list[LegacyColumn]
    classes: list[SavedRow]
    word_rows: list[SavedRow]
    notes: list[LegacyDiagnostic]
    set_aside: dict[str, RoleReason] | None = None  # from format 2 on


class LegacyManifest(Schema, frozen=True):
    format: Literal["pcadesk-project"]
    version: Literal[1, 2]
    written_by: str
    document: LegacyDocument
    arrangement: SavedWorkspace
    embedded: dict[str, LegacyTable]
    hashes: dict[str, list[str]]  # the SHA-256 of each file of the tables that are not embedded


def migrate_project(text: bytes, archive: Archive) -> tuple[PipelineState, WorkspaceState]:
    """Load the manifest `text` of format 1 or 2. The return value is that of `load_project`."""
    with archive.report_invalid_manifest():
        manifest = msgspec.json.decode(text, type=LegacyManifest)
        state = PipelineState(decode_document(migrate_document(manifest.document, manifest.written_by)))
    for input_name in state.document.inputs:
        _migrate_input(state, input_name, manifest, archive)
    return state, decode_workspace(manifest.arrangement)


def _migrate_input(state: PipelineState, input_name: str, manifest: LegacyManifest, archive: Archive) -> None:
    """Store the table of `input_name` in `state`. The roles of new rows are not detected, since they need the fit."""
    source, options = state.document.inputs[input_name]
    overrides = state.document.get_role_overrides(input_name)
    if input_name in manifest.embedded:
        source = resolve_source(source, archive.directory)
        table = _restore_table(manifest.embedded[input_name], input_name, archive)
    else:
        source = _find_source(source, manifest.hashes.get(input_name, []), archive)
        if input_name == NEW_ROWS_INPUT:
            state.document = state.document.replace_source(input_name, source)
            return
        table = detect_table(source, options, overrides.ignore, RULES_BY_VERSION[manifest.version])
    detect = (
        partial(detect_roles, orientation=_orient_table(table, overrides), allows_categories=False)
        if input_name == MAIN_INPUT
        else detect_file_roles
    )
    state.store_input(input_name, source, table, None if input_name == NEW_ROWS_INPUT else detect(table, overrides)[0])


def _orient_table(table: ParsedTable, overrides: RoleOverrides) -> Orientation:
    """These formats transposed only on request, and then took every variable but an axis as a sample."""
    if not overrides.transpose:
        return SAMPLES_IN_ROWS
    axis = find_axis_column(table)
    is_axis = axis is not None and axis.name not in (*overrides.ignore, *table.get_role_reasons(True))
    return Orientation(is_transposed=True, label=axis.name if axis and is_axis else None)


def _restore_table(legacy: LegacyTable, input_name: str, archive: Archive) -> ParsedTable:
    names = {column.index: column.name for column in legacy.fields}
    saved = SavedPlan(
        parts=(),
        names=tuple(names.get(index, "") for index in range(legacy.width)),
        cells=migrate_cell_rules(legacy),
        skip_lines=(),
        max_row_count=None,
        verbatim_columns=[],
        keeps_all_text=False,
        text_columns=[column.name for column in legacy.fields if not column.numeric],
        reasons=legacy.set_aside or {},
        class_rows=legacy.classes,
        joined_line=next(
            (diagnostic.line for diagnostic in legacy.notes if diagnostic.code == "two-line-header"), None
        ),
        word_rows=legacy.word_rows,
        notes=list(map(_migrate_diagnostic, legacy.notes)),
    )
    with archive.report_invalid_manifest():
        plan = decode_plan(saved)
    columns: dict[str, SavedColumn] = {column.name: column for column in legacy.fields}
    table = restore_table(plan, columns, archive, input_name)
    if legacy.set_aside is not None:
        return table
    return replace(table, plan=replace(plan, reasons=apply_column_rules(table, RULES_BY_VERSION[1].column_rules)))


def _migrate_diagnostic(legacy: LegacyDiagnostic) -> SavedDiagnostic:
    changes = (
        tuple(SavedChange(get_option_name(name), value) for name, value in legacy.fix[1].items()) if legacy.fix else ()
    )
    edit = SavedEdit(legacy.fix[0], changes) if legacy.fix else None
    return SavedDiagnostic(
        legacy.code,
        legacy.text,
        edit,
        legacy.columns,
        line=legacy.line,
        warning=legacy.code in ("gap-code", "doubtful-summaries"),
    )


def _find_source(source: Source, digests: list[str], archive: Archive) -> Source:
    """Return `source` with the path of each part replaced by that of a file whose SHA-256 is in `digests`."""
    if len(digests) != len(source.parts):
        raise archive.source.build_corruption_error("project")
    paths = []
    for part, digest in zip(source.parts, digests, strict=True):
        candidates = list_candidates(part.path, archive.directory)
        if not (path := next((path for path in candidates if _hash_file(path) == digest), None)):
            raise build_changed_error(candidates[0])
        paths.append(path)
    return replace_paths(source, paths)


def _hash_file(path: str) -> str:
    digest = hashlib.sha256()
    with Source(path).open_raw() as stream:
        while chunk := stream.read(1 << 24):
            report_progress("Checking the table's file")
            digest.update(chunk)
    return digest.hexdigest()
