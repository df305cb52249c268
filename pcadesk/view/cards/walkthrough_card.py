"""The steps of PCA with the numbers of the current analysis, one page at a time."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabBar

from pcadesk.core.analysis import Analysis
from pcadesk.model.results.walkthrough import COMPONENT_STEPS, STEPS, Page, Walkthrough, describe_method
from pcadesk.view.cards.card import Card, ViewState
from pcadesk.view.intents import Intents
from pcadesk.view.layouts import build_column, build_row, wrap_layout
from pcadesk.view.lazy_table_view import LazyTableView
from pcadesk.view.widgets import ElidedLabel, ValueComboBox, create_label

MAX_LISTED_COMPONENT_COUNT = 50


class WalkthroughCard(Card):
    def __init__(self, name: str, intents: Intents) -> None:
        super().__init__(name, intents, {"walkthrough": ""})
        self.title_label.hide()
        self.step_bar = QTabBar(drawBase=False, expanding=False)
        for number, title in enumerate(STEPS, 1):
            self.step_bar.addTab(f"{number}. {title}")
        self.step_bar.currentChanged.connect(intents.refresh_requested)
        self.component_picker = ValueComboBox("Component", "The component that is worked out.", 4)
        self.component_picker.value_selected.connect(intents.refresh_requested)
        self.header.insertWidget(0, self.step_bar)
        self.header.addWidget(self.component_picker)
        self.method_label, self.text_label = create_label(role="error", word_wrap=True), create_label(word_wrap=True)
        self.equation_label = create_label(role="heading", word_wrap=True)
        self.equation_label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.table_views = [LazyTableView(), LazyTableView()]
        self.table_titles = [ElidedLabel(role="soft") for _ in self.table_views]
        self.table_panels = [
            wrap_layout(build_column(*widgets)) for widgets in zip(self.table_titles, self.table_views, strict=True)
        ]
        self.table_row = build_row(*self.table_panels, spacing=16)
        for view in self.table_views:
            view.setProperty("boxed", True)
        self.table_views[0].rows_selected.connect(lambda rows: intents.selection_requested.emit(rows, "replace"))
        layout = build_column(self.method_label, self.text_label, self.equation_label, self.table_row, spacing=10)
        layout.setStretch(3, 1)
        self.body.setLayout(layout)
        self._first_table_dependencies: tuple[Any, ...] = ()

    @property
    def _build_page(self) -> Callable[[Walkthrough], Page]:
        return list(STEPS.values())[self.step_bar.currentIndex()]

    def update_controls(self, state: ViewState) -> None:
        if analysis := None if state.pipeline.error else state.pipeline.analysis:
            self._list_components(analysis)
        self.component_picker.setVisible(analysis is not None and self._build_page in COMPONENT_STEPS)
        self.method_label.setText(describe_method(analysis) if analysis else "")
        self.method_label.setVisible(bool(self.method_label.text()))
        self.table_views[0].show_selection(state.selection)

    def _list_components(self, analysis: Analysis) -> None:
        components, current = (
            range(min(analysis.computed_count, MAX_LISTED_COMPONENT_COUNT)),
            self.component_picker.value,
        )
        items = [(analysis.get_component_name(component), component) for component in components]
        self.component_picker.set_items(items, current if current in components else 0)

    def get_dependencies(self, state: ViewState) -> tuple[Any, ...]:
        """The selection is last, since the first table does not depend on it."""
        page = self._build_page, self.component_picker.value
        return *super().get_dependencies(state), *page, state.pipeline.display, state.selection

    def create_task(self, state: ViewState) -> Callable[[], Page]:
        build_page, component = self._build_page, self.component_picker.value
        return lambda: build_page(Walkthrough(state.scene, component))

    def render_content(self, page: Page | None) -> None:
        self.text_label.setText(page.text if page else "")
        self.equation_label.setText("\n".join(page.equations) if page else "")
        dependencies = self.dependencies[:-1] if page and self.dependencies else ()
        keeps_first_table = bool(dependencies) and dependencies == self._first_table_dependencies
        self._first_table_dependencies = dependencies
        tables = page.tables if page else []
        for index, view in enumerate(self.table_views):
            table = tables[index] if index < len(tables) else None
            self.table_panels[index].setVisible(table is not None)
            self.table_titles[index].setText(table.title if table else "")
            self.table_row.setStretch(index, min(len(table.column_names) + 1, 6) if table else 0)
            if index or not keeps_first_table:  # a reset would lose the row that the keyboard is on
                view.set_table(table)
