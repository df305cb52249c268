"""Builds an Analysis from a Table and its AnalysisSettings.

Notation: Z is the scaled matrix of the n fitted rows and p variables, W holds its unit eigenvectors, λ are their
eigenvalues, and k is the number of retained components. A `components` parameter lists m zero-based indices.
"""

from collections.abc import Sequence
from copy import replace
from functools import cached_property

import numpy as np
from msgspec import Struct

from pcadesk.core.arrays import Floats, Ints, sample_indices
from pcadesk.core.data.table import Table
from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import format_count
from pcadesk.core.linalg.spectrum import Spectrum
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.methods.capabilities import Capability, HasLoadings
from pcadesk.core.methods.conventions import compute_signs
from pcadesk.core.methods.fit import Fit, MethodDefinition
from pcadesk.core.methods.naming import Naming, match_names, orthogonalise_loadings
from pcadesk.core.methods.registry import select_method
from pcadesk.core.methods.retention import RETENTION_RULES
from pcadesk.core.methods.rotation import ROTATIONS, Rotation
from pcadesk.core.preprocessing.pipeline import PreprocessedData, preprocess_table
from pcadesk.core.settings import AnalysisSettings, ComponentSettings, DecompositionSettings


def format_component_name(component: int) -> str:
    """Return the display name of the zero-based index `component`: "PC1" for 0."""
    return f"PC{component + 1}"


class Analysis(Struct, frozen=True, eq=False, dict=True, weakref=True):
    """A Fit as the user sees it: with signs, a convention, and any rotation of the retained components."""

    fit: Fit
    settings: AnalysisSettings
    spectrum: Spectrum  # a snapshot of `fit.spectrum`, which may be extended later
    retained_count: int
    rule_count: int  # the count that the retention rule selects, which may be 0 or exceed the rank
    is_truncated: bool  # whether fewer components are retained than the rule requires
    diagnostics: list[Diagnostic]
    rotation: Rotation | None = None  # applies to loadings with the solver's signs, and includes the final signs
    naming: Naming = Naming()
    _signs: dict[int, float] = {}  # a cache, by component index

    @property
    def preprocessed(self) -> PreprocessedData:
        return self.fit.preprocessed

    @property
    def table(self) -> Table:
        return self.preprocessed.table

    @property
    def computed_count(self) -> int:
        return len(self.spectrum.variances)

    @property
    def retains_all_components(self) -> bool:
        """Whether every component is retained, so that no residual remains."""
        return not self.spectrum.has_more_than(self.retained_count)

    @property
    def method(self) -> MethodDefinition:
        return self.fit.definition

    def supports(self, *capabilities: type[Capability]) -> bool:
        return self.method.supports(*capabilities)

    def require_capability(self, capability: type[Capability], subject: str) -> None:
        """Raise InputError if the method lacks `capability`. `subject` starts the message, as in "A loading"."""
        self.method.require_capability(capability, subject)

    @property
    def is_oblique(self) -> bool:
        return self.rotation is not None and ROTATIONS[self.settings.components.rotate].is_oblique

    @property
    def loading_name(self) -> str:
        """The term for a loading. Oblique loadings are regression weights, not correlations."""
        return "Pattern loading" if self.is_oblique else "Loading"

    @property
    def component_names(self) -> list[str]:
        return list(map(self.get_component_name, range(self.retained_count)))

    def get_component_name(self, component: int) -> str:
        """Return the user's name for `component`, or else one such as "PC1"."""
        name = self.naming.names.get(component)
        return name.text if name else format_component_name(component)

    @property
    def divisor_ratio(self) -> float:
        """The factor that converts a variance with the divisor n − 1 to the convention's divisor."""
        n = self.fit.z.shape[0]
        return (n - 1) / (n - self.fit.convention.eigenvalue_ddof)

    @cached_property
    def eigenvalues(self) -> Floats:
        """The unrotated eigenvalues, of shape (computed_count,), with the convention's divisor."""
        return self.spectrum.variances * self.divisor_ratio

    @cached_property
    def unrotated_variance_ratios(self) -> Floats:
        return self.spectrum.variances / self.spectrum.total_variance

    @cached_property
    def variance_ratios(self) -> Floats:
        """Each computed component's fraction of the total variance, after any rotation."""
        rotated_variances = self.rotation.variances if self.rotation else np.empty(0)
        variances = np.concatenate([rotated_variances, self.spectrum.variances[len(rotated_variances) :]])
        return variances / self.spectrum.total_variance

    def compute_analysed_covariance(self) -> Floats:
        """Return the covariance matrix (p, p) that the components describe, with the divisor n − 1."""
        latent_covariance = self.fit.latent_covariance
        return self.fit.z.compute_covariance() if latent_covariance is None else latent_covariance.copy()

    def compute_correlation_matrix(self) -> Floats:
        """Return the analysed correlations (p, p) between the variables. Those of a constant variable are 0."""
        sds = np.where(self.fit.z.sds > 0, self.fit.z.sds, np.inf)
        return self.compute_analysed_covariance() / sds / sds[:, None]

    def get_signs(self, components: Sequence[int]) -> Floats:
        """Return the ±1 factors (m,) from the solver's signs to the convention's, including the user's flips."""
        if uncached := [component for component in components if component not in self._signs]:
            signs = compute_signs(self.spectrum.vectors[:, uncached], self.fit.convention.has_positive_sum)
            self._signs.update(zip(uncached, signs * _get_flip_signs(self.settings, uncached), strict=True))
        return np.array([self._signs[component] for component in components])

    def get_eigenvectors(self, components: Sequence[int]) -> Floats:
        """Return the unrotated unit eigenvectors W, of shape (p, m), with their final signs."""
        self.require_capability(HasLoadings, "A variable's weight")
        return self.spectrum.vectors[:, list(components)] * self.get_signs(components)

    def compute_loadings(self, components: Sequence[int]) -> Floats:
        """Return the loadings W·√λ, of shape (p, m), or their pattern matrix after a rotation."""
        self.require_capability(HasLoadings, "A loading")
        source_indices, transform = self._build_transform(components, self.rotation.matrix if self.rotation else None)
        loadings = self.spectrum.vectors[:, source_indices] * np.sqrt(self.eigenvalues[source_indices])
        return _apply_transform(loadings, transform)

    def compute_standardised_loadings(self, components: Sequence[int]) -> Floats:
        """Return the loadings (p, m) over each variable's SD. A constant variable gets 0.

        A method without loadings gives the correlations of the variables with its scores, in at most 1,000 rows.
        """
        z = self.fit.z
        if self.supports(HasLoadings):
            sds = np.where(z.sds > 0, z.sds, np.inf) * np.sqrt(self.divisor_ratio)
            return self.compute_loadings(components) / sds[:, None]
        rows = sample_indices(np.flatnonzero(self.preprocessed.fitted_mask), 1000)
        x, y = (block - block.mean(axis=0) for block in (z.data.take_rows(rows), self.compute_scores(components, rows)))
        norms = np.outer(np.linalg.norm(x, axis=0), np.linalg.norm(y, axis=0))
        return x.T @ y / np.where(norms > 0, norms, np.inf)

    def compute_correlations(self, components: Sequence[int]) -> Floats:
        """Return the correlations (p, m) of the variables with the components, which are valid for any scaling.

        After a rotation by A, these come from the structure matrix W·√λ·A⁻ᵀ. A constant variable gets 0.
        """
        self.require_capability(HasLoadings, "A loading")
        structure_rotation = np.linalg.inv(self.rotation.matrix).T if self.rotation else None
        source_indices, transform = self._build_transform(components, structure_rotation)
        loadings = self.spectrum.vectors[:, source_indices] * np.sqrt(self.spectrum.variances[source_indices])
        return _apply_transform(loadings, transform) / np.where(self.fit.z.sds > 0, self.fit.z.sds, np.inf)[:, None]

    def build_score_transform(self, components: Sequence[int]) -> tuple[list[int], Floats]:
        """Return the indices of the solver's components that make up `components`, and the transform of their scores.

        The transform applies signs, rotation and the convention's score scale. It is a vector of factors (m,) without a
        rotation, and otherwise a matrix (len(indices), m).
        """
        rotation_matrix = None
        if self.rotation:
            rotation_matrix = np.linalg.inv(self.rotation.matrix).T * np.sqrt(self.rotation.variances)
            rotation_matrix /= np.sqrt(self.spectrum.variances[: self.retained_count, None])
        source_indices, transform = self._build_transform(components, rotation_matrix)
        if self.fit.convention.has_unit_scores:
            transform = transform / self._compute_component_sds(components)
        return source_indices, transform

    def compute_scores(self, components: Sequence[int], rows: Ints | None = None) -> Floats:
        """Return the scores (rows, m) of the table's `rows`, by default all. A row without scores is NaN."""
        source_indices, transform = self.build_score_transform(components)
        return _apply_transform(self.fit.compute_scores(source_indices, rows), transform)

    def project_rows(self, z: Floats, components: Sequence[int]) -> Floats:
        """Return the scores (rows, m) of the scaled rows `z` (rows, p)."""
        source_indices, transform = self.build_score_transform(components)
        return _apply_transform(self.fit.project_rows(z, source_indices), transform)

    def compute_score_sds(self, components: Sequence[int]) -> Floats:
        """Return the standard deviations (m,) of the fitted rows' scores, with the divisor n − 1."""
        if self.fit.latent_covariance is not None:
            weights = self.project_rows(np.eye(self.fit.z.shape[1]), components)
            return np.sqrt(((self.fit.z.compute_covariance() @ weights) * weights).sum(axis=0))
        if self.fit.convention.has_unit_scores:
            return np.ones(len(components))
        return self._compute_component_sds(components)

    def _compute_component_sds(self, components: Sequence[int]) -> Floats:
        return np.sqrt(self.variance_ratios[list(components)] * self.spectrum.total_variance)

    def _build_transform(self, components: Sequence[int], rotation_matrix: Floats | None) -> tuple[list[int], Floats]:
        """Return the source indices and the transform for `components`, as `build_score_transform` describes them.

        `rotation_matrix` (k, k) applies to the retained components. The others only get their signs.
        """
        if rotation_matrix is None:
            return list(components), self.get_signs(components)
        unretained = sorted({component for component in components if component >= self.retained_count})
        source_indices = [*range(self.retained_count), *unretained]
        matrix = np.diag(np.concatenate([np.zeros(self.retained_count), self.get_signs(unretained)]))
        matrix[: self.retained_count, : self.retained_count] = rotation_matrix
        return source_indices, matrix[:, [source_indices.index(component) for component in components]]


def _apply_transform(columns: Floats, transform: Floats) -> Floats:
    """Multiply `columns` by `transform`: in place by a vector of column factors, or by a matrix."""
    return np.multiply(columns, transform, out=columns) if transform.ndim == 1 else (transform.T @ columns.T).T


def _get_flip_signs(settings: AnalysisSettings, components: Sequence[int]) -> Floats:
    """Return −1 for each of `components` that the user flipped, and 1 for the others."""
    return np.array([-1.0 if component + 1 in settings.components.flips else 1.0 for component in components])


def analyse_table(table: Table, settings: AnalysisSettings, previous: Analysis | None = None) -> Analysis:
    """Preprocess, fit and rotate `table`, reusing each stage of `previous` whose settings are unchanged."""
    has_same_data = previous and previous.table is table and previous.settings.preprocessing == settings.preprocessing
    if previous and has_same_data and previous.settings.decomposition == settings.decomposition:
        if previous.settings == settings:
            return previous
        fit = previous.fit
    else:
        preprocessed = (
            previous.fit.input_data if previous and has_same_data else preprocess_table(table, settings.preprocessing)
        )
        fit = select_method(settings.decomposition).fit(preprocessed, settings.decomposition)
    analysis = build_analysis(fit, settings)
    fit.compute_score_batches(range(analysis.retained_count))
    return analysis


def build_analysis(fit: Fit, settings: AnalysisSettings) -> Analysis:
    """Apply the retention rule, rotation and flips of `settings` to `fit`. At least one component is retained."""
    rule = settings.components.rule
    rule_count, spectrum = fit.select_component_count(rule), fit.spectrum
    retained_count = max(min(rule_count, len(spectrum.variances)), 1)
    diagnostics = [*fit.preprocessed.diagnostics, *fit.diagnostics]
    if retained_count < rule_count:
        subject = "The eigen solver resolves" if settings.decomposition.solver == "eigen" else "The table has"
        text = f"{subject} only {format_count(retained_count, 'component')}, fewer than were asked for."
        diagnostics.append(Diagnostic("rank", text, is_warning=True))
    if not rule_count:
        rule_name = RETENTION_RULES[rule].name
        text = f"No component passes {rule_name}, so the variables may be unrelated. PC1 is kept regardless."
        diagnostics.append(Diagnostic("none-passes", text, is_warning=True))
    retained_ratio = spectrum.variances[:retained_count].sum() / spectrum.total_variance
    if is_below_target := rule.endswith("%") and retained_ratio < float(rule[:-1]) / 100 - 1e-6:
        text = (
            f"{rule} of the variance takes more than the {retained_count} components that are kept. "
            "Ask for a number to get more."
        )
        diagnostics.append(Diagnostic("rank", text, is_warning=True))
    if invalid_flips := [flip for flip in settings.components.flips if flip > spectrum.max_component_count]:
        flips = tuple(flip for flip in settings.components.flips if flip not in invalid_flips)
        raise InputError(
            f"There is no PC{invalid_flips[0]} to flip.",
            Edit("Forget that flip", assign(ComponentSettings, flips=flips)),
        )
    is_truncated = retained_count < rule_count or is_below_target
    rotation = _build_rotation(fit, settings, retained_count, diagnostics)
    analysis = Analysis(fit, settings, spectrum, retained_count, rule_count, is_truncated, diagnostics, rotation)
    return _attach_names(analysis) if settings.components.names else analysis


def _attach_names(analysis: Analysis) -> Analysis:
    """Match the names to the retained components, and to those up to one beyond the highest that was named."""
    settings = analysis.settings.components
    count = min(max(analysis.retained_count, *(name.number + 1 for name in settings.names)), analysis.computed_count)
    loadings = orthogonalise_loadings(analysis.compute_standardised_loadings(range(count)), analysis.rotation)
    naming = match_names(settings, analysis.preprocessed.variable_names, loadings)
    return replace(analysis, naming=naming, diagnostics=[*analysis.diagnostics, *naming.diagnostics])


def _build_rotation(
    fit: Fit, settings: AnalysisSettings, retained_count: int, diagnostics: list[Diagnostic]
) -> Rotation | None:
    """Return the rotation of the retained components, or None if there is none. Appends to `diagnostics`."""
    if not (rotate := ROTATIONS[settings.components.rotate].select_function(fit.convention)):
        return None
    fit.definition.require_capability(HasLoadings, "Rotation")
    if retained_count == 1:
        edit = Edit("Keep two", assign(ComponentSettings, components="2"))
        diagnostics.append(Diagnostic("rotation", "One component cannot be rotated.", edit))
        return None
    loadings = fit.spectrum.vectors[:, :retained_count] * np.sqrt(fit.spectrum.variances[:retained_count])
    rotation = Rotation.from_loadings(loadings, rotate, fit.convention.is_ordered_by_pattern)
    if not rotation.has_converged:
        rotation_name = settings.components.rotate
        text = f"The {rotation_name} rotation did not converge, so its loadings and scores are approximate."
        is_standardised = settings.decomposition.scale == "standard"
        edit = (
            Edit("Keep fewer", assign(ComponentSettings, components=str(retained_count - 1)))
            if is_standardised
            else Edit("Standardise", assign(DecompositionSettings, scale="standard"))
        )
        diagnostics.append(Diagnostic("not-converged", text, edit, is_warning=True))
    signs = compute_signs(loadings @ rotation.matrix, fit.convention.has_positive_sum)
    flip_signs = _get_flip_signs(settings, range(retained_count))
    return replace(rotation, matrix=rotation.matrix * signs * flip_signs)
