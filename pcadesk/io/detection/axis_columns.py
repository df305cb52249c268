"""Name the columns of a table of spectra by the axis that the user gives."""

from copy import replace

import numpy as np

from pcadesk.core.arrays import Bools
from pcadesk.core.data import rowsets
from pcadesk.core.data.spectral_axis import LinearAxis, format_positions
from pcadesk.core.data.table import parse_numeric_name
from pcadesk.core.edits import Edit, assign
from pcadesk.core.messages import InputError
from pcadesk.io.detection.grid_sample import GridSample
from pcadesk.io.detection.layout.header import HeaderLayout
from pcadesk.io.options import ReadOptions


def name_axis_columns(sample: GridSample, header: HeaderLayout, is_numeric: Bools, is_new_rows: bool) -> HeaderLayout:
    """Return `header` with a position as the name of each numeric column in the options' `axis_columns`.

    New rows whose header gives positions keep those, since they may differ from the model's.
    """
    options = sample.options
    if not options.axis or sample.grid.format.spectra:
        return header
    if options.axis_columns:
        is_numeric = is_numeric & rowsets.build_mask(options.axis_columns, len(is_numeric))
    if len(indices := np.flatnonzero(is_numeric).tolist()) < 2:
        edit = Edit("Remove the axis", assign(ReadOptions, axis=None, axis_columns=None))
        raise InputError("A spectral axis needs two or more columns of numbers.", edit)
    if (
        is_new_rows
        and not np.isnan(parse_numeric_name(header.names[indices[-1]]))
        and header.names[indices[0]] not in ("0", "1")
    ):
        return header
    positions = LinearAxis.from_text(options.axis).compute_positions(len(indices))
    names = dict(enumerate(header.names)) | dict(zip(indices, format_positions(positions), strict=True))
    diagnostics = [diagnostic for diagnostic in header.diagnostics if diagnostic.code != "no-header"]
    return replace(header, names=list(names.values()), diagnostics=diagnostics)
