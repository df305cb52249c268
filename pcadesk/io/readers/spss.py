"""The reader of SPSS files, which uses readstat-arrow. pyreadstat is quadratic in the number of columns."""

import warnings
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from pcadesk.core.data import arrow
from pcadesk.core.parallel import report_progress
from pcadesk.io.grid import FileFormat
from pcadesk.io.readers.packed_table import MIN_PACKED_COLUMN_COUNT, PackedTable
from pcadesk.io.readers.reader import Reader
from pcadesk.io.readers.statistical import call_readstat, list_variable_labels, read_with_encoding
from pcadesk.io.readers.typed import TypedGrid, compute_batch_height
from pcadesk.io.source import ReadProgress, Source

_FILE_TYPE = "SPSS file"
_TIME_TYPES = pa.TimestampType, pa.Time64Type, pa.DurationType


def _open_spss(source: Source, format: FileFormat) -> TypedGrid:
    columns, metadata = read_with_encoding(_read_columns, source, format.encoding)
    value_labels = {
        name: {item["value"]: item["label"] for item in items} for name, items in metadata.value_labels.items()
    }
    for name, labels in value_labels.items():
        if name in columns and pa.types.is_large_string(columns[name].type):
            columns[name] = _replace_codes(columns[name], labels)
    is_wide = len(columns) >= MIN_PACKED_COLUMN_COUNT
    rows = PackedTable.from_columns(columns.values()) if is_wide else pa.table(columns)
    grid = TypedGrid.from_table(rows, list(columns), format, value_labels)
    grid.column_descriptions = list_variable_labels(grid.names, metadata.variable_labels)
    return grid


def _read_columns(source: Source, encoding: str | None) -> tuple[dict[str, pa.ChunkedArray], Any]:
    """Return the columns by name, and readstat-arrow's metadata.

    pyreadstat reads the times, since readstat-arrow rounds them differently and fails on a date with a time's format.
    """
    from readstat_arrow import ReadstatError, ReadstatWarning, read_sav_metadata

    warnings.simplefilter("ignore", ReadstatWarning)  # about metadata that ReadStat skips
    with source.open_raw() as stream, source.report_corruption(_FILE_TYPE, ReadstatError, ValueError):
        schema, row_count, metadata = read_sav_metadata(stream, encoding=encoding)
        names, types = schema.names, schema.types
        time_names = {name for name, item in zip(names, types, strict=True) if isinstance(item, _TIME_TYPES)}
        table = _read_table(stream, [name for name in names if name not in time_names], row_count, encoding)
    columns = dict(zip(_rename_duplicates(table.column_names), table.columns, strict=True))
    if time_names:
        times, _ = call_readstat("read_sav", _FILE_TYPE, source, encoding, list(time_names))
        columns |= {name: pa.chunked_array([pa.array(series)]) for name, series in times.items()}
    return {name: columns[name] for name in _rename_duplicates(names) if name in columns}, metadata


def _read_table(stream: BinaryIO, names: list[str], row_count: int | None, encoding: str | None) -> pa.Table:
    """Read a long file in batches, since `read_sav` allocates the header's `row_count` even if that is corrupt."""
    from readstat_arrow import open_sav, read_sav

    def append_batch(batch: pa.RecordBatch) -> None:
        report_progress("Reading", progress.get_fraction())
        batches.append(batch)

    progress, batches = ReadProgress(stream), list[pa.RecordBatch]()  # ReadProgress rewinds the stream
    batch_height = compute_batch_height(len(names))
    if row_count and row_count <= batch_height:  # this has half the cost for each column
        return read_sav(stream, columns=names, encoding=encoding)[0]
    reader = open_sav(stream, columns=names, encoding=encoding)
    reader.read_batches(append_batch, batch_rows=batch_height)
    return pa.Table.from_batches(batches, reader.schema)


def _rename_duplicates(names: list[str]) -> list[str]:
    """Give each repeated name the suffix that pyreadstat gives it."""
    unique_names = dict[str, None]()
    for name in names:
        candidate, number = name, 0
        while candidate in unique_names:
            candidate = f"{name}_duplicated{(number := number + 1)}"
        unique_names[candidate] = None
    return list(unique_names)


def _replace_codes(text: pa.ChunkedArray, labels: dict[Any, str]) -> pa.ChunkedArray:
    """Replace each cell of `text` that is a key of `labels` by its label."""
    codes = arrow.from_strings(list(map(str, labels))).cast(text.type)
    return pc.coalesce(arrow.from_strings(list(labels.values())).cast(text.type).take(pc.index_in(text, codes)), text)


SPSS = Reader("spss", (b"$FL2", b"$FL3"), _open_spss)
