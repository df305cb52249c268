"""Parsing of a text column as dates."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pcadesk.core.arrays import Floats
from pcadesk.core.data import arrow

_DATE_FORMATS = (
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%d.%m.%Y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d-%m-%Y",
    "%d %b %Y",
    "%d-%b-%Y",
    "%b %d, %Y",
)
_TIME_FORMATS = ("", " %H:%M:%S", " %H:%M")


def parse_dates(text: arrow.StringArray) -> tuple[Floats, str] | None:
    """Return each cell's days since the earliest date (NaN if it is no date), and that date in ISO format.

    Returns None if most distinct cells are not dates, or if two formats parse equally many with different results.
    """
    encoded = text.dictionary_encode()
    cells = pc.replace_substring_regex(pc.utf8_trim_whitespace(encoded.dictionary), r"(\d)T(\d)", r"\1 \2")
    cells = pc.replace_substring_regex(cells, r"(:\d\d)(\.\d+)?Z?$", r"\1")
    candidates, first_cells = [], cells[:50]
    for date_format in _DATE_FORMATS:
        patterns = [date_format + time_format for time_format in _TIME_FORMATS]
        if any(_parse_timestamps(first_cells, pattern).null_count < len(first_cells) for pattern in patterns):
            candidates.append(pc.coalesce(*(_parse_timestamps(cells, pattern) for pattern in patterns)))
    candidates.sort(key=lambda candidate: candidate.null_count)
    if not candidates or candidates[0].null_count > len(cells) / 2:
        return None
    best, *others = candidates
    if any(other.null_count == best.null_count and not other.equals(best) for other in others):
        return None
    days = arrow.to_numpy(best.cast("int64").cast("float64"), fill_value=np.nan) / 86400
    first_day = np.floor(np.nanmin(days))
    return (days - first_day)[arrow.to_numpy(encoded.indices)], str(np.datetime64(int(first_day), "D"))


def _parse_timestamps(cells: arrow.StringArray, pattern: str) -> pa.Array:
    """Parse `cells` with the strptime `pattern`, to whole seconds. A cell that does not match becomes null."""
    return pc.strptime(cells, pattern, "s", error_is_null=True)
