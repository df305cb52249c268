"""A partial eigendecomposition that is extended on demand."""

from collections.abc import Callable, Sequence
from copy import replace

import numpy as np
from msgspec import Struct

from pcadesk.core.arrays import Floats
from pcadesk.core.parallel import report_progress

# Returns the leading eigenvalues (m,) and eigenvectors (p, m), as many as it can compute accurately.
Eigensolver = Callable[[], tuple[Floats, Floats]]


class Spectrum(Struct, frozen=True, eq=False):
    """The components computed so far, and the solvers that can compute more."""

    variances: Floats  # (m,), in descending order, with the divisor n − 1
    vectors: Floats  # (p, m)
    total_variance: float  # of all components, computed or not
    max_component_count: int
    solvers: tuple[Eigensolver, ...]  # not yet run; each runs only if the earlier ones gave too few components
    relative_tolerance: float  # no solver resolves a component below this fraction of the first variance

    @classmethod
    def from_solvers(
        cls,
        solvers: Sequence[Eigensolver],
        total_variance: float,
        max_component_count: int,
        relative_tolerance: float = 0,
    ) -> Spectrum:
        """Run `solvers` in order until the first three components, or all that exist, are computed."""
        spectrum = cls(
            np.empty(0), np.empty((0, 0)), total_variance, max_component_count, tuple(solvers), relative_tolerance
        )
        while len(spectrum.variances) < min(3, max_component_count) and not spectrum.is_complete:
            spectrum = spectrum.run_next_solver()
        return spectrum

    @property
    def is_complete(self) -> bool:
        return not self.solvers

    def has_more_than(self, count: int) -> bool:
        """Return whether more than `count` components are known to exist."""
        return count < len(self.variances) or (
            not self.is_complete and self.total_variance - self.variances.sum() > 1e-9 * self.total_variance
        )

    def run_next_solver(self) -> Spectrum:
        """Return the spectrum with the components that the next solver adds. Existing components are unchanged."""
        report_progress("Decomposing")
        variances, vectors = self.solvers[0]()
        if known_count := len(self.variances):
            variances = np.minimum.accumulate(np.concatenate([self.variances, variances[known_count:]]))
            vectors = np.hstack([self.vectors, _orthogonalize_vectors(self.vectors, vectors[:, known_count:])])
        is_rank_reached = len(variances) == self.max_component_count or (
            self.relative_tolerance
            and self.total_variance - variances.sum() < self.relative_tolerance * variances[:1].sum()
        )
        return replace(self, variances=variances, vectors=vectors, solvers=() if is_rank_reached else self.solvers[1:])


def _orthogonalize_vectors(basis: Floats, vectors: Floats) -> Floats:
    """Make the columns of `vectors` orthogonal to those of `basis`.

    If the last eigenvalue of `basis` ties with the next, two solvers may choose different bases of their eigenspace.
    """
    if np.abs(basis[:, -1] @ vectors).max(initial=0) < 1e-6:
        return vectors
    return np.linalg.qr(np.hstack([basis, vectors])).Q[:, basis.shape[1] :]
