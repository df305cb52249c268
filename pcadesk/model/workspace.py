"""The state of the window that a project restores."""

from typing import TYPE_CHECKING

import msgspec

from pcadesk.core.options import Settings

if TYPE_CHECKING:
    from pcadesk.plots.drawing.spec import ViewRange


class WorkspaceState(Settings, frozen=True):
    """What the window displays. It is not part of the Document, so changing a tab or a zoom is not an edit."""

    tab_index: int = 0
    card_contents: dict[str, str] = msgspec.field(default_factory=dict)  # by card name: the selected content
    card_view_ranges: dict[str, ViewRange] = msgspec.field(default_factory=dict)  # by card name
