"""The parameters of a step are its annotated fields. Parsing, validation and the window's forms derive from them."""

import math
from copy import replace
from functools import cache
from typing import Any, get_args, get_type_hints

from msgspec import NODEFAULT, Struct, structs


class Parameter(Struct, frozen=True):
    """Annotates a field of type int or float, or str for the name of a column. `| None` makes it optional."""

    label: str
    help: str
    # The bounds are inclusive for an int, and exclusive for a float.
    minimum: float = 0
    maximum: float = math.inf
    increment: int = 1  # an int is `minimum` plus a multiple of this
    accepts_annotations: bool = False  # a column may be any numeric column, and need not be a variable
    placeholder: str = ""  # what None means, for an optional parameter
    # `list_parameters` fills these in from the annotated field.
    name: str = ""
    value_type: type = str
    default: Any = None  # None if the parameter is optional, or if the user must choose a value
    is_optional: bool = False

    @property
    def is_column(self) -> bool:
        return self.value_type is str

    def validate_value(self, value: Any) -> None:
        """Raise ValueError, with a sentence for the user, unless this parameter can have `value`."""
        if value is None or self.is_column:
            is_valid, expected = bool(value) or (value is None and self.is_optional), "given"
        elif self.value_type is int:
            is_valid = self.minimum <= value <= self.maximum and (value - self.minimum) % self.increment == 0
            expected = f"one of {', '.join(f'{self.minimum + i * self.increment:g}' for i in range(3))} and so on"
        else:
            is_valid = self.minimum < value < self.maximum
            expected = f"above {self.minimum:g}" + (f" and below {self.maximum:g}" if self.maximum < math.inf else "")
        if not is_valid:
            raise ValueError(f"{self.label} must be {expected}.")


@cache
def list_parameters(step_type: type[Struct]) -> list[Parameter]:
    """Return the parameters of `step_type`, each bound to its field. A column comes last."""
    hints, parameters = get_type_hints(step_type, include_extras=True), []
    for field in structs.fields(step_type):
        match get_args(hints[field.name]):
            case [hint, Parameter() as parameter]:
                value_type, *others = get_args(hint) or [hint]
                default = None if field.default is NODEFAULT else field.default
                parameters.append(
                    replace(
                        parameter, name=field.name, value_type=value_type, default=default, is_optional=bool(others)
                    )
                )
    return parameters
