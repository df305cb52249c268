"""Replaces missing values by a low value or by zero, before the transforms."""

from copy import replace
from dataclasses import dataclass

import numpy as np

from pcadesk.core.arrays import Bools, Floats

FOLD_CHANGE = 5  # of a variable's smallest value over its low value


@dataclass(frozen=True, eq=False)
class LowImputer:
    """Substitutes a constant for each variable.

    In the variables of `is_random`, a missing value is left for estimation, unless its row lacks more than
    `max_random_fraction` of them.
    """

    names: list[str]
    values: Floats  # (p,)
    is_random: Bools  # (p,)
    max_random_fraction: float = 0

    @classmethod
    def from_values(cls, names: list[str], values: Floats) -> LowImputer:
        return cls(names, values, np.zeros(len(names), bool))

    @property
    def is_zero(self) -> bool:
        return not self.values.any()

    @property
    def phrase(self) -> str:
        """Completes "The missing values of the new rows are"."""
        if self.is_zero:
            return "replaced by zero"
        return f"replaced by the model's low values{', or imputed where sporadic' if self.is_random.any() else ''}"

    def select_variables(self, names: list[str]) -> LowImputer:
        indices_by_name = {name: index for index, name in enumerate(self.names)}
        indices = [indices_by_name[name] for name in names]
        return replace(self, names=names, values=self.values[indices], is_random=self.is_random[indices])

    def find_cells(self, block: Floats) -> Bools:
        """Return a mask of the cells of `block` (rows, p) to replace. A row without values gets only zeros."""
        mask = np.isnan(block)
        if not self.is_zero:
            mask[mask.all(axis=1)] = False
        if random_count := np.count_nonzero(self.is_random):
            is_depleted = (mask & self.is_random).sum(axis=1) > max(self.max_random_fraction * random_count, 1)
            mask &= ~self.is_random | is_depleted[:, None]
        return mask

    def transform(self, block: Floats) -> Floats:
        result = block.copy(order="K")
        np.copyto(result, self.values, where=self.find_cells(block))
        return result


def compute_low_values(minima: Floats, log_shift: float | None) -> Floats:
    """Return a fifth of each of `minima`, or for logarithms, each less `log_shift`. A positive value stays positive."""
    fifths = np.where(minima > 0, minima / FOLD_CHANGE, minima)
    if log_shift is None:
        return fifths
    return minima - log_shift if (minima <= 0).any() else np.maximum(minima - log_shift, fifths)


def find_positive_minima(block: Floats) -> Floats:
    """Return the smallest positive value in each column of `block`, or infinity if it has none."""
    return np.min(block, axis=0, where=block > 0, initial=np.inf)
