"""The user's options for pivoting a long table, and the plan that detection makes of them."""

from typing import Annotated, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from pcadesk.core.data.table import FeatureKind
from pcadesk.core.edits import Change, Edit, assign
from pcadesk.core.options import Choice, Option, Settings
from pcadesk.core.roles import RoleOverrides

UnitPolicy = Literal["refuse", "convert", "separate"]

UNIT_POLICIES = {
    "refuse": Choice("Refuse them", ""),
    "convert": Choice("Convert to the commonest unit", ""),
    "separate": Choice("Make a variable for each unit", ""),
}
RESET_COLUMN_ROLES = assign(RoleOverrides, ignore=(), use=(), label=None)  # another pivot gives other columns


class PivotOptions(Settings, frozen=True):
    """Which columns of a long table give the samples, the variables and the values. Any that is empty is detected."""

    pivot: Annotated[
        bool | None,
        Option(
            "--pivot",
            "Pivot",
            "Turn a table with a row for each result into one with a row for each sample.",
            is_negatable=True,
        ),
    ] = None
    index: Annotated[
        tuple[str, ...], Option("--pivot-index", "Samples", "A column of a long table that identifies the sample.")
    ] = ()
    columns: Annotated[
        tuple[str, ...], Option("--pivot-columns", "Variables", "A column of a long table that names the variable.")
    ] = ()
    values: Annotated[
        str | None, Option("--pivot-values", "Values", "The column of a long table that holds the results.")
    ] = None
    unit_policy: Annotated[
        UnitPolicy,
        Option("--pivot-units", "Mixed units", "What to do with a variable that is in several units.", UNIT_POLICIES),
    ] = "refuse"

    @property
    def is_requested(self) -> bool:
        """Whether the table is pivoted whatever the evidence."""
        return bool(self.index or self.columns or self.values) if self.pivot is None else self.pivot

    def to_change(self) -> Change:
        return Change(PivotOptions, asdict(self))


class PivotVariable(NamedTuple):
    name: str
    key: tuple[str, ...]  # its cell in each of `PivotPlan.columns`
    unit: str = ""
    default_limit: float | None = None  # the limit that `<LOD` means


class PivotPlan(Struct, frozen=True, kw_only=True):
    """All the parameters with which `pivot_table` converts a long ParsedTable to a wide one. Columns are by name."""

    index: tuple[str, ...]  # empty if every row belongs to one sample
    columns: tuple[str, ...]
    values: str
    unit: str | None = None
    qualifiers: tuple[str, ...] = ()  # columns in which a cell such as `<` or `U` marks a result below its limit
    detection_flag: str | None = None  # a column in which a cell such as `N` does
    limit: str | None = None  # a column with the limit of each such result that has no value
    limit_unit: str | None = None
    unit_policy: UnitPolicy = "refuse"
    conditions: tuple[str, ...] = ()  # those of the filter that select rows of the long table
    missing_codes: tuple[tuple[float, tuple[str, ...]], ...] = ()  # each code, and the variables in which it is a value
    disabled_rules: tuple[str, ...] = ()
    feature_kind: FeatureKind | None = None
    variables: tuple[PivotVariable, ...] = ()  # of a fitted table, whose names and units new rows must have
    is_automatic: bool = False  # the user did not ask for the pivot

    @property
    def label(self) -> str:
        """The name of the wide table's column that identifies each sample."""
        return " + ".join(self.index)

    @property
    def result_columns(self) -> tuple[str, ...]:
        """The columns that together give a result's value."""
        names = self.values, self.unit, *self.qualifiers, self.detection_flag, self.limit, self.limit_unit
        return tuple(filter(None, names))


def build_pivot_reversal() -> Edit:
    return Edit("Do not pivot", assign(PivotOptions, pivot=False), RESET_COLUMN_ROLES)
