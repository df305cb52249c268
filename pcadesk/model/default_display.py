"""Chooses the values of the display settings that are `auto`."""

from copy import replace

from msgspec import structs

from pcadesk.core.clustering.clusters import compute_clusters, is_cluster_name
from pcadesk.core.data.groups import get_groups
from pcadesk.core.data.label_groups import find_group_column, infer_label_groups
from pcadesk.core.data.table import Column, RoleReason, Table
from pcadesk.core.operations.name_groups import GROUP_COLUMN_NAME
from pcadesk.core.statistics.association import find_discriminating_annotation
from pcadesk.model.state import PipelineState
from pcadesk.plots.settings.display import LABEL_GROUPS_KEY, StyleKey

MAX_ELLIPSE_COUNT = 8
MAX_LABELLED_ROW_COUNT = 20
# If no annotation groups the rows, the default colour is the first annotation with one of these reasons.
_FALLBACK_COLOUR_REASONS = (RoleReason.NOT_WAVELENGTH, RoleReason.JOINED)


def apply_default_display(state: PipelineState, previous_table: Table | None = None) -> PipelineState:
    """If `display.colour` is `auto`, default to the tested annotation, the clusters, or the most discriminating one.

    Without one, the groups that the row labels suggest are used. A default that was already chosen is replaced only by
    an annotation that `previous_table` lacks, or if an operation has removed its groups. The defaults of the ellipses
    and the point labels are chosen with it.
    """
    analysis, defaults = state.analysis, state.derived.defaults
    if not analysis or state.document.display.colour != "auto":
        return state
    if not state.document.group_tests.column and (clusters := compute_clusters(analysis)):
        return set_default_colour(state, StyleKey(clusters.column.name), clusters.column)
    table = analysis.table
    has_default = defaults.colour != "auto" and not _has_lost_groups(table, previous_table, defaults.colour)
    old_names = {column.name for column in (previous_table or table).annotations}
    new_names = {column.name for column in table.annotations} - old_names - {GROUP_COLUMN_NAME}
    if has_default and not new_names:
        return state
    tested_name = state.document.group_tests.column
    column = (tested_name and find_group_column(table, tested_name)) or find_discriminating_annotation(analysis)
    if has_default and (not column or column.name not in new_names):
        return state
    column = column or next((column for column in table.annotations if column.reason in _FALLBACK_COLOUR_REASONS), None)
    column = column or infer_label_groups(table)
    is_inferred = column and column.name not in table.columns_by_name
    colour = LABEL_GROUPS_KEY if is_inferred else StyleKey(column.name) if column else None
    return set_default_colour(state, colour, column)


def set_default_colour(state: PipelineState, colour: StyleKey | None, column: Column | None) -> PipelineState:
    assert state.analysis
    table, defaults = state.analysis.table, structs.replace(state.derived.defaults, colour=colour)
    groups = get_groups(table, column) if column else None
    if groups:
        defaults = structs.replace(defaults, ellipses="none" if len(groups.names) > MAX_ELLIPSE_COUNT else "points")
    if table.label and table.row_count <= MAX_LABELLED_ROW_COUNT and table.label is not column:
        defaults = structs.replace(defaults, point_labels="all")
    return replace(state, derived=replace(state.derived, defaults=defaults))


def _has_lost_groups(table: Table, previous_table: Table | None, colour: StyleKey | str | None) -> bool:
    """Return whether `colour` names removed clusters, or no longer divides rows that differ from `previous_table`."""
    if isinstance(colour, StyleKey) and is_cluster_name(colour.name) and colour.name not in table.columns_by_name:
        return True
    if not previous_table or table.row_count == previous_table.row_count:
        return False
    if not isinstance(colour, StyleKey) or not (column := table.columns_by_name.get(colour.name)):
        return True
    groups = get_groups(table, column)
    return groups is not None and len(groups.names) < 2
