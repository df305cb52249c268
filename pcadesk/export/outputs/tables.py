"""An output for each result table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pcadesk.core.analysis import Analysis
from pcadesk.core.diagnostics.distances import compute_distances
from pcadesk.export.output_directory import OutputDirectory
from pcadesk.export.outputs.output import Output
from pcadesk.export.outputs.statistics import SUMMARY_BUILDERS, summarise_distances
from pcadesk.model.results.lazy_table import LazyTable
from pcadesk.model.results.tables import TABLES, ResultTable, build_scores_table, mark_excluded_rows
from pcadesk.model.state import PipelineState
from pcadesk.plots.scene import Scene


@dataclass(frozen=True, kw_only=True)
class TableOutput(Output):
    """A table, which a run writes as CSV and the export dialog in any table format."""

    builder: Callable[[Scene], LazyTable]
    # Replaces `builder`, and makes the export dialog offer its arguments: a component count and the leading columns.
    custom_builder: Callable[[Analysis, int | None, str], LazyTable] | None = None
    build_summary: Callable[[Analysis], dict[str, Any]] | None = None  # entries of summary.json
    needs_new_rows: bool = False

    def build_table(
        self, scene: Scene, component_count: int | None = None, leading_columns: str = "annotations"
    ) -> LazyTable:
        """Return the table, with an `excluded` column if it lists the analysis's rows and some are excluded."""
        if self.custom_builder:
            table = self.custom_builder(scene.analysis, component_count, leading_columns)
        else:
            table = self.builder(scene)
        self.check_capabilities(scene.analysis)  # last, as a builder's own error names the quantity that is missing
        return mark_excluded_rows(table, scene.analysis)

    def __call__(self, directory: OutputDirectory, state: PipelineState) -> None:
        directory.write_table(self.file_name, self.build_table(state.build_scene()))
        if self.build_summary:
            directory.summary |= self.build_summary(state.require_analysis())


_DEFAULT_NAMES = ("scores", "eigenvectors", "loadings", "variance")
_CUSTOM_BUILDERS = {"scores": build_scores_table}
_SUMMARY_BUILDERS = SUMMARY_BUILDERS | {"distances": lambda analysis: summarise_distances(compute_distances(analysis))}


def _build_output(name: str, table: ResultTable) -> TableOutput:
    return TableOutput(
        name=name,
        label=table.label,
        help=table.help,
        file_name=f"{name}.csv",
        requires=table.requires,
        is_default=name in _DEFAULT_NAMES,
        builder=lambda scene: table.build(scene.analysis),
        custom_builder=_CUSTOM_BUILDERS.get(name),
        build_summary=_SUMMARY_BUILDERS.get(name),
    )


RESULT_TABLES = tuple(_build_output(name, table) for name, table in TABLES.items())
