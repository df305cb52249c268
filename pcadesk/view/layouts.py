"""Factories for box layouts and their container widgets."""

from collections.abc import Iterable, Sequence
from typing import Any

from PySide6.QtWidgets import QBoxLayout, QFrame, QHBoxLayout, QLayout, QSizePolicy, QVBoxLayout, QWidget

LayoutItem = QWidget | QLayout | None  # None is a stretch


def _populate_layout(layout: QBoxLayout, items: Sequence[LayoutItem], spacing: int, margin: int) -> Any:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*[margin] * 4)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def build_row(*items: LayoutItem, spacing: int = 6, margin: int = 0) -> QHBoxLayout:
    return _populate_layout(QHBoxLayout(), items, spacing, margin)


def build_column(*items: LayoutItem, spacing: int = 6, margin: int = 0) -> QVBoxLayout:
    return _populate_layout(QVBoxLayout(), items, spacing, margin)


def wrap_layout(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def with_stretch[W: QWidget](widget: W) -> W:
    """Make `widget` expand to fill the free width of its row, and return it."""
    policy = widget.sizePolicy()
    policy.setHorizontalPolicy(QSizePolicy.Policy.Expanding)
    policy.setHorizontalStretch(1)
    widget.setSizePolicy(policy)
    return widget


def replace_widgets(layout: QBoxLayout, widgets: Iterable[QWidget | None]) -> None:
    """Delete the contents of `layout`, and add `widgets`. None adds a stretch."""
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
    for widget in widgets:
        if widget is None:
            layout.addStretch(1)
        else:
            layout.addWidget(widget)


def create_panel(object_name: str, layout: QLayout) -> QFrame:
    """Wrap `layout` in a frame. `object_name` selects its style in the style sheet."""
    frame = QFrame()
    frame.setObjectName(object_name)
    frame.setLayout(layout)
    return frame
