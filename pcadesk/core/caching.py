"""A cache whose entries live as long as the object that they were computed from."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast
from weakref import WeakKeyDictionary


def cache_by_owner[F: Callable[..., Any]](function: F) -> F:
    """Cache the results of `function` by its positional arguments, until the first (the owner) is garbage-collected.

    A result must not refer to its owner, or the owner is never collected.
    """
    caches: WeakKeyDictionary[Any, dict[tuple[Any, ...], Any]] = WeakKeyDictionary()

    @wraps(function)
    def call_cached(owner: Any, *arguments: Any) -> Any:
        results = caches.setdefault(owner, {})
        if arguments not in results:
            results[arguments] = function(owner, *arguments)
        return results[arguments]

    return cast(F, call_cached)
