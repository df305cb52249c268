import numpy as np
import pytest

import pcadesk
from pcadesk.model.results.insights import iter_rule_outcomes
from pcadesk.model.results.tables import TABLES
from pcadesk.plots.registry import PLOTS
from tests.tables import build_labelled_dataframe, generate_correlated_matrix


def test_text_reports_that_no_component_passes_the_rule(rng):
    noise = rng.standard_normal((50, 6))
    results = pcadesk.analyse(np.linalg.qr(noise - noise.mean(axis=0)).Q + 0.01 * noise, components="parallel")
    assert results.components == 1
    assert "No component passed parallel analysis" in results.methods
    assert "none-passes" in [diagnostic.code for diagnostic in results._state.diagnostics]
    *_, outcomes = iter_rule_outcomes(results._analysis)
    assert [outcome.text for outcome in outcomes if outcome.rule == "parallel"] == ["none passes"]


def test_text_counts_only_the_cells_of_fitted_rows(rng):
    dataframe = build_labelled_dataframe(generate_correlated_matrix(rng).round(2)).astype(object)
    dataframe.iloc[0, :4] = dataframe.iloc[9, 2] = np.nan
    dataframe.iloc[1, :3] = dataframe.iloc[10, :2] = "<20"
    text = pcadesk.analyse(dataframe, exclude=["s1", "s2"]).methods
    assert "One missing value was" in text
    assert "Two values were below" in text
    text = pcadesk.analyse(dataframe, exclude=["s1", "s2", "s10", "s11"]).methods
    assert "missing" not in text
    assert "below" not in text


def test_text_reports_only_the_flips_of_retained_components(rng):
    assert (
        " PC2 was then reversed" in pcadesk.analyse(generate_correlated_matrix(rng), components=2, flip=[2, 4]).methods
    )


def test_text_omits_steps_without_effect(rng):
    dataframe = build_labelled_dataframe(generate_correlated_matrix(rng, 20, 12)).set_axis(range(900, 912), axis=1)
    dataframe.iloc[0, 0] = np.nan
    text = pcadesk.analyse(dataframe, range="900:904", top=8, components=9, exclude="s1", missing="drop").methods
    assert "largest variance" not in text
    assert "projected" not in text
    assert "all that were computed, of the 9 requested" in text


def test_text_gives_variance_ratios_before_and_after_rotation(rng):
    results = pcadesk.analyse(generate_correlated_matrix(rng, column_count=8), components=2, rotate="varimax")
    unrotated_text, rotated_text = results.methods.split("varimax-rotated")
    assert f"{results.variance.share.iloc[0]:.1%}" in unrotated_text
    assert f"{results.variance.rotated_share.iloc[0]:.1%}" in rotated_text


@pytest.mark.parametrize(("rotation", "is_pattern"), [("none", False), ("varimax", False), ("oblimin", True)])
def test_only_oblique_loadings_are_called_pattern_loadings(rng, rotation, is_pattern):
    results = pcadesk.analyse(generate_correlated_matrix(rng, column_count=8), components=2, rotate=rotation)
    table, scene = TABLES["loadings"], results._state.build_scene()
    texts = [
        table.get_help(results._analysis),
        table.build(results._analysis).title,
        PLOTS["loadings"].build(scene).x.title,
        PLOTS["loadings-map"].build(scene).title,
        PLOTS["biplot"].build(scene).caption,
    ]
    assert ["pattern" in text.lower() for text in texts] == [is_pattern] * len(texts)
