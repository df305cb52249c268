"""Recognise a table of the abundances of species, with the species in its columns or in its rows."""

import re
from collections.abc import Collection

import numpy as np

from pcadesk.core.arrays import Floats, Ints
from pcadesk.core.data import arrow
from pcadesk.core.data.table import Table
from pcadesk.core.diagnostics import species_evidence
from pcadesk.core.evidence import DECISIVE, STRONG, Observation, Verdict, weigh_evidence
from pcadesk.io.detection.omics.feature_names import are_lineages
from pcadesk.io.parsed_table import ParsedColumn, ParsedTable

_SPECIES_HEADING = re.compile(
    r"(?i)(species|tax(on|a)|esp[eè]ces?|especies?|arten?|(common|scientific|latin).name)(.name)?"
)
_ABUNDANCE_HEADING = re.compile(
    r"(?i)\W*(\w+[ _.])?(count|abundance|cover|individuals|density|biomass)s?([ _.].*)?|n|number"
)


def find_species_columns(parsed: ParsedTable, columns: list[ParsedColumn], rows: Ints) -> set[ParsedColumn]:
    """Return those of `columns` that are certainly species, judging by the cells at the indices `rows`."""
    if (values := _take_abundances(parsed, columns, rows)) is None:
        return set()
    is_species = species_evidence.mask_species([column.name for column in columns], values)
    species = [columns[index] for index in np.flatnonzero(is_species)]
    names = [column.name for column in species]
    context = list(species_evidence.observe_site_heading(parsed.columns[0].name))
    observations = species_evidence.observe_species(names, values[:, is_species], context)
    return set(species) if weigh_evidence(observations) is Verdict.ACT else set()


def weigh_species_rows(parsed: ParsedTable, label: ParsedColumn, names: arrow.StringArray, rows: Ints) -> int:
    """Return the weight of the evidence that `names`, the cells of `label` at the indices `rows`, are species."""
    columns = [column for column in parsed.columns if column.is_numeric and column.name not in parsed.plan.reasons]
    if (values := _take_abundances(parsed, columns, rows)) is None or are_lineages(label.name, names):
        return 0
    is_species = species_evidence.mask_species(names.to_pylist(), values.T)
    texts = arrow.take_rows(names, is_species).to_pylist()
    context = [Observation(STRONG, "the heading says so")] if _SPECIES_HEADING.fullmatch(label.name) else []
    if weigh_evidence(species_evidence.observe_species(texts, values[is_species].T, context)) is not Verdict.ACT:
        return 0
    return DECISIVE if context or any(species_evidence.observe_species_names(texts)) else STRONG


def find_header_rows(table: Table, used_names: Collection[str]) -> list[str]:
    """Return the variables of `table`, a transposed table of species, that describe the sites, except `used_names`."""
    names = species_evidence.list_site_descriptions(table) if table.variables else []
    return [name for name in names if name not in used_names]


def is_species_list(species_heading: str, value_heading: str) -> bool:
    """Whether these are the headings of a long table with a row for each species that was found at a site."""
    return bool(_SPECIES_HEADING.fullmatch(species_heading) and _ABUNDANCE_HEADING.fullmatch(value_heading))


def _take_abundances(parsed: ParsedTable, columns: list[ParsedColumn], rows: Ints) -> Floats | None:
    """Return the cells of `columns` in `rows`, or None if too few are absences for any to be abundances."""
    if not 0 < len(columns) <= species_evidence.MAX_SPECIES_COUNT or not len(rows):
        return None
    values = parsed.numbers.select_columns(np.array([column.index for column in columns])).take_rows(rows)
    return values if species_evidence.has_absences(values) else None
