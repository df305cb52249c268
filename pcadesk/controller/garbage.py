"""Collects garbage on the GUI thread, since an automatic collection could finalise a QObject on a worker."""

import gc

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication

_INTERVAL_MS = 200  # short, so that each collection examines few objects
_MIN_ALLOCATION_COUNT = 2000
# A full collection stalls the window, so it is due after fewer young ones while another application is active.
_YOUNG_COUNT_WHILE_ACTIVE, _YOUNG_COUNT_WHILE_INACTIVE = 600, 20


class GarbageCollector(QObject):
    def __init__(self, app: QGuiApplication) -> None:
        super().__init__(app)
        self._young_count = 0  # of collections since the last full one
        gc.disable()
        timer = QTimer(self, interval=_INTERVAL_MS)
        timer.timeout.connect(self.collect_garbage)
        timer.start()

    def collect_garbage(self) -> None:
        is_active = QGuiApplication.applicationState() == Qt.ApplicationState.ApplicationActive
        if self._young_count >= (_YOUNG_COUNT_WHILE_ACTIVE if is_active else _YOUNG_COUNT_WHILE_INACTIVE):
            self._young_count = 0
            gc.collect()
        elif gc.get_count()[0] >= _MIN_ALLOCATION_COUNT:
            self._young_count += 1
            gc.collect(1)  # the survivors join the oldest generation, so each is examined once
