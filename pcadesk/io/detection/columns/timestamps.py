"""Detect dates and times in numeric encodings: yyyymm, decimal years, day numbers, Unix time and elapsed time."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pcadesk.core.data.table import RoleReason
from pcadesk.core.evidence import STRONG, WEAK
from pcadesk.io.detection.columns.profile import ColumnProfile
from pcadesk.io.detection.columns.rule import ColumnEvidence, Proposal, build_proposal, define_weighed_rule
from pcadesk.io.detection.name_patterns import is_axis_heading

_DATE_WORD = r"\b(dates?|datetime|datenum|timestamp|epoch|unix\w*|b?jd|mjd|julian|datum|fecha)\b|^(day|month)$"
_CALENDAR_WORD = (
    rf"{_DATE_WORD}|(?<!per )\b(\w*year(id)?|\w*yr|month|quarter|qtr|week|day|period|"
    r"year(mon|month|qtr|week)|y+[mqwd][mdw]*|jahr|monat|año|mes|année|mois)\b"
)
_CLOCK_WORD = r"\b(time|ts|utc|created|updated|zeit|tiempo|temps)\b"
_TIME_UNIT = "ms|msec|s|sec|seconds?|min|minutes?|h|hrs?|hours?|d|days?|weeks?|months?|years?"
_TIME_AXIS = (
    rf"((elapsed|relative|rel|run|process|sim) ?)?(time|zeit|tiempo|temps|elapsed)( ?(step|stamp|point|{_TIME_UNIT}))?|"
    rf"t( ({_TIME_UNIT}))?|{_TIME_UNIT}|frame|cycle|step|period|epoch"
)
_MAX_CHANCE = 1e-4  # that arbitrary digits give valid dates

_YEAR = (1800, 2100)
_MONTH, _DAY, _HOUR, _MINUTE = (1, 12), (1, 31), (0, 24), (0, 59)
# The range of each field, from the left. A field has as many digits as its maximum.
_PACKED_FORMATS = {
    "yyyyq": (_YEAR, (1, 4)),
    "yyyymm": (_YEAR, _MONTH),
    "yyyyww": (_YEAR, (1, 53)),
    "yyyyddd": (_YEAR, (1, 366)),
    "yyyymmdd": (_YEAR, _MONTH, _DAY),
    "ddmmyyyy": (_DAY, _MONTH, _YEAR),
    "mmddyyyy": (_MONTH, _DAY, _YEAR),
    "yyyymmddhh": (_YEAR, _MONTH, _DAY, _HOUR),
    "yyyymmddhhmm": (_YEAR, _MONTH, _DAY, _HOUR, _MINUTE),
    "yyyymmddhhmmss": (_YEAR, _MONTH, _DAY, _HOUR, _MINUTE, _MINUTE),
}


class _Epoch(NamedTuple):
    description: str
    minimum: float
    maximum: float


_YEARS = _Epoch("years", *_YEAR)
_DAY_NUMBERS = (
    _Epoch("a spreadsheet's or modified Julian dates", 25_000, 65_000),
    _Epoch("MATLAB dates", 715_000, 750_000),
    _Epoch("Julian dates", 2_415_000, 2_490_000),
)
_UNIX_TIMES = tuple(_Epoch("Unix times", 9e8 * scale, 2.2e9 * scale) for scale in (1, 1e3, 1e6, 1e9))


@define_weighed_rule(RoleReason.DATE)
def find_packed_dates(evidence: ColumnEvidence) -> Iterable[Proposal]:
    """Weigh integers whose digits are the fields of a date, such as 202401."""
    for profile in evidence.list_profiles():
        if not profile.is_integer or not profile.is_within(18_000, 2.2e13):
            continue
        chances = {name: _compute_chance(profile, fields) for name, fields in _PACKED_FORMATS.items()}
        if chances := {name: chance for name, chance in chances.items() if chance is not None}:
            format_name = min(chances, key=chances.__getitem__)
            is_improbable = chances[format_name] < _MAX_CHANCE
            yield build_proposal(
                profile,
                (True, STRONG if is_improbable else WEAK, f"its values read as {format_name}"),
                (is_improbable and np.diff(profile.levels).max() > 5, WEAK, "they skip the invalid dates"),
                (_has_word(profile, f"{_CALENDAR_WORD}|{_CLOCK_WORD}"), STRONG, "its name is that of a date"),
                (profile.is_sorted and len(profile.levels) > 2, WEAK, "it is sorted"),
                (profile.has_quantity_name, -STRONG, "its name is that of a quantity"),
            )


def _compute_chance(profile: ColumnProfile, fields: tuple[tuple[int, int], ...]) -> float | None:
    """Return the probability that arbitrary digits fit the later `fields`, or None if `profile` does not fit."""
    moduli = [10 ** len(str(maximum)) for _, maximum in fields[1:]]
    divisor, chance = int(np.prod(moduli)), 1.0
    if not profile.is_within(fields[0][0] * divisor, (fields[0][1] + 1) * divisor):
        return None
    for (minimum, maximum), modulus in zip(fields[1:], moduli, strict=True):
        divisor //= modulus
        parts = np.unique(profile.levels // divisor)
        if (parts % modulus).min() < minimum or (parts % modulus).max() > maximum:
            return None
        chance *= ((maximum - minimum + 1) / modulus) ** len(parts)
    return chance


@define_weighed_rule(RoleReason.DATE)
def find_epoch_times(evidence: ColumnEvidence) -> Iterable[Proposal]:
    """Weigh columns that lie in the range of years, of day numbers or of Unix time."""
    for profile in evidence.list_profiles():
        epochs = (_YEARS, *_DAY_NUMBERS, *_UNIX_TIMES)
        epoch = next((epoch for epoch in epochs if profile.is_within(epoch.minimum, epoch.maximum)), None)
        if not epoch or profile.has_quantity_name:
            continue
        is_unix_time = epoch in _UNIX_TIMES
        has_clock_name = _has_word(profile, _CLOCK_WORD if is_unix_time else f"^({_CLOCK_WORD})$")
        # A period's name, as in `sales per year`, is evidence only for values that are years.
        has_name = _has_word(profile, _CALENDAR_WORD if epoch is _YEARS else _DATE_WORD)
        has_name |= has_clock_name and is_unix_time
        if epoch in _DAY_NUMBERS and not (has_clock_name or has_name):
            continue  # many quantities have this range
        is_narrow = is_unix_time and 0 < profile.maximum - profile.minimum < 0.02 * profile.minimum
        if has_name or has_clock_name or profile.is_regular or (is_narrow and profile.is_sorted):
            yield build_proposal(
                profile,
                (True, WEAK, f"its values could be {epoch.description}"),
                (has_name, STRONG, "its name is that of a date"),
                (has_clock_name and not has_name, WEAK, "its name is that of a time"),
                (profile.is_sorted, WEAK, "it is sorted"),
                (profile.is_regular or is_narrow, WEAK, "its steps are regular or small"),
            )


@define_weighed_rule(RoleReason.DATE)
def find_time_axes(evidence: ColumnEvidence) -> Iterable[Proposal]:
    """Weigh columns that rise in equal steps, or at all, under a name such as `Time (s)` or in the first position."""
    for profile in evidence.list_profiles():
        has_name = bool(re.fullmatch(_TIME_AXIS, profile.words)) and profile.column.name not in ("T", "H", "S", "D")
        is_first = evidence.is_first_candidate(profile) and len(profile.values) >= 20
        if is_axis_heading(profile.column.name) or not (has_name or (is_first and not profile.has_quantity_name)):
            continue
        starts_at_zero = profile.values[0] == 0 and bool((profile.steps > 0).all()) and len(profile.values) >= 5
        if profile.is_regular or (has_name and starts_at_zero):
            yield build_proposal(
                profile,
                (has_name, STRONG, "its name is that of a time"),
                (profile.is_regular, WEAK, "it rises in equal steps"),
                (is_first, WEAK, "it precedes the measurements"),
            )


def _has_word(profile: ColumnProfile, pattern: str) -> bool:
    return re.search(pattern, profile.words) is not None
