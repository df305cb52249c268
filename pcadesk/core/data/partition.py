"""A partition of a table's rows into any number of groups, each of which becomes one row."""

from functools import cached_property

import numpy as np
import pyarrow.compute as pc
from msgspec import Struct

from pcadesk.core.arrays import Bools, Floats, Ints
from pcadesk.core.data import arrow
from pcadesk.core.data.groups import normalize_group_names

_SCREENED_ROW_COUNT = 2000  # most columns that vary within a group do so in their first rows


class Partition(Struct, frozen=True, eq=False, dict=True):
    codes: Ints  # each row's group, numbered from 0 in order of first appearance
    count: int

    @classmethod
    def from_text(cls, text: arrow.StringArray) -> Partition:
        """Group the cells that `get_groups` takes for equal."""
        encoded = text.dictionary_encode()
        keys = normalize_group_names(encoded.dictionary).dictionary_encode()
        codes = arrow.to_numpy(keys.indices).astype(np.intp)[arrow.to_numpy(encoded.indices)]
        return cls(codes, len(keys.dictionary))

    @classmethod
    def from_keys(cls, keys: Ints) -> Partition:
        encoded = arrow.from_numpy(keys).dictionary_encode()
        return cls(arrow.to_numpy(encoded.indices).astype(np.intp), len(encoded.dictionary))

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes, minlength=self.count)

    @cached_property
    def first_rows(self) -> Ints:
        return np.flatnonzero(np.diff(np.maximum.accumulate(self.codes), prepend=-1))

    def count_rows(self, rows: Bools | Ints) -> Ints:
        """Return how many of `rows`, a mask or indices, are in each group."""
        return np.bincount(self.codes[rows], minlength=self.count)

    def compute_within_squares(self, values: Floats) -> float:
        """Return the sum of the squared deviations of `values` (rows, k) from the means of their groups."""
        means = np.column_stack([np.bincount(self.codes, column) / self.sizes for column in values.T])
        return float(((values - means[self.codes]) ** 2).sum())

    def find_constant_rows(self, cells: arrow.StringArray | Floats) -> Ints | None:
        """Return a row with each group's value, or None if `cells` vary within a group. Empty cells are ignored."""
        if len(cells) > _SCREENED_ROW_COUNT:
            codes = self.codes[:_SCREENED_ROW_COUNT]
            if Partition(codes, int(codes.max()) + 1).find_constant_rows(cells[:_SCREENED_ROW_COUNT]) is None:
                return None
        is_number = isinstance(cells, np.ndarray)
        is_filled = ~np.isnan(cells) if is_number else arrow.to_numpy(pc.binary_length(cells)) > 0
        rows = self.first_rows
        if not is_filled[rows].all():
            rows, filled_rows = rows.copy(), np.flatnonzero(is_filled)[::-1]
            rows[self.codes[filled_rows]] = filled_rows  # the last assignment, which is of the first row, remains
        expected_rows = rows[self.codes]
        if is_number:
            return None if (is_filled & (cells != cells[expected_rows])).any() else rows
        differs = is_filled & arrow.to_numpy(pc.not_equal(cells, arrow.take_rows(cells, expected_rows)))
        if differs.any():  # perhaps only in case or padding
            spellings = Partition.from_text(cells).codes
            differs &= spellings != spellings[expected_rows]
        return None if differs.any() else rows
