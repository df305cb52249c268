"""Annotations from parts of the row labels."""

import re
from collections import Counter
from copy import replace
from typing import Annotated

from msgspec import Struct

from pcadesk.core.data import arrow
from pcadesk.core.data.table import Column, Role, Table, make_unique_names
from pcadesk.core.edits import Edit, assign
from pcadesk.core.messages import InputError
from pcadesk.core.operations.operation import Operation, OperationInputs
from pcadesk.core.options import Option


def _validate_part_spec(text: str) -> str:
    """Accept a 1-based index or an inclusive range `first:last`. Negative indices count from the end."""
    if len(bounds := text.split(":")) > 2 or 0 in map(int, bounds):
        raise ValueError(f"{text!r} is not a non-zero index or a range of two such indices")
    return text


class SplitLabels(Operation, frozen=True, tag="split-labels"):
    label = "Annotations from the labels"
    adds_annotations = True

    parts: Annotated[
        tuple[str, ...],
        Option(
            "--label-part",
            "Label parts",
            "Make an annotation of a part of each label: 2 is the second, -1 the last, 1:-2 all but the last.",
            convert=_validate_part_spec,
            metavar="PART",
        ),
    ] = ()
    separators: Annotated[
        str, Option("--label-separators", "Split at", "The characters between the parts of a label.", metavar="MARKS")
    ] = " _-"

    def apply(self, table: Table, inputs: OperationInputs) -> Table:
        if not self.parts:
            return table
        if table.label is None:
            edit = Edit("Remove the parts", assign(SplitLabels, parts=()))
            raise InputError("The table has no label column to take parts from.", edit)
        labels = table.get_text(table.label).dictionary_encode()
        tokenized = _tokenize_labels(labels.dictionary.to_pylist(), self.separators)
        names = make_unique_names(
            [_format_part_name(spec) for spec in self.parts], existing_names=list(table.columns_by_name)
        )
        columns = (
            Column(name, Role.ANNOTATION, text=arrow.from_strings(_extract_part(tokenized, spec)).take(labels.indices))
            for name, spec in zip(names, self.parts, strict=True)
        )
        return replace(table, columns=(*table.columns, *columns))


class LabelPart(Struct, frozen=True):
    """A part of the labels that could be an annotation."""

    spec: str  # a value of `--label-part`
    name: str
    values: list[str]  # distinct, in descending order of frequency


def suggest_label_parts(table: Table, separators: str) -> list[LabelPart]:
    """Return the distinct parts that divide the first 2,000 labels of `table` into groups."""
    labels = table.get_text(table.label)[:2000].to_pylist() if table.label else []
    tokenized = _tokenize_labels(labels, separators)
    max_token_count = min(max(map(len, tokenized), default=0), 8)
    specs = [
        *map(str, range(1, max_token_count + 1)),
        "-1",
        "-2",
        "1:-2",
        "2:-2",
        *(f"1:{end}" for end in range(2, max_token_count)),
    ]
    parts: dict[tuple[str, ...], LabelPart] = {}
    for spec in specs if max_token_count > 1 else ():
        cells = _extract_part(tokenized, spec)
        if 1 < len(values := [value for value, _ in Counter(cells).most_common()]) < len(labels):
            parts.setdefault(tuple(cells), LabelPart(spec, _format_part_name(spec), values))
    return list(parts.values())


def _tokenize_labels(labels: list[str], separators: str) -> list[list[str]]:
    """Split each label at `separators`, or, if that splits no label, between digits and other characters."""
    pattern = re.compile(f"[^{re.escape(separators)}]+" if separators else ".+")
    tokenized = [pattern.findall(label) for label in labels]
    if any(len(tokens) > 1 for tokens in tokenized):
        return tokenized
    return [re.findall(r"[\d.]+|[^\d.]+", label) for label in labels]


def _extract_part(tokenized: list[list[str]], spec: str) -> list[str]:
    """Return the tokens that `spec` selects from each label, joined by spaces."""
    first, last = (int(bound) for bound in (spec.split(":") * 2)[:2])
    token_slice = slice(first - (first > 0), last if last > 0 else last + 1 or None)
    return [" ".join(tokens[token_slice]) for tokens in tokenized]


def _format_part_name(spec: str) -> str:
    special_names = {
        "-1": "Last part",
        "-2": "Last part but one",
        "1:-2": "All but the last part",
        "2:-2": "Middle parts",
    }
    return special_names.get(spec) or (f"Parts {spec.replace(':', ' to ')}" if ":" in spec else f"Part {spec}")
