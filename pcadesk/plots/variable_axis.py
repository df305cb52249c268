"""The axis along variables that are named by numbers, such as wavelengths."""

import math
import re
from copy import replace

from pcadesk.core.arrays import Floats
from pcadesk.core.data.spectral_axis import find_axis_title, standardize_axis_title
from pcadesk.core.data.table import Table, infer_axis_title, parse_numeric_name
from pcadesk.core.diagnostics.presets import match_preset
from pcadesk.plots.drawing.spec import Axis
from pcadesk.plots.settings.display import DisplaySettings

STANDARD_TITLES = (
    "Wavelength (nm)",
    "Wavelength (µm)",
    "Wavenumber (cm⁻¹)",
    "Raman shift (cm⁻¹)",
    "Chemical shift (ppm)",
    "m/z",
    "Time (min)",
)
_DEFAULT_TITLE = "Variable"
_DESCENDING_TITLES = ("Wavenumber (cm⁻¹)", "Chemical shift (ppm)")  # by the conventions of infrared and NMR spectra
_AXIS_HEADING = re.compile(r"wave|raman|shift|m/z|cm\W*1", re.IGNORECASE)


def find_original_title(table: Table) -> str:
    """Return the title that the file's format, its variables' names or its corner cell gives, or an empty string."""
    heading = table.label.name if table.label and _AXIS_HEADING.search(table.label.name) else ""
    names = [column.name for column in table.variables]
    return table.variable_axis_title or infer_axis_title(names) or find_axis_title(heading)


def _infer_generic_title(table: Table) -> str:
    """Return a title that names no quantity or unit, since the same numbers can be wavelengths or wavenumbers."""
    if not (preset := match_preset(table)) or preset.name != "spectra":
        return _DEFAULT_TITLE
    return "Data point" if math.isnan(parse_numeric_name(table.variables[0].name)) else "Spectral position"


def build_variable_axis(table: Table, display: DisplaySettings, coordinates: Floats, margin: float) -> Axis:
    """The user can rename the axis, since few files name the quantity. Its default direction follows that title."""
    file_title = find_original_title(table)
    original_title = file_title or _infer_generic_title(table)
    # A saved project can key the user's title of any untitled axis by _DEFAULT_TITLE.
    user_title = display.names.get(original_title) or display.names.get(file_title or _DEFAULT_TITLE)
    title = user_title or standardize_axis_title(original_title)
    is_reversed = find_axis_title(title) in _DESCENDING_TITLES if display.reverse == "auto" else display.reverse
    axis = Axis.from_values(title, coordinates, margin=margin)
    return replace(axis, original_title=original_title, is_inverted=is_reversed)
