"""Leading components that separate batches, and groups that batch removal erases."""

from collections.abc import Iterator

import numpy as np

from pcadesk.core.analysis import Analysis, format_component_name
from pcadesk.core.arrays import Ints, sample_indices
from pcadesk.core.data.groups import get_groups
from pcadesk.core.data.table import Column, Table
from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import format_names, quote_text, select_plural
from pcadesk.core.messages import Diagnostic
from pcadesk.core.preprocessing.batches.design import KEEP_BATCHES_EDIT, encode_groups, list_group_names
from pcadesk.core.settings import PreprocessingSettings
from pcadesk.core.statistics.batch_effects import MAX_SAMPLED_ROW_COUNT, find_batch_effect, is_named_as_batch

_COMPONENT_COUNT = 3
_MAX_INSPECTED_COLUMN_COUNT = 50


def find_batch_advice(analysis: Analysis) -> Iterator[Diagnostic]:
    """Offer to remove a batch effect, or warn of the annotations whose differences a removal has erased."""
    if correction := analysis.preprocessed.batch_correction:
        column = analysis.table.columns_by_name[correction.column]
        if names := list_nested_annotations(analysis, column):
            text = (
                f"{format_names(names)} {select_plural(len(names))} confounded with {quote_text(column.name)}, so "
                f"{select_plural(len(names), 'its', 'their')} differences are removed with the batch effect."
            )
            yield Diagnostic("batch-confounded", text, KEEP_BATCHES_EDIT, tuple(names))
    elif effect := find_batch_effect(analysis, range(min(_COMPONENT_COUNT, analysis.computed_count))):
        name = effect.column.name
        text = (
            f"{format_component_name(effect.component)} separates the groups of {quote_text(name)} "
            f"(η² = {effect.eta_squared:.2f}), which may be a batch effect."
        )
        if names := list_nested_annotations(analysis, effect.column):
            text += f" Removing it would also remove the differences in {format_names(names)}."
        edit = Edit("Remove the batch effect", assign(PreprocessingSettings, batch=name))
        yield Diagnostic("batch-effect", text, edit, (name,), is_prominent=effect.is_technical and not names)


def list_nested_annotations(analysis: Analysis, batch: Column) -> list[str]:
    """Return the annotations with groups, not named as batches themselves, that are constant within each batch."""
    table = analysis.table
    rows = sample_indices(analysis.preprocessed.local_rows.fitted_indices, MAX_SAMPLED_ROW_COUNT)
    batch_codes = encode_groups(table, batch, list(list_group_names(table, batch, rows).values()), rows)
    return [
        column.name
        for column in table.annotations[:_MAX_INSPECTED_COLUMN_COUNT]
        if column.name != batch.name
        and not is_named_as_batch(table, column)
        and _is_nested(table, column, rows, batch_codes)
    ]


def _is_nested(table: Table, column: Column, rows: Ints, batch_codes: Ints) -> bool:
    if not (groups := get_groups(table, column)):
        return False
    pairs = np.column_stack([batch_codes, groups.codes[rows]])
    pairs = pairs[(pairs >= 0).all(axis=1)]
    batches, codes = np.unique(pairs, axis=0).T
    return len(set(codes.tolist())) > 1 and len(set(batches.tolist())) == len(batches) < len(pairs)
