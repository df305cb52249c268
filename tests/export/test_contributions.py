"""The tables of contributions to T² and Q, for fitted and for new rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pcadesk import InputError, analyse
from pcadesk.cli import main


@pytest.fixture
def tables(rng):
    """Fitted and new rows. The first row of each is far off in the variable `c`."""
    values = rng.normal(size=(90, 2)) @ rng.normal(size=(2, 6)) + 0.1 * rng.normal(size=(90, 6))
    values[[0, 80], 2] += 4
    frame = pd.DataFrame(values, columns=list("abcdef"))
    return frame[:80], frame[80:]


def compute_expected(fitted, rows):
    z = ((rows - fitted.mean()) / fitted.std()).to_numpy()
    variances, vectors = (part[..., -2:] for part in np.linalg.eigh(fitted.corr()))
    return z * (z @ (vectors / variances) @ vectors.T), (z - z @ vectors @ vectors.T) ** 2


def test_contributions_in_python_equal_numpy(tables):
    fitted, new = tables
    results = analyse(fitted, components=2, rotate="promax")
    actual = [results.table(name) for name in ("t2-contributions", "q-contributions")]
    assert_allclose(actual, compute_expected(fitted, fitted), atol=1e-10)
    t2, q = results.project_contributions(new)
    assert_allclose([t2, q], compute_expected(fitted, new), atol=1e-10)
    assert q.loc[80].idxmax() == "c"
    with pytest.raises(InputError, match="distance"):
        analyse(fitted, method="kernel").project_contributions(new)


def test_apply_writes_contributions_and_the_workbook_has_those_of_outliers(tables, write, tmp_path):
    fitted, new = (str(write(table.to_csv(index=False), f"{index}.csv")) for index, table in enumerate(tables))
    assert main(["run", fitted, "--out", str(tmp_path / "fit"), "--components=2", "--write=workbook"]) == 0
    model, output_directory = str(tmp_path / "fit/model.json"), tmp_path / "new"
    assert main(["apply", model, new, "--out", str(output_directory), "--write=q-contributions"]) == 0
    assert_allclose(pd.read_csv(output_directory / "q-contributions.csv"), compute_expected(*tables)[1], atol=1e-10)
    sheets = pd.read_excel(tmp_path / "fit/results.xlsx", None, engine="calamine")
    assert len(sheets["Q contributions of outliers"]) == sheets["Distances"].outlier.sum() > 0
    assert "Cross-validation (Q²)" in sheets
