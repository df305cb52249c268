"""The registry of outputs, in the order in which they are listed and written."""

from pcadesk.export.outputs.analysis_workbook import WORKBOOK
from pcadesk.export.outputs.figures import ALL_FIGURES
from pcadesk.export.outputs.group_tests import GROUP_TEST_OUTPUTS
from pcadesk.export.outputs.loadings_table import LOADINGS_TABLE
from pcadesk.export.outputs.model import MODEL
from pcadesk.export.outputs.new_rows import NEW_DISTANCES, NEW_SCORES
from pcadesk.export.outputs.output import Output
from pcadesk.export.outputs.project import PROJECT
from pcadesk.export.outputs.report import REPORT
from pcadesk.export.outputs.scripts import SCRIPTS
from pcadesk.export.outputs.spss_file import SPSS_FILE
from pcadesk.export.outputs.statistics import SUMMARY_STATISTICS
from pcadesk.export.outputs.tables import RESULT_TABLES, TableOutput

_REGISTRY: tuple[Output, ...] = (
    *RESULT_TABLES,
    *GROUP_TEST_OUTPUTS,
    NEW_SCORES,
    NEW_DISTANCES,
    MODEL,
    *SUMMARY_STATISTICS,
    ALL_FIGURES,
    LOADINGS_TABLE,
    WORKBOOK,
    SPSS_FILE,
    REPORT,
    PROJECT,
    SCRIPTS,
)

# The values of --write.
OUTPUTS = {
    output.name: output for output in _REGISTRY if not (isinstance(output, TableOutput) and output.needs_new_rows)
}
DEFAULT_OUTPUT_NAMES = tuple(output.name for output in _REGISTRY if output.is_default)

# The sections of the export dialog. Its figures are those of the plot registry.
TABLE_OUTPUTS = {output.name: output for output in _REGISTRY if isinstance(output, TableOutput)}
ANALYSIS_OUTPUTS = {
    output.name: output
    for output in sorted(_REGISTRY, key=lambda output: output.dialog_index or 0)
    if output.dialog_index is not None
}
