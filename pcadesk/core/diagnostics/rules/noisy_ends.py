"""Spectra whose leading component is the noise at the limits of the detector."""

from collections.abc import Iterator

import numpy as np

from pcadesk.core.analysis import Analysis, format_component_name
from pcadesk.core.arrays import Bools
from pcadesk.core.data.table import parse_numeric_name
from pcadesk.core.diagnostics.presets import match_preset
from pcadesk.core.diagnostics.value_sample import sample_values
from pcadesk.core.edits import Edit, assign
from pcadesk.core.messages import Diagnostic
from pcadesk.core.settings import PreprocessingSettings

_MIN_POINT_COUNT = 100
_MIN_ROUGHNESS_RATIO = 10  # to the median over the spectrum
_MAX_QUIET_POINT_COUNT = 3  # in a row, inside a noisy end
_MAX_END_FRACTION = 0.25


def find_noisy_ends(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report rough ends of spectra that contribute over half of PC1 or PC2, and offer the range between them.

    A point's roughness is the SD, across the samples, of the second difference along the spectrum.
    """
    table = analysis.table
    if analysis.settings.preprocessing.ranges or not (match := match_preset(table)) or match.name != "spectra":
        return
    sample = sample_values(table)
    if sample.variable_count < _MIN_POINT_COUNT or len(sample.rows) < 5:
        return
    roughness = np.pad(np.nan_to_num(np.diff(sample.rows, 2)).std(axis=0), 1, "edge")
    is_rough = roughness > _MIN_ROUGHNESS_RATIO * np.median(roughness)
    start, stop = _count_rough_points(is_rough), sample.variable_count - _count_rough_points(is_rough[::-1])
    low, high = np.sort([parse_numeric_name(sample.names[index]) for index in (start, stop - 1)])
    if stop - start == sample.variable_count or np.isnan(high):
        return
    end_names = {*sample.names[:start], *sample.names[stop:]}
    is_end = np.array([name in end_names for name in analysis.preprocessed.variable_names])
    contributions = (analysis.get_eigenvectors(range(min(analysis.computed_count, 2)))[is_end] ** 2).sum(axis=0)
    for component in np.flatnonzero(contributions > 0.5)[:1].tolist():
        text = (
            f"The spectra are noisy outside {low:g} to {high:g}, and those ends make {contributions[component]:.0%} "
            f"of {format_component_name(component)}."
        )
        edit = Edit("Crop the ends", assign(PreprocessingSettings, ranges=(f"{low:.10g}:{high:.10g}",)))
        yield Diagnostic("noisy-ends", text, edit, is_prominent=True)


def _count_rough_points(is_rough: Bools) -> int:
    """Return the length of the rough run at the start of `is_rough`, or 0 if it is too long to be an end."""
    indices = np.flatnonzero(np.concatenate([[True], is_rough]))
    is_last = np.diff(indices, append=indices[-1] + len(is_rough)) > _MAX_QUIET_POINT_COUNT + 1
    count = int(indices[is_last.argmax()])
    return count if count <= _MAX_END_FRACTION * len(is_rough) else 0
