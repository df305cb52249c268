"""A plot with its controls, its legend and its caption."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QBoxLayout

from pcadesk.core.analysis import format_component_name
from pcadesk.core.formatting import format_sentence, join_clauses
from pcadesk.plots.drawing.spec import PlotSpec, Points, RangeSelector, ViewRange
from pcadesk.plots.registry import PLOTS, resolve_figure_name
from pcadesk.plots.settings.style import build_position_edit
from pcadesk.plots.styling import get_colouring_kind
from pcadesk.view.canvas.editable_legend import EditableLegend
from pcadesk.view.canvas.plot_area import PlotArea
from pcadesk.view.cards.card import Card, LabelledCallbacks, ViewState
from pcadesk.view.cards.legend_commands import LegendCommands
from pcadesk.view.cards.plot_controls import PlotControls
from pcadesk.view.intents import Intents
from pcadesk.view.layouts import build_column, build_row
from pcadesk.view.widgets import create_label, create_link, escape_mnemonics, show_menu


class PlotCard(Card):
    def __init__(self, name: str, intents: Intents, *plot_names: str) -> None:
        super().__init__(name, intents, {plot_name: PLOTS[plot_name].label for plot_name in plot_names})
        self.row_count = 0
        self.saved_zoom: ViewRange | None = None  # from a project; applied to the first PlotSpec, then cleared
        self.controls = (
            PlotControls(intents)
            if any(PLOTS[plot_name].axis_count or PLOTS[plot_name].options for plot_name in plot_names)
            else None
        )
        self.plot_area = PlotArea(EditableLegend())
        self.canvas, self.legend, self.colour_bar = (
            self.plot_area.canvas,
            self.plot_area.legend,
            self.plot_area.colour_bar,
        )
        self._legend_commands = LegendCommands(self.legend, intents)
        self._figure_name = self.content_key
        self._has_plain_points = False
        self.result_label = create_label(word_wrap=True)
        self.caption_label = create_label(role="soft", word_wrap=True)
        self.batch_link = create_link("", "Compare the scores with and without the batch effect.", self._remove_batch)
        self.batch_link.hide()
        self._header_slot, self._second_row = build_row(), build_row(None)  # the two positions of the controls
        if self.controls:
            self.header.addLayout(self._header_slot)
            cast(QBoxLayout, self.layout()).insertLayout(1, self._second_row)
            self._header_slot.addWidget(self.controls)
            self.controls.hide()  # until it is updated, it has every control and would widen the window
        self.body.setLayout(
            build_column(
                self.plot_area, self.result_label, self.caption_label, build_row(self.batch_link, None), spacing=0
            )
        )
        self.canvas.rows_selected.connect(self._select_rows)
        self.canvas.projected_rows_selected.connect(intents.projected_selection_requested)
        self.canvas.edit_requested.connect(intents.edit_requested)
        self.canvas.variable_clicked.connect(intents.editing.set_colour_column)
        self.canvas.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.canvas.customContextMenuRequested.connect(self._show_plot_menu)
        self.plot_area.legend_moved.connect(lambda anchor: intents.styling.move_legend(self._figure_name, anchor))

    def set_controls_wrapped(self, is_wrapped: bool) -> None:
        """Move the controls to a row below the header, or back into it."""
        source, target = self._header_slot, self._second_row
        if not is_wrapped:
            source, target = target, source
        if self.controls and source.indexOf(self.controls) >= 0:
            source.removeWidget(self.controls)
            target.insertWidget(0, self.controls)

    def get_dependencies(self, state: ViewState) -> tuple[Any, ...]:
        shows_selection = PLOTS[self.content_key].shows_selection
        selections = (state.selection, state.projected_selection) if shows_selection else (None, None)
        document = state.pipeline.document
        settings = state.pipeline.display, document.group_tests, document.loadings_format.is_unsorted
        return *super().get_dependencies(state), *settings, state.pipeline.projected_rows, *selections

    def create_task(self, state: ViewState) -> Callable[[], PlotSpec]:
        build = PLOTS[self.content_key].build

        def build_spec() -> PlotSpec:
            spec = build(state.scene)
            for mark in spec.marks:
                if isinstance(mark, Points) and mark.is_dense:
                    _ = mark.rasterizer  # fills the cached property, so that the marks follow the axes without delay
            return spec

        return build_spec

    def update_controls(self, state: ViewState) -> None:
        super().update_controls(state)
        pipeline = state.pipeline
        self.row_count = pipeline.table.row_count if pipeline.table else 0
        self._legend_commands.selections = state.selection, state.projected_selection
        if pipeline.error is None:
            self._figure_name = resolve_figure_name(self.content_key, state.scene)
            has_points = "shape" in PLOTS[self.content_key].options
            self._has_plain_points = has_points and get_colouring_kind(state.scene) != "groups"
        if self.controls:
            if pipeline.error is None:
                self.controls.update_controls(PLOTS[self.content_key], state.scene)
            self.controls.setVisible(pipeline.error is None)

    def clear_content(self) -> None:
        super().clear_content()
        if self.controls:
            self.controls.release_scene()

    def render_content(self, spec: PlotSpec | None) -> None:
        self.plot_area.set_spec(spec, self.saved_zoom)
        self.result_label.setText(spec.result_line if spec else "")
        self.result_label.setVisible(bool(self.result_label.text()))
        caption = spec.caption if spec else ""
        if spec and any(isinstance(mark, RangeSelector) for mark in spec.marks):
            caption = join_clauses(caption, "drag the ends of the range to crop")
        self.caption_label.setText(format_sentence(caption))
        self.caption_label.setVisible(bool(caption))
        link_text = spec.batch_offer.link_text if spec and spec.batch_offer else ""
        self.batch_link.setText(escape_mnemonics(link_text))
        self.batch_link.setVisible(bool(link_text))
        if spec:
            self.saved_zoom = None
            self.title_label.setText(spec.title)

    def _select_rows(self, rows: Any, mode: str) -> None:
        self.intents.selection_requested.emit(
            np.arange(self.row_count) == rows if isinstance(rows, int) else rows, mode
        )

    def _remove_batch(self) -> None:
        if self.canvas.spec and (offer := self.canvas.spec.batch_offer):
            self.intents.editing.remove_batch_effect(offer.column)

    def _list_label_actions(self, position: QPoint) -> LabelledCallbacks:
        """Offer one way to pin: that of the selection if the plot shows one, else that of the item at `position`."""
        actions = self.canvas.list_label_actions(position)
        if not self.selected_count or not PLOTS[self.content_key].shows_selection:
            return actions
        pin_action = "Pin the selection's labels", self.intents.editing.pin_selection
        return [pin_action, *(action for action in actions if action[0] != "Pin the label")]

    def _list_style_actions(self, global_position: QPoint) -> LabelledCallbacks:
        styling, spec, actions = self.intents.styling, self.canvas.spec, list[tuple[str, Callable[[], Any]]]()
        if self._has_plain_points:
            actions.append(("Colour and symbol…", partial(styling.edit_points, global_position)))
        if spec and spec.accent_key:
            actions.append(("Colour…", partial(styling.edit_plot_colour, spec.accent_key, global_position)))
        if spec and (spec.legends or spec.colour_scale) and spec.legend_placement.position == "none":
            actions.append(("Show the legend", partial(self.intents.edit_requested.emit, build_position_edit("auto"))))
        return actions

    def _show_plot_menu(self, position: QPoint) -> None:
        editing, axis_name = self.intents.editing, self.canvas.spec and self.canvas.spec.x.original_title
        components = self.controls.components[: PLOTS[self.content_key].axis_count] if self.controls else []
        entries: list[tuple[str, Callable[[], Any]]] = [
            *self.list_selection_actions(),
            *self._list_label_actions(position),
            *self._list_style_actions(self.canvas.mapToGlobal(position)),
            ("Fit view", self.canvas.reset_zoom),
            *(
                (f"Flip {format_component_name(component)}", partial(editing.flip_component, component))
                for component in components
            ),
            *(
                (f"Name {format_component_name(component)}…", partial(editing.ask_component_name, component))
                for component in components
            ),
            *([("Rename the x axis…", partial(editing.rename_item, axis_name))] if axis_name else []),
            *(
                [("Remove a batch effect…", self._remove_batch)]
                if self.canvas.spec and self.canvas.spec.batch_offer
                else []
            ),
            ("Copy figure", self.intents.clipboard.copy_focused_card),
            ("Add to figure", self.intents.exporting.add_panel),
            ("Export figure…", self.intents.exporting.export_figure),
        ]
        self.canvas.hover_label.hide()
        show_menu(self, entries, self.canvas.mapToGlobal(position))
