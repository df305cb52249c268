"""An undo stack from which a step can be taken out again."""

from collections.abc import Callable, Sequence
from copy import replace
from dataclasses import dataclass
from typing import Any, cast

from PySide6.QtCore import QObject, QSignalBlocker
from PySide6.QtGui import QUndoCommand, QUndoStack

from pcadesk.view.widgets import escape_mnemonics


@dataclass(frozen=True, eq=False)
class UndoStep:
    text: str
    before: Any
    after: Any
    restore_state: Callable[[Any], object]  # is called with `before` to undo, and with `after` to redo


class _Command(QUndoCommand):
    def __init__(self, step: UndoStep, is_active: bool = True) -> None:
        super().__init__(escape_mnemonics(step.text))
        self.step, self.is_active = step, is_active

    def redo(self) -> None:
        if self.is_active:
            self.step.restore_state(self.step.after)

    def undo(self) -> None:
        if self.is_active:
            self.step.restore_state(self.step.before)


class UndoHistory(QUndoStack):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._displaced_steps: dict[UndoStep, list[UndoStep]] = {}  # the redo steps that pushing each step removed

    @property
    def steps(self) -> list[UndoStep]:
        return [cast(_Command, self.command(index)).step for index in range(self.count())]

    def push_step(self, step: UndoStep) -> None:
        self._displaced_steps[step] = self.steps[self.index() :]
        self.push(_Command(step))

    def release_displaced_steps(self) -> None:
        """Make the pushed steps final. A displaced step may hold the tables of a reload."""
        self._displaced_steps.clear()

    def remove_last_done_step(self) -> None:
        """Remove the step before the index without undoing it, and bring back the redo steps that it displaced."""
        *steps, last_step = self.steps[: self.index()]
        self._replace_steps([*steps, *self._displaced_steps.pop(last_step, ())], len(steps))

    def merge_adjacent_steps(self, is_done: bool) -> UndoStep:
        """Join the steps before and after the index into one, without running it, and return that step."""
        steps, index = self.steps, self.index()
        steps[index - 1 : index + 1] = [merged := replace(steps[index], before=steps[index - 1].before)]
        self._replace_steps(steps, index if is_done else index - 1)
        return merged

    def _replace_steps(self, steps: Sequence[UndoStep], index: int) -> None:
        commands = [_Command(step, is_active=False) for step in steps]
        with QSignalBlocker(self):
            self.clear()
            for command in commands:
                self.push(command)
            self.setIndex(index)
        for command in commands:
            command.is_active = True
        self.indexChanged.emit(index)
