"""The export dialog's form for a table's format, columns and rows."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QWidget

from pcadesk.export.outputs.registry import TABLE_OUTPUTS
from pcadesk.export.request import ExportRequest
from pcadesk.export.table_formats import TABLE_FORMATS
from pcadesk.model.results.lazy_table import LazyTable
from pcadesk.model.results.tables import LEADING_COLUMN_CHOICES
from pcadesk.plots.scene import Scene
from pcadesk.view.widgets import ValueComboBox, create_checkbox, create_spin_box


class TableForm(QWidget):
    changed = Signal()

    def __init__(self, scene: Scene, initial_format: str) -> None:
        super().__init__()
        self._has_selection = scene.selection is not None
        self.format_box = ValueComboBox("Format", "The kind of file.", 16)
        self.set_format(initial_format if initial_format in TABLE_FORMATS else next(iter(TABLE_FORMATS)))
        self.component_count_box = create_spin_box(
            "How many components are written.",
            1,
            scene.analysis.computed_count,
            max(scene.analysis.retained_count, min(2, scene.analysis.computed_count)),  # the scores plot shows two
            prefix="PC1 to PC",
        )
        self.leading_columns_box = ValueComboBox("Columns", "Which columns of your table stand before the scores.", 16)
        self.leading_columns_box.set_items(
            [(choice.label, name) for name, choice in LEADING_COLUMN_CHOICES.items()], "annotations"
        )
        self.selected_only_checkbox = create_checkbox(
            "Only the selected samples", "Leave out the samples that are not selected."
        )
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.addRow("Format", self.format_box)
        self._form.addRow("Components", self.component_count_box)
        self._form.addRow("With", self.leading_columns_box)
        self._form.addRow("", self.selected_only_checkbox)
        for signal in (
            self.format_box.value_selected,
            self.component_count_box.valueChanged,
            self.leading_columns_box.value_selected,
            self.selected_only_checkbox.clicked,
        ):
            signal.connect(self.changed)

    def set_format(self, table_format: str) -> None:
        self.format_box.set_items([(item.label, name) for name, item in TABLE_FORMATS.items()], table_format)

    def build_request(self, name: str) -> ExportRequest:
        return ExportRequest(
            "table",
            name,
            self.format_box.value,
            self.component_count_box.value(),
            self.leading_columns_box.value,
            self.selected_only_checkbox.isChecked(),
        )

    def show_output(self, name: str) -> None:
        for control in (self.component_count_box, self.leading_columns_box):
            self._form.setRowVisible(control, TABLE_OUTPUTS[name].custom_builder is not None)

    def show_table(self, table: LazyTable) -> None:
        self._form.setRowVisible(self.selected_only_checkbox, self._has_selection and table.source_table is not None)
