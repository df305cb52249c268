"""Runs jobs on worker threads. A superseded job stops at its next progress report, and its result is discarded."""

import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from pcadesk.core.messages import InputError
from pcadesk.core.parallel import lower_thread_priority, use_progress_callback

PROGRESS_DELAY_SECONDS = 0.25  # a job that finishes sooner shows no progress bar


class QueueName(StrEnum):
    ANALYSIS = auto()
    AUTOSAVE = auto()
    CARD = auto()  # keyed by the card's name
    COPY = auto()
    EXCLUSION = auto()
    EXPORT = auto()  # keyed by a number that no running export has
    FIND = auto()
    OPEN = auto()
    POLL = auto()
    PREVIEW = auto()
    RELOAD = auto()
    SAVE = auto()  # keyed by the project's path


_QueueId = tuple[QueueName, Hashable]


@dataclass(eq=False)
class _Job:
    queue_id: _QueueId
    on_result: Callable[[Any], object]
    on_error: Callable[[InputError], object]
    on_cancel: Callable[[], object]
    is_background: bool
    start_time: float = field(default_factory=time.monotonic)
    progress: tuple[str, float | None] = ("Working", None)
    is_stopped: bool = False

    def report_progress(self, message: str, fraction: float | None) -> None:
        if self.is_stopped:
            raise CancelledError
        self.progress = message, fraction


class JobRunner(QObject):
    """A queue is identified by its name and an optional key. Each queue has one thread and one current job."""

    progress_changed = Signal(object, object)  # a message or None when idle, and the completed fraction or None
    _callback_posted = Signal(object, object, bool)  # a job, a callback for the GUI thread, and whether it is the last

    def __init__(self) -> None:
        super().__init__()
        self._executors: dict[_QueueId, ThreadPoolExecutor] = {}
        self._current_jobs: dict[_QueueId, _Job] = {}
        self._pending_callbacks: deque[tuple[_Job, Callable[[], object], bool]] = deque()
        # The delay after each callback lets the event loop paint, and handle input, before the next one.
        self._dispatch_timer = QTimer(self, singleShot=True, interval=1, timerType=Qt.TimerType.PreciseTimer)
        self._dispatch_timer.timeout.connect(self._dispatch_callback)
        self._callback_posted.connect(self._schedule_callback, Qt.ConnectionType.QueuedConnection)
        self._progress_timer = QTimer(self, interval=80)
        self._progress_timer.timeout.connect(self._emit_progress)

    def submit_job(
        self,
        queue_name: QueueName,
        task: Callable[[], Any],
        on_result: Callable[[Any], object],
        on_error: Callable[[InputError], object],
        on_cancel: Callable[[], object] = lambda: None,
        *,
        key: Hashable = None,
        is_background: bool = False,
    ) -> None:
        """Run `task` on a worker thread, superseding the queue's current job. The callbacks run on the GUI thread.

        If `task` returns an iterator, `on_result` is called with each of its values. A background job shows no
        progress, and the user cannot cancel it.
        """
        self.discard_job(queue_name, key)
        queue_id = queue_name, key
        self._current_jobs[queue_id] = job = _Job(queue_id, on_result, on_error, on_cancel, is_background)
        if queue_id not in self._executors:
            self._executors[queue_id] = ThreadPoolExecutor(1, queue_name, lower_thread_priority)
        self._executors[queue_id].submit(self._run_job, job, task)
        if not self._progress_timer.isActive():
            self._progress_timer.start()

    def _run_job(self, job: _Job, task: Callable[[], Any]) -> None:
        last_callback: Callable[[], object] = lambda: None  # noqa: E731
        try:
            with use_progress_callback(job.report_progress):
                job.report_progress(*job.progress)
                if isinstance(result := task(), Iterator):
                    for value in result:
                        self._callback_posted.emit(job, partial(job.on_result, value), False)
                else:
                    last_callback = partial(job.on_result, result)
        except CancelledError:
            pass
        except InputError as error:
            last_callback = partial(job.on_error, error.with_traceback(None))
        except MemoryError:
            message = "There is not enough memory for this. Close other programs, or use fewer columns."
            last_callback = partial(job.on_error, InputError(message))
        except Exception as error:
            last_callback = partial(_raise_unexpected_error, job, error)
        self._callback_posted.emit(job, last_callback, True)

    def _schedule_callback(self, job: _Job, callback: Callable[[], object], is_last: bool) -> None:
        self._pending_callbacks.append((job, callback, is_last))
        if not self._dispatch_timer.isActive():
            self._dispatch_timer.start()

    def _dispatch_callback(self) -> None:
        if not self._pending_callbacks:
            return
        job, callback, is_last = self._pending_callbacks.popleft()
        self._dispatch_timer.start()  # for a nested event loop in `callback`
        if self._current_jobs.get(job.queue_id) is not job:
            return
        if is_last:
            del self._current_jobs[job.queue_id]
        try:
            callback()
        finally:
            self._dispatch_timer.start()
            if not self._list_slow_jobs():  # QProgressBar.setValue paints the window's pending changes synchronously
                self._emit_progress()

    def _emit_progress(self) -> None:
        slow_jobs = self._list_slow_jobs()
        self.progress_changed.emit(*(slow_jobs[0].progress if slow_jobs else (None, None)))
        if self.is_idle:
            self._progress_timer.stop()

    def _list_slow_jobs(self) -> list[_Job]:
        now = time.monotonic()
        return [job for job in self._list_foreground_jobs() if now - job.start_time > PROGRESS_DELAY_SECONDS]

    def _list_foreground_jobs(self) -> list[_Job]:
        return [job for job in self._current_jobs.values() if not job.is_background]

    @property
    def is_idle(self) -> bool:
        return not self._current_jobs

    def is_busy(self, *queue_names: QueueName) -> bool:
        """Whether a queue with one of `queue_names`, and with any key, has a job."""
        return any(queue_name in queue_names for queue_name, _ in self._current_jobs)

    def has_job(self, queue_name: QueueName, key: Hashable) -> bool:
        return (queue_name, key) in self._current_jobs

    def discard_job(self, queue_name: QueueName, key: Hashable = None) -> None:
        """Stop the queue's current job without calling any of its callbacks."""
        if job := self._current_jobs.pop((queue_name, key), None):
            job.is_stopped = True

    def cancel_jobs(self) -> None:
        """Stop every foreground job and call its `on_cancel`."""
        jobs = self._list_foreground_jobs()
        for job in jobs:
            self.discard_job(*job.queue_id)
        for job in jobs:
            job.on_cancel()
        self._emit_progress()

    def close(self) -> None:
        """Discard every job and join the threads, so that each job has removed its temporary files."""
        for queue_id in list(self._current_jobs):
            self.discard_job(*queue_id)
        for executor in self._executors.values():
            executor.shutdown()
        self._executors.clear()
        self._progress_timer.stop()


def _raise_unexpected_error(job: _Job, error: Exception) -> None:
    """Restore the window as a cancellation does, then raise `error` on the GUI thread for the crash dialog."""
    job.on_cancel()
    raise error
