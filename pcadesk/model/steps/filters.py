"""The filters of variables, and the exclusion of blanks and QC samples, as steps."""

from functools import partial

from pcadesk.core.formatting import shorten_text
from pcadesk.core.preprocessing.filters.blank_ratio import BLANK_FILTER
from pcadesk.core.preprocessing.filters.presence import PRESENCE_FILTER
from pcadesk.core.preprocessing.filters.qc_rsd import QC_FILTER
from pcadesk.core.preprocessing.filters.reference_samples import BLANKS, QC_SAMPLES, ReferenceKind
from pcadesk.core.preprocessing.filters.variable_filter import VariableFilter
from pcadesk.model.document import Document
from pcadesk.model.state import PipelineState
from pcadesk.model.steps.option_step import OptionStep


def _describe_filter(definition: VariableFilter, template: str, state: PipelineState, document: Document) -> str:
    """`template` takes the threshold. The count of removed variables follows, if the filter has been applied."""
    settings = document.settings.preprocessing
    text = template.format(definition.get_threshold(settings))
    if definition is PRESENCE_FILTER and settings.presence_by and state.table:
        text += f" by {shorten_text(state.table.get_display_name(settings.presence_by), 30)}"
    applied_filters = state.analysis.preprocessed.filters if state.analysis and not state.error else []
    counts = [f" (−{len(item.removed_scores):,})" for item in applied_filters if item.definition is definition]
    return "".join([text, *counts])


def _build_filter_step(definition: VariableFilter, template: str, *option_names: str) -> OptionStep:
    describe = partial(_describe_filter, definition, template)
    return OptionStep(f"{definition.name}-filter", definition.label, option_names, describe)


def _build_exclusion_step(kind: ReferenceKind, option_name: str) -> OptionStep:
    label = f"Exclude {kind.noun}s"
    return OptionStep(option_name, label, (option_name,), lambda *_: label)


EXCLUSION_STEPS = {
    BLANKS: _build_exclusion_step(BLANKS, "exclude-blanks"),
    QC_SAMPLES: _build_exclusion_step(QC_SAMPLES, "exclude-qc"),
}
FILTER_STEPS = {
    BLANK_FILTER: _build_filter_step(BLANK_FILTER, "Blank ratio ≥ {:g}", "min-blank-ratio", "blank-statistic"),
    PRESENCE_FILTER: _build_filter_step(PRESENCE_FILTER, "Presence ≥ {:g}%", "min-presence", "presence-by"),
    QC_FILTER: _build_filter_step(QC_FILTER, "QC RSD ≤ {:g}%", "max-qc-rsd"),
}
FILTER_LISTERS = tuple(step.iter_steps for step in (*EXCLUSION_STEPS.values(), *FILTER_STEPS.values()))
