"""Messages for the user: diagnostics, and errors in the input."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from pcadesk.core.arrays import Ints
from pcadesk.core.edits import Edit
from pcadesk.core.formatting import replace_surrogates

MAX_DIAGNOSTIC_ROW_COUNT = 10_000


class Diagnostic(Struct, frozen=True):
    """An automatic decision or a warning, which the window shows as a note."""

    code: str  # a stable identifier, such as `unmatched-rows`
    text: str
    edit: Edit | None = None  # reverses the decision, or acts on the warning
    # The affected cells: column names with 0-based row indices, or a line number in the file.
    columns: tuple[str, ...] = ()
    rows: tuple[int, ...] = ()
    line: int | None = None
    # Whether `edit` would change the whole analysis. Such a diagnostic is shown above the plot.
    is_prominent: bool = False
    is_warning: bool = False  # the result may mislead, so the window lists it before the decisions
    # A decision that changed the whole analysis. It is shown above the plot, where `edit` reverses it.
    is_announced: bool = False


def truncate_rows(rows: Ints) -> tuple[int, ...]:
    """Convert `rows` to a value for `Diagnostic.rows`, which holds at most the first MAX_DIAGNOSTIC_ROW_COUNT."""
    return tuple(rows[:MAX_DIAGNOSTIC_ROW_COUNT].tolist())


class InputError(Exception):
    """An error that the user can correct. The message gives its cause and location; `edits` are the remedies."""

    def __init__(self, message: str, *edits: Edit) -> None:
        super().__init__(replace_surrogates(message))
        self.edits = edits


class AmbiguousInputError(InputError):
    """The file has several valid interpretations, and each of `edits` selects one."""


@contextmanager
def prefix_errors(prefix: str, *edits: Edit) -> Iterator[None]:
    """Re-raise an InputError with `prefix`, which identifies a secondary file, before its message.

    `edits` replace the error's own edits, which would apply to the main table.
    """
    try:
        yield
    except InputError as error:
        raise InputError(f"{prefix} {error}", *edits) from None
