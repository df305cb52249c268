"""The files or text that a table is read from, and the size limits on input."""

import errno
import gzip
import io
import os
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from itertools import filterfalse
from pathlib import Path
from typing import BinaryIO, cast

from pcadesk.core.formatting import quote_text, replace_surrogates
from pcadesk.core.messages import InputError
from pcadesk.core.options import Settings
from pcadesk.io.directory import list_data_files
from pcadesk.io.system import format_remedy, open_shared

MAX_COLUMN_COUNT = 1_000_000
MAX_LINE_BYTES = 32 << 20
MAX_DECOMPRESSED_BYTES = 32 << 30
MAX_COMPRESSION_RATIO = 500  # applies to data that decompress to more than 128 MB


class Source(Settings, frozen=True):
    """The files of one table, or pasted text. A path may be a directory, which stands for its current files."""

    path: str
    pasted_text: str | None = None
    extra_paths: tuple[str, ...] = ()  # the paths of files with additional rows of the same table

    @classmethod
    def from_paths(cls, paths: Sequence[str | Path]) -> Source:
        return cls(str(paths[0]), extra_paths=tuple(map(str, paths[1:])))

    @property
    def name(self) -> str:
        path = Path(self.path)
        return replace_surrogates(path.resolve().name if self.path and path.name in ("", "..") else path.name)

    @property
    def paths(self) -> list[Path]:
        """The files and directories as they were given."""
        return [] if self.pasted_text is not None else [Path(path) for path in (self.path, *self.extra_paths)]

    @property
    def files(self) -> list[Path]:
        """`paths`, with each directory that has data files replaced by them."""
        return [file for path in self.paths for file in (self.path and list_data_files(path)) or [path]]

    @property
    def parts(self) -> list[Source]:
        """One Source for each file."""
        return [Source(str(path)) for path in self.files] or [self]

    def exclude_files(self, patterns: Sequence[str]) -> Source:
        """Return the Source of the files that match none of `patterns`."""
        if not patterns or not (files := self.files):
            return self
        if not (files := list(filterfalse(build_file_matcher(patterns), files))):
            raise InputError("Every file is skipped, so there is nothing to read.")
        return Source.from_paths(files)

    def get_file_stamp(self) -> tuple[int, ...]:
        """Return the size and modification time of each existing file, to detect changes.

        Several files get one more pair, with a checksum of their names, since those label their rows.
        """
        files, stamp = self.files, list[int]()
        for path in files:
            with suppress(OSError, ValueError):
                status = path.stat()
                stamp += status.st_size, status.st_mtime_ns
        if len(files) > 1:
            stamp += zlib.crc32(os.fsencode("/".join(path.name for path in files))), 0
        return tuple(stamp)

    @contextmanager
    def open_raw(self) -> Iterator[BinaryIO]:
        """Open the first file, or the pasted text, as bytes. I/O and gzip errors in the block become InputError."""
        try:
            with (
                open_shared(self.path) if self.pasted_text is None else io.BytesIO(self.pasted_text.encode()) as stream
            ):
                yield stream
        except gzip.BadGzipFile, EOFError, zlib.error:
            raise self.build_corruption_error("gzip file") from None
        except OSError as error:
            # Windows reports an unmatched wildcard as an invalid argument.
            if error.errno in (errno.ENOENT, errno.EINVAL) and not Path(self.path).exists():
                remedy = format_remedy(error, self.path) or " Check its name and folder."
                raise InputError(f"The file “{self.path}” was not found.{remedy}") from None
            if Path(self.path).is_dir() and os.access(self.path, os.R_OK):
                raise InputError(f"The folder “{self.path}” has no files of data.") from None
            cause = (error.strerror or str(error)).rstrip(".")
            raise InputError(f"Cannot open “{self.path}”: {cause}.{format_remedy(error, self.path)}") from None

    @contextmanager
    def open_decompressed(self) -> Iterator[tuple[BinaryIO, ReadProgress]]:
        """Like `open_raw`, but decompress a gzip file. The ReadProgress tracks the raw stream."""
        with self.open_raw() as stream:
            progress, is_gzip = ReadProgress(stream), stream.read(2) == b"\x1f\x8b"
            stream.seek(0)
            yield cast(BinaryIO, gzip.GzipFile(fileobj=stream)) if is_gzip else stream, progress

    def check_decompressed_size(self, size: int, compressed_size: int, max_size: int = MAX_DECOMPRESSED_BYTES) -> None:
        """Raise InputError if decompression to `size` bytes exceeds `max_size` or MAX_COMPRESSION_RATIO."""
        if size > max(compressed_size, min(max_size, max(128 << 20, MAX_COMPRESSION_RATIO * compressed_size))):
            raise InputError(
                f"{quote_text(self.name)} unpacks to more than the limit of {max_size >> 30} GB, or "
                f"{MAX_COMPRESSION_RATIO} times its own size. If it is a real table, save it as plain CSV."
            )

    def build_corruption_error(self, file_type: str) -> InputError:
        return InputError(f"{quote_text(self.name)} is a damaged or incomplete {file_type}. Save or download it again.")

    @contextmanager
    def report_corruption(self, file_type: str, *error_types: type[Exception]) -> Iterator[None]:
        """Convert `error_types` to InputError. Enclose only a library's calls, so that our bugs propagate."""
        try:
            yield
        except MemoryError:
            raise
        except error_types:
            raise self.build_corruption_error(file_type) from None


class ReadProgress:
    """The read position in a stream, relative to its size."""

    def __init__(self, stream: BinaryIO) -> None:
        self.get_position = stream.tell
        self.size = stream.seek(0, io.SEEK_END)
        stream.seek(0)

    def get_fraction(self) -> float:
        return self.get_position() / max(self.size, 1)


def build_file_matcher(patterns: Sequence[str]) -> Callable[[Path], bool]:
    """Return a test of whether a file's name, or `DIRECTORY/NAME`, equals or matches one of `patterns`."""
    names, wildcards = set(patterns), [pattern for pattern in patterns if "*" in pattern or "?" in pattern]

    def is_match(path: Path) -> bool:
        keys = replace_surrogates(path.name), replace_surrogates(f"{path.parent.name}/{path.name}")
        return not names.isdisjoint(keys) or any(fnmatch(keys["/" in item], item) for item in wildcards)

    return is_match


def format_file_names(paths: Sequence[Path], all_paths: Sequence[Path]) -> list[str]:
    """Return the names that single out `paths` among `all_paths`, in messages and for `Source.exclude_files`."""
    counts = Counter(path.name for path in all_paths)
    names = (f"{path.parent.name}/{path.name}" if counts[path.name] > 1 else path.name for path in paths)
    return list(map(replace_surrogates, names))


def check_column_count(column_count: int) -> None:
    if column_count > MAX_COLUMN_COUNT:
        raise InputError(
            f"The table has {column_count:,} columns, and the limit is {MAX_COLUMN_COUNT:,}. Check the separator."
        )
