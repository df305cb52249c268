"""A canvas with its colour bar and its legend, which are inside, beside or below."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, QRect, QSize, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from pcadesk.plots.drawing.legend_position import list_growth_directions, position_legend
from pcadesk.plots.drawing.spec import PlotSpec, ViewRange
from pcadesk.view.canvas.canvas import Canvas
from pcadesk.view.canvas.colour_bar import ColourBar
from pcadesk.view.canvas.editable_legend import EditableLegend
from pcadesk.view.canvas.legend import LegendList

_SPACING = 2
_ZOOM_DEBOUNCE_MS = 300


class PlotArea[LegendType: LegendList](QWidget):
    """The legend takes at most a third of the area. With an EditableLegend, it and the colour bar can be dragged."""

    legend_moved = Signal(object)  # its anchor, as in LegendPlacement
    resized = Signal()

    def __init__(self, legend: LegendType) -> None:
        super().__init__()
        self.canvas, self.legend, self.colour_bar = Canvas(), legend, ColourBar()
        self._dragged_anchor: tuple[float, float] | None = None  # overrides the spec's, until the next spec
        self._is_dragging = False
        self._min_right_margin = 0
        self.canvas.setParent(self)
        self.keys = QWidget(self)  # holds the colour bar above the legend
        self.colour_bar.setParent(self.keys)
        legend.setParent(self.keys)
        for widget in (self.colour_bar, legend) if isinstance(legend, EditableLegend) else ():
            widget.dragged.connect(partial(self._drag_keys, widget))
            widget.dropped.connect(self._drop_keys)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(self.canvas.minimumSize() + QSize(60, 0))
        self._zoom_timer = QTimer(self, singleShot=True, interval=_ZOOM_DEBOUNCE_MS)
        self._zoom_timer.timeout.connect(self._position_inside_legend)
        self.canvas.zoom_changed.connect(self._restart_zoom_timer)

    def sizeHint(self) -> QSize:
        return self.canvas.sizeHint()

    @property
    def _legend_position(self) -> str:
        if not (spec := self.canvas.spec) or not (spec.legends or spec.colour_scale):
            return "none"
        return "inside" if self._dragged_anchor else spec.legend_placement.position

    def set_spec(self, spec: PlotSpec | None, zoom: ViewRange | None = None) -> None:
        self._dragged_anchor = self._dragged_anchor if self._is_dragging else None
        self.canvas.set_spec(spec, zoom)
        self.legend.set_legends(spec.legends if spec else [])
        self.colour_bar.set_colour_scale(spec.colour_scale if spec else None)
        self._arrange_widgets()

    @property
    def right_margin(self) -> int:
        """The width that the legend and the colour bar need beside the canvas."""
        return self.keys.width() + _SPACING if self._legend_position in ("auto", "beside") else 0

    def set_min_right_margin(self, margin: int) -> None:
        """Leave at least `margin` pixels beside the canvas, to align it with that of another PlotArea."""
        self._min_right_margin = margin
        self._arrange_widgets()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange_widgets()
        self.resized.emit()

    def _arrange_widgets(self) -> None:
        position, width, height = self._legend_position, self.width(), self.height()
        self.keys.setVisible(position != "none")
        self.legend.setFrameShape(QFrame.Shape.StyledPanel if position == "inside" else QFrame.Shape.NoFrame)
        if position in ("auto", "beside"):
            self._arrange_keys(QSize(width // 3, height))
            self.keys.move(width - max(self.right_margin, self._min_right_margin) + _SPACING, 0)
        elif position == "below":
            self._arrange_keys(QSize(width, height // 3), is_horizontal=True)
            height -= self.keys.height()
            self.keys.move((width - self.keys.width()) // 2, height)
        self.canvas.setGeometry(0, 0, width - max(self.right_margin, self._min_right_margin), height)
        self.canvas.set_label_obstacles([])
        self._position_inside_legend()

    def _arrange_keys(self, max_size: QSize, is_horizontal: bool = False) -> None:
        bar_size = legend_size = QSize(0, 0)
        self.colour_bar.is_horizontal = is_horizontal
        if self.colour_bar.colour_scale:
            max_height = int(max_size.height() * (0.45 if self.legend.count() and not is_horizontal else 1))
            bar_size = self.colour_bar.sizeHint().boundedTo(QSize(max_size.width(), max_height))
        if self.legend.count():
            arrange_legend = self.legend.arrange_in_rows if is_horizontal else self.legend.arrange_in_columns
            legend_size = arrange_legend(max_size - QSize(0, bar_size.height()))
        self.legend.setVisible(bool(self.legend.count()))
        self.colour_bar.setGeometry(QRect(QPoint(), bar_size))
        self.legend.setGeometry(QRect(QPoint(0, bar_size.height()), legend_size))
        self.keys.resize(max(bar_size.width(), legend_size.width()), bar_size.height() + legend_size.height())

    def _restart_zoom_timer(self) -> None:
        if self._legend_position == "inside":
            self._zoom_timer.start()

    def _position_inside_legend(self) -> None:
        """Unless the plot is zoomed, its ranges may grow to make room, as they do in print."""
        if self._legend_position != "inside" or not (spec := self.canvas.spec):
            return
        rect = self.canvas.plot_rect
        if not self._is_dragging:
            self._arrange_keys(QSize(rect.width() // 2, rect.height() * 2 // 3))
        growth_directions = []
        if not self.canvas.zoom:
            self.canvas.reset_zoom()
            growth_directions = list_growth_directions(spec)
        left, right, top, bottom = self.canvas.transform.extent
        extent = left, right, bottom, top
        anchor = self._dragged_anchor or spec.legend_placement.anchor
        plot_size, legend_size = (rect.width(), rect.height()), (self.keys.width(), self.keys.height())
        fit = position_legend([] if anchor else spec.marks, extent, plot_size, legend_size, anchor, growth_directions)
        if fit.extent != extent:
            (x_low, x_high), (y_low, y_high) = sorted(fit.extent[:2]), sorted(fit.extent[2:])
            self.canvas.grown_range = x_low, x_high, y_low, y_high
        self._zoom_timer.stop()
        self.keys.move(rect.topLeft() + QPoint(round(fit.box[0]), round(fit.box[1])))
        self.canvas.set_label_obstacles([self.keys.geometry()])

    def _drag_keys(self, widget: QWidget, global_corner: QPoint) -> None:
        if not self._is_dragging:
            self._dragged_anchor = (0.5, 0.5)
            self._arrange_widgets()
            self._is_dragging = True
        rect = self.canvas.plot_rect
        centre = self.mapFromGlobal(global_corner) - widget.pos() + self.keys.rect().center() - rect.topLeft()
        x, y = np.clip([centre.x() / rect.width(), 1 - centre.y() / rect.height()], 0, 1).round(4).tolist()
        self._dragged_anchor = x, y
        self._position_inside_legend()

    def _drop_keys(self) -> None:
        self._is_dragging = False
        self.legend_moved.emit(self._dragged_anchor)
