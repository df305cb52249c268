"""Lists diagnostics, each with links that apply its edit and show its cells."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.view.intents import Intents
from pcadesk.view.layouts import build_column, build_row, create_panel, replace_widgets, with_stretch, wrap_layout
from pcadesk.view.panels import CollapsiblePanel
from pcadesk.view.theme import load_icon
from pcadesk.view.widgets import (
    Choices,
    create_button,
    create_icon_button,
    create_label,
    create_link,
    escape_mnemonics,
    set_button_icon,
)


class DiagnosticsCard(CollapsiblePanel):
    def __init__(self, intents: Intents) -> None:
        super().__init__("notes")
        self.intents = intents
        self.title_label, self.list_layout = create_label(role="heading"), build_column(spacing=3)
        self.diagnostics: list[Diagnostic] | None = None
        scroll_area = QScrollArea(widgetResizable=True)
        scroll_area.setFrameShape(QFrame.Shape.NoFrame)
        scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll_area.setWidget(content := wrap_layout(self.list_layout))
        content.setObjectName("base")
        self.expand_link = create_link("Show all", "Maximise the notes, or restore them.", self.maximise_toggled.emit)
        self.expand_link.hide()
        self._scroll_bar = scroll_area.verticalScrollBar()
        self._scroll_bar.rangeChanged.connect(self._update_expand_link)
        header = build_row(self.title_label, None, self.expand_link, self.buttons, spacing=2)
        self.setLayout(layout := build_column(header, scroll_area, spacing=4))
        layout.setContentsMargins(10, 6, 6, 6)

    @property
    def title(self) -> str:
        return self.title_label.text()

    def _update_expand_link(self) -> None:
        self.expand_link.setText("Show the plots" if self.is_maximised else "Show all")
        self.expand_link.setVisible(self._scroll_bar.maximum() > 0 or self.is_maximised)

    def show_maximised(self, is_maximised: bool) -> None:
        super().show_maximised(is_maximised)
        self._update_expand_link()

    def set_diagnostics(self, diagnostics: list[Diagnostic], error: InputError | None) -> None:
        """List the warnings, then the decisions, then those that a bar shows. `error` is why there is no analysis."""
        if self.diagnostics and list(map(id, diagnostics)) == list(map(id, self.diagnostics)):
            return
        self.diagnostics = diagnostics
        self.title_label.setText(f"Notes ({len(diagnostics)})" if diagnostics else "Notes")
        self.changed.emit()
        question = next((diagnostic for diagnostic in diagnostics if diagnostic.is_prominent), None)
        ranked = sorted(
            diagnostics,
            key=lambda item: (item is question or item.is_announced, not (item.is_warning or item.is_prominent)),
        )
        entries = [self._build_entry(diagnostic) for diagnostic in ranked]
        placeholder = "There is no analysis to check." if error else "Nothing in this table needs your attention."
        entries = entries or [create_label(placeholder, "soft", word_wrap=True)]
        replace_widgets(self.list_layout, [*entries, None])

    def _build_entry(self, diagnostic: Diagnostic) -> QWidget:
        text_label, links = create_label(diagnostic.text, word_wrap=True), []
        text_label.setMinimumWidth(60)
        text_label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        if diagnostic.edit:
            apply_edit = partial(self.intents.edit_requested.emit, diagnostic.edit)
            links.append(create_link(diagnostic.edit.label, "Make this change. It can be undone.", apply_edit))
        if diagnostic.columns or diagnostic.rows or diagnostic.line:
            show_cells = partial(self.intents.editing.show_diagnostic_cells, diagnostic)
            links.append(create_link("Show", "Go to the cells that this is about.", show_cells))
        if diagnostic.edit and len(diagnostic.edit.label) > 8:
            return create_panel("diagnostic", build_column(text_label, build_row(None, *links, spacing=0), spacing=0))
        return create_panel("diagnostic", build_row(with_stretch(text_label), *links, spacing=0))


class FailureBar(QFrame):
    """A bar above the plots with the cause of a failed edit, and a button for each remedy."""

    def __init__(self) -> None:
        super().__init__()
        self.title_label, self.message_label = (
            create_label(role="heading", word_wrap=True),
            create_label(word_wrap=True),
        )
        self.message_label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._button_layout = build_row()
        text_column = with_stretch(wrap_layout(build_column(self.title_label, self.message_label, spacing=1)))
        self.setObjectName("failure")
        self.setLayout(layout := build_row(text_column, self._button_layout, spacing=8))
        layout.setContentsMargins(10, 6, 6, 6)
        self.hide()

    def show_failure(self, title: str, message: str, remedies: Choices, on_dismiss: Callable[[], object]) -> None:
        self.title_label.setText(title)
        self.message_label.setText(message)
        buttons = [
            create_button(text, "Try again in this way. It can be undone.", callback)
            for text, callback in remedies
            if callback
        ]
        dismiss_link = create_link("", "Hide this message. The analysis stays as it is.", on_dismiss)
        dismiss_link.setIcon(load_icon("close"))
        replace_widgets(self._button_layout, [*buttons, dismiss_link])
        self.setEnabled(True)
        self.show()


class DecisionBar(QFrame):
    """A bar above the plots with a line for each announced decision, and a link that reverses it.

    Each line is elided, until the user expands the bar.
    """

    def __init__(self, intents: Intents) -> None:
        super().__init__()
        self.intents, self.line_layout = intents, build_column(spacing=0)
        self.diagnostics: list[Diagnostic] = []
        self.dismissed_texts: set[str] = set()
        dismiss_link = create_link(
            "", "Hide these decisions. They stay among the notes.", lambda: self.dismiss_diagnostics(self.diagnostics)
        )
        dismiss_link.setIcon(load_icon("close"))
        self.is_expanded = False
        self.expand_button = create_icon_button("chevron-down", "Show the whole text", self._toggle_expanded)
        self.setObjectName("decisions")
        lines = with_stretch(wrap_layout(self.line_layout))
        self.setLayout(layout := build_row(lines, self.expand_button, dismiss_link, spacing=2))
        layout.setContentsMargins(10, 1, 4, 1)
        self.hide()

    def set_diagnostics(self, diagnostics: list[Diagnostic]) -> None:
        announced = [item for item in diagnostics if item.is_announced and item.text not in self.dismissed_texts]
        if announced or self.diagnostics:
            replace_widgets(self.line_layout, [self._build_line(diagnostic) for diagnostic in announced])
        self.diagnostics = announced
        self.setVisible(bool(announced))

    def _toggle_expanded(self) -> None:
        self.is_expanded = not self.is_expanded
        if self.is_expanded:
            set_button_icon(self.expand_button, "chevron-up", "Show one line of each decision")
        else:
            set_button_icon(self.expand_button, "chevron-down", "Show the whole text")
        self.set_diagnostics(self.diagnostics)

    def dismiss_diagnostics(self, diagnostics: list[Diagnostic]) -> None:
        self.dismissed_texts.update(diagnostic.text for diagnostic in diagnostics)
        self.hide()

    def _build_line(self, diagnostic: Diagnostic) -> QWidget:
        widgets: list[QWidget] = [with_stretch(create_label(diagnostic.text, word_wrap=self.is_expanded))]
        if edit := diagnostic.edit:
            reverse = partial(self.intents.edit_requested.emit, edit)
            widgets.append(create_link(edit.label, "Reverse this decision. That can be undone.", reverse))
            widgets[-1].setFixedHeight(self.fontMetrics().height() + 2)
        return wrap_layout(build_row(*widgets))


class SuggestionBar(QFrame):
    """A bar above the plots that asks one question: the first prominent diagnostic that the user has not dismissed."""

    def __init__(self, intents: Intents) -> None:
        super().__init__()
        self.intents, self.message_label = intents, create_label(word_wrap=True)
        self.diagnostic: Diagnostic | None = None
        self.dismissed_codes: set[str] = set()
        self.apply_button = create_button(
            "", "Make this change. It can be undone.", self._apply_suggestion, is_primary=True
        )
        icon_label = create_label()
        dismiss_link = create_link("", "Hide this offer. It stays among the notes.", self._dismiss_suggestion)
        dismiss_link.setIcon(load_icon("close"))
        icon_label.setPixmap(load_icon("idea", "#c98a00").pixmap(16))
        self.apply_button.setProperty("compact", True)
        self.setObjectName("banner")
        self.setLayout(
            layout := build_row(icon_label, with_stretch(self.message_label), self.apply_button, dismiss_link)
        )
        layout.setContentsMargins(8, 1, 4, 1)
        self.hide()

    def set_diagnostics(self, diagnostics: list[Diagnostic]) -> None:
        prominent = (diagnostic for diagnostic in diagnostics if diagnostic.is_prominent)
        self.diagnostic = next((item for item in prominent if item.code not in self.dismissed_codes), None)
        self.setVisible(self.diagnostic is not None)
        if self.diagnostic:
            self.message_label.setText(self.diagnostic.text)
            self.apply_button.setText(escape_mnemonics(self.diagnostic.edit.label) if self.diagnostic.edit else "")
            self.apply_button.setVisible(self.diagnostic.edit is not None)

    def _apply_suggestion(self) -> None:
        if self.diagnostic:
            self.intents.edit_requested.emit(self.diagnostic.edit)

    def _dismiss_suggestion(self) -> None:
        if self.diagnostic:
            self.dismissed_codes.add(self.diagnostic.code)
        self.hide()
