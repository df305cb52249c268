"""Source -> the grid of its spectra, if it holds any. The modules that read them are imported only when needed."""

import math
from collections.abc import Sequence
from copy import replace
from itertools import islice

from msgspec import Struct

from pcadesk.core.data.spectral_axis import parse_position
from pcadesk.core.edits import Edit, assign
from pcadesk.core.evidence import Verdict
from pcadesk.core.formatting import format_count
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.io.grid import FileFormat, Grid, Row
from pcadesk.io.options import ReadOptions
from pcadesk.io.readers.spectra.reader import SPECTRA
from pcadesk.io.source import Source

_MAX_INSPECTED_ROW_COUNT = 60
_MAX_INSPECTED_CELL_COUNT = 60
_MIN_MODEL_POINT_COUNT = 8


class ModelAxis(Struct, frozen=True):
    """The points onto which new spectra are interpolated."""

    names: tuple[str, ...] = ()
    title: str | None = None
    given_axis: str | None = None  # the value of --axis in the fit

    @classmethod
    def from_inputs(cls, inputs: Sequence[str], title: str | None, given_axis: str | None) -> ModelAxis:
        """The axis has no names unless each of the model's `inputs` is a position."""
        is_axis = len(inputs) >= _MIN_MODEL_POINT_COUNT or title is not None
        return (
            cls(tuple(inputs), title, given_axis)
            if is_axis and all(math.isfinite(parse_position(name)) for name in inputs)
            else cls()
        )


NO_MODEL_AXIS = ModelAxis()


def has_repeated_axis(head: list[Row]) -> bool:
    """Whether a row of `head` has one heading or position in every other cell, as where each spectrum has an axis."""
    for _, cells in islice(head, _MAX_INSPECTED_ROW_COUNT):
        axis_cells = list(filter(None, cells[:_MAX_INSPECTED_CELL_COUNT]))[:-1:2]
        if len(axis_cells) > 1 and len(axis_cells[0]) > 1 and axis_cells.count(axis_cells[0]) == len(axis_cells):
            return True
    return False


def detect_spectra(
    source: Source, options: ReadOptions, model_axis: ModelAxis, sheets: Sequence[Grid]
) -> tuple[Grid | None, list[Diagnostic]]:
    """Return the grid of the spectra in `source`, or None for a table, and the note on that decision."""
    from pcadesk.io.detection.file_format.spectra import detect_spectra_format
    from pcadesk.io.readers.spectra.grid import open_spectra

    verdict, spectra_format = detect_spectra_format(source.files, options, bool(model_axis.names), sheets)
    if verdict is Verdict.IGNORE or (verdict is Verdict.ASK and sheets and not options.sheets):
        return None, []
    if verdict is Verdict.ASK:
        part = "sheet" if sheets else "file"
        text = f"Each {part} may be one spectrum: an axis and its values. Now they are the parts of one long table."
        edit = Edit(f"Each {part} is a spectrum", assign(ReadOptions, spectra=True))
        return None, [Diagnostic("maybe-spectra", text, edit, is_prominent=True)]
    is_text = spectra_format.is_text
    spectra_format = replace(
        spectra_format,
        decimal=options.decimal,
        axis=options.axis or model_axis.given_axis,
        point_names=model_axis.names,
        skips_unreadable=options.skip_unreadable,
        reads_tables=True,
        sheets=options.sheets,
    )
    file_format = FileFormat(
        SPECTRA.name,
        encoding=options.encoding,
        skips_hidden=options.skip_hidden,
        skipped_files=options.skip_files,
        spectra=spectra_format,
        axis_title=model_axis.title,
    )
    reversal = Edit("Read as a table", assign(ReadOptions, spectra=False)) if is_text else None
    try:
        grid = open_spectra(source, file_format)
    except InputError as error:
        error.edits = error.edits or ((reversal,) if reversal else ())
        raise
    if model_axis.names:
        return grid, []
    if len(grid.spectra) == 1:
        raise InputError(
            "There is only one spectrum, and a PCA compares several. Open them together, or open their folder."
        )
    files = "The file holds" if grid.file_count == 1 else f"The {grid.file_count:,} files hold"
    text = f"{files} {format_count(len(grid.spectra), 'spectrum', 'spectra')}, and each is one sample."
    return grid, [Diagnostic("spectra", text, reversal, is_announced=is_text and not options.spectra)]
