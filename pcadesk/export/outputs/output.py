"""The declaration of an output."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pcadesk.core.analysis import Analysis
from pcadesk.core.messages import Diagnostic
from pcadesk.core.methods.capabilities import Capability
from pcadesk.export.output_directory import OutputDirectory
from pcadesk.model.state import PipelineState

OutputWriter = Callable[[OutputDirectory, PipelineState], None]


@dataclass(frozen=True, kw_only=True)
class Output(ABC):
    """An entry of `registry.OUTPUTS`. It is callable, as an OutputWriter."""

    name: str  # the value of --write
    label: str
    help: str
    file_name: str  # of its main file or subdirectory, inside the output directory
    requires: tuple[type[Capability], ...] = ()
    is_default: bool = False  # every run writes it, if the method has its capabilities
    dialog_index: int | None = None  # its position under "Everything" in the export dialog; None omits it there

    @abstractmethod
    def __call__(self, directory: OutputDirectory, state: PipelineState) -> None:
        """Write the output to `directory`. Raise InputError if it does not apply to the method or the data."""

    def check_capabilities(self, analysis: Analysis) -> None:
        for capability in self.requires:
            analysis.require_capability(capability, f"“{self.label}”")


@dataclass(frozen=True, kw_only=True)
class FileOutput(Output):
    """An output of one file, which the export dialog can save under any name."""

    write_file: Callable[[PipelineState, Path], list[Diagnostic]]  # returns the diagnostics about that file

    def __call__(self, directory: OutputDirectory, state: PipelineState) -> None:
        self.check_capabilities(state.require_analysis())
        directory.file_diagnostics += self.write_file(state, directory.add_file(self.file_name))


@dataclass(frozen=True, kw_only=True)
class DirectoryOutput(Output):
    """An output that needs the output directory. The export dialog saves it in a new one, with the default outputs."""

    writer: OutputWriter

    def __call__(self, directory: OutputDirectory, state: PipelineState) -> None:
        self.check_capabilities(state.require_analysis())
        self.writer(directory, state)
