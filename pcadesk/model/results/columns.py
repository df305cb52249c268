"""The table's columns, as the sidebar lists them."""

from dataclasses import dataclass, field

from msgspec import structs

from pcadesk.core.clustering.clusters import get_annotated_table
from pcadesk.core.data.categories import group_indicators
from pcadesk.core.data.groups import get_groups
from pcadesk.core.data.table import Column, Role, RoleReason, Table
from pcadesk.core.formatting import format_count
from pcadesk.core.preprocessing.category_offer import list_suggested_categories
from pcadesk.model.document import MAIN_INPUT
from pcadesk.model.state import PipelineState
from pcadesk.plots.variable_labels import build_variable_labels

MAX_DESCRIBED_ANNOTATION_COUNT = 200

# The other reasons are shown as they are stored.
_REASON_REMARKS: dict[RoleReason | None, str] = {
    RoleReason.USER_CHOICE: "",
    RoleReason.MOSTLY_MISSING: "mostly missing",
}


@dataclass(eq=False)
class ColumnListing:
    """The columns and the captions that the sidebar shows."""

    points_text: str = ""  # such as "Each point is a row: 150 in all"
    variable_count_text: str = "0"  # such as "3 of 4"
    variables: list[Column] = field(default_factory=list)  # includes unticked variables, in table order
    annotations: list[Column] = field(default_factory=list)
    suggested_names: list[str] = field(default_factory=list)  # of annotations that suit as categorical variables
    fitted_names: set[str] | None = None  # of the variables in the fit; None without an analysis
    unfitted_remark: str = "not in the fit"  # for a ticked variable that is not in `fitted_names`
    remarks: dict[str, str] = field(default_factory=dict)  # keyed by column name
    display_names: dict[str, str] = field(default_factory=dict)  # of renamed columns and labelled variables

    def get_remark(self, column: Column) -> str:
        """Return the text to show after the name of `column`, which may be empty."""
        if column.role is Role.VARIABLE and self.fitted_names is not None and column.name not in self.fitted_names:
            return self.remarks.get(column.name, self.unfitted_remark)
        return self.remarks.get(column.name, _REASON_REMARKS.get(column.reason, column.reason or ""))


ColumnListings = dict[int, ColumnListing]  # by analysis key


def _is_unticked(column: Column) -> bool:
    return column.reason is RoleReason.USER_CHOICE and column.role is not Role.LABEL


def _list_variables(table: Table) -> list[Column]:
    """Return the ticked and unticked variables. A categorical one gets a variable's role, and one of its levels."""
    levels = {level.variable: level for level in table.levels.values()}
    return [
        structs.replace(column, role=Role.VARIABLE, level=levels[column.name]) if column.name in levels else column
        for column in table.columns
        if column.role in (Role.VARIABLE, Role.DROPPED) or _is_unticked(column) or column.name in levels
    ]


def _join_label(label: str, name: str) -> str:
    """Return both `label` and `name`, so that the list can be filtered by either."""
    return label if name == label or label.endswith(f"({name})") else f"{label} ({name})"


def build_column_listings(state: PipelineState) -> ColumnListings:
    """Return the listing of each computed analysis, so that a switch between them computes nothing."""
    return {key: build_column_listing(state.activate_analysis(key)) for key in state.analysis_states}


def build_column_listing(state: PipelineState) -> ColumnListing:
    if not (table := state.table):
        return ColumnListing()
    analysis = None if state.error else state.analysis
    labels = build_variable_labels(table, state.display.variable_labels)
    joined_labels = {name: _join_label(label, name) for name, label in labels.items()}
    listing = ColumnListing(
        f"Each point is a {'column' if table.is_transposed else 'row'}",
        variables=_list_variables(table),
        annotations=[
            column
            for column in (get_annotated_table(analysis) if analysis else table).annotations
            if not _is_unticked(column) and column.name not in table.category_names
        ],
        suggested_names=[column.name for column in list_suggested_categories(table)],
        display_names={**joined_labels, **state.display.names, **table.display_names},
    )
    used_count = (
        len(analysis.preprocessed.source_variables) if analysis else len(table.variables) + len(table.category_names)
    )
    listed_count = len(listing.variables)
    listing.variable_count_text = f"{used_count:,}"
    if used_count != listed_count and listed_count < 1000:
        listing.variable_count_text += f" of {listed_count:,}"
    if analysis:
        row_count = analysis.fit.z.shape[0]
        qualifier = f"of {table.row_count:,} fitted" if row_count < table.row_count else "in all"
        listing.points_text += f": {row_count:,} {qualifier}"
        listing.fitted_names = set(analysis.preprocessed.variable_names)
        settings = analysis.settings.preprocessing
        if bool(settings.ranges) != bool(settings.top):
            listing.unfitted_remark = f"not in the top {settings.top:,}" if settings.top else "cropped"
        listing.remarks = dict.fromkeys(analysis.preprocessed.constant_names, "constant")
        for applied in analysis.preprocessed.filters:
            format_remark = applied.definition.format_remark
            listing.remarks |= {name: format_remark(score) for name, score in applied.removed_scores.items()}
    for name, positions in group_indicators(analysis.preprocessed.variables if analysis else table.indicators).items():
        listing.remarks[name] = format_count(len(positions), "level")
    for column in listing.annotations[:MAX_DESCRIBED_ANNOTATION_COUNT]:
        if column.role is Role.LABEL:
            listing.remarks[column.name] = "label"
        elif not column.is_quantity and (groups := get_groups(table, column)):
            listing.remarks[column.name] = format_count(len(groups.names), "group")
        elif not column.is_numeric:
            listing.remarks[column.name] = "text"
    return listing


def filter_default_variables(state: PipelineState, names: list[str]) -> list[str]:
    """Return the `names` whose columns are variables by default, without a role override."""
    if not (table := state.table):
        return []
    parsed_table = state.role_plans[MAIN_INPUT].parsed_table
    columns = filter(None, map(table.columns_by_name.get, names))
    non_variable_reasons = parsed_table.get_role_reasons(table.is_transposed)
    text_names = {column.name for column in parsed_table.columns if not column.is_numeric}
    return [
        column.name
        for column in columns
        if column.index is not None
        and column.name not in non_variable_reasons
        and column.name not in text_names
        and max(column.missing_count, len(column.below_limit_rows)) <= table.row_count / 2
    ]
