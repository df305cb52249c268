"""The evident bounds of each variable, within which its missing values are estimated."""

import re

import numpy as np

from pcadesk.core.arrays import Floats
from pcadesk.core.linalg.moments import Moments
from pcadesk.core.preprocessing.chain import StepChain

NO_BOUND = 1e299  # a saved model holds only numbers below 1e300
_MAX_SCALE_RANGE = 10  # of an answer scale
_PERCENTAGE_PATTERN = re.compile(r"%|percent|(?<![a-z])pct(?![a-z])", re.IGNORECASE)


def find_bounds(moments: Moments, names: list[str], chain: StepChain | None) -> Floats:
    """Return the lower and upper bounds (2, p) of the transformed variables, whose moments are `moments`.

    `names` are the numeric variables. The indicators after them are unbounded, so that they still sum to 1.
    """
    bounds = np.tile([[-NO_BOUND], [NO_BOUND]], len(moments.count))
    extremes, numeric_bounds = np.array([moments.minimum, moments.maximum])[:, : len(names)], bounds[:, : len(names)]
    if not chain or not chain.texts:
        numeric_bounds[:] = _find_raw_bounds(extremes, names)
    elif chain.is_invertible:
        with np.errstate(all="ignore"):  # such as the logarithm of a bound of 0, which is no bound
            raw_bounds = _find_raw_bounds(chain.inverse_transform(extremes, names).round(9), names)
            raw_bounds[np.abs(raw_bounds) == NO_BOUND] = np.nan
            transformed = _transform_bounds(raw_bounds, names, chain)
        np.copyto(numeric_bounds, transformed, where=np.isfinite(transformed))
    elif (extremes >= 0).all():
        numeric_bounds[0] = 0
    return bounds


def _find_raw_bounds(extremes: Floats, names: list[str]) -> Floats:
    """Return the bounds (2, p) of variables that have the minima and maxima `extremes` (2, p)."""
    minima, maxima = extremes
    lower, upper = np.where(minima >= 0, 0, -NO_BOUND), np.full(len(names), NO_BOUND)
    is_percentage = np.array([bool(_PERCENTAGE_PATTERN.search(name)) for name in names], bool)
    for total in (100, 1):
        is_within = (minima >= 0) & (maxima <= total)
        is_shared = is_within.all() and (maxima >= 0.9 * total).any()
        upper[is_within & ((maxima >= 0.98 * total) | is_shared | (is_percentage & (total == 100)))] = total
    is_scale = (extremes % 1 == 0).all(axis=0) & (np.abs(extremes) <= _MAX_SCALE_RANGE).all(axis=0)
    return np.where(is_scale, extremes, [lower, upper])


def _transform_bounds(bounds: Floats, names: list[str], chain: StepChain) -> Floats:
    """Apply the steps of `chain`, which are increasing functions of each cell, to the `bounds` of `names`."""
    indices_by_name = {name: index for index, name in enumerate(chain.input_names)}
    indices = [indices_by_name[name] for name in names]
    block = np.full((2, len(chain.input_names)), np.nan)
    block[:, indices] = bounds
    for index, step in enumerate(chain.fitted_steps):
        columns = chain.locate_columns(index)
        block[:, columns] = step.transform(block[:, columns])
    return block[:, indices]
