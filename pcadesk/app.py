"""The entry point of the graphical application."""

import gc
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from pcadesk.core.formatting import replace_surrogates
from pcadesk.io.directory import expand_wildcards
from pcadesk.io.source import Source
from pcadesk.persistence.preloader import FilePreloader

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from pcadesk.controller.application import ApplicationController

# Painting calls Python often, and each call waits this long for a busy worker's GIL.
# Windows rounds the wait down to whole milliseconds, and a thread would spin on zero.
_SWITCH_INTERVAL_SECONDS = 1e-3 if sys.platform == "win32" else 3e-5


def main(files: list[str]) -> int:
    app, _controller = start_application(files)
    return app.exec()


def start_application(files: list[str]) -> tuple[QApplication, ApplicationController]:
    """Show the main window and open `files`. Reading starts before Qt is imported, so that the two overlap."""
    paths = [str(Path(file).absolute()) for file in expand_wildcards(files)]
    preloader = FilePreloader(Source.from_paths(paths)) if paths else None

    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from pcadesk.controller.application import ApplicationController
    from pcadesk.controller.crash import CrashReporter

    # On macOS, Qt drops the file-open events that repeat its arguments. A surrogate in one would crash PySide.
    app = QApplication(["pcadesk", *map(replace_surrogates, files)])
    configure_process(app)
    controller = ApplicationController(app)
    sys.excepthook = CrashReporter(controller.window)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # A signal handler runs only when Python code next runs. The garbage collector's timer ensures that within a second.
    signal.signal(signal.SIGTERM, lambda *_: QTimer.singleShot(0, controller.terminate_application))
    if preloader:
        controller.opening.load_document(preloader.document, preloader.wait_for_result)
    controller.window.show()
    return app, controller


def configure_process(app: QApplication) -> None:
    """Set the application's names, and tune garbage collection and thread switching for a GUI with worker threads."""
    from pcadesk.controller.garbage import GarbageCollector

    app.setOrganizationName("pcadesk")
    app.setApplicationName("pcadesk")
    app.setDesktopFileName("pcadesk")
    GarbageCollector(app)
    gc.freeze()  # imported modules are never freed, so collections can skip them
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
