"""The ranges and the top variables as steps."""

from pcadesk.core.formatting import format_count, format_list, select_plural
from pcadesk.core.settings import parse_range
from pcadesk.model.document import Document
from pcadesk.model.state import PipelineState
from pcadesk.model.steps.option_step import OptionStep


def _describe_ranges(_: PipelineState, document: Document) -> str:
    texts = [f"{low:g} to {high:g}" for low, high in map(parse_range, document.settings.preprocessing.ranges)]
    return f"{select_plural(len(texts), 'Range', 'Ranges')} {format_list(texts)}"


def _describe_top(_: PipelineState, document: Document) -> str:
    return f"Top {format_count(document.settings.preprocessing.top or 0, 'variable')}"


RANGES_STEP = OptionStep("ranges", "Ranges", ("range",), _describe_ranges)
TOP_STEP = OptionStep("top", "Top variables", ("top",), _describe_top)
