"""The outlier table of the projected rows, which follows their own selection."""

from copy import replace
from typing import Any

from pcadesk.model.results.insights import build_sorted_projected_distances_table
from pcadesk.model.results.lazy_table import LazyTable
from pcadesk.model.state import PipelineState
from pcadesk.view.cards.card import ViewState
from pcadesk.view.cards.table_card import TableCard
from pcadesk.view.intents import Intents
from pcadesk.view.table_tiles import TableTiles


class ProjectedDistancesCard(TableCard):
    def __init__(self, name: str, intents: Intents) -> None:
        super().__init__(name, intents, "distances")
        self.title_label.setText("New samples")

    @staticmethod
    def build_table(content_key: str, state: PipelineState) -> LazyTable:
        return build_sorted_projected_distances_table(state.build_scene())

    def _select_rows(self, rows: Any) -> None:
        self.intents.projected_selection_requested.emit(rows, "replace")

    def get_dependencies(self, state: ViewState) -> tuple[Any, ...]:
        return *super().get_dependencies(state), state.pipeline.projected_rows

    def update_controls(self, state: ViewState) -> None:
        super().update_controls(replace(state, selection=None))
        self.table_view.show_selection(state.projected_selection)

    def render_content(self, tiles: TableTiles | None) -> None:
        super().render_content(tiles)
        self.selected_only_checkbox.hide()
        self.exclusion_links.hide()
