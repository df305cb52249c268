"""Reuses a recent imputer whose inputs are identical, as after undo or an edit that changes only an annotation."""

import hashlib
from collections import deque

import numpy as np

from pcadesk.core.arrays import Floats, Ints
from pcadesk.core.linalg.moments import Moments
from pcadesk.core.preprocessing.imputer import Imputer, fit_pca_imputer

_recent_imputers = deque[tuple[bytes, Imputer]](maxlen=6)  # each with the digest of its inputs


def fit_cached_imputer(sample: Floats, moments: Moments, variable_codes: Ints | None) -> Imputer:
    """Return `fit_pca_imputer` of these arguments. The key is their content, so the cache changes no result."""
    digest = hashlib.sha256(repr((sample.shape, sample.strides)).encode())
    statistics = moments.count, moments.minimum, moments.maximum, moments.mean_offset, moments.sum_of_squares
    for array in (sample, *statistics, () if variable_codes is None else variable_codes):
        digest.update(np.ravel(array, "K"))
    if not (imputer := dict(_recent_imputers.copy()).get(key := digest.digest())):  # another thread may append
        imputer = fit_pca_imputer(sample, moments, variable_codes)
        _recent_imputers.append((key, imputer))
    return imputer
