"""Classical PCA: the eigendecomposition of ZᵀZ / (n − 1)."""

from collections.abc import Sequence
from functools import partial

from msgspec import field

from pcadesk.core.arrays import Floats
from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.linalg.spectrum import Spectrum
from pcadesk.core.methods.capabilities import CLASSICAL_CAPABILITIES
from pcadesk.core.methods.fit import Fit, MethodDefinition
from pcadesk.core.methods.fitted_model import FittedModel
from pcadesk.core.methods.solvers import SOLVERS, is_small_matrix


class LinearModel(FittedModel, frozen=True, tag="linear"):
    """Scores are Z·W, where W is `vectors`."""

    vectors: Floats = field(name="vectors")  # variables × components

    def compute_scores(self, z: Floats) -> Floats:
        return z @ self.vectors

    def has_shape(self, variable_count: int, component_count: int) -> bool:
        return self.vectors.shape == (variable_count, component_count)


class ClassicalFit(Fit):
    def _compute_spectrum(self) -> Spectrum:
        z = self.z
        solvers = [partial(solver, z) for solver in SOLVERS[self.settings.solver].functions]
        spectrum = Spectrum.from_solvers(solvers, z.total_variance, z.max_component_count)
        while not spectrum.is_complete and is_small_matrix(z):
            spectrum = spectrum.run_next_solver()
        return spectrum

    def _project_batches(self, batches: list[range]) -> list[ChunkedMatrix]:
        return [self.z.compute_scores(self.spectrum.vectors[:, batch]) for batch in batches]

    def project_rows(self, z: Floats, components: Sequence[int]) -> Floats:
        return z @ self.spectrum.vectors[:, list(components)]

    def build_model(self, component_count: int) -> LinearModel:
        return LinearModel(self.spectrum.vectors[:, :component_count])

    def describe_algorithm(self) -> str:
        return SOLVERS[self.settings.solver].phrase


CLASSICAL_PCA = MethodDefinition(
    "Classical PCA",
    "principal component analysis",
    name="classical",
    fit_type=ClassicalFit,
    model_type=LinearModel,
    capabilities=CLASSICAL_CAPABILITIES,
    script_name="classical",
    uses_solver=True,
    supports_cluster=True,
)
