"""The structure matrix, and each variable's communality beside its sampling adequacy."""

import numpy as np

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import Floats
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.methods.capabilities import HasLoadings
from pcadesk.core.statistics.adequacy import compute_adequacy
from pcadesk.core.statistics.statistic import Statistic, StatisticTable


def convert_to_structure(analysis: Analysis, pattern: Floats) -> Floats:
    """Return P·Φ for the `pattern` P (p, k) and the correlations Φ between the retained components."""
    return pattern @ analysis.rotation.correlations if analysis.rotation else pattern


def compute_structure(analysis: Analysis) -> Floats:
    return convert_to_structure(analysis, analysis.compute_loadings(range(analysis.retained_count)))


def compute_communalities(analysis: Analysis) -> Floats:
    """Return diag(P·Φ·Pᵀ) of the standardised pattern: the retained fraction (p,) of each variable's variance."""
    pattern = analysis.compute_standardised_loadings(range(analysis.retained_count))
    return (pattern * convert_to_structure(analysis, pattern)).sum(axis=1)


def _build_table(analysis: Analysis) -> StatisticTable:
    analysis.require_capability(HasLoadings, "A communality")
    names, diagnostics = analysis.preprocessed.variable_names, []
    try:
        msa = compute_adequacy(analysis).variable_kmos
    except InputError as error:
        msa = np.full(len(names), np.nan)
        diagnostics.append(Diagnostic("no-msa", f"The column “msa” of the communalities is empty. {error}"))
    values = np.column_stack([compute_communalities(analysis), msa])
    return StatisticTable({"variable": names}, ["communality", "msa"], values, diagnostics)


COMMUNALITIES = Statistic(
    "communalities",
    "Communalities",
    "The fraction of each variable's variance that the kept components explain, and its own KMO (msa).",
    requires=(HasLoadings,),
    build_table=_build_table,
)
