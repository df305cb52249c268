"""The base classes of codings."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from pcadesk.core.arrays import Bools
from pcadesk.io.parsed_block import ParsedBlock


class Coding(Struct, frozen=True, forbid_unknown_fields=True, tag_field="type"):
    """A notation that is specific to one column, such as a unit suffix, and is decoded after `parse_cells`.

    Projects and models store each subclass's tag and encoded field names, so those must not change.
    """

    column: str

    def apply(self, blocks: list[ParsedBlock], index: int) -> None:
        """Decode the column at `index` in `blocks`, in place."""
        raise NotImplementedError


class TableCoding(Coding, frozen=True, kw_only=True):
    """A notation of every column except `exempt_columns`, so it also holds for new samples of a transposed table."""

    column: str = ""  # always empty
    exempt_columns: tuple[str, ...] = ()

    def apply_to_columns(self, blocks: list[ParsedBlock], column_mask: Bools) -> None:
        """Decode the columns of `blocks` where `column_mask` is true, in place."""
        raise NotImplementedError


def apply_codings(codings: Sequence[Coding], blocks: list[ParsedBlock], names: Sequence[str]) -> None:
    """Apply `codings`, in order, to `blocks`, whose columns are `names`."""
    indices = {name: index for index, name in enumerate(names)} if codings else {}
    for coding in codings:
        if isinstance(coding, TableCoding):
            column_mask = np.ones(len(names), bool)
            column_mask[[indices[name] for name in coding.exempt_columns if name in indices]] = False
            coding.apply_to_columns(blocks, column_mask)
        else:
            coding.apply(blocks, indices[coding.column])
