"""An annotation from the selections that the user named."""

from collections.abc import Callable
from copy import replace

import numpy as np

from pcadesk.core.data import arrow
from pcadesk.core.data.rowsets import RowSet
from pcadesk.core.data.table import Column, GroupOrigin, Role, Table, make_unique_names
from pcadesk.core.operations.operation import Operation, OperationInputs
from pcadesk.core.options import Settings

GROUP_COLUMN_NAME = "My groups"


class Group(Settings, frozen=True):
    name: str
    row_ids: RowSet


class NameGroups(Operation, frozen=True, tag="groups"):
    """Add an annotation with each row's group name. A row that is in several groups belongs to the last."""

    label = "Named groups"
    adds_annotations = True

    groups: tuple[Group, ...] = ()

    def apply(self, table: Table, inputs: OperationInputs) -> Table:
        codes = np.zeros(table.row_count, np.intp)
        for code, group in enumerate(self.groups, 1):
            codes[table.find_rows(group.row_ids)] = code
        if not codes.any():
            return table
        text = arrow.take_rows(arrow.from_strings(["", *(group.name for group in self.groups)]), codes)
        name = make_unique_names([GROUP_COLUMN_NAME], existing_names=list(table.columns_by_name))[0]
        column = Column(name, Role.ANNOTATION, text=text, origin=GroupOrigin.SELECTION)
        return replace(table, columns=(*table.columns, column))

    def map_row_ids(self, convert: Callable[[str], str]) -> NameGroups:
        return NameGroups(tuple(Group(group.name, ids) for group in self.groups if (ids := convert(group.row_ids))))
