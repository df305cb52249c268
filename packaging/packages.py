"""Packs the frozen application as a platform's downloads: `python packaging/packages.py PLATFORM`."""

import platform
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

from pcadesk import __version__

ROOT = Path(__file__).resolve().parent.parent
MAX_PACKAGE_MEGABYTES = 140


def get_output_directory(name: str, platform_name: str = sys.platform) -> Path:
    """Return the directory `name`, `build` or `dist`. Windows has a subdirectory, since Wine shares the checkout."""
    return ROOT / name / "windows" if platform_name == "win32" else ROOT / name


def run_command(*command: str | Path) -> None:
    subprocess.run(command, check=True, cwd=ROOT)


def _build_package_path(system: str, suffix: str, machine: str = platform.machine()) -> Path:
    return ROOT / "dist" / f"pcadesk-{__version__}-{system}-{machine}{suffix}"


def _clear_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def _pack_linux(dist_directory: Path) -> list[Path]:
    with tarfile.open(path := _build_package_path("linux", ".tar.xz"), "w:xz") as archive:
        archive.add(dist_directory / "pcadesk", "pcadesk", filter=_clear_owner)
    return [path]


def _pack_windows(dist_directory: Path) -> list[Path]:
    installer_path, zip_path = (_build_package_path("windows", suffix, "amd64") for suffix in ("-setup.exe", ".zip"))
    bundle_directory = dist_directory / "pcadesk"
    with zipfile.ZipFile(zip_path, "w", zipfile.ZIP_DEFLATED, compresslevel=9, strict_timestamps=False) as archive:
        for path in sorted(bundle_directory.rglob("*")):
            archive.write(path, path.relative_to(dist_directory))
    definitions = f"-DVERSION={__version__}", f"-DBUNDLE={bundle_directory}", f"-DOUTPUT={installer_path}"
    run_command("makensis", "-V2", "-WX", *definitions, ROOT / "packaging" / "windows" / "installer.nsi")
    return [installer_path, zip_path]


def _pack_macos(dist_directory: Path) -> list[Path]:
    shutil.rmtree(contents := ROOT / "build" / "dmg", ignore_errors=True)
    shutil.copytree(dist_directory / "PCA Desk.app", contents / "PCA Desk.app", symlinks=True)
    (contents / "Applications").symlink_to("/Applications")
    path = _build_package_path("macos", ".dmg")
    run_command("hdiutil", "create", "-ov", "-format", "ULMO", "-volname", "PCA Desk", "-srcfolder", contents, path)
    return [path]


def pack_application(platform_name: str) -> None:
    """`platform_name` is a value of `sys.platform`. Exit with an error if a download is too large."""
    pack = {"linux": _pack_linux, "win32": _pack_windows, "darwin": _pack_macos}[platform_name]
    for package in pack(get_output_directory("dist", platform_name)):
        print(f"{package.name}: {(megabytes := package.stat().st_size / 1e6):.0f} MB")
        if megabytes > MAX_PACKAGE_MEGABYTES:
            sys.exit(f"{package.name} exceeds the limit of {MAX_PACKAGE_MEGABYTES} MB.")


if __name__ == "__main__":
    pack_application(sys.argv[1])
