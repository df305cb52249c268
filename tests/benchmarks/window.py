"""Times operations in the open window, and the longest stall of the GUI thread during each."""

import gc
import time
from functools import partial

import numpy as np

from pcadesk.core.edits import Edit
from tests.benchmarks.inputs import DATA_DIRECTORY, SHAPES, ensure_csv_file
from tests.benchmarks.timing import print_result, time_function
from tests.tables import list_changes


class StallMonitor:
    """Records the longest iteration of the event loop, for each operation. Input is handled between iterations."""

    def __init__(self, driver):
        from PySide6.QtCore import QAbstractEventDispatcher

        self.driver, self.longest_stalls, self.operation_name, self.last_tick_time = driver, {}, None, 0.0
        self.dispatcher = QAbstractEventDispatcher.instance()
        self.dispatcher.awake.connect(self.record_tick)

    def record_tick(self):
        now = time.perf_counter()
        if self.operation_name:
            self.longest_stalls[self.operation_name] = max(
                self.longest_stalls.get(self.operation_name, 0), now - self.last_tick_time
            )
        self.last_tick_time = now

    def measure_operation(self, operation_name, operation):
        """Call `operation`, and return the seconds until the window is idle and painted."""
        self.operation_name = operation_name
        self.last_tick_time = start = time.perf_counter()
        operation()
        self.driver.wait_until_idle(timeout_seconds=600)
        self.record_tick()
        self.operation_name = None
        return time.perf_counter() - start


def measure_window():
    from PySide6.QtWidgets import QApplication

    from pcadesk.app import configure_process
    from tests.window.driver import WindowDriver

    app = QApplication.instance() or QApplication([])
    configure_process(app)
    for name, shape in SHAPES.items():
        driver = WindowDriver(app)
        monitor = StallMonitor(driver)
        monitor.measure_operation("open", lambda d=driver, shape=shape: d.open_file(ensure_csv_file(*shape)))
        if name == "tall":
            measure_refits(driver, monitor)
            measure_frames(driver)
        measure_all_views(driver, monitor)
        slowest_operations = sorted(monitor.longest_stalls, key=monitor.longest_stalls.get)[::-1]
        print_result(
            f"Longest stall of the GUI thread, {name} ({slowest_operations[0]})",
            1000 * monitor.longest_stalls[slowest_operations[0]],
            target="under 50 ms",
            unit="ms",
        )
        if other_stalls := [
            f"{operation_name} {1000 * monitor.longest_stalls[operation_name]:.0f}"
            for operation_name in slowest_operations[1:]
            if monitor.longest_stalls[operation_name] > 0.04
        ]:
            print("   also over 40 ms:", ", ".join(other_stalls))
        monitor.dispatcher.awake.disconnect(monitor.record_tick)
        driver.close()
        gc.collect()


def bind_edit(driver, **values):
    return lambda: driver.session.apply_edit(Edit("Edit", *list_changes(**values)))


def measure_refits(driver, monitor):
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import StandardScaler

    values = np.ascontiguousarray(driver.analysis.preprocessed.data.to_array())
    peer_seconds = time_function(lambda: PCA(10).fit_transform(StandardScaler().fit_transform(values)))
    gc.collect()  # the peer's modules and garbage, which the window would otherwise examine
    monitor.measure_operation("keep 10", bind_edit(driver, components="10"))
    cases = {
        "a change of variables": ("5×", [{"ignore": (f"x{column}",)} for column in (7, 20, 33)]),
        "a change of scaling": ("5×", [{"scale": scale} for scale in ("none", "pareto", "standard")]),
        "excluding rows": ("2×", [{"exclude_rows": f"{first}-{first + 50_000}"} for first in (1, 300_000, 700_000)]),
        "excluding rows of every block": (
            "2×",
            [{"exclude_rows": ",".join(map(str, range(first, len(values), 1000)))} for first in (1, 2, 3)],
        ),
    }
    result_times = []
    driver.session.state_changed.connect(lambda: result_times.append(time.perf_counter()))
    for name, (target, edits) in cases.items():
        times = []
        for changes in edits:
            start = time.perf_counter()
            paint_seconds = monitor.measure_operation(name, bind_edit(driver, **changes))
            times.append((result_times[-1] - start, paint_seconds))
        refit_seconds, paint_seconds = np.median(times, axis=0)
        print_result(f"Refit in the window after {name}, tall", 1000 * refit_seconds, 1000 * peer_seconds, target, "ms")
        print_result(
            "… with every plot repainted, which the peer does not do",
            1000 * paint_seconds,
            1000 * peer_seconds,
            unit="ms",
        )
        monitor.measure_operation("reset", bind_edit(driver, ignore=(), exclude_rows=""))


def measure_frames(driver):
    import pyqtgraph as pg
    from PySide6.QtCore import QPointF
    from PySide6.QtTest import QTest

    canvas, peer = driver.get_card().canvas, pg.PlotWidget()
    points, centre = driver.get_points(canvas), QPointF(canvas.rect().center())
    peer.addItem(pg.ScatterPlotItem(points.x, points.y, size=3, pen=None))
    peer.resize(canvas.size())
    peer.show()
    QTest.qWaitForWindowExposed(peer)

    def pan_and_paint(widget, move):
        move()
        widget.grab()
        if widget is canvas and (frame := canvas.mark_layer.pending):
            frame.result()
            canvas.mark_layer.collect_result()
            widget.grab()

    seconds = time_function(lambda: pan_and_paint(canvas, lambda: canvas.move_view(centre, centre + QPointF(2, 0))), 15)
    peer_seconds = time_function(lambda: pan_and_paint(peer, lambda: peer.plotItem.vb.translateBy(x=0.05)), 7)
    peer.hide()
    print_result(
        "A pan frame at 1,000,000 points, against ScatterPlotItem", 1000 * seconds, 1000 * peer_seconds, "8×", "ms"
    )
    angles = np.linspace(0, 2 * np.pi, 200)
    lasso = np.column_stack([np.cos(angles), np.sin(angles)]) * (6 + np.sin(9 * angles))[:, None]
    print_result(
        "Hover there",
        1000 * time_function(lambda: driver.move_mouse(canvas, driver.locate_row(canvas, 5))),
        target="about 100 ms",
        unit="ms",
    )
    print_result(
        "A lasso of 200 corners there",
        1000 * time_function(lambda: canvas.spec.find_rows_in_polygon(lasso)),
        target="about 100 ms",
        unit="ms",
    )


def measure_all_views(driver, monitor):
    """Measure the stalls of the common edits, of every content of every tab, and of the dialogs."""
    from PySide6.QtWidgets import QDialog

    from pcadesk.core.preprocessing.steps.registry import STEPS
    from pcadesk.export.request import ExportRequest
    from pcadesk.plots.settings.display import StyleKey
    from pcadesk.view.dialogs import prompts
    from pcadesk.view.dialogs.export import ExportDialog
    from pcadesk.view.dialogs.import_options import ImportDialog
    from pcadesk.view.workspace import TAB_NAMES

    session, controller = driver.session, driver.controller
    half_mask = np.nan_to_num(driver.analysis.compute_scores([1])[:, 0]) > 0
    steps = {
        "keep 10": bind_edit(driver, components="10"),
        "select": lambda: session.selection.select_rows(half_mask, "replace"),
        "exclude": controller.editing.exclude_selection,
        "undo": session.undo_stack.undo,
        "colour": bind_edit(driver, colour=StyleKey("x3")),
        "untick": lambda: controller.editing.use_as_annotations(["x5"]),
        "filter": lambda: driver.workspace.sidebar.filter_field.setText("x1"),
        "find": lambda: controller.editing.find_text("s12"),
        "label all": bind_edit(driver, point_labels="all", colour=StyleKey("group")),
        "label none": bind_edit(driver, point_labels="none"),
        "select few": lambda: session.selection.select_rows(np.arange(len(half_mask)) < 12, "replace"),
        "pin": controller.editing.pin_selection,
        "overlays": bind_edit(driver, overlay=("hulls", "centroids")),
        "add panel": controller.exporting.add_panel,
        "clusters": bind_edit(driver, clusters="4"),
        "test groups": bind_edit(driver, test_groups="group"),
        "duplicate": controller.analyses.duplicate_analysis,
        "edit the copy": bind_edit(driver, scale="pareto"),
        "switch analysis": controller.analyses.activate_next_analysis,
    }
    for operation_name, step in steps.items():
        monitor.measure_operation(operation_name, step)
    for tab in TAB_NAMES:
        monitor.measure_operation(f"the {tab} tab", lambda tab=tab: driver.workspace.request_tab(tab))
        for card in [card for card in driver.workspace.cards.values() if card.isVisible()]:
            for content_key in [content_key for content_key in card.content_labels if content_key != "intervals"][1:]:
                monitor.measure_operation(
                    content_key, lambda card=card, content_key=content_key: card.select_content(content_key)
                )
    driver.workspace.show_tab("Table")
    table = driver.get_card("table").table_view
    monitor.measure_operation("sort", lambda: table.horizontalHeader().sectionClicked.emit(2))
    monitor.measure_operation("scroll", lambda: (table.scrollToBottom(), table.horizontalScrollBar().setValue(10**6)))
    for kind in ("filter", "aggregate", "renames", "top", "batch", "substitution"):
        monitor.measure_operation(f"the {kind} dialog", partial(controller.steps.show_editor, kind))
        driver.find_dialog(QDialog).reject()
    monitor.measure_operation("a transform's dialog", partial(controller.steps.add_transform, STEPS["asinh"]))
    driver.find_dialog(QDialog).reject()
    monitor.measure_operation("import options", controller.reloading.show_import_options)
    driver.find_dialog(ImportDialog).reject()
    prompts.ask_save_path = lambda *arguments: DATA_DIRECTORY / f"saved{arguments[2].suffix}"
    monitor.measure_operation("export dialog", controller.exporting.show_dialog)
    monitor.measure_operation(
        "export", lambda: driver.find_dialog(ExportDialog).save_requested.emit(ExportRequest("table", "scores", "csv"))
    )
    monitor.measure_operation("figure preview", controller.exporting.export_figure)
    monitor.measure_operation(
        "figure", lambda: driver.find_dialog(ExportDialog).save_requested.emit(ExportRequest("figure", "scores", "pdf"))
    )
    monitor.measure_operation("save", controller.saving.save_project)
