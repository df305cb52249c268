"""The layout of figures, measured on matplotlib's artists.

"The plot" is the summed area of the axes' rectangles, without their ticks, labels and titles.
"""

import math
import re
from copy import replace
from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import Bbox

from pcadesk.core.edits import assign
from pcadesk.core.messages import InputError
from pcadesk.export.figures.build import build_figure
from pcadesk.export.figures.render import render_figure, use_figure_style
from pcadesk.model.figures import prepare_figure
from pcadesk.plots.drawing.colours import DIVERGING_PALETTE, GROUP_PALETTES
from pcadesk.plots.drawing.legend_position import position_legend
from pcadesk.plots.drawing.page import Page
from pcadesk.plots.drawing.spec import (
    Axis,
    Bars,
    ColourScale,
    Legend,
    LegendEntry,
    LegendPlacement,
    PlotSpec,
    Points,
    ReferenceLine,
)
from pcadesk.plots.registry import FIGURES
from pcadesk.plots.settings.composition import Composition, Panel
from pcadesk.plots.settings.display import LABEL_GROUPS_KEY, StyleKey
from tests.method_cases import METHOD_CASES, compute_state
from tests.tables import compute_file, format_csv, generate_correlated_matrix

SINGLE_COLUMN = Page(85, 76)
POSITIONS = ("auto", "inside", "beside", "below", "none")


class MeasuredFigure:
    """The boxes of a figure's artists, in points."""

    def __init__(self, specs, page):
        with use_figure_style(page):
            self.figure = figure = build_figure(specs, page)
            renderer = RendererAgg(1, 1, 72)
            self.texts = [*figure.texts, *(text for axes in figure.axes for text in axes.texts)]
            self.text_boxes = [text.get_window_extent(renderer) for text in self.texts]
            self.legend_boxes = [
                artist.get_transform().transform_bbox(Bbox.union([path.get_extents() for path in artist.get_paths()]))
                if isinstance(artist, PolyCollection)
                else artist.get_window_extent(renderer)
                for artist in figure.get_children()
                if artist.get_label() == "legend"
            ]
        self.page, self.warnings = page, " ".join(figure.warnings)
        self.frames = [artist.get_window_extent() for artist in figure.artists if isinstance(artist, Rectangle)]
        self.plot_boxes = [axes.bbox for axes in figure.axes]
        self.plot_fraction = sum(map(self.compute_fraction, self.plot_boxes))
        self.symbol_count = sum(isinstance(artist, Line2D) for artist in figure.artists)

    def compute_fraction(self, box):
        return math.prod(box.size / self.figure.bbox.size)

    def join_texts(self, label):
        return " ".join(text.get_text() for text in self.texts if text.get_label() == label)

    def check_legibility(self):
        """Assert that no text is small or overlapped, that nothing is clipped, and that the plots stay clear."""
        bounds = self.figure.bbox
        for box in [*self.text_boxes, *self.legend_boxes, *self.plot_boxes]:
            assert bounds.contains(*box.min), box
            assert bounds.contains(*box.max), box
        assert min(text.get_fontsize() for text in self.texts) >= self.page.font_size
        corners = np.array([box.padded(-0.1).extents for box in self.text_boxes])
        overlaps = (corners[:, None, :2] < corners[:, 2:]).all(axis=2)
        assert [(self.texts[i], self.texts[j]) for i, j in np.argwhere(np.triu(overlaps & overlaps.T, 1))] == []
        assert not any(first.overlaps(second) for first, second in combinations(self.plot_boxes, 2))
        for text, box in zip(self.figure.texts, self.text_boxes, strict=False):
            is_framed = text.get_label() == "legend" and box.count_overlaps(self.frames)
            assert is_framed or not box.count_overlaps(self.plot_boxes), text
        for frame in self.frames:
            assert any(box.contains(*frame.min) and box.contains(*frame.max) for box in self.plot_boxes)

    def compute_legend_fraction(self):
        """Return the fraction of the page in the inside frames, plus that of the other legends.

        Those are measured by their bounding box, or by the columns or rows of the page that they touch, if less.
        """
        fraction = sum(map(self.compute_fraction, self.frames))
        if not (boxes := [box for box in self.legend_boxes if not box.count_overlaps(self.frames)]):
            return fraction
        extents = np.array([box.extents for box in boxes]) / np.tile(self.figure.bbox.size, 2)
        samples = np.linspace(0, 1, 2000)[:, None, None]
        coverage = ((extents[:, :2] <= samples) & (samples <= extents[:, 2:])).any(axis=1).mean(axis=0)
        return fraction + min(self.compute_fraction(Bbox.union(boxes)), *coverage)


def generate_name(rng, length):
    """Return words of random lengths, with wide, narrow and descending letters."""
    return "".join(rng.choice(list("WMmaeoilgjy_É   "), length)).strip() or "x"


def build_scatter(group_count=3, name_length=8, position="auto", seed=0, **fields):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(2, 80)) * 10.0 ** rng.integers(-2, 3)
    names = [f"{generate_name(rng, name_length)} {index}" for index in range(group_count)]
    entries = [
        LegendEntry(f"{name} (12)", colour, label=name)
        for name, colour in zip(names, GROUP_PALETTES["okabe-ito"].list_colours(group_count), strict=True)
    ]
    spec = PlotSpec(
        "Scores",
        Axis.from_values("PC1 (45.1%)", x),
        Axis.from_values("PC2 (20.3%)", y),
        [Points(x, y)],
        legends=[Legend("Group", entries)] if entries else [],
        legend_placement=LegendPlacement(position),
    )
    return replace(spec, **fields)


def generate_case(seed):
    """Return random panels, and a page that gives each at least 45 mm by 45 mm."""
    rng = np.random.default_rng(seed)
    width, height = rng.uniform(60, 190, 2)
    panel_count = rng.integers(1, min(int(width // 45 * (height // 45)), 9) + 1) if seed % 2 else 1
    position, has_equal_legends, specs = POSITIONS[seed % 5], rng.random() < 0.6, []
    group_count, name_length = rng.choice([0, 2, 5, 11, 25, 60]), rng.choice([1, 8, 20, 60])
    for index in range(panel_count):
        spec = build_scatter(group_count, name_length, position, seed + index * (not has_equal_legends))
        changes = [
            {"caption": generate_name(rng, rng.choice([20, 150, 700]))},
            {"heading": generate_name(rng, rng.choice([10, 90]))},
            {"y": replace(spec.y, title=generate_name(rng, 70))},
            {"has_equal_aspect": True},
            {"colour_scale": ColourScale(generate_name(rng, name_length), DIVERGING_PALETTE, -3.0, 4920.0)},
            {"result_line": "PERMANOVA: F = 12.3, R² = 0.45, p = 0.001"},
        ]
        specs.append(replace(spec, **{k: v for change in changes if rng.random() < 0.3 for k, v in change.items()}))
    return specs, Page(width, height)


@pytest.mark.parametrize("seed", range(15))
def test_random_figure_is_legible_and_mostly_plot(seed):
    specs, page = generate_case(seed)
    measured = MeasuredFigure(specs, page)
    measured.check_legibility()
    assert measured.compute_legend_fraction() <= 1 / 3
    if measured.plot_fraction < 0.5:  # only if the axes' own text is too large, or to identify every group
        bare_specs = [replace(spec, legend_placement=LegendPlacement("none")) for spec in specs]
        bare_fraction = MeasuredFigure(bare_specs, replace(page, caption=False)).plot_fraction
        is_complete = measured.legend_boxes and "omits" not in measured.warnings
        assert measured.plot_fraction >= min(0.5, (0.5 if is_complete else 0.7) * bare_fraction)
    legends = {tuple(legend.entries) for spec in specs for legend in spec.legends}
    omitted_count = sum(map(int, re.findall(r"omits (\d+) group", measured.warnings)))
    assert measured.symbol_count + omitted_count == sum(map(len, legends)) * (
        specs[0].legend_placement.position != "none"
    )
    assert len({tuple(box.size.round(6)) for box in measured.plot_boxes}) == 1
    for first, second in combinations(measured.plot_boxes, 2):  # any two share an edge's coordinate or are apart
        for offset, side in zip(np.abs(first.min - second.min), first.size, strict=True):
            assert offset < 1e-6 or offset > side
    for spec, axes in zip(specs, measured.figure.axes, strict=True):
        (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
        assert left <= spec.x.low + 1e-9 < spec.x.high - 1e-9 <= right
        assert bottom <= spec.y.low + 1e-9 < spec.y.high - 1e-9 <= top
        if spec.has_equal_aspect:
            assert (right - left) / axes.bbox.width == pytest.approx((top - bottom) / axes.bbox.height)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    directory, options = tmp_path_factory.mktemp("layout"), {"colour": StyleKey("kind"), "clusters": "3"}
    return compute_state(METHOD_CASES["classical"], directory, np.random.default_rng(1), **options).build_scene()


@pytest.mark.parametrize("plot", FIGURES.values(), ids=FIGURES)
def test_registered_plot_is_legible_and_half_of_single_column(plot, scene):
    measured = MeasuredFigure([plot.build(scene)], SINGLE_COLUMN)
    measured.check_legibility()
    assert measured.compute_legend_fraction() <= 1 / 3
    assert measured.plot_fraction >= 0.5
    lines = [line for axes in measured.figure.axes for line in axes.lines]
    assert all(line.get_linewidth() >= 0.5 for line in lines)


@pytest.mark.parametrize("position", POSITIONS[:4])
@pytest.mark.parametrize("name_length", [6, 40])
def test_eleven_groups_leave_half_of_single_column(position, name_length):
    measured = MeasuredFigure([build_scatter(11, name_length, position, caption="data ellipses")], SINGLE_COLUMN)
    assert measured.plot_fraction >= 0.5
    assert measured.symbol_count == 11
    assert ("shortened" in measured.warnings) == ("…" in measured.join_texts("legend")) == (name_length == 40)


def test_omitted_groups_are_counted_in_legend_and_diagnostic():
    specs, diagnostics = [build_scatter(60, 20)], []
    measured = MeasuredFigure(specs, SINGLE_COLUMN)
    render_figure(specs, SINGLE_COLUMN, "svg", diagnostics=diagnostics)
    assert f"{60 - measured.symbol_count} more" in measured.join_texts("legend")
    assert f"omits {60 - measured.symbol_count} groups" in diagnostics[0].text
    assert measured.plot_fraction >= 0.5


def test_long_caption_is_left_out_and_quoted_in_warning():
    spec = build_scatter(caption="word " * 150 + "end", result_line="p = 0.001")
    measured = MeasuredFigure([spec], SINGLE_COLUMN)
    assert measured.join_texts("caption") == "p = 0.001"
    assert "word end." in measured.warnings
    assert MeasuredFigure([spec], Page(183, 120)).join_texts("caption").endswith("word end.")


@pytest.mark.parametrize("has_equal_aspect", [False, True])
def test_inside_legend_widens_limits_to_uncover_points(has_equal_aspect):
    points = np.random.default_rng(0).random((2000, 2))
    axis = Axis("", 0, 1)
    spec = build_scatter(3, 3, "inside", x=axis, y=axis, marks=[Points(*points.T)], has_equal_aspect=has_equal_aspect)
    measured = MeasuredFigure([spec], SINGLE_COLUMN)
    assert measured.frames[0].count_contains(measured.figure.axes[0].transData.transform(points)) == 0


def test_inside_legend_is_centred_on_anchor():
    measured = MeasuredFigure([build_scatter(legend_placement=LegendPlacement("inside", (0.3, 0.7)))], Page())
    centre = measured.figure.axes[0].transAxes.inverted().transform(measured.frames[0].corners().mean(axis=0))
    assert centre == pytest.approx((0.3, 0.7))
    assert "covers some of the data" in measured.warnings


def test_legend_position_avoids_single_outlier_and_limit_line():
    x, y = np.random.default_rng(0).normal(size=(2, 100_000))
    x[1], y[1] = 18, 18
    marks = [Points(x, y), ReferenceLine("x", -18, "warm")]
    assert position_legend(marks, (-20, 20, -20, 20), (200, 200), (40, 30)).box == (157, 167, 197, 197)
    x[2], y[2] = 18, -18  # every corner is occupied, and the line is the lesser loss
    assert position_legend(marks, (-20, 20, -20, 20), (200, 200), (40, 30)).box == (3, 3, 43, 33)


def test_panels_share_legend_limits_and_caption():
    first = build_scatter(caption="first")
    wider, zoomed = (replace(first.x, high=first.x.high * factor) for factor in (1.3, -0.5))
    specs = [first, replace(first, x=wider), replace(first, x=zoomed, caption="third")]
    measured = MeasuredFigure(specs, Page(170, 70, column_count=3))
    assert measured.symbol_count == 3
    assert [axes.get_xlim()[1] for axes in measured.figure.axes] == [wider.high, wider.high, zoomed.high]
    assert measured.join_texts("caption") == "(A, B) First. (C) Third."
    letters = [(text.get_text(), text.get_fontweight()) for text in measured.texts if text.get_label() == "heading"]
    assert letters == [("A", "bold"), ("B", "bold"), ("C", "bold")]


def test_legend_of_some_panels_lists_their_letters():
    specs = [build_scatter(), build_scatter(seed=1), build_scatter()]
    assert "Group (A, C)" in MeasuredFigure(specs, Page(190, 120)).join_texts("legend")
    specs[1] = replace(specs[0], legends=[*specs[0].legends, Legend("Limits", [LegendEntry("95%", "warm", "line")])])
    measured = MeasuredFigure(specs, Page(190, 120))
    assert measured.symbol_count == 4
    assert "Limits (B)" in measured.join_texts("legend")


@pytest.mark.parametrize("is_horizontal", [False, True])
@pytest.mark.parametrize(("count", "name_length"), [(3, 25), (12, 60), (50, 10), (3000, 4)])
def test_category_labels_wrap_rotate_or_thin_out(count, name_length, is_horizontal):
    rng = np.random.default_rng(count)
    axes = [Axis.from_categories([generate_name(rng, name_length) for _ in range(count)], "Name"), Axis("Value", 0, 1)]
    bars = Bars(np.arange(count), rng.random(count), is_horizontal=is_horizontal)
    measured = MeasuredFigure([PlotSpec("", *axes[:: -1 if is_horizontal else 1], [bars])], SINGLE_COLUMN)
    measured.check_legibility()
    assert measured.plot_fraction >= 0.5
    assert ("one name in" in measured.warnings) == (count == 50)


def test_page_without_room_for_axes_is_refused():
    with pytest.raises(InputError, match="60 × 60 mm is too small for 9 plots with 8 pt text"):
        build_figure([build_scatter()] * 9, Page(60, 60))


def test_automatic_height_names_every_row(write, rng):
    specs, page = prepare_figure(
        compute_file(write(format_csv(generate_correlated_matrix(rng, 50, 40)))), "loadings-map"
    )
    assert set(specs[0].y.categories) <= set(MeasuredFigure(specs, page).join_texts("axis").split())
    assert "one name in 2" in MeasuredFigure(specs, Page()).warnings


ITEM_NAMES = [f"I worry that question {index} of this survey is worded at too great a length" for index in range(12)]


def prepare_items_figure(write, rng, *plots):
    """Return the figure of `plots` for a table with long names of variables and samples, in two groups."""
    lines = [",".join(["sample", *ITEM_NAMES])]
    for index, row in enumerate(generate_correlated_matrix(rng, 12, 12)):
        lines.append(",".join([f"{('Untreated', 'Irradiated')[index % 2]}_fibroblasts_{index}", *map(str, row)]))
    panels = assign(Composition, panels=tuple(map(Panel, plots)))
    state = compute_file(write("\n".join(lines)), panels, colour=LABEL_GROUPS_KEY, components="3")
    return prepare_figure(state, "panels" if len(plots) > 1 else plots[0])


@pytest.mark.parametrize("plots", [["loadings-map"], ["loadings"], ["scores", "loadings-map"], ["scores", "heat-map"]])
def test_automatic_size_prints_whole_names(write, rng, plots):
    measured = MeasuredFigure(*prepare_items_figure(write, rng, *plots))
    measured.check_legibility()
    text = measured.join_texts("axis")
    assert all(name in text for name in ITEM_NAMES) and "…" not in text
    assert measured.warnings == ""
    if len(plots) > 1:  # the scores are aligned with the rows at the top, are not stretched, and keep equal scales
        (scores, rows), axes = measured.plot_boxes, measured.figure.axes[0]
        assert scores.y1 == pytest.approx(rows.y1) and scores.height < 1.51 * scores.width < rows.height
        assert np.ptp(axes.get_xlim()) / scores.width == pytest.approx(np.ptp(axes.get_ylim()) / scores.height)


def test_scores_and_heat_map_share_the_legend_of_their_groups(write, rng):
    specs, page = prepare_items_figure(write, rng, "scores", "heat-map")
    measured = MeasuredFigure(specs, page)
    texts = [text.get_text() for text in measured.texts if text.get_label() == "legend"]
    assert texts[-3:] == ["Group", "Irradiated_fibroblasts (6)", "Untreated_fibroblasts (6)"]
    assert measured.symbol_count == 2
    legend = specs[1].legends[0]
    recoloured = replace(legend, entries=[replace(entry, colour="warm") for entry in legend.entries])
    assert MeasuredFigure([specs[0], replace(specs[1], legends=[recoloured])], page).symbol_count == 4
