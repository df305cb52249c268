"""How the loadings table is printed. These settings change no fit."""

from typing import Annotated

from pcadesk.core.options import Choice, Option, Settings

MAX_DECIMAL_COUNT = 6
MATRICES = {
    "pattern": Choice("Pattern", ""),
    "structure": Choice("Structure", ""),
    "both": Choice("Pattern and structure", ""),
}
OPTIONAL_PARTS = {
    "labels": Choice("Labels of the variables", ""),
    "communalities": Choice("Communalities", ""),
    "kmo": Choice("KMO and Bartlett's test", ""),
    "variance": Choice("Variance explained", ""),
    "correlations": Choice("Component correlations", ""),
}


def _parse_threshold(text: str) -> float:
    if not 0 <= (threshold := float(text.replace(",", "."))) < 1:
        raise ValueError(f"threshold is {threshold}, expected a value in [0, 1)")
    return threshold


def _parse_decimal_count(text: str) -> int:
    if not 1 <= (count := int(text)) <= MAX_DECIMAL_COUNT:
        raise ValueError(f"decimal count is {count}, expected 1 to {MAX_DECIMAL_COUNT}")
    return count


class LoadingsFormat(Settings, frozen=True):
    threshold: Annotated[
        float,
        Option(
            "--loadings-threshold",
            "Hide below",
            "The loadings table hides absolute loadings below this value, from 0 to below 1. With 0, it shows all.",
            convert=_parse_threshold,
            metavar="VALUE",
        ),
    ] = 0.3
    decimal_count: Annotated[
        int,
        Option(
            "--loadings-decimals",
            "Decimals",
            f"The number of decimals in the loadings table, from 1 to {MAX_DECIMAL_COUNT}.",
            convert=_parse_decimal_count,
            metavar="N",
        ),
    ] = 2
    matrix: Annotated[
        str,
        Option(
            "--loadings-matrix",
            "Matrix",
            "After an oblique rotation, the loadings table shows weights (pattern), correlations (structure) or both.",
            MATRICES,
        ),
    ] = "pattern"
    is_unsorted: Annotated[
        bool,
        Option(
            "--loadings-unsorted",
            "Keep the file's order",
            "The loadings table and heat map list the variables in the file's order, and not by component.",
        ),
    ] = False
    omitted_parts: Annotated[
        tuple[str, ...],
        Option(
            "--loadings-omit", "Omitted from the loadings table", "Omit a part of the loadings table.", OPTIONAL_PARTS
        ),
    ] = ()
