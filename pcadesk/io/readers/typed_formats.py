"""The readers of the binary formats of tables, whose cells have types."""

from pcadesk.io.readers import arrow_files, npy, spss, statistical, workbook
from pcadesk.io.readers.reader import Reader

TYPED_READERS: tuple[Reader, ...] = (
    workbook.WORKBOOK,
    arrow_files.PARQUET,
    arrow_files.FEATHER,
    arrow_files.FEATHER_V1,
    npy.NPY,
    spss.SPSS,
    statistical.STATA,
    statistical.SAS,
    statistical.SAS_TRANSPORT,
)


def find_typed_reader(data: bytes) -> Reader | None:
    """Return the reader of the file that starts with `data`."""
    return next((reader for reader in TYPED_READERS if data.startswith(reader.signatures)), None)
