"""Consecutive values of --transform that apply one function to several columns, which the user sees as one step."""

from collections.abc import Iterable

from pcadesk.core.formatting import format_names
from pcadesk.core.preprocessing.steps.elementwise import ElementwiseStep
from pcadesk.core.preprocessing.steps.registry import parse_step
from pcadesk.core.preprocessing.steps.step import Step


def group_steps(texts: Iterable[str]) -> list[tuple[Step, list[str]]]:
    """Return each step with the columns that it is limited to, if any. An elementwise step has no column of its own."""
    groups: list[tuple[Step, list[str]]] = []
    last_function, last_columns = "", set[str]()
    for text in texts:
        function, _, column = text.partition("@")
        if not (column and last_columns and function == last_function and column not in last_columns):
            is_limited = column and isinstance(parse_step(text), ElementwiseStep)
            groups.append((parse_step(function if is_limited else text), []))
            last_function, last_columns = function, set()
            if not is_limited:
                continue
        groups[-1][1].append(column)
        last_columns.add(column)
    return groups


def list_step_phrases(texts: Iterable[str], max_name_count: int = 5, has_citations: bool = False) -> list[str]:
    """Return the phrase of each group, which names at most `max_name_count` of its columns."""
    return [
        step.format_phrase()
        + (f" in {format_names(columns, max_name_count)}" if columns else "")
        + (f" ({step.citation})" if has_citations and step.citation else "")
        for step, columns in group_steps(texts)
    ]
