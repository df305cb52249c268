"""What every filter of variables declares, takes and returns."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from pcadesk.core.arrays import Bools, Floats, Ints
from pcadesk.core.data.table import Column, Table
from pcadesk.core.edits import Change, Edit
from pcadesk.core.messages import InputError
from pcadesk.core.preprocessing.filters.reference_samples import BLANKS, QC_SAMPLES, ReferenceKind, find_reference_rule
from pcadesk.core.preprocessing.row_source import RowSource
from pcadesk.core.settings import PreprocessingSettings


class FilterInputs(Struct, frozen=True, eq=False, dict=True):
    table: Table
    variables: list[Column]
    settings: PreprocessingSettings
    rows: RowSource  # the raw values of `variables`

    @cached_property
    def study_rows(self) -> RowSource:
        """`rows` without blanks in the fit, and without QC samples unless there are no others.

        Samples with an ambiguous name are QC samples only if a setting uses QC samples.
        """
        blanks, qc_samples = (find_reference_rule(self.table, kind, self.settings) for kind in (BLANKS, QC_SAMPLES))
        if not (rows := self.rows.remove_fitted_rows(blanks.select_rows)).fitted_row_count:
            raise InputError("Every sample in the fit is a blank.")
        if qc_samples.is_ambiguous and not QC_SAMPLES.is_used(self.settings):
            return rows
        study_rows = rows.remove_fitted_rows(qc_samples.select_rows)
        return study_rows if study_rows.fitted_row_count else rows

    def require_samples(self, kind: ReferenceKind, min_count: int) -> RowSource:
        """Return `rows` with all the samples of `kind` in the fit. Raises InputError for fewer than `min_count`."""
        rule = find_reference_rule(self.table, kind, self.settings)
        rows = self.rows.select_fitted_rows(rule.select_rows)
        if rule.size >= min_count:
            return rows
        if rule.size:
            cause = f"the only one is {rows.summarize_fitted_rows().title_list}"
        else:
            cause = "no label or annotation marks any"
        raise InputError(f"It needs at least {kind.format_count(min_count)}, and {cause}. {kind.format_hint()}")


class FilterScores(NamedTuple):
    values: Floats  # for each variable, in the unit of the threshold; NaN fails every threshold

    criterion: str  # completes “Variables were kept if”


class VariableFilter(Struct, frozen=True):
    """A filter keeps the variables whose score reaches its threshold, or with `is_maximum` does not exceed it."""

    name: str
    label: str
    description: str
    axis_title: str  # names the score
    reference_kind: ReferenceKind | None
    threshold_field: str  # of PreprocessingSettings; the filter is off while that is None
    default_threshold: float
    is_maximum: bool
    compute_scores: Callable[[FilterInputs], FilterScores]
    format_remark: Callable[[float], str]  # why a variable with this score is removed, in a few words
    optional_fields: tuple[str, ...] = ()  # of PreprocessingSettings; they become None with the threshold

    def get_threshold(self, settings: PreprocessingSettings) -> float | None:
        threshold: float | None = getattr(settings, self.threshold_field)
        return threshold

    def build_change(self, threshold: float | None) -> Change:
        return Change(PreprocessingSettings, {self.threshold_field: threshold})

    def build_removal(self, label: str = "Remove the filter") -> Edit:
        return Edit(label, Change(PreprocessingSettings, dict.fromkeys((self.threshold_field, *self.optional_fields))))

    def mask_passing(self, scores: Floats, threshold: float) -> Bools:
        """A score that equals `threshold` but for rounding passes."""
        return scores <= threshold * (1 + 1e-12) if self.is_maximum else scores >= threshold * (1 - 1e-12)


class FilterResult(NamedTuple):
    definition: VariableFilter
    threshold: float
    criterion: str
    input_indices: Ints  # of the variables that the earlier filters left
    scores: Floats  # this and `is_kept` are for `input_indices`
    is_kept: Bools


class AppliedFilter(Struct, frozen=True, eq=False):
    definition: VariableFilter
    criterion: str
    input_count: int  # of the variables that the earlier filters left
    removed_scores: dict[str, float]  # by the name of each variable that it removed
