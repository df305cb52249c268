"""One entry in the list of steps."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from pcadesk.core.edits import Edit
from pcadesk.model.state import PipelineState


@dataclass(frozen=True)
class TableStep:
    kind: str  # an operation's tag, or the name of another step; it selects the editor
    text: str
    removal: Edit | None
    method_sentence: str = ""
    toggle: Edit | None = None  # switches the step off or on, and keeps its parameters
    is_enabled: bool = True
    index: int = 0  # among the steps of its kind
    build_move: Callable[[int], Edit] | None = None  # takes the new `index`, if the step can be reordered


StepLister = Callable[[PipelineState], Iterable[TableStep]]  # the state has a table, and perhaps no analysis
