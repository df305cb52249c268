"""Blanks and QC samples that no filter uses, and filters that cannot work as they are set."""

from collections.abc import Iterator

import numpy as np

from pcadesk.core.analysis import Analysis
from pcadesk.core.diagnostics.filter_suggestion import suggest_filters
from pcadesk.core.diagnostics.value_sample import sample_values
from pcadesk.core.edits import Edit
from pcadesk.core.formatting import format_list, format_percent
from pcadesk.core.messages import Diagnostic
from pcadesk.core.preprocessing.filters.blank_ratio import BLANK_FILTER
from pcadesk.core.preprocessing.filters.presence import PRESENCE_FILTER
from pcadesk.core.preprocessing.filters.qc_rsd import QC_FILTER
from pcadesk.core.preprocessing.filters.reference_samples import BLANKS, QC_SAMPLES, recognize_reference_samples

_MAX_ROW_COUNT = 50_000  # more than any run of injections
_MIN_VARIABLE_COUNT = 10
_MIN_LEVEL_RATIO = 8  # the levels of raw intensities span orders of magnitude
_MAX_LOGARITHM, _MAX_LOGARITHM_LEVEL_RATIO = 45, 3
_MAX_NEGATIVE_FRACTION = 0.2  # background subtraction leaves some
_MIN_DOMINANT_FRACTION = 0.5  # of PC1's sum of squares


def find_unused_reference_samples(analysis: Analysis) -> Iterator[Diagnostic]:
    """Offer the filters for the blanks and QC samples of a table of intensities, unless a setting uses them."""
    table, settings = analysis.table, analysis.settings.preprocessing
    if table.row_count > _MAX_ROW_COUNT or len(table.variables) < _MIN_VARIABLE_COUNT:
        return
    sample = sample_values(table)
    if not len(sample.positive_values) or sample.negative_fraction > _MAX_NEGATIVE_FRACTION:
        return
    with np.errstate(all="ignore"):
        if not sample.level_ratio > _MIN_LEVEL_RATIO:
            return
    suggestion = suggest_filters(table)
    subjects, actions, changes, blank_fraction = [], [], [], 0.0
    if suggestion.blank_count and not BLANKS.is_used(settings):
        blank_fraction = _compute_blank_fraction(analysis)
        subjects.append(BLANKS.format_count(suggestion.blank_count))
        actions.append("leave the blanks out of the fit")
        changes.append(BLANKS.build_exclusion(True))
        if ratio := suggestion.min_blank_ratio:
            actions.append(f"remove the variables below {ratio:g} times their level in the blanks")
            changes.append(BLANK_FILTER.build_change(ratio))
    if (rsd := suggestion.max_qc_rsd) and not QC_SAMPLES.is_used(settings):
        subjects.append(QC_SAMPLES.format_count(suggestion.qc_count))
        actions.append(f"remove the variables with an RSD above {rsd:g}% in the QC samples")
        changes.append(QC_FILTER.build_change(rsd))
    if not changes:
        return
    text = f"The table has {format_list(subjects)}. It is usual to {format_list(actions)}."
    if is_dominant := blank_fraction > _MIN_DOMINANT_FRACTION:
        text = f"Blanks make {format_percent(blank_fraction)} of PC1. {text}"
    yield Diagnostic("reference-samples", text, Edit("Apply the filters", *changes), is_prominent=is_dominant)


def _compute_blank_fraction(analysis: Analysis) -> float:
    """Return the fraction of PC1's sum of squares that the fitted blanks have."""
    rows = analysis.preprocessed.local_rows.fitted_indices
    squares = analysis.compute_scores(range(1), rows)[:, 0] ** 2
    return float(squares[recognize_reference_samples(analysis.table, BLANKS).mask[rows]].sum() / squares.sum())


def find_filtered_logarithms(analysis: Analysis) -> Iterator[Diagnostic]:
    """Warn of a ratio or an RSD of values that are logarithms or centred."""
    filters = [item.definition for item in analysis.preprocessed.filters if item.definition is not PRESENCE_FILTER]
    if not filters or not len((sample := sample_values(analysis.table)).positive_values):
        return
    if sample.negative_fraction > _MAX_NEGATIVE_FRACTION or (
        sample.variable_count >= _MIN_VARIABLE_COUNT
        and sample.get_quantile(0.99) < _MAX_LOGARITHM
        and sample.get_quantile(0.5) > 2  # values that were normalised to a reference are near 1
        and sample.level_ratio < _MAX_LOGARITHM_LEVEL_RATIO
    ):
        for definition in filters:
            text = f"{definition.label}: the values look like logarithms or are centred, and it needs raw intensities."
            yield Diagnostic("filtered-logarithms", text, definition.build_removal())


def find_ineffective_presence(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report a grouping without a minimum presence, and a minimum that looks like a fraction."""
    settings = analysis.settings.preprocessing
    if (minimum := settings.min_presence) is None and settings.presence_by:
        text = "Groups are chosen for the presence filter, but it has no minimum, and so removes nothing."
        minimum = PRESENCE_FILTER.default_threshold
    elif minimum and minimum <= 1 and minimum * analysis.table.row_count <= 100:
        text = f"The minimum presence is {minimum:g}%, which a single sample meets. Is {100 * minimum:g}% meant?"
        minimum = round(100 * minimum, 10)
    else:
        return
    yield Diagnostic("ineffective-presence", text, Edit(f"Require {minimum:g}%", PRESENCE_FILTER.build_change(minimum)))
