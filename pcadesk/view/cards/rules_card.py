"""Compares the number of components that each retention rule gives."""

from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtWidgets import QGridLayout

from pcadesk.core.edits import Edit, assign
from pcadesk.core.settings import ComponentSettings
from pcadesk.model.results.insights import COMPARED_RULES, RuleOutcome, describe_adequacy, iter_rule_outcomes
from pcadesk.view.cards.card import Card, ViewState
from pcadesk.view.intents import Intents
from pcadesk.view.layouts import build_column
from pcadesk.view.widgets import create_label, create_link

Content = tuple[list[RuleOutcome], str]


class RulesCard(Card):
    def __init__(self, name: str, intents: Intents) -> None:
        super().__init__(name, intents, {"rules": "How many to keep"})
        grid, self.adequacy_label = QGridLayout(), create_label(role="soft", word_wrap=True)
        self.result_labels = {rule: create_label() for rule in COMPARED_RULES}
        self.use_links = {}
        for row_index, (rule, text) in enumerate(COMPARED_RULES.items()):
            edit = Edit(f"Keep by {text}", assign(ComponentSettings, components=rule))
            self.use_links[rule] = create_link(
                "Use", f"Keep components by this rule: {text}.", partial(intents.edit_requested.emit, edit)
            )
            for column_index, widget in enumerate((create_label(text), self.result_labels[rule], self.use_links[rule])):
                grid.addWidget(widget, row_index, column_index)
        grid.setColumnStretch(1, 1)
        grid.setHorizontalSpacing(16)
        grid.setVerticalSpacing(3)
        self.body.setLayout(build_column(grid, None, self.adequacy_label))
        self.current_rule = ""

    def update_controls(self, state: ViewState) -> None:
        self.current_rule = state.pipeline.document.settings.components.rule

    def create_task(self, state: ViewState) -> Callable[[], Iterator[Content]]:
        def iter_content() -> Iterator[Content]:
            analysis, outcomes = state.pipeline.require_analysis(), []
            for outcomes in iter_rule_outcomes(analysis):
                yield outcomes, ""
            yield outcomes, describe_adequacy(analysis)

        return iter_content

    def render_content(self, content: Content | None) -> None:
        outcomes, adequacy = content or ([], "")
        self.adequacy_label.setText(adequacy)
        for outcome in outcomes:
            self.result_labels[outcome.rule].setText(outcome.text or "does not apply")
            self.use_links[outcome.rule].setText("In use" if outcome.rule == self.current_rule else "Use")
            self.use_links[outcome.rule].setEnabled(bool(outcome.text) and outcome.rule != self.current_rule)
