"""Build the frozen application in dist/, and package it as this platform's downloads."""

import argparse
import shutil
import sys

from packages import ROOT, get_output_directory, pack_application, run_command
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

ICON = ROOT / "resources" / "icons" / "pcadesk.svg"


def freeze_application() -> None:
    build_directory, dist_directory = get_output_directory("build"), get_output_directory("dist")
    build_directory.mkdir(parents=True, exist_ok=True)
    image = QImage(512, 512, QImage.Format.Format_ARGB32)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(ICON)).render(painter)
    image.save(str(build_directory / "pcadesk.png"))
    options = "--noconfirm", "--log-level=WARN", f"--workpath={build_directory}", f"--distpath={dist_directory}"
    run_command(sys.executable, "-m", "PyInstaller", *options, ROOT / "packaging" / "pcadesk.spec")
    linux_files = [ICON, *(ROOT / "packaging" / "linux").iterdir()] if sys.platform == "linux" else []
    for file in (build_directory / "LICENCES.txt", *linux_files):
        shutil.copy(file, dist_directory / "pcadesk")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--folder-only", dest="is_bundle_only", action="store_true", help="skip the archive or installer"
    )
    is_bundle_only = parser.parse_args().is_bundle_only
    freeze_application()
    if not is_bundle_only:
        pack_application(sys.platform)


if __name__ == "__main__":
    main()
