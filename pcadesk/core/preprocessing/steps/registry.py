"""Every preprocessing step, in the order of the window's list."""

from pcadesk.core.preprocessing.steps.baseline import AsymmetricBaseline
from pcadesk.core.preprocessing.steps.elementwise import Asinh, ElementwiseStep, Log1p, Log2, Log10, SquareRoot
from pcadesk.core.preprocessing.steps.msc import ScatterCorrection
from pcadesk.core.preprocessing.steps.quotients import LogQuotient, ProbabilisticQuotient, SizeFactor
from pcadesk.core.preprocessing.steps.reference_column import DivideByColumn, SubtractColumn
from pcadesk.core.preprocessing.steps.rowwise import (
    CentredLogRatio,
    Hellinger,
    LogCountsPerMillion,
    MedianCentring,
    MedianNormalisation,
    RowSumNormalisation,
    StandardNormalVariate,
    VectorNormalisation,
)
from pcadesk.core.preprocessing.steps.savgol import SavitzkyGolay
from pcadesk.core.preprocessing.steps.step import Step

STEPS: dict[str, type[Step]] = {
    str(step.__struct_config__.tag): step
    for step in (
        Log2,
        Log10,
        Log1p,
        SquareRoot,
        Asinh,
        RowSumNormalisation,
        MedianNormalisation,
        ProbabilisticQuotient,
        SizeFactor,
        DivideByColumn,
        LogCountsPerMillion,
        CentredLogRatio,
        Hellinger,
        MedianCentring,
        LogQuotient,
        SubtractColumn,
        AsymmetricBaseline,
        StandardNormalVariate,
        ScatterCorrection,
        VectorNormalisation,
        SavitzkyGolay,
    )
}


def parse_step(text: str) -> Step:
    """Parse NAME[:ARGUMENTS][@COLUMN]. Raises KeyError for an unknown name, and ValueError for any other fault."""
    function, at_sign, column = text.partition("@")
    name, colon, arguments = function.partition(":")
    return STEPS[name].parse(arguments if colon else None, column if at_sign else None)


def format_step_text(function: str, column: str | None) -> str:
    """Return the value of --transform that applies `function`, which is NAME[:ARGUMENTS], to `column` or to all."""
    return f"{function}@{column}" if column else function


def normalize_step_text(text: str) -> str:
    """Return `text` as the settings store it. Raises as `parse_step` does."""
    function, at_sign, column = text.partition("@")
    text = function.lower().replace(" ", "") + at_sign + column.strip()
    parse_step(text)
    return text


def describe_steps() -> str:
    """Return the list of steps and their help sentences, for the help of --transform."""
    names = ", ".join(name + step.syntax for name, step in STEPS.items())
    elementwise_names = ", ".join(name for name, step in STEPS.items() if issubclass(step, ElementwiseStep))
    sentences = dict.fromkeys(step.help for step in STEPS.values() if step.help)
    return " ".join([f"{names}.", *sentences, f"STEP@COLUMN changes one column alone, with {elementwise_names}."])
