"""The files that a directory or a wildcard pattern stands for."""

import glob
import os
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import msgspec

_DOCUMENT_SUFFIXES = (
    "bak bmp doc docx eps gif htm html ini ipynb jpeg jpg json lnk log md pcadesk pdf png ppt pptx py r rmd rtf svg "
    "tif tiff tmp xml yaml yml"
)
_SIDECAR_PATTERN = re.compile(
    r"(?is)(?:\.|~\$|_(?:success|(?:common_)?metadata)$|thumbs\.db$|icon\r$|__macosx$|read[ _-]?me|licen[cs]e(?:\.|$))"
    rf"|.*(?:~|\.(?:{_DOCUMENT_SUFFIXES.replace(' ', '|')}))$"
)
_TABLE_EXPORT_PATTERN = (
    r"-(?:(?:new-)?(?:scores|distances)|eigenvectors|loadings|variance|workbook|[a-z-]+-(?:sd|none|pareto)-[a-z]+)\b"
)


class _Summary(msgspec.Struct):
    """The keys of summary.json that list the outputs of `pcadesk run`."""

    files: dict[str, str]
    earlier_files: dict[str, str] = {}


def expand_wildcards(arguments: Sequence[str]) -> list[str]:
    """Expand `*` and `?` as a Unix shell does, since those of Windows do not. A pattern without a match is kept."""

    def list_matches(pattern: str) -> list[str]:
        is_pattern = {"*", "?"} & set(pattern) and not os.path.lexists(pattern)
        return sorted(glob.glob(pattern.replace("[", "[[]"))) if is_pattern else []  # noqa: PTH207

    return [path for argument in arguments for path in list_matches(argument) or [argument]]


def get_natural_key(name: str) -> tuple[list[str | int], str]:
    """Return a sort key that ignores case and orders numbers by value: `s2` precedes `s10`."""
    parts = re.split(r"([0-9]{1,18})", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def list_data_files(directory: Path, searches_subdirectories: bool = True) -> list[Path]:
    """Return the files of `directory` but its sidecars and our outputs, or if none, those of its subdirectories."""
    try:
        with os.scandir(directory) as entries:
            is_file_by_name = {entry.name: entry.is_file() for entry in entries}
    except OSError, ValueError:  # no directory, or one whose error is reported when it is opened as a file
        return []
    names = is_file_by_name.keys() - _read_output_names(directory)
    export_prefix = directory.resolve().stem
    files = _select_paths(directory, frozenset(filter(is_file_by_name.get, names)), export_prefix)
    if files or not searches_subdirectories:
        return list(files)
    subdirectories = _select_paths(directory, frozenset(names), export_prefix)
    return [path for subdirectory in subdirectories for path in list_data_files(subdirectory, False)]


@lru_cache(8)  # a Source lists its directory each time that its files are needed
def _select_paths(directory: Path, names: frozenset[str], export_prefix: str) -> tuple[Path, ...]:
    export_pattern = re.compile(re.escape(export_prefix) + _TABLE_EXPORT_PATTERN)
    data_names = (name for name in names if not _SIDECAR_PATTERN.match(name) and not export_pattern.match(name))
    return tuple(directory / name for name in sorted(data_names, key=get_natural_key))


def _read_output_names(directory: Path) -> set[str]:
    try:
        summary = msgspec.json.decode((directory / "summary.json").read_bytes(), type=_Summary)
    except OSError, ValueError, RecursionError:
        return set()
    return {name.partition("/")[0] for name in summary.files | summary.earlier_files}
