"""The entries that statistics add to summary.json, and an output for each statistic that has no table."""

from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec.structs import asdict

from pcadesk.core.analysis import Analysis
from pcadesk.core.diagnostics.distances import Distances
from pcadesk.core.statistics.registry import STATISTICS
from pcadesk.export.manifest import SUMMARY_FILE_NAME
from pcadesk.export.output_directory import OutputDirectory
from pcadesk.export.outputs.output import DirectoryOutput
from pcadesk.model.state import PipelineState

SummaryBuilder = Callable[[Analysis], dict[str, Any]]


def summarise_distances(distances: Distances) -> dict[str, Any]:
    summary: dict[str, Any] = {
        "limits": asdict(distances.display_limits),
        "outlier_limits": asdict(distances.outlier_limits),
    }
    if distances.projected_outlier_limits:
        summary["projected_outlier_limits"] = asdict(distances.projected_outlier_limits)
    return summary | {"outliers": int(distances.is_outlier.sum())}


def _build_entry(key: str, build_value: SummaryBuilder, analysis: Analysis) -> dict[str, Any]:
    return {key: build_value(analysis)}


def _write_entry(name: str, directory: OutputDirectory, state: PipelineState) -> None:
    directory.summary |= SUMMARY_BUILDERS[name](state.require_analysis())


SUMMARY_BUILDERS: dict[str, SummaryBuilder] = {
    name: partial(_build_entry, name, statistic.build_summary)
    for name, statistic in STATISTICS.items()
    if statistic.build_summary
}
SUMMARY_STATISTICS = tuple(
    DirectoryOutput(
        name=name,
        label=statistic.label,
        help=statistic.help,
        file_name=SUMMARY_FILE_NAME,
        requires=statistic.requires,
        writer=partial(_write_entry, name),
    )
    for name, statistic in STATISTICS.items()
    if not statistic.build_table
)
