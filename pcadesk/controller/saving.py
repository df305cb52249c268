"""Commands that save a project, and the prompt about unsaved work."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from pcadesk.controller.base import Controller
from pcadesk.controller.jobs import QueueName
from pcadesk.controller.session import Session
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.export.project_file import ProjectChangedError, ProjectFile
from pcadesk.model.sources import SourceChangedError, describe_change
from pcadesk.model.state import PipelineState
from pcadesk.persistence.project import PROJECT_SUFFIX
from pcadesk.view.dialogs import prompts
from pcadesk.view.widgets import Choices
from pcadesk.view.window import MainWindow


class SaveController(Controller):
    """A `continuation` is the action, such as opening or quitting, that waits until no unsaved work is left."""

    def __init__(self, session: Session, window: MainWindow, on_saved: Callable[[Path], object]) -> None:
        super().__init__(session, window)
        self._on_saved = on_saved

    def save_project(self, continuation: Callable[[], object] | None = None) -> None:
        if self.session.project_file:
            self._save_to_file(self.session.project_file, continuation)
        else:
            self.save_project_as(continuation)

    def save_project_as(self, continuation: Callable[[], object] | None = None) -> None:
        current_file, opened_revision = self.session.project_file, self.session.opened_revision
        default_name = Path(self.document.source.name).stem + PROJECT_SUFFIX
        default_path = current_file.path if current_file else Path(self.last_directory, default_name)
        path = prompts.ask_save_path(self.window, "Save the project", default_path)
        if path and self.session.opened_revision == opened_revision:
            file = current_file if current_file and current_file.path == path else ProjectFile(path)
            self._save_to_file(file, continuation)

    def _save_to_file(self, file: ProjectFile, continuation: Callable[[], object] | None) -> None:
        """Save the current document, even if it is edited or another is opened before the job runs."""
        session, workspace_state = self.session, self.window.workspace.get_state()
        read_tables, revision, data_revision = session.bind_table_reader(), session.revision, session.data_revision

        def is_still_open() -> bool:
            return session.opened_revision <= revision

        def submit_save() -> None:
            on_cancel = partial(self.window.show_status_message, "Not saved")
            self.jobs.submit_job(QueueName.SAVE, write_project, on_result, on_error, on_cancel, key=file.path)

        def write_project() -> tuple[PipelineState, list[Diagnostic]]:
            state = read_tables()
            return state, file.write(state, workspace_state)

        def on_result(outcome: tuple[PipelineState, list[Diagnostic]]) -> None:
            state, diagnostics = outcome
            if is_still_open():
                session.mark_saved(state, data_revision, file)
            self._on_saved(file.path)
            self.window.show_status_message(f"Saved {file.path.name}")
            if diagnostics:
                text = " ".join(diagnostic.text for diagnostic in diagnostics)
                prompts.show_message_box(self.window, "Saved", text, [("OK", run_continuation)])
            else:
                run_continuation()

        def run_continuation() -> None:
            if continuation and session.revision == revision:
                continuation()
            elif continuation and is_still_open():
                self.confirm_discard(continuation)

        def replace_file() -> None:
            file.stamp = ()
            submit_save()

        def on_error(error: InputError) -> None:
            if isinstance(error, ProjectChangedError):
                save_as = [("Save as…", partial(self.save_project_as, continuation))] if is_still_open() else []
                answers: Choices = [*save_as, ("Replace it", replace_file), ("Cancel", None)]
                prompts.show_message_box(
                    self.window, "Changed on disk", f"{error} Replacing it loses those changes.", answers
                )
            elif isinstance(error, SourceChangedError):
                prompts.show_message_box(self.window, "Not saved", describe_change(error.sources))
            else:
                prompts.show_message_box(self.window, "Not saved", str(error))

        submit_save()

    def confirm_discard(self, continuation: Callable[[], object]) -> None:
        """Call `continuation` once the user has saved or discarded any unsaved work, and not if they cancel."""
        if not self.session.is_modified:
            continuation()
            return
        question = f"Save your work on “{self.document.source.name}” as a project first?"
        if project_file := self.session.project_file:
            question = f"Save your changes to “{project_file.path.name}” first?"
        answers: Choices = [
            ("Save", partial(self.save_project, continuation)),
            ("Don't save", continuation),
            ("Cancel", None),
        ]
        prompts.show_message_box(self.window, "Unsaved work", question, answers)
