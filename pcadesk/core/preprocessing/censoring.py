"""Evidence that a table's missing values are left-censored: absent because they were below a detection limit."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from pcadesk.core.arrays import Bools, Floats, find_top_indices
from pcadesk.core.data.table import FeatureKind
from pcadesk.core.evidence import DECISIVE, STRONG, WEAK, Observation, Verdict, weigh_evidence
from pcadesk.core.preprocessing.low_imputer import FOLD_CHANGE

_SAMPLE_CELL_COUNT = 300_000
_MIN_SAMPLE_ROW_COUNT, _MAX_SAMPLE_ROW_COUNT = 100, 1000
_MIN_VARIABLE_COUNT = 8
_MIN_INCOMPLETE_COUNT = 4  # of variables
_MAX_RATING = 100
_MIN_WIDE_COUNT = 100  # of variables
_MAX_LOGARITHM = 64
_MAX_RANDOM_RATE = 0.1  # abundant variables that are missing more often than this are really absent
_MIN_SCORE = 2.5  # the z-score from which a tendency is evidence


def count_sample_rows(variable_count: int) -> int:
    """Return the number of rows on which the missing values of `variable_count` variables are assessed."""
    return int(np.clip(_SAMPLE_CELL_COUNT // variable_count, _MIN_SAMPLE_ROW_COUNT, _MAX_SAMPLE_ROW_COUNT))


class CensoringEvidence:
    """Statistics of `values` (n, p), a sample of rows with NaN for the missing values."""

    def __init__(self, values: Floats, feature_kind: FeatureKind | None = None) -> None:
        is_missing = np.isnan(values)
        self.has_values = has_values = ~is_missing.all(axis=1)
        self.values, self.is_missing, self.feature_kind = values[has_values], is_missing[has_values], feature_kind
        self.missing_counts = self.is_missing.sum(axis=0)
        self.is_measured = self.missing_counts < len(self.values)
        self._is_spectrometry = feature_kind in (FeatureKind.PROTEIN, FeatureKind.METABOLITE)
        self.is_incomplete = self.is_measured & (self.missing_counts > 0)

    @cached_property
    def _sorted_values(self) -> Floats:
        observed = self.values[~self.is_missing]
        return np.sort(observed[:: len(observed) // 50_000 + 1])

    @cached_property
    def is_logarithmic(self) -> bool:
        """Whether the values are small, and lack the long upper tail of raw abundances."""
        if not self._sorted_values.size:
            return False
        low, median, high = np.quantile(self._sorted_values, [0.01, 0.5, 0.99])
        return bool(max(high, -low) < _MAX_LOGARITHM and low != 0 and high - median < 4 * (median - low))

    @property
    def is_plainly_logarithmic(self) -> bool:
        """Whether the values are also often negative, or so far from 0 that a fifth of one would be an outlier."""
        if not self.is_logarithmic:
            return False
        low, median = np.quantile(self._sorted_values, [0.01, 0.5])
        return bool(low < 0 or (low > median / 3 and len(self.is_measured) >= _MIN_WIDE_COUNT))

    @cached_property
    def _logarithms(self) -> Floats:
        """`values` on a logarithmic scale, with 0 for the missing ones."""
        if self.is_logarithmic:
            return np.where(self.is_missing, 0, self.values)
        floor = self._sorted_values[self._sorted_values > 0][:1].sum() or 1
        return np.where(self.is_missing, 0, np.log(np.fmax(self.values, floor)))

    @cached_property
    def _levels(self) -> Floats:
        return self._logarithms.sum(axis=0) / np.maximum(len(self.values) - self.missing_counts, 1)

    @cached_property
    def _deviations(self) -> Floats:
        return np.where(self.is_missing, 0, self._logarithms - self._levels)

    @cached_property
    def _sds(self) -> Floats:
        return np.sqrt((self._deviations**2).sum(axis=0) / np.maximum(len(self.values) - self.missing_counts - 1, 1))

    @property
    @np.errstate(over="ignore")  # the fit refuses such values
    def log_shift(self) -> float:
        """What to subtract from a logarithm to divide by about five. The spread stands in for the unknown base."""
        spread = max(self._sorted_values.std(), 3 * np.median(self._sds[self.is_measured]))
        return float(min(spread, np.log2(FOLD_CHANGE)))

    @cached_property
    def _level_ranks(self) -> Floats:
        """The rank of each variable's mean among the variables, from 0 to 1."""
        ordered = np.sort(self._levels[self.is_measured])
        return (np.searchsorted(ordered, self._levels) + np.searchsorted(ordered, self._levels, "right")) / (
            2 * len(ordered)
        )

    @cached_property
    def _pattern_sizes(self) -> Floats:
        """For each variable, the number of variables that are missing in exactly the same rows."""
        packed = np.ascontiguousarray(np.packbits(self.is_missing, axis=0).T)
        _, inverse, counts = np.unique(packed.view(f"V{packed.shape[1]}"), return_inverse=True, return_counts=True)
        return counts[inverse.ravel()]

    @cached_property
    def _weights(self) -> Floats:
        """The weight of each variable as a witness. Those that were omitted together count as one, beyond chance."""
        max_count = 1 + len(self.is_measured) / 2 ** min(len(self.values), 30)
        return np.where(self.is_incomplete, np.minimum(max_count / self._pattern_sizes, 1), self.is_measured)

    @cached_property
    def level_score(self) -> float:
        """The z-score of the tendency of the variables with low means to have more missing values."""
        weights, fractions = self._weights, np.sqrt(self.missing_counts)
        if np.average(self._level_ranks, weights=weights * self.missing_counts) > 0.45:
            return 0
        (variance, covariance), (_, rank_variance) = np.cov(fractions, self._level_ranks, aweights=weights)
        return float(-covariance * np.sqrt((weights.sum() - 1) / max(variance * rank_variance, 1e-12)))

    @cached_property
    def _predicted_ranks(self) -> Floats:
        """For each variable, the probability that the others predict more for a missing cell than for a measured one.

        It is 0.5 for values that are missing at random, and for a complete variable.
        """
        z = self._deviations / np.where(self._sds > 0, self._sds, 1)
        own = z[:, self.is_incomplete]
        predictions = np.linalg.multi_dot([z, z.T, own]) - own * (own**2).sum(axis=0)
        ranks = predictions.argsort(axis=0).argsort(axis=0)
        counts = self.missing_counts[self.is_incomplete]
        rank_sums = (ranks * self.is_missing[:, self.is_incomplete]).sum(axis=0) - counts * (counts - 1) / 2
        result = np.full(len(self.is_measured), 0.5)
        result[self.is_incomplete] = rank_sums / (counts * (len(z) - counts))
        return result

    @cached_property
    def prediction_score(self) -> float:
        """The z-score of a sign test that cells are missing where the other variables predict low values."""
        weights, ranks = self._weights[self.is_incomplete], self._predicted_ranks[self.is_incomplete]
        if np.average(ranks, weights=weights) > 0.42:
            return 0
        # Variables are no independent witnesses if they are missing in the same few rows.
        row_counts = self.is_missing[:, self.is_incomplete] @ weights
        count = min(weights.sum(), 4 * row_counts.sum() ** 2 / (row_counts**2).sum())
        return float(np.average(np.sign(0.5 - ranks), weights=weights) * np.sqrt(count))

    @property
    def _has_absent_block(self) -> bool:
        """Whether far more variables lack exactly the same three or more rows than the rates of those rows explain."""
        n, p = self.values.shape
        is_candidate = self.is_incomplete & (self.missing_counts >= 3) & (self.missing_counts <= n - 2)
        rates, sizes = self.is_missing.mean(axis=1, keepdims=True), self._pattern_sizes[is_candidate]
        expected_sizes = p * np.where(self.is_missing[:, is_candidate], rates, 1 - rates).prod(axis=0)
        return bool((sizes >= max(10, p / 100) + 2 * expected_sizes).any())

    @property
    def _has_common_limit(self) -> bool:
        """Whether the most incomplete variables have nearly, but not exactly, the same smallest value."""
        columns = find_top_indices(self.missing_counts * self.is_measured, max(self.is_incomplete.sum() // 2, 3))
        minima = np.where(self.is_missing, np.inf, self._logarithms)[:, columns].min(axis=0)
        return bool(0 < np.median(np.abs(minima - np.median(minima))) < 0.1 * np.median(self._sds[self.is_measured]))

    @property
    def _has_ratings(self) -> bool:
        """Whether the usual incomplete variable holds small whole numbers, such as answers, ranks or cover classes."""
        values = np.nan_to_num(self.values[:, self.is_incomplete])
        return bool(((values % 1 == 0) & (values <= _MAX_RATING)).all(axis=0).mean() > 0.5)

    @property
    def can_be_censored(self) -> bool:
        """Whether the variables can have a detection limit, which spectra and ratings do not."""
        has_ratings = self.is_incomplete.any() and self._has_ratings and not self._is_spectrometry
        return not has_ratings and self.feature_kind is not FeatureKind.WAVELENGTH

    @cached_property
    def observations(self) -> list[Observation]:
        if (
            self.is_measured.sum() < _MIN_VARIABLE_COUNT
            or self.is_incomplete.sum() < _MIN_INCOMPLETE_COUNT
            or not self.can_be_censored
        ):
            return []
        with np.errstate(all="ignore"):  # values near the limits of float64 overflow, and the fit refuses them
            return list(self._observe_censoring())

    @property
    def verdict(self) -> Verdict:
        return weigh_evidence(self.observations)

    @property
    def reason(self) -> str:
        """The strongest observation in favour of censoring."""
        return max(self.observations, key=lambda observation: observation.weight).reason

    def _observe_censoring(self) -> Iterator[Observation]:
        n, p = self.values.shape
        is_wide = p >= max(_MIN_WIDE_COUNT, 2 * n) and self.feature_kind is None
        if self._is_spectrometry or is_wide:
            yield Observation(WEAK, "")
            if self._has_absent_block:
                yield Observation(STRONG, "many variables are absent from the same samples")
        elif np.count_nonzero(self.values == 0) > 0.01 * n * p:  # so there is another way to write "none"
            yield Observation(-STRONG, "")
        if self.level_score > _MIN_SCORE and self._has_common_limit:
            yield Observation(STRONG, "the measured values end at one limit")
        for score, reason in (
            (self.level_score, "low-abundance variables are missing more often"),
            (self.prediction_score, "values are missing where the other variables predict low ones"),
        ):
            if score > _MIN_SCORE:
                yield Observation(DECISIVE if score > 4.2 else STRONG if score > 3.2 else WEAK, reason)

    def find_random_columns(self) -> tuple[Bools, float]:
        """Return the variables whose missing values are sporadic, although the table is censored.

        Also return the fraction of these that a row can lack by chance. A row that lacks more is itself depleted.
        """
        is_abundant = self.is_measured & (self._level_ranks >= np.quantile(self._level_ranks[self.is_measured], 2 / 3))
        fractions = self.is_missing[:, is_abundant].mean(axis=1)
        rate = min(float(np.quantile(fractions, 0.3)), _MAX_RANDOM_RATE)
        max_fraction = 0.05 + 2 * rate + 1 / int(is_abundant.sum())
        is_missing = self.is_missing[fractions <= max_fraction]
        counts, expected_count = is_missing.sum(axis=0), len(is_missing) * rate
        is_random = counts <= min(1 + expected_count + 3 * np.sqrt(expected_count), len(is_missing) / 3)
        is_random &= self._sds > 0
        if self.level_score > _MIN_SCORE:
            # Censoring reaches up to the highest quintile of levels that lacks over twice as many values as the top.
            bins = np.minimum(5 * self._level_ranks, 4).astype(np.intp)
            mean_counts = np.bincount(bins, counts, 5) / np.maximum(np.bincount(bins, minlength=5), 1)
            is_excessive = mean_counts > 2 * mean_counts[-1] + 0.005 * len(is_missing)
            is_random &= bins > np.flatnonzero(is_excessive).max(initial=0)
        if self.prediction_score > _MIN_SCORE:
            is_random &= (self._predicted_ranks > 0.3) | (counts <= 1)
        return is_random, max_fraction
