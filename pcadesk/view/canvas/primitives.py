"""Passes numpy arrays to QPainter without a Python object for each element."""

from collections.abc import Iterator
from typing import Any

import pyqtgraph as pg

from pcadesk.core.arrays import Floats

_CHUNK_SIZE = 1000  # QPainter holds the GIL while it draws a chunk


def iter_primitive_chunks(primitive_type: type, fields: Floats) -> Iterator[tuple[Any, ...]]:
    """Yield QPainter's arguments for each chunk of `fields`, whose rows are instances of `primitive_type`.

    The arguments are valid until the next iteration.
    """
    primitives = pg.Qt.internals.PrimitiveArray(primitive_type, fields.shape[1])
    for start in range(0, len(fields), _CHUNK_SIZE):
        primitives.resize(len(chunk := fields[start : start + _CHUNK_SIZE]))
        primitives.ndarray()[:] = chunk
        yield primitives.drawargs()
