"""Applies --remove-batch and --preserve."""

from copy import replace
from functools import reduce

import numpy as np

from pcadesk.core.arrays import Bools
from pcadesk.core.data.column_names import describe_absent_column, find_named_column
from pcadesk.core.data.groups import MAX_GROUP_COUNT
from pcadesk.core.data.table import Column
from pcadesk.core.edits import Edit
from pcadesk.core.formatting import format_names, quote_text, select_plural
from pcadesk.core.linalg.moments import Moments
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.preprocessing.batches.correction import BatchCorrection
from pcadesk.core.preprocessing.batches.design import KEEP_BATCHES_EDIT, is_covariate
from pcadesk.core.preprocessing.batches.estimation import BatchFit, Design, DesignSums, solve_batch_effects
from pcadesk.core.preprocessing.row_source import RowSource
from pcadesk.core.preprocessing.stages.batch_notes import PRESERVE_NOTHING_EDIT, describe_removal
from pcadesk.core.preprocessing.stages.missing_values import find_imputation_bounds
from pcadesk.core.preprocessing.state import PreprocessingState

_MAX_DESIGN_CELL_COUNT = 4_000_000


def remove_batch_effects(state: PreprocessingState) -> None:
    """Estimate each batch's effect on the numeric variables from the fitted rows, and subtract it from every row."""
    settings = state.settings
    if not settings.batch:
        if settings.preserve:
            raise InputError("--preserve needs --remove-batch, which names the batches.", PRESERVE_NOTHING_EDIT)
        return
    is_numeric = np.array([not column.level for column in state.variables])
    if not is_numeric.any():
        raise InputError("Batch effects are removed from numeric variables, and there are none.", KEEP_BATCHES_EDIT)
    state.require_rows()
    design = _build_design(state, _require_column(state, settings.batch, KEEP_BATCHES_EDIT))
    if state.missing_rows:
        moments = state.rows.compute_moments(with_scatter=False)
        fit, bounds = _fit_incomplete_design(state.rows, design, moments), find_imputation_bounds(state, moments)
    else:
        fit, bounds = _fit_design(state.rows, design), None
    names = design.get_names(design.batch_column)
    correction = BatchCorrection(
        design.batch_column, [names[code] for code in fit.batches], fit.effects * is_numeric, bounds
    )
    state.diagnostics += describe_removal(state, design, fit, correction)
    state.rows, state.batch_correction = state.rows.apply_transform(correction.transform_block), correction
    if (is_batch_constant := fit.is_batch_constant & is_numeric).any():
        _remove_batch_constants(state, is_batch_constant)


def _require_column(state: PreprocessingState, name: str, edit: Edit) -> Column:
    if column := find_named_column(state.table, name):
        return column
    raise InputError(describe_absent_column(name, state.table.columns_by_name), edit)


def _build_design(state: PreprocessingState, batch: Column) -> Design:
    preserved = dict.fromkeys(_require_column(state, name, PRESERVE_NOTHING_EDIT) for name in state.settings.preserve)
    if batch in preserved:
        message = f"{quote_text(batch.name)} cannot be both removed and preserved: it is confounded with itself."
        raise InputError(message, PRESERVE_NOTHING_EDIT)
    factors = [column.name for column in preserved if not is_covariate(column)]
    covariates = [column.name for column in preserved if is_covariate(column)]
    designs = state.rows.map_parts(Design.from_rows, [batch.name, *factors], covariates)
    design: Design = reduce(Design.merge, filter(None, designs))
    if not design.groups[batch.name]:
        raise InputError(f"No sample in the fit has a value of {quote_text(batch.name)}.", KEEP_BATCHES_EDIT)
    if len(design.groups[batch.name]) == state.rows.fitted_row_count:
        message = f"Each batch of {quote_text(batch.name)} has a single sample, so removing them would leave nothing."
        raise InputError(message, KEEP_BATCHES_EDIT)
    for name in factors:
        if len(design.groups[name]) > MAX_GROUP_COUNT:
            message = f"{quote_text(name)} has more than {MAX_GROUP_COUNT} groups, too many to preserve."
            raise InputError(message, PRESERVE_NOTHING_EDIT)
    return design


def _fit_incomplete_design(rows: RowSource, design: Design, moments: Moments) -> BatchFit:
    """Fit the complete variables together, and the others in chunks, since each of those has its own design."""
    is_complete = moments.count == rows.fitted_row_count
    term_count = sum(map(len, design.groups.values())) + len(design.covariate_origins)
    indices, chunk_size = np.flatnonzero(~is_complete), max(_MAX_DESIGN_CELL_COUNT // term_count**2, 1)
    chunks = [np.flatnonzero(is_complete), *np.split(indices, range(chunk_size, len(indices), chunk_size))]
    fits = [
        _fit_design(
            rows.select_columns(chunk), replace(design, origin=moments.mean[chunk], has_missing_values=index > 0)
        )
        for index, chunk in enumerate(chunks)
        if len(chunk)
    ]
    order = np.argsort(np.concatenate(chunks))
    return replace(
        fits[0],
        effects=np.hstack([fit.effects for fit in fits])[:, order],
        is_batch_constant=np.concatenate([fit.is_batch_constant for fit in fits])[order],
    )


def _fit_design(rows: RowSource, design: Design) -> BatchFit:
    sums = reduce(DesignSums.merge, rows.map_parts(DesignSums.from_rows, design))
    batch, preserved_names = quote_text(design.batch_column), [*list(design.groups)[1:], *design.covariate_origins]
    preserved = format_names(preserved_names)
    if not sums.batch_sizes.any():
        raise InputError(f"No sample in the fit has values of both {batch} and {preserved}.", PRESERVE_NOTHING_EDIT)
    if (fit := solve_batch_effects(sums)).is_confounded:
        raise InputError(
            f"{batch} is confounded with {preserved}: some differences in {preserved} occur only between batches, so "
            "they cannot be told from a batch effect. Removing the batch effect would remove them too.",
            KEEP_BATCHES_EDIT,
            PRESERVE_NOTHING_EDIT,
        )
    if fit.batch_sizes.max() == 1:
        message = f"Each batch of {batch} has a single sample with which to estimate its effect."
        raise InputError(message, KEEP_BATCHES_EDIT)
    return fit


def _remove_batch_constants(state: PreprocessingState, mask: Bools) -> None:
    """Remove the variables in `mask`, of which the correction leaves only rounding error."""
    names = [state.variables[index].name for index in np.flatnonzero(mask)]
    text = f"{format_names(names)} {select_plural(len(names))} constant within each batch"
    if mask.all():
        raise InputError(f"{text}, so nothing would be left to analyse.", KEEP_BATCHES_EDIT)
    state.diagnostics.append(Diagnostic("batch-constant", f"{text}, and so left out.", columns=tuple(names)))
    state.select_variables(np.flatnonzero(~mask))
