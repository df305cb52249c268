"""Detect identifiers by how they count, whatever their first value."""

import re
from collections.abc import Iterable

from pcadesk.core.data.table import RoleReason
from pcadesk.core.evidence import STRONG, WEAK
from pcadesk.io.detection.columns.design_factors import is_factor_name
from pcadesk.io.detection.columns.rule import ColumnEvidence, Proposal, build_proposal, define_weighed_rule
from pcadesk.io.detection.name_patterns import ENTITY_PATTERN

_MIN_ROW_COUNT = 5
_MIN_UNIT_STEP_FRACTION = 0.6  # the other steps skip the samples that were lost
_MAX_SHUFFLED_SPAN = 1.25  # times the row count
_OWNER = rf"{ENTITY_PATTERN}|hh|household|fam|family|pers|ind|indiv|resp|subj|pat|user|cust|school|firm|well|tag"
# `hhid`, `idno` or `SEQN`. A prefix of consonants is an abbreviation, unlike that of `lipid` or `acid`.
_NAME = rf"(({_OWNER}) ?|(?!gr)[b-df-hj-np-tv-z]{{1,3}})(id|no|nr|num|key)|id ?(no|nr|num|code)|seq ?(n|no|num)|serial"


@define_weighed_rule(RoleReason.IDENTIFIER)
def find_serial_numbers(evidence: ColumnEvidence) -> Iterable[Proposal]:
    """Weigh integer columns that count or nearly count, or that have a name such as `hhid`."""
    for profile in evidence.list_profiles():
        if not profile.is_integer or profile.minimum < 0 or profile.has_quantity_name:
            continue
        row_count, span = len(profile.values), profile.maximum - profile.minimum + 1
        has_name = bool(re.fullmatch(_NAME, profile.words))
        is_first = evidence.is_first_candidate(profile)
        if row_count < _MIN_ROW_COUNT or not (has_name or span >= row_count):
            continue
        is_ascending = bool((profile.steps > 0).all())
        is_counting = is_ascending and (profile.steps == 1).mean() >= _MIN_UNIT_STEP_FRACTION
        # Other than in the first column, shuffled consecutive numbers are ranks.
        is_dense = is_first and row_count >= 10 and span <= _MAX_SHUFFLED_SPAN * row_count and profile.is_unique
        is_named_unit = is_factor_name(profile.words) and profile.is_unique
        if has_name or is_counting or is_dense or is_named_unit:
            has_round_start = profile.minimum > 99 and profile.minimum % 100 <= 1
            is_small, is_anonymous = 1 < profile.minimum < 100, not (has_name or is_named_unit or has_round_start)
            yield build_proposal(
                profile,
                (has_name or is_named_unit, STRONG, "its name is that of an identifier"),
                (is_counting, STRONG, "it counts upwards"),
                (is_dense and not is_counting, WEAK, "its values are nearly consecutive"),
                (is_first, WEAK, "it precedes the measurements"),
                (has_round_start, WEAK, f"it starts at {profile.minimum:.0f}"),
                (has_name and (profile.is_unique or profile.is_sorted), WEAK, "its values are distinct or sorted"),
                (is_anonymous and is_small, -WEAK, "small numbers can be measurements"),
                (is_anonymous and row_count < (20 if is_small else 10), -WEAK, "there are few samples"),
            )
