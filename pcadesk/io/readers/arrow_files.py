"""The readers of Parquet and Feather files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from pcadesk.core.data.storage import memory_budget
from pcadesk.core.messages import InputError
from pcadesk.io.grid import FileFormat
from pcadesk.io.readers.packed_table import MIN_PACKED_COLUMN_COUNT, PackedTable
from pcadesk.io.readers.reader import Reader
from pcadesk.io.readers.typed import RowBatch, TypedGrid, list_stored_reasons
from pcadesk.io.source import MAX_COLUMN_COUNT, Source

_ARROW_ERRORS = (pa.ArrowException, OSError, UnicodeDecodeError)
_BYTES_PER_CELL = 32  # the Arrow table, its parsed blocks, and as much again for temporary arrays


def _open_parquet(source: Source, format: FileFormat) -> TypedGrid:
    import pyarrow.parquet

    file_type = "Parquet file"

    def iter_batches(batch_size: int) -> Iterator[RowBatch]:
        with (
            _open_arrow_file(source, file_type) as stream,
            pyarrow.parquet.ParquetFile(stream, metadata=metadata, pre_buffer=False, buffer_size=1 << 16) as file,
        ):
            yield from map(_validate_batch, file.iter_batches(batch_size, use_threads=False))

    with _open_arrow_file(source, file_type) as stream:
        reader = pyarrow.parquet.ParquetReader()
        reader.open(stream, pre_buffer=False, arrow_extensions_enabled=True)
        metadata, schema = reader.metadata, reader.schema_arrow
        names = _get_column_names(schema)
        # One column at a time takes half the time and memory of `read_all`, which keeps a decoder for each.
        columns = map(reader.read_column, range(len(names)))
        table = PackedTable.from_columns(columns) if _is_read_at_once(metadata) else None
    if table is None:
        grid = TypedGrid(names, metadata.num_rows, iter_batches, format)
    else:
        grid = TypedGrid.from_table(table, names, format)
    grid.stored_reasons = list_stored_reasons(schema)
    return grid


def _is_read_at_once(metadata: Any) -> bool:
    """Return whether the Parquet file of `metadata` is wide and fits in memory.

    Each pass over a wide file sets up a reader for every column, so its first rows cost as much as all of them.
    """
    if not MIN_PACKED_COLUMN_COUNT <= metadata.num_columns <= MAX_COLUMN_COUNT:
        return False
    row_count = sum(abs(metadata.row_group(index).num_rows) for index in range(metadata.num_row_groups))
    return memory_budget.can_allocate(_BYTES_PER_CELL * row_count * metadata.num_columns)


def _open_feather(source: Source, format: FileFormat) -> TypedGrid:
    file_type = "Feather file"

    def iter_batches(batch_size: int) -> Iterator[RowBatch]:
        with _open_arrow_file(source, file_type) as stream:
            reader = pa.ipc.open_file(stream)
            for batch in map(_validate_batch, map(reader.get_batch, range(reader.num_record_batches))):
                yield from (batch[start : start + batch_size] for start in range(0, len(batch), batch_size))

    with _open_arrow_file(source, file_type) as stream:
        reader = pa.ipc.open_file(stream)
        names, row_count = _get_column_names(reader.schema), reader.count_rows()
    grid = TypedGrid(names, row_count, iter_batches, format)
    grid.stored_reasons = list_stored_reasons(reader.schema)
    return grid


@contextmanager
def _open_arrow_file(source: Source, file_type: str) -> Iterator[pa.NativeFile]:
    with source.report_corruption(file_type, *_ARROW_ERRORS), pa.OSFile(os.fsencode(source.path)) as stream:
        yield stream


def _validate_batch(batch: pa.RecordBatch) -> pa.RecordBatch:
    batch.validate(full=True)
    return batch


def _reject_feather_v1(source: Source, format: FileFormat) -> TypedGrid:
    """Reject Feather version 1, because Arrow's reader crashes on a corrupt file of that version."""
    raise InputError("The file is in Feather's old version 1. Save it again with Arrow's write_feather, or as CSV.")


def _get_column_names(schema: pa.Schema) -> list[str]:
    """Return the column names, with `index` for the name that pandas generates for an unnamed index."""
    return ["index" if name.startswith("__index_level_") else name for name in schema.names]


PARQUET = Reader("parquet", (b"PAR1\x15",), _open_parquet)
FEATHER = Reader("feather", (b"ARROW1",), _open_feather)
FEATHER_V1 = Reader("feather-1", (b"FEA1",), _reject_feather_v1)
