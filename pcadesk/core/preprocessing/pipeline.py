"""Runs the stages of preprocessing on a Table."""

from copy import replace
from functools import cached_property

import numpy as np
from msgspec import Struct

from pcadesk.core.arrays import Bools, Ints
from pcadesk.core.data.categories import group_indicators, merge_indicators
from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.data.table import Column, Level, Table
from pcadesk.core.linalg.moments import Moments
from pcadesk.core.messages import Diagnostic
from pcadesk.core.preprocessing.batches.correction import BatchCorrection
from pcadesk.core.preprocessing.chain import StepChain
from pcadesk.core.preprocessing.filters.variable_filter import AppliedFilter
from pcadesk.core.preprocessing.imputation import ImputationRecord
from pcadesk.core.preprocessing.imputer import Imputer
from pcadesk.core.preprocessing.local_rows import LocalRows, get_local_rows
from pcadesk.core.preprocessing.low_imputer import LowImputer
from pcadesk.core.preprocessing.row_source import RowSource
from pcadesk.core.preprocessing.stages.registry import STAGES, Stage
from pcadesk.core.preprocessing.state import PreprocessingState, RowSourceFactory
from pcadesk.core.settings import PreprocessingSettings


class PreprocessedData(Struct, frozen=True, eq=False, dict=True):
    """The unscaled data that a method fits, with the fitted steps that produced them."""

    table: Table
    settings: PreprocessingSettings
    input_columns: list[Column]  # the columns that the transforms read
    variables: list[Column]  # the input columns that are in the fit, and then the indicators that are
    source: RowSource  # every row of the variables, transformed and imputed
    moments: Moments  # of the rows in the fit
    low_imputer: LowImputer | None  # of the input columns, before the transforms
    imputer: Imputer | None
    missing: ImputationRecord
    chain: StepChain
    constant_names: list[str]  # of the variables that were removed for having no variance
    short_segment_names: list[str]  # of the variables that were removed for having too few neighbours
    filters: list[AppliedFilter]
    top_removed_count: int  # the number of variables that --top removed
    diagnostics: list[Diagnostic]
    batch_correction: BatchCorrection | None = None

    @property
    def local_rows(self) -> LocalRows:
        return get_local_rows(self.source)

    @property
    def data(self) -> ChunkedMatrix:
        return self.local_rows.data

    @property
    def fitted_mask(self) -> Bools:
        return self.local_rows.fitted_mask

    @property
    def excluded_mask(self) -> Bools:
        return self.local_rows.excluded_mask

    @cached_property
    def variable_names(self) -> list[str]:
        return [column.name for column in self.variables]

    @cached_property
    def levels(self) -> dict[str, Level]:
        """The level of each indicator in the fit, by the indicator's name."""
        return {column.name: column.level for column in self.variables if column.level}

    @property
    def numeric_count(self) -> int:
        return len(self.variables) - len(self.levels)

    @cached_property
    def numeric_variables(self) -> list[Column]:
        return self.variables[: self.numeric_count]

    @cached_property
    def source_variables(self) -> list[Column]:
        """The variables as the user counts them, with one column for each categorical variable."""
        return merge_indicators(self.variables) if self.levels else self.variables

    @cached_property
    def variable_starts(self) -> Ints:
        """The index in `variables` at which each of `source_variables` starts."""
        starts = [positions[0] for positions in group_indicators(self.variables).values()]
        return np.array([*range(self.numeric_count), *starts])

    @property
    def missing_cell_count(self) -> int:
        return sum(column.missing_count for column in self.source_variables)

    @property
    def batch_count(self) -> int:
        """The number of means that were estimated from the fitted rows, each of which costs a degree of freedom."""
        return len(self.batch_correction.names) if self.batch_correction else 1

    def restrict_rows(self, fitted_mask: Bools, moments: Moments) -> PreprocessedData:
        """Return a copy that fits only the rows in `fitted_mask`, whose moments are `moments`."""
        return replace(self, source=replace(self.local_rows, fitted_mask=fitted_mask), moments=moments)


def run_stages(
    table: Table,
    settings: PreprocessingSettings,
    build_rows: RowSourceFactory = LocalRows.from_table,
    stop: Stage | None = None,
) -> PreprocessingState:
    """Run the stages that precede `stop`, or all of them."""
    state = PreprocessingState(table, settings, build_rows)
    for stage in STAGES[: STAGES.index(stop) if stop else None]:
        stage(state)
    return state


def preprocess_table(
    table: Table, settings: PreprocessingSettings, build_rows: RowSourceFactory = LocalRows.from_table
) -> PreprocessedData:
    """Apply `settings` to `table`. `build_rows` creates the RowSource, which is local by default."""
    state = run_stages(table, settings, build_rows)
    moments = state.compute_moments(state.rows.needs_scatter(len(state.variables)))
    input_columns = state.input_columns or [column for column in state.variables if not column.level]
    return PreprocessedData(
        table=table,
        settings=settings,
        input_columns=input_columns,
        variables=state.variables,
        source=state.rows,
        moments=moments,
        low_imputer=state.low_imputer and state.low_imputer.select_variables([column.name for column in input_columns]),
        imputer=state.imputer,
        batch_correction=state.batch_correction,
        missing=state.missing,
        chain=state.chain or StepChain([column.name for column in input_columns]),
        constant_names=state.constant_names,
        short_segment_names=state.short_segment_names,
        filters=state.filters,
        top_removed_count=state.top_removed_count,
        diagnostics=state.describe_constant_variables() + state.diagnostics,
    )
