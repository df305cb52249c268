"""Ward clusters. The figures for iris are from R 4.2.2: hclust, cutree, cluster::silhouette and FactoMineR::catdes."""

import json
import subprocess
import sys
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score, silhouette_score

import pcadesk
from pcadesk.cli import main
from pcadesk.core.clustering.clusters import compute_clusters, compute_tree
from pcadesk.core.clustering.silhouette import compute_mean_silhouettes
from pcadesk.core.clustering.tree import build_tree, centre_points
from pcadesk.core.messages import InputError
from pcadesk.core.parallel import use_progress_callback
from pcadesk.model.pipeline import compute_document
from pcadesk.model.results.cluster_tables import build_cluster_summaries
from tests.tables import build_document, build_labelled_dataframe, compute_file

IRIS_PATH = str(files("pcadesk.resources") / "examples" / "iris.csv")


def compute_scipy_clusters(points, count):
    return pd.factorize(fcluster(linkage(points, "ward"), count, "maxclust"))[0]


def generate_groups(rng, sizes, column_count=4):
    """Return shuffled points in well-separated groups of `sizes`, and their groups by first appearance."""
    groups = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    points = rng.normal(size=(len(groups), column_count)) + 12 * np.eye(column_count)[groups]
    return points, pd.factorize(groups)[0]


@pytest.fixture(scope="module")
def iris():
    return pcadesk.analyse(IRIS_PATH, components=3, clusters=3)


@pytest.fixture
def frame(rng):
    return build_labelled_dataframe(generate_groups(rng, [20, 15, 10])[0])


@pytest.fixture
def low_ward_limit(monkeypatch):
    monkeypatch.setattr("pcadesk.core.clustering.tree.MAX_WARD_ROW_COUNT", 1000)
    monkeypatch.setattr("pcadesk.core.clustering.k_means.CENTRE_COUNT", 100)
    monkeypatch.setattr("pcadesk.core.clustering.silhouette.MAX_STRATUM_SIZE", 100)


def test_heights_sizes_and_silhouettes_match_r(iris):
    heights = compute_tree(iris._analysis).heights[::-1][:4]
    np.testing.assert_allclose(heights, [27.15849047424, 12.30778588115, 8.61611109196, 6.73790871444])
    assert iris.clusters.value_counts().sort_index().tolist() == [49, 74, 27]
    widths = iris.table("silhouettes").mean_silhouette[["2", "3", "7", "10"]]
    np.testing.assert_allclose(widths, [0.581235757850, 0.460422035906, 0.348845488129, 0.303246445680])


def test_descriptions_match_factominer(iris):
    variables, levels = iris.table("cluster-variables"), iris.table("cluster-levels")
    assert variables.loc["3", "variable"].tolist() == ["Sepal length (cm)", "Petal width (cm)", "Petal length (cm)"]
    expected = [7.70514582573, 3.451020408163, 3.05733333333, 0.342334392544, 0.434410967735, 1.30693961986e-14]
    np.testing.assert_allclose(variables.iloc[0, 1:].astype(float), expected)
    assert levels.loc["2", "level"].tolist() == ["versicolor", "setosa"]
    expected = [-8.82840280585, 2, 1.35135135135, 33.33333333333, 1.06181055330e-18]
    np.testing.assert_allclose(levels.loc["2"].iloc[1, 2:].astype(float), expected)


@pytest.mark.parametrize("shape", ["cloud", "duplicates", "chain", "outlier"])
def test_tree_matches_scipy(rng, shape):
    points = np.arange(200.0)[:, None] ** 1.5 if shape == "chain" else rng.normal(size=(400, 3))
    if shape == "duplicates":
        points = points[rng.integers(0, 60, 400)]
    elif shape == "outlier":
        points[7] = 1e11
    tree = build_tree(centre_points(points.copy()))
    expected_heights = linkage(points, "ward")[1 - tree.leaf_count :, 2]
    np.testing.assert_allclose(tree.heights[tree.leaf_count :], expected_heights)
    for count in (2, 3, 10, 40):
        np.testing.assert_array_equal(tree.compute_cut_codes(count), compute_scipy_clusters(points, count))


def test_tied_distances_give_a_tree_that_partitions_the_sum_of_squares(rng):
    points = centre_points(rng.integers(0, 4, (500, 4)).astype(float))
    assert (build_tree(points).heights ** 2).sum() / 2 == pytest.approx(points.var(axis=0).sum() * 500)


def test_k_means_centres_keep_a_small_group(rng, low_ward_limit):
    points, groups = generate_groups(rng, [1500, 900, 590, 10])
    tree = build_tree(centre_points(points))
    assert tree.leaf_count <= 100
    assert adjusted_rand_score(groups, tree.compute_cut_codes(4)) == 1
    assert compute_mean_silhouettes(points, tree)[4] == pytest.approx(silhouette_score(points, groups), abs=0.01)


def test_k_means_is_stated_in_notes_and_methods(rng, low_ward_limit):
    points, groups = generate_groups(rng, [600, 300, 200], 3)
    results = pcadesk.analyse(points, clusters="auto")
    np.testing.assert_array_equal(results.clusters, groups + 1)
    assert "k-means centres" in " ".join(results.notes)
    assert "k-means centres" in results.methods


def test_clustering_is_cancellable(rng):
    def cancel(message, fraction):
        raise InterruptedError(message)

    with use_progress_callback(cancel), pytest.raises(InterruptedError, match="Clustering"):
        build_tree(rng.normal(size=(50, 2)))


@pytest.mark.parametrize(
    "options", [{"rotate": "promax"}, {"match": "psych"}, {"method": "kernel"}, {"method": "robust"}], ids=str
)
def test_clusters_are_those_of_the_reported_scores(rng, options):
    results = pcadesk.analyse(rng.normal(size=(60, 5)), components=3, clusters=5, **options)
    np.testing.assert_array_equal(results.clusters, compute_scipy_clusters(results.scores, 5) + 1)


def test_new_cut_and_flip_reuse_the_tree(frame, write):
    path = write(frame.to_csv())
    state = compute_file(path, clusters="2")
    edited = compute_document(build_document(path, clusters="3", flip=(1,)), state)
    assert compute_clusters(edited.analysis).count == 3
    assert compute_tree(edited.analysis) is compute_tree(state.analysis)


def test_excluded_and_new_rows_get_the_nearest_centre(rng, write, tmp_path):
    values = rng.normal(size=(60, 4))
    path, directory = write(build_labelled_dataframe(values).to_csv()), tmp_path / "fit"
    options = ["--clusters", "4", "--exclude-rows", "1-20", "--rotate", "varimax", "--components", "2"]
    assert main(["run", str(path), "--out", str(directory), *options, "--write", "project"]) == 0
    assert main(["apply", str(directory / "model.json"), str(path), "--out", str(tmp_path / "new")]) == 0
    fitted, projected = (pd.read_csv(tmp_path / name / "scores.csv") for name in ("fit", "new"))
    scores = fitted[["PC1", "PC2"]]
    np.testing.assert_array_equal(fitted.Cluster[20:], compute_scipy_clusters(scores[20:], 4) + 1)
    centres = scores[20:].groupby(fitted.Cluster).mean().to_numpy()
    expected = np.linalg.norm(scores.to_numpy()[:, None] - centres, axis=2).argmin(axis=1) + 1
    np.testing.assert_array_equal(fitted.Cluster[:20], expected[:20])
    np.testing.assert_array_equal(projected.Cluster, expected)
    assert sum(json.loads((directory / "summary.json").read_bytes())["clusters"]["sizes"]) == 40
    reopened = pcadesk.analyse(next(directory.glob("*.pcadesk")))
    np.testing.assert_array_equal(reopened.clusters, fitted.Cluster)
    np.testing.assert_array_equal(reopened.project(path).Cluster, expected)
    assert "20 excluded samples were assigned to the cluster with the nearest centre" in reopened.methods


def test_row_without_scores_has_no_cluster(frame):
    frame.iloc[3] = np.nan
    assert np.flatnonzero(pcadesk.analyse(frame, clusters=3).clusters.isna()).tolist() == [3]


def test_own_cluster_column_keeps_its_name_and_cells(frame):
    results = pcadesk.analyse(frame.assign(Cluster=["a", "b", "c"] * 15), clusters=2)
    assert results.annotations["Cluster"].tolist() == ["a", "b", "c"] * 15
    assert set(results.annotations["Cluster (Ward)"]) == {"1", "2"}
    assert "“Cluster (Ward)”" in " ".join(results.notes)


def test_count_is_limited_to_the_distinct_points(rng):
    results = pcadesk.analyse(np.tile(rng.normal(size=(3, 4)), (4, 1)), clusters=5)
    assert results.clusters.tolist() == [1, 2, 3] * 4
    assert "only 3 distinct points" in " ".join(results.notes)


def test_automatic_count_warns_of_noise_and_of_an_outlier(rng, frame, write):
    def list_warnings(frame):
        state = compute_file(write(frame.to_csv()), clusters="auto", scale="none")
        return {item.code: item for item in state.diagnostics if item.is_warning and "cluster" in item.code}

    assert not list_warnings(frame)
    assert list(list_warnings(build_labelled_dataframe(rng.normal(size=(80, 8))))) == ["weak-clusters"]
    frame.iloc[5] = 300
    edit = list_warnings(frame)["single-sample-cluster"].edit
    state = compute_file(write(frame.to_csv()), *edit.changes, clusters="auto", scale="none")
    assert compute_clusters(state.analysis).count == 3


@pytest.mark.parametrize("text", ["1", "201", "2.5", "many"])
def test_invalid_count_is_refused(frame, text):
    with pytest.raises(InputError, match="--clusters cannot be"):
        pcadesk.analyse(frame, clusters=text)


def test_summary_keeps_the_strongest_variables_of_each_cluster(rng):
    points, _ = generate_groups(rng, [20, 15, 10], 3)
    results = pcadesk.analyse(points @ rng.normal(size=(3, 30)), clusters=3)
    (summary,), magnitudes = build_cluster_summaries(results._analysis), results.table("cluster-variables").v_test.abs()
    assert set(magnitudes.iloc[summary.row_indices]) == set(magnitudes.groupby(level=0).nlargest(8))


def test_script_repeats_the_clusters(frame, write, tmp_path):
    options = ["--clusters", "5", "--exclude-rows", "2", "--write", "script"]
    assert main(["run", str(write(frame.to_csv())), "--out", str(tmp_path / "out"), *options]) == 0
    output = subprocess.check_output([sys.executable, "reproduce.py"], cwd=tmp_path / "out", text=True)
    assert "for 44 of 44 samples" in output
