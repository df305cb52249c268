"""A section of the sidebar, which collapses to its heading."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLayout, QWidget

from pcadesk.view.layouts import LayoutItem, build_column, build_row, wrap_layout
from pcadesk.view.panels import read_collapsed, write_collapsed
from pcadesk.view.theme import load_icon
from pcadesk.view.widgets import create_icon_button, create_link, format_shortcut, set_button_icon


class SidebarSection(QWidget):
    changed = Signal()  # it was collapsed or expanded
    collapse_requested = Signal()
    maximise_toggled = Signal()

    def __init__(self, title: str, links: list[QWidget], *items: LayoutItem, can_maximise: bool = False) -> None:
        """`links` are beside the heading, and `items` below it."""
        super().__init__()
        self.name = f"sidebar {title}"
        self.title_button = create_link(
            title, f"Collapse or expand this section ({format_shortcut('Ctrl+Shift+H')}).", self.toggle_collapsed
        )
        self.title_button.setProperty("section", True)
        self.title_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.title_button.elision_width = 60
        self.maximise_button = create_icon_button("maximise", "", self.maximise_toggled.emit)
        self.links = wrap_layout(build_row(*links, self.maximise_button, spacing=0))
        self.maximise_button.setVisible(can_maximise)
        self.body = wrap_layout(body_layout := build_column(*items, spacing=3))
        header = wrap_layout(build_row(self.title_button, None, self.links, spacing=0))
        header.setFixedHeight(self.fontMetrics().height() + 6)
        self.setLayout(layout := build_column(header, self.body, spacing=1))
        for constrained_layout in (layout, body_layout):  # a splitter reads only explicit maximum sizes
            constrained_layout.setSizeConstraint(QLayout.SizeConstraint.SetMinAndMaxSize)
        self.collapse_requested.connect(self.toggle_collapsed)
        self.show_layout(None)

    def set_content_focus(self) -> None:
        self.title_button.setFocus()

    def toggle_collapsed(self) -> None:
        write_collapsed(self.name, not self.body.isHidden())
        self.title_button.setFocus()
        self.changed.emit()

    def show_layout(self, maximised_section: SidebarSection | None) -> None:
        is_maximised = maximised_section is self
        is_expanded = is_maximised if maximised_section else not read_collapsed(self.name)
        self.body.setVisible(is_expanded)
        self.links.setVisible(is_expanded)
        self.title_button.setIcon(load_icon("chevron-down" if is_expanded else "chevron-right"))
        icon_name, text = ("restore", "Restore") if is_maximised else ("maximise", "Maximise")
        set_button_icon(self.maximise_button, icon_name, f"{text} ({format_shortcut('Ctrl+Shift+M')})")
