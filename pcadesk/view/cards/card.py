"""The base class of cards: a titled panel with an overlay that covers stale content."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QApplication, QFrame, QSizePolicy, QStackedLayout, QWidget

from pcadesk.core.arrays import Bools
from pcadesk.core.messages import InputError
from pcadesk.model.state import PipelineState
from pcadesk.plots.scene import Scene
from pcadesk.view.intents import Intents
from pcadesk.view.layouts import build_column, build_row, replace_widgets
from pcadesk.view.panels import CollapsiblePanel
from pcadesk.view.widgets import ElidedLabel, ValueComboBox, create_button, create_label

LabelledCallbacks = Sequence[tuple[str, Callable[[], Any]]]
BUSY_OVERLAY_DELAY_MS = 120  # content that arrives sooner replaces the old content without showing the overlay


@dataclass(frozen=True, eq=False)
class ViewState:
    """The pipeline state and the selection that the window displays."""

    pipeline: PipelineState
    selection: Bools | None
    projected_selection: Bools | None

    @property
    def scene(self) -> Scene:
        return self.pipeline.build_scene(self.selection, self.projected_selection)

    @property
    def selected_count(self) -> int:
        return 0 if self.selection is None else int(np.count_nonzero(self.selection))

    @property
    def excluded_count(self) -> int:
        """The number of selected rows that are excluded."""
        if self.selection is None or not (analysis := self.pipeline.analysis):
            return 0
        return int(np.count_nonzero(analysis.preprocessed.excluded_mask & self.selection))


class Card(CollapsiblePanel):
    title_prefix = ""  # distinguishes a collapsed card from another whose content has the same label

    def __init__(self, name: str, intents: Intents, content_labels: dict[str, str]) -> None:
        """`content_labels` holds the label of each content that the card can show, by its key."""
        super().__init__(name)
        self.intents, self.content_key = intents, next(iter(content_labels))
        self.analysis_key: int | None = None  # of the analysis that it shows; None for whichever is active
        self.dependencies: tuple[Any, ...] | None = None  # of the current or pending content
        self.content_labels = content_labels
        self.selected_count = self._excluded_count = 0
        self._message: tuple[str, LabelledCallbacks] | None = "", ()  # None while there is content
        self._overlay_content: tuple[str, LabelledCallbacks] = "", ()
        self.title_label = ElidedLabel(content_labels[self.content_key], "heading")
        self.content_picker = ValueComboBox("Show", "Choose what this panel shows.", 6)
        self.content_picker.value_selected.connect(self.select_content)
        self.header = build_row(self.title_label, self.content_picker, None)
        (self.content_picker if len(content_labels) == 1 else self.title_label).hide()
        self.content_picker.set_items([(text, key) for key, text in content_labels.items()], self.content_key)

        self.message_label, self._button_layout = create_label(role="soft", word_wrap=True), build_row()
        self.message_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.overlay, self.body = QFrame(), QWidget()
        self.overlay.setObjectName("overlay")
        self.overlay.setLayout(build_column(None, self.message_label, self._button_layout, None, margin=8))
        self.overlay.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        stack = QStackedLayout(layers := QWidget(self))  # parented, or an added widget flashes up as a window
        stack.setStackingMode(QStackedLayout.StackingMode.StackAll)
        stack.addWidget(self.overlay)
        stack.addWidget(self.body)
        self.setLayout(layout := build_column(build_row(self.header, self.buttons, spacing=2), layers, spacing=4))
        self.header.setSpacing(4)
        layout.setContentsMargins(10, 6, 6, 6)
        layout.setStretch(1, 1)
        self._busy_timer = QTimer(self, singleShot=True)
        self._busy_timer.timeout.connect(self._show_busy_overlay)

    @property
    def title(self) -> str:
        return self.title_prefix + self.content_labels[self.content_key]

    def select_content(self, content_key: str) -> None:
        if content_key in self.content_labels:
            self.content_key = content_key
            self.content_picker.set_items(self.content_picker.items, content_key)
            self.changed.emit()
            self.intents.refresh_requested.emit()

    def get_dependencies(self, state: ViewState) -> tuple[Any, ...]:
        """Return the values that the content is computed from. A change in any of them makes the content stale."""
        return self.content_key, state.pipeline.analysis, state.pipeline.error

    def create_task(self, state: ViewState) -> Callable[[], Any]:
        """Return a function that computes the content. It runs on a worker thread, so it must not access any widget."""
        raise NotImplementedError

    def render_content(self, content: Any) -> None:
        """Display `content`, the result of the task. None releases the old content."""
        raise NotImplementedError

    def update_controls(self, state: ViewState) -> None:
        """Update the controls from `state` immediately, without waiting for the content."""
        self.selected_count, self._excluded_count = state.selected_count, state.excluded_count

    def list_selection_actions(self) -> LabelledCallbacks:
        if not self.selected_count:
            return []
        editing, can_exclude = self.intents.editing, self._excluded_count < self.selected_count
        return [
            *([("Exclude the selection", editing.exclude_selection)] if can_exclude else []),
            *([("Restore the selection", editing.restore_selection)] if self._excluded_count else []),
            ("Name the selection…", editing.create_group),
            *([("Rename the sample…", editing.rename_selected_row)] if self.selected_count == 1 else []),
        ]

    def set_content(self, content: Any) -> None:
        self._message = None
        self.render_content(content)
        self.mark_current()

    def show_message(self, text: str, actions: LabelledCallbacks = ()) -> None:
        """Show `text` and a button for each of `actions` instead of the content."""
        self._message = text, actions
        self.render_content(None)
        self.mark_current()

    def show_error(self, error: InputError) -> None:
        actions = [(edit.label, partial(self.intents.edit_requested.emit, edit)) for edit in error.edits]
        self.show_message(str(error), actions)

    def clear_content(self) -> None:
        self.dependencies = None
        self.show_message("")

    def mark_stale(self) -> None:
        """Show the busy overlay, unless `mark_current` is called within BUSY_OVERLAY_DELAY_MS."""
        if not self._busy_timer.isActive():
            # Under the pointer, the overlay would take the second click of a double click.
            self._busy_timer.start(QApplication.doubleClickInterval() if self.underMouse() else BUSY_OVERLAY_DELAY_MS)

    def mark_current(self) -> None:
        """Remove the busy overlay, and show the content or the message."""
        self._busy_timer.stop()
        if self._message:
            self._show_overlay(*self._message)
        else:
            self.overlay.hide()

    def _show_busy_overlay(self) -> None:
        self._show_overlay("Working…", ())

    def _show_overlay(self, text: str, actions: LabelledCallbacks) -> None:
        if self.overlay.isHidden() or (text, actions) != self._overlay_content:
            self._overlay_content = text, actions
            self.message_label.setText(text)
            replace_widgets(
                self._button_layout, [None, *(create_button(name, text, callback) for name, callback in actions), None]
            )
            self.overlay.show()
            self.overlay.raise_()

    def showEvent(self, event: QShowEvent) -> None:
        self.intents.refresh_requested.emit()
