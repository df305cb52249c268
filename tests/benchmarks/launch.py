"""Starts the application, and exits as soon as it has painted the scores plot or, without a file, the empty window."""

import os
import sys

from pcadesk.__main__ import configure_process

if __name__ == "__main__":
    configure_process()
    from pcadesk.app import start_application

    app, controller = start_application(sys.argv[1:])
    from PySide6.QtCore import QTimer

    def exit_if_painted():
        if len(sys.argv) > 1:
            canvas = controller.session.state and controller.window.workspace.cards["overview scores"].canvas
            if not canvas or not canvas.spec or not canvas.mark_layer.frame:
                return
        controller.window.grab()
        os._exit(0)

    timer = QTimer(interval=5)
    timer.timeout.connect(exit_if_painted)
    timer.start()
    app.exec()
