"""Adds the indicators of a table's categorical variables to its transformed numeric variables."""

from copy import replace

import numpy as np
from msgspec import structs

from pcadesk.core.arrays import Floats, Ints
from pcadesk.core.data.categories import group_indicators
from pcadesk.core.data.storage import get_memory_order
from pcadesk.core.data.table import Column
from pcadesk.core.formatting import format_names, select_plural
from pcadesk.core.messages import Diagnostic
from pcadesk.core.preprocessing.local_rows import LocalRows


def append_indicator_rows(
    rows: LocalRows, variables: list[Column], drops_incomplete: bool
) -> tuple[LocalRows, list[Column], list[Diagnostic]]:
    """Return `rows`, which hold `variables`, followed by the indicators of the levels that fitted rows have.

    Also return those indicators, and diagnostics. A variable with one such level is omitted. Any other level is a
    missing value, as it is in new rows. With `drops_incomplete`, a row that has a missing value is not a fitted one.
    """
    table, all_indicators = rows.table, rows.table.indicators
    counts = _count_fitted_levels(rows, variables, drops_incomplete)
    runs = [
        kept
        for positions in group_indicators(all_indicators).values()
        if len(kept := [position for position in positions if counts[position]]) > 1
    ]
    indicators = [all_indicators[position] for run in runs for position in run]
    names = group_indicators(indicators).keys()
    unfitted = [
        column
        for column, count in zip(all_indicators, counts, strict=True)
        if not count and column.level and column.level.variable in names
    ]
    run_lengths = [len(run) for run in runs]
    codes = np.repeat(np.arange(len(variables) + len(runs)), [1] * len(variables) + run_lengths)
    data = table.select_matrix([*variables, *indicators])
    if rows.raw_columns is not None and not unfitted:
        return replace(rows, data=data, raw_columns=[*variables, *indicators], variable_codes=codes), indicators, []

    def combine_block(raw_block: Floats, row_slice: slice) -> Floats:
        block, count = raw_block.copy(get_memory_order(raw_block.shape[1])), len(variables)
        block[:, :count] = rows.data.take_rows(np.arange(row_slice.start, row_slice.stop))
        if unfitted:
            level_sums = np.add.reduceat(block[:, count:], np.cumsum([0, *run_lengths[:-1]]), axis=1)
            block[:, count:][np.repeat(level_sums == 0, run_lengths, axis=1)] = np.nan
        # An excluded row that a transform cannot take has no scores.
        block[(np.isnan(block[:, :count]) & ~np.isnan(raw_block[:, :count])).any(axis=1)] = np.nan
        return block

    data = data.transform_blocks(combine_block, "Coding the categories")
    combined = replace(rows, data=data, raw_columns=None, variable_codes=codes)
    if not unfitted:
        return combined, indicators, []
    block_counts = data.map_blocks(lambda block, _: np.isnan(block).sum(axis=0), "Counting the missing values")
    missing_counts = np.asarray(sum(block_counts))[len(variables) :].tolist()
    indicators = [
        structs.replace(column, missing_count=count) for column, count in zip(indicators, missing_counts, strict=True)
    ]
    text = (
        f"No sample in the fit has {format_names([column.name for column in unfitted])}, so "
        f"{select_plural(len(unfitted), 'that level counts', 'those levels count')} as a missing value."
    )
    return combined, indicators, [Diagnostic("unfitted-level", text)]


def _count_fitted_levels(rows: LocalRows, variables: list[Column], drops_incomplete: bool) -> Ints:
    """Return the number of fitted rows in the level of each of the table's indicators."""
    table, mask = rows.table, rows.fitted_mask
    incomplete_columns = [column for column in (*variables, *table.indicators) if column.missing_count]
    if drops_incomplete and incomplete_columns:
        block_masks = table.select_matrix(incomplete_columns).map_blocks(
            lambda block, _: ~np.isnan(block).any(axis=1), "Finding the missing values"
        )
        complete_mask = mask & np.concatenate(list(block_masks))
        mask = complete_mask if complete_mask.sum() > 1 else mask  # too few complete rows are refused later
    block_counts = table.select_matrix(table.indicators).map_blocks(
        lambda block, row_slice: ((block == 1) & mask[row_slice, None]).sum(axis=0), "Counting the levels"
    )
    return np.asarray(sum(block_counts))
