"""Applies --transform."""

import numpy as np

from pcadesk.core.arrays import EPSILON
from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import format_names, select_plural
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.preprocessing.chain import StepChain, StepValueError, fit_chain
from pcadesk.core.preprocessing.segments import find_segment_starts
from pcadesk.core.preprocessing.state import PreprocessingState
from pcadesk.core.preprocessing.step_edits import add_step_edits, validate_step_order
from pcadesk.core.preprocessing.steps.reference_column import ReferenceColumnStep
from pcadesk.core.preprocessing.steps.registry import parse_step
from pcadesk.core.settings import PreprocessingSettings


def apply_transforms(state: PreprocessingState) -> None:
    """Fit and apply the steps of --transform."""
    if not (texts := state.settings.transforms) or not state.has_numbers:
        return
    state.compute_moments()
    if min_length := max(parse_step(text).min_segment_length for text in texts):
        _remove_short_segments(state, min_length)
    names = [column.name for column in state.variables]
    validate_step_order(StepChain(names, texts))
    try:
        state.chain, state.rows = fit_chain(state.rows, names, texts, state.segment_starts)
    except StepValueError as error:
        raise add_step_edits(state, error) from None
    state.relative_tolerance = 16 * EPSILON
    state.input_columns = state.variables
    _remove_internal_standards(state, state.chain)


def _remove_internal_standards(state: PreprocessingState, chain: StepChain) -> None:
    """Remove each variable that a step normalises to, and so makes constant."""
    indices = {chain.find_input(step.reference) for step in chain.steps if isinstance(step, ReferenceColumnStep)}
    is_standard = np.array([index in indices for index in range(len(state.variables))])
    if is_standard.any() and not is_standard.all():
        names = tuple(chain.input_names[index] for index in np.flatnonzero(is_standard))
        text = f"The samples are normalised to {format_names(names)}, which {select_plural(len(names))} then left out."
        state.diagnostics.append(Diagnostic("internal-standard", text, columns=names))
        state.select_variables(np.flatnonzero(~is_standard))


def _remove_short_segments(state: PreprocessingState, min_length: int) -> None:
    """Find the segments, and remove those shorter than `min_length`."""
    lengths = np.diff([0, *find_segment_starts(state.table, state.variables), len(state.variables)])
    is_long_enough = np.repeat(lengths >= min_length, lengths)
    if names := [state.variables[index].name for index in np.flatnonzero(~is_long_enough)]:
        has_baseline = any(text.startswith("baseline") for text in state.settings.transforms)
        verb = select_plural(len(names), "has", "have")
        text = f"{format_names(names)} {verb} too few neighbours for the {'baseline' if has_baseline else 'derivative'}"
        if not is_long_enough.any():
            edit = Edit("Remove the transforms", assign(PreprocessingSettings, transforms=()))
            raise InputError(f"{text}.", edit)
        text += f", and so {select_plural(len(names))} left out."
        state.diagnostics.append(Diagnostic("short-segment", text, columns=tuple(names)))
        state.short_segment_names = names
        state.select_variables(np.flatnonzero(is_long_enough))
    state.segment_starts = tuple(lengths[lengths >= min_length].cumsum()[:-1].tolist())
