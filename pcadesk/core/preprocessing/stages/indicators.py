"""Adds the categorical variables."""

from pcadesk.core.data.categories import group_indicators
from pcadesk.core.edits import Edit, assign
from pcadesk.core.messages import Diagnostic
from pcadesk.core.preprocessing.imputation import IMPUTATIONS
from pcadesk.core.preprocessing.indicator_rows import append_indicator_rows
from pcadesk.core.preprocessing.local_rows import get_local_rows
from pcadesk.core.preprocessing.state import PreprocessingState
from pcadesk.core.settings import PreprocessingSettings


def append_indicators(state: PreprocessingState) -> None:
    """Add the levels of the fitted rows after the numeric variables, which alone are transformed and ranked."""
    if not state.table.indicators:
        return
    settings = state.settings
    if not state.variables and (settings.transforms or settings.top):
        text = "Transforms and “Top variables” apply to numeric variables, and there are none."
        edit = Edit("Remove them", assign(PreprocessingSettings, transforms=(), top=None))
        state.diagnostics.append(Diagnostic("no-numbers", text, edit))
    drops_incomplete = IMPUTATIONS[settings.missing].drops_incomplete
    state.rows, indicators, diagnostics = append_indicator_rows(
        get_local_rows(state.rows), state.variables, drops_incomplete
    )
    state.variables = [*state.variables, *indicators]
    state.constant_names += sorted(state.table.category_names - group_indicators(indicators).keys())
    state.diagnostics += diagnostics
