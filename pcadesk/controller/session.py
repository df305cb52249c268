"""One open project: its document, undo stack, jobs, pipeline state and selection. Sessions share no state."""

from collections.abc import Callable
from copy import replace
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Signal

from pcadesk.controller.jobs import JobRunner, QueueName
from pcadesk.controller.selection import Selection
from pcadesk.controller.undo_history import UndoHistory, UndoStep
from pcadesk.core.edits import Edit
from pcadesk.core.messages import InputError
from pcadesk.export.project_file import ProjectFile
from pcadesk.model.analysis_edits import update_inactive_analyses
from pcadesk.model.analysis_states import compute_analyses
from pcadesk.model.derived import DerivedState
from pcadesk.model.document import Document
from pcadesk.model.edits import apply_edit
from pcadesk.model.failed_edits import list_remedies
from pcadesk.model.group_test_edits import update_tested_view
from pcadesk.model.pipeline import compute_document
from pcadesk.model.presets import fill_preset, remove_preset, renew_automatic_preset
from pcadesk.model.recompute import read_edited_table
from pcadesk.model.results.columns import ColumnListing, ColumnListings, build_column_listings
from pcadesk.model.row_matching import have_same_rows
from pcadesk.model.sources import SourceChangedError, require_unchanged_sources
from pcadesk.model.state import PipelineState
from pcadesk.model.workspace import WorkspaceState
from pcadesk.plots.scene import Scene
from pcadesk.view.widgets import Choices


@dataclass(eq=False)
class _Version:
    """A document in the undo stack. Compared by identity, since equal documents can have different derived state.

    A document that requests a preset is replaced by the filled-in one when it is first computed.
    """

    document: Document
    accepts_error: bool = False  # it is displayed even if it has no analysis, as it was before or as the user asked
    is_draft: bool = False  # see `Session.apply_variables_edit`


@dataclass(frozen=True, eq=False)
class _Snapshot:
    """A version with its tables, which undo cannot read again once a reloaded file has changed."""

    version: _Version
    state: PipelineState
    column_listings: ColumnListings
    readable_state: PipelineState
    data_revision: int


@dataclass(frozen=True, eq=False)
class Failure:
    """An edit or a reload that ended in an error, and that left the analysis as it was."""

    title: str
    error: InputError
    remedies: Choices  # each repeats it with one of the error's edits
    draft: tuple[Document, ColumnListing] | None = None  # the ticked variables, which the next tick adds to


class Session(QObject):
    opened = Signal(object)  # the WorkspaceState to restore
    closed = Signal()
    document_changed = Signal()
    state_changed = Signal()
    failure_changed = Signal()
    # An edit was reverted because files changed on disk: their Sources, and the edited Document (None for undo or redo)
    source_changed = Signal(object, object)

    def __init__(self) -> None:
        super().__init__()
        self.jobs = JobRunner()
        self.undo_stack = UndoHistory(self)
        self.document: Document | None = None  # newer than `state.document` while an edit is being computed
        self.state: PipelineState | None = None
        self.readable_state: PipelineState | None = None  # the last with a table; `document` uses its row IDs
        self._column_listings: ColumnListings = {}  # of `state`
        self.selection = Selection()
        self.failure: Failure | None = None  # until the next change
        self.project_file: ProjectFile | None = None
        self.saved_document: Document | None = None  # as opened or last saved
        self._saved_derived = DerivedState()
        self.dismissed_stamps: list[tuple[int, ...]] = []  # of the changed files that the user chose not to reload
        self.revision = 0  # incremented by every change
        # The values of `revision` when the analysis was opened, when its data were read, and when the saved data were.
        self.opened_revision = self.data_revision = self._saved_data_revision = 0
        self._version = self._displayed_version = _Version(Document())  # of `document` and of `state`
        self._derived_states: WeakKeyDictionary[_Version, DerivedState] = WeakKeyDictionary()  # of computed versions

    @property
    def project_path(self) -> Path | None:
        return self.project_file.path if self.project_file else None

    @property
    def is_current(self) -> bool:
        """Whether `state` was computed for `document`."""
        return self.state is not None and not self.jobs.is_busy(QueueName.ANALYSIS)

    @property
    def is_ready(self) -> bool:
        """Whether `state` is current and was computed without an error."""
        return self.is_current and self.state is not None and self.state.error is None

    @property
    def column_listing(self) -> ColumnListing:
        assert self.state, "no table is open"
        return self._column_listings[self.state.document.analyses.active_key]

    @property
    def draft(self) -> tuple[Document, ColumnListing] | None:
        return self.failure.draft if self.failure else None

    @property
    def is_modified(self) -> bool:
        has_new_data = self.project_file is not None and self.data_revision != self._saved_data_revision
        # A save does not wait for a fit, which may then derive other signs than were saved.
        has_new_signs = (
            self.state is not None and self.is_current and not self.state.derived.has_same_flips(self._saved_derived)
        )
        return self.document != self.saved_document or has_new_data or has_new_signs

    def open_state(
        self,
        state: PipelineState,
        column_listings: ColumnListings,
        workspace_state: WorkspaceState,
        project_file: ProjectFile | None,
    ) -> None:
        """Replace the open analysis with `state`, and clear the undo stack. An automatic preset is its first step."""
        self.jobs.discard_job(QueueName.ANALYSIS)
        self.undo_stack.clear()
        self.undo_stack.release_displaced_steps()
        self.failure = None
        self._version = self._displayed_version = _Version(state.document, accepts_error=True)
        self._derived_states[self._version] = state.derived
        self.revision += 1
        self.opened_revision = self.data_revision = self._saved_data_revision = self.revision
        self.state = self.readable_state = state
        self._column_listings, self.project_file = column_listings, project_file
        self.selection.reset_state(state)
        self.document = self.saved_document = state.document
        self._saved_derived = state.derived
        self.opened.emit(workspace_state)
        if state.document.preset.evidence:  # pushing a step emits the signals, and finds that `state` is its result
            before = _Version(remove_preset(state.document))
            self.undo_stack.push_step(UndoStep("Apply the preset", before, self._version, self._compute_version))
        else:
            self.document_changed.emit()
            self.state_changed.emit()

    def close(self) -> None:
        """Stop this session's jobs, and wait for their threads."""
        self.undo_stack.blockSignals(True)  # its destructor emits indexChanged
        self.closed.emit()
        self.jobs.close()

    def mark_saved(self, state: PipelineState, data_revision: int, project_file: ProjectFile | None) -> None:
        self.saved_document, self._saved_derived = state.document, state.derived
        self._saved_data_revision, self.project_file = data_revision, project_file

    def mark_unsaved(self) -> None:
        self.saved_document = self.project_file = None
        self.document_changed.emit()

    def apply_edit(self, edit: Edit) -> None:
        """Push `edit` as one undo step and compute it, unless it changes nothing.

        If it fails while there is an analysis, the step is removed again, and `failure` holds the cause.
        """
        if self.document:
            edited = update_tested_view(apply_edit(self.document, edit), self.document, self.state)
            self._push_version(edit.label, _Version(edited))

    def apply_variables_edit(self, build_edit: Callable[[Document], Edit]) -> None:
        """Apply an edit that ticks or unticks variables, which may be one of several on the way to an analysis.

        If it fails with too few variables, the ticks stay as a `draft`, from which the next such edit starts.
        """
        if document := self.draft[0] if self.draft else self.document:
            edit = build_edit(document)
            label = "Choose the variables" if self.draft else edit.label
            self._push_version(label, _Version(apply_edit(document, edit), is_draft=True))

    def apply_analyses_edit(self, label: str, document: Document) -> None:
        """Push `document`, which adds, activates, renames or removes an analysis. An error does not reject it."""
        if document != self.document:
            version = _Version(document, accepts_error=True)
            self.undo_stack.push_step(UndoStep(label, self._version, version, self._compute_version))

    def _push_version(self, label: str, version: _Version) -> None:
        """Choosing the value that an `auto` setting already displays, such as the default colour, is no change."""
        assert self.document
        if version.document != self.document:
            document = renew_automatic_preset(version.document, self.document)
            version.document = update_inactive_analyses(document, self.document, self.readable_state)
            derived = self.state.derived if self.state and self.is_ready else None
            if not derived or derived.apply(version.document) != derived.apply(self.document):
                self.selection.save_rows()
                self.undo_stack.push_step(UndoStep(label, self._version, version, self._compute_version))
                return
        self.set_failure(None)

    def undo_step(self) -> None:
        """Discard the draft if there is one, or else undo the last step."""
        if self.draft:
            self.set_failure(None)
        else:
            self.undo_stack.undo()

    def set_failure(self, failure: Failure | None) -> None:
        if failure is not self.failure:
            self.failure = failure
            self.failure_changed.emit()

    def replace_data(self, state: PipelineState, column_listings: ColumnListings) -> None:
        """Push `state`, which a reload computed, as one undo step. No analysis job may be running."""
        assert self.state and self.readable_state
        before = _Snapshot(self._version, self.state, self._column_listings, self.readable_state, self.data_revision)
        after = _Snapshot(_Version(state.document), state, column_listings, state, self.revision + 1)
        self.undo_stack.push_step(UndoStep("Reload", before, after, self._restore_snapshot))

    def _restore_snapshot(self, snapshot: _Snapshot) -> None:
        self.jobs.discard_job(QueueName.ANALYSIS)
        self.revision += 1
        self.failure = None
        self.readable_state, self.data_revision = snapshot.readable_state, snapshot.data_revision
        self._set_state(snapshot.version, snapshot.state, snapshot.column_listings, keeps_selection=False)

    def bind_table_reader(self) -> Callable[[], PipelineState]:
        """Return a thread-safe function that computes the tables of the current document without waiting for a fit."""
        document, derived = self._version.document, self._derived_states.get(self._version)
        assert self.readable_state
        previous = self.readable_state.activate_analysis(document.analyses.active_key)

        def read_tables() -> PipelineState:
            require_unchanged_sources(document, previous)
            state = (
                compute_document(document, previous, derived, table_only=True)
                if derived
                else read_edited_table(document, previous)
            )
            if state.error:
                raise state.error
            state = replace(state, document=fill_preset(document, state.table))
            if not all(key in state.parsed_tables for key in document.inputs.values()):
                state = compute_document(state.document, state)  # reading the new rows needs the variables of a fit
            return replace(state, inactive_states=previous.inactive_states if document == previous.document else {})

        return read_tables

    def _compute_version(self, version: _Version, failure: Failure | None = None) -> None:
        """Make `version` current. One that was computed before reuses its derived state, so undo restores its plots.

        `failure` is that of the later version from which this one is returned to.
        """
        document, derived = version.document, self._derived_states.get(version)
        previous, displayed = self.readable_state, self.state
        assert previous and displayed
        self.revision += 1
        self.failure = failure
        # A version that is computed already is displayed at once, so that a command in the plot of an inactive analysis
        # can follow the switch to that analysis.
        key = document.analyses.active_key
        computed = displayed.activate_analysis(key)
        if document == computed.document and derived in (None, computed.derived):
            self.jobs.discard_job(QueueName.ANALYSIS)
            self._set_state(version, computed, self._column_listings, displayed.has_shared_rows(key))
            return

        def compute_state() -> tuple[PipelineState, ColumnListings, bool]:
            require_unchanged_sources(document, previous)
            state = compute_analyses(document, previous, derived)
            has_same_rows = bool(state.table and displayed.table and have_same_rows(state.table, displayed.table))
            return state, build_column_listings(state), has_same_rows

        def on_result(outcome: tuple[PipelineState, ColumnListings, bool]) -> None:
            state, column_listings, _ = outcome
            if state.error and not displayed.error and not version.accepts_error:
                self._reject_version(version, state, column_listings, failure)
            else:
                self._set_state(version, *outcome)

        def on_error(error: InputError) -> None:
            if isinstance(error, SourceChangedError):
                self._revert_to_displayed()
                self.source_changed.emit(error.sources, None if derived else document)
            else:
                state = PipelineState(
                    document, previous.parsed_tables, previous.stored_tables, previous.derived, error=error
                )
                on_result((state, build_column_listings(state), False))

        self.document, self._version = document, version
        self.jobs.submit_job(QueueName.ANALYSIS, compute_state, on_result, on_error, self._revert_to_displayed)
        self.document_changed.emit()

    def _set_state(
        self, version: _Version, state: PipelineState, column_listings: ColumnListings, keeps_selection: bool
    ) -> None:
        self.selection.follow_state(state, keeps_selection)
        self.state, self._column_listings = state, column_listings
        self.document = version.document = state.document
        if version is not self._displayed_version:
            self.undo_stack.release_displaced_steps()
        self._version = self._displayed_version = version
        version.accepts_error = True
        if state.table:
            self.readable_state, self._derived_states[version] = state, state.derived
        self.document_changed.emit()
        self.state_changed.emit()

    def _reject_version(
        self, version: _Version, state: PipelineState, column_listings: ColumnListings, later_failure: Failure | None
    ) -> None:
        """Remove the current `version`, whose `state` has an error, from the undo stack, and go to its neighbour."""
        assert state.error
        steps, index = self.undo_stack.steps, self.undo_stack.index()
        if index == 0:  # the document without its automatic preset
            self._revert_to_displayed()
            self.set_failure(Failure("Nothing was undone.", state.error, ()))
        elif index < len(steps) and not later_failure:  # it was superseded before it failed, so undo or redo skips it
            is_redo = any(step.before is self._displayed_version for step in steps[:index])
            merged = self.undo_stack.merge_adjacent_steps(is_done=is_redo)
            self._compute_version(merged.after if is_redo else merged.before)
        else:
            step = steps[index - 1]
            failure = self._build_failure(step, state, column_listings)
            self.undo_stack.remove_last_done_step()
            self.selection.restore_rows()
            # A later edit that failed only because of this one stays in the remedies and in the draft.
            self._compute_version(
                step.before, replace(later_failure, title=failure.title) if later_failure else failure
            )
            self.failure_changed.emit()

    def _build_failure(self, step: UndoStep, state: PipelineState, column_listings: ColumnListings) -> Failure:
        assert state.error
        document, original = state.document, step.before.document
        versions = [
            (edit.label, _Version(apply_edit(document, edit)))
            for edit in list_remedies(state.error, document, original)
        ]
        if state.table and document.read_options != original.read_options:  # its columns may only need other roles
            versions.append(("Show the table", _Version(document, accepts_error=True)))
        remedies = [(text, partial(self._push_version, step.text, version)) for text, version in versions]
        if step.after.is_draft and state.table and len(state.table.variables) < 2:
            title = "Tick the variables to analyse. Until then, the plots show the previous ones."
            return Failure(title, state.error, remedies, (document, column_listings[document.analyses.active_key]))
        return Failure(f"Not applied: {step.text}", state.error, remedies)

    def _revert_to_displayed(self) -> None:
        """Move the undo stack to the version of `state`. Redo then retries the reverted edit."""
        for index, step in reversed(list(enumerate(self.undo_stack.steps))):
            if self._displayed_version in (step.before, step.after):
                self.undo_stack.setIndex(index if step.before is self._displayed_version else index + 1)
                return
        self.undo_stack.push_step(UndoStep("Cancel", self._version, self._displayed_version, self._compute_version))

    def build_scene(self) -> Scene:
        assert self.state, "no table is open"
        return self.state.build_scene(self.selection.rows, self.selection.projected_rows)
