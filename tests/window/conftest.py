import gc
import threading

import pytest
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from pcadesk.controller.jobs import QueueName
from pcadesk.core.parallel import report_progress
from pcadesk.model import pipeline
from pcadesk.model.examples import EXAMPLES
from tests.window.driver import WindowDriver


@pytest.fixture(scope="module", autouse=True)
def frozen_heap():
    """Keep the objects of earlier modules out of the collection after each test, which would take a second."""
    gc.collect()
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture
def driver(qapp, qtbot, tmp_path, monkeypatch):
    """A driver of the empty window. qtbot fails the test on any exception in the event loop."""
    qapp.setOrganizationName("pcadesk-tests")
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings"))
    for module in ("recovery", "crash"):
        monkeypatch.setattr(f"pcadesk.controller.{module}.get_data_directory", lambda: tmp_path / "data")
    monkeypatch.setattr("pcadesk.view.canvas.plot_view.RENDER_TIMEOUT_SECONDS", 60)  # so that a paint is complete
    gc.disable()  # as in the application, garbage is collected only on the GUI thread
    driver = WindowDriver(qapp)
    yield driver
    driver.close()
    assert [thread.name for thread in threading.enumerate() if thread.name.startswith(tuple(QueueName))] == []
    assert [widget for widget in QApplication.topLevelWidgets() if widget.isVisible()] == []
    gc.collect()
    gc.enable()


@pytest.fixture
def iris(driver):
    """A driver of the window with the Iris example open."""
    driver.open_file(EXAMPLES[2].source.path)
    return driver


@pytest.fixture
def choose_file(monkeypatch):
    """Return a function that makes every file dialog return its `path`."""

    def set_path(path):
        monkeypatch.setattr("pcadesk.view.dialogs.prompts.ask_open_path", lambda *_: str(path))
        monkeypatch.setattr("pcadesk.view.dialogs.prompts.ask_open_paths", lambda *_: [str(path)])
        monkeypatch.setattr("pcadesk.view.dialogs.prompts.ask_save_path", lambda *_: path)
        return path

    return set_path


@pytest.fixture
def fit_allowed(monkeypatch):
    """An event that blocks every fit while it is cleared. A blocked fit reports progress, so it can be cancelled."""
    fit_allowed, analyse = threading.Event(), pipeline.analyse_table

    def analyse_when_allowed(*arguments):
        while not fit_allowed.wait(0.005):
            report_progress("Decomposing", 0.5)
        return analyse(*arguments)

    monkeypatch.setattr(pipeline, "analyse_table", analyse_when_allowed)
    fit_allowed.set()
    yield fit_allowed
    fit_allowed.set()
