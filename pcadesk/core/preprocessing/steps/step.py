"""The base classes of preprocessing steps."""

from enum import StrEnum
from typing import Any, ClassVar, Self

from msgspec import Struct

from pcadesk.core.arrays import Bools, Floats
from pcadesk.core.preprocessing.row_source import RowSource
from pcadesk.core.preprocessing.steps.parameters import list_parameters


class Category(StrEnum):
    """The section of the window's menu that lists a step."""

    TRANSFORM = "Transform"
    NORMALISE = "Normalise samples"
    NORMALISE_LOGARITHMS = "Normalise logarithms"
    SPECTRA = "Correct spectra"


class FittedStep(Struct, frozen=True, forbid_unknown_fields=True, tag_field="type"):
    """A step with its learned parameters, which transforms fitted and new rows alike.

    model.json stores a subclass's tag and fields. Declare each with `field(name=)`, so that it can be renamed.
    """

    is_invertible: ClassVar[bool] = False

    def transform(self, block: Floats) -> Floats:
        """Return a new array of the shape of `block` (rows × variables). NaN is a missing value."""
        raise NotImplementedError

    def inverse_transform(self, block: Floats) -> Floats:
        raise NotImplementedError

    def has_shape(self, variable_count: int) -> bool:
        """Return whether the learned arrays, which may come from a damaged file, suit `variable_count` variables."""
        raise NotImplementedError


class Step(Struct, frozen=True, forbid_unknown_fields=True, tag_field="type"):
    """A parsed value of --transform, NAME[:NUMBER,...][@COLUMN]. The tag is NAME, and each field is a Parameter.

    The constructor raises ValueError, with a sentence for the user, if a value is invalid.
    """

    label: ClassVar[str]
    phrase: ClassVar[str]  # completes "The values were" in the methods paragraph
    citation: ClassVar[str] = ""  # follows the phrase there
    tooltip: ClassVar[str] = ""  # one sentence, for the window
    category: ClassVar[Category] = Category.TRANSFORM
    help: ClassVar[str] = ""  # a sentence for the help of --transform
    syntax: ClassVar[str] = ""  # follows the name in that help, if the step requires arguments
    failure: ClassVar[str] = "whose result is too large"  # follows the name of a row that has no finite result
    alternatives: ClassVar[tuple[str, ...]] = ()  # if the step fails, the first of these that works is offered
    is_logarithmic: ClassVar[bool] = False  # the results are logarithms, or nearly so
    subtractive_step: ClassVar[str] = ""  # the counterpart for logarithms of a step that normalises by division
    fitted_type: ClassVar[type[FittedStep]]

    def __post_init__(self) -> None:
        for parameter in list_parameters(type(self)):
            parameter.validate_value(getattr(self, parameter.name))

    @classmethod
    def parse(cls, arguments: str | None, column: str | None) -> Self:
        """Build the step from the texts after the colon and the @, if any. Raises ValueError if they are invalid."""
        parameters = list_parameters(cls)
        values: dict[str, Any] = {parameter.name: column for parameter in parameters if parameter.is_column}
        if column is not None and not values:
            raise ValueError(f"{cls.__name__} takes no column, got {column!r}")
        if arguments is not None:
            numeric_parameters = [parameter for parameter in parameters if not parameter.is_column]
            for parameter, text in zip(numeric_parameters, arguments.split(","), strict=True):
                values[parameter.name] = parameter.value_type(text)
        return cls(**values)

    def format_text(self) -> str:
        """Return the value of --transform that gives this step."""
        values = [getattr(self, parameter.name) for parameter in list_parameters(type(self))]
        numbers = ",".join(f"{value:.15g}" for value in values if isinstance(value, int | float))
        columns = [value for value in values if isinstance(value, str)]
        return "@".join([str(self.__struct_config__.tag) + (numbers and f":{numbers}"), *columns])

    @classmethod
    def get_fitted_type(cls) -> type[FittedStep]:
        return cls.fitted_type

    @property
    def min_variable_count(self) -> int:
        return 1

    @property
    def min_segment_length(self) -> int:
        """If above 0, `transform` gets each contiguous segment of the axis separately."""
        return 0

    @property
    def column(self) -> str | None:
        """The only variable that the step transforms, or None if it transforms all."""
        return None

    def format_label(self) -> str:
        """Return `label`, with any arguments."""
        return self.label

    def format_phrase(self) -> str:
        """Return `phrase`, with any arguments."""
        return self.phrase

    def find_invalid_cells(self, block: Floats) -> Bools | None:
        """Return a mask of the values outside the step's domain, or None if the domain is unrestricted."""
        return None

    def fit(self, rows: RowSource) -> FittedStep:
        """Learn from the fitted rows, which the earlier steps have transformed and which may have missing values.

        If that is impossible, raise InputError with a message that completes "The transform NAME".
        """
        raise NotImplementedError


class StatelessStep(Step, FittedStep, frozen=True):
    """A step that learns nothing, and so is its own fitted step."""

    @classmethod
    def get_fitted_type(cls) -> type[FittedStep]:
        return cls

    def fit(self, rows: RowSource) -> Self:
        return self

    def has_shape(self, variable_count: int) -> bool:
        return True
