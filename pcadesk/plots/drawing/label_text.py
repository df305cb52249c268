"""Line breaks in labels, and the room that the labels of arrows need."""

import re
from collections.abc import Callable
from copy import replace

import numpy as np

from pcadesk.plots.drawing.spec import Labels, PlotSpec

MeasureText = Callable[[str], float]  # returns the width of one line, in pixels
MAX_LINE_FRACTION = 0.24  # of the plot's width, for the arrow labels on each side
_BREAK_PATTERN = re.compile(r"(?<=\S) +(?=\S)|(?<=\w\w[_=/])(?=\w\w)")


def fit_arrow_labels(spec: PlotSpec, width: float, measure_text: MeasureText) -> PlotSpec:
    """Wrap long arrow labels, and widen the x range of `spec` until they fit in a plot `width` pixels wide."""
    low, high, marks = spec.x.low, spec.x.high, list(spec.marks)
    for index, mark in enumerate(marks):
        if not (isinstance(mark, Labels) and mark.is_outward):
            continue
        texts = mark.get_texts(np.arange(len(mark.x)))
        texts = [wrap_label(text, MAX_LINE_FRACTION * width, measure_text) for text in texts]
        marks[index] = replace(mark, get_texts=Labels.from_texts(mark.x, mark.y, texts).get_texts)
        width_fractions = np.minimum(
            [(measure_longest_line(text, measure_text) + measure_text("m")) / width for text in texts],
            MAX_LINE_FRACTION,
        )
        is_visible = (spec.x.low <= mark.x) & (mark.x <= spec.x.high)
        for _ in range(4):  # iterate, since a wider range makes the labels wider in data units
            outer_edges = (mark.x + np.sign(mark.x) * width_fractions * (high - low))[is_visible]
            low, high = outer_edges.min(initial=low), outer_edges.max(initial=high)
    return replace(spec, x=replace(spec.x, low=low, high=high), marks=marks)


def wrap_label(text: str, max_width: float, measure_text: MeasureText) -> str:
    """Break a line that is wider than `max_width` in two: before a bracketed unit, or else near the middle."""
    if "\n" in text or measure_text(text) <= max_width or not (breaks := list(_BREAK_PATTERN.finditer(text))):
        return text

    def rank_break(match: re.Match[str]) -> tuple[bool, float]:
        is_before_unit = text[match.end()] in "([" and measure_text(text[: match.start()]) <= max_width
        return not is_before_unit, abs(match.start() - len(text) / 2)

    match = min(breaks, key=rank_break)
    return f"{text[: match.start()]}\n{text[match.end() :]}"


def force_label_width(text: str, max_width: float, measure_text: MeasureText) -> str:
    """Break `text` until no line is wider than `max_width`, within words if necessary."""
    if len(text) < 2 or measure_longest_line(text, measure_text) <= max_width:
        return text
    lines = wrap_label(text, max_width, measure_text).split("\n")
    if len(lines) == 1:
        lines = [text[: len(text) // 2], text[len(text) // 2 :]]
    return "\n".join(force_label_width(line, max_width, measure_text) for line in lines)


def measure_longest_line(text: str, measure_text: MeasureText) -> float:
    return max(map(measure_text, text.split("\n")))
