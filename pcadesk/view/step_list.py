"""The ordered list of steps, in which each can be edited, switched off or removed, and a transform moved."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QApplication,
    QListWidget,
    QListWidgetItem,
    QSizePolicy,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from pcadesk.core.edits import Edit
from pcadesk.model.steps.step import TableStep
from pcadesk.view.intents import Intents
from pcadesk.view.lazy_table_view import ModelIndex
from pcadesk.view.theme import get_colour, load_icon
from pcadesk.view.widgets import format_tooltip, show_menu

MAX_VISIBLE_STEP_COUNT = 6
_BUTTON_WIDTH_PIXELS = 20  # of the checkbox at the left of a step, and of the cross at its right
_Key = Qt.Key


class _StepDelegate(QStyledItemDelegate):
    """Draws a cross at the right of each step whose UserRole is true."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        text_option, rect = QStyleOptionViewItem(option), option.rect
        text_option.rect = rect.adjusted(0, 0, -_BUTTON_WIDTH_PIXELS, 0)
        super().paint(painter, text_option, index)
        if index.data(Qt.ItemDataRole.UserRole):
            load_icon("close").paint(painter, QRect(rect.right() - 16, rect.center().y() - 6, 14, 14))


class StepList(QListWidget):
    """It is as tall as its steps, and hidden without any. It shows the document, so a click changes no item itself."""

    def __init__(self, intents: Intents) -> None:
        super().__init__()
        self.intents = intents
        self.steps: list[TableStep] = []
        self._press: tuple[int, QPoint] | None = None  # the row and the position at which the left button went down
        self._drop_row: int | None = None  # while a step is dragged
        self.setAccessibleName("Steps")
        self.setProperty("boxed", True)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.setItemDelegate(_StepDelegate(self))
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._show_context_menu)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.hide()

    def set_steps(self, steps: list[TableStep]) -> None:
        if [step.text for step in steps] != [step.text for step in self.steps]:
            self._press = self._drop_row = None
        row, scroll_position = self.currentRow(), self.verticalScrollBar().value()
        self.steps = steps
        self.clear()
        for step in steps:
            self.addItem(self._create_item(step))
        self.setVisible(bool(steps))
        if steps:
            self.updateGeometry()
            self.setCurrentRow(min(max(row, 0), len(steps) - 1))
            self.doItemsLayout()
            self.verticalScrollBar().setValue(scroll_position)

    def sizeHint(self) -> QSize:
        return QSize(0, self.sizeHintForRow(0) * min(self.count(), MAX_VISIBLE_STEP_COUNT) + 2 * self.frameWidth())

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.sizeHintForRow(0) + 2 * self.frameWidth())

    def _create_item(self, step: TableStep) -> QListWidgetItem:
        item = QListWidgetItem(" ".join(step.text.split()))
        item.setFlags(Qt.ItemFlag.ItemIsEnabled)
        item.setSizeHint(QSize(0, self.fontMetrics().height() + 5))
        item.setData(Qt.ItemDataRole.UserRole, step.removal is not None)
        if step.toggle:
            item.setCheckState(Qt.CheckState.Checked if step.is_enabled else Qt.CheckState.Unchecked)
        if not step.is_enabled:
            item.setForeground(get_colour("soft"))
        lines = (
            step.text,
            step.method_sentence,
            "Click it or press Enter to edit it." if self._bind_editor(step) else "",
            f"The tick or Space switches it {'off' if step.is_enabled else 'on'}." if step.toggle else "",
            "Drag it, or press Alt+Up or Alt+Down, to move it." if step.build_move else "",
            "The cross or Delete removes it." if step.removal else "",
        )
        item.setToolTip(format_tooltip("\n".join(filter(None, lines))))
        return item

    def _bind_editor(self, step: TableStep) -> Callable[[], object] | None:
        commands = self.intents.steps
        return partial(commands.show_editor, step.kind, step.index) if commands.has_editor(step.kind) else None

    def _bind_edit(self, edit: Edit | None) -> Callable[[], object] | None:
        return partial(self.intents.edit_requested.emit, edit) if edit else None

    def _find_step(self, position: QPoint) -> TableStep | None:
        index = self.indexAt(position)
        return self.steps[index.row()] if index.isValid() else None

    def _list_movable_rows(self, row: int) -> list[int]:
        """Return the rows to which the step in `row` can move, with `row` itself."""
        step = self.steps[row]
        return [index for index, other in enumerate(self.steps) if other.kind == step.kind and other.build_move]

    def _bind_move(self, row: int, new_row: int) -> Callable[[], object] | None:
        build_move = self.steps[row].build_move
        if not build_move or new_row == row or new_row not in self._list_movable_rows(row):
            return None
        edit = build_move(self.steps[new_row].index)

        def move_step() -> None:
            self.setCurrentRow(new_row)
            self.intents.edit_requested.emit(edit)

        return move_step

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        position = event.position().toPoint()
        is_movable = (
            event.button() == Qt.MouseButton.LeftButton and (step := self._find_step(position)) and step.build_move
        )
        self._press = (self.indexAt(position).row(), position) if is_movable else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._press:
            return
        (row, start), y = self._press, event.position().toPoint().y()
        if self._drop_row is not None or abs(y - start.y()) >= QApplication.startDragDistance():
            distances = {
                other: abs(self._get_row_rect(other).center().y() - y) for other in self._list_movable_rows(row)
            }
            self._drop_row = min(distances, key=distances.__getitem__)
            self.scrollToItem(self.item(self._drop_row))
            self.viewport().update()

    def _get_row_rect(self, row: int) -> QRect:
        return self.visualItemRect(self.item(row))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._press and self._drop_row is not None:
            row, rect = self._press[0], self._get_row_rect(self._drop_row)
            with QPainter(self.viewport()) as painter:
                painter.fillRect(self._get_row_rect(row), get_colour("accent", 0.15))
                y = rect.bottom() - 1 if self._drop_row > row else rect.top()
                painter.fillRect(rect.left(), y, rect.width(), 2, get_colour("accent"))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        position, press, drop_row = event.position().toPoint(), self._press, self._drop_row
        self._press = self._drop_row = None
        if press and drop_row is not None:
            self.viewport().update()
            if move_step := self._bind_move(press[0], drop_row):
                move_step()
            return
        if event.button() != Qt.MouseButton.LeftButton or not (step := self._find_step(position)):
            return
        command = self._bind_editor(step)
        if position.x() < _BUTTON_WIDTH_PIXELS and step.toggle:
            command = self._bind_edit(step.toggle)
        elif position.x() >= self.viewport().width() - _BUTTON_WIDTH_PIXELS:
            command = self._bind_edit(step.removal)
        if command:
            command()

    def event(self, event: QEvent) -> bool:
        # In the window, Delete is the shortcut that excludes the selected rows.
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            event.setAccepted(event.key() == _Key.Key_Delete)
            return event.isAccepted()
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = self.steps[row := self.currentRow()]
        commands: dict[int, Callable[[], object] | None] = {
            _Key.Key_Space: self._bind_edit(step.toggle),
            **dict.fromkeys((_Key.Key_Return, _Key.Key_Enter, _Key.Key_F2), self._bind_editor(step)),
            **dict.fromkeys((_Key.Key_Delete, _Key.Key_Backspace), self._bind_edit(step.removal)),
        }
        if event.modifiers() & (Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.ControlModifier):
            commands = {_Key.Key_Up: self._bind_move(row, row - 1), _Key.Key_Down: self._bind_move(row, row + 1)}
        if command := commands.get(event.key()):
            command()
        else:
            super().keyPressEvent(event)

    def _show_context_menu(self, position: QPoint) -> None:
        if step := self._find_step(position):
            row = self.indexAt(position).row()
            moves = [("Move up", self._bind_move(row, row - 1)), ("Move down", self._bind_move(row, row + 1))]
            entries = [
                ("Edit…", self._bind_editor(step)),
                ("Switch off" if step.is_enabled else "Switch on", self._bind_edit(step.toggle)),
                *(moves if step.build_move else ()),
                ("Remove", self._bind_edit(step.removal)),
            ]
            show_menu(self, entries, self.viewport().mapToGlobal(position))
