"""The commands `run` and `apply`. Each returns what to print."""

import argparse
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from pcadesk.cli.arguments import list_changes, list_extra_outputs
from pcadesk.core.analysis import Analysis
from pcadesk.core.diagnostics.presets import PRESETS, request_preset
from pcadesk.core.edits import Change
from pcadesk.core.evidence import Verdict
from pcadesk.core.formatting import format_count
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.projection import Projection
from pcadesk.core.settings import LimitSettings
from pcadesk.export.outputs.figures import check_figure_changes
from pcadesk.export.run_results import write_new_rows, write_results
from pcadesk.io.source import Source
from pcadesk.model.batches import join_requested_sheet
from pcadesk.model.document import Document
from pcadesk.model.new_rows import project_parsed_table, read_new_rows
from pcadesk.model.presets import fill_preset
from pcadesk.model.results.summary import describe_retained_components, format_named_status_line, format_status_line
from pcadesk.persistence.model_file import load_model
from pcadesk.persistence.opening import open_analysis
from pcadesk.persistence.project import is_project


class CommandResult(NamedTuple):
    summary: str
    diagnostics: list[Diagnostic]
    document: Document  # to which the diagnostics' edits apply


def run_analysis(arguments: argparse.Namespace) -> CommandResult:
    source, changes = Source.from_paths(arguments.files), list_changes(arguments)
    check_figure_changes(changes)
    if arguments.scheduler:
        return _run_on_cluster(Document(source).apply(*changes), arguments)
    state, _ = open_analysis(Document(source), changes, arguments.reload, analysis_name=arguments.analysis)
    summary = _format_summary(format_named_status_line(state), state.require_analysis())
    diagnostics = write_results(state, arguments.out, list_extra_outputs(arguments), source.files)
    return CommandResult(summary, diagnostics, state.document)


def _run_on_cluster(document: Document, arguments: argparse.Namespace) -> CommandResult:
    from pcadesk.io.detection.file_format.spectra import detect_spectra_format

    try:
        from pcadesk.cluster.run import run_on_cluster
    except ModuleNotFoundError:
        raise InputError("--scheduler needs Dask. Install PCA Desk from its source with the extra `cluster`.") from None
    if arguments.analysis is not None:
        raise InputError("--scheduler cannot run a project, so --analysis does not apply.")
    if is_project(Source(arguments.files[0])):
        raise InputError("--scheduler cannot run a project. Give it the parts of a table.")
    source, options = document.source.exclude_files(document.read_options.skip_files), document.read_options
    if options.spectra is not False and detect_spectra_format(source.files, options, False)[0] is Verdict.ACT:
        raise InputError("--scheduler cannot run files of spectra. Run without it.")
    document = replace(document, source=source)
    if (preset_name := document.preset.name) in PRESETS:
        document = fill_preset(document.apply(request_preset(str(preset_name))), None, list_changes(arguments))
    analysis, diagnostics = run_on_cluster(document, arguments.scheduler, arguments.out, list_extra_outputs(arguments))
    return CommandResult(_format_summary(format_status_line(analysis), analysis), diagnostics, document)


def _format_summary(status_line: str, analysis: Analysis) -> str:
    return f"{status_line}\nComponents: {describe_retained_components(analysis)}"


def _apply_limit_changes(projection: Projection, changes: list[Change]) -> Projection:
    """Return `projection` with the confidence levels in `changes` instead of its stored ones."""
    for change in changes:
        if change.section is LimitSettings:
            if projection.legacy_limits:
                raise InputError("This robust model is from an earlier version, whose limits are fixed. Fit it again.")
            projection = replace(projection, limit_settings=change.apply(projection.limit_settings))
    return projection


def apply_model(arguments: argparse.Namespace) -> CommandResult:
    model = load_model(Source(arguments.model))
    source = Source.from_paths(arguments.files)
    document, plan = Document(source).apply(*list_changes(arguments)), model.plan
    projection = _apply_limit_changes(model.projection, list_changes(arguments))
    parsed_table = read_new_rows(plan, projection.input_names, source, document.read_options)
    annotate = partial(join_requested_sheet, document, parsed_table)
    projected_rows = project_parsed_table(projection, plan, parsed_table, annotate)
    summary_path = Path(arguments.model).with_name("summary.json")  # the fit's summary must not be overwritten
    diagnostics = write_new_rows(
        projected_rows, arguments.out, arguments.write, [Path(arguments.model), *document.files, summary_path]
    )
    components = format_count(len(projection.variances), "component")
    summary = f"{format_count(projected_rows.table.row_count, 'row')} placed on {components}"
    return CommandResult(summary, diagnostics, document)
