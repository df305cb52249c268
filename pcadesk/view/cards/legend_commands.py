"""Connects the gestures and the menu of a plot's legend to the commands."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QPoint

from pcadesk.core.arrays import Bools
from pcadesk.plots.drawing.spec import LegendEntry
from pcadesk.plots.settings.style import LEGEND_POSITIONS, build_position_edit
from pcadesk.view.canvas.editable_legend import EditableLegend
from pcadesk.view.intents import Intents
from pcadesk.view.widgets import format_shortcut, show_menu

_MenuItems = list[tuple[str, Callable[[], object] | None]]
_MENU_TOOLTIPS = {
    "Colour, symbol and name…": "You can also double-click the entry, or press F2.",
    "Select": "Select the group's samples. If you then exclude them, they leave the fit but are still drawn and "
    "exported.",
    "Hide": "Stop drawing the group. It stays in the fit and in the exports.",
    "Show": "Draw the group again.",
    "Keep only this group": "Take every other sample out of the table, and refit. Unlike hidden or excluded samples, "
    "those are in no plot and no export. The filter is listed under Preprocessing.",
    "Filter out this group": "Take the group out of the table, and refit. Unlike hidden or excluded samples, it is in "
    "no plot and no export. The filter is listed under Preprocessing.",
    "Rename…": "Rename the group in plots and exports.",
    "Move up": f"You can also drag the entry, or press {format_shortcut('Ctrl+Up')}.",
    "Move down": f"You can also drag the entry, or press {format_shortcut('Ctrl+Down')}.",
}


class LegendCommands(QObject):
    def __init__(self, legend: EditableLegend, intents: Intents) -> None:
        super().__init__(legend)
        self.legend, self.intents = legend, intents
        # The masks of the table's rows and of the projected rows: now, and before the last click on the legend.
        self.selections: tuple[Bools | None, Bools | None] = None, None
        self._previous_selections = self.selections
        legend.entry_selected.connect(self._select_group)
        legend.selection_revoked.connect(self._restore_selection)
        legend.entry_toggled.connect(self._toggle_group)
        legend.editor_requested.connect(self._show_editor)
        legend.groups_reordered.connect(lambda column, groups: intents.styling.reorder_groups(column, groups))
        legend.customContextMenuRequested.connect(self._show_menu)

    def _select_group(self, entry: LegendEntry, mode: str) -> None:
        self._previous_selections = self.selections
        self.intents.selection_requested.emit(entry.get_row_mask and entry.get_row_mask(), mode)

    def _restore_selection(self) -> None:
        rows, projected_rows = self._previous_selections
        self.intents.selection_requested.emit(rows, "replace")
        if projected_rows is not None:
            self.intents.projected_selection_requested.emit(projected_rows, "replace")

    def _toggle_group(self, entry: LegendEntry) -> None:
        self.intents.editing.toggle_group(entry.group_name)

    def _show_editor(self, row: int) -> None:
        entry, legend = self.legend.entries[row], self.legend.row_legends[row]
        if entry:
            rect = self.legend.visualItemRect(self.legend.item(row))
            self.intents.styling.edit_group(
                entry, self.legend.mapToGlobal(QPoint(rect.center().x(), rect.bottom() + 2))
            )
        elif legend.column:
            self.intents.styling.ask_legend_title(legend.column, legend.title)

    def _list_group_items(self, row: int, entry: LegendEntry) -> _MenuItems:
        intents, rows = self.intents, self.legend.list_group_rows(row)
        items: _MenuItems = [
            ("Colour, symbol and name…", partial(self._show_editor, row)),
            ("Select", partial(self._select_group, entry, "replace")),
        ]
        if entry.can_hide:
            items.append(("Show" if entry.is_hidden else "Hide", partial(self._toggle_group, entry)))
        if entry.is_editable:
            items.append(("Keep only this group", partial(intents.steps.filter_group, entry, True)))
            items.append(("Filter out this group", partial(intents.steps.filter_group, entry, False)))
        if entry.is_editable and entry.group_name:
            items.append(("Rename…", partial(intents.editing.rename_group, entry.group_name)))
        for text, new_row in (("Move up", row - 1), ("Move down", row + 1)):
            items.append((text, partial(self.legend.move_group, row, new_row) if new_row in rows else None))
        return items

    def _show_menu(self, position: QPoint) -> None:
        row = self.legend.indexAt(position).row()
        items = self._list_group_items(row, entry) if (entry := self.legend.get_entry(row)) and entry.target else []
        if row >= 0 and (legend := self.legend.row_legends[row]).column:
            items.append(("Legend title…", partial(self.intents.styling.ask_legend_title, legend.column, legend.title)))
        items += (
            (
                "No legend" if name == "none" else f"Legend {LEGEND_POSITIONS[name].lower()}",
                partial(self.intents.edit_requested.emit, build_position_edit(name)),
            )
            for name in LEGEND_POSITIONS
            if name != "auto"
        )
        show_menu(self.legend.window(), items, self.legend.mapToGlobal(position), _MENU_TOOLTIPS)
