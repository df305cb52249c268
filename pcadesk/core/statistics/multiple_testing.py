"""The adjustment and formatting of p-values."""

import numpy as np

from pcadesk.core.arrays import Floats

SIGNIFICANCE_LEVEL = 0.05
STARS_LEGEND = "* p ≤ 0.05, ** ≤ 0.01, *** ≤ 0.001"


def adjust_p_values(p_values: Floats) -> Floats:
    """Adjust `p_values`, of any shape, for the false discovery rate (Benjamini and Hochberg, 1995). NaN is no test."""
    flat = np.ravel(p_values)
    order = np.argsort(flat)[: np.count_nonzero(~np.isnan(flat))]
    adjusted = np.full(len(flat), np.nan)
    adjusted[order] = np.minimum.accumulate((flat[order] * len(order) / np.arange(1, len(order) + 1))[::-1])[::-1]
    return adjusted.reshape(np.shape(p_values))


def format_stars(p_value: float) -> str:
    return "*" * sum(p_value <= level for level in (SIGNIFICANCE_LEVEL, 0.01, 0.001))


def format_p_value(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
