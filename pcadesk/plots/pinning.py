"""Finds the rows and variables whose labels are pinned, and applies the pins to a plot."""

from copy import replace

import numpy as np

from pcadesk.core.arrays import Ints
from pcadesk.core.data.table import Table
from pcadesk.core.edits import Edit
from pcadesk.plots.drawing.pins import LabelSettings
from pcadesk.plots.drawing.spec import Labels, PlotSpec
from pcadesk.plots.scene import Scene


def apply_label_settings(spec: PlotSpec, scene: Scene, view_name: str) -> PlotSpec:
    """Give the `Labels` of `spec`, and of its rotated views, the user's pins. Offsets are stored by `view_name`."""
    marks = [
        replace(mark, settings=scene.display.labels, view_name=f"{view_name}:{mark.panel_index}")
        if isinstance(mark, Labels)
        else mark
        for mark in spec.marks
    ]

    def rotate_view(azimuth_delta: float, elevation_delta: float) -> tuple[PlotSpec, Edit]:
        assert spec.rotate_view
        rotated_spec, edit = spec.rotate_view(azimuth_delta, elevation_delta)
        return apply_label_settings(rotated_spec, scene, view_name), edit

    return replace(spec, marks=marks, rotate_view=rotate_view if spec.rotate_view else None)


def find_pinned_rows(table: Table, settings: LabelSettings) -> dict[int, str]:
    """Return the name in the key of each pinned row, by row index. An aggregated row has the pins of its members."""
    if not (names := settings.get_pins("row")):
        return {}
    row_ids = table.members.row_ids if table.members else table.get_row_ids()
    matches = np.flatnonzero(np.isin(row_ids, [int(name) - 1 for name in names]))
    rows = table.members.indices[matches] if table.members else matches
    return {row: str(row_id + 1) for row, row_id in zip(rows.tolist(), row_ids[matches].tolist(), strict=True)}


def list_row_key_names(table: Table, rows: Ints, pinned_rows: dict[int, str]) -> list[str]:
    """Return the name in the LabelKey of each of `rows`. `pinned_rows` is the result of `find_pinned_rows`."""
    row_ids = rows if table.row_ids is None else table.row_ids[rows]
    return [pinned_rows.get(row, str(row_id + 1)) for row, row_id in zip(rows.tolist(), row_ids.tolist(), strict=True)]


def list_new_row_key_names(table: Table, rows: Ints) -> list[str]:
    """Projected rows have no IDs, so their keys hold the index and the name, which another file will not match."""
    return [f"{row}:{name}" for row, name in zip(rows.tolist(), table.get_row_names(rows), strict=True)]


def find_pinned_new_rows(table: Table, settings: LabelSettings) -> Ints:
    pins = settings.get_pins("new-row")
    indices = [int(text) for name in pins if (text := name.partition(":")[0]).isdecimal()]
    rows = np.array([index for index in indices if index < table.row_count], np.intp)
    return rows[[name in pins for name in list_new_row_key_names(table, rows)]]


def add_pinned_variables(scene: Scene, indices: Ints, are_levels: bool = False) -> Ints:
    """Return the variable `indices`, followed by those of the other pinned numeric variables, or pinned levels."""
    if not (pins := scene.display.labels.get_pins("variable")):
        return indices
    variables, numeric_count = scene.analysis.preprocessed.variables, scene.analysis.preprocessed.numeric_count
    candidates = range(numeric_count, len(variables)) if are_levels else range(numeric_count)
    pinned = np.array([index for index in candidates if variables[index].name in pins], np.intp)
    return np.concatenate([indices, np.setdiff1d(pinned, indices)])
