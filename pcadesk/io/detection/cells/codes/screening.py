"""Find the candidate codes of a table from a sample of its cells, and from the bounds of its columns."""

from collections.abc import Sequence

import numpy as np

from pcadesk.core.arrays import Bools, Floats, Ints
from pcadesk.core.evidence import Verdict
from pcadesk.io.detection.cells.codes.isolated_values import (
    MAX_SCALE_LEVEL,
    ColumnProfile,
    IsolatedValue,
    mask_conventional_codes,
    mask_nines,
    profile_column,
)
from pcadesk.io.detection.cells.codes.log_intensities import weigh_zero
from pcadesk.io.detection.cells.codes.weights import weigh_codes
from pcadesk.io.detection.cells.rule import CellEvidence
from pcadesk.io.parsed_block import ParsedBlock, count_rows, sample_measurements
from pcadesk.io.parsing.codings.answer_scale import AnswerScale
from pcadesk.io.parsing.codings.missing_codes import mask_code

_MAX_ROW_COUNT = 1000
_MAX_COLUMN_COUNT = 40  # of evenly spaced columns, and again of those whose bounds are suspect
_HEAD_ROW_COUNT = 15


def find_candidate_codes(evidence: CellEvidence, known_codes: Sequence[float]) -> dict[float, Verdict]:
    """Return the verdict on each value, other than `known_codes`, that behaves like a code."""
    blocks = evidence.blocks
    block_bounds = np.array([block.compute_bounds(evidence.is_numeric) for block in blocks])
    bounds = np.array([np.fmin.reduce(block_bounds[:, 0]), np.fmax.reduce(block_bounds[:, 1])])
    if not len(indices := _choose_columns(blocks[0], bounds, evidence.is_numeric & ~np.isnan(bounds[0]))):
        return {}
    sample, bounds = _hide_codes(sample_measurements(blocks, indices, _MAX_ROW_COUNT), known_codes), bounds[:, indices]
    if not _has_suspect_bound(sample, bounds):
        return {}
    scales = {coding.column: coding for coding in evidence.codings if isinstance(coding, AnswerScale)}
    profiles = []
    for position, index in enumerate(indices.tolist()):
        profile = _profile_sampled_column(blocks, index, sample[:, position], bounds[:, position], known_codes)
        scale = scales.get(evidence.names[index])
        profiles.append(profile.accept_values(list(scale.points.values())) if scale else profile)
    verdicts = weigh_codes(profiles, evidence.is_new_rows)
    codes = [value for value, verdict in verdicts.items() if verdict is Verdict.ACT]
    if 0 not in known_codes and not evidence.is_new_rows:
        has_zero = (bounds[0] == 0) | (sample == 0).any(axis=0)
        zero_verdict = weigh_zero(_hide_codes(sample, codes), has_zero)
        verdicts[0.0] = max(zero_verdict, verdicts.get(0.0, Verdict.IGNORE))
    return verdicts


def _choose_columns(block: ParsedBlock, bounds: Floats, column_mask: Bools) -> Ints:
    """Return evenly spaced columns, and those whose bound is a likely code that is far from the first rows."""
    indices = np.flatnonzero(column_mask)
    if len(indices) <= 2 * _MAX_COLUMN_COUNT:
        return indices
    has_negative_integer = (bounds[0] < 0) & (bounds[0] == np.rint(bounds[0]))
    suspects = np.flatnonzero(column_mask & (has_negative_integer | mask_nines(bounds).any(axis=0)))
    head, (low, high) = block.numbers[:_HEAD_ROW_COUNT, suspects], bounds[:, suspects]
    with np.errstate(divide="ignore"):  # how far the first rows reach towards each bound, as a fraction of it
        low_ratios = np.fmin.reduce(np.where(head == low, np.nan, head), initial=0) / low
        high_ratios = np.fmax.reduce(np.where(head == high, np.nan, head), initial=0) / high
    ratios = np.fmin(np.where(low < 0, low_ratios / 5, np.inf), np.where(mask_nines(high), high_ratios, np.inf))
    ranking = np.argsort(ratios, kind="stable")[:_MAX_COLUMN_COUNT]
    suspects = suspects[ranking[ratios[ranking] < 0.11]]
    return np.union1d(indices[np.linspace(0, len(indices) - 1, _MAX_COLUMN_COUNT).astype(np.intp)], suspects)


def _hide_codes(values: Floats, codes: Sequence[float]) -> Floats:
    for code in codes:
        values = np.where(mask_code(values, code), np.nan, values)
    return values


def _has_suspect_bound(sample: Floats, bounds: Floats) -> bool:
    """Whether a bound is an integer, a conventional code, or repeated in `sample` or in another column."""
    is_repeated = (sample == bounds[:, None]).sum(axis=1) > 1
    is_round = (bounds == np.rint(bounds)) | mask_conventional_codes(bounds)
    return bool((is_repeated | is_round).any()) or len(np.unique(bounds)) < bounds.size


def _profile_sampled_column(
    blocks: list[ParsedBlock], index: int, sample: Floats, bounds: Floats, known_codes: Sequence[float]
) -> ColumnProfile:
    """Profile `sample`. If it is part of the column at `index` and may show a code, add the tails of all the rows."""
    if count_rows(blocks) <= _MAX_ROW_COUNT:
        return profile_column(sample)
    profile = profile_column(np.concatenate([sample, np.setdiff1d(bounds, sample)]))
    if not any(map(_is_suspect, profile.isolated_values)):
        return profile
    low, high = profile.ordinary_values[[0, -1]] if len(profile.ordinary_values) else (np.inf, -np.inf)
    columns = (block.get_measurements(np.array([index]))[:, 0] for block in blocks)
    tails = [column[(column < low) | (column > high)] for column in columns]
    values = np.concatenate([sample[(sample >= low) & (sample <= high)], *tails])
    return profile_column(_hide_codes(values, known_codes))


def _is_suspect(item: IsolatedValue) -> bool:
    """Whether the value of a sample's `item` is worth counting in all the rows."""
    is_round = item.value % 100 == 0 or item.value + 1 in (2**15, 2**16, 2**31, 2**32)
    is_suspect_integer = item.value % 1 == 0 and (item.value < MAX_SCALE_LEVEL or is_round)
    return item.cell_count > 1 or is_suspect_integer or bool(mask_conventional_codes(np.array(item.value)))
