"""The links that exclude and restore the selected rows."""

from PySide6.QtWidgets import QWidget

from pcadesk.view.cards.card import ViewState
from pcadesk.view.intents import Intents
from pcadesk.view.layouts import build_row
from pcadesk.view.widgets import create_link


class ExclusionLinks(QWidget):
    def __init__(self, intents: Intents) -> None:
        super().__init__()
        self.exclude_link = create_link(
            "Exclude", "Refit without these samples. They are still drawn.", intents.editing.exclude_selection
        )
        self.restore_link = create_link(
            "Restore", "Take these samples into the fit again.", intents.editing.restore_selection
        )
        self.setLayout(build_row(self.exclude_link, self.restore_link))
        for link in (self.exclude_link, self.restore_link):
            link.hide()  # or it would widen the card until that is updated

    def update_visibility(self, state: ViewState) -> None:
        """Show at most one of the two links, so that the card keeps its width."""
        selected_count, excluded_count = state.selected_count, state.excluded_count
        self.exclude_link.setVisible(excluded_count < selected_count)
        self.restore_link.setVisible(0 < excluded_count == selected_count)
