"""All readers. A file is read by the first reader that has a matching signature."""

from pcadesk.io.grid import FileFormat
from pcadesk.io.readers import count_files, delimited
from pcadesk.io.readers.reader import Reader
from pcadesk.io.readers.spectra.reader import SPECTRA
from pcadesk.io.readers.typed_formats import TYPED_READERS
from pcadesk.io.source import Source

READERS: tuple[Reader, ...] = (*TYPED_READERS, SPECTRA, count_files.COUNT_FILES, delimited.DELIMITED)
READERS_BY_NAME = {reader.name: reader for reader in READERS}


def list_parts(source: Source, format: FileFormat) -> list[Source]:
    """Return the Source of each grid of the table whose first grid has `format`. Spectra and counts have one."""
    source = source.exclude_files(format.skipped_files)
    return [source] if format.spectra or format.reader == count_files.COUNT_FILES.name else source.parts
