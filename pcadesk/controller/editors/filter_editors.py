"""The editors of the filters of variables, and of the exclusion of blanks and QC samples."""

from functools import partial

from msgspec import structs

from pcadesk.controller.base import Controller
from pcadesk.controller.editors.step_dialog import show_step_dialog
from pcadesk.core.preprocessing.filters.blank_ratio import BLANK_FILTER
from pcadesk.core.preprocessing.filters.presence import PRESENCE_FILTER
from pcadesk.core.preprocessing.filters.reference_samples import BLANKS, ReferenceKind
from pcadesk.core.preprocessing.filters.variable_filter import VariableFilter
from pcadesk.model.steps.filters import EXCLUSION_STEPS, FILTER_STEPS


def show_variable_filter_dialog(definition: VariableFilter, controller: Controller) -> None:
    """A new blank filter also excludes the blanks. A new presence filter counts within the groups of the colouring."""
    from pcadesk.model.previews.filter_comparisons import compare_filter
    from pcadesk.view.dialogs.filter_forms import FilterForm, list_group_items

    assert controller.state.table
    settings = FILTER_STEPS[definition].enable_step(controller.document).settings.preprocessing
    if definition is BLANK_FILTER and settings.min_blank_ratio is None:
        settings = BLANKS.build_exclusion(True).apply(settings)
    if definition is PRESENCE_FILTER and settings.min_presence is None and settings.presence_by is None:
        colour_name = str(controller.state.display.colour)
        if any(name == colour_name for _, name in list_group_items(controller.state.table)):
            settings = structs.replace(settings, presence_by=colour_name)
    form = FilterForm(controller.state.table, definition, settings)
    show_step_dialog(
        controller, definition.label, definition.description, form, lambda: partial(compare_filter, definition)
    )


def show_exclusion_dialog(kind: ReferenceKind, controller: Controller) -> None:
    from pcadesk.model.previews.filter_comparisons import compare_reference_samples
    from pcadesk.view.dialogs.filter_forms import ExclusionForm

    assert controller.state.table
    form = ExclusionForm(controller.state.table, kind, controller.document.settings.preprocessing)
    description = f"The {kind.noun}s do not shape the components. They are still drawn, and filters still use them."
    compare = partial(compare_reference_samples, kind)
    show_step_dialog(controller, EXCLUSION_STEPS[kind].label, description, form, lambda: compare)
