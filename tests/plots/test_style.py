"""The colours, symbols and order of groups in every plot, and the options that set them."""

import shlex

import numpy as np
import pytest

from pcadesk.api import analyse
from pcadesk.cli.arguments import build_parser, list_changes
from pcadesk.core.data.group_order import sort_by_meaning
from pcadesk.core.edits import assign
from pcadesk.core.messages import InputError
from pcadesk.core.operations.filter_rows import FilterRows
from pcadesk.core.operations.rename import Rename, RenameItems
from pcadesk.io.source import Source
from pcadesk.model.command import format_run_command
from pcadesk.model.document import Document
from pcadesk.model.previews.batch_comparison import compare_batch_removal
from pcadesk.model.style_options import build_command_document
from pcadesk.persistence.opening import open_analysis
from pcadesk.persistence.schemas.composition import SavedComposition, SavedPanel
from pcadesk.persistence.schemas.style import SavedStyle
from pcadesk.plots.drawing.colours import GROUP_PALETTE
from pcadesk.plots.drawing.raster import build_colour_table
from pcadesk.plots.drawing.spec import Bars, ColourScale, Heatmap, Lines, Points
from pcadesk.plots.registry import PLOTS
from pcadesk.plots.settings.composition import Composition, Panel
from pcadesk.plots.settings.display import StyleKey
from pcadesk.plots.settings.style import GroupColour, PlotStyle
from tests.tables import compute_file, format_csv, generate_correlated_matrix

RED = "#aa0011"
DOSES = ["high", "low", "medium"] * 12


@pytest.fixture
def path(write, rng):
    return write(format_csv(generate_correlated_matrix(rng, 36, 4), dose=DOSES, site=["a", "a", "b", "b"] * 9))


def compute_styled_state(path, *changes, **style):
    return compute_file(path, assign(PlotStyle, **style), *changes, colour=StyleKey("dose"))


def build_plot(state, name="scores"):
    return PLOTS[name].build(state.build_scene())


def list_entries(state, name="scores"):
    return [(entry.text, entry.colour) for entry in build_plot(state, name).legends[0].entries]


def get_points(spec):
    return next(mark for mark in spec.marks if isinstance(mark, Points))


def list_mark_colours(spec):
    palettes = [mark.palette for mark in spec.marks if isinstance(mark, Points | Heatmap)]
    return {mark.colour for mark in spec.marks if isinstance(mark, Lines | Bars)}.union(*palettes)


def run_arguments(*arguments):
    parsed = build_parser().parse_args(list(map(str, arguments)))
    return open_analysis(Document(Source(parsed.files[0])), list_changes(parsed))[0]


@pytest.mark.parametrize(
    "text",
    [
        "Strongly disagree|Disagree|Neutral|Agree|Strongly agree|Don't know",
        "Never|Rarely|Sometimes|Often|Always",
        "Control|Low dose|Mid dose|High dose",
        "none|mild|moderate|severe",
        "Mon|Tue|Thu|Sun",
        "January|February|April|December|Other",
        "Nov 2019|Feb 2020|Apr 2020",
        "Spring|Summer|Autumn|Winter",
        "pre-treatment|post-treatment",
        "Screening|Baseline|Day 2|Week 1|Follow-up",
        "Vehicle|100 nM|0,5 µM|10 µM|1 mM",
        "0|500 ug/kg|2 mg/kg|1,000 mg/kg",
        "30 min|2 h|1 d|2 weeks",
        "<18|18-25|26-64|65+",
        "Under 20|20 to 40|Over 40",
        "Stage I|Stage IV|Stage V|Stage IX",
    ],
)
def test_ordered_names_sort_by_meaning(text):
    expected = tuple(text.split("|"))
    assert sort_by_meaning(tuple(sorted(expected))) == sort_by_meaning(expected[::-1]) == expected


@pytest.mark.parametrize(
    "text", ["Adelie|Gentoo", "F|M", "April|May|Susan", "High Peak|Lowestoft", "site-1|site-2", "1F|1M|2F", "A|I|V"]
)
def test_other_names_have_no_order(text):
    assert sort_by_meaning(tuple(text.split("|"))) is None


@pytest.mark.parametrize("name", ["scores", "biplot", "matrix", "3d", "sequence", "outliers", "profiles", "heat-map"])
def test_every_plot_follows_the_style(path, name):
    style = {"group_colours": (GroupColour("high", RED, "dose"),), "legend_titles": {"dose": "Exposure"}}
    spec = build_plot(compute_styled_state(path, has_counts=False, legend_position="below", **style), name)
    entries = [(entry.text, entry.colour) for entry in spec.legends[0].entries]
    assert entries == [("low", GROUP_PALETTE[0]), ("medium", GROUP_PALETTE[1]), ("high", RED)]
    assert (spec.legends[0].title, spec.legend_placement.position) == ("Exposure", "below")
    assert RED in list_mark_colours(spec)


def test_the_dendrogram_and_the_batch_preview_follow_the_style(path):
    colours = GroupColour("2", RED, "Cluster"), GroupColour("b", RED, "site")
    style = assign(PlotStyle, group_colours=colours, group_labels={"Cluster": {"2": "Wet"}}, has_counts=False)
    state = compute_file(path, style, clusters="2", remove_batch="site")
    assert list_entries(state, "dendrogram") == [("1", GROUP_PALETTE[0]), ("Wet", RED)]
    assert all(
        RED in list_mark_colours(spec) for spec in [build_plot(state, "dendrogram"), *compare_batch_removal(state)]
    )


def test_a_rename_a_filter_and_an_order_change_no_colour(path):
    state = compute_styled_state(
        path,
        assign(RenameItems, renames=(Rename("high", "A lot", "dose"), Rename("medium", "Z", "dose"))),
        assign(FilterRows, conditions=("dose != low",)),
        group_colours=(GroupColour("high", RED, "dose"),),
        group_orders={"dose": ("high", "low", "medium")},
    )
    assert list_entries(state) == [("A lot (12)", RED), ("Z (12)", GROUP_PALETTE[1])]
    points = get_points(build_plot(state))
    assert [points.palette[index] for index in points.colour_indices[:2]] == [RED, GROUP_PALETTE[1]]


def test_alphabetical_order_is_the_look_of_earlier_projects(path):
    entries = list_entries(compute_styled_state(path, has_natural_order=False, has_counts=False))
    assert entries == list(zip(["high", "low", "medium"], GROUP_PALETTE, strict=False))


def test_greys_have_distinct_symbols_unless_one_is_chosen(path):
    spec = build_plot(compute_styled_state(path, palette="greys", group_shapes={"dose": {"high": "star"}}))
    assert get_points(spec).shapes[:3].tolist() == [6, 0, 1]
    assert [entry.shape for entry in spec.legends[0].entries] == [0, 1, 6]


def test_plain_points_and_a_single_colour_plot_are_recoloured(path):
    style = assign(PlotStyle, point_colour=RED, point_scale=2, plot_colours={"scree": "#123456"})
    state = compute_file(path, style, colour=None)
    points = get_points(build_plot(state))
    assert (points.palette, points.sizes) == ([RED], 20)
    assert {"#123456", "accent"} & list_mark_colours(build_plot(state, "scree")) == {"#123456"}


def test_translucent_rasterised_points_add_up():
    x = np.array([2.5, 12.5, 12.5, 13.5])
    points = Points(x, np.full(4, 2.5), ["#000000"], opacity=0.2)
    alphas = build_colour_table(points.palette, 0.2)[points.rasterizer.render_codes((0, 20, 0, 5), 20, 5, 3), 3]
    expected_counts = np.sum(np.abs(np.arange(20) + 0.5 - x[:, None]) <= 1, axis=0)
    assert alphas[2].tolist() == np.round(255 * (1 - 0.8**expected_counts)).tolist()


def test_the_copied_command_repeats_the_colours_that_the_table_can_take(path):
    colours = GroupColour("high", RED, "dose"), GroupColour("gone", RED, "dose"), GroupColour("x", RED, "absent")
    renames = assign(RenameItems, renames=(Rename("high", "low", "dose"), Rename("low", "high", "dose")))
    state = compute_styled_state(path, renames, group_colours=colours)
    arguments = shlex.split(format_run_command(build_command_document(state)).replace("\\", "/"))[1:]
    assert list_entries(run_arguments(*arguments)) == list_entries(state)
    assert ("low (12)", RED) in list_entries(state)


def test_keywords_set_the_colours(path):
    state = analyse(path, colour_by="DOSE", group_colour={"High": "#A01"})._state
    assert list_entries(state)[2] == ("high (12)", RED)


@pytest.mark.parametrize(
    ("arguments", "pattern"),
    [
        (["--colour-by", "dos"], "no column “dos”.*“dose”, “site”"),
        (["--colour-by", "site", "--group-colour", "c=#112233"], "no group “c”.*“a” and “b”"),
        (["--colour-by", "T2", "--group-colour", "a=#112233"], "“T²” has no groups"),
        (["--group-colour", "a=#12"], "cannot be “a=#12”"),
    ],
)
def test_an_unknown_name_is_refused_with_those_that_exist(path, arguments, pattern):
    with pytest.raises(InputError, match=pattern):
        run_arguments("run", path, "--out", "results", *arguments)


@pytest.mark.parametrize(
    ("settings", "schema"), [(PlotStyle, SavedStyle), (Composition, SavedComposition), (Panel, SavedPanel)]
)
def test_saved_schema_has_every_field(settings, schema):
    """They are converted by attribute name, so a field that either lacks would silently get its default."""
    assert settings.__struct_fields__ == schema.__struct_fields__


def test_excluded_outlier_does_not_extend_the_scales_of_colour_and_size(write, rng):
    values = generate_correlated_matrix(rng, 30, 4)
    values[:, 0] = [5000, *range(1, 30)]
    state = compute_file(write(format_csv(values)), exclude_rows="1", colour=StyleKey("x1"), size=StyleKey("x1"))
    spec = build_plot(state)
    assert (spec.colour_scale.low, spec.colour_scale.high) == (1, 29)
    assert [entry.text for entry in spec.legends[0].entries] == ["1", "29"]


@pytest.mark.parametrize(
    ("transform", "expected_levels"),
    [("log10", [0, 21, 42, 63]), ("log2@x1", [0, 21, 42, 63]), ("log10@x2", [0, 1, 6, 63]), ("sqrt", [0, 1, 6, 63])],
)
def test_colour_scale_is_logarithmic_if_its_variable_is_log_transformed(write, rng, transform, expected_levels):
    values = np.column_stack([[1, 10, 100, 1000], rng.uniform(1, 2, (4, 2))])
    spec = build_plot(compute_file(write(format_csv(values)), transform=(transform,), colour=StyleKey("x1")))
    (points,) = (mark for mark in spec.marks if isinstance(mark, Points))
    assert np.abs(points.colour_indices - expected_levels).max() <= 1
    assert ("logarithmic" in spec.caption) == (expected_levels[1] == 21)


def test_logarithmic_colour_scale_accepts_zeros_and_missing_values(write, rng):
    values = np.column_stack([[0, 1, 1, 30, 1000, np.nan], rng.uniform(1, 2, (6, 2))])
    spec = build_plot(compute_file(write(format_csv(values)), transform=("log1p",), colour=StyleKey("x1")))
    fractions = spec.colour_scale.compute_fractions(values[:, 0])
    np.testing.assert_allclose(fractions, [0, 0.12, 0.12, 0.54, 1, np.nan], atol=0.01)


@pytest.mark.parametrize(
    ("low", "high", "log_threshold", "expected"),
    [
        (0.5, 167, 0, "1 3 10 30 100"),
        (0.002, 0.07, 0, "0.002 0.005 0.01 0.02 0.05"),
        (1e-3, 1e7, 0, "0.001 0.1 10 1000 100,000 1e+07"),
        (6.4, 8.3, 0, "6.5 7.0 7.5 8.0"),
        (-200, 3000, 5, "−100 −10 0 10 100 1000"),
    ],
)
def test_logarithmic_colour_bar_has_ticks_in_original_units(low, high, log_threshold, expected):
    scale = ColourScale("", [], low, high, log_threshold)
    labels = scale.build_tick_labels(6)
    assert " ".join(labels.values()) == expected
    values = np.array(expected.replace(",", "").replace("−", "-").split(), float)
    np.testing.assert_allclose(list(labels), scale.compute_fractions(values))
