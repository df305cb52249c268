"""The conventions in which PCA programs differ: divisors, signs, score scale and component order."""

from dataclasses import dataclass

import numpy as np

from pcadesk.core.arrays import Floats
from pcadesk.core.options import Choice

_TIE_TOLERANCE = 1e-9  # relative


@dataclass(frozen=True)
class Convention(Choice):
    sd_ddof: int = 1  # standard deviations have the divisor n − sd_ddof
    eigenvalue_ddof: int = 1  # eigenvalues have the divisor n − eigenvalue_ddof
    has_positive_sum: bool = False  # the sum of an eigenvector is positive, rather than its largest entry
    has_unit_scores: bool = False  # scores are scaled to an SD of 1
    is_ordered_by_pattern: bool = False  # oblique components are ordered by their sums of squared pattern loadings
    has_kaiser_normalisation: bool = False  # oblique rotations give every variable the same weight, as varimax does


CONVENTIONS = {
    "prcomp": Convention("R prcomp", "as R's prcomp (n − 1)"),
    "sklearn": Convention("scikit-learn", "as scikit-learn (SDs with n)", sd_ddof=0),
    "factominer": Convention("FactoMineR", "as FactoMineR (n)", sd_ddof=0, eigenvalue_ddof=0, has_positive_sum=True),
    "psych": Convention(
        "psych, JASP, jamovi",
        "as psych (n − 1, scores of SD 1)",
        has_positive_sum=True,
        has_unit_scores=True,
        is_ordered_by_pattern=True,
    ),
    "spss": Convention(
        "SPSS",
        "as SPSS (n − 1, scores of SD 1)",
        has_positive_sum=True,
        has_unit_scores=True,
        is_ordered_by_pattern=True,
        has_kaiser_normalisation=True,
    ),
}


def compute_signs(vectors: Floats, has_positive_sum: bool = False) -> Floats:
    """Return the factor ±1 for each column of `vectors` (p, m) that makes its entry of largest magnitude positive.

    Among entries that tie within rounding, the first decides. With `has_positive_sum`, the factor makes the column's
    sum positive instead, unless that sum is zero within rounding.
    """
    magnitudes = np.abs(vectors)
    largest_rows = (magnitudes >= magnitudes.max(axis=0) * (1 - _TIE_TOLERANCE)).argmax(axis=0)
    signs = np.where(vectors[largest_rows, np.arange(len(largest_rows))] < 0, -1.0, 1.0)
    if not has_positive_sum:
        return signs
    sums = vectors.sum(axis=0)
    return np.where(np.abs(sums) > _TIE_TOLERANCE * magnitudes.sum(axis=0), np.sign(sums), signs)
