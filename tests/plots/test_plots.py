import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path
from scipy.spatial import ConvexHull

from pcadesk.core.edits import assign
from pcadesk.model.default_display import apply_default_display
from pcadesk.model.loadings_format import LoadingsFormat
from pcadesk.plots.drawing import geometry
from pcadesk.plots.drawing.label_layout import position_labels
from pcadesk.plots.drawing.label_text import fit_arrow_labels
from pcadesk.plots.drawing.raster import PointRasterizer
from pcadesk.plots.drawing.spec import Arrows, Axis, Labels, Lines, PlotSpec, Points, Texts
from pcadesk.plots.previews.lesson import Lesson, select_variable_pair
from pcadesk.plots.registry import PLOTS
from pcadesk.plots.settings.display import StyleKey
from tests.tables import (
    build_labelled_dataframe,
    compute_file,
    compute_reference_pca,
    format_csv,
    generate_correlated_matrix,
)


def list_marks(spec, mark_type):
    return [mark for mark in spec.marks if isinstance(mark, mark_type)]


def parse_tick(label):
    return float(label.replace("−", "-"))


@given(st.integers(3, 40), st.integers(0, 999))
def test_point_in_polygon_matches_matplotlib(vertex_count, seed):
    rng = np.random.default_rng(seed)
    angles, points = np.sort(rng.uniform(0, 2 * np.pi, vertex_count)), rng.normal(size=(500, 2))
    polygon = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(0.3, 2, (vertex_count, 1))
    assert (
        geometry.mask_points_in_polygon(polygon, *points.T).tolist() == Path(polygon).contains_points(points).tolist()
    )


@given(st.integers(3, 12), st.integers(0, 999))
def test_convex_hull_matches_scipy(point_count, seed):
    points = np.random.default_rng(seed).normal(size=(point_count, 2))
    assert set(map(tuple, geometry.compute_convex_hull(*points.T).T)) == set(
        map(tuple, points[ConvexHull(points).vertices])
    )


def test_raster_shows_isolated_point_and_mixes_groups_in_proportion(rng):
    x, y = rng.uniform(-1, 1, (2, 400_000))
    x[7], y[7], x[8] = 9.05, 5.05, np.nan
    colour_indices = (np.arange(400_000) >= 300_000).astype(int)
    codes = PointRasterizer(x, y, colour_indices, 2, None, None).render_codes((-10, 10, 10, -10), 200, 200, 3)
    assert np.mean(codes[91:109, 91:109] == 2) == pytest.approx(0.25, abs=0.08)
    codes[85:115, 85:115] = 0
    assert np.argwhere(codes).tolist() == [[row, column] for row in (48, 49, 50) for column in (189, 190, 191)]


def test_default_colour_separates_groups_and_ellipses_cover_95_percent(write, rng):
    values, group_codes = generate_correlated_matrix(rng, 600), np.arange(600) // 200
    values[:, :2] += 15 * group_codes[:, None]
    path = write(format_csv(values, batch=list("uv") * 300, kind=[f"k{code}" for code in group_codes]))
    spec = PLOTS["scores"].build(apply_default_display(compute_file(path)).build_scene())
    assert [entry.text for entry in spec.legends[0].entries] == ["k0 (200)", "k1 (200)", "k2 (200)"]
    points = list_marks(spec, Points)[0]
    is_inside = [
        geometry.mask_points_in_polygon(np.column_stack([outline.x, outline.y]), points.x, points.y)[
            group_codes == code
        ]
        for code, outline in enumerate(list_marks(spec, Lines))
    ]
    assert np.mean(is_inside) == pytest.approx(0.95, abs=0.02)
    assert "95% data ellipses" in spec.caption


def test_biplot_caption_states_arrow_scale(write, rng):
    values = generate_correlated_matrix(rng)
    spec = PLOTS["biplot"].build(compute_file(write(format_csv(values))).build_scene())
    eigenvalues, vectors, _ = compute_reference_pca(values)
    expected_x = float(spec.caption.split("× ")[1]) * vectors[:, 0] * np.sqrt(eigenvalues[0])
    assert np.sort(list_marks(spec, Arrows)[0].x) == pytest.approx(np.sort(expected_x))


def test_lesson_variance_is_maximal_at_first_component(write, rng):
    scene = compute_file(write(format_csv(values := generate_correlated_matrix(rng)))).build_scene()
    lesson = Lesson.from_scene(scene, variable_indices := select_variable_pair(scene))
    pc1_percentage = lesson.compute_variance_percentage(lesson.pc1_angle)
    assert pc1_percentage == pytest.approx(50 * compute_reference_pca(values[:, variable_indices])[0][0])
    assert lesson.compute_variance_percentage(np.arange(180.0)).max() <= pc1_percentage + 1e-9


def test_distant_excluded_rows_do_not_extend_axes(write, rng):
    values = generate_correlated_matrix(rng, 60)
    values[0, 0] += 1000
    state = apply_default_display(
        compute_file(write(format_csv(values, kind=["u", "v"] * 30)), exclude_rows="1-2", colour=StyleKey("kind"))
    )
    spec = PLOTS["scores"].build(state.build_scene())
    assert max(spec.x.high, -spec.x.low, spec.y.high, -spec.y.low) < 10
    assert "2 excluded samples are faint or beyond the axes" in spec.caption
    assert [entry.text for entry in spec.legends[0].entries] == ["u (29/30)", "v (29/30)"]


def test_arrow_labels_keep_vertical_order_of_tips():
    x, y = np.array([-120.0, -170, -175]), np.array([-150.0, -100, -40])
    marks = [Arrows(x, y), Labels.from_texts(x, y, "abc", is_outward=True)]
    labels = position_labels(marks, lambda x, y: (x + 350, y + 215), (740, 400), lambda _: 235, 36)
    assert [label.text for label in sorted(labels, key=lambda label: label.box[1])] == list("abc")


def test_matrix_ticks_map_points_to_scores(write, rng):
    scene = compute_file(write(format_csv(values := generate_correlated_matrix(rng)))).build_scene()
    spec, expected_scores = PLOTS["matrix"].build(scene), compute_reference_pca(values)[2]
    points = list_marks(spec, Points)[0]
    for axis, coordinates, panel_index, component in ((spec.x, points.x, 0, 0), (spec.y, points.y, 2, 1)):
        ticks = [(position, parse_tick(label)) for position, label in axis.ticks if round(position) == panel_index]
        coefficients = np.polyfit(*np.transpose(ticks), 1)
        assert np.polyval(coefficients, coordinates[:60]) == pytest.approx(expected_scores[:, component])


@pytest.mark.parametrize("view_angles", [(0.0, 0.0), (180.0, 0.0)])
def test_3d_ticks_map_points_to_scores(write, rng, view_angles):
    scene = compute_file(
        write(format_csv(values := generate_correlated_matrix(rng, rank=5))), turn=view_angles
    ).build_scene()
    spec = PLOTS["3d"].build(scene)
    # PC2 points at the viewer, so it has no ticks.
    pc1_ticks, pc3_ticks = (mark for mark in list_marks(spec, Texts) if mark.colour == "soft")
    for ticks, axis_name, component in ((pc1_ticks, "x", 0), (pc3_ticks, "y", 2)):
        coefficients = np.polyfit(getattr(ticks, axis_name), list(map(parse_tick, ticks.texts)), 1)
        coordinates = getattr(list_marks(spec, Points)[0], axis_name)
        assert np.polyval(coefficients, coordinates) == pytest.approx(compute_reference_pca(values)[2][:, component])


@pytest.mark.parametrize(
    ("name_template", "expected_title"),
    [("{} nm", "Wavelength (nm)"), ("{}cm-1", "Wavenumber (cm⁻¹)"), ("{}", "Year"), ("{}.5", "Variable")],
)
def test_variable_axis_title_is_inferred_from_column_names(write, rng, name_template, expected_title):
    dataframe = build_labelled_dataframe(generate_correlated_matrix(rng, 12, 30)).set_axis(
        map(name_template.format, range(1990, 2020)), axis=1
    )
    assert PLOTS["loadings"].build(compute_file(write(dataframe.to_csv())).build_scene()).x.title == expected_title
    transposed_path = write(dataframe.T.rename_axis("Raman shift").to_csv())
    assert PLOTS["profiles"].build(compute_file(transposed_path, transpose=True).build_scene()).x.title == "Raman shift"


def test_long_arrow_labels_wrap_before_their_units():
    x = np.array([-1.0, 1, 1])
    labels = Labels.from_texts(x, x, ["Delta 13 C (o/oo)", "Culmen Length (mm)", "Mass (g)"], is_outward=True)
    spec = fit_arrow_labels(PlotSpec("", Axis("", -1, 1), Axis("", -1, 1), [labels]), 50, len)
    wrapped_labels: Labels = spec.marks[0]
    assert wrapped_labels.get_texts(np.arange(3)) == ["Delta 13 C\n(o/oo)", "Culmen\nLength (mm)", "Mass (g)"]


def test_file_path_labels_lose_common_directory_and_suffix(write, rng):
    dataframe = build_labelled_dataframe(generate_correlated_matrix(rng, 3)).set_axis(
        [f"runs/a/SRR{number}_sorted.bam" for number in (17, 27, 37)]
    )
    scene = compute_file(write(dataframe.to_csv()), names={"runs/a/SRR37_sorted.bam": "control"}).build_scene()
    assert scene.format_point_labels(np.arange(3)) == ["SRR17", "SRR27", "control"]


def test_hidden_group_does_not_extend_axes_and_is_in_caption(write, rng):
    values = generate_correlated_matrix(rng, 60)
    values[:3] += 300
    path = write(format_csv(values, kind=["far"] * 3 + ["near"] * 57))
    spec = PLOTS["scores"].build(
        compute_file(path, colour=StyleKey("kind"), hidden=("far",), equal=False).build_scene()
    )
    assert spec.x.high < 1
    assert "3 samples are hidden" in spec.caption


@pytest.mark.parametrize("plot_name", ["scores", "biplot", "outliers"])
def test_caption_counts_only_rows_without_coordinates_as_not_shown(write, rng, plot_name):
    values = generate_correlated_matrix(rng, 60)
    values[:6, 0] += [8, 12, 16, 20, 25, 1000]
    values[6] = np.nan
    state = compute_file(write(format_csv(values, kind=["u", "v"] * 30)), exclude_rows="1-7", components="2")
    spec = PLOTS[plot_name].build(state.build_scene())
    assert np.isnan(list_marks(spec, Points)[0].x).sum() == 1
    assert "6 excluded samples are faint or beyond the axes; 1 excluded sample is not shown" in spec.caption


@pytest.mark.parametrize(("variable_count", "shown_count"), [(25, 25), (40, 40), (60, 24)])
def test_loadings_map_shows_every_variable_or_states_count(write, rng, variable_count, shown_count):
    spec = PLOTS["loadings-map"].build(
        compute_file(write(format_csv(generate_correlated_matrix(rng, 80, variable_count)))).build_scene()
    )
    assert len(spec.y.categories) == shown_count
    assert spec.y.title == ("" if shown_count == variable_count else "24 of 60 variables")


def test_loadings_map_has_the_order_of_the_loadings_table(write, rng):
    factors = rng.standard_normal((200, 2))
    path = write(format_csv(factors[:, [0, 1] * 3] + rng.normal(0, [0.9, 0.1, 0.1, 2, 0.5, 0.9], (200, 6))))
    for is_unsorted, expected in ((False, "x3 x5 x1 x2 x6 x4"), (True, "x1 x2 x3 x4 x5 x6")):
        state = compute_file(path, assign(LoadingsFormat, is_unsorted=is_unsorted), components="2", rotate="varimax")
        spec = PLOTS["loadings-map"].build(state.build_scene())
        assert spec.y.categories == expected.split()
        rows = list(map(state.analysis.preprocessed.variable_names.index, spec.y.categories))
        assert spec.marks[0].values == pytest.approx(state.analysis.compute_loadings([0, 1])[rows])


def test_profiles_caption_lists_each_range(write, rng):
    path = write(
        build_labelled_dataframe(generate_correlated_matrix(rng, 20, 30)).set_axis(range(900, 930), axis=1).to_csv()
    )
    spec = PLOTS["profiles"].build(compute_file(path, range=("920:999", "900:910")).build_scene())
    assert spec.caption == "the fit uses 900 to 910 and 920 to 929"


@pytest.mark.parametrize("azimuth", [20, 70, 130])
def test_3d_titles_have_priority_over_tick_labels(write, rng, azimuth):
    state = compute_file(write(format_csv(generate_correlated_matrix(rng, rank=5))), turn=(azimuth, 20))
    spec = PLOTS["3d"].build(state.build_scene())
    scale = 150 / max(spec.x.high - spec.x.low, spec.y.high - spec.y.low)

    def to_pixels(x, y):
        return 75 + scale * x, 75 - scale * y

    labels = position_labels(spec.marks, to_pixels, (150, 150), lambda text: 4.4 * len(text), 9)
    assert sorted(label.text[:3] for label in labels if label.text.startswith("PC")) == ["PC1", "PC2", "PC3"]
