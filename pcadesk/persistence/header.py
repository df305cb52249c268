"""The fields that every format version of projects and models has."""

import msgspec

from pcadesk import __version__
from pcadesk.core.formatting import quote_text
from pcadesk.core.messages import InputError
from pcadesk.io.source import Source


class FileHeader(msgspec.Struct):
    format: str
    version: int
    written_by: str


def read_format_version(text: bytes, source: Source, kind: str, max_version: int) -> int:
    """Return the format version in the JSON `text` of a "project" or "model". Raises InputError above `max_version`."""
    header = msgspec.json.decode(text, type=FileHeader)
    if header.format == f"pcadesk-{kind}" and header.version > max_version:
        raise InputError(
            f"{quote_text(source.name)} is a {kind} of format {header.version}, from the newer PCA Desk "
            f"{quote_text(header.written_by)}. This is {__version__}, which reads up to format {max_version}. "
            "Update it."
        )
    return header.version
