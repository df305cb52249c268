"""The evidence for each kind of data, and --preset."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pcadesk
from pcadesk.cli import main
from pcadesk.core.analysis import analyse_table
from pcadesk.core.data.table import FeatureKind
from pcadesk.core.diagnostics.presets import PRESETS, match_preset, request_preset
from pcadesk.core.evidence import Verdict
from pcadesk.model import pipeline
from pcadesk.model.command import list_arguments
from pcadesk.model.document import Document
from pcadesk.model.presets import fill_preset, remove_preset
from tests.core.data_kinds import (
    KINDS,
    LOOK_ALIKES,
    build_table,
    generate_abundances,
    generate_community,
    generate_proteins,
)
from tests.tables import compute_reference_pca, format_csv, generate_correlated_matrix, get_edited_options

SEEDS = range(6)


@pytest.mark.parametrize("generate_table", KINDS)
def test_kind_of_data_gets_its_preset(generate_table):
    name, is_certain = KINDS[generate_table]
    for seed in SEEDS:
        match = match_preset(generate_table(np.random.default_rng(seed)))
        assert match.name == name
        assert is_certain in (None, match.verdict is Verdict.ACT)


@pytest.mark.parametrize("generate_table", LOOK_ALIKES)
def test_look_alike_gets_no_preset(generate_table):
    assert [match_preset(generate_table(np.random.default_rng(seed))) for seed in SEEDS] == [None] * len(SEEDS)


@pytest.mark.parametrize("generate_table", [generate for generate, (_, is_certain) in KINDS.items() if is_certain])
def test_automatic_preset_accepts_every_value(generate_table, rng):
    table = generate_table(rng)
    document = fill_preset(Document().apply(request_preset("auto")), table)
    assert document.settings.preprocessing.transforms
    assert analyse_table(table, document.settings).computed_count > 1


@pytest.mark.parametrize(("smallest_value", "expected_step"), [(1e-3, "log2"), (0, "log2:.+"), (-50, "asinh:.+")])
def test_logarithm_is_adapted_to_a_value_outside_the_sample(rng, smallest_value, expected_step):
    values = generate_abundances(rng, 3000, 10, row_count=200)
    values[101, 7] = smallest_value
    document = fill_preset(Document().apply(request_preset("auto")), build_table(values, None, FeatureKind.PROTEIN))
    assert re.fullmatch(expected_step, document.settings.preprocessing.transforms[-1])


def test_proteomics_preset_separates_the_groups(rng):
    table = generate_proteins(rng)
    analysis = analyse_table(table, fill_preset(Document().apply(request_preset("auto")), table).settings)
    groups = np.arange(table.row_count) % 2
    assert np.abs(np.corrcoef(groups, analysis.compute_scores([0])[:, 0])[0, 1]) > 0.9


def apply_preset(name, table, document=None):
    return fill_preset((document or Document()).apply(request_preset(name)), table)


VARIATIONS = {
    "zeros": lambda values: np.where(values < np.percentile(values, 60), 0, values),
    "missing values": lambda values: np.where(values < np.percentile(values, 15), np.nan, values),
    "negative values": lambda values: values - np.percentile(values, 5),
    "logarithms": np.log2,
    "log-ratios": lambda values: np.log2(values / values.mean(axis=0)),
    "three samples": lambda values: values[:3],
    "four variables": lambda values: values[:, :4],
}


@pytest.mark.parametrize("variation", VARIATIONS)
def test_named_preset_gives_an_analysis(rng, variation):
    table = build_table(VARIATIONS[variation](generate_abundances(rng, 60, 8, row_count=12)))
    for name in PRESETS:
        assert analyse_table(table, apply_preset(name, table).settings).computed_count > 1, name


@pytest.mark.parametrize(
    ("name", "variation", "expected_steps"),
    [
        ("proteomics", "missing values", "median log2"),
        ("proteomics", "logarithms", "mediancentre"),
        ("metabolomics", "missing values", "pqn log2"),
        ("metabolomics", "logarithms", "logpqn"),
        ("microbiome", "log-ratios", ""),
        ("compositions", "zeros", "clr:.+"),
    ],
)
def test_steps_suit_the_values(rng, name, variation, expected_steps):
    table = build_table(VARIATIONS[variation](generate_abundances(rng, 60, 8, row_count=12)))
    assert re.fullmatch(expected_steps, " ".join(apply_preset(name, table).settings.preprocessing.transforms))


@pytest.fixture
def peaks(rng):
    """Has three blanks, a contaminant, a feature of one sample, and a feature of one triplicate."""
    values = generate_abundances(rng, 60, 10, 1, row_count=43)
    values[:3, 1:] /= 1000
    values[:, 1:3] = 0
    values[5, 1], values[6:9, 2] = 1e4, 1e4
    labels = pd.Index([f"Blank_{row}" if row < 3 else f"Leaf_{row}" for row in range(43)], name="Sample")
    return pd.DataFrame(values, labels).add_prefix("HMDB0000")


def test_metabolomics_preset_filters_by_blanks_and_presence(peaks):
    analysis = pcadesk.analyse(peaks, preset="auto")._state.analysis
    assert analysis.fit.z.shape[0] == 40
    assert analysis.preprocessed.variable_names == list(peaks.columns[2:])


def test_preset_leaves_nothing_behind(peaks):
    table = pcadesk.analyse(peaks)._state.table
    expected = apply_preset("spectra", table).settings
    for name in PRESETS:
        document = apply_preset(name, table)
        assert remove_preset(document).settings == Document().settings
        assert apply_preset("spectra", table, document).settings == expected


def test_preset_keeps_the_users_other_choices(peaks):
    state = pcadesk.analyse(peaks, missing="drop", rotate="varimax", components=3)._state
    settings = apply_preset("counts", state.table, state.document).settings
    assert (settings.preprocessing.missing, settings.components) == ("drop", state.document.settings.components)


def test_species_preset_is_hellinger_with_blanks_as_zero(rng):
    counts = generate_community(rng)
    results = pcadesk.analyse(pd.DataFrame(np.where(counts > 0, counts, np.nan)).add_prefix("sp"), preset="auto")
    expected = np.linalg.eigvalsh(np.cov(np.sqrt(counts / counts.sum(axis=1, keepdims=True)).T))[::-1]
    assert_allclose(results.variance["eigenvalue"][:3], expected[:3])


def test_offer_of_the_species_preset_leaves_out_the_environment(rng):
    frame = pd.DataFrame(generate_community(rng)).add_prefix("T").assign(Temperature=rng.normal(0, 5, 30))
    state = pcadesk.analyse(frame)._state
    offer = next(diagnostic for diagnostic in state.diagnostics if diagnostic.code == "recipe")
    options = get_edited_options(offer.edit)
    assert (options["transform"], options["ignore"]) == (("hellinger",), ("Temperature",))


@pytest.fixture
def counts(rng):
    return rng.poisson(generate_abundances(rng, 700, 4, row_count=8)).astype(float)


def run_command(path, *arguments):
    assert main(["run", str(path), "--out", str(path.parent / "out"), *arguments]) == 0
    return json.loads((path.parent / "out" / "summary.json").read_text("utf-8"))


@pytest.mark.parametrize("name", ["auto", "counts"])
def test_preset_equals_its_flags_and_is_recorded(write, counts, capsys, name):
    path = write(format_csv(counts))
    summary = run_command(path, "--preset", name)
    assert "“Counts”" in capsys.readouterr().err
    expected = run_command(path, "--transform", "logcpm", "--top", "500", "--scale", "none")
    assert summary["eigenvalues"] == expected["eigenvalues"]
    assert summary["settings"] == expected["settings"] | {"preset": "counts"}


def test_without_the_option_the_preset_is_only_offered(counts):
    state = pcadesk.analyse(counts)._state
    assert state.document.settings == Document().settings
    (offer,) = (diagnostic for diagnostic in state.diagnostics if diagnostic.is_prominent)
    assert get_edited_options(offer.edit)["preset"] == "counts"


def test_explicit_options_win_over_the_preset(counts):
    results = pcadesk.analyse(counts + 1, preset="auto", transform="log10", top=None, scale="standard")
    assert_allclose(results.variance["eigenvalue"][:3], compute_reference_pca(np.log10(counts + 1))[0][:3])
    assert any("log₁₀" in note and "“Counts”" in note for note in results.notes)


def test_automatic_preset_fits_once(counts, monkeypatch):
    fitted_transforms = []

    def record_fit(table, settings, previous):
        fitted_transforms.append(settings.preprocessing.transforms)
        return analyse_table(table, settings, previous)

    monkeypatch.setattr(pipeline, "analyse_table", record_fit)
    pcadesk.analyse(counts, preset="auto")
    assert fitted_transforms == [("logcpm",)]


def test_automatic_preset_leaves_other_data_unchanged_with_a_note(rng):
    values = generate_correlated_matrix(rng)
    results = pcadesk.analyse(values, preset="auto")
    pd.testing.assert_frame_equal(results.scores, pcadesk.analyse(values).scores)
    assert results.notes == ["No preset is certain to suit this table, so none is applied."]


def test_empty_library_turns_the_automatic_preset_into_an_offer_that_works(counts):
    counts[2] = 0
    state = pcadesk.analyse(counts, preset="auto")._state
    assert state.document.settings == Document().settings
    offer = next(diagnostic for diagnostic in state.diagnostics if diagnostic.is_prominent)
    analysis = pipeline.compute_document(state.document.apply(*offer.edit.changes), state).require_analysis()
    assert analysis.fit.z.shape == (7, 500)


def test_project_stores_the_preset_and_is_never_given_one(write, counts, tmp_path):
    path = write(format_csv(counts))
    for arguments, expected_name in ((["--preset", "auto"], "counts"), ([], None)):
        expected = run_command(path, "--write", "project", *arguments)
        project_path = next((tmp_path / "out").glob("*.pcadesk")).replace(tmp_path / "saved.pcadesk")
        summary = run_command(project_path, "--preset", "auto")
        assert summary["settings"]["preset"] == expected_name
        assert summary["eigenvalues"] == expected["eigenvalues"]
    settings = run_command(project_path, "--preset", "microbiome", "--scale", "pareto")["settings"]
    assert (settings["transform"], settings["scale"]) == (list(PRESETS["microbiome"].transforms), "pareto")


def test_copied_command_spells_out_the_preset(counts):
    arguments = list_arguments(pcadesk.analyse(counts, preset="auto")._state.resolve_document())
    assert arguments == ["--scale", "none", "--transform", "logcpm", "--top", "500"]
