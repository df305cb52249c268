"""A FileFormat in saved files."""

import math
from typing import Annotated, Literal

from msgspec import Meta, ValidationError, structs

from pcadesk.core.data.spectral_axis import parse_position
from pcadesk.io.grid import FileFormat, SpectraFormat
from pcadesk.io.readers.registry import READERS_BY_NAME
from pcadesk.persistence.schemas.document import decode_change
from pcadesk.persistence.schemas.schema import Index, Schema


class SavedSpectra(Schema, frozen=True, omit_defaults=True):
    """The fields are in the order of SpectraFormat."""

    layout: Literal["own-axis", "shared-axis", "values"] = "own-axis"
    decimal: Literal[".", ","] | None = None
    axis: str | None = None
    point_names: tuple[str, ...] = ()
    skips_unreadable: bool = False
    reads_tables: bool = False
    sheets: tuple[str, ...] = ()
    text: bool = True
    file_count: Index = 0
    point_count: Index = 0
    interpolated: bool = False


class SavedFormat(Schema, frozen=True, omit_defaults=True):
    reader: str
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    padded: bool = False
    aligned: bool = False
    block_size: Annotated[int, Meta(ge=0, le=1 << 30)] = 0
    scales_percent_text: bool = True
    labels_replace_codes: bool = False
    skips_hidden: bool = False
    skipped_files: tuple[str, ...] = ()
    spectra: SavedSpectra | None = None
    axis_title: str | None = None


def encode_format(file_format: FileFormat) -> SavedFormat:
    return SavedFormat(
        file_format.reader,
        file_format.sheet,
        file_format.encoding,
        file_format.delimiter,
        file_format.is_padded,
        file_format.is_aligned,
        file_format.block_size,
        file_format.scales_percent_text,
        file_format.labels_replace_codes,
        file_format.skips_hidden,
        file_format.skipped_files,
        SavedSpectra(*structs.astuple(file_format.spectra)) if file_format.spectra else None,
        file_format.axis_title,
    )


def decode_format(saved: SavedFormat) -> FileFormat:
    """Raises msgspec.ValidationError for an unknown reader, encoding or delimiter."""
    if saved.reader not in READERS_BY_NAME:
        raise ValidationError(f"unknown reader {saved.reader!r}")
    decode_change("encoding", saved.encoding)  # only validates, as does the next line
    decode_change("delimiter", saved.delimiter)
    return FileFormat(
        saved.reader,
        saved.sheet,
        saved.encoding,
        saved.delimiter,
        saved.padded,
        saved.aligned,
        saved.block_size,
        saved.scales_percent_text,
        saved.labels_replace_codes,
        saved.skips_hidden,
        saved.skipped_files,
        _decode_spectra(saved.spectra) if saved.spectra else None,
        saved.axis_title,
    )


def _decode_spectra(saved: SavedSpectra) -> SpectraFormat:
    decode_change("axis", saved.axis)
    if not all(math.isfinite(parse_position(name)) for name in saved.point_names):
        raise ValidationError("point_names has a name that is not a position")
    return SpectraFormat(*structs.astuple(saved))
