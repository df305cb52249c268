"""macOS passes the files that are opened from the Finder as one event each, not as command-line arguments."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QFileOpenEvent

from pcadesk.io.directory import get_natural_key

_BATCH_TIMEOUT_MS = 100


class FileOpenEventFilter(QObject):
    """Calls `open_paths` once with the files whose events arrive together, so that they are the parts of one table."""

    def __init__(self, parent: QObject, open_paths: Callable[[list[str]], None]) -> None:
        super().__init__(parent)
        self._open_paths, self._pending_paths = open_paths, list[str]()
        self._timer = QTimer(self, singleShot=True, interval=_BATCH_TIMEOUT_MS)
        self._timer.timeout.connect(self._open_pending_paths)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self._pending_paths.append(event.file())
            self._timer.start()
        return isinstance(event, QFileOpenEvent)

    def _open_pending_paths(self) -> None:
        paths, self._pending_paths = self._pending_paths, []
        self._open_paths(sorted(paths, key=get_natural_key))
