"""A small sample table, and a writer for each supported file format."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import xlwt


def build_sample_dataframe():
    values = np.random.default_rng(0).normal(10, 2, (20, 3)).round(3)
    values[4, 1] = np.nan
    return pd.DataFrame({"name": [f"s{row}" for row in range(20)], **dict(zip("abc", values.T, strict=True))})


def _write_xls(dataframe, path):
    sheet = (workbook := xlwt.Workbook()).add_sheet("Data")
    for row_index, row in enumerate([dataframe.columns, *dataframe.astype(object).fillna("").itertuples(index=False)]):
        for column_index, cell in enumerate(row):
            sheet.write(row_index, column_index, cell)
    workbook.save(str(path))


def _write_sas(dataframe, path):
    """Copy a fixture that R's haven::write_sas made from the sample table, since Python cannot write this format."""
    path.write_bytes(gzip.decompress((Path(__file__).parent / "io" / "sample.sas7bdat.gz").read_bytes()))


WRITERS = {
    "csv": lambda dataframe, path: dataframe.to_csv(path, index=False),
    "tsv": lambda dataframe, path: dataframe.to_csv(path, index=False, sep="\t", encoding="utf-16"),
    "csv.gz": lambda dataframe, path: dataframe.to_csv(path, index=False),
    "xlsx": lambda dataframe, path: dataframe.to_excel(path, index=False),
    "ods": lambda dataframe, path: dataframe.to_excel(path, index=False),
    "xls": _write_xls,
    "parquet": lambda dataframe, path: dataframe.to_parquet(path),
    "feather": lambda dataframe, path: dataframe.to_feather(path),
    "sas7bdat": _write_sas,
    "sav": lambda dataframe, path: pyreadstat.write_sav(dataframe, str(path)),
    "dta": lambda dataframe, path: dataframe.to_stata(path, write_index=False),
    "xpt": lambda dataframe, path: pyreadstat.write_xport(dataframe, str(path)),
    "npy": lambda dataframe, path: np.save(path, dataframe[["a", "b", "c"]].to_numpy()),
}
