"""Detect columns that summarise the other columns."""

from collections.abc import Iterable

from pcadesk.core.data.table import RoleReason
from pcadesk.io.detection import name_patterns
from pcadesk.io.detection.columns.rule import ColumnEvidence, define_column_rule
from pcadesk.io.parsed_table import ParsedColumn


@define_column_rule(RoleReason.SUMMARY)
def find_summary_columns(evidence: ColumnEvidence) -> Iterable[ParsedColumn]:
    """Find columns such as `Mean` or `Total`, and statistics such as `SD` with them, if they are a minority.

    The result applies only if the table is transposed, since a mean can be a variable but not a sample.
    """
    candidates = evidence.list_named_candidates()
    summaries = [column for column, words in candidates if name_patterns.is_summary_column_name(words)]
    if not summaries:
        return []
    summaries += [
        column
        for column, words in candidates
        if name_patterns.is_ambiguous_summary_label(words) or name_patterns.is_summary_label(words)
    ]
    return summaries if 2 * len(set(summaries)) < len(evidence.candidates) else []
