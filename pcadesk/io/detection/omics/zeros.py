"""Detect the zeros that a proteomics program writes for a protein that it did not quantify."""

import re

import numpy as np

from pcadesk.core.messages import Diagnostic
from pcadesk.io.detection.cells.rule import CellEvidence, CellFindings
from pcadesk.io.detection.omics.measures import is_feature_property, split_measure
from pcadesk.io.detection.omics.profiles import find_profile
from pcadesk.io.options import build_reversal
from pcadesk.io.parsing.codings.missing_codes import MissingCodes


def find_unquantified_zeros(evidence: CellEvidence) -> CellFindings:
    """Make zero a missing value in the columns of intensities. A count of spectra or peptides can be zero."""
    profile = find_profile(evidence.headings)
    if (
        not profile
        or not profile.has_zero_for_missing
        or evidence.options.keep_codes
        or "zero-missing" in evidence.options.disabled_rules
    ):
        return CellFindings()
    minima = np.fmin.reduce([block.bounds[0] for block in evidence.blocks])
    names = [evidence.names[index] for index in np.flatnonzero(minima == 0).tolist()]
    if not (codings := [MissingCodes(name, (0.0,)) for name in names if name and _is_intensity(name)]):
        return CellFindings()
    text = f"{profile.program} writes 0 for an intensity that it did not measure, so those cells are missing values."
    return CellFindings(
        codings, [Diagnostic("zero-missing", text, build_reversal("zero-missing", "Keep the zeros"), line=1)]
    )


def _is_intensity(heading: str) -> bool:
    if measure := split_measure(heading):
        return bool(re.search(r"(?i)^(?!.*count).*(intensit|lfq|ibaq|quantity)", measure.family))
    return not is_feature_property(heading)
