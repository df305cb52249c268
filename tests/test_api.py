import subprocess
import sys

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pcadesk
from tests.tables import build_labelled_dataframe, compute_reference_pca, generate_correlated_matrix


def test_results_keep_the_labels_and_do_not_modify_the_dataframe(rng):
    values = generate_correlated_matrix(rng)
    dataframe = (
        build_labelled_dataframe(values).set_axis(pd.date_range("2024-01-01", periods=60)).assign(kind=list("ab") * 30)
    )
    original = dataframe.copy()
    results = pcadesk.analyse(dataframe, components=2)
    assert results.scores.index.equals(dataframe.index)
    assert list(results.scores) == ["PC1", "PC2"]
    assert list(results.loadings.index) == ["x1", "x2", "x3", "x4", "x5"]
    assert results.annotations.kind.tolist() == dataframe.kind.tolist()
    assert_allclose(results.scores, compute_reference_pca(values)[2][:, :2])
    pd.testing.assert_frame_equal(results.project(dataframe.iloc[5:8, ::-1]), results.scores[5:8])
    pd.testing.assert_frame_equal(dataframe, original)


def test_csv_file_and_dataframe_give_equal_scores(rng, write):
    dataframe = build_labelled_dataframe(generate_correlated_matrix(rng))
    options = {"components": 0.8, "exclude_rows": [1, 4], "ignore": "x2"}
    pd.testing.assert_frame_equal(
        pcadesk.analyse(write(dataframe.to_csv()), **options).scores, pcadesk.analyse(dataframe, **options).scores
    )


def test_unknown_keyword_raises_type_error(rng):
    with pytest.raises(TypeError, match="n_components"):
        pcadesk.analyse(generate_correlated_matrix(rng), n_components=2)


def test_missing_file_raises_input_error():
    with pytest.raises(pcadesk.InputError, match="not found"):
        pcadesk.analyse("absent.csv")


def test_api_does_not_import_qt():
    code = "import sys, pcadesk; pcadesk.analyse([[1, 2], [5, 3], [2, 9]]).methods; sys.exit('PySide6' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_project_transposes_a_headerless_file_like_the_fit(write, rng):
    path = write("\n".join(",".join(map(str, row)) for row in generate_correlated_matrix(rng, 6, 20)))
    results = pcadesk.analyse(path, transpose=True, components=2)
    assert results.project(path).to_numpy() == pytest.approx(results.scores.to_numpy())
