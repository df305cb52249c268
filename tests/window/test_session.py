"""Sessions without a window."""

import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pcadesk.controller.jobs import QueueName
from pcadesk.controller.session import Session
from pcadesk.core.edits import Edit, assign
from pcadesk.core.parallel import report_progress
from pcadesk.core.roles import RoleOverrides
from pcadesk.core.settings import DecompositionSettings
from pcadesk.io.options import ReadOptions
from pcadesk.io.source import Source
from pcadesk.model import edits
from pcadesk.model.document import Document
from pcadesk.model.examples import EXAMPLES
from pcadesk.model.results.columns import build_column_listings
from pcadesk.persistence.opening import open_with_default_display
from pcadesk.plots.settings.display import StyleKey
from tests.tables import format_csv, generate_correlated_matrix
from tests.window.driver import wait_until


@pytest.fixture
def open_session(qapp, qtbot):
    sessions = []

    def open_session(path):
        state, workspace_state = open_with_default_display(Document(Source(str(path))))
        sessions.append(session := Session())
        session.open_state(state, build_column_listings(state), workspace_state, None)
        return session

    yield open_session
    for session in sessions:
        session.close()


def set_scale(session, scale):
    session.apply_edit(Edit("Change scaling", assign(DecompositionSettings, scale=scale)))


def wait_for_analysis(session):
    wait_until(lambda: session.is_current)
    return session.state.require_analysis()


def wait_for_scale(session):
    return wait_for_analysis(session).settings.decomposition.scale


def test_sessions_are_edited_cancelled_and_undone_independently(open_session, fit_allowed):
    wine, iris = (open_session(example.source.path) for example in EXAMPLES[1:3])
    set_scale(wine, "range")
    assert wait_for_scale(wine) == "range"
    assert not iris.is_modified
    assert not iris.undo_stack.canUndo()

    fit_allowed.clear()
    set_scale(wine, "pareto")
    set_scale(iris, "none")  # in a shared queue, this would supersede the job of `wine`
    assert not wine.is_current
    wine.jobs.cancel_jobs()
    assert wine.is_current
    assert wine.document.settings.decomposition.scale == "range"
    assert not iris.is_current
    fit_allowed.set()
    assert wait_for_scale(iris) == "none"
    assert iris.state.table.row_count == 150
    assert wait_for_scale(wine) == "range"
    assert wine.state.table.row_count == 178

    iris.undo_stack.undo()
    wine.undo_stack.redo()
    assert wait_for_scale(iris) == "standard"
    assert wait_for_scale(wine) == "pareto"
    iris.selection.select_rows(np.ones(150, bool), "replace")
    assert wine.selection.rows is None


def test_closing_a_session_stops_only_its_own_jobs(open_session, fit_allowed):
    wine, iris = (open_session(example.source.path) for example in EXAMPLES[1:3])
    has_started, has_stopped = threading.Event(), threading.Event()

    def run_until_cancelled():
        has_started.set()
        try:
            while not fit_allowed.wait(0.005):
                report_progress("Writing")
        finally:
            has_stopped.set()

    fit_allowed.clear()
    wine.jobs.submit_job(QueueName.EXPORT, run_until_cancelled, pytest.fail, pytest.fail)
    set_scale(iris, "none")
    wait_until(has_started.is_set)
    wine.close()
    assert has_stopped.is_set()
    assert not iris.is_current
    fit_allowed.set()
    assert wait_for_scale(iris) == "none"


def test_undo_and_redo_restore_derived_state_that_the_document_never_holds(open_session, write, rng):
    signal = np.sort(rng.standard_normal(50))
    values = np.column_stack([3 * signal, -2 * signal, -signal]) + 0.1 * rng.standard_normal((50, 3))
    session = open_session(write(format_csv(values, kind=["low"] * 25 + ["high"] * 25)))
    set_scale(session, "none")
    wait_for_analysis(session)
    old_document, old_flips = session.document, session.state.derived.flips
    edit = Edit("Ignore x1", assign(RoleOverrides, ignore=("x1",)))  # reverses the default sign of PC1
    new_document = old_document.apply(*edit.changes)
    session.apply_edit(edit)
    scores = wait_for_analysis(session).compute_scores([0])
    new_flips = session.state.derived.flips
    assert 1 in old_flips ^ new_flips

    def assert_state(expected_document, expected_flips):
        assert wait_for_analysis(session).settings.components.flips == tuple(sorted(expected_flips))
        assert session.state.display.colour == StyleKey("kind")
        assert session.document == expected_document
        assert session.document.settings.components.flips == ()
        assert session.document.display.colour == "auto"
        assert session.undo_stack.count() == 2

    assert_state(new_document, new_flips)
    session.undo_stack.undo()
    assert_state(old_document, old_flips)
    session.undo_stack.redo()
    assert_state(new_document, new_flips)
    assert_allclose(session.state.require_analysis().compute_scores([0]), scores)


@pytest.mark.parametrize("skipped_line", [3, 20], ids=["above the row", "below the row"])
def test_an_exclusion_stays_on_its_row_while_a_line_is_skipped_and_restored(open_session, write, rng, skipped_line):
    session = open_session(write(format_csv(generate_correlated_matrix(rng, 30))))
    session.apply_edit(edits.build_exclusion_edit(session.state.require_analysis(), np.arange(30) == 9))
    excluded_ids = session.document.settings.preprocessing.exclude_rows

    def assert_state(expected_row_count):
        analysis = wait_for_analysis(session)
        assert analysis.table.row_count == expected_row_count
        assert analysis.table.get_row_names(np.flatnonzero(analysis.preprocessed.excluded_mask)) == ["s10"]
        assert session.document.settings.preprocessing.exclude_rows == excluded_ids

    assert_state(30)
    session.apply_edit(Edit("Skip", assign(ReadOptions, skip_lines=(skipped_line,))))
    assert_state(29)
    session.undo_stack.undo()
    assert_state(30)
    session.undo_stack.redo()
    assert_state(29)
    session.apply_edit(Edit("Unskip", assign(ReadOptions, skip_lines=())))
    assert_state(30)


def test_signs_that_a_fit_derives_after_a_save_are_unsaved_work(open_session, write, rng):
    signal = rng.standard_normal(50)
    values = np.column_stack([3 * signal, -2 * signal, -signal]) + 0.1 * rng.standard_normal((50, 3))
    session = open_session(write(format_csv(values)))
    set_scale(session, "none")
    flips = wait_for_analysis(session).settings.components.flips
    session.apply_edit(Edit("Ignore", assign(RoleOverrides, ignore=("x1",))))
    session.mark_saved(session.bind_table_reader()(), session.data_revision, None)
    assert not session.is_modified
    assert wait_for_analysis(session).settings.components.flips != flips
    assert session.is_modified
