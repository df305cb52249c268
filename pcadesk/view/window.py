"""The main window: menus, toolbar and status bar around the welcome page or the workspace."""

from collections.abc import Callable
from functools import cached_property, partial

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QLineEdit, QMainWindow, QProgressBar, QStackedWidget, QWidget

from pcadesk.io.directory import get_natural_key
from pcadesk.view.banner import Banner
from pcadesk.view.intents import Intents
from pcadesk.view.layouts import build_column, build_row, with_stretch, wrap_layout
from pcadesk.view.sidebar import Sidebar
from pcadesk.view.theme import load_icon
from pcadesk.view.welcome import WelcomePage
from pcadesk.view.widgets import ElidedLabel, create_button, create_label, create_link
from pcadesk.view.workspace import Workspace

_MESSAGE_TIMEOUT_MS = 6000


class MainWindow(QMainWindow):
    def __init__(self, intents: Intents) -> None:
        super().__init__()
        self.intents = intents
        self.request_close: Callable[[], bool] = lambda: True  # returns whether the window may close
        self.pages, self.welcome_page = QStackedWidget(), WelcomePage(intents)
        self.pages.addWidget(self.welcome_page)
        self.recovery_banner = Banner(("Recover it", "Open the work as it was."), ("Discard", "Delete that work."))
        self.source_banner = Banner(
            ("Reload", "Analyse the new data with the same settings."), ("Keep the old data", "Hide this message.")
        )
        layout = build_column(self.recovery_banner, self.source_banner, self.pages, spacing=0)
        layout.setStretchFactor(self.pages, 1)
        self.setCentralWidget(wrap_layout(layout))
        self.search_field = QLineEdit(placeholderText="Find a sample or variable", clearButtonEnabled=True)
        self.search_field.setMaximumWidth(240)
        self.search_field.setToolTip("Type a label and press Enter to select it, or a variable to colour by it.")
        self.search_field.addAction(load_icon("find"), QLineEdit.ActionPosition.LeadingPosition)
        self.search_field.returnPressed.connect(lambda: intents.editing.find_text(self.search_field.text()))
        self.export_button = create_button(
            "Export…", "Save tables, figures or a report.", lambda: intents.exporting.show_dialog(), is_primary=True
        )

        self.summary_label, self.message_label, self.progress_label = (
            ElidedLabel(role="soft"),
            ElidedLabel(),
            create_label(),
        )
        self.progress_bar = QProgressBar(textVisible=False)
        self.progress_bar.setFixedSize(140, 10)
        self.progress_panel = wrap_layout(
            build_row(
                self.progress_label,
                self.progress_bar,
                create_link("Cancel", "Stop this work.", lambda: intents.viewing.cancel_jobs()),
            )
        )
        self.progress_panel.hide()
        status_row = build_row(with_stretch(self.summary_label), self.message_label, self.progress_panel, spacing=14)
        status_row.setContentsMargins(8, 0, 6, 0)
        self.statusBar().addWidget(wrap_layout(status_row), 1)
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().setFixedHeight(self.fontMetrics().height() + 12)
        self._message_timer = QTimer(self, singleShot=True, interval=_MESSAGE_TIMEOUT_MS)
        self._message_timer.timeout.connect(self.message_label.clear)

        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setWindowIcon(load_icon("pcadesk", size=256))
        self.setWindowTitle("PCA Desk")
        self.resize(QSize(1400, 880).boundedTo(self.screen().availableSize() - QSize(0, 30)))

    @cached_property
    def _sidebar(self) -> Sidebar:
        return Sidebar(self.intents)

    @cached_property
    def workspace(self) -> Workspace:
        self.pages.addWidget(workspace := Workspace(self.intents, self._sidebar, self.pages))
        return workspace

    def schedule_workspace_build(self) -> None:
        """Build the workspace while a file is being read, one part in each event."""

        def build_sidebar() -> None:
            _ = self._sidebar
            QTimer.singleShot(2, self, lambda: self.workspace.schedule_tab_build())

        QTimer.singleShot(0, self, build_sidebar)

    def add_toolbar(self, action_groups: list[list[QAction]]) -> None:
        toolbar = self.addToolBar("Tools")
        toolbar.setMovable(False)
        toolbar.setIconSize(QSize(18, 18))
        toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        for actions in action_groups:
            toolbar.addActions(actions)
            toolbar.addSeparator()
        for widget in (with_stretch(self.search_field), with_stretch(QWidget()), self.export_button):
            toolbar.addWidget(widget)

    def show_status_message(self, text: str) -> None:
        self.message_label.setText(text)
        self._message_timer.start()

    def show_progress(self, message: str | None, fraction: float | None = None) -> None:
        """Show the progress bar, or hide it if `message` is None. Without `fraction` the bar is indeterminate."""
        self.progress_panel.setVisible(message is not None)
        self.progress_label.setText(f"{message}…")
        self.progress_bar.setMaximum(0 if fraction is None and message else 100)
        self.progress_bar.setValue(round(100 * (fraction or 0)))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = sorted((url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()), key=get_natural_key)
        # Deferred, so that the drag source is released before a dialog can open.
        QTimer.singleShot(0, self, partial(self.intents.opening.open_paths, paths))

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.request_close())
