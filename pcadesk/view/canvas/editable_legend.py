"""Translates mouse and key events on a legend into selecting, hiding, editing, reordering and moving."""

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QListWidget

from pcadesk.plots.drawing.spec import LegendEntry
from pcadesk.view.canvas.legend import ICON_SIZE, LegendList
from pcadesk.view.intents import get_selection_mode
from pcadesk.view.theme import create_pen

_KEY_STEPS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Left: -1, Qt.Key.Key_Down: 1, Qt.Key.Key_Right: 1}


class EditableLegend(LegendList):
    """A click on a name selects its group, a click on a symbol hides it, and a double click edits it.

    Dragging a group reorders it, and dragging anything else moves the legend.
    """

    entry_selected = Signal(object, str)  # a LegendEntry and a selection mode
    selection_revoked = Signal()  # the click that selected a group was the first of a double click
    entry_toggled = Signal(object)
    editor_requested = Signal(int)  # a row
    groups_reordered = Signal(str, list)  # a column and the original names of its groups
    dragged = Signal(QPoint)  # the global position of the top left corner
    dropped = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._press_position: QPoint | None = None
        self._pressed_row = -1
        self._drop_row: int | None = None
        self._is_moving = self._has_selected = False
        self._toggled_entry: LegendEntry | None = None
        # Hiding is an undo step, so it waits until the click cannot become a double click.
        self.toggle_timer = QTimer(self, singleShot=True)
        self.toggle_timer.timeout.connect(self._emit_toggle)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)

    def get_entry(self, row: int) -> LegendEntry | None:
        return self.entries[row] if 0 <= row < len(self.entries) else None

    def list_group_rows(self, row: int) -> list[int]:
        """Return the rows among which the one at `row` can be reordered."""
        if not (entry := self.get_entry(row)) or not entry.target:
            return []
        return [
            index
            for index, legend in enumerate(self.row_legends)
            if legend is self.row_legends[row] and self.entries[index]
        ]

    def move_group(self, row: int, new_row: int) -> None:
        if new_row != row and new_row in (rows := self.list_group_rows(row)):
            rows.insert(new_row - rows[0], rows.pop(row - rows[0]))
            targets = [entry.target for entry in map(self.get_entry, rows) if entry and entry.target]
            self.setCurrentRow(new_row)
            self.groups_reordered.emit(targets[0].column, [target.group for target in targets])

    def describe_gestures(self, entry: LegendEntry | None) -> list[str]:
        if not entry or not entry.target:
            return ["Drag to move the legend.", "Right-click for its position."]
        return [
            "Double-click for its colour, symbol and name.",
            "Drag to reorder.",
            "Click the name to select the group.",
            *["Click the symbol to hide or show it."] * entry.can_hide,
            "Right-click for more.",
        ]

    def _emit_toggle(self) -> None:
        self.toggle_timer.stop()
        self.entry_toggled.emit(self._toggled_entry)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.toggle_timer.isActive():
            self._emit_toggle()
        position, self._has_selected = event.position().toPoint(), False
        self._pressed_row = self.indexAt(position).row()
        self._press_position = position if event.button() == Qt.MouseButton.LeftButton else None
        self.setCurrentRow(self._pressed_row)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._press_position is None:
            return
        position, rows = event.position().toPoint(), self.list_group_rows(self._pressed_row)
        is_dragging = self._is_moving or self._drop_row is not None
        if not is_dragging and (position - self._press_position).manhattanLength() < QApplication.startDragDistance():
            return
        has_left_untitled = all(self.entries) and not self.rect().adjusted(-20, -40, 20, 40).contains(position)
        if self._is_moving or not rows or has_left_untitled:
            self._is_moving, self._drop_row = True, None
            self.dragged.emit(event.globalPosition().toPoint() - self._press_position)
        else:
            self._drop_row = min(rows, key=lambda row: self._measure_distance(row, position))
            self.scrollToItem(self.item(self._drop_row))
        self.viewport().update()

    def _measure_distance(self, row: int, position: QPoint) -> int:
        """Return the Manhattan distance from `position` to the rectangle of `row`."""
        rect, x, y = self.visualItemRect(self.item(row)), position.x(), position.y()
        return max(rect.left() - x, x - rect.right(), 0) + max(rect.top() - y, y - rect.bottom(), 0)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        position, drop_row, was_moving = self._press_position, self._drop_row, self._is_moving
        self._press_position, self._drop_row, self._is_moving = None, None, False
        self.viewport().update()
        if was_moving:
            self.dropped.emit()
        elif drop_row is not None:
            self.move_group(self._pressed_row, drop_row)
        elif position is not None and (entry := self.get_entry(self._pressed_row)):
            is_on_symbol = position.x() < self.visualItemRect(self.item(self._pressed_row)).left() + ICON_SIZE + 5
            if entry.can_hide and (is_on_symbol or entry.is_hidden):
                self._toggled_entry = entry
                self.toggle_timer.start(QApplication.doubleClickInterval())
            elif entry.get_row_mask:
                self._has_selected = True
                self.entry_selected.emit(entry, get_selection_mode(event.modifiers()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        row = self.indexAt(event.position().toPoint()).row()
        if event.button() != Qt.MouseButton.LeftButton or row < 0:
            return
        self.toggle_timer.stop()
        self._press_position = None
        if self._has_selected:
            self._has_selected = False
            self.selection_revoked.emit()
        self.editor_requested.emit(row)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, row = Qt.Key(event.key()), self.currentRow()
        entry = self.get_entry(row)
        if key == Qt.Key.Key_F2 and row >= 0:
            self.editor_requested.emit(row)
        elif key in _KEY_STEPS and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.move_group(row, row + _KEY_STEPS[key])
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and entry and entry.get_row_mask:
            self.entry_selected.emit(entry, get_selection_mode(event.modifiers()))
        elif key == Qt.Key.Key_Space and entry and entry.can_hide:
            self.entry_toggled.emit(entry)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw a line where a dragged group would be dropped."""
        super().paintEvent(event)
        if self._drop_row is None or self._drop_row == self._pressed_row or self._drop_row >= self.count():
            return
        rect, is_after = self.visualItemRect(self.item(self._drop_row)), self._drop_row > self._pressed_row
        if self.flow() == QListWidget.Flow.LeftToRight:
            ends = (rect.topRight(), rect.bottomRight()) if is_after else (rect.topLeft(), rect.bottomLeft())
        else:
            ends = (rect.bottomLeft(), rect.bottomRight()) if is_after else (rect.topLeft(), rect.topRight())
        with QPainter(self.viewport()) as painter:
            painter.setPen(create_pen("accent", 2))
            painter.drawLine(*ends)
