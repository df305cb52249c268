"""Detects that an input file has changed on disk, and reads it again on request."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer

from pcadesk.controller.base import Controller
from pcadesk.controller.jobs import QueueName
from pcadesk.controller.opening import OpenController
from pcadesk.controller.session import Failure, Session
from pcadesk.core.messages import InputError
from pcadesk.io.source import Source
from pcadesk.model.analysis_states import compute_analyses
from pcadesk.model.document import Document
from pcadesk.model.recompute import describe_row_changes
from pcadesk.model.results.columns import ColumnListings, build_column_listings
from pcadesk.model.sources import describe_change, find_changed_sources
from pcadesk.model.state import PipelineState
from pcadesk.view.dialogs import prompts
from pcadesk.view.window import MainWindow

POLL_INTERVAL_MS = 2000


class ReloadController(Controller):
    def __init__(self, session: Session, window: MainWindow, opening: OpenController) -> None:
        super().__init__(session, window)
        self._opening = opening
        self._poll_timer = QTimer(window, interval=POLL_INTERVAL_MS)
        self._poll_timer.timeout.connect(self._poll_sources)
        session.opened.connect(self._start_polling)
        session.closed.connect(self._poll_timer.stop)
        session.source_changed.connect(self._on_source_changed)

    def _start_polling(self, *_: object) -> None:
        self.jobs.discard_job(QueueName.RELOAD)
        self._reset_banner()
        self._poll_timer.start()

    def _reset_banner(self) -> None:
        self.session.dismissed_stamps = []
        self.jobs.discard_job(QueueName.POLL)
        self.window.source_banner.hide()

    def _poll_sources(self) -> None:
        """Check the files on a worker, since a network drive can be slow and a comparison reads the file."""
        if not (state := self.session.readable_state) or self.jobs.is_busy(QueueName.POLL, QueueName.RELOAD):
            return

        def find_changes() -> tuple[list[Source], list[tuple[int, ...]]]:
            sources = find_changed_sources(state)
            return sources, [source.get_file_stamp() for source in sources]

        self.jobs.submit_job(
            QueueName.POLL,
            find_changes,
            lambda changes: self._update_banner(*changes),
            lambda _: None,
            is_background=True,
        )

    def _update_banner(self, sources: list[Source], stamps: list[tuple[int, ...]]) -> None:
        def on_dismiss() -> None:
            self.session.dismissed_stamps = stamps
            self.window.source_banner.hide()

        if sources and stamps != self.session.dismissed_stamps:
            self.window.source_banner.show_message(describe_change(sources), self.reload_files, on_dismiss)
        else:
            self.window.source_banner.hide()

    def show_import_options(self, line_number: int | None = None) -> None:
        """Show the Import options dialog. It previews the file on disk, so a changed file must be reloaded first."""
        state, show_dialog = self.session.readable_state, partial(self._opening.edit_import_options, line_number)
        assert state

        def on_result(changed_sources: list[Source]) -> None:
            if state.document.source in changed_sources:
                self._confirm_reload([state.document.source], partial(self.reload_files, on_reloaded=show_dialog))
            else:
                show_dialog()

        task = partial(find_changed_sources, state)
        self.jobs.submit_job(QueueName.PREVIEW, task, on_result, self.make_error_handler("Import options"))

    def _on_source_changed(self, sources: list[Source], edited_document: Document | None) -> None:
        self._confirm_reload(sources, partial(self.reload_files, edited_document))

    def _confirm_reload(self, sources: list[Source], on_confirm: Callable[[], object]) -> None:
        text = (
            f"{describe_change(sources)} Import options apply only to the file as it is now.\n\n"
            "With the new data your settings stay, and exclusions and groups follow their samples."
        )
        answers = [("Use the new data", on_confirm), ("Keep the stored data", None)]
        prompts.show_message_box(self.window, "Changed on disk", text, answers)

    def reload_files(
        self, edited_document: Document | None = None, on_reloaded: Callable[[], object] | None = None
    ) -> None:
        """Read the files again for `edited_document`, or for the open one. A failure leaves the analysis unchanged."""
        session, document = self.session, edited_document or self.document
        previous, revision = session.readable_state, session.revision
        assert previous
        has_analysis = not previous.error

        def compute_state() -> tuple[PipelineState, ColumnListings]:
            state = compute_analyses(document, previous, reload=True)
            if state.error and (has_analysis or not state.table):
                raise state.error
            return state, build_column_listings(state)

        def on_result(outcome: tuple[PipelineState, ColumnListings]) -> None:
            if not session.is_current or session.revision != revision or session.readable_state is not previous:
                self.reload_files(on_reloaded=on_reloaded)  # the settings changed while the job ran
                return
            state, column_listings = outcome
            session.replace_data(state, column_listings)
            self._reset_banner()
            self.report_success("Reloaded", describe_row_changes(previous, state, reload=True))
            if on_reloaded:
                on_reloaded()

        def on_error(error: InputError) -> None:
            remedies = [
                (edit.label, partial(self.reload_files, document.apply(*edit.changes), on_reloaded))
                for edit in error.edits
            ]
            session.set_failure(Failure("The data were not reloaded.", error, remedies))

        self.jobs.submit_job(QueueName.RELOAD, compute_state, on_result, on_error)
