"""A list of columns, in which a checked column is a variable."""

import operator
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

import numpy as np
import pyarrow.compute as pc
from PySide6.QtCore import QAbstractListModel, QModelIndex, QPoint, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QApplication, QListView

from pcadesk.core.data import arrow
from pcadesk.core.data.table import Column, GroupOrigin, Role, RoleReason
from pcadesk.core.formatting import select_plural
from pcadesk.model.search import find_matching_indices
from pcadesk.view.intents import Intents
from pcadesk.view.lazy_table_view import ModelIndex
from pcadesk.view.theme import get_colour
from pcadesk.view.widgets import format_tooltip, list_selected_ranges, show_menu

_ROLE, _FLAG = Qt.ItemDataRole, Qt.ItemFlag
_CHECKBOX_WIDTH_PIXELS = 20
LAYOUT_BATCH_SIZE = 400  # rows in each event; Qt calls the Python model for each
_MAX_INSPECTED_COUNT = 1000  # of columns, and of cells in each, when the context menu looks for words
_BASE_FLAGS = _FLAG.ItemIsEnabled | _FLAG.ItemIsSelectable | _FLAG.ItemNeverHasChildren


def _is_checkable(column: Column) -> bool:
    """Whether `column` can be a variable. Numbers from another table can only be treated as categories first."""
    return (column.values is None or not column.is_quantity) and column.origin is not GroupOrigin.CLUSTERING


class _ColumnListModel(QAbstractListModel):
    def __init__(self, intents: Intents) -> None:
        super().__init__()
        self.intents = intents
        self.columns: list[Column] = []
        self.display_names: dict[str, str] = {}
        self.variable_annotations: Mapping[str, arrow.StringArray] = {}
        self.get_remark: Callable[[Column], str] = lambda _: ""
        self.pending_checks: dict[str, bool] = {}  # by column name; changes that are still being computed

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.columns)

    def flags(self, index: ModelIndex) -> Qt.ItemFlag:
        return _BASE_FLAGS | _FLAG.ItemIsUserCheckable if _is_checkable(self.columns[index.row()]) else _BASE_FLAGS

    def is_checked(self, column: Column) -> bool:
        return self.pending_checks.get(column.name, column.role is Role.VARIABLE)

    def data(self, index: ModelIndex, role: int = _ROLE.DisplayRole) -> Any:
        column = self.columns[index.row()]
        if role == _ROLE.DisplayRole:
            name = " ".join(self.display_names.get(column.name, column.name).split())
            return "  ·  ".join(filter(None, [name, self.get_remark(column)]))
        if role == _ROLE.CheckStateRole and _is_checkable(column):
            if not self.is_checked(column):
                return Qt.CheckState.Unchecked
            # A numeric variable has a remark if it is outside the fit, as when it is cropped.
            is_unfitted = column.role is Role.VARIABLE and not column.level and self.get_remark(column)
            return Qt.CheckState.PartiallyChecked if is_unfitted else Qt.CheckState.Checked
        if role == _ROLE.ForegroundRole and column.role in (Role.VARIABLE, Role.DROPPED) and not column.level:
            return get_colour("soft") if self.get_remark(column) else None
        if role == _ROLE.ToolTipRole:
            hint = "Click to colour by it, double-click to rename."
            if not column.is_numeric and not self.is_checked(column) and _is_checkable(column):
                hint = f"Tick to analyse its categories. {hint}"
            lines = column.name, *self._describe_column(column), self.get_remark(column), hint
            return format_tooltip("\n".join(filter(None, lines)))
        return None

    def _describe_column(self, column: Column) -> list[str]:
        """Return a line for each of `variable_annotations` that `column` has, such as its question or gene name."""
        annotations = self.variable_annotations.items() if column.index is not None else ()
        return [f"{name}: {text}" for name, cells in annotations if (text := cells[column.index].as_py())]

    def filter_columns(self, columns: list[Column], text: str) -> list[Column]:
        """Return the `columns` whose display name matches `text`, or whose variable annotations contain it."""
        names = [self.display_names.get(column.name, column.name) for column in columns]
        positions, indices = find_matching_indices(names, text), set[int]()
        for cells in self.variable_annotations.values():
            is_match = arrow.to_numpy(pc.match_substring(cells, text.strip(), ignore_case=True), fill_value=False)
            indices.update(np.flatnonzero(is_match).tolist())
        if indices:
            positions = sorted({*positions, *(index for index, item in enumerate(columns) if item.index in indices)})
        return [columns[position] for position in positions]

    def setData(self, index: ModelIndex, value: Any, role: int = _ROLE.EditRole) -> bool:
        self.set_checked([column := self.columns[index.row()]], not self.is_checked(column))
        return True

    def set_checked(self, columns: list[Column], is_checked: bool) -> None:
        columns = [column for column in columns if _is_checkable(column) and self.is_checked(column) != is_checked]
        if not (names := [column.name for column in columns]):
            return
        self.pending_checks |= dict.fromkeys(names, is_checked)
        if not is_checked:
            self.intents.editing.use_as_annotations(names)
        elif all(column.reason is RoleReason.CATEGORY for column in columns):
            self.intents.editing.use_as_categories(names)
        else:
            self.intents.editing.use_as_variables(names)


class ColumnList(QListView):
    def __init__(self, intents: Intents, name: str) -> None:
        super().__init__()
        self.intents, self.list_model, self._filter_text = intents, _ColumnListModel(intents), ""
        self._all_columns: list[Column] = []
        self._pressed_x = 0.0
        self.setModel(self.list_model)
        self.setAccessibleName(name)
        self.setProperty("boxed", True)
        self.setUniformItemSizes(True)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # so that a long name does not hide the remark
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setBatchSize(LAYOUT_BATCH_SIZE)
        self.setMinimumHeight(42)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._show_context_menu)
        self.clicked.connect(self._on_clicked)
        self.doubleClicked.connect(self._rename_column)

    def set_columns(
        self,
        columns: list[Column],
        names: dict[str, str],
        get_remark: Callable[[Column], str],
        variable_annotations: Mapping[str, arrow.StringArray],
    ) -> None:
        """`names` holds the display names, and `variable_annotations` is that of the Table."""
        model = self.list_model
        has_same_matches = (
            variable_annotations is model.variable_annotations
            and names == model.display_names
            and len(columns) == len(self._all_columns)
            and all(map(operator.is_, columns, self._all_columns, strict=True))
        )
        self._all_columns, model.variable_annotations, model.display_names = columns, variable_annotations, names
        model.get_remark, model.pending_checks = get_remark, {}
        if has_same_matches:
            self.viewport().update()
        else:
            self.set_filter(self._filter_text)

    def set_filter(self, text: str) -> None:
        self._filter_text, model = text, self.list_model
        columns = model.filter_columns(self._all_columns, text) if text.strip() else self._all_columns
        if len(columns) == len(model.columns) and all(
            new.name == old.name for new, old in zip(columns, model.columns, strict=True)
        ):
            model.columns = columns  # no model reset, so the scroll position and the selection remain
            self.viewport().update()
        else:
            model.beginResetModel()
            model.columns = columns
            model.endResetModel()

    def set_visible_checked(self, is_checked: bool) -> None:
        self._set_checked(self.list_model.columns, is_checked)

    def use_visible_categories(self, suggested_names: Collection[str]) -> None:
        """Make categorical variables of the columns among `suggested_names` that the filter shows."""
        if names := [column.name for column in self.list_model.columns if column.name in suggested_names]:
            self.intents.editing.use_as_categories(names)

    def _set_checked(self, columns: list[Column], is_checked: bool) -> None:
        self.list_model.set_checked(columns, is_checked)
        self.viewport().update()

    def _list_selected_columns(self) -> list[Column]:
        return [
            column
            for selected_range in list_selected_ranges(self)
            for column in self.list_model.columns[selected_range.top() : selected_range.bottom() + 1]
        ]

    def _on_clicked(self, index: QModelIndex) -> None:
        """Colour by the column, if the click has no modifier and is outside the checkbox."""
        if self._pressed_x > _CHECKBOX_WIDTH_PIXELS and not QApplication.keyboardModifiers():
            self.intents.editing.set_colour_column(self.list_model.columns[index.row()].name)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_x = event.position().x() if event.button() == Qt.MouseButton.LeftButton else 0
        super().mousePressEvent(event)

    def _rename_column(self, index: QModelIndex) -> None:
        self.intents.editing.rename_item(self.list_model.columns[index.row()].name)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and (selected_columns := self._list_selected_columns()):
            self._set_checked(selected_columns, not self.list_model.is_checked(selected_columns[0]))
        elif event.key() == Qt.Key.Key_F2 and self.currentIndex().isValid():
            self._rename_column(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _show_context_menu(self, position: QPoint) -> None:
        selected_columns = [
            column for column in self._list_selected_columns() if column.origin is not GroupOrigin.CLUSTERING
        ]  # the clusters follow from the fit, so they can have no role in it
        if not selected_columns:
            return

        editing, has_checked = self.intents.editing, any(map(self.list_model.is_checked, selected_columns))
        word_names = [
            column.name
            for column in selected_columns[:_MAX_INSPECTED_COUNT]
            if column.text is not None and arrow.match_pattern(column.text[:_MAX_INSPECTED_COUNT], r"\pL").any()
        ]

        def make_type_callback(is_categorical: bool) -> Callable[[], None] | None:
            reason = RoleReason.CATEGORY if is_categorical else RoleReason.CONTINUOUS
            names = [column.name for column in selected_columns if column.is_numeric and column.reason is not reason]
            return partial(self.intents.editing.set_column_type, names, is_categorical) if names else None

        # The entry for variables also turns numbers that are treated as categories back into numbers.
        unused_names = [
            column.name
            for column in selected_columns
            if (column.index is not None and (column.level or not self.list_model.is_checked(column)))
            or not (column.is_numeric or column.level)
        ]
        category_names = [column.name for column in selected_columns if not column.level]
        entries = [
            (
                select_plural(len(selected_columns), "Use as a variable", "Use as variables"),
                partial(editing.use_as_variables, unused_names) if unused_names else None,
            ),
            (
                select_plural(len(selected_columns), "Use as a categorical variable", "Use as categorical variables"),
                partial(editing.use_as_categories, category_names) if category_names else None,
            ),
            ("Use as annotation", partial(self._set_checked, selected_columns, False) if has_checked else None),
            ("Treat as categorical", make_type_callback(True)),
            ("Treat as continuous", make_type_callback(False)),
            ("Order the answers…", partial(editing.order_answers, word_names) if word_names else None),
        ]
        if len(selected_columns) == 1:
            name = selected_columns[0].name
            entries += [
                (
                    "Use as the label",
                    None if selected_columns[0].role is Role.LABEL else partial(editing.use_as_label, name),
                ),
                ("Colour by it", partial(editing.set_colour_column, name)),
                ("Rename…", partial(editing.rename_item, name)),
            ]
        show_menu(self, entries, self.viewport().mapToGlobal(position))
