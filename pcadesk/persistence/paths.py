"""Resolves the paths of the files that a project refers to."""

import os
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from pcadesk.core.formatting import quote_text
from pcadesk.core.messages import InputError
from pcadesk.io.source import Source


def replace_paths(source: Source, paths: Sequence[str]) -> Source:
    """Return a Source of `paths`, or `source` itself if it is pasted text."""
    return Source.from_paths(paths) if source.paths else source


def _strip_network_share(path: str, directory: Path) -> str:
    """Reduce `path` to its file name if it is on another network share than `directory`.

    Even testing whether such a path exists would contact its server.
    """
    windows_path = PureWindowsPath(path)
    return (
        windows_path.name
        if path.replace("/", "\\").startswith("\\\\") and windows_path.drive != directory.drive
        else path
    )


def resolve_source(source: Source, directory: Path) -> Source:
    """Resolve an embedded table's paths as saved or in the project's `directory`, never in the working directory."""

    def resolve_path(path: str) -> str:
        sibling = directory / PureWindowsPath(path).name
        if not (directory / path).exists():
            if sibling.exists():
                return str(sibling)
            path = path.replace("\\", os.sep)  # so that a path from Windows has its file name on any system
        return path if PureWindowsPath(path).root else str(directory / path)

    paths = source.path, *source.extra_paths
    return replace_paths(source, [resolve_path(_strip_network_share(path, directory)) for path in paths])


def list_candidates(path: str, directory: Path) -> list[str]:
    """Return the existing files or directories that the saved `path` may denote. Raises InputError if there is none.

    The working directory is searched as well as the project's `directory`, since the caller verifies the content.
    """
    path = _strip_network_share(path, directory)
    name = PureWindowsPath(path).name
    candidates = dict.fromkeys((directory / path, directory / name, Path(path).absolute()))
    if not (existing := [str(candidate) for candidate in candidates if candidate.exists()]):
        raise InputError(
            f"The project's table “{path}” has been moved or deleted. Put {quote_text(name)} beside the project."
        )
    return existing


def build_changed_error(path: str) -> InputError:
    return InputError(
        f"The project's table “{path}” has changed since the project was saved. Restore it, or open it anew."
    )
