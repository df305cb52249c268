"""The base class of the parts of a plot that a worker thread computes."""

import time
from collections.abc import Callable
from concurrent.futures import Executor, Future


def _time_task[T](task: Callable[[], T]) -> tuple[T, float]:
    start_time = time.perf_counter()
    return task(), time.perf_counter() - start_time


class Layer[T]:
    """Has at most one pending result, which the GUI thread polls."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self.pending: Future[tuple[T, float]] | None = None
        self.last_task_seconds = 0.0

    def _submit_task(self, task: Callable[[], T]) -> None:
        self.pending = self._executor.submit(_time_task, task)

    def collect_result(self) -> bool:
        """Store the pending result if it is ready, and return whether it was."""
        if not (future := self.pending) or not future.done():
            return False
        self.pending = None
        result, self.last_task_seconds = future.result()
        self._store_result(result)
        return True

    def cancel_task(self) -> None:
        if self.pending:
            self.pending.cancel()
        self.pending = None

    def _store_result(self, result: T) -> None:
        raise NotImplementedError
