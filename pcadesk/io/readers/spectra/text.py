"""Spectra in columns of text: an axis and its values, pairs of those, or values alone."""

import codecs
import csv
import re
from collections import Counter
from functools import cached_property, lru_cache

import numpy as np

from pcadesk.core.arrays import Floats
from pcadesk.core.data.spectral_axis import find_axis_title
from pcadesk.core.formatting import format_count
from pcadesk.io.readers.spectra.alignment import have_overlap
from pcadesk.io.readers.spectra.numeric_block import NumericBlock
from pcadesk.io.readers.spectra.spectrum import Spectrum, SpectrumError, find_quantity, is_monotonic, is_row_counter

_HEADING_LINE_COUNT = 3
_MIN_MODAL_WORD_FRACTION = 0.8
# A line of a preamble that declares the unit of the axis or of the values, such as JASCO's `XUNITS,NANOMETERS`.
_DECLARATION = r"(?im)^\W*%s[ _-]?(?:units?|axis|label)\b.*"
# Ocean Optics and Avantes write the dark, reference and sample counts before the result.
_CHANNEL_HEADINGS = re.compile(r"(?im)\bdark\b.*\bref|\bref\w*\b.*\bdark\b|^W\s+D\s+(R\s+)?S\s+P\b")
_UNCERTAINTY_HEADING = re.compile(r"(?i)\b(std|sd|stdev|error|sigma|esd|uncertainty)\b")


def normalize_text(data: bytes) -> bytes:
    """Return `data` in an encoding that extends ASCII, with a line feed after each line."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    data = data.removeprefix(codecs.BOM_UTF8)
    if data.count(b"\r", 0, 1024) > 2 * data.count(b"\n", 0, 1024):
        data = data.replace(b"\r", b"\n")
    return data if data.endswith(b"\n") else data.rstrip(b"\x1a") + b"\n"


def decode_text(data: bytes, encoding: str | None) -> str:
    """Decode a preamble or a title. Instruments that write no UTF-8 mostly write Windows-1252."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode(encoding or "cp1252", "replace")


class TextColumns:
    """The columns of numbers of a file or a sheet, and the lines above them."""

    def __init__(self, block: NumericBlock, encoding: str | None) -> None:
        self._block, self._encoding = block, encoding
        self.columns, self._preamble = self._block.columns, decode_text(self._block.preamble, encoding)
        self._heading_lines = [line for line in self._preamble.splitlines() if line.strip(" \t,;|")][
            -_HEADING_LINE_COUNT:
        ]

    @cached_property
    def _heading_cells(self) -> list[list[str]]:
        delimiter = self._block.delimiter
        lines = (line.strip().replace("\t", " ") if delimiter == " " else line for line in self._heading_lines)
        rows = (next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []) for line in lines)
        return [[*map(str.strip, row), ""] for row in rows if len(row) >= self._block.field_indices[-1]]

    @cached_property
    def heading_rows(self) -> list[list[str]]:
        """The heading of each column, in each of the last lines of the preamble that has enough cells."""
        return [[row[index] for index in self._block.field_indices] for row in self._heading_cells]

    @property
    def category_count(self) -> int:
        """The count of the columns of words that vary as those of a table do, unlike a name or a rare flag."""
        columns = self._block.word_columns.values()
        return sum(max(Counter(cells).values()) < _MIN_MODAL_WORD_FRACTION * len(cells) for cells in columns)

    @property
    def annotations(self) -> dict[str, str]:
        """The heading and the word of each column that repeats one word."""
        headings = dict(enumerate(max(self._heading_cells, key=lambda row: sum(map(bool, row)), default=[])))
        columns = self._block.word_columns.items()
        return {headings[index]: cells[0] for index, cells in columns if headings.get(index) and len(set(cells)) == 1}

    @property
    def is_one_spectrum(self) -> bool:
        spectrum = self.find_spectrum()
        return spectrum is not None and spectrum.positions is not None and is_monotonic(spectrum.positions)

    def drop_metadata_columns(self) -> TextColumns:
        """Drop the constant columns and a leading row counter, if they are all that keeps this from one spectrum."""
        if len(self.columns) <= 2 or self.is_one_spectrum or self.has_pairs:
            return self
        indices = [index for index, values in enumerate(self.columns) if (values != values[0]).any()]
        if len(indices) > 2 and is_row_counter(self.columns[indices[0]]):
            del indices[0]
        if len(indices) < 2:
            return self
        block = self._block._replace(
            columns=[self.columns[index] for index in indices],
            field_indices=[self._block.field_indices[index] for index in indices],
        )
        return text if (text := TextColumns(block, self._encoding)).is_one_spectrum else self

    def _get_heading(self, index: int, excluded_text: str = "") -> str:
        return " ".join(row[index] for row in self.heading_rows[-2:] if row[index] != excluded_text)

    @cached_property
    def _titles(self) -> tuple[str, str]:
        """The axis title and the quantity that the preamble declares, or else that its last lines name."""
        declarations = (" ".join(re.findall(_DECLARATION % axis, self._preamble)) for axis in "xy")
        title, quantity = _find_titles(*declarations, "\n".join(self._heading_lines[-2:]))
        is_indented = self._block.field_indices[0] > 0  # the first cell of a line is then not the heading of the axis
        return title or (find_axis_title(self._get_heading(0)) if is_indented else ""), quantity

    def _list_names(self, step: int) -> list[str]:
        """Return a name for each group of `step` columns, from the heading row that best tells the groups apart."""
        candidates = [row[offset::step] for offset in reversed(range(step)) for row in self.heading_rows]
        candidates = [names for names in candidates if len(set(names) - {""}) > 1]
        return max(candidates, key=lambda names: len(set(names)), default=[""] * (len(self.columns) // step))

    def find_spectrum(self) -> Spectrum | None:
        """Return the file's one spectrum, if the columns other than an axis and its values are known by-products."""
        columns, headings = self.columns, "\n".join(self._heading_lines)
        title = find_axis_title(self._get_heading(1)) if len(columns) in (2, 3) and not self._titles[0] else ""
        if title and is_monotonic(columns[1]):
            return Spectrum(columns[1], columns[2 % len(columns)], title, self._titles[1])  # after a value or a pixel
        if len(columns) == 2 or (len(columns) == 3 and _UNCERTAINTY_HEADING.search(self._get_heading(2))):
            return Spectrum(columns[0], columns[1], *self._titles)
        if len(columns) > 3 and _CHANNEL_HEADINGS.search(headings) and not self.has_pairs:
            return Spectrum(columns[0], columns[-1], *self._titles)
        return None

    @cached_property
    def has_pairs(self) -> bool:
        """Whether every other column is an axis that overlaps the first."""
        if len(self.columns) < 4 or len(self.columns) % 2:
            return False
        axes = map(_drop_missing, self.columns[::2])
        return all(is_monotonic(axis) and have_overlap(axis, _drop_missing(self.columns[0])) for axis in axes)

    def list_pairs(self) -> list[Spectrum]:
        spectra = []
        for index, name in zip(range(0, len(self.columns), 2), self._list_names(2), strict=True):
            positions, values = self.columns[index : index + 2]
            is_present = ~np.isnan(positions)  # a shorter spectrum ends in empty cells
            title, quantity = _find_titles(self._get_heading(index, name), self._get_heading(index + 1, name), "")
            spectra.append(Spectrum(positions[is_present], values[is_present], title, quantity, name))
        return spectra

    def list_spectra(self, layout: str) -> list[Spectrum]:
        """Return the spectra for a `SpectraFormat.layout`, or raise SpectrumError if the columns do not suit it."""
        if layout == "values":
            return [
                Spectrum(None, values, name=name)
                for values, name in zip(self.columns, self._list_names(1), strict=True)
            ]
        if spectrum := self.find_spectrum():
            return [spectrum]
        if self.has_pairs:
            return self.list_pairs()
        if layout != "shared-axis" or len(self.columns) < 2:
            raise SpectrumError(
                f"has {format_count(len(self.columns), 'column')} of numbers, not an axis and its values"
            )
        named_columns = list(zip(self.columns, self._list_names(1), strict=True))[1:]
        return [Spectrum(self.columns[0], values, self._titles[0], name=name) for values, name in named_columns]


@lru_cache(16)  # the files of one instrument have the same headings
def _find_titles(axis_text: str, value_text: str, headings: str) -> tuple[str, str]:
    first_cells = " ".join(re.split(r"[\t,;|]", line.strip())[0] for line in headings.splitlines())
    return find_axis_title(axis_text) or find_axis_title(first_cells), find_quantity(value_text or headings)


def _drop_missing(values: Floats) -> Floats:
    return values[~np.isnan(values)]
