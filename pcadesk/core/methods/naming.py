"""Assigns the user's names to components by their loadings, so that a refit or a rotation cannot misplace a name."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from pcadesk.core.arrays import Floats, find_top_indices, sample_indices
from pcadesk.core.data.component_name import ComponentName
from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import format_names, quote_text, select_plural
from pcadesk.core.messages import Diagnostic, InputError
from pcadesk.core.methods.rotation import Rotation
from pcadesk.core.settings import ComponentSettings

MIN_SIMILARITY = 0.95  # the congruence at which Lorenzo-Seva and ten Berge (2006) consider components equal
_MIN_SHARED_FRACTION = 0.5  # of a name's sum of squared loadings, on the variables that are still in the fit
_TOP_VARIABLE_COUNT, _SAMPLED_VARIABLE_COUNT = 50, 150


class Naming(Struct, frozen=True):
    names: dict[int, ComponentName] = {}  # by component index
    reversed_components: tuple[int, ...] = ()  # the indices of those that match a name only with the opposite sign
    diagnostics: tuple[Diagnostic, ...] = ()


def orthogonalise_loadings(pattern: Floats, rotation: Rotation | None) -> Floats:
    """Return P·Φ^½: the loadings of the uncorrelated components that are nearest to those of the `pattern` P (p, m).

    Unlike the pattern, these are almost equal for varimax, promax and oblimin. Unrotated columns are unchanged.
    """
    if not rotation:
        return pattern
    eigenvalues, vectors = np.linalg.eigh(rotation.correlations)
    rotated, unrotated = np.hsplit(pattern, [len(eigenvalues)])
    return np.hstack([rotated @ (vectors * np.sqrt(eigenvalues)) @ vectors.T, unrotated])


def record_loadings(name: ComponentName, variable_names: Sequence[str], loadings: Floats) -> ComponentName:
    """Return `name` with the standardised `loadings` (p,): the largest, and an even sample of the others."""
    indices = np.union1d(
        find_top_indices(np.abs(loadings), _TOP_VARIABLE_COUNT),
        sample_indices(np.arange(len(loadings)), _SAMPLED_VARIABLE_COUNT),
    )
    return replace(name, loadings=tuple((variable_names[index], round(float(loadings[index]), 4)) for index in indices))


def match_names(settings: ComponentSettings, variable_names: Sequence[str], loadings: Floats) -> Naming:
    """Assign `settings.names` to the columns of the standardised `loadings` (p, m). A later name overrides an earlier.

    A name with recorded loadings goes to the component that has them, or to none. Any other goes by its number.
    """
    indices_by_variable = {name: index for index, name in enumerate(variable_names)}
    latest = {name.text.casefold(): name for name in settings.names}
    names, reversed_components, unmatched = {}, {}, []
    for name in settings.names:
        if not name.loadings:
            _validate_number(name, latest[name.text.casefold()], loadings.shape[1])
            names[name.number - 1] = name
        elif name is latest[name.text.casefold()]:
            similarities = _compute_similarities(name, indices_by_variable, loadings)
            component = int(np.abs(similarities).argmax())
            if similarities[component] >= MIN_SIMILARITY:
                names[component] = name
            elif similarities[component] <= -MIN_SIMILARITY:
                reversed_components[component] = name
            else:
                unmatched.append(name)
    reversed_components = {index: name for index, name in reversed_components.items() if index not in names}
    diagnostics = [_describe_reversal(settings, index + 1, name) for index, name in reversed_components.items()]
    diagnostics += [_describe_unmatched(settings, unmatched)] if unmatched else []
    return Naming(dict(sorted(names.items())), tuple(reversed_components), tuple(diagnostics))


def _validate_number(name: ComponentName, latest: ComponentName, component_count: int) -> None:
    if name.number > component_count:
        raise InputError(f"There is no PC{name.number} to name {quote_text(name.text)}.")
    if name.number != latest.number:
        raise InputError(f"PC{name.number} and PC{latest.number} cannot both be named {quote_text(name.text)}.")


def _compute_similarities(name: ComponentName, indices_by_variable: dict[str, int], loadings: Floats) -> Floats:
    """Return the identity coefficient 2·xᵀy / (xᵀx + yᵀy) of the name's loadings x with each column y of `loadings`.

    It is at most Tucker's congruence, and unlike that it is low for a weak copy of a pattern (Zegers and ten Berge,
    1985). It is 0 if most of the variables that defined the component have left the fit.
    """
    recorded = np.array([value for _, value in name.loadings])
    indices = np.array([indices_by_variable.get(variable, -1) for variable, _ in name.loadings])
    x, y = recorded[indices >= 0], loadings[indices[indices >= 0]]
    if x @ x <= _MIN_SHARED_FRACTION * (recorded @ recorded):
        return np.zeros(loadings.shape[1])
    return 2 * (x @ y) / (x @ x + (y**2).sum(axis=0))


def _describe_reversal(settings: ComponentSettings, number: int, name: ComponentName) -> Diagnostic:
    text = f"PC{number} is the reverse of the component that was named {quote_text(name.text)}, so it has no name."
    edit = Edit(f"Flip PC{number}", assign(ComponentSettings, flips=tuple(sorted({*settings.flips} ^ {number}))))
    return Diagnostic("component-name", text, edit, is_warning=True)


def _describe_unmatched(settings: ComponentSettings, unmatched: list[ComponentName]) -> Diagnostic:
    count = len(unmatched)
    text = (
        f"{select_plural(count, 'The name', 'The names')} {format_names([name.text for name in unmatched])} "
        f"{select_plural(count)} not used, since no component now has the loadings that were named. "
        "A name returns when its component does."
    )
    names = tuple(name for name in settings.names if name not in unmatched)
    edit = Edit(select_plural(count, "Forget the name", "Forget the names"), assign(ComponentSettings, names=names))
    return Diagnostic("component-name", text, edit, is_warning=True)
