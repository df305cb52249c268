"""The signature of a header rule, which recognises a header that the general search would misread."""

from collections.abc import Callable, Collection, Sequence

from msgspec import Struct

from pcadesk.core.messages import Diagnostic
from pcadesk.io.detection.layout.row_statistics import SampleRowStatistics
from pcadesk.io.grid import Row
from pcadesk.io.options import ReadOptions


class HeaderEvidence(Struct, frozen=True):
    statistics: SampleRowStatistics
    header_row: int | None  # the index in `rows` of the header that the user or the general search chose
    options: ReadOptions

    @property
    def rows(self) -> list[Row]:
        return self.statistics.rows


class HeaderFindings(Struct, frozen=True):
    """The result of a header rule. Indices refer to `HeaderEvidence.rows`."""

    header_row: int | None
    consumed_rows: Collection[int] = ()  # the rule accounts for these, so they are neither classified nor reported
    known_data_row: int | None = None  # the data start here at the latest
    names: Sequence[str] = ()  # these replace the cells of the header
    descriptions: Sequence[str] = ()  # one for each column
    class_rows: Sequence[Row] = ()  # each has its caption in its first cell
    diagnostics: Sequence[Diagnostic] = ()


# Returns None if the rule does not apply.
HeaderRule = Callable[[HeaderEvidence], HeaderFindings | None]
