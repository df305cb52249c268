"""Keeps the variables that are detected in enough samples."""

import numpy as np

from pcadesk.core.data.column_names import require_column_name
from pcadesk.core.data.groups import GroupCoding, get_group_coding
from pcadesk.core.data.label_groups import infer_label_groups
from pcadesk.core.data.table import LABEL_GROUPS_NAME, Table
from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import format_count, quote_text
from pcadesk.core.messages import InputError
from pcadesk.core.preprocessing.filters.detected_values import count_detected
from pcadesk.core.preprocessing.filters.variable_filter import FilterInputs, FilterScores, VariableFilter
from pcadesk.core.settings import PreprocessingSettings

_UNGROUPED_EDIT = Edit("Count in all samples", assign(PreprocessingSettings, presence_by=None))


def _compute_presence(inputs: FilterInputs) -> FilterScores:
    """Return the percentage of the study samples in which each variable is detected, or the largest of any group."""
    rows, column_name, groups = inputs.study_rows, inputs.settings.presence_by, None
    if column_name:
        column_name, groups = _require_groups(inputs.table, column_name)
        scope = f"the samples in at least one group of {quote_text(column_name)}"
    else:
        has_references = rows.fitted_row_count < inputs.rows.fitted_row_count
        scope = f"the {format_count(rows.fitted_row_count, 'study sample' if has_references else 'sample')}"
    counts, sizes = count_detected(rows, groups)
    if not sizes.any():
        raise InputError(f"No sample in the fit has a value of {quote_text(column_name or '')}.", _UNGROUPED_EDIT)
    percentages = (100.0 * counts / np.maximum(sizes, 1)[:, None]).max(axis=0)
    return FilterScores(percentages, f"they were detected in at least {inputs.settings.min_presence:g}% of {scope}")


def _require_groups(table: Table, name: str) -> tuple[str, GroupCoding]:
    columns = {column.name: column for column in table.annotations}
    if name == LABEL_GROUPS_NAME and name not in columns and (label_groups := infer_label_groups(table)):
        columns[name] = label_groups
    if name in table.columns_by_name.keys() - columns.keys():
        raise InputError(f"{quote_text(name)} is a variable, and groups need an annotation.", _UNGROUPED_EDIT)
    name = require_column_name(name, columns, _UNGROUPED_EDIT)
    groups = get_group_coding(table, columns[name])
    if not groups or groups.sizes[1:].max(initial=0) < 2:
        raise InputError(f"{quote_text(name)} has too many different values to form groups.", _UNGROUPED_EDIT)
    return name, groups


PRESENCE_FILTER = VariableFilter(
    name="presence",
    label="Presence filter",
    description="Removes the variables that are missing, zero or below a limit in too many samples.",
    axis_title="Presence (%)",
    reference_kind=None,
    threshold_field="min_presence",
    default_threshold=50.0,
    is_maximum=False,
    compute_scores=_compute_presence,
    format_remark=lambda percentage: f"detected in {percentage:.3g}%" if percentage else "not detected",
    optional_fields=("presence_by",),
)
