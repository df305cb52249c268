"""The figures that the document's FigureSettings select: by default, each that applies, as PDF, SVG and PNG."""

from collections.abc import Sequence
from copy import replace

from pcadesk.core.edits import Change
from pcadesk.core.formatting import format_names
from pcadesk.core.messages import Diagnostic, InputError, prefix_errors
from pcadesk.core.parallel import WORKER_COUNT
from pcadesk.export.output_directory import OutputDirectory
from pcadesk.export.outputs.output import DirectoryOutput
from pcadesk.model.default_display import apply_default_display
from pcadesk.model.document import Document
from pcadesk.model.figure_settings import PANELS_FIGURE_NAME
from pcadesk.model.state import PipelineState
from pcadesk.plots.drawing.page import Page

MAX_PROCESS_COUNT = min(WORKER_COUNT, 4)
_DEFAULT_FORMATS = "pdf", "svg", "png"


def check_figure_changes(changes: Sequence[Change]) -> None:
    """Raise InputError if `changes` ask for too many pixels, or name a font that is not installed.

    A project's own font is not refused, since another machine may have chosen it.
    """
    (page := Document().apply(*changes).figures.to_page()).check_pixel_count()
    if page.font != Page.font:
        from pcadesk.export.figures.fonts import require_font  # imports matplotlib

        require_font(page.font)


def render_figure_files(state: PipelineState, max_process_count: int = 1) -> tuple[dict[str, bytes], list[Diagnostic]]:
    """Return the contents of each figure's files by file name, and the notes on them.

    A further process imports `__main__` again, so a user's script must leave `max_process_count` at 1.
    """
    from pcadesk.export.figures.batch import render_figures
    from pcadesk.model.figures import prepare_figure  # imports every plot

    state, settings = apply_default_display(state), state.document.figures
    scene, figures, diagnostics = state.build_scene(), {}, []
    for name in dict.fromkeys(settings.names or _list_default_names(state.document)):
        try:
            with prefix_errors(f"The figure “{name}” cannot be drawn."):
                figures[name] = prepare_figure(state, name, scene)
        except InputError as error:
            if settings.names:
                raise
            if name == PANELS_FIGURE_NAME:
                diagnostics.append(Diagnostic("panels", str(error), is_warning=True))
    formats = list(dict.fromkeys(settings.formats or _DEFAULT_FORMATS))
    files: dict[str, bytes] = {}
    figure_names: dict[Diagnostic, list[str]] = {}
    for name, (contents, notes) in render_figures(figures, formats, max_process_count).items():
        files |= {f"{name}.{file_format}": content for file_format, content in zip(formats, contents, strict=True)}
        for note in notes:
            figure_names.setdefault(note, []).append(name)
    for note, names in figure_names.items():
        has_all = len(names) == len(figures)
        diagnostics.append(note if has_all else replace(note, text=f"In {format_names(names)}: {note.text}"))
    return files, diagnostics


def _list_default_names(document: Document) -> list[str]:
    from pcadesk.plots.registry import FIGURES

    has_clusters = document.settings.clusters.count is not None
    names = [name for name, plot in FIGURES.items() if not plot.is_slow or (has_clusters and plot.group == "clusters")]
    return [*names, PANELS_FIGURE_NAME] if document.composition.panels else names


def _write_figures(directory: OutputDirectory, state: PipelineState) -> None:
    files, diagnostics = render_figure_files(state, MAX_PROCESS_COUNT)
    directory.add_diagnostics(diagnostics)
    for file_name, content in files.items():
        directory.add_file(f"{ALL_FIGURES.file_name}/{file_name}").write_bytes(content)


ALL_FIGURES = DirectoryOutput(
    name="figures", label="Figures", help="Each plot as PDF, SVG and PNG.", file_name="figures", writer=_write_figures
)
