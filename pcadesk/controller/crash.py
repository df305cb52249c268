"""Logs and shows an unexpected exception, and leaves the session open."""

import platform
import time
import traceback
from contextlib import suppress
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import qVersion
from PySide6.QtWidgets import QApplication, QWidget

from pcadesk import __version__
from pcadesk.controller.recovery import get_data_directory
from pcadesk.view.dialogs import prompts

_MESSAGE = (
    "PCA Desk met an error of its own. Your work is still open, and you can save it.\n\n"
    "The details hold none of your data. Sending them to the authors helps to get this mended."
)


def format_error_details(error: BaseException) -> str:
    """Format the versions and the traceback, without the message and directory names, which could hold user data."""
    frames = traceback.extract_tb(error.__traceback__)
    locations = [f"  {Path(frame.filename).name}:{frame.lineno} in {frame.name}" for frame in frames]
    versions = (
        f"PCA Desk {__version__}, Python {platform.python_version()}, Qt {qVersion()}, {platform.system()} "
        f"{platform.machine()}"
    )
    return "\n".join([versions, type(error).__name__, *locations])


class CrashReporter:
    """A `sys.excepthook` that reports each distinct traceback once."""

    def __init__(self, window: QWidget) -> None:
        self.window, self._reported_details = window, set[str]()

    def __call__(self, error_type: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        traceback.print_exception(error)
        details = format_error_details(error)
        if details in self._reported_details:  # an exception in a paint event recurs with every repaint
            return
        self._reported_details.add(details)
        with suppress(OSError):
            get_data_directory().mkdir(parents=True, exist_ok=True)
            with (get_data_directory() / "errors.log").open("a", encoding="utf-8") as log:
                log.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {details}\n\n")
        answers = [("Copy the details", lambda: QApplication.clipboard().setText(details)), ("Close", None)]
        prompts.show_message_box(self.window, "Unexpected error", _MESSAGE, answers, details)
