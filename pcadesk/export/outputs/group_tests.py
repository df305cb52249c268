"""An output for the test of groups, and one for the supplementary variables."""

from pcadesk.export.outputs.tables import TableOutput
from pcadesk.model.results.group_test_registry import GROUP_TEST_TABLES

GROUP_TEST_OUTPUTS = tuple(
    TableOutput(name=name, label=table.label, help=table.help, file_name=f"{name}.csv", builder=table.build)
    for name, table in GROUP_TEST_TABLES.items()
)
