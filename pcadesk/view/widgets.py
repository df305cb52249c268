"""Widgets and widget factories that show text literally, where Qt would interpret it as markup."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from heapq import nlargest
from typing import Any

from PySide6.QtCore import QItemSelectionRange, QLocale, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QKeySequence, QShowEvent, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QCheckBox,
    QComboBox,
    QDialog,
    QLabel,
    QMenu,
    QPushButton,
    QSpinBox,
    QToolButton,
    QWidget,
)

from pcadesk.core.formatting import shorten_text
from pcadesk.view.elision import CheckBox, ComboBox, ItemTooltipFilter, Label, PushButton, ToolButton
from pcadesk.view.elision import format_tooltip as format_tooltip
from pcadesk.view.theme import load_icon

# The label and the callback of each menu item or button.
Choices = Sequence[tuple[str, Callable[[], Any] | None]]


def get_decimal_mark() -> str:
    """Return the decimal mark that a spreadsheet on this computer expects."""
    return "," if QLocale.system().decimalPoint() == "," else "."


def escape_mnemonics(text: str) -> str:
    """Escape `text` for a button or a menu, where `&` marks a mnemonic."""
    return text.replace("&", "&&")


def create_label(text: str = "", role: str = "", word_wrap: bool = False) -> QLabel:
    """Create a plain-text label. `role` selects its style in the style sheet."""
    widget = Label(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    widget.setWordWrap(word_wrap)
    return widget


class ElidedLabel(Label):
    """A single-line label that elides its text to fit, and shows the full text in its tooltip."""

    elision_width = 30

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(" ".join(text.splitlines()))
        self.setToolTip(format_tooltip(text))


def create_button(text: str, tooltip: str, on_click: Callable[[], Any], is_primary: bool = False) -> QPushButton:
    widget = PushButton(escape_mnemonics(text))
    widget.setToolTip(format_tooltip(tooltip))
    widget.setProperty("primary", is_primary)
    widget.setAutoDefault(False)
    widget.clicked.connect(lambda: on_click())
    return widget


def create_link(text: str, tooltip: str, on_click: Callable[[], Any]) -> ToolButton:
    widget = ToolButton()
    widget.setText(escape_mnemonics(text))
    widget.setToolTip(format_tooltip(tooltip))
    widget.setProperty("link", True)
    widget.setCursor(Qt.CursorShape.PointingHandCursor)
    widget.clicked.connect(lambda: on_click())
    return widget


def create_icon_button(icon_name: str, description: str, on_click: Callable[[], Any]) -> QToolButton:
    widget = QToolButton()
    widget.setIconSize(QSize(14, 14))
    widget.setProperty("compact", True)
    set_button_icon(widget, icon_name, description)
    widget.clicked.connect(lambda: on_click())
    return widget


def set_button_icon(button: QToolButton, icon_name: str, description: str) -> None:
    """`description` is the tooltip and the accessible name."""
    button.setIcon(load_icon(icon_name))
    button.setToolTip(format_tooltip(description))
    button.setAccessibleName(description)


class ValueComboBox(ComboBox):
    """A combo box of (label, value) items. Only the user's choice emits `value_selected`; `set_items` does not.

    `min_characters` is the least preferred width, or 0 to fit every item.
    """

    value_selected = Signal(object)

    def __init__(self, accessible_name: str, tooltip: str, min_characters: int = 8) -> None:
        super().__init__()
        self.items: list[tuple[str, Any]] = []
        self.setAccessibleName(accessible_name)
        self.setToolTip(format_tooltip(tooltip))
        self.setMinimumContentsLength(min_characters)
        self.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
            if min_characters
            else QComboBox.SizeAdjustPolicy.AdjustToContents
        )
        self.setIconSize(QSize(0, 0))
        self.view().setProperty("uniformItemSizes", True)
        self.setMaxVisibleItems(20)
        self.activated.connect(self._emit_value)

    def _emit_value(self, index: int) -> None:
        self.value_selected.emit(self.items[index][1])

    @property
    def value(self) -> Any:
        return self.items[self.currentIndex()][1] if self.items else None

    def set_items(self, items: Iterable[tuple[str, Any]], current_value: Any, fallback_label: str = "") -> None:
        """Show `items` and select `current_value`. If no item has that value, add it under `fallback_label`."""
        items = list(items)
        if all(value != current_value for _, value in items):
            items.append((fallback_label or str(current_value), current_value))
        if items != self.items:
            self.items = items
            self.clear()
            self.addItems(short_texts := [shorten_text(text) for text, _ in items])
            for index, (text, _) in enumerate(items):
                if text != short_texts[index]:
                    self.setItemData(index, text, Qt.ItemDataRole.AccessibleTextRole)
                    self.setItemData(index, format_tooltip(text), Qt.ItemDataRole.ToolTipRole)
        self.setCurrentIndex(next(index for index, (_, value) in enumerate(items) if value == current_value))

    def showPopup(self) -> None:
        longest_texts = nlargest(300, map(self.itemText, range(self.count())), key=len)
        max_text_width = max(map(self.fontMetrics().horizontalAdvance, longest_texts), default=0)
        self.view().setMinimumWidth(max_text_width + 40)
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the parent must not change the value


def create_checkbox(text: str, tooltip: str) -> QCheckBox:
    return with_tooltip(CheckBox(text), tooltip)


def create_spin_box(tooltip: str, minimum: int, maximum: int, value: int = 0, **properties: Any) -> QSpinBox:
    """Create a spin box that emits a typed value only when editing is finished."""
    widget = with_tooltip(QSpinBox(minimum=minimum, maximum=maximum, **properties), tooltip)
    widget.setValue(value)
    widget.setKeyboardTracking(False)
    return widget


def format_shortcut(keys: str) -> str:
    """Return `keys`, such as `Ctrl+B`, as the platform writes them: `⌘B` on macOS."""
    return QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)


def with_tooltip[W: QWidget](widget: W, tooltip: str) -> W:
    widget.setToolTip(format_tooltip(tooltip))
    return widget


def show_menu(parent: QWidget, items: Choices, position: QPoint, tooltips: Mapping[str, str] | None = None) -> None:
    """Show a context menu of `items` at the global `position`. An item with no callback is disabled.

    `tooltips` are by the item's text.
    """
    menu = QMenu(parent, toolTipsVisible=bool(tooltips))
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for text, callback in items:
        action = (
            menu.addAction(escape_mnemonics(text), callback) if callback else menu.addAction(escape_mnemonics(text))
        )
        action.setEnabled(callback is not None)
        action.setToolTip(format_tooltip((tooltips or {}).get(text, "")))
    menu.popup(position)


def list_selected_ranges(view: QAbstractItemView) -> list[QItemSelectionRange]:
    selection = view.selectionModel().selection()
    return [selection.at(index) for index in range(selection.count())]


class Dialog(QDialog):
    """A dialog that is deleted when it is closed, unless `is_reused`."""

    def __init__(self, parent: QWidget, title: str, is_reused: bool = False) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, not is_reused)

    def showEvent(self, event: QShowEvent) -> None:
        for view in self.findChildren(QAbstractItemView):
            if not view.findChild(ItemTooltipFilter, options=Qt.FindChildOption.FindDirectChildrenOnly):
                ItemTooltipFilter(view)
        super().showEvent(event)
