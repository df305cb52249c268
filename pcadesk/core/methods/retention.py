"""The rules that select the number of components to retain."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pcadesk.core.arrays import Bools, Floats, Ints, sample_indices
from pcadesk.core.data.chunked_matrix import CELLS_PER_BLOCK
from pcadesk.core.data.storage import memory_budget
from pcadesk.core.linalg.lanczos import compute_eigenpairs, compute_eigenvalues
from pcadesk.core.methods.scaled_matrix import ScaledMatrix
from pcadesk.core.options import Choice, parse_integer
from pcadesk.core.parallel import iter_with_progress, map_with_progress
from pcadesk.core.preprocessing.batches.correction import BatchCorrection


@dataclass(frozen=True)
class RetentionRule(Choice):
    name: str = ""  # for the message that no component passes the rule; empty if one always does


RETENTION_RULES = {
    "all": RetentionRule("All", "all of them"),
    "kaiser": RetentionRule("Kaiser's rule", "those above the mean eigenvalue, by Kaiser's rule", "Kaiser's rule"),
    "parallel": RetentionRule(
        "Parallel analysis",
        "those above the 95th percentile of uncorrelated data, by parallel analysis",
        "parallel analysis",
    ),
    "broken-stick": RetentionRule(
        "Broken stick", "those above their expected variance under the broken-stick model", "the broken-stick rule"
    ),
    "cv": RetentionRule(
        "Cross-validation",
        "by seven-fold cross-validation, in which each had to add 1% of the highest Q² or remove 40% of the remaining "
        "prediction error, on average",
        "cross-validation",
    ),
    "cv-minimum": RetentionRule(
        "Cross-validation (least error)",
        "the number that best predicts held-out cells in cross-validation",
        is_listed=False,
    ),
}
CROSS_VALIDATION_RULES = ("cv", "cv-minimum")

MAX_VALIDATION_ROW_COUNT = 10_000
MAX_VALIDATION_COMPONENT_COUNT = 100
VALIDATION_FOLD_COUNT = 7
MIN_Q2_GAIN = 0.01  # for each component, as a fraction of the highest cumulative Q²
MAX_ERROR_RATIO = 0.6  # for each further component, of the errors with and without it


def normalize_rule(text: str) -> str:
    """Return the value of --components as the settings store it: a rule's key, a count, or a percentage.

    A fraction such as "0.9" becomes "90%". Raises ValueError for any other `text`.
    """
    text = text.lower().replace(" ", "")
    if text in RETENTION_RULES:
        return text
    if text.isdecimal():
        return str(parse_integer(text))
    percentage = float(text.rstrip("%").replace(",", ".")) * (1 if text.endswith("%") else 100)
    if not 0 < percentage <= 100:
        raise ValueError(f"the rule {text!r} is {percentage}% of the variance, expected above 0 and at most 100")
    return f"{percentage:.12g}%"


def describe_rule(rule: str) -> str:
    """Return the phrase for `rule` in the methods paragraph."""
    if rule in RETENTION_RULES:
        return RETENTION_RULES[rule].phrase
    return f"the fewest that explain {rule} of the variance" if rule.endswith("%") else "a number fixed by the analyst"


def count_leading_above(variances: Floats, thresholds: Floats | float) -> int:
    """Return the number of `variances` above their `thresholds` before the first that is not."""
    return int(np.logical_and.accumulate(variances > thresholds).sum())


def compute_broken_stick_ratios(component_count: int) -> Floats:
    """Return the expected lengths, descending, of the pieces of a unit stick that is broken at random points."""
    return (1 / np.arange(component_count, 0, -1)).cumsum()[::-1] / component_count


def select_validated_count(errors: Floats) -> int:
    """Return a parsimonious number of components, given the cross-validated `errors` with 0, 1, 2, … components.

    The least error is no guide: where the noise of neighbouring variables is correlated, as in spectra, the error keeps
    falling slowly up to the rank. So each component is charged MIN_Q2_GAIN. Smaller components follow for as long as
    they cut the error by MAX_ERROR_RATIO each, which noise does not. Both are averages, so a plateau can be passed.
    """
    counts = np.arange(len(errors))
    count = int((errors + MIN_Q2_GAIN * (errors[0] - errors.min()) * counts).argmin())
    return count + int((errors / MAX_ERROR_RATIO**counts)[count:].argmin())


def compute_parallel_thresholds(z: ScaledMatrix, batch_count: int = 1) -> Floats:
    """Return the thresholds of Horn's parallel analysis, of shape (max_component_count,).

    Each is the 95th percentile of that eigenvalue in seeded simulations of uncorrelated normal columns with the shape
    and standard deviations of `z`. A large table gets fewer than 200 simulations, and a normal approximation.
    Each batch after the first that was removed from `z` counts as one row fewer.
    """
    n, p = max(z.shape[0] - batch_count + 1, 2), z.shape[1]
    rank = min(z.max_component_count, n - 1)  # centring removes one degree of freedom

    def simulate_spectrum(seed: int) -> Floats:
        rng = np.random.default_rng(seed)
        cross_products = np.zeros((rank, rank))
        for columns in np.array_split(np.arange(p), -(-p * rank // CELLS_PER_BLOCK)):
            samples = rng.standard_normal((len(columns), rank))
            if p < n:  # the triangular factor of Bartlett's decomposition has the cross-products of n rows
                samples = np.tril(samples, int(columns[0]) - 1)
                samples[columns - columns[0], columns] = np.sqrt(rng.chisquare(n - 1 - columns))
            samples *= (z.sds[columns] / np.sqrt(np.einsum("ij,ij->i", samples, samples)))[:, None]
            cross_products += samples.T @ samples
        return compute_eigenvalues(cross_products)

    thresholds = simulate_thresholds(simulate_spectrum, p * rank * (rank + 100))
    return np.pad(thresholds, (0, z.max_component_count - rank), "edge")


def compute_permutation_thresholds(z: ScaledMatrix, variable_starts: Ints) -> Floats:
    """Like `compute_parallel_thresholds`, from shuffling each variable's rows (Buja and Eyuboglu, 1992).

    A variable is the columns from one of `variable_starts` to the next, so that its indicators stay together.
    """
    (n, p), columns = z.shape, z.array.T
    memory_budget.require_bytes(3 * columns.nbytes, "Parallel analysis with categorical variables")

    def simulate_spectrum(seed: int) -> Floats:
        rng, shuffled = np.random.default_rng(seed), np.empty((p, n))
        for start, stop in pairwise([*variable_starts.tolist(), p]):
            columns[start:stop].take(rng.permutation(n), axis=1, out=shuffled[start:stop])
        cross_products = shuffled @ shuffled.T if p <= n else shuffled.T @ shuffled
        return compute_eigenvalues(cross_products)[: z.max_component_count] / (n - 1)

    return simulate_thresholds(simulate_spectrum, n * p * (min(n, p) + 20))


def simulate_thresholds(simulate_spectrum: Callable[[int], Floats], operation_count: int) -> Floats:
    """Return the 95th percentile of each eigenvalue. `simulate_spectrum` takes a seed, and costs `operation_count`."""
    simulation_count = int(np.clip(2e9 / operation_count, 8, 200))
    spectra = np.array(list(map_with_progress(simulate_spectrum, range(simulation_count), "Parallel analysis")))
    if simulation_count == 200:
        return np.percentile(spectra, 95, axis=0)
    # The eigenvalues of large tables vary little, and are nearly normal.
    return spectra.mean(axis=0) + 1.645 * spectra.std(axis=0, ddof=1)


def compute_validation_errors(z: ScaledMatrix, correction: BatchCorrection | None = None) -> Floats:
    """Return the cross-validated mean squared errors with 0, 1, … components, for a seeded sample of the rows of `z`.

    Each cell of a held-out row is predicted by least squares from the other cells of that row. With the eigenvectors W
    of the training rows, the error for variable j is the ordinary residual divided by 1 − hⱼ, where hⱼ = Σₖ Wⱼₖ² is the
    variable's leverage. After a batch `correction`, each batch is centred on its training rows, since its corrected
    rows sum to about zero and so would predict one another.
    """
    sample = z.sample_rows(MAX_VALIDATION_ROW_COUNT)
    n, p = sample.shape
    folds = np.random.default_rng(0).permutation(n) % VALIDATION_FOLD_COUNT
    codes = np.zeros(n, np.intp)
    if correction:
        rows = sample_indices(z.local_rows.fitted_indices, MAX_VALIDATION_ROW_COUNT)
        codes = correction.encode_rows(z.local_rows.table, rows)
    train_dof = n - int((folds == 0).sum()) - len(np.unique(codes))
    max_count = max(min(train_dof, p - 1, MAX_VALIDATION_COMPONENT_COUNT), 1)
    errors = np.zeros(max_count + 1)
    for fold in iter_with_progress(range(min(n, VALIDATION_FOLD_COUNT)), "Cross-validating"):
        train, test = _centre_batches(sample, codes, folds != fold)
        if p <= len(train):
            vectors = compute_eigenpairs(train.T @ train)[1][:, :max_count]
        else:
            variances, left_vectors = compute_eigenpairs(train @ train.T)
            singular_values = np.sqrt(np.where(variances > 1e-12 * variances[0], variances, np.inf))
            vectors = train.T @ (left_vectors / singular_values)[:, :max_count]
        scores = test @ vectors
        products = scores.T @ scores
        # The reduction that each component makes in each variable's residual sum of squares.
        reductions = vectors * (2 * test.T @ scores - vectors @ (np.triu(products) + np.triu(products, 1)))
        sums_of_squares = (test**2).sum(axis=0)[:, None]
        residuals = np.maximum(sums_of_squares - reductions.cumsum(axis=1), 1e-13 * sums_of_squares)
        errors[0] += sums_of_squares.sum()
        errors[1:] += (residuals / np.maximum(1 - (vectors**2).cumsum(axis=1), 1e-13) ** 2).sum(axis=0)
    return errors / sample.size


def _centre_batches(sample: Floats, codes: Ints, is_training: Bools) -> tuple[Floats, Floats]:
    """Return the training and test rows less the training mean of their batch, or zero if that has no training row."""
    train, test = sample[is_training], sample[~is_training]
    for code in np.unique(codes):
        in_train, in_test = codes[is_training] == code, codes[~is_training] == code
        if in_train.any():
            mean = train[in_train].mean(axis=0)
            train[in_train] -= mean
            test[in_test] -= mean
        else:
            test[in_test] = 0
    return train, test
