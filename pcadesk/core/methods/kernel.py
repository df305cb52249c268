"""Kernel PCA (Schölkopf, Smola and Müller, 1998)."""

from collections.abc import Mapping, Sequence
from copy import replace
from functools import partial
from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta, Struct, field

from pcadesk.core.arrays import Floats, sample_indices
from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.data.storage import memory_budget
from pcadesk.core.edits import Edit, assign
from pcadesk.core.linalg.lanczos import compute_eigenpairs, compute_leading_eigenpairs
from pcadesk.core.linalg.moments import compute_moments
from pcadesk.core.linalg.spectrum import Spectrum
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.methods.fit import FIRST_BATCH_SIZE, Fit, MethodDefinition
from pcadesk.core.methods.fitted_model import FittedModel
from pcadesk.core.methods.solvers import MIN_USABLE_EIGENVALUE_RATIO
from pcadesk.core.options import Choice, Option, get_section, parse_integer
from pcadesk.core.parallel import map_with_progress
from pcadesk.core.preprocessing.pipeline import PreprocessedData
from pcadesk.core.settings import MethodParameters

MAX_ROW_COUNT = 20_000  # the full kernel matrix then takes 3.2 GB
# Above this many rows, a percentage rule retains at most MAX_PERCENTAGE_COMPONENT_COUNT components.
MAX_UNCAPPED_ROW_COUNT = 2000
MAX_PERCENTAGE_COMPONENT_COUNT = 40
SUGGESTED_SAMPLE_SIZE = 5000
MAX_DEGREE = 10
_CELLS_PER_KERNEL_BLOCK = 1_000_000

KERNELS = {"rbf": Choice("Gaussian (RBF)", "a Gaussian kernel"), "poly": Choice("Polynomial", "a polynomial kernel")}


def _parse_gamma(text: str) -> float:
    if not 0 < (value := float(text.replace(",", "."))) < 1e100:
        raise ValueError(f"gamma is {value}, expected a positive number below 1e100")
    return value


def _parse_degree(text: str) -> int:
    if (value := parse_integer(text)) > MAX_DEGREE:
        raise ValueError(f"degree is {value}, expected at most {MAX_DEGREE}")
    return value


class KernelParameters(MethodParameters, frozen=True):
    kernel: Annotated[
        str, Option("--kernel", "Kernel", "How kernel PCA measures the likeness of two samples.", KERNELS)
    ] = "rbf"
    gamma: Annotated[
        float | None,
        Option(
            "--gamma",
            "Gamma",
            "The kernel's sharpness, above 0. By default, 1 over the total variance.",
            {},
            _parse_gamma,
            "NUMBER",
        ),
    ] = None
    degree: Annotated[
        int, Option("--degree", "Degree", "The degree of the polynomial kernel, up to 10.", {}, _parse_degree, "N")
    ] = 3
    sample: Annotated[
        int | None,
        Option(
            "--sample",
            "Fit on",
            "Fit kernel PCA on a seeded subset of this many samples, and project the rest.",
            {},
            partial(parse_integer, minimum=2),
            "N",
        ),
    ] = None

    placeholders: ClassVar[Mapping[str, str]] = {"gamma": "Automatic", "degree": "3", "sample": "All samples"}

    def is_active(self, field_name: str) -> bool:
        return field_name != "degree" or self.kernel == "poly"


class Kernel(Struct, frozen=True, eq=False):
    """A kernel function, with the n fitted rows against which it is evaluated."""

    rows: Floats  # (n, p), scaled
    gamma: float
    degree: int | None  # of (γ·xᵀy + 1) ^ degree; None for exp(−γ·|x − y|²)
    means: Floats  # (n,), of the fitted rows' kernel matrix

    def compute_values(self, z: Floats, count: int | None = None) -> Floats:
        """Return the kernel values (rows, n) between the scaled rows `z` and the fitted rows, or the first `count`."""
        rows = self.rows[:count]
        values = (z * (self.gamma if self.degree else 2 * self.gamma)) @ rows.T
        if self.degree:
            values += 1
            powers = values.copy()
            with np.errstate(over="ignore"):
                for _ in range(self.degree - 1):
                    powers *= values
            return powers
        values -= self.gamma * np.einsum("ij,ij->i", z, z)[:, None]
        values -= self.gamma * np.einsum("ij,ij->i", rows, rows)
        return np.exp(np.clip(values, -700, 0, out=values), out=values)

    def split_rows(self, row_count: int) -> list[slice]:
        """Split `row_count` rows into slices whose kernel values each fill about one block."""
        block_height = max(_CELLS_PER_KERNEL_BLOCK // len(self.rows), 128)
        return [slice(start, min(start + block_height, row_count)) for start in range(0, row_count, block_height)]

    def project_rows(self, z: Floats, weights: Floats) -> Floats:
        """Return the scores (rows, m) of the scaled rows `z`: their centred kernel values times `weights`.

        `weights` (n, m) are the eigenvectors of the centred kernel matrix, divided by the square roots of their
        eigenvalues.
        """
        weights = weights - weights.mean(axis=0)  # this centres each new row in feature space
        parts = [self.compute_values(z[row_slice]) @ weights for row_slice in self.split_rows(len(z))]
        return np.concatenate([np.empty((0, weights.shape[1])), *parts]) - self.means @ weights


class KernelModel(FittedModel, frozen=True, tag="kernel"):
    """The fields of a Kernel, and the weights (fitted rows × components) that `Kernel.project_rows` takes."""

    rows: Floats = field(name="rows")
    gamma: Annotated[float, Meta(gt=0)] = field(name="gamma")
    degree: Annotated[int, Meta(ge=1, le=MAX_DEGREE)] | None = field(name="degree")
    means: Floats = field(name="means")
    weights: Floats = field(name="weights")

    def compute_scores(self, z: Floats) -> Floats:
        return Kernel(self.rows, self.gamma, self.degree, self.means).project_rows(z, self.weights)

    def has_shape(self, variable_count: int, component_count: int) -> bool:
        row_count = self.means.size
        return (
            self.means.shape == (row_count,)
            and self.rows.shape == (row_count, variable_count)
            and self.weights.shape == (row_count, component_count)
        )


class _KernelMatrix:
    """The symmetric kernel matrix K (n, n). Each block of rows is computed and stored only up to the diagonal."""

    def __init__(self, kernel: Kernel) -> None:
        self.row_slices = kernel.split_rows(len(kernel.rows))
        self.blocks = list(
            map_with_progress(
                lambda row_slice: kernel.compute_values(kernel.rows[row_slice], row_slice.stop),
                self.row_slices,
                "Computing the kernel",
            )
        )
        self.size = len(kernel.rows)

    def multiply_vectors(self, vectors: Floats) -> Floats:
        """Return `vectors` (m, n) times K."""

        def multiply_block(index: int) -> Floats:
            row_slice, block = self.row_slices[index], self.blocks[index]
            part = vectors[:, row_slice] @ block
            part[:, row_slice] += vectors[:, : row_slice.start] @ block[:, : row_slice.start].T
            return part

        total = np.zeros_like(vectors)
        for part in map_with_progress(multiply_block, range(len(self.row_slices)), "Decomposing"):
            total[:, : part.shape[1]] += part
        return total

    def multiply_centred(self, vectors: Floats) -> Floats:
        """Return `vectors` (m, n) times the centred matrix HKH, where H = I − 11ᵀ / n."""
        product = self.multiply_vectors(vectors - vectors.mean(axis=1, keepdims=True))
        return product - product.mean(axis=1, keepdims=True)

    def to_centred_array(self, means: Floats) -> Floats:
        """Return HKH as an array in which only the lower triangle is valid. `means` are the column means of K."""
        matrix = np.zeros((self.size, self.size))
        for row_slice, block in zip(self.row_slices, self.blocks, strict=True):
            matrix[row_slice, : row_slice.stop] = (
                block - means[row_slice, None] - (means[: row_slice.stop] - means.mean())
            )
        return matrix


def _compute_components(matrix: _KernelMatrix, means: Floats, count: int | None) -> tuple[Floats, Floats]:
    """Return the variances (m,) and eigenvectors (n, m) of the centred `matrix`, whose column means are `means`.

    Computes about `count` components by Lanczos iteration, or all if `count` is None, and drops those at rounding
    level. A variance is an eigenvalue divided by n − 1.
    """
    if count:
        eigenvalues, vectors = compute_leading_eigenpairs(matrix.multiply_centred, matrix.size, count, 40)
    else:
        memory_budget.require_bytes(
            32 * matrix.size**2, "Computing every component of the kernel, rather than keeping fewer,"
        )
        eigenvalues, vectors = compute_eigenpairs(matrix.to_centred_array(means))
    min_eigenvalue = max(MIN_USABLE_EIGENVALUE_RATIO * eigenvalues.max(initial=0), 1e-13 * abs(means.sum()))
    usable_count = min(int((eigenvalues > min_eigenvalue).sum()), matrix.size - 1)
    return eigenvalues[:usable_count] / (matrix.size - 1), vectors[:, :usable_count]


class KernelFit(Fit):
    """Kernel PCA. The eigenvectors in `spectrum` have one entry for each fitted row, not for each variable."""

    @property
    def parameters(self) -> KernelParameters:
        return get_section(self.settings.parameters, KernelParameters)

    def _select_rows(self, preprocessed: PreprocessedData) -> PreprocessedData:
        """Restrict the fit to a seeded sample if --sample asks for one. Raises InputError above MAX_ROW_COUNT rows."""
        rows, sample_size = preprocessed.local_rows.fitted_indices, self.parameters.sample
        if min(len(rows), sample_size or len(rows)) > MAX_ROW_COUNT:
            edit = Edit(
                f"Fit on {SUGGESTED_SAMPLE_SIZE:,} samples and project the rest",
                assign(KernelParameters, sample=SUGGESTED_SAMPLE_SIZE),
            )
            raise InputError(f"Kernel PCA fits at most {MAX_ROW_COUNT:,} samples, and there are {len(rows):,}.", edit)
        if not sample_size or sample_size >= len(rows):
            return preprocessed
        fitted_mask = np.isin(np.arange(len(preprocessed.fitted_mask)), sample_indices(rows, sample_size))
        text = f"The kernel is fitted on a seeded subset of {sample_size:,} samples, and the rest are projected."
        self.diagnostics.append(Diagnostic("kernel-sample", text))
        return preprocessed.restrict_rows(fitted_mask, compute_moments(preprocessed.data, fitted_mask))

    def _compute_spectrum(self) -> Spectrum:
        parameters, n = self.parameters, self.z.shape[0]
        memory_budget.require_bytes(4 * n * n, f"Kernel PCA of {n:,} samples")
        total_variance = self.z.dimension_count if self.settings.scale == "standard" else self.z.total_variance
        gamma = parameters.gamma or 1 / total_variance
        degree = parameters.degree if parameters.kernel == "poly" else None
        kernel = Kernel(np.ascontiguousarray(self.z.array), gamma, degree, np.empty(0))
        matrix = _KernelMatrix(kernel)
        trace = sum(
            np.trace(block, row_slice.start) for row_slice, block in zip(matrix.row_slices, matrix.blocks, strict=True)
        )
        default_gamma_edit = Edit("Use the default gamma", assign(KernelParameters, gamma=None))
        if not trace < 1e140:
            raise InputError("The kernel's values overflow. Use a smaller gamma or degree.", default_gamma_edit)
        self.kernel = replace(kernel, means=matrix.multiply_vectors(np.ones((1, n)))[0] / n)
        counts = [count for count in (FIRST_BATCH_SIZE * 2**step for step in range(0, 8, 2)) if 30 * count < n]
        solvers = [partial(_compute_components, matrix, self.kernel.means, count) for count in (*counts, None)]
        spectrum = Spectrum.from_solvers(
            solvers, (trace - self.kernel.means.sum()) / (n - 1), n - 1, MIN_USABLE_EIGENVALUE_RATIO
        )
        if not len(spectrum.variances):
            raise InputError("With this gamma the kernel cannot tell the samples apart.", default_gamma_edit)
        return spectrum

    def select_component_count(self, rule: str) -> int:
        """Cap a percentage rule for a large table, since a kernel spreads the variance over many components."""
        if not rule.endswith("%") or self.z.shape[0] <= MAX_UNCAPPED_ROW_COUNT:
            return super().select_component_count(rule)
        for max_count in (FIRST_BATCH_SIZE, MAX_PERCENTAGE_COMPONENT_COUNT):
            super().select_component_count(str(max_count))
            if (count := self._apply_rule(rule, self.spectrum)) < max_count:
                break
        return min(count, max_count)

    def build_model(self, component_count: int) -> KernelModel:
        kernel, weights = self.kernel, self._compute_weights(range(component_count))
        return KernelModel(kernel.rows, kernel.gamma, kernel.degree, kernel.means, weights)

    def describe_algorithm(self) -> str:
        degree = f", degree {self.kernel.degree}" if self.kernel.degree else ""
        return f" with {KERNELS[self.parameters.kernel].phrase} (γ = {self.kernel.gamma:.4g}{degree})"

    def _compute_weights(self, components: Sequence[int]) -> Floats:
        """Return the weights (n, len(components)) that `Kernel.project_rows` takes."""
        indices = list(components)
        return self.spectrum.vectors[:, indices] / np.sqrt(self.spectrum.variances[indices] * (self.z.shape[0] - 1))

    def project_rows(self, z: Floats, components: Sequence[int]) -> Floats:
        return self.kernel.project_rows(z, self._compute_weights(components))

    def _project_batches(self, batches: list[range]) -> list[ChunkedMatrix]:
        z, components = self.z, [component for batch in batches for component in batch]
        scores = np.empty((z.data.row_count, len(components)), order="F")
        # A fitted row's score is its entry of the eigenvector, times the square root of the eigenvalue.
        scores[z.fitted_mask] = (
            self._compute_weights(components) * self.spectrum.variances[components] * (z.shape[0] - 1)
        )
        unfitted_row_chunks = np.array_split(np.flatnonzero(~z.fitted_mask), (~z.fitted_mask).sum() // 5000 + 1)
        parts = map_with_progress(
            lambda rows: self.project_rows(z.standardiser.transform(z.data.take_rows(rows)), components),
            unfitted_row_chunks,
            "Projecting",
        )
        scores[~z.fitted_mask] = np.concatenate(list(parts))
        batch_ends = np.cumsum([len(batch) for batch in batches])
        return [ChunkedMatrix.from_array(part) for part in np.split(scores, batch_ends[:-1], axis=1)]


KERNEL_PCA = MethodDefinition(
    "Kernel PCA",
    "kernel principal component analysis",
    name="kernel",
    fit_type=KernelFit,
    model_type=KernelModel,
    capabilities=(),
    parameters_type=KernelParameters,
    limitation="kernel PCA, whose components are not directions among the variables",
    unfitted_reason="as outside a seeded random sample",
    script_name="kernel",
)
