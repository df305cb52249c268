"""The loadings table as it will be pasted, beside its settings and the names of the components."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QTextOption
from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout, QFrame, QLineEdit, QScrollArea, QSpinBox, QTextBrowser

from pcadesk.core.analysis import format_component_name
from pcadesk.core.data.component_name import MAX_COMPONENT_NAME_LENGTH
from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import format_count
from pcadesk.core.settings import ComponentSettings
from pcadesk.export.printed_tables import format_html_document
from pcadesk.model.loadings_format import MAX_DECIMAL_COUNT, OPTIONAL_PARTS
from pcadesk.model.options import OPTIONS
from pcadesk.model.results.lazy_table import LazyTable
from pcadesk.model.results.loadings_table import MAX_COMPONENT_COUNT, build_loadings_tables
from pcadesk.view.cards.card import Card, ViewState
from pcadesk.view.intents import Intents
from pcadesk.view.layouts import build_row, wrap_layout
from pcadesk.view.option_controls import ChoiceControl, SwitchControl
from pcadesk.view.widgets import (
    create_button,
    create_checkbox,
    create_label,
    create_link,
    create_spin_box,
    get_decimal_mark,
    with_tooltip,
)

Content = tuple[list[LazyTable], str]  # the tables and their HTML


def _show_value(box: QSpinBox | QDoubleSpinBox, value: float) -> None:
    if box.value() != value:  # setting it would discard what the user is typing
        with QSignalBlocker(box):
            box.setProperty("value", value)


class LoadingsTableCard(Card):
    def __init__(self, intents: Intents) -> None:
        super().__init__("loadings table", intents, {"loadings-table": "Loadings table"})
        self.tables: list[LazyTable] = []
        self.preview = QTextBrowser(openLinks=False)
        self.preview.setAccessibleName("Preview of the loadings table")
        self.preview.setWordWrapMode(QTextOption.WrapMode.WordWrap)
        self.preview.setStyleSheet('font-family: "Times New Roman", serif')  # as Word shows HTML that names no font
        self.preview.document().setDocumentMargin(12)
        self.copy_button = create_button(
            "Copy", "Copy the tables as shown, to paste into Word or a spreadsheet.", self.copy_tables, is_primary=True
        )
        self.full_precision_link = create_link(
            "Copy at full precision", "Copy the numbers with every digit.", partial(self.copy_tables, False)
        )
        self.header.addWidget(self.full_precision_link)
        self.header.addWidget(self.copy_button)
        self._create_controls()
        settings_area = QScrollArea(widgetResizable=True)
        settings_area.setFrameShape(QFrame.Shape.NoFrame)
        settings_area.setWidget(panel := wrap_layout(self._form))
        settings_area.setFixedWidth(272)
        panel.setObjectName("base")
        self.body.setLayout(build_row(settings_area, self.preview))

    def _create_controls(self) -> None:
        self._form = form = QFormLayout()
        form.setContentsMargins(0, 0, 8, 0)
        self.rotation_control = ChoiceControl(self.intents, "rotate")
        self.matrix_control = ChoiceControl(self.intents, "loadings-matrix")
        self.order_control = SwitchControl(self.intents, "loadings-unsorted")
        self.threshold_box = QDoubleSpinBox(maximum=0.99, singleStep=0.05)
        self.threshold_box.setKeyboardTracking(False)
        self.naming_label = create_label(role="soft", word_wrap=True)
        self.decimals_box = create_spin_box("", 1, MAX_DECIMAL_COUNT)
        self.count_box = create_spin_box("How many components to keep.", 1, 999)
        self.count_box.valueChanged.connect(self._set_retained_count)
        form.addRow("Components", self.count_box)
        for control in (self.rotation_control, self.matrix_control):
            form.addRow(control.option.label, control)
        for box, name in ((self.threshold_box, "loadings-threshold"), (self.decimals_box, "loadings-decimals")):
            form.addRow(OPTIONS[name].label, with_tooltip(box, OPTIONS[name].help))
            box.valueChanged.connect(partial(self._set_option, name))
        form.addRow(self.order_control)
        self.part_checkboxes = {
            part: create_checkbox(choice.label, "Include this, where it applies.")
            for part, choice in OPTIONAL_PARTS.items()
        }
        for checkbox in self.part_checkboxes.values():
            checkbox.clicked.connect(self._set_omitted_parts)
            form.addRow(checkbox)
        form.addRow(create_label("Component names", "heading"))
        self.name_fields = [QLineEdit(maxLength=MAX_COMPONENT_NAME_LENGTH) for _ in range(MAX_COMPONENT_COUNT)]
        for component, field in enumerate(self.name_fields):
            field.editingFinished.connect(partial(self._submit_name, component))
            tooltip = "This name is used in axes, tables and exports, as long as a component has these loadings."
            form.addRow(format_component_name(component), with_tooltip(field, tooltip))
        form.addRow(self.naming_label)

    def _set_retained_count(self, count: int) -> None:
        edit = Edit(f"Keep {format_count(count, 'component')}", assign(ComponentSettings, components=str(count)))
        self.intents.edit_requested.emit(edit)

    def _set_option(self, name: str, value: object) -> None:
        change = OPTIONS[name].build_change(round(value, 2) if isinstance(value, float) else value)
        self.intents.edit_requested.emit(Edit("Format the loadings table", change))

    def _set_omitted_parts(self) -> None:
        parts = tuple(part for part, checkbox in self.part_checkboxes.items() if not checkbox.isChecked())
        self._set_option("loadings-omit", parts)

    def _submit_name(self, component: int) -> None:
        if (field := self.name_fields[component]).isModified():
            field.setModified(False)
            self.intents.editing.name_component(component, field.text())
            self.intents.refresh_requested.emit()  # restores the field if the name was refused

    def copy_tables(self, is_rounded: bool = True) -> None:
        if self.tables:
            self.intents.clipboard.copy_printed_tables(self.tables, is_rounded)

    def get_dependencies(self, state: ViewState) -> tuple[Any, ...]:
        pipeline = state.pipeline
        return *super().get_dependencies(state), pipeline.document.loadings_format, pipeline.display.variable_labels

    def update_controls(self, state: ViewState) -> None:
        document, analysis = state.pipeline.document, state.pipeline.analysis
        settings = document.loadings_format
        for control in (self.rotation_control, self.matrix_control, self.order_control):
            control.show_document(document)
        _show_value(self.threshold_box, settings.threshold)
        _show_value(self.decimals_box, settings.decimal_count)
        for part, checkbox in self.part_checkboxes.items():
            checkbox.setChecked(part not in settings.omitted_parts)
        if not analysis:
            return
        _show_value(self.count_box, analysis.retained_count)
        self.naming_label.setText(" ".join(diagnostic.text for diagnostic in analysis.naming.diagnostics))
        self.matrix_control.setEnabled(analysis.is_oblique)
        self.part_checkboxes["correlations"].setEnabled(analysis.is_oblique)
        self.part_checkboxes["labels"].setEnabled(bool(analysis.table.variable_annotations))
        for component, field in enumerate(self.name_fields):
            self._form.setRowVisible(field, component < analysis.retained_count)
            text = name.text if (name := analysis.naming.names.get(component)) else ""
            if not field.isModified() and field.text() != text:
                field.setText(text)

    def create_task(self, state: ViewState) -> Callable[[], Content]:
        decimal_mark = get_decimal_mark()

        def compute_content() -> Content:
            tables = build_loadings_tables(state.pipeline)
            return tables, format_html_document(tables, decimal_mark)

        return compute_content

    def mark_stale(self) -> None:
        self.copy_button.setEnabled(False)
        super().mark_stale()

    def mark_current(self) -> None:
        self.copy_button.setEnabled(bool(self.tables))
        super().mark_current()

    def render_content(self, content: Content | None) -> None:
        self.tables, markup = content or ([], "")
        position = self.preview.verticalScrollBar().value()
        self.preview.setHtml(markup)
        self.preview.verticalScrollBar().setValue(position)
