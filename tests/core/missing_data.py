"""Simulated abundances, and the mechanisms by which their values go missing."""

import numpy as np

from pcadesk.core.evidence import Verdict
from pcadesk.core.preprocessing.censoring import CensoringEvidence


def generate_logarithms(rng, row_count, column_count):
    """Return log₂ intensities. A fifth of the variables differ between the first and the second half of the rows."""
    factors = rng.standard_normal((row_count, 3)) @ rng.normal(0, 0.35, (3, column_count))
    effects = rng.normal(0, 1.5, column_count) * (rng.random(column_count) < 0.2)
    is_second = np.arange(row_count)[:, None] >= row_count / 2
    levels = rng.normal(22, 2, column_count)
    return levels + factors + is_second * effects + rng.normal(0, 0.4, (row_count, column_count))


def compute_action_rate(rng, mechanism, shape, fraction, count=10):
    """Return the fraction of `count` tables, half of them logged, that are taken for censored."""
    verdicts = []
    for index in range(count):
        values = generate_logarithms(rng, *shape)
        values[mechanism(rng, values, fraction)] = np.nan
        verdicts.append(CensoringEvidence(2**values if index % 2 else values).verdict)
    return verdicts.count(Verdict.ACT) / count


def _mask_lowest(scores, fraction, axis=None):
    return scores < np.quantile(scores, fraction, axis=axis)


def _mask_random_variables(rng, values, fraction):
    rates = rng.exponential(fraction, values.shape[1])
    return rng.random(values.shape) < rates


def _mask_random_rows(rng, values, fraction):
    return rng.random(values.shape) < rng.exponential(fraction, (len(values), 1))


def _mask_minor_variables(rng, values, fraction):
    """Half of the variables, those with the low values, are measured in only some of the samples."""
    return (rng.random((len(values), 1)) < 2 * fraction) & _mask_lowest(values.mean(axis=0), 0.5)


# Each takes a generator, the logarithms and the fraction to remove, and returns a mask of the missing cells.
CENSORING_MECHANISMS = {
    "one limit": lambda _, values, fraction: _mask_lowest(values, fraction),
    "soft limit": lambda rng, values, fraction: _mask_lowest(values + rng.standard_normal(values.shape), fraction),
    "limit and random": lambda rng, values, fraction: (
        _mask_lowest(values, 0.75 * fraction) | (rng.random(values.shape) < 0.25 * fraction)
    ),
    "limit per variable": lambda rng, values, fraction: (
        values.argsort(axis=0).argsort(axis=0) < rng.binomial(len(values), fraction, values.shape[1])
    ),
}
RANDOM_MECHANISMS = {
    "random cells": lambda rng, values, fraction: rng.random(values.shape) < fraction,
    "rate per variable": _mask_random_variables,
    "rate per sample": _mask_random_rows,
    "minor variables unmeasured": _mask_minor_variables,
}
