"""Finds rows and columns by name."""

import re

import numpy as np
import pyarrow.compute as pc

from pcadesk.core.arrays import Bools
from pcadesk.core.data import arrow
from pcadesk.core.data.table import Column, Table, parse_numeric_name


def find_by_name(table: Table, text: str) -> Bools | Column | None:
    """Return a mask of the rows labelled `text`, or the column named `text`, ignoring case.

    Without an exact match, `text` is tried as a substring, and last as a 1-based row number.
    """
    query = text.strip().casefold()
    labels = pc.utf8_trim_whitespace(table.get_text(table.label)) if table.label else None
    for is_exact in (True, False):
        pattern = re.sub(r"[^\w\s\x80-\U0010ffff]", r"\\\g<0>", text.strip())
        if labels is not None:
            rows = arrow.to_numpy(
                pc.match_substring_regex(labels, f"^{pattern}$" if is_exact else pattern, ignore_case=True)
            )
            if rows.any():
                return rows
        for column in table.columns:
            if query == column.name.casefold() if is_exact else query in column.name.casefold():
                return column
        if column_match := _find_annotated_variable(table, f"^{pattern}$" if is_exact else pattern):
            return column_match
    if (number := re.fullmatch(r"(?:row )?(\d+)", query)) and 1 <= int(number[1]) <= table.row_count:
        return np.arange(table.row_count) == int(number[1]) - 1
    return None


def _find_annotated_variable(table: Table, pattern: str) -> Column | None:
    """Return the first variable with an annotation, such as its gene name, that matches `pattern`."""
    for text in table.variable_annotations.values():
        is_match = arrow.to_numpy(pc.match_substring_regex(text, pattern, ignore_case=True))
        if is_match.any() and (matches := [column for column in table.variables if is_match[column.index]]):
            return matches[0]
    return None


def find_matching_indices(names: list[str], text: str) -> list[int]:
    """Return the indices of the `names` that contain `text`, or that are numbers in a range such as `900:1650`."""
    if bounds := re.fullmatch(r"\s*(-?\d+\.?\d*)\s*(?::|to|–|-)\s*(-?\d+\.?\d*)\s*", text):
        minimum, maximum = sorted(map(float, bounds.groups()))
        if indices := [index for index, name in enumerate(names) if minimum <= parse_numeric_name(name) <= maximum]:
            return indices
    query = text.strip().casefold()
    return [index for index, name in enumerate(names) if query in name.casefold()]
