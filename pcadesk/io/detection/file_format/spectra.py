"""Decide whether the files of a Source hold spectra, and how the columns of a table are arranged."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, starmap
from pathlib import Path
from statistics import mode

import numpy as np

from pcadesk.core.arrays import Floats
from pcadesk.core.evidence import Verdict
from pcadesk.core.messages import InputError
from pcadesk.io.detection.sheets import select_sheets
from pcadesk.io.grid import FileFormat, Grid, SpectraFormat, SpectraLayout
from pcadesk.io.options import ReadOptions
from pcadesk.io.readers.spectra.alignment import have_overlap
from pcadesk.io.readers.spectra.files import read_file_start
from pcadesk.io.readers.spectra.numeric_block import MAX_SEARCH_BYTES
from pcadesk.io.readers.spectra.signatures import has_spectral_signature
from pcadesk.io.readers.spectra.spectrum import SpectrumError, is_monotonic, is_row_counter
from pcadesk.io.readers.spectra.tables import parse_grid_columns, parse_text_columns
from pcadesk.io.readers.spectra.text import TextColumns, normalize_text
from pcadesk.io.readers.typed_formats import find_typed_reader
from pcadesk.io.readers.workbook import WORKBOOK
from pcadesk.io.source import Source

_MAX_INSPECTED_FILE_COUNT = 7
_MAX_TYPED_FILE_BYTES = 16 << 20  # up to a million points; a larger table would be slow to load twice
_MAX_SMALL_FILE_BYTES = 2 << 20
_FIRST_CELL_COUNT, _MAX_CELL_COUNT = 4000, 100_000
_MIN_SHEET_COUNT = 3
_MIN_UNTITLED_POINT_COUNT = 30
_MAX_STEP_RATIO = 2.5


@dataclass(frozen=True)
class _FileEvidence:
    layout: SpectraLayout | None  # None for a format that holds only spectra
    is_certain: bool = True  # else the columns suit a table as well
    positions: Floats | None = None
    has_pairs: bool = False


_TABLE = _FileEvidence("values", is_certain=False)


def detect_spectra_format(
    paths: list[Path], options: ReadOptions, has_model_axis: bool, sheets: Sequence[Grid] = ()
) -> tuple[Verdict, SpectraFormat]:
    """Weigh a few of `paths`, or of `sheets`, which are those of the only file if it is loaded, the main one first.

    One file of two columns is a table, unless `has_model_axis` says to expect spectra.
    """
    if sheets and not options.sheets and not (_inspect_grid(sheets[0], options) or _TABLE).is_certain:
        return Verdict.IGNORE, SpectraFormat()  # the main sheet is a table, whatever the others are
    if sheets:
        parts = [_inspect_grid(grid, options) for grid in _sample_parts(sheets)]
    else:
        parts = list(_inspect_files(_sample_parts(paths), options))
    evidence = list(filter(None, parts))
    if any(item.layout is None for item in evidence):
        return Verdict.ACT, SpectraFormat(is_text=False)
    layout = mode([item.layout for item in evidence if item.layout] or [SpectraFormat.layout])
    evidence = [item for item in evidence if item.layout == layout]
    if options.spectra:
        return Verdict.ACT, SpectraFormat(layout)
    is_frequent = 3 * len(evidence) >= len(parts)
    if sheets and not options.sheets:  # only one sheet is read by default, and a few may be versions of one table
        is_frequent &= layout == "own-axis" and sum(not item.has_pairs for item in evidence) >= _MIN_SHEET_COUNT
    return _weigh_files(evidence, layout, has_model_axis) if is_frequent else Verdict.IGNORE, SpectraFormat(layout)


def _sample_parts[Part](parts: Sequence[Part]) -> list[Part]:
    indices = np.linspace(0, len(parts) - 1, _MAX_INSPECTED_FILE_COUNT).round().astype(int)
    return [parts[index] for index in dict.fromkeys(indices.tolist())]


def _weigh_files(evidence: list[_FileEvidence], layout: SpectraLayout, has_model_axis: bool) -> Verdict:
    is_certain, has_own_axes = 2 * sum(item.is_certain for item in evidence) > len(evidence), layout == "own-axis"
    if any(item.has_pairs for item in evidence) or (has_model_axis and layout != "shared-axis"):
        return Verdict.ACT if is_certain else Verdict.IGNORE
    if layout == "values":
        return Verdict.ACT if is_certain and len(evidence) > 1 else Verdict.IGNORE
    axes = [item.positions for item in evidence if item.positions is not None]
    if not any(starmap(have_overlap, pairwise(axes))):  # one file, or the parts of a table that is sorted
        return Verdict.IGNORE
    if is_certain or (has_own_axes and any(starmap(np.array_equal, pairwise(axes)))):
        return Verdict.ACT
    return Verdict.ASK if has_own_axes else Verdict.IGNORE


def _inspect_files(paths: list[Path], options: ReadOptions) -> Iterator[_FileEvidence | None]:
    """Inspect large typed files only until one file is no spectrum, since a table is slow to load twice."""
    max_byte_count = _MAX_TYPED_FILE_BYTES if len(paths) > 1 else _MAX_SMALL_FILE_BYTES
    for path in paths:
        yield from (items := _inspect_file(path, options, len(paths) == 1, max_byte_count))
        if not any(item and item.is_certain for item in items):
            max_byte_count = _MAX_SMALL_FILE_BYTES


def _inspect_file(
    path: Path, options: ReadOptions, is_only_file: bool, max_byte_count: int
) -> list[_FileEvidence | None]:
    """Return one item, or one for each inspected sheet of `options.sheets`."""
    try:
        data = read_file_start(path, MAX_SEARCH_BYTES)
        if has_spectral_signature(data):
            return [_FileEvidence(None)]
        if not (reader := find_typed_reader(data)):
            data = normalize_text(data if len(data) < MAX_SEARCH_BYTES else data[: data.rfind(b"\n") + 1])
            return [_inspect_table(partial(parse_text_columns, data, options.decimal, options.encoding))]
        if path.stat().st_size > max_byte_count and not (is_only_file and reader is WORKBOOK):
            return [None]
        file_format = FileFormat(encoding=options.encoding, skips_hidden=options.skip_hidden)
        if reader is not WORKBOOK:
            return [_inspect_grid(reader.open_grid(Source(str(path)), file_format), options)]
        sheets = select_sheets(Source(str(path)), options, file_format).selected
        return [_inspect_grid(grid, options) for grid in _sample_parts(sheets)]
    except SpectrumError, InputError:
        return [None]


def _inspect_grid(grid: Grid, options: ReadOptions) -> _FileEvidence | None:
    return _inspect_table(partial(parse_grid_columns, grid, options.decimal))


def _inspect_table(parse_columns: Callable[[int], TextColumns]) -> _FileEvidence | None:
    """The first cells rule out most tables. More are needed to tell a spectrum from the start of a long table."""
    try:
        if (text := parse_columns(_FIRST_CELL_COUNT).drop_metadata_columns()).is_one_spectrum:
            text = parse_columns(_MAX_CELL_COUNT).drop_metadata_columns()
        return _inspect_columns(text)
    except SpectrumError:
        return None


def _inspect_columns(text: TextColumns) -> _FileEvidence:
    if text.has_pairs:
        return _FileEvidence("own-axis", _are_pairs_spectra(text), has_pairs=True)
    if len(text.columns) == 1:
        return _FileEvidence("values", len(text.columns[0]) >= _MIN_UNTITLED_POINT_COUNT)
    only_spectrum = text.find_spectrum()
    spectrum = only_spectrum or text.list_spectra("shared-axis")[0]
    if (positions := spectrum.positions) is None or not is_monotonic(positions):
        return _TABLE
    observations = bool(spectrum.axis_title), _has_regular_steps(positions)
    # Without a title, one column of varied words may be a flag, unless the first column numbers or sorts cases.
    max_category_count = int(_has_regular_steps(positions) and not is_row_counter(positions))
    if not spectrum.axis_title and text.category_count > max_category_count:
        return _TABLE
    if only_spectrum:
        return _FileEvidence("own-axis", any(observations), positions)
    return _FileEvidence("shared-axis", all(observations), positions)


def _are_pairs_spectra(text: TextColumns) -> bool:
    """An axis must have a spectral title, or else there are three long pairs whose headings name no variables."""
    if any(spectrum.axis_title for spectrum in text.list_pairs()):
        return True
    headings = text.heading_rows[-1] if text.heading_rows else [""]
    is_generic = headings[0].lower() in ("", "x") or len(set(headings[1::2])) == 1
    if np.allclose(text.columns[0], text.columns[1], rtol=0.2):  # neighbours in a time course of spectra
        return False
    return is_generic and len(text.columns) > 4 and len(text.columns[0]) >= _MIN_UNTITLED_POINT_COUNT


def _has_regular_steps(positions: Floats) -> bool:
    """Whether nearly all steps resemble the previous one, unlike those of a peak list or a sorted measurement."""
    steps = np.abs(np.diff(positions))
    is_regular = (steps[1:] < _MAX_STEP_RATIO * steps[:-1]) & (steps[:-1] < _MAX_STEP_RATIO * steps[1:])
    return bool(is_regular.sum() >= 0.9 * len(is_regular))
