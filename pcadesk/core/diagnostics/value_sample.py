"""Statistics of a sample of a table's rows, from which the kind of data is inferred."""

from functools import cached_property

import numpy as np

from pcadesk.core.arrays import Floats, sample_indices
from pcadesk.core.caching import cache_by_owner
from pcadesk.core.data.table import Table

_MAX_CELL_COUNT = 60_000
_MIN_ROW_COUNT, _MAX_ROW_COUNT = 6, 300
_MAX_COLUMN_COUNT = 2000  # for the statistics of cells and of columns


class ValueSample:
    """Holds no reference to its table, so that it can be cached by it."""

    def __init__(self, table: Table) -> None:
        self.feature_kind = table.feature_kind
        self.names = [column.name for column in table.variables]
        self.variable_count = len(self.names)
        row_count = int(np.clip(_MAX_CELL_COUNT // self.variable_count, _MIN_ROW_COUNT, _MAX_ROW_COUNT))
        indices = np.unique(np.linspace(0, table.row_count - 1, min(row_count, table.row_count)).astype(np.intp))
        rows = table.select_matrix(table.variables).take_rows(indices)
        self.rows: Floats = rows[~np.isnan(rows).all(axis=1)]  # every variable, with NaN for missing values

    @cached_property
    def columns(self) -> Floats:
        """A sample of the columns of `rows` that have a nonzero value."""
        columns = self.rows[:, sample_indices(np.arange(self.variable_count), _MAX_COLUMN_COUNT)]
        return columns[:, (np.abs(columns) > 0).any(axis=0)]

    @cached_property
    def positive_values(self) -> Floats:
        """In ascending order."""
        return np.sort(self.columns[self.columns > 0])

    @cached_property
    def negative_fraction(self) -> float:
        """Of the nonzero values."""
        count = int(np.count_nonzero(self.columns < 0))
        return count / max(count + len(self.positive_values), 1)

    @cached_property
    def integer_fraction(self) -> float:
        """Of the positive values."""
        return float((self.positive_values % 1 == 0).mean())

    @property
    def has_whole_numbers(self) -> bool:
        return self.integer_fraction >= 0.9

    @cached_property
    def level_ratio(self) -> float:
        """The 90th percentile of the columns' mean magnitudes over their 10th percentile."""
        low, high = np.percentile(np.nanmean(np.abs(self.columns), axis=0), [10, 90])
        return float(high / low)

    @cached_property
    def row_sums(self) -> Floats:
        return np.nansum(self.rows, axis=1)

    def get_quantile(self, fraction: float) -> float:
        """Return the quantile `fraction` of the positive values, of which there must be one."""
        return float(self.positive_values[int(fraction * (len(self.positive_values) - 1))])


@cache_by_owner
def sample_values(table: Table) -> ValueSample:
    """Return the sample of `table`, which must have a variable."""
    return ValueSample(table)
