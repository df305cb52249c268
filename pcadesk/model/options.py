"""Every option of the command line, the controls and the Python API."""

from collections.abc import Callable, Mapping
from copy import replace

from pcadesk.core.diagnostics.presets import PresetChoice
from pcadesk.core.methods.conventions import CONVENTIONS
from pcadesk.core.methods.polychoric import CORRELATIONS
from pcadesk.core.methods.registry import METHODS, PARAMETER_TYPES
from pcadesk.core.methods.retention import normalize_rule
from pcadesk.core.methods.rotation import ROTATIONS
from pcadesk.core.methods.solvers import SOLVERS
from pcadesk.core.operations.registry import OPERATIONS
from pcadesk.core.options import Choice, Option, Settings, list_options
from pcadesk.core.preprocessing.filters.blank_ratio import BLANK_STATISTICS
from pcadesk.core.preprocessing.imputation import IMPUTATIONS
from pcadesk.core.preprocessing.scaling import SCALINGS
from pcadesk.core.preprocessing.steps.registry import STEPS, describe_steps, normalize_step_text
from pcadesk.core.roles import RoleOverrides
from pcadesk.core.settings import (
    ClusterSettings,
    ComponentSettings,
    DecompositionSettings,
    LimitSettings,
    PreprocessingSettings,
)
from pcadesk.core.statistics.group_tests.settings import GroupTestSettings
from pcadesk.io.options import ReadOptions
from pcadesk.io.pivot_plan import PivotOptions
from pcadesk.model.figure_settings import FigureSettings
from pcadesk.model.loadings_format import LoadingsFormat
from pcadesk.plots.settings.display import DisplaySettings
from pcadesk.plots.settings.overlay_settings import BiplotSettings, OverlaySettings
from pcadesk.plots.settings.style import PlotStyle

SECTIONS: tuple[type[Settings], ...] = (
    PresetChoice,
    ComponentSettings,
    ClusterSettings,
    LimitSettings,
    DecompositionSettings,
    *PARAMETER_TYPES,
    PreprocessingSettings,
    RoleOverrides,
    *OPERATIONS,
    PivotOptions,
    ReadOptions,
    LoadingsFormat,
    GroupTestSettings,
    OverlaySettings,
    BiplotSettings,
    FigureSettings,
)
# Their options name columns and groups of the fitted table. A project stores them with the other display settings.
STYLE_SECTIONS: tuple[type[Settings], ...] = DisplaySettings, PlotStyle

_CHOICES: dict[str, Mapping[str, Choice]] = {
    "rotate": ROTATIONS,
    "scale": SCALINGS,
    "solver": SOLVERS,
    "match": CONVENTIONS,
    "method": METHODS,
    "correlation": CORRELATIONS,
    "transform": {name: Choice(step.label, step.phrase) for name, step in STEPS.items()},
    "blank-statistic": BLANK_STATISTICS,
    "missing": IMPUTATIONS,
}
_CONVERTERS: dict[str, Callable[[str], str]] = {"components": normalize_rule, "transform": normalize_step_text}


def _attach_choices(option: Option) -> Option:
    choices, convert = _CHOICES.get(option.name, option.choices), _CONVERTERS.get(option.name, option.convert)
    return replace(option, choices=choices, convert=convert, help=option.help.format(steps=describe_steps()))


# By public name: the flag without its leading dashes.
OPTIONS = {
    option.name: _attach_choices(option) for section in (*SECTIONS, *STYLE_SECTIONS) for option in list_options(section)
}
