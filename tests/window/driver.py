"""Drives the real window with mouse and key events, as a user does."""

import time
from copy import replace

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QAction, QImage, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QMenu, QMessageBox

from pcadesk.controller.application import ApplicationController
from pcadesk.plots.drawing.spec import Points
from pcadesk.view.canvas.plot_view import PlotView
from pcadesk.view.cards.controls.fields import FieldSection
from pcadesk.view.dialogs.step import StepDialog
from pcadesk.view.workspace import TAB_NAMES

LEFT_BUTTON, NO_MODIFIERS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def wait_until(condition, timeout_seconds=60):
    """Run the event loop until `condition()` is true."""
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline, f"timed out after {timeout_seconds} s"
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        time.sleep(0.001)


class WindowDriver:
    def __init__(self, app, size=(1280, 720)):
        self.controller = ApplicationController(app)
        self.window, self.session = self.controller.window, self.controller.session
        self.window.resize(*size)
        self.window.show()
        self.window.activateWindow()
        QTest.qWaitForWindowActive(self.window)

    @property
    def workspace(self):
        return self.window.workspace

    @property
    def analysis(self):
        return self.session.state.require_analysis()

    @property
    def selected_rows(self):
        return [] if self.session.selection.rows is None else np.flatnonzero(self.session.selection.rows).tolist()

    def wait_until_idle(self, timeout_seconds=60):
        for _ in range(3):
            QApplication.processEvents()
            wait_until(lambda: self.controller.presenter.is_idle, timeout_seconds)
        views = self.window.findChildren(PlotView)
        while any(view.is_rendering for view in views):
            wait_until(lambda: not any(view.is_rendering for view in views))
            QApplication.processEvents()  # paints the result, which requests another if the view has changed since

    def open_file(self, path):
        if state := self.session.state:  # suppresses the prompt about unsaved work
            self.session.mark_saved(replace(state, document=self.session.document), self.session.data_revision, None)
        self.controller.opening.open_path(str(path))
        self.wait_until_idle()

    def find_action(self, text):
        """Return the menu bar's action with `text`, which omits the mnemonic, the ellipsis and the step of Undo."""
        (action,) = (
            action
            for action in self.window.findChildren(QAction, options=Qt.FindChildOption.FindDirectChildrenOnly)
            if action.iconText() == text
        )
        return action

    def trigger_action(self, text):
        action = self.find_action(text)
        assert action.isEnabled(), f"the action {text!r} is disabled"
        action.trigger()
        self.wait_until_idle()

    def click_tab(self, name):
        tab_bar = self.workspace.tabs.tabBar()
        self.click_widget(tab_bar, tab_bar.tabRect(TAB_NAMES.index(name)).center())

    def get_card(self, name="overview scores"):
        return self.workspace.cards[name]

    def get_plot_control(self, name, card=None):
        """Return the picker or checkbox of the field `name` in the menus of `card`, or of the overview's scores."""
        sections = [section for section in self.list_plot_sections(card) if isinstance(section, FieldSection)]
        return next(filter(None, ((section.pickers | section.checkboxes).get(name) for section in sections)))

    def list_plot_sections(self, card=None):
        """Return the sections of both menus of `card`, built and updated as they are when a menu opens."""
        controls = (card or self.get_card()).controls
        buttons = controls.style_button, controls.options_button
        for button in buttons:
            button.menu().aboutToShow.emit()
        return [section for button in buttons for section in button.sections]

    def click_widget(self, widget, position=None, modifiers=NO_MODIFIERS):
        assert widget.isVisible()
        assert widget.isEnabled()
        QTest.mouseClick(
            widget, LEFT_BUTTON, modifiers, QPoint(10, widget.height() // 2) if position is None else position
        )
        self.wait_until_idle()

    def click_button(self, text, parent=None):
        """Click the visible button with `text` in `parent`, or in the main window."""
        buttons = (parent or self.window).findChildren(QAbstractButton)
        self.click_widget(next(button for button in buttons if button.text() == text and button.isVisible()))

    def press_key(self, key, modifiers=NO_MODIFIERS, widget=None):
        QTest.keyClick(widget or QApplication.focusWidget() or self.window, key, modifiers)
        self.wait_until_idle()

    def type_text(self, widget, text, press_enter=True):
        widget.setFocus()
        widget.selectAll()
        QTest.keyClicks(widget, text)
        if press_enter:
            self.press_key(Qt.Key.Key_Return, widget=widget)

    def pick_item(self, picker, text):
        index = picker.findText(text)
        assert index >= 0, f"the picker has no item {text!r}"
        picker.showPopup()
        picker.view().setCurrentIndex(picker.model().index(index, 0))
        self.press_key(Qt.Key.Key_Return, widget=picker.view())
        picker.window().activateWindow()  # offscreen, no window manager reactivates it after the popup
        self.wait_until_idle()

    def click_popup_item(self, text):
        menu = self.find_dialog(QMenu)
        action = next(action for action in menu.actions() if action.text() == text)
        self.click_widget(menu, menu.actionGeometry(action).center())

    def open_step_dialog(self, *menu_texts):
        """Follow `menu_texts` through the sidebar's menu of steps, and return the dialog with its preview."""
        menu = self.workspace.sidebar.step_menu
        for text in menu_texts:
            action = next(action for action in menu.actions() if action.iconText() == text)
            menu = action.menu()
        assert action.isEnabled(), f"the action {text!r} is disabled"
        action.trigger()
        return self.wait_for_preview()

    def wait_for_preview(self):
        """Return the open StepDialog, once it shows the preview of its form."""
        self.wait_until_idle()
        if (dialog := self.find_dialog(StepDialog)) and dialog.typing_timer.isActive():
            dialog.request_preview()
            self.wait_until_idle()
        return dialog

    def click_context_menu_item(self, widget, text):
        widget.setFocus()
        widget.customContextMenuRequested.emit(widget.rect().center())
        self.click_popup_item(text)

    def map_to_pixel(self, canvas, x, y):
        return canvas.plot_rect.topLeft() + QPointF(*canvas.transform.to_pixels(x, y)).toPoint()

    def get_points(self, canvas):
        """Return the largest Points mark of `canvas`."""
        return max((mark for mark in canvas.spec.marks if isinstance(mark, Points)), key=lambda mark: len(mark.x))

    def locate_row(self, canvas, row):
        return self.map_to_pixel(canvas, self.get_points(canvas).x[row], self.get_points(canvas).y[row])

    def move_mouse(self, canvas, pixel, buttons=Qt.MouseButton.NoButton, modifiers=NO_MODIFIERS):
        positions = QPointF(pixel), QPointF(canvas.mapToGlobal(pixel))
        event = QMouseEvent(QEvent.Type.MouseMove, *positions, Qt.MouseButton.NoButton, buttons, modifiers)
        QApplication.sendEvent(canvas, event)

    def drag_mouse(self, canvas, *path, modifiers=NO_MODIFIERS):
        """Drag through the (x, y) points of `path`, which are in data coordinates."""
        pixels = [self.map_to_pixel(canvas, *point) for point in path]
        QTest.mousePress(canvas, LEFT_BUTTON, modifiers, pixels[0])
        for pixel in pixels[1:]:
            self.move_mouse(canvas, pixel, LEFT_BUTTON, modifiers)
        QTest.mouseRelease(canvas, LEFT_BUTTON, modifiers, pixels[-1])
        self.wait_until_idle()

    def find_dialog(self, widget_type=QMessageBox):
        """Return the visible top-level widget of `widget_type`, or None."""
        widgets = QApplication.topLevelWidgets()
        return next((widget for widget in widgets if isinstance(widget, widget_type) and widget.isVisible()), None)

    def close(self):
        for widget in QApplication.topLevelWidgets():
            if widget is not self.window and widget.isVisible():
                widget.hide()
        self.controller.close()
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def grab_pixels(widget):
    """Return the rendered widget as RGB values of shape (height, width, 3)."""
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    return np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)[..., :3].astype(int)
