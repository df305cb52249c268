"""Panels that collapse, maximise and resize. QSettings stores their layout under LAYOUT_GROUP."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QByteArray, QSettings, Qt, Signal
from PySide6.QtWidgets import QFrame, QSplitter, QStackedWidget, QWidget

from pcadesk.view.layouts import build_column, build_row, replace_widgets, wrap_layout
from pcadesk.view.theme import load_icon
from pcadesk.view.widgets import create_icon_button, create_link, format_shortcut, format_tooltip, set_button_icon

LAYOUT_GROUP = "layout"
_RESIZE_STEP_PIXELS = 40


def read_collapsed(name: str, default: bool = False) -> bool:
    """Return whether the user has collapsed the panel or section `name`, or `default` if they have not chosen."""
    return bool(QSettings().value(f"{LAYOUT_GROUP}/collapsed/{name}", default, bool))


def write_collapsed(name: str, is_collapsed: bool) -> None:
    QSettings().setValue(f"{LAYOUT_GROUP}/collapsed/{name}", is_collapsed)


class Splitter(QSplitter):
    def __init__(self, orientation: Qt.Orientation, parent: QWidget) -> None:
        """Qt styles a widget and all its descendants whenever its parent changes, so build from the top down."""
        super().__init__(orientation, parent, childrenCollapsible=False, handleWidth=8)
        self._default_sizes: list[int] = []
        self._settings_key = ""

    def add_part(self, widget: QWidget, default_size: int) -> None:
        """Sizes are relative, unless a stretch factor is set. `bind_settings` applies them."""
        keys = "Left or Right" if self.orientation() == Qt.Orientation.Horizontal else "Up or Down"
        self.addWidget(widget)
        self._default_sizes.append(default_size)
        tooltip = format_tooltip(f"Drag to resize, or press Alt+Shift+{keys} in a panel.")
        self.handle(self.indexOf(widget)).setToolTip(tooltip)

    def reset_sizes(self) -> None:
        self.setSizes(self._default_sizes)

    def bind_settings(self, name: str) -> None:
        """Restore the sizes that are stored under `name`, or else the defaults, and store the user's changes."""
        self.reset_sizes()
        self._settings_key = f"{LAYOUT_GROUP}/sizes/{name}"
        if isinstance(sizes := QSettings().value(self._settings_key), QByteArray):
            self.restoreState(sizes)
        self.splitterMoved.connect(self._save_sizes)

    def _save_sizes(self) -> None:
        QSettings().setValue(self._settings_key, self.saveState())

    def resize_child(self, child: QWidget, step_count: int) -> bool:
        """Enlarge `child` by moving an adjacent handle. Return False if it has no visible neighbour."""
        index, horizontal = self.indexOf(child), self.orientation() == Qt.Orientation.Horizontal
        visible = [self.indexOf(part) for part in self.parts if not part.isHidden()]
        if len(visible) < 2:
            return False
        is_last = index == visible[-1]
        handle = self.handle(handle_index := index if is_last else visible[visible.index(index) + 1])
        start = handle.x() if horizontal else handle.y()
        self.moveSplitter(start + _RESIZE_STEP_PIXELS * (-step_count if is_last else step_count), handle_index)
        return True

    @property
    def parts(self) -> list[QWidget]:
        return [widget for index in range(self.count()) if (widget := self.widget(index))]


class Split(NamedTuple):
    """The description of a Splitter. Each of `parts` has a weight."""

    orientation: Qt.Orientation
    parts: tuple[tuple[Area, int], ...]


Area = Split | QWidget  # the widget is a panel, or a QStackedWidget of panels


def split_horizontally(*parts: tuple[Area, int]) -> Split:
    return Split(Qt.Orientation.Horizontal, parts)


def split_vertically(*parts: tuple[Area, int]) -> Split:
    return Split(Qt.Orientation.Vertical, parts)


def _iter_part_additions(splitter: Splitter, split: Split) -> Iterator[None]:
    """Add the parts of `split` to `splitter`, and yield after each. They are hidden until the PanelPage shows them."""
    for area, weight in split.parts:
        widget = Splitter(area.orientation, splitter) if isinstance(area, Split) else area
        widget.hide()  # or each enclosing splitter measures all of its descendants again
        splitter.add_part(widget, 1000 * weight)
        if isinstance(area, Split) and isinstance(widget, Splitter):
            yield from _iter_part_additions(widget, area)
        else:
            yield


def resize_ancestor(widget: QWidget, orientation: Qt.Orientation, step_count: int) -> None:
    """Resize the innermost ancestor of `widget` that shares a splitter of `orientation` with another widget."""
    while parent := widget.parentWidget():
        is_match = isinstance(parent, Splitter) and parent.orientation() == orientation
        if is_match and parent.resize_child(widget, step_count):  # type: ignore[attr-defined]
            return
        widget = parent


class CollapsiblePanel(QFrame):
    """A frame with the buttons by which its PanelPage collapses and maximises it. Subclasses lay out `buttons`."""

    collapse_requested = Signal()
    maximise_toggled = Signal()
    changed = Signal()  # of `title`, `is_available` or `is_collapsed_by_default`

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name, self.is_available, self.is_collapsed_by_default, self.is_maximised = name, True, False, False
        self.collapse_button = create_icon_button(
            "collapse", f"Collapse ({format_shortcut('Ctrl+Shift+H')})", self.collapse_requested.emit
        )
        self.maximise_button = create_icon_button(
            "maximise", f"Maximise ({format_shortcut('Ctrl+Shift+M')})", self.maximise_toggled.emit
        )
        self.buttons = wrap_layout(build_row(self.collapse_button, self.maximise_button, spacing=0))
        self.buttons.hide()
        self.setObjectName("card")

    @property
    def title(self) -> str:
        raise NotImplementedError

    def set_available(self, is_available: bool) -> None:
        """A panel that is not available takes no room, and is not listed among the collapsed panels."""
        if is_available != self.is_available:
            self.is_available = is_available
            self.changed.emit()

    def set_collapsed_by_default(self, is_collapsed: bool) -> None:
        if is_collapsed != self.is_collapsed_by_default:
            self.is_collapsed_by_default = is_collapsed
            self.changed.emit()

    def show_maximised(self, is_maximised: bool) -> None:
        self.is_maximised = is_maximised
        icon_name, text = ("restore", "Restore") if is_maximised else ("maximise", "Maximise")
        set_button_icon(self.maximise_button, icon_name, f"{text} ({format_shortcut('Ctrl+Shift+M')})")

    def set_content_focus(self) -> None:
        """Focus the largest focusable child, which is the plot or the table."""
        children = (child for child in self.findChildren(QWidget) if child.isVisible() and child.focusPolicy().value)
        max(children, key=lambda child: child.width() * child.height(), default=self).setFocus()


def _list_stacked_panels(panel: CollapsiblePanel) -> list[CollapsiblePanel]:
    """Return the panels that share one area with `panel`, including it. They collapse and maximise together."""
    stack = panel.parentWidget()
    return stack.findChildren(CollapsiblePanel) if isinstance(stack, QStackedWidget) else [panel]


class PanelPage(QWidget):
    """The panels of a tab. A collapsed panel is hidden, so it computes nothing, and a button below expands it."""

    def __init__(self, name: str, parent: QWidget | None) -> None:
        super().__init__(parent)
        self._name = name
        self.panels: list[CollapsiblePanel] = []
        self._root: QWidget | None = None
        self._maximised_panel: CollapsiblePanel | None = None
        self._tray_layout = build_row(spacing=4)
        self.tray = wrap_layout(self._tray_layout)
        self._layout = build_column(None, self.tray, spacing=3)
        self.setLayout(self._layout)

    def iter_panel_additions(self, area: Area) -> Iterator[None]:
        """Fill the page with `area`, and yield after each panel, so that the caller can handle events."""
        root = Splitter(area.orientation, self) if isinstance(area, Split) else area
        root.hide()
        self._layout.insertWidget(0, root, 10_000)
        if isinstance(area, Split) and isinstance(root, Splitter):
            yield from _iter_part_additions(root, area)
        self._root, self.panels = root, self._list_panels(root)
        for index, splitter in enumerate(self.findChildren(Splitter)):
            splitter.bind_settings(f"{self._name} {index}")
        for panel in self.panels:
            panel.buttons.setVisible(len(self.panels) > 1)
            panel.collapse_requested.connect(partial(self.set_collapsed, panel, True))
            panel.maximise_toggled.connect(partial(self.toggle_maximised, panel))
            panel.changed.connect(self.update_panels)
        self.update_panels()

    def _list_panels(self, widget: QWidget) -> list[CollapsiblePanel]:
        """Return the panels in `widget`, in reading order."""
        if isinstance(widget, Splitter):
            return [panel for part in widget.parts for panel in self._list_panels(part)]
        return [widget] if isinstance(widget, CollapsiblePanel) else widget.findChildren(CollapsiblePanel)

    def set_collapsed(self, panel: CollapsiblePanel, is_collapsed: bool) -> None:
        if len(self.panels) == 1:
            return
        for stacked_panel in _list_stacked_panels(panel):
            write_collapsed(stacked_panel.name, is_collapsed)
        self.set_maximised(None)
        if is_collapsed:
            self.tray.findChild(QWidget, panel.name).setFocus()  # type: ignore[union-attr]
        else:
            panel.set_content_focus()

    def toggle_maximised(self, panel: CollapsiblePanel) -> None:
        self.set_maximised(None if panel.is_maximised else panel)

    def set_maximised(self, panel: CollapsiblePanel | None) -> None:
        self._maximised_panel = panel
        self.update_panels()

    def update_panels(self) -> None:
        if self._root is None:
            return
        panel = self._maximised_panel
        if panel and not panel.is_available:
            panel = self._maximised_panel = None
        maximised = _list_stacked_panels(panel) if panel else []
        available = [panel for panel in self.panels if panel.is_available]
        collapsed = [panel for panel in available if read_collapsed(panel.name, panel.is_collapsed_by_default)]
        for panel in self.panels:
            panel.show_maximised(panel in maximised)
        self._show_parts(self._root, maximised or [panel for panel in available if panel not in collapsed])
        listed = [] if maximised else [panel for panel in collapsed if _is_current(panel)]
        replace_widgets(self._tray_layout, [*map(self._create_expand_button, listed), None])
        self.tray.setVisible(bool(listed))

    def _show_parts(self, widget: QWidget, visible_panels: list[CollapsiblePanel]) -> None:
        """Hide each part of `widget`, and `widget` itself, unless it contains one of `visible_panels`."""
        for part in widget.parts if isinstance(widget, Splitter) else ():
            self._show_parts(part, visible_panels)
        widget.setVisible(any(panel in visible_panels for panel in self._list_panels(widget)))

    def _create_expand_button(self, panel: CollapsiblePanel) -> QWidget:
        button = create_link(panel.title, "Expand this panel.", partial(self.set_collapsed, panel, False))
        button.setParent(self.tray)
        button.setObjectName(panel.name)
        button.setProperty("tray", True)
        button.setIcon(load_icon("chevron-up"))
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        button.show()
        return button


def _is_current(panel: CollapsiblePanel) -> bool:
    """Whether `panel` is on top of its stack, or in none."""
    return not isinstance(stack := panel.parentWidget(), QStackedWidget) or stack.currentWidget() is panel
