"""The Python API: the same pipeline as the window, with labelled pandas results."""

import os
from copy import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pcadesk.core.clustering.clusters import get_annotated_table, require_clusters
from pcadesk.core.data.table import Column, Table
from pcadesk.core.diagnostics.distances import compute_projected_distances
from pcadesk.core.edits import Change
from pcadesk.core.messages import InputError
from pcadesk.core.operations.rename import Rename
from pcadesk.core.projection import ProjectedRows, build_projection
from pcadesk.export.atomic_write import write_atomically
from pcadesk.export.outputs.figures import check_figure_changes, render_figure_files
from pcadesk.export.printed_tables import format_html_document
from pcadesk.io.detection.grid_sample import GridSample
from pcadesk.io.detection.new_rows import detect_new_table
from pcadesk.io.detection.row_parsing import DetectionRequest
from pcadesk.io.detection.sampling import sample_grid
from pcadesk.io.detection.table_detector import detect_sampled_table
from pcadesk.io.grid import FileFormat
from pcadesk.io.options import ReadOptions
from pcadesk.io.readers.typed import build_dataframe_grid
from pcadesk.io.source import Source
from pcadesk.model.batches import join_known_sheet
from pcadesk.model.document import Document
from pcadesk.model.figure_settings import FigureSettings
from pcadesk.model.new_rows import project_parsed_table, read_new_rows
from pcadesk.model.options import OPTIONS
from pcadesk.model.results import tables
from pcadesk.model.results.group_test_registry import GROUP_TEST_TABLES
from pcadesk.model.results.lazy_table import LazyTable, format_cells
from pcadesk.model.results.loadings_table import build_loadings_tables
from pcadesk.model.results.methods_text import build_methods_text
from pcadesk.model.results.summary import describe_retained_components, format_named_status_line
from pcadesk.model.state import PipelineState
from pcadesk.persistence.opening import open_analysis
from pcadesk.plots.drawing.page import FIGURE_SUFFIXES
from pcadesk.plots.settings.style import GroupColour

__all__ = ["InputError", "Results", "analyse"]

Data = Any  # a path, a list of paths, a DataFrame or a two-dimensional array
_OPTIONS_BY_KEYWORD = {name.replace("-", "_"): option for name, option in OPTIONS.items()}


def analyse(data: Data, *, reload: bool = False, analysis: str | None = None, **options: Any) -> Results:
    """Run a PCA of `data`: a DataFrame, a two-dimensional array, or the path of a table, a project or a directory.

    A list of paths is the parts of one table, or files of spectra.

    `options` are those of `pcadesk run`, with _ for -. A repeatable option takes one value or a list. With `reload`, a
    project's files are read in place of its stored tables. `analysis` names one of a project's analyses; the default
    is the active one. Raises InputError for invalid data or option values.
    """
    source, changes = _to_source(data), [_parse_keyword(keyword, value) for keyword, value in options.items()]
    check_figure_changes(changes)
    document, initial_state = Document(source or Source("DataFrame")), None
    if not source:
        read_options = document.apply(*changes).read_options
        parsed_table = detect_sampled_table(DetectionRequest(_sample_data(data, read_options)))
        initial_state = PipelineState(document, stored_tables={(document.source, read_options): parsed_table})
    state, _ = open_analysis(document, changes, reload, initial_state, analysis_name=analysis)
    table = state.require_analysis().table
    return Results(state, _select_index(data, state.source_table or table, table))


class Results:
    """The results of `analyse`. A table of samples has the index of the input DataFrame, or else the file's labels."""

    def __init__(self, state: PipelineState, index: Any) -> None:
        self._state, self._analysis, self._index = state, state.require_analysis(), index
        self.components = self._analysis.retained_count
        self.notes = [diagnostic.text for diagnostic in state.diagnostics]

    def __repr__(self) -> str:
        components = describe_retained_components(self._analysis)
        return f"<PCA: {format_named_status_line(self._state)}; components: {components}>"

    def table(self, name: str) -> pd.DataFrame:
        """Return the result table `name`, which is a value of --write, such as "distances"."""
        if name in GROUP_TEST_TABLES:
            lazy_table = GROUP_TEST_TABLES[name].build(self._state.build_scene())
            self.notes += [note.text for note in lazy_table.diagnostics if note.text not in self.notes]
            return _to_dataframe(lazy_table, None)
        if name not in tables.TABLES:
            names = ", ".join([*tables.TABLES, *GROUP_TEST_TABLES])
            raise InputError(f"There is no table “{name}”. Choose from: {names}.")
        return _to_dataframe(tables.TABLES[name].build(self._analysis), self._index)

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self.table("scores")

    @cached_property
    def eigenvectors(self) -> pd.DataFrame:
        return self.table("eigenvectors")

    @cached_property
    def loadings(self) -> pd.DataFrame:
        return self.table("loadings")

    @cached_property
    def loadings_table(self) -> pd.DataFrame:
        """The loadings as a thesis prints them: sorted and rounded, with NaN for those that are hidden."""
        table = build_loadings_tables(self._state)[0]
        return _to_dataframe(table, None).round(self._state.document.loadings_format.decimal_count)

    @property
    def loadings_html(self) -> str:
        """The page of `--write loadings-table`: that table, the variance explained and any component correlations."""
        return format_html_document(build_loadings_tables(self._state))

    @cached_property
    def variance(self) -> pd.DataFrame:
        return self.table("variance")

    @cached_property
    def permanova(self) -> pd.DataFrame:
        """The test of the groups of `test_groups`. Reading it adds the test's warnings to `notes`."""
        return self.table("permanova")

    @cached_property
    def supplementary(self) -> pd.DataFrame:
        """The fit of each annotation to the first two components, with its significance."""
        return self.table("supplementary")

    @cached_property
    def annotations(self) -> pd.DataFrame:
        table = get_annotated_table(self._analysis)
        columns = {
            table.get_display_name(column.name): table.get_text(column).to_pandas().array
            for column in table.annotations
        }
        return pd.DataFrame(columns, index=self.scores.index)

    @cached_property
    def clusters(self) -> pd.Series:
        """Each sample's cluster, from 1. Raises InputError unless `analyse` was given `clusters`."""
        return _to_cluster_series(require_clusters(self._analysis).column, self.scores.index)

    @property
    def methods(self) -> str:
        """The methods paragraph, which describes the analysis for a publication."""
        return build_methods_text(self._state)

    def write_sav(self, path: str | os.PathLike[str]) -> list[str]:
        """Write the data, with their labels, and the scores to the SPSS file `path`. Return the notes on that file."""
        from pcadesk.export.dialog_export import run_export  # imports every output
        from pcadesk.export.request import ExportRequest

        diagnostics = run_export(ExportRequest("whole", "sav"), self._state, self._state.build_scene(), Path(path))
        return [diagnostic.text for diagnostic in diagnostics]

    def save_figure(self, path: str | os.PathLike[str], figure: str | None = None, **options: Any) -> list[str]:
        """Write the plot `figure` to `path`, in the format that its suffix names. Return the notes on that file.

        `figure` is a value of --figure. By default it is the first that `analyse` was given, or else "scores".
        `options`, such as `figure_size`, `dpi` and `font`, override those of `analyse` for this file.
        """
        if not (file_format := FIGURE_SUFFIXES.get((path := Path(path)).suffix.lower())):
            raise InputError(f"“{path.name}” has no suffix of a figure. Choose from: {', '.join(FIGURE_SUFFIXES)}.")
        figure = figure or next(iter(self._state.document.figures.names), "scores")
        files, notes = self._render_figures(options | {"figure": figure, "figure_format": file_format})
        self._write_files(dict(zip([path], files.values(), strict=True)))
        return notes

    def save_figures(self, directory: str | os.PathLike[str], **options: Any) -> list[str]:
        """Write the files of `--write figures` to `directory`, with `options` as in `save_figure`. Return the notes."""
        files, notes = self._render_figures(options)
        self._write_files({Path(directory, file_name): content for file_name, content in files.items()})
        return notes

    def _render_figures(self, options: dict[str, Any]) -> tuple[dict[str, bytes], list[str]]:
        keywords = [keyword for keyword, option in _OPTIONS_BY_KEYWORD.items() if option.section is FigureSettings]
        if unknown := [keyword for keyword in options if keyword not in keywords]:
            raise TypeError(f"A figure has no option {unknown[0]!r}. It has: {', '.join(keywords)}.")
        check_figure_changes(changes := [_parse_keyword(keyword, value) for keyword, value in options.items()])
        files, diagnostics = render_figure_files(replace(self._state, document=self._state.document.apply(*changes)))
        return files, [diagnostic.text for diagnostic in diagnostics]

    def _write_files(self, contents: dict[Path, bytes]) -> None:
        with write_atomically(self._state.document.files) as batch:
            for path, content in contents.items():
                batch.add_file(path).write_bytes(content)

    def project(self, data: Data, distances: bool = False) -> pd.DataFrame:
        """Return the scores of the new rows in `data`, whose columns are matched by name.

        With `distances`, their T², Q and outlier flag are included, if the method has them. If there are clusters,
        the last column has that of the nearest centre.
        """
        projected_rows = self._project_rows(data)
        lazy_tables = [tables.build_projected_scores_table(projected_rows)]
        if distances and (row_distances := compute_projected_distances(projected_rows)):
            lazy_tables.append(tables.build_distances_table(projected_rows.table, row_distances))
        index = _select_index(data, projected_rows.table, projected_rows.table)
        parts = [_to_dataframe(lazy_table, index) for lazy_table in lazy_tables]
        if projected_rows.projection.clusters:
            parts.append(_to_cluster_series(projected_rows.table.columns[-1], parts[0].index))
        return pd.concat(parts, axis=1)

    def project_contributions(self, data: Data) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return each variable's contribution to the T², and to the Q, of the new rows in `data`."""
        projected_rows = self._project_rows(data)
        index = _select_index(data, projected_rows.table, projected_rows.table)
        t2, q = (
            _to_dataframe(tables.build_projected_contributions_table(name, projected_rows), index)
            for name in tables.CONTRIBUTION_DISTANCES
        )
        return t2, q

    def _project_rows(self, data: Data) -> ProjectedRows:
        plan, projection = self._state.new_rows_plan, build_projection(self._analysis)
        if source := _to_source(data):
            parsed_table = read_new_rows(plan, projection.input_names, source, ReadOptions())
        else:
            parsed_table = detect_new_table(_sample_data(data, ReadOptions()), plan, projection.input_names)
        return project_parsed_table(projection, plan, parsed_table, partial(join_known_sheet, self._state))


def _to_cluster_series(column: Column, index: Any) -> pd.Series:
    assert column.text is not None
    return pd.Series(pd.to_numeric(column.text.to_pandas()).array, index, "Int64", column.name)


def _parse_keyword(keyword: str, value: Any) -> Change:
    if not (option := _OPTIONS_BY_KEYWORD.get(keyword)):
        raise TypeError(f"analyse() has no option {keyword!r}. It has: {', '.join(_OPTIONS_BY_KEYWORD)}.")
    if value is None or option.is_switch:
        return option.build_change(option.default if value is None else bool(value))
    if option.name == "rename" and isinstance(value, dict):
        value = [str(Rename(str(old), str(new))) for old, new in value.items()]
    if option.name == "group-colour" and isinstance(value, dict):
        value = [str(GroupColour(str(group), colour)) for group, colour in value.items()]
    if option.name == "component-name" and isinstance(value, dict):
        value = [f"{number}={name}" for number, name in value.items()]
    texts = list(map(str, value if np.ndim(value) or isinstance(value, set) else [value]))
    if option.is_repeatable:  # the values add to those of a project, and an empty list clears them
        return option.build_change(tuple(map(option.parse_value, texts)), is_append=bool(texts))
    return option.build_change(option.parse_value(",".join(texts)))


def _to_source(data: Data) -> Source | None:
    paths = data if isinstance(data, list | tuple) and data else [data]
    return (
        Source.from_paths(list(map(os.fspath, paths)))
        if all(isinstance(path, str | os.PathLike) for path in paths)
        else None
    )


def _select_index(data: Data, source_table: Table, table: Table) -> Any:
    """Return the index of the rows of `table` in `data`, or None unless each of them is one row of a DataFrame."""
    if (
        not isinstance(data, pd.DataFrame)
        or table.is_transposed
        or table.members
        or len(data) != source_table.row_count
    ):
        return None
    return data.index if table.row_ids is None else data.index[table.row_ids]


def _sample_data(data: Data, read_options: ReadOptions) -> GridSample:
    """Return the sample of `data` for detection. Unnamed array columns are named V1, V2 and so on."""
    if not isinstance(data, pd.DataFrame):
        data = pd.DataFrame(data, copy=False)
        data = (
            data.rename(columns=lambda column_index: f"V{column_index + 1}")
            if isinstance(data.columns, pd.RangeIndex)
            else data
        )
    return sample_grid(build_dataframe_grid(data, FileFormat("frame")), read_options)


def _to_dataframe(lazy_table: LazyTable, index: Any) -> pd.DataFrame:
    """Convert `lazy_table` without its leading label and annotation columns.

    A table of samples is indexed by `index`, or else by their labels. Any other is indexed by its first column.
    """
    first_column = (
        next(column_index for column_index, source in enumerate(lazy_table.source_columns) if not source)
        if lazy_table.source_table
        else 1
    )
    columns = lazy_table.read_cells(columns=slice(first_column, None))
    if not lazy_table.source_table:
        index = pd.Index(format_cells(lazy_table.read_cells(columns=slice(1))[0]), name=lazy_table.column_names[0])
    elif index is None or len(index) != len(lazy_table.row_indices):
        table, label = lazy_table.source_table, lazy_table.source_table.label
        index = pd.Index(table.get_text(label).to_pandas(), name=table.get_display_name(label.name)) if label else None
    cells = (column if isinstance(column, np.ndarray) else column.to_pandas().array for column in columns)
    return pd.DataFrame(dict(zip(lazy_table.column_names[first_column:], cells, strict=True)), index=index, copy=False)
