"""A wide Arrow table with its numeric columns in one matrix, since Arrow has a fixed cost for each column."""

from collections.abc import Iterable
from itertools import batched, compress

import numpy as np
import pyarrow as pa
from msgspec import Struct

from pcadesk.core.arrays import Bools, Floats
from pcadesk.core.data import arrow

MIN_PACKED_COLUMN_COUNT = 2000
INTEGER_TYPE_IDS = [pa.type_for_alias(f"{sign}int{width}").id for sign in ("", "u") for width in (8, 16, 32, 64)]
NUMBER_TYPE_IDS = [pa.float64().id, pa.float32().id, *INTEGER_TYPE_IDS]
MIN_INEXACT_INTEGER = 2**53  # from here on a float can lose digits
_COLUMNS_PER_GROUP = 500  # which are converted and freed while they are in the processor's cache


class PackedTable(Struct, frozen=True):
    numbers: Floats  # (rows, all columns); undefined at `other_indices`
    other_indices: list[int]  # ascending; the columns that float64 does not hold exactly
    others: pa.Table

    @classmethod
    def from_columns(cls, columns: Iterable[pa.ChunkedArray]) -> PackedTable:
        """Raises ArrowInvalid if the lengths of `columns` differ, or a column is malformed."""
        matrices, others, lengths = list[Floats](), dict[int, pa.ChunkedArray](), set[int]()
        for group in batched(enumerate(columns), _COLUMNS_PER_GROUP, strict=False):
            lengths.update(len(column) for _, column in group)
            if len(lengths) > 1:
                raise pa.ArrowInvalid(f"columns have the lengths {lengths}, expected one length")
            matrix, is_packed = _pack_numbers([column for _, column in group])
            matrices.append(matrix)
            others.update(compress(group, ~is_packed))
        other_table = pa.table(list(others.values()), names=[""] * len(others))
        other_table.validate(full=True)
        return cls(np.vstack(matrices).T, list(others), other_table)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: slice) -> PackedTable:
        return PackedTable(self.numbers[rows], self.other_indices, self.others[rows])


def _pack_numbers(columns: list[pa.ChunkedArray]) -> tuple[Floats, Bools]:
    """Return a matrix with a row for each of `columns`, and the mask of the columns that it holds exactly."""
    type_ids, length = np.array([column.type.id for column in columns]), len(columns[0])
    matrix, is_packed = np.empty((len(columns), length)), np.zeros(len(columns), bool)
    for type_id in set(type_ids.tolist()).intersection(NUMBER_TYPE_IDS):
        mask = type_ids == type_id
        chunks = [chunk for column in compress(columns, mask) for chunk in column.chunks]
        cells = pa.concat_arrays(chunks or [pa.nulls(0)]).cast(pa.float64(), safe=False)
        matrix[mask] = values = arrow.to_numpy(cells, np.nan).reshape(mask.sum(), length)
        is_packed[mask] = type_id not in INTEGER_TYPE_IDS or ~(np.abs(values) >= MIN_INEXACT_INTEGER).any(axis=1)
    return matrix, is_packed
