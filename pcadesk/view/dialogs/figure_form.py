"""The export dialog's controls for a figure. They edit a draft of the Document, which is stored when it closes."""

from copy import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from pcadesk.core.edits import Change
from pcadesk.export.request import ExportRequest
from pcadesk.model.edits import build_titles_edit
from pcadesk.model.figure_settings import PANELS_FIGURE_NAME
from pcadesk.model.panel_edits import build_panel_addition, create_panel, deduplicate_panel
from pcadesk.model.state import PipelineState
from pcadesk.plots.registry import FIGURES
from pcadesk.plots.scene import Scene
from pcadesk.plots.settings.composition import PANEL_LETTERS, Zoom
from pcadesk.plots.settings.display import FigureTitles
from pcadesk.view.dialogs.page_form import PageForm
from pcadesk.view.dialogs.panel_form import PanelForm
from pcadesk.view.layouts import build_column, build_row
from pcadesk.view.widgets import create_button, create_checkbox, create_label, show_menu, with_tooltip

_WIDTH_PX = 330


class FigureForm(QWidget):
    changed = Signal()
    panel_added = Signal()

    def __init__(self, state: PipelineState, scene: Scene, zooms: dict[str, Zoom]) -> None:
        """`scene` has the window's selection, and `zooms` the zoom of each figure that is zoomed there."""
        super().__init__()
        self.state, self._scene, self._zooms, self._name = state, scene, zooms, ""
        self.page_form, self.panel_form = PageForm(), PanelForm()
        self.add_panel_button = create_button(
            "", "Combine plots into one figure, lettered A, B, C.", self._show_plot_menu
        )
        self.title_edits = [_create_title_edit(name) for name in ("Title", "x-axis title", "y-axis title")]
        self.selection_checkbox = create_checkbox(
            "Show the selection", "Emphasise the selected samples, as the screen does. A project does not store this."
        )
        layout = build_column(
            self.page_form,
            create_label("Panels", "heading"),
            self.add_panel_button,
            self.panel_form,
            self.title_edits[0],
            build_row(*self.title_edits[1:]),
            self.selection_checkbox,
            None,
        )
        self.setLayout(layout)
        self.setFixedWidth(max(_WIDTH_PX, self.page_form.minimumSizeHint().width()))

        self.page_form.changed.connect(self.apply_changes)
        self.panel_form.changed.connect(self.apply_changes)
        self.panel_form.current_changed.connect(self._update_controls)
        self.selection_checkbox.clicked.connect(self.changed)
        for line_edit in self.title_edits:
            line_edit.textEdited.connect(self._store_titles)

    def show_figure(self, name: str) -> None:
        """Show the controls of the figure `name`, a key of FIGURES or PANELS_FIGURE_NAME."""
        self._name = name
        self._update_controls()

    def build_request(self, name: str) -> ExportRequest:
        zoom = self._zooms[name].limits if name in self._zooms else None
        file_format, shows_selection = self.state.document.figures.formats[0], self.selection_checkbox.isChecked()
        return ExportRequest("figure", name, file_format, zoom=zoom, shows_selection=shows_selection)

    def _update_controls(self) -> None:
        document, has_panels = self.state.document, self._name == PANELS_FIGURE_NAME
        panels = document.composition.panels
        self.page_form.show_settings(document, self._name)
        self.panel_form.show_panels(self.state)
        self.panel_form.setVisible(has_panels and bool(panels))
        has_other_panels = bool(panels) and not has_panels
        self.add_panel_button.setText(f"Add a panel{f' to the {len(panels)} that you have' * has_other_panels}…")
        self.add_panel_button.setEnabled(len(panels) < len(PANEL_LETTERS))
        panel = self.panel_form.current_panel if has_panels else None
        titles = panel.titles if panel else document.display.titles.get(self._name, FigureTitles())
        for line_edit, text in zip(self.title_edits, (titles.top, titles.x, titles.y), strict=True):
            line_edit.setVisible(bool(panels) or not has_panels)
            if line_edit.text() != text:  # setText moves the cursor
                line_edit.setText(text)
        plots = (FIGURES.get(name) for name in ([item.plot for item in panels] if has_panels else [self._name]))
        can_show_selection = any(plot and plot.shows_selection and not plot.describes_selection for plot in plots)
        has_selection = self._scene.selection is not None or self._scene.projected_selection is not None
        self.selection_checkbox.setVisible(has_selection and can_show_selection)

    def apply_changes(self, *changes: Change) -> None:
        self.state = replace(self.state, document=self.state.document.apply(*changes))
        self._update_controls()
        self.changed.emit()

    def _store_titles(self) -> None:
        titles = FigureTitles(*(line_edit.text() for line_edit in self.title_edits))
        if self._name == PANELS_FIGURE_NAME:
            self.panel_form.update_panel(titles=titles)
        else:
            self.apply_changes(*build_titles_edit(self.state.document, self._name, titles).changes)

    def _show_plot_menu(self) -> None:
        items = [(plot.label, partial(self._add_panel, name)) for name, plot in FIGURES.items()]
        show_menu(self, items, self.add_panel_button.mapToGlobal(self.add_panel_button.rect().topRight()))

    def _add_panel(self, name: str) -> None:
        """Append the figure `name`. If there are no panels yet, the single figure in view precedes it."""
        if self._name != PANELS_FIGURE_NAME and not self.state.document.composition.panels:
            self._append_panel(self._name, self._zooms.get(self._name))
        self._append_panel(name)
        self.panel_added.emit()

    def _append_panel(self, name: str, zoom: Zoom | None = None) -> None:
        scene = replace(self._scene, display=self.state.display)
        panel = deduplicate_panel(create_panel(name, scene, self.state.document.analyses.active_key, zoom), self.state)
        self.apply_changes(build_panel_addition(self.state.document.composition, panel))


def _create_title_edit(name: str) -> QLineEdit:
    line_edit = with_tooltip(QLineEdit(placeholderText=name), f"Your own {name.lower()}.")
    line_edit.setAccessibleName(name)
    return line_edit
