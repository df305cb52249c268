"""The dialog that puts answers in order, for all the columns that have them."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QListWidget, QWidget

from pcadesk.core.formatting import format_count, format_names
from pcadesk.model.answer_orders import AnswerSet
from pcadesk.view.layouts import build_column, build_row
from pcadesk.view.widgets import Dialog, ValueComboBox, create_button, create_label, format_shortcut, with_tooltip


class AnswerOrderDialog(Dialog):
    """Shows one of `answer_sets` at a time, and passes its answers to `on_apply` from lowest to highest."""

    def __init__(
        self, parent: QWidget, answer_sets: Sequence[AnswerSet], on_apply: Callable[[list[str]], None]
    ) -> None:
        super().__init__(parent, "Order of answers")
        self._on_apply = on_apply
        self.set_picker = ValueComboBox("Answers", "The columns of the table have several sets of answers.", 30)
        self.set_picker.set_items(
            [
                (f"{format_count(len(item.column_names), 'column')}: {', '.join(item.answers)}", item)
                for item in answer_sets
            ],
            answer_sets[0],
        )
        self.set_picker.value_selected.connect(self._show_answer_set)
        self.answer_list = with_tooltip(
            QListWidget(),
            f"Drag an answer, or move it with {format_shortcut('Ctrl+Up')} and {format_shortcut('Ctrl+Down')}.",
        )
        self.answer_list.setAccessibleName("Answers from lowest to highest")
        self.answer_list.setProperty("boxed", True)
        self.answer_list.setSpacing(2)
        self.answer_list.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.answer_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.answer_list.model().rowsMoved.connect(self._number_answers)
        self.columns_label = create_label(role="soft", word_wrap=True)
        move_buttons = []
        for text, keys, step in (("Move up", "Ctrl+Up", -1), ("Move down", "Ctrl+Down", 1)):
            move_buttons.append(create_button(text, f"Or press {keys}.", partial(self._move_answer, step)))
            QShortcut(QKeySequence(keys), self, partial(self._move_answer, step))
        reverse_button = create_button("Reverse", "Make the highest answer the lowest.", self._reverse_answers)
        apply_button = create_button("Apply", "Code these columns in this order.", self._apply_order, is_primary=True)
        apply_button.setDefault(True)
        self.setLayout(
            build_column(
                self.set_picker,
                create_label("Drag the answers into order, with the lowest at the top.", word_wrap=True),
                build_row(self.answer_list, build_column(*move_buttons, reverse_button, None)),
                self.columns_label,
                build_row(None, create_button("Cancel", "", self.reject), apply_button),
                spacing=10,
                margin=14,
            )
        )
        self.set_picker.setVisible(len(answer_sets) > 1)
        self.resize(480, 380)
        self._show_answer_set(answer_sets[0])
        self.answer_list.setFocus()

    def _show_answer_set(self, answer_set: AnswerSet) -> None:
        self.columns_label.setText(f"This order codes {format_names(answer_set.column_names, 3)}.")
        self._set_answers(answer_set.answers, 0)

    def _list_answers(self) -> list[str]:
        return [self.answer_list.item(row).data(Qt.ItemDataRole.UserRole) for row in range(self.answer_list.count())]

    def _set_answers(self, answers: list[str], current_row: int) -> None:
        self.answer_list.clear()
        self.answer_list.addItems(answers)
        for row, answer in enumerate(answers):
            self.answer_list.item(row).setData(Qt.ItemDataRole.UserRole, answer)
        self._number_answers()
        self.answer_list.setCurrentRow(current_row)

    def _number_answers(self) -> None:
        for row, answer in enumerate(self._list_answers()):
            self.answer_list.item(row).setText(f"{row + 1} = {answer}")

    def _move_answer(self, step: int) -> None:
        answers, row = self._list_answers(), self.answer_list.currentRow()
        if 0 <= row + step < len(answers):
            answers.insert(row + step, answers.pop(row))
            self._set_answers(answers, row + step)

    def _reverse_answers(self) -> None:
        self._set_answers(self._list_answers()[::-1], self.answer_list.count() - 1 - self.answer_list.currentRow())

    def _apply_order(self) -> None:
        self._on_apply(self._list_answers())
        self.accept()
