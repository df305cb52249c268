"""The table of actions: each command of the menus and the toolbar, with the rule that enables it."""

import sys
from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtGui import QActionGroup, QKeySequence

from pcadesk.controller.actions import Action, EnablingRule, Menu, Submenu
from pcadesk.controller.clipboard import ClipboardController
from pcadesk.controller.editing import EditController
from pcadesk.controller.editors.step_editors import (
    EXCLUSION_GROUP,
    FILTER_GROUP,
    MISSING_GROUP,
    STEP_EDITORS,
    TABLE_GROUP,
)
from pcadesk.controller.exporting import ExportController
from pcadesk.controller.layout_menu import define_layout_menu
from pcadesk.controller.opening import OpenController
from pcadesk.controller.reloading import ReloadController
from pcadesk.controller.saving import SaveController
from pcadesk.controller.session import Session
from pcadesk.controller.steps import StepController
from pcadesk.controller.viewing import ViewController
from pcadesk.core.preprocessing.steps.registry import STEPS
from pcadesk.core.preprocessing.steps.step import Category
from pcadesk.core.settings import RESTORE_ALL_ROWS
from pcadesk.model.document import Document
from pcadesk.view.intents import Tool
from pcadesk.view.workspace import TAB_NAMES

Key = QKeySequence.StandardKey
_TOOL_TOOLTIPS: dict[Tool, str] = {
    "pan": "Drag to move a plot, and scroll to zoom.",
    "box": "Drag a box to select. Shift adds, and Alt subtracts.",
    "lasso": "Draw around points to select. Shift adds, and Alt subtracts.",
}
_THEME_LABELS = {"system": "Theme of the system", "light": "Light theme", "dark": "Dark theme"}


def _is_open(session: Session) -> object:
    return session.state


def _has_table(session: Session) -> object:
    return session.is_current and session.state and session.state.table


def _is_ready(session: Session) -> bool:
    return session.is_ready


def _has_selection(session: Session) -> bool:
    return session.is_ready and session.selection.rows is not None


def _has_selected_row(is_excluded: bool) -> EnablingRule:
    def check_selection(session: Session) -> object:
        analysis, rows = session.state and session.state.analysis, session.selection.rows
        if not session.is_ready or not analysis or rows is None:
            return False
        return (analysis.preprocessed.excluded_mask[rows] == is_excluded).any()

    return check_selection


def _has_setting(get_setting: Callable[[Document], object]) -> EnablingRule:
    return lambda session: session.document and get_setting(session.document)


def define_file_menu(
    opening: OpenController, reloading: ReloadController, saving: SaveController, exporting: ExportController
) -> Menu:
    has_files = _has_setting(lambda document: any(source.paths for source, _ in document.inputs.values()))
    return [
        Action(
            "&Open…",
            "Open a table, a project or several spectra.",
            opening.open_file,
            shortcut=Key.Open,
            icon_name="open",
            is_in_toolbar=True,
        ),
        Action(
            "Open a fol&der…",
            "Open a folder of spectra, or of the parts of a table.",
            opening.open_directory,
            shortcut="Ctrl+Shift+O",
        ),
        opening.recent_menu,
        opening.example_menu,
        Action(
            "Re&load", "Read the files again, and keep the settings.", reloading.reload_files, has_files, Key.Refresh
        ),
        Action("&Import options…", "Correct how the file is read.", reloading.show_import_options, _is_open, "Ctrl+I"),
        None,
        Action(
            "&Save",
            "Save the analysis with its data, as a project.",
            saving.save_project,
            _is_open,
            Key.Save,
            "save",
            is_in_toolbar=True,
        ),
        Action("Save &as…", "Save the project under another name.", saving.save_project_as, _is_open, "Ctrl+Shift+S"),
        None,
        Action("&Export…", "Save tables, figures or a report.", exporting.show_dialog, _is_ready, "Ctrl+E", "export"),
        Action(
            "Export this &figure…",
            "Save the current plot for a paper.",
            exporting.export_figure,
            _is_ready,
            "Ctrl+Shift+E",
        ),
        Action("A&dd to figure", "Make the current plot a panel of a combined figure.", exporting.add_panel, _is_ready),
        None,
        Action("&Quit", "Close PCA Desk.", opening.window.close, shortcut="Ctrl+Q"),
    ]


def define_edit_menu(editing: EditController, clipboard: ClipboardController, opening: OpenController) -> Menu:
    session, stack = editing.session, editing.session.undo_stack
    return [
        Action(
            "&Undo",
            "Take back the last change.",
            session.undo_step,
            lambda _: session.draft or stack.canUndo(),
            Key.Undo,
            "undo",
            is_in_toolbar=True,
            get_text_suffix=lambda: "the choice of variables" if session.draft else stack.undoText(),
        ),
        Action(
            "&Redo",
            "Make that change again.",
            stack.redo,
            lambda _: stack.canRedo(),
            Key.Redo,
            "redo",
            is_in_toolbar=True,
            get_text_suffix=stack.redoText,
        ),
        None,
        Action(
            "&Copy figure or table",
            "Copy the plot or table that was clicked last.",
            clipboard.copy_focused_card,
            _is_ready,
            Key.Copy,
        ),
        Action(
            "Copy the selected &samples", "Copy them with their scores.", clipboard.copy_selected_rows, _has_selection
        ),
        Action(
            "Copy as co&mmand",
            "Copy the command line that repeats this analysis.",
            clipboard.copy_command_line,
            _is_ready,
        ),
        Action(
            "&Paste a table",
            "Analyse cells that you copied from a spreadsheet.",
            opening.paste_table,
            shortcut=Key.Paste,
        ),
        None,
        Action("&Find", "Find a sample or a variable by name.", editing.show_search, _is_open, Key.Find, "find"),
        Action("Select &all", "Select every sample.", editing.select_all, _has_table, Key.SelectAll),
        Action(
            "Select &none",
            "Clear the selection.",
            editing.clear_selection,
            lambda session: session.selection.rows is not None or session.selection.projected_rows is not None,
            "Esc",
        ),
        Action("&Invert the selection", "Select the other samples.", editing.invert_selection, _has_selection),
        Action(
            "Select the &outliers",
            "Select the samples beyond the limits of T² or Q.",
            editing.select_outliers,
            _is_ready,
        ),
    ]


def define_step_actions(steps: StepController) -> dict[str, Action]:
    """Return the action that adds a step of each kind."""
    return {
        kind: Action(editor.text, editor.tooltip, partial(steps.show_editor, kind), _has_table, editor.shortcut)
        for kind, editor in STEP_EDITORS.items()
        if editor.text
    }


def _list_group(step_actions: Mapping[str, Action], group: str) -> Menu:
    return [action for kind, action in step_actions.items() if STEP_EDITORS[kind].group == group]


def define_step_menu(step_actions: Mapping[str, Action], steps: StepController) -> Menu:
    """The plain transforms are in no submenu, so that a logarithm is two clicks away."""
    transforms: dict[Category, Menu] = {category: [] for category in Category}
    for step in STEPS.values():
        action = Action(f"{step.label}…", step.tooltip, partial(steps.add_transform, step), _has_table)
        transforms[step.category].append(action)
    return [
        *transforms.pop(Category.TRANSFORM),
        None,
        *(Submenu(category, entries) for category, entries in transforms.items()),
        *(Submenu(group, _list_group(step_actions, group)) for group in (FILTER_GROUP, EXCLUSION_GROUP, MISSING_GROUP)),
        *_list_group(step_actions, ""),
        None,
        Submenu(TABLE_GROUP, _list_group(step_actions, TABLE_GROUP)),
    ]


def define_table_menu(step_actions: Mapping[str, Action], steps: StepController, editing: EditController) -> Menu:
    return [
        *_list_group(step_actions, TABLE_GROUP),
        None,
        Action(
            "&Order of answers…",
            "Turn answers in words into numbers, in your order.",
            editing.order_answers,
            _has_table,
        ),
        None,
        Action(
            "&Go to the steps",
            "Edit the steps from the keyboard: Enter edits one, Space switches it off, and Delete removes it.",
            steps.set_list_focus,
            _has_table,
            "Ctrl+T",
        ),
    ]


def define_analysis_menu(
    step_menu: Menu, analysis_actions: Menu, editing: EditController, viewing: ViewController
) -> Menu:
    has_exclusions = _has_setting(
        lambda document: RESTORE_ALL_ROWS.apply(settings := document.settings.preprocessing) != settings
    )
    has_new_rows = _has_setting(lambda document: document.new_rows)
    return [
        Submenu("Add a &step", step_menu),
        None,
        *analysis_actions,
        None,
        Action(
            "&Exclude the selection",
            "Refit without the selected samples.",
            editing.exclude_selection,
            _has_selected_row(is_excluded=False),
            Key.Delete,
        ),
        Action(
            "&Restore the selection",
            "Take the selected samples into the fit again.",
            editing.restore_selection,
            _has_selected_row(is_excluded=True),
        ),
        Action(
            "Restore &all samples", "Take every sample into the fit again.", editing.restore_all_rows, has_exclusions
        ),
        Action(
            "&Name the selection…",
            "Make the selected samples a named group.",
            editing.create_group,
            _has_selection,
            "Ctrl+G",
        ),
        Action("Pin &labels", "Keep the selected samples labelled.", editing.pin_selection, _has_selection, "Ctrl+K"),
        Action(
            "&Unpin labels",
            "Remove the pinned labels of the selected samples.",
            partial(editing.pin_selection, is_pinned=False),
            _has_selection,
            "Ctrl+Shift+K",
        ),
        None,
        Action(
            "&Project new samples…",
            "Draw the samples of another table over this fit.",
            editing.project_new_rows,
            _is_ready,
        ),
        Action(
            "Project a &folder…",
            "Draw the spectra or tables of a folder over this fit.",
            editing.project_directory,
            _is_ready,
        ),
        Action("Remove the new samples", "Stop drawing the projected samples.", editing.remove_new_rows, has_new_rows),
        None,
        Action(
            "Loadings &table…",
            "Format the loadings for a thesis or a paper, and name the components.",
            viewing.show_loadings_table,
            _is_ready,
        ),
        Action(
            "&More methods…",
            "Robust and kernel PCA, confidence limits, and the finer settings.",
            viewing.show_methods_dialog,
            _is_open,
            "Ctrl+," if sys.platform == "darwin" else "Ctrl+M",  # Cmd+M minimises a window
        ),
    ]


def define_view_menu(viewing: ViewController) -> Menu:
    tool_group, theme_group = QActionGroup(viewing.window), QActionGroup(viewing.window)
    current_theme = viewing.theme if viewing.theme in _THEME_LABELS else "system"
    tabs = [
        Action(name, "", partial(viewing.show_tab, name), _is_open, f"Ctrl+{number}")
        for number, name in enumerate(TAB_NAMES, 1)
    ]
    tools = [
        Action(
            f"&{tool.capitalize()}",
            tooltip,
            partial(viewing.presenter.set_tool, tool),
            _is_open,
            tool[0].upper(),
            tool,
            is_in_toolbar=True,
            group=tool_group,
            is_checked=tool == viewing.presenter.tool,
        )
        for tool, tooltip in _TOOL_TOOLTIPS.items()
    ]
    fit = Action(
        "&Fit view", "Show the whole of each plot.", viewing.reset_zoom, _is_open, "Ctrl+0", "fit", is_in_toolbar=True
    )
    themes = [
        Action(text, "", partial(viewing.set_theme, theme), group=theme_group, is_checked=theme == current_theme)
        for theme, text in _THEME_LABELS.items()
    ]
    return [*tabs, None, *tools, fit, None, *define_layout_menu(viewing.window), None, *themes]


def define_help_menu(viewing: ViewController) -> Menu:
    return [
        Action("&Manual", "Read the manual.", viewing.show_manual, shortcut=Key.HelpContents),
        Action("&How PCA works", "See the idea, and each step with your own numbers.", viewing.show_lesson, _is_ready),
        Action("&About PCA Desk", "The version and the credits.", viewing.show_about_box),
    ]
