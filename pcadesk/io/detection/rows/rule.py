"""The signature of a row rule."""

from collections.abc import Callable

import numpy as np
from msgspec import Struct

from pcadesk.core.arrays import Bools
from pcadesk.core.messages import Diagnostic
from pcadesk.io.options import ReadOptions
from pcadesk.io.parsed_block import ParsedBlock, count_rows


class RowEvidence(Struct, frozen=True):
    blocks: list[ParsedBlock]  # of one file, without the rows that earlier rules skipped
    headings: list[str]
    options: ReadOptions

    def build_empty_mask(self) -> Bools:
        """Return False for each row of `blocks`."""
        return np.zeros(count_rows(self.blocks), bool)


RowFindings = tuple[Bools, list[Diagnostic]]  # a mask of the rows to skip, and the diagnostics that explain it
RowRule = Callable[[RowEvidence], RowFindings]
