"""Projects the rows of another table onto a fit."""

from collections.abc import Callable, Sequence
from copy import replace

from pcadesk.core.data.table import Table
from pcadesk.core.messages import InputError
from pcadesk.core.projection import ProjectedRows, Projection
from pcadesk.io.detection.file_format.spectra_grid import ModelAxis
from pcadesk.io.detection.new_rows import detect_new_roles, detect_new_table
from pcadesk.io.detection.sampling import sample_source
from pcadesk.io.options import ReadOptions
from pcadesk.io.parsed_table import ParsedTable
from pcadesk.io.readers.registry import list_parts
from pcadesk.io.role_plan import NewRowsPlan, RolePlan
from pcadesk.io.source import Source
from pcadesk.model.operations import combine_new_rows
from pcadesk.model.pivoting import pivot_new_rows


def read_new_rows(plan: NewRowsPlan, inputs: Sequence[str], source: Source, options: ReadOptions) -> ParsedTable:
    """Parse `source` with the cell rules in `plan`. `inputs` are the column names that the model needs."""
    stamp = source.get_file_stamp()
    sample = sample_source(source, options, model_axis=ModelAxis.from_inputs(inputs, plan.axis_title, plan.axis))
    further_parts = [(part, options) for part in list_parts(source, sample.grid.format)[1:]]
    return replace(detect_new_table(sample, plan, inputs, further_parts), file_stamp=stamp)


def project_table(projection: Projection, plan: NewRowsPlan, roles: RolePlan, table: Table) -> ProjectedRows:
    """Project `table`, whose columns `roles.input_columns` maps to the model's inputs."""
    table = combine_new_rows(table, plan.operations)
    category_columns = set(map(roles.input_columns.get, projection.category_names))
    columns = {column.name: column for column in table.columns if column.is_numeric or column.name in category_columns}
    if not columns.keys() >= set(roles.input_columns.values()):
        raise InputError("The project is damaged: it names columns that the new samples lack.")
    return projection.project_table(table, [columns[roles.input_columns[name]] for name in projection.input_names])


def project_parsed_table(
    projection: Projection,
    plan: NewRowsPlan,
    parsed_table: ParsedTable,
    annotate: Callable[[Table], Table] = lambda table: table,
) -> ProjectedRows:
    """Pivot `parsed_table` if it is long, detect the roles of its columns, `annotate` it, and project its rows."""
    parsed_table = pivot_new_rows(parsed_table, plan, projection.input_names).after
    roles, table = detect_new_roles(parsed_table, plan.overrides, projection.input_names, projection.category_names)
    return project_table(projection, plan, roles, annotate(table))
