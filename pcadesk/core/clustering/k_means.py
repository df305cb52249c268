"""A k-means partition into many small cells, whose centres Ward's method can take in place of the rows."""

import numpy as np

from pcadesk.core.arrays import Floats, Ints
from pcadesk.core.clustering.distances import compute_centres, find_nearest_targets

CENTRE_COUNT = 1000
_SEEDING_ROUND_COUNT = 5
_MAX_ITERATION_COUNT = 10
_MAX_ASSIGNMENT_COUNT = 300_000  # rows × iterations; a taller table gets one iteration


def partition_by_k_means(points: Floats) -> Ints:
    """Return a code from 0 for each of `points`, with at most CENTRE_COUNT codes. Every run gives the same."""
    codes = _assign_to_seeds(points)
    for _ in range(np.clip(_MAX_ASSIGNMENT_COUNT // len(points), 1, _MAX_ITERATION_COUNT)):
        codes = find_nearest_targets(points, compute_centres(points, _renumber_codes(codes)))
    return _renumber_codes(codes)


def _assign_to_seeds(points: Floats) -> Ints:
    """Draw seeds in rounds, in proportion to the squared distance from the earlier ones (k-means‖).

    A small, distant group thus gets a seed, which a uniform sample would miss. Return each point's nearest seed.
    """
    generator, codes = np.random.default_rng(0), np.zeros(len(points), np.intp)
    distances = np.full(len(points), np.inf)
    for round_index in range(_SEEDING_ROUND_COUNT):
        if not (total := distances.sum()):  # every point equals a seed
            break
        probabilities = distances / total if round_index else None
        seeds = np.unique(generator.choice(len(points), CENTRE_COUNT // _SEEDING_ROUND_COUNT, p=probabilities))
        nearest = seeds[find_nearest_targets(points, points[seeds])]
        new_distances = sum(np.square(column - column[nearest]) for column in points.T)
        codes, distances = np.where(new_distances < distances, nearest, codes), np.minimum(distances, new_distances)
    return codes


def _renumber_codes(codes: Ints) -> Ints:
    """Close the gaps that unused codes leave."""
    return ((np.bincount(codes) > 0).cumsum() - 1)[codes]
