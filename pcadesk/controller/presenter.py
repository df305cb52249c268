"""Updates the window from the session, and computes the content of the visible cards."""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QTimer

from pcadesk.controller.jobs import QueueName
from pcadesk.controller.session import Session
from pcadesk.core.messages import InputError
from pcadesk.model.analysis_edits import has_other_table
from pcadesk.model.document import Document
from pcadesk.model.results.summary import format_named_status_line
from pcadesk.model.workspace import WorkspaceState
from pcadesk.view.cards.card import Card, ViewState
from pcadesk.view.intents import Tool
from pcadesk.view.window import MainWindow


class Presenter(QObject):
    def __init__(self, session: Session, window: MainWindow) -> None:
        super().__init__()
        self.session, self.window, self.jobs = session, window, session.jobs
        self.tool: Tool = "pan"
        self._displayed_document: Document | None = None
        self._refresh_timer = QTimer(self, singleShot=True, interval=0)  # merges the requests of one event
        self._refresh_timer.timeout.connect(self.refresh_cards)
        window.intents.refresh_requested.connect(self._refresh_timer.start)
        session.opened.connect(self._on_opened)
        session.document_changed.connect(self._on_document_changed)
        session.state_changed.connect(self._on_state_changed)
        session.failure_changed.connect(self._on_failure_changed)
        session.selection.changed.connect(self.refresh_cards)
        session.undo_stack.indexChanged.connect(window.message_label.clear)  # the message may describe an undone edit
        self.jobs.progress_changed.connect(window.show_progress)

    @property
    def is_idle(self) -> bool:
        is_building = self.session.state is not None and self.window.workspace.is_building
        return not (is_building or self._refresh_timer.isActive()) and self.jobs.is_idle

    def _on_opened(self, workspace_state: WorkspaceState) -> None:
        workspace, self._displayed_document = self.window.workspace, None
        for card in workspace.cards.values():
            self._clear_card(card)
        workspace.restore_state(workspace_state)
        if self.session.project_file and self.session.state:  # the user has seen these decisions before saving
            workspace.decision_bar.dismiss_diagnostics(self.session.state.diagnostics)
        self.window.pages.setCurrentWidget(workspace)
        if workspace.tabs.currentIndex() == 0:
            workspace.plot_cards[0].canvas.setFocus()
        else:
            workspace.tabs.setFocus()

    def _on_document_changed(self) -> None:
        session, workspace = self.session, self.window.workspace
        assert session.document
        workspace.sidebar.show_document(session.document)
        self.update_title()
        workspace.failure_bar.setEnabled(session.failure is not None)  # it stays until the next result, not to flicker
        if not session.is_current:
            for card in workspace.cards.values():
                if card.isVisible():
                    card.mark_stale()

    def update_title(self) -> None:
        session = self.session
        if session.document:
            name = session.project_path.name if session.project_path else session.document.source.name
            self.window.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] – PCA Desk")
            self.window.setWindowModified(session.is_modified)

    def _on_state_changed(self) -> None:
        state, workspace = self.session.state, self.window.workspace
        assert state
        self.refresh_cards()
        self._on_failure_changed()
        workspace.diagnostics_card.set_diagnostics(state.diagnostics, state.error)
        workspace.decision_bar.set_diagnostics(state.diagnostics)
        workspace.suggestion_bar.set_diagnostics(state.diagnostics)
        self.window.summary_label.setText(
            format_named_status_line(state)
            if state.analysis and not state.error
            else state.document.analyses.shown_name
        )
        previous, self._displayed_document = self._displayed_document, state.document
        if previous and state.inactive_states and has_other_table(state.document, previous):
            self.window.show_status_message("The table has changed for every analysis")

    def _on_failure_changed(self) -> None:
        """Update the failure bar, and the sidebar, whose ticks may be a draft."""
        session, workspace = self.session, self.window.workspace
        assert session.state
        workspace.sidebar.show_state(session.state, session.draft[1] if session.draft else session.column_listing)
        if failure := session.failure:
            on_dismiss = partial(session.set_failure, None)
            workspace.failure_bar.show_failure(failure.title, str(failure.error), failure.remedies, on_dismiss)
            self.window.message_label.clear()  # it may report the edit as done
        else:
            workspace.failure_bar.hide()

    def refresh_cards(self) -> None:
        """Recompute each visible card whose dependencies changed, largest first. Hidden stale cards are cleared."""
        session = self.session
        if not session.state or not session.is_current:
            return
        workspace, view_state = (
            self.window.workspace,
            ViewState(session.state, session.selection.rows, session.selection.projected_rows),
        )
        workspace.update_panels(view_state)
        for plot_card in workspace.plot_cards:
            plot_card.canvas.tool = self.tool
        for card in sorted(workspace.cards.values(), key=lambda card: -card.width() * card.height()):
            if card.isVisible():
                card.update_controls(view_state)
            dependencies = card.get_dependencies(view_state)
            if card.dependencies is not None and all(
                map(_is_same_dependency, dependencies, card.dependencies, strict=True)
            ):
                if not self.jobs.has_job(QueueName.CARD, card.name):
                    card.mark_current()
            elif card.isVisible():
                card.dependencies = dependencies
                card.mark_stale()
                self.jobs.submit_job(
                    QueueName.CARD,
                    card.create_task(view_state),
                    partial(self._on_card_computed, card),
                    partial(self._on_card_error, card, session.state.error),
                    partial(self._on_card_cancelled, card),
                    key=card.name,
                )
            elif card.dependencies is not None:
                self._clear_card(card)

    def _on_card_computed(self, card: Card, content: Any) -> None:
        card.set_content(content)
        if not self.session.is_current:
            card.mark_stale()

    def _on_card_error(self, card: Card, analysis_error: InputError | None, error: InputError) -> None:
        """Show `error` on `card`. An error of the whole analysis is shown once, on the largest card."""
        if error is analysis_error and card is not self.window.workspace.find_largest_card():
            card.show_message("")
        else:
            card.show_error(error)

    def _on_card_cancelled(self, card: Card) -> None:
        def retry_card() -> None:
            card.dependencies = None
            self.refresh_cards()

        card.show_message("This was stopped.", [("Try again", retry_card)])

    def _clear_card(self, card: Card) -> None:
        self.jobs.discard_job(QueueName.CARD, card.name)
        card.clear_content()

    def set_tool(self, tool: Tool) -> None:
        self.tool = tool
        self.refresh_cards()

    def rebuild_cards(self) -> None:
        """Discard and recompute the content of every card, as a change of theme requires."""
        if self.session.state:
            for card in self.window.workspace.cards.values():
                self._clear_card(card)
            self.refresh_cards()


def _is_same_dependency(new: Any, old: Any) -> bool:
    """Compare arrays by identity, and other values by equality."""
    return new is old or (not isinstance(new, np.ndarray) and not isinstance(old, np.ndarray) and new == old)
