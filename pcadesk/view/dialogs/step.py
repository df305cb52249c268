"""The dialog of a preprocessing step: its form beside a before-and-after view."""

import math
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from pcadesk.core.edits import Change, Edit
from pcadesk.core.formatting import format_sentence, quote_text
from pcadesk.core.messages import InputError
from pcadesk.model.previews.step_preview import StepPreview
from pcadesk.plots.drawing.spec import PlotSpec
from pcadesk.view.canvas.legend import LegendList
from pcadesk.view.canvas.plot_area import PlotArea
from pcadesk.view.layouts import build_column, build_row, create_panel, replace_widgets
from pcadesk.view.widgets import Dialog, ElidedLabel, create_button, create_label

_TYPING_DELAY_MS = 150
_FORM_WIDTH_PIXELS = 290


def parse_number(text: str, subject: str) -> float:
    """Parse a field's `text`, which may have a decimal comma. `subject` starts the message of the InputError."""
    try:
        if math.isfinite(value := float(text.replace(",", ".").replace("−", "-"))):
            return value
    except ValueError:
        pass
    raise InputError(f"{subject} must be a number, and {quote_text(text)} is none.")


class StepForm(QWidget):
    """The controls of one step. Emit `changed` whenever the user changes one."""

    changed = Signal()
    fills_height = False

    def list_changes(self) -> Sequence[Change]:
        """Return the changes that give the document this step. Raises InputError if a control's value is invalid."""
        raise NotImplementedError

    def show_edit(self, edit: Edit) -> None:
        """Set the controls from the edit of a handle that was dragged in a plot."""
        raise NotImplementedError


class _PlotPanel(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("card")
        self.title_label, self.caption_label = ElidedLabel(role="heading"), create_label(role="soft", word_wrap=True)
        self.plot_area = PlotArea(LegendList())
        self.canvas = self.plot_area.canvas
        self.plot_area.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)  # for equal panel heights
        layout = build_column(self.title_label, self.plot_area, self.caption_label, spacing=0, margin=8)
        layout.setStretchFactor(self.plot_area, 1)
        self.setLayout(layout)
        self.show_plot(None)

    def show_plot(self, spec: PlotSpec | None) -> None:
        self.title_label.setText(spec.title if spec else "Computing…")
        self.canvas.reset_zoom()
        self.plot_area.set_spec(spec)
        self.caption_label.setText(format_sentence(spec.caption) if spec else "")
        self.caption_label.setVisible(bool(spec and spec.caption))
        self.plot_area.setVisible(spec is not None)


class StepDialog(Dialog):
    """Nothing changes until Apply or a fix is clicked."""

    preview_requested = Signal(object)  # an Edit, or None if the form is invalid
    submitted = Signal(object)  # an Edit, once the dialog has closed

    def __init__(self, parent: QWidget, title: str, description: str, form: StepForm, allows_error: bool) -> None:
        """With `allows_error`, a step can be applied although there would be no analysis, as there is none now."""
        super().__init__(parent, title)
        self.form, self._allows_error = form, allows_error
        self.panels = _PlotPanel(), _PlotPanel()
        self.error_label, self._fix_layout = create_label(word_wrap=True), build_row()
        self.error_panel = create_panel("failure", build_column(self.error_label, self._fix_layout, margin=10))
        self.error_panel.hide()
        self.apply_button = create_button(
            "Apply", "Analyse the table with this step.", self._submit_edit, is_primary=True
        )
        self.apply_button.setDefault(True)
        self.status_label = create_label(role="soft")
        self.typing_timer = QTimer(self, singleShot=True, interval=_TYPING_DELAY_MS)
        self.typing_timer.timeout.connect(self.request_preview)
        self.finished.connect(self.typing_timer.stop)
        form.changed.connect(self._on_form_changed)
        form.setFixedWidth(_FORM_WIDTH_PIXELS)
        description_label = create_label(description, "soft", word_wrap=True)
        description_label.setFixedWidth(_FORM_WIDTH_PIXELS)
        description_label.setVisible(bool(description))
        form_column, plot_column = build_column(description_label, form, None, spacing=10), build_column(spacing=8)
        form_column.setStretchFactor(form, 100 * form.fills_height)
        for panel in self.panels:
            plot_column.addWidget(panel, 1)
            panel.canvas.edit_requested.connect(form.show_edit)
            panel.plot_area.resized.connect(self._align_plots)
        plot_column.addWidget(self.error_panel)
        body = build_row(form_column, plot_column, spacing=14)
        body.setStretchFactor(plot_column, 1)
        buttons = build_row(self.status_label, None, create_button("Cancel", "", self.reject), self.apply_button)
        self.setLayout(build_column(body, buttons, spacing=10, margin=14))
        self.resize(980, 600)

    def _on_form_changed(self) -> None:
        self.status_label.setText("Updating the preview…")
        self.error_panel.setEnabled(False)  # its fixes were built for the previous values
        self.apply_button.setEnabled(True)
        self.typing_timer.start()

    def _read_form(self) -> Edit | None:
        try:
            return Edit(f"Apply “{self.windowTitle()}”", *self.form.list_changes())
        except InputError as error:
            self.show_error(error)
            return None

    def request_preview(self) -> None:
        self.typing_timer.stop()
        self.preview_requested.emit(self._read_form())

    def _submit_edit(self, fix: Edit | None = None) -> None:
        if edit := self._read_form():
            self.accept()
            self.submitted.emit(Edit(edit.label, *edit.changes, *(fix.changes if fix else ())))

    def show_preview(self, preview: StepPreview) -> None:
        if self.typing_timer.isActive():  # the form has changed since
            return
        for index, panel in enumerate(self.panels):
            panel.setVisible(index < max(len(preview.plots), 1))
            panel.show_plot(preview.plots[index] if index < len(preview.plots) else None)
        self.status_label.clear()
        self.error_panel.hide()
        if preview.error:
            self.show_error(preview.error, preview.fixes)
        self.apply_button.setEnabled(not preview.error or self._allows_error)
        self._align_plots()

    def _align_plots(self) -> None:
        """Give the two canvases the same width, whatever their legends need."""
        margin = max(panel.plot_area.right_margin for panel in self.panels)
        for panel in self.panels:
            panel.plot_area.set_min_right_margin(margin)

    def show_error(self, error: InputError, fixes: Sequence[Edit] = ()) -> None:
        self.error_label.setText(str(error))
        buttons = [
            create_button(fix.label, "Apply the step with this fix.", partial(self._submit_edit, fix)) for fix in fixes
        ]
        replace_widgets(self._fix_layout, [*buttons, None] if buttons else [])
        if not self.panels[0].canvas.spec:
            self.panels[0].title_label.setText("No preview")
            self.panels[1].hide()
        self.status_label.clear()
        self.error_panel.setEnabled(True)
        self.error_panel.show()
        self.apply_button.setEnabled(False)
