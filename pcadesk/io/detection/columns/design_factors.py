"""Detect numbers that stand for the groups of a design, such as judges, sessions and batches."""

import re
from collections.abc import Iterable
from itertools import takewhile

import numpy as np

from pcadesk.core.arrays import Ints
from pcadesk.core.data import arrow
from pcadesk.core.data.groups import MAX_GROUP_COUNT
from pcadesk.core.data.table import RoleReason
from pcadesk.core.evidence import STRONG, WEAK
from pcadesk.io.detection.columns.profile import ColumnProfile
from pcadesk.io.detection.columns.rule import ColumnEvidence, Proposal, build_proposal, define_weighed_rule

_MIN_ROW_COUNT = 8  # for a pattern to be evidence
_MAX_CROSSED_COLUMN_COUNT = 8
_FACTOR_NOUNS = (
    "judge|assessor|panell?ist|taster|rater|observer|operator|session|treatment|treat|trt|tmt|batch|lot|group|grp|"
    "class|cluster|block|rep|replicate|repetition|plate|cohort|arm|site|station|plot|subplot|transect|cage|tank|"
    "genotype|cultivar|variety|strain|sex|gender|category|experiment|juge|séance|traitement|groupe|bloc|gruppe|"
    "behandlung|klasse|tratamiento|tratamento|grupo|bloque|lote|clase|classe"
)
# These also name measurements: a species richness, a body condition or a reaction time.
_AMBIGUOUS_NOUNS = (
    "species|type|condition|run|trial|visit|wave|period|phase|stage|season|region|zone|location|lab|laboratory|farm|"
    "field|product|wine|breed|origin|label|target|diagnosis|diet|time ?point|time|day|week"
)
_QUALIFIER = "(?:(?:study|sample|treatment|experimental|test|tasting|extraction|analytical|sequencing|ms|pcr) ?)?"


def _match_noun(nouns: str, words: str) -> bool:
    return bool(re.fullmatch(rf"{_QUALIFIER}(?:{nouns})(?: ?(?:no|nr|num|number|code))?", words))


def is_factor_name(words: str) -> bool:
    return _match_noun(_FACTOR_NOUNS, words)


@define_weighed_rule(RoleReason.DESIGN_FACTOR)
def find_design_factors(evidence: ColumnEvidence) -> Iterable[Proposal]:
    """Weigh columns with repeated levels that have a factor's name, or that precede or end the measurements.

    The arrangement of the levels alone counts only if two measurements remain.
    """
    profiles = evidence.list_profiles()
    leading = list(takewhile(_has_repeated_levels, profiles[:_MAX_CROSSED_COLUMN_COUNT]))
    outer = [*leading, *profiles[-1:]] if len(evidence.candidates) - len(leading) >= 2 else []
    is_text_file = evidence.grid is not None and not evidence.grid.is_typed  # an array holds only variables
    for profile in profiles:
        has_name = is_factor_name(profile.words)
        has_ambiguous_name = _match_noun(_AMBIGUOUS_NOUNS, profile.words)
        is_eligible = has_name or has_ambiguous_name or (profile in outer and not profile.has_quantity_name)
        if not is_eligible or not _has_repeated_levels(profile):
            continue
        has_pattern_evidence = len(profile.levels) > 1 and (has_name or len(profile.values) >= _MIN_ROW_COUNT)
        is_balanced = has_pattern_evidence and not np.ptp(profile.level_sizes)
        is_patterned = has_pattern_evidence and profile.is_patterned
        is_crossed = is_balanced and _is_crossed(profile, leading, evidence)
        if not (is_patterned or is_crossed or (profile.is_integer and (has_name or has_ambiguous_name))):
            continue
        is_item = evidence.has_common_scale(profile)
        is_numbered = profile.is_integer and profile.minimum in (0, 1) and (np.diff(profile.levels) == 1).all()
        is_amount = not profile.is_integer or not (profile.levels % 5).any()
        is_unnamed = is_text_file and re.fullmatch(r"V\d+", profile.column.name) is not None
        yield build_proposal(
            profile,
            (has_name, STRONG, "its name is that of a design factor"),
            (has_ambiguous_name, WEAK, "its name can be that of a design factor"),
            (is_numbered and not is_item, WEAK, f"its values are {profile.minimum:g} to {profile.maximum:g}"),
            (is_patterned, WEAK, "its values come in blocks or cycles"),
            (is_balanced, WEAK, "each value occurs equally often"),
            (is_crossed, WEAK, "it is crossed with another column"),
            (has_name and profile in leading, WEAK, "it precedes the measurements"),
            (is_unnamed and is_numbered, WEAK, "it stands where a table without a header has its classes"),
            (not is_patterned and _has_rare_levels(profile), -STRONG, "many values are rare, as among counts"),
            (is_amount, -WEAK, "its values could be amounts"),
            (is_item and not is_patterned, -STRONG, "other columns have the same scale"),
        )


def _has_repeated_levels(profile: ColumnProfile) -> bool:
    return len(profile.levels) <= min(MAX_GROUP_COUNT, len(profile.values) * 2 / 3)


def _has_rare_levels(profile: ColumnProfile) -> bool:
    """Whether over two levels, and a fifth of them, occur once or a tenth as often as the most frequent."""
    sizes = profile.level_sizes
    return bool((sizes <= max(1, sizes.max() / 10)).sum() > max(2, len(sizes) / 5))


def _is_crossed(profile: ColumnProfile, factors: list[ColumnProfile], evidence: ColumnEvidence) -> bool:
    """Whether each level of `profile` meets each level of one of `factors`, or of a text column, equally often."""
    row_count, codes = len(profile.cells), np.unique(profile.cells, return_inverse=True)[1]
    other_codes: list[Ints] = [np.unique(other.cells, return_inverse=True)[1] for other in factors]
    other_codes += [
        arrow.to_numpy(column.text[:row_count].dictionary_encode().indices)
        for column in evidence.table.columns[:_MAX_CROSSED_COLUMN_COUNT]
        if not column.is_numeric and column.text is not None
    ]
    level_count = codes.max() + 1
    return any(
        not np.ptp(np.bincount(other * level_count + codes, minlength=(other.max() + 1) * level_count))
        for other in other_codes
        if other.any()
    )
