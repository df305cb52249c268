"""Typed edits of the settings. The window offers one as a button, and the command line as flags."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

from msgspec import Struct
from msgspec.structs import replace


def add_items(items: tuple[Any, ...], new_items: Any) -> tuple[Any, ...]:
    """Return `items` followed by `new_items`, without duplicates."""
    return tuple(dict.fromkeys((*items, *new_items)))


def remove_items(items: tuple[Any, ...], removed_items: Any) -> tuple[Any, ...]:
    removed = set(removed_items)
    return tuple(item for item in items if item not in removed)


class Change(Struct, frozen=True):
    """New values for some fields of one section of the settings."""

    section: type[Struct]
    values: Mapping[str, Any]
    is_append: bool = False

    def apply[S: Struct](self, section: S) -> S:
        if not self.is_append:
            return replace(section, **self.values)
        old = {name: getattr(section, name) for name in self.values}
        return replace(
            section,
            **{name: add_items(old[name], items) if old[name] else items for name, items in self.values.items()},
        )


def assign[**P](section: Callable[P, Struct], /, *args: P.args, **values: P.kwargs) -> Change:
    """Set fields of `section`. mypy checks the keywords against the section's constructor."""
    return Change(cast(type[Struct], section), values)


def append[**P](section: Callable[P, Struct], /, *args: P.args, **values: P.kwargs) -> Change:
    """Extend tuple fields of `section` with the items that they lack."""
    return Change(cast(type[Struct], section), values, is_append=True)


class Edit:
    """Changes that are applied and undone together, under one label.

    `removed_columns` are the columns that cease to be variables although no change names them, as when a rule that
    codes their words is switched off.
    """

    def __init__(self, label: str, *changes: Change, removed_columns: Sequence[str] = ()) -> None:
        self.label, self.changes, self.removed_columns = label, changes, removed_columns
