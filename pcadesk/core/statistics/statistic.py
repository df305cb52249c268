"""The declaration of a statistic, and the table that it can produce."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import Floats
from pcadesk.core.messages import Diagnostic
from pcadesk.core.methods.capabilities import Capability


class StatisticTable(Struct, frozen=True, eq=False):
    text_columns: Mapping[str, Sequence[str]]  # keyed by heading; these precede the columns of `values`
    headings: list[str]  # of the columns of `values`
    values: Floats  # shape (rows, len(headings))
    diagnostics: Sequence[Diagnostic] = ()
    significant_digits: int | None = None  # on screen; set if a column mixes units


class Statistic(Struct, frozen=True):
    """An entry of `registry.STATISTICS`. `--write NAME` writes each output whose `build_*` function is set."""

    name: str
    label: str
    help: str
    requires: tuple[type[Capability], ...] = ()
    build_table: Callable[[Analysis], StatisticTable] | None = None  # NAME.csv, and an entry of TABLES
    build_summary: Callable[[Analysis], dict[str, Any]] | None = None  # the value of NAME in summary.json
