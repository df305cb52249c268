"""The dialog that makes annotations from parts of the row labels."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from pcadesk.core.data.table import Table
from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import format_count, format_list, format_names, shorten_text
from pcadesk.core.operations.split_labels import SplitLabels, suggest_label_parts
from pcadesk.view.intents import Intents
from pcadesk.view.layouts import build_column, build_row
from pcadesk.view.widgets import Dialog, create_button, create_label, with_tooltip


class LabelPartsDialog(Dialog):
    def __init__(self, parent: QWidget, intents: Intents, table: Table, operation: SplitLabels) -> None:
        super().__init__(parent, "Annotations from the labels")
        self.intents, self.table, self.checked_specs = intents, table, set(operation.parts)
        self.separator_field = with_tooltip(QLineEdit(operation.separators), "Each of these characters ends a part.")
        self.separator_field.setMaximumWidth(90)
        self.separator_field.textChanged.connect(self._update_parts)
        self.part_list = QListWidget()
        self.empty_label = create_label("The labels have no parts that repeat. Try other characters.", "error")
        self.part_list.setProperty("boxed", True)
        self.part_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.part_list.setSpacing(2)
        self.part_list.itemChanged.connect(self._on_item_changed)
        examples = format_names(table.get_row_names(np.unique(np.linspace(0, table.row_count - 1, 3).astype(np.intp))))
        self.setLayout(
            build_column(
                create_label(f"Tick the parts of labels such as {examples} that make groups.", word_wrap=True),
                build_row(
                    create_label("Split at"), self.separator_field, create_label("(a space counts too)", "soft"), None
                ),
                self.part_list,
                self.empty_label,
                build_row(
                    None,
                    create_button("Cancel", "", self.reject),
                    create_button("Apply", "", self._apply_parts, is_primary=True),
                ),
                spacing=10,
                margin=14,
            )
        )
        self.resize(720, 400)
        self._update_parts()

    def _update_parts(self) -> None:
        self.part_list.clear()
        for part in suggest_label_parts(self.table, self.separator_field.text()):
            values = format_list([shorten_text(value, 24) or "(none)" for value in part.values], 4)
            item = QListWidgetItem(f"{part.name}, {format_count(len(part.values), 'group')}:  {values}")
            item.setData(Qt.ItemDataRole.UserRole, part.spec)
            item.setCheckState(Qt.CheckState.Checked if part.spec in self.checked_specs else Qt.CheckState.Unchecked)
            self.part_list.addItem(item)
        self.empty_label.setVisible(not self.part_list.count())

    def _on_item_changed(self, item: QListWidgetItem) -> None:
        (self.checked_specs.add if item.checkState() == Qt.CheckState.Checked else self.checked_specs.discard)(
            item.data(Qt.ItemDataRole.UserRole)
        )

    def _apply_parts(self) -> None:
        listed_specs = [
            self.part_list.item(index).data(Qt.ItemDataRole.UserRole) for index in range(self.part_list.count())
        ]
        parts = tuple(spec for spec in listed_specs if spec in self.checked_specs)
        self.intents.edit_requested.emit(
            Edit("Annotate from the labels", assign(SplitLabels, parts=parts, separators=self.separator_field.text()))
        )
        self.accept()
