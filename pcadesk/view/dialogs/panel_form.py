"""The export dialog's form for the panels of a figure: their order, and what each one shows."""

from functools import partial
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFormLayout, QListWidget, QWidget

from pcadesk.core.analysis import format_component_name
from pcadesk.core.edits import assign
from pcadesk.core.formatting import format_count
from pcadesk.core.messages import InputError
from pcadesk.model.state import PipelineState
from pcadesk.plots.registry import FIGURES
from pcadesk.plots.scene import Scene
from pcadesk.plots.settings.composition import MAX_COLUMN_COUNT, PANEL_LETTERS, Composition, Panel
from pcadesk.view.cards.controls.fields import list_picker_items
from pcadesk.view.layouts import build_column, build_row, with_stretch, wrap_layout
from pcadesk.view.widgets import ValueComboBox, create_checkbox, create_link, format_shortcut

_MAX_LISTED_COMPONENT_COUNT = 100
_WINDOW_COLOUR = "window"  # the value of the colour picker for a panel without its own colouring


class PanelForm(QWidget):
    changed = Signal(object)  # a Change
    current_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._panels: tuple[Panel, ...] = ()
        self.panel_list = QListWidget()
        self.panel_list.setAccessibleName("Panels")
        self.panel_list.setProperty("boxed", True)
        self.panel_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.panel_list.setMinimumHeight(64)
        self.panel_list.currentRowChanged.connect(self.current_changed)
        self.up_link = create_link(
            "Up", f"Move this panel earlier ({format_shortcut('Ctrl+Up')}).", partial(self._move_panel, -1)
        )
        self.down_link = create_link(
            "Down", f"Move this panel later ({format_shortcut('Ctrl+Down')}).", partial(self._move_panel, 1)
        )
        self.remove_link = create_link("Remove", "Take this panel out of the figure (Delete).", self._remove_panel)
        for keys, link in (("Ctrl+Up", self.up_link), ("Ctrl+Down", self.down_link), ("Del", self.remove_link)):
            QShortcut(QKeySequence(keys), self.panel_list, link.click, context=Qt.ShortcutContext.WidgetShortcut)
        self.column_count_box = ValueComboBox("Columns", "How many panels stand side by side.", 10)
        self.column_count_box.value_selected.connect(
            lambda count: self.changed.emit(assign(Composition, column_count=count))
        )
        self.analysis_box = ValueComboBox("Analysis", "The analysis that this panel shows.")
        self.analysis_box.value_selected.connect(lambda key: self.update_panel(analysis_key=key, zoom=None))
        self.axis_boxes = [
            ValueComboBox(f"{name} axis", f"The component on this panel's {name} axis.", 4)
            for name in ("first", "second", "third")
        ]
        for axis_index, box in enumerate(self.axis_boxes):
            box.value_selected.connect(partial(self._set_component, axis_index))
        self.colour_box = ValueComboBox("Colour", "What colours the points of this panel.")
        self.colour_box.value_selected.connect(self._set_colour)
        self.zoom_checkbox = create_checkbox(
            "Keep its zoom",
            "Untick to show the whole plot. The zoom is ignored while another fit gives the plot another range.",
        )
        self.zoom_checkbox.clicked.connect(lambda: self.update_panel(zoom=None))
        self._axis_row = wrap_layout(build_row(*map(with_stretch, self.axis_boxes)))
        self._form = QFormLayout()
        for label, widget in (
            ("Analysis", self.analysis_box),
            ("Axes", self._axis_row),
            ("Colour", self.colour_box),
            ("", self.zoom_checkbox),
        ):
            self._form.addRow(label, widget)
        links = build_row(self.up_link, self.down_link, self.remove_link, None, self.column_count_box, spacing=2)
        self.setLayout(build_column(self.panel_list, links, self._form))

    @property
    def current_panel(self) -> Panel | None:
        return self._panels[self.panel_list.currentRow()] if self._panels else None

    def show_panels(self, state: PipelineState) -> None:
        """List the panels of `state.document`. One that was appended becomes current."""
        composition, analysis_names = state.document.composition, state.list_analyses()
        panels, index = composition.panels, self.panel_list.currentRow()
        index = len(panels) - 1 if self._panels and len(panels) > len(self._panels) else min(index, len(panels) - 1)
        self._panels = panels
        with QSignalBlocker(self.panel_list):
            while self.panel_list.count() != len(panels):  # the items stay, since one may be handling a click
                self.panel_list.addItem("") if self.panel_list.count() < len(panels) else self.panel_list.takeItem(0)
            for row, panel in enumerate(panels):
                self.panel_list.item(row).setText(f"{PANEL_LETTERS[row]}   {_describe_panel(panel, analysis_names)}")
            self.panel_list.setCurrentRow(index := max(index, 0))
        self.up_link.setEnabled(index > 0)
        self.down_link.setEnabled(index < len(panels) - 1)
        self.remove_link.setEnabled(bool(panels))
        counts = [(format_count(count, "column"), count) for count in range(1, MAX_COLUMN_COUNT + 1)]
        self.column_count_box.set_items([("Auto columns", 0), *counts], composition.column_count)
        self._show_current_panel(state, analysis_names)

    def _show_current_panel(self, state: PipelineState, analysis_names: dict[int, str]) -> None:
        panel = self.current_panel
        plot = FIGURES.get(panel.plot) if panel else None
        has_colour = bool(plot and "colour" in plot.options)
        self._form.setRowVisible(self.analysis_box, bool(panel and list(analysis_names) != [panel.analysis_key]))
        self._form.setRowVisible(self._axis_row, bool(plot and plot.axis_count))
        self._form.setRowVisible(self.colour_box, has_colour)
        self._form.setRowVisible(self.zoom_checkbox, bool(panel and panel.zoom))
        if not panel:
            return
        scene = _build_listing_scene(state, panel.analysis_key)
        self.zoom_checkbox.setChecked(True)
        self.analysis_box.set_items(
            [(name, key) for key, name in analysis_names.items()], panel.analysis_key, "Removed"
        )
        count = min(scene.analysis.computed_count, _MAX_LISTED_COMPONENT_COUNT)
        items = [(format_component_name(component), component) for component in range(count)]
        for box, component in zip(self.axis_boxes, panel.components or [None], strict=False):
            box.set_items(
                items, component, "As in the window" if component is None else format_component_name(component)
            )
        for axis_index, box in enumerate(self.axis_boxes):
            box.setVisible(axis_index < max(len(panel.components), 1))
        if has_colour:
            self.colour_box.set_items(
                [("As in the window", _WINDOW_COLOUR), *list_picker_items(scene, "colour")],
                panel.colour if panel.has_own_colour else _WINDOW_COLOUR,
                panel.colour.name if panel.colour else "",
            )

    def update_panel(self, **values: Any) -> None:
        """Request new `values` for the fields of the current panel."""
        panels, index = list(self._panels), self.panel_list.currentRow()
        panels[index] = replace(panels[index], **values)
        self._set_panels(panels)

    def _set_component(self, axis_index: int, component: int | None) -> None:
        """Show `component` on the axis at `axis_index`. If another axis shows it, swap the two."""
        if component is not None and (panel := self.current_panel):
            old = panel.components or (component,)
            components = [old[axis_index] if other == component else other for other in old]
            components[axis_index] = component
            if tuple(components) != panel.components:
                self.update_panel(components=tuple(components), zoom=None)

    def _set_colour(self, value: object) -> None:
        has_own_colour = value != _WINDOW_COLOUR
        self.update_panel(colour=value if has_own_colour else None, has_own_colour=has_own_colour)

    def _move_panel(self, offset: int) -> None:
        panels, index = list(self._panels), self.panel_list.currentRow()
        panels.insert(index + offset, panels.pop(index))
        with QSignalBlocker(self.panel_list):
            self.panel_list.setCurrentRow(index + offset)
        self._set_panels(panels)

    def _remove_panel(self) -> None:
        panels = list(self._panels)
        del panels[self.panel_list.currentRow()]
        self._set_panels(panels)

    def _set_panels(self, panels: list[Panel]) -> None:
        self.changed.emit(assign(Composition, panels=tuple(panels)))


def _build_listing_scene(state: PipelineState, analysis_key: int) -> Scene:
    """Return the scene whose components and columns a panel can choose: the active one, if its own has none."""
    try:
        return state.build_scene(analysis_key=analysis_key if analysis_key in state.list_analyses() else None)
    except InputError:
        return state.build_scene()


def _describe_panel(panel: Panel, analysis_names: dict[int, str]) -> str:
    parts = [FIGURES[panel.plot].label if panel.plot in FIGURES else panel.plot]
    parts.append(" and ".join(map(format_component_name, panel.components)))
    if list(analysis_names) != [panel.analysis_key]:
        parts.append(analysis_names.get(panel.analysis_key, "removed analysis"))
    return ", ".join(filter(None, parts))
