"""What opening a file takes on Windows: a sharing mode, and an explanation of its errors."""

import os
import sys
from pathlib import Path
from typing import BinaryIO

_FILE_SHARE_ALL = 7  # FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE
_MAX_WINDOWS_DIRECTORY_LENGTH = 247  # unless the system enables long paths


def open_shared(path: str) -> BinaryIO:
    """Open `path` for reading. On Windows, `open` fails while another program may delete the file, as Excel may."""
    if sys.platform != "win32":
        return Path(path).open("rb")
    import _winapi
    import msvcrt

    handle = _winapi.CreateFile(path, _winapi.GENERIC_READ, _FILE_SHARE_ALL, 0, _winapi.OPEN_EXISTING, 0, 0)
    return os.fdopen(msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT), "rb")


def format_remedy(error: OSError, path: str | Path) -> str:
    """Return a sentence, after a space, on how to avoid `error` at `path`, or an empty string."""
    if isinstance(error, PermissionError):
        return " If it is open in another program, close it there."
    if sys.platform == "win32" and (length := len(str(Path(path).absolute()))) > _MAX_WINDOWS_DIRECTORY_LENGTH:
        return f" Windows may refuse a path of {length} characters, so use a folder with a shorter one."
    return ""
