"""Builds the edits that pin, move and format labels."""

from collections.abc import Callable, Sequence
from typing import cast

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from pcadesk.core.arrays import Bools
from pcadesk.core.data.table import Table
from pcadesk.core.edits import Change, Edit, assign
from pcadesk.core.formatting import format_count
from pcadesk.core.messages import InputError
from pcadesk.plots.drawing.pins import LabelKey, LabelSettings, Offset, Pin
from pcadesk.plots.pinning import find_pinned_rows, list_row_key_names

MAX_PINNED_ROW_COUNT = 100  # by one edit
UNPIN_ALL = Edit("Unpin all labels", assign(LabelSettings, pins=()))


class _PinChange(Change, frozen=True, kw_only=True):
    """Updates the pins that the document has when it is applied, since a plot may show an earlier document."""

    keys: Sequence[LabelKey]
    update_pin: Callable[[Pin], Pin | None]  # takes a new Pin if the label has none; None unpins it

    def apply[S: Struct](self, section: S) -> S:
        pins = {pin.key: pin for pin in cast(LabelSettings, section).pins}
        updated = pins | {key: self.update_pin(pins.get(key) or Pin(key)) for key in self.keys}
        return replace(section, pins=tuple(pin for pin in updated.values() if pin))


def _build_edit(text: str, keys: Sequence[LabelKey], update_pin: Callable[[Pin], Pin | None]) -> Edit:
    return Edit(text, _PinChange(LabelSettings, {}, keys=keys, update_pin=update_pin))


def build_pin_edit(keys: Sequence[LabelKey], is_pinned: bool = True) -> Edit:
    subject = "the label" if len(keys) == 1 else format_count(len(keys), "label")
    return _build_edit(f"{'Pin' if is_pinned else 'Unpin'} {subject}", keys, lambda pin: pin if is_pinned else None)


def build_move_edit(key: LabelKey, view_names: Sequence[str], offset: Offset | None) -> Edit:
    """Pin the label at `offset` in the views `view_names`. None restores its automatic position there."""

    def update_pin(pin: Pin) -> Pin:
        offsets = pin.offsets | dict.fromkeys(view_names, offset)
        return replace(pin, offsets={name: item for name, item in offsets.items() if item})

    return _build_edit("Move the label" if offset else "Reset the label's position", [key], update_pin)


def build_format_edit(key: LabelKey, text: str, is_italic: bool | None) -> Edit:
    return _build_edit("Edit the label", [key], lambda pin: replace(pin, text=text, is_italic=is_italic))


def build_selection_pin_edit(table: Table, settings: LabelSettings, selection: Bools, is_pinned: bool) -> Edit:
    """Pin or unpin the labels of the rows in `selection`. Raises InputError if it would pin too many."""
    pinned_rows = find_pinned_rows(table, settings)
    if not is_pinned:
        return build_pin_edit([LabelKey("row", name) for row, name in pinned_rows.items() if selection[row]], False)
    rows = np.flatnonzero(selection)
    if len(rows) > MAX_PINNED_ROW_COUNT:
        raise InputError(
            f"{len(rows):,} samples are selected. Select at most {MAX_PINNED_ROW_COUNT} to pin their labels."
        )
    return build_pin_edit([LabelKey("row", name) for name in list_row_key_names(table, rows, pinned_rows)])
