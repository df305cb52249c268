"""Progress and messages on standard error."""

import errno
import os
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from pcadesk.core.diagnostics.presets import DEFAULT_PRESET
from pcadesk.core.edits import Edit
from pcadesk.core.parallel import use_progress_callback
from pcadesk.model.command import format_shell_line, list_arguments
from pcadesk.model.document import Document

_PROGRESS_DELAY_SECONDS = 1.0
_MAX_SUGGESTED_ARGUMENT_COUNT = 12
_DEFAULT_DOCUMENT = Document()


@contextmanager
def show_progress() -> Iterator[None]:
    """After a delay, show a progress bar if standard error is a terminal, or else a line for each stage."""
    start_time, bar, last_message = time.monotonic(), None, ""

    def update_progress(message: str, fraction: float | None) -> None:
        nonlocal bar, last_message
        if time.monotonic() - start_time < _PROGRESS_DELAY_SECONDS:
            return
        if sys.stderr.isatty():
            from tqdm import tqdm

            bar = tqdm(total=100, leave=False, bar_format="{l_bar}{bar}|") if bar is None else bar
            bar.n = round(100 * (fraction or 0))
            bar.set_description(message)
        elif message != last_message:
            print_message(f"{message}…")
        last_message = message

    try:
        with use_progress_callback(update_progress):
            yield
    finally:
        if bar is not None:
            bar.close()


def print_message(text: str, edits: Sequence[Edit] = (), document: Document = _DEFAULT_DOCUMENT) -> None:
    """Print `text`, followed by the flags that apply each of `edits` to `document`.

    Control characters, which may come from an input file, are replaced.
    """
    suggestions = []
    for edit in edits:
        edited = document.apply(*edit.changes)
        if document.preset.evidence and edited.preset.name == DEFAULT_PRESET:  # no flag can remove a preset's steps
            suggestions.append(f"{edit.label}: leave out --preset")
        elif arguments := list_arguments(edited, document):
            ellipsis = " …" if len(arguments) > _MAX_SUGGESTED_ARGUMENT_COUNT else ""
            suggestions.append(
                f"{edit.label}: {format_shell_line(arguments[:_MAX_SUGGESTED_ARGUMENT_COUNT])}{ellipsis}"
            )
    line = f"{text} ({'; '.join(suggestions)})" if suggestions else text
    print_text(re.sub(r"[\x00-\x1f\x7f-\x9f]", "�", line), sys.stderr)


def print_text(text: str, stream: TextIO) -> None:
    """Print `text` to `stream`. If its reader has exited, as `head` does, discard the output and let the run finish."""
    try:
        print(text, file=stream, flush=True)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows reports a closed pipe as EINVAL
            raise
        with Path(os.devnull).open("wb") as null_file:
            os.dup2(null_file.fileno(), stream.fileno())
