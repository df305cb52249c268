"""The table's columns, the list of steps, and the main settings."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QFormLayout, QLineEdit, QMenu, QToolButton, QWidget

from pcadesk.core.diagnostics.presets import PRESETS, request_preset
from pcadesk.core.edits import Change, Edit, assign
from pcadesk.core.formatting import format_count
from pcadesk.core.methods.retention import RETENTION_RULES
from pcadesk.core.roles import RoleOverrides
from pcadesk.core.settings import ComponentSettings
from pcadesk.model.document import Document
from pcadesk.model.options import OPTIONS
from pcadesk.model.presets import find_preset_name
from pcadesk.model.results.columns import ColumnListing
from pcadesk.model.results.summary import describe_retained_components
from pcadesk.model.spectral_axis import is_read_as_spectra
from pcadesk.model.state import PipelineState
from pcadesk.model.steps.registry import list_preprocessing_steps, list_table_steps
from pcadesk.model.steps.step import TableStep
from pcadesk.view.analysis_picker import AnalysisPicker
from pcadesk.view.column_list import ColumnList
from pcadesk.view.intents import Intents
from pcadesk.view.layouts import build_column, build_row, with_stretch
from pcadesk.view.option_controls import ChoiceControl
from pcadesk.view.panels import Splitter, write_collapsed
from pcadesk.view.sidebar_section import SidebarSection
from pcadesk.view.step_list import StepList
from pcadesk.view.widgets import (
    ElidedLabel,
    ValueComboBox,
    create_button,
    create_checkbox,
    create_link,
    create_spin_box,
)

_VARIANCE_THRESHOLDS = ("80%", "90%", "95%", "99%")
_ADD_STEP_TOOLTIP = "Transform, normalise or filter the data before the PCA. The file does not change."


def _create_add_link(text: str, tooltip: str, menu: QMenu) -> QToolButton:
    link = create_link(text, tooltip, lambda: None)
    link.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    link.setMenu(menu)
    menu.setToolTipsVisible(True)
    return link


class Sidebar(QWidget):
    def __init__(self, intents: Intents) -> None:
        super().__init__()
        self.intents = intents
        self.file_label = ElidedLabel(role="heading")
        self.sample_count_label = ElidedLabel(role="soft")
        self.retained_label = ElidedLabel(role="soft")
        self.transpose_checkbox = create_checkbox(OPTIONS["transpose"].label, OPTIONS["transpose"].help)
        self.transpose_checkbox.clicked.connect(
            lambda is_checked: self._request_edit("Transpose", assign(RoleOverrides, transpose=is_checked))
        )
        self.analysis_picker = AnalysisPicker(intents)
        self.variable_list, self.annotation_list = ColumnList(intents, "Variables"), ColumnList(intents, "Annotations")
        self.filter_field = QLineEdit(placeholderText="Filter by name or 900:1650", clearButtonEnabled=True)
        self.filter_field.setToolTip("Show the columns whose names hold this text, or are numbers in this range.")
        self.filter_field.textChanged.connect(self.variable_list.set_filter)
        self.filter_field.textChanged.connect(self.annotation_list.set_filter)
        self.step_list, self.step_menu, self.annotation_menu = StepList(intents), QMenu(self), QMenu(self)
        self.add_step_link = _create_add_link("Add a step…", _ADD_STEP_TOOLTIP, self.step_menu)
        self.first_step_button = create_button("Add a logarithm or another step…", _ADD_STEP_TOOLTIP, lambda: None)
        self.first_step_button.setMenu(self.step_menu)
        self._state: PipelineState | None = None
        self._table_steps: list[TableStep] = []
        add_link = _create_add_link(
            "Add…", "Add annotations from a second file, or from parts of the labels.", self.annotation_menu
        )

        self._suggested_names: set[str] = set()
        self.all_categories_link = create_link(
            "All",
            "Tick every column of categories that the filter shows. Identifiers and free text stay annotations.",
            lambda: self.annotation_list.use_visible_categories(self._suggested_names),
        )

        self._preset_name: str | None = None
        self.preset_picker = ValueComboBox("Preset", "Fill in the steps and the scaling to suit a kind of data.")
        self.preset_picker.value_selected.connect(self._apply_preset)
        self.scale_picker, self.missing_picker = ChoiceControl(intents, "scale"), ChoiceControl(intents, "missing")
        self.retention_picker = ValueComboBox("Keep", "The rule for how many components are kept and exported.")
        self.retention_picker.value_selected.connect(
            lambda rule: self._request_edit("Change how many to keep", assign(ComponentSettings, components=rule))
        )
        self.component_count_box = create_spin_box("Keep exactly this many components.", 1, 1)
        self.component_count_box.valueChanged.connect(
            lambda count: self._request_edit(
                f"Keep {format_count(count, 'component')}", assign(ComponentSettings, components=str(count))
            )
        )
        self.rotation_picker = ChoiceControl(intents, "rotate")
        self.loadings_link = create_link(
            "Loadings table…",
            "Format the table of rotated loadings, and name the components.",
            intents.viewing.show_loadings_table,
        )
        self._maximised_section: SidebarSection | None = None
        self.sections = self._build_sections(add_link)
        self.variables_title, self.annotations_title = (section.title_button for section in self.sections[:2])
        for section in self.sections:
            section.changed.connect(partial(self.set_maximised, None))
            section.maximise_toggled.connect(partial(self.toggle_maximised, section))
        self.splitter = Splitter(Qt.Orientation.Vertical, self)
        self.splitter.add_part(self.sections[0], 6000)
        self.splitter.add_part(self.sections[1], 4000)
        self.splitter.bind_settings("sidebar sections")
        import_link = create_link(
            "Import options…", "Correct how the file is read.", intents.reloading.show_import_options
        )
        layout = build_column(
            build_row(with_stretch(self.file_label), import_link, spacing=0),
            self.sample_count_label,
            self.transpose_checkbox,
            self.analysis_picker,
            self.splitter,
            *self.sections[2:],
            None,
            spacing=3,
        )
        layout.setStretchFactor(self.splitter, 10_000)
        layout.setContentsMargins(10, 2, 0, 2)
        self.setLayout(layout)
        self.setMinimumWidth(220)

    def _build_sections(self, add_annotations_link: QWidget) -> list[SidebarSection]:
        check_links: list[QWidget] = [
            create_link(
                text,
                f"{verb} every variable that the filter shows.",
                partial(self.variable_list.set_visible_checked, text == "All"),
            )
            for text, verb in (("All", "Tick"), ("None", "Untick"))
        ]
        filter_row = build_row(with_stretch(self.filter_field), *check_links, spacing=0)
        form = QFormLayout(verticalSpacing=3)
        form.addRow("Preset", self.preset_picker)
        form.addRow(build_column(self.step_list, self.first_step_button))
        form.addRow("Missing values", self.missing_picker)
        form.addRow("Scaling", self.scale_picker)
        rotation_form = QFormLayout()
        rotation_form.addRow(self.rotation_picker.option.label, self.rotation_picker)
        methods_link = create_link(
            "More methods…",
            "Robust and kernel PCA, confidence limits, and the finer settings.",
            self.intents.viewing.show_methods_dialog,
        )
        return [
            SidebarSection("Variables", [], filter_row, self.variable_list, can_maximise=True),
            SidebarSection(
                "Annotations", [self.all_categories_link, add_annotations_link], self.annotation_list, can_maximise=True
            ),
            SidebarSection("Preprocessing", [self.add_step_link], form),
            SidebarSection(
                "Components to keep",
                [],
                build_row(with_stretch(self.retention_picker), self.component_count_box),
                self.retained_label,
                rotation_form,
                build_row(self.loadings_link, None, methods_link, spacing=0),
            ),
        ]

    def toggle_maximised(self, section: SidebarSection) -> None:
        self.set_maximised(None if section is self._maximised_section else section)

    def set_maximised(self, maximised_section: SidebarSection | None) -> None:
        """Collapse every section but `maximised_section`. None restores the user's layout."""
        self._maximised_section = maximised_section
        for section in self.sections:
            section.show_layout(maximised_section)
        if self.sections[0].body.isHidden():
            self.filter_field.clear()  # it also filters the annotations

    def show_step_list(self) -> None:
        write_collapsed(self.sections[2].name, False)
        self.set_maximised(None)
        self.step_list.setFocus()

    def _request_edit(self, undo_text: str, change: Change) -> None:
        self.intents.edit_requested.emit(Edit(undo_text, change))

    def _apply_preset(self, name: str | None) -> None:
        if name and name != self._preset_name:
            self._request_edit(f"Use the preset “{PRESETS[name].label}”", request_preset(name))

    def show_document(self, document: Document) -> None:
        self.file_label.setText(document.source.name)
        self.analysis_picker.show_document(document)
        if document.role_overrides.transpose is not None:
            self.transpose_checkbox.setChecked(document.role_overrides.transpose)
        self._preset_name = find_preset_name(document)
        self.preset_picker.set_items(
            [(preset.label, name) for name, preset in PRESETS.items()], self._preset_name, "Your own"
        )
        self._show_steps(document)
        for control in (self.scale_picker, self.missing_picker, self.rotation_picker):
            control.show_document(document)
        self.loadings_link.setVisible(document.settings.components.rotate != "none")
        rule = document.settings.components.rule
        rules = [
            *((f"{threshold} of variance", threshold) for threshold in _VARIANCE_THRESHOLDS),
            *((choice.label, name) for name, choice in RETENTION_RULES.items() if choice.is_listed or name == rule),
        ]
        self.retention_picker.set_items(rules, rule, f"{rule} of variance" if rule.endswith("%") else "A fixed number")

    def _show_steps(self, document: Document) -> None:
        """The steps follow `document` at once, so that a click during a computation builds on the last one."""
        if self._state:
            self.step_list.set_steps([*self._table_steps, *list_preprocessing_steps(self._state, document)])
        self.first_step_button.setVisible(not self.step_list.steps)

    def show_state(self, state: PipelineState, column_listing: ColumnListing) -> None:
        analysis, display_names = None if state.error else state.analysis, column_listing.display_names
        if state.table:
            self.transpose_checkbox.setChecked(state.table.is_transposed)
        self.transpose_checkbox.setEnabled(not (state.table and is_read_as_spectra(state)))
        self._state, self._table_steps = state, list_table_steps(state)
        self._show_steps(state.document)
        self.sample_count_label.setText(column_listing.points_text)
        self.variables_title.setText(f"Variables ({column_listing.variable_count_text})")
        self.annotations_title.setText(f"Annotations ({len(column_listing.annotations):,})")
        details = display_names, column_listing.get_remark, state.table.variable_annotations if state.table else {}
        self.variable_list.set_columns(column_listing.variables, *details)
        self.annotation_list.set_columns(column_listing.annotations, *details)
        height = len(column_listing.annotations) * (self.fontMetrics().height() + 2) + 6  # the variables get the rest
        self.annotation_list.setMaximumHeight(max(height, self.annotation_list.minimumHeight()))
        self._suggested_names = set(column_listing.suggested_names)
        self.all_categories_link.setVisible(bool(self._suggested_names))
        self.retained_label.setText(describe_retained_components(analysis) if analysis else "")
        self.component_count_box.setEnabled(analysis is not None)
        self.loadings_link.setEnabled(analysis is not None)
        if analysis:
            with QSignalBlocker(self.component_count_box):
                self.component_count_box.setMaximum(
                    analysis.computed_count if analysis.spectrum.is_complete else analysis.spectrum.max_component_count
                )
                self.component_count_box.setValue(analysis.retained_count)
