"""The selected rows of a session, which all its plots and tables share."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from pcadesk.core.arrays import Bools
from pcadesk.model.row_matching import have_same_rows
from pcadesk.model.state import PipelineState
from pcadesk.view.intents import SelectionMode


class Selection(QObject):
    changed = Signal()  # by `select_rows` or `select_projected_rows`; the session's signals cover the other changes

    def __init__(self) -> None:
        super().__init__()
        self.rows: Bools | None = None  # a mask of the table's rows
        self.projected_rows: Bools | None = None  # a mask of the projected rows; at most one of the two is set
        self._state: PipelineState | None = None  # whose rows the masks refer to
        self._saved_rows: Bools | None = None

    def select_rows(self, mask: Bools | None, mode: SelectionMode) -> None:
        """Combine `mask` with the selection. None clears the selection, and a mask of another table is ignored."""
        table = self._state.table if self._state else None
        if table and (mask is None or len(mask) == table.row_count):
            self.rows, self.projected_rows = _combine_masks(self.rows, mask, mode), None
            self.changed.emit()

    def select_projected_rows(self, mask: Bools, mode: SelectionMode) -> None:
        """Like `select_rows`, for the projected rows."""
        if self._state and self._state.projected_rows and len(mask) == self._state.projected_rows.table.row_count:
            self.rows, self.projected_rows = None, _combine_masks(self.projected_rows, mask, mode)
            self.changed.emit()

    def reset_state(self, state: PipelineState) -> None:
        """Refer to the newly opened `state`, with nothing selected."""
        self._state, self.rows, self.projected_rows, self._saved_rows = state, None, None, None

    def follow_state(self, state: PipelineState, has_same_rows: bool) -> None:
        """Refer to `state`, an edit of the last one, and clear each mask whose rows differ in it."""
        if self.projected_rows is not None and not (self._state and _has_same_projected_rows(state, self._state)):
            self.projected_rows = None
        self._state, self.rows, self._saved_rows = state, self.rows if has_same_rows else None, None

    def save_rows(self) -> None:
        """Keep `rows` for `restore_rows`, since some commands clear the selection before their edit fails."""
        self._saved_rows = self.rows

    def restore_rows(self) -> None:
        if self.rows is None:
            self.rows = self._saved_rows


def _combine_masks(old_mask: Bools | None, mask: Bools | None, mode: SelectionMode) -> Bools | None:
    """Return the selection after `mask` is applied to `old_mask` in `mode`, or None if it is empty."""
    if mask is not None and mode != "replace":
        old_mask = np.zeros_like(mask) if old_mask is None else old_mask
        mask = {"add": np.logical_or, "subtract": np.greater, "toggle": np.logical_xor}[mode](old_mask, mask)
    return mask if mask is not None and mask.any() else None


def _has_same_projected_rows(state: PipelineState, other: PipelineState) -> bool:
    if not state.projected_rows or not other.projected_rows or state.document.new_rows != other.document.new_rows:
        return False
    return have_same_rows(state.projected_rows.table, other.projected_rows.table)
