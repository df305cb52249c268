"""The data with their scores, as an SPSS file."""

from pathlib import Path

from pcadesk.core.messages import Diagnostic
from pcadesk.export.outputs.output import FileOutput
from pcadesk.model.state import PipelineState


def _write_spss_file(state: PipelineState, path: Path) -> list[Diagnostic]:
    from pcadesk.export.spss.scores_file import write_scores_file  # imports pandas and pyreadstat

    return write_scores_file(state, path)


SPSS_FILE = FileOutput(
    name="sav",
    label="Data and scores (SPSS)",
    help="A .sav file of the data with their labels, the scores as new variables, and this methods paragraph.",
    file_name="scores.sav",
    dialog_index=3,
    write_file=_write_spss_file,
)
