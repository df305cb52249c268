"""Writes a project, but not over a version that another window or program has saved."""

from dataclasses import dataclass
from pathlib import Path

from pcadesk.core.formatting import quote_text
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.export.atomic_write import write_atomically
from pcadesk.io.source import Source
from pcadesk.model.state import PipelineState
from pcadesk.model.workspace import WorkspaceState
from pcadesk.persistence.project import MAX_EMBEDDED_CELL_COUNT, save_project


class ProjectChangedError(InputError):
    """The file on disk is not the version that was last read or written."""


@dataclass(eq=False)
class ProjectFile:
    path: Path
    stamp: tuple[int, ...] = ()  # identifies the version last read or written; if empty, any version is replaced

    def read_stamp(self) -> tuple[int, ...]:
        return Source(str(self.path)).get_file_stamp()

    def write(
        self, state: PipelineState, workspace: WorkspaceState, max_cell_count: int = MAX_EMBEDDED_CELL_COUNT
    ) -> list[Diagnostic]:
        """Save atomically, embedding tables of up to `max_cell_count` cells, and return the diagnostics."""
        with write_atomically(state.document.files) as batch, batch.add_file(self.path).open("wb") as file:
            diagnostics = save_project(state, workspace, file, max_cell_count)
            if self.stamp and self.read_stamp() not in (self.stamp, ()):
                raise ProjectChangedError(
                    f"{quote_text(self.path.name)} has been changed by another window or program since this one opened "
                    "or saved it."
                )
        self.stamp = self.read_stamp()
        return diagnostics
