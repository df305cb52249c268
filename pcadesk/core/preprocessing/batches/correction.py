"""The fitted batch effects, and their removal from fitted and new rows."""

from collections.abc import Iterator
from copy import replace

import numpy as np
from msgspec import Struct

from pcadesk.core.arrays import Bools, Floats, Ints
from pcadesk.core.data.column_names import find_named_column
from pcadesk.core.data.table import Table
from pcadesk.core.formatting import format_count, format_names, quote_text, select_plural
from pcadesk.core.messages import Diagnostic, truncate_rows
from pcadesk.core.preprocessing.batches.design import encode_groups, encode_new_groups, list_group_names


class BatchCorrection(Struct, frozen=True, eq=False):
    """What each batch adds to each variable. A row whose batch code is -1 is left as it is."""

    column: str  # the annotation that names each row's batch
    names: list[str]  # of the batches
    effects: Floats  # (batches, p); each column sums to zero, and is zero for an indicator
    bounds: Floats | None = None  # (2, p), of an estimate once its effect is added back; a model does not save them

    def select_columns(self, columns: Ints) -> BatchCorrection:
        bounds = None if self.bounds is None else self.bounds[:, columns]
        return replace(self, effects=self.effects[:, columns], bounds=bounds)

    def encode_rows(self, table: Table, rows: Ints) -> Ints:
        """Return the batch code of each of `rows` of the fitted `table`."""
        return encode_groups(table, table.columns_by_name[self.column], self.names, rows)

    def encode_new_rows(self, table: Table) -> tuple[Ints, list[Diagnostic]]:
        """Return the batch code of each row of another `table`, and warnings on the rows that have none."""
        if not (column := find_named_column(table, self.column)):
            text = (
                "The new samples are not corrected for batch effects, since neither their table nor a sample sheet "
                f"gives their {quote_text(self.column)}. The model has the batches {format_names(self.names)}."
            )
            return np.full(table.row_count, -1), [Diagnostic("unknown-batch", text, is_warning=True)]
        codes = encode_new_groups(table, column, self.names)
        return codes, list(describe_uncorrected_rows(table, column.name, np.flatnonzero(codes < 0)))

    def get_row_effects(self, codes: Ints, like: Floats) -> Floats:
        """Return a new array of the effects (rows, p) for the batch `codes`, in the memory order of `like`."""
        if like.strides[1] == like.itemsize:
            effects = self.effects.take(codes, axis=0)
        else:
            effects = self.effects.T.take(codes, axis=1).T
        effects[codes < 0] = 0
        return effects

    def subtract_effects(self, block: Floats, codes: Ints) -> Floats:
        effects = self.get_row_effects(codes, block)
        return np.subtract(block, effects, out=effects)

    def transform_block(self, block: Floats, table: Table, row_slice: slice, _: Bools) -> Floats:
        """The BlockTransform for the fitted table."""
        return self.subtract_effects(block, self.encode_rows(table, np.arange(row_slice.start, row_slice.stop)))


def describe_uncorrected_rows(table: Table, column_name: str, rows: Ints) -> Iterator[Diagnostic]:
    """Warn of `rows`, which have no batch code: of those whose batch is unknown, and of those that have none."""
    if not len(rows):
        return
    column = table.columns_by_name[column_name]
    names = list(list_group_names(table, column, rows).values())
    has_name = encode_groups(table, column, names, rows) >= 0
    unknown_batches = f"the {select_plural(len(names), 'batch', 'batches')} {format_names(names)}"
    for subset, reason in (
        (rows[has_name], f"the fit has no estimate for {unknown_batches} of {quote_text(column_name)}"),
        (rows[~has_name], f"{quote_text(column_name)} has no value"),
    ):
        if count := len(subset):
            text = (
                f"{format_count(count, 'sample')} {select_plural(count)} not corrected for batch effects, since "
                f"{reason}: {table.format_row_list(subset)}."
            )
            yield Diagnostic("unknown-batch", text, None, (column_name,), truncate_rows(subset), is_warning=True)
