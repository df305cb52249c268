"""The base class of dialogs that show records in a table, and apply their changes as one edit."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from pcadesk.core.edits import Edit
from pcadesk.core.messages import InputError
from pcadesk.view.intents import Intents
from pcadesk.view.layouts import build_column, build_row
from pcadesk.view.widgets import Dialog, create_button, create_label

_READ_ONLY_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable


class RecordListDialog(Dialog):
    def __init__(self, parent: QWidget, intents: Intents, title: str, hint: str, headings: Sequence[str]) -> None:
        super().__init__(parent, title)
        self.intents, self.error_label = intents, create_label(role="error", word_wrap=True)
        self.error_label.hide()
        self.record_table = table = QTableWidget(0, len(headings))
        table.setHorizontalHeaderLabels(headings)
        table.setAccessibleName(title)
        table.setProperty("boxed", True)
        table.setWordWrap(False)
        table.setTabKeyNavigation(False)
        table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        table.horizontalHeader().setHighlightSections(False)
        self.remove_button = create_button("Remove", "Remove the selected lines.", self._remove_selection)
        self.remove_button.setEnabled(False)
        table.itemSelectionChanged.connect(lambda: self.remove_button.setEnabled(bool(table.selectedItems())))
        buttons = build_row(
            self.remove_button,
            None,
            create_button("Cancel", "", self.reject),
            create_button("Apply", "", self._apply_edit, is_primary=True),
        )
        layout = build_column(
            create_label(hint, word_wrap=True), table, self.error_label, buttons, spacing=10, margin=14
        )
        self.setLayout(layout)
        self.resize(680, 400)

    def set_records(self, records: Sequence[Sequence[str]], editable_column: int | None = None) -> None:
        self.record_table.setRowCount(len(records))
        for row, record in enumerate(records):
            for column, text in enumerate(record):
                item = QTableWidgetItem(text)
                if column != editable_column:
                    item.setFlags(_READ_ONLY_FLAGS)
                self.record_table.setItem(row, column, item)

    def remove_record(self, row: int) -> None:
        raise NotImplementedError

    def build_edit(self) -> Edit:
        """Raise InputError to keep the dialog open, with that message."""
        raise NotImplementedError

    def _remove_selection(self) -> None:
        for row in sorted({item.row() for item in self.record_table.selectedItems()}, reverse=True):
            self.remove_record(row)

    def _apply_edit(self) -> None:
        self.record_table.setFocus()  # commits an open editor, where a click on a button does not take the focus
        try:
            edit = self.build_edit()
        except InputError as error:
            self.error_label.setText(str(error))
            self.error_label.show()
        else:
            self.intents.edit_requested.emit(edit)
            self.accept()
