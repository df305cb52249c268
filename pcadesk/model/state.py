"""The PipelineState: the output of each stage that was computed for a Document."""

from copy import replace
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import Bools
from pcadesk.core.data import rowsets
from pcadesk.core.data.table import Table
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.operations.filter_rows import FilterRows
from pcadesk.core.operations.operation import Operation
from pcadesk.core.operations.registry import OPERATIONS
from pcadesk.core.operations.rename import RenameItems
from pcadesk.core.projection import ProjectedRows
from pcadesk.io.options import ReadOptions
from pcadesk.io.parsed_table import ParsedTable
from pcadesk.io.parsing.fingerprint import compute_fingerprint
from pcadesk.io.pivot_plan import PivotPlan
from pcadesk.io.role_plan import NewRowsPlan, RolePlan
from pcadesk.io.source import Source
from pcadesk.model.component_names import resolve_name_numbers
from pcadesk.model.derived import DerivedState
from pcadesk.model.document import MAIN_INPUT, NEW_ROWS_INPUT, Document
from pcadesk.model.operations import AppliedOperation, list_new_rows_operations
from pcadesk.model.pivoting import AppliedPivot
from pcadesk.model.row_matching import have_same_rows
from pcadesk.plots.group_styles import GroupSources
from pcadesk.plots.scene import Scene
from pcadesk.plots.settings.display import DisplaySettings

ParsedTables = dict[tuple[Source, ReadOptions], ParsedTable]  # keyed by the values of `Document.inputs`


class TableRoles(NamedTuple):
    """A RolePlan, and the ParsedTable for which it is valid: the wide one, if the input is pivoted."""

    parsed_table: ParsedTable
    plan: RolePlan


@dataclass(eq=False)
class PipelineState:
    """The stages that were computed for `document`. If one failed, `error` is set and the later ones are None."""

    document: Document
    parsed_tables: ParsedTables = field(default_factory=dict)  # the inputs that this state uses
    stored_tables: ParsedTables = field(default_factory=dict)  # from a project or a DataFrame; used instead of files
    derived: DerivedState = field(default_factory=DerivedState)
    pivots: dict[str, AppliedPivot] = field(default_factory=dict)  # by input name
    stored_pivots: dict[str, AppliedPivot] = field(default_factory=dict)  # from a project; used instead of detection
    role_plans: dict[str, TableRoles] = field(default_factory=dict)  # by input name
    # From a project; used instead of detection. An inactive analysis's is named like "table/2", by input name and key.
    stored_role_plans: dict[str, TableRoles] = field(default_factory=dict)
    source_table: Table | None = None  # before the operations
    next_row_id: int = 0  # greater than every row ID of this state and of its predecessors
    operations: list[AppliedOperation] = field(default_factory=list)
    table: Table | None = None  # after the operations
    analysis: Analysis | None = None
    projected_rows: ProjectedRows | None = None
    diagnostics: list[Diagnostic] = field(default_factory=list)
    error: InputError | None = None
    inactive_states: dict[int, PipelineState] = field(default_factory=dict)  # by analysis key; each has none of its own

    @property
    def analysis_states(self) -> dict[int, PipelineState]:
        """The state of each computed analysis, by key."""
        return self.inactive_states | {self.document.analyses.active_key: replace(self, inactive_states={})}

    def list_analyses(self) -> dict[int, str]:
        """Return the name of each analysis, by key. The first is the reference."""
        return self.document.analyses.names

    def has_shared_rows(self, key: int) -> bool:
        """Return whether a row index denotes the same sample in the analysis `key` as in the active one."""
        other = self.inactive_states.get(key, self)
        return bool(self.table and other.table and have_same_rows(self.table, other.table))

    def activate_analysis(self, key: int) -> PipelineState:
        """Return the state in which `key` is active. An analysis that is not computed starts from this one's stages."""
        active_key = self.document.analyses.active_key
        if key == active_key:
            return self
        states = self.analysis_states
        document = self.document.activate_analysis(key) if key in states else self.document
        derived = self.derived.activate_analysis(key, active_key)
        return replace(states.pop(key, self), document=document, derived=derived, inactive_states=states)

    @cached_property
    def display(self) -> DisplaySettings:
        """The display settings, with each `auto` field resolved."""
        return self.derived.apply(self.document).display

    @property
    def available_tables(self) -> ParsedTables:
        """Every parsed table that can be used without reading a file."""
        return self.stored_tables | self.parsed_tables

    def select_reusable_tables(self, document: Document) -> ParsedTables:
        """Return the `available_tables` that are valid for `document`, an edit of this state's document.

        New rows are parsed with the main input's cell rules and orientation, so they are read again if the read
        options, the pivot or the orientation change, unless a project stored them.
        """
        old = self.document
        if (
            document.read_options == old.read_options
            and document.pivot == old.pivot
            and document.role_overrides.transpose == old.role_overrides.transpose
        ):
            return self.available_tables
        valid_keys = {key for input_name, key in old.inputs.items() if input_name != NEW_ROWS_INPUT}
        return self.stored_tables | {key: table for key, table in self.parsed_tables.items() if key in valid_keys}

    @property
    def parsed_table(self) -> ParsedTable:
        """The parsed table of the main input."""
        return self.parsed_tables[self.document.source, self.document.read_options]

    @property
    def new_rows_plan(self) -> NewRowsPlan:
        """How new rows are read. Raises `error` if the main input could not be read."""
        if (roles := self.role_plans.get(MAIN_INPUT)) is None:
            raise self.error or InputError("There is no table yet.")
        new_rows_plan = NewRowsPlan.from_read_plan(roles.parsed_table.plan, self.document.read_options, roles.plan)
        return replace(
            new_rows_plan, operations=list_new_rows_operations(self.document), pivot=roles.parsed_table.pivot
        )

    def get_table_before(self, operation_type: type[Operation]) -> Table | None:
        """Return the table to which an operation of `operation_type` applies, whether or not the document has one."""
        later_types = OPERATIONS[OPERATIONS.index(operation_type) :]
        return next((item.before for item in self.operations if type(item.operation) in later_types), self.table)

    @property
    def group_sources(self) -> GroupSources:
        return GroupSources(self.get_table_before(RenameItems), self.get_table_before(FilterRows))

    def require_analysis(self) -> Analysis:
        """Return the analysis. Raises `error` if any stage failed."""
        if self.analysis is None or self.error:
            raise self.error or InputError("There is no analysis yet.")
        return self.analysis

    def build_scene(
        self, selection: Bools | None = None, projected_selection: Bools | None = None, analysis_key: int | None = None
    ) -> Scene:
        """Return the scene of the analysis `analysis_key`, by default the active one. Raises its `error` if it failed.

        The selections are masks of the active analysis's rows. An analysis with other rows gets none.
        """
        if analysis_key is not None and analysis_key != self.document.analyses.active_key:
            if analysis_key not in self.inactive_states:
                raise self.error or InputError("That analysis has been removed.")
            if not self.has_shared_rows(analysis_key):
                selection = projected_selection = None
            return self.activate_analysis(analysis_key).build_scene(selection, projected_selection)
        return Scene(
            self.require_analysis(),
            self.display,
            selection,
            self.projected_rows,
            self.group_sources,
            self.document.group_tests,
            projected_selection,
            self.document.loadings_format.is_unsorted,
        )

    def renumber_rows(self) -> Document:
        """Return the document with each row ID replaced by the row's position, which is its ID on a first read."""
        table = self.source_table
        if not table or table.row_ids is None:
            return self.document
        return self.document.map_row_ids(lambda row_ids: rowsets.format_mask(table.find_rows(row_ids)))

    def resolve_document(self) -> Document:
        """Return a document that reproduces this state without derived state, as a command line must."""
        document = self.derived.apply(self.renumber_rows())
        return resolve_name_numbers(document, self.analysis) if self.analysis else document

    def store_input(
        self,
        input_name: str,
        source: Source,
        parsed_table: ParsedTable,
        plan: RolePlan | None,
        pivot: PivotPlan | None = None,
    ) -> None:
        """Set the source of the input `input_name`, and the table and plans that a project holds for it.

        Two inputs with the same source, read options and fingerprint share the first table that was stored. If only
        the fingerprints differ, as when two files of one name both resolve to the file beside the project, the later
        input's path is moved into a subdirectory named `input_name`, so that each input keeps its own table.
        """
        self.document = self.document.replace_source(input_name, source)
        other_table = self.stored_tables.get(self.document.inputs[input_name])
        if other_table and compute_fingerprint(other_table) != compute_fingerprint(parsed_table):
            path = Path(source.path)
            source = structs.replace(source, path=str(path.parent / input_name / path.name))
            self.document = self.document.replace_source(input_name, source)
        parsed_table = self.stored_tables.setdefault(self.document.inputs[input_name], parsed_table)
        self.stored_pivots[input_name] = applied = AppliedPivot.from_plan(parsed_table, self.document, pivot)
        if plan:
            self.stored_role_plans[input_name] = TableRoles(applied.after, plan)
