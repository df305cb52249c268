"""The shared thread pool, progress reporting and cancellation."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

# Receives a message and the completed fraction (0 to 1, or None if unknown). Raises an exception to cancel the work.
ProgressCallback = Callable[[str, float | None], None]

WORKER_COUNT = min(os.cpu_count() or 1, 8)
_pool = ThreadPoolExecutor(WORKER_COUNT, "block")
_progress_callback: ContextVar[ProgressCallback | None] = ContextVar("progress", default=None)


@contextmanager
def use_progress_callback(callback: ProgressCallback) -> Iterator[None]:
    """Send the progress reports of the current context to `callback`."""
    token = _progress_callback.set(callback)
    try:
        yield
    finally:
        _progress_callback.reset(token)


def report_progress(message: str, fraction: float | None = None) -> None:
    """Call the current progress callback, if any. This is also the point at which work is cancelled."""
    if callback := _progress_callback.get():
        callback(message, fraction)


def iter_with_progress[T](items: Sequence[T], message: str) -> Iterator[T]:
    """Yield `items`, and report progress with `message` before each."""
    for index, item in enumerate(items):
        report_progress(message, index / len(items))
        yield item


def map_in_parallel[T, R](function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Yield `function(item)` for each of `items`, in order, with only a few calls pending on the thread pool.

    `function` must not use the pool itself, or the pool can deadlock.
    """
    pending: deque[Future[R]] = deque()
    with single_threaded_blas:
        try:
            for item in items:
                pending.append(_pool.submit(function, item))
                if len(pending) > WORKER_COUNT + 1:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


def map_with_progress[T, R](function: Callable[[T], R], items: Sequence[T], message: str) -> Iterator[R]:
    """Like `map_in_parallel`, with progress. A single item runs on the calling thread, where BLAS uses every core."""
    return (map_in_parallel if len(items) > 1 else map)(function, iter_with_progress(items, message))


@cache
def _get_thread_pool_controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _SingleThreadedBlas:
    """A context manager that limits BLAS to one thread, so that pool workers do not oversubscribe the cores.

    The limit is process-wide, so it is reference-counted across concurrent jobs.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._entry_count = 0

    def __enter__(self) -> None:
        with self._lock:
            self._entry_count += 1
            if self._entry_count == 1:
                self._limit = _get_thread_pool_controller().limit(limits=1, user_api="blas")

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._entry_count -= 1
            if not self._entry_count:
                self._limit.restore_original_limits()


single_threaded_blas = _SingleThreadedBlas()


def lower_thread_priority() -> None:
    """Lower the priority of this thread and of the threads that it starts. Only Linux has per-thread priorities."""
    if sys.platform == "linux":
        os.nice(5)
