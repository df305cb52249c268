"""What the rows of a file are, judged by their labels and by the headings of the columns that describe them."""

import re
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from pcadesk.core.arrays import Ints
from pcadesk.core.data import arrow
from pcadesk.core.data.arrow import match_pattern
from pcadesk.core.data.table import FeatureKind, RoleReason
from pcadesk.core.evidence import DECISIVE, STRONG, WEAK, Observation
from pcadesk.core.formatting import quote_text
from pcadesk.io.detection import name_patterns
from pcadesk.io.detection.omics.feature_names import (
    are_lineages,
    are_species,
    classify_common_names,
    classify_heading,
    classify_identifiers,
    is_generic_heading,
)
from pcadesk.io.detection.omics.profiles import find_profile
from pcadesk.io.detection.omics.species import weigh_species_rows
from pcadesk.io.parsed_table import ParsedColumn, ParsedTable

_MAX_INSPECTED_COLUMN_COUNT = 12
_MIN_AXIS_LENGTH = 20
_MIN_DISTINCT_FRACTION = 0.8  # below it, a column groups the rows, as the genes of a long table do
_MIN_ZERO_FRACTION = 0.2
_SAMPLE_HEADING = (
    r"(sample|subject|patient|specimen|participant|respondent|animal|individual|site|station|plot|country|city|"
    r"date|time|timestamp|year|month|cell line|cell)s?( ?(id|name|no|number|code))?"
)


_Texts = dict[ParsedColumn, arrow.StringArray]  # the inspected cells of each column


class _Clue(NamedTuple):
    """A sign that the rows are features, with their kind and the column that names them, if it tells those."""

    observation: Observation
    kind: FeatureKind | None
    column: ParsedColumn | None = None


class RowIdentity(Struct, frozen=True):
    observations: tuple[Observation, ...] = ()  # positive if the rows are features, and negative if they are samples
    kind: FeatureKind | None = None
    label: ParsedColumn | None = None  # the column that would name the features
    has_axis: bool = False  # `label` is a numeric axis, such as wavelengths or times

    @property
    def has_feature_names(self) -> bool:
        return sum(observation.weight for observation in self.observations) > 0


def identify_rows(parsed: ParsedTable, rows: Ints) -> RowIdentity:
    """Inspect the cells of `parsed` at the indices `rows`."""
    first_column = parsed.columns[0]
    if name_patterns.is_axis_heading(first_column.name) and find_axis_column(parsed):
        observation = _observe_heading(first_column, DECISIVE if _is_long_axis(parsed, first_column) else STRONG)
        return RowIdentity((observation,), FeatureKind.WAVELENGTH, first_column, has_axis=True)

    texts = {column: _take_text(parsed, column, rows) for column in _list_descriptive_columns(parsed)}
    distinct_counts = {column: len(set(text.to_pylist()) - {""}) for column, text in texts.items()}
    keys = [column for column in texts if distinct_counts[column] >= _MIN_DISTINCT_FRACTION * len(rows)]
    clues = (
        [*_find_program(parsed), *_find_feature_names(keys, texts), *_find_headings(keys)] if keys or not texts else []
    )
    if all(clue.kind in (None, FeatureKind.GENE) for clue in clues):  # codes such as `Abiealb1` resemble gene symbols
        clues = _find_species(parsed, keys, texts, rows) or clues
    if not any(clue.kind for clue in clues):
        clues += _find_taxa(parsed, keys, texts, rows)
    observations = [clue.observation for clue in clues]
    # Beside classes or numbered samples, a corner cell such as `Sample` heads the first line, and not the labels.
    is_line_heading = parsed.plan.class_rows or parsed.plan.word_rows or (clues and _are_columns_samples(parsed))
    if keys and not is_line_heading and _has_sample_names(keys[0], texts[keys[0]]):
        observations.append(Observation(-DECISIVE, "the rows are samples or times"))
    named_columns = {clue.column for clue in clues if clue.column and not clue.column.is_numeric}
    labels = [
        column for column in keys if column in named_columns and distinct_counts[column] >= distinct_counts[keys[0]]
    ]
    kind = next((clue.kind for clue in clues if clue.kind), None)
    return RowIdentity(tuple(observations), kind, next(iter([*labels, *keys]), None))


def _list_descriptive_columns(parsed: ParsedTable) -> list[ParsedColumn]:
    """Return the first columns that are no measurements, and the last, where a taxonomy is written."""
    first_column, reasons = parsed.columns[0], parsed.plan.reasons
    is_named = classify_heading(first_column.name) or is_generic_heading(first_column.name)
    columns = [
        column
        for column in parsed.columns
        if not column.is_numeric
        or column.name in reasons
        or (column is first_column and is_named and _has_integers(parsed, column))
    ]
    return list(dict.fromkeys([*columns[:_MAX_INSPECTED_COLUMN_COUNT], *columns[-1:]]))


def _has_integers(parsed: ParsedTable, column: ParsedColumn) -> bool:
    return bool((parsed.numbers.get_column(column.index) % 1 == 0).all())


def _find_program(parsed: ParsedTable) -> list[_Clue]:
    profile = find_profile(parsed.plan.column_names)
    return (
        [_Clue(Observation(DECISIVE, f"the headings are those of {profile.program}"), profile.kind)] if profile else []
    )


def _find_feature_names(keys: list[ParsedColumn], texts: _Texts) -> list[_Clue]:
    for column in keys:
        if not column.is_numeric and (
            kind := classify_identifiers(texts[column]) or classify_common_names(texts[column])
        ):
            return [_Clue(_observe_names(texts[column], kind), kind, column)]
    return []


def _find_headings(keys: list[ParsedColumn]) -> list[_Clue]:
    """A heading such as `Compound` or `Analyte` is weak, since chemicals can be the samples of a study too."""
    for column in keys:
        if kind := classify_heading(column.name):
            return [_Clue(_observe_heading(column, STRONG), kind, column)]
    for column in keys[:2]:
        if is_generic_heading(column.name):
            return [_Clue(_observe_heading(column, WEAK), None, column)]
    return []


def _find_species(parsed: ParsedTable, keys: list[ParsedColumn], texts: _Texts, rows: Ints) -> list[_Clue]:
    for column in keys[:3]:
        if not column.is_numeric and (weight := weigh_species_rows(parsed, column, texts[column], rows)):
            observation = _observe_names(texts[column], FeatureKind.SPECIES)._replace(weight=weight)
            return [_Clue(observation, FeatureKind.SPECIES, column)]
    return []


def _find_taxa(parsed: ParsedTable, keys: list[ParsedColumn], texts: _Texts, rows: Ints) -> list[_Clue]:
    """Find a column of lineages or species beside abundances, which are often zero, unlike the traits of species."""
    for column, text in texts.items():
        if are_lineages(column.name, text) or (column in keys and are_species(column.name, text)):
            values = parsed.numbers.take_rows(rows[:50])
            if (values == 0).sum() >= _MIN_ZERO_FRACTION * np.isfinite(values).sum() and not (values < 0).any():
                return [_Clue(_observe_names(text, FeatureKind.TAXON), FeatureKind.TAXON)]
    return []


def _observe_heading(column: ParsedColumn, weight: int) -> Observation:
    return Observation(weight, f"the rows are named by {quote_text(column.name)}")


def _observe_names(names: arrow.StringArray, kind: FeatureKind) -> Observation:
    return Observation(STRONG, f"the rows are {kind}, such as {quote_text(names[len(names) // 2].as_py())}")


def find_axis_column(parsed: ParsedTable) -> ParsedColumn | None:
    """Return the first column if its numbers identify the rows, as wavelengths do.

    It needs a heading such as `Wavelength`, or at least 20 strictly monotonic values in a table without text columns.
    """
    column = parsed.columns[0]
    if not column.is_numeric or column.missing_count:
        return None
    if name_patterns.is_axis_heading(column.name):
        return column
    has_text_columns = any(parsed.plan.text_columns)
    has_other_role = parsed.plan.reasons.get(column.name) not in (None, RoleReason.DATE, RoleReason.IDENTIFIER)
    return column if not has_text_columns and not has_other_role and _is_long_axis(parsed, column) else None


def _is_long_axis(parsed: ParsedTable, column: ParsedColumn) -> bool:
    """Whether `column` has at least _MIN_AXIS_LENGTH values, which are strictly monotonic."""
    if parsed.numbers.row_count < _MIN_AXIS_LENGTH:
        return False
    steps = np.diff(parsed.numbers.get_column(column.index))
    return bool((steps > 0).all() or (steps < 0).all())


def _take_text(parsed: ParsedTable, column: ParsedColumn, rows: Ints) -> arrow.StringArray:
    if column.text is not None:
        return arrow.take_rows(column.text, rows)
    return arrow.format_numbers(parsed.numbers.select_columns(np.array([column.index])).take_rows(rows)[:, 0])


def _are_columns_samples(parsed: ParsedTable) -> bool:
    names = parsed.plan.column_names[1:4]
    return bool(names) and all(re.match(r"(?i)sample[ _.-]?\d", name) for name in names)


def _has_sample_names(column: ParsedColumn, text: arrow.StringArray) -> bool:
    is_date = match_pattern(text, r"^(\d{4}[-/]\d\d|\d\d?[-/.]\d\d?[-/.]\d\d)").mean() > 0.5
    return bool(is_date or re.fullmatch(_SAMPLE_HEADING, name_patterns.to_lowercase_words(column.name)))
