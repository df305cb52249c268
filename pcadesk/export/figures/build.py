"""The drawing of a laid-out figure."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from pcadesk.export.figures.blocks import draw_block
from pcadesk.export.figures.grid import get_extent
from pcadesk.export.figures.labels import draw_labels
from pcadesk.export.figures.layout import PAGE_MARGIN, layout_figure
from pcadesk.export.figures.marks import MarkRenderer
from pcadesk.plots.drawing.page import Page
from pcadesk.plots.drawing.spec import PlotSpec


class PrintedFigure(Figure):
    warnings: list[str]  # a sentence for the user on each thing that did not fit


def build_figure(specs: Sequence[PlotSpec], page: Page) -> PrintedFigure:
    """Lay out and draw a panel for each of `specs`, at 72 dpi, so that a pixel equals a point.

    Each matplotlib Axes holds only marks and their labels. Its own ticks and layout engines are several times slower.
    """
    grid, block, warnings = layout_figure(specs, page)
    figure = PrintedFigure((block.width / 72, block.height / 72), 72)
    figure.warnings = warnings
    for panel in grid.panels:
        width, height = grid.plot_size[0], panel.height
        left, bottom = PAGE_MARGIN + panel.left, block.height - PAGE_MARGIN - panel.top - height
        axes = figure.add_axes((left / block.width, bottom / block.height, width / block.width, height / block.height))
        axes.set_axis_off()
        axes.axis(get_extent(panel.spec))
        renderer = MarkRenderer(axes, page)
        renderer.draw_marks(panel.spec.marks)
        figure.warnings += draw_labels(renderer, panel.spec.marks, panel.obstacles)
    draw_block(figure, block, page.font_size)
    return figure
