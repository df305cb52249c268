"""The grid of all the spectra in a Source: the label and annotations, then a column for each point of the axis."""

import re
from collections.abc import Iterator, Sequence
from copy import replace
from functools import partial

import numpy as np

from pcadesk.core.arrays import Floats, Ints
from pcadesk.core.data import arrow
from pcadesk.core.data.chunked_matrix import compute_block_height
from pcadesk.core.data.spectral_axis import LinearAxis, format_positions, parse_position
from pcadesk.core.data.table import RoleReason
from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import quote_text
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.parallel import report_progress
from pcadesk.io.directory import get_natural_key
from pcadesk.io.grid import (
    BlockTask,
    BodyOptions,
    CellBlock,
    FileFormat,
    Grid,
    Row,
    SpectraFormat,
    allocate_block,
    compute_sample_line_count,
)
from pcadesk.io.options import ReadOptions
from pcadesk.io.readers.spectra import messages, screening
from pcadesk.io.readers.spectra.alignment import Resampler, select_common_points
from pcadesk.io.readers.spectra.collection import SpectrumCollection, read_collection
from pcadesk.io.source import Source, check_column_count


class SpectraGrid(Grid):
    """Line 1 holds the names, and each further line a spectrum."""

    header_line = 1

    def __init__(
        self, collection: SpectrumCollection, points: Floats, point_names: Sequence[str], format: FileFormat
    ) -> None:
        self.format, self.spectra, self.texts = format, collection.spectra, collection.build_text_columns()
        self.names, self.file_count = [*self.texts, *point_names], collection.file_count
        check_column_count(len(self.names))
        self.stored_reasons = [(index, RoleReason.IDENTIFIER) for index in range(len(self.texts))]
        self.resamplers: list[Resampler] = []
        for index, spectrum in enumerate(self.spectra):
            if spectrum.positions is None:
                resampler = Resampler(np.arange(1.0, len(spectrum.values) + 1), points)
            elif not index or spectrum.positions is not self.spectra[index - 1].positions:
                report_progress("Aligning", index / len(self.spectra))
                resampler = Resampler(spectrum.positions, points)
            self.resamplers.append(resampler)

    def read_head(self, header_line_count: int, skip_lines: tuple[int, ...]) -> list[Row]:
        row_count = min(compute_sample_line_count(len(self.names), header_line_count), len(self.spectra))
        values = self._build_block(np.arange(row_count)).numbers[:, len(self.texts) :]
        cells, width = arrow.format_numbers(values.ravel()).to_pylist(), values.shape[1]
        rows = (
            [*(texts[index] for texts in self.texts.values()), *cells[index * width : (index + 1) * width]]
            for index in range(row_count)
        )
        return [Row(line, row) for line, row in enumerate([self.names, *rows], 1)]

    def iter_block_tasks(self, body: BodyOptions) -> Iterator[BlockTask]:
        lines = np.arange(len(self.spectra)) + 2
        rows = np.flatnonzero((lines >= body.first_line) & ~np.isin(lines, body.skip_lines))
        height = max(compute_block_height(body.column_count), 256)
        for start in range(0, len(rows), height):
            report_progress("Aligning", start / len(rows))
            yield partial(self._build_block, rows[start : start + height])

    def _build_block(self, rows: Ints) -> CellBlock:
        numbers = allocate_block(len(rows), len(self.names))
        for target, row in zip(numbers[:, len(self.texts) :], rows.tolist(), strict=True):
            target[:] = self.resamplers[row].resample_values(self.spectra[row].values)
        texts = [arrow.from_strings([cells[row] for row in rows.tolist()]) for cells in self.texts.values()]
        return CellBlock.from_columns(numbers, dict(enumerate(texts)))


def open_spectra(source: Source, format: FileFormat) -> SpectraGrid:
    """Read every file of `source`. The grid's format has the axis title of the files, unless `format` has one."""
    spectra_format = format.spectra or SpectraFormat()
    paths = source.files
    if source.extra_paths:  # a directory is already in this order
        paths = sorted(
            dict.fromkeys(paths), key=lambda path: (get_natural_key(str(path.parent)), get_natural_key(path.name))
        )
    collection = read_collection(paths, format)
    collection.skip_entries(format.skipped_files)
    if spectra_format.axis and collection.entries:
        is_assigned = collection.assign_axis(LinearAxis.from_text(spectra_format.axis))
        if not is_assigned and not spectra_format.point_names:
            edit = Edit("Use the axis of the files", assign(ReadOptions, axis=None))
            raise InputError("The files have an axis of their own, so none can be given.", edit)
    title = format.axis_title or screening.find_modal_text(spectrum.axis_title for spectrum in collection.spectra)
    collection.reject_entries(screening.build_unit_check(title))
    choose_points = _use_model_points if spectra_format.point_names else _choose_common_points
    points, point_names, diagnostics = choose_points(collection, spectra_format)
    grid = SpectraGrid(collection, points, point_names, format)
    if count := sum(resampler.interpolates for resampler in grid.resamplers):
        target = "the model" if spectra_format.point_names else quote_text(grid.texts["sample"][0])
        diagnostics.insert(0, messages.describe_interpolation(count, points, target))
    spectra_format = replace(
        spectra_format, file_count=grid.file_count, point_count=len(points), is_interpolated=bool(count)
    )
    grid.format = replace(format, spectra=spectra_format, axis_title=title)
    grid.diagnostics = [*messages.describe_collection(collection), *diagnostics]
    return grid


def _require_readable_files(collection: SpectrumCollection, format: SpectraFormat) -> None:
    if not collection.entries or (collection.failures and not format.skips_unreadable):
        raise messages.build_failure_error(collection)


def _choose_common_points(
    collection: SpectrumCollection, format: SpectraFormat
) -> tuple[Floats, Sequence[str], list[Diagnostic]]:
    """Return the first spectrum's points within the common range, their names, and the notes on that range."""
    if collection.entries:
        collection.reject_entries(screening.build_overlap_check(collection.spectra))
    _require_readable_files(collection, format)
    spectra = collection.spectra
    if not (axes := [spectrum.positions for spectrum in spectra if spectrum.positions is not None]):
        numbers = range(1, len(spectra[0].values) + 1)
        return np.array(numbers, float), [f"V{number}" for number in numbers], []
    points = select_common_points(axes)
    diagnostics = messages.describe_common_range(collection, axes, points)
    return points, format_positions(points), diagnostics


def _use_model_points(
    collection: SpectrumCollection, format: SpectraFormat
) -> tuple[Floats, Sequence[str], list[Diagnostic]]:
    points = np.array([parse_position(name) for name in format.point_names])
    are_numbered = bool(re.fullmatch(r"V\d+", format.point_names[0]))
    collection.reject_entries(screening.build_coverage_check(points, are_numbered))
    _require_readable_files(collection, format)
    return points, format.point_names, []
