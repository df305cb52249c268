"""Centring and scaling."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from pcadesk.core.arrays import Floats
from pcadesk.core.linalg.moments import Moments
from pcadesk.core.options import Choice


class Dispersion(Struct, frozen=True):
    """The dispersion (p,) of each variable. The range and the MAD can cost a pass or a sort, so they are lazy."""

    sd: Floats
    compute_range: Callable[[], Floats]
    compute_robust_sd: Callable[[], Floats]


@dataclass(frozen=True)
class Scaling(Choice):
    get_divisor: Callable[[Dispersion], Floats]  # zero where the scaling is undefined
    exponent: float  # doubling a column's spread multiplies the divisor by 2 ** exponent


SCALINGS = {
    "standard": Scaling("Standardise (autoscale)", "centred and standardised", lambda dispersion: dispersion.sd, 1),
    "none": Scaling("Centre only", "centred but not scaled", lambda dispersion: np.ones_like(dispersion.sd), 0),
    "pareto": Scaling("Pareto (√SD)", "centred and Pareto-scaled", lambda dispersion: np.sqrt(dispersion.sd), 0.5),
    "range": Scaling("Range", "centred and divided by their range", lambda dispersion: dispersion.compute_range(), 1),
    "robust": Scaling(
        "Robust (MAD)", "centred and divided by 1.4826 × MAD", lambda dispersion: dispersion.compute_robust_sd(), 1
    ),
}


class Standardiser(Struct, frozen=True, eq=False):
    """Computes z = ((x − origin) − offset) / scale, with fields of shape (p,).

    The mean is stored as `origin` + `offset`, because rounding that sum would lose digits if the values are large.
    """

    origin: Floats
    offset: Floats
    scale: Floats

    @classmethod
    def from_moments(cls, moments: Moments, scale: Floats) -> Standardiser:
        return cls(moments.minimum, moments.mean_offset, scale)

    def transform(self, block: Floats, out: Floats | None = None) -> Floats:
        z = np.subtract(block, self.origin, out=out)
        z -= self.offset
        z /= self.scale
        return z

    def inverse_transform(self, z: Floats) -> Floats:
        return z * self.scale + self.offset + self.origin


def compute_indicator_scale(proportions: Floats, row_count: int, sd_ddof: int) -> Floats:
    """Return the divisors √p of indicators whose means are p, as FAMD has them (Pagès, 2004).

    The factor √(n / (n − `sd_ddof`)) weighs a level as a standardised variable is weighed under that SD divisor. A
    level counts as at least one row, since imputation can lower its mean.
    """
    return np.sqrt(np.maximum(proportions * row_count, 1) / (row_count - sd_ddof))


def compute_robust_sd(values: Floats) -> Floats:
    """Return 1.4826 × the median absolute deviation (MAD) of each column, which estimates the SD of normal values."""
    return 1.4826 * np.median(np.abs(values - np.median(values, axis=0)), axis=0)
