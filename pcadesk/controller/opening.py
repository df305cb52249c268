"""Commands that open tables and projects, and the Import options dialog."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication, QMenu

from pcadesk.controller.base import Controller
from pcadesk.controller.jobs import QueueName
from pcadesk.controller.saving import SaveController
from pcadesk.controller.session import Session
from pcadesk.controller.styling import apply_default_style
from pcadesk.core.edits import Edit, assign
from pcadesk.core.messages import AmbiguousInputError, InputError
from pcadesk.export.project_file import ProjectFile
from pcadesk.io.directory import get_natural_key, list_data_files
from pcadesk.io.preview import Preview, build_import_preview
from pcadesk.io.source import Source
from pcadesk.model.answer_orders import get_proposed_order
from pcadesk.model.document import Document
from pcadesk.model.examples import EXAMPLES
from pcadesk.model.results.columns import ColumnListings, build_column_listings
from pcadesk.persistence.opening import OpenedAnalysis, open_with_default_display
from pcadesk.persistence.project import is_project
from pcadesk.view.dialogs import prompts
from pcadesk.view.widgets import escape_mnemonics
from pcadesk.view.window import MainWindow

MAX_RECENT_FILES = 10


class OpenController(Controller):
    def __init__(self, session: Session, window: MainWindow, saving: SaveController) -> None:
        super().__init__(session, window)
        self._saving = saving
        self.recent_menu, self.example_menu = QMenu("Open &recent", window), QMenu("Open an e&xample", window)
        for example in EXAMPLES:
            self.example_menu.addAction(example.title, partial(self.open_source, example.source))
        self._show_recent_files(self._load_recent_files())

    def _load_recent_files(self) -> list[str]:
        return self.settings.value("recent", [], list)  # type: ignore[return-value]

    def add_recent_file(self, path: Path) -> None:
        paths = list(dict.fromkeys([str(path), *self._load_recent_files()]))[:MAX_RECENT_FILES]
        self.settings.setValue("recent", paths)
        self.settings.setValue("folder", str(path.parent))
        self._show_recent_files(paths)

    def _remember_source(self, source: Source) -> None:
        """A recent entry is one path. Several files are listed as their directory, if they are all of its files."""
        directory = Path(source.path).parent
        if not source.extra_paths:
            self.add_recent_file(Path(source.path))
        elif set(source.paths) == set(list_data_files(directory)):
            self.add_recent_file(directory)
        else:
            self.settings.setValue("folder", str(directory))

    def _show_recent_files(self, paths: list[str]) -> None:
        self.recent_menu.clear()
        for path in paths:
            self.recent_menu.addAction(escape_mnemonics(path), partial(self.open_path, path))
        self.recent_menu.setEnabled(bool(paths))
        self.window.welcome_page.show_recent_files(paths)

    def open_file(self) -> None:
        if paths := prompts.ask_open_paths(self.window, "Open a table, spectra or a project", self.last_directory):
            self.open_paths(sorted(paths, key=get_natural_key))

    def open_directory(self) -> None:
        if path := prompts.ask_directory(self.window, "Open a folder of spectra or tables", Path(self.last_directory)):
            self.open_path(str(path))

    def open_path(self, path: str) -> None:
        self.open_paths([path])

    def open_paths(self, paths: list[str]) -> None:
        """Open `paths` as spectra, or as the parts of one table. A directory stands for its files."""
        self.open_source(Source.from_paths([Path(path).absolute() for path in paths]))

    def paste_table(self) -> None:
        mime_data = QApplication.clipboard().mimeData()
        if paths := [url.toLocalFile() for url in mime_data.urls() if url.isLocalFile()] if mime_data else []:
            self.open_paths(paths)
        elif "\n" in (text := QApplication.clipboard().text()).strip():
            self.open_source(Source("Pasted table", pasted_text=text))
        else:
            message = "The clipboard holds no table. Copy some rows of cells first."
            prompts.show_message_box(self.window, "Nothing to paste", message)

    def open_source(self, source: Source) -> None:
        self._saving.confirm_discard(partial(self.load_document, Document(source)))

    def open_recovery_copy(self, path: Path, on_opened: Callable[[], object]) -> None:
        self._saving.confirm_discard(partial(self.load_document, Document(Source(str(path))), on_opened=on_opened))

    def load_document(
        self,
        document: Document,
        get_preloaded: Callable[[], OpenedAnalysis] | None = None,
        on_opened: Callable[[], object] | None = None,
    ) -> None:
        """Compute `document` on a worker. It replaces the open analysis only if that succeeds.

        `get_preloaded` waits for a computation that has already started. If `on_opened` is given, it is called instead
        of adding the file to the recent files.
        """
        source, revision = document.source, self.session.revision
        project_file = ProjectFile(Path(source.path), source.get_file_stamp()) if is_project(source) else None

        def compute_state() -> tuple[OpenedAnalysis, ColumnListings]:
            state, workspace_state = get_preloaded() if get_preloaded else open_with_default_display(document)
            if state.error and not state.table:
                raise state.error
            return (state, workspace_state), build_column_listings(state)

        def on_result(outcome: tuple[OpenedAnalysis, ColumnListings]) -> None:
            if (error := outcome[0][0].error) and not project_file:
                self._show_open_error(document, error, partial(confirm_state, outcome))
            else:
                confirm_state(outcome)

        def confirm_state(outcome: tuple[OpenedAnalysis, ColumnListings]) -> None:
            if self.session.revision == revision:
                show_state(outcome)
            else:  # the open analysis was edited while the job ran
                self._saving.confirm_discard(partial(show_state, outcome))

        def show_state(outcome: tuple[OpenedAnalysis, ColumnListings]) -> None:
            (state, workspace_state), column_listings = outcome
            state = state if project_file else apply_default_style(state)
            self.session.open_state(state, column_listings, workspace_state, project_file)
            if on_opened:
                on_opened()
            elif source.pasted_text is None and all(source != example.source for example in EXAMPLES):
                self._remember_source(source)

        self.window.schedule_workspace_build()
        self.jobs.submit_job(QueueName.OPEN, compute_state, on_result, partial(self._show_open_error, document))

    def _show_open_error(
        self, document: Document, error: InputError, show_table: Callable[[], object] | None = None
    ) -> None:
        """Show `error` with its edits. `show_table` opens a table that was read but cannot be analysed as it is."""
        show_dialog = partial(self._show_import_dialog, document, "Open", self.load_document, error)
        if is_project(document.source) or not all(path.is_file() for path in document.source.files):
            prompts.show_message_box(self.window, "Cannot open it", str(error))
        elif isinstance(error, AmbiguousInputError):
            show_dialog()
        elif show_table and any(map(get_proposed_order, error.edits)):
            show_table()  # there the edit opens the dialog, in which the user checks the order
        else:
            answers: list[tuple[str, Callable[[], object] | None]] = [
                (edit.label, partial(self.load_document, document.apply(*edit.changes))) for edit in error.edits
            ]
            answers += [("Import options…", show_dialog), *[("Show the table", show_table)] * bool(show_table)]
            prompts.show_message_box(self.window, "Cannot open it", str(error), [*answers, ("Close", None)])

    def edit_import_options(self, line_number: int | None) -> None:
        """Show the Import options dialog for the open document, with `line_number` selected."""

        def apply_draft(draft: Document) -> None:
            change = assign(Document, read_options=draft.read_options, role_overrides=draft.role_overrides)
            self.session.apply_edit(Edit("Change the import options", change))

        self._show_import_dialog(self.document, "Apply", apply_draft, line_number=line_number)

    def _show_import_dialog(
        self,
        document: Document,
        accept_text: str,
        on_accept: Callable[[Document], object],
        error: InputError | None = None,
        line_number: int | None = None,
    ) -> None:
        from pcadesk.view.dialogs.import_options import ImportDialog

        dialog = ImportDialog(self.window, document, accept_text, line_number)

        def show_preview(draft: Document, preview: Preview) -> None:
            # The ambiguous cell may lie beyond the previewed lines.
            if draft == document and isinstance(error, AmbiguousInputError):
                preview.error = error
            dialog.show_preview(preview)

        def request_preview(draft: Document) -> None:
            task = partial(build_import_preview, draft.source, draft.read_options, draft.role_overrides)
            self.jobs.submit_job(QueueName.PREVIEW, task, partial(show_preview, draft), dialog.show_error)

        dialog.draft_changed.connect(request_preview)
        dialog.finished.connect(lambda: self.jobs.discard_job(QueueName.PREVIEW))
        dialog.accepted.connect(lambda: on_accept(dialog.document))
        request_preview(document)
        dialog.open()
