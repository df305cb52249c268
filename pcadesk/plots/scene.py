"""The inputs of a plot, and the lookups and formatting that the plots share."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pcadesk.core.analysis import Analysis, format_component_name
from pcadesk.core.arrays import Bools, Floats, Ints
from pcadesk.core.clustering.clusters import get_annotated_table
from pcadesk.core.data.groups import get_groups
from pcadesk.core.data.label_groups import infer_label_groups
from pcadesk.core.data.table import (
    GROUPS_DISPLAY_NAME,
    Column,
    FeatureKind,
    GroupOrigin,
    Role,
    Table,
    parse_numeric_name,
)
from pcadesk.core.diagnostics.distances import compute_distances
from pcadesk.core.diagnostics.presets import match_preset
from pcadesk.core.formatting import format_number, format_percent, shorten_text
from pcadesk.core.methods.capabilities import HasDistances
from pcadesk.core.projection import ProjectedRows
from pcadesk.core.statistics.group_tests.settings import GroupTestSettings
from pcadesk.plots.group_styles import GroupSources
from pcadesk.plots.settings.display import DISTANCE_NAMES, LABEL_GROUPS_KEY, DisplaySettings, StyleKey
from pcadesk.plots.variable_labels import build_variable_labels, resolve_label_key

MAX_NAME_LENGTH = 28
MAX_ROW_NAME_LENGTH = 160  # on a category axis, which wraps or elides a name to its own width
MIN_COORDINATE_COUNT = 8  # fewer variables that are named by numbers get no numeric axis
_SUBSET_TITLE = "Subset"  # of the named selections, if other groups have GROUPS_DISPLAY_NAME
_FILE_SUFFIX = re.compile(r"(?:[ _.-].*)?\.[a-zA-Z]\w{1,5}$")


@dataclass(frozen=True, eq=False)
class Scene:
    """An analysis with its display settings, its selected rows and its projected new rows."""

    analysis: Analysis
    display: DisplaySettings
    selection: Bools | None = None  # never all False
    projected_rows: ProjectedRows | None = None
    group_sources: GroupSources = GroupSources()  # noqa: RUF009
    group_tests: GroupTestSettings = field(default_factory=GroupTestSettings)
    projected_selection: Bools | None = None  # of `projected_rows`; never all False, and None with a `selection`
    is_loadings_unsorted: bool = False  # the `is_unsorted` of the loadings table, which its heat map follows

    @property
    def table(self) -> Table:
        return get_annotated_table(self.analysis)

    @property
    def is_standardised(self) -> bool:
        """Whether every analysed column has unit variance, which an indicator does not."""
        return self.analysis.settings.decomposition.scale == "standard" and not self.analysis.preprocessed.levels

    def get_axis_components(self, count: int = 2) -> list[int]:
        """Return the components on the first `count` axes, or fewer if the analysis has fewer.

        A chosen component that does not exist is replaced by the first unused one.
        """
        computed_count = self.analysis.computed_count
        chosen = self.display.axes[: min(count, computed_count)]
        unused = (component for component in range(computed_count) if component not in chosen)
        return [component if component < computed_count else next(unused) for component in chosen]

    @property
    def component(self) -> int:
        """The component of the plots that show a single one."""
        chosen = self.display.component
        return self.get_axis_components()[0] if chosen is None or chosen >= self.analysis.computed_count else chosen

    def format_axis_title(self, component: int) -> str:
        prefix = "Rotated " if self.analysis.rotation and component < self.analysis.retained_count else ""
        default_name = format_component_name(component)
        percentage = format_percent(self.analysis.variance_ratios[component])
        if name := self.analysis.naming.names.get(component):
            return f"{name.text} ({prefix.lower()}{default_name}, {percentage})"
        return f"{prefix}{default_name} ({percentage})"

    @cached_property
    def hidden_rows(self) -> Bools | None:
        """The mask of the rows in the groups that the user has hidden, or None if there are none."""
        column = self.get_column(self.display.colour) if self.display.hidden else None
        if not column or column.role is Role.VARIABLE or not (groups := get_groups(self.table, column)):
            return None
        is_hidden = np.isin([*groups.names, ""], self.display.hidden)[groups.codes]
        return is_hidden if is_hidden.any() else None

    def mask_off_scale_rows(self, values: Floats) -> Floats:
        """Return `values`, of shape (n,), with NaN for the excluded and hidden rows that must not extend an axis.

        Those are the rows that lie outside the range of the other rows by more than a fifth of its width.
        """
        is_ignored = self.analysis.preprocessed.excluded_mask
        if self.hidden_rows is not None and (self.analysis.preprocessed.fitted_mask & ~self.hidden_rows).sum() > 1:
            is_ignored = is_ignored | self.hidden_rows
        if not is_ignored.any():
            return values
        masked = np.where(is_ignored, np.nan, values)
        low, high = np.fmin.reduce(masked), np.fmax.reduce(masked)
        return np.where(np.abs(values - (low + high) / 2) <= 0.7 * (high - low), values, masked)

    def get_view_key(self, *components: int) -> tuple[object, ...]:
        """Return a key that changes only when `components` do, so that a zoom survives other edits."""
        sources, score_transform = self.analysis.build_score_transform(components)
        return components, self.analysis.spectrum.variances[sources].tobytes(), score_transform.tobytes()

    def format_name(self, original: str) -> str:
        """Return the display name of `original`, shortened to MAX_NAME_LENGTH."""
        return shorten_text(self.display.get_display_name(original), MAX_NAME_LENGTH)

    def get_column_label(self, name: str) -> str:
        """Return the user's name for the column `name`, or else its label from a variable annotation, or `name`."""
        if level := self.table.levels.get(name):
            return f"{self.get_column_label(level.variable)}={self.display.get_display_name(level.name)}"
        labels = build_variable_labels(self.table, self.display.variable_labels)
        new_name = self.table.get_display_name(name)
        return new_name if new_name != name else self.display.names.get(name) or labels.get(name, name)

    def format_column_name(self, name: str) -> str:
        """Return the title of the column `name` in a figure, where the named selections are not "My groups"."""
        label, column = self.get_column_label(name), self.table.columns_by_name.get(name)
        if label == name and column and column.origin is GroupOrigin.SELECTION:
            has_other_groups = GROUPS_DISPLAY_NAME in self.table.columns_by_name or infer_label_groups(self.table)
            return _SUBSET_TITLE if has_other_groups else GROUPS_DISPLAY_NAME
        return shorten_text(label, MAX_NAME_LENGTH)

    def format_variable_names(self, indices: Ints, max_length: int = MAX_ROW_NAME_LENGTH) -> list[str]:
        variables = self.analysis.preprocessed.variables
        return [shorten_text(self.get_column_label(variables[index].name), max_length) for index in indices]

    def parse_coordinates(self, columns: Sequence[Column]) -> Floats | None:
        """Return the number in each column's name, such as a wavelength, or None unless every name has one.

        The numbers of genes or peaks, and names that an annotation replaces, are identifiers and no coordinates.
        """
        if (
            len(columns) < MIN_COORDINATE_COUNT
            or np.isnan(parse_numeric_name(columns[0].name))
            or self.table.feature_kind not in (None, FeatureKind.WAVELENGTH)
            or resolve_label_key(self.table, self.display.variable_labels)
        ):
            return None
        coordinates = np.array([parse_numeric_name(column.name) for column in columns])
        return None if np.isnan(coordinates).any() else coordinates

    @cached_property
    def curve_positions(self) -> Floats | None:
        """The x of each fitted variable in a curve: its coordinate, or its column number in an unnamed spectrum."""
        variables = self.analysis.preprocessed.variables
        if self.analysis.preprocessed.levels:
            return None
        if (coordinates := self.parse_coordinates(variables)) is not None:
            return coordinates
        is_unnamed = re.fullmatch(r"V\d+", variables[0].name)
        is_spectrum = is_unnamed and (preset := match_preset(self.table)) and preset.name == "spectra"
        return np.array([column.index for column in variables], float) + 1 if is_spectrum else None

    def format_point_labels(self, rows: Ints) -> list[str]:
        """Return the display names of `rows`. Labels that are file paths lose their common directory and suffix."""
        names, table = self.table.get_row_names(rows), self.table
        sample = table.get_text(table.label, np.arange(min(table.row_count, 200))).to_pylist() if table.label else [""]
        suffix_match = _FILE_SUFFIX.search(os.path.commonprefix([label[::-1][:80] for label in sample])[::-1])
        if not suffix_match or not table.label:
            return list(map(self.format_name, names))
        directory = re.sub(r"[^/\\]*$", "", os.path.commonprefix(sample))
        labels = table.get_text(table.label, rows).to_pylist()
        stems = (label.removeprefix(directory).removesuffix(suffix_match[0]) for label in labels)
        return [
            shorten_text(self.display.names.get(name, stem or name), MAX_NAME_LENGTH)
            for name, stem in zip(names, stems, strict=True)
        ]

    def format_group_names(self, names: Sequence[str]) -> list[str]:
        """Return display names. Long `names` lose a common prefix and a final parenthesis if they stay distinct."""
        short_names = list(names)
        if len(names) > 1 and max(map(len, names)) > MAX_NAME_LENGTH:
            prefix = re.sub(r"[^\W_]*$", "", os.path.commonprefix(short_names))
            trimmed = [re.sub(r"\s*\([^()]*\)$", "", name.removeprefix(prefix)) for name in names]
            short_names = trimmed if len(set(trimmed) - {""}) == len(names) else short_names
        return [
            shorten_text(self.display.names.get(name, short_name), MAX_NAME_LENGTH)
            for name, short_name in zip(names, short_names, strict=True)
        ]

    def get_column(self, key: StyleKey | str | None) -> Column | None:
        """Return the column that `key` names, if the table has it."""
        if key == LABEL_GROUPS_KEY:
            return infer_label_groups(self.table)
        return self.table.columns_by_name.get(key.name) if isinstance(key, StyleKey) and key.kind == "column" else None

    def get_numeric_values(self, key: StyleKey | str | None) -> Floats | None:
        """Return the values, of shape (n,), of the distance or numeric column that `key` names, if it exists."""
        if isinstance(key, StyleKey) and key.kind == "distance" and self.analysis.supports(HasDistances):
            distances = compute_distances(self.analysis)
            return distances.t2 if key.name == DISTANCE_NAMES[0] else distances.q
        column = self.get_column(key)
        return self.table.get_values(column) if column and column.is_numeric else None


def format_value(value: float) -> str:
    """Format `value` for a tooltip or a legend."""
    return "no value" if np.isnan(value) else format_number(value)
