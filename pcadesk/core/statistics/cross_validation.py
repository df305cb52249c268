"""Q², the fraction of the variance that the components predict in held-out cells."""

import numpy as np

from pcadesk.core.analysis import Analysis, format_component_name
from pcadesk.core.arrays import Floats
from pcadesk.core.methods.capabilities import HasRetentionRules
from pcadesk.core.statistics.statistic import Statistic, StatisticTable


def compute_q2(analysis: Analysis) -> tuple[Floats, Floats]:
    """Return Q² of each unrotated component k, 1 − PRESSₖ / PRESSₖ₋₁, and the cumulative Q², 1 − PRESSₖ / PRESS₀."""
    errors = analysis.fit.validation_errors[: analysis.computed_count + 1]
    return 1 - errors[1:] / errors[:-1], 1 - errors[1:] / errors[0]


def _build_table(analysis: Analysis) -> StatisticTable:
    q2, cumulative_q2 = compute_q2(analysis)
    cumulative_r2 = np.minimum(analysis.unrotated_variance_ratios[: len(q2)].cumsum(), 1)
    return StatisticTable(
        {"component": list(map(format_component_name, range(len(q2))))},
        ["Q2", "Q2_cumulative", "R2_cumulative"],
        np.column_stack([q2, cumulative_q2, cumulative_r2]),
    )


CROSS_VALIDATION = Statistic(
    "cross-validation",
    "Cross-validation (Q²)",
    "Q² is the fraction of the remaining prediction error that a component removes. Below 0, it makes predictions of "
    "held-out cells worse.",
    (HasRetentionRules,),
    _build_table,
)
