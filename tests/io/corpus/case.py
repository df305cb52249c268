"""A generated file with the table that it holds, and the comparison of that table with what detection finds.

Each other module of this directory lists functions that take a numpy Generator and return a Case. Detection must act on
its `KINDS`, and must stay silent on its `LOOK_ALIKES`.
"""

import importlib
import pkgutil
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pcadesk.core.data.table import Role
from pcadesk.core.messages import InputError
from tests.tables import read_checked_table


@dataclass(frozen=True)
class Case:
    """The expectations that are None or empty are not checked."""

    content: str | bytes | Callable[[Path], None]  # of the file, or a function that writes it
    variables: list[str] | None = None  # the names of the variables, with those that are left out as too sparse
    row_count: int | None = None
    values: np.ndarray | None = None  # of `variables`, with NaN for a missing value
    labels: list[str] | None = None
    notes: tuple[str, ...] = ()  # the codes of diagnostics that must be present
    absent_notes: tuple[str, ...] = ()
    refusal: str | None = None  # a pattern that the error message must match
    suffix: str = ".csv"


def list_generators(list_name):
    """Return the functions in `list_name`, which is KINDS or LOOK_ALIKES, of every module."""
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    modules = [importlib.import_module(f"tests.io.corpus.{name}") for name in names if name != "__main__"]
    return [generator for module in modules for generator in getattr(module, list_name, ())]


def list_errors(generate_case, seed, directory):
    """Open the case for `seed` with default settings, and return the names of the expectations that it fails."""
    case = generate_case(np.random.default_rng(seed))
    path = directory / f"table{case.suffix}"
    if callable(case.content):
        case.content(path)
    else:
        path.write_bytes(case.content.encode() if isinstance(case.content, str) else case.content)
    try:
        table = read_checked_table(path)
    except InputError as error:
        return [] if case.refusal and re.search(case.refusal, str(error)) else [f"refused: {error}"]
    variables = [column for column in table.columns if column.role in (Role.VARIABLE, Role.DROPPED)]
    if case.variables is not None:  # an empty column is no variable of the case
        variables = [
            column for column in variables if column.missing_count < table.row_count or column.name in case.variables
        ]
    codes, values = {diagnostic.code for diagnostic in table.diagnostics}, table.select_matrix(variables).to_array()
    checks = {
        "refusal": case.refusal is None,
        "variables": case.variables in (None, [column.name for column in variables]),
        "row_count": case.row_count in (None, table.row_count),
        "values": case.values is None
        or (values.shape == case.values.shape and np.allclose(values, case.values, 1e-6, 0, equal_nan=True)),
        "labels": case.labels is None or case.labels == table.get_text(table.label).to_pylist(),
        "notes": codes >= set(case.notes),
        "absent_notes": codes.isdisjoint(case.absent_notes),
    }
    return [name for name, holds in checks.items() if not holds]
