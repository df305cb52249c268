"""PCA Desk: principal component analysis for people who have a table."""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"


def __getattr__(name: str) -> Any:
    """Load the Python API on first use, since it imports pandas and the command line does not."""
    if name in ("analyse", "Results", "InputError"):
        return getattr(import_module("pcadesk.api"), name)
    raise AttributeError(f"module 'pcadesk' has no attribute {name!r}")
