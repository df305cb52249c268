"""A table of results, or of the data with their scores."""

from collections.abc import Callable
from copy import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QModelIndex, QPoint, Qt

from pcadesk.core.data.table import Table
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.model.corrections import build_correction_edit, find_corrected_cells, require_single_rows
from pcadesk.model.results.insights import build_sorted_distances_table, build_sorted_loadings_table
from pcadesk.model.results.lazy_table import LazyTable
from pcadesk.model.results.tables import TABLES, build_data_table
from pcadesk.model.results.variable_annotations import insert_variable_annotations
from pcadesk.model.state import PipelineState
from pcadesk.plots.variable_labels import rank_variable_annotations
from pcadesk.view.cards.card import Card, LabelledCallbacks, ViewState
from pcadesk.view.cards.exclusion_links import ExclusionLinks
from pcadesk.view.dialogs import prompts
from pcadesk.view.intents import Intents
from pcadesk.view.layouts import build_column
from pcadesk.view.lazy_table_view import LazyTableView
from pcadesk.view.table_tiles import TableTiles
from pcadesk.view.widgets import create_checkbox, create_label, create_link, format_tooltip, show_menu

DATA_TABLE_KEY = "data"
MAX_COVARIANCE_VARIABLES = 3000
_TABLES = TABLES | {
    "loadings": replace(TABLES["loadings"], build=build_sorted_loadings_table),
    "distances": replace(TABLES["distances"], build=build_sorted_distances_table),
}


def _build_table(content_key: str, state: PipelineState) -> LazyTable:
    """Build the table for `content_key`. The data table is available even when the analysis has failed."""
    if content_key == DATA_TABLE_KEY:
        if not state.table:
            raise state.error or InputError("")
        lazy_table = build_data_table(state.table, None if state.error else state.analysis)
        return replace(lazy_table, original_cells=find_corrected_cells(state))
    if content_key == "covariance" and len(state.require_analysis().preprocessed.variables) > MAX_COVARIANCE_VARIABLES:
        raise InputError("This matrix is too large to show. It can be exported.")
    analysis = state.require_analysis()
    lazy_table = _TABLES[content_key].build(analysis).drop_annotations()
    if not lazy_table.variable_names:
        return lazy_table
    headings = rank_variable_annotations(analysis.table, state.display.variable_labels)
    return insert_variable_annotations(lazy_table, analysis, headings[:1], headings[1:])


class TableCard(Card):
    build_table = staticmethod(_build_table)

    def __init__(self, name: str, intents: Intents, *content_keys: str) -> None:
        super().__init__(
            name,
            intents,
            {key: _TABLES[key].label if key != DATA_TABLE_KEY else "Data and scores" for key in content_keys},
        )
        self.table_view, self.help_label = LazyTableView(), create_label(role="soft", word_wrap=True)
        self.sort_order: tuple[str, bool] | None = None  # (column name, is descending)
        self._pending_diagnostic: Diagnostic | None = None
        self._state: PipelineState | None = None
        self.selected_only_checkbox = create_checkbox("Selected only", "Show only the selected samples.")
        self.selected_only_checkbox.clicked.connect(intents.refresh_requested)
        self.exclusion_links = ExclusionLinks(intents)
        self.header.addWidget(self.selected_only_checkbox)
        self.header.addWidget(self.exclusion_links)
        self.format_link = create_link(
            "Format…", "Format the loadings for a thesis or a paper.", intents.viewing.show_loadings_table
        )
        self.header.addWidget(self.format_link)
        self.format_link.hide()
        self.header.addWidget(
            create_link("Copy", "Copy this table, to paste into Word or a spreadsheet.", self._copy_table)
        )
        self.body.setLayout(build_column(self.table_view, self.help_label, spacing=3))
        self.table_view.rows_selected.connect(self._select_rows)
        self.table_view.horizontalHeader().sectionClicked.connect(self._toggle_sort_order)
        self.table_view.horizontalHeader().sectionPressed.disconnect()
        self.table_view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table_view.customContextMenuRequested.connect(self._show_context_menu)
        self.table_view.horizontalHeader().setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table_view.horizontalHeader().customContextMenuRequested.connect(self._show_header_menu)
        self.table_view.edit_requested.connect(self._edit_cell)
        # Queued, so that the editor has closed before a message box takes the focus.
        self.table_view.table_model.cell_edited.connect(self._correct_cell, Qt.ConnectionType.QueuedConnection)

    def _show_context_menu(self, position: QPoint) -> None:
        entries = [
            *self._list_cell_actions(self.table_view.indexAt(position)),
            *self.list_selection_actions(),
            ("Copy the table", self._copy_table),
        ]
        if (lazy_table := self.table_view.table_model.lazy_table) and not lazy_table.source_table:
            entries.append(("Copy at full precision", partial(self.intents.clipboard.copy_table, lazy_table, False)))
        show_menu(self, entries, self.table_view.viewport().mapToGlobal(position))

    def _list_cell_actions(self, index: QModelIndex) -> LabelledCallbacks:
        model = self.table_view.table_model
        table = model.lazy_table.source_table if model.lazy_table else None
        if not model.is_editable or not table or not (cell := model.locate_cell(index)):
            return []
        correct = "Correct the cell", partial(self._edit_cell, index)
        restore = "Remove the correction", partial(self._correct_cell, table, *cell, None)
        return [correct] if model.get_original_text(index) is None else [correct, restore]

    def _show_header_menu(self, position: QPoint) -> None:
        header, lazy_table = self.table_view.horizontalHeader(), self.table_view.table_model.lazy_table
        if lazy_table and (section := header.logicalIndexAt(position)) >= 0:
            entries = [("Rename…", self._find_rename_command(lazy_table, section))]
            show_menu(self, entries, header.viewport().mapToGlobal(position))

    def _find_rename_command(self, lazy_table: LazyTable, column_index: int) -> Callable[[], None] | None:
        if source := lazy_table.source_columns[column_index]:
            return partial(self.intents.editing.rename_item, source.name)
        names = self._state.analysis.component_names if self._state and self._state.analysis else []
        name = lazy_table.column_names[column_index]
        return partial(self.intents.editing.ask_component_name, names.index(name)) if name in names else None

    def _edit_cell(self, index: QModelIndex) -> None:
        model = self.table_view.table_model
        if not self._state or not model.is_editable or not model.locate_cell(index):
            return
        try:
            require_single_rows(self._state)
        except InputError as error:
            self._show_refusal(error)
        else:
            self.table_view.open_editor(index)

    def _correct_cell(self, table: Table, row: int, column_name: str, text: str | None) -> None:
        """Request the correction of a cell of `table`, which may be older than that of the state."""
        if self._state:
            try:
                self.intents.edit_requested.emit(build_correction_edit(self._state, table, row, column_name, text))
            except InputError as error:
                self._show_refusal(error)

    def _show_refusal(self, error: InputError) -> None:
        answers = [(edit.label, partial(self.intents.edit_requested.emit, edit)) for edit in error.edits]
        prompts.show_message_box(self, "Not corrected", str(error), [*answers, ("Close", None)])

    def _select_rows(self, rows: Any) -> None:
        if not self.selected_only_checkbox.isChecked():
            self.intents.selection_requested.emit(rows, "replace")

    def _copy_table(self) -> None:
        self.intents.clipboard.copy_table(self.table_view.table_model.lazy_table)

    def _toggle_sort_order(self, section: int) -> None:
        """Cycle the column through ascending, descending and unsorted."""
        if lazy_table := self.table_view.table_model.lazy_table:
            ascending, descending = (lazy_table.column_names[section], False), (lazy_table.column_names[section], True)
            self.sort_order = (
                descending if self.sort_order == ascending else None if self.sort_order == descending else ascending
            )
            self.intents.refresh_requested.emit()

    def scroll_to_diagnostic(self, diagnostic: Diagnostic) -> None:
        self._pending_diagnostic, self.dependencies = diagnostic, None
        self.selected_only_checkbox.setChecked(len(diagnostic.rows) > 1)
        self.intents.refresh_requested.emit()

    def get_dependencies(self, state: ViewState) -> tuple[Any, ...]:
        selection = state.selection if self.selected_only_checkbox.isChecked() else None
        labels = state.pipeline.display.variable_labels
        return *super().get_dependencies(state), state.pipeline.table, labels, self.sort_order, selection

    def create_task(self, state: ViewState) -> Callable[[], TableTiles]:
        content_key, sort_order, build_table = self.content_key, self.sort_order, self.build_table
        selection = state.selection if self.selected_only_checkbox.isChecked() else None

        def compute_content() -> TableTiles:
            lazy_table = build_table(content_key, state.pipeline).to_display().select_rows(selection)
            if sort_order and sort_order[0] in lazy_table.column_names:
                lazy_table = lazy_table.sort_rows(lazy_table.column_names.index(sort_order[0]), sort_order[1])
            _ = lazy_table.source_indices  # cached on the worker, and not on the GUI thread
            return TableTiles(lazy_table)

        return compute_content

    def update_controls(self, state: ViewState) -> None:
        super().update_controls(state)
        if "covariance" in self.content_labels and not state.pipeline.error:
            label = f"{'Correlation' if state.scene.is_standardised else 'Covariance'} matrix"
            items = [(text, key) for key, text in (self.content_labels | {"covariance": label}).items()]
            self.content_picker.set_items(items, self.content_key)
        self._state = state.pipeline
        self.table_view.table_model.display_names = state.pipeline.display.names
        self.table_view.show_selection(state.selection)
        self.exclusion_links.update_visibility(state)
        self.selected_only_checkbox.setEnabled(state.selection is not None)
        if state.selection is None:
            self.selected_only_checkbox.setChecked(False)
        self.format_link.setVisible(self.content_key in ("loadings", "structure", "communalities"))
        table = _TABLES.get(self.content_key)
        self.help_label.setText(
            table.get_help(state.pipeline.analysis)
            if table
            else "Missing values are orange, cells below a limit violet, and corrections green. "
            "Double-click a cell to correct it. Click a heading to sort."
        )
        self.help_label.setVisible(self.height() > 210)
        self.content_picker.setToolTip(format_tooltip(self.help_label.text()))

    def clear_content(self) -> None:
        self._state = None  # a hidden card must not keep an old table in memory
        super().clear_content()

    def render_content(self, tiles: TableTiles | None) -> None:
        self.table_view.table_model.is_editable = self.content_key == DATA_TABLE_KEY
        self.table_view.set_tiles(tiles)
        if not tiles:
            return
        lazy_table = tiles.lazy_table
        for control in (self.selected_only_checkbox, self.exclusion_links):
            control.setVisible(lazy_table.source_table is not None)
        header, (name, is_descending) = self.table_view.horizontalHeader(), self.sort_order or ("", False)
        header.setSortIndicatorShown(name in lazy_table.column_names)
        if name in lazy_table.column_names:
            header.setSortIndicator(
                lazy_table.column_names.index(name),
                Qt.SortOrder.DescendingOrder if is_descending else Qt.SortOrder.AscendingOrder,
            )
        if diagnostic := self._pending_diagnostic:
            column_indices = lazy_table.source_indices
            row = int(np.isin(lazy_table.row_indices, diagnostic.rows).argmax())
            for name in reversed(diagnostic.columns[:6]):
                self.table_view.scroll_to_cell(row, column_indices.get(name))
            if diagnostic.rows and len(diagnostic.columns) == 1 and diagnostic.columns[0] in column_indices:
                self.table_view.set_current_cell(row, column_indices[diagnostic.columns[0]])
                self.table_view.setFocus()
            self._pending_diagnostic = None
