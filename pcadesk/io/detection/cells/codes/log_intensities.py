"""Weigh the evidence that zero marks the missing values among logarithms of intensities."""

from collections.abc import Iterator

import numpy as np

from pcadesk.core.arrays import Bools, Floats
from pcadesk.core.evidence import DECISIVE, STRONG, WEAK, Observation, Verdict, weigh_evidence
from pcadesk.io.detection.cells.codes.isolated_values import MAX_LOG_INTENSITY

_MIN_LOG_INTENSITY = 2
_MIN_COLUMN_COUNT = 3


def mask_log_ranges(low: Floats, high: Floats) -> Bools:
    """Return whether each range of nonzero values, from `low` to `high`, can be one of log intensities."""
    return (low >= _MIN_LOG_INTENSITY) & (high <= MAX_LOG_INTENSITY)


def weigh_zero(sample: Floats, has_zero: Bools) -> Verdict:
    """Return the verdict on zero. `sample` has rows of the numeric columns, of which those in `has_zero` have one."""
    values = np.where(sample == 0, np.nan, sample)
    is_fractional = (np.abs(values - np.rint(values)) > 0).any(axis=0)
    is_log = is_fractional & mask_log_ranges(np.fmin.reduce(values), np.fmax.reduce(values))
    if is_log.sum() < max(_MIN_COLUMN_COUNT, 0.7 * is_fractional.sum()) or not (is_log & has_zero).any():
        return Verdict.IGNORE
    return weigh_evidence(_observe_zeros(sample[:, is_log], values[:, is_log], int((is_log & has_zero).sum())))


def _observe_zeros(sample: Floats, values: Floats, zero_column_count: int) -> Iterator[Observation]:
    """`values` is `sample` with NaN for zero."""
    is_zero, minima = sample == 0, np.fmin.reduce(values)
    mean, deviation = np.nanmean(values), np.nanstd(values)
    if mean < 3.5 * deviation or np.median(minima) < 2 * deviation:
        return
    yield Observation(STRONG, "zero is far below values that look like logarithms")
    if mean >= 5 * deviation and zero_column_count >= _MIN_COLUMN_COUNT:
        yield Observation(WEAK, "several columns of one level share it")
    if is_zero.any() and (is_zero.any(axis=1) == is_zero.all(axis=1)).all():
        yield Observation(-WEAK, "it fills whole rows, as when a machine is off")
    if (zero_fraction := is_zero.mean()) > 0.5:
        yield Observation(-WEAK if zero_fraction < 0.7 else -DECISIVE, "most cells are zero, as in sparse counts")
    if np.median((values == minima).sum(axis=0)) >= 3:
        yield Observation(-DECISIVE, "the smallest values repeat, as the logarithms of counts and doses do")
    if np.std(totals := np.nansum(sample, axis=1)) < 0.002 * totals.mean():
        yield Observation(-DECISIVE, "the rows have one total, as the parts of a mixture do")
