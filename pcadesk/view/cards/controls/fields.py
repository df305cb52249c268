"""The pickers and checkboxes that each set one field of the settings."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QCheckBox

from pcadesk.core.data.table import Column
from pcadesk.core.edits import Change, Edit, assign
from pcadesk.core.methods.capabilities import HasDistances
from pcadesk.core.options import get_section, list_options
from pcadesk.core.settings import LimitSettings
from pcadesk.core.statistics.group_tests.settings import SUPPLEMENTARY_CHOICES, GroupTestSettings
from pcadesk.plots.plot import Plot
from pcadesk.plots.scene import Scene
from pcadesk.plots.settings.display import (
    DISTANCE_NAMES,
    ELLIPSES,
    LABEL_GROUPS_KEY,
    POINT_LABELS,
    DisplaySettings,
    StyleKey,
)
from pcadesk.plots.variable_labels import resolve_label_key
from pcadesk.view.cards.controls.section import ControlSection
from pcadesk.view.intents import Intents
from pcadesk.view.widgets import ValueComboBox, create_checkbox

MAX_LISTED_COLUMNS = 200  # in a picker; the user reaches any other column by clicking or finding it
_CONFIDENCE_LEVELS = ("80%", "90%", "95%", "97.5%", "99%", "99.5%", "99.9%")  # More methods takes any other
# The controls that set no field of DisplaySettings, by the name of their field.
_OPTIONS = {
    option.field_name: option for section in (LimitSettings, GroupTestSettings) for option in list_options(section)
}
_OPTION_TEXTS = {name: (option.label, option.help) for name, option in _OPTIONS.items()}
_CHOICES = {"point_labels": POINT_LABELS, "ellipses": ELLIPSES, "fitted_annotations": SUPPLEMENTARY_CHOICES}
_PICKER_TEXTS = {
    "colour": ("Colour", "Colour the points by an annotation, a variable or a distance."),
    "shape": ("Shape", "Give each group of an annotation its own shape."),
    "size": ("Size", "Size the points by a number."),
    "order": ("Against", "Draw the score against the sample's position, a number or a date."),
    "point_labels": ("Labels", "Choose which points are named."),
    "variable_labels": ("Variable labels", "Name the variables by one of their annotations, in every plot."),
    "ellipses": ("Ellipses", "Outline each group of the colouring."),
    "fitted_annotations": ("Supplementary", _OPTIONS["fitted_annotations"].help),
    "confidence": _OPTION_TEXTS["confidence"],
    "outlier_confidence": _OPTION_TEXTS["outlier_confidence"],
}
_CHECKBOX_TEXTS = {
    "has_hotelling_ellipse": _OPTION_TEXTS["has_hotelling_ellipse"],
    "excluded": ("Excluded samples", "Also draw the samples that are excluded from the fit, faintly."),
    "equal": ("Equal scales", "Make a unit as long on both axes, so that distances are true."),
    "supplementary": ("Annotations as arrows", "Also draw the columns of numbers that are outside the fit."),
    "levels": ("Levels", "Draw each level of the categorical variables at the mean of its samples."),
    "intervals": ("Bootstrap intervals", "Resample the table to show how sure the result is."),
    "centred": ("Centred and scaled values", "Draw the values as they enter the PCA, and not as the steps leave them."),
    "reverse": ("Reversed x axis", "Draw every spectrum from high to low, as is usual for cm⁻¹ and ppm."),
}


class FieldSection(ControlSection):
    """A section with a picker or a checkbox for each of the fields `names`."""

    def __init__(self, intents: Intents, title: str, *names: str) -> None:
        super().__init__(intents, title)
        self.pickers: dict[str, ValueComboBox] = {}
        self.checkboxes: dict[str, QCheckBox] = {}
        self.add_fields(*names)

    def add_fields(self, *names: str) -> None:
        for name in names:
            if name in _PICKER_TEXTS:
                self.pickers[name] = create_field_picker(self.intents, name, 22)
                self.add_row(name, _PICKER_TEXTS[name][0], self.pickers[name])
            else:
                self.checkboxes[name] = checkbox = create_checkbox(*_CHECKBOX_TEXTS[name])
                checkbox.clicked.connect(lambda is_checked, name=name: self._toggle_field(name, is_checked))
                self.add_row(name, "", checkbox)

    def _toggle_field(self, name: str, is_checked: bool) -> None:
        undo_text = f"{'Show' if is_checked else 'Hide'} {_CHECKBOX_TEXTS[name][0].lower()}"
        request_field_edit(self.intents, name, undo_text, is_checked)

    def update_controls(self, plot: Plot, scene: Scene) -> bool:
        return self.show_rows(self.update_fields(plot, scene))

    def update_fields(self, plot: Plot, scene: Scene) -> set[str]:
        """Update the pickers and checkboxes. Return the names in `plot.options` that apply to `scene`."""
        names = list_applicable_options(plot, scene)
        for name in names.intersection(self.pickers):
            update_field_picker(self.pickers[name], name, scene)
        for name, checkbox in self.checkboxes.items():
            checkbox.setChecked(_get_option_value(scene, name) is True)
        return names


def list_applicable_options(plot: Plot, scene: Scene) -> set[str]:
    """Return the names in `plot.options` that apply to `scene`."""
    names = set(plot.options)
    if not scene.table.variable_annotations:
        names.discard("variable_labels")
    if not scene.analysis.preprocessed.levels:
        names.discard("levels")
    if "reverse" in names and scene.curve_positions is None:
        names.discard("reverse")
    return names


def has_groups(plot: Plot) -> bool:
    return "colour" in plot.options or plot.group == "clusters"


def request_field_edit(intents: Intents, name: str, undo_text: str, value: object) -> None:
    change = Change(_OPTIONS[name].section if name in _OPTIONS else DisplaySettings, {name: value})
    intents.edit_requested.emit(Edit(undo_text, change, *[assign(DisplaySettings, hidden=())] * (name == "colour")))


def create_field_picker(intents: Intents, name: str, min_characters: int) -> ValueComboBox:
    label, tooltip = _PICKER_TEXTS[name]
    picker = ValueComboBox(label, tooltip, min_characters)
    picker.value_selected.connect(partial(request_field_edit, intents, name, f"Change {label.lower()}"))
    return picker


def update_field_picker(picker: ValueComboBox, name: str, scene: Scene) -> None:
    value = _get_option_value(scene, name)
    if name == "variable_labels":
        value = resolve_label_key(scene.table, value)
    elif value == "auto" or (isinstance(value, StyleKey) and value.kind == "column" and not scene.get_column(value)):
        value = None
    fallback_label = scene.get_column_label(value.name) if isinstance(value, StyleKey) else ""
    picker.set_items(list_picker_items(scene, name), value, fallback_label)


def _get_option_value(scene: Scene, name: str) -> Any:
    sections = scene.analysis.settings.limits, scene.group_tests
    return getattr(get_section(sections, _OPTIONS[name].section) if name in _OPTIONS else scene.display, name)


def list_picker_items(scene: Scene, name: str) -> list[tuple[str, object]]:
    """Return the (text, value) items of the picker of the field `name`."""
    table = scene.table

    def list_columns(columns: list[Column]) -> list[tuple[str, StyleKey]]:
        return [(scene.get_column_label(column.name), StyleKey(column.name)) for column in columns[:MAX_LISTED_COLUMNS]]

    def list_annotations() -> list[tuple[str, StyleKey]]:
        key = LABEL_GROUPS_KEY
        label_groups = [(scene.get_column_label(key.name), key)] if scene.get_column(key) else []
        return list_columns(table.annotations) + label_groups

    distances = [(text, StyleKey(text, "distance")) for text in DISTANCE_NAMES if scene.analysis.supports(HasDistances)]
    match name:
        case "colour":
            return [("None", None), *list_annotations(), *distances, *list_columns(table.variables)]
        case "shape":
            return [("None", None), *list_annotations()]
        case "size":
            numeric_annotations = list_columns([column for column in table.annotations if column.is_numeric])
            return [("None", None), *numeric_annotations, *distances, *list_columns(table.variables)]
        case "order":
            return [("Row order", None), *list_annotations(), *list_columns(table.variables)]
        case "variable_labels":
            return [("Name", None), *((text, StyleKey(text)) for text in table.variable_annotations)]
        case "confidence" | "outlier_confidence":
            return [(level, level) for level in _CONFIDENCE_LEVELS]
    confidence = scene.analysis.settings.limits.confidence
    return [(choice.label.format(confidence), value) for value, choice in _CHOICES[name].items()]
