"""Conversions between Arrow and numpy that avoid pandas.

pyarrow's own converters import pandas, which doubles the time of a short run.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pcadesk.core.arrays import Bools, Floats

StringArray: TypeAlias = pa.Array


def from_strings(items: Sequence[str]) -> pa.Array:
    text, offsets = "".join(items), np.zeros(len(items) + 1, np.int32)
    sizes = map(len, items) if text.isascii() else (len(item.encode(errors="replace")) for item in items)
    np.cumsum(np.fromiter(sizes, np.int32, len(items)), out=offsets[1:])
    data = text.encode(errors="replace")
    return pa.Array.from_buffers(pa.string(), len(items), [None, *map(pa.py_buffer, (offsets, data))])


def to_scalar(text: str) -> pa.Scalar:
    return from_strings([text])[0]


def wrap_string(buffer: bytes | pa.Buffer, start: int, end: int) -> StringArray:
    """Return an array whose only string is the UTF-8 bytes `buffer[start:end]`, without a copy."""
    return pa.Array.from_buffers(pa.string(), 1, [None, *map(pa.py_buffer, (np.array([start, end], np.int32), buffer))])


def get_offsets(text: StringArray) -> np.ndarray[Any, Any]:
    """Return the start of each string of `text` in its data buffer, and the end of the last."""
    return np.frombuffer(text.buffers()[1], np.int32)[text.offset :][: len(text) + 1]


def concatenate_strings(text: StringArray) -> StringArray:
    """Return an array whose only string is the concatenation of `text`, without a copy."""
    return wrap_string(text.buffers()[2] or b"", *get_offsets(text)[[0, -1]])


def get_first_bytes(text: StringArray) -> np.ndarray[Any, Any]:
    """Return the first byte of each string in `text`, and 0 for an empty one."""
    text = combine_chunks(text).cast(pa.string())
    if not (data_buffer := text.buffers()[2]):
        return np.zeros(len(text), np.uint8)
    offsets = get_offsets(text)
    return np.frombuffer(data_buffer, np.uint8).take(offsets[:-1], mode="clip") * (offsets[1:] > offsets[:-1])


def combine_chunks(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(array, pa.Array):
        return array
    return array.chunk(0) if array.num_chunks == 1 else pa.concat_arrays(array.chunks or [pa.nulls(0, array.type)])


def from_numpy(values: np.ndarray[Any, Any]) -> pa.Array:
    """Convert a 1-D array of numbers or booleans. NaN becomes null."""

    def pack_bits(flags: Any) -> pa.Buffer:
        return pa.py_buffer(np.packbits(flags, bitorder="little"))

    data = pack_bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    validity = pack_bits(~np.isnan(values)) if values.dtype.kind == "f" else None
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, data])


def to_numpy(array: pa.Array | pa.ChunkedArray, fill_value: Any = 0) -> np.ndarray[Any, Any]:
    """Convert an array of numbers or booleans, with `fill_value` for null. The result may be read-only."""
    array = combine_chunks(array)
    if array.null_count:
        fill_array = np.array([fill_value])  # from_numpy would convert a NaN fill value to null
        scalars = pa.Array.from_buffers(pa.from_numpy_dtype(fill_array.dtype), 1, [None, pa.py_buffer(fill_array)])
        array = array.fill_null(scalars[0].cast(array.type))
    if array.type == pa.bool_():
        return to_numpy(array.cast(pa.uint8())).view(bool)
    return np.from_dlpack(array) if len(array) else np.empty(0, array.type.to_pandas_dtype())


def take_rows(array: StringArray, rows: np.ndarray[Any, Any]) -> StringArray:
    """Select from `array` by `rows`, which holds indices or is a boolean mask."""
    return array.filter(from_numpy(rows)) if rows.dtype == bool else array.take(from_numpy(rows))


def format_numbers(values: Floats) -> pa.Array:
    """Format `values` as the shortest strings that round-trip. Integers have no exponent, and NaN is empty."""
    is_integer = (values == np.round(values)) & (np.abs(values) < 2**63)
    digits = from_numpy(np.where(is_integer, values, 0).astype(np.int64)).cast(pa.string())
    return pc.if_else(from_numpy(is_integer), digits, from_numpy(values).cast(pa.string())).fill_null(to_scalar(""))


def match_pattern(text: StringArray, pattern: str) -> Bools:
    """Return a mask of the strings in `text` that contain a match of the regular expression `pattern`."""
    if not len(text):  # compiling a pattern can take milliseconds
        return np.zeros(0, bool)
    return to_numpy(pc.match_substring_regex(text, pattern), fill_value=False)
