"""Draws a Points mark as symbols, or as a raster image if the points are many."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter, QPixmap

from pcadesk.plots.drawing.raster import build_colour_table, get_dot_size
from pcadesk.plots.drawing.spec import Points
from pcadesk.view.canvas.primitives import iter_primitive_chunks
from pcadesk.view.canvas.transform import ViewTransform
from pcadesk.view.theme import create_pen, get_colour

SYMBOLS = ("o", "s", "t1", "d", "+", "t", "star", "x")  # in the order of SHAPES
_ATLAS_COLUMN_COUNT = 64


class PointSymbols:
    """Draws each distinct style once into a sprite atlas, and copies a sprite for each point.

    pyqtgraph's ScatterPlotItem does the same, but loops over the points in Python.
    """

    def __init__(self, mark: Points) -> None:
        self.mark, self.atlas = mark, QPixmap()
        selected = np.zeros(len(mark.x), bool) if mark.selected is None else mark.selected
        valid_indices = np.flatnonzero(~np.isnan(mark.x + mark.y))
        self.draw_order = valid_indices[np.argsort(selected[valid_indices], kind="stable")]  # selected points on top
        colour_indices = 0 if mark.colour_indices is None else mark.colour_indices
        attributes = np.broadcast_arrays(
            colour_indices, 100 * mark.compute_opacities(), mark.shapes, mark.sizes, selected
        )
        styles = np.round(attributes).astype(np.intp)[:, self.draw_order]
        codes = np.ravel_multi_index(tuple(styles), styles.max(axis=1, initial=0) + 1)
        _, first_indices, self.style_indices = np.unique(codes, return_index=True, return_inverse=True)
        self.styles = styles[:, first_indices].T.tolist()
        self.sprite_size = 4 * (int(styles[3].max(initial=0)) // 4 + 2)

    def _draw_atlas(self, pixel_ratio: float) -> None:
        grid_size = min(len(self.styles), _ATLAS_COLUMN_COUNT), len(self.styles) // _ATLAS_COLUMN_COUNT + 1
        self.atlas = QPixmap(*(int(count * self.sprite_size * pixel_ratio) + 1 for count in grid_size))
        self.atlas.setDevicePixelRatio(pixel_ratio)
        self.atlas.fill(Qt.GlobalColor.transparent)
        with QPainter(self.atlas) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, (colour_index, opacity, shape, size, is_selected) in enumerate(self.styles):
                colour = self.mark.palette[colour_index]
                row, column = divmod(index, _ATLAS_COLUMN_COUNT)
                brush = pg.mkBrush(get_colour(colour, opacity / 100))
                outline_pen = create_pen("text") if is_selected else create_pen("base", 0.6, opacity=0.6)
                if self.mark.is_hollow:
                    brush, outline_pen = pg.mkBrush(None), create_pen(colour, 1.5, opacity=opacity / 100)
                painter.resetTransform()
                painter.translate((column + 0.5) * self.sprite_size, (row + 0.5) * self.sprite_size)
                pg.graphicsItems.ScatterPlotItem.drawSymbol(painter, SYMBOLS[shape], size, outline_pen, brush)

    def draw_points(self, painter: QPainter, transform: ViewTransform) -> None:
        x, y = transform.to_pixels(self.mark.x[self.draw_order], self.mark.y[self.draw_order])
        (width, height), pixel_ratio = transform.size, painter.device().devicePixelRatio()
        is_visible = (np.abs(x - width / 2) < width / 2 + self.sprite_size) & (
            np.abs(y - height / 2) < height / 2 + self.sprite_size
        )
        if not is_visible.any():
            return
        if self.atlas.isNull() or self.atlas.devicePixelRatio() != pixel_ratio:
            self._draw_atlas(pixel_ratio)
        sprite_size = self.sprite_size * pixel_ratio
        rows, columns = np.divmod(self.style_indices[is_visible], _ATLAS_COLUMN_COUNT)
        fragments = np.empty((len(rows), 10))
        fragments[:, :4] = np.column_stack([x[is_visible], y[is_visible], columns * sprite_size, rows * sprite_size])
        # The width, height, x scale, y scale, rotation and opacity of each fragment.
        fragments[:, 4:] = (sprite_size, sprite_size, 1 / pixel_ratio, 1 / pixel_ratio, 0, 1)
        for arguments in iter_primitive_chunks(QPainter.PixmapFragment, fragments):
            painter.drawPixmapFragments(*arguments, self.atlas)  # type: ignore[call-arg]


class PointRaster:
    """Draws the points as one image."""

    def __init__(self, mark: Points) -> None:
        self.mark = mark
        colours = build_colour_table([get_colour(colour).name() for colour in mark.palette], mark.opacity).astype(
            np.uint32
        )
        red, green, blue = (colours[:, :3] * colours[:, 3:] // 255).T
        self.argb_table = colours[:, 3] << 24 | red << 16 | green << 8 | blue

    def draw_points(self, painter: QPainter, transform: ViewTransform) -> None:
        (width, height), dot_size = transform.size, get_dot_size(len(self.mark.x), self.mark.dot_scale)
        pixels = self.argb_table.take(self.mark.rasterizer.render_codes(transform.extent, width, height, dot_size))
        painter.drawImage(0, 0, QImage(pixels.data, width, height, QImage.Format.Format_ARGB32_Premultiplied))
