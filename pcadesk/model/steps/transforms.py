"""The transforms as steps."""

from collections.abc import Iterator, Sequence
from copy import replace
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from operator import itemgetter

from pcadesk.core.edits import Change, Edit, assign
from pcadesk.core.formatting import format_list, shorten_text
from pcadesk.core.preprocessing.step_groups import group_steps
from pcadesk.core.preprocessing.steps.elementwise import ElementwiseStep
from pcadesk.core.preprocessing.steps.registry import STEPS, format_step_text
from pcadesk.core.preprocessing.steps.step import Category, Step
from pcadesk.core.settings import PreprocessingSettings
from pcadesk.model.document import Document
from pcadesk.model.state import PipelineState
from pcadesk.model.steps.step import TableStep

TRANSFORM_KIND = "transform"


@dataclass(frozen=True)
class TransformEntry:
    step: Step  # an elementwise one has no column
    columns: list[str] = field(default_factory=list)  # of an elementwise step; empty for all the variables
    is_enabled: bool = True

    def list_texts(self) -> list[str]:
        """Return the values of --transform."""
        text = self.step.format_text()
        return [format_step_text(text, column) for column in self.columns] or [text]


def list_transform_entries(document: Document) -> list[TransformEntry]:
    """Return the transforms in order, with those that are switched off."""
    items = [(text, True) for text in document.settings.preprocessing.transforms]
    for index, text in document.disabled_transforms:
        items.insert(index, (text, False))
    return [
        TransformEntry(step, columns, is_enabled)
        for is_enabled, run in groupby(items, itemgetter(1))
        for step, columns in group_steps(text for text, _ in run)
    ]


def list_enabled_texts(entries: Sequence[TransformEntry]) -> tuple[str, ...]:
    return tuple(text for entry in entries if entry.is_enabled for text in entry.list_texts())


def list_transform_changes(entries: Sequence[TransformEntry]) -> list[Change]:
    """Return the changes after which `list_transform_entries` gives `entries`."""
    items = [(text, entry.is_enabled) for entry in entries for text in entry.list_texts()]
    disabled = tuple((index, text) for index, (text, is_enabled) in enumerate(items) if not is_enabled)
    return [
        assign(PreprocessingSettings, transforms=list_enabled_texts(entries)),
        assign(Document, disabled_transforms=disabled),
    ]


def find_insertion_index(entries: Sequence[TransformEntry], step_type: type[Step]) -> int:
    """Return the end of `entries`, except that a normalisation of raw values precedes a last logarithm."""
    index, takes_logarithms = (
        len(entries),
        any(STEPS.get(step.subtractive_step) is step_type for step in STEPS.values()),
    )
    takes_raw_values = step_type.category is Category.NORMALISE and not takes_logarithms
    while takes_raw_values and index and isinstance(entries[index - 1].step, ElementwiseStep):
        index -= 1
    return index


def describe_position(earlier: Sequence[TransformEntry], later: Sequence[TransformEntry]) -> str:
    """Return a sentence that names the transforms on both sides of a step, or nothing if it is the only one."""
    before, after = ([entry.step.label for entry in side if entry.is_enabled] for side in (earlier, later))
    phrases = [*(f"after “{label}”" for label in before[-1:]), *(f"before “{label}”" for label in after[:1])]
    return f"This step is applied {' and '.join(phrases)}. Drag it in the list to move it." if phrases else ""


def iter_transform_steps(state: PipelineState) -> Iterator[TableStep]:
    assert state.table
    entries = list_transform_entries(state.document)
    for index, entry in enumerate(entries):
        text, label = entry.step.format_label(), f"“{entry.step.label}”"
        if names := [shorten_text(state.table.get_display_name(name), 30) for name in entry.columns[:5]]:
            text += f" of {format_list(names, total_count=len(entry.columns))}"
        before, after, toggled = entries[:index], entries[index + 1 :], replace(entry, is_enabled=not entry.is_enabled)
        toggle_label = f"Switch {'off' if entry.is_enabled else 'on'} {label}"
        yield TableStep(
            TRANSFORM_KIND,
            text,
            Edit(f"Remove {label}", *list_transform_changes([*before, *after])),
            toggle=Edit(toggle_label, *list_transform_changes([*before, toggled, *after])),
            is_enabled=entry.is_enabled,
            index=index,
            build_move=partial(_build_move_edit, entry, [*before, *after]) if len(entries) > 1 else None,
        )


def _build_move_edit(entry: TransformEntry, others: Sequence[TransformEntry], index: int) -> Edit:
    return Edit(f"Move “{entry.step.label}”", *list_transform_changes([*others[:index], entry, *others[index:]]))
