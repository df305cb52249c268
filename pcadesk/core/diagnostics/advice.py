"""The registry of advice rules, in the order in which their diagnostics are shown: the most fundamental first."""

from collections.abc import Callable, Iterable
from copy import replace

from msgspec import Struct

from pcadesk.core.analysis import Analysis
from pcadesk.core.caching import cache_by_owner
from pcadesk.core.data.table import Table
from pcadesk.core.diagnostics.offered_edits import withhold_edits
from pcadesk.core.diagnostics.rules.batch_effect import find_batch_advice
from pcadesk.core.diagnostics.rules.bookkeeping import find_bookkeeping_component
from pcadesk.core.diagnostics.rules.categories import find_category_advice
from pcadesk.core.diagnostics.rules.coverage import find_single_component, find_unused_columns, find_unused_rows
from pcadesk.core.diagnostics.rules.extreme_values import find_dominant_rows, find_extreme_cells
from pcadesk.core.diagnostics.rules.logarithms import find_repeated_logarithm, find_skewed_variables
from pcadesk.core.diagnostics.rules.missingness import find_missingness_by_group, find_missingness_component
from pcadesk.core.diagnostics.rules.near_tie import find_near_tie
from pcadesk.core.diagnostics.rules.noisy_ends import find_noisy_ends
from pcadesk.core.diagnostics.rules.normalisation import find_divided_logarithms, find_unstable_size_factors
from pcadesk.core.diagnostics.rules.preset_offer import find_preset
from pcadesk.core.diagnostics.rules.redundancy import find_duplicate_variables, find_total_variable
from pcadesk.core.diagnostics.rules.reference_samples import (
    find_filtered_logarithms,
    find_ineffective_presence,
    find_unused_reference_samples,
)
from pcadesk.core.diagnostics.rules.replicates import find_replicates
from pcadesk.core.diagnostics.rules.transforms import find_ineffective_transform
from pcadesk.core.diagnostics.rules.variables import (
    find_dominant_variable,
    find_group_codes,
    find_near_constant_variables,
)
from pcadesk.core.messages import Diagnostic
from pcadesk.core.methods.capabilities import Capability, HasLoadings
from pcadesk.core.roles import RoleOverrides


class AdviceRule(Struct, frozen=True):
    find: Callable[[Analysis], Iterable[Diagnostic]]
    requires: tuple[type[Capability], ...]  # the rule is skipped for a method that lacks one of these capabilities


ADVICE_RULES = (
    AdviceRule(find_single_component, requires=()),
    AdviceRule(find_category_advice, requires=()),
    AdviceRule(find_unused_columns, requires=()),
    AdviceRule(find_unused_rows, requires=()),
    AdviceRule(find_preset, requires=(HasLoadings,)),
    AdviceRule(find_unused_reference_samples, requires=()),
    AdviceRule(find_filtered_logarithms, requires=()),
    AdviceRule(find_ineffective_presence, requires=()),
    AdviceRule(find_divided_logarithms, requires=()),
    AdviceRule(find_unstable_size_factors, requires=()),
    AdviceRule(find_noisy_ends, requires=(HasLoadings,)),
    AdviceRule(find_ineffective_transform, requires=(HasLoadings,)),
    AdviceRule(find_repeated_logarithm, requires=(HasLoadings,)),
    AdviceRule(find_extreme_cells, requires=(HasLoadings,)),
    AdviceRule(find_skewed_variables, requires=(HasLoadings,)),
    AdviceRule(find_dominant_variable, requires=(HasLoadings,)),
    AdviceRule(find_dominant_rows, requires=(HasLoadings,)),
    AdviceRule(find_batch_advice, requires=()),
    AdviceRule(find_bookkeeping_component, requires=(HasLoadings,)),
    AdviceRule(find_missingness_by_group, requires=()),
    AdviceRule(find_missingness_component, requires=(HasLoadings,)),
    AdviceRule(find_group_codes, requires=(HasLoadings,)),
    AdviceRule(find_near_constant_variables, requires=(HasLoadings,)),
    AdviceRule(find_duplicate_variables, requires=(HasLoadings,)),
    AdviceRule(find_total_variable, requires=(HasLoadings,)),
    AdviceRule(find_replicates, requires=()),
    AdviceRule(find_near_tie, requires=(HasLoadings,)),
)


@cache_by_owner
def collect_advice(analysis: Analysis) -> list[Diagnostic]:
    """Return the diagnostics of every rule that applies to the method of `analysis`."""
    rules = [rule for rule in ADVICE_RULES if analysis.supports(*rule.requires)]
    advice = [replace(diagnostic, is_warning=True) for rule in rules for diagnostic in rule.find(analysis)]
    return withhold_edits(advice, analysis.preprocessed.source_variables)


def are_samples_in_question(table: Table) -> bool:
    """Whether detection doubts that the rows of `table` are samples, so that advice on them would mislead.

    Its question then offers to transpose the table, or has no edit, as for a table in long format.
    """
    return any(
        not diagnostic.edit
        or any(change.section is RoleOverrides and "transpose" in change.values for change in diagnostic.edit.changes)
        for diagnostic in table.diagnostics
        if diagnostic.is_prominent
    )
