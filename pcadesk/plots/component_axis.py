"""The x axis of the plots that have one value for each component, and its draggable retention cutoff."""

import numpy as np

from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import format_count
from pcadesk.core.settings import ComponentSettings
from pcadesk.plots.drawing.spec import Axis, ReferenceLine
from pcadesk.plots.scene import Scene

MAX_MARKER_COUNT = 40  # a line over more components has no markers


def count_shown_components(scene: Scene, *rule_counts: int) -> int:
    """Return a count beyond the retained components and `rule_counts`, so that the cutoff can be dragged further."""
    return min(
        scene.analysis.computed_count, max(10, int(1.25 * max(scene.analysis.retained_count, *rule_counts, 0)) + 2)
    )


def build_component_axis(title: str, component_count: int) -> Axis:
    return Axis(title, 0.35, component_count + 0.75, is_integer=True)


def build_retention_cutoff(scene: Scene, component_count: int) -> ReferenceLine:
    """Return the line after the last retained component. Dragging it retains 1 to `component_count` components."""

    def build_edit(x: float) -> Edit:
        retained_count = int(np.clip(np.floor(x), 1, component_count))
        return Edit(
            f"Keep {format_count(retained_count, 'component')}",
            assign(ComponentSettings, components=str(retained_count)),
        )

    return ReferenceLine("x", scene.analysis.retained_count + 0.5, "warm", is_dashed=True, on_drag=build_edit)
