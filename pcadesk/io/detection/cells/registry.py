"""The general cell rules, in the order of application, which is that of CODINGS."""

from pcadesk.io.detection.cells.above_limit import find_cells_above_limit
from pcadesk.io.detection.cells.codes.rule import find_missing_codes
from pcadesk.io.detection.cells.fill_down import find_block_names
from pcadesk.io.detection.cells.missing_words import find_missing_words
from pcadesk.io.detection.cells.quality_flags import find_quality_flags
from pcadesk.io.detection.cells.rule import CellRule
from pcadesk.io.detection.cells.units import find_quantities

CELL_RULES: tuple[CellRule, ...] = (
    find_block_names,
    find_missing_words,
    find_quality_flags,  # before the unit, which is before the limit's sign, so that `>5 mg/L J` is decoded
    find_quantities,
    find_cells_above_limit,
    find_missing_codes,
)
