"""The contract of every registered plot, for every method."""

from copy import replace

import numpy as np
import pytest

from pcadesk.core.messages import InputError
from pcadesk.core.settings import LimitSettings
from pcadesk.core.statistics.group_tests.settings import GroupTestSettings
from pcadesk.plots.drawing.spec import Hit, Lines, Points
from pcadesk.plots.registry import FIGURES, PLOTS, list_plot_names, resolve_figure_name
from pcadesk.plots.settings.display import DisplaySettings, StyleKey
from tests.method_cases import METHOD_CASES, compute_state
from tests.tables import build_labelled_dataframe, compute_file, generate_correlated_matrix

each_plot = pytest.mark.parametrize("plot", PLOTS.values(), ids=PLOTS)


@pytest.fixture(scope="module", params=METHOD_CASES)
def scene(request, tmp_path_factory):
    """Its display settings ask for bootstrap intervals and distances, which a plot must omit if they do not apply."""
    options = {
        "intervals": True,
        "point_labels": "outliers",
        "colour": StyleKey("kind"),
        "size": StyleKey("Q", "distance"),
    }
    directory = tmp_path_factory.mktemp("plots")
    return compute_state(METHOD_CASES[request.param], directory, np.random.default_rng(1), **options).build_scene()


@pytest.fixture(scope="module")
def classical_scene(tmp_path_factory):
    return compute_state(
        METHOD_CASES["classical"], tmp_path_factory.mktemp("plots"), np.random.default_rng(1)
    ).build_scene()


@each_plot
def test_plot_builds_or_refuses_missing_capability(plot, scene):
    if not scene.analysis.supports(*plot.requires):
        with pytest.raises(InputError, match="has no meaning for"):
            plot.build(scene)
        return
    spec = plot.build(scene)
    assert spec.marks
    assert spec.x.low < spec.x.high
    assert spec.y.low < spec.y.high
    # A hit test whose pixel is as large as the plot finds a mark.
    width, height = spec.x.high - spec.x.low, spec.y.high - spec.y.low
    assert isinstance(spec.hit_test(spec.x.low + width / 2, spec.y.low + height / 2, width, height), Hit)


def describe_selection_marks(spec):
    return [
        spec.x.title,
        [mark.selected is None for mark in spec.marks if isinstance(mark, Points)],
        [mark.opacity for mark in spec.marks if isinstance(mark, Lines)],
    ]


@each_plot
def test_plot_declares_whether_it_shows_selection(plot, classical_scene):
    selected_scene = replace(classical_scene, selection=np.arange(40) == 3)
    plain, selected = (describe_selection_marks(plot.build(scene)) for scene in (classical_scene, selected_scene))
    assert (plain != selected) == plot.shows_selection


@each_plot
def test_plot_options_are_display_fields(plot):
    sections = DisplaySettings, LimitSettings, GroupTestSettings
    assert set(plot.options) <= {name for section in sections for name in section.__struct_fields__}


@each_plot
def test_plot_resolves_to_figure_with_same_title(plot, classical_scene):
    figure = FIGURES[resolve_figure_name(plot.name, classical_scene)]
    assert figure.build(classical_scene).title == plot.build(classical_scene).title


def test_overview_of_spectra_resolves_to_loadings(write, rng):
    path = write(
        build_labelled_dataframe(generate_correlated_matrix(rng, 20, 30)).set_axis(range(900, 930), axis=1).to_csv()
    )
    assert resolve_figure_name("variables", compute_file(path).build_scene()) == "loadings"


def test_group_lists_plots_in_registry_order():
    assert list_plot_names("scores") == ["scores", "biplot", "matrix", "3d", "sequence"]
