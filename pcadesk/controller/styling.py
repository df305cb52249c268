"""Commands on the style of the plots, and on saved styles."""

from collections.abc import Callable, Sequence
from copy import replace
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import structs
from PySide6.QtCore import QPoint, QSettings
from PySide6.QtWidgets import QFileDialog

from pcadesk.controller.base import Controller
from pcadesk.controller.editors.cell_editors import build_group_name_edit
from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import quote_text
from pcadesk.core.messages import InputError
from pcadesk.io.source import Source
from pcadesk.model import style_edits
from pcadesk.model.state import PipelineState
from pcadesk.plots.drawing.colours import SHAPES
from pcadesk.plots.drawing.spec import LegendEntry, StyleTarget
from pcadesk.plots.settings.display import DisplaySettings
from pcadesk.plots.settings.style import PlotStyle
from pcadesk.plots.styling import get_colouring_kind
from pcadesk.view.dialogs import prompts

_DEFAULT_STYLE_KEY = "default_style"  # in QSettings
_STYLE_SUFFIX = ".pcastyle"


def apply_default_style(state: PipelineState) -> PipelineState:
    """Give a newly opened table the user's default style, if there is one that this release can read."""
    if not (text := QSettings().value(_DEFAULT_STYLE_KEY)):
        return state
    from pcadesk.persistence.style_file import decode_style_file

    try:
        style = decode_style_file(str(text).encode(), Source(_DEFAULT_STYLE_KEY))
    except InputError:
        return state
    return replace(state, document=state.document.apply(assign(DisplaySettings, style=style)))


class StyleController(Controller):
    @property
    def _style(self) -> PlotStyle:
        return self.document.display.style

    def _apply_style_edit(self, build_edit: Callable[..., Edit], *arguments: Any) -> None:
        self.session.apply_edit(build_edit(self._style, *arguments))

    def edit_group(self, entry: LegendEntry, position: QPoint) -> None:
        """Open the editor of the colour, symbol and name of the group of `entry`, at the global `position`."""
        from pcadesk.view.dialogs.style_editor import StyleEditor

        if not (target := entry.target):
            return
        labels = self._style.group_labels.get(target.column, {})
        name = labels.get(target.group) or self.state.display.get_display_name(entry.group_name)
        shape = SHAPES[entry.shape] if target.has_shape and isinstance(entry.shape, int) else None
        editor = StyleEditor(self.window, self._style, entry.colour if target.has_colour else None, shape, name)
        editor.colour_selected.connect(partial(self._apply_style_edit, style_edits.build_group_colour_edit, target))
        editor.shape_selected.connect(partial(self._apply_style_edit, style_edits.build_group_shape_edit, target))
        editor.name_edited.connect(partial(self._rename_group, target, entry.group_name))
        editor.show_popup(position)

    def _rename_group(self, target: StyleTarget, group: str, name: str) -> None:
        """Clusters and the missing value are no cells of the table, so they only get a label."""
        try:
            edit = build_group_name_edit(self, target.column, group, name)
        except InputError as error:
            prompts.show_message_box(self.window, "Not renamed", str(error))
        else:
            self.session.apply_edit(edit or style_edits.build_group_label_edit(self._style, target, name))

    def edit_points(self, position: QPoint) -> None:
        """Open the editor of the points that belong to no group."""
        from pcadesk.view.dialogs.style_editor import StyleEditor

        def set_style(label: str, **values: Any) -> None:
            self.session.apply_edit(Edit(label, assign(PlotStyle, **values)))

        style, is_plain = self._style, get_colouring_kind(self.session.build_scene()) == "plain"
        editor = StyleEditor(
            self.window, style, (style.point_colour or "accent") if is_plain else None, style.point_shape
        )
        editor.colour_selected.connect(lambda colour: set_style("Change the points' colour", point_colour=colour))
        editor.shape_selected.connect(lambda shape: set_style("Change the points' symbol", point_shape=shape))
        editor.show_popup(position)

    def edit_plot_colour(self, plot_name: str, position: QPoint) -> None:
        from pcadesk.view.dialogs.style_editor import StyleEditor

        editor = StyleEditor(self.window, self._style, self._style.plot_colours.get(plot_name, "accent"))
        editor.colour_selected.connect(partial(self._apply_style_edit, style_edits.build_plot_colour_edit, plot_name))
        editor.show_popup(position)

    def reorder_groups(self, column: str, groups: Sequence[str]) -> None:
        self._apply_style_edit(style_edits.build_order_edit, column, groups)

    def move_legend(self, plot_name: str, anchor: tuple[float, float]) -> None:
        self._apply_style_edit(style_edits.build_legend_anchor_edit, plot_name, anchor)

    def ask_legend_title(self, column: str, title: str) -> None:
        question = f"The title of the legend of {quote_text(column)}, or nothing for no title:"
        prompts.ask_text(self.window, "Legend title", question, title, partial(self.set_legend_title, column))

    def set_legend_title(self, column: str, title: str) -> None:
        is_default = self.session.is_ready and title == self.session.build_scene().format_column_name(column)
        self._apply_style_edit(style_edits.build_legend_title_edit, column, None if is_default else title)

    def save_style(self) -> None:
        from pcadesk.export.atomic_write import write_atomically
        from pcadesk.persistence.style_file import encode_style_file

        if path := prompts.ask_save_path(
            self.window, "Save the style", Path(self.last_directory, f"figure{_STYLE_SUFFIX}")
        ):
            try:
                with write_atomically(self.document.files) as batch:
                    batch.add_file(path).write_bytes(encode_style_file(self._style))
            except InputError as error:
                prompts.show_message_box(self.window, "Not saved", str(error))
            else:
                self.window.show_status_message(f"Saved the style as {quote_text(path.name)}")

    def load_style(self) -> None:
        from pcadesk.persistence.style_file import read_style_file

        file_filter = f"Styles (*{_STYLE_SUFFIX});;All files (*)"
        if path := QFileDialog.getOpenFileName(self.window, "Load a style", self.last_directory, file_filter)[0]:
            try:
                self._replace_style("Load a style", read_style_file(Source(path)))
            except InputError as error:
                prompts.show_message_box(self.window, "Cannot load the style", str(error))

    def reset_style(self) -> None:
        self._replace_style("Reset the style", PlotStyle())

    def _replace_style(self, label: str, style: PlotStyle) -> None:
        style = structs.replace(style, group_labels=self._style.group_labels)
        self.session.apply_edit(Edit(label, assign(DisplaySettings, style=style)))

    def set_default_style(self) -> None:
        from pcadesk.persistence.style_file import encode_style_file

        self.settings.setValue(_DEFAULT_STYLE_KEY, encode_style_file(self._style).decode())
        self.window.show_status_message("Tables that you open from now on start with this style")
