"""Checks --colour-by and --group-colour against the table, and keeps a copied command valid."""

from collections.abc import Iterable, Sequence
from copy import replace

from msgspec import structs

from pcadesk.core.data.column_names import match_column_name
from pcadesk.core.data.groups import get_groups
from pcadesk.core.data.table import LABEL_GROUPS_NAME, Role
from pcadesk.core.edits import Change, assign
from pcadesk.core.formatting import format_names, quote_text
from pcadesk.core.messages import InputError
from pcadesk.core.methods.capabilities import HasDistances
from pcadesk.model.default_display import apply_default_display, set_default_colour
from pcadesk.model.document import Document
from pcadesk.model.state import PipelineState
from pcadesk.plots.group_styles import list_original_names, map_original_names
from pcadesk.plots.scene import Scene
from pcadesk.plots.settings.display import DISTANCE_NAMES, LABEL_GROUPS_KEY, DisplaySettings, StyleKey
from pcadesk.plots.settings.style import GroupColour, PlotStyle

_MAX_LISTED_NAME_COUNT = 30


def apply_style_options(state: PipelineState, changes: Sequence[Change]) -> PipelineState:
    """Apply `changes` of STYLE_SECTIONS to the fitted `state`. Raises InputError for an unknown column or group."""
    requested = Document().apply(*changes).display
    resets = (change for change in changes if all(value in ("auto", ()) for value in change.values.values()))
    state = replace(state, document=state.document.apply(*resets))
    if isinstance(requested.colour, StyleKey):
        key = _resolve_colour_key(scene := state.build_scene(), requested.colour.name)
        if state.derived.defaults.colour == "auto":  # a project keeps its ellipses and labels
            state = set_default_colour(state, key, scene.get_column(key))
        hidden = state.display.hidden if key == scene.display.colour else ()
        state = replace(state, document=state.document.apply(assign(DisplaySettings, colour=key, hidden=hidden)))
    if any("arrows" in change.values for change in changes):
        state = replace(state, document=state.document.apply(assign(DisplaySettings, arrows=requested.arrows)))
    if requested.style.group_colours:
        scene = apply_default_display(state).build_scene()
        colours = [_resolve_group_colour(scene, item) for item in requested.style.group_colours]
        merged = merge_group_colours([*state.display.style.group_colours, *colours])
        state = replace(state, document=state.document.apply(assign(PlotStyle, group_colours=merged)))
    return state


def merge_group_colours(colours: Iterable[GroupColour]) -> tuple[GroupColour, ...]:
    """Return the last of `colours` for each group."""
    return tuple({(item.column, item.group): item for item in colours}.values())


def _map_colour_keys(scene: Scene) -> dict[str, StyleKey]:
    """Return all that can colour the points, by its name. Annotations come first."""
    table = scene.table
    keys = {column.name: StyleKey(column.name) for column in (*table.annotations, *table.columns)}
    keys |= {new: keys[old] for old, new in table.display_names.items() if old in keys and new not in keys}
    if scene.get_column(LABEL_GROUPS_KEY):
        keys.setdefault(LABEL_GROUPS_NAME, LABEL_GROUPS_KEY)
    for name in DISTANCE_NAMES:
        if scene.analysis.supports(HasDistances):
            keys.setdefault(name, StyleKey(name, "distance"))
    return keys


def _resolve_colour_key(scene: Scene, name: str) -> StyleKey:
    keys = _map_colour_keys(scene)
    if match := match_column_name(name, keys) or match_column_name(name.replace("2", "²"), keys):
        return keys[match]
    names = format_names(list(keys), _MAX_LISTED_NAME_COUNT)
    raise InputError(f"The table has no column {quote_text(name)} to colour by. It has {names}.")


def _map_group_keys(scene: Scene, key: StyleKey | str | None) -> dict[str, str]:
    """Return the original name for each new or original name of a group of `key`, even if it is filtered out."""
    column = scene.get_column(key)
    if not column or column.role is Role.VARIABLE or not (groups := get_groups(scene.table, column)):
        return {}
    original_names = list_original_names(scene.group_sources.unrenamed, column.name)
    keys = {name: name for name in (*groups.names, *original_names)}
    return keys | map_original_names(scene.group_sources, column.name)


def _resolve_group_colour(scene: Scene, item: GroupColour) -> GroupColour:
    key = scene.display.colour if item.column is None else _resolve_colour_key(scene, item.column)
    if not isinstance(key, StyleKey) or not (keys := _map_group_keys(scene, key)):
        subject = f"{quote_text(key.name)} has no groups" if isinstance(key, StyleKey) else "The points have no groups"
        raise InputError(f"{subject}, so {quote_text(item.group)} cannot get a colour. Choose some with --colour-by.")
    if not item.group:
        return structs.replace(item, column=key.name)
    if match := match_column_name(item.group, keys):
        return GroupColour(keys[match], item.colour, key.name)
    names = format_names(list(keys), _MAX_LISTED_NAME_COUNT)
    raise InputError(f"{quote_text(key.name)} has no group {quote_text(item.group)} to colour. It has {names}.")


def build_command_document(state: PipelineState) -> Document:
    """Return `state.resolve_document()` with only the colours that the user chose and that the table can take."""
    document, colour, colours = state.resolve_document(), state.document.display.colour, []
    if state.analysis and not state.error:
        scene = state.build_scene()
        for item in state.display.style.group_colours:
            key = LABEL_GROUPS_KEY if item.column == LABEL_GROUPS_NAME else StyleKey(item.column or "")
            keys = _map_group_keys(scene, key)
            names = [name for name, original in keys.items() if original == item.group]
            if names or (keys and not item.group):
                colours.append(structs.replace(item, group=names[0] if names else ""))
            if key == scene.display.colour and keys:
                colour = key
        if colour not in _map_colour_keys(scene).values():
            colour = "auto"
    return document.apply(assign(DisplaySettings, colour=colour), assign(PlotStyle, group_colours=tuple(colours)))
