"""Plots along a spectral axis: its title, direction and segments, and the spectra of contributions."""

from copy import replace

import numpy as np
import pytest
from msgspec import structs
from numpy.testing import assert_allclose

from pcadesk.core.diagnostics.distances import compute_distances
from pcadesk.plots.curves import CurveLayout
from pcadesk.plots.drawing.colours import GROUP_PALETTE
from pcadesk.plots.drawing.geometry import list_uncovered_intervals
from pcadesk.plots.drawing.spec import Lines, RangeSelector
from pcadesk.plots.registry import PLOTS
from tests.tables import build_labelled_dataframe, compute_file, generate_correlated_matrix

POSITIONS = np.arange(1400, 1000, -10)
SPECTRAL_PLOTS = ("profiles", "prepared-profiles", "loadings", "behind-t2", "behind-q", "residuals")


def build_scene(write, rng, template="{}", corner="sample", positions=POSITIONS, **options):
    frame = build_labelled_dataframe(generate_correlated_matrix(rng, 12, len(positions))).rename_axis(corner)
    path = write(frame.set_axis(map(template.format, positions), axis=1).to_csv())
    return compute_file(path, components="2", **options).build_scene()


def get_last_line(name, scene):
    return [mark for mark in PLOTS[name].build(scene).marks if isinstance(mark, Lines)][-1]


@pytest.mark.parametrize(
    ("template", "corner", "options", "title", "is_reversed"),
    [
        ("{} cm-1", "sample", {}, "Wavenumber (cm⁻¹)", True),
        ("{} cm-1", "sample", {"reverse": False}, "Wavenumber (cm⁻¹)", False),
        ("{}", "Sample/Wavenumber (nm)", {}, "Wavelength (nm)", False),
        ("{}", "Raman shift (cm-1)", {}, "Raman shift (cm⁻¹)", False),
        ("{}", "Standard (ppm)", {}, "Variable", False),
        ("{}", "sample", {"names": {"Variable": "Position in 1/cm"}}, "Position in 1/cm", True),
    ],
)
def test_every_spectral_plot_has_the_title_and_its_direction(write, rng, template, corner, options, title, is_reversed):
    scene = build_scene(write, rng, template, corner, **options)
    axes = [PLOTS[name].build(scene).x for name in SPECTRAL_PLOTS]
    assert {(axis.title, axis.is_inverted) for axis in axes} == {(title, is_reversed)}


@pytest.mark.parametrize(
    "options", [{"range": ("1010:1200", "1220:1400")}, {"positions": np.append(POSITIONS, POSITIONS - 900)}]
)
def test_no_line_crosses_a_gap(write, rng, options):
    scene = build_scene(write, rng, **options)
    for name in SPECTRAL_PLOTS[1:]:
        assert np.nanmax(np.diff(get_last_line(name, scene).x)) == 10


def test_band_encloses_nothing_in_a_gap_and_a_single_point_is_a_dash(write, rng):
    scene = build_scene(write, rng, range=("1010:1100", "1200:1200", "1300:1400"))
    layout = CurveLayout.from_variables(scene.analysis.preprocessed.variables, scene.curve_positions)
    band = layout.build_band(np.outer([1, 2], np.ones(len(layout.x))), "soft")
    assert abs(np.trapezoid(band.y, band.x)) == pytest.approx(90 + 10 + 100)


def test_transformed_spectra_are_drawn_before_centring(write, rng):
    scene = build_scene(write, rng, transform=("snv",), scale="none")
    curves = get_last_line("prepared-profiles", scene).y.reshape(12, -1)[:, :-1]
    assert_allclose(curves.std(axis=1, ddof=1), 1)
    scene = replace(scene, display=structs.replace(scene.display, centred=True))
    assert_allclose(get_last_line("prepared-profiles", scene).y.reshape(12, -1)[:, :-1], curves - curves.mean(axis=0))


def test_spectra_of_a_sample_sum_to_its_distances(write, rng):
    scene = replace(build_scene(write, rng), selection=np.arange(12) == 3)
    t2, q, residuals = (get_last_line(name, scene).y for name in SPECTRAL_PLOTS[3:])
    distances = compute_distances(scene.analysis)
    assert_allclose([t2.sum(), q.sum()], [distances.t2[3], distances.q[3]])
    assert_allclose(residuals**2, q)


def test_dragging_one_range_keeps_the_other(write, rng):
    spec = PLOTS["profiles"].build(build_scene(write, rng, range=("1300:1380", "1010:1100")))
    selectors = [mark for mark in spec.marks if isinstance(mark, RangeSelector)]
    assert selectors[0].on_drag(1015, 1152).changes[0].values == {"ranges": ("1020:1150", "1300:1380")}
    intervals = [(mark.low, mark.high) for mark in selectors]
    assert list_uncovered_intervals(intervals, (1400, 1010)) == [(1100, 1300), (1380, 1400)]


def test_loading_curves_have_no_colour_of_a_group(write, rng):
    colours = {entry.colour for entry in PLOTS["loadings"].build(build_scene(write, rng)).legends[0].entries}
    assert len(colours) == 2 and colours.isdisjoint(GROUP_PALETTE)


@pytest.mark.parametrize(
    ("template", "positions", "names", "expected"),
    [
        ("{}", range(900, 1300, 4), {}, "Spectral position"),
        ("{}", range(900, 1300, 4), {"Variable": "Raman shift"}, "Raman shift"),
        ("{}", range(900, 1300, 4), {"Variable": "Raman shift", "Spectral position": "Energy (eV)"}, "Energy (eV)"),
        ("V{}", range(1, 301), {}, "Data point"),
    ],
)
def test_spectrum_without_a_unit_has_a_title_without_a_quantity(write, rng, template, positions, names, expected):
    x = np.linspace(0, 12, len(positions))
    spectra = 2 + rng.uniform(0.3, 0.6, (12, 3)) @ [np.sin(x), np.cos(2 * x), np.cos(x)]
    frame = build_labelled_dataframe(spectra).set_axis(map(template.format, positions), axis=1)
    scene = compute_file(write(frame.to_csv()), components="2", names=names).build_scene()
    assert {PLOTS[name].build(scene).x.title for name in ("loadings", "behind-t2")} == {expected}
