"""A filterable list in which variables are ticked."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QSortFilterProxyModel, Qt, Signal
from PySide6.QtWidgets import QLineEdit, QListView, QWidget

from pcadesk.core.formatting import format_count, shorten_text
from pcadesk.view.column_list import LAYOUT_BATCH_SIZE
from pcadesk.view.layouts import build_column, build_row
from pcadesk.view.lazy_table_view import ModelIndex
from pcadesk.view.widgets import ElidedLabel, create_link, with_tooltip

_ROLE = Qt.ItemDataRole


class _CheckListModel(QAbstractListModel):
    def __init__(self, parent: QWidget, labels: list[str], checks: list[bool]) -> None:
        super().__init__(parent)
        self.labels, self.checks = labels, checks

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.labels)

    def flags(self, index: ModelIndex) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsUserCheckable

    def data(self, index: ModelIndex, role: int = _ROLE.DisplayRole) -> Any:
        if role == _ROLE.CheckStateRole:
            return Qt.CheckState.Checked if self.checks[index.row()] else Qt.CheckState.Unchecked
        return shorten_text(self.labels[index.row()]) if role == _ROLE.DisplayRole else None

    def setData(self, index: ModelIndex, value: Any, role: int = _ROLE.EditRole) -> bool:
        self.checks[index.row()] = Qt.CheckState(value) == Qt.CheckState.Checked
        self.dataChanged.emit(index, index)
        return True


class VariablePicker(QWidget):
    changed = Signal()  # a tick, or the highlighted variable

    def __init__(self, labels_by_name: Mapping[str, str], checked_names: Collection[str], tooltip: str) -> None:
        super().__init__()
        self.names, checked = list(labels_by_name), set(checked_names)
        self._model = _CheckListModel(self, list(labels_by_name.values()), [name in checked for name in self.names])
        self._model.dataChanged.connect(self._on_changed)
        self._proxy = QSortFilterProxyModel(self, filterCaseSensitivity=Qt.CaseSensitivity.CaseInsensitive)
        self._proxy.setSourceModel(self._model)
        self.title_label = ElidedLabel(role="heading")
        self.filter_field = QLineEdit(placeholderText="Filter by name", clearButtonEnabled=True)
        self.filter_field.textChanged.connect(self._proxy.setFilterFixedString)
        self.list_view = with_tooltip(QListView(uniformItemSizes=True), tooltip)
        self.list_view.setAccessibleName("Variables")
        self.list_view.setProperty("boxed", True)
        self.list_view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list_view.setLayoutMode(QListView.LayoutMode.Batched)
        self.list_view.setBatchSize(LAYOUT_BATCH_SIZE)
        self.list_view.setModel(self._proxy)
        self.list_view.selectionModel().selectionChanged.connect(self._on_changed)
        links = (
            create_link(text, f"{verb} every variable that the filter shows.", partial(self._set_checks, is_checked))
            for text, verb, is_checked in (("All", "Tick", True), ("None", "Untick", False))
        )
        self._header = build_row(self.title_label, None, *links, spacing=0)
        self.setLayout(build_column(self._header, self.filter_field, self.list_view, spacing=4))
        self._on_changed()

    @property
    def checked_names(self) -> list[str]:
        return [name for name, is_checked in zip(self.names, self._model.checks, strict=True) if is_checked]

    @property
    def highlighted_name(self) -> str | None:
        indices = self.list_view.selectionModel().selectedIndexes()
        return self.names[self._proxy.mapToSource(indices[0]).row()] if indices else None

    def add_choice(self, text: str, tooltip: str, names: Collection[str]) -> None:
        """Add a link that ticks `names` and no others."""

        def check_names() -> None:
            self._model.checks = [name in names for name in self.names]
            self._on_changed()

        self._header.insertWidget(2, create_link(text, tooltip, check_names))

    def _set_checks(self, is_checked: bool) -> None:
        for row in range(self._proxy.rowCount(QModelIndex())):
            self._model.checks[self._proxy.mapToSource(self._proxy.index(row, 0)).row()] = is_checked
        self._on_changed()

    def _on_changed(self) -> None:
        self.list_view.viewport().update()
        self.title_label.setText(f"{sum(self._model.checks):,} of {format_count(len(self.names), 'variable')}")
        self.changed.emit()
