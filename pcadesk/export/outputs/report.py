"""The HTML report."""

from pathlib import Path

from pcadesk.core.messages import Diagnostic
from pcadesk.export.outputs.output import FileOutput
from pcadesk.model.default_display import apply_default_display
from pcadesk.model.state import PipelineState


def _write_report(state: PipelineState, path: Path) -> list[Diagnostic]:
    from pcadesk.export.report import render_report  # imports matplotlib and Jinja2

    path.write_text(render_report(apply_default_display(state)), "utf-8")
    return []


REPORT = FileOutput(
    name="report",
    label="Report",
    help="One page with the figures, the main tables, the notes and this methods paragraph.",
    file_name="report.html",
    dialog_index=0,
    write_file=_write_report,
)
