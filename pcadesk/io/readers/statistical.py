"""The readers of Stata and SAS files, which use pyreadstat."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import quote_text
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.io.grid import FileFormat
from pcadesk.io.options import ReadOptions
from pcadesk.io.readers.reader import Reader
from pcadesk.io.readers.typed import TypedGrid, ValueLabels, build_dataframe_grid
from pcadesk.io.source import Source


class _Metadata(Protocol):
    """The attributes of pyreadstat's metadata that this module uses."""

    variable_value_labels: ValueLabels
    value_labels: ValueLabels  # by SAS format name instead of column name
    variable_to_label: dict[str, str]  # column name -> SAS format name
    readstat_variable_types: dict[str, str]
    column_names_to_labels: dict[str, str | None]


def _open_with_readstat(function_name: str, file_type: str, source: Source, format: FileFormat) -> TypedGrid:
    """Read `source` with the pyreadstat function `function_name`. Error messages call the file a `file_type`."""
    read = partial(call_readstat, function_name, file_type)
    dataframe, metadata = read_with_encoding(read, source, format.encoding)
    is_sas = function_name == "read_sas7bdat"
    value_labels, diagnostics = _read_sas_labels(source, metadata) if is_sas else (metadata.variable_value_labels, [])
    for name, labels in value_labels.items():
        is_text = metadata.readstat_variable_types.get(name) == "string"
        if is_text or (format.labels_replace_codes and dataframe[name].dtype.kind == "O"):
            dataframe[name] = dataframe[name].replace(labels)
    grid = build_dataframe_grid(dataframe, format, value_labels)
    grid.diagnostics = diagnostics
    grid.column_descriptions = list_variable_labels(grid.names, metadata.column_names_to_labels)
    return grid


def read_with_encoding[T](read: Callable[[Source, str | None], T], source: Source, encoding: str | None) -> T:
    """Return `read(source, encoding)`. If only `encoding` makes it fail, the InputError says so."""
    try:
        return read(source, encoding)
    except InputError:
        if not encoding:
            raise
        read(source, None)  # raises if the encoding was not the cause
        message = f"The text in {quote_text(source.name)} cannot be read as {encoding}."
        raise InputError(
            f"{message} Give no encoding, to use the file's own.",
            Edit("Use its own", assign(ReadOptions, encoding=None)),
        ) from None


def list_variable_labels(names: list[str], labels_by_name: Mapping[str, str | None]) -> list[str]:
    """Return the label of each of the columns `names`, or nothing if no label says more than its name."""
    labels = [(labels_by_name.get(name) or "").strip() for name in names]
    labels = ["" if label == name else label for name, label in zip(names, labels, strict=True)]
    return labels if any(labels) else []


def call_readstat(
    function_name: str, file_type: str, source: Source, encoding: str | None, column_names: list[str] | None = None
) -> tuple[Any, _Metadata]:
    import pyreadstat

    # pyreadstat's own Python code raises the built-in errors on a malformed file.
    error_types = (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        TypeError,
        LookupError,
        ValueError,
        OverflowError,
    )
    options = {"usecols": column_names} if column_names else {}  # `read_sas7bcat` has no such option
    with source.report_corruption(file_type, *error_types):
        return getattr(pyreadstat, function_name)(source.path, encoding=encoding, **options)


def _read_sas_labels(source: Source, metadata: _Metadata) -> tuple[ValueLabels, list[Diagnostic]]:
    """Read the value labels from the SAS catalogue (.sas7bcat) in the directory of `source`, if there is one."""
    candidates = Path(source.path).with_suffix(".sas7bcat"), Path(source.path).with_name("formats.sas7bcat")
    if not (catalogue := next((Source(str(path)) for path in candidates if path.exists()), None)):
        return metadata.variable_value_labels, []
    try:
        formats = call_readstat("read_sas7bcat", "SAS catalogue", catalogue, None)[1].value_labels
    except InputError:
        text = (
            f"The catalogue {quote_text(catalogue.name)} cannot be read, so codes stand in place of their value labels."
        )
        return {}, [Diagnostic("unreadable-catalogue", text)]
    format_names = metadata.variable_to_label.items()
    return {name: formats[format_name] for name, format_name in format_names if format_name in formats}, []


_SAS_SIGNATURE = bytes(12) + b"\xc2\xea\x81\x60"
_OLD_STATA_SIGNATURES = tuple(
    bytes([version, byte_order, 1, 0]) for version in range(104, 116) for byte_order in (1, 2)
)

STATA = Reader(
    "stata", (b"<stata_dta>", *_OLD_STATA_SIGNATURES), partial(_open_with_readstat, "read_dta", "Stata file")
)
SAS = Reader("sas", (_SAS_SIGNATURE,), partial(_open_with_readstat, "read_sas7bdat", "SAS file"))
SAS_TRANSPORT = Reader(
    "sas-transport", (b"HEADER RECORD*******",), partial(_open_with_readstat, "read_xport", "SAS transport file")
)
