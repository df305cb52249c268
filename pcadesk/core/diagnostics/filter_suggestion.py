"""The filters that suit a table of raw intensities, given its blanks and QC samples."""

from copy import replace
from typing import NamedTuple

import numpy as np

from pcadesk.core.arrays import Floats
from pcadesk.core.caching import cache_by_owner
from pcadesk.core.data.table import Table
from pcadesk.core.edits import Change, assign
from pcadesk.core.preprocessing.filters.blank_ratio import BLANK_FILTER
from pcadesk.core.preprocessing.filters.qc_rsd import QC_FILTER, compute_rsds
from pcadesk.core.preprocessing.filters.reference_samples import BLANKS, QC_SAMPLES, recognize_reference_samples
from pcadesk.core.preprocessing.filters.variable_filter import FilterInputs
from pcadesk.core.preprocessing.local_rows import LocalRows
from pcadesk.core.settings import PreprocessingSettings

_MIN_SAMPLE_COUNT = 3  # of study samples, and of QC samples
_MIN_KEPT_COUNT = 10  # of variables
_LARGE_RATIO = 10
_MIN_ABOVE_BLANK_FRACTION = 0.15  # of the variables
_MIN_REPEATABLE_FRACTION = 0.4  # of the variables; fewer, and the run has a drift that needs attention first
_MAX_RSD_RATIO = 0.8  # QC samples to study samples, for the median variable


class FilterSuggestion(NamedTuple):
    """A count is 0 unless both the names and the values show that the table has such samples."""

    blank_count: int = 0
    qc_count: int = 0
    min_blank_ratio: float | None = None
    max_qc_rsd: float | None = None

    def to_change(self) -> Change:
        """Set the same fields whatever is suggested. QC samples stay in the fit, where they show the repeatability."""
        return assign(
            PreprocessingSettings,
            exclude_blanks=self.blank_count > 0,
            min_blank_ratio=self.min_blank_ratio,
            max_qc_rsd=self.max_qc_rsd,
        )


@cache_by_owner
def suggest_filters(table: Table) -> FilterSuggestion:
    """Return what suits `table`, whose values must be intensities that are not logarithms."""
    blanks, qc_samples = (recognize_reference_samples(table, kind) for kind in (BLANKS, QC_SAMPLES))
    study_mask, suggestion = ~(blanks.mask | qc_samples.mask), FilterSuggestion()
    if study_mask.all() or study_mask.sum() < _MIN_SAMPLE_COUNT or len(table.variables) < _MIN_KEPT_COUNT:
        return suggestion
    settings = PreprocessingSettings(min_blank_ratio=BLANK_FILTER.default_threshold)
    rows = replace(LocalRows.from_table(table, table.variables, (), ""), fitted_mask=study_mask)
    inputs, is_kept = FilterInputs(table, table.variables, settings, rows), np.ones(len(table.variables), bool)
    if blanks.size and _are_blanks_empty(ratios := BLANK_FILTER.compute_scores(inputs).values):
        suggestion = FilterSuggestion(blanks.size)
        if (is_above := BLANK_FILTER.mask_passing(ratios, BLANK_FILTER.default_threshold)).sum() >= _MIN_KEPT_COUNT:
            is_kept, suggestion = is_above, suggestion._replace(min_blank_ratio=BLANK_FILTER.default_threshold)
    if qc_samples.size >= _MIN_SAMPLE_COUNT:
        qc_rsds, study_rsds = (
            compute_rsds(replace(rows, fitted_mask=qc_samples.mask))[is_kept],
            compute_rsds(rows)[is_kept],
        )
        if 2 * np.sum(qc_rsds < _MAX_RSD_RATIO * study_rsds) > np.isfinite(qc_rsds + study_rsds).sum():
            kept_count = QC_FILTER.mask_passing(qc_rsds, threshold := QC_FILTER.default_threshold).sum()
            keeps_enough = kept_count >= max(_MIN_KEPT_COUNT, _MIN_REPEATABLE_FRACTION * len(qc_rsds))
            suggestion = suggestion._replace(qc_count=qc_samples.size, max_qc_rsd=threshold if keeps_enough else None)
    return suggestion


def _are_blanks_empty(ratios: Floats) -> bool:
    """Whether many variables are far above the blanks and few far below, unlike in a control group named “Blank”."""
    above_fraction, below_fraction = np.mean(ratios > _LARGE_RATIO), np.mean(ratios < 1 / _LARGE_RATIO)
    return bool(above_fraction >= max(_MIN_ABOVE_BLANK_FRACTION, 1.5 * below_fraction))
