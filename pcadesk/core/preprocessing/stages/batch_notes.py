"""The notes on a batch removal."""

from collections.abc import Iterator
from copy import replace

import numpy as np

from pcadesk.core.arrays import Ints
from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import format_count, format_names, quote_text, select_plural
from pcadesk.core.messages import Diagnostic, truncate_rows
from pcadesk.core.preprocessing.batches.correction import BatchCorrection, describe_uncorrected_rows
from pcadesk.core.preprocessing.batches.design import KEEP_BATCHES_EDIT
from pcadesk.core.preprocessing.batches.estimation import BatchFit, Design
from pcadesk.core.preprocessing.exclusion import build_exclusion_change
from pcadesk.core.preprocessing.local_rows import LocalRows
from pcadesk.core.preprocessing.state import PreprocessingState
from pcadesk.core.settings import PreprocessingSettings

PRESERVE_NOTHING_EDIT = Edit("Preserve nothing", assign(PreprocessingSettings, preserve=()))
_MIN_BALANCE = 0.9  # below it, the note on preserving is a warning


def describe_removal(
    state: PreprocessingState, design: Design, fit: BatchFit, correction: BatchCorrection
) -> Iterator[Diagnostic]:
    column, names = correction.column, correction.names
    if len(names) == 1:
        text = f"Every sample in the fit is in the batch {quote_text(names[0])}, so no batch effect is removed."
        yield Diagnostic("batch-removal", text, KEEP_BATCHES_EDIT, (column,), is_warning=True)
    else:
        text = f"The differences between the {len(names):,} batches of {quote_text(column)} are removed."
        yield Diagnostic("batch-removal", text, KEEP_BATCHES_EDIT, (column,))
        yield from _describe_preserved_columns(design, fit)
        yield from _describe_single_samples(state, correction, np.flatnonzero(fit.batch_sizes == 1))
    for warnings in state.rows.map_parts(_describe_uncorrected_rows, correction):
        yield from warnings


def _describe_preserved_columns(design: Design, fit: BatchFit) -> Iterator[Diagnostic]:
    covariates = list(design.covariate_origins)
    if not (names := [*list(design.groups)[1:], *covariates]):
        return
    text = f"{format_names(names)} {select_plural(len(names))} preserved"
    if covariates:
        text += f"{f', {format_names(covariates)}' * (covariates != names)} as a linear trend"
    text += f". Preserving can exaggerate {select_plural(len(names), 'its effect', 'their effects')}"
    is_unbalanced = fit.balance < _MIN_BALANCE
    text += ", and the design is unbalanced across the batches." if is_unbalanced else " in an unbalanced design."
    yield Diagnostic("batch-preserved", text, PRESERVE_NOTHING_EDIT, tuple(names), is_warning=is_unbalanced)


def _describe_single_samples(
    state: PreprocessingState, correction: BatchCorrection, batches: Ints
) -> Iterator[Diagnostic]:
    """Warn of the `batches` of one sample. The edit excludes those samples, unless they are on a cluster."""
    if not (count := len(batches)):
        return
    text = (
        f"The {select_plural(count, 'batch', 'batches')} {format_names([correction.names[code] for code in batches])} "
        f"{select_plural(count, 'has', 'each have')} a single sample. Removal cannot tell such a sample from its "
        "batch, and erases its own values."
    )
    warning = Diagnostic("single-sample-batch", text, None, (correction.column,), is_prominent=True, is_warning=True)
    if isinstance(rows := state.rows, LocalRows):
        mask = np.isin(correction.encode_rows(rows.table, np.arange(rows.table.row_count)), batches) & rows.fitted_mask
        label = f"Exclude {format_count(int(mask.sum()), 'sample')}"
        edit = Edit(label, build_exclusion_change(rows.table, state.settings, mask))
        warning = replace(warning, edit=edit, rows=truncate_rows(np.flatnonzero(mask)))
    yield warning


def _describe_uncorrected_rows(rows: LocalRows, correction: BatchCorrection) -> list[Diagnostic]:
    indices = np.flatnonzero(rows.fitted_mask | rows.excluded_mask)
    uncorrected_rows = indices[correction.encode_rows(rows.table, indices) < 0]
    return list(describe_uncorrected_rows(rows.table, correction.column, uncorrected_rows))
