"""The general column rules, in the order of application."""

from pcadesk.io.detection.columns import coordinates, dates, identifiers, side_block, spectra, summaries, uncertainties
from pcadesk.io.detection.columns.rule import ColumnRule

COLUMN_RULES: tuple[ColumnRule, ...] = (
    side_block.find_side_block,
    identifiers.find_counters,
    identifiers.find_identifiers,
    dates.find_named_dates,
    uncertainties.find_named_uncertainties,
    uncertainties.find_adjacent_uncertainties,
    coordinates.find_coordinates,
    identifiers.find_design_codes,
    dates.find_calendar_dates,
    spectra.find_repeated_axes,
    spectra.find_non_wavelengths,
    summaries.find_summary_columns,
)
