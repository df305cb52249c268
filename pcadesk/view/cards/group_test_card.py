"""The test of the groups in view, and the table of supplementary variables."""

from collections.abc import Callable, Iterator
from functools import partial
from math import isnan
from typing import Any, NamedTuple, cast

from PySide6.QtWidgets import QBoxLayout, QWidget

from pcadesk.core.data.label_groups import infer_label_groups
from pcadesk.core.edits import Edit, assign
from pcadesk.core.messages import Diagnostic
from pcadesk.core.statistics.group_tests.settings import GroupTestSettings, format_components
from pcadesk.core.statistics.multiple_testing import format_p_value
from pcadesk.model.results.group_test_registry import GROUP_TEST_TABLES
from pcadesk.model.results.lazy_table import LazyTable
from pcadesk.plots.samples.group_test import REMOVE_TEST_EDIT, compute_scene_test, find_tested_column, format_test_line
from pcadesk.plots.settings.display import LABEL_GROUPS_KEY, DisplaySettings, StyleKey
from pcadesk.view.cards.card import Card, ViewState
from pcadesk.view.cards.controls.fields import MAX_LISTED_COLUMNS
from pcadesk.view.intents import Intents
from pcadesk.view.layouts import build_column, build_row, replace_widgets, with_stretch, wrap_layout
from pcadesk.view.lazy_table_view import LazyTableView
from pcadesk.view.option_controls import ChoiceControl
from pcadesk.view.widgets import ValueComboBox, create_checkbox, create_label, create_link, format_tooltip


class Content(NamedTuple):
    line: str
    table: LazyTable | None  # None while the pairs are being compared
    dispersion_line: str = ""


class GroupTestCard(Card):
    def __init__(self, name: str, intents: Intents) -> None:
        super().__init__(name, intents, {key: table.label for key, table in GROUP_TEST_TABLES.items()})
        self._column_name: str | None = None  # of the groups in view
        self.group_picker = ValueComboBox(
            "Groups", "The annotation whose groups are tested, and colour the scores.", 11
        )
        self.space_picker = ValueComboBox(
            "Tested data", "Test all the variables, or only the two plotted components, as MetaboAnalyst does.", 10
        )
        self.report_checkbox = create_checkbox(
            "Show on the figure", "State the result on the score plot and the biplot, and include it in every export."
        )
        self.supplementary_picker = ChoiceControl(intents, "supplementary")
        self.supplementary_picker.setMinimumContentsLength(16)
        self.group_picker.value_selected.connect(self._select_groups)
        self.space_picker.value_selected.connect(self._select_components)
        self.report_checkbox.clicked.connect(self._toggle_report)
        self._controls = {
            "permanova": wrap_layout(build_row(self.group_picker, self.space_picker, self.report_checkbox, None)),
            "supplementary": wrap_layout(
                build_row(create_label("Draw on the biplot", "soft"), self.supplementary_picker, None)
            ),
        }
        self.line_label, self.table_view = create_label(role="heading", word_wrap=True), LazyTableView()
        self.dispersion_label, self._notes_layout = create_label(), build_column(spacing=0)
        self.header.addWidget(create_link("Copy", "Copy this table, to paste into a spreadsheet.", self._copy_table))
        # The controls are outside the body, so that they stay usable while a message covers it.
        for controls in self._controls.values():
            cast(QBoxLayout, self.layout()).insertWidget(1, controls)
        self.body.setLayout(
            build_column(
                self.line_label, self.dispersion_label, self._notes_layout, with_stretch(self.table_view), spacing=3
            )
        )

    def _request_edit(self, edit: Edit) -> None:
        self.intents.edit_requested.emit(edit)

    def _select_groups(self, key: StyleKey) -> None:
        changes = [assign(GroupTestSettings, column=key.name)] * self.report_checkbox.isChecked()
        self._request_edit(Edit("Test other groups", assign(DisplaySettings, colour=key, hidden=()), *changes))

    def _select_components(self, components: str | None) -> None:
        self._request_edit(Edit("Change the tested data", assign(GroupTestSettings, components=components)))

    def _toggle_report(self, is_checked: bool) -> None:
        edit = Edit("Show the test of groups", assign(GroupTestSettings, column=self._column_name))
        self._request_edit(edit if is_checked else REMOVE_TEST_EDIT)

    def _copy_table(self) -> None:
        self.intents.clipboard.copy_table(self.table_view.table_model.lazy_table)

    def update_controls(self, state: ViewState) -> None:
        super().update_controls(state)
        for key, controls in self._controls.items():
            controls.setVisible(key == self.content_key and state.pipeline.error is None)
        if state.pipeline.error is not None:
            return
        scene = state.scene
        settings, column = scene.group_tests, find_tested_column(scene)
        self._column_name = column.name if column else None
        keys = [StyleKey(item.name) for item in scene.table.annotations[:MAX_LISTED_COLUMNS]]
        keys += [LABEL_GROUPS_KEY] if infer_label_groups(scene.table) else []
        self.group_picker.set_items(
            [(scene.get_column_label(key.name), key) for key in keys],
            next((key for key in keys if key.name == self._column_name), None),
            "Choose groups",
        )
        plotted = scene.get_axis_components()
        plotted_label = " and ".join(map(scene.analysis.get_component_name, plotted))
        self.space_picker.set_items(
            [("All variables", None), (plotted_label, format_components(plotted))],
            settings.components,
            f"Components {settings.components}",
        )
        self.report_checkbox.setChecked(settings.column is not None)
        self.report_checkbox.setEnabled(settings.column is not None or column is not None)
        self.supplementary_picker.show_document(state.pipeline.document)
        self.table_view.horizontalHeader().setToolTip(format_tooltip(GROUP_TEST_TABLES[self.content_key].help))

    def get_dependencies(self, state: ViewState) -> tuple[Any, ...]:
        display = state.pipeline.display
        settings = state.pipeline.document.group_tests
        return *super().get_dependencies(state), settings, display.colour, display.axes, display.names

    def create_task(self, state: ViewState) -> Callable[[], Iterator[Content]]:
        content_key = self.content_key

        def iter_content() -> Iterator[Content]:
            scene, line, dispersion_line = state.scene, "", ""
            if content_key == "permanova":
                yield Content(line := format_test_line(scene, test := compute_scene_test(scene)), None)
                if not isnan(p_value := test.permanova.overall_dispersion.corrected_p):
                    dispersion_line = f"Test of equal dispersions: corrected {format_p_value(p_value)}"
            yield Content(line, GROUP_TEST_TABLES[content_key].build(scene).to_display(), dispersion_line)

        return iter_content

    def render_content(self, content: Content | None) -> None:
        line, table, dispersion_line = content or Content("", None)
        self.line_label.setText(line)
        self.line_label.setVisible(bool(line))
        self.dispersion_label.setText(dispersion_line)
        self.dispersion_label.setVisible(bool(dispersion_line))
        self.table_view.set_table(table)
        replace_widgets(self._notes_layout, list(map(self._create_note, table.diagnostics if table else ())))

    def _create_note(self, note: Diagnostic) -> QWidget:
        row = build_row(with_stretch(create_label(note.text, "error" if note.is_warning else "soft", word_wrap=True)))
        if note.edit:
            row.addWidget(create_link(note.edit.label, "", partial(self._request_edit, note.edit)))
        return wrap_layout(row)
