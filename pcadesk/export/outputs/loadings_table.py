"""The loadings table as a page that a word processor opens."""

from pathlib import Path

from pcadesk.core.messages import Diagnostic
from pcadesk.core.methods.capabilities import HasLoadings
from pcadesk.export.outputs.output import FileOutput
from pcadesk.model.state import PipelineState


def _write_loadings_table(state: PipelineState, path: Path) -> list[Diagnostic]:
    from pcadesk.export.printed_tables import format_html_document
    from pcadesk.model.results.loadings_table import build_loadings_tables

    path.write_text(format_html_document(build_loadings_tables(state)), "utf-8")
    return []


LOADINGS_TABLE = FileOutput(
    name="loadings-table",
    label="Loadings table",
    help="The loadings as a thesis prints them, with the variance explained, as a page that Word opens.",
    file_name="loadings-table.html",
    requires=(HasLoadings,),
    write_file=_write_loadings_table,
)
