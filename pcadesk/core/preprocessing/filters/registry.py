"""Every filter of variables, in the order of application."""

from pcadesk.core.preprocessing.filters.blank_ratio import BLANK_FILTER
from pcadesk.core.preprocessing.filters.presence import PRESENCE_FILTER
from pcadesk.core.preprocessing.filters.qc_rsd import QC_FILTER

VARIABLE_FILTERS = (BLANK_FILTER, PRESENCE_FILTER, QC_FILTER)
