"""Rendering of many figures, in this process and in worker processes, since matplotlib holds the GIL."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from copy import replace
from typing import Any, NamedTuple

import numpy as np

from pcadesk.core.arrays import Ints
from pcadesk.core.messages import Diagnostic
from pcadesk.export.figures.spec_tree import map_nodes
from pcadesk.plots.drawing.page import Page
from pcadesk.plots.drawing.spec import Labels, PlotSpec

FIGURES_PER_PROCESS = 4  # fewer would not repay a worker's imports
_MAX_SENT_LABEL_COUNT = 100_000  # formatting more, of which few are drawn, takes longer than the figure

PreparedFigure = tuple[Sequence[PlotSpec], Page]


class RenderedFigure(NamedTuple):
    contents: list[bytes]  # in each format
    diagnostics: list[Diagnostic]


def render_figures(
    figures: Mapping[str, PreparedFigure], formats: Sequence[str], max_process_count: int
) -> dict[str, RenderedFigure]:
    """Render each of `figures` in each of `formats`. The bytes do not depend on which process renders a figure."""
    results: dict[str, RenderedFigure] = {}
    if (worker_count := min(max_process_count, len(figures) // FIGURES_PER_PROCESS) - 1) > 0:
        with suppress(OSError, NotImplementedError):  # the system allows no worker processes
            _render_in_parallel(figures, formats, worker_count, results)
    return {name: results.get(name) or _render_one(figure, formats) for name, figure in figures.items()}


def _render_in_parallel(
    figures: Mapping[str, PreparedFigure], formats: Sequence[str], worker_count: int, results: dict[str, RenderedFigure]
) -> None:
    """Add `figures` to `results`, except any whose worker died. Each process takes the next one when it is free."""
    local_names = [name for name, (specs, _) in figures.items() if _count_labels(specs) > _MAX_SENT_LABEL_COUNT]
    queue = deque(name for name in figures if name not in local_names)
    pool = ProcessPoolExecutor(worker_count, multiprocessing.get_context("spawn"), _configure_worker)

    def submit_figures() -> None:
        with suppress(IndexError, BrokenProcessPool):
            while name := queue.popleft():
                results[name] = pool.submit(_render_one, map_nodes(figures[name], _detach_node), formats).result()

    with ThreadPoolExecutor(worker_count) as threads:
        try:
            futures = [threads.submit(submit_figures) for _ in range(worker_count)]
            with suppress(IndexError):
                while name := (local_names or queue).pop():
                    results[name] = _render_one(figures[name], formats)
            for future in futures:
                future.result()
        finally:
            queue.clear()
            pool.kill_workers()


def _configure_worker() -> None:
    gc.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles it
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A worker would otherwise wait forever for the next figure, if its parent is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _render_one(figure: PreparedFigure, formats: Sequence[str]) -> RenderedFigure:
    gc.collect(0)  # the previous figure's pixels are in reference cycles, and the command line disables the collector
    from pcadesk.export.figures.render import render_figure  # imports matplotlib, while the workers start

    diagnostics: list[Diagnostic] = []
    return RenderedFigure(render_figure(*figure, *formats, diagnostics=diagnostics), diagnostics)


def _count_labels(specs: Sequence[PlotSpec]) -> int:
    return sum(len(mark.x) for spec in specs for mark in spec.marks if isinstance(mark, Labels))


class _StoredTexts:
    """A value of `Labels.get_texts` that can be pickled."""

    def __init__(self, texts: list[str]) -> None:
        self._texts = texts

    def __call__(self, indices: Ints) -> list[str]:
        return [self._texts[index] for index in indices]


def _detach_node(node: Any) -> Any:
    """Return `node` without its closures, which refer to the analysis. Only those of labels matter in print."""
    if isinstance(node, Labels):
        texts = _StoredTexts(node.get_texts(np.arange(len(node.x))))
        return replace(node, get_texts=texts, key_names=list(node.key_names))
    return None if callable(node) and not isinstance(node, _StoredTexts) else node
