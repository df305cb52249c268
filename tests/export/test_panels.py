"""The specs of a figure of panels, and the figures of the report."""

import base64
import re
from copy import replace

import numpy as np
import pytest

from pcadesk.core.edits import assign
from pcadesk.core.messages import InputError
from pcadesk.core.settings import DecompositionSettings
from pcadesk.export import report_figures
from pcadesk.export.figures.layout import layout_figure
from pcadesk.export.report import render_report
from pcadesk.model.analysis_edits import duplicate_analysis, remove_analysis
from pcadesk.model.analysis_states import compute_analyses
from pcadesk.model.default_display import apply_default_display
from pcadesk.model.examples import EXAMPLES
from pcadesk.model.figure_settings import FigureSettings
from pcadesk.model.figures import prepare_figure
from pcadesk.model.panel_edits import create_panel, deduplicate_panel
from pcadesk.plots.registry import FIGURES
from pcadesk.plots.settings.composition import Composition, Panel, Zoom
from pcadesk.plots.settings.display import DisplaySettings, FigureTitles, StyleKey
from pcadesk.plots.settings.style import GroupColour, PlotStyle
from tests.tables import compute_file


@pytest.fixture(scope="module")
def state():
    return apply_default_display(compute_file(EXAMPLES[2].source.path, components="2"))


@pytest.fixture(scope="module")
def two_analyses(state):
    """The first analysis is standardised, and the second, which is active, is not."""
    return compute_analyses(
        duplicate_analysis(state.document).apply(assign(DecompositionSettings, scale="none")), state
    )


def with_changes(state, *changes):
    return replace(state, document=state.document.apply(*changes))


def build_specs(state, *panels):
    return prepare_figure(with_changes(state, assign(Composition, panels=panels)), "panels")[0]


def test_panels_draw_on_their_own_analyses(two_analyses):
    first = Panel("scores", 0, (0, 1))
    second = deduplicate_panel(first, with_changes(two_analyses, assign(Composition, panels=(first,))))
    specs = build_specs(two_analyses, first, second)
    # The variance ratios of Fisher's irises, as R's prcomp gives them with and without scaling.
    assert [(spec.heading, spec.x.title) for spec in specs] == [
        ("Analysis 1", "PC1 (73.0%)"),
        ("Analysis 2", "PC1 (92.5%)"),
    ]
    remaining = compute_analyses(remove_analysis(two_analyses.document), two_analyses)
    with pytest.raises(InputError, match=r"Panel B cannot be drawn\..*removed"):
        build_specs(remaining, first, second)


@pytest.mark.parametrize(
    ("panel", "pattern"),
    [
        (Panel("scores", components=(0, 6)), "PC7, but its analysis has 4 components"),
        (Panel("scores", colour=StyleKey("Site"), has_own_colour=True), "coloured by “Site”"),
        (Panel("behind-q", rows="999"), "no longer in the table"),
        (Panel("violin"), "no plot named “violin”"),
    ],
)
def test_a_panel_that_no_longer_applies_is_named(state, panel, pattern):
    with pytest.raises(InputError, match=f"Panel B cannot be drawn.*{pattern}"):
        build_specs(state, Panel("scree"), panel)


@pytest.mark.parametrize(("size", "column_count"), [("170", 2), ("170x80", 2), ("85x160", 1)])
def test_automatic_columns_suit_the_page(state, size, column_count):
    changes = assign(Composition, panels=(Panel("scores"), Panel("scree"))), assign(FigureSettings, size=size)
    grid = layout_figure(*prepare_figure(with_changes(state, *changes), "panels")).grid
    assert len({panel.left for panel in grid.panels}) == column_count


def test_a_panel_of_contributions_keeps_its_sample(state):
    scene = state.build_scene(np.arange(150) == 16)
    (spec,) = build_specs(state, create_panel("behind-q", scene, 0))
    assert spec.x.title == FIGURES["behind-q"].build(scene).x.title
    assert spec.x.title != FIGURES["behind-q"].build(state.build_scene()).x.title


def test_a_zoom_lapses_when_the_plot_has_another_range(two_analyses):
    zoom = Zoom.from_spec(FIGURES["scores"].build(two_analyses.build_scene(analysis_key=0)), (0.0, 1.0, 0.0, 1.0))
    zoomed, unzoomed = build_specs(two_analyses, Panel("scores", 0, zoom=zoom), Panel("scores", 1, zoom=zoom))
    assert (zoomed.x.low, zoomed.x.high) == (0, 1)
    assert unzoomed.x.low < -3
    (empty,) = build_specs(two_analyses, Panel("scores", 0, zoom=Zoom((0.0, 0.0, 0.0, 1.0), zoom.full_limits)))
    assert (empty.x.low, empty.x.high) == zoom.full_limits[:2]


def test_report_has_the_users_style_panels_rules_and_comparison(two_analyses, monkeypatch):
    monkeypatch.setattr(report_figures, "_IS_FULL_WIDTH", {"biplot": True, "rules": True})  # to save time
    state = with_changes(
        two_analyses,
        assign(PlotStyle, group_colours=(GroupColour("setosa", "#123456", "Species"),)),
        assign(DisplaySettings, titles={"biplot": FigureTitles("My arrows")}),
        assign(FigureSettings, font="DejaVu Serif"),
        assign(Composition, panels=(Panel("scree"), Panel("loadings"))),
    )
    html = render_report(state)
    panels, biplot, rules, comparison = (base64.b64decode(text).decode() for text in re.findall('base64,(.*?)"', html))
    assert all(text in biplot for text in ("#123456", "My arrows", "DejaVu Serif"))
    assert "Loading" in panels
    assert "Parallel analysis" in rules
    assert all(text in comparison for text in ("#123456", "Analysis 1", "Analysis 2"))
    assert "Procrustes" in html
    assert re.search(r"Parallel analysis</td><td>1, \w+ 92.5%", html)


def test_report_says_why_it_omits_the_panels(state, monkeypatch):
    monkeypatch.setattr(report_figures, "_IS_FULL_WIDTH", {})
    assert "Panel A cannot be drawn" in render_report(with_changes(state, assign(Composition, panels=(Panel("x"),))))
