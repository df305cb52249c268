"""Applies --top."""

import numpy as np

from pcadesk.core.arrays import find_top_indices
from pcadesk.core.preprocessing.state import PreprocessingState


def select_top_variables(state: PreprocessingState) -> None:
    """Keep the variables of largest variance."""
    if state.settings.top and state.has_numbers:
        sds = state.compute_moments().compute_sd()
        state.select_variables(np.sort(find_top_indices(sds, state.settings.top)))
        state.top_removed_count = len(sds) - len(state.variables)
