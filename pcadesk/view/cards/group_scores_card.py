"""The score plot or the biplot of the Groups tab."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter

from pcadesk.view.cards.plot_card import PlotCard


class GroupScoresCard(PlotCard):
    def select_content(self, content_key: str) -> None:
        super().select_content(content_key)
        self._arrange_tab()

    def showEvent(self, event: QShowEvent) -> None:
        self._arrange_tab()
        super().showEvent(event)

    def _arrange_tab(self) -> None:
        """Give the biplot the whole height, which its labels need. The test moves beside it, and the clusters hide."""
        if isinstance(panel := self.parentWidget(), QSplitter) and isinstance(tab := panel.parentWidget(), QSplitter):
            is_biplot = self.content_key == "biplot"
            panel.setOrientation(Qt.Orientation.Horizontal if is_biplot else Qt.Orientation.Vertical)
            if cluster_panel := tab.widget(1):
                cluster_panel.setHidden(is_biplot)
