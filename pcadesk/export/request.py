"""One export from the window: what to write, in which format and with which options."""

from copy import replace
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from pcadesk.core.data.table import make_unique_names
from pcadesk.export.outputs.output import FileOutput
from pcadesk.export.outputs.registry import ANALYSIS_OUTPUTS, TABLE_OUTPUTS
from pcadesk.export.table_formats import TABLE_FORMATS
from pcadesk.model.figures import prepare_figure
from pcadesk.model.results.lazy_table import LazyTable, build_text_column
from pcadesk.model.state import PipelineState
from pcadesk.plots.drawing.page import FIGURE_SUFFIXES, Page
from pcadesk.plots.drawing.spec import PlotSpec, ViewRange
from pcadesk.plots.registry import PLOTS
from pcadesk.plots.scene import Scene
from pcadesk.plots.settings.display import LABEL_GROUPS_KEY

ExportKind = Literal["table", "figure", "whole"]  # "whole" is an output of the whole analysis, with a fixed format

# The (suffix, format) pairs of each kind. A format's first suffix is its default.
_SUFFIX_FORMATS: dict[ExportKind, list[tuple[str, str]]] = {
    "table": [(table_format.suffix, name) for name, table_format in TABLE_FORMATS.items()],
    "figure": list(FIGURE_SUFFIXES.items()),
    "whole": [],
}


def _insert_label_groups(table: LazyTable, scene: Scene) -> LazyTable:
    """Insert the groups that the labels suggest after the annotations, if those groups colour the plots."""
    if scene.display.colour != LABEL_GROUPS_KEY or not (column := scene.get_column(LABEL_GROUPS_KEY)):
        return table
    (name,) = make_unique_names([scene.get_column_label(column.name)], table.column_names)
    annotations, *other_groups = table.column_groups
    return replace(table, column_groups=[annotations, build_text_column(name, column.text), *other_groups])


class FigurePreview(NamedTuple):
    png: bytes
    caption: str  # for a manuscript
    height: float  # in millimetres; an automatic height can depend on what the plots show


@dataclass(frozen=True)
class ExportRequest:
    """QSettings stores the last request as JSON, so `kind`, `name` and `format` must keep their names.

    A figure's page, titles and panels are those of the Document.
    """

    kind: ExportKind
    name: str  # a key of TABLE_OUTPUTS, FIGURES or ANALYSIS_OUTPUTS, according to `kind`, or PANELS_FIGURE_NAME
    format: str = ""  # a key of TABLE_FORMATS or FIGURE_FORMATS
    component_count: int | None = None  # of the scores; None means the retained components
    leading_columns: str = "annotations"  # the table's columns that precede the scores
    selected_only: bool = False
    zoom: ViewRange | None = None  # of a single plot
    shows_selection: bool = False  # a figure emphasises the selected rows

    @property
    def suffix(self) -> str:
        """The suffix of the file, or an empty string if the export is a directory."""
        if self.kind != "whole":
            return next(suffix for suffix, name in _SUFFIX_FORMATS[self.kind] if name == self.format)
        output = ANALYSIS_OUTPUTS[self.name]
        return Path(output.file_name).suffix if isinstance(output, FileOutput) else ""

    @property
    def suffixes(self) -> list[str]:
        """The suffixes of each format that `kind` offers."""
        return [suffix for suffix, _ in _SUFFIX_FORMATS[self.kind]]

    def with_format_from_suffix(self, path: Path) -> ExportRequest:
        """Return the request in the format that the suffix of `path` names, if there is one."""
        names = [name for suffix, name in _SUFFIX_FORMATS[self.kind] if suffix == path.suffix.lower()]
        return replace(self, format=names[0]) if names and self.format not in names else self

    def build_table(self, scene: Scene) -> LazyTable:
        output = TABLE_OUTPUTS[self.name]
        selection = scene.selection if self.selected_only and not output.needs_new_rows else None
        table = output.build_table(scene, self.component_count, self.leading_columns)
        if output.custom_builder and self.leading_columns in ("annotations", "all"):
            table = _insert_label_groups(table, scene)
        return table.select_rows(selection)

    def prepare_figure(self, state: PipelineState, scene: Scene) -> tuple[list[PlotSpec], Page]:
        """`scene` has the window's selection, which a plot of contributions needs even if it is not to be shown."""
        uses_selection = self.shows_selection or (self.name in PLOTS and PLOTS[self.name].describes_selection)
        selections = (scene.selection, scene.projected_selection) if uses_selection else (None, None)
        return prepare_figure(state, self.name, state.build_scene(*selections), self.zoom)
