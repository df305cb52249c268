"""Commands that copy tables, figures and text to the clipboard."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from pcadesk.controller.base import Controller
from pcadesk.controller.jobs import QueueName
from pcadesk.core.messages import Diagnostic
from pcadesk.core.operations.name_groups import NameGroups
from pcadesk.model.command import format_run_command, format_shell_line
from pcadesk.model.results.lazy_table import LazyTable
from pcadesk.model.results.methods_text import build_methods_text
from pcadesk.model.state import PipelineState
from pcadesk.model.style_options import build_command_document
from pcadesk.view.cards.plot_card import PlotCard
from pcadesk.view.cards.selection_card import SelectionCard
from pcadesk.view.cards.table_card import TableCard
from pcadesk.view.dialogs import prompts
from pcadesk.view.widgets import get_decimal_mark

if TYPE_CHECKING:
    from pcadesk.export.request import ExportRequest

_MAX_PRINTED_CELL_COUNT = 50_000
# Office takes the resolution from Windows' clipboard format "PNG", and may ignore a bitmap's.
_PNG_MIME_TYPE = 'application/x-qt-windows-mime;value="PNG"' if sys.platform == "win32" else "image/png"


class _RichText(NamedTuple):
    text: str
    html: str

    def to_mime_data(self) -> QMimeData:
        mime_data = QMimeData()
        mime_data.setText(self.text)
        mime_data.setHtml(self.html)
        return mime_data


class _FigureData(NamedTuple):
    """A figure in the forms that documents paste. Each states its size on paper."""

    image: QImage
    png: bytes
    svg: bytes

    def to_mime_data(self) -> QMimeData:
        mime_data = QMimeData()
        mime_data.setData("image/svg+xml", self.svg)
        mime_data.setData(_PNG_MIME_TYPE, self.png)
        mime_data.setImageData(self.image)
        return mime_data


_ClipboardContent = tuple[_FigureData | _RichText | str, list[Diagnostic]]


class ClipboardController(Controller):
    def copy_focused_card(self) -> None:
        from pcadesk.export.request import ExportRequest

        card = self.activate_focused_card()
        if isinstance(card, PlotCard) and self.session.is_ready:
            self._copy_figure(ExportRequest("figure", card.content_key, zoom=card.canvas.zoom), self.state)
        elif isinstance(card, TableCard | SelectionCard) and (table := card.table_view.table_model.lazy_table):
            self.copy_table(table.select_rows(card.table_view.highlighted_rows))

    def copy_table(self, table: LazyTable | None, is_rounded: bool = True) -> None:
        """Copy `table` as it is shown. Samples, and tables too large for a document, always keep every digit."""
        if not table:
            return
        if table.source_table or len(table.row_indices) * len(table.column_names) > _MAX_PRINTED_CELL_COUNT:
            self._submit_table_copy(lambda: table)
        else:
            self.copy_printed_tables([table], is_rounded)

    def copy_printed_tables(self, tables: Sequence[LazyTable], is_rounded: bool) -> None:
        """Copy `tables` as HTML and as text, or only as text with every digit."""
        from pcadesk.export.printed_tables import format_html_document, format_plain_text

        decimal_mark = get_decimal_mark()

        def build_content() -> _ClipboardContent:
            text, diagnostics = format_plain_text(tables, decimal_mark, is_rounded)
            return _RichText(text, format_html_document(tables, decimal_mark)) if is_rounded else text, diagnostics

        self._submit_copy(build_content, "the table as shown" if is_rounded else "the table")

    def copy_selected_rows(self) -> None:
        from pcadesk.export.request import ExportRequest

        if self.session.is_ready:
            self.copy_export(ExportRequest("table", "scores", leading_columns="all", selected_only=True), self.state)

    def copy_export(self, request: ExportRequest, state: PipelineState) -> None:
        """Copy the table, figure or methods paragraph that `request` describes."""
        if request.kind == "table":
            self._submit_table_copy(partial(request.build_table, self.session.build_scene()))
        elif request.kind == "figure":
            self._copy_figure(request, state)
        else:
            self._submit_copy(lambda: (build_methods_text(state), []), "the methods paragraph")

    def copy_command_line(self) -> None:
        """Copy a command that repeats the analysis. If flags cannot express it, the command runs the saved project."""
        document, session = build_command_document(self.state), self.session
        has_own_data = (
            document.get_section(NameGroups).groups
            or document.new_rows
            or not document.source.files
            or self.state.stored_tables
        )
        has_own_axes = document.group_tests.fitted_annotations != "none" and document.display.axes[:2] != (0, 1)
        if not has_own_data and not has_own_axes:
            text = format_run_command(document)
        elif session.project_path and not session.is_modified:
            options = [f"--analysis={name}"] if (name := document.analyses.shown_name) else []
            text = format_shell_line(["pcadesk", "run", str(session.project_path), "--out", "results", *options])
        else:
            reason = "holds data or groups of its own" if has_own_data else "fits annotations to the axes in view"
            message = f"This analysis {reason}, so its command runs the saved project."
            prompts.show_message_box(self.window, "Save it first", message)
            return
        self._submit_copy(lambda: (text, []), "the command")

    def _submit_table_copy(self, build_table: Callable[[], LazyTable]) -> None:
        from pcadesk.export.table_formats import format_clipboard_text

        decimal_mark = get_decimal_mark()
        self._submit_copy(lambda: format_clipboard_text(build_table(), decimal_mark), "the table")

    def _copy_figure(self, request: ExportRequest, state: PipelineState) -> None:
        scene = self.session.build_scene()

        def build_content() -> _ClipboardContent:
            from pcadesk.export.figures.render import render_figure  # imports matplotlib

            diagnostics: list[Diagnostic] = []
            png, svg = render_figure(*request.prepare_figure(state, scene), "png", "svg", diagnostics=diagnostics)
            return _FigureData(QImage.fromData(png), png, svg), diagnostics

        self._submit_copy(build_content, "the figure")

    def _submit_copy(self, build_content: Callable[[], _ClipboardContent], description: str) -> None:
        def on_result(outcome: _ClipboardContent) -> None:
            content, diagnostics = outcome
            if isinstance(content, str):
                QApplication.clipboard().setText(content)
            else:
                QApplication.clipboard().setMimeData(content.to_mime_data())
            self.report_success(f"Copied {description}", diagnostics)

        self.jobs.submit_job(QueueName.COPY, build_content, on_result, self.make_error_handler("Not copied"))
