"""The formatted cells of a LazyTable, which are read and cached in rectangular tiles."""

from typing import NamedTuple

import numpy as np

from pcadesk.core.data.table import Role
from pcadesk.core.formatting import expand_exponent
from pcadesk.model.results.lazy_table import LazyTable, format_cells

TILE_ROWS, _TILE_COLUMNS, _MAX_CACHED_TILE_COUNT = 64, 16, 64
PREFETCHED_COLUMN_COUNT = 2 * _TILE_COLUMNS
MISSING, BELOW_LIMIT, CORRECTED = 1, 2, 3  # cell statuses; an ordinary cell has 0


class TileColumn(NamedTuple):
    """The formatted cells of one column of a tile."""

    texts: list[str]
    is_numeric: bool
    statuses: list[int]
    faded: list[bool]


class TableTiles:
    """Reads the first tiles when it is constructed, so a worker can do that and hand it to the GUI thread."""

    def __init__(self, lazy_table: LazyTable) -> None:
        self.lazy_table = lazy_table
        self._tiles: dict[tuple[int, int], list[TileColumn]] = {}
        if len(lazy_table.row_indices):
            for column in range(0, min(len(lazy_table.column_names), PREFETCHED_COLUMN_COUNT), _TILE_COLUMNS):
                self.get_column(0, column)

    def get_column(self, row: int, column: int) -> TileColumn:
        """Return the column of the tile that contains the cell (`row`, `column`), which is at `row % TILE_ROWS`."""
        key = row // TILE_ROWS, column // _TILE_COLUMNS
        if key not in self._tiles:
            if len(self._tiles) > _MAX_CACHED_TILE_COUNT:
                self._tiles.clear()
            self._tiles[key] = self._read_tile(*key)
        return self._tiles[key][column % _TILE_COLUMNS]

    def _read_tile(self, tile_row: int, tile_column: int) -> list[TileColumn]:
        lazy_table = self.lazy_table
        row_slice = slice(tile_row * TILE_ROWS, (tile_row + 1) * TILE_ROWS)
        first_column = tile_column * _TILE_COLUMNS
        rows, tile = lazy_table.row_indices[row_slice], []
        source_digits = 6 if lazy_table.source_table and lazy_table.source_table.members else 12  # fewer for averages
        for column, cells in enumerate(
            lazy_table.read_cells(row_slice, slice(first_column, first_column + _TILE_COLUMNS)), first_column
        ):
            source = lazy_table.source_columns[column]
            statuses = np.zeros(len(rows), int)
            faded = np.zeros(len(rows), bool)
            if source and lazy_table.source_table and source.role in (Role.VARIABLE, Role.DROPPED):
                statuses[np.isnan(lazy_table.source_table.select_matrix([source]).take_rows(rows)[:, 0])] = MISSING
                if len(below_limit := source.below_limit_rows):
                    statuses[below_limit.take(np.searchsorted(below_limit, rows), mode="clip") == rows] = BELOW_LIMIT
            if source and (originals := lazy_table.original_cells.get(source.name)):
                statuses[[row in originals for row in rows.tolist()]] = CORRECTED
            if lazy_table.fade_thresholds is not None and isinstance(cells, np.ndarray):
                faded = np.abs(cells) < lazy_table.fade_thresholds[rows]
            is_numeric = isinstance(cells, np.ndarray) or lazy_table.is_numeric_text(column)
            digits = source_digits if source else lazy_table.significant_digits
            texts = format_cells(cells, digits, lazy_table.decimal_counts[column])
            if is_numeric and not isinstance(cells, np.ndarray):
                texts = list(map(expand_exponent, texts))
            tile.append(TileColumn(texts, is_numeric, statuses.tolist(), faded.tolist()))
        return tile
