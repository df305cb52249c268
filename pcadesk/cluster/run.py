"""Runs the preprocessing and the solver of a single machine over parts that stay on the Dask workers."""

from collections.abc import Sequence
from copy import replace
from pathlib import Path

from distributed import Client, KilledWorker
from msgspec import structs

from pcadesk.cluster.filtering import drop_filtered_labels, filter_remote_rows
from pcadesk.cluster.outputs import write_distances, write_scores
from pcadesk.cluster.parts import read_parts
from pcadesk.cluster.rows import RemoteRows
from pcadesk.cluster.scheduling import PartScheduler
from pcadesk.core.analysis import Analysis, build_analysis
from pcadesk.core.data.storage import memory_budget
from pcadesk.core.diagnostics.presets import AUTOMATIC_PRESET
from pcadesk.core.formatting import quote_text
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.methods.registry import METHODS
from pcadesk.core.methods.retention import CROSS_VALIDATION_RULES
from pcadesk.core.operations.filter_rows import FilterRows
from pcadesk.core.operations.operation import Operation
from pcadesk.core.preprocessing.pipeline import preprocess_table
from pcadesk.core.preprocessing.sparse_columns import restore_sparse_columns
from pcadesk.export.run_results import DEFAULT_OUTPUT_NAMES, OUTPUTS, write_results
from pcadesk.io.pivot_plan import PivotOptions
from pcadesk.model.batches import assign_design_roles
from pcadesk.model.command import list_arguments
from pcadesk.model.document import MAIN_INPUT, Document
from pcadesk.model.options import OPTIONS
from pcadesk.model.presets import describe_preset
from pcadesk.model.state import PipelineState, TableRoles

# The outputs that the workers write by parts, that follow from sums over the parts, or that the model determines.
_SUPPORTED_OUTPUTS = (
    *("scores", "distances", "permanova", "eigenvectors", "loadings", "variance", "model"),
    *("contributions", "cos2", "covariance", "adequacy", "component-correlations"),
    *("communalities", "structure", "loadings-table"),
)
_UNSUPPORTED_OPTIONS = (
    *("supplementary", "clusters", "colour-by", "group-colour"),  # they need every score
    *("exclude-rows", "rows"),  # they address rows by their position in the whole table
)
_UNSUPPORTED_VALUES: dict[str, Sequence[object]] = {
    "method": [name for name, method in METHODS.items() if not method.supports_cluster],
    "correlation": ["polychoric"],
    "transpose": [True],
    "scale": ["robust"],
    "components": CROSS_VALIDATION_RULES,
}
_CONNECTION_TIMEOUT_SECONDS = 10


def run_on_cluster(
    document: Document, address: str, output_directory: Path, extra_outputs: Sequence[str]
) -> tuple[Analysis, list[Diagnostic]]:
    """Analyse `document` on the Dask scheduler at `address`, and write the default outputs and `extra_outputs`."""
    if document.preset.name == AUTOMATIC_PRESET:
        raise InputError("--preset auto cannot work with --scheduler, which never has the rows in one place. Name one.")
    if unsupported := " ".join(_list_unsupported(document, extra_outputs)):
        raise InputError(f"{unsupported} cannot work with --scheduler, which never has all the rows in one place.")
    try:
        client = Client(address, timeout=_CONNECTION_TIMEOUT_SECONDS, set_as_default=False)
    except OSError, ValueError:
        raise InputError(f"No Dask scheduler answers at “{address}”.") from None
    with client:
        try:
            state = _compute_on_workers(PartScheduler(client, memory_budget.limit), document)
            writers = OUTPUTS | {"scores": write_scores, "distances": write_distances}
            return state.require_analysis(), write_results(state, output_directory, extra_outputs, writers=writers)
        except KilledWorker as error:
            raise InputError(f"The cluster has no worker that can finish the job: {error}") from None


def _list_unsupported(document: Document, extra_outputs: Sequence[str]) -> list[str]:
    """Return the arguments that a cluster cannot honour, and the label of each operation that has no flag."""
    changes = [
        option.build_change(document.get_value(option))
        for name, option in OPTIONS.items()
        if (issubclass(option.section, Operation) and option.section is not FilterRows)
        or (option.section is PivotOptions and document.pivot.is_requested)
        or name in _UNSUPPORTED_OPTIONS
        or document.get_value(option) in _UNSUPPORTED_VALUES.get(name, ())
    ]
    unsupported = Document().apply(*changes)
    needs_column = "permanova" in extra_outputs and document.group_tests.column is None
    return [
        *list_arguments(unsupported),
        *(
            quote_text(item.label)
            for item in document.operations
            if item not in unsupported.operations and not isinstance(item, FilterRows)
        ),
        *(f"--write {name}" for name in (*DEFAULT_OUTPUT_NAMES, *extra_outputs) if name not in _SUPPORTED_OUTPUTS),
        *["--write permanova without --test-groups"] * needs_column,
    ]


def _compute_on_workers(scheduler: PartScheduler, document: Document) -> PipelineState:
    parsed_table, role_plan, table = read_parts(scheduler, document)
    settings, preprocessing = document.settings, document.settings.preprocessing
    if (row_filter := document.get_section(FilterRows)).conditions:
        unfiltered, table = table, filter_remote_rows(table, row_filter, document.role_overrides)
        if labels := preprocessing.exclude:
            preprocessing = structs.replace(preprocessing, exclude=drop_filtered_labels(labels, unfiltered, table))
    table = restore_sparse_columns(table, document.role_overrides, preprocessing, RemoteRows.from_table)
    if preprocessing.batch:
        parts = table.parts.transform_parts(assign_design_roles, document)
        table = replace(assign_design_roles(table, document), remote_parts=parts)
    preprocessed = preprocess_table(table, preprocessing, RemoteRows.from_table)
    fit = METHODS[settings.decomposition.method].fit(preprocessed, settings.decomposition)
    analysis = build_analysis(fit, settings)
    parsed_tables = {(document.source, document.read_options): parsed_table}
    diagnostics = [*table.diagnostics, *describe_preset(document), *analysis.diagnostics]
    role_plans = {MAIN_INPUT: TableRoles(parsed_table, role_plan)}
    return PipelineState(
        document, parsed_tables, role_plans=role_plans, table=table, analysis=analysis, diagnostics=diagnostics
    )
