"""Every stage of preprocessing, in the order of application."""

from collections.abc import Callable

from pcadesk.core.preprocessing.stages.batch_removal import remove_batch_effects
from pcadesk.core.preprocessing.stages.indicators import append_indicators
from pcadesk.core.preprocessing.stages.low_values import impute_low_values
from pcadesk.core.preprocessing.stages.missing_values import impute_missing_values, remove_missing_rows
from pcadesk.core.preprocessing.stages.top_variables import select_top_variables
from pcadesk.core.preprocessing.stages.transforms import apply_transforms
from pcadesk.core.preprocessing.stages.variable_filters import exclude_reference_samples, filter_variables
from pcadesk.core.preprocessing.state import PreprocessingState

Stage = Callable[[PreprocessingState], None]  # does nothing unless the settings or the data call for it

STAGES: tuple[Stage, ...] = (
    exclude_reference_samples,
    filter_variables,
    impute_low_values,
    apply_transforms,
    select_top_variables,
    append_indicators,
    remove_missing_rows,
    remove_batch_effects,
    impute_missing_values,
)
