"""Walks the window's tabs, menus and dialogs, and finds clipped or overlapping widgets."""

from itertools import combinations

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QAbstractSpinBox,
    QComboBox,
    QDialog,
    QLabel,
    QLineEdit,
    QTabBar,
    QTabWidget,
    QToolButton,
    QWidget,
)

from pcadesk.view.elision import ElisionMixin

SCREEN_SIZE = QSize(1280, 720)
MAX_DIALOG_SIZE = SCREEN_SIZE - QSize(0, 40)  # a dialog's title bar is outside its size
_TEXT_WIDGET_TYPES = QLabel, QAbstractButton, QComboBox, QTabBar, QLineEdit, QAbstractSpinBox
_FILE_ACTION_PREFIXES = ("Open", "Save", "Project", "Load ")  # these show the platform's file dialog


def iter_tabs(driver, card_names):
    """Show each tab, and each content of the cards with `card_names`. Yield a description of each view."""
    tabs = driver.workspace.tabs
    for index in filter(tabs.isTabVisible, range(tabs.count())):
        tabs.setCurrentIndex(index)
        driver.wait_until_idle()
        yield tabs.tabText(index)
        for card in [card for card in driver.workspace.cards.values() if card.isVisible() and card.name in card_names]:
            initial_key = card.content_key
            for key in [key for key in card.content_labels if key != initial_key]:
                card.select_content(key)
                driver.wait_until_idle()
                yield f"{tabs.tabText(index)}: {key}"
            card.select_content(initial_key)


def iter_button_menus(parent):
    """Open the menu of each visible tool button in `parent`, and yield it."""
    for button in parent.findChildren(QToolButton):
        if button.isVisible() and (menu := button.menu()):
            menu.popup(button.mapToGlobal(QPoint()))
            yield menu
            menu.hide()


def iter_dialogs(driver, skipped_texts=()):
    """Open the dialog of each enabled action, and yield it, once for each of its tabs."""
    for action in driver.window.findChildren(QAction, options=Qt.FindChildOption.FindDirectChildrenOnly):
        has_dialog = action.text().endswith("…") or action.iconText() in ("How PCA works", "Manual")
        is_skipped = action.iconText() in skipped_texts or action.iconText().startswith(_FILE_ACTION_PREFIXES)
        if is_skipped or not has_dialog or not action.isEnabled():
            continue
        action.trigger()
        driver.wait_for_preview()
        if dialog := driver.find_dialog(QDialog):
            yield dialog
            for tabs in dialog.findChildren(QTabWidget):
                for index in range(1, tabs.count()):
                    tabs.setCurrentIndex(index)
                    driver.wait_until_idle()
                    yield dialog
            dialog.reject()
            driver.wait_until_idle()


def describe_widget(widget):
    text = widget.currentText() if isinstance(widget, QComboBox) else widget.property("text")
    return f"{type(widget).__name__} {(text or widget.accessibleName())[:60]!r}"


def _is_text_clipped(widget):
    if isinstance(widget, QLabel) and not widget.text():
        return False
    if isinstance(widget, ElisionMixin):
        return widget.height() < widget.fontMetrics().height()
    if isinstance(widget, QLabel) and widget.wordWrap():
        return widget.height() < widget.heightForWidth(widget.width())
    if isinstance(widget, QLineEdit | QAbstractSpinBox):  # these scroll their text
        return widget.height() < widget.fontMetrics().height()
    if isinstance(widget, QComboBox):
        return widget.width() < widget.fontMetrics().horizontalAdvance(widget.currentText()) + 24
    return bool(widget.property("text") or isinstance(widget, QTabBar)) and widget.width() < widget.sizeHint().width()


def _is_cut_by_ancestor(widget):
    """Whether part of `widget` is outside an ancestor, in a direction in which that does not scroll."""
    rect = widget.geometry()
    while not (parent := widget.parentWidget()).isWindow():
        if isinstance(area := parent.parentWidget(), QAbstractScrollArea):
            return rect.right() > parent.width() and not area.horizontalScrollBar().isVisible()
        if not parent.rect().contains(rect):
            return True
        widget, rect = parent, rect.translated(parent.pos())
    return not parent.rect().contains(rect)


def list_layout_faults(window, max_size):
    """Describe what is wrong with the top-level widget `window`, which must fit `max_size`."""
    size = window.size().expandedTo(window.minimumSizeHint())
    faults = [] if size.boundedTo(max_size) == size else [f"needs {size.width()} x {size.height()} pixels"]
    widgets = [
        widget
        for widget in window.findChildren(QWidget)
        if isinstance(widget, _TEXT_WIDGET_TYPES)
        and widget.isVisible()
        and widget.window() is window
        and widget.width()
    ]
    faults += [
        f"{describe_widget(item)} is clipped" for item in widgets if _is_text_clipped(item) or _is_cut_by_ancestor(item)
    ]
    return faults + [
        f"{describe_widget(first)} overlaps {describe_widget(second)}"
        for first, second in combinations(widgets, 2)
        if first.parentWidget() is second.parentWidget() and first.geometry().intersects(second.geometry())
    ]
