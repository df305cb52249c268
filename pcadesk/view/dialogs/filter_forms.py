"""The forms of the filters of variables, and of the exclusion of blanks and QC samples."""

from contextlib import suppress

import numpy as np
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from pcadesk.core.data.groups import Groups, get_groups
from pcadesk.core.data.label_groups import infer_label_groups
from pcadesk.core.data.table import Table
from pcadesk.core.edits import Change, Edit
from pcadesk.core.formatting import shorten_text
from pcadesk.core.messages import InputError
from pcadesk.core.operations.conditions import Condition, read_condition, validate_condition
from pcadesk.core.preprocessing.filters.reference_samples import ReferenceKind, recognize_reference_samples
from pcadesk.core.preprocessing.filters.variable_filter import VariableFilter
from pcadesk.core.settings import PreprocessingSettings
from pcadesk.model.options import OPTIONS
from pcadesk.model.steps.filters import FILTER_STEPS
from pcadesk.view.dialogs.filter import GroupList
from pcadesk.view.dialogs.step import StepForm, parse_number
from pcadesk.view.layouts import build_column
from pcadesk.view.widgets import ValueComboBox, create_checkbox, create_label, with_tooltip

_AUTOMATIC, _PATTERN = range(2)  # the other values of a SamplePicker's combo box are the names of columns


def _list_groupings(table: Table) -> dict[str, Groups]:
    return {column.name: groups for column in table.annotations if (groups := get_groups(table, column))}


class SamplePicker(QWidget):
    """Chooses the samples of one kind: those that are recognised, ticked groups or labels, or typed patterns."""

    changed = Signal()

    def __init__(self, table: Table, kind: ReferenceKind, selectors: tuple[str, ...]) -> None:
        super().__init__()
        self._table, self._kind, self._groupings = table, kind, _list_groupings(table)
        self._recognized = recognize_reference_samples(table, kind)
        self.mode_picker = ValueComboBox(kind.title, f"How the {kind.noun}s are chosen.")
        self.group_list, self.summary_label = GroupList(), create_label(role="soft", word_wrap=True)
        self.pattern_field = with_tooltip(
            QLineEdit("; ".join(selectors), placeholderText="Such as *solvent*; wash_1"),
            "Labels or groups, separated by semicolons. * stands for any text.",
        )
        self.pattern_field.setAccessibleName("Patterns")
        mode, values = self._read_selectors(selectors)
        items = [
            ("Recognised by name", _AUTOMATIC),
            *((f"Chosen in “{shorten_text(table.get_display_name(name), 30)}”", name) for name in self._groupings),
            ("Matching a pattern", _PATTERN),
        ]
        self.mode_picker.set_items(items, mode)
        self.mode_picker.value_selected.connect(lambda: self._show_mode(()))
        self.group_list.itemChanged.connect(self.changed)
        self.pattern_field.textEdited.connect(self.changed)
        widgets = self.mode_picker, self.group_list, self.pattern_field, self.summary_label
        self.setLayout(build_column(create_label(kind.title, "heading"), *widgets))
        self._show_mode(values)

    def _read_selectors(self, selectors: tuple[str, ...]) -> tuple[int | str, tuple[str, ...]]:
        """Return the mode that shows `selectors`, and its ticked groups."""
        if not selectors:
            names = sorted(
                self._groupings, key=lambda name: len(self._groupings[name].names) < 2 or self._is_label(name)
            )
            return _AUTOMATIC if self._recognized.size else next(iter(names), _PATTERN), ()
        with suppress(ValueError):  # it is a name or a pattern
            condition = read_condition(validate_condition(selectors[0]))
            if len(selectors) == 1 and condition.operator == "=" and condition.column in self._groupings:
                return condition.column, condition.values
        return _PATTERN, ()

    def _is_label(self, name: str) -> bool:
        return self._table.columns_by_name[name] is self._table.label

    def _show_mode(self, values: tuple[str, ...]) -> None:
        """Without `values`, tick the groups that consist of recognised samples."""
        mode, mask = self.mode_picker.value, self._recognized.mask
        if groups := self._groupings.get(mode):
            other_codes = set(groups.codes[~mask].tolist())
            values = values or tuple(name for code, name in enumerate(groups.names) if code not in other_codes)
            with QSignalBlocker(self.group_list):
                self.group_list.set_groups(dict(zip(groups.names, groups.sizes[1:].tolist(), strict=True)), values)
        titles = self._table.format_row_list(np.flatnonzero(mask))
        self.summary_label.setText(f"{titles}." if titles else f"No name marks any {self._kind.noun}s.")
        self.summary_label.setVisible(mode == _AUTOMATIC)
        self.group_list.setVisible(groups is not None)
        self.pattern_field.setVisible(mode == _PATTERN)
        self.changed.emit()

    def build_change(self) -> Change:
        """Raises InputError if no group is ticked, or no pattern is typed."""
        mode, selectors = self.mode_picker.value, list[str]()
        if mode == _PATTERN:
            selectors = list(filter(None, map(str.strip, self.pattern_field.text().split(";"))))
        elif mode != _AUTOMATIC and (names := self.group_list.checked_names):
            selectors = [Condition(mode, "=", names).to_text()]
        if mode != _AUTOMATIC and not selectors:
            raise InputError(f"{'Name' if mode == _PATTERN else 'Tick'} the {self._kind.noun}s.")
        return self._kind.build_selection(tuple(selectors))


class ExclusionForm(StepForm):
    def __init__(self, table: Table, kind: ReferenceKind, settings: PreprocessingSettings) -> None:
        super().__init__()
        self._kind, self.sample_picker = kind, SamplePicker(table, kind, kind.get_selectors(settings))
        self.sample_picker.changed.connect(self.changed)
        self.setLayout(build_column(self.sample_picker))

    def list_changes(self) -> list[Change]:
        return [self.sample_picker.build_change(), self._kind.build_exclusion(True)]


class FilterForm(StepForm):
    """The threshold, a combo box for each further option, and the reference samples if the filter has any."""

    def __init__(self, table: Table, definition: VariableFilter, settings: PreprocessingSettings) -> None:
        super().__init__()
        self._definition, self._kind = definition, definition.reference_kind
        self._threshold_option, *options = (OPTIONS[name] for name in FILTER_STEPS[definition].option_names)
        threshold = definition.get_threshold(settings) or definition.default_threshold
        self.threshold_field = with_tooltip(QLineEdit(f"{threshold:.15g}"), self._threshold_option.help)
        self.threshold_field.textEdited.connect(self.changed)
        form = QFormLayout()
        form.addRow(self._threshold_option.label, self.threshold_field)
        self.pickers = {option: ValueComboBox(option.label, option.help) for option in options}
        for option, picker in self.pickers.items():
            items = [(choice.label, key) for key, choice in option.choices.items()] or list_group_items(table)
            picker.set_items(items, getattr(settings, option.field_name))
            picker.value_selected.connect(self.changed)
            form.addRow(option.label, picker)
        self.setLayout(layout := build_column(form, spacing=12))
        if kind := self._kind:
            self.sample_picker = SamplePicker(table, kind, kind.get_selectors(settings))
            self.sample_picker.changed.connect(self.changed)
            self.exclusion_box = create_checkbox(
                f"Exclude the {kind.noun}s from the fit", "The filter still uses them."
            )
            self.exclusion_box.setChecked(kind.is_excluded(settings))
            self.exclusion_box.toggled.connect(self.changed)
            layout.addWidget(self.sample_picker)
            layout.addWidget(self.exclusion_box)

    def show_edit(self, edit: Edit) -> None:
        self.threshold_field.setText(f"{edit.changes[0].values[self._definition.threshold_field]:g}")
        self.changed.emit()

    def list_changes(self) -> list[Change]:
        option, text = self._threshold_option, self.threshold_field.text().strip().removesuffix("%")
        threshold = parse_number(text, "The threshold")
        try:
            changes = [option.build_change(option.convert(str(threshold)))]
        except ValueError:
            raise InputError(f"The threshold cannot be {threshold:g}. {option.help}") from None
        changes += [option.build_change(picker.value) for option, picker in self.pickers.items()]
        if self._kind:
            changes += [self.sample_picker.build_change(), self._kind.build_exclusion(self.exclusion_box.isChecked())]
        return changes


def list_group_items(table: Table) -> list[tuple[str, str | None]]:
    """Return the choices of --presence-by."""
    names = [name for name, groups in _list_groupings(table).items() if groups.sizes[1:].max(initial=0) > 1]
    names += [column.name] if (column := infer_label_groups(table)) else []
    return [("All samples", None), *((f"Any group of “{table.get_display_name(name)}”", name) for name in names)]
