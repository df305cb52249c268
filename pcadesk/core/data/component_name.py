"""The user's name for a component."""

import re

from pcadesk.core.options import Settings, parse_integer

MAX_COMPONENT_NAME_LENGTH = 60
# The headings that result tables have beside those of the components.
_RESERVED_NAME = r"(?i:PC\d+)|variable|annotation|measure|component|count|excluded|outlier|T2|Q|Cluster|Communality|KMO"


class ComponentName(Settings, frozen=True):
    number: int  # of the component when it was named, from 1
    text: str
    loadings: tuple[tuple[str, float], ...] = ()  # by variable, at that time; they identify the component in later fits

    def __str__(self) -> str:
        return f"{self.number}={self.text}"


def parse_component_name(text: str) -> ComponentName:
    """Parse N=NAME or PCN=NAME. Raises ValueError if the name is empty, too long or reserved."""
    number, name = (" ".join(part.split()) for part in text.split("=", 1))
    if not 0 < len(name) <= MAX_COMPONENT_NAME_LENGTH or re.fullmatch(_RESERVED_NAME, name):
        raise ValueError(f"{name!r} is empty, reserved, or longer than {MAX_COMPONENT_NAME_LENGTH} characters")
    return ComponentName(parse_integer(number.upper().removeprefix("PC")), name)
