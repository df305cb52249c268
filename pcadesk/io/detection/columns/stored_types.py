"""Detect columns that the file itself stores as an index, a category or a period."""

from collections.abc import Iterable

from pcadesk.core.data.table import RoleReason
from pcadesk.io.detection.columns.rule import ColumnEvidence, define_column_rule
from pcadesk.io.parsed_table import ParsedColumn


def _select_stored(evidence: ColumnEvidence, reason: RoleReason) -> list[ParsedColumn]:
    stored_reasons = evidence.grid.stored_reasons if evidence.grid else ()
    indices = {index for index, stored_reason in stored_reasons if stored_reason is reason}
    return [column for column in evidence.candidates if column.index in indices] if indices else []


@define_column_rule(RoleReason.DATE)
def find_stored_periods(evidence: ColumnEvidence) -> Iterable[ParsedColumn]:
    return _select_stored(evidence, RoleReason.DATE)


@define_column_rule(RoleReason.IDENTIFIER)
def find_stored_indices(evidence: ColumnEvidence) -> Iterable[ParsedColumn]:
    return _select_stored(evidence, RoleReason.IDENTIFIER)


@define_column_rule(RoleReason.CATEGORY)
def find_stored_categories(evidence: ColumnEvidence) -> Iterable[ParsedColumn]:
    """Find numbered categories, except a questionnaire's items: those on one scale, or the table's only numbers."""
    columns = _select_stored(evidence, RoleReason.CATEGORY)
    if not columns or len(columns) == len(evidence.candidates) > 1:
        return []
    items = {profile.column for profile in evidence.list_profiles() if evidence.has_common_scale(profile)}
    return [column for column in columns if column not in items and column.name not in evidence.answer_names]
