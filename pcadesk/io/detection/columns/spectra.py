"""Detect the columns of a spectral table that are not intensities."""

from collections.abc import Iterable

import numpy as np

from pcadesk.core.data.table import RoleReason, parse_numeric_name
from pcadesk.io.detection import name_patterns
from pcadesk.io.detection.columns.rule import ColumnEvidence, define_column_rule
from pcadesk.io.parsed_table import ParsedColumn


@define_column_rule(RoleReason.POSITION)
def find_repeated_axes(evidence: ColumnEvidence) -> Iterable[ParsedColumn]:
    """Find copies, within 0.1%, of the first wavelength column. Some spectrometers write one beside each sample."""
    axes = [column for column, _ in evidence.list_named_candidates() if name_patterns.is_axis_heading(column.name)]
    axis_values = [evidence.table.numbers.get_column(column.index) for column in axes]
    return (
        column
        for column, values in zip(axes[1:], axis_values[1:], strict=True)
        if np.allclose(values, axis_values[0], rtol=1e-3, equal_nan=True)
    )


@define_column_rule(RoleReason.NOT_WAVELENGTH)
def find_non_wavelengths(evidence: ColumnEvidence) -> Iterable[ParsedColumn]:
    """Find columns such as `protein` where at least 20 numeric columns, and 80% of them, are named by a number."""
    non_wavelengths = [
        column
        for column in evidence.numeric_columns
        if column.name[:1] not in "-0123456789" or np.isnan(parse_numeric_name(column.name))
    ]
    wavelength_count = len(evidence.numeric_columns) - len(non_wavelengths)
    return non_wavelengths if wavelength_count >= max(20, 4 * len(non_wavelengths)) else []
