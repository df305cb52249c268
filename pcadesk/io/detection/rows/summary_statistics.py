"""Compute the common summary statistics of a group of rows, and test whether another row is one of them."""

import math

import numpy as np

from pcadesk.core.arrays import Floats

_MAX_DECIMAL_COUNT = 6


def compute_quantile(values: Floats, probability: float) -> Floats:
    """Return the linearly interpolated quantile of each column, ignoring NaN. `np.nanquantile` is slower."""
    position = probability * np.maximum(np.isfinite(values).sum(axis=0) - 1, 0)
    indices = np.array([np.floor(position), np.ceil(position)], np.intp)
    low, high = np.take_along_axis(np.sort(values, axis=0), indices, axis=0)
    return low + position % 1 * (high - low)


def compute_summary_statistics(values: Floats) -> Floats:
    """Return an array of statistics × columns for `values`, which is rows × columns.

    The statistics are the count, sum, mean, five-number summary and range. For both the sample and the population SD,
    1, 2 and 3 SD, the variance, 1, 2 and 1.96 standard errors, and the CV as a fraction and a percentage follow.
    """
    n, sums = np.isfinite(values).sum(axis=0), np.nansum(values, axis=0)
    quartiles = [compute_quantile(values, probability) for probability in np.linspace(0, 1, 5)]
    sds = np.sqrt(np.nansum((values - sums / n) ** 2, axis=0) / [n - 1, n])
    factors = (1, 2, 3, sds, 1 / np.sqrt(n), 2 / np.sqrt(n), 1.96 / np.sqrt(n), n / sums, 100 * n / sums)
    return np.vstack(
        [n, sums, sums / n, *quartiles, quartiles[4] - quartiles[0], *(sds * factor for factor in factors)]
    )


def compute_match_error(
    row: Floats, values: Floats, statistics: Floats, significance_level: float, min_match_fraction: float = 0.7
) -> float:
    """Return the distance from `row` to the nearest of `statistics`, in tolerances. A result of at most 1 is a match.

    A cell's tolerance is 0.6 in the last decimal place of `row`, for rounding, plus 0.1% of its value. The result is
    infinite if `row` has fewer than two non-zero numbers, or if no statistic is eligible.

    Parameters:
        row: The candidate summary row, of shape (columns,).
        values: The samples that it may summarise, of shape (rows, columns).
        statistics: Statistics of `values`, of shape (statistics, columns).
        significance_level: A statistic is eligible if the estimated probability that a sample would be as close to it
            as `row` is below this level, or if it lies far outside the range of `values`.
        min_match_fraction: The fraction of the numbers in `row` that must be within the returned distance.
    """
    has_value = np.isfinite(row)
    if np.count_nonzero(row := row[has_value]) < 2:
        return np.inf
    values, statistics = values[:, has_value], statistics[:, has_value]
    errors, required_count = np.abs(statistics - row), math.ceil(min_match_fraction * len(row) - 1e-9)
    decimal_count = next(
        (count for count in range(_MAX_DECIMAL_COUNT) if (row.round(count) == row).all()), _MAX_DECIMAL_COUNT
    )
    rounding_error = 0.6 * 10.0**-decimal_count
    match_errors = np.sort(errors / (rounding_error + 1e-3 * np.abs(row)))[:, required_count - 1]
    # A sample's cell is within ±error of a statistic with a probability of about 4 × error / range. Multiply over the
    # closest cells, and by the number of ways to choose those.
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    cell_probabilities = np.sort(np.fmin(4 * np.maximum(errors, rounding_error) / (high - low), 1))
    probabilities = cell_probabilities[:, :required_count].prod(axis=1) * math.comb(len(row), required_count)
    # No sample resembles a sum or an SD that is further than this from the midrange.
    max_sample_distance = 1.5 * (high - low) + 2 * rounding_error
    is_outlying = (np.abs(statistics - (low + high) / 2) > max_sample_distance).sum(axis=1) >= required_count
    return float(np.fmin.reduce(match_errors[is_outlying | (probabilities < significance_level)], initial=np.inf))
