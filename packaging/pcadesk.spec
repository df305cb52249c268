# The PyInstaller spec for every platform. build.py renders the icon, and then runs this file.
import re
import sys
from pathlib import Path

from PyInstaller.utils.hooks import copy_metadata

from pcadesk import __version__

sys.path.insert(0, SPECPATH)
from licences import collect_licences
from packages import ROOT, get_output_directory

ICON = str(get_output_directory("build") / "pcadesk.png")

UNUSED_MODULES = [
    *("pcadesk.cluster", "dask", "distributed", "sklearn", "polars", "pytest", "hypothesis", "mypy", "setuptools"),
    *("tkinter", "openpyxl", "odf", "xlsxwriter", "xlwt", "yaml", "rich", "pygments", "fsspec", "tornado", "readline"),
    *(f"pyarrow.{name}" for name in "flight _flight substrait _substrait _s3fs _gcsfs _azurefs _hdfs orc _orc".split()),
    *(f"pyarrow.{name}" for name in "dataset _dataset _dataset_orc _dataset_parquet acero _acero tests cuda".split()),
    *(f"scipy.{name}" for name in "stats optimize sparse spatial integrate interpolate ndimage signal fft io".split()),
    *(f"PySide6.Qt{name}" for name in "Network Qml Quick Sql DBus PrintSupport Xml".split()),
    *("PIL._avif", "PIL._webp", "PIL._imagingft", "PIL._imagingtk", "PIL._imagingcms"),
]
UNUSED_FILES = re.compile(
    r"pyarrow/(include|includes|src|tests)/|pyarrow/.*\.(pxi|pxd|pyx|h|cc)$|arrow(_python)?_(flight|azure|gcs|s3)"
    r"|PySide6/(Qt/)?translations/|Qt6?(Qml|Quick|Pdf|Network|VirtualKeyboard|EglFS|EglFs)"
    r"|plugins/(egldeviceintegrations|generic|networkinformation|tls|xcbglintegrations)/"
    r"|q(eglfs|linuxfb|vnc|vkkhrdisplay|minimal|minimalegl|gtk3|pdf|tiff|webp|gif|tga|wbmp|jpeg)\.|virtualkeyboard"
    r"|mpl-data/(sample_data|images|fonts/afm)/|pyqtgraph/examples/|opengl32sw|pyarrow/.*\.lib$"
    r"|^(icu|mscms|bcryptprimitives)"  # Windows has these, and wine-env's are stand-ins
    # Use the system's copies of these libraries, which match its fonts and drivers.
    r"|^lib(gtk|gdk|atk|atspi|cairo|pango|epoxy|pixman|gio-|gmodule|glib-|gobject|gthread|fontconfig|freetype|harfbuzz|X11|"
    r"stdc\+\+|gcc_s|systemd|dbus|EGL|GL|drm|gbm|Xc|Xd(?!mcp)|Xe|Xf|Xi|Xr|blkid|mount|selinux|pcre|cap\.|gcrypt|gpg|thai|datrie|"
    r"fribidi|graphite|brotli|png16|jpeg\.so|krb5|k5crypto|gssapi|com_err|keyutils)"
)

analysis = Analysis(
    [str(ROOT / "pcadesk" / "__main__.py")],
    pathex=[str(ROOT)],
    datas=[(str(ROOT / "resources"), "pcadesk/resources"), (str(ROOT / "docs"), "pcadesk/docs"), *copy_metadata("readstat-arrow")],
    hiddenimports=["matplotlib.backends.backend_pdf", "matplotlib.backends.backend_svg", "pyreadstat._readstat_writer"],
    hooksconfig={"matplotlib": {"backends": ["Agg"]}},
    module_collection_mode={"spcfile": "py"},  # it is under the LGPL, so it must stay replaceable
    excludes=UNUSED_MODULES,
)
binaries, datas = (
    [entry for entry in entries if not any(UNUSED_FILES.search(Path(path).as_posix()) for path in entry[: 2 if entry[2] == "SYMLINK" else 1])]
    for entries in (analysis.binaries, analysis.datas)
)
# A Python from conda or uv ships expat, zlib and so on. These must override the system's copies, which Qt pulls in.
python_libraries = Path(sys.base_prefix, "lib")
binaries = [
    (name, str(python_libraries / name) if kind == "BINARY" and (python_libraries / name).is_file() else source, kind)
    for name, source, kind in binaries
]
licence_file = get_output_directory("build") / "LICENCES.txt"
licence_file.write_text(collect_licences(ROOT, [entry[1] for entry in (*analysis.pure, *binaries)]), "utf-8")
datas.append((licence_file.name, str(licence_file), "DATA"))

archive = PYZ(analysis.pure)
has_console_by_name = {"PCA Desk": False, "pcadesk": True} if sys.platform == "win32" else {"pcadesk": sys.platform != "darwin"}
executables = [
    EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console, upx=False, icon=None if sys.platform == "linux" else ICON)
    for name, console in has_console_by_name.items()
]
collection = COLLECT(*executables, binaries, datas, name="pcadesk", upx=False)

if sys.platform == "darwin":
    document_type = {"CFBundleTypeName": "PCA Desk project", "CFBundleTypeExtensions": ["pcadesk"], "CFBundleTypeRole": "Editor"}
    BUNDLE(
        collection,
        name="PCA Desk.app",
        icon=ICON,
        version=__version__,
        bundle_identifier="org.pcadesk.pcadesk",
        info_plist={
            "NSHighResolutionCapable": True,
            "LSMinimumSystemVersion": "14.0",  # as the wheels of Qt, numpy and scipy require
            "CFBundleDocumentTypes": [document_type],
        },
    )
