"""Opens the file named on the command line while the window is still starting."""

import threading
from concurrent.futures import CancelledError, Future, wait

from pcadesk.core.parallel import lower_thread_priority, report_progress, use_progress_callback
from pcadesk.io.source import Source
from pcadesk.model.document import Document
from pcadesk.persistence.opening import OpenedAnalysis, open_with_default_display

_POLL_INTERVAL_SECONDS = 0.05


class FilePreloader:
    """Opens `source` on a background thread while Qt is being imported."""

    def __init__(self, source: Source) -> None:
        self.document = Document(source)
        self._future: Future[OpenedAnalysis] = Future()
        self._progress: tuple[str, float | None] = "Opening", None
        self._is_cancelled = False
        threading.Thread(target=self._open_source, name="file preloader").start()

    def wait_for_result(self) -> OpenedAnalysis:
        """Wait for the thread, and forward its progress to the calling job. Cancelling the job cancels the thread."""
        try:
            while not wait([self._future], _POLL_INTERVAL_SECONDS).done:
                report_progress(*self._progress)
            return self._future.result()
        finally:
            self._is_cancelled = True

    def _open_source(self) -> None:
        lower_thread_priority()
        try:
            with use_progress_callback(self._record_progress):
                self._future.set_result(open_with_default_display(self.document))
        except Exception as error:
            self._future.set_exception(error)

    def _record_progress(self, message: str, fraction: float | None) -> None:
        if self._is_cancelled:
            raise CancelledError
        self._progress = message, fraction
