"""Correlations between the retained components."""

import numpy as np

from pcadesk.core.analysis import Analysis
from pcadesk.core.statistics.statistic import Statistic, StatisticTable


def _build_table(analysis: Analysis) -> StatisticTable:
    names = analysis.component_names
    values = analysis.rotation.correlations if analysis.rotation else np.eye(analysis.retained_count)
    return StatisticTable({"component": names}, names, values)


COMPONENT_CORRELATIONS = Statistic(
    "component-correlations",
    "Correlations of components",
    "Zero, unless an oblique rotation is on.",
    build_table=_build_table,
)
