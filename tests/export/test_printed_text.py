"""The captions, tick labels and point labels of printed figures."""

from copy import replace

import numpy as np
import pytest

from pcadesk.core.edits import assign
from pcadesk.export.figures.build import build_figure
from pcadesk.export.figures.render import use_figure_style
from pcadesk.model.default_display import apply_default_display
from pcadesk.model.figures import prepare_figure
from pcadesk.plots.settings.style import PlotStyle
from tests.tables import build_labelled_dataframe, compute_file, format_csv


def draw_figure(specs, page):
    with use_figure_style(page):
        return build_figure(specs, page)


def list_texts(artist):
    return [text.get_text() for text in artist.texts]


@pytest.fixture
def path(write, rng):
    return write(format_csv(rng.uniform(1, 9, (12, 8))))


@pytest.mark.parametrize(
    ("transforms", "expected"),
    [
        (["sqrt", "log2"], "square-root-transformed, then log₂-transformed"),
        (["log10@x2"], "log₁₀-transformed in “x2”"),
        ([f"log10@x{number}" for number in range(1, 5)], "log₁₀-transformed in 4 of 8 variables"),
        ([f"log10@x{number}" for number in range(1, 7)], "log₁₀-transformed except in “x7” and “x8”"),
    ],
)
def test_printed_caption_names_the_transforms(path, transforms, expected):
    figure = draw_figure(*prepare_figure(compute_file(path, transform=tuple(transforms), arrows=0), "biplot"))
    assert f"For the PCA, values were {expected}." in " ".join(list_texts(figure))


def test_transforms_that_do_not_fit_leave_the_rest_of_the_caption(path):
    (spec,), page = prepare_figure(compute_file(path), "scree")
    assert not spec.transform_caption
    figure = draw_figure([replace(spec, caption="dashes", transform_caption="Transformed. " * 200)], page)
    assert "Dashes." in list_texts(figure)
    assert figure.warnings[-1].startswith("The end of the caption is left out to keep room for the plot: “Transformed.")


def test_correlation_axes_have_no_tick_beyond_one(path):
    specs, page = prepare_figure(compute_file(path, arrows=0), "circle")
    texts = list_texts(draw_figure(specs, replace(page, width=180, height=70)))
    values = [float(text.replace("−", "-")) for text in texts if text.lstrip("−")[0].isdigit()]
    assert (min(values), max(values)) == (-1, 1)


@pytest.mark.parametrize(
    ("width", "legend_position", "is_shortened"), [(85, "auto", True), (85, "none", False), (180, "auto", False)]
)
def test_long_labels_in_a_narrow_plot_omit_the_group_name(write, rng, width, legend_position, is_shortened):
    labels = [f"{group}_{number}" for group in ("Control", "UNC13A_mutant") for number in "123"]
    frame = build_labelled_dataframe(rng.normal(size=(6, 4)) + np.arange(6)[:, None])
    path = write(frame.set_axis(labels).rename_axis("sample").to_csv())
    state = apply_default_display(compute_file(path, assign(PlotStyle, legend_position=legend_position)))
    specs, page = prepare_figure(state, "scores")
    texts = list_texts(draw_figure(specs, replace(page, width=width)).axes[0])
    assert sorted(texts) == (list("112233") if is_shortened else labels)
