"""Commands on the selection, the columns, the groups and the additional input files."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt

from pcadesk.controller.base import Controller
from pcadesk.controller.editors import cell_editors
from pcadesk.controller.editors.batch_editor import show_batch_dialog
from pcadesk.controller.jobs import QueueName
from pcadesk.controller.reloading import ReloadController
from pcadesk.controller.session import Session
from pcadesk.core.analysis import format_component_name
from pcadesk.core.arrays import Bools
from pcadesk.core.data.table import Column
from pcadesk.core.diagnostics.distances import compute_distances
from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import format_count, quote_text, shorten_text
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.operations.name_groups import NameGroups
from pcadesk.core.settings import RESTORE_ALL_ROWS
from pcadesk.io.source import Source
from pcadesk.model import answer_orders, edits
from pcadesk.model.category_edits import build_categories_edit, build_untick_edit
from pcadesk.model.column_types import build_type_edit, build_type_reset
from pcadesk.model.component_names import build_name_edit
from pcadesk.model.document import MAIN_INPUT, Document
from pcadesk.model.label_edits import build_selection_pin_edit
from pcadesk.model.results.columns import filter_default_variables
from pcadesk.model.row_matching import have_same_rows
from pcadesk.model.search import find_by_name
from pcadesk.view.cards.table_card import TableCard
from pcadesk.view.dialogs import prompts
from pcadesk.view.window import MainWindow


class EditController(Controller):
    def __init__(self, session: Session, window: MainWindow, reloading: ReloadController) -> None:
        super().__init__(session, window)
        self._reloading = reloading

    @property
    def _row_count(self) -> int:
        return self.state.table.row_count if self.state.table else 0

    def select_all(self) -> None:
        self.session.selection.select_rows(np.ones(self._row_count, bool), "replace")

    def clear_selection(self) -> None:
        self.session.selection.select_rows(None, "replace")

    def invert_selection(self) -> None:
        self.session.selection.select_rows(np.ones(self._row_count, bool), "toggle")

    def select_outliers(self) -> None:
        analysis = self.state.require_analysis()
        self.jobs.submit_job(
            QueueName.FIND,
            lambda: compute_distances(analysis).is_outlier & ~analysis.preprocessed.excluded_mask,
            partial(self._show_match, "No fitted sample is an outlier"),
            self.make_error_handler("No outliers"),
        )

    def show_search(self) -> None:
        self.window.search_field.setFocus()
        self.window.search_field.selectAll()

    def find_text(self, text: str) -> None:
        """Select the rows whose label matches `text`, or colour by the column whose name does."""
        if self.state.table and text.strip():
            self.jobs.submit_job(
                QueueName.FIND,
                partial(find_by_name, self.state.table, text),
                partial(self._show_match, f"Nothing matches {quote_text(text)}"),
                self.make_error_handler("Find"),
            )

    def _show_match(self, no_match_message: str, match: Bools | Column | None) -> None:
        if isinstance(match, Column):
            self.set_colour_column(match.name)
            self.window.show_status_message(f"Coloured by {quote_text(match.name)}")
        elif match is None or not match.any():
            self.window.show_status_message(no_match_message)
        else:
            self.session.selection.select_rows(match, "replace")
            self.window.show_status_message(f"{format_count(int(match.sum()), 'sample')} selected")

    def show_diagnostic_cells(self, diagnostic: Diagnostic) -> None:
        """Show the cells of `diagnostic` in the Table tab or, if it has only a line number, in Import options."""
        if not diagnostic.columns and not diagnostic.rows:
            self._reloading.show_import_options(diagnostic.line)
            return
        workspace, mask = self.window.workspace, np.zeros(self._row_count, bool)
        mask[[row for row in diagnostic.rows if row < len(mask)]] = True
        self.session.selection.select_rows(mask, "replace")
        workspace.show_tab("Table")
        if isinstance(card := workspace.cards["table"], TableCard):
            card.scroll_to_diagnostic(diagnostic)

    def exclude_selection(self) -> None:
        self._set_rows_excluded(self.session.selection.rows, True)

    def restore_selection(self) -> None:
        self._set_rows_excluded(self.session.selection.rows, False)

    def _set_rows_excluded(self, selection: Bools | None, is_excluded: bool) -> None:
        """The edit is built in a job, since it lists every excluded row. After another change, it is built again."""
        if selection is None:
            return
        verb, revision, table = "excluded" if is_excluded else "restored", self.session.revision, self.state.table

        def retry_edit() -> None:
            if self.session.is_ready and table and self.state.table and have_same_rows(table, self.state.table):
                self._set_rows_excluded(selection, is_excluded)
            elif self.session.is_current:
                self.window.show_status_message(f"No samples were {verb}, since the table has changed")
            else:
                self.session.state_changed.connect(retry_edit, Qt.ConnectionType.SingleShotConnection)

        def on_result(edit: Edit) -> None:
            if self.session.revision != revision:
                retry_edit()
                return
            self.session.apply_edit(edit)
            self.window.show_status_message(f"{format_count(np.count_nonzero(selection), 'sample')} {verb}")
            if self.session.selection.rows is selection:
                self.clear_selection()

        if not self.session.is_ready:
            retry_edit()
            return
        self.jobs.submit_job(
            QueueName.EXCLUSION,
            partial(edits.build_exclusion_edit, self.state.require_analysis(), selection, not is_excluded),
            on_result,
            self.make_error_handler(f"Not {verb}"),
        )

    def restore_all_rows(self) -> None:
        self.session.apply_edit(Edit("Restore all samples", RESTORE_ALL_ROWS))

    def pin_selection(self, is_pinned: bool = True) -> None:
        """Pin or unpin the labels of the selected rows, and clear the selection, which would fade the other points."""
        if not self.state.table or (selection := self.session.selection.rows) is None:
            return
        try:
            edit = build_selection_pin_edit(self.state.table, self.document.display.labels, selection, is_pinned)
        except InputError as error:
            prompts.show_message_box(self.window, "Too many labels", str(error))
            return
        self.clear_selection()
        self.session.apply_edit(edit)

    def create_group(self) -> None:
        """Prompt for a name, and make the selected rows a group with that name."""

        def on_accept(name: str) -> None:
            if name and self.state.table and self.session.selection.rows is not None:
                self.session.apply_edit(
                    edits.build_group_edit(self.document, self.state.table, self.session.selection.rows, name)
                )
                self.clear_selection()

        default_name = f"Group {len(self.document.get_section(NameGroups).groups) + 1}"
        prompts.ask_text(self.window, "Name the selection", "The name of this group:", default_name, on_accept)

    def use_as_variables(self, names: list[str]) -> None:
        default_variables = filter_default_variables(self.state, names)

        def build_edit(document: Document) -> Edit:
            edit = edits.build_variables_edit(document.role_overrides, names, default_variables)
            return Edit(edit.label, *edit.changes, build_type_reset(document, names))

        self.session.apply_variables_edit(build_edit)

    def set_column_type(self, names: list[str], is_categorical: bool) -> None:
        self.session.apply_edit(build_type_edit(self.document, names, is_categorical))

    def use_as_categories(self, names: list[str]) -> None:
        if table := self.state.table:
            self.session.apply_variables_edit(lambda document: build_categories_edit(document, table, names))

    def use_as_annotations(self, names: list[str]) -> None:
        if table := self.state.table:
            self.session.apply_variables_edit(lambda document: build_untick_edit(document, table, names))

    def use_as_label(self, name: str) -> None:
        if self.state.table and self.state.table.is_transposed:
            message = "The samples are named by the file's header. Import options can choose another line."
            prompts.show_message_box(self.window, "Label", message)
        else:
            self.session.apply_edit(edits.build_label_edit(self.document.role_overrides, name))

    def request_edit(self, edit: Edit) -> None:
        """Apply `edit`. If it proposes an order of answers, let the user check that order first."""
        if proposed_order := answer_orders.get_proposed_order(edit):
            self.order_answers(proposed_order=proposed_order)
        else:
            self.session.apply_edit(edit)

    def order_answers(self, names: Sequence[str] = (), proposed_order: Sequence[str] = ()) -> None:
        """Prompt for the order of the answers in the columns `names`, or in any. `proposed_order` is shown first."""
        from pcadesk.view.dialogs.answer_order import AnswerOrderDialog

        def on_apply(answers: list[str]) -> None:
            self.session.apply_edit(answer_orders.build_order_edit(self.document.read_options, answers))

        def show_dialog(answer_sets: list[answer_orders.AnswerSet]) -> None:
            if answer_sets:
                answer_sets.sort(key=lambda answer_set: set(answer_set.answers) != set(proposed_order))
                AnswerOrderDialog(self.window, answer_sets, on_apply).open()
            else:
                message = "An order needs a column of the file that holds from 2 to 11 different words."
                prompts.show_message_box(self.window, "No answers to order", message)

        self.jobs.submit_job(
            QueueName.FIND,
            partial(answer_orders.list_answer_sets, self.state.role_plans[MAIN_INPUT].parsed_table, names),
            show_dialog,
            self.make_error_handler("Order of answers"),
        )

    def set_colour_column(self, name: str) -> None:
        self.session.apply_edit(edits.build_colour_edit(name))

    def choose_arrows(self) -> None:
        from pcadesk.view.dialogs.arrows import ArrowsDialog

        ArrowsDialog(self.window, self.state.build_scene(), self.session.apply_edit).open()

    def flip_component(self, component: int) -> None:
        self.session.apply_edit(edits.build_flip_edit(self.document, component, self.state.analysis))

    def ask_component_name(self, component: int) -> None:
        if analysis := self.state.analysis:
            question = f"The name of {format_component_name(component)} in axes, tables and exports:"
            on_accept = partial(self.name_component, component)
            prompts.ask_text(self.window, "Name", question, analysis.get_component_name(component), on_accept)

    def name_component(self, component: int, text: str) -> None:
        if (analysis := self.state.analysis) and component < analysis.computed_count:
            try:
                self.session.apply_edit(build_name_edit(self.document, analysis, component, text))
            except InputError as error:
                prompts.show_message_box(self.window, "Not named", str(error))

    def toggle_group(self, group: str) -> None:
        self.session.apply_edit(edits.build_visibility_edit(self.document, self.state.display, group))

    def remove_batch_effect(self, name: str) -> None:
        if self.session.is_ready:
            show_batch_dialog(self, name)

    def rename_item(self, original_name: str) -> None:
        cell_editors.ask_column_name(self, original_name)

    def rename_group(self, group: str) -> None:
        cell_editors.ask_group_name(self, group)

    def rename_selected_row(self) -> None:
        if self.state.table and self.session.selection.rows is not None:
            name = self.state.table.get_row_names(np.flatnonzero(self.session.selection.rows)[:1])[0]
            cell_editors.ask_group_name(self, name, is_label=True)

    def project_new_rows(self) -> None:
        if paths := prompts.ask_open_paths(
            self.window, "New samples or spectra, with the same variables", self.last_directory
        ):
            self._project_source(Source.from_paths(paths))

    def project_directory(self) -> None:
        if path := prompts.ask_directory(self.window, "A folder of new spectra or tables", Path(self.last_directory)):
            self._project_source(Source(str(path)))

    def _project_source(self, source: Source) -> None:
        self.session.apply_edit(Edit(f"Project {shorten_text(source.name, 30)}", assign(Document, new_rows=source)))

    def remove_new_rows(self) -> None:
        self.session.apply_edit(Edit("Remove the new samples", assign(Document, new_rows=None)))
