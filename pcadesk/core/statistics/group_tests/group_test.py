"""The test of one annotation's groups in an analysis, and the groupings that cannot be tested."""

from collections.abc import Callable
from copy import replace
from dataclasses import dataclass

import numpy as np

from pcadesk.core.analysis import Analysis, format_component_name
from pcadesk.core.arrays import Floats, Ints
from pcadesk.core.caching import cache_by_owner
from pcadesk.core.data import arrow
from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.data.groups import MAX_GROUP_COUNT, GroupCoding, get_group_coding
from pcadesk.core.data.parts import Parts
from pcadesk.core.data.table import Column, GroupOrigin, Role, Table
from pcadesk.core.edits import Edit, append, assign
from pcadesk.core.formatting import quote_text, shorten_text
from pcadesk.core.messages import InputError
from pcadesk.core.methods.fit import Fit
from pcadesk.core.operations.column_types import SetColumnTypes
from pcadesk.core.preprocessing.local_rows import LocalRows
from pcadesk.core.preprocessing.scaling import Standardiser
from pcadesk.core.roles import RoleOverrides
from pcadesk.core.statistics.group_tests.permanova import Permanova
from pcadesk.core.statistics.group_tests.permutation import GroupedRows, count_part_groups
from pcadesk.core.statistics.group_tests.settings import GroupTestSettings

_ORIGIN_PHRASES = {
    GroupOrigin.SELECTION: "were selected by hand after seeing the data",
    GroupOrigin.CLUSTERING: "are clusters of these same scores",
}


@dataclass(frozen=True, eq=False)
class Grouping:
    """The rows that have a group and are not excluded. The groups are in order of first appearance.

    They include the rows that a robust or kernel fit only projects, since those can be a whole group.
    """

    column: Column
    names: list[str]
    parts: Parts  # a GroupedRows of unscaled values for each part of the table, whose codes are indices into `names`

    @property
    def local_part(self) -> GroupedRows:
        assert isinstance(self.parts, GroupedRows), f"parts is a {type(self.parts).__name__}, expected GroupedRows"
        return self.parts

    @property
    def rows(self) -> Ints:
        return self.local_part.rows

    @property
    def codes(self) -> Ints:
        return self.local_part.codes

    def take_first_rows(self, table: Table, max_count: int) -> tuple[Ints, Ints]:
        """Return the indices in `table` and the codes of the first `max_count` rows."""
        offsets = table.parts.map_parts(getattr, "row_offset")
        part_rows = zip(offsets, self.parts.map_parts(_take_first_rows, max_count), strict=True)
        rows, codes = np.hstack([(rows + offset, codes) for offset, (rows, codes) in part_rows])[:, :max_count]
        return rows, codes


@dataclass(frozen=True, eq=False)
class GroupTest:
    grouping: Grouping
    components: tuple[int, ...]  # those that are tested; empty for all the variables
    permanova: Permanova


def build_grouping(analysis: Analysis, column: Column) -> Grouping:
    """Raise InputError, with the reason, if the groups of `column` cannot be tested."""
    table = analysis.table
    name = quote_text(table.get_display_name(column.name))
    if column.origin:
        raise InputError(
            f"The groups of {name} {_ORIGIN_PHRASES[column.origin]}, so a test would find that they differ even in "
            "random data. Test groups that were defined independently, such as a treatment or a site."
        )
    if column.role is Role.VARIABLE or column.name in table.category_names:
        edit = Edit(f"Set {shorten_text(column.name, 30)} aside", append(RoleOverrides, ignore=(column.name,)))
        raise InputError(f"{name} is one of the analysed variables, so its groups differ by construction.", edit)
    if not (groups := get_group_coding(table, column)):
        if column.is_quantity:
            edit = Edit("Treat it as categorical", append(SetColumnTypes, categorical=(column.name,)))
            max_count = min(MAX_GROUP_COUNT, table.row_count // 2)
            has_repeats = not table.is_remote(column) and len(np.unique(table.get_values(column))) <= max_count
            raise InputError(f"{name} is a continuous number, so it forms no groups to test.", *[edit] * has_repeats)
        raise InputError(f"{name} has more than {MAX_GROUP_COUNT} groups, which is the most that can be tested.")
    grouped = analysis.fit.input_data.source.transform_parts(_select_grouped_rows, groups)
    codes = list(dict.fromkeys(code for part_codes in grouped.map_parts(_list_codes) for code in part_codes))
    if len(codes) < 2:
        raise InputError(f"{name} has fewer than two groups among the samples in the fit.")
    if len(codes) == count_part_groups(grouped).sum():
        raise InputError(f"Each group of {name} has one sample, so no variation within groups can be estimated.")
    return Grouping(column, [groups.names[code] for code in codes], grouped.transform_parts(_renumber_groups, codes))


def _select_grouped_rows(rows: LocalRows, groups: GroupCoding) -> GroupedRows:
    codes = groups.encode_rows(rows.table)
    indices = np.flatnonzero(rows.fitted_mask & (codes >= 0))
    return GroupedRows(rows.data, indices, codes[indices])


def _list_codes(grouped: GroupedRows) -> list[int]:
    """Return the distinct codes in order of first appearance."""
    return list(arrow.from_numpy(grouped.codes).unique().to_pylist())


def _renumber_groups(grouped: GroupedRows, old_codes: list[int]) -> GroupedRows:
    new_codes = np.zeros(max(old_codes) + 1, np.intp)
    new_codes[old_codes] = range(len(old_codes))
    return replace(grouped, codes=new_codes[grouped.codes])


def _take_first_rows(grouped: GroupedRows, max_count: int) -> tuple[Ints, Ints]:
    return grouped.rows[:max_count], grouped.codes[:max_count]


def _set_transform(grouped: GroupedRows, transform: Callable[[Floats], Floats]) -> GroupedRows:
    return replace(grouped, transform=transform)


def _project_rows(grouped: GroupedRows, standardiser: Standardiser, weights: Floats) -> GroupedRows:
    scores = grouped.matrix.transform_blocks(lambda block, _: standardiser.transform(block) @ weights, "Projecting")
    return replace(grouped, matrix=scores)


def compute_group_test(analysis: Analysis, column: Column, components: tuple[int, ...] = ()) -> GroupTest:
    """Test the groups of `column` in Z, or in the scores on `components`. Cached."""
    if components and (last := max(components)) >= analysis.computed_count:
        edit = Edit("Test all variables", assign(GroupTestSettings, components=None))
        raise InputError(f"There is no {format_component_name(last)} to test.", edit)
    if components:
        return _test_scores(analysis, column, components)
    tests = _get_variable_tests(analysis.fit)
    if column not in tests:
        grouping, z = build_grouping(analysis, column), analysis.fit.z
        grouped = grouping.parts.transform_parts(_set_transform, z.standardiser.transform)
        tests[column] = GroupTest(grouping, (), Permanova(grouped))
    return tests[column]


@cache_by_owner
def _get_variable_tests(_: Fit) -> dict[Column, GroupTest]:
    """The owner is the fit, since these tests do not depend on signs, rotation or the retained components."""
    return {}


@cache_by_owner
def _test_scores(analysis: Analysis, column: Column, components: tuple[int, ...]) -> GroupTest:
    grouping = build_grouping(analysis, column)
    if isinstance(grouping.parts, GroupedRows):
        grouped = replace(grouping.parts, matrix=ChunkedMatrix.from_array(analysis.compute_scores(components)))
    else:  # a cluster keeps no scores, and its methods are linear
        weights = analysis.project_rows(np.eye(analysis.fit.z.shape[1]), components)
        grouped = grouping.parts.transform_parts(_project_rows, analysis.fit.z.standardiser, weights)
    return GroupTest(grouping, components, Permanova(grouped))
