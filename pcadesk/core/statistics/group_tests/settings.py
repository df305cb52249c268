"""The settings of the tests. None of them affects the fit."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pcadesk.core.options import Choice, Option, Settings, parse_integer

SUPPLEMENTARY_CHOICES = {
    "none": Choice("None", ""),
    "significant": Choice("Those with p ≤ 0.05", ""),
    "all": Choice("All annotations", ""),
}


def parse_components(text: str) -> tuple[int, ...]:
    """Return the zero-based indices in `text`, such as "1,2" or "PC1, PC3". Raises ValueError if it is invalid."""
    return tuple(dict.fromkeys(parse_integer(part.strip().upper().removeprefix("PC")) - 1 for part in text.split(",")))


def format_components(components: Sequence[int]) -> str:
    return ",".join(str(component + 1) for component in components)


class GroupTestSettings(Settings, frozen=True):
    column: Annotated[
        str | None,
        Option(
            "--test-groups",
            "Test of groups",
            "Test whether the groups of this annotation differ, by PERMANOVA, and state the result on the score plot.",
            metavar="COLUMN",
        ),
    ] = None
    components: Annotated[
        str | None,
        Option(
            "--test-components",
            "Tested components",
            "Test the scores on these components, such as 1,2, instead of all the variables.",
            convert=lambda text: format_components(parse_components(text)),
            metavar="LIST",
        ),
    ] = None
    fitted_annotations: Annotated[
        Literal["none", "significant", "all"],
        Option(
            "--supplementary",
            "Supplementary variables",
            "Fit the annotations to the biplot and test them: numbers as arrows, and groups as centroids.",
            SUPPLEMENTARY_CHOICES,
        ),
    ] = "none"
