"""One file -> its spectra. The content selects the format."""

import gzip
import os
import zlib
from collections.abc import Sequence
from copy import replace
from pathlib import Path
from statistics import median_high
from typing import NamedTuple

from pcadesk.core.formatting import quote_text
from pcadesk.core.messages import InputError
from pcadesk.core.parallel import report_progress
from pcadesk.io.grid import FileFormat, Grid, SpectraFormat
from pcadesk.io.readers.spectra import jcamp, opus, spc
from pcadesk.io.readers.spectra.numeric_block import find_block_start, parse_numeric_block
from pcadesk.io.readers.spectra.signatures import JCAMP_SIGNATURE, OPUS_SIGNATURE, SIGNATURE_BYTES, SPC_SIGNATURE
from pcadesk.io.readers.spectra.spectrum import Spectrum, SpectrumError, normalize_spectrum
from pcadesk.io.readers.spectra.tables import open_grids, parse_grid_columns, parse_text_columns
from pcadesk.io.readers.spectra.text import TextColumns, decode_text, normalize_text
from pcadesk.io.readers.typed_formats import find_typed_reader

MAX_FILE_BYTES = 1 << 30


def read_file_start(path: Path, size: int) -> bytes:
    """Return the first `size` bytes of the file at `path`, after any gzip decompression."""
    try:
        with path.open("rb", buffering=0) as file:
            data = file.read(min(size, os.fstat(file.fileno()).st_size))
            if not data.startswith(b"\x1f\x8b"):
                return data
            file.seek(0)
            return gzip.GzipFile(fileobj=file).read(size)
    except gzip.BadGzipFile, EOFError, zlib.error:
        raise SpectrumError("is a damaged or incomplete gzip file") from None
    except OSError as error:
        raise SpectrumError(f"cannot be opened ({error.strerror or error})") from None


class FileSpectra(NamedTuple):
    spectra: list[Spectrum]
    unread_sheets: Sequence[str] = ()


def read_spectra(path: Path, file_format: FileFormat, is_only_file: bool) -> FileSpectra:
    """Return the spectra of the file at `path`, or raise SpectrumError."""
    format, encoding = file_format.spectra or SpectraFormat(), file_format.encoding
    data = read_file_start(path, MAX_FILE_BYTES)
    if len(data) >= MAX_FILE_BYTES:
        raise SpectrumError(f"is larger than the limit of {MAX_FILE_BYTES >> 30} GB")
    if format.reads_tables and (reader := find_typed_reader(data)):
        try:
            return _read_grids(open_grids(path, reader, file_format, format.sheets), format, is_only_file)
        except InputError as error:
            message = str(error).removesuffix(".")
            _, name, predicate = message.partition(f"{quote_text(path.name)} ")
            raise SpectrumError(predicate if name else f"cannot be read. {message}") from None
    if OPUS_SIGNATURE.match(data):
        spectra = opus.read_opus_spectra(path)
    elif SPC_SIGNATURE.match(data):
        spectra = spc.read_spc_spectra(path, data)
    elif JCAMP_SIGNATURE.match(data := normalize_text(data), 0, SIGNATURE_BYTES):
        spectra = jcamp.read_jcamp_spectra(decode_text(data, encoding))
    elif b"\0\0" in data[:SIGNATURE_BYTES] and not find_block_start(data):
        raise SpectrumError("is in a binary format other than Galactic SPC or OPUS")
    elif data.endswith(b"\0" * 16 + b"\n"):  # as a file system leaves a file whose writing was interrupted
        raise SpectrumError("is incomplete: it ends in empty bytes")
    elif format.reads_tables:
        return FileSpectra(_list_spectra(parse_text_columns(data, format.decimal, encoding), format))
    else:
        spectra = TextColumns(parse_numeric_block(data, format.decimal), encoding).list_spectra(format.layout)
    return FileSpectra(list(map(normalize_spectrum, spectra)))


def _list_spectra(text: TextColumns, format: SpectraFormat) -> list[Spectrum]:
    spectra = (text.drop_metadata_columns() if format.layout == "own-axis" else text).list_spectra(format.layout)
    if annotations := text.annotations:
        spectra = [replace(spectrum, annotations=annotations) for spectrum in spectra]
    return list(map(normalize_spectrum, spectra))


def _read_grids(grids: Sequence[Grid], format: SpectraFormat, is_only_file: bool) -> FileSpectra:
    """Read `format.sheets`, or else pass over the sheets that have no spectra or much shorter ones, such as peaks."""
    sheets, errors = dict[str, list[Spectrum]](), list[SpectrumError]()
    for grid in grids:
        report_progress("Reading", None)
        try:
            sheets[grid.format.sheet or ""] = _list_spectra(parse_grid_columns(grid, format.decimal), format)
        except SpectrumError as error:
            errors.append(SpectrumError(f"{error} in the sheet “{grid.format.sheet}”") if len(grids) > 1 else error)
    if not sheets or (errors and format.sheets):
        raise errors[0] if errors else SpectrumError("has no visible sheet")
    if not format.sheets:
        min_point_count = median_high(len(spectra[0].values) for spectra in sheets.values()) / 2
        names = [name for name, spectra in sheets.items() if len(spectra[0].values) >= min_point_count]
        sheets = {name: sheets[name] for name in (names if is_only_file else names[:1])}
    spectra = [
        replace(spectrum, name=f"{name} {spectrum.name}".strip()) if len(sheets) > 1 else spectrum
        for name, sheet_spectra in sheets.items()
        for spectrum in sheet_spectra
    ]
    return FileSpectra(spectra, [name for grid in grids if (name := grid.format.sheet or "") not in sheets])
