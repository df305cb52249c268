"""The window of the loadings table."""

from PySide6.QtGui import QAction, QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from pcadesk.view.cards.loadings_table_card import LoadingsTableCard
from pcadesk.view.intents import Intents
from pcadesk.view.layouts import build_column, build_row
from pcadesk.view.widgets import Dialog, create_button


class LoadingsTableDialog(Dialog):
    def __init__(self, parent: QWidget, intents: Intents) -> None:
        super().__init__(parent, "Loadings table", is_reused=True)
        self.card = LoadingsTableCard(intents)
        self.setLayout(build_column(self.card, build_row(None, create_button("Close", "", self.close)), margin=8))
        self.resize(1180, 660)
        QShortcut(QKeySequence.StandardKey.Copy, self).activated.connect(self.card.copy_button.click)
        self.addActions([action for action in parent.findChildren(QAction) if action.iconText() in ("Undo", "Redo")])
