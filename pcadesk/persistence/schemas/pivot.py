"""A PivotPlan in saved files. `decode_pivot` raises msgspec.ValidationError."""

from copy import replace
from typing import Annotated, Any, Literal

from msgspec import Meta, ValidationError, structs

from pcadesk.core.data.table import FeatureKind
from pcadesk.core.operations.conditions import validate_condition
from pcadesk.io.pivot_plan import PivotPlan, PivotVariable
from pcadesk.persistence.schemas.schema import Schema


class SavedVariable(Schema, frozen=True, omit_defaults=True):
    name: Annotated[str, Meta(min_length=1)]
    key: tuple[str, ...]
    unit: str = ""
    default_limit: float | None = None


class SavedPivot(Schema, frozen=True):
    index: tuple[str, ...]
    columns: Annotated[tuple[str, ...], Meta(min_length=1)]
    values: str
    unit: str | None
    qualifiers: tuple[str, ...]
    detection_flag: str | None
    limit: str | None
    limit_unit: str | None
    unit_policy: Literal["refuse", "convert", "separate"]
    conditions: tuple[str, ...]
    missing_codes: tuple[tuple[float, tuple[str, ...]], ...]
    disabled_rules: tuple[str, ...]
    feature_kind: FeatureKind | None
    is_automatic: bool
    variables: tuple[SavedVariable, ...]


def encode_pivot(plan: PivotPlan | None) -> SavedPivot | None:
    if not plan:
        return None
    fields: dict[str, Any] = {name: getattr(plan, name) for name in SavedPivot.__struct_fields__}
    fields["variables"] = tuple(SavedVariable(*variable) for variable in plan.variables)
    return SavedPivot(**fields)


def decode_pivot(saved: SavedPivot | None) -> PivotPlan | None:
    if not saved:
        return None
    variables = tuple(PivotVariable(item.name, item.key, item.unit, item.default_limit) for item in saved.variables)
    if len({variable.name for variable in variables}) < len(variables):
        raise ValidationError("the pivot's variables repeat a name")
    try:
        conditions = tuple(map(validate_condition, saved.conditions))
    except ValueError as error:
        raise ValidationError(str(error)) from None
    return replace(PivotPlan(**structs.asdict(saved)), variables=variables, conditions=conditions)
