"""The overview's plot of the variables: the correlation circle, the loadings, or r² and η², as suits the table."""

from copy import replace

from msgspec import structs

from pcadesk.core.methods.capabilities import HasLoadings
from pcadesk.plots.drawing.spec import PlotSpec
from pcadesk.plots.plot import Plot
from pcadesk.plots.scene import Scene
from pcadesk.plots.variable_marks import MAX_BAR_COUNT
from pcadesk.plots.variables.correlation_circle import CORRELATION_CIRCLE
from pcadesk.plots.variables.loadings import LOADINGS
from pcadesk.plots.variables.variable_associations import VARIABLE_ASSOCIATIONS


def _select_plot(scene: Scene) -> Plot:
    if scene.analysis.preprocessed.levels:
        return VARIABLE_ASSOCIATIONS
    variables = scene.analysis.preprocessed.variables
    is_spectrum = len(variables) > MAX_BAR_COUNT and scene.curve_positions is not None
    return LOADINGS if is_spectrum or len(scene.get_axis_components()) < 2 else CORRELATION_CIRCLE


def _build_overview(scene: Scene) -> PlotSpec:
    """Follow the components of the score plot, whichever single component is chosen for other plots."""
    return _select_plot(scene).build(replace(scene, display=structs.replace(scene.display, component=None)))


VARIABLES_OVERVIEW = Plot(
    name="variables",
    label="Variables",
    builder=_build_overview,
    group="overview",
    options=("variable_labels",),
    select_figure=_select_plot,
    requires=(HasLoadings,),
    error_subject="A loading",
)
