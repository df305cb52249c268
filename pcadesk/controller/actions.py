"""Builds the menu bar and the toolbar from a table of actions, and keeps each action's enabled state current."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from pcadesk.controller.session import Session
from pcadesk.view.theme import load_icon
from pcadesk.view.window import MainWindow

Command = Callable[[], object]
EnablingRule = Callable[[Session], object]  # the action is enabled while the result is truthy


@dataclass(frozen=True)
class Action:
    text: str
    tooltip: str
    command: Command
    is_enabled: EnablingRule = lambda _: True
    shortcut: QKeySequence.StandardKey | str = ""
    icon_name: str = ""
    is_in_toolbar: bool = False
    group: QActionGroup | None = None  # of which exactly one action is checked
    is_checked: bool = False
    get_text_suffix: Callable[[], str] | None = None  # as in "Undo flip PC1"


@dataclass(frozen=True)
class Submenu:
    title: str
    entries: Menu


Menu = list[Action | Submenu | QMenu | None]  # None is a separator


class ActionManager(QObject):
    def __init__(self, session: Session, window: MainWindow, menus: dict[str, Menu]) -> None:
        """`menus` holds the entries of each menu by its title."""
        super().__init__(window)
        self.session, self.window = session, window
        self._qt_actions: dict[Action, QAction] = {}
        toolbar_groups = []
        for title, entries in menus.items():
            self.populate_menu(window.menuBar().addMenu(title), entries)
            toolbar_groups.append([self._qt_actions[e] for e in entries if isinstance(e, Action) and e.is_in_toolbar])
        window.add_toolbar([group for group in toolbar_groups if group])
        signals = session.document_changed, session.selection.changed, session.failure_changed
        for signal in (*signals, session.undo_stack.indexChanged):
            signal.connect(self._update_actions)
        self._update_actions()

    def populate_menu(self, menu: QMenu, entries: Menu) -> None:
        """Add `entries` to `menu`. An Action that is in several menus is one QAction."""
        menu.setToolTipsVisible(True)
        for entry in entries:
            if isinstance(entry, Action):
                menu.addAction(self._qt_actions.get(entry) or self._create_qt_action(entry))
            elif isinstance(entry, Submenu):
                self.populate_menu(menu.addMenu(entry.title), entry.entries)
            elif entry:
                menu.addMenu(entry)
            else:
                menu.addSeparator()

    def _create_qt_action(self, action: Action) -> QAction:
        qt_action = self._qt_actions[action] = QAction(action.text, self.window, toolTip=action.tooltip)
        qt_action.setIconText(action.text.replace("&", "").rstrip("…"))
        shortcut = action.shortcut
        qt_action.setShortcuts([QKeySequence(shortcut)] if isinstance(shortcut, str) else shortcut)
        if action.icon_name:
            qt_action.setIcon(load_icon(action.icon_name))
        if action.group:
            qt_action.setCheckable(True)
            qt_action.setChecked(action.is_checked)
            action.group.addAction(qt_action)
        qt_action.triggered.connect(lambda: action.command())  # without the signal's `checked` argument
        return qt_action

    def _update_actions(self, *_: object) -> None:
        for action, qt_action in self._qt_actions.items():
            qt_action.setEnabled(bool(action.is_enabled(self.session)))
            if action.get_text_suffix:
                suffix = action.get_text_suffix()
                qt_action.setText(f"{action.text} {suffix[:1].lower()}{suffix[1:]}".strip())
        self.window.export_button.setEnabled(self.session.is_ready)
        self.window.search_field.setEnabled(self.session.state is not None)
