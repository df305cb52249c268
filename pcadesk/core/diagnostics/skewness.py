"""Which variables a logarithm would make more symmetric, and which are logarithms already."""

import re

import numpy as np

from pcadesk.core.arrays import Floats, sample_indices
from pcadesk.core.caching import cache_by_owner
from pcadesk.core.data.table import Column, Table
from pcadesk.core.preprocessing.local_rows import LocalRows

MAX_VARIABLE_COUNT = 200  # beyond it, the variables are features of one kind, which share a transform
_MAX_ROW_COUNT = 1000
_MIN_VALUE_COUNT, _MIN_DISTINCT_COUNT = 12, 8
_MIN_TAIL_RATIO = 1.4  # of the 90th percentile's distance from the median to the 10th's
_MAX_ACIDITY = 14

# `[^\W\d_]` is a letter.
_ACIDITY_NAME = re.compile(r"(?<![^\W\d_])(?i:ph)(?![^\W\d_])|(?<![A-Z])pH(?![a-z]{2})")
_LOGARITHM_NAME = re.compile(
    r"(?<![^\W\d_])(?:(?i:log|ln)(?![^\W\d_])|(?:[Ll]og|[Ll]n)[A-Z]|(?:pK[abs]?|p[EI]C50|dB[Am]?|dex)(?![^\W\d_]))"
)
# Quantities whose zero is a convention, so that ratios of their values mean nothing.
_INTERVAL_SCALE_NAME = re.compile(
    r"(?i)temp(?:[eé]r|(?![a-z]))|°|℃|‰|δ|\bdeg|^t(?:$|[ _.(])|^d\d+[a-z]|"
    r"(?<![a-z])(?:year|date|lat|latitude|lon|longitude|eh|orp)(?![a-z])"
)
_PROPORTION_NAME = re.compile(r"(?i)%|perc|pct|prop|frac|share")


def is_logarithmic(table: Table, column: Column) -> bool:
    """Whether the name of `column` says that it is a logarithm. The values tell pH from a plant's height, `PH`."""
    if _ACIDITY_NAME.search(column.name):
        return bool(np.nanmedian(table.get_values(column)) <= _MAX_ACIDITY)
    return bool(_LOGARITHM_NAME.search(column.name))


@cache_by_owner
def list_skewed_variables(table: Table) -> dict[str, str]:
    """Return, by name, the logarithm that suits each strongly right-skewed variable without negative values.

    A logarithm is `log10`, or `log10:C` if the variable has zeros.
    """
    if not 0 < len(table.variables) <= MAX_VARIABLE_COUNT:
        return {}
    sample = table.select_matrix(table.variables).take_rows(sample_indices(np.arange(table.row_count), _MAX_ROW_COUNT))
    logarithms, minima = {}, None
    for index, column in enumerate(table.variables):
        values = np.sort(sample[~np.isnan(sample[:, index]), index])
        if _has_long_right_tail(values) and _is_ratio_scale(column.name, values) and not is_logarithmic(table, column):
            if minima is None:  # may take a pass over the table, which one without skewed variables is spared
                minima = (
                    LocalRows.from_table(table, table.variables, (), "").compute_moments(with_scatter=False).minimum
                )
            offset = 0 if minima[index] > 0 else _choose_offset(values)
            if minima[index] >= 0 and _is_improved_by_logarithm(values + offset):
                logarithms[column.name] = f"log10:{offset:g}" if offset else "log10"
    return logarithms


def _has_long_right_tail(values: Floats) -> bool:
    """Whether the sorted `values` are skewed both in their bulk and without the largest, which may be an outlier."""
    if len(values) < _MIN_VALUE_COUNT or values[0] < 0 or np.count_nonzero(np.diff(values)) + 1 < _MIN_DISTINCT_COUNT:
        return False
    low, median, high = (values[round(fraction * (len(values) - 1))] for fraction in (0.1, 0.5, 0.9))
    return bool(
        median > low
        and high - median > _MIN_TAIL_RATIO * (median - low)
        and high > 2.5 * low  # over a narrower range, a logarithm is nearly linear
        and compute_skewness(values[:-1]) > max(1.2, 5 / len(values) ** 0.5)  # twice its standard error
    )


def _is_ratio_scale(name: str, values: Floats) -> bool:
    """Whether the sorted `values` have a true zero, and do not approach the upper bound of a proportion."""
    maximum = values[-1]
    is_bounded = any(
        0.8 * bound < maximum <= bound and (values[-2] == bound or _PROPORTION_NAME.search(name)) for bound in (1, 100)
    )
    return not (is_bounded or _INTERVAL_SCALE_NAME.search(name))


def _choose_offset(values: Floats) -> float:
    """Return 1 for counts, and otherwise half the smallest positive value, to one significant digit."""
    return float(f"{values[values > 0][0] / 2:.1g}") if (values % 1).any() else 1


def _is_improved_by_logarithm(values: Floats) -> bool:
    return bool(abs(compute_skewness(np.log(values))) < compute_skewness(values) / 2)


@np.errstate(all="ignore")
def compute_skewness(values: Floats) -> Floats:
    """Return the third standardised moment along axis 0 of `values`, without NaN. It is 0 where it is undefined."""
    scaled, counts = values / np.fmax.reduce(np.abs(values), initial=0), np.isfinite(values).sum(axis=0)
    centred = scaled - np.nansum(scaled, axis=0) / counts
    return np.nan_to_num(np.nansum(centred**3, axis=0) * counts**0.5 / np.nansum(centred**2, axis=0) ** 1.5)
