"""Shows the export dialog, and runs the export that it requests."""

import re
from copy import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import structs

from pcadesk.controller.base import Controller
from pcadesk.controller.clipboard import ClipboardController
from pcadesk.controller.jobs import QueueName
from pcadesk.controller.session import Session
from pcadesk.core.data.table import make_unique_names
from pcadesk.core.edits import Edit, assign
from pcadesk.core.messages import InputError
from pcadesk.model.document import Document
from pcadesk.model.figure_settings import PANELS_FIGURE_NAME, FigureSettings
from pcadesk.model.state import PipelineState
from pcadesk.plots.drawing.page import FIGURE_FORMATS, Page
from pcadesk.plots.registry import resolve_figure_name
from pcadesk.plots.scene import Scene
from pcadesk.plots.settings.composition import PANEL_LETTERS, Composition, Zoom
from pcadesk.view.cards.plot_card import PlotCard
from pcadesk.view.dialogs import prompts
from pcadesk.view.window import MainWindow

if TYPE_CHECKING:
    from pcadesk.export.request import ExportRequest
    from pcadesk.view.dialogs.export import ExportDialog

_FONTS_KEY = "fonts"  # of the preview queue that lists the installed fonts


class ExportController(Controller):
    def __init__(self, session: Session, window: MainWindow, clipboard: ClipboardController) -> None:
        super().__init__(session, window)
        self._clipboard = clipboard

    def show_dialog(self, plot_name: str | None = None) -> None:
        """Open the dialog on `plot_name`, or as it was left. It is modal, so no edit can occur meanwhile."""
        from pcadesk.view.dialogs.export import ExportDialog

        if not self.session.is_ready:
            return
        scene = self.session.build_scene()
        request = self._load_last_request()
        if plot_name:
            request = replace(request, kind="figure", name=resolve_figure_name(plot_name, scene))
        elif request.name == PANELS_FIGURE_NAME and not self.document.composition.panels:
            request = replace(request, name="scores")
        # Visible cards come last, so that their zooms override those of hidden cards with the same figure.
        cards = sorted(self.window.workspace.plot_cards, key=lambda card: card.isVisible())
        cards = [card for card in cards if card.analysis_key in (None, self.document.analyses.active_key)]
        zooms = {resolve_figure_name(card.content_key, scene): _get_zoom(card) for card in cards if card.canvas.spec}
        document = structs.replace(self.document, figures=self._get_initial_figure_settings())
        state = replace(self.state, document=document)
        dialog = ExportDialog(self.window, state, scene, {name: zoom for name, zoom in zooms.items() if zoom}, request)
        dialog.preview_requested.connect(partial(self._show_preview, dialog, scene))
        dialog.save_requested.connect(partial(self._save_request, dialog, scene))
        dialog.copy_requested.connect(partial(self._copy_request, dialog))
        dialog.finished.connect(lambda result: self._store_dialog(dialog, document, is_exported=bool(result)))
        dialog.show_current_output()
        dialog.open()

    def export_figure(self) -> None:
        self.show_dialog(self._find_plot_card().content_key)

    def add_panel(self) -> None:
        """Append the current plot to the figure of panels, with its components, colouring and zoom."""
        from pcadesk.model.panel_edits import build_panel_addition, create_panel, with_scene_colour

        card = self._find_plot_card()
        if not self.session.is_ready:
            return
        scene, composition = self.session.build_scene(), self.document.composition
        name = resolve_figure_name(card.content_key, scene)
        panel = with_scene_colour(create_panel(name, scene, self.document.analyses.active_key, _get_zoom(card)), scene)
        try:
            self.session.apply_edit(Edit("Add to figure", build_panel_addition(composition, panel)))
        except InputError as error:
            self.make_error_handler("Not added")(error)
            return
        self._store_setting("export", replace(self._load_last_request(), kind="figure", name=PANELS_FIGURE_NAME))
        self.window.show_status_message(
            f"Added as panel {PANEL_LETTERS[len(composition.panels)]}. Export shows the figure."
        )

    def _find_plot_card(self) -> PlotCard:
        """Return the plot with the focus, or else the overview's score plot."""
        card = self.activate_focused_card()
        return card if isinstance(card, PlotCard) else self.window.workspace.plot_cards[0]

    def _get_initial_figure_settings(self) -> FigureSettings:
        """Return the project's settings, or those of the last exported figure if the project has none yet."""
        settings = self.document.figures
        if settings == FigureSettings() and not self.document.composition.is_configured:
            settings = self._load_setting("figure", settings)
        formats = settings.formats or (next(iter(FIGURE_FORMATS)),)
        return structs.replace(settings, formats=formats, dpi=settings.dpi or Page.dpi)

    def _show_preview(self, dialog: ExportDialog, scene: Scene, request: ExportRequest) -> None:
        from pcadesk.export.dialog_export import build_preview

        self.jobs.submit_job(
            QueueName.PREVIEW,
            partial(build_preview, request, dialog.state, scene),
            lambda outcome: dialog.show_preview(*outcome),
            lambda error: dialog.show_error(str(error)),
        )
        if request.kind == "figure" and not (form := dialog.figure_form.page_form).font_names:
            self.jobs.submit_job(QueueName.PREVIEW, _list_fonts, form.set_font_names, lambda _: None, key=_FONTS_KEY)

    def _save_request(self, dialog: ExportDialog, scene: Scene, request: ExportRequest) -> None:
        if not (path := self._ask_output_path(dialog, request)):
            return
        request = request.with_format_from_suffix(path)
        if request.kind == "figure":
            dialog.figure_form.apply_changes(assign(FigureSettings, formats=(request.format,)))
        elif request.kind == "table":
            dialog.table_form.set_format(request.format)
        self._submit_export(request, dialog.state, scene, path)
        dialog.accept()
        self.window.activateWindow()  # two dialogs that close at once can leave no widget with the focus

    def _copy_request(self, dialog: ExportDialog, request: ExportRequest) -> None:
        self._clipboard.copy_export(request, dialog.state)
        dialog.accept()

    def _store_dialog(self, dialog: ExportDialog, initial_document: Document, is_exported: bool) -> None:
        """Store the current entry in the user's settings, and what shapes the figures in the document."""
        for key in (None, _FONTS_KEY):
            self.jobs.discard_job(QueueName.PREVIEW, key)
        request, document = dialog.request, dialog.state.document
        self._store_setting("export", replace(request, format=dialog.table_form.format_box.value, zoom=None))
        if is_figure_exported := is_exported and request.kind == "figure":
            self._store_setting("figure", structs.replace(document.figures, names=()))
        if is_figure_exported or document != initial_document:
            sections = assign(
                Document, figures=document.figures, display=document.display, composition=document.composition
            )
            self.session.apply_edit(Edit("Set up the figure", sections, assign(Composition, is_configured=True)))

    def _load_last_request(self) -> ExportRequest:
        """Its `format` is that of tables, whatever its `kind`."""
        from pcadesk.export.request import ExportRequest

        return self._load_setting("export", ExportRequest("table", "scores"))

    def _load_setting[T](self, key: str, default: T) -> T:
        try:
            return msgspec.json.decode(str(self.settings.value(key, "")), type=type(default))
        except msgspec.DecodeError:
            return default

    def _store_setting(self, key: str, value: object) -> None:
        self.settings.setValue(key, msgspec.json.encode(value).decode())

    def _ask_output_path(self, dialog: ExportDialog, request: ExportRequest) -> Path | None:
        name = "scores" if request.suffix == f".{request.name}" else request.name  # not survey-sav.sav
        analysis_name = "" if request.name == PANELS_FIGURE_NAME else self.document.analyses.shown_name
        stem = "-".join(filter(None, [Path(self.document.source.name).stem, re.sub(r"\W+", "_", analysis_name), name]))
        if request.suffix == ".csv":  # a CSV file cannot hold the settings, so its name does
            stem += f"-{self.document.settings.decomposition.scale}-{self.document.settings.decomposition.match}"
        if request.suffix:
            default_path = Path(self.last_directory, stem + request.suffix)
            return prompts.ask_save_path(dialog, "Export", default_path, request.suffixes)
        parent = prompts.ask_directory(dialog, "Choose where to make the folder", Path(self.last_directory))
        return parent and parent / make_unique_names([stem], [path.name for path in parent.iterdir()])[0]

    def _submit_export(self, request: ExportRequest, state: PipelineState, scene: Scene, path: Path) -> None:
        from pcadesk.export.dialog_export import run_export

        self.settings.setValue("folder", str(path.parent))
        protected_paths = list(filter(None, [self.session.project_path]))
        self.jobs.submit_job(
            QueueName.EXPORT,
            partial(run_export, request, state, scene, path, protected_paths),
            partial(self.report_success, f"Exported {path.name}"),
            self.make_error_handler("Not exported"),
            partial(self.window.show_status_message, "Export cancelled. Nothing was written."),
            key=next(number for number in count() if not self.jobs.has_job(QueueName.EXPORT, number)),
        )


def _list_fonts() -> list[str]:
    from pcadesk.export.figures.fonts import list_font_names  # imports matplotlib

    return list_font_names()


def _get_zoom(card: PlotCard) -> Zoom | None:
    spec, limits = card.canvas.spec, card.canvas.zoom
    return Zoom.from_spec(spec, limits) if spec and limits else None
