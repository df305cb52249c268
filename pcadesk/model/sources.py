"""Detects whether the files of an analysis have changed since their tables were read."""

from copy import replace
from pathlib import Path

from pcadesk.core.caching import cache_by_owner
from pcadesk.core.formatting import format_names, select_plural
from pcadesk.core.messages import InputError
from pcadesk.io.detection.table_detector import detect_table
from pcadesk.io.parsed_table import ParsedTable
from pcadesk.io.parsing.fingerprint import compute_fingerprint
from pcadesk.io.parsing.table import read_table
from pcadesk.io.source import Source
from pcadesk.model.document import NEW_ROWS_INPUT, Document
from pcadesk.model.new_rows import read_new_rows
from pcadesk.model.state import PipelineState


class SourceChangedError(InputError):
    """New read options would read a file that no longer holds the analysed table."""

    def __init__(self, sources: list[Source]) -> None:
        super().__init__(
            f"{describe_change(sources)} Import options apply only to the file. Add --reload to analyse its new data, "
            "or leave out those options to keep the stored data."
        )
        self.sources = sources


def describe_change(sources: list[Source]) -> str:
    names = list(dict.fromkeys(source.name for source in sources))
    return f"{format_names(names)} on disk no longer {select_plural(len(names), 'matches', 'match')} the analysed data."


def find_changed_sources(state: PipelineState) -> list[Source]:
    return [source for input_name, (source, _) in state.document.inputs.items() if _has_changed(state, input_name)]


def require_unchanged_sources(document: Document, previous: PipelineState) -> None:
    """Raise SourceChangedError if `document` would read again a file of `previous` that has changed."""
    parsed_tables, old_inputs = previous.select_reusable_tables(document), previous.document.inputs
    changed = [
        key[0]
        for input_name, key in document.inputs.items()
        if key not in parsed_tables
        and input_name in old_inputs
        and old_inputs[input_name][0] == key[0]
        and _has_changed(previous, input_name)
    ]
    if changed:
        raise SourceChangedError(changed)


def discard_file_tables(state: PipelineState) -> PipelineState:
    """Return the state from which a reload starts: it keeps only the parsed tables that have no file to read.

    Raises InputError if a file of the main input is missing and no other input has changed.
    """
    source = state.document.source
    if source.files and not _has_files(source) and not find_changed_sources(state):
        missing = next(path for path in source.files if not path.is_file())
        raise InputError(f"The file “{missing}” was not found, so it cannot be reloaded.")
    stored = {key: parsed_table for key, parsed_table in state.available_tables.items() if not _has_files(key[0])}
    pivots = {name: applied for name, applied in state.stored_pivots.items() if applied.before in stored.values()}
    role_plans = {name: roles for name, roles in state.stored_role_plans.items() if name in pivots}
    return replace(
        state,
        parsed_tables={},
        stored_tables=stored,
        stored_pivots=pivots,
        stored_role_plans=role_plans,
        operations=[],
        table=None,
        analysis=None,
    )


def _has_files(source: Source) -> bool:
    return bool(source.files) and all(map(Path.is_file, source.files))


def _has_changed(state: PipelineState, input_name: str) -> bool:
    """Compare the files' stamps, and if only the modification times differ, the tables' fingerprints."""
    source, options = state.document.inputs[input_name]
    parsed_table, stamp = state.available_tables.get((source, options)), source.get_file_stamp()
    if not parsed_table or not _has_files(source) or stamp == parsed_table.file_stamp:
        return False
    if parsed_table.file_stamp and stamp[::2] != parsed_table.file_stamp[::2]:  # the file sizes
        return True
    cache = _get_comparison_cache(parsed_table)
    if stamp not in cache:
        try:
            current = _read_current_table(state, input_name, parsed_table)
            cache[stamp] = (
                compute_fingerprint(current) != compute_fingerprint(parsed_table)
                or current.plan.class_rows != parsed_table.plan.class_rows
            )
        except InputError:
            cache[stamp] = True
    return cache[stamp]


def _read_current_table(state: PipelineState, input_name: str, parsed_table: ParsedTable) -> ParsedTable:
    """Read the file with the table's plan, or by detection if it is a plan of format 1 or 2, which has no parts."""
    source, options = state.document.inputs[input_name]
    if parsed_table.plan.parts:
        return read_table(source, parsed_table.plan)
    if input_name == NEW_ROWS_INPUT:
        return read_new_rows(state.new_rows_plan, [column.name for column in parsed_table.columns], source, options)
    return detect_table(source, options)


@cache_by_owner
def _get_comparison_cache(_: ParsedTable) -> dict[tuple[int, ...], bool]:
    """Return a parsed table's cache, which maps a stamp of its files to whether their content differs from it."""
    return {}
