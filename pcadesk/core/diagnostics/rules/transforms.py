"""Transforms that have almost no effect."""

from collections.abc import Iterator

import numpy as np

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import sample_indices
from pcadesk.core.edits import Edit, assign
from pcadesk.core.messages import Diagnostic
from pcadesk.core.preprocessing.steps.elementwise import adapt_to_scale
from pcadesk.core.preprocessing.steps.registry import parse_step
from pcadesk.core.settings import PreprocessingSettings


def find_ineffective_transform(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report log1p or asinh on values far below 1, where both are close to the identity, and offer a rescaled step."""
    preprocessed, steps = analysis.preprocessed, analysis.preprocessed.chain.texts
    for index, step in enumerate(steps):
        if step not in ("log1p", "asinh"):
            continue
        sample_size = max(100_000 // len(preprocessed.input_columns), 5)
        rows = sample_indices(preprocessed.local_rows.fitted_indices, sample_size)
        block = analysis.table.select_matrix(preprocessed.input_columns).take_rows(rows)
        earlier_steps = preprocessed.chain.truncate_steps(index)
        block = earlier_steps.transform(block, analysis.table, rows, is_required=np.zeros(len(rows), bool))
        if (magnitudes := np.abs(block[np.abs(block) > 0])).size and np.percentile(magnitudes, 90) < 0.3:
            adapted_step = adapt_to_scale("asinh" if (block < 0).any() else step, block)
            edit = Edit(
                f"Use {parse_step(adapted_step).format_label()}",
                assign(PreprocessingSettings, transforms=(*steps[:index], adapted_step, *steps[index + 1 :])),
            )
            text = f"{parse_step(step).format_label()} hardly changes values that are this far below 1."
            yield Diagnostic("ineffective-transform", text, edit)
