"""Writes a set of files completely or not at all."""

import errno
import io
import os
import shutil
from collections.abc import Buffer, Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from pcadesk.core.messages import InputError
from pcadesk.io.system import format_remedy

_SYNC_INTERVAL_BYTES = 32 << 20


class _NotifyingWriter(io.BufferedWriter):
    """A file that calls `on_interval` after every _SYNC_INTERVAL_BYTES that are written."""

    def __init__(self, path: Path, on_interval: Callable[[], None]) -> None:
        super().__init__(io.FileIO(path, "w"))
        self._on_interval, self._pending_byte_count = on_interval, 0

    def write(self, data: Buffer) -> int:
        self._pending_byte_count += (byte_count := super().write(data))
        if self._pending_byte_count >= _SYNC_INTERVAL_BYTES:
            self._pending_byte_count = 0
            self._on_interval()
        return byte_count


class FileBatch:
    """Files that are written to temporary paths, and renamed only when all are complete."""

    def __init__(self, protected_paths: Sequence[Path]) -> None:
        self._protected_paths = [path for path in protected_paths if path.exists()]
        self._temporary_paths: dict[Path, Path] = {}  # keyed by the target
        self._created_directories: list[Path] = []
        self._sync_pool = ThreadPoolExecutor(1, "sync")
        self._started_syncs: dict[Path, list[Future[None]]] = {}  # keyed by the temporary path
        self.reader_pool = ThreadPoolExecutor(1, "reader")  # its tasks end before a temporary file is removed
        self.obsolete_paths: list[Path] = []  # the commit deletes these
        self.current_path = Path()  # the target to name if an OSError occurs

    def is_protected(self, path: Path) -> bool:
        return path.exists() and any(map(path.samefile, self._protected_paths))

    def add_file(self, target: Path) -> Path:
        """Return the temporary path to write, which the commit renames to `target`. Creates missing directories."""
        self.current_path = target
        if self.is_protected(target):
            raise InputError(
                f"“{target}” is a file that the analysis reads, so it is not overwritten. Choose another place."
            )
        if target.is_dir():
            raise InputError(f"“{target}” is a folder. Choose another name.")
        for directory in reversed([directory for directory in target.parents if not directory.exists()]):
            directory.mkdir()
            self._created_directories.append(directory)
        target = target.resolve() if target.is_symlink() else target
        self._temporary_paths[target] = temporary_path = _build_temporary_path(target)
        if target.exists():
            temporary_path.touch(target.stat().st_mode | 0o600)  # a private file stays private while it is written
        return temporary_path

    @contextmanager
    def open_file(self, temporary_path: Path) -> Iterator[BinaryIO]:
        """Open a result of `add_file` for writing. It is synced in the background as it grows, and once closed."""
        syncs = self._started_syncs[temporary_path] = []

        def start_sync() -> None:
            syncs.append(self._sync_pool.submit(_sync_path, temporary_path))

        with _NotifyingWriter(temporary_path, start_sync) as file:
            yield file
        start_sync()

    def sync_files(self) -> None:
        """Block until every temporary file is on the disk."""
        for target, temporary_path in self._temporary_paths.items():
            self.current_path = target
            if temporary_path not in self._started_syncs:
                self._started_syncs[temporary_path] = [self._sync_pool.submit(_sync_path, temporary_path)]
            for future in self._started_syncs[temporary_path]:  # only the first sync after an I/O error reports it
                future.result()

    def commit(self) -> None:
        self.sync_files()
        for target, temporary_path in self._temporary_paths.items():
            _copy_permissions(target, temporary_path)
        # One rename is atomic. With several, the old files are first renamed to backups, for a rollback.
        paths = [*self._temporary_paths, *self.obsolete_paths]
        backups = {path: _build_temporary_path(path) for path in paths if len(paths) > 1 and path.exists()}
        try:
            for path, backup in backups.items():
                self.current_path = path
                path.replace(backup)
            for target, temporary_path in self._temporary_paths.items():
                self.current_path = target
                temporary_path.replace(target)
        except BaseException:
            if len(paths) > 1:
                self._restore_backups(backups)
            raise
        self._created_directories.clear()
        _remove_files(list(backups.values()))
        for directory in {path.parent for path in paths}:
            with suppress(OSError):  # Windows and some file systems cannot sync a directory
                _sync_path(directory)

    def _restore_backups(self, backups: dict[Path, Path]) -> None:
        _remove_files([target for target, path in self._temporary_paths.items() if not path.exists()])
        for path, backup in backups.items():
            with suppress(OSError):
                backup.replace(path)

    def remove_temporary_files(self) -> None:
        """Also remove the directories that the batch created, unless it was committed."""
        for pool in (self._sync_pool, self.reader_pool):
            pool.shutdown(cancel_futures=True)
        _remove_files(list(self._temporary_paths.values()))
        for directory in reversed(self._created_directories):
            with suppress(OSError):
                directory.rmdir()


@contextmanager
def write_atomically(protected_paths: Sequence[Path]) -> Iterator[FileBatch]:
    """Yield a batch that refuses `protected_paths`, and commit it on success. An OSError becomes an InputError."""
    batch = FileBatch(protected_paths)
    try:
        yield batch
        batch.commit()
    except OSError as error:
        cause = "the disk is full" if error.errno == errno.ENOSPC else (error.strerror or str(error)).lower()
        remedy = format_remedy(error, batch.current_path)
        message = f"Cannot write “{batch.current_path}”: {cause}.{remedy} Any earlier files are unchanged."
        raise InputError(message) from None
    finally:
        batch.remove_temporary_files()


def _build_temporary_path(path: Path) -> Path:
    return path.with_name(f".pcadesk-{os.urandom(4).hex()}.part")


def _sync_path(path: Path) -> None:
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _copy_permissions(source: Path, target: Path) -> None:
    """Copy the mode and the group, if `source` exists and the file system has them."""
    with suppress(OSError):
        shutil.copymode(source, target)
        if os.name != "nt":
            shutil.chown(target, group=source.stat().st_gid)


def _remove_files(paths: list[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()
