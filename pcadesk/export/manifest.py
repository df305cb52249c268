"""Identifies the files of an output directory that PCA Desk wrote, from the checksums in its summary.json."""

from concurrent.futures import Executor, Future
from pathlib import Path
from typing import Annotated

import msgspec
from zlib_ng import zlib_ng

from pcadesk.core.messages import InputError

SUMMARY_FILE_NAME = "summary.json"

_OutputFileName = Annotated[str, msgspec.Meta(pattern=r"^(figures/)?\w[\w-]*\.\w+$")]  # cannot leave the directory


class _Manifest(msgspec.Struct):
    """The field names are keys of summary.json. Each dictionary maps a file name to its checksum."""

    version: str
    files: dict[_OutputFileName, str]
    earlier_files: dict[_OutputFileName, str] = {}  # outputs of still earlier runs, which that run had to retain


def compute_checksum(path: Path) -> str:
    """Return the file's size and CRC-32. They detect an edit, and are not meant to resist forgery."""
    size = crc = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            size, crc = size + len(chunk), zlib_ng.crc32(chunk, crc)  # ten times as fast as zlib
    return f"{size}:{crc:08x}"


class PreviousOutputs:
    """The outputs of earlier runs that still exist in `directory`. Their current checksums are computed in `pool`."""

    def __init__(self, directory: Path, pool: Executor) -> None:
        self.directory = directory
        self.checksums: dict[str, str] = {}  # at the time of writing
        self._current_checksums: dict[str, Future[str]] = {}
        self._has_manifest = False
        try:
            manifest = msgspec.json.decode((directory / SUMMARY_FILE_NAME).read_bytes(), type=_Manifest)
        except OSError, ValueError, RecursionError:
            return
        recorded = manifest.earlier_files | manifest.files
        self.checksums = {name: checksum for name, checksum in recorded.items() if (directory / name).is_file()}
        self._current_checksums = {name: pool.submit(compute_checksum, directory / name) for name in self.checksums}
        self._has_manifest = True

    def is_check_pending(self, file_name: str) -> bool:
        """Return whether `is_replaceable` would block."""
        return file_name in self.checksums and not self._current_checksums[file_name].done()

    def is_replaceable(self, file_name: str) -> bool:
        if not (self.directory / file_name).exists() or (file_name == SUMMARY_FILE_NAME and self._has_manifest):
            return True
        return file_name in self.checksums and self._current_checksums[file_name].result() == self.checksums[file_name]

    def require_replaceable(self, file_name: str) -> None:
        if self.is_replaceable(file_name):
            return
        reason = (
            "has been edited" if file_name in self.checksums else f"is not listed as a result in {SUMMARY_FILE_NAME}"
        )
        path = self.directory / file_name
        raise InputError(f"“{path}” {reason}, so it is not overwritten. Move it, or choose another folder.")
