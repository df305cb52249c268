"""The change that notes and errors offer to exclude rows from the fit."""

import numpy as np

from pcadesk.core.arrays import Bools, Ints
from pcadesk.core.data import rowsets
from pcadesk.core.data.table import Table
from pcadesk.core.edits import Change, assign
from pcadesk.core.settings import PreprocessingSettings


def build_exclusion_change(table: Table, settings: PreprocessingSettings, rows: Bools | Ints) -> Change:
    """Return the change that adds `rows` of `table`, a mask or indices, to those that `settings` exclude."""
    mask = np.zeros(table.row_count, bool)
    mask[rows] = True
    row_ids = rowsets.add_rows(settings.exclude_rows, table.format_row_ids(mask))
    return assign(PreprocessingSettings, exclude_rows=row_ids)
