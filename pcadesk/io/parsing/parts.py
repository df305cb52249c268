"""One part (one file or sheet of a table) -> parsed blocks."""

import zlib
from contextlib import AbstractContextManager, nullcontext
from copy import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pcadesk.core.arrays import Ints
from pcadesk.core.data import arrow
from pcadesk.core.data.storage import BlockStore
from pcadesk.core.edits import Edit, append, assign
from pcadesk.core.formatting import quote_text
from pcadesk.core.messages import InputError, prefix_errors
from pcadesk.core.parallel import map_in_parallel
from pcadesk.io.grid import BlockTask, BodyOptions, CellBlock, Grid, Row, allocate_block
from pcadesk.io.options import ReadOptions
from pcadesk.io.parsed_block import ParsedBlock
from pcadesk.io.plan import PartPlan, ReadPlan


class PartName(NamedTuple):
    """Identifies a part in messages."""

    file: str
    sheet: str = ""  # empty unless several sheets are stacked
    is_first_file: bool = False
    stacked_sheets: tuple[str, ...] = ()

    @property
    def prefix(self) -> str:
        """The start of a message on this part. It is empty for a first file without stacked sheets."""
        locations = [f"the sheet {quote_text(self.sheet)}"] * bool(self.sheet)
        locations += [quote_text(self.file)] * (not self.is_first_file)
        return f"In {' of '.join(locations)}:" if locations else ""

    def prefix_errors(self) -> AbstractContextManager[None]:
        """Start InputError messages with `prefix`, and offer to read the table without this part."""
        edits = []
        if other_sheets := tuple(name for name in self.stacked_sheets if name != self.sheet):
            edits.append(Edit("Leave out that sheet", assign(ReadOptions, sheets=other_sheets)))
        if not self.is_first_file:
            edits.append(Edit("Skip that file", append(ReadOptions, skip_files=(self.file,))))
        return prefix_errors(self.prefix, *edits) if self.prefix else nullcontext()


def parse_part(
    grid: Grid, part: PartPlan, plan: ReadPlan, store: BlockStore, max_block_count: int | None = None
) -> list[ParsedBlock]:
    """Parse at most `max_block_count` blocks of `grid` from `part.first_line` on, and put their arrays in `store`.

    The columns of the result are those of the table. One that the part lacks is missing.
    """
    decimal, table_width = plan.cell_rules.decimal or ".", len(plan.column_names)
    column_order = (
        np.array(part.column_order, np.intp) if part.column_order else np.arange(table_width - len(part.origin))
    )
    verbatim_columns = frozenset(np.flatnonzero(np.isin(column_order, list(plan.verbatim_columns))).tolist())
    body = BodyOptions(
        part.first_line,
        part.last_line,
        len(column_order),
        decimal,
        (*plan.skip_lines, *part.skipped_lines),
        part.min_cell_count,
        verbatim_columns,
    )

    def parse_block(indexed_task: tuple[int, BlockTask]) -> ParsedBlock:
        block_index, task = indexed_task
        cells = task()
        if part.column_order or part.origin:
            cells = _arrange_columns(cells, column_order, plan)
        keeps_all_text = plan.keeps_all_text or block_index == 0
        return ParsedBlock.from_cells(cells, decimal, None if keeps_all_text else plan.verbatim_columns, store)

    tasks = enumerate(islice(grid.iter_block_tasks(body), max_block_count))
    return list((map if grid.holds_interpreter_lock else map_in_parallel)(parse_block, tasks))


def _arrange_columns(cells: CellBlock, column_order: Ints, plan: ReadPlan) -> CellBlock:
    """Return `cells` with the columns of `plan`. An absent one is empty text if it is verbatim, and otherwise NaN."""
    if cells.numbers.shape[1] != len(column_order):
        raise InputError("The columns have changed.")
    numbers = allocate_block(len(cells.numbers), len(plan.column_names))
    absent_indices = np.setdiff1d(np.arange(len(plan.column_names)), column_order, assume_unique=True)
    numbers[:, column_order], numbers[:, absent_indices] = cells.numbers, np.nan
    text, text_columns = cells.text, column_order[cells.text_columns]
    if empty_indices := sorted(plan.verbatim_columns.intersection(absent_indices.tolist())):
        text = pa.concat_arrays([text, arrow.from_strings([""] * (len(numbers) * len(empty_indices)))])
        text_columns = np.append(text_columns, empty_indices)
    return replace(cells, numbers=numbers, text_columns=text_columns, text=text)


def compute_header_checksum(head: list[Row], first_line: int) -> int:
    """Return the CRC-32 of the rows of `head` that precede `first_line`."""
    text = "\n".join("\t".join(row.cells) for row in head if row.line < first_line)
    return zlib.crc32(text.encode(errors="replace"))
