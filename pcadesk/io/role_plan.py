"""The decisions of detection on the roles of the columns, for the fitted table and for new rows."""

from collections.abc import Mapping
from copy import replace

from msgspec import Struct

from pcadesk.core.data.table import FeatureKind, RoleReason
from pcadesk.core.messages import Diagnostic
from pcadesk.core.operations.operation import Operation
from pcadesk.core.roles import RoleOverrides
from pcadesk.io.coding import TableCoding
from pcadesk.io.options import ReadOptions
from pcadesk.io.pivot_plan import PivotPlan
from pcadesk.io.plan import CellParsingRules, ReadPlan


class ColumnRoles(Struct, frozen=True):
    """Exceptions to the default roles, in which numeric columns are variables and all others are annotations."""

    label: str | None = None  # the name of the label column
    reasons: Mapping[str, RoleReason] = {}  # by name, for the columns that are not variables


class RolePlan(Struct, frozen=True, kw_only=True):
    """The parameters of `assign_roles`. They are separate from the ReadPlan, so that changing a role reads no file."""

    overrides: RoleOverrides  # the user's overrides from which this plan was detected
    column_roles: ColumnRoles  # for the file's columns
    transposed_roles: ColumnRoles | None = None  # for the transposed table's columns; None if not transposed
    feature_kind: FeatureKind | None = None
    sample_family: str | None = None  # the measure whose columns are the samples, such as `LFQ intensity`
    sample_labels: Mapping[str, str] = {}  # by column name, where they differ from it
    text_variables: frozenset[str] = frozenset()  # non-numeric columns whose numbers are used as variables
    allows_categories: bool = False  # `overrides.use` can name categorical variables; not in earlier projects
    input_columns: Mapping[str, str] = {}  # for new rows: model input name -> column name
    diagnostics: tuple[Diagnostic, ...] = ()


class NewRowsPlan(Struct, frozen=True):
    """The part of a fitted table's plan that applies to any file of new rows. Saved models store it."""

    cell_rules: CellParsingRules
    overrides: RoleOverrides
    keep_footer: bool
    keep_codes: bool
    missing_codes: tuple[float, ...]
    disabled_rules: tuple[str, ...]
    operations: tuple[Operation, ...] = ()  # those that combine rows
    # The options that gave the fitted spectra an axis, and the title of their axis.
    axis: str | None = None
    axis_columns: str | None = None
    axis_title: str | None = None
    pivot: PivotPlan | None = None  # set if the fitted table was pivoted

    @classmethod
    def from_read_plan(cls, plan: ReadPlan, options: ReadOptions, roles: RolePlan) -> NewRowsPlan:
        """Drop the per-column rules of a transposed table, since each describes one sample and no other."""
        overrides = replace(roles.overrides, transpose=roles.transposed_roles is not None, family=roles.sample_family)
        rules = plan.cell_rules
        if overrides.transpose:
            codings = tuple(coding for coding in rules.codings if isinstance(coding, TableCoding))
            rules = replace(rules, codings=codings, default_limits={})
        return cls(
            rules,
            build_new_rows_overrides(overrides),
            options.keep_footer,
            options.keep_codes,
            options.missing_codes,
            options.disabled_rules,
            axis=options.axis,
            axis_columns=options.axis_columns,
            axis_title=plan.axis_title,
        )


def build_new_rows_overrides(overrides: RoleOverrides) -> RoleOverrides:
    """Return `overrides` without `use`, since the model determines the variables of new rows."""
    return replace(overrides, use=())
