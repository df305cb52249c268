"""Options are declared once, as annotated fields. The command line, the controls and saved files derive from them."""

from collections.abc import Callable, Iterable, Mapping
from copy import replace
from dataclasses import dataclass, field
from typing import Any, get_args, get_type_hints

import msgspec
from msgspec import Struct

from pcadesk.core.edits import Change
from pcadesk.core.formatting import quote_text
from pcadesk.core.messages import InputError


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A frozen section of the user's settings."""


@dataclass(frozen=True)
class Choice:
    """One allowed value of an option."""

    label: str
    phrase: str  # describes the choice inside a sentence of the methods paragraph
    is_listed: bool = field(default=True, kw_only=True)  # if false, the window lists it only while a project uses it


class Option(Struct, frozen=True, eq=False):
    """How the user sets one field: by a flag, a control or a keyword.

    A field whose default is a tuple is repeatable, and one whose default is False is a switch.
    """

    flag: str
    label: str
    help: str
    choices: Mapping[str, Choice] = {}
    convert: Callable[[str], Any] = str  # raises ValueError on invalid text
    metavar: str = "NAME"
    is_negatable: bool = False  # a switch that is detected unless its flag, or that flag with `--no-`, is given
    is_cumulative: bool = True  # the values of a repeatable option add to a project's, and do not replace them
    # `list_options` fills these in from the annotated field.
    section: type[Settings] = Settings
    field_name: str = ""
    default: Any = None

    @property
    def name(self) -> str:
        """The public name, as in `summary.json` and in saved projects."""
        return self.flag.removeprefix("--")

    @property
    def is_repeatable(self) -> bool:
        return bool(self.default == ())

    @property
    def is_switch(self) -> bool:
        return self.default is False or self.is_negatable

    def build_change(self, value: Any, is_append: bool = False) -> Change:
        """Return the change that sets this option to `value`, or extends it by the items of `value`."""
        return Change(self.section, {self.field_name: value}, is_append and self.is_cumulative)

    def parse_value(self, text: str) -> Any:
        """Convert command-line `text` to a value of this option. Raises InputError if `text` is invalid."""
        if self.choices and self.convert is str:
            if text.lower() in self.choices:
                return text.lower()
            raise InputError(f"{self.flag} cannot be {quote_text(text)}. Choose from: {', '.join(self.choices)}.")
        try:
            return self.convert(text)
        except ValueError, LookupError:
            raise InputError(f"{self.flag} cannot be {quote_text(text)}. {self.help}") from None


def list_options(section: type[Settings]) -> list[Option]:
    """Return the options that annotate the fields of `section`, each bound to its field."""
    hints, defaults = get_type_hints(section, include_extras=True), section()
    return [
        replace(option, section=section, field_name=name, default=getattr(defaults, name))
        for name, hint in hints.items()
        for option in get_args(hint)
        if isinstance(option, Option)
    ]


def get_section[S: Settings](sections: Iterable[Settings], section_type: type[S]) -> S:
    """Return the instance of `section_type` in `sections`, or else its defaults."""
    return next((section for section in sections if isinstance(section, section_type)), None) or section_type()


def parse_integer(text: str, minimum: int = 1) -> int:
    """Parse an integer option. Raises ValueError if it is below `minimum`."""
    if (value := int(text)) < minimum:
        raise ValueError(f"{value} is below the minimum {minimum}")
    return value


def check_range[T: float](value: T, minimum: float, maximum: float) -> T:
    """Return the number `value` of an option. Raises ValueError if it is NaN or outside the inclusive range."""
    if not minimum <= value <= maximum:
        raise ValueError(f"value is {value}, expected {minimum} to {maximum}")
    return value
