"""PCA of the polychoric correlations of ordinal variables.

Eigenvalues and loadings describe the normal variables that are taken to underlie the answers. Those are not observed,
so scores are the standardised answers times the eigenvectors, as in psych's principal. The variances of these scores
are not the eigenvalues, on which T², Q, cross-validation and the bootstrap rely.
"""

from copy import replace
from functools import cached_property

import numpy as np

from pcadesk.core.arrays import Bools, Floats
from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.data.storage import memory_budget
from pcadesk.core.edits import Edit, append, assign
from pcadesk.core.formatting import format_count, format_list, format_names, quote_text, select_plural
from pcadesk.core.linalg import polychoric
from pcadesk.core.linalg.lanczos import compute_eigenpairs
from pcadesk.core.linalg.polychoric import Codes
from pcadesk.core.linalg.spectrum import Spectrum
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.methods import retention
from pcadesk.core.methods.capabilities import HasLoadings, HasRetentionRules
from pcadesk.core.methods.classical import ClassicalFit, LinearModel
from pcadesk.core.methods.fit import MethodDefinition
from pcadesk.core.options import Choice
from pcadesk.core.parallel import iter_with_progress
from pcadesk.core.preprocessing.pipeline import PreprocessedData
from pcadesk.core.roles import RoleOverrides
from pcadesk.core.settings import ComponentSettings, DecompositionSettings, PreprocessingSettings

MAX_CATEGORY_COUNT = 11  # a scale from 0 to 10
MIN_PAIR_ROW_COUNT = 3
_MIN_ROWS_PER_FRACTIONAL_CATEGORY = 5  # values that are not integers are categories only if they repeat
_MIN_EIGENVALUE = 1e-8  # smoothing leaves eigenvalues below this, which are no components
_SIMULATION_TOLERANCE = 0.02  # of Newton's last step, which leaves an error of about its square

CORRELATIONS = {"pearson": Choice("Pearson", ""), "polychoric": Choice("Polychoric (ordinal items)", "")}
USE_PEARSON_EDIT = Edit("Use Pearson correlations", assign(DecompositionSettings, correlation="pearson"))


class PolychoricFit(ClassicalFit):
    def __init__(
        self, definition: MethodDefinition, preprocessed: PreprocessedData, settings: DecompositionSettings
    ) -> None:
        _validate_preprocessing(preprocessed, settings)
        super().__init__(definition, preprocessed, settings)
        # Scores that are divided by √λ have an SD of 1 only for Pearson correlations.
        phrase = self.convention.phrase.replace("scores of SD 1", "regression scores")
        self.convention = replace(self.convention, phrase=phrase)

    def _compute_spectrum(self) -> Spectrum:
        self._codes = _encode_categories(self.preprocessed)
        column_count = len(self._codes) * (int(self._codes.max()) + 1)
        memory_budget.require_bytes(24 * column_count**2, "Estimating polychoric correlations")
        counts = polychoric.count_pairs(self._codes)
        if pairs := self._format_pairs(counts.sum(axis=(1, 3)) < MIN_PAIR_ROW_COUNT):
            text = f"Polychoric correlations need {MIN_PAIR_ROW_COUNT} or more samples that have both variables."
            raise InputError(f"{text} There are fewer for {pairs}.", USE_PEARSON_EDIT)
        estimates = polychoric.estimate_correlations(counts)
        correlations = polychoric.smooth_correlations(estimates)
        self.is_smoothed = correlations is not estimates
        self._report_estimates(estimates, correlations)
        self.latent_covariance = correlations * np.outer(self.z.sds, self.z.sds)
        variances, vectors = compute_eigenpairs(self.latent_covariance)
        count = int((variances > _MIN_EIGENVALUE).sum())
        return Spectrum(variances[:count], vectors[:, :count], self.z.total_variance, len(variances), (), 0)

    def _format_pairs(self, matrix_mask: Bools) -> str:
        """List the pairs of variables under the symmetric `matrix_mask` (p, p). Empty if there are none."""
        names, pairs = self.preprocessed.variable_names, np.argwhere(np.triu(matrix_mask, 1))
        texts = [f"{quote_text(names[first])} with {quote_text(names[second])}" for first, second in pairs[:3]]
        return format_list(texts, 3, len(pairs)) if texts else ""

    def _report_estimates(self, estimates: Floats, correlations: Floats) -> None:
        pairwise_clause = " Each uses the samples that have both answers." * self._has_missing_values
        text = (
            f"The eigenvalues and loadings are those of polychoric correlations.{pairwise_clause} Scores are weighted "
            f"sums of the standardised answers{', with missing values imputed' * self._has_missing_values}, so their "
            "variances differ from the eigenvalues. T², Q, cross-validation and the bootstrap do not apply."
        )
        self.diagnostics.append(Diagnostic("polychoric", text))
        if pairs := self._format_pairs(np.abs(estimates) >= polychoric.MAX_CORRELATION):
            text = (
                f"The polychoric correlation is ±1 for {pairs}, since no two samples contradict a perfect association. "
                "With rare answers or few samples, such an estimate is unreliable."
            )
            self.diagnostics.append(Diagnostic("polychoric-bound", text, USE_PEARSON_EDIT, is_warning=True))
        if self.is_smoothed:
            text = (
                "The polychoric correlation matrix was not positive definite, so it was smoothed. No correlation "
                f"changed by more than {np.abs(correlations - estimates).max():.2g}."
            )
            self.diagnostics.append(Diagnostic("smoothed", text, is_warning=True))

    @cached_property
    def _has_missing_values(self) -> bool:
        return bool(self._codes.min() < 0)

    def describe_algorithm(self) -> str:
        details = [
            "two-step estimates without continuity correction",
            *["pairwise over missing values"] * self._has_missing_values,
            *["smoothed to be positive definite"] * self.is_smoothed,
        ]
        return f" on polychoric correlations ({', '.join(details)}), with scores from the standardised answers,"

    @cached_property
    def parallel_thresholds(self) -> Floats:
        """The thresholds from polychoric correlations of shuffled answers (Garrido et al., 2013).

        These vary more than Pearson correlations of normal data do, most of all for skewed or binary variables.
        """
        codes, variance = self._codes, self.z.total_variance / len(self._codes)
        (p, n), category_count = codes.shape, int(codes.max()) + 1

        def simulate_spectrum(seed: int) -> Floats:
            counts = polychoric.count_pairs(np.random.default_rng(seed).permuted(codes, axis=1))
            estimates = polychoric.estimate_correlations(counts, _SIMULATION_TOLERANCE)
            return np.linalg.eigvalsh(polychoric.smooth_correlations(estimates))[::-1] * variance

        return retention.simulate_thresholds(simulate_spectrum, (p * category_count) ** 2 * (n // 8 + 500))

    @cached_property
    def validation_errors(self) -> Floats:
        raise InputError(
            "Cross-validation has no meaning for polychoric correlations, which predict no observed value.",
            Edit("Use parallel analysis", assign(ComponentSettings, components="parallel")),
        )


def _validate_preprocessing(preprocessed: PreprocessedData, settings: DecompositionSettings) -> None:
    """Raise InputError unless the fitted values are the answers themselves, standardised, in enough rows."""
    if names := [column.name for column in preprocessed.source_variables[preprocessed.numeric_count :]]:
        text = f"{format_names(names)} {select_plural(len(names), 'has', 'have')} categories in no order."
        raise _build_not_ordinal_error(text, names, preprocessed)
    if preprocessed.settings.transforms or preprocessed.batch_correction:
        edit = Edit("Remove those steps", assign(PreprocessingSettings, transforms=(), batch=None, preserve=()))
        text = "Polychoric correlations need the answers as they were given, with no transform or batch removal."
        raise InputError(text, edit, USE_PEARSON_EDIT)
    if settings.scale != "standard":
        edit = Edit("Standardise", assign(DecompositionSettings, scale="standard"))
        raise InputError("Polychoric correlations need standardised variables.", edit, USE_PEARSON_EDIT)
    if (n := preprocessed.source.fitted_row_count) <= (p := len(preprocessed.variables)):
        size = f"{format_count(n, 'sample')} of {format_count(p, 'variable')}"
        raise InputError(f"Polychoric correlations need more samples than variables, not {size}.", USE_PEARSON_EDIT)


def _build_not_ordinal_error(cause: str, names: list[str], preprocessed: PreprocessedData) -> InputError:
    edits = [USE_PEARSON_EDIT]
    if len(preprocessed.source_variables) - len(names) >= 2:
        label = f"Leave {select_plural(len(names), 'it', 'them')} out"
        edits.insert(0, Edit(label, append(RoleOverrides, ignore=tuple(names))))
    return InputError(f"Polychoric correlations need ordinal variables, such as ratings, but {cause}", *edits)


def _select_answers(preprocessed: PreprocessedData) -> ChunkedMatrix:
    """Return the variables before missing values are estimated. A constant substitute, such as 0, is an answer."""
    answers = preprocessed.table.select_matrix(preprocessed.variables)
    if not preprocessed.low_imputer:
        return answers
    imputer = preprocessed.low_imputer.select_variables(preprocessed.variable_names)
    return answers.transform_blocks(lambda block, _: imputer.transform(block), "Imputing")


def _encode_categories(preprocessed: PreprocessedData) -> Codes:
    """Return the codes (p, n) of the fitted rows. Raises InputError if a variable is not ordinal."""
    answers, invalid_names = _select_answers(preprocessed), []
    codes = np.empty((answers.column_count, preprocessed.source.fitted_row_count), np.int8)
    for index in iter_with_progress(range(len(codes)), "Counting the answers"):
        values = answers.get_column(index)[preprocessed.fitted_mask]
        is_missing = np.isnan(values)
        categories = np.unique(values[~is_missing])
        are_integers = np.array_equal(categories, categories.round())
        do_repeat = len(values) - is_missing.sum() >= _MIN_ROWS_PER_FRACTIONAL_CATEGORY * len(categories)
        if len(categories) > MAX_CATEGORY_COUNT or not (are_integers or do_repeat):
            invalid_names.append(preprocessed.variable_names[index])
        else:
            codes[index] = (values > categories[:-1, None]).sum(axis=0, dtype=np.int8) - is_missing
    if invalid_names:
        subject = f"{format_names(invalid_names)} {select_plural(len(invalid_names))}"
        text = f"{subject} not on a scale of up to {MAX_CATEGORY_COUNT} points."
        raise _build_not_ordinal_error(text, invalid_names, preprocessed)
    return codes


POLYCHORIC_PCA = MethodDefinition(
    "Polychoric PCA",
    "principal component analysis",
    name="polychoric",
    fit_type=PolychoricFit,
    model_type=LinearModel,
    capabilities=(HasLoadings, HasRetentionRules),
    limitation="PCA of polychoric correlations, which describe unobserved variables",
)
