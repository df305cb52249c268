"""The contiguous segments of a spectrum's axis."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from pcadesk.core.arrays import Bools, Floats
from pcadesk.core.data.table import Column, Role, RoleReason, Table, parse_numeric_name

_MIN_JUMP_RATIO = 2.5  # of a step to the median of its neighbours; rounded names alone give up to 2
_NEIGHBOUR_COUNT = 5


def find_segment_starts(table: Table, variables: Sequence[Column]) -> tuple[int, ...]:
    """Return the indices in `variables` at which the second and later segments start.

    A segment ends where a measured column of `table` was removed, or where numeric names jump or reverse direction.
    """
    measured_columns = (
        column
        for column in table.columns
        if column.role in (Role.VARIABLE, Role.DROPPED) or column.reason is RoleReason.USER_CHOICE
    )
    indices_by_name = {column.name: index for index, column in enumerate(measured_columns)}
    is_break = np.diff([indices_by_name[column.name] for column in variables]) != 1
    is_break |= _find_jumps(np.array([parse_numeric_name(column.name) for column in variables]))
    return tuple((np.flatnonzero(is_break) + 1).tolist())


def _find_jumps(positions: Floats) -> Bools:
    """Return a mask of the steps between `positions` that are far longer than, or opposite to, those on both sides.

    A step to or from NaN is not a jump.
    """
    steps = np.diff(positions)
    if len(steps) < 2:
        return np.zeros(len(steps), bool)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(steps, _NEIGHBOUR_COUNT, "reflect"), _NEIGHBOUR_COUNT)
    medians = np.median(windows, axis=1)
    before, after = medians[: len(steps)], medians[_NEIGHBOUR_COUNT + 1 :]
    is_long = np.abs(steps) > _MIN_JUMP_RATIO * np.maximum(np.abs(before), np.abs(after))
    return is_long | ((steps * before < 0) & (steps * after < 0))


def list_segments(starts: Sequence[int], variable_count: int) -> list[slice]:
    return [slice(start, stop) for start, stop in pairwise((0, *starts, variable_count))]
