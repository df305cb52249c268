"""Sets of row numbers or row IDs, as text: `3,10-14`, counting from 1."""

import re
from typing import Annotated

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Meta

from pcadesk.core.arrays import NO_ROWS, Bools, Ints
from pcadesk.core.data import arrow

RowSet = Annotated[str, Meta(pattern=r"^(?:[1-9][0-9]{0,17}(?:-[1-9][0-9]{0,17})?(?:,(?!$)|$))*+\Z")]
_RANGE_PATTERN = re.compile(r"([0-9]+)(?:-([0-9]+))?")  # `int` alone accepts `+3` and `1_0`, which Arrow cannot parse


def validate_ranges(text: str) -> str:
    """Return `text` without whitespace around its numbers. Raises ValueError for a malformed or descending range."""
    text = re.sub(r"\s*([,-])\s*", r"\1", text.strip())
    for part in text.split(",") if text else ():
        match = _RANGE_PATTERN.fullmatch(part)
        if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]) < 2**62:
            raise ValueError(f"{part!r} is not a number or an ascending range between 1 and 2**62 - 1")
    return text


def parse_ranges(text: str) -> tuple[Ints, Ints]:
    """Return the first and the last number of each range in `text`."""
    if not text:
        return NO_ROWS, NO_ROWS
    ranges = pc.split_pattern(pc.split_pattern(arrow.from_strings([text]), ",").flatten(), "-")
    numbers, offsets = arrow.to_numpy(ranges.flatten().cast(pa.int64())), arrow.to_numpy(ranges.offsets)
    return numbers[offsets[:-1]], numbers[offsets[1:] - 1]


def build_mask(text: str, length: int) -> Bools:
    """Return a mask of which numbers from 1 to `length` are in `text`. A descending range is empty."""
    if not text:
        return np.zeros(length, bool)
    first, last = parse_ranges(text)
    last = np.maximum(last, first - 1)  # or a descending range would cancel part of another range
    starts, stops = (np.bincount(np.minimum(ends, length), minlength=length + 1) for ends in (first - 1, last))
    return np.cumsum(starts - stops)[:-1] > 0


def format_mask(mask: Bools) -> str:
    """Format the 1-based indices of the true entries of `mask` as ranges. The inverse of `build_mask`."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    first, last = edges[::2] + 1, edges[1::2]
    first_text, last_text = (arrow.from_numpy(edge).cast(pa.string()) for edge in (first, last))
    parts = pc.if_else(
        arrow.from_numpy(first == last),
        first_text,
        pc.binary_join_element_wise(first_text, last_text, arrow.to_scalar("-")),
    )
    part_list = pa.ListArray.from_arrays(arrow.from_numpy(np.array([0, len(parts)], np.int32)), parts)
    return str(pc.binary_join(part_list, arrow.to_scalar(","))[0].as_py())


def add_rows(text: str, other: str) -> str:
    """Return the union of two sets."""
    if not (text and other):
        return text or other
    both = f"{text},{other}"
    return format_mask(build_mask(both, int(parse_ranges(both)[1].max())))


def remove_rows(text: str, other: str) -> str:
    """Return the set `text` without the rows of `other`."""
    if not other:
        return text
    length = int(parse_ranges(text)[1].max(initial=0))
    return format_mask(build_mask(text, length) & ~build_mask(other, length))
