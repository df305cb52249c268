"""Translates mouse and key events into zooming, selecting and dragging."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from pcadesk.core.edits import Edit
from pcadesk.model.label_edits import build_move_edit
from pcadesk.plots.drawing.label_layout import PositionedLabel
from pcadesk.plots.drawing.pins import LabelKey
from pcadesk.plots.drawing.spec import Arrows, Hit, PlotSpec, ViewRange
from pcadesk.view.canvas.label_actions import LabelActions
from pcadesk.view.canvas.plot_view import PlotView
from pcadesk.view.canvas.pointer_marks import DragHandles
from pcadesk.view.intents import Tool, get_selection_mode
from pcadesk.view.widgets import create_label

_DRAG_THRESHOLD_PIXELS, _HANDLE_TOLERANCE_PIXELS, _SHAFT_TOLERANCE_PIXELS = 4, 9, 4
_KEY_PANS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}
_KEY_ZOOMS = {Qt.Key.Key_Plus: 0.8, Qt.Key.Key_Equal: 0.8, Qt.Key.Key_Minus: 1.25}


class _Target(NamedTuple):
    """What is under the pointer."""

    hit: Hit | None = None
    label: PositionedLabel | None = None
    key: LabelKey | None = None  # of the hit, or else of the label, or else of the arrow whose shaft is there


class Canvas(PlotView):
    rows_selected = Signal(object, str)  # a row mask, a row index or None, and a SelectionMode
    projected_rows_selected = Signal(object, str)  # a mask of the projected rows, and a SelectionMode
    variable_clicked = Signal(str)
    edit_requested = Signal(object)  # an Edit
    point_dragged = Signal(float, float)  # data coordinates under the pressed button, if `tool` is "point"

    def __init__(self) -> None:
        super().__init__()
        self.tool: Tool = "pan"
        self.hover_label = create_label()
        self._press_position: QPointF | None = None
        self._last_position = QPointF()
        self._gesture = ""  # empty until the mouse has moved _DRAG_THRESHOLD_PIXELS
        self._handle: tuple[DragHandles, int] | None = None  # the dragged item, and the index of its handle
        self._rotation_edit: Edit | None = None
        self._drag_path: list[tuple[float, float]] = []
        self._target = _Target()  # at the last press; a click may change the plot before it becomes a double click
        self._target_position = QPointF()  # on the screen
        self._clicked_variable = ""
        self._click_timer = QTimer(self, singleShot=True, interval=QApplication.doubleClickInterval())
        self._click_timer.timeout.connect(self._emit_variable_click)
        self.hover_label.setParent(self)
        self.hover_label.setObjectName("hover")
        self.hover_label.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hover_label.hide()
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def move_view(self, anchor: QPointF, target: QPointF, factor: float = 1) -> None:
        self._show_hit(None)
        super().move_view(anchor, target, factor)

    def set_spec(self, spec: PlotSpec | None, zoom: ViewRange | None = None) -> None:
        self._handle = None
        self.hover_label.hide()
        super().set_spec(spec, zoom)

    def _find_hit(self, position: QPointF) -> Hit | None:
        if not self.spec or not self.spec.hit_test or not self.plot_rect.contains(position.toPoint()):
            return None
        return self.spec.hit_test(*self.map_to_data(position), *self.transform.pixel_size)

    def _find_target(self, position: QPointF) -> _Target:
        """A pinned label hides the points behind it, and an automatic one does not."""
        source = label.source if (label := self.find_label(position)) else None
        if hit := None if source and source.pin else self._find_hit(position):
            return _Target(hit, label, hit.label_key)
        return _Target(None, label, source.key if source else self._find_shaft_key(position))

    def _find_shaft_key(self, position: QPointF) -> LabelKey | None:
        if not self.spec or not self.spec.hit_test:
            return None
        pixel_size = self.transform.pixel_size
        arrows = [np.column_stack([mark.x, mark.y]) for mark in self.spec.marks if isinstance(mark, Arrows)]
        tips = np.vstack([np.empty((0, 2)), *arrows])
        ends, pointer = tips / pixel_size, np.divide(self.map_to_data(position), pixel_size)
        fractions = np.clip(ends @ pointer / np.maximum((ends**2).sum(axis=1), 1), 0, 1)
        distances = np.hypot(*(ends * fractions[:, None] - pointer).T)
        if not (distances <= _SHAFT_TOLERANCE_PIXELS).any():
            return None
        x, y = tips[np.nanargmin(distances)].tolist()
        return hit.label_key if (hit := self.spec.hit_test(x, y, pixel_size[0], pixel_size[1])) else None

    @property
    def _label_actions(self) -> LabelActions:
        return LabelActions(self, self.edit_requested.emit)

    def list_label_actions(self, position: QPoint) -> list[tuple[str, Callable[[], object]]]:
        """Return the items for labels in a context menu at `position`."""
        target = self._find_target(QPointF(position))
        source = target.label and target.label.source
        return self._label_actions.list_menu_items(source.key if source else target.key)

    def _can_drag_label(self, label: PositionedLabel | None) -> bool:
        """A box or a lasso can start on an automatic label."""
        return bool(label and label.source and (label.source.pin or self.tool == "pan"))

    def _find_handle(self, position: QPointF) -> tuple[DragHandles, int] | None:
        x, tolerance = self.map_to_data(position)[0], _HANDLE_TOLERANCE_PIXELS * self.transform.pixel_size[0]
        handles = [(item, index) for item in self.pointer_marks.handles for index in range(len(item.positions))]
        return next((handle for handle in handles if abs(handle[0].positions[handle[1]] - x) <= tolerance), None)

    def _show_hit(self, hit: Hit | None, position: QPointF | None = None) -> None:
        if (ring_position := hit.position if hit else None) != self.pointer_marks.ring_position:
            self.pointer_marks.ring_position = ring_position
            self.update()
        if hit and position:
            if self.hover_label.parent() is self:
                self.hover_label.setParent(self.window())
            self.hover_label.setText("\n".join(hit.tooltip_lines))
            self.hover_label.adjustSize()
            point = self.mapTo(self.window(), position.toPoint())
            max_position = self.window().size() - self.hover_label.size()
            x = point.x() + 16 if point.x() + 16 < max_position.width() else point.x() - 16 - self.hover_label.width()
            self.hover_label.move(x, min(point.y() + 12, max_position.height()))
            self.hover_label.raise_()
        self.hover_label.setVisible(hit is not None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setFocus()
        if self.spec and event.button() != Qt.MouseButton.RightButton:
            self._press_position = self._last_position = event.position()
            self._gesture = ""
            self._handle, self._target = self._find_handle(event.position()), self._find_target(event.position())
            self._target_position = event.globalPosition()
            self._drag_path = [self.map_to_data(event.position())]
            if self.tool == "point":
                self.point_dragged.emit(*self._drag_path[0])

    def _choose_gesture(self, event: QMouseEvent) -> str:
        assert self.spec
        if event.buttons() & Qt.MouseButton.MiddleButton:
            return "pan"
        if self._handle or self.tool == "point":
            return "handle" if self._handle else "point"
        has_modifier = get_selection_mode(event.modifiers()) != "replace"
        if self._can_drag_label(self._target.label) and not has_modifier:
            return "label"
        if self.spec.find_rows_in_polygon and (self.tool != "pan" or has_modifier):
            return "lasso" if self.tool == "lasso" else "box"
        return "rotate" if self.spec.rotate_view else "pan"

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = event.position()
        if not self.spec:
            return
        if self._press_position is None:
            is_selecting = self.tool in ("box", "lasso") and self.spec.find_rows_in_polygon
            shape = Qt.CursorShape.CrossCursor if is_selecting else Qt.CursorShape.ArrowCursor
            target = self._find_target(position)
            shape = Qt.CursorShape.SizeAllCursor if self._can_drag_label(target.label) else shape
            self.setCursor(Qt.CursorShape.SizeHorCursor if self._find_handle(position) else shape)
            self._show_hit(target.hit, position)
            return
        if not self._gesture and (position - self._press_position).manhattanLength() >= _DRAG_THRESHOLD_PIXELS:
            self._gesture = self._choose_gesture(event)
            self._show_hit(None)
        if self._gesture:
            self._on_drag(position)
            self._last_position = position

    def _on_drag(self, position: QPointF) -> None:
        x, y = self.map_to_data(position)
        match self._gesture:
            case "pan":
                self.move_view(self._last_position, position)
            case "point":
                self.point_dragged.emit(x, y)
            case "label" if self._target.label and self._press_position is not None:
                self.label_layer.drag_label(self._target.label, position - self._press_position, self.transform.size)
                self.update()
            case "handle" if self._handle:
                self._handle[0].positions[self._handle[1]] = float(np.clip(x, *self.transform.ranges[0]))
                self.update()
            case "rotate" if self.spec and self.spec.rotate_view:
                spec, self._rotation_edit = self.spec.rotate_view(*((position - self._last_position) * 0.5).toTuple())
                self.set_spec(spec)
            case "box" | "lasso":
                (left, top), self._drag_path = self._drag_path[0], [*self._drag_path, (x, y)]
                self.pointer_marks.outline = np.array(
                    self._drag_path if self._gesture == "lasso" else [(left, top), (x, top), (x, y), (left, y)]
                )
                self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        press_position = self._press_position
        self._press_position = None
        outline = self.pointer_marks.outline
        self.pointer_marks.outline = None
        self.update()
        if press_position is None or not self.spec:
            return
        if not self._gesture:
            self._on_click(event)
        elif outline is not None and self.spec.find_rows_in_polygon:
            self.rows_selected.emit(self.spec.find_rows_in_polygon(outline), get_selection_mode(event.modifiers()))
        elif self._gesture == "label" and (label := self.label_layer.dragged_label):
            source = label.source
            assert source and source.key
            self.edit_requested.emit(
                build_move_edit(source.key, [source.mark.view_name], source.compute_offset(label.box))
            )
        elif self._gesture == "rotate":
            self.edit_requested.emit(self._rotation_edit)
        elif self._gesture == "handle" and self._handle:
            mark, positions = self._handle[0].mark, sorted(self._handle[0].positions)
            build_edit: Any = mark.on_drag
            self._handle[0].reset_positions()
            self.edit_requested.emit(build_edit(*positions))

    def _on_click(self, event: QMouseEvent) -> None:
        hit, mode = self._target.hit, get_selection_mode(event.modifiers(), is_single_row=True)
        if hit and hit.row is not None:
            self.rows_selected.emit(hit.row, mode)
        elif hit and hit.get_row_mask:
            self.rows_selected.emit(hit.get_row_mask(), get_selection_mode(event.modifiers()))
        elif hit and hit.get_projected_mask:
            self.projected_rows_selected.emit(hit.get_projected_mask(), mode)
        elif hit and hit.variable is not None:
            self._clicked_variable = hit.variable
            if hit.label_key:  # a double click must not recolour the points
                self._click_timer.start()
            else:
                self._emit_variable_click()
        elif not hit and not self._target.key and mode == "replace" and self.spec and self.spec.find_rows_in_polygon:
            self.rows_selected.emit(None, mode)

    def _emit_variable_click(self) -> None:
        self.variable_clicked.emit(self._clicked_variable)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.RightButton:
            return
        is_at_last_press = (
            event.globalPosition() - self._target_position
        ).manhattanLength() <= _HANDLE_TOLERANCE_PIXELS
        hit, label, key = self._target if is_at_last_press else self._find_target(event.position())
        if key and get_selection_mode(event.modifiers()) == "replace":
            self._click_timer.stop()
            if hit and hit.variable is None:
                self.rows_selected.emit(None, "replace")
            if label and label.source and not hit:
                self._label_actions.show_dialog([label.source])
            else:
                self._label_actions.toggle_pin(key)
        elif self._find_hit(event.position()) and (key or not self.zoom):
            self.mousePressEvent(event)
        else:
            self.reset_zoom()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.spec:
            self.move_view(event.position(), event.position(), 0.8 ** (event.angleDelta().y() / 120))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if self.spec and self.spec.rotate_view and key in _KEY_PANS:
            self.edit_requested.emit(self.spec.rotate_view(*(10 * step for step in _KEY_PANS[key]))[1])
        elif self.spec and (key in _KEY_PANS or key in _KEY_ZOOMS):
            centre = QPointF(self.plot_rect.center())
            self.move_view(centre, centre - QPointF(*_KEY_PANS.get(key, (0, 0))) * 40, _KEY_ZOOMS.get(key, 1))
        else:
            event.ignore()

    def leaveEvent(self, event: QEvent) -> None:
        self._show_hit(None)

    def hideEvent(self, event: QEvent) -> None:
        self._show_hit(None)
