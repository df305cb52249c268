"""How the widgets say what the user wants."""

from typing import Literal

from PySide6.QtCore import QObject, Qt, Signal

Mode = Literal["replace", "add", "subtract", "toggle"]


class Intents(QObject):
    edit = Signal(object)  # a Edit
    select = Signal(object, str)  # a mask of rows or None, and a Mode
    act = Signal(str, object)  # a command's name, and its argument or None
    refresh = Signal()  # a card has come into view, or wants other content

    def command(self, name: str, argument: object = None) -> None:
        self.act.emit(name, argument)


def mode_of(keys: Qt.KeyboardModifier, one_row: bool = False) -> Mode:
    """Shift adds and Alt subtracts. Ctrl toggles a row, adds a region, and with Shift subtracts it."""
    shift, control = (
        bool(keys & key) for key in (Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier)
    )
    if keys & Qt.KeyboardModifier.AltModifier or (shift and control):
        return "subtract"
    return "toggle" if control and one_row else "add" if shift or control else "replace"
