"""Every source of steps, in the order of application."""

from copy import replace

from pcadesk.model.document import Document
from pcadesk.model.state import PipelineState
from pcadesk.model.steps.batches import BATCH_STEP
from pcadesk.model.steps.filters import FILTER_LISTERS
from pcadesk.model.steps.missing_values import SUBSTITUTION_STEP, ZEROS_STEP
from pcadesk.model.steps.operations import iter_operation_steps
from pcadesk.model.steps.pivot import iter_pivot_steps
from pcadesk.model.steps.spectra import iter_spectra_steps
from pcadesk.model.steps.stack import iter_stack_steps
from pcadesk.model.steps.step import StepLister, TableStep
from pcadesk.model.steps.transforms import iter_transform_steps
from pcadesk.model.steps.variables import RANGES_STEP, TOP_STEP

STEP_LISTERS: tuple[StepLister, ...] = (iter_spectra_steps, iter_stack_steps, iter_pivot_steps, iter_operation_steps)
PREPROCESSING_LISTERS: tuple[StepLister, ...] = (
    ZEROS_STEP.iter_steps,
    RANGES_STEP.iter_steps,
    *FILTER_LISTERS,
    SUBSTITUTION_STEP.iter_steps,
    iter_transform_steps,
    TOP_STEP.iter_steps,
    BATCH_STEP.iter_steps,
)


def list_table_steps(state: PipelineState) -> list[TableStep]:
    return [step for lister in STEP_LISTERS for step in lister(state)] if state.table else []


def list_preprocessing_steps(state: PipelineState, document: Document) -> list[TableStep]:
    """Return the steps of `document`, which may be an edit of `state.document` that is still being computed."""
    state = replace(state, document=document)
    return [step for lister in PREPROCESSING_LISTERS for step in lister(state)] if state.table else []
