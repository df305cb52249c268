"""Categorical variables: FAMD and MCA against FactoMineR 2.13's figures, and against a reference in numpy."""

import io
import json
import shutil
import subprocess
import sys
import zipfile
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pcadesk import InputError, analyse
from pcadesk.cli import main
from pcadesk.model.pipeline import compute_document
from pcadesk.model.results.tables import TABLES
from pcadesk.plots.drawing.spec import Arrows, Points
from pcadesk.plots.registry import PLOTS
from tests.tables import align_signs, compute_file, join_diagnostic_texts

PLOTS_CSV = """plot,height,mass,soil,light
p1,12,3.1,clay,sun
p2,15,4.0,clay,sun
p3,9,2.2,sand,shade
p4,22,6.5,loam,sun
p5,18,4.4,loam,half
p6,7,2.9,sand,shade
p7,14,3.0,clay,half
p8,25,5.8,loam,sun
p9,11,1.9,sand,half
p10,16,5.1,clay,shade
"""
CATEGORIES = ("soil", "light")
NUMBERS = ("height", "mass", "cover")
FAMD_EIGENVALUES = [
    3.2105320342009,
    1.1198021925833,
    1.0478729688252,
    0.5096683214386,
    0.0724541727143,
    0.0396703102377,
]


@pytest.fixture
def frame(rng):
    """90 samples whose three numbers and two categories follow one gradient."""
    gradient = rng.standard_normal(90)

    def add_noise(sd=0.5):
        return gradient + sd * rng.standard_normal(90)

    return pd.DataFrame(
        {
            **{name: np.exp(add_noise() / 2 + index) for index, name in enumerate(NUMBERS)},
            "soil": np.array(["clay", "loam", "sand"])[np.digitize(add_noise(0.2), [-0.5, 0.5])],
            "light": np.array(["shade", "sun"])[np.digitize(add_noise(), [0.3])],
        },
        index=pd.Index([f"site {name}" for name in rng.permutation(900)[:90]], name="site"),
    )


def compute_reference_famd(frame, fitted=slice(None), scale_numbers=lambda values: values.std()):
    """Return the eigenvalues, and the scores of every row on two components. A missing level gets the proportions."""
    n, blocks = len(frame[fitted]), []
    for _, cells in frame.items():
        if cells.dtype.kind == "f":
            blocks.append((cells - cells[fitted].mean()) / scale_numbers(cells[fitted]))
            continue
        for level, proportion in cells[fitted].value_counts(normalize=True).items():
            centred = ((cells == level) - proportion).where(cells.isin(cells[fitted].dropna()), 0)
            blocks.append(centred / np.sqrt(proportion) * np.sqrt((n - 1) / n))
    z = np.column_stack(blocks)
    _, singular_values, vectors = np.linalg.svd(z[fitted], full_matrices=False)
    return singular_values**2 / (n - 1), z @ vectors[:2].T


def assert_matches_reference(results, reference):
    eigenvalues, scores = reference
    assert_allclose(results.variance["eigenvalue"], eigenvalues[eigenvalues > 1e-9])
    assert_allclose(align_signs(results.scores[["PC1", "PC2"]].to_numpy(), scores), scores, atol=1e-9)


def compute_eta_squared(cells, scores):
    return scores.groupby(cells.to_numpy()).transform("mean").var() / scores.var()


def test_famd_equals_factominer(write):
    results = analyse(write(PLOTS_CSV), use=CATEGORIES, match="factominer", components=2)
    assert_allclose(results.variance["eigenvalue"], FAMD_EIGENVALUES)
    scores = np.array([[-0.106095571536, -1.116913564964], [0.511349724558, -1.145615355923]])
    assert_allclose(align_signs(results.scores.to_numpy()[:2], scores), scores)
    associations = results.table("variable-associations")
    assert_allclose(associations["PC2"], [0.0154775694726, 0.0265878112439, 0.3602722735657, 0.7174645383011])
    centroids = [0.0269181102506, 2.2266567458056, 2.1907659321381, 0.4829135082989, 1.5340633891978, 1.5127326731225]
    assert_allclose(results.table("levels")["PC1"].abs(), centroids)
    assert results.table("contributions")["PC1"]["soil=loam"] == pytest.approx(14.43024766947757)
    assert results.methods.startswith("Factor analysis of mixed data (FAMD) of 10 samples and 4 variables")


def test_mca_eigenvalues_are_factominers_times_the_variable_count(write):
    results = analyse(write(PLOTS_CSV), use=CATEGORIES, ignore=["height", "mass"], transform="log10")
    inertias = np.array([0.819813488912, 0.543428089716, 0.456571910284, 0.180186511088])
    assert_allclose(results.variance["eigenvalue"], 2 * inertias)
    assert "(MCA)" in results.methods
    assert "log" not in results.methods


@pytest.mark.parametrize(
    ("scale", "scale_numbers"),
    [
        ("standard", lambda values: values.std()),
        ("none", lambda _: 1),
        ("pareto", lambda values: np.sqrt(values.std())),
        ("range", np.ptp),
        ("robust", lambda values: 1.4826 * (values - values.median()).abs().median()),
    ],
)
def test_scaling_and_transforms_apply_only_to_numbers(frame, small_blocks, scale, scale_numbers):
    results = analyse(frame, use=CATEGORIES, scale=scale, transform="log10", components=2)
    logarithms = frame.assign(**np.log10(frame[list(NUMBERS)]))
    assert_matches_reference(results, compute_reference_famd(logarithms, scale_numbers=scale_numbers))
    assert any("as they would in FAMD" in note for note in results.notes) == (scale not in ("standard", "robust"))


def test_transform_of_only_constant_numbers_leaves_mca(frame):
    results = analyse(frame.assign(**dict.fromkeys(NUMBERS, 2.5)), use=CATEGORIES, transform="log10", components=2)
    assert_matches_reference(results, compute_reference_famd(frame[list(CATEGORIES)]))


def test_question_about_an_order_ends_with_categories(write, rng):
    frame = pd.DataFrame(rng.choice(["red", "green", "blue", "grey"], (60, 8))).add_prefix("trait ")
    state = compute_file(write(frame.to_csv(index=False)))
    assert "share the answers" in str(state.error)
    state = compute_document(state.document.apply(*state.error.edits[-1].changes))
    assert len(state.analysis.preprocessed.levels) == 32
    assert "share the answers" not in join_diagnostic_texts(state.diagnostics)


def test_top_ranks_only_numbers(frame):
    results = analyse(frame, use=CATEGORIES, top=1, components=2)
    assert_matches_reference(results, compute_reference_famd(frame[["cover", *CATEGORIES]]))


def test_levels_and_proportions_come_from_the_fitted_rows(frame):
    frame.iloc[[0, 1], 3], frame.iloc[[20, 30], 4] = "peat", None
    results = analyse(frame, use=CATEGORIES, exclude_rows="1-9", missing="mean", components=2)
    assert_matches_reference(results, compute_reference_famd(frame, slice(9, None)))
    assert_allclose(results.project(frame), results.scores, atol=1e-9)
    assert "No sample in the fit has “soil=peat”" in " ".join(results.notes)
    assert "Two missing values were" in results.methods


def test_level_of_only_incomplete_rows_leaves_with_them(frame):
    frame.iloc[0, 0], frame.iloc[0, 3], frame.iloc[1, 4] = np.nan, "peat", None
    results = analyse(frame, use=CATEGORIES, missing="drop", components=2)
    assert_allclose(results.scores[2:], analyse(frame[2:], use=CATEGORIES, components=2).scores)
    assert results.scores[:2].isna().all(axis=None)


def test_estimated_levels_sum_to_one_and_beat_the_proportions(frame):
    truth, rows = pd.get_dummies(frame["soil"]).to_numpy(float), np.arange(0, 90, 6)
    frame.iloc[rows, 3] = None
    filled = analyse(frame, use=CATEGORIES).table("filled").filter(like="soil=").to_numpy()
    assert_allclose(filled.sum(axis=1), 1)
    assert np.mean((filled - truth)[rows] ** 2) < 0.9 * np.mean((truth.mean(axis=0) - truth[rows]) ** 2)


@pytest.mark.parametrize(
    ("spellings", "level_count"),
    [
        (["Tin", " tin", "TIN ", "Mud", "mud", "NA"], 2),
        (["yes", "Yes", "Y", "no", "No", "N"], 2),
        (["AA", "Aa", "aa"], 3),
        (["None", "1-2", "3+", "0"], 4),
    ],
)
def test_spellings_of_a_level_are_merged(frame, write, spellings, level_count):
    path = write(frame.assign(kind=np.resize(spellings, 90)).to_csv())
    assert len(analyse(path, use="kind", categorical="kind").table("levels")) == level_count


@pytest.mark.parametrize("last_level", ["3+", "3-5", "3 or more"])
def test_range_among_counts_is_a_level(frame, write, last_level):
    path = write(frame.assign(rooms=np.resize(["1", "2", last_level], 90)).to_csv())
    indicators = compute_file(path, use=("rooms",)).table.indicators
    assert [column.level.name for column in indicators] == ["1", "2", last_level]


def test_column_of_numbers_with_words_stays_numeric(frame, write):
    frame["mass"] = frame["mass"].astype(str).where(np.arange(90) % 3 > 0, "lost in transit")
    table = compute_file(write(frame.to_csv()), use=("mass",)).table
    assert ([column.name for column in table.variables], table.indicators) == (list(NUMBERS), ())


@pytest.mark.parametrize("options", [{"rotate": "varimax"}, {"rotate": "oblimin"}, {"method": "kernel"}])
def test_associations_and_centroids_follow_the_reported_scores(frame, options):
    results = analyse(frame, use=CATEGORIES, components=2, **options)
    scores = results.scores["PC2"]
    expected = [frame[name].corr(scores) ** 2 for name in NUMBERS]
    expected += [compute_eta_squared(frame[name], scores) for name in CATEGORIES]
    assert_allclose(results.table("variable-associations")["PC2"], expected)
    assert_allclose(results.table("levels")["PC2"][:3], scores.groupby(frame["soil"]).mean())


def test_retention_rules_count_free_dimensions(frame, rng):
    eigenvalues = analyse(frame, use=CATEGORIES).variance["eigenvalue"]
    assert analyse(frame, use=CATEGORIES, components="kaiser").components == (eigenvalues > 1).sum()
    assert analyse(frame, use=CATEGORIES, components="parallel").components == 1
    noise = pd.DataFrame(rng.choice(["red", "green", "blue"], (200, 5)), columns=list("vwxyz"))
    assert "No component passes" in " ".join(analyse(noise, use=list(noise), components="parallel").notes)


def test_bootstrap_intervals_contain_the_loadings(frame):
    intervals = analyse(frame, use=CATEGORIES).table("intervals")
    assert intervals["PC1"].between(intervals["PC1 low"], intervals["PC1 high"]).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "robust"}, "Robust PCA cannot take categorical"),
        ({"components": "cv"}, "Cross-validation cannot be used"),
        (
            {"use": (*CATEGORIES, "site")},
            "“site” has 90 different values in 90 samples, which looks like an identifier",
        ),
        ({"use": (*CATEGORIES, "sole")}, "no column “sole”"),
    ],
)
def test_refusal_offers_an_edit_that_works(frame, write, options, message):
    state = compute_file(write(frame.to_csv()), **{"use": CATEGORIES, **options})
    assert message in str(state.error)
    assert compute_document(state.document.apply(*state.error.edits[0].changes)).analysis.preprocessed.levels


def test_column_with_100000_levels_is_refused(rng):
    frame = pd.DataFrame({"x": rng.random(200_000), "code": np.char.add("c", (np.arange(200_000) // 2).astype(str))})
    with pytest.raises(InputError, match="100,000 different values"):
        analyse(frame, use="code")


def test_rare_level_is_named_and_its_samples_can_be_excluded(frame, write):
    assert "rare" not in join_diagnostic_texts(compute_file(write(frame.to_csv()), use=CATEGORIES).diagnostics)
    frame.iloc[[4, 8], 3] = "peat"
    state = compute_file(write(frame.to_csv()), use=CATEGORIES)
    (warning,) = (diagnostic for diagnostic in state.diagnostics if diagnostic.code == "rare-levels")
    assert "“soil=peat” (2 samples)" in warning.text
    assert len(compute_document(state.document.apply(*warning.edit.changes)).analysis.preprocessed.levels) == 5


def test_filter_precedes_the_levels(frame):
    results = analyse(frame, use=CATEGORIES, where="soil != loam", components=2)
    assert_matches_reference(results, compute_reference_famd(frame[frame["soil"] != "loam"]))
    assert "“light” is the same in every sample" in " ".join(analyse(frame, use=CATEGORIES, where="light = sun").notes)


def test_aggregation_keeps_the_categories_that_are_constant_in_each_group(frame):
    frame = frame.sort_values("soil").assign(plot=lambda rows: rows["soil"] + (np.arange(90) % 4).astype(str))
    results = analyse(frame, use=CATEGORIES, aggregate="plot", components=2)
    means = frame.groupby("plot", sort=False).agg({**dict.fromkeys(NUMBERS, "mean"), "soil": "first"})
    assert_matches_reference(results, compute_reference_famd(means))
    assert "“light” is not analysed" in " ".join(results.notes)


def test_joined_column_can_be_a_variable(frame, write):
    sheet = write(frame[["soil"]].to_csv(), "sheet.csv")
    path = write(frame.drop(columns="soil").to_csv())
    assert_matches_reference(
        analyse(path, use=CATEGORIES, annotations=sheet, components=2), compute_reference_famd(frame)
    )


@pytest.mark.parametrize("has_answers", [False, True])
def test_table_without_measurements_offers_mca(frame, write, has_answers):
    frame = frame[list(CATEGORIES)].assign(roof=np.resize(["tin", "thatch", "tile", "tin"], 90))
    if has_answers:
        frame = frame.assign(radio=np.resize(["yes", "no", "no"], 90), tap=np.resize([0, 1, 1, 0, 1], 90))
    state = compute_file(write(frame.to_csv(index=False)))
    edits = state.error.edits if state.error else [item.edit for item in state.diagnostics if item.is_prominent]
    assert [edit.label for edit in edits] == ["Analyse the categories (MCA)"]
    analysis = compute_document(state.document.apply(*edits[0].changes)).analysis
    assert analysis.preprocessed.numeric_count == 0
    assert_allclose(analysis.eigenvalues[:3], compute_reference_famd(frame.astype(str))[0][:3])


@pytest.mark.parametrize("ignore", [(), NUMBERS])
def test_every_plot_and_table_is_built_or_refused(frame, write, ignore):
    frame.iloc[3, 3] = None
    state = compute_file(write(frame.to_csv()), use=CATEGORIES, ignore=ignore)
    specs, scene = {}, state.build_scene()
    for name, plot in PLOTS.items():
        with suppress(InputError):
            specs[name] = plot.build(scene)
    for table in TABLES.values():
        with suppress(InputError):
            table.build(state.analysis)
    arrow_counts = [
        sum(len(mark.x) for mark in specs[name].marks if isinstance(mark, Arrows) and not mark.is_dashed)
        for name in ("biplot", "circle")
        if name in specs
    ]
    assert arrow_counts == ([0, 0] if ignore else [3, 3])
    levels = [mark for mark in specs["scores"].marks if isinstance(mark, Points)][-1]
    hits = [specs["scores"].hit_test(x, y, 1e-3, 1e-3) for x, y in zip(levels.x, levels.y, strict=True)]
    assert {(hit.tooltip_lines[0], hit.variable) for hit in hits} >= {("soil=clay", "soil"), ("light=sun", "light")}


def run_analysis(path, output_directory, *options):
    assert not main(["run", str(path), "--out", str(output_directory), "--components", "2", *options])
    return pd.read_csv(output_directory / "scores.csv")


@pytest.mark.parametrize("row_count", [1, 5])
@pytest.mark.parametrize("ignore", [(), NUMBERS])
def test_model_applies_to_new_rows(frame, write, tmp_path, row_count, ignore):
    frame = frame.assign(lot=np.resize([10, 20, 30, 20], 90), radio=np.resize(["yes", "no", "no"], 90))
    options = [f"--use={name}" for name in (*CATEGORIES, "lot", "radio")] + [f"--ignore={name}" for name in ignore]
    scores = run_analysis(write(frame.to_csv()), tmp_path / "fit", *options, "--categorical=lot", "--categorical=radio")
    new_rows = frame[:row_count].assign(lot=frame["lot"] * 1.0, soil=" " + frame["soil"].str.upper())
    new_rows["radio"] = new_rows["radio"].str[0].str.upper()

    def apply_model(rows):
        path, output_directory = write(rows.iloc[:, ::-1].to_csv(), "new.csv"), tmp_path / "new"
        assert not main(["apply", str(tmp_path / "fit/model.json"), str(path), "--out", str(output_directory)])
        notes = json.loads((output_directory / "summary.json").read_text("utf-8"))["notes"]
        return pd.read_csv(output_directory / "scores.csv"), " ".join(note["text"] for note in notes)

    new_scores, _ = apply_model(new_rows)
    assert_allclose(new_scores[["PC1", "PC2"]], scores[["PC1", "PC2"]][:row_count], atol=1e-9)
    assert list(new_scores["light"]) == list(scores["light"][:row_count]) == list(new_rows["light"])
    unknown_scores, notes = apply_model(new_rows.assign(soil="peat"))
    assert "“peat” is no level of the model" in notes
    assert_allclose(unknown_scores["PC1"], apply_model(new_rows.assign(soil=None))[0]["PC1"])


def test_project_stores_the_categories_and_an_earlier_one_has_none(frame, write, tmp_path):
    path = write(frame.assign(lot=np.resize([10, 20, 30], 90)).to_csv())
    scores = run_analysis(path, tmp_path / "fit", "--use=lot", "--categorical=lot", "--write=project")
    project_path = tmp_path / "fit/analysis.pcadesk"
    assert run_analysis(project_path, tmp_path / "again").equals(scores)
    with zipfile.ZipFile(io.BytesIO(project_path.read_bytes())) as old, zipfile.ZipFile(project_path, "w") as new:
        manifest = json.loads(old.read("project.json"))
        del manifest["tables"]["table"]["roles"]["allows_categories"]
        for name in old.namelist():
            new.writestr(name, json.dumps(manifest) if name == "project.json" else old.read(name))
    assert list(analyse(project_path).loadings.index) == list(NUMBERS)


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ([sys.executable, "reproduce.py"], ["--scale=pareto"]),
        (["Rscript", "reproduce.R"], ["--scale=range", "--match=factominer"]),
        (["Rscript", "reproduce.R"], [f"--ignore={name}" for name in NUMBERS]),
    ],
)
def test_script_reproduces_the_scores(frame, write, tmp_path, command, options):
    if not shutil.which(command[0]):
        pytest.skip("R is not installed")
    frame.iloc[[12, 40], 3] = None
    arguments = "--use=soil", "--use=light", "--exclude-rows=1-5", "--write=script", *options
    run_analysis(write(frame.to_csv()), tmp_path / "fit", *arguments)
    subprocess.run(command, cwd=tmp_path / "fit", check=True)


def test_answers_that_are_analysed_as_categories_are_not_said_to_be_coded(write, rng):
    names = ["radio", "bicycle", "fridge", "phone"]
    path = write(pd.DataFrame(rng.choice(["Yes", "No"], (40, 4)), columns=names).to_csv(index=False))
    assert "are coded" in join_diagnostic_texts(compute_file(path).diagnostics)
    for count, is_coded in ((4, False), (1, True)):
        text = join_diagnostic_texts(
            compute_file(path, use=tuple(names[:count]), categorical=tuple(names[:count])).diagnostics
        )
        assert ("are coded" in text) == ("“radio” is analysed by category instead" in text) == is_coded
