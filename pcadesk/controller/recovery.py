"""Autosaves unsaved work, and offers it after a crash or a kill."""

import secrets
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QStandardPaths, QTimer

from pcadesk.controller.base import Controller
from pcadesk.controller.jobs import QueueName
from pcadesk.controller.opening import OpenController
from pcadesk.controller.session import Session
from pcadesk.core.messages import InputError
from pcadesk.export.project_file import ProjectFile
from pcadesk.model.state import PipelineState
from pcadesk.model.workspace import WorkspaceState
from pcadesk.persistence.project import PROJECT_SUFFIX
from pcadesk.view.window import MainWindow

AUTOSAVE_DELAY_MS = 1500
MAX_AUTOSAVED_CELLS = 2_000_000  # a larger table is referenced instead of embedded, so that each autosave is quick


def get_data_directory() -> Path:
    return Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation), "pcadesk")


class RecoveryController(Controller):
    """Keeps a session's recovery copy in a locked directory. A copy whose process has died is an orphan."""

    def __init__(self, session: Session, window: MainWindow, opening: OpenController) -> None:
        super().__init__(session, window)
        self._opening, self._root_directory = opening, get_data_directory() / "recovery"
        self.directory = self._root_directory / secrets.token_hex(6)
        self._lock = _create_lock(self.directory)
        self.orphan_path: Path | None = None
        self._is_orphan_open = False  # it is deleted once this session's own copy is up to date
        autosave_timer = QTimer(window, singleShot=True, interval=AUTOSAVE_DELAY_MS)
        autosave_timer.timeout.connect(self.update_copy)
        session.state_changed.connect(autosave_timer.start)
        session.closed.connect(autosave_timer.stop)
        self._offer_orphan()

    def _offer_orphan(self) -> None:
        copies = get_data_directory().rglob(f"recovery/*/*{PROJECT_SUFFIX}")  # earlier releases used a subdirectory
        paths = (path for path in copies if path.parent != self.directory)
        self.orphan_path = next((path for path in paths if _create_lock(path.parent).tryLock(0)), None)
        if self.orphan_path:
            text = f"PCA Desk stopped before your work on “{self.orphan_path.stem}” was saved."
            self.window.recovery_banner.show_message(text, self._recover_orphan, self._discard_orphan)
        else:
            self.window.recovery_banner.hide()

    def update_copy(self) -> None:
        """Write the recovery copy in the background, or delete it if the session has no unsaved work."""
        session = self.session
        if not session.is_modified:
            task = partial(_delete_directory, self.directory)
            self.jobs.submit_job(QueueName.AUTOSAVE, task, self._on_copy_updated, _discard_value, is_background=True)
        elif session.state and session.state.table and (path := self._lock_copy_path()):
            self.jobs.submit_job(
                QueueName.AUTOSAVE,
                partial(_replace_copy, session.state, self.window.workspace.get_state(), path),
                self._on_copy_updated,
                lambda error: self.window.show_status_message(f"No recovery copy. {error}"),
                is_background=True,
            )

    def _on_copy_updated(self, _: object) -> None:
        if self._is_orphan_open:
            self._discard_orphan()

    def _lock_copy_path(self) -> Path | None:
        """Lock `directory` and return the path of the recovery copy in it, or None if locking fails."""
        with suppress(OSError):
            self._root_directory.mkdir(parents=True, exist_ok=True)
        if self._lock.isLocked() or self._lock.tryLock(0):
            return self.directory / (Path(self.document.source.name).stem[:80] + PROJECT_SUFFIX)
        return None

    def _recover_orphan(self) -> None:
        def on_opened() -> None:
            self.session.mark_unsaved()
            self._is_orphan_open = True
            self.update_copy()

        if self.orphan_path:
            self._opening.open_recovery_copy(self.orphan_path, on_opened)

    def _discard_orphan(self) -> None:
        self._is_orphan_open = False
        if self.orphan_path:
            _delete_directory(self.orphan_path.parent)
        self._offer_orphan()

    def write_final_copy(self) -> None:
        """Write the recovery copy on the calling thread. The session must be closed first."""
        if self.session.is_modified and (path := self._lock_copy_path()):
            with suppress(InputError):
                _replace_copy(self.session.bind_table_reader()(), self.window.workspace.get_state(), path)

    def close(self) -> None:
        """Delete the recovery copy. The session must be closed first."""
        _delete_directory(self.directory)
        self._lock.unlock()


def _create_lock(directory: Path) -> QLockFile:
    lock = QLockFile(f"{directory}.lock")
    lock.setStaleLockTime(0)  # the lock is stale only when its process has died
    return lock


def _replace_copy(state: PipelineState, workspace_state: WorkspaceState, path: Path) -> None:
    """Write the project to `path`, and delete the other files in its directory."""
    ProjectFile(path).write(state, workspace_state, MAX_AUTOSAVED_CELLS)
    for other_path in set(path.parent.iterdir()) - {path}:
        other_path.unlink()


def _delete_directory(directory: Path) -> None:
    shutil.rmtree(directory, ignore_errors=True)


def _discard_value(_: object) -> None:
    pass
