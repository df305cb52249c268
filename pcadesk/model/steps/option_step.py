"""A step whose parameters are options, such as --top."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from pcadesk.core.edits import Change, Edit, assign
from pcadesk.model.document import Document
from pcadesk.model.options import OPTIONS
from pcadesk.model.state import PipelineState
from pcadesk.model.steps.step import TableStep


@dataclass(frozen=True)
class OptionStep:
    """While the step is switched off, its options have their defaults, and `Document.disabled_options` their values."""

    kind: str
    label: str
    option_names: tuple[str, ...]  # keys of OPTIONS
    describe: Callable[[PipelineState, Document], str]  # the entry's text; the document has the step switched on

    def is_active(self, document: Document) -> bool:
        option = OPTIONS[self.option_names[0]]
        return bool(document.get_value(option) != option.default)

    def list_resets(self, document: Document) -> list[Change]:
        """Return the changes after which the step is inactive."""
        return [OPTIONS[name].build_change(OPTIONS[name].default) for name in self.option_names]

    def list_restorations(self, document: Document) -> list[Change]:
        """Return the changes that switch the step on, or none unless it is switched off."""
        stored = document.disabled_options
        if self.is_active(document) or self.option_names[0] not in stored:
            return []
        return [OPTIONS[name].build_change(stored[name]) for name in self.option_names if name in stored]

    def enable_step(self, document: Document) -> Document:
        """Return `document` with the step switched on if it is off, so that a form can read its parameters."""
        return document.apply(*self.list_restorations(document))

    def iter_steps(self, state: PipelineState) -> Iterator[TableStep]:
        document = state.document
        others = {name: value for name, value in document.disabled_options.items() if name not in self.option_names}
        removal_label, discarding = f"Remove “{self.label}”", assign(Document, disabled_options=others)
        if self.is_active(document):
            values = {name: document.get_value(OPTIONS[name]) for name in self.option_names}
            resets = self.list_resets(document)
            toggle = Edit(f"Switch off “{self.label}”", *resets, assign(Document, disabled_options=others | values))
            yield TableStep(
                self.kind, self.describe(state, document), Edit(removal_label, *resets, discarding), toggle=toggle
            )
        elif changes := self.list_restorations(document):
            text, toggle = (
                self.describe(state, document.apply(*changes)),
                Edit(f"Switch on “{self.label}”", *changes, discarding),
            )
            yield TableStep(self.kind, text, Edit(removal_label, discarding), toggle=toggle, is_enabled=False)
