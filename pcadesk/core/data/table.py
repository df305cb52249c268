"""The Table: columns with their roles, numeric values and source text."""

import re
from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from msgspec import Struct

from pcadesk.core.arrays import NO_ROWS, Bools, Floats, Ints
from pcadesk.core.data import arrow, rowsets
from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.data.parts import Parts, SinglePart
from pcadesk.core.formatting import format_list, format_names, quote_text, shorten_text
from pcadesk.core.messages import Diagnostic

SOURCE_COLUMN_NAME = "column in the file"  # the annotation that holds the full names of shortened sample labels
LABEL_GROUPS_NAME = "Label groups"  # the groups that the labels suggest, in settings and saved files
GROUPS_DISPLAY_NAME = "Group"  # the reader of a figure or a report does not know where the groups came from
_MAX_LABEL_SEARCH_ROWS = 100_000
_AXIS_TITLE_BY_UNIT = {
    "nm": "Wavelength (nm)",
    **dict.fromkeys(("µm", "um"), "Wavelength (µm)"),
    **dict.fromkeys(("cm-1", "cm⁻¹"), "Wavenumber (cm⁻¹)"),
    "ppm": "Chemical shift (ppm)",
    "Hz": "Frequency (Hz)",
    "eV": "Energy (eV)",
    "keV": "Energy (keV)",
}
_NUMERIC_NAME_PATTERN = re.compile(rf"\s*(-?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?)\s*({'|'.join(_AXIS_TITLE_BY_UNIT)})?\s*")


class Role(StrEnum):
    """How the analysis uses a column."""

    VARIABLE = "variable"
    LABEL = "label"
    ANNOTATION = "annotation"
    DROPPED = "left out"  # a measurement with too few values to be a variable


class RoleReason(StrEnum):
    """Why a numeric column is not a variable. The column list shows these values, and projects store them."""

    COUNTER = "counter"
    IDENTIFIER = "identifier"
    DATE = "date"
    LABELLED_CODES = "labelled codes"
    CATEGORY = "category"
    DESIGN_FACTOR = "design factor"
    SETTING = "instrument setting"
    CONTINUOUS = "continuous"
    BOOKKEEPING = "bookkeeping"
    BACKGROUND = "not an item"
    UNCERTAINTY = "uncertainty"
    POSITION = "position"
    OUTSIDE_TABLE = "beside the table"
    NOT_WAVELENGTH = "not a wavelength"
    NOT_FEATURE = "not a feature"
    FEATURE_PROPERTY = "describes the features"
    OTHER_FAMILY = "another measure"
    SUMMARY = "sums up the samples"
    EMPTY = "empty"
    MOSTLY_BELOW_LIMIT = "mostly below a limit"
    MOSTLY_MISSING = "mostly gaps"
    USER_CHOICE = "by choice"
    JOINED = "joined"
    NOT_IN_MODEL = "not in the model"


class GroupOrigin(StrEnum):
    """How an annotation's groups were formed from the scores. A test of such groups would be circular."""

    SELECTION = "selection"
    CLUSTERING = "clustering"


class FeatureKind(StrEnum):
    """What the variables are, if detection could tell from their names or from the exporting program."""

    GENE = "genes"
    PROTEIN = "proteins"
    METABOLITE = "metabolites"
    TAXON = "taxa"
    SPECIES = "species"
    WAVELENGTH = "wavelengths"


class Level(NamedTuple):
    """One category of a categorical variable."""

    variable: str
    name: str
    value: float | None = None  # the number that its cells were read as, such as 1 for `yes`


class Column(Struct, frozen=True, eq=False, gc=False):
    name: str
    role: Role
    index: int | None = None  # the column's index in `Table.numbers`
    text: arrow.StringArray | None = None  # the source text; a purely numeric column may have none
    values: Floats | None = None  # for a numeric column outside `Table.numbers`, such as a joined one
    missing_count: int = 0
    below_limit_rows: Ints = NO_ROWS  # sorted indices of the rows that are below a detection limit
    reason: RoleReason | None = None
    level: Level | None = None  # for an indicator, which is 1 in the rows of that level and 0 in the others
    origin: GroupOrigin | None = None  # None for a column that comes from a file

    @property
    def is_numeric(self) -> bool:
        return self.index is not None or self.values is not None

    @property
    def source_name(self) -> str:
        """The name of this column in the table, or of the column whose level it indicates."""
        return self.level.variable if self.level else self.name

    @property
    def is_quantity(self) -> bool:
        """Whether the values are magnitudes, rather than text or category codes."""
        return self.is_numeric and self.reason not in (
            RoleReason.LABELLED_CODES,
            RoleReason.CATEGORY,
            RoleReason.DESIGN_FACTOR,
        )


class MemberRows(NamedTuple):
    """The rows that were combined into the rows of a table."""

    row_ids: Ints
    indices: Ints  # for each of `row_ids`, the index of the row that it is part of


class Table(Struct, SinglePart, frozen=True, eq=False, dict=True, weakref=True):
    """Columns with roles, over one matrix of numbers.

    Settings refer to rows by row ID, since labels repeat and indices shift. A row's ID is its index in the table as it
    was first read, and stays with the row when the file is read again or an operation removes other rows. A row that
    combines several stands for the IDs of all its `members`.
    """

    columns: tuple[Column, ...]
    numbers: ChunkedMatrix
    diagnostics: tuple[Diagnostic, ...] = ()
    is_transposed: bool = False
    variable_axis_title: str = ""  # what the variables' names measure, such as `Wavelength (nm)`
    # What describes the variables, such as gene names or question texts. Each array is indexed by `Column.index`.
    variable_annotations: Mapping[str, arrow.StringArray] = {}
    feature_kind: FeatureKind | None = None
    row_ids: Ints | None = None  # from 0; None where they equal the row indices
    members: MemberRows | None = None
    # Of the annotations that are analysed as categorical variables. They are in `numbers`, and not in `columns`.
    indicators: tuple[Column, ...] = ()
    # The user's names for columns, by `Column.name`. Results show these, while settings and models use the originals.
    display_names: Mapping[str, str] = {}
    # The Tables on a cluster that hold the cells. `numbers` then has only their shape, and every `text` is empty.
    remote_parts: Parts | None = None
    row_offset: int = 0  # of one of those parts: the index of its first row in the whole table

    @property
    def parts(self) -> Parts:
        return self.remote_parts or self

    def is_remote(self, column: Column) -> bool:
        return self.remote_parts is not None and column.name in self.columns_by_name

    def locate_rows(self, rows: Ints) -> Ints:
        """Return the indices in this part of those `rows` of the whole table that it holds."""
        rows = rows - self.row_offset
        return rows[(rows >= 0) & (rows < self.row_count)]

    @property
    def row_count(self) -> int:
        return self.numbers.row_count

    @cached_property
    def columns_by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @cached_property
    def variables(self) -> list[Column]:
        """The numeric variables."""
        return [column for column in self.columns if column.role is Role.VARIABLE]

    @cached_property
    def levels(self) -> dict[str, Level]:
        """The level of each of `indicators`, by the indicator's name."""
        return {column.name: column.level for column in self.indicators if column.level}

    @cached_property
    def category_names(self) -> frozenset[str]:
        """The names of the annotations that are categorical variables."""
        return frozenset(level.variable for level in self.levels.values())

    @cached_property
    def label(self) -> Column | None:
        return next((column for column in self.columns if column.role is Role.LABEL), None)

    @cached_property
    def annotations(self) -> list[Column]:
        """The label column, if any, followed by the annotation columns."""
        others = [column for column in self.columns if column.role is Role.ANNOTATION]
        return [self.label, *others] if self.label else others

    def get_display_name(self, name: str) -> str:
        """Return the name under which results show the column or indicator `name`."""
        if (level := self.levels.get(name)) and level.variable in self.display_names:
            return f"{self.display_names[level.variable]}={level.name}"
        if name == LABEL_GROUPS_NAME and self.columns_by_name.keys().isdisjoint((name, GROUPS_DISPLAY_NAME)):
            return GROUPS_DISPLAY_NAME
        return self.display_names.get(name, name)

    def select_matrix(self, columns: Sequence[Column]) -> ChunkedMatrix:
        """Return a view of `columns` in `numbers`. Each column must have an `index`."""
        return self.numbers.select_columns(np.array([column.index for column in columns], np.intp))

    def get_values(self, column: Column) -> Floats:
        if column.values is not None:
            return column.values
        assert column.index is not None, f"column {column.name!r} is not numeric"
        return self.numbers.get_column(column.index)

    def get_text(self, column: Column, rows: Ints | None = None) -> arrow.StringArray:
        """Return the source text of `column`, or else its formatted numbers, for `rows` or for every row.

        On a cluster, `rows` must be a sample in ascending order.
        """
        if self.is_remote(column):
            assert rows is not None, f"rows is None, and column {column.name!r} is on a cluster"
            return arrow.from_strings([*chain(*self.parts.map_parts(_list_part_cells, column.name, rows))])
        if column.text is not None:
            return column.text if rows is None else arrow.take_rows(column.text, rows)
        values = self.get_values(column) if rows is None else self.select_matrix([column]).take_rows(rows)[:, 0]
        return arrow.format_numbers(values)

    def get_row_ids(self) -> Ints:
        return np.arange(self.row_count) if self.row_ids is None else self.row_ids

    def find_rows(self, row_ids: str) -> Bools:
        """Return a mask of the rows in the set `row_ids`. IDs that no row has are ignored."""
        if self.members and row_ids:
            member_ids, indices = self.members
            is_absent = ~rowsets.build_mask(row_ids, int(member_ids.max()) + 1)[member_ids]
            return np.bincount(indices[is_absent], minlength=self.row_count) == 0
        if self.row_ids is None or not row_ids:
            return rowsets.build_mask(row_ids, self.row_count)
        return rowsets.build_mask(row_ids, int(self.row_ids.max()) + 1)[self.row_ids]

    def format_row_ids(self, mask: Bools) -> str:
        """Return the set of IDs of the rows in `mask`. The inverse of `find_rows`."""
        if self.members:
            return rowsets.format_mask(np.bincount(self.members.row_ids[mask[self.members.indices]]) > 0)
        return rowsets.format_mask(mask if self.row_ids is None else np.bincount(self.row_ids[mask]) > 0)

    def get_row_names(self, rows: Ints) -> list[str]:
        """Return the shortened label of each of `rows`, or `Row N` if it has none."""
        labels = self.get_text(self.label, rows).to_pylist() if self.label else [""] * len(rows)
        numbers = np.add(rows, self.row_offset + 1)
        return [shorten_text(label) or f"Row {number}" for label, number in zip(labels, numbers, strict=True)]

    def format_row_titles(self, rows: Ints, format_name: Callable[[str], str] = quote_text) -> list[str]:
        """Return an unambiguous title for each of `rows`: its name passed through `format_name`.

        The row number is added if the label is duplicated, or if the table is too large to search for duplicates.
        """
        counts = np.zeros(len(rows), np.intp)
        if self.label and len(rows) and self.row_count <= _MAX_LABEL_SEARCH_ROWS:
            labels = self.get_text(self.label, rows)
            counts += sum(self.parts.map_parts(_count_equal_cells, self.label.name, labels))

        def format_title(name: str, number: int, count: int) -> str:
            is_unique = name == f"Row {number}" or count == 1
            return format_name(name) if is_unique else f"{format_name(name)} (row {number:,})"

        numbers = (rows + self.row_offset + 1).tolist()
        return list(map(format_title, self.get_row_names(rows), numbers, counts, strict=True))

    def format_row_list(self, rows: Ints) -> str:
        """List the titles of the first few `rows`, for a message."""
        return format_list(self.format_row_titles(rows[:5]), total_count=len(rows))


def _list_part_cells(part: Table, name: str, rows: Ints) -> list[str]:
    return list(part.get_text(part.columns_by_name[name], part.locate_rows(rows)).to_pylist())


def _count_equal_cells(part: Table, name: str, cells: arrow.StringArray) -> Ints:
    text = part.get_text(part.columns_by_name[name])
    return np.array([pc.equal(text, cell).true_count for cell in cells])


def parse_numeric_name(name: str) -> float:
    """Return the number in a column name such as `450 nm` (a wavelength, mass or time), or NaN."""
    match = _NUMERIC_NAME_PATTERN.fullmatch(name)
    return float(match[1].replace(",", ".")) if match else np.nan


def infer_axis_title(names: Sequence[str]) -> str:
    """Infer an axis title from numeric column `names`, by their unit or as consecutive years. Empty if unknown."""
    if (match := _NUMERIC_NAME_PATTERN.fullmatch(names[0])) and match[2]:
        return _AXIS_TITLE_BY_UNIT[match[2]]
    are_years = parse_numeric_name(names[0]) in range(1900, 2101) and parse_numeric_name(names[-1]) <= 2100
    return "Year" if are_years and (np.diff([parse_numeric_name(name) for name in names]) == 1).all() else ""


def make_unique_names(names: Sequence[str], existing_names: Sequence[str] = ()) -> list[str]:
    """Add a suffix such as ` (2)` to each of `names` that repeats an earlier one or is in `existing_names`."""
    if len({*names, *existing_names}) == len(names) + len(existing_names):
        return list(names)
    used, reserved, last_suffix = set(existing_names), {*names, *existing_names}, dict[str, int]()
    result = []
    for name in names:
        candidate = name
        while candidate in (used if candidate == name else reserved):
            last_suffix[name] = last_suffix.get(name, 1) + 1
            candidate = f"{name} ({last_suffix[name]})"
        used.add(candidate)
        reserved.add(candidate)
        result.append(candidate)
    return result


def describe_renamed_columns(subject: str, original_names: Sequence[str], new_names: Sequence[str]) -> list[Diagnostic]:
    """Return a diagnostic that lists the `new_names` that differ from `original_names`, if any do.

    `subject` is the plural noun that starts the message.
    """
    renamed = tuple(new for old, new in zip(original_names, new_names, strict=True) if old != new)
    text = f"{subject} that repeat a name are renamed {format_names(renamed)}."
    return [Diagnostic("repeated-names", text, columns=renamed)] if renamed else []
