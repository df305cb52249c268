"""Normalisations that do not suit the values."""

from collections.abc import Iterator

import numpy as np

from pcadesk.core.analysis import Analysis
from pcadesk.core.data.table import FeatureKind, parse_numeric_name
from pcadesk.core.diagnostics.value_sample import sample_values
from pcadesk.core.formatting import format_count, quote_text
from pcadesk.core.messages import Diagnostic
from pcadesk.core.preprocessing.censoring import CensoringEvidence
from pcadesk.core.preprocessing.chain import build_step_edit
from pcadesk.core.preprocessing.step_edits import build_replacement_edit, build_subtractive_edit
from pcadesk.core.preprocessing.steps.quotients import FittedSizeFactor

_OMICS_KINDS = (FeatureKind.GENE, FeatureKind.PROTEIN, FeatureKind.METABOLITE)
_MIN_REFERENCE_COUNT = 10  # of the variables that size factors rest on


def find_divided_logarithms(analysis: Analysis) -> Iterator[Diagnostic]:
    """Ask whether the values are logarithms, if they look so and the first step normalises them by division."""
    chain, table = analysis.preprocessed.chain, analysis.table
    if not chain.steps or not chain.steps[0].subtractive_step:
        return
    is_omics = table.feature_kind in _OMICS_KINDS
    if not is_omics and not np.isnan(parse_numeric_name(chain.input_names[0])):  # a spectrum
        return
    evidence = CensoringEvidence(sample_values(table).rows)
    if evidence.is_logarithmic if is_omics else evidence.is_plainly_logarithmic:
        label = quote_text(chain.steps[0].format_label())
        text = f"Are the values logarithms? They look so, and {label} divides, which does not normalise logarithms."
        edit = build_subtractive_edit(chain, 0) or build_step_edit("Remove the transform", chain.texts, 0)
        yield Diagnostic("divided-logarithms", text, edit, is_prominent=True)


def find_unstable_size_factors(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report size factors from the few variables of a sparse table that have no zeros."""
    chain = analysis.preprocessed.chain
    for index, step in enumerate(chain.fitted_steps):
        if not isinstance(step, FittedSizeFactor):
            continue
        if (count := int(np.count_nonzero(step.reference))) < min(_MIN_REFERENCE_COUNT, len(step.reference) / 2):
            text = f"The size factors rest on {format_count(count, 'variable')}, since all the others have zeros."
            yield Diagnostic("unstable-size-factors", text, build_replacement_edit(chain.texts, index, "rowsum"))
