"""Batch removal as a step."""

from pcadesk.core.formatting import format_list, shorten_text
from pcadesk.model.document import Document
from pcadesk.model.state import PipelineState
from pcadesk.model.steps.option_step import OptionStep


def _describe_removal(state: PipelineState, document: Document) -> str:
    assert state.table
    settings = document.settings.preprocessing
    batch, *preserved = (
        shorten_text(state.table.get_display_name(name)) for name in (settings.batch or "", *settings.preserve)
    )
    return f"Remove the effect of {batch}" + f", preserving {format_list(preserved)}" * bool(preserved)


BATCH_STEP = OptionStep("batch", "Remove batch effect", ("remove-batch", "preserve"), _describe_removal)
