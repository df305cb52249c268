"""Choose the samples among the numeric columns of a feature table."""

from itertools import pairwise

import numpy as np
from msgspec import Struct

from pcadesk.core.arrays import Floats, Ints
from pcadesk.core.data.table import RoleReason
from pcadesk.core.messages import Diagnostic
from pcadesk.io.detection.omics.measures import is_feature_property
from pcadesk.io.detection.roles.column_likeness import compute_agreement, compute_log_levels
from pcadesk.io.detection.roles.sample_families import (
    Family,
    describe_families,
    find_family,
    group_families,
    list_suitable_families,
)
from pcadesk.io.parsed_table import ParsedColumn, ParsedTable

_MAX_LEVEL_DIFFERENCE = np.log(5)


class SampleColumns(Struct, frozen=True):
    samples: Family
    reasons: dict[str, RoleReason] = {}  # by name, for the other numeric columns
    family: str | None = None
    diagnostics: tuple[Diagnostic, ...] = ()


def choose_sample_columns(
    parsed: ParsedTable, candidates: list[ParsedColumn], rows: Ints, requested_family: str | None
) -> SampleColumns:
    """Take one of several families of `candidates`, or else those that resemble their main block at `rows`."""
    families, values = group_families(candidates, parsed.plan.class_rows), parsed.numbers.take_rows(rows)
    suitable_names = list_suitable_families(families, values)
    name = (
        find_family(families, requested_family) if requested_family and families else next(iter(suitable_names), None)
    )
    family = families[name] if name else {}
    other_columns = {
        column: sample for other in families.values() if other is not family for column, sample in other.items()
    }
    plain_columns = [column for column in candidates if column in family or not is_feature_property(column.name)]
    diagnostics: tuple[Diagnostic, ...] = ()
    if name and not {*other_columns.values(), *(column.name for column in candidates)}.isdisjoint(family.values()):
        samples, diagnostics = family, describe_families(name, len(family), suitable_names)
    else:
        other_columns = {}
        block = list(family) if 2 * len(family) > len(plain_columns) else _find_longest_run(plain_columns)
        columns = _select_similar_columns(plain_columns, block, values) if block else []
        samples, name = (
            (family, name) if columns == list(family) else ({column: column.name for column in columns}, None)
        )
    reasons = {
        column.name: RoleReason.OTHER_FAMILY if column in other_columns else RoleReason.FEATURE_PROPERTY
        for column in candidates
        if column not in samples
    }
    return SampleColumns(samples, reasons, name, diagnostics)


def _find_longest_run(columns: list[ParsedColumn]) -> list[ParsedColumn]:
    """Return the longest sequence of adjacent `columns`. A tie goes to the last."""
    starts = [0, *(np.flatnonzero(np.diff([column.index for column in columns]) > 1) + 1).tolist(), len(columns)]
    return max(reversed([columns[start:stop] for start, stop in pairwise(starts)]), key=len)


def _select_similar_columns(
    columns: list[ParsedColumn], block: list[ParsedColumn], values: Floats
) -> list[ParsedColumn]:
    """Return `block`, with the other `columns` that have its level and agree with it. `values` are rows of the grid.

    A blank is far lower than a sample, so `block` loses only its leading tallies: small integers before large values,
    such as XCMS's number of samples in each class that have the peak.
    """
    block_values, column_values = (values[:, [column.index for column in items]] for items in (block, columns))
    block_levels = compute_log_levels(block_values)
    is_tally = np.isin(block_values, range(len(block) + 1)).all(axis=0) & block_values.any(axis=0)
    start = int(is_tally.argmin()) if np.fmax.reduce(block_levels) > np.log(100 * len(block)) else 0
    block_columns, block_values, block_levels = set(block[start:]), block_values[:, start:], block_levels[start:]

    levels, agreements = compute_log_levels(column_values), compute_agreement(column_values, block_values)
    is_in_block = np.array([column in block_columns for column in columns])
    is_similar = (
        (levels >= np.fmin.reduce(block_levels) - _MAX_LEVEL_DIFFERENCE)
        & (levels <= np.fmax.reduce(block_levels) + _MAX_LEVEL_DIFFERENCE)
        & (agreements >= 0.5 * np.median(agreements[is_in_block]))
    )
    return [columns[index] for index in np.flatnonzero(is_in_block | is_similar).tolist()]
