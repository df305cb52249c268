"""Weighs the evidence for an automatic decision: strong evidence acts, and weak evidence asks the user."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

WEAK, STRONG, DECISIVE = 1, 2, 4  # the weights of an observation; negate one for an observation against the proposal


class Observation(NamedTuple):
    weight: int
    reason: str  # a clause for the diagnostic, such as "the rows are named by gene IDs"


class Verdict(IntEnum):
    """What to do with a proposal. Each value is the least total weight that leads to it."""

    IGNORE = 0
    ASK = STRONG
    ACT = STRONG + WEAK


def weigh_evidence(observations: Iterable[Observation]) -> Verdict:
    """Return the verdict for the summed weights. Short of a decisive one, a single observation never acts."""
    total = sum(observation.weight for observation in observations)
    return next((verdict for verdict in reversed(Verdict) if total >= verdict), Verdict.IGNORE)
