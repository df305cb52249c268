"""Decides whether and how the main table and a table of new rows are pivoted."""

from collections.abc import Mapping, Sequence
from copy import replace

from pcadesk.core.data.table import FeatureKind
from pcadesk.core.evidence import Verdict
from pcadesk.io.detection.name_patterns import normalize_column_name
from pcadesk.io.detection.pivot.headings import Heading, classify_heading
from pcadesk.io.detection.pivot.key_columns import find_result_column
from pcadesk.io.detection.pivot.recognition import complete_options, recognize_long_table
from pcadesk.io.options import ReadOptions
from pcadesk.io.parsed_table import ParsedTable
from pcadesk.io.parsing.pivot.keys import get_columns, list_levels, partition_column
from pcadesk.io.parsing.pivot.selection import find_condition_column
from pcadesk.io.pivot_plan import PivotOptions, PivotPlan, PivotVariable
from pcadesk.io.role_plan import NewRowsPlan


def detect_pivot(table: ParsedTable, options: PivotOptions, read_options: ReadOptions) -> PivotPlan | None:
    """Return the plan, as yet without conditions and detected codes, or None if `table` is to stay as it is."""
    if options.is_requested:
        plan = complete_options(table, options)
    elif options.pivot is None and (proposal := recognize_long_table(table)) and proposal.verdict is Verdict.ACT:
        plan = replace(proposal.plan, is_automatic=True)
    else:
        return None
    rules = read_options.disabled_rules
    has_missing_zeros = (
        plan.feature_kind is FeatureKind.PROTEIN and not read_options.keep_codes and "zero-missing" not in rules
    )
    codes = ((0.0, ()),) if has_missing_zeros else ()
    return replace(plan, unit_policy=options.unit_policy, disabled_rules=rules, missing_codes=codes)


def detect_new_pivot(table: ParsedTable, new_rows_plan: NewRowsPlan, inputs: Sequence[str]) -> PivotPlan | None:
    """Return the plan for new rows that are long, whether or not the fitted table was. `inputs` are the model's."""
    fitted, keys = new_rows_plan.pivot, set(map(normalize_column_name, inputs))
    names = {normalize_column_name(name): name for name in get_columns(table)}
    if 2 * len(keys & names.keys()) > len(keys):
        return None
    limits = new_rows_plan.cell_rules.default_limits
    input_names = set(inputs)
    variables = [variable for variable in fitted.variables if variable.name in input_names] if fitted else []
    if fitted and all(normalize_column_name(name) in names for name in (*fitted.columns, fitted.values)):
        index, columns, (values,) = (
            tuple(names.get(normalize_column_name(name), "") for name in group)
            for group in (fitted.index, fitted.columns, (fitted.values,))
        )
        plan = complete_options(table, PivotOptions(index=index if all(index) else (), columns=columns, values=values))
    elif not new_rows_plan.overrides.transpose and (analyte_name := _find_analyte_column(table, keys)):
        plan = complete_options(table, PivotOptions(columns=(analyte_name,)))
        variables = _index_by_name(variables, inputs, limits)
    else:
        return None
    plan = replace(plan, variables=tuple(variables), disabled_rules=new_rows_plan.disabled_rules)
    if not fitted:
        return plan
    conditions = tuple(text for text in fitted.conditions if find_condition_column(table, text))
    return replace(plan, unit_policy=fitted.unit_policy, missing_codes=fitted.missing_codes, conditions=conditions)


def _find_analyte_column(table: ParsedTable, keys: set[str]) -> str | None:
    """Return the column whose cells are most of `keys`, unless it rather labels a table with its samples in columns."""
    for column in table.columns:
        if column.is_numeric and classify_heading(column.name) is not Heading.ANALYTE:
            continue
        levels = list_levels(table, column.name)[: 10 * len(keys) + 1000].to_pylist()
        if 2 * len(keys.intersection(map(normalize_column_name, levels))) > len(keys):
            values = find_result_column(table, [column.name])
            has_repeats = 1.5 * partition_column(table, column.name).count <= table.numbers.row_count
            return column.name if values and (has_repeats or classify_heading(values.name) is Heading.RESULT) else None
    return None


def _index_by_name(
    fitted: list[PivotVariable], inputs: Sequence[str], limits: Mapping[str, float]
) -> list[PivotVariable]:
    units = {variable.name: variable.unit for variable in fitted}
    return [PivotVariable(name, (name,), units.get(name, ""), limits.get(name)) for name in inputs]
