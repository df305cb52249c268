"""Detect dates that are stored as numbers."""

import re
from collections.abc import Iterable

import numpy as np

from pcadesk.core.data.table import RoleReason
from pcadesk.io.detection.columns.rule import ColumnEvidence, define_column_rule
from pcadesk.io.parsed_table import ParsedColumn

_DATE = re.compile(r"(.* )?(date|datetime|timestamp|datum|fecha)|date .*")
_YEAR = re.compile(r"year|yr|jahr|année|año|year of .*|(birth|sampling|survey|harvest|collection) year")
_DAY_OR_MONTH_NAMES = ("date", "datum", "fecha", "month", "monat")


@define_column_rule(RoleReason.DATE)
def find_named_dates(evidence: ColumnEvidence) -> Iterable[ParsedColumn]:
    """Find serial dates, such as 45000, under a name such as `Date`, and years under a name such as `Year`."""
    for column, words in evidence.list_named_candidates():
        if (_DATE.fullmatch(words) and evidence.get_values(column).min() > 10_000) or (
            _YEAR.fullmatch(words) and np.isin(evidence.get_values(column), np.arange(1500, 2200)).all()
        ):
            yield column


@define_column_rule(RoleReason.DATE)
def find_calendar_dates(evidence: ColumnEvidence) -> Iterable[ParsedColumn]:
    """Find dates such as 20240131 under any name, and such as 31.01 or 01.2024 under `Date` or `Month`."""
    for column in evidence.select_candidates(np.abs(evidence.first_rows[0] - 2e7) < 1e6):  # years 1900 to 2099
        year, month_day = np.divmod(evidence.get_values(column), 10_000)
        parts = ((year, range(1900, 2101)), (month_day // 100, range(1, 13)), (month_day % 100, range(1, 32)))
        if len(year) > 2 and all(np.isin(part, valid_range).all() for part, valid_range in parts):
            yield column
    for column, words in evidence.list_named_candidates():
        # The leading day or month puts every value between 0.5 and 32.5.
        if words in _DAY_OR_MONTH_NAMES and (np.abs(evidence.get_values(column) - 16.5) < 16).all():
            yield column
