"""Source + ReadPlan -> ParsedTable."""

from collections.abc import Iterator
from copy import replace
from itertools import batched, repeat

import numpy as np

from pcadesk.core.data import rowsets
from pcadesk.core.data.storage import BlockStore
from pcadesk.core.formatting import quote_text
from pcadesk.core.messages import InputError
from pcadesk.io.coding import apply_codings
from pcadesk.io.grid import Grid
from pcadesk.io.parsed_block import ParsedBlock, count_rows, drop_rows
from pcadesk.io.parsed_table import ParsedTable
from pcadesk.io.parsing.columns import build_parsed_table
from pcadesk.io.parsing.origins import fill_origin_columns
from pcadesk.io.parsing.parts import PartName, compute_header_checksum, parse_part
from pcadesk.io.plan import PartPlan, ReadPlan
from pcadesk.io.readers.registry import READERS_BY_NAME, list_parts
from pcadesk.io.readers.workbook import open_workbook
from pcadesk.io.source import Source


def read_table(source: Source, plan: ReadPlan) -> ParsedTable:
    """Read `source` with `plan` and no detection. A changed file raises InputError or gives another fingerprint."""
    file_stamp, blocks, store = source.get_file_stamp(), list[ParsedBlock](), BlockStore()
    value_labels: dict[int, dict[float, str]] = {}
    part_row_counts = list[int]()
    for name, part, grid in _open_parts(source, plan):
        with name.prefix_errors():
            head = grid.read_head(part.first_line, plan.skip_lines)
            if compute_header_checksum(head, part.first_line) != part.header_checksum:
                raise InputError(f"The header of {quote_text(name.file)} has changed.")
            part_blocks = parse_part(grid, part, plan, store)
            if any(len(block.missing_counts) != len(plan.column_names) for block in part_blocks):
                raise InputError(f"The columns of {quote_text(name.file)} have changed.")
        part_blocks = drop_rows(part_blocks, rowsets.build_mask(part.skipped_rows, count_rows(part_blocks)))
        value_labels = value_labels if part_row_counts else grid.get_value_labels()
        part_row_counts.append(count_rows(part_blocks))
        blocks += part_blocks
    blocks = limit_rows(blocks, plan.max_row_count)
    apply_codings(plan.cell_rules.codings, blocks, plan.column_names)
    table = fill_origin_columns(build_parsed_table(blocks, plan, value_labels), part_row_counts)
    return replace(table, file_stamp=file_stamp)


def _open_parts(source: Source, plan: ReadPlan) -> Iterator[tuple[PartName, PartPlan, Grid]]:
    """Yield the grid of each of `plan.parts`, which has the same number of sheets for each file."""
    files = list_parts(source, plan.parts[0].format)
    sheet_count = len(plan.stacked_sheets) or 1
    if len(files) * sheet_count != len(plan.parts):
        raise InputError(f"The files of {quote_text(source.name)} have changed.")
    for index, (file, parts) in enumerate(zip(files, batched(plan.parts, sheet_count, strict=True), strict=True)):
        name = PartName(file.name, is_first_file=not index)
        with name.prefix_errors():
            if sheet_count == 1:
                grids = [READERS_BY_NAME[parts[0].format.reader].open_grid(file, parts[0].format)]
            else:
                with open_workbook(file) as workbook:
                    grids = [workbook.open_sheet(part.format) for part in parts]
        yield from zip(repeat(name), parts, grids)


def limit_rows(blocks: list[ParsedBlock], max_row_count: int | None) -> list[ParsedBlock]:
    """Return the first `max_row_count` rows of `blocks`, or all if None. Raise InputError if there are no rows."""
    if not blocks:
        raise InputError("The table has a header but no rows of data.")
    return drop_rows(blocks, np.arange(count_rows(blocks)) >= max_row_count) if max_row_count else blocks
