"""Previews and runs an ExportRequest."""

from collections.abc import Sequence
from copy import replace
from pathlib import Path

from pcadesk.core.formatting import format_count
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.export.atomic_write import write_atomically
from pcadesk.export.delimited import EXCEL_DIALECT
from pcadesk.export.outputs.output import FileOutput, Output
from pcadesk.export.outputs.registry import ANALYSIS_OUTPUTS
from pcadesk.export.request import ExportRequest, FigurePreview
from pcadesk.export.run_results import write_results
from pcadesk.export.table_formats import TABLE_FORMATS
from pcadesk.export.workbook import describe_sheet_overflow
from pcadesk.model.figures import describe_figure_analyses, format_manuscript_caption
from pcadesk.model.results.lazy_table import LazyTable
from pcadesk.model.results.methods_text import build_methods_text
from pcadesk.model.results.summary import build_settings_table
from pcadesk.model.state import PipelineState
from pcadesk.plots.drawing.page import Page
from pcadesk.plots.drawing.spec import PlotSpec
from pcadesk.plots.scene import Scene

MAX_PREVIEW_ROW_COUNT = 200
PREVIEW_SIZE_PX = 1400  # of a figure's longer side


def _render_file(specs: Sequence[PlotSpec], page: Page, file_format: str) -> tuple[bytes, list[Diagnostic]]:
    from pcadesk.export.figures.render import render_figure  # imports matplotlib

    diagnostics: list[Diagnostic] = []
    return render_figure(specs, page, file_format, diagnostics=diagnostics)[0], diagnostics


def build_preview(
    request: ExportRequest, state: PipelineState, scene: Scene
) -> tuple[LazyTable | FigurePreview | str, str]:
    """Return a table's first rows, a figure or the methods paragraph, with a one-line description.

    Raise InputError if the export itself would.
    """
    if request.kind == "whole":
        ANALYSIS_OUTPUTS[request.name].check_capabilities(scene.analysis)
        return build_methods_text(state), ""
    if request.kind == "figure":
        return _build_figure_preview(request, state, scene)
    return _build_table_preview(request, scene)


def _build_figure_preview(request: ExportRequest, state: PipelineState, scene: Scene) -> tuple[FigurePreview, str]:
    specs, page = request.prepare_figure(state, scene)
    page.check_pixel_count()
    dpi = round(25.4 * PREVIEW_SIZE_PX / max(page.width, page.height))
    png, diagnostics = _render_file(specs, replace(page, dpi=dpi), "png")
    size = f"{page.width:g} × {page.height:g} mm{', zoomed as in the window' * bool(request.zoom)}."
    caption = f"{format_manuscript_caption(specs)} {describe_figure_analyses(state, request.name)}"
    return FigurePreview(png, caption, page.height), " ".join([size, *(diagnostic.text for diagnostic in diagnostics)])


def _build_table_preview(request: ExportRequest, scene: Scene) -> tuple[LazyTable, str]:
    table = request.build_table(scene)
    if request.format == "xlsx" and (overflow := describe_sheet_overflow(table)):
        raise InputError(f"{overflow} Choose CSV or Parquet instead.")
    size = f"{format_count(len(table.row_indices), 'row')} × {format_count(len(table.column_names), 'column')}."
    description = " ".join([size, *(diagnostic.text for diagnostic in table.diagnostics)])
    return replace(table, row_indices=table.row_indices[:MAX_PREVIEW_ROW_COUNT]), description


def run_export(
    request: ExportRequest, state: PipelineState, scene: Scene, path: Path, protected_paths: Sequence[Path] = ()
) -> list[Diagnostic]:
    """Write `request` to `path` atomically, and return the diagnostics of the writing.

    Neither the input files nor `protected_paths` are overwritten.
    """
    if request.kind == "whole":
        return _export_analysis(ANALYSIS_OUTPUTS[request.name], state, path, protected_paths)
    with write_atomically([*state.document.files, *protected_paths]) as batch:
        temporary_path = batch.add_file(path)
        if request.kind == "figure":
            content, diagnostics = _render_file(*request.prepare_figure(state, scene), request.format)
            temporary_path.write_bytes(content)
            return diagnostics
        table = request.build_table(scene)
        write_table = TABLE_FORMATS[request.format].write_table
        return table.diagnostics + write_table(table, build_settings_table(state), temporary_path)


def _export_analysis(
    output: Output, state: PipelineState, path: Path, protected_paths: Sequence[Path]
) -> list[Diagnostic]:
    if isinstance(output, FileOutput):
        output.check_capabilities(state.require_analysis())
        with write_atomically([*state.document.files, *protected_paths]) as batch:
            return output.write_file(state, batch.add_file(path))
    diagnostics = write_results(state, path, [output.name], protected_paths, dialect=EXCEL_DIALECT)
    return [diagnostic for diagnostic in diagnostics if diagnostic not in state.diagnostics]
