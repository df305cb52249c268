"""Weighs the evidence that a table is long, and completes the user's choice of its columns."""

from collections.abc import Iterator
from copy import replace
from typing import NamedTuple

from pcadesk.core.caching import cache_by_owner
from pcadesk.core.data.partition import Partition
from pcadesk.core.data.table import FeatureKind
from pcadesk.core.evidence import DECISIVE, STRONG, WEAK, Observation, Verdict, weigh_evidence
from pcadesk.core.formatting import format_names, quote_text
from pcadesk.core.messages import InputError
from pcadesk.io.detection.omics.species import is_species_list
from pcadesk.io.detection.pivot.companions import add_companions
from pcadesk.io.detection.pivot.headings import Heading, classify_heading
from pcadesk.io.detection.pivot.index import SampleIndex, detect_index
from pcadesk.io.detection.pivot.key_columns import (
    HEAD_ROW_COUNT,
    MIN_LEVEL_VARIANCE_RATIO,
    compute_level_variance_ratio,
    count_head_values,
    find_result_column,
    list_fractions,
    list_measurements,
    list_named_analytes,
    list_unnamed_analytes,
)
from pcadesk.io.detection.pivot.programs import find_report_plan
from pcadesk.io.detection.pivot.screening import may_be_long
from pcadesk.io.parsed_table import ParsedTable
from pcadesk.io.parsing.pivot.keys import is_nested, partition_column, partition_rows, require_column
from pcadesk.io.pivot_plan import PivotOptions, PivotPlan, build_pivot_reversal

_MIN_SAMPLE_COUNT = 3
_MIN_SPECIES_COUNT = 6
_MIN_VARIABLES_PER_SAMPLE = 1.5
_MAX_OTHER_MEASUREMENT_COUNT = 5


class Proposal(NamedTuple):
    plan: PivotPlan
    verdict: Verdict


@cache_by_owner
def recognize_long_table(table: ParsedTable) -> Proposal | None:
    """Return the pivot that `table` suggests, or None unless the evidence is enough to ask."""
    if table.pivot or table.remote_fingerprint or table.plan.axis_title is not None:
        return None
    if plan := find_report_plan(table):
        has_samples = partition_rows(table, plan.index).count >= _MIN_SAMPLE_COUNT
        return Proposal(plan, Verdict.ACT) if has_samples else None
    if not may_be_long(table):
        return None
    return next((item for item in _iter_proposals(table, PivotOptions()) if item.verdict >= Verdict.ASK), None)


def complete_options(table: ParsedTable, options: PivotOptions) -> PivotPlan:
    """Return the plan with the columns of `options`, and the likeliest for the others. Raises InputError if none is."""
    index, columns = (
        tuple(dict.fromkeys(require_column(table, name).name for name in names))
        for names in (options.index, options.columns)
    )
    values = options.values and require_column(table, options.values).name
    names = [*index, *columns, *filter(None, [values])]
    if repeated := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
        raise InputError(f"{format_names(repeated)} cannot have two roles in the pivot.", build_pivot_reversal())
    if report := find_report_plan(table):
        plan = replace(
            report, index=index or report.index, columns=columns or report.columns, values=values or report.values
        )
        if len({*plan.index, *plan.columns, plan.values}) > len(plan.index) + len(plan.columns):
            return plan
    proposals = list(_iter_proposals(table, PivotOptions(index=index, columns=columns, values=values)))
    if not proposals:
        raise InputError(
            "A pivot needs a column of results, and a column that names their variables. The table seems to lack one. "
            "Name them with --pivot-values and --pivot-columns.",
            build_pivot_reversal(),
        )
    return next((item for item in proposals if item.verdict >= Verdict.ASK), proposals[0]).plan


def _iter_proposals(table: ParsedTable, options: PivotOptions) -> Iterator[Proposal]:
    """Yield a proposal for each column that may name the variables, the likeliest first."""
    used_names = *options.index, *options.columns
    values = require_column(table, options.values) if options.values else find_result_column(table, used_names)
    if not values:
        return
    used_names += (values.name,)
    keys = [options.columns]
    if not options.columns:
        names = list_named_analytes(table, used_names) or list_unnamed_analytes(table, values, used_names)
        keys = [(name, *list_fractions(table, name, used_names)) for name in names]
    for columns in keys:
        plan = add_companions(table, PivotPlan(index=options.index, columns=columns, values=values.name))
        variables = partition_rows(table, columns)
        if options.index:
            index = SampleIndex.from_names(table, options.index, variables)
        else:
            index = detect_index(table, variables, {*columns, *plan.result_columns})
        positions = {name: position for position, name in enumerate(table.plan.column_names)}
        plan = replace(plan, index=options.index or tuple(sorted(index.names, key=positions.__getitem__)))
        if variables.count >= _MIN_SPECIES_COUNT and is_species_list(columns[0], values.name):
            plan = replace(plan, feature_kind=FeatureKind.SPECIES)
        yield Proposal(plan, weigh_evidence(_observe_layout(table, plan, index, variables)))


def _observe_layout(
    table: ParsedTable, plan: PivotPlan, index: SampleIndex, variables: Partition
) -> Iterator[Observation]:
    """Yield nothing unless samples and variables cross. Without a name, they must also fill a grid about once."""
    row_count, values = table.numbers.row_count, require_column(table, plan.values)
    analyte_heading = Heading.ANALYTE if plan.feature_kind else classify_heading(plan.columns[0])
    is_grid = index.cell_count >= 0.8 * row_count and 2 * index.variables_per_sample >= variables.count
    if index.samples.count < _MIN_SAMPLE_COUNT or not (is_grid or analyte_heading is Heading.ANALYTE):
        return
    if analyte_heading is Heading.ANALYTE:
        yield Observation(STRONG, f"{quote_text(plan.columns[0])} names what is measured")
    elif analyte_heading:
        yield Observation(-WEAK, f"{quote_text(plan.columns[0])} identifies a sample")
    elif compute_level_variance_ratio(table, plan.columns[0], values) > MIN_LEVEL_VARIANCE_RATIO:
        yield Observation(WEAK, f"{quote_text(plan.columns[0])} sets the order of magnitude")
    if classify_heading(plan.values) is Heading.RESULT:
        yield Observation(WEAK, f"{quote_text(plan.values)} names no variable")
    if plan.unit:
        yield Observation(STRONG, "each row has a unit")
    if index.variables_per_sample < _MIN_VARIABLES_PER_SAMPLE:
        yield Observation(-STRONG, "most samples have one result")
    if 5 * index.cell_count < row_count:
        yield Observation(-STRONG, "most results would be averaged")
    others = [
        column
        for column in list_measurements(table)
        if column.name not in (*plan.index, *plan.columns, *plan.result_columns)
        and classify_heading(column.name) is not Heading.RESULT
        and not any(is_nested(groups, partition_column(table, column.name)) for groups in (index.samples, variables))
    ]
    if not others:
        yield Observation(STRONG, "it is the only measurement")
    elif (
        2 * count_head_values(table, values) < min(row_count, HEAD_ROW_COUNT) / 2 < count_head_values(table, others[0])
    ):
        yield Observation(-DECISIVE, "its few values are doses")
    else:
        weight = WEAK if len(others) <= _MAX_OTHER_MEASUREMENT_COUNT else STRONG
        yield Observation(-weight, "the rows have other measurements")
