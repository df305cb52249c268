"""The names of components in a Document: their edits, and their forms in a project and in a command."""

from msgspec.structs import replace

from pcadesk.core.analysis import Analysis, format_component_name
from pcadesk.core.data.component_name import ComponentName
from pcadesk.core.edits import Change, Edit, assign
from pcadesk.core.formatting import quote_text
from pcadesk.core.messages import InputError
from pcadesk.core.methods.naming import orthogonalise_loadings, record_loadings
from pcadesk.core.settings import ComponentSettings
from pcadesk.model.document import Document
from pcadesk.model.options import OPTIONS


def build_name_edit(document: Document, analysis: Analysis, component: int, text: str) -> Edit:
    """Give the 0-based `component` the name `text`, or none if that is empty. Raises InputError if it is invalid.

    A component that had that name loses it.
    """
    default_name, added_names = format_component_name(component), []
    if text.strip() not in ("", default_name):
        try:
            added_names.append(
                _attach_loadings(OPTIONS["component-name"].parse_value(f"{default_name}={text}"), analysis)
            )
        except InputError:
            raise InputError(f"{quote_text(text)} is too long for a name, or is a heading of the results.") from None
    replaced_texts = {
        analysis.get_component_name(component).casefold(),
        *(name.text.casefold() for name in added_names),
    }
    names = [name for name in document.settings.components.names if name.text.casefold() not in replaced_texts]
    return Edit(f"Name {default_name}", assign(ComponentSettings, names=(*names, *added_names)))


def build_name_reversal(document: Document, analysis: Analysis, component: int) -> Change:
    """Negate the recorded loadings of the name of `component`, so that it keeps its name when the user flips it."""
    names = tuple(
        replace(name, loadings=tuple((variable, -value) for variable, value in name.loadings))
        if name.text == analysis.get_component_name(component)
        else name
        for name in document.settings.components.names
    )
    return assign(ComponentSettings, names=names)


def record_name_loadings(document: Document, analysis: Analysis) -> Document:
    """Return `document` for a project, in which each name that has only a number gets the loadings of its component."""
    names = tuple(
        name if name.loadings else _attach_loadings(name, analysis)
        for name in document.settings.components.names
        if name.loadings or name in analysis.naming.names.values()
    )
    return document.apply(assign(ComponentSettings, names=names))


def resolve_name_numbers(document: Document, analysis: Analysis) -> Document:
    """Return `document` for a command: with only the names in use, each by the present number of its component."""
    names = tuple(ComponentName(index + 1, name.text) for index, name in analysis.naming.names.items())
    return document.apply(assign(ComponentSettings, names=names))


def _attach_loadings(name: ComponentName, analysis: Analysis) -> ComponentName:
    pattern = analysis.compute_standardised_loadings(range(max(analysis.retained_count, name.number)))
    loadings = orthogonalise_loadings(pattern, analysis.rotation)[:, name.number - 1]
    return record_loadings(name, analysis.preprocessed.variable_names, loadings)
