"""Connects a session, the main window and the controllers, and shuts them down."""

import signal
import sys
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, QTimer
from PySide6.QtWidgets import QApplication

from pcadesk.controller import menus
from pcadesk.controller.actions import ActionManager
from pcadesk.controller.analyses import AnalysisController
from pcadesk.controller.base import Controller
from pcadesk.controller.clipboard import ClipboardController
from pcadesk.controller.editing import EditController
from pcadesk.controller.exporting import ExportController
from pcadesk.controller.file_open_events import FileOpenEventFilter
from pcadesk.controller.jobs import QueueName
from pcadesk.controller.opening import OpenController
from pcadesk.controller.presenter import Presenter
from pcadesk.controller.recovery import RecoveryController
from pcadesk.controller.reloading import ReloadController
from pcadesk.controller.saving import SaveController
from pcadesk.controller.session import Session
from pcadesk.controller.steps import StepController
from pcadesk.controller.styling import StyleController
from pcadesk.controller.viewing import ViewController
from pcadesk.view.dialogs import prompts
from pcadesk.view.intents import Intents
from pcadesk.view.theme import apply_theme
from pcadesk.view.window import MainWindow


class ApplicationController(Controller):
    def __init__(self, app: QApplication) -> None:
        apply_theme(app, str(QSettings().value("theme", "system")))
        super().__init__(session := Session(), window := MainWindow(Intents()))
        self.app, self._is_close_confirmed = app, False
        self.presenter = Presenter(session, window)
        self.viewing = ViewController(app, self.presenter)
        self.saving = SaveController(session, window, self._on_project_saved)
        self.opening = OpenController(session, window, self.saving)
        self.reloading = ReloadController(session, window, self.opening)
        self.recovery = RecoveryController(session, window, self.opening)
        self.editing = EditController(session, window, self.reloading)
        self.steps = StepController(session, window)
        self.analyses = AnalysisController(session, window)
        self.styling = StyleController(session, window)
        self.clipboard = ClipboardController(session, window)
        self.exporting = ExportController(session, window, self.clipboard)
        self._connect_intents(window.intents)
        self._step_actions = menus.define_step_actions(self.steps)
        self._step_menu = menus.define_step_menu(self._step_actions, self.steps)
        menu_entries = {
            "&File": menus.define_file_menu(self.opening, self.reloading, self.saving, self.exporting),
            "&Edit": menus.define_edit_menu(self.editing, self.clipboard, self.opening),
            "&Table": menus.define_table_menu(self._step_actions, self.steps, self.editing),
            "&Analysis": menus.define_analysis_menu(
                self._step_menu, self.analyses.define_actions(), self.editing, self.viewing
            ),
            "&View": menus.define_view_menu(self.viewing),
            "&Help": menus.define_help_menu(self.viewing),
        }
        self.actions = ActionManager(session, window, menu_entries)

        session.opened.connect(self._populate_add_menus)
        if sys.platform == "darwin":
            app.installEventFilter(FileOpenEventFilter(window, self.opening.open_paths))
        window.request_close = self._request_close
        if isinstance(geometry := self.settings.value("geometry"), QByteArray):
            window.restoreGeometry(geometry)

    def _connect_intents(self, intents: Intents) -> None:
        intents.edit_requested.connect(self.editing.request_edit)
        intents.selection_requested.connect(self.session.selection.select_rows)
        intents.projected_selection_requested.connect(self.session.selection.select_projected_rows)
        intents.opening = self.opening
        intents.reloading = self.reloading
        intents.editing = self.editing
        intents.steps = self.steps
        intents.styling = self.styling
        intents.analyses = self.analyses
        intents.clipboard = self.clipboard
        intents.exporting = self.exporting
        intents.viewing = self.viewing

    def _populate_add_menus(self) -> None:
        sidebar, actions = self.window.workspace.sidebar, self._step_actions
        if sidebar.step_menu.isEmpty():
            self.actions.populate_menu(sidebar.step_menu, self._step_menu)
            self.actions.populate_menu(sidebar.annotation_menu, [actions["annotations"], actions["split-labels"]])

    def _on_project_saved(self, path: Path) -> None:
        self.opening.add_recent_file(path)
        self.presenter.update_title()
        self.recovery.update_copy()

    def _request_close(self) -> bool:
        """Shut down and return True, unless a running write or unsaved work needs the user's confirmation first."""
        is_writing = self.jobs.is_busy(QueueName.EXPORT, QueueName.SAVE)
        if self._is_close_confirmed or not (is_writing or self.session.is_modified):
            self.close()
            return True
        confirm = partial(self.saving.confirm_discard, self._on_close_confirmed)
        if is_writing:
            answers = [("Stop it and quit", confirm), ("Keep working", None)]
            prompts.show_message_box(self.window, "Still writing", "A file is still being written.", answers)
        else:
            confirm()
        return False

    def _on_close_confirmed(self) -> None:
        self._is_close_confirmed = True
        QTimer.singleShot(0, self.window, self.window.close)

    def close(self) -> None:
        self.settings.setValue("geometry", self.window.saveGeometry())
        self.window.hide()
        self.session.close()
        self.recovery.close()

    def terminate_application(self) -> None:
        """Exit without prompting: remove partly written files, and write unsaved work to the recovery copy."""
        self.session.close()
        self.recovery.write_final_copy()
        self.app.exit(128 + signal.SIGTERM)
