"""The forms of the steps that choose variables by their position or by their variance."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QFormLayout, QLineEdit

from pcadesk.core.edits import Change, Edit, assign
from pcadesk.core.settings import PreprocessingSettings, parse_range
from pcadesk.model.options import OPTIONS
from pcadesk.view.dialogs.step import StepForm, parse_number
from pcadesk.view.layouts import build_column, build_row, replace_widgets, wrap_layout
from pcadesk.view.theme import load_icon
from pcadesk.view.widgets import create_label, create_link, create_spin_box


class RangesForm(StepForm):
    def __init__(self, ranges: Sequence[str], bounds: tuple[float, float]) -> None:
        """`bounds` are the ends of the axis, which an empty field stands for."""
        super().__init__()
        self._bounds, self._row_layout = bounds, build_column()
        self.fields: list[tuple[QLineEdit, QLineEdit]] = []
        add_link = create_link("Add a range", "Keep the variables of another range too.", self._add_range)
        self.setLayout(build_column(self._row_layout, build_row(add_link, None)))
        self._show_ranges(ranges)

    def _show_ranges(self, ranges: Sequence[str]) -> None:
        self._show_texts([[f"{end:.15g}" for end in parse_range(text)] for text in ranges] or [["", ""]])

    def _list_texts(self) -> list[list[str]]:
        return [[field.text() for field in fields] for fields in self.fields]

    def _show_texts(self, texts: list[list[str]]) -> None:
        self.fields, rows = [], []
        for index, ends in enumerate(texts):
            low, high = map(QLineEdit, ends)
            for field, bound, name in zip((low, high), self._bounds, ("Start", "End"), strict=True):
                field.setPlaceholderText(f"{bound:g}")
                field.setAccessibleName(f"{name} of range {index + 1}")
                field.textEdited.connect(self.changed)
            remove_link = create_link("Remove", "Remove this range.", partial(self._remove_range, index))
            remove_link.setIcon(load_icon("close"))
            remove_link.setEnabled(len(texts) > 1)
            self.fields.append((low, high))
            rows.append(wrap_layout(build_row(create_label("From"), low, create_label("to"), high, remove_link)))
        replace_widgets(self._row_layout, rows)
        self.changed.emit()

    def _add_range(self) -> None:
        self._show_texts([*self._list_texts(), ["", ""]])
        self.fields[-1][0].setFocus()

    def _remove_range(self, index: int) -> None:
        self._show_texts([ends for other, ends in enumerate(self._list_texts()) if other != index])

    def show_edit(self, edit: Edit) -> None:
        self._show_ranges(edit.changes[0].values["ranges"])

    def list_changes(self) -> list[Change]:
        """A row of two empty fields is ignored, unless every row is one."""
        rows = [ends for ends in self._list_texts() if "".join(ends).strip()] or [["", ""]]
        ranges = (
            ":".join(
                f"{parse_number(text, 'The end of a range') if text.strip() else bound:.15g}"
                for text, bound in zip(ends, self._bounds, strict=True)
            )
            for ends in rows
        )
        return [assign(PreprocessingSettings, ranges=tuple(ranges))]


class TopVariablesForm(StepForm):
    def __init__(self, count: int, max_count: int) -> None:
        super().__init__()
        self.count_box = create_spin_box(OPTIONS["top"].help, 1, max(count, max_count), count)
        self.count_box.setKeyboardTracking(True)
        self.count_box.valueChanged.connect(self.changed)
        form = QFormLayout()
        form.addRow("&Variables to keep", self.count_box)
        self.setLayout(build_column(form))

    def list_changes(self) -> list[Change]:
        return [assign(PreprocessingSettings, top=self.count_box.value())]
