"""The reader of numpy's .npy files."""

from tokenize import TokenError

import numpy as np
import pyarrow as pa

from pcadesk.core.messages import InputError
from pcadesk.io.grid import FileFormat
from pcadesk.io.readers.reader import Reader
from pcadesk.io.readers.typed import TypedGrid
from pcadesk.io.source import Source, check_column_count


def _open_npy(source: Source, format: FileFormat) -> TypedGrid:
    with source.report_corruption(
        "array of numbers", ValueError, OSError, EOFError, OverflowError, SyntaxError, TokenError
    ):
        # Unlike np.load, open_memmap rejects zip archives. It never unpickles.
        array: np.ndarray = np.lib.format.open_memmap(source.path, mode="r")
    if (names := array.dtype.names) and array.ndim == 1:
        return TypedGrid.from_table(pa.table({name: array[name].tolist() for name in names}), list(names), format)
    if array.ndim not in (1, 2) or array.dtype.kind not in "fiub":
        raise InputError(f"The array holds {array.dtype} in {array.ndim} dimensions. A table is numbers in two.")
    array = array if array.ndim == 2 else array[:, None]
    check_column_count(array.shape[1])
    return TypedGrid.from_table(array, [""] * array.shape[1], format)


NPY = Reader("npy", (b"\x93NUMPY",), _open_npy)
