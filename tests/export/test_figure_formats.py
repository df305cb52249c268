"""The files of a figure, read by other programs, and the options that select them."""

import io
import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from copy import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.t2CharStringPen import T2CharStringPen
from PIL import Image

import pcadesk
from pcadesk.cli import main
from pcadesk.export.figures import batch, fonts
from pcadesk.export.figures.render import render_figure
from pcadesk.model.examples import EXAMPLES
from pcadesk.plots.drawing.page import FIGURE_FORMATS, Page
from pcadesk.plots.drawing.spec import Axis, Labels, Lines, PlotSpec, Points

PAGE = Page(85, 60, 150, description="3 × 4")
IRIS = next(example.source.path for example in EXAMPLES if example.title == "Iris")
PRIVATE_CHARACTER = "\U0010fff0"  # no real font has it


def build_spec(title="x", point_count=3):
    """Return black points under two faint fills, red and blue, which overlap in the middle."""
    x, y = np.resize([-0.7, 0, 0.7], point_count), np.full(point_count, 0.5)
    fills = [
        Lines(np.array([-1, 1, 1, -1, -1]) * 0.6 + offset, np.array([-1, -1, 1, 1, -1]) * 0.9, colour, fill_opacity=0.3)
        for offset, colour in ((-0.3, "#ff0000"), (0.3, "#0000ff"))
    ]
    marks = [Points(x, y, ["#000000"], sizes=25.0), *fills, Labels.from_texts(x[:1], -y[:1], [title])]
    return PlotSpec("", Axis(title, -1, 1), Axis("y", -1, 1), marks)


def rasterize(content, page=PAGE):
    """Return the pixels that Ghostscript paints for a PDF or an EPS, cropped to the page."""
    if not shutil.which("gs"):
        pytest.skip("Ghostscript is not installed")
    command = ["gs", "-q", "-dEPSCrop", "-sDEVICE=png16m", f"-r{page.dpi}", "-sstdout=%stderr", "-o", "-", "-"]
    process = subprocess.run(command, input=content, capture_output=True, check=True)
    assert not process.stderr
    return read_pixels(process.stdout, page)


def read_pixels(content, page=PAGE):
    width, height = (int(side / 25.4 * page.dpi) - 1 for side in (page.width, page.height))
    return np.asarray(Image.open(io.BytesIO(content)), int)[-height:, :width]


def run_command(directory, *arguments, path=IRIS):
    return main(["run", str(path), "--out", str(directory), *arguments])


@pytest.fixture
def square_font(tmp_path, monkeypatch):
    """Install a font with CFF outlines after matplotlib has built its cache. PRIVATE_CHARACTER is a black square."""
    pen = T2CharStringPen(1000, None)
    pen.moveTo((0, 0))
    for point in ((900, 0), (900, 900), (0, 900)):
        pen.lineTo(point)
    pen.closePath()
    builder = FontBuilder(1000, isTTF=False)
    builder.setupGlyphOrder([".notdef", "square"])
    builder.setupCharacterMap({ord(PRIVATE_CHARACTER): "square"})
    builder.setupCFF("Square", {}, dict.fromkeys([".notdef", "square"], pen.getCharString()), {})
    builder.setupHorizontalMetrics(dict.fromkeys([".notdef", "square"], (1000, 0)))
    builder.setupHorizontalHeader(ascent=900, descent=-100)
    builder.setupNameTable({"familyName": "Square", "styleName": "Regular", "psName": "Square"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path := tmp_path / "square.otf")
    monkeypatch.setattr(fonts, "findSystemFonts", lambda: [str(path)])
    fonts._register_new_fonts.cache_clear()
    yield
    with suppress(PermissionError):  # on Windows, while matplotlib has the file open
        path.unlink()
    fonts._register_new_fonts.cache_clear()
    fonts._index_families.cache_clear()


def test_tiff_and_png_have_the_same_rgb_pixels_and_the_exact_size():
    page = replace(PAGE, dpi=600)
    tiff, png = (Image.open(io.BytesIO(content)) for content in render_figure([build_spec()], page, "tiff", "png"))
    assert (tiff.mode, tiff.size, tiff.info["dpi"]) == ("RGB", (2008, 1417), (600, 600))
    assert (tiff.info["compression"], tiff.tag_v2[270]) == ("tiff_lzw", "3 x 4")
    assert png.info["dpi"] == pytest.approx((600, 600), abs=0.01)
    assert tiff.tobytes() == png.tobytes()
    assert tiff.getpixel((2007, 0)) == (255, 255, 255)


@pytest.mark.parametrize("point_count", [3, 13_000], ids=["symbols", "raster"])
def test_eps_looks_like_pdf(point_count):
    eps, pdf, png = render_figure([build_spec(point_count=point_count)], PAGE, "eps", "pdf", "png")
    assert (b"/ImageType" in eps) == (point_count > 3)
    actual, expected = rasterize(eps), rasterize(pdf)
    assert (np.abs(actual - expected).max(axis=2) > 60).mean() < 0.015
    assert (np.abs(read_pixels(png) - expected).max(axis=2) > 60).mean() < 0.03
    for colour in ((255, 178, 178), (178, 178, 255), (178, 125, 201)):  # red, blue, and blue over red
        assert (np.abs(actual - colour).max(axis=2) <= 2).mean() > 0.08
    height, width, _ = actual.shape
    assert actual[height // 8 : height // 2, width // 2 : width * 5 // 8].max(axis=2).min() < 60  # the middle point


def test_bytes_depend_on_neither_the_process_nor_the_other_formats(monkeypatch):
    figures = dict.fromkeys("ab", ([build_spec("α")], PAGE))
    expected = [render_figure(*figures["a"], name)[0] for name in FIGURE_FORMATS]
    results = {}
    monkeypatch.setenv("PYTHONHASHSEED", "7")
    batch._render_in_parallel(figures, list(FIGURE_FORMATS), 1, results)
    assert [results[name].contents for name in figures] == [expected, expected]


def test_control_characters_break_no_format_and_dollars_stay_text():
    text = "$a_1$\x00\x1b\ud800\ufffe\t<&>"
    notes = []
    contents = render_figure([build_spec(text)], replace(PAGE, description=text), *FIGURE_FORMATS, diagnostics=notes)
    elements = list(ElementTree.fromstring(contents[1]).iter("{http://www.w3.org/2000/svg}text"))
    assert [element.text for element in elements].count("$a_1$���� <&>") == 2
    assert "font-family: 'Arial', 'Liberation Sans', 'Helvetica', " in elements[0].get("style")
    assert all(contents) and not notes


def test_fallback_font_is_found_and_embedded_as_truetype(square_font):
    notes, page = [], replace(PAGE, font_size=20)
    png, *vectors = render_figure([build_spec(PRIVATE_CHARACTER)], page, "png", "pdf", "eps", diagnostics=notes)
    assert not notes and b"+Square" in vectors[0]
    for pixels in (read_pixels(png), *map(rasterize, vectors)):
        is_black = pixels[-70:].max(axis=2) < 30
        assert np.lib.stride_tricks.sliding_window_view(is_black, (30, 30)).all(axis=(2, 3)).any()


def test_missing_font_and_character_are_reported():
    notes = []
    (pdf,) = render_figure([build_spec("a\u200d\U0010fff1")], replace(PAGE, font="Nonesuch"), "pdf", diagnostics=notes)
    assert [note.code for note in notes] == ["missing-font", "missing-characters"]
    assert "“Nonesuch”" in notes[0].text and "(U+10FFF1), so" in notes[1].text and "200D" not in notes[1].text
    assert b"+Arial" in pdf or b"+LiberationSans" in pdf


def test_default_font_needs_no_installed_font(tmp_path):
    code = (
        "import os, matplotlib.font_manager; del os.environ['MPL_IGNORE_SYSTEM_FONTS'];"
        "from pcadesk.export.figures.fonts import *; print(find_face(find_font('arial'), 'italic', 'bold').path)"
    )
    environment = os.environ | {"MPLCONFIGDIR": str(tmp_path), "MPL_IGNORE_SYSTEM_FONTS": "1"}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert output.strip().replace("\\", "/").endswith("resources/fonts/LiberationSans-BoldItalic.ttf")


def test_options_imply_figures_and_a_project_repeats_them(tmp_path):
    options = "--figure=scree", "--figure-format=TIF", "--figure-size=85x70", "--dpi=127", "--font-size=9"
    assert run_command(tmp_path / "first", *options, "--write=project") == 0
    (path,) = (tmp_path / "first/figures").iterdir()
    assert (path.name, Image.open(path).size) == ("scree.tiff", (425, 350))
    project = tmp_path / "first/analysis.pcadesk"
    assert run_command(tmp_path / "second", "--write=figures", path=project) == 0
    assert (tmp_path / "second/figures/scree.tiff").read_bytes() == path.read_bytes()
    assert pcadesk.analyse(project).save_figure(tmp_path / "python.TIF") == []
    assert (tmp_path / "python.TIF").read_bytes() == path.read_bytes()

    assert run_command(tmp_path / "third", "--figure=loss", "--figure-format=svg", path=project) == 0
    files = json.loads((tmp_path / "third/summary.json").read_bytes())["files"]
    assert [name for name in files if name.startswith("figures/")] == ["figures/loss.svg"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--figure=score", "Choose from: scores, biplot"),
        ("--figure-format=jpg", "pdf, svg, png, tiff, eps"),
        ("--figure-size=85x7000", "from 40 to 600"),
        ("--figure-size=nan", "from 40 to 600"),
        ("--dpi=0", "from 72 to 2400"),
        ("--figure-size=600x600 --dpi=2400", "too many pixels"),
        ("--font=LiberationSan", "Choose from: Liberation Sans"),
    ],
)
def test_invalid_option_is_refused_before_the_table_is_read(arguments, message, tmp_path, capsys):
    assert run_command(tmp_path / "out", *arguments.split(), path=tmp_path / "absent.csv") == 1
    assert message in capsys.readouterr().err


def test_requested_figure_that_does_not_apply_is_an_error(tmp_path, capsys):
    assert run_command(tmp_path / "out", "--method=kernel", "--figure=circle") == 1
    assert "The figure “circle” cannot be drawn." in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_python_saves_figures_with_overrides(tmp_path, rng):
    results = pcadesk.analyse(rng.normal(size=(9, 3)), figure=["scree", "loss"], figure_format="png", dpi=254)
    results.save_figures(tmp_path / "all", figure_size="60x50")
    assert {path.name: Image.open(path).size for path in (tmp_path / "all").iterdir()} == {
        "scree.png": (600, 500),
        "loss.png": (600, 500),
    }
    with pytest.raises(pcadesk.InputError, match=r"Choose from: \.pdf"):
        results.save_figure(tmp_path / "figure.jpg")
    with pytest.raises(TypeError, match="no option 'scale'"):
        results.save_figure(tmp_path / "figure.png", scale="none")
