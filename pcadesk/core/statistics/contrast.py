"""The differences between the variable means of two sets of rows."""

from dataclasses import dataclass

import numpy as np

from pcadesk.core.analysis import Analysis
from pcadesk.core.arrays import Bools, Floats, Ints, find_top_indices
from pcadesk.core.linalg.moments import compute_moments
from pcadesk.core.statistics.structure import invert_transforms


@dataclass(frozen=True, eq=False)
class Contrast:
    """Each array has shape (variables,), in descending order of the absolute standardised difference."""

    variable_indices: Ints
    selected_means: Floats  # in the original units
    reference_means: Floats  # in the original units
    standardised_differences: Floats


def compute_contrast(analysis: Analysis, selected_mask: Bools, reference_mask: Bools) -> Contrast:
    """Compare the rows in `selected_mask` with those in `reference_mask`. Both have shape (table rows,).

    A standardised difference is (selected mean − reference mean) / SD of the fitted rows, after any transforms and
    batch removal. The means are corrected for batches too, unless a transform has no inverse.
    """
    preprocessed, masks = analysis.preprocessed, (selected_mask, reference_mask)
    raw_data = analysis.table.select_matrix(preprocessed.variables)
    if preprocessed.batch_correction and preprocessed.chain.is_invertible:
        raw_data = preprocessed.data
        if preprocessed.chain.texts:
            raw_data = raw_data.transform_blocks(lambda block, _: invert_transforms(analysis, block), "Comparing")
    raw_selected, raw_reference = (compute_moments(raw_data, mask) for mask in masks)
    selected, reference = raw_selected, raw_reference
    if preprocessed.chain.texts:
        selected, reference = (compute_moments(preprocessed.data, mask) for mask in masks)
    # A mean is minimum + mean_offset. Subtracting the parts separately loses no digits to a large common value.
    differences = (selected.minimum - reference.minimum) + (selected.mean_offset - reference.mean_offset)
    differences /= preprocessed.moments.compute_sd()
    order = find_top_indices(np.nan_to_num(np.abs(differences), nan=-1), len(differences))
    return Contrast(order, raw_selected.mean[order], raw_reference.mean[order], differences[order])
