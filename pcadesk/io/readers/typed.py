"""The grid of a table whose columns have types, from Arrow, numpy or pandas."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, starmap
from typing import Any, TypeAlias

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pcadesk.core.arrays import Bools, Floats
from pcadesk.core.data import arrow
from pcadesk.core.data.chunked_matrix import compute_block_height
from pcadesk.core.data.table import RoleReason
from pcadesk.core.messages import InputError
from pcadesk.core.parallel import report_progress
from pcadesk.io.grid import (
    BlockTask,
    BodyOptions,
    CellBlock,
    FileFormat,
    Grid,
    Row,
    allocate_block,
    compute_sample_line_count,
)
from pcadesk.io.readers.packed_table import INTEGER_TYPE_IDS, MIN_INEXACT_INTEGER, NUMBER_TYPE_IDS, PackedTable
from pcadesk.io.source import check_column_count

RowBatch: TypeAlias = pa.Table | pa.RecordBatch | PackedTable | Floats
ValueLabels = Mapping[str, Mapping[Any, str]]  # column name -> code -> label

_MAX_COPIED_ROW_COUNT = 10_000  # up to this length, copying a DataFrame's column is faster than building its Series


class _PandasColumn(msgspec.Struct):
    field_name: str = ""
    pandas_type: str = ""
    numpy_type: str = ""


class _PandasMetadata(msgspec.Struct):
    """What pandas records in the schema of a Parquet or Feather file."""

    index_columns: list[Any] = []  # a field name, or the description of a range that has no column
    columns: list[_PandasColumn] = []


class TypedGrid(Grid):
    """Line 1 holds `names`, unless all are empty. `iter_batches(size)` yields the rows in batches of at most `size`."""

    def __init__(
        self,
        names: list[str],
        row_count: int,
        iter_batches: Callable[[int], Iterable[RowBatch]],
        format: FileFormat,
        labels: ValueLabels | None = None,
    ) -> None:
        check_column_count(len(names))
        if not names or not row_count:
            raise InputError("The table is empty: it has no rows.")
        self.names, self.row_count, self.iter_batches = names, row_count, iter_batches
        self.format, self.labels, self.header_line = format, labels or {}, int(any(names))

    @classmethod
    def from_table(
        cls, table: RowBatch, names: list[str], format: FileFormat, labels: ValueLabels | None = None
    ) -> TypedGrid:
        if isinstance(table, pa.Table) and len(batches := table.to_batches()) == 1:
            table = batches[0]  # which is several times faster to slice, for each column

        def iter_batches(batch_size: int) -> Iterator[RowBatch]:
            return (table[start : start + batch_size] for start in range(0, len(table), batch_size))

        return cls(names, len(table), iter_batches, format, labels)

    def read_head(self, header_line_count: int, skip_lines: tuple[int, ...]) -> list[Row]:
        batches = self.iter_batches(compute_sample_line_count(len(self.names), header_line_count))
        if (sample := next(filter(len, batches), None)) is None:
            raise InputError("The table is empty: it has no rows.")
        return list(self._iter_text_rows([sample]))

    def iter_rows(self, skip_lines: tuple[int, ...]) -> Iterator[Row]:
        return self._iter_text_rows(filter(len, self.iter_batches(compute_sample_line_count(len(self.names)))))

    def _iter_text_rows(self, batches: Iterable[RowBatch]) -> Iterator[Row]:
        rows = chain([self.names] * any(self.names), chain.from_iterable(map(_format_batch, batches)))
        return starmap(Row, enumerate(rows, 1))

    def iter_block_tasks(self, body: BodyOptions) -> Iterator[BlockTask]:
        next_line = 1 + any(self.names)
        for batch in self.iter_batches(compute_batch_height(body.column_count)):
            report_progress("Reading", next_line / max(self.row_count, 1))
            lines, next_line = np.arange(next_line, next_line + len(batch)), next_line + len(batch)
            is_data = (lines >= body.first_line) & ~np.isin(lines, body.skip_lines)
            yield partial(_convert_batch, batch if is_data.all() else _select_rows(batch, is_data))

    def get_value_labels(self) -> dict[int, dict[float, str]]:
        return {
            index: {float(code): label for code, label in self.labels[name].items() if not isinstance(code, str)}
            for index, name in enumerate(self.names)
            if name in self.labels
        }


def compute_batch_height(column_count: int) -> int:
    return max(compute_block_height(column_count) * 11 // 10, 256)


def _format_batch(batch: RowBatch) -> list[list[str]]:
    cells = _convert_batch(batch)
    cells.numbers[:, cells.text_columns] = np.nan
    text = np.array(arrow.format_numbers(cells.numbers.ravel("F")).to_pylist(), object).reshape(
        cells.numbers.shape[::-1]
    )
    text[cells.text_columns] = np.array(cells.text.to_pylist(), object).reshape(-1, len(cells.numbers))
    return list(text.T.tolist())


def _select_rows(batch: RowBatch, row_mask: Bools) -> RowBatch:
    """Concatenate the slices of `batch` where `row_mask` is true, since Arrow cannot filter every column type."""
    if isinstance(batch, np.ndarray):
        return batch[row_mask]
    if isinstance(batch, PackedTable):
        return PackedTable(batch.numbers[row_mask], batch.other_indices, _select_rows(batch.others, row_mask))
    ranges = np.flatnonzero(np.diff(row_mask, prepend=False, append=False)).reshape(-1, 2).tolist()
    return pa.concat_tables(pa.table(batch[start:stop]) for start, stop in ranges or [[0, 0]])


def _convert_batch(batch: RowBatch) -> CellBlock:
    """Convert the numeric columns of `batch` to float64, and the others to text."""
    if isinstance(batch, PackedTable):
        numbers, indices = _convert_batch(batch.numbers).numbers, np.array(batch.other_indices, np.intp)
        if not len(indices):
            return CellBlock.from_columns(numbers, {})
        others = _convert_batch(batch.others)
        numbers[:, indices] = others.numbers
        return CellBlock(numbers, indices[others.text_columns], others.text)
    numbers = allocate_block(*batch.shape)
    if isinstance(batch, np.ndarray):
        numbers[:] = batch
        return CellBlock.from_columns(numbers, {})
    type_ids = np.array([data_type.id for data_type in batch.schema.types])
    is_integer = np.isin(type_ids, INTEGER_TYPE_IDS)
    is_number = np.isin(type_ids, NUMBER_TYPE_IDS)
    if len(batch) and is_number.any():
        tensor = batch.select(np.flatnonzero(is_number).tolist()).to_tensor(null_to_nan=True, row_major=False)
        numbers[:, is_number] = tensor.to_numpy()
    for index in np.flatnonzero(~is_number).tolist():
        column = batch.column(index)
        if pa.types.is_float16(column.type) or pa.types.is_decimal(column.type):  # which a tensor does not convert
            numbers[:, index] = arrow.to_numpy(column.cast(pa.float64(), safe=False), fill_value=np.nan)
            is_number[index], is_integer[index] = True, pa.types.is_decimal(column.type)
    # An integer that loses digits as a float is probably an identifier, so it also needs text.
    needs_text = ~is_number
    needs_text[is_integer] = (np.abs(numbers[:, is_integer]) >= MIN_INEXACT_INTEGER).any(axis=0)
    texts = {index: _format_column(batch.column(index)) for index in np.flatnonzero(needs_text).tolist()}
    return CellBlock.from_columns(numbers, texts)


def _format_column(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Convert `column` to strings. Nulls become empty, durations get their unit, and midnight is omitted."""
    try:
        text = arrow.combine_chunks(column.cast(pa.string())).fill_null(arrow.to_scalar(""))
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:  # lists, structs and bytes that are not UTF-8
        return arrow.from_strings(["" if cell is None else str(cell) for cell in column.to_pylist()])
    if pa.types.is_duration(column.type):
        return pc.binary_join_element_wise(text, arrow.to_scalar(column.type.unit), arrow.to_scalar(" "))
    return pc.replace_substring_regex(text, r"( 00:00:00)?(\.0+)?$", "") if pa.types.is_timestamp(column.type) else text


def build_dataframe_grid(dataframe: Any, format: FileFormat, labels: ValueLabels | None = None) -> TypedGrid:
    """Convert a pandas DataFrame to a grid. An index that is named, or not of integers, becomes the first columns."""
    index_count = 0
    if any(dataframe.index.names) or dataframe.index.dtype.kind not in "iu":
        index_count, dataframe = dataframe.index.nlevels, dataframe.reset_index(allow_duplicates=True)
    names = [str(name) for name in dataframe.columns]
    is_float = (dataframe.dtypes == np.float64).all()
    table = dataframe.to_numpy() if is_float else pa.table(_convert_columns(dataframe), names=names)
    grid = TypedGrid.from_table(table, names, format, labels)
    grid.stored_reasons = [
        *((index, RoleReason.IDENTIFIER) for index in range(index_count)),
        *(list_stored_reasons(table.schema) if isinstance(table, pa.Table) else ()),
    ]
    return grid


def list_stored_reasons(schema: pa.Schema) -> list[tuple[int, RoleReason]]:
    """Return the columns of `schema` that are dictionaries, or that pandas stored as an index, category or period."""
    reasons = [(index, RoleReason.CATEGORY) for index, item in enumerate(schema.types) if pa.types.is_dictionary(item)]
    try:
        metadata = msgspec.json.decode((schema.metadata or {}).get(b"pandas", b"{}"), type=_PandasMetadata)
    except msgspec.DecodeError, UnicodeDecodeError:  # the columns can be read without it
        return reasons
    names = [(name, RoleReason.IDENTIFIER) for name in metadata.index_columns if isinstance(name, str)]
    names += [(item.field_name, RoleReason.CATEGORY) for item in metadata.columns if item.pandas_type == "categorical"]
    names += [(item.field_name, RoleReason.DATE) for item in metadata.columns if item.numpy_type.startswith("period")]
    return reasons + [(index, reason) for name, reason in names for index in schema.get_all_field_indices(name)]


def _convert_columns(dataframe: Any) -> list[pa.Array]:
    """Convert each column of `dataframe`. Short numeric columns of one dtype are converted together."""
    row_count, dtypes = len(dataframe), dataframe.dtypes.tolist()
    indices_by_dtype, columns = defaultdict(list), dict[int, pa.Array]()
    for index, dtype in enumerate(dtypes if row_count <= _MAX_COPIED_ROW_COUNT else ()):
        if isinstance(dtype, np.dtype) and dtype.kind in "fiu" and dtype.isnative and dtype.itemsize <= 8:
            indices_by_dtype[dtype].append(index)
    for indices in indices_by_dtype.values():
        values = arrow.from_numpy(dataframe.iloc[:, indices].to_numpy().ravel("F"))
        columns |= {index: values.slice(order * row_count, row_count) for order, index in enumerate(indices)}
    return [
        columns[index] if index in columns else _convert_series(dataframe.iloc[:, index])
        for index in range(len(dtypes))
    ]


def _convert_series(series: Any) -> pa.Array:
    """A period becomes text, such as `2024Q1`."""
    try:
        return pa.array(series.astype("string") if series.dtype.name.startswith("period") else series)
    except pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError:  # numbers mixed with strings
        return pa.array(series.astype("string"))
