"""Steps that normalise each row to its value in one column: an internal standard, or an annotation such as weight."""

from typing import Annotated

from msgspec import field

from pcadesk.core.arrays import Floats
from pcadesk.core.formatting import quote_text, shorten_text
from pcadesk.core.preprocessing.steps.parameters import Parameter
from pcadesk.core.preprocessing.steps.rowwise import divide_by_positive
from pcadesk.core.preprocessing.steps.step import Category, StatelessStep


class ReferenceColumnStep(StatelessStep, frozen=True):
    """The chain calls `normalise_rows` instead of `transform`."""

    reference: Annotated[
        str,
        Parameter(
            "Column",
            "An internal standard among the variables, or a numeric annotation such as sample weight.",
            accepts_annotations=True,
        ),
    ] = field(name="reference")

    category = Category.NORMALISE
    syntax = "@COLUMN"

    def format_label(self) -> str:
        return self.label.replace("a column", shorten_text(self.reference, 30))

    def format_phrase(self) -> str:
        return f"{self.phrase} {quote_text(self.reference)}"

    def normalise_rows(self, block: Floats, references: Floats) -> Floats:
        """`references` (rows, 1) holds the column: as the earlier steps left it, if it is a variable."""
        raise NotImplementedError


class DivideByColumn(ReferenceColumnStep, frozen=True, tag="divideby"):
    label = "Divide by a column"
    phrase = "divided by their sample's value of"
    tooltip = "Divides each sample by an internal standard, or by an annotation such as weight or creatinine."
    subtractive_step = "subtract"

    def normalise_rows(self, block: Floats, references: Floats) -> Floats:
        return divide_by_positive(block, references)


class SubtractColumn(ReferenceColumnStep, frozen=True, tag="subtract"):
    label = "Subtract a column"
    phrase = "expressed as differences from their sample's value of"
    tooltip = "Subtracts an internal standard or a housekeeping gene from logarithms or Ct values."
    category = Category.NORMALISE_LOGARITHMS

    def normalise_rows(self, block: Floats, references: Floats) -> Floats:
        return block - references
