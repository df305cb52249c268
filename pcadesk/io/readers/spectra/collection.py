"""Read every file of a Source, and keep account of the files and spectra that fail."""

import re
from collections.abc import Iterator, Sequence
from copy import replace
from dataclasses import dataclass, field
from itertools import batched, chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pcadesk.core.data.spectral_axis import LinearAxis
from pcadesk.core.data.table import make_unique_names
from pcadesk.core.formatting import replace_surrogates
from pcadesk.core.parallel import map_with_progress
from pcadesk.io.grid import FileFormat
from pcadesk.io.readers.spectra.files import FileSpectra, read_spectra
from pcadesk.io.readers.spectra.labels import list_spectrum_names, list_stems
from pcadesk.io.readers.spectra.screening import SpectrumCheck
from pcadesk.io.readers.spectra.spectrum import Spectrum, SpectrumError, is_row_counter
from pcadesk.io.source import format_file_names

_FILES_PER_TASK = 16
# Cary and Ocean Optics export their calibration scans among the samples.
_CALIBRATION_NAME = re.compile(r"Baseline \d+ ?% ?T|.*: (DARK|REFERENCE) SPECTRUM$")


class Entry(NamedTuple):
    spectrum: Spectrum
    name: str  # in messages and for --skip-file: that of its file, or `FILE: NAME` if the file has several spectra
    label: str
    stem: str  # tells its file from the others
    directory_name: str


@dataclass
class SpectrumCollection:
    entries: list[Entry] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)  # the name of a file or an entry -> a predicate on it
    skipped_names: list[str] = field(default_factory=list)  # of entries
    calibration_count: int = 0  # of the calibration scans that were left out
    unread_sheets: list[str] = field(default_factory=list)

    @property
    def spectra(self) -> list[Spectrum]:
        return [entry.spectrum for entry in self.entries]

    @property
    def file_count(self) -> int:
        return len({entry.stem for entry in self.entries})

    def skip_entries(self, names: Sequence[str]) -> None:
        skipped_names = set(names)
        self.skipped_names = [entry.name for entry in self.entries if entry.name in skipped_names]
        self.entries = [entry for entry in self.entries if entry.name not in skipped_names]

    def reject_entries(self, check: SpectrumCheck) -> None:
        """Move each entry whose spectrum fails `check` to `failures`."""
        self.failures |= {entry.name: reason for entry in self.entries if (reason := check(entry.spectrum))}
        self.entries = [entry for entry in self.entries if entry.name not in self.failures]

    def assign_axis(self, axis: LinearAxis) -> bool:
        """Give `axis` to each spectrum that has none, or only numbers its points. Return whether there is one."""
        indices = [index for index, entry in enumerate(self.entries) if _lacks_axis(entry.spectrum)]
        for index in indices:
            spectrum = self.entries[index].spectrum
            spectrum = replace(spectrum, positions=axis.compute_positions(len(spectrum.values)), axis_title=axis.title)
            self.entries[index] = self.entries[index]._replace(spectrum=spectrum)
        return bool(indices)

    def build_text_columns(self) -> dict[str, list[str]]:
        """Return the cells of the label, and of the file, the directory and the annotations where they vary."""
        columns = {"sample": [entry.label for entry in self.entries]}
        if 1 < self.file_count < len(self.entries):
            columns["File"] = [entry.stem for entry in self.entries]
        if len(set(directory_names := [entry.directory_name for entry in self.entries])) > 1:
            columns["Folder"] = list(map(replace_surrogates, directory_names))
        spectra = self.spectra
        for heading in dict.fromkeys(chain.from_iterable(spectrum.annotations for spectrum in spectra)):
            cells = [spectrum.annotations.get(heading, "") for spectrum in spectra]
            if len(set(cells)) > 1 and cells != columns["sample"]:
                columns[make_unique_names([heading], existing_names=list(columns))[0]] = cells
        return columns


def _lacks_axis(spectrum: Spectrum) -> bool:
    return spectrum.positions is None or is_row_counter(spectrum.positions)


def read_collection(paths: Sequence[Path], format: FileFormat) -> SpectrumCollection:
    collection, files = SpectrumCollection(), list[tuple[Path, str, list[Spectrum]]]()
    outcomes = _read_files(paths, format)
    for path, name, outcome in zip(paths, format_file_names(paths, paths), outcomes, strict=True):
        if isinstance(outcome, str):
            collection.failures[name] = outcome
        else:
            spectra = [spectrum for spectrum in outcome.spectra if not _CALIBRATION_NAME.match(spectrum.name)]
            spectra = spectra or outcome.spectra
            collection.unread_sheets += outcome.unread_sheets
            collection.calibration_count += len(outcome.spectra) - len(spectra)
            files.append((path, name, spectra))
    for (path, file_name, spectra), stem in zip(files, list_stems([path for path, *_ in files]), strict=True):
        if len(spectra) == 1:
            collection.entries.append(Entry(spectra[0], file_name, stem, stem, path.parent.name))
            continue
        names, are_numbers = list_spectrum_names(spectra)
        prefix = f"{stem} " if are_numbers or len(files) > 1 else ""
        collection.entries += (
            Entry(spectrum, f"{file_name}: {name}", prefix + name, stem, path.parent.name)
            for spectrum, name in zip(spectra, names, strict=True)
        )
    return collection


def _read_files(paths: Sequence[Path], format: FileFormat) -> Iterator[FileSpectra | str]:
    """Yield the spectra of each file, or why it fails. Consecutive spectra with equal axes share one array."""

    def read_file(path: Path) -> FileSpectra | str:
        try:
            return read_spectra(path, format, is_only_file=len(paths) == 1)
        except SpectrumError as error:
            return str(error)

    batches, positions = list(batched(paths, _FILES_PER_TASK, strict=False)), np.empty(0)
    for outcome in chain.from_iterable(
        map_with_progress(lambda batch: list(map(read_file, batch)), batches, "Reading")
    ):
        if not isinstance(outcome, str):
            for index, spectrum in enumerate(outcome.spectra):
                if spectrum.positions is not None and spectrum.positions is not positions:
                    positions = positions if np.array_equal(positions, spectrum.positions) else spectrum.positions
                    outcome.spectra[index] = replace(spectrum, positions=positions)
        yield outcome
