"""The form of batch removal."""

from collections.abc import Collection, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QListWidget, QListWidgetItem

from pcadesk.core.edits import Change, assign
from pcadesk.core.formatting import shorten_text
from pcadesk.core.settings import PreprocessingSettings
from pcadesk.view.dialogs.step import StepForm
from pcadesk.view.layouts import build_column
from pcadesk.view.widgets import ValueComboBox, create_label, with_tooltip

_CAUTION = (
    "Preserve the groups under study if the batches hold them in unequal proportions. Preserving a group can "
    "exaggerate it, so a separation that appears only then is no evidence."
)


class BatchForm(StepForm):
    def __init__(
        self, labels: Mapping[str, str], covariates: Collection[str], batch: str, preserved: Collection[str]
    ) -> None:
        """`labels` are by column name. `covariates` are the columns that would be preserved as numbers."""
        super().__init__()
        self.batch_picker = ValueComboBox("Batch", "The annotation that names each sample's batch.", 12)
        self.batch_picker.set_items([(label, name) for name, label in labels.items()], batch)
        self.preserve_list = with_tooltip(QListWidget(), "The differences in these annotations are not removed.")
        self.preserve_list.setProperty("boxed", True)
        self.preserve_list.setAccessibleName("Preserve")
        self.preserve_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._items: dict[str, QListWidgetItem] = {}
        for name in dict.fromkeys((*labels, *preserved)):
            text = shorten_text(labels.get(name, name)) + " (linear trend)" * (name in covariates)
            self._items[name] = item = QListWidgetItem(text, self.preserve_list)
            item.setCheckState(Qt.CheckState.Checked if name in preserved else Qt.CheckState.Unchecked)
        form = QFormLayout()
        form.addRow("&Batch", self.batch_picker)
        preserve_label = create_label("&Preserve")
        preserve_label.setBuddy(self.preserve_list)
        caution_label = create_label(_CAUTION, "soft", word_wrap=True)
        self.setLayout(build_column(form, preserve_label, self.preserve_list, caution_label))
        self._hide_batch_item()
        self.batch_picker.value_selected.connect(self._hide_batch_item)
        self.preserve_list.itemChanged.connect(self.changed)

    def _hide_batch_item(self) -> None:
        for name, item in self._items.items():
            item.setHidden(name == self.batch_picker.value)
        self.changed.emit()

    def list_changes(self) -> list[Change]:
        preserved = tuple(
            name
            for name, item in self._items.items()
            if item.checkState() == Qt.CheckState.Checked and not item.isHidden()
        )
        return [assign(PreprocessingSettings, batch=self.batch_picker.value, preserve=preserved)]
