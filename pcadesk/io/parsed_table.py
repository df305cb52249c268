"""A table whose cells are parsed, before roles are assigned to its columns."""

from collections.abc import Mapping

from msgspec import Struct

from pcadesk.core.arrays import NO_ROWS, Ints
from pcadesk.core.data import arrow
from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.data.table import RoleReason
from pcadesk.io.pivot_plan import PivotPlan
from pcadesk.io.plan import ReadPlan


class ParsedColumn(Struct, frozen=True, eq=False, gc=False):
    """One named column of a ParsedTable. Row indices are 0-based."""

    name: str
    index: int  # the column's index in the grid and in `ParsedTable.numbers`
    is_numeric: bool
    text: arrow.StringArray | None  # None for a numeric column whose text was not retained
    missing_count: int
    below_limit_rows: Ints  # the rows whose cells are below a detection limit
    word_rows: Ints  # the rows that contain words, if the column also contains numbers
    example_words: tuple[str, ...]  # the distinct words in the first 50 of `word_rows`
    has_value_labels: bool  # the numbers are codes, and `text` holds their labels
    unstated_limit_rows: Ints = NO_ROWS  # those of `below_limit_rows` whose cells, such as `<LOD`, state no limit


class ParsedTable(Struct, frozen=True, eq=False, weakref=True):
    """The result of reading a Source with `plan`."""

    plan: ReadPlan
    columns: list[ParsedColumn]
    numbers: ChunkedMatrix  # shape (rows, columns of the grid), including dropped columns
    file_stamp: tuple[int, ...] = ()  # `Source.get_file_stamp()` at the time of reading
    remote_fingerprint: str | None = None  # set if the cells are on a cluster; `numbers` then has only their shape
    pivot: PivotPlan | None = None  # set, with its `variables`, if this is the wide form of a long table
    # What describes the columns, such as their units. Each array is indexed by `ParsedColumn.index`.
    column_annotations: Mapping[str, arrow.StringArray] = {}

    def get_role_reasons(self, is_transposed: bool) -> dict[str, RoleReason]:
        """Return the reason why each numeric column that is not a measurement is excluded, by name.

        A summary column, such as a mean of the others, is a valid variable but not a valid sample, so its reason is
        included only if `is_transposed`.
        """
        reasons = self.plan.reasons.items()
        return {name: reason for name, reason in reasons if is_transposed or reason is not RoleReason.SUMMARY}
