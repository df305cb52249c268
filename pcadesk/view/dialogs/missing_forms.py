"""The forms of the steps on missing values."""

from PySide6.QtWidgets import QFormLayout

from pcadesk.core.edits import Change, assign
from pcadesk.core.preprocessing.imputation import IMPUTATIONS
from pcadesk.core.settings import PreprocessingSettings
from pcadesk.model.steps.missing_values import ZEROS_AS_MISSING
from pcadesk.view.dialogs.step import StepForm
from pcadesk.view.layouts import build_column
from pcadesk.view.widgets import ValueComboBox


class ZerosForm(StepForm):
    def list_changes(self) -> list[Change]:
        return [ZEROS_AS_MISSING]


class SubstitutionForm(StepForm):
    def __init__(self, name: str) -> None:
        """`name` is a value of --missing."""
        super().__init__()
        self.picker = ValueComboBox(
            "Imputation", "Automatic imputes low values only if they look below a detection limit."
        )
        self.picker.set_items([(item.label, key) for key, item in IMPUTATIONS.items() if item.substitute], name)
        self.picker.value_selected.connect(self.changed)
        form = QFormLayout()
        form.addRow("&Impute", self.picker)
        self.setLayout(build_column(form))

    def list_changes(self) -> list[Change]:
        return [assign(PreprocessingSettings, missing=self.picker.value)]
