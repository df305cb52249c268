"""Keeps the test of groups on the grouping and the components that are in view."""

from contextlib import suppress

from pcadesk.core.edits import assign
from pcadesk.core.messages import InputError
from pcadesk.core.statistics.group_tests.group_test import build_grouping
from pcadesk.core.statistics.group_tests.settings import GroupTestSettings, format_components
from pcadesk.model.document import Document
from pcadesk.model.state import PipelineState


def update_tested_view(edited: Document, original: Document, state: PipelineState | None) -> Document:
    """Move the test to the new axes of `edited`, and to its new colour column if that can be tested in `state`."""
    settings, display = edited.group_tests, edited.display
    if settings != original.group_tests:
        return edited
    if settings.components and display.axes[:2] != original.display.axes[:2]:
        edited = edited.apply(assign(GroupTestSettings, components=format_components(display.axes[:2])))
    if settings.column is not None and display.colour != original.display.colour and state:
        with suppress(InputError):
            if column := (scene := state.build_scene()).get_column(display.colour):
                build_grouping(scene.analysis, column)
                edited = edited.apply(assign(GroupTestSettings, column=column.name))
    return edited
