"""After an exclusion, only the changed blocks are measured again."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.linalg import moments
from pcadesk.core.preprocessing.moments_cache import compute_cached_moments


def test_an_exclusion_measures_only_its_block_and_gives_the_moments_of_a_new_table(rng, monkeypatch):
    values, mask = rng.standard_normal((90, 4)), np.arange(90) != 40
    values[40] = 1e15  # subtracting this row from stored moments would lose every digit
    numbers = ChunkedMatrix(np.split(values, 3))
    expected = moments.compute_moments(numbers, mask, with_scatter=True)
    compute_cached_moments(numbers, [0, 1, 2, 3], np.ones(90, bool), with_scatter=True)
    row_counts, compute = [], moments.compute_block_moments
    monkeypatch.setattr(
        moments, "compute_block_moments", lambda block, flag: row_counts.append(len(block)) or compute(block, flag)
    )
    assert_array_equal(compute_cached_moments(numbers, [0, 1, 2, 3], mask, with_scatter=True).scatter, expected.scatter)
    mask = mask & (np.arange(90) != 5)
    actual = compute_cached_moments(numbers, [3, 1], mask, with_scatter=True)
    assert_allclose(actual.scatter, 87 * np.cov(values[mask][:, [3, 1]].T))
    assert row_counts == [29, 29]
