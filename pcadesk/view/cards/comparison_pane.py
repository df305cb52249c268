"""One of the two plots of the Compare tab."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QBoxLayout

from pcadesk.core.edits import Edit
from pcadesk.core.messages import InputError
from pcadesk.model.analysis_comparison import describe_differences
from pcadesk.plots.drawing.pins import LabelSettings
from pcadesk.plots.drawing.spec import PlotSpec
from pcadesk.plots.settings.display import DisplaySettings
from pcadesk.view.cards.card import ViewState
from pcadesk.view.cards.comparison_card import ComparisonCard
from pcadesk.view.cards.plot_card import PlotCard
from pcadesk.view.intents import Intents
from pcadesk.view.widgets import ElidedLabel, ValueComboBox, create_label, create_link, with_tooltip

_DUPLICATION_OFFER = "Duplicate the analysis, change the copy in the sidebar, and see both side by side."


class ComparisonPane(PlotCard):
    """A command that changes or exports an analysis first activates the pane's."""

    def __init__(self, name: str, intents: Intents, comparison: ComparisonCard) -> None:
        super().__init__(name, intents, *comparison.content_labels)
        self._comparison, self._index = comparison, len(comparison.panes)
        comparison.panes.append(self)
        self.content_picker.hide()
        if self.controls:  # the ComparisonCard's are shown instead
            self._header_slot.removeWidget(self.controls)
            self.controls.setParent(self.content_picker)
        self.name_label, self.differences_label = ElidedLabel(role="heading"), ElidedLabel()
        self.analysis_picker = ValueComboBox("Analysis", "Choose the analysis of this plot.", 14)
        self.analysis_picker.value_selected.connect(self._replace_analysis)
        self.active_label = with_tooltip(create_label("Active", "badge"), "The sidebar edits this analysis.")
        self.activate_link = create_link("Make active", "Edit this analysis in the sidebar.", self.activate_analysis)
        for index, widget in enumerate((self.name_label, self.analysis_picker, self.active_label, self.activate_link)):
            self.header.insertWidget(index, widget)
        self.name_label.setMinimumHeight(self.analysis_picker.sizeHint().height())
        if isinstance(layout := self.layout(), QBoxLayout):
            layout.insertWidget(1, self.differences_label)
        self.canvas.edit_requested.disconnect()
        self.canvas.edit_requested.connect(self._request_edit)

    @property
    def title(self) -> str:
        return self.name_label.text() or "Second analysis"

    def select_content(self, content_key: str) -> None:
        super().select_content(self._comparison.content_key)

    def _get_key(self, state: ViewState) -> int | None:
        """Return None for the second pane of a project with one analysis."""
        keys = self._comparison.select_keys(state.pipeline.document.analyses)
        return keys[self._index] if self._index < len(keys) else None

    def _build_own_state(self, state: ViewState) -> ViewState:
        if (key := self._get_key(state)) is None:
            return state
        selections = (
            (state.selection, state.projected_selection) if state.pipeline.has_shared_rows(key) else (None, None)
        )
        return ViewState(state.pipeline.activate_analysis(key), *selections)

    def get_dependencies(self, state: ViewState) -> tuple[Any, ...]:
        return self._get_key(state), *super().get_dependencies(self._build_own_state(state))

    def create_task(self, state: ViewState) -> Callable[[], Any]:
        if self._get_key(state) is None:
            return lambda: None
        build_spec = super().create_task(self._build_own_state(state))

        def try_build_spec() -> PlotSpec | InputError:
            try:
                return build_spec()
            except InputError as error:  # the presenter would show the active analysis's error on the largest card
                return error.with_traceback(None)

        return try_build_spec

    def set_content(self, content: Any) -> None:
        if content is None:
            self.show_message(_DUPLICATION_OFFER, [("Duplicate analysis", self.intents.analyses.duplicate_analysis)])
        elif isinstance(content, InputError):
            self.show_message(str(content), [(edit.label, partial(self._request_edit, edit)) for edit in content.edits])
        else:
            super().set_content(content)

    def update_controls(self, state: ViewState) -> None:
        super().update_controls(self._build_own_state(state))
        analyses, key = state.pipeline.document.analyses, self._get_key(state)
        self.analysis_key, names = key, analyses.names
        other_key = next((other for other in self._comparison.select_keys(analyses) if other != key), None)
        self.name_label.setText("" if key is None else names[key])
        self.name_label.setVisible(len(names) <= 2)
        self.analysis_picker.set_items([(name, other) for other, name in names.items() if other != other_key], key)
        self.analysis_picker.setVisible(len(names) > 2)
        self.active_label.setVisible(len(names) > 1 and key == analyses.active_key)
        self.activate_link.setVisible(key not in (None, analyses.active_key))
        differences = ""
        if key is not None and other_key is not None:
            hint = (
                "The same settings. Change them in the sidebar." if key == analyses.active_key else "The same settings"
            )
            differences = describe_differences(state.pipeline, key, other_key) or hint
        self.differences_label.setText(differences)

    def activate_analysis(self) -> None:
        if self.analysis_key is not None:
            self.intents.analyses.activate_analysis(self.analysis_key)

    def _replace_analysis(self, key: int) -> None:
        if self.analysis_key is not None:
            self._comparison.replace_analysis(self.analysis_key, key)

    def _request_edit(self, edit: Edit) -> None:
        if any(change.section not in (DisplaySettings, LabelSettings) for change in edit.changes):
            self.activate_analysis()
        self.intents.edit_requested.emit(edit)

    def _remove_batch(self) -> None:
        self.activate_analysis()
        super()._remove_batch()

    def _show_plot_menu(self, position: QPoint) -> None:
        self.activate_analysis()
        super()._show_plot_menu(position)
